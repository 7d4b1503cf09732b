"""Holding test sequences to the design's own `assume` statements.

No simulator evaluates them. Their circuit does, so they mean the same on every simulator.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sparring_sim.frontend.synthesis import Unsynthesizable
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.assertions import LEGAL, possibly_legal
from sparring_sim.ir.conditioning import conditioned_circuit
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.expected import Expected, checked_until
from sparring_sim.simulators.lanes.rows import RowPlayer
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.simulators.samples import Samples
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.testbench import Testbench


class Assumptions:
    def __init__(self, circuit: Circuit) -> None:
        (legal,) = circuit.outputs[LEGAL]
        # An illegal cycle changes nothing, so a sequence is legal once those are taken out.
        circuit.registers = [
            replace(each, next=circuit.aig.mux(legal, each.next, each.current))
            for each in circuit.registers
        ]
        self._player = RowPlayer(circuit, {LEGAL: [legal]})

    def first_broken(self, sequences: Sequences) -> dict[int, int]:
        """For each sequence that breaks one, the cycle in which it first does."""
        cycles = sequences.firsts(~self._are_legal(sequences))
        return {number: int(cycles[number]) for number in np.flatnonzero(cycles).tolist()}

    def legal(self, sequences: Sequences) -> Sequences:
        """The sequences without their illegal cycles. Some may vanish."""
        kept = self._are_legal(sequences)
        starts = np.concatenate([[0], np.cumsum(kept)])[sequences.starts]
        return Sequences(sequences.inputs[kept], np.unique(starts))

    def excuse(self, driven: Sequences, expected: Expected, samples: Samples) -> None:
        """Forget whatever happened once an assumption had been broken."""
        for number, cycle in self.first_broken(driven).items():
            stop, fault = samples.stops.get(number), expected.faults.get(number)
            if (stop and 0 < stop.cycle < cycle) or (fault and fault[0] < cycle):
                continue  # The rows after an early end were never driven.
            expected.illegal[number] = min(cycle, expected.illegal.get(number, cycle))
            expected.faults.pop(number, None)
            if stop and not stop.skipped:
                del samples.stops[number]
        checked_until(expected, driven, expected.illegal)

    def _are_legal(self, sequences: Sequences) -> NDArray[np.bool_]:
        return np.asarray(self._player.play(sequences)[0][LEGAL][:, 0] != 0)


@lru_cache(maxsize=8)
def assumptions_of(bench: Testbench) -> Assumptions | None:
    """None if no assumption is in force."""
    design = bench.design
    if not (labels := [each.label for each in design.assumptions]):
        return None
    try:
        gates = gates_of(design, design.unit, bench.interface)
    except Unsynthesizable as reason:
        raise InputError(
            f"{design}: its assumptions cannot be kept to, since it has no circuit: {reason}. "
            f"--waive {','.join(labels)} checks it without them"
        ) from None
    if LEGAL not in gates.outputs:
        return None
    return Assumptions(conditioned_circuit(bench.interface, possibly_legal(gates)))
