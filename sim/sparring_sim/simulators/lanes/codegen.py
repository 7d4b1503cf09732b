"""A program as straight-line C, which keeps most values in the processor's registers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

_GATES_IN_A_FUNCTION = 300
"""A compiler's time grows faster than the size of a function."""

_PRELUDE = """\
#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif
enum { PARTS = 64 / BYTES };
typedef const _Bool *Flags;
typedef long long V __attribute__((vector_size(BYTES), may_alias));"""
_GATE = """\
#ifdef __AVX512F__
#define G{table}(a, b, c) __builtin_ia32_pternlogq512_mask(c, b, a, {table}, 255)
#else
#define G{table}(a, b, c) {formula}
#endif"""


@dataclass(frozen=True)
class GeneratedCode:
    text: str
    """Defines `evaluate(slots, wanted)`, where `wanted` has a flag for each root."""
    slots: int


def straight_line(
    gates: Sequence[Sequence[int]],
    tables: Sequence[int],
    roots: Sequence[int],
    slots: int,
    optional: range,
) -> GeneratedCode:
    """Each gate is the slot that it writes and the three that it reads; `roots` are slots too.

    The roots whose numbers are `optional` are computed only while they are wanted. Most are covers
    that have had enough hits, and storing them would push the registers out of the cache.
    """
    # A value is the number of the gate that makes it, or the complement of a variable's slot.
    holding: dict[int, int] = {}
    pins = []
    for number, (out, *read) in enumerate(gates):
        pins.append([holding.get(slot, ~slot) for slot in read])
        holding[out] = number
    place = {holding[slot]: slot for slot in roots if slot in holding}
    order = list(_depth_first(pins, list(place)))
    blocks = [
        order[at : at + _GATES_IN_A_FUNCTION] for at in range(0, len(order), _GATES_IN_A_FUNCTION)
    ]
    last_read = {pin: at for at, block in enumerate(blocks) for gate in block for pin in pins[gate]}
    sharers = Counter(roots)
    skippable = {holding.get(roots[n]): n for n in optional if sharers[roots[n]] == 1}

    lines = [_PRELUDE, *(_GATE.format(table=t, formula=_formulas()[t]) for t in sorted({*tables}))]
    spare: list[int] = []
    expiring: list[list[int]] = [[] for _ in blocks]
    for at, block in enumerate(blocks):
        lines.append(f"static __attribute__((noinline)) void block{at}(V (*s)[PARTS], Flags w) {{")
        local = set(block)
        for gate in block:
            a, b, c = (
                f"v{pin}" if pin in local else f"*s[{~pin if pin < 0 else place[pin]}]"
                for pin in pins[gate]
            )
            table = tables[gate]
            value = f"G{table}({a}, {b}, {a if table % 17 == 0 else c})"
            if gate in skippable and gate not in last_read:
                lines.append(f"if (w[{skippable[gate]}]) *s[{place[gate]}] = {value};")
                continue
            lines.append(f"V v{gate} = {value};")
            if gate not in place and last_read[gate] > at:
                if not spare:
                    spare, slots = [slots], slots + 1
                place[gate] = spare.pop()
                expiring[last_read[gate]].append(place[gate])
            if gate in place:
                lines.append(f"*s[{place[gate]}] = v{gate};")
        spare += expiring[at]
        lines.append("}")
    lines.append('__attribute__((visibility("default"))) void evaluate(V *s, Flags w) {')
    lines += [
        f"for (int part = 0; part < PARTS; part++) block{at}((void *)(s + part), w);"
        for at in range(len(blocks))
    ]
    return GeneratedCode("\n".join([*lines, "}\n"]), slots)


def _depth_first(pins: Sequence[Sequence[int]], roots: list[int]) -> Iterator[int]:
    """Each gate soon after those that it reads, so that few values are alive at once."""
    done: set[int] = set()
    waiting = roots[::-1]
    while waiting:
        gate = waiting[-1]
        if needed := [pin for pin in pins[gate] if pin >= 0 and pin not in done]:
            waiting += sorted(needed, reverse=True)
        elif waiting.pop() not in done:
            done.add(gate)
            yield gate


@cache
def _formulas() -> dict[int, str]:
    """A shortest one for each truth table that is false when a, b and c are."""
    found = {0xAA: "a", 0xCC: "b", 0xF0: "c"}
    by_size = [list(found)]
    while len(found) < 128:
        known = len(found)
        for left, right in zip(by_size, reversed(by_size), strict=True):
            for x, y in ((x, y) for x in left for y in right):
                for table, sign in ((x & y, "&"), (x | y, "|"), (x ^ y, "^"), (x & ~y, "& ~")):
                    found.setdefault(table, f"({found[x]} {sign} {found[y]})")
        by_size.append(list(found)[known:])
    return found
