"""Where the RTL and the model differ, on every cycle of many sequences at once."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, any_bit, row_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.expected import Expected, Wanted
from sparring_sim.simulators.samples import Samples, Signals, Stop
from sparring_sim.testbench.transactor import Moments

BEFORE_EDGE = "before the edge"
AFTER_EDGE = "after the edge"
AFTER_RESET = "right after reset"
ON_RESET = "with reset raised, before any edge"
BETWEEN_EDGES = "between edges, where a registered output must not move"
MODEL_FAULT = "the model goes wrong"


class Value(NamedTuple):
    """One port on one cycle, as bits."""

    golden: int
    care: int
    rtl: int
    unknown: int
    floats: int = 0
    """The bits that the reference leaves at Z."""


@dataclass(frozen=True)
class Mismatch:
    """The first thing that went wrong in a sequence."""

    cycle: int
    """From 1; 0 is the opening reset."""
    moment: str
    """When in that cycle the ports differed, or why the simulation stopped."""
    differences: dict[str, Value]
    """Empty if the simulation stopped, or the model went wrong."""
    stop: Stop | None = None
    remark: str = ""

    @property
    def signature(self) -> tuple[str, ...]:
        return (self.moment, *self.differences)


@dataclass(frozen=True)
class Comparison:
    interface: Interface
    sequences: Sequences
    expected: Expected
    samples: Samples
    moments: Moments | None = None
    """Set if a transactor folded the samples."""

    @cached_property
    def driven(self) -> Sequences:
        """What was on the design's pins, which agents may have changed from `sequences`."""
        driven = self.expected.driven
        return self.sequences if driven is None else Sequences(driven, self.sequences.starts)

    @cached_property
    def wrong_before(self) -> Words:
        return self._wrong(self.expected.before, self.samples.before, self.expected.floats_before)

    @cached_property
    def wrong_after(self) -> Words | None:
        wanted, shown = self.expected.after, self.samples.after
        return self._wrong(wanted, shown, self.expected.floats_after) if wanted and shown else None

    @cached_property
    def wrong(self) -> Words:
        """The bits that differ on each cycle, at either moment."""
        return (
            self.wrong_before if self.wrong_after is None else self.wrong_before | self.wrong_after
        )

    def _wrong(self, wanted: Wanted, shown: Signals, floats: Words | None) -> Words:
        wrong = wanted.values ^ shown.values
        if shown.unknown is not None:
            wrong |= shown.unknown
        wrong &= wanted.care
        if floats is not None and shown.unknown is not None:
            wrong |= floats & ~(shown.unknown & shown.values)
        elif floats is not None and shown.sees_z:
            wrong |= floats
        for rows in self.stopped_rows():
            wrong[rows] = 0
        return wrong

    def stopped_rows(self) -> Iterator[slice]:
        """The rows after each early end, whose samples mean nothing."""
        for sequence, stop in self.samples.stops.items():
            span = self.sequences.span(sequence)
            yield slice(span.start + max(0, stop.cycle - 1), span.stop)

    def checked_outputs(self) -> list[str]:
        """The outputs that the model gave a value for, on some cycle."""
        care, floats = self.expected.before.care, self.expected.floats_before
        checked = care if floats is None else care | floats
        return self.interface.outputs.named(
            row_of(np.bitwise_or.reduce(checked)) & self.expected.checked
        )

    def wrong_outputs(self, ignoring: Collection[str] = ()) -> list[str]:
        """The outputs that differ on some cycle."""
        layout = self.interface.outputs
        return layout.named(row_of(np.bitwise_or.reduce(self.wrong)) & ~layout.mask(ignoring))

    def mask(self, names: Iterable[str]) -> Words:
        return self.interface.outputs.array([self.interface.outputs.mask(names)])

    def first_cycles(self, names: Iterable[str] | None = None) -> NDArray[np.int64]:
        """For each sequence, the first cycle on which one of these outputs differs; 0 if none."""
        return self.sequences.firsts(
            any_bit(self.wrong if names is None else self.wrong & self.mask(names))
        )

    def first_differences(self, ignoring: Collection[str] = ()) -> tuple[NDArray[np.int64], Words]:
        """For each sequence, that cycle, and the bits that differ at its earliest moment."""
        heeded = ~self.mask(ignoring)
        cycles = self.sequences.firsts(any_bit(self.wrong & heeded))
        rows = self.sequences.starts[:-1] + np.maximum(cycles, 1) - 1
        bits = self.wrong_before[rows] & heeded
        if self.wrong_after is not None:
            registered = bits & self.mask(self.interface.registered)
            bits = np.where(any_bit(registered)[:, np.newaxis], registered, bits)
            bits = np.where(any_bit(bits)[:, np.newaxis], bits, self.wrong_after[rows] & heeded)
        return cycles, bits

    def mismatches(self, ignoring: Collection[str] = ()) -> dict[int, Mismatch]:
        """The first of each sequence that has one."""
        found = {
            sequence: Mismatch(stop.cycle, stop.reason, {}, stop)
            for sequence, stop in self.samples.stops.items()
        }
        for sequence, (cycle, text) in self.expected.faults.items():
            if sequence not in found or cycle <= found[sequence].cycle:
                found[sequence] = Mismatch(cycle, MODEL_FAULT, {}, remark=text)
        cycles, bits = self.first_differences(ignoring)
        for sequence in np.flatnonzero(cycles).tolist():
            found[sequence] = self._mismatch(
                sequence, int(cycles[sequence]), row_of(bits[sequence])
            )
        return dict(sorted(found.items()))

    def value(self, row: int, name: str, *, after: bool = False) -> Value:
        wanted = self.expected.after if after else self.expected.before
        shown = self.samples.after if after else self.samples.before
        assert wanted and shown
        floats = self.expected.floats_after if after else self.expected.floats_before
        planes = (wanted.values, wanted.care, shown.values, shown.unknown, floats)
        layout = self.interface.outputs
        return Value(*(0 if p is None else layout.bits(row_of(p[row]), name) for p in planes))

    def _mismatch(self, sequence: int, cycle: int, bits: int) -> Mismatch:
        row = int(self.sequences.starts[sequence]) + cycle - 1
        names = self.interface.outputs.named(bits)
        is_after = not row_of(self.wrong_before[row]) & bits
        values = {name: self.value(row, name, after=is_after) for name in names}
        moment = self._moment(row, cycle, is_after, names[0] in self.interface.registered)
        return Mismatch(cycle, moment, values, remark=self.expected.remarks.get(row, ""))

    def _moment(self, row: int, cycle: int, is_after: bool, is_registered: bool) -> str:
        if self.moments:
            return self.moments(row, is_after)
        if is_after:
            return AFTER_EDGE
        if is_registered and row_of(self.sequences.inputs[row]) & self.interface.resetting:
            return ON_RESET
        if is_registered:
            return AFTER_RESET if cycle == 1 else BETWEEN_EDGES
        return BEFORE_EDGE if self.interface.clock else ""
