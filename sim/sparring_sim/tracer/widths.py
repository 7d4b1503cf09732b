"""How wide each number of the state is. A wrong guess only makes the overflow output fire."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sparring_sim.tracer.arithmetic import Number, Sources, signed_width

Range = tuple[int, int]
_SMALL = 32
"""A number that stayed below this in every run is taken to be held there by the model's rules."""
_MOST_GROWTHS = 12


def _hull(a: Range | None, b: Range) -> Range:
    return b if a is None else (min(a[0], b[0]), max(a[1], b[1]))


@dataclass(eq=False)
class Extent:
    """The range of one register. Those of numbers fill their bits; those of lengths are exact."""

    is_length: bool = False
    range: Range | None = None
    wanted: Range | None = None
    """What the last trace may store, by its ranges alone."""
    sources: set[object] = field(default_factory=set)
    computed_from: set[object] = field(default_factory=set)
    seen: Range | None = None
    """The range that runs on CPython have shown."""
    landmark: Range = (0, 0)
    growths: int = 0
    has_headroom: bool = False

    @property
    def lo(self) -> int:
        return self.range[0] if self.range else 0

    @property
    def hi(self) -> int:
        return self.range[1] if self.range else 0

    @property
    def width(self) -> int:
        return 0 if self.lo == self.hi else signed_width(self.lo, self.hi) - (self.lo >= 0)

    def fit(self, lo: int, hi: int) -> None:
        lo, hi = _hull(self.range, (lo, hi))
        if lo != hi:
            half = 1 << signed_width(lo, hi) - 1
            lo, hi = (0, hi) if self.is_length else (-half if lo < 0 else 0, half - 1)
        self.range = (lo, hi)

    def admit(self, number: Number) -> None:
        is_settled = number.lo == number.hi if self.is_length else not number.sources
        if is_settled or self.range is None:
            self.fit(number.lo, number.hi)
        self.wanted = _hull(self.wanted, (number.lo, number.hi))
        self.sources |= number.sources
        self.computed_from |= number.computed_from

    def observe(self, value: int) -> None:
        if self.seen is None or not self.seen[0] <= value <= self.seen[1]:
            self.seen = _hull(self.seen, (value, value))

    def start_from_runs(self) -> None:
        """Ranges alone overestimate: they cannot tell that a guarded subtraction stays positive."""
        self.landmark = (0, 0)
        if self.seen and self.seen[0] != self.seen[1]:
            self.range, self.growths, self.has_headroom = None, 0, False
            self.fit(*self.seen)

    def outgrow(self, seen: Range) -> None:
        self.fit(*seen)
        if self.is_length:
            near = self.hi <= self.landmark[1] <= 4 * self.hi + 16
            self.fit(0, self.landmark[1] if near else 2 * self.hi)
        else:
            bounded = self.hi < _SMALL // 2 or self.hi <= 8 * self.landmark[1]
            self._add_bits(1 if bounded else self.width)

    def _add_bits(self, bits: int) -> None:
        self.fit(self.lo << bits, self.hi << bits)

    def is_counter(self, wanted: Range) -> bool:
        """Whether it is computed from itself. A list may be so by way of its items."""
        has_varied = self.growths >= 2 or (self.seen and self.seen[0] != self.seen[1])
        creeps = self.is_length and bool(has_varied) and wanted[1] <= self.hi + 4
        return creeps or self in _upstream(self.computed_from)

    def grow_as_counter(self, wanted: Range, after_runs: bool) -> None:
        up, down, before = wanted[1] > self.hi, wanted[0] < self.lo, self.range
        if self.is_length:
            if after_runs and not self.has_headroom:
                self.has_headroom = True
                near = self.hi < self.landmark[1] <= 4 * self.hi + 16
                self.fit(0, self.landmark[1] if near else 0)
            return
        overshoots = wanted[1] > self.hi + 1 and self.hi // 2 < self.landmark[1] <= self.hi
        self.fit(self.landmark[0] if down else self.lo, self.landmark[1] if up else self.hi)
        if after_runs and not self.has_headroom and self.range == before:
            self.has_headroom = True
            lowest, highest = self.seen or (0, 0)
            runs_up = up and highest >= max(_SMALL, 8 * self.landmark[1])
            runs_down = down and lowest <= min(-_SMALL, 8 * self.landmark[0])
            if runs_up or runs_down:
                self._add_bits(self.width)
            elif up and self.landmark[1] < max(highest, 1):
                self.fit(0, 15 if lowest == highest else 7)
            elif overshoots:
                self._add_bits(1)


def fit_example(extents: Sequence[Extent]) -> None:
    """Widens what overflowed, with bits to spare, and also the counters that are like it."""
    for extent in extents:
        if extent.seen and _hull(extent.range, extent.seen) != extent.range:
            traits, seen = (extent.is_length, extent.range, extent.landmark), extent.seen
            for other in extents:
                alike = (other.is_length, other.range, other.landmark) == traits
                if other is extent or (alike and other.has_headroom):
                    other.outgrow(seen)


def _upstream(sources: Iterable[object]) -> set[Extent]:
    reached, waiting = set[Extent](), list(sources)
    while waiting:
        if isinstance(source := waiting.pop(), Extent) and source not in reached:
            reached.add(source)
            waiting += source.sources
    return reached


def widen(
    extents: Iterable[Extent], landmarks: Mapping[tuple[Sources, Sources], Range], after_runs: bool
) -> None:
    """A register grows to what is stored in it. One that is computed from itself would never stop,
    so such a counter grows to what it is compared with."""
    tight = {}
    for extent in extents:
        if extent.wanted and _hull(extent.range, extent.wanted) != extent.range:
            tight[extent] = extent.wanted
        extent.wanted = None
    counters = {extent for extent, wanted in tight.items() if extent.is_counter(wanted)}
    for (sources, others), landmark in landmarks.items():
        if not counters.isdisjoint(sources) and counters.isdisjoint(_upstream(others)):
            for counter in counters.intersection(sources):
                counter.landmark = _hull(counter.landmark, landmark)
    for extent, wanted in tight.items():
        before = extent.range
        if extent.growths >= _MOST_GROWTHS:
            continue
        if extent in counters:
            extent.grow_as_counter(wanted, after_runs)
        else:
            extent.fit(*wanted)
        extent.growths += extent.range != before
