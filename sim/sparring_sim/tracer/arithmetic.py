"""Python's integers as words of gates, each as narrow as its range allows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sparring_sim.ir.aig import FALSE, TRUE, Aig, Literal

Bits = tuple[Literal, ...]
Sources = frozenset[object]
"""Registers of the layout, which use them to choose their widths."""
_NO_SOURCES: Sources = frozenset()


@dataclass(slots=True, eq=False)
class Number:
    """An int or a bool. Like every traced value, it means something only on its own path."""

    bits: Bits
    """Two's complement: the last is the sign."""
    lo: int
    hi: int
    boolean: Literal = FALSE
    """Whether its type is bool."""
    sources: Sources = _NO_SOURCES
    computed_from: Sources = _NO_SOURCES
    """The sources of which it is more than a copy."""

    def word(self, width: int) -> Bits:
        return self.bits[:width] + self.bits[-1:] * (width - len(self.bits))

    def bare(self) -> "Number":
        """For the tracer's own comparisons, which say nothing of how large a register may get."""
        return Number(self.bits, self.lo, self.hi, self.boolean)

    def plain(self) -> "Number | int":
        """The Python value, if there is only one."""
        if self.lo != self.hi or self.boolean > TRUE:
            return self
        return bool(self.lo) if self.boolean else self.lo


@dataclass(frozen=True, slots=True)
class Bound:
    """What a condition says about a word."""

    lo: int | None = None
    hi: int | None = None
    excluded: int | None = None


def signed_width(lo: int, hi: int) -> int:
    return max(max(hi, 0).bit_length(), max(~lo, 0).bit_length()) + 1


@lru_cache(maxsize=4096, typed=True)
def constant(value: int) -> Number:
    bits = tuple(value >> at & 1 for at in range(signed_width(value, value)))
    return Number(bits, int(value), int(value), TRUE if type(value) is bool else FALSE)


def flag(literal: Literal) -> Number | bool:
    return bool(literal) if literal <= TRUE else Number((literal, FALSE), 0, 1, TRUE)


def ranged(bits: Sequence[Literal], lo: int, hi: int, *operands: Number) -> Number:
    """`bits`, of which the caller knows that they lie from `lo` to `hi`."""
    width = signed_width(lo, hi)
    word = [*bits[:width], *[bits[-1]] * (width - len(bits))]
    if lo >= 0 or hi < 0:
        word[-1] = TRUE if hi < 0 else FALSE
    while len(word) > 1 and word[-1] == word[-2]:
        word.pop()
    least, most = -(word[-1] != FALSE), -(word[-1] == TRUE)
    for bit in word[-2::-1]:
        least, most = 2 * least + (bit == TRUE), 2 * most + (bit != FALSE)
    lo, hi = max(lo, least), min(hi, most)
    if lo >= hi:  # An empty range is on a path that is never taken.
        return constant(lo)
    sources = _NO_SOURCES
    for operand in operands:
        sources = _union(sources, operand.sources)
    return Number(tuple(word), lo, hi, FALSE, sources, sources)


def from_word(bits: Sequence[Literal], signed: bool = False) -> Number:
    if signed:
        return ranged(bits, -(1 << len(bits) - 1), (1 << len(bits) - 1) - 1)
    return ranged([*bits, FALSE], 0, (1 << len(bits)) - 1)


def within(a: Number, lo: int, hi: int) -> Number:
    """`a`, of which the caller knows more."""
    if lo <= a.lo and a.hi <= hi:
        return a
    cut = ranged(a.bits, min(max(lo, a.lo), hi), min(hi, a.hi))
    return Number(cut.bits, cut.lo, cut.hi, a.boolean, a.sources, a.computed_from)


def _union(a: Sources, b: Sources) -> Sources:
    return a if a is b or not b else a | b if a else b


