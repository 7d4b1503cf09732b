"""Traced circuits on disk, under a hash of all that the trace read."""

import json
import sys
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from sparring_sim.ir import aig
from sparring_sim.ir.aig import AddressBit, At, Circuit, Column, Load, Register
from sparring_sim.support.cache import cached
from sparring_sim.tracer.fingerprint import Fingerprint
from sparring_sim.tracer.program import Examples, Program

_KINDS: tuple[Any, ...] = (tuple, AddressBit, At, Load)


class _NotCovered(Exception):
    """The trace read something that the key leaves out."""


def trace(program: Program, examples: Examples = (), seconds: float = 20) -> Circuit:
    """The program as a circuit, or `Untraceable`, after at most about `seconds` of CPU time.

    The state's layout is a guess, and `overflow:model` or `overflow:monitor` fires where it is too
    small. `examples` are sequences from power-on that it must fit.
    """
    fingerprint = Fingerprint(program)
    traced: list[Circuit] = []

    def build(folder: Path | None) -> None:
        from sparring_sim.tracer.tracer import Tracer  # A warm run does without.

        tracer = Tracer(program, examples, seconds)
        traced.append(tracer.circuit())
        if folder and not fingerprint.covers(tracer.outside.used()):
            raise _NotCovered
        if folder:
            (folder / "circuit.json").write_text(_dump(traced[0]))

    if fingerprint.digest:
        try:
            folder = cached("traces", [fingerprint.digest, *_ingredients(examples)], build)
            return traced[0] if traced else _load((folder / "circuit.json").read_text())
        except (_NotCovered, OSError, json.JSONDecodeError):
            pass
    if not traced:
        build(None)
    return traced[0]


def _ingredients(examples: Examples) -> Iterator[str | bytes]:
    yield f"{sys.version} {__debug__}"
    for source in (Path(aig.__file__), *sorted(Path(__file__).parent.glob("*.py"))):
        yield source.read_bytes()
    for example in examples:
        yield repr([dict(row) for row in example])


def _dump(circuit: Circuit) -> str:
    registers = [astuple(register) for register in circuit.registers]
    gates = [gate and (_KINDS.index(type(gate)), *gate) for gate in circuit.aig.gates[1:]]
    return json.dumps([gates, circuit.inputs, registers, circuit.outputs])


def _load(text: str) -> Circuit:
    gates, inputs, registers, outputs = json.loads(text)
    graph = aig.Aig()
    for gate in gates:
        graph.like(_KINDS[gate[0]](), *gate[1:]) if gate else graph.variable()
    registers = [(*fields, column and Column(*column)) for *fields, column in registers]
    return Circuit(graph, inputs, [], [Register(*register) for register in registers], outputs)
