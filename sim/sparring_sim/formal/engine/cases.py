"""Matching arithmetic that is built in two ways, by cases and by truth tables.

A solver cannot match a divider with a multiplication by a reciprocal. But once a narrow input has
chosen their operands, the two depend on few enough bits to try every value. Once they are
merged, most proofs no longer depend on what they compute, and free inputs can take their place.
"""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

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
_CUT_POINTS = "@cut points"
_RANDOM_VALUES = 2048

_Gates = tuple[tuple[Literal, Literal] | None, ...]
"""A whole graph, as `Aig.gates` has it."""


class Match(NamedTuple):
    """Both circuits still hold the gates that they no longer need."""

    exact: Circuit
    """The same function of the same variables, with more of it shared."""
    with_cut_points: Circuit
    """The arithmetic's results are free inputs here. It can do all that `exact` can, and more."""


def matched(circuit: Circuit) -> Match | None:
    """None if there is no arithmetic to match."""
    if circuit.size > _LARGEST_CIRCUIT:
        return None
    whole = circuit.keeping(circuit.outputs)
    outputs = (bit for word in whole.outputs.values() for bit in word)
    graph, roots = _Graph(whole.aig), [*(register.next for register in whole.registers), *outputs]
    for selector in _selectors(graph, roots, whole.inputs.values()):
        roots = graph.by_cases(roots, selector)
    if not graph.tabled:
        return None
    cut_points = {node: graph.aig.variable() for node in graph.results(roots)}
    freed = graph.substituted(roots, graph.aig.cone(roots), cut_points)
    inputs = {**whole.inputs, _CUT_POINTS: [*cut_points.values()]}
    return Match(_with_roots(whole, roots), _with_roots(replace(whole, inputs=inputs), freed))


def _with_roots(circuit: Circuit, roots: Sequence[Literal]) -> Circuit:
    made = iter(roots)
    registers = [replace(register, next=next(made)) for register in circuit.registers]
    outputs = {name: [next(made) for _ in word] for name, word in circuit.outputs.items()}
    return replace(circuit, registers=registers, outputs={**outputs})


def _selectors(graph: "_Graph", roots: Sequence[Literal], words: Iterable[Word]) -> list[Word]:
    """The inputs to split on. An empty one stands for arithmetic that needs no split."""
    narrow = (word for word in words if len(word) <= _WIDEST_SELECTOR)
    left = sorted(narrow, key=len, reverse=True)[:_MOST_TRIED]
    chosen: list[Word] = [()] * (graph.arithmetic(roots) >= _FEWEST_GATES)
    for _ in range(_MOST_SELECTORS if left else 0):
        cone, least = graph.aig.cone(roots), graph.arithmetic(roots) + _FEWEST_GATES
        cofactors = [graph.cofactor(roots, cone, word, 1) for word in left]
        gains = [*map(graph.arithmetic, cofactors)]
        if max(gains, default=0) < least:
            break
        roots = cofactors[best := gains.index(max(gains))]
        chosen.append(left.pop(best))
    return chosen


def _is_tabled(support: int) -> bool:
    return _FEWEST_VARIABLES <= support.bit_count() <= _MOST_VARIABLES