class Arithmetic:
    def __init__(self, aig: Aig) -> None:
        self.aig = aig
        self.bounds: dict[Literal, dict[Bits, Bound]] = defaultdict(dict)
        """What each comparison with a constant says, wherever it is true."""
        self.landmarks: dict[tuple[Sources, Sources], tuple[int, int]] = {}
        """The range of what some registers were compared with, masked by or replaced by; keyed by
        those registers, and by those that the range itself comes from."""

    def landmark(self, a: Number, other: Number) -> None:
        if a.sources:
            key = (a.sources, other.sources)
            lo, hi = self.landmarks.get(key, (other.lo, other.hi))
            self.landmarks[key] = (min(lo, other.lo), max(hi, other.hi))

    def mux(self, select: Literal, a: Number, b: Number) -> Number:
        if select <= TRUE:
            return a if select else b
        self.landmark(a, b)
        self.landmark(b, a)
        width, mux = max(len(a.bits), len(b.bits)), self.aig.mux
        bits = [mux(select, x, y) for x, y in zip(a.word(width), b.word(width), strict=True)]
        either = ranged(bits, min(a.lo, b.lo), max(a.hi, b.hi))
        return Number(
            either.bits,
            either.lo,
            either.hi,
            mux(select, a.boolean, b.boolean),
            _union(a.sources, b.sources),
            _union(a.computed_from, b.computed_from),
        )

    def equal(self, a: Number, b: Number) -> Literal:
        self.landmark(a, b)
        self.landmark(b, a)
        if a.hi < b.lo or b.hi < a.lo:
            return FALSE
        if a.lo == a.hi:
            a, b = b, a
        width, aig = max(len(a.bits), len(b.bits)), self.aig
        pairs = zip(a.word(width)[::-1], b.word(width)[::-1], strict=True)
        same = aig.all(x ^ y ^ 1 if y <= TRUE else aig.xor(x, y) ^ 1 for x, y in pairs)
        if b.lo == b.hi:
            self.bounds[same][a.bits] = Bound(b.lo, b.lo)
            self.bounds[same ^ 1].setdefault(a.bits, Bound(excluded=b.lo))
        return same

    def less(self, a: Number, b: Number) -> Literal:
        self.landmark(a, b)
        self.landmark(b, a)
        if a.hi < b.lo or a.lo >= b.hi:
            return TRUE if a.hi < b.lo else FALSE
        width, aig, below = max(len(a.bits), len(b.bits)), self.aig, FALSE
        for at, (x, y) in enumerate(zip(a.word(width), b.word(width), strict=True)):
            if at == width - 1:
                x, y = y, x
            if x <= TRUE:
                below = aig.and_(y, below) if x else aig.or_(y, below)
            elif y <= TRUE:
                below = aig.or_(x ^ 1, below) if y else aig.and_(x ^ 1, below)
            else:
                below = aig.or_(aig.and_(x ^ 1, y), aig.and_(aig.and_(x, y ^ 1) ^ 1, below))
        if b.lo == b.hi:
            self.bounds[below][a.bits] = Bound(hi=b.lo - 1)
            self.bounds[below ^ 1][a.bits] = Bound(lo=b.lo)
        elif a.lo == a.hi:
            self.bounds[below][b.bits] = Bound(lo=a.lo + 1)
            self.bounds[below ^ 1][b.bits] = Bound(hi=a.lo)
        return below

    def outside(self, a: Number, lo: int, hi: int) -> Literal:
        return self.aig.or_(self.less(a.bare(), constant(lo)), self.less(constant(hi), a.bare()))

    def nonzero(self, a: Number) -> Literal:
        if a.lo == 0 and a.hi == 1:
            return a.bits[0]
        return self.equal(a, constant(0)) ^ 1

    def _ripple(self, a: Bits, b: Bits, carry: Literal) -> list[Literal]:
        aig, total = self.aig, []
        for x, y in zip(a, b, strict=True):
            half = aig.xor(x, y)
            total.append(aig.xor(half, carry))
            carry = aig.or_(aig.and_(x, y), aig.and_(half, carry))
        return total

    def add(self, a: Number, b: Number) -> Number:
        lo, hi = a.lo + b.lo, a.hi + b.hi
        width = signed_width(lo, hi)
        return ranged(self._ripple(a.word(width), b.word(width), FALSE), lo, hi, a, b)

    def subtract(self, a: Number, b: Number) -> Number:
        lo, hi = a.lo - b.hi, a.hi - b.lo
        width = signed_width(lo, hi)
        inverse = tuple(bit ^ 1 for bit in b.word(width))
        return ranged(self._ripple(a.word(width), inverse, TRUE), lo, hi, a, b)

    def invert(self, a: Number) -> Number:
        return ranged([bit ^ 1 for bit in a.bits], ~a.hi, ~a.lo, a)

    def negate(self, a: Number) -> Number:
        return self.subtract(constant(0), a)

    def absolute(self, a: Number) -> Number:
        either = self.mux(a.bits[-1], self.negate(a), a)
        return ranged(either.bits, max(0, a.lo, -a.hi), max(a.hi, -a.lo), a)

    def multiply(self, a: Number, b: Number) -> Number:
        if sum(bit != FALSE for bit in a.bits) < sum(bit != FALSE for bit in b.bits):
            a, b = b, a
        total = constant(0)
        for at, bit in enumerate(b.bits):
            if bit != FALSE:
                gated = [FALSE] * at + [self.aig.and_(bit, x) for x in a.bits]
                row = ranged(gated, min(a.lo, 0) << at, max(a.hi, 0) << at)
                total = (self.subtract if at == len(b.bits) - 1 else self.add)(total, row)
        corners = [x * y for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
        return ranged(total.bits, min(corners), max(corners), a, b)

    def divide(self, a: Number, b: Number) -> tuple[Number, Number]:
        """Python's `divmod`, where `b` is not 0."""
        if b.lo < 0:
            sign = b.bits[-1]
            quotient, rest = self.divide(self.mux(sign, self.negate(a), a), self.absolute(b))
            return quotient, self.mux(sign, self.negate(rest), rest)
        b = within(b, 1, max(b.hi, 1))
        self.landmark(a, constant(b.hi - 1))
        if b.lo == b.hi and b.lo.bit_count() == 1:
            places = constant(b.lo.bit_length() - 1)
            return self.shift_right(a, places), self.and_(a, constant(b.lo - 1))
        sign = a.bits[-1]  # A negative dividend goes by a // b == ~(~a // b).
        rest, bits = constant(0), list[Literal]()
        for bit in a.bits[-2::-1]:
            rest = ranged([self.aig.xor(bit, sign), *rest.bits], 2 * rest.lo, 2 * rest.hi + 1)
            reduced = self.subtract(rest, b)
            bits.insert(0, fits := reduced.bits[-1] ^ 1)
            rest = within(self.mux(fits, reduced, rest), 0, min(rest.hi, b.hi - 1))
        if sign != FALSE:
            rest = self.mux(sign, self.add(b, self.invert(rest)), rest)
        corners = [x // y for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
        bits = [self.aig.xor(bit, sign) for bit in [*bits, FALSE]]
        return (
            ranged(bits, min(corners), max(corners), a, b),
            ranged(rest.bits, 0, min(b.hi - 1, a.hi) if a.lo >= 0 else b.hi - 1, a, b),
        )

    def _bitwise(self, gate: Callable[[int, int], int], a: Number, b: Number) -> Number:
        width = max(len(a.bits), len(b.bits))
        bits = list(map(gate, a.word(width), b.word(width)))
        made = ranged(bits, -(1 << width - 1), (1 << width - 1) - 1, a, b)
        boolean = self.aig.and_(a.boolean, b.boolean)
        return Number(made.bits, made.lo, made.hi, boolean, made.sources, made.sources)

    def and_(self, a: Number, b: Number) -> Number:
        self.landmark(a, b)
        self.landmark(b, a)
        both = self._bitwise(self.aig.and_, a, b)
        ceilings = [operand.hi for operand in (a, b) if operand.lo >= 0]
        return within(both, 0, min(ceilings)) if ceilings else both

    def or_(self, a: Number, b: Number) -> Number:
        return self._bitwise(self.aig.or_, a, b)

    def xor(self, a: Number, b: Number) -> Number:
        return self._bitwise(self.aig.xor, a, b)

    def shift_left(self, a: Number, places: Number) -> Number:
        """`places` is not negative."""
        moved = a
        for at, bit in enumerate(places.bits[:-1]):
            if bit != FALSE:
                step = 1 << at
                far = ranged((FALSE,) * step + moved.bits, moved.lo << step, moved.hi << step)
                moved = self.mux(bit, far, moved)
        corners = [x << y for x in (a.lo, a.hi) for y in (places.lo, places.hi)]
        return ranged(moved.bits, min(corners), max(corners), a, places)

    def shift_right(self, a: Number, places: Number) -> Number:
        """`places` is not negative."""
        moved = a
        for at, bit in enumerate(places.bits[:-1]):
            if bit != FALSE:
                step = min(1 << at, len(moved.bits) - 1)
                far = ranged(moved.bits[step:], moved.lo >> step, moved.hi >> step)
                moved = self.mux(bit, far, moved)
        ends = [min(end, len(a.bits)) for end in (places.lo, places.hi)]
        corners = [x >> y for x in (a.lo, a.hi) for y in ends]
        return ranged(moved.bits, min(corners), max(corners), a)

    def bit_count(self, a: Number) -> Number:
        counts = [from_word([bit]) for bit in self.absolute(a).bits]
        while len(counts) > 1:
            counts = [*counts[2:], self.add(counts[0], counts[1])]
        return counts[0]

    def bit_length(self, a: Number) -> Number:
        length = constant(0)
        for at, bit in enumerate(self.absolute(a).bits):
            length = self.mux(bit, constant(at + 1), length)
        return length
