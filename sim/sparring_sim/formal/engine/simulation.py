"""Running a circuit that has no free values. A Python int holds one bit of each of many runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from sparring_sim.formal.engine.problem import ASSUME, GOALS, Rows
from sparring_sim.ir.aig import Circuit, Literal, Word
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Player
from sparring_sim.support.errors import ToolError

_MOST_STEPS_IN_PYTHON = 500_000
_MOST_EXHAUSTIVE_BITS = 1 << 30
"""Gates times input patterns."""


class Simulator:
    def __init__(self, circuit: Circuit, runs: int = 1) -> None:
        self._ones = (1 << runs) - 1
        self._circuit = circuit
        self._gates = [(2 * n, *gate) for n, gate in enumerate(circuit.aig.gates) if gate]
        self.values = [0, self._ones] * circuit.size
        """The value of each literal."""
        self.state = [self._ones * (register.initial or 0) for register in circuit.registers]

    def step(self, inputs: Mapping[Literal, int]) -> None:
        """Afterwards `values` are of this cycle, and `state` is of the next."""
        values, ones, registers = self.values, self._ones, self._circuit.registers
        currents = (register.current for register in registers)
        for variable, value in (*inputs.items(), *zip(currents, self.state, strict=True)):
            values[variable], values[variable + 1] = value, value ^ ones
        for literal, a, b in self._gates:
            values[literal] = value = values[a] & values[b]
            values[literal + 1] = value ^ ones
        self.state = [values[register.next] for register in registers]


def play(circuit: Circuit, rows: Rows, watched: Word) -> list[int]:
    """The value of `watched` on each cycle."""
    if len(rows) * circuit.size > _MOST_STEPS_IN_PYTHON:
        with suppress(ToolError):  # with no C compiler it only takes longer
            player = Player(replace(circuit, outputs={"watched": watched}), ["watched"])
            return rows_of(player.play(Sequences.of([circuit.input_layout.array(rows)]))[0])
    simulator, seen = Simulator(circuit), []
    inputs = circuit.input_bits
    for row in rows:
        simulator.step({bit: row >> place & 1 for place, bit in enumerate(inputs)})
        seen.append(sum(simulator.values[bit] << place for place, bit in enumerate(watched)))
    return seen


def first_failure(problem: Circuit, rows: Rows) -> tuple[Rows, int] | None:
    """The rows up to the first goal that fires, and its number. An illegal cycle ends the run."""
    watched = [*problem.outputs[ASSUME], *problem.outputs[GOALS]]
    for cycle, seen in enumerate(play(problem, rows, watched)):
        if not seen & 1:
            break
        if fired := seen >> 1:
            return rows[: cycle + 1], (fired & -fired).bit_length() - 1
    return None


def legal_rows(lenient: Circuit, rows: Rows) -> Rows:
    """Of a run of a circuit on which an illegal cycle changes nothing."""
    legal = play(lenient, rows, lenient.outputs[ASSUME])
    return [row for row, is_legal in zip(rows, legal, strict=True) if is_legal]


def exhaust(problem: Circuit) -> Sequence[Rows] | None:
    """A failing cycle, or none, from trying every input; None if there is state or are too many."""
    inputs = problem.input_bits
    needed = problem.influence([*problem.outputs[ASSUME], *problem.outputs[GOALS]])
    places = [place for place, bit in enumerate(inputs) if bit >> 1 in needed]
    if problem.registers or problem.size << len(places) > _MOST_EXHAUSTIVE_BITS:
        return None
    patterns: list[int] = []
    for count in range(len(places)):
        half = 1 << count
        patterns = [*(pattern | pattern << half for pattern in patterns), (1 << half) - 1 << half]
    simulator = Simulator(problem, 1 << len(places))
    simulator.step({inputs[place]: each for place, each in zip(places, patterns, strict=True)})
    for goal in problem.outputs[GOALS]:
        if fired := simulator.values[goal] & simulator.values[problem.outputs[ASSUME][0]]:
            number = (fired & -fired).bit_length() - 1
            return [[sum((number >> count & 1) << place for count, place in enumerate(places))]]
    return []
