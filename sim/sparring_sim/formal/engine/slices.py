"""Goals cut into one for each bit, of which those with the same logic need proving only once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from sparring_sim.formal.engine.problem import GOALS
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal

_MOST_PIECES = 5_000
_MOST_NODES_COMPARED = 1_000_000
_DEEPEST_CUT = 4
_LARGEST_SHARE = 0.5
"""A piece that needs more of the circuit than this leaves too little to be cut away."""

_Shape = tuple[tuple[int, ...], ...]


def sliced(circuit: Circuit) -> Circuit:
    """Its goals can first fire on the same cycle as these, and fire only when one of these does."""
    whole, circuit = circuit.keeping([GOALS]), circuit.keeping([GOALS])
    pieces: dict[Literal, None] = {}
    for goal in circuit.outputs[GOALS]:
        pieces.update(dict.fromkeys(cut(circuit.aig, goal)))
        if len(pieces) > _MOST_PIECES:
            return whole
    colours = _colours(circuit)
    counts = Counter(colours[piece] for piece in pieces)
    kept, shapes, compared = [], set[_Shape](), 0
    for piece in pieces:
        if counts[colours[piece]] > 1 and compared < _MOST_NODES_COMPARED:
            compared += len(shape := _shape(circuit, piece))
            if len(shape) > _LARGEST_SHARE * whole.size:
                return whole
            if shape in shapes:
                continue
            shapes.add(shape)
        kept.append(piece)
    circuit = replace(circuit, outputs={GOALS: kept}).keeping([GOALS])
    return circuit if len(circuit.registers) < len(whole.registers) else whole


def cut(aig: Aig, goal: Literal, depth: int = _DEEPEST_CUT) -> list[Literal]:
    """Literals whose OR is the goal. `c and (x or y)` gives `c and x`, and `c and y`."""

    @cache
    def pieces_of(literal: Literal, depth: int) -> list[Literal]:
        pieces = []
        for term in _terms(aig, literal):
            if depth and (gate := aig.gates[term >> 1]):
                a, b = (pieces_of(factor, depth - 1) for factor in gate)
                many, other = (a, gate[1]) if len(a) > len(b) else (b, gate[0])
                if len(many) > 2:  # two are the halves of an XOR
                    pieces += [aig.and_(piece, other) for piece in many]
                    continue
            pieces.append(term)
        return [piece for piece in pieces if piece != FALSE]

    return pieces_of(goal, depth)


def _terms(aig: Aig, literal: Literal) -> Iterator[Literal]:
    seen, waiting = {FALSE}, [literal]
    while waiting:
        if (term := waiting.pop()) not in seen:
            seen.add(term)
            if term & 1 and (gate := aig.gates[term >> 1]):
                waiting += (gate[1] ^ 1, gate[0] ^ 1)
            else:
                yield term


def _colours(circuit: Circuit) -> list[int]:
    """By literal, a hash that is equal wherever `_shape` is, and is far cheaper."""
    colours = [FALSE, TRUE] * circuit.size
    for _ in range(3):
        stored = {r.current >> 1: hash((r.initial, colours[r.next])) for r in circuit.registers}
        for node, gate in enumerate(circuit.aig.gates):
            colour = hash((colours[gate[0]], colours[gate[1]])) if gate else stored.get(node, 0)
            colours[2 * node], colours[2 * node + 1] = colour, colour ^ 1
    return colours


def _shape(circuit: Circuit, goal: Literal) -> _Shape:
    """All the logic and state behind a goal, with nodes numbered as they are met."""
    registers = {register.current >> 1: register for register in circuit.registers}
    numbers, order = {0: 0}, []

    def numbered(literal: Literal) -> int:
        if literal >> 1 not in numbers:
            numbers[literal >> 1] = len(numbers)
            order.append(literal >> 1)
        return 2 * numbers[literal >> 1] + (literal & 1)

    shape: list[tuple[int, ...]] = [(numbered(goal),)]
    for node in order:
        if gate := circuit.aig.gates[node]:
            shape.append((numbered(gate[0]), numbered(gate[1])))
        elif register := registers.get(node):
            shape.append((-1 - (register.initial or 0), numbered(register.next)))
        else:
            shape.append(())
    return tuple(shape)
