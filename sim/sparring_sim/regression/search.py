"""Checking one slice. This is what the worker processes do."""

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparring_sim.episodes import joined
from sparring_sim.game import Play, ReferenceGame
from sparring_sim.games import game_named
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Expected, Lockstep, Mismatch
from sparring_sim.ports import Records
from sparring_sim.regression.plan import Slice

Signature = tuple[str, ...]


@dataclass(frozen=True)
class RtlFault:
    """An episode, cut after its mismatch."""

    episode: Records
    mismatch: Mismatch

    def __len__(self) -> int:
        return len(self.episode) - 1

    @property
    def signature(self) -> Signature:
        return self.mismatch.signature


@dataclass(frozen=True)
class ModelFault:
    """A generated game, cut after the action that broke an invariant."""

    setup: Any
    actions: tuple[Any, ...]
    invariant: str

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def signature(self) -> Signature:
        return (self.invariant,)


Fault = RtlFault | ModelFault


@dataclass
class Tally:
    """What some slices of one game found."""

    amount: int = 0
    """Clocks simulated, or games played."""
    coverage: Counter[str] = field(default_factory=Counter)
    shortest: dict[Signature, Fault] = field(default_factory=dict)
    occurrences: Counter[Signature] = field(default_factory=Counter)
    hung: bool = False

    def add(self, other: "Tally") -> None:
        self.amount += other.amount
        self.coverage += other.coverage
        self.occurrences += other.occurrences
        self.hung |= other.hung
        for signature, fault in other.shortest.items():
            if self.would_keep(signature, len(fault)):
                self.shortest[signature] = fault

    def would_keep(self, signature: Signature, length: int) -> bool:
        return signature not in self.shortest or length < len(self.shortest[signature])


def search(piece: Slice, lockstep: Lockstep | None) -> Tally:
    game = game_named(piece.game)
    if isinstance(game, ReferenceGame):
        return _play_games(game, piece)
    assert isinstance(game, HardwareGame) and lockstep is not None
    return _run_episodes(game, piece, lockstep)


def broken_invariant(
    game: ReferenceGame[Any, Any, Any], play: Play[Any, Any, Any]
) -> ModelFault | None:
    for violation in game.violations(play):
        actions = tuple(play.actions[: violation.index + 1])
        return ModelFault(play.setup, actions, violation.invariant)
    return None


def _play_games(game: ReferenceGame[Any, Any, Any], piece: Slice) -> Tally:
    tally = Tally(amount=piece.size)
    for number in range(piece.size):
        play = game.generate(random.Random(str((*piece.seed, number))))
        tally.coverage.update(game.covered(play))
        if (fault := broken_invariant(game, play)) is not None:
            tally.occurrences[fault.signature] += 1
            if tally.would_keep(fault.signature, len(fault)):
                tally.shortest[fault.signature] = fault
    return tally


def _run_episodes(game: HardwareGame[Any], piece: Slice, lockstep: Lockstep) -> Tally:
    block = game.stimulate(np.random.default_rng(piece.seed), piece.size)
    assert block.coverage is not None
    coverage = Counter(dict(zip(game.coverage_points, block.coverage.tolist(), strict=True)))
    expected = Expected.of_block(block)
    del block
    inputs, starts = expected.episodes.inputs, expected.episodes.starts
    tally = Tally(amount=len(inputs) * lockstep.stretch, coverage=coverage)
    for mismatch in lockstep.check(expected, most_stops=1):
        start = starts[mismatch.episode]
        end = start + mismatch.clock + 1
        if mismatch.stop:
            # Count only what was simulated; the slice's coverage was not all reached.
            tally.amount -= int(starts[mismatch.episode + 1] - end + 1) * lockstep.stretch
            tally.coverage.clear()
            tally.hung |= mismatch.stop.hung
            if mismatch.stop.skipped:
                continue
        tally.occurrences[mismatch.signature] += 1
        if tally.would_keep(mismatch.signature, mismatch.clock):
            tally.shortest[mismatch.signature] = RtlFault(joined([inputs[start:end]]), mismatch)
    return tally
