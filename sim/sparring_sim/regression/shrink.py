"""Cutting a failure down to the few clocks that show it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from sparring_sim.episodes import Episodes, as_records, as_words
from sparring_sim.game import ReferenceGame
from sparring_sim.games import game_named
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Expected, Lockstep, Mismatch
from sparring_sim.ports import Records
from sparring_sim.regression.rewrites import Rewriter, cuts
from sparring_sim.regression.search import Fault, ModelFault, RtlFault, broken_invariant

# Effort is counted in simulations and clocks, never in time, so that a seed repeats exactly.
MOST_SIMULATIONS = 200
MOST_SLOW_SIMULATIONS = 40
LARGEST_ROUND_CLOCKS = 15_000
ROUND_SECONDS = 0.5
ROUNDS_FROM_THE_GAME = 2


def shrink(game_name: str, fault: Fault, lockstep: Lockstep | None) -> Fault:
    game = game_named(game_name)
    if isinstance(fault, ModelFault):
        assert isinstance(game, ReferenceGame)
        return shrink_game(game, fault)
    assert isinstance(game, HardwareGame) and lockstep is not None
    if fault.mismatch.stop and fault.mismatch.stop.hung:
        return fault  # every try would cost the whole time limit
    return _Shrinker(game, lockstep).shrink(fault)


def shrink_game(game: ReferenceGame[Any, Any, Any], fault: ModelFault) -> ModelFault:
    while True:
        for start, end in cuts(len(fault.actions)):
            actions = fault.actions[:start] + fault.actions[end:]
            smaller = broken_invariant(game, game.play(fault.setup, actions))
            if smaller is not None and smaller.invariant == fault.invariant:
                fault = smaller
                break
        else:
            return fault


class _Shrinker:
    """Greedy: simulate a round of rewrites at once, keep the best that fails the same way."""

    def __init__(self, game: HardwareGame[Any], lockstep: Lockstep) -> None:
        self._game, self._lockstep = game, lockstep
        self._rewriter = Rewriter(game.module, game.read_setup({}))
        self._rng = np.random.default_rng(0)
        affordable = lockstep.backend.clocks_per_second * ROUND_SECONDS / lockstep.stretch
        self._round_clocks = min(LARGEST_ROUND_CLOCKS, int(affordable))
        self._simulations = MOST_SIMULATIONS if lockstep.backend.is_fast else MOST_SLOW_SIMULATIONS
        self._tried: set[bytes] = set()

    def shrink(self, best: RtlFault) -> RtlFault:
        while (better := self._improve(best)) is not None:
            best = better
        return best

    def _improve(self, best: RtlFault) -> RtlFault | None:
        informed = self._rounds(self._game.simpler(best.episode, self._rng))
        blind = self._rounds(self._rewriter.rewrites(best.episode))
        rounds = chain(islice(informed, 1), blind, islice(informed, ROUNDS_FROM_THE_GAME - 1))
        for candidates in rounds:
            if self._simulations <= 0:
                break
            faults = self._simulate(sorted(candidates, key=len))
            alike = [fault for fault in faults if _same_fault(fault.mismatch, best.mismatch)]
            plainest = min([best, *alike], key=lambda fault: self._rewriter.clutter(fault.episode))
            if plainest is not best:
                return plainest
        return None

    def _rounds(self, candidates: Iterable[Records]) -> Iterator[list[Records]]:
        """The untried candidates, in groups that one simulation can afford."""
        group: list[Records] = []
        clocks = 0
        for candidate in islice(candidates, LARGEST_ROUND_CLOCKS):
            if (key := as_words(candidate).tobytes()) in self._tried:
                continue
            self._tried.add(key)
            group.append(candidate)
            clocks += len(candidate) + self._lockstep.backend.power_on_clocks
            if clocks >= self._round_clocks:
                yield group
                group, clocks = [], 0
        if group:
            yield group

    def _simulate(self, episodes: Sequence[Records]) -> list[RtlFault]:
        self._simulations -= 1
        faults = []
        for mismatch in self._lockstep.check(self._predict(episodes), most_stops=1):
            if not (mismatch.stop and mismatch.stop.skipped):
                episode = episodes[mismatch.episode][: mismatch.clock + 1]
                faults.append(RtlFault(episode, mismatch))
        return faults

    def _predict(self, episodes: Sequence[Records]) -> Expected:
        lengths = np.array([len(episode) for episode in episodes])
        grid = np.zeros((lengths.max(), len(episodes), as_words(episodes[0]).shape[1]), np.uint64)
        for lane, episode in enumerate(episodes):
            grid[: len(episode), lane] = as_words(episode)
        padded = Expected.of_block(self._game.predict(as_records(grid, episodes[0])))
        real = (np.arange(lengths.max()) < lengths[:, np.newaxis]).reshape(-1)
        return replace(
            padded,
            episodes=Episodes.of(episodes),
            combinational=padded.combinational[real],
            registered=padded.registered[real],
        )


def _same_fault(candidate: Mismatch, original: Mismatch) -> bool:
    """Fewer ports may differ, so that "both players" ends up in the group of one of them."""
    return set(candidate.signature) <= set(original.signature)
