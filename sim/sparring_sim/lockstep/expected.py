"""What the golden model says of some sequences."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.samples import Samples


class Wanted(NamedTuple):
    """The outputs at one moment of every cycle."""

    values: Words
    care: Words
    """The bits that are checked."""


@dataclass
class Expected:
    before: Wanted
    after: Wanted | None = None
    """It is set only if the interface has registered outputs."""
    illegal: dict[int, int] = field(default_factory=dict)
    """Sequence to the cycle that `assume` forbids. Nothing is checked from there on."""
    faults: dict[int, tuple[int, str]] = field(default_factory=dict)
    """Sequence to the cycle on which the model itself went wrong, and how."""
    overflows: dict[int, int] = field(default_factory=dict)
    """Sequence to the cycle on which a traced model's state outgrew its registers."""
    remarks: dict[int, str] = field(default_factory=dict)
    """By row: what a difference there means."""
    transactions: dict[int, list[tuple[str, tuple[object, ...]]]] = field(default_factory=dict)
    """By row: the texts that agents logged, each with what is to be formatted into it."""
    asserted: set[int] = field(default_factory=set)
    """The directed sequences that stopped by their own check, which their rows do not repeat."""
    hits: Counter[str] = field(default_factory=Counter)
    """A lower bound on the hits of each coverage point."""
    floats_before: Words | None = None
    """The bits that must be Z. They are outside `care`, since only four states can show them."""
    floats_after: Words | None = None
    samples: Samples | None = None
    """What agents saw, for whom nothing can be expected ahead. A failed assert is a stop in it."""
    driven: Words | None = None
    """The inputs as those agents drove them."""
    checked: int = -1
    """A row of the bits in `care` that count as checked, and were not merely read to drive."""

    def check_only(self, bits: Words) -> None:
        """Stop checking every bit outside this mask, which is broadcast over the rows."""
        self.before = Wanted(self.before.values, self.before.care & bits)
        if self.after:
            self.after = Wanted(self.after.values, self.after.care & bits)
        if self.floats_before is not None:
            self.floats_before = self.floats_before & bits
        if self.floats_after is not None:
            self.floats_after = self.floats_after & bits


class Predictor(Protocol):
    cycles_per_second: int

    def predict(self, sequences: Sequences, covering: bool = False) -> Expected: ...


def checked_until(expected: Expected, sequences: Sequences, ends: dict[int, int]) -> None:
    """Stop checking each of these sequences at its cycle."""
    if not ends:
        return
    marks = np.zeros(len(sequences.inputs) + 1, np.int8)
    chosen = np.fromiter(ends, np.int64)
    np.add.at(marks, sequences.starts[chosen] + np.fromiter(ends.values(), np.int64) - 1, 1)
    np.add.at(marks, sequences.starts[chosen + 1], -1)
    is_checked = (np.cumsum(marks[:-1]) == 0)[:, np.newaxis]
    expected.check_only(is_checked * ~np.uint64(0))
