"""Matching arithmetic that is built in two ways, by cases and by truth tables.

A solver cannot match a divider with a multiplication by a reciprocal. But once a narrow input has
chosen their operands, the two depend on few enough bits to try every value.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import FALSE, Aig, Circuit, Literal, Word

_WIDEST_SELECTOR = 4
_MOST_SELECTORS, _MOST_TRIED = 2, 12
_FEWEST_VARIABLES, _MOST_VARIABLES = 11, 20
_FEWEST_GATES = 150
"""The least arithmetic that is worth a truth table."""
_MOST_TABLES = 4
_LARGEST_CIRCUIT = 60_000
_WORD_VARIABLES = 6
_RANDOM_VALUES = 2048


def matched(circuit: Circuit) -> Circuit | None:
    """The same function of the same variables, with more of it shared. None if nothing is found."""
    if circuit.size > _LARGEST_CIRCUIT:
        return None
    best = circuit = circuit.keeping(circuit.outputs)
    left = [name for name, word in circuit.inputs.items() if len(word) <= _WIDEST_SELECTOR]
    left = sorted(left, key=lambda name: -len(circuit.inputs[name]))[:_MOST_TRIED]
    if _arithmetic(best, ()) >= _FEWEST_GATES:
        best = _by_cases(best, ())
    for _ in range(_MOST_SELECTORS):
        gains = {name: _arithmetic(best, best.inputs[name]) for name in left}
        name = max(gains, key=gains.__getitem__, default=None)
        if name is None or gains[name] < _arithmetic(best, ()) + _FEWEST_GATES:
            break
        best = _by_cases(best, best.inputs[name])
        left.remove(name)
    return None if best is circuit else best


def _roots(circuit: Circuit) -> list[Literal]:
    outputs = (bit for word in circuit.outputs.values() for bit in word)
    return [*(register.next for register in circuit.registers), *outputs]


def _cofactor(circuit: Circuit, selector: Word, value: int) -> tuple[Aig, list[Literal], list[int]]:
    """A new graph, the roots in it, and the old literal of each of its variables, in order."""
    aig, roots = Aig(), _roots(circuit)
    fixed = {bit: value >> place & 1 for place, bit in enumerate(selector)}
    variables = circuit.aig.variables()
    bound = {old: aig.variable() for old in variables} | fixed
    return aig, aig.copy(circuit.aig, roots, bound), variables


def _supports(aig: Aig) -> list[int]:
    """By node, the variables that it reads, as bits numbered like their nodes."""
    supports = [0]
    for node, gate in enumerate(aig.gates[1:], start=1):
        supports.append(supports[gate[0] >> 1] | supports[gate[1] >> 1] if gate else 1 << node)
    return supports


def _is_tabled(support: int) -> bool:
    return _FEWEST_VARIABLES <= support.bit_count() <= _MOST_VARIABLES


def _arithmetic(circuit: Circuit, selector: Word) -> int:
    """How many gates read many variables, but few enough, when the selector is 1."""
    aig, roots, _ = _cofactor(circuit, selector, 1)
    supports = _supports(aig)
    return sum(_is_tabled(supports[node]) for node in aig.cone(roots))


def _by_cases(circuit: Circuit, selector: Word) -> Circuit:
    whole = circuit.keeping(circuit.outputs)  # its graph grows, and has the same variables
    selector = [
        new
        for name, word in circuit.inputs.items()
        for old, new in zip(word, whole.inputs[name], strict=True)
        if old in selector
    ]
    cases = [_cofactor(whole, selector, value) for value in range(1 << len(selector))]
    copies = [_swept(whole.aig, *case) for case in cases]
    for bit in selector:
        copies = [
            [whole.aig.mux(bit, one, zero) for zero, one in zip(low, high, strict=True)]
            for low, high in zip(copies[::2], copies[1::2], strict=True)
        ]
    made = iter(copies[0])
    registers = [replace(register, next=next(made)) for register in whole.registers]
    outputs: dict[str, Sequence[int]] = {
        name: [next(made) for _ in word] for name, word in whole.outputs.items()
    }
    return replace(whole, registers=registers, outputs=outputs).keeping(outputs)


def _swept(
    into: Aig, aig: Aig, roots: Sequence[Literal], variables: Sequence[int]
) -> list[Literal]:
    """The roots, built in `into`, with one gate for all those that have one truth table."""
    cone, supports = aig.cone(roots), _supports(aig)
    counts = Counter(supports[node] for node in cone if _is_tabled(supports[node]))
    tabled: list[int] = []
    equal: dict[int, Literal] = {}
    for support, gates in counts.most_common(_MOST_TABLES):
        if gates >= _FEWEST_GATES // 3 and not any(support | known == known for known in tabled):
            tabled.append(support)
            equal |= _equal_gates(aig, [n for n in cone if supports[n] | support == support])
    made = {0: FALSE} | dict(enumerate(variables, start=1))
    for node in cone:
        if node in equal:
            made[node] = made[equal[node] >> 1] ^ equal[node] & 1
        elif gate := aig.gates[node]:
            made[node] = into.and_(*(made[pin >> 1] ^ pin & 1 for pin in gate))
    return [made[root >> 1] ^ root & 1 for root in roots]


@cache
def _patterns(count: int) -> list[NDArray[np.uint64]]:
    """The truth table of each of so many variables."""
    values = np.arange(1 << count, dtype=np.uint32)
    return [np.packbits(values >> at & 1).view(np.uint64) for at in range(count)]


def _look_alikes(aig: Aig, nodes: Sequence[int]) -> set[int]:
    """The nodes that random values cannot tell from another node or a constant."""
    random, ones, values = Random(0), (1 << _RANDOM_VALUES) - 1, {0: 0}
    for node in nodes:
        if gate := aig.gates[node]:
            a, b = (values[pin >> 1] ^ ones * (pin & 1) for pin in gate)
        values[node] = a & b if gate else random.getrandbits(_RANDOM_VALUES)
    marks = {node: min(value, value ^ ones) for node, value in values.items()}
    counts = Counter(marks.values())
    return {node for node, mark in marks.items() if counts[mark] > 1}


def _equal_gates(aig: Aig, nodes: Sequence[int]) -> dict[int, Literal]:
    """For each node that equals an earlier literal on every value of the variables, that one."""
    variables = [node for node in nodes if not aig.gates[node]]
    patterns, suspects = _patterns(max(len(variables), _WORD_VARIABLES)), _look_alikes(aig, nodes)
    last_read = {pin >> 1: node for node in nodes for pin in aig.gates[node] or ()}
    tables = dict(zip(variables, patterns, strict=False))
    known = {hashlib.sha256(bytes(patterns[0].nbytes)).digest(): FALSE}
    equal = {}
    for node in nodes:
        if gate := aig.gates[node]:
            a, b = (~tables[pin >> 1] if pin & 1 else tables[pin >> 1] for pin in gate)
            tables[node] = a & b
            for pin in gate:
                if last_read[pin >> 1] == node:
                    del tables[pin >> 1]
        if node not in suspects:
            continue
        inverted = int(tables[node][0]) & 1
        digest = hashlib.sha256((~tables[node] if inverted else tables[node]).data).digest()
        first = known.setdefault(digest, 2 * node ^ inverted)
        if first >> 1 != node:
            equal[node] = first ^ inverted
    return equal
