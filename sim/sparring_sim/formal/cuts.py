"""Settling an assertion about arithmetic by itself, with a truth table.

An assertion such as `cost == price * percent / 100` holds in every state, yet it can stall a solver
and every proof that it is part of. Its operands are a narrow waist in its logic, however much logic
chooses them. A minimum vertex cut (by augmenting paths) finds that waist. If the assertion holds
for every value of the cut, then it holds for those that the design can put there.
"""

from collections import defaultdict
from dataclasses import replace

from sparring_sim.ir.aig import Aig, Circuit, Literal
from sparring_sim.ir.assertions import FAILS
from sparring_sim.ir.roles import Flag

_FEWEST_GATES, _MOST_GATES, _WIDEST_CUT = 300, 20_000, 18

_Pin = tuple[int, bool]
"""A node, and whether this is the side at which a path leaves it."""


def less_tautologies(miter: Circuit) -> Circuit:
    """The same miter, in which the assertions that a truth table proves can no longer fail."""
    if miter.has_memories:  # The truth tables know only AND gates.
        return miter
    miter = replace(miter, outputs=dict(miter.outputs))
    failures = [name for name in miter.outputs if name.startswith(FAILS)]
    if proved := [name for name in failures if is_never_high(miter.aig, miter.outputs[name][0])]:
        miter = miter.keeping(miter.outputs)
        miter.outputs |= {name: [0] for name in proved}
        miter.outputs[Flag.ASSERTION] = [miter.aig.any(miter.outputs[n][0] for n in failures)]
    return miter


def is_never_high(aig: Aig, goal: Literal) -> bool:
    """False also when it is not known."""
    cone = [node for node in aig.cone([goal]) if node]
    if not _FEWEST_GATES <= len(cone) <= _MOST_GATES or not (cut := _waist(aig, cone)):
        return False
    ones = (1 << (1 << len(cut))) - 1
    tables = {node: _column(place, len(cut)) for place, node in enumerate(cut)}
    for node in cone:
        gate = aig.gates[node]
        if node not in tables and gate and all(pin >> 1 in tables for pin in gate):
            a, b = (tables[pin >> 1] ^ ones * (pin & 1) for pin in gate)
            tables[node] = a & b
    return tables.get(goal >> 1) == ones * (goal & 1)


def _column(place: int, variables: int) -> int:
    """The truth table of one variable: 2**place zeros and as many ones, over and over."""
    table = ((1 << (1 << place)) - 1) << (1 << place)
    for doubled in range(place + 1, variables):
        table |= table << (1 << doubled)
    return table


def _waist(aig: Aig, cone: list[int]) -> list[int]:
    """The fewest nodes that part the variables from the deeper half of the cone, if few enough."""
    levels, onward = dict[int, int](), defaultdict[_Pin, list[_Pin]](list)
    for node in cone:
        pins = [pin >> 1 for pin in aig.gates[node] or ()]
        levels[node] = 1 + max((levels[pin] for pin in pins), default=0)
        onward[node, False].append((node, True))
        for pin in pins:
            onward[pin, True].append((node, False))
    starts, half = [(n, False) for n in cone if levels[n] == 1], max(levels.values()) // 2
    for _ in range(_WIDEST_CUT + 1):
        came: dict[_Pin, _Pin | None] = dict.fromkeys(starts)
        waiting = list(starts)
        while waiting and levels[waiting[-1][0]] <= half:
            at = waiting.pop()
            for step in onward[at]:
                if step not in came:
                    came[step] = at
                    waiting.append(step)
        if not waiting:
            return [node for node in cone if (node, False) in came and (node, True) not in came]
        at = waiting[-1]
        while before := came[at]:
            # A node carries one path. A wire carries any number, and each can be sent back.
            if before[0] == at[0] or not before[1]:
                onward[before].remove(at)
            if before[0] == at[0] or before[1]:
                onward[at].append(before)
            at = before
    return []
