"""The numbers that a literal may have been meant to be, spelled as it is."""

import re
from collections.abc import Iterator
from functools import lru_cache

_LITERAL = re.compile(r"(?:(\d*)\s*('[sS]?([bodhBODH]))\s*)?([\da-fA-F_]+)")
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_FORMATS = {2: "b", 8: "o", 10: "d", 16: "x"}
_WIDEST_ENUMERATED = 8


def value_of(literal: str) -> int | None:
    """None if it has X or Z in it, or is no number."""
    if not (found := _LITERAL.fullmatch(literal)):
        return None
    try:
        return int(found[4].replace("_", ""), _BASES[(found[3] or "d").lower()])
    except ValueError:
        return None


def spelled(value: int, like: str) -> str:
    """With the base and the case of the literal `like`, and its size if the value fits in that."""
    found = _LITERAL.fullmatch(like)
    assert found
    size, mark, old = found[1], found[2] or "", found[4]
    base = _BASES[(found[3] or "d").lower()]
    digits = format(value, _FORMATS[base]).zfill(len(old.replace("_", "")) * (base != 10))
    for at in (at for at, char in enumerate(old) if char == "_" and len(digits) < len(old)):
        digits = f"{digits[:at]}_{digits[at:]}"
    size = str(max(int(size), value.bit_length())) if size else ""
    return f"{size}{mark}{digits.upper() if old.isupper() else digits}"


def resized(literal: str, *, any_size: bool) -> list[str]:
    """The literal with a size that holds its digits or, if `any_size`, one bit more or less."""
    found, value = _LITERAL.fullmatch(literal), value_of(literal) or 0
    if not found or not found[1]:
        return []
    size, least = int(found[1]), max(1, value.bit_length())
    sizes = [least] if least > size else [size + 1, size - 1] * any_size
    return [f"{each}{found[2]}{found[4]}" for each in sizes if each >= least]


@lru_cache(maxsize=1024)
def near(value: int, width: int) -> dict[int, float]:
    """Other values of this width, each with how unlikely it is as a slip, from 0 to about 2."""
    costs: dict[int, float] = {}
    start = 0.2 * (value == 0 and width > 1)  # A limit is wrong more often than a cleared word.
    for cost, values in _slips(value, width):
        for each in values:
            if each != value and 0 <= each < 1 << min(width, 64):
                costs.setdefault(each, start + cost + len(costs) / 10_000)
    return costs


def _slips(value: int, width: int) -> Iterator[tuple[float, list[int]]]:
    yield 0, [value - 1, value + 1]
    yield 0.4, [0, 1, (1 << width) - 1, value * 2, value // 2, value - 2, value + 2]
    yield 0.6, [value ^ 1 << bit for bit in range(width)]
    if width <= _WIDEST_ENUMERATED:
        yield 1, sorted(range(1 << width), key=lambda each: abs(each - value))
        return
    for base in (10, 16):
        digits = format(value, _FORMATS[base])
        for at in range(len(digits)):
            head, tail = digits[:at], digits[at + 1 :]
            texts = [f"{head}{digit:x}{tail}" for digit in range(base)]
            texts += [f"{head}{tail[:1]}{digits[at]}{tail[1:]}", f"0{head}{tail}", f"{digits}0"]
            yield 1, [int(text, base) for text in texts]
    texts = [format(value, each) for each in "bdx"]  # The digits may be right, and the base wrong.
    yield 1, [int(t, base) for t in texts for base in (2, 10, 16) if int(max(t), 16) < base]
    yield 1, [value + step for step in range(-16, 17)]
    yield 2, [each for bit in range(width) for each in (1 << bit, (1 << bit) - 1)]
