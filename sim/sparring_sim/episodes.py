"""Runs of clocks, laid end to end so that a simulator takes many in one go."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ports import Records


@dataclass(frozen=True)
class Episodes:
    """Each episode opens with a reset, so it stands alone."""

    inputs: Records
    starts: NDArray[np.int64]
    """Where each begins in `inputs`, and last where they all end."""

    @classmethod
    def of(cls, episodes: Sequence[Records]) -> "Episodes":
        return cls(joined(episodes), np.cumsum([0, *map(len, episodes)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def span(self, episode: int) -> slice:
        return slice(int(self.starts[episode]), int(self.starts[episode + 1]))


@dataclass(frozen=True)
class Stop:
    """A simulation that ended before its episode did."""

    clock: int
    reason: str
    hung: bool = False
    skipped: bool = False
    """The episode was never begun, because earlier ones stopped."""


@dataclass(frozen=True)
class Samples:
    """What the RTL's outputs showed, one record for each record of the inputs."""

    combinational: Records
    """Before the edge."""
    early: Records
    """The registered outputs before the edge, where only a reset may have moved them."""
    registered: Records
    """After the edge."""
    stops: dict[int, Stop] = field(default_factory=dict)
    """By episode. Its samples from that clock on mean nothing."""


def as_words(records: Records) -> NDArray[np.uint64]:
    """A view with one more axis, of 64-bit words.

    numpy copies and compares records field by field, slowly and without their padding.
    """
    return records[..., np.newaxis].view(np.uint64)


def as_records(words: NDArray[np.uint64], like: Records) -> Records:
    return np.ascontiguousarray(words).view(like.dtype)[..., 0]


def joined(runs: Sequence[Records]) -> Records:
    return as_records(np.concatenate([as_words(run) for run in runs]), runs[0])


def lane_by_lane(grid: Records) -> Records:
    """Records of shape [clock, lane], flattened so that each lane's clocks are together."""
    opaque = grid.view(f"V{grid.itemsize}")
    return np.ascontiguousarray(opaque.T).view(grid.dtype).reshape(-1)
