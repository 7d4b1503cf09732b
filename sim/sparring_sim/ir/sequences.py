"""Runs of cycles, laid end to end so that a simulator takes many in one go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Words


@dataclass(frozen=True)
class Sequences:
    """Each starts from power-on and the opening reset, which takes no row, so it stands alone."""

    inputs: Words
    starts: NDArray[np.int64]
    """Where each begins in `inputs`, and last where they all end. None is empty."""

    @classmethod
    def of(cls, sequences: Sequence[Words]) -> "Sequences":
        return cls(np.concatenate(sequences), np.cumsum([0, *map(len, sequences)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, sequence: int) -> Words:
        return self.inputs[self.span(sequence)]

    def __iter__(self) -> Iterator[Words]:
        return (self[sequence] for sequence in range(len(self)))

    def span(self, sequence: int) -> slice:
        return slice(int(self.starts[sequence]), int(self.starts[sequence + 1]))

    def firsts(self, marked: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each sequence, the number of its first marked cycle, from 1; 0 if it has none."""
        rows = np.append(np.flatnonzero(marked), len(marked))
        following = rows[np.searchsorted(rows, self.starts[:-1])]
        return np.where(following < self.starts[1:], following - self.starts[:-1] + 1, 0)
