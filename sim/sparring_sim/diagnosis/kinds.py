"""Naming the kind of a fault, where an output's behaviour over many cycles shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Port, column
from sparring_sim.lockstep.comparison import Comparison

RESET_KINDS = ("reset value", "never reset", "reset kind", "reset polarity")
MOST_CYCLES_OFF = 4
TAIL_CYCLES = 6
"""Idle cycles after a failure, in which it shows whether the output catches up or swings."""
_AGREEING_SHARE = 0.7
_FEWEST_CYCLES = 8


@dataclass(frozen=True)
class Kind:
    name: str
    """One of: floating, stuck, inverted, late, early, oscillating, reset value, never reset,
    reset kind, crossing."""
    text: str

    @property
    def is_of_reset(self) -> bool:
        return self.name in RESET_KINDS

    @property
    def accounts_for_the_output(self) -> bool:
        """Whether the fault is in this output alone, so that other differences are separate."""
        return self.name in ("floating", "stuck", "inverted", "late", "early")


@dataclass(frozen=True)
class Trace:
    """One output just before each edge of one sequence."""

    golden: NDArray[Any]
    care: NDArray[Any]
    rtl: NDArray[Any]
    unknown: NDArray[Any]
    resets: NDArray[np.bool_]

    @property
    def wrong(self) -> NDArray[Any]:
        return np.asarray((self.golden ^ self.rtl | self.unknown) & self.care)

    @property
    def changes(self) -> bool:
        """Whether the model's value changes other than by a reset."""
        moved = (self.golden[1:] ^ self.golden[:-1]) & self.care[1:] & self.care[:-1]
        return bool(moved[~self.resets[1:] & ~self.resets[:-1]].any())

    def __getitem__(self, cycles: Any) -> "Trace":
        return Trace(*(values[cycles] for values in vars(self).values()))


def trace_of(comparison: Comparison, name: str) -> Trace:
    """One output over all the sequences of a comparison."""
    layout = comparison.interface.outputs
    wanted, shown = comparison.expected.before, comparison.samples.before
    x_or_z = shown.values * 0 if shown.unknown is None else shown.unknown
    planes = (wanted.values, wanted.care, shown.values, x_or_z)
    golden, care, rtl, unknown = (column(plane, layout, name) for plane in planes)
    care = care.copy()
    for rows in comparison.stopped_rows():
        care[rows] = 0
    resets = comparison.interface.is_resetting(comparison.sequences.inputs)
    return Trace(golden, care, rtl, unknown, resets)


def steady_kind(port: Port, whole: Trace, show: Callable[[int], str]) -> Kind | None:
    """What holds on every cycle that was checked."""
    seen = whole[whole.care != 0]
    if len(seen.care) < _FEWEST_CYCLES or not (bits := int(np.bitwise_or.reduce(seen.wrong))):
        return None
    places = [str(bit) for bit in range(port.width) if bits >> bit & 1]
    some = port.width > 1 and len(places) <= max(1, port.width // 4)
    what = (
        f"bit{'s' * (len(places) > 1)} {', '.join(places[:8])} of {port.name}"
        if some
        else port.name
    )
    seen = seen[seen.care & bits == bits]
    if not len(seen.care):
        return None
    if (seen.unknown & bits == bits).all():
        level = (
            "Z: nothing drives it"
            if (seen.rtl & bits == bits).all()
            else "X: never reset, or never driven"
        )
        return Kind("floating", f"{what} is always {level}")
    if seen.unknown.any() or len(set((seen.golden & bits).tolist())) < 2:
        return None
    if len(set(seen.rtl.tolist())) == 1:
        return Kind("stuck", f"{port.name} is stuck at {show(int(seen.rtl[0]))}")
    if len(levels := set((seen.rtl & bits).tolist())) == 1 and levels <= {0, bits}:
        return Kind(
            "stuck",
            f"{what} is stuck at {int(bits in levels)}"
            if some
            else f"{port.name} has bits stuck at {int(bits in levels)}",
        )
    if (seen.wrong & bits == bits).all() and (some or bits == port.mask):
        return Kind("inverted", f"{what} is inverted")
    return None


def timing_kind(name: str, failing: Trace, others: Sequence[Trace]) -> Kind | None:
    """`failing` ends in idle cycles. `others` are more sequences, right or wrong.

    One wrong value before idle cycles can look like a shift. So most of the other failures must
    agree, and if there are none, the output must not have changed on time anywhere else.
    """
    relevant = [t for t in others if t.wrong.any()] or [t for t in others if t.changes]
    for shift in _shifts():
        if _is_shifted(failing, shift):
            agreeing = sum(_is_shifted(trace, shift) for trace in relevant)
            if agreeing >= _AGREEING_SHARE * len(relevant):
                way, cycles = "late" if shift > 0 else "early", abs(shift)
                return Kind(way, f"{name} is right, but {cycles} cycle{'s' * (cycles > 1)} {way}")
    tail = failing[-TAIL_CYCLES:]
    if tail.care.all() and not tail.unknown.any() and len(set(tail.golden.tolist())) == 1:
        for period in (2, 3):
            if (tail.rtl[period:] == tail.rtl[:-period]).all() and len(set(tail.rtl.tolist())) > 1:
                return Kind("oscillating", f"{name} is oscillating where it should hold still")
    return None


def _shifts() -> Iterator[int]:
    for cycles in range(1, MOST_CYCLES_OFF + 1):
        yield from (cycles, -cycles)


def _is_shifted(trace: Trace, late: int) -> bool:
    """Up to a little past its first difference: later on, anything may have gone wrong inside."""
    differing = np.flatnonzero(trace.wrong)
    if not len(differing):
        return False
    cycles = np.arange(min(len(trace.rtl), differing[0] + TAIL_CYCLES))
    cycles = cycles[(cycles >= late) & (cycles - late < len(trace.rtl))]
    epochs = np.cumsum(trace.resets)
    cycles = cycles[
        (epochs[cycles] == epochs[cycles - late])
        & ~trace.resets[cycles]
        & ~trace.resets[cycles - late]
    ]
    shown, meant = trace[cycles], trace[cycles - late]
    checked = (shown.care != 0) * meant.care
    is_explained = ((shown.wrong != 0) & (checked != 0)).any()
    return bool(is_explained and not ((shown.rtl ^ meant.golden | shown.unknown) & checked).any())
