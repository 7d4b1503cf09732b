"""Random numbers for thousands of lanes, cut from raw bits: far cheaper than `rng.integers`."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALWAYS = 255
"""Odds are out of this, so that they fit a byte."""


class Dice:
    """Each method gives an array whose last axis is the lane, after any `rows`."""

    def __init__(self, rng: np.random.Generator, lanes: int) -> None:
        self.rng = rng
        self.lanes = lanes

    def bits(self, width: int, *rows: int) -> NDArray[Any]:
        """Uniform numbers of `width` bits, in the smallest type that holds them."""
        largest = (1 << width) - 1
        dtype = np.min_scalar_type(largest)
        count = prod(rows) * self.lanes
        raw = self.rng.bit_generator.random_raw(count * dtype.itemsize // 8 + 1)
        numbers = raw.view(dtype)[:count].reshape(*rows, self.lanes)
        return numbers if width == 8 * dtype.itemsize else numbers & largest

    def chance(self, odds: NDArray[Any] | int, *rows: int) -> NDArray[np.bool_]:
        hit: NDArray[np.bool_] = np.maximum(self.bits(8, *rows), 1) <= odds
        return hit

    def trait(self, values: Sequence[int], *rows: int) -> NDArray[Any]:
        """One of `values` for each lane; repeat a value to make it likelier."""
        return self.rng.choice(
            np.array(values, np.min_scalar_type(max(values))), (*rows, self.lanes)
        )

    def pick(self, allowed: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """Of up to 16 options along the last axis but one: whether any is allowed, and one."""
        options = np.arange(allowed.shape[-2], dtype=np.uint8)[:, None]
        # A random rank above the option's number makes the largest byte name the winner.
        ranked = (self.bits(8, *allowed.shape[:-1]) & 0xF0) | options
        best = (ranked * allowed.view(np.uint8)).max(axis=-2)
        return allowed.any(axis=-2), best & 0x0F
