"""What Yosys's combinational cells compute, as its manual defines them."""

from collections.abc import Callable, Mapping

from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.frontend.elaboration.arithmetic import choose, extend, inverted, significant
from sparring_sim.frontend.elaboration.rtlil import Cell, Refusal, TooLarge
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Literal, MemoryNode, Word

MOST_GATES = 200_000
_MOST_ROOTS = 4

BITWISE: Mapping[str, Callable[[Aig, Literal, Literal], Literal]] = {
    "$pos": lambda aig, a, b: a,
    "$not": lambda aig, a, b: a ^ 1,
    "$and": Aig.and_,
    "$or": Aig.or_,
    "$xor": Aig.xor,
    "$xnor": lambda aig, a, b: aig.xor(a, b) ^ 1,
}
SHIFTS = ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx")
SELECTS = (*SHIFTS, "$bmux")
"""The cells that move the bits of their input A, and compute nothing from them."""

Free = Callable[[], Literal]


def too_large(line: int | None = None) -> Refusal:
    return TooLarge(f"the design takes more than {MOST_GATES:,} gates", line)


def is_signed(cell: Cell) -> bool:
    if "B" in cell.ports and cell.kind not in (*SHIFTS, "$pow") and not cell.number("B_SIGNED"):
        return False
    return bool(cell.number("A_SIGNED"))


def operate(aig: Aig, cell: Cell, ports: Mapping[str, Word], free: Free) -> list[Literal]:
    """The cell's output. `free` gives a new free value, for each bit that is X."""
    kind, width, signed = cell.kind, len(cell.ports["Y"]), is_signed(cell)
    a, b = ports.get("A", ()), ports.get("B", ())
    if (truth := _truth(aig, kind, a, b, signed)) is not None:
        return extend([truth], width)
    if kind in SHIFTS:
        return _shift(aig, cell, a, b, [free() for _ in range(width * (kind == "$shiftx"))])
    if kind in ("$div", "$mod"):
        return _division(aig, cell, a, b, free)
    if kind == "$pow":
        return _power(aig, cell, extend(a, width, signed), b)
    if kind == "$bmux":
        words = [a[at : at + width] for at in range(0, len(a), width)]
        return arithmetic.pick(aig, words, ports["S"])
    if kind == "$demux":
        select = ports["S"]
        numbers = (arithmetic.literals(n, len(select)) for n in range(1 << len(select)))
        hits = [arithmetic.equal(aig, select, number) for number in numbers]
        return [aig.and_(hit, bit) for hit in hits for bit in a]
    a, b = extend(a, width, signed), extend(b, width, signed)
    if kind == "$add":
        return arithmetic.add(aig, a, b)[:-1]
    if kind == "$sub":
        return arithmetic.add(aig, a, inverted(b), TRUE)[:-1]
    if kind == "$neg":
        return arithmetic.negated_if(aig, TRUE, a)
    if kind == "$mul":
        return _product(aig, cell, a, b)
    raise Refusal(f"Yosys makes a {kind} cell of this, which has no gates here", cell.line)


def _truth(aig: Aig, kind: str, a: Word, b: Word, signed: bool) -> Literal | None:
    match kind:
        case "$reduce_and":
            return aig.all(a)
        case "$reduce_or" | "$reduce_bool" | "$logic_not":
            return aig.any(a) ^ (kind == "$logic_not")
        case "$reduce_xor" | "$reduce_xnor":
            parity = TRUE if kind == "$reduce_xnor" else FALSE
            for bit in a:
                parity = aig.xor(parity, bit)
            return parity
        case "$logic_and":
            return aig.and_(aig.any(a), aig.any(b))
        case "$logic_or":
            return aig.or_(aig.any(a), aig.any(b))
    a, b = (extend(word, max(len(a), len(b)), signed) for word in (a, b))
    match kind:
        case "$eq" | "$ne":
            return arithmetic.equal(aig, a, b) ^ (kind == "$ne")
        case "$lt" | "$ge":
            return arithmetic.less(aig, a, b, signed) ^ (kind == "$ge")
        case "$gt" | "$le":
            return arithmetic.less(aig, b, a, signed) ^ (kind == "$le")
    return None


