"""An invariant for pointers that chase each other round a ring, as in a FIFO between two clocks.

Each side of such a FIFO holds several delayed copies of the other's pointer, often as Gray codes.
The proof rests on their order round the ring, which takes `pdr` thousands of clauses to say. So the
order is guessed from simulation, and proved by one step of induction.

The rest is left to `pdr`, by *predicate abstraction*. The pointers, the scoreboard's counts and the
memory become inputs, and in their place stand a few registers that each hold one term about them:
that two pointers meet, by how much a count exceeds their distance, and the word that lies so far
ahead of a pointer. A wrong guess loses the proof, and can never give a false one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.lemmas import counters_of, numbers_of, sampled
from sparring_sim.formal.engine.problem import GOALS
from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal, Register
from sparring_sim.ir.conditioning import IN_RESET
from sparring_sim.ir.late_bits import CHANGED

_MOST_REGISTERS = 600
_FEWEST_POINTERS = 4
_WIDEST_POINTER = 8
_PDR = "dc2; pdr2"
_ONE_SAMPLE_IN = 5
_MOST_SPARE = 5
"""A count may exceed the pointers' distance by less than this, for words that wait in registers."""


class _Number(NamedTuple):
    bits: list[Literal]
    samples: NDArray[np.int64]


def holds_by_pointers(circuit: Circuit) -> Waiting[bool]:
    """Whether this proves that no goal is ever high."""
    circuit = circuit.keeping([GOALS])
    aig, registers = circuit.aig, circuit.registers
    if len(registers) > _MOST_REGISTERS or any(r.column for r in registers):
        return False
    words = list(_words(circuit))
    codes = [*words, *(_from_gray(aig, word) for word in words)]
    ring = max((_ring(origin, codes) for origin in codes), key=len, default=[])
    if len(ring) < _FEWEST_POINTERS:
        return False
    in_reset = aig.any(register.current for register in registers if register.name == IN_RESET)
    is_ordered = aig.all(_order(aig, ring))
    ordered = aig.or_(in_reset, is_ordered)
    lemma, terms = _terms(circuit, words, ring)
    counted = aig.or_(in_reset, lemma)
    following = {register.current: register.next for register in registers}
    disordered, miscounted = (bit ^ 1 for bit in aig.copy(aig, [ordered, counted], following))
    # A step from one order to the next is hard for SAT, and `pdr` would repeat it in every frame.
    if not (yield from _never(circuit, aig.all([in_reset ^ 1, is_ordered, disordered]), ring[0])):
        return False
    goals = [*circuit.outputs[GOALS], miscounted, aig.and_(in_reset, disordered)]
    abstract = _abstracted(circuit, aig.and_(ordered, counted), terms, goals)
    return abstract is not None and (yield from abc.decide(abstract, lambda: True, _PDR)).proved


def _order(aig: Aig, ring: list[_Number]) -> Iterator[Literal]:
    """What held in simulation of how far each pointer is ahead of the first."""
    ahead = [_minus(aig, each, ring[0]) for each in ring]
    yield from (_at_most(aig, each, 1 << len(each.bits) - 1) for each in ahead)
    for a, b in permutations(ahead, 2):
        if (gap := b.samples - a.samples).min() >= 0:
            yield arithmetic.less(aig, b.bits, a.bits) ^ 1
            if gap.max() <= 1:
                yield _at_most(aig, _minus(aig, b, a), int(gap.max()))


def _never(circuit: Circuit, bad: Literal, origin: _Number) -> Waiting[bool]:
    """Whether no state makes `bad` high. Each value of the first pointer is a case of its own."""
    aig = circuit.aig
    fixed = [2 * node for node in aig.cone(origin.bits) if not aig.gates[node]]
    if len(fixed) > _WIDEST_POINTER:
        return False
    variables = [*circuit.input_bits, *(register.current for register in circuit.registers)]
    for values in product((FALSE, TRUE), repeat=len(fixed)):
        case = Circuit()
        case.inputs["@all"] = fresh = case.aig.word(len(variables))
        bound = dict(zip(variables, fresh, strict=True)) | dict(zip(fixed, values, strict=True))
        case.outputs[GOALS] = case.aig.copy(aig, [bad], bound)
        if case.outputs[GOALS] != [FALSE] and not (yield from abc.satisfy(case)).proved:
            return False
    return True


def _terms(
    circuit: Circuit, words: list[_Number], ring: list[_Number]
) -> tuple[Literal, list[Literal]]:
    """That each count of words stays near the pointers' distance; and the terms to keep."""
    aig, half, lemmas = circuit.aig, 1 << len(ring[0].bits) - 1, []
    wide = (word for word in words if len(word.bits) >= len(ring[0].bits))
    counts = [word for word in wide if half * 3 / 4 <= word.samples.max() < half + _MOST_SPARE]
    terms = [aig.any(word.bits) for word in (*ring, *counts)]
    for count in counts:
        fits = ((_minus(aig, count, _minus(aig, a, b)), b) for a, b in permutations(ring, 2))
        spare, tail = min(fits, key=lambda fit: (fit[0].samples.max(), fit[0].samples.sum()))
        if (most := int(spare.samples.max())) < _MOST_SPARE:
            lemmas.append(_at_most(aig, spare, most))
            terms += spare.bits[: most.bit_length()]
            terms += (arithmetic.equal(aig, tail.bits, each.bits) for each in ring)
            for place in (each for each in counts if each is not count):
                terms += _watched(circuit, count, place, tail, most)
    return aig.all(lemmas), terms


