"""Random numbers for thousands of lanes, at almost no cost a throw."""

import random
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALWAYS = 255
"""Odds are out of this, so that they fit a byte."""

POOL_PER_LANE = 16
SMALLEST_POOL = 1 << 16


class Dice:
    """Each throw is a read-only array whose last axis is the lane, after any `rows`.

    Fresh numbers would cost more than the golden model does. So each kind of throw has a pool,
    drawn once, and a throw is a window on it at a random place.
    """

    def __init__(self, rng: np.random.Generator, lanes: int) -> None:
        self.rng = rng
        self.lanes = lanes
        self._scalar = random.Random(int(rng.integers(1 << 62)))
        self._pools: dict[int, NDArray[Any]] = {}

    def below(self, limit: int) -> int:
        """One number for all the lanes."""
        return int(self._scalar.random() * limit)

    def bits(self, width: int, *rows: int) -> NDArray[Any]:
        """Uniform numbers of `width` bits, in the smallest type that holds them."""
        return self._throw(1 << width, rows)

    def chance(self, odds: NDArray[Any] | int, *rows: int) -> NDArray[np.bool_]:
        hit: NDArray[np.bool_] = self._throw(ALWAYS, rows) < odds
        return hit

    def trait(self, values: Sequence[int]) -> NDArray[Any]:
        """One of `values` for each lane; repeat a value to make it likelier."""
        return self.rng.choice(np.array(values, np.min_scalar_type(max(values))), self.lanes)

    def pick(self, allowed: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """Of up to 15 options along the last axis but one: whether any is allowed, and one."""
        numbers = np.arange(1, allowed.shape[-2] + 1, dtype=np.uint8)[:, None]
        # With a random rank above each option's number, the largest byte names the choice.
        ranked = self.bits(8, *allowed.shape[:-1]) & 0xF0 | numbers
        best = (ranked * allowed.view(np.uint8)).max(axis=-2)
        return best > 0, (best - 1) & 0x0F

    def _throw(self, sides: int, rows: tuple[int, ...]) -> NDArray[Any]:
        if sides not in self._pools:
            size = SMALLEST_POOL + POOL_PER_LANE * self.lanes
            self._pools[sides] = self.rng.integers(
                sides, size=size, dtype=np.min_scalar_type(sides - 1)
            )
            self._pools[sides].flags.writeable = False
        pool, count = self._pools[sides], prod(rows) * self.lanes
        start = self.below(len(pool) - count)
        return pool[start : start + count].reshape(*rows, self.lanes)
