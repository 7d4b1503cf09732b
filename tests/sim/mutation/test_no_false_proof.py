"""No mutant that simulation tells from the model is proved right.

The simulation here shares nothing with the prover's side but the mutant's gates: it has its own
stimulus and evaluator, and calls the model on CPython.
"""

import random
from collections import Counter

import pytest

from sparring_sim import ANY
from sparring_sim.formal.engine import Status, prove
from sparring_sim.ir.miter import goals_of, miter
from sparring_sim.ir.values import Inputs
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.equivalence import Equivalence
from sparring_sim.mutation.mutants import shuffled
from sparring_sim.testbench.circuits import Circuits

COUNTS = {"fifo": 150, "crc": 120, "alu": 150, "keeper": 50, "fifths": 50, "lock": 30}
SEQUENCES, CYCLES, PROOF_SECONDS = 64, 70, 60
KEYS = (0x5A17C3E9, 0x0B5E55ED)


def stimulus(bench, rng):
    """One sequence. It is told the lock's keys, which the prover has to work out."""
    interface = bench.interface
    odds = {port.name: rng.choice([0.1, 0.5, 0.9]) for port in interface.data}
    rows = [
        {
            **{name: int(rng.random() < 0.01) for name in interface.resets[:1]},
            **{
                p.name: rng.getrandbits(p.width)
                if p.width > 1
                else int(rng.random() < odds[p.name])
                for p in interface.data
            },
        }
        for _ in range(CYCLES)
    ]
    if bench.module == "lock":
        for row, key in zip(rows[rng.randrange(9) :], KEYS, strict=False):
            row["word"] = key ^ (rng.random() < 0.3) << rng.randrange(32)
    return rows


def expected(bench, rows):
    """By cycle, the bits of each output that is checked."""
    golden, interface, model = bench.golden, bench.interface, bench.golden.make()
    for row in rows:
        if interface.reset and row[interface.reset.name]:
            model = golden.make()
            yield {}
            continue
        i = Inputs({port.name: port.number(row[port.name]) for port in interface.data})
        yield {name: int(v) for name, v in golden.outputs(model, i).items() if v is not ANY}
        golden.tick(model, i)


class Simulation:
    """Bit N of each int is sequence N."""

    def __init__(self, bench, rng):
        self.rng = rng
        sequences = [stimulus(bench, rng) for _ in range(SEQUENCES)]
        wanted = [list(expected(bench, rows)) for rows in sequences]
        inputs, outputs = bench.interface.inputs, bench.interface.outputs
        self.driven = [self.planes(rows, inputs) for rows in zip(*sequences, strict=True)]
        self.wanted = [self.planes(rows, outputs) for rows in zip(*wanted, strict=True)]

    @staticmethod
    def planes(rows, ports):
        """By port and bit: its values, and the sequences that give it."""
        return {
            (port.name, bit): (
                sum((row.get(port.name, 0) >> bit & 1) << n for n, row in enumerate(rows)),
                sum((port.name in row) << n for n, row in enumerate(rows)),
            )
            for port in ports
            for bit in range(port.width)
        }

    def fails(self, circuit):
        values = [0] * circuit.size
        gates = [(node, *gate) for node, gate in enumerate(circuit.aig.gates) if gate]

        def of(literal):
            return values[literal >> 1] ^ -(literal & 1)

        def noise():
            return self.rng.getrandbits(SEQUENCES)

        state = [noise() if r.initial is None else -r.initial for r in circuit.registers]
        for driven, wanted in zip(self.driven, self.wanted, strict=True):
            for (name, bit), (plane, _) in driven.items():
                values[circuit.inputs[name][bit] >> 1] = plane
            for variable in circuit.free:
                values[variable >> 1] = noise()
            for register, plane in zip(circuit.registers, state, strict=True):
                values[register.current >> 1] = plane
            for node, a, b in gates:
                values[node] = of(a) & of(b)
            for (name, bit), (plane, checked) in wanted.items():
                if (of(circuit.outputs[name][bit]) ^ plane) & checked:
                    return True
            state = [of(register.next) for register in circuit.registers]
        return False


@pytest.mark.slow
def test_no_mutant_that_simulation_tells_apart_is_proved(testbench):
    stats = Counter()
    for name, count in COUNTS.items():
        bench, rng = testbench(name), random.Random(name)
        circuits = Circuits(bench)
        design, simulation = MutableDesign(bench, circuits), Simulation(bench, rng)
        equivalence = Equivalence(bench, design.with_fault(None), circuits)
        assert not simulation.fails(design.with_fault(None))
        for number, mutant in enumerate(shuffled(design.sites, rng)[:count]):
            gates = design.with_fault(mutant)
            whole = miter([gates], circuits.model, bench.interface)
            status = prove(whole, goals_of(whole), seconds=PROOF_SECONDS, jobs=1).status
            if differs := simulation.fails(gates):
                assert status is not Status.PROVED, f"{name}: {mutant}"
            if differs and (name == "lock" or number % 10 == 0):  # and by `mutate`'s own proofs
                assert not equivalence.fades_at_once(gates), f"{name}: {mutant}"
                assert equivalence.prove(gates, PROOF_SECONDS).status is not Status.PROVED, mutant
            stats["told apart" if differs else "not told apart", status.value] += 1
    print(dict(stats))
    assert stats["told apart", "refuted"] >= 500
    assert stats["not told apart", "proved"] >= 5