class _Graph:
    """All the cases are built in one graph, so only the logic that reads a selector is copied."""

    def __init__(self, aig: Aig) -> None:
        self.aig, self._known = aig, [0]
        self._equal_gates = cache(_equal_gates)
        self.tabled: set[int] = set()
        """The sets of variables over which truth tables were made."""

    def arithmetic(self, roots: Sequence[Literal]) -> int:
        """How many gates read many variables, but few enough."""
        supports = self._supports()
        return sum(_is_tabled(supports[node]) for node in self.aig.cone(roots))

    def cofactor(
        self, roots: Sequence[Literal], cone: Sequence[int], selector: Word, value: int
    ) -> list[Literal]:
        fixed = {bit >> 1: value >> place & 1 for place, bit in enumerate(selector)}
        return self.substituted(roots, cone, fixed)

    def by_cases(self, roots: Sequence[Literal], selector: Word) -> list[Literal]:
        cone = self.aig.cone(roots)
        old = set(cone if selector else ())
        copies = [
            self._swept(self.cofactor(roots, cone, selector, value), old)
            for value in range(1 << len(selector))
        ]
        for bit in selector:
            copies = [
                [self.aig.mux(bit, one, zero) for zero, one in zip(low, high, strict=True)]
                for low, high in zip(copies[::2], copies[1::2], strict=True)
            ]
        return copies[0]

    def results(self, roots: Sequence[Literal]) -> list[int]:
        """The gates of the swept arithmetic that other logic reads."""
        cone, supports = self.aig.cone(roots), self._supports()
        wide = set(filter(_is_tabled, {supports[node] for node in cone}))
        swept = {support for support in wide if any(not support & ~s for s in self.tabled)}
        pins = [pin for n in cone if supports[n] not in swept for pin in self.aig.gates[n] or ()]
        return sorted({pin >> 1 for pin in (*pins, *roots) if supports[pin >> 1] in swept})

    def _swept(self, roots: Sequence[Literal], old: Container[int]) -> list[Literal]:
        """With one gate for all those that have one truth table, around the gates that are new."""
        cone, supports = self.aig.cone(roots), self._supports()
        counts = Counter(supports[n] for n in cone if n not in old and _is_tabled(supports[n]))
        tabled: list[int] = []
        equal: dict[int, Literal] = {}
        for support, gates in counts.most_common(_MOST_TABLES):
            if gates >= _FEWEST_GATES // 3 and not any(support | s == s for s in tabled):
                tabled.append(support)
                equal |= self._equal_among([n for n in cone if supports[n] | support == support])
        self.tabled.update(tabled)
        return self.substituted(roots, cone, equal)

    def _equal_among(self, nodes: Sequence[int]) -> dict[int, Literal]:
        """Most cases differ only in their variables, so one set of tables serves them all."""
        nodes = [0, *nodes]
        places = {node: 2 * place for place, node in enumerate(nodes)}
        gates = tuple(
            gate and (places[gate[0] >> 1] ^ gate[0] & 1, places[gate[1] >> 1] ^ gate[1] & 1)
            for gate in map(self.aig.gates.__getitem__, nodes)
        )
        pairs = self._equal_gates(gates).items()
        return {nodes[place]: 2 * nodes[first >> 1] ^ first & 1 for place, first in pairs}

    def substituted(
        self, roots: Sequence[Literal], cone: Sequence[int], earlier: Mapping[int, Literal]
    ) -> list[Literal]:
        """The roots, with some nodes replaced by constants, variables or earlier gates."""
        made: dict[int, Literal] = {}

        def new(literal: Literal) -> Literal:
            return made[literal >> 1] ^ literal & 1 if literal >> 1 in made else literal

        for node in cone:
            if node in earlier:
                made[node] = new(earlier[node])
            elif (gate := self.aig.gates[node]) and (gate[0] >> 1 in made or gate[1] >> 1 in made):
                made[node] = self.aig.and_(new(gate[0]), new(gate[1]))
        return [*map(new, roots)]

    def _supports(self) -> list[int]:
        """By node, the variables that it reads, as bits numbered like their nodes."""
        known = self._known
        for node, gate in enumerate(self.aig.gates[len(known) :], start=len(known)):
            known.append(known[gate[0] >> 1] | known[gate[1] >> 1] if gate else 1 << node)
        return known


@cache
def _patterns(count: int) -> list[NDArray[np.uint64]]:
    """The truth table of each of so many variables."""
    values = np.arange(1 << count, dtype=np.uint32)
    return [np.packbits(values >> at & 1).view(np.uint64) for at in range(count)]


def _look_alikes(gates: _Gates) -> set[int]:
    """The nodes that random values cannot tell from another node or a constant."""
    random, ones, values = Random(0), (1 << _RANDOM_VALUES) - 1, {0: 0}
    for node, gate in enumerate(gates[1:], start=1):
        if gate:
            a, b = (values[pin >> 1] ^ ones * (pin & 1) for pin in gate)
        values[node] = a & b if gate else random.getrandbits(_RANDOM_VALUES)
    marks = {node: min(value, value ^ ones) for node, value in values.items()}
    counts = Counter(marks.values())
    return {node for node, mark in marks.items() if counts[mark] > 1}


def _equal_gates(gates: _Gates) -> dict[int, Literal]:
    """For each node that equals an earlier literal on every value of the variables, that one."""
    variables = [node for node, gate in enumerate(gates) if node and not gate]
    patterns, suspects = _patterns(max(len(variables), _WORD_VARIABLES)), _look_alikes(gates)
    last_read = {pin >> 1: node for node, gate in enumerate(gates) for pin in gate or ()}
    tables = dict(zip(variables, patterns, strict=False))
    known = {hashlib.sha256(bytes(patterns[0].nbytes)).digest(): FALSE}
    by_fanins: dict[frozenset[Literal], Literal] = {}
    equal: dict[int, Literal] = {}
    for node, gate in enumerate(gates[1:], start=1):
        if gate:
            a, b = (~tables[pin >> 1] if pin & 1 else tables[pin >> 1] for pin in gate)
            tables[node] = a & b
            for pin in gate:
                if last_read[pin >> 1] == node:
                    del tables[pin >> 1]
        if node not in suspects:
            continue
        # Gates with equal fanins are equal, which saves most of the hashing.
        fanins = frozenset(equal.get(p >> 1, p & ~1) ^ p & 1 for p in gate or [2 * node])
        if fanins not in by_fanins:
            inverted = int(tables[node][0]) & 1
            digest = hashlib.sha256((~tables[node] if inverted else tables[node]).data).digest()
            by_fanins[fanins] = known.setdefault(digest, 2 * node ^ inverted) ^ inverted
        if by_fanins[fanins] != 2 * node:
            equal[node] = by_fanins[fanins]
    return equal
