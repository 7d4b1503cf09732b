"""Scenarios whose actions are cycles of a module."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Port, Words, rows_of
from sparring_sim.ir.values import ANY, DontCare
from sparring_sim.scenarios.fields import Field, read_table
from sparring_sim.scenarios.notation import Model, Notation, Observation, Play, Violation
from sparring_sim.scenarios.vocabulary import (
    Cycle,
    PortVocabulary,
    Vocabulary,
    read_value,
    write_value,
)

Levels = Mapping[str, int]
"""A setup: the first value of each input that keeps its value until a cycle changes it."""

Outputs = Mapping[str, int | DontCare]
"""What the model says of one cycle: registered outputs after the edge, the others before it."""


class BenchNotation(Notation[Levels, Cycle, Observation]):
    """The notation of a bench. `view` must give every output under its own name."""

    unit = "cycle"
    interface: Interface
    vocabulary: Vocabulary

    def read_action(self, text: str) -> Cycle:
        return self.vocabulary.read(text)

    def write_action(self, action: Cycle) -> str:
        return self.vocabulary.write(action)

    def narrate(
        self, setup: Levels, actions: Sequence[Cycle], outputs: Iterable[Outputs]
    ) -> Play[Levels, Cycle, Observation]:
        """The cycles as reports tell them, given what the bench's model said of each."""
        return self.play(setup, actions)

    def sequence(self, setup: Levels, cycles: Sequence[Cycle]) -> Words:
        layout, levels, rows = self.interface.inputs, dict(setup), []
        for cycle in cycles:
            levels.update((name, value) for name, value in cycle.items() if name in levels)
            rows.append(layout.pack({**levels, **cycle}))
        return layout.array(rows)

    def cycles(self, sequence: Words) -> tuple[Levels, list[Cycle]]:
        """The inverse of `sequence`."""
        rows = [self.interface.inputs.unpack(row) for row in rows_of(sequence)]
        levels = self.read_setup({})
        return {name: rows[0][name] for name in levels}, [
            {
                name: value
                for name, value in row.items()
                if value != (previous[name] if name in levels else 0)
            }
            for previous, row in pairwise([rows[0], *rows])
        ]

    def followed_by_rest(self, sequence: Words, cycles: int) -> Words:
        layout = self.interface.inputs
        rest = rows_of(sequence[-1:])[0] & layout.mask(self.read_setup({}))
        return layout.array([*rows_of(sequence), *[rest] * cycles])


class PortNotation(BenchNotation[Outputs]):
    """For a bench with no words of its own: a cycle names the inputs that are not 0."""

    key = "bench"

    def __init__(self, name: str, interface: Interface, rules: Mapping[str, str]) -> None:
        self.name, self.interface, self.rules = name, interface, rules
        self.vocabulary = PortVocabulary(interface)
        self.coverage_points = {}
        self.fields = {
            port.name: Field(partial(read_value, port), partial(_show, port))
            for port in interface.outputs
        }

    def read_setup(self, table: Mapping[str, object]) -> Levels:
        return read_table(table, {})

    def write_setup(self, setup: Levels) -> dict[str, object]:
        return {}

    def narrate(
        self, setup: Levels, actions: Sequence[Cycle], outputs: Iterable[Outputs]
    ) -> Play[Levels, Cycle, Outputs]:
        return Play(setup, actions, list(outputs))

    def model(self, setup: Levels) -> Model[Cycle, Outputs]:
        raise NotImplementedError("its cycles are narrated from the bench's own model")

    def view(self, observation: Outputs) -> Mapping[str, object]:
        return observation

    def trace_row(self, observation: Outputs) -> Mapping[str, str]:
        return {name: self.fields[name].show(value) for name, value in observation.items()}

    def violations(self, play: Play[Levels, Cycle, Outputs]) -> Iterable[Violation]:
        return ()


def _show(port: Port, value: int | DontCare) -> str:
    return "any" if value is ANY else write_value(port, int(value))
