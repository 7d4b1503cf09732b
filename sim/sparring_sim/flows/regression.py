"""One regression from plan to outcome, over a pool of worker processes."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sparring_sim.flows.failures import save_broken_play
from sparring_sim.flows.subjects import Subjects
from sparring_sim.flows.trial import Trial
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.results.outcome import GameOutcome, Outcome, Run
from sparring_sim.scenarios.game import ReferenceGame
from sparring_sim.search import plan
from sparring_sim.search.engine import Engine
from sparring_sim.search.plays import PlayedGames, play_games, shrink_game
from sparring_sim.support import interrupts
from sparring_sim.support.console import notice
from sparring_sim.support.workers import in_parallel


@dataclass(frozen=True)
class Request:
    subjects: Subjects
    settings: Settings
    seed: int = 1
    clocks: int | None = None
    plays: int | None = None
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)
    longest: int = plan.LONGEST_EPISODE


def regress(request: Request) -> Outcome:
    return Regression(request).run()


class Regression:
    """Constructing one builds the designs. Ctrl-C ends a stage of `run`, and not the run."""

    def __init__(self, request: Request, *, patient: bool = True) -> None:
        self.request = request
        subjects = request.subjects
        self.trials = [
            Trial(Engine(b, request.settings.suited_to(b), patient=patient))
            for b in subjects.benches
        ]
        self._played = {game: PlayedGames() for game in subjects.games}
        self.planned = {trial.bench.name: self._bench_slices(trial) for trial in self.trials}
        self.planned |= {game.name: self._game_slices(game) for game in subjects.games}
        self.interrupted = False

    def run(self) -> Outcome:
        request = self.request
        everything = [piece for pieces in self.planned.values() for piece in pieces]
        mine = plan.shard_of(everything, *request.shard)
        try:
            with interrupts.allowed_once():
                for trial in self.trials:
                    if pieces := [piece for piece in mine if piece.name == trial.bench.name]:
                        trial.search(pieces, request.jobs, request.longest)
                        trial.demand_a_comparison()
                self._play(mine)
        except KeyboardInterrupt:
            notice("Interrupted: keeping what was found so far.")
            self.interrupted = True
        return self.conclude()

    def conclude(self) -> Outcome:
        self._investigate()
        request, trials = self.request, self.trials
        sizes = {name: sum(piece.size for piece in pieces) for name, pieces in self.planned.items()}
        backends = dict.fromkeys(trial.engine.lockstep.backend.name for trial in trials)
        facts = [
            (t.bench.design.fingerprint, t.bench.model_hash, [*t.bench.waived]) for t in trials
        ]
        digest = hashlib.sha256(repr([*facts, request.longest]).encode()).hexdigest()[:16]
        backend, settle = (
            ", ".join(backends) or request.settings.backend or "lanes",
            request.settings.settle,
        )
        outcome = Outcome(
            Run(
                request.subjects.design,
                digest,
                backend,
                request.seed,
                settle,
                sizes,
                request.shard[1],
            ),
            shards_done=[request.shard[0]],
            seconds=sum(trial.seconds for trial in trials),
            complete=not self.interrupted and not any(trial.tally.hung for trial in trials),
            games={trial.bench.name: trial.game_outcome(self._asked(trial)) for trial in trials},
            failures=[failure for trial in trials for failure in trial.failures],
            groups_not_shown=sum(trial.causes_left for trial in trials),
            left_out=request.subjects.left_out,
            benches={trial.bench.name: trial.bench_outcome() for trial in trials},
        )
        for game, played in self._played.items():
            coverage = {point: played.coverage[point] for point in game.coverage_points}
            is_full = sizes[game.name] >= game.games_per_regression
            outcome.games[game.name] = GameOutcome(
                "invariants, not RTL", played.games, "games", coverage, is_full
            )
            outcome.failures += [
                save_broken_play(
                    game, shrink_game(game, broken), played.occurrences[name], request.settings.out
                )
                for name, broken in played.shortest.items()
            ]
        return outcome

    def _clocks(self, trial: Trial) -> int:
        """Of the whole run, were all of it searched as this bench is."""
        return self.request.clocks or trial.engine.default_clocks

    def _asked(self, trial: Trial) -> int:
        """What the bench's `must_cover_from` is compared with."""
        own = sum(piece.size for piece in self.planned[trial.bench.name])
        return own if trial.bench.minor_part else self._clocks(trial)

    def _bench_slices(self, trial: Trial) -> list[plan.Slice]:
        share = trial.bench.share / sum(each.bench.share for each in self.trials)
        if not self.request.clocks:
            share = max(share, trial.bench.minor_part)
        clocks = math.ceil(self._clocks(trial) * share)
        return plan.slices(
            trial.bench.name, self.request.seed, clocks, trial.engine.largest_slice(clocks)
        )

    def _game_slices(self, game: ReferenceGame[Any, Any, Any]) -> list[plan.Slice]:
        clocks = min(
            (self._clocks(trial) for trial in self.trials if not trial.bench.minor_part),
            default=self.request.clocks or plan.FULL_RUN_CLOCKS,
        )
        usual = math.ceil(game.games_per_regression * min(1, clocks / plan.FULL_RUN_CLOCKS))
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
        for trial in self.trials:
            if not in_a_hurry:
                try:
                    with interrupts.allowed_once():
                        trial.investigate(
                            in_a_hurry=self.interrupted
                            and not trial.engine.lockstep.backend.is_fast
                        )
                    continue
                except KeyboardInterrupt:
                    notice("Interrupted: saving the rest without shrinking.")
                    in_a_hurry = True
            with interrupts.ignored():
                trial.investigate(in_a_hurry=True)
