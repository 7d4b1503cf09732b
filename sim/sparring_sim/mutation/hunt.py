"""Running the scenarios and the regression on mutants, in lockstep with the golden model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sparring_sim.backends.base import Backend, Job
from sparring_sim.backends.batch import BatchBackend
from sparring_sim.checker import check_scenario, expected_of
from sparring_sim.design import Design
from sparring_sim.episodes import Episodes
from sparring_sim.errors import ToolError
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Expected, Lockstep
from sparring_sim.mutation.mutants import SELECTOR, Mutant
from sparring_sim.ports import Module
from sparring_sim.regression.plan import Slice
from sparring_sim.selection import select

EPISODES_AT_ONCE = 500
"""Most mutants die in the first few, and are then spared the rest."""


@dataclass(frozen=True)
class Hunter:
    game: HardwareGame[Any]
    lockstep: Lockstep

    def killed(self, mutants: Sequence[Mutant], piece: Slice | None) -> set[Mutant]:
        """Those that a slice of the regression catches; or with none, the bundled scenarios."""
        alive = set(mutants)
        for plain in self._random_play(piece) if piece else [self._scenarios()]:
            if not alive:
                break
            expected = replace(plain, episodes=selectable(plain.episodes, self.lockstep.backend))
            if self._fails(expected, 0):
                raise ToolError(
                    f"{self.game.module.name} differs from its golden model with no mutant, so a "
                    "score would mean nothing. See `sparring run` and `sparring regress`"
                )
            alive -= {mutant for mutant in alive if self._fails(expected, mutant.number)}
        return set(mutants) - alive

    def _fails(self, expected: Expected, number: int) -> bool:
        expected.episodes.inputs[SELECTOR.name] = number
        return bool(self.lockstep.check(expected, most_stops=1))

    def _scenarios(self) -> Expected:
        scenarios = select(games=[self.game.name]).scenarios
        return expected_of([check_scenario(scenario) for scenario in scenarios])

    def _random_play(self, piece: Slice) -> Iterator[Expected]:
        whole = Expected.of_block(
            self.game.stimulate(np.random.default_rng(piece.seed), piece.size)
        )
        for first, last in pairwise([*range(0, piece.size, EPISODES_AT_ONCE), piece.size]):
            starts = whole.episodes.starts[first : last + 1]
            span = slice(starts[0], starts[-1])
            episodes = Episodes(whole.episodes.inputs[span], starts - starts[0])
            yield Expected(episodes, whole.combinational[span], whole.registered[span])


def simulator_of(module: Module, switchable: Path) -> BatchBackend:
    with_selector = replace(module, levels=(*module.levels, SELECTOR))
    return BatchBackend(Job(with_selector, Design((switchable,)), switchable.with_suffix(".log")))


def selectable(episodes: Episodes, simulator: Backend) -> Episodes:
    """A copy whose inputs have room for SELECTOR."""
    inputs = np.zeros(len(episodes.inputs), simulator.job.module.input_dtype)
    for name in episodes.inputs.dtype.names or ():
        inputs[name] = episodes.inputs[name]
    return replace(episodes, inputs=inputs)
