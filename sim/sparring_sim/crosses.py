"""Functional coverage of lanes: families of points, each the product of a few lists of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Seen = TypeVar("Seen")

ENOUGH_HITS = 20

Sample = tuple[NDArray[Any], ...]
"""A mask of where the situation arose, then for each axis the index of its label there."""

Labels = Sequence[str | None]
"""None stands for a value that makes no point."""


@dataclass(frozen=True)
class Cross(Generic[Seen]):
    rule: str
    text: str
    axes: tuple[Labels, ...]
    sample: Callable[[Seen], Sample]

    @cached_property
    def bins(self) -> int:
        return prod(map(len, self.axes))

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the bins that are points."""
        combinations = enumerate(product(*self.axes))
        return {at: self.text.format(*labels) for at, labels in combinations if None not in labels}

    @cached_property
    def _named_bins(self) -> NDArray[np.intp]:
        return np.array(list(self.names))

    def hits(self, seen: Seen) -> NDArray[np.intp]:
        where, *indices = self.sample(seen)
        key = np.zeros(where.shape, np.min_scalar_type(self.bins))
        for labels, index in zip(self.axes, indices, strict=True):
            key *= len(labels)
            key += index
        return np.bincount(key.compress(where.ravel()), minlength=self.bins)[self._named_bins]


class Plan(Generic[Seen]):
    """The crosses of one game; `Seen` is what they are shown of each clock."""

    def __init__(self) -> None:
        self.crosses: list[Cross[Seen]] = []

    def cross(
        self, rule: str, text: str, *axes: Labels
    ) -> Callable[[Callable[[Seen], Sample]], None]:
        """Decorates the function that samples it. `text` has a {} for each axis."""
        return lambda sample: self.crosses.append(Cross(rule, text, axes, sample))

    def points(self) -> dict[str, str]:
        return {name: cross.rule for cross in self.crosses for name in cross.names.values()}


class Tally(Generic[Seen]):
    """Counts each cross until all its points have ENOUGH_HITS; beyond that, a count is a floor.

    Counting every hit would take longer than making and predicting the clocks.
    """

    def __init__(self, plan: Plan[Seen]) -> None:
        self._all = [(cross, np.zeros(len(cross.names), np.int64)) for cross in plan.crosses]
        self._open = self._all

    def add(self, seen: Seen) -> None:
        for cross, counts in self._open:
            counts += cross.hits(seen)
        self._open = [(cross, counts) for cross, counts in self._open if counts.min() < ENOUGH_HITS]

    def hits(self) -> NDArray[np.int64]:
        """In the order of the plan's points."""
        return np.concatenate([counts for _, counts in self._all])
