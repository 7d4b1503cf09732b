"""Relations between registers that held in simulation, and that induction cannot find alone.

Each is a literal that seems never to be high. None is relied on unless it is
proved, so a wrong one costs only time.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.formal.engine.problem import GOALS, resets
from sparring_sim.formal.engine.simulation import Simulator
from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal

_RUNS = 1024
_CYCLES = 400
_CYCLES_A_DISTRIBUTION = 25
_MOST_GATES = 8_000
_MOST_REGISTERS = 400
_FEWEST_CONTROL_BITS = 3
_MOST_CONTROL_BITS = 24
_MOST_CONTROL_STATES = 10_000
_MOST_LEMMAS = 5_000
_MOST_WORDS = 60
_NARROWEST_COUNTER = 4
_SAMPLES_A_STATE = 128

_States = NDArray[np.uint8]
"""Shaped [register, sample], of 0 and 1. Sample N is of run N % _RUNS."""


class Lemmas(NamedTuple):
    of_counters: list[Literal]
    of_copies: list[Literal]
    """Many, and mostly right."""


def lemmas(circuit: Circuit) -> Lemmas:
    """Their gates are added to the circuit. A large circuit gets none."""
    if circuit.size > _MOST_GATES or not 0 < len(circuit.registers) <= _MOST_REGISTERS:
        return Lemmas([], [])
    states = sampled(circuit)
    copies = list(islice(_moving_copies(circuit, states), _MOST_LEMMAS))
    counters = islice(chain(_fixed_sums(circuit, states), _bounds(circuit)), _MOST_LEMMAS)
    return Lemmas(list(counters), copies)


def sampled(circuit: Circuit) -> _States:
    """Wide inputs are uniform, so that data is not equal by chance; single bits are biased."""
    dice, simulator = np.random.default_rng(0), Simulator(circuit, _RUNS)
    rare, size = resets(circuit), _RUNS // 8
    used = circuit.influence(register.next for register in circuit.registers)
    ports = {name: word for name, word in circuit.inputs.items() if name not in rare}
    bits = [(bit, len(word)) for word in ports.values() for bit in word if bit >> 1 in used]
    has_distributions = np.array([width <= 2 for _, width in bits]).reshape(-1, 1)
    states = []
    for cycle in range(_CYCLES):
        if cycle % _CYCLES_A_DISTRIBUTION == 0:
            odds = np.where(
                has_distributions, dice.choice([0.1, 0.5, 0.9], (len(bits), _RUNS)), 0.5
            )
        drawn = np.packbits(dice.random(odds.shape) < odds, axis=1)
        states.append(b"".join(value.to_bytes(size, "little") for value in simulator.state))
        values = (int.from_bytes(row.tobytes(), "little") for row in drawn)
        simulator.step({bit: value for (bit, _), value in zip(bits, values, strict=True)})
    packed = np.frombuffer(b"".join(states), np.uint8).reshape(_CYCLES, -1, size)
    return np.unpackbits(packed.transpose(1, 0, 2).reshape(-1, _CYCLES * size), axis=1)


def numbers_of(states: _States, registers: list[int]) -> NDArray[np.int64]:
    total = np.zeros(states.shape[1], np.int64)
    for place, register in enumerate(registers):
        total |= states[register].astype(np.int64) << place
    return total


def counters_of(circuit: Circuit) -> list[list[int]]:
    """The numbers of the registers of each word that might be one, lowest bit first."""
    words: dict[str, list[int]] = defaultdict(list)
    for number, register in sorted(enumerate(circuit.registers), key=lambda pair: pair[1].bit):
        words[register.name].append(number)
    return [word for word in words.values() if _NARROWEST_COUNTER <= len(word) < 63][:_MOST_WORDS]


def _bounds(circuit: Circuit) -> Iterator[Literal]:
    """A counter stays within a number that one is compared with, or starts at.

    No simulation reaches the end of a long timer, so the numbers are read off the gates.
    """
    idle = Aig()
    variables = circuit.aig.variables()
    bound = {variable: idle.variable() for variable in variables}
    bound |= {circuit.inputs[name][0]: FALSE for name in resets(circuit)}
    idle.copy(circuit.aig, [*(r.next for r in circuit.registers), *circuit.outputs[GOALS]], bound)
    counters = [[circuit.registers[number] for number in word] for word in counters_of(circuit)]
    limits = {sum((r.initial or 0) << n for n, r in enumerate(word)) for word in counters}
    for word in counters:
        limits.update(_landmarks(idle, [bound[register.current] for register in word]))
    for word in counters:
        bits = [register.current for register in word]
        fitting = [limit for limit in limits if len(word) - 2 <= limit.bit_length() <= len(word)]
        for limit in sorted({*fitting, *(limit - 1 for limit in fitting)}):
            yield arithmetic.less(circuit.aig, arithmetic.literals(limit, len(bits)), bits)


def _landmarks(aig: Aig, word: list[Literal]) -> Iterator[int]:
    """The constants in gates that read this word alone, as `word == n` or `word < n` does."""
    places = {bit >> 1: place for place, bit in enumerate(word)}
    own, last = set(places), []
    for node, gate in enumerate(aig.gates):
        within = [literal >> 1 for literal in gate or () if literal >> 1 in own]
        if len(within) == 2:
            own.add(node)
        else:
            last += within
    for node in set(last) - places.keys():
        cone = aig.cone([2 * node])
        if 2 * len(places.keys() & cone) < len(word):
            continue

        def holds(number: int, cone: list[int] = cone) -> int:
            values = {0: FALSE}
            for each in cone:
                if gate := aig.gates[each]:
                    values[each] = all(values[bit >> 1] ^ bit & 1 for bit in gate)
                else:
                    values[each] = number >> places[each] & 1
            return values[cone[-1]]

        high = {bit >> 1 for each in cone for bit in aig.gates[each] or () if not bit & 1}
        if holds(equal := sum(1 << places[each] for each in high & places.keys())):
            yield equal
        if (at_zero := holds(0)) != holds((1 << len(word)) - 1):
            yield bisect_left(range(1 << len(word)), True, key=lambda n: holds(n) != at_zero)


def _fixed_sums(circuit: Circuit, states: _States) -> Iterator[Literal]:
    """Two words with a constant sum or difference, as a timer that counts down and its model."""
    values = [(word, numbers_of(states[:, ::97], word)) for word in counters_of(circuit)]
    moving = [(word, value) for word, value in values if value.min() < value.max()]
    for (first, a), (second, b) in combinations(moving, 2):
        narrow, wide = sorted((len(first), len(second)))
        for width in {narrow, wide}:
            for subtracts in (0, 1):
                total = (a - b if subtracts else a + b) % (1 << width)
                if total.min() == total.max():
                    x, y = (
                        arithmetic.extend([circuit.registers[n].current for n in word], width)
                        for word in (first, second)
                    )
                    made = arithmetic.add(circuit.aig, x, [bit ^ subtracts for bit in y], subtracts)
                    wanted = arithmetic.literals(int(total[0]), width)
                    yield arithmetic.equal(circuit.aig, made[:-1], wanted) ^ 1


def _moving_copies(circuit: Circuit, states: _States) -> Iterator[Literal]:
    """Registers that are equal in certain states of the control, as in a ring and a list."""
    aig, control = circuit.aig, _control(circuit)
    data = [number for number in range(len(circuit.registers)) if number not in control]
    keys = numbers_of(states, control)
    # One sample a run, since an idle run shows the same data again and again.
    visits, samples = np.unique(keys * _RUNS + np.arange(len(keys)) % _RUNS, return_index=True)
    seen, starts = np.unique(visits // _RUNS, return_index=True)
    if not control or len(seen) > _MOST_CONTROL_STATES:
        return
    selector = [circuit.registers[number].current for number in control]
    behind = {number: circuit.influence([circuit.registers[number].current]) for number in data}
    when: dict[tuple[int, int], list[int]] = defaultdict(list)
    for key, chosen in zip(seen.tolist(), np.split(samples, starts[1:]), strict=True):
        columns = states[:, chosen[:_SAMPLES_A_STATE]]
        leaders: dict[bytes, int] = {}
        for number in data:
            pattern = columns[number].tobytes()
            if 0 in pattern and 1 in pattern and leaders.setdefault(pattern, number) != number:
                when[leaders[pattern], number].append(key)
    yield _among(aig, selector, seen.tolist()) ^ TRUE
    for (first, second), among in sorted(when.items(), key=lambda item: -len(item[1])):
        a, b = circuit.registers[first].current, circuit.registers[second].current
        # Where one feeds the other, equal values are mostly what a shift has left behind.
        if a >> 1 not in behind[second] and b >> 1 not in behind[first]:
            yield aig.and_(_among(aig, selector, among), aig.xor(a, b))


def _among(aig: Aig, word: list[Literal], numbers: list[int]) -> Literal:
    """Whether the word is one of these."""
    return selected(aig, word, dict.fromkeys(numbers, TRUE))


def selected(aig: Aig, word: list[Literal], level: dict[int, Literal]) -> Literal:
    """The literal that is listed for the word's value, or FALSE, as a decision diagram."""
    for bit in word:
        level = {
            half: aig.mux(bit, level.get(2 * half + 1, FALSE), level.get(2 * half, FALSE))
            for half in sorted({number >> 1 for number in level})
        }
    return level.get(0, FALSE)


def _control(circuit: Circuit) -> list[int]:
    """The registers that data does not reach: wide inputs, and if need be the narrow ones too."""
    widths = {bit >> 1: len(word) for word in circuit.inputs.values() for bit in word}
    reach: dict[int, set[int]] = defaultdict(set)
    for number, register in enumerate(circuit.registers):
        for node in circuit.influence([register.next]) & widths.keys():
            reach[node].add(number)
    control = set(range(len(circuit.registers)))
    for node, reached in sorted(reach.items(), key=lambda item: len(item[1])):
        is_data = widths[node] > 1 or len(control) > _MOST_CONTROL_BITS
        if is_data and len(control - reached) >= _FEWEST_CONTROL_BITS:
            control -= reached
    is_apart = len(control) < len(circuit.registers)
    if not is_apart or len(control) > _MOST_CONTROL_BITS:
        return []
    # Bits of one weight side by side, which keeps the diagram of a sum small.
    return sorted(control, key=lambda number: (circuit.registers[number].bit, number))
