"""The adapter for a game that has RTL: its actions are clocks, and it plays many at once."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sparring_sim.game import Game, Observation
from sparring_sim.ports import RESET, Module, Records

Levels = Mapping[str, int]
"""A setup: the first value of each of the module's levels."""

Clock = Mapping[str, int]
"""An action: input name (or RESET_PULSE) to value. Levels left out hold; the rest are 0."""


@dataclass(frozen=True)
class Block:
    """Episodes side by side as the golden model played them; arrays are [clock, lane].

    Clock 0 of every lane is the opening reset: `rst` high, strobes and selectors 0.
    Arrays start from np.zeros, because their padding is compared too.
    """

    inputs: Records
    combinational: Records
    """Before each edge."""
    registered: Records
    """After each edge."""
    coverage: NDArray[np.int64] | None = None
    """Hits of each of the game's `coverage_points`, in their order."""


class HardwareGame(Game[Levels, Clock, Observation]):
    """`view` must give every output port under its own name, as an int or a bool."""

    unit = "clock"
    module: Module
    episode_clocks: int
    """The length of a random episode, opening reset included."""
    regression_share: int
    """Its share of a regression's clocks, relative to the other hardware games."""

    @abstractmethod
    def stimulate(self, rng: np.random.Generator, lanes: int) -> Block:
        """Random episodes that know the game, with their coverage."""

    @abstractmethod
    def predict(self, inputs: Records) -> Block:
        """What the golden model answers to inputs of shape [clock, lane]; no coverage."""

    def simpler(self, episode: Records, rng: np.random.Generator) -> Iterator[Records]:
        """Rewrites of a failing episode that take knowledge of the game, likeliest first.

        The shrinker keeps one that still fails and is no longer. It deletes clocks, joins
        neighbours and clears inputs by itself. It takes as many as it can afford.
        """
        return iter(())

    def episode(self, setup: Levels, clocks: Sequence[Clock]) -> Records:
        """The inputs of the opening reset and then of each clock."""
        names = self.module.input_dtype.names or ()
        levels = dict(setup)
        episode = np.zeros(len(clocks) + 1, self.module.input_dtype)
        for index, clock in enumerate([{RESET: 1}, *clocks]):
            levels.update((name, value) for name, value in clock.items() if name in levels)
            episode[index] = tuple(clock.get(name, levels.get(name, 0)) for name in names)
        return episode

    def clocks(self, episode: Records) -> tuple[Levels, list[Clock]]:
        """The inverse of `episode`."""
        names = episode.dtype.names or ()
        rows = [dict(zip(names, row, strict=True)) for row in episode.tolist()]
        levels = [port.name for port in self.module.levels]
        return {name: rows[0][name] for name in levels}, [
            {
                name: value
                for name, value in row.items()
                if value != (previous[name] if name in levels else 0)
            }
            for previous, row in pairwise(rows)
        ]
