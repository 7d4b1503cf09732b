"""One regression from plan to outcome, over a pool of worker processes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sparring_sim import interrupts
from sparring_sim.console import notice
from sparring_sim.game import Game, ReferenceGame
from sparring_sim.hardware import HardwareGame
from sparring_sim.regression import plan
from sparring_sim.regression.findings import save_finding
from sparring_sim.regression.outcome import GameOutcome, Outcome, Run
from sparring_sim.regression.search import Fault, Signature, Tally, search
from sparring_sim.regression.shrink import shrink
from sparring_sim.suite import leave_out
from sparring_sim.target import Target
from sparring_sim.workers import in_parallel

MOST_GROUPS = 16
MOST_SLOW_GROUPS = 4
"""Of failures to shrink and show; a design wrong in more ways than that is mended in turns."""


@dataclass(frozen=True)
class Request:
    target: Target
    games: Sequence[Game[Any, Any, Any]]
    seed: int = 1
    clocks: int | None = None
    plays: int | None = None
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)


@dataclass(frozen=True)
class _Group:
    game: str
    fault: Fault
    occurrences: int


def regress(request: Request) -> Outcome:
    return Regression(request).run()


class Regression:
    """Constructing one builds the design. Ctrl-C ends a stage of `run`, and not the run."""

    def __init__(self, request: Request) -> None:
        self._request, self._target = request, request.target
        self._left_out = leave_out(request.games, self._target)
        self._games = {game.name: game for game in request.games if game.name not in self._left_out}
        self._locksteps = {
            name: self._target.build(game)
            for name, game in self._games.items()
            if isinstance(game, HardwareGame)
        }
        simulator = self._target.simulator
        self._is_fast = simulator.is_fast
        self._clocks = request.clocks or plan.default_clocks(simulator.clocks_per_second)
        self._tallies = {name: Tally() for name in self._games}
        self._seconds = 0.0

    def run(self) -> Outcome:
        planned = {name: self._slices(game) for name, game in self._games.items()}
        slices = plan.shard_of([s for each in planned.values() for s in each], *self._request.shard)
        interrupted = False
        try:
            with interrupts.allowed_once():
                self._search([each for each in slices if each.game in self._locksteps], "RTL")
                self._search([each for each in slices if each.game not in self._locksteps], "Games")
        except KeyboardInterrupt:
            notice("Interrupted: keeping what was found so far.")
            interrupted = True
        outcome = self._outcome(planned)
        outcome.complete &= not interrupted
        self._report_faults(outcome, in_a_hurry=interrupted and not self._is_fast)
        return outcome

    def _slices(self, game: Game[Any, Any, Any]) -> list[plan.Slice]:
        seed = self._request.seed
        if isinstance(game, ReferenceGame):
            plays = self._request.plays or plan.default_plays(game, self._clocks)
            return plan.reference_slices(game, plays, seed)
        assert isinstance(game, HardwareGame)
        clocks = plan.share_of(game, self._games.values(), self._clocks)
        return plan.hardware_slices(game, self._locksteps[game.name], clocks, seed)

    def _search(self, slices: list[plan.Slice], description: str) -> None:
        tasks = [partial(search, piece, self._locksteps.get(piece.game)) for piece in slices]
        started = time.perf_counter()
        with in_parallel(tasks, self._request.jobs, description) as tallies:
            for piece, tally in zip(slices, tallies, strict=True):
                self._tallies[piece.game].add(tally)
                if piece.game in self._locksteps:
                    self._seconds = time.perf_counter() - started
                if tally.hung:
                    break  # each further slice would wait out the time limit too

    def _outcome(self, planned: dict[str, list[plan.Slice]]) -> Outcome:
        target, (shard, shards) = self._target, self._request.shard
        sizes = {name: sum(piece.size for piece in slices) for name, slices in planned.items()}
        digest = target.design.fingerprint() if self._locksteps else ""
        seed = self._request.seed
        return Outcome(
            run=Run(str(target.design), digest, target.backend, seed, target.settle, sizes, shards),
            shards_done=[shard],
            seconds=self._seconds,
            complete=not any(tally.hung for tally in self._tallies.values()),
            games={
                name: self._game_outcome(game, sizes[name]) for name, game in self._games.items()
            },
            left_out=self._left_out,
        )

    def _game_outcome(self, game: Game[Any, Any, Any], planned: int) -> GameOutcome:
        target, tally = self._target, self._tallies[game.name]
        if isinstance(game, ReferenceGame):
            unit, is_full = "games", planned >= game.games_per_regression
            against = "invariants, not RTL"
        else:
            is_ours = not target.design.rtl and not target.settle
            unit, is_full = "clocks", is_ours and self._clocks >= plan.FULL_RUN_CLOCKS
            against = target.against(game)
        coverage = {point: tally.coverage[point] for point in game.coverage_points}
        return GameOutcome(against, tally.amount, unit, coverage, is_full)

    def _report_faults(self, outcome: Outcome, *, in_a_hurry: bool) -> None:
        groups = _fairly(
            [
                _Group(name, fault, tally.occurrences[signature])
                for name, tally in self._tallies.items()
                for signature, fault in tally.shortest.items()
            ]
        )
        chosen = groups[: MOST_GROUPS if self._is_fast else MOST_SLOW_GROUPS]
        outcome.groups_not_shown = len(groups) - len(chosen)
        if not in_a_hurry:
            in_a_hurry = not self._shrink(chosen)
        for group in _regrouped(chosen):
            game = self._games[group.game]
            recorder = None if in_a_hurry else self._locksteps.get(group.game)
            failure = save_finding(game, group.fault, group.occurrences, self._target, recorder)
            outcome.failures.append(failure)

    def _shrink(self, groups: list[_Group]) -> bool:
        """In place, so that Ctrl-C leaves the rest as they were found; False after Ctrl-C."""
        tasks = [partial(shrink, g.game, g.fault, self._locksteps.get(g.game)) for g in groups]
        try:
            with (
                interrupts.allowed_once(),
                in_parallel(tasks, self._request.jobs, "Shrinking") as faults,
            ):
                for index, fault in enumerate(faults):
                    groups[index] = _Group(groups[index].game, fault, groups[index].occurrences)
        except KeyboardInterrupt:
            notice("Interrupted: saving the rest without shrinking.")
            return False
        return True


def _fairly(groups: list[_Group]) -> list[_Group]:
    """Simplest first, but each first-differing port has a turn before any has a second."""
    turns: Counter[Signature] = Counter()
    ranked = []
    for group in sorted(groups, key=lambda g: (len(g.fault.signature), len(g.fault))):
        key = (group.game, *group.fault.signature[:2])
        turns[key] += 1
        ranked.append((turns[key], group))
    return [group for _, group in sorted(ranked, key=lambda pair: pair[0])]


def _regrouped(groups: list[_Group]) -> list[_Group]:
    """Shrinking can bring two groups to one signature; the shortest then speaks for both."""
    merged: dict[Signature, _Group] = {}
    for group in sorted(groups, key=lambda each: len(each.fault)):
        key = (group.game, *group.fault.signature)
        kept = merged.get(key, _Group(group.game, group.fault, 0))
        merged[key] = _Group(kept.game, kept.fault, kept.occurrences + group.occurrences)
    return list(merged.values())