def _words(circuit: Circuit) -> Iterator[_Number]:
    """The words of state. A crossing register also gives the value that it had before."""
    states, named = sampled(circuit)[:, ::_ONE_SAMPLE_IN], {}
    for numbers in counters_of(circuit):
        bits = [circuit.registers[number].current for number in numbers]
        named[circuit.registers[numbers[0]].name] = _Number(bits, numbers_of(states, numbers))
    for name, word in named.items():
        if CHANGED not in name:
            yield word
        elif (now := named.get(name.replace(CHANGED, ""))) and len(now.bits) == len(word.bits):
            before = list(map(circuit.aig.xor, now.bits, word.bits))
            yield _Number(before, now.samples ^ word.samples)


def _from_gray(aig: Aig, word: _Number) -> _Number:
    bits, samples = list(word.bits), word.samples.copy()
    for place in reversed(range(len(bits) - 1)):
        bits[place] = aig.xor(bits[place], bits[place + 1])
        samples ^= word.samples >> place + 1
    return _Number(bits, samples)


def _ring(origin: _Number, words: list[_Number]) -> list[_Number]:
    """`origin`, if it goes all the way round, and the words that stay within half a turn ahead."""
    size = 1 << len(origin.bits)
    alike = (word for word in words if len(word.bits) == len(origin.bits) and word is not origin)
    ahead = [word for word in alike if ((word.samples - origin.samples) % size).max() <= size // 2]
    return [origin, *ahead] if origin.samples.max() > size // 2 else []


def _minus(aig: Aig, a: _Number, b: _Number) -> _Number:
    """Modulo the width of `a`."""
    inverse = arithmetic.inverted(arithmetic.extend(b.bits, len(a.bits)))
    bits = arithmetic.add(aig, a.bits, inverse, TRUE)[: len(a.bits)]
    return _Number(bits, (a.samples - b.samples) % (1 << len(bits)))


def _at_most(aig: Aig, word: _Number, most: int) -> Literal:
    return arithmetic.less(aig, arithmetic.literals(most, len(word.bits)), word.bits) ^ 1


def _watched(
    circuit: Circuit, count: _Number, place: _Number, tail: _Number, spare: int
) -> Iterator[Literal]:
    """Terms about the word that a scoreboard follows, which has `place` of `count` ahead of it."""
    aig, width = circuit.aig, len(tail.bits) - 1
    columns: dict[tuple[str, int], dict[int, Literal]] = defaultdict(dict)
    for register in circuit.registers:
        if found := re.fullmatch(r"(.*)\[(\d+)\]", register.name):
            columns[found[1], register.bit][int(found[2])] = register.current
    memories = [column for column in columns.values() if sorted(column) == [*range(1 << width)]]
    behind = _minus(aig, count, place).bits
    yield arithmetic.less(aig, place.bits, arithmetic.extend(count.bits, len(place.bits)))
    yield arithmetic.equal(aig, behind, arithmetic.literals(1, len(behind)))
    address = arithmetic.add(aig, tail.bits[:width], place.bits[:width], FALSE)[:width]
    for _ in range(max(1, spare)):  # Some of the words ahead may have left the memory already.
        for column in memories:
            yield from arithmetic.pick(aig, [[column[n]] for n in sorted(column)], address)
        address = arithmetic.add(aig, address, [TRUE] * width, FALSE)[:width]


def _abstracted(
    circuit: Circuit, invariant: Literal, terms: list[Literal], goals: list[Literal]
) -> Circuit | None:
    """The circuit with a register for each term, and with inputs for the state behind the terms.

    Inputs that break the invariant, or that disagree with those registers, change nothing and fire
    no goal. The real state is always a choice that does neither, because the first state keeps the
    invariant, and each way to step out of it is either ruled out or among the goals. So every real
    run is a run of this circuit.
    """
    aig, terms = circuit.aig, [term for term in dict.fromkeys(terms) if term > TRUE]
    roots, registers = [invariant, *terms], circuit.registers
    holds, *firsts = aig.copy(aig, roots, {r.current: r.initial or 0 for r in registers})
    nexts = aig.copy(aig, terms, {r.current: r.next for r in registers})
    if holds != TRUE:
        return None
    added = [
        Register("@term", number, aig.variable(), following, first)
        for number, (following, first) in enumerate(zip(nexts, firsts, strict=True))
    ]
    agree = (aig.xor(each.current, term) ^ 1 for each, term in zip(added, terms, strict=True))
    assumed, behind = aig.all([invariant, *agree]), set(aig.cone(terms))
    goals = [aig.and_(assumed, goal) for goal in goals]
    kept = [*(r for r in registers if r.current >> 1 not in behind), *added]
    return Circuit(
        aig,
        {**circuit.inputs, "@state": [r.current for r in registers if r.current >> 1 in behind]},
        registers=[replace(r, next=aig.mux(assumed, r.next, r.current)) for r in kept],
        outputs={GOALS: goals},
    ).keeping([GOALS])