def _shift(aig: Aig, cell: Cell, a: Word, amount: Word, unknown: Word) -> list[Literal]:
    """An amount such as `10 * index` takes few values, and a choice among them is small."""
    varying = {bit >> 1 for bit in amount} - {0}
    roots = _few_roots(aig, varying)
    if len(roots) >= len(varying):
        return _barrel(aig, cell, a, amount, unknown)
    shifted = []
    for number in range(1 << len(roots)):
        bound = {2 * node: number >> place & 1 for place, node in enumerate(roots)}
        shifted.append(_barrel(aig, cell, a, aig.copy(aig, amount, bound), unknown))
    return arithmetic.pick(aig, shifted, [2 * node for node in roots])


def _few_roots(aig: Aig, nodes: set[int]) -> list[int]:
    """The variables that these nodes depend on, if they are few; else the nodes themselves."""
    cone = aig.cone(2 * node for node in nodes)
    roots = [node for node in cone if not aig.gates[node]]
    is_read = any(isinstance(aig.gates[node], MemoryNode) for node in cone)
    return roots if len(roots) <= _MOST_ROOTS and not is_read else list(nodes)


def _barrel(aig: Aig, cell: Cell, a: Word, amount: Word, unknown: Word) -> list[Literal]:
    width, signed, either_way = len(cell.ports["Y"]), is_signed(cell), bool(cell.number("B_SIGNED"))
    if cell.kind == "$shiftx":
        bits = arithmetic.shift_either_way(aig, a, amount, either_way, width)
        within = arithmetic.shift_either_way(aig, [TRUE] * len(a), amount, either_way, width)
        return [aig.mux(*choice) for choice in zip(within, bits, unknown, strict=True)]
    a = extend(a, max(len(a), width), signed)
    if cell.kind in ("$shl", "$sshl"):
        return arithmetic.shift_left(aig, a, amount, width)
    if cell.kind == "$shift":
        return arithmetic.shift_either_way(aig, a, amount, either_way, width)
    fill = a[-1] if cell.kind == "$sshr" and signed else FALSE
    return arithmetic.shift_right(aig, a, amount, width, fill)


def _check_size(cell: Cell, a: Word, b: Word) -> None:
    if len(significant(a)) * len(significant(b)) > MOST_GATES // 2:
        raise too_large(cell.line)


def _product(aig: Aig, cell: Cell, a: Word, b: Word) -> list[Literal]:
    _check_size(cell, a, b)
    return arithmetic.multiply(aig, a, b, len(a))


def _division(aig: Aig, cell: Cell, a: Word, b: Word, free: Free) -> list[Literal]:
    width, signed = len(cell.ports["Y"]), is_signed(cell)
    a, b = (extend(word, max(len(a), len(b), width), signed) for word in (a, b))
    _check_size(cell, a, b)
    a_sign, b_sign = (a[-1], b[-1]) if signed else (FALSE, FALSE)
    quotient, remainder = arithmetic.divide(
        aig, arithmetic.negated_if(aig, a_sign, a), arithmetic.negated_if(aig, b_sign, b)
    )
    if cell.kind == "$div":
        result = arithmetic.negated_if(aig, aig.xor(a_sign, b_sign), quotient)
    else:
        result = arithmetic.negated_if(aig, a_sign, remainder)
    return choose(aig, aig.any(b), result[:width], [free() for _ in range(width)])


def _power(aig: Aig, cell: Cell, base: Word, exponent: Word) -> list[Literal]:
    if cell.number("B_SIGNED") and exponent[-1] != FALSE:
        raise Refusal("this power's exponent may be negative", cell.line)
    result = extend([TRUE], len(base))
    for bit in significant(exponent):
        if len(aig.gates) > 2 * MOST_GATES:
            raise too_large(cell.line)
        result = choose(aig, bit, _product(aig, cell, result, base), result)
        base = _product(aig, cell, base, base)
    return result
