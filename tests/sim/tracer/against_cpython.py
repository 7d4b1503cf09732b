"""Plays a traced circuit beside its model on CPython."""

import copy
import enum
import itertools
import random

from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import ANY, Inputs
from sparring_sim.tracer import Function, Program, trace

CONTROL = {"@reinit": 0, "@hold": 0}


def ports(**widths):
    """A negative width is a signed port."""
    return tuple(Port(name, abs(width), width < 0) for name, width in widths.items())


def simulate(circuit, sequences):
    """For each cycle, a function from an output's name and a sequence's number to its bits."""
    state = [-register.initial for register in circuit.registers]
    for rows in zip(*sequences, strict=True):
        nodes = [0] * circuit.size
        for register, lanes in zip(circuit.registers, state, strict=True):
            nodes[register.current >> 1] = lanes
        for name, word in circuit.inputs.items():
            for bit, variable in enumerate(word):
                nodes[variable >> 1] = sum((r[name] >> bit & 1) << n for n, r in enumerate(rows))
        for node, gate in enumerate(circuit.aig.gates):
            if gate:
                a, b = gate
                nodes[node] = (nodes[a >> 1] ^ -(a & 1)) & (nodes[b >> 1] ^ -(b & 1))

        def read(name, lane, nodes=nodes):
            word = circuit.outputs[name]
            return sum((nodes[x >> 1] >> lane & 1 ^ x & 1) << bit for bit, x in enumerate(word))

        yield read
        state = [nodes[r.next >> 1] ^ -(r.next & 1) for r in circuit.registers]


def answers(name, function, model, inputs):
    try:
        result = function.call(model, inputs)
        if function.ports is None:
            return {f"raises:{name}": 0, name: int(bool(result))}
        expected = {f"raises:{name}": 0}
        for port in function.ports:
            value = result[port.name]
            expected[f"{name}:{port.name}:care"] = port.mask * (value is not ANY)
            if value is not ANY:
                assert isinstance(value, int) and port.lowest <= value <= port.highest
                expected[f"{name}:{port.name}"] = int(value) & port.mask
    except Exception:
        return {f"raises:{name}": 1}
    return expected


def on_cpython(program, sequence):
    model, monitor = program.model(), program.monitor and program.monitor.make()
    for row in sequence:
        inputs = Inputs({port.name: row[port.name] for port in program.inputs})
        model = program.model() if row["@reinit"] else model
        expected = {}
        for name, function in program.functions.items():
            expected |= answers(name, function, model, inputs)
        before = copy.deepcopy(model) if monitor else None
        try:
            row["@hold"] or program.tick(model, inputs)
        except Exception:
            yield expected | {"raises:tick": 1}
            return
        if monitor:
            hits = monitor.sample(before, inputs, model)
            expected |= {f"monitor:{p}": int(bool(hits.get(p))) for p in program.monitor.points}
        yield expected | {"raises:tick": 0, "raises:monitor": 0}


def first_overflow(program, circuit, sequences):
    """Compares every cycle up to it, and gives the sequence that overflowed."""
    expected = [on_cpython(program, sequence) for sequence in sequences]
    for cycle, read in enumerate(simulate(circuit, sequences)):
        for lane, sequence in enumerate(sequences):
            if wanted := next(expected[lane], None):
                if read("overflow:model", lane) or read("overflow:monitor", lane):
                    return sequence[: cycle + 1]
                got = {name: read(name, lane) for name in wanted}
                wrong = {
                    name: (got[name], wanted[name]) for name in got if got[name] != wanted[name]
                }
                assert not wrong, sequence[: cycle + 1]
    return None


def assert_agrees(program, sequences, widenings=0):
    examples = []
    while overflowed := first_overflow(program, circuit := trace(program, examples), sequences):
        examples.append(overflowed)
        assert len(examples) <= widenings
    return circuit


def random_sequences(inputs, count=24, cycles=40):
    rng, sequences = random.Random(1), []
    for _ in range(count):
        bias = {port.name: rng.choice([0.1, 0.5, 0.5, 0.9]) for port in inputs}
        sequences.append(
            [
                {
                    p.name: p.number(
                        sum((rng.random() < bias[p.name]) << n for n in range(p.width))
                    )
                    for p in inputs
                }
                | {name: int(rng.random() < 0.02) for name in CONTROL}
                for _ in range(cycles)
            ]
        )
    return sequences


def every_input(inputs):
    values = itertools.product(*(range(port.lowest, port.highest + 1) for port in inputs))
    names = [port.name for port in inputs]
    return [[dict(zip(names, row, strict=True)) | CONTROL] for row in values]


def program_of(model, inputs, outputs, **options):
    functions = {"out": Function(lambda m, i: m.outputs(i), outputs)}
    return Program(model, lambda m, i: m.tick(i), inputs, functions, **options)


class Colour(enum.IntEnum):
    RED = 0
    GREEN = 1
    BLUE = 3


def assert_agrees_in_silence(program, capsys):
    trace(program)
    assert capsys.readouterr() == ("", "")
    assert_agrees(program, random_sequences(program.inputs))
