"""One regression from plan to outcome, over a pool of worker processes."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sparring_sim.check.bench_run import BenchRun
from sparring_sim.check.failures import save_broken_play
from sparring_sim.check.targets import Targets
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome import Outcome, RunIdentity, SearchOutcome
from sparring_sim.scenarios.notation import ReferenceGame
from sparring_sim.search import plan
from sparring_sim.search.engine import Engine
from sparring_sim.search.plays import PlayedGames, play_games, shrink_game
from sparring_sim.support import interrupts
from sparring_sim.support.console import notice
from sparring_sim.support.workers import in_parallel


@dataclass(frozen=True)
class Request:
    targets: Targets
    settings: Settings
    seed: int = 1
    cycles: int | None = None
    plays: int | None = None
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)
    longest: int = plan.LONGEST_SEQUENCE


def regress(request: Request) -> Outcome:
    return Regression(request).run()


class Regression:
    """Constructing one builds the designs. Ctrl-C ends a stage of `run`, and not the run."""

    def __init__(self, request: Request, *, patient: bool = True) -> None:
        self.request = request
        targets = request.targets
        self.bench_runs = [
            BenchRun(Engine(b, request.settings.suited_to(b), patient=patient))
            for b in targets.benches
        ]
        self._played = {game: PlayedGames() for game in targets.games}
        self.planned = {
            bench_run.bench.name: self._bench_slices(bench_run) for bench_run in self.bench_runs
        }
        self.planned |= {game.name: self._game_slices(game) for game in targets.games}
        self.interrupted = False

    def run(self) -> Outcome:
        request = self.request
        everything = [piece for pieces in self.planned.values() for piece in pieces]
        mine = plan.shard_of(everything, *request.shard)
        try:
            with interrupts.allowed_once():
                for bench_run in self.bench_runs:
                    if pieces := [piece for piece in mine if piece.name == bench_run.bench.name]:
                        bench_run.search(pieces, request.jobs, request.longest)
                        bench_run.demand_a_comparison()
                self._play(mine)
        except KeyboardInterrupt:
            notice("Interrupted: keeping what was found so far.")
            self.interrupted = True
        return self.conclude()

    def conclude(self) -> Outcome:
        self._investigate()
        request, bench_runs = self.request, self.bench_runs
        sizes = {name: sum(piece.size for piece in pieces) for name, pieces in self.planned.items()}
        backends = dict.fromkeys(bench_run.engine.lockstep.backend.name for bench_run in bench_runs)
        facts = [
            (t.bench.design.fingerprint, t.bench.model_hash, [*t.bench.waived]) for t in bench_runs
        ]
        digest = hashlib.sha256(repr([*facts, request.longest]).encode()).hexdigest()[:16]
        backend, settle = (
            ", ".join(backends) or request.settings.backend or "lanes",
            request.settings.settle,
        )
        outcome = Outcome(
            RunIdentity(
                request.targets.design,
                digest,
                backend,
                request.seed,
                settle,
                sizes,
                request.shard[1],
            ),
            shards_done=[request.shard[0]],
            seconds=sum(bench_run.seconds for bench_run in bench_runs),
            complete=not self.interrupted
            and not any(bench_run.stats.hung for bench_run in bench_runs),
            games={
                bench_run.bench.name: bench_run.game_outcome(self._asked(bench_run))
                for bench_run in bench_runs
            },
            failures=[failure for bench_run in bench_runs for failure in bench_run.failures],
            groups_not_shown=sum(bench_run.causes_left for bench_run in bench_runs),
            left_out=request.targets.left_out,
            benches={bench_run.bench.name: bench_run.bench_outcome() for bench_run in bench_runs},
        )
        for game, played in self._played.items():
            coverage = {point: played.coverage[point] for point in game.coverage_points}
            is_full = sizes[game.name] >= game.games_per_regression
            outcome.games[game.name] = SearchOutcome(
                "invariants, not RTL", played.games, "games", coverage, is_full
            )
            outcome.failures += [
                save_broken_play(
                    game, shrink_game(game, broken), played.occurrences[name], request.settings.out
                )
                for name, broken in played.shortest.items()
            ]
        return outcome

    def _cycles(self, bench_run: BenchRun) -> int:
        """Of the whole run, were all of it searched as this bench is."""
        return self.request.cycles or bench_run.engine.default_cycles

    def _asked(self, bench_run: BenchRun) -> int:
        """What the bench's `must_cover_from` is compared with."""
        own = sum(piece.size for piece in self.planned[bench_run.bench.name])
        return own if bench_run.bench.minor_part else self._cycles(bench_run)

    def _bench_slices(self, bench_run: BenchRun) -> list[plan.Slice]:
        share = bench_run.bench.share / sum(each.bench.share for each in self.bench_runs)
        if not self.request.cycles:
            share = max(share, bench_run.bench.minor_part)
        cycles = math.ceil(self._cycles(bench_run) * share)
        return plan.slices(
            bench_run.bench.name, self.request.seed, cycles, bench_run.engine.largest_slice(cycles)
        )

    def _game_slices(self, game: ReferenceGame[Any, Any, Any]) -> list[plan.Slice]:
        cycles = min(
            (
                self._cycles(bench_run)
                for bench_run in self.bench_runs
                if not bench_run.bench.minor_part
            ),
            default=self.request.cycles or plan.FULL_RUN_CYCLES,
        )
        usual = math.ceil(game.games_per_regression * min(1, cycles / plan.FULL_RUN_CYCLES))
        return plan.slices(
            game.name, self.request.seed, self.request.plays or usual, plan.SLICE_GAMES
        )

    def _play(self, pieces: Sequence[plan.Slice]) -> None:
        work = [
            (game, piece) for game in self._played for piece in pieces if piece.name == game.name
        ]
        tasks = [partial(play_games, game, piece) for game, piece in work]
        with in_parallel(tasks, self.request.jobs, "Games") as results:
            for (game, _), played in zip(work, results, strict=True):
                self._played[game].add(played)

    def _investigate(self) -> None:
        in_a_hurry = False
        for bench_run in self.bench_runs:
            if not in_a_hurry:
                try:
                    with interrupts.allowed_once():
                        bench_run.investigate(
                            in_a_hurry=self.interrupted
                            and not bench_run.engine.lockstep.backend.is_fast
                        )
                    continue
                except KeyboardInterrupt:
                    notice("Interrupted: saving the rest without shrinking.")
                    in_a_hurry = True
            with interrupts.ignored():
                bench_run.investigate(in_a_hurry=True)
