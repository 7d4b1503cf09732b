"""Verilog's operators on words of literals. Leading zeros cost no gates."""

from collections.abc import Sequence

from sparring_sim.ir.aig import FALSE, TRUE, Aig, Literal, Word


def extend(word: Word, width: int, signed: bool = False) -> list[Literal]:
    fill = word[-1] if signed and word else FALSE
    return [*word[:width], *[fill] * (width - len(word))]


def literals(number: int, width: int) -> list[Literal]:
    return [number >> place & 1 for place in range(width)]


def significant(word: Word) -> list[Literal]:
    bits = list(word)
    while bits and bits[-1] == FALSE:
        bits.pop()
    return bits


def inverted(word: Word) -> list[Literal]:
    return [bit ^ 1 for bit in word]


def choose(aig: Aig, select: Literal, if_true: Word, if_false: Word) -> list[Literal]:
    return [aig.mux(select, *pair) for pair in zip(if_true, if_false, strict=True)]


def add(aig: Aig, a: Word, b: Word, carry: Literal = FALSE) -> list[Literal]:
    """The sum, which is one bit wider than `a` and `b`."""
    total = []
    for x, y in zip(a, b, strict=True):
        both = aig.and_(x, y)
        one = aig.and_(aig.or_(x, y), both ^ 1)
        carried = aig.and_(one, carry)
        total.append(aig.and_(aig.or_(one, carry), carried ^ 1))
        carry = aig.or_(both, carried)
    return [*total, carry]


def negated_if(aig: Aig, condition: Literal, word: Word) -> list[Literal]:
    flipped = [aig.xor(bit, condition) for bit in word]
    return add(aig, flipped, [FALSE] * len(word), condition)[:-1]


def equal(aig: Aig, a: Word, b: Word) -> Literal:
    # From the top, so that comparisons with neighbouring constants share gates.
    return aig.all(aig.xor(x, y) ^ 1 for x, y in zip(a[::-1], b[::-1], strict=True))


def less(aig: Aig, a: Word, b: Word, signed: bool = False) -> Literal:
    if signed and a:
        a, b = [*a[:-1], b[-1]], [*b[:-1], a[-1]]
    below = FALSE
    for x, y in zip(a, b, strict=True):
        below = aig.or_(aig.and_(x ^ 1, y), aig.and_(aig.or_(x ^ 1, y), below))
    return below


def multiply(aig: Aig, a: Word, b: Word, width: int) -> list[Literal]:
    """The product of unsigned words, cut to `width`."""
    a, b = significant(a[:width]), significant(b[:width])
    if (max(a, default=0) > TRUE, len(a)) < (max(b, default=0) > TRUE, len(b)):
        a, b = b, a  # a row for each bit of the constant, or else of the shorter
    total: list[Literal] = []
    for place, bit in enumerate(b):
        if bit != FALSE:
            row = [aig.and_(x, bit) for x in a[: width - place]]
            total = extend(total, place + len(row))
            total[place:] = add(aig, total[place:], row)
    return extend(total, width)


def divide(aig: Aig, a: Word, b: Word) -> tuple[list[Literal], list[Literal]]:
    """The quotient and the remainder of unsigned words, as wide as `a`, where `b` is not 0."""
    divisor, quotient = significant(b), []
    remainder: list[Literal] = []
    for bit in reversed(significant(a)):
        bench_run = [bit, *remainder]
        subtracted = inverted(extend(divisor, len(bench_run)))
        *difference, fits = add(aig, bench_run, subtracted, TRUE)
        fits = aig.and_(fits, aig.any(divisor[len(bench_run) :]) ^ 1)
        remainder = choose(aig, fits, difference, bench_run)[: len(divisor)]
        quotient.append(fits)
    return extend(quotient[::-1], len(a)), extend(remainder, len(a))


def shift_right(aig: Aig, word: Word, amount: Word, width: int, fill: Literal) -> list[Literal]:
    stages = len(word).bit_length()
    bits = list(word)
    for stage, select in reversed(list(enumerate(amount[:stages]))):
        kept = bits[: width + (1 << stage) - 1]
        moved = [*bits[1 << stage :], *[fill] * len(kept)]
        bits = choose(aig, select, moved[: len(kept)], kept)
    bits = [*bits, *[fill] * width][:width]
    return choose(aig, aig.any(amount[stages:]), [fill] * width, bits)


def shift_left(aig: Aig, word: Word, amount: Word, width: int) -> list[Literal]:
    stages = width.bit_length()
    bits = extend(word, width)
    for stage, select in enumerate(amount[:stages]):
        bits = choose(aig, select, [*[FALSE] * (1 << stage), *bits][:width], bits)
    return choose(aig, aig.any(amount[stages:]), [FALSE] * width, bits)


def shift_either_way(aig: Aig, word: Word, amount: Word, signed: bool, width: int) -> list[Literal]:
    """Right, or left by a negative amount."""
    if not signed or not amount or amount[-1] == FALSE:
        return shift_right(aig, word, amount, width, FALSE)
    left = shift_left(aig, [FALSE, *word], inverted(amount[:-1]), width)
    return choose(aig, amount[-1], left, shift_right(aig, word, amount[:-1], width, FALSE))


def pick(aig: Aig, words: Sequence[Word | None], index: Word) -> list[Literal]:
    """The word at `index`. Where there is none, or past the end, it is some other word."""
    level = list(words)
    for select in index[: (len(level) - 1).bit_length()]:
        pairs = zip(level[::2], [*level[1::2], None], strict=False)
        level = [
            choose(aig, select, odd, even) if odd and even else even or odd for even, odd in pairs
        ]
    return list(level[0] or ())
