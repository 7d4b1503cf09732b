"""What some slices of one bench's search found."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.ports import Layout, Words, any_bit, row_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.search.shrink import MODEL, OVERFLOW, STOP, FailureSignature

ROSE, FELL = 1, 2
_MOST_TOGGLED_CYCLES = 200_000


@dataclass(frozen=True)
class Counterexample:
    """The shortest sequence that was seen to fail in some way, and how many did."""

    sequence: Words
    count: int = 1


@dataclass
class SearchStats:
    cycles: int = 0
    longest: int = 0
    hits: Counter[str] = field(default_factory=Counter)
    compared: set[str] = field(default_factory=set)
    """The outputs that were checked on some cycle."""
    toggles: dict[str, int] = field(default_factory=dict)
    """For each bit of an output or a register: ROSE and FELL, as far as they were seen."""
    first: dict[str, Counterexample] = field(default_factory=dict)
    """The counterexample for each failure signature. Only a sequence's first mismatch counts,
    because later ones may follow from it."""
    later: dict[str, Counterexample] = field(default_factory=dict)
    """For each output, a counterexample in which another output differed first."""
    samples: list[Words] = field(default_factory=list)
    """Sequences that exercise the design, for the reference simulator."""
    hung: bool = False
    changed: set[str] = field(default_factory=set)
    """The outputs that took more than one value."""

    def add(self, other: "SearchStats") -> None:
        self.cycles += other.cycles
        self.longest = max(self.longest, other.longest)
        self.hits += other.hits
        self.compared |= other.compared
        self.changed |= other.changed
        self.hung |= other.hung
        self.samples = self.samples or other.samples
        for name, seen in other.toggles.items():
            self.toggles[name] = self.toggles.get(name, 0) | seen
        for ours, theirs in ((self.first, other.first), (self.later, other.later)):
            for what, counterexample in theirs.items():
                kept = ours.get(what, Counterexample(counterexample.sequence, 0))
                ours[what] = Counterexample(
                    min(kept.sequence, counterexample.sequence, key=len),
                    kept.count + counterexample.count,
                )


def stats_of(
    comparison: Comparison, stretch: int = 1, ignoring: Collection[str] = ()
) -> SearchStats:
    sequences, expected = comparison.sequences, comparison.expected
    layout = comparison.interface.outputs
    lengths = np.diff(sequences.starts)
    for sequence, stop in comparison.samples.stops.items():  # count only what was simulated
        lengths[sequence] = max(0, stop.cycle - 1)
    for sequence, cycle in expected.illegal.items():
        lengths[sequence] = min(lengths[sequence], cycle - 1)
    stops = comparison.samples.stops.values()
    stats = SearchStats(
        int(lengths.sum()) * stretch, int(lengths.max()), hung=any(s.hung for s in stops)
    )
    stats.hits = Counter() if stops else +expected.hits
    stats.compared = set(comparison.checked_outputs())
    shown = comparison.samples.before
    stats.toggles = toggles_of(sequences, shown.values, layout, shown.unknown)
    not_low = shown.values if shown.unknown is None else shown.values | shown.unknown
    high, low = np.bitwise_or.reduce(shown.values), ~np.bitwise_and.reduce(not_low)
    stats.changed = set(layout.named(row_of(high & low)))

    wrong = comparison.wrong_outputs(ignoring)
    firsts, bits = (
        comparison.first_differences(ignoring) if wrong else (lengths * 0, layout.zeros(0))
    )
    for what in (STOP, MODEL, OVERFLOW):
        cycles = FailureSignature(what).cycles(comparison)
        _note(stats.first, what, sequences, cycles * (firsts == 0 if what == STOP else 1))
    for name in wrong:
        is_first = any_bit(bits & comparison.mask([name]))
        _note(stats.first, name, sequences, firsts * is_first)
        _note(stats.later, name, sequences, comparison.first_cycles([name]) * ~is_first)
    return stats


def _note(
    counterexamples: dict[str, Counterexample],
    what: str,
    sequences: Sequences,
    cycles: NDArray[np.int64],
) -> None:
    if len(failing := np.flatnonzero(cycles)):
        shortest = int(failing[cycles[failing].argmin()])
        counterexamples[what] = Counterexample(
            sequences[shortest][: cycles[shortest]].copy(), len(failing)
        )


def toggles_of(
    sequences: Sequences, values: Words, layout: Layout, unknown: Words | None = None
) -> dict[str, int]:
    values = values[:_MOST_TOGGLED_CYCLES]
    changed = values[1:] ^ values[:-1]
    if unknown is not None:
        changed &= ~(unknown[1 : len(values)] | unknown[: len(values) - 1])
    changed[sequences.starts[1:][sequences.starts[1:] < len(values)] - 1] = 0
    rose, fell = (
        row_of(np.bitwise_or.reduce(changed & side)) for side in (values[1:], values[:-1])
    )
    return {
        bit_name(port.name, bit, port.width): ROSE * (rose >> at & 1) + FELL * (fell >> at & 1)
        for port in layout
        for bit, at in enumerate(
            range(layout.offsets[port.name], layout.offsets[port.name] + port.width)
        )
    }


def register_names(circuit: Circuit) -> list[str]:
    """Indexed, unless bit 0 is all that the circuit has of that name."""
    widths = Counter(register.name for register in circuit.flip_flops)
    return [bit_name(r.name, r.bit, widths[r.name] + r.bit) for r in circuit.flip_flops]


def bit_name(word: str, bit: int, width: int) -> str:
    return word if width == 1 else f"{word}[{bit}]"
