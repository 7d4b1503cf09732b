"""Whether what is proved of a design's gates may be said of its Verilog."""

from collections.abc import Sequence

import numpy as np

from sparring_sim.frontend.hazards import hazards
from sparring_sim.ir.miter import reference_model
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.lockstep.predictors import CircuitModel
from sparring_sim.search.stimulus import probes, random_sequences
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.testbench.testbench import Testbench

_RANDOM_CYCLES, _LONGEST = 1500, 200


def doubt(bench: Testbench, settings: Settings, sequences: Sequence[Words]) -> str | None:
    """Why not, if there is a reason.

    The sample holds Icarus to the gates and not to the model, so a design that breaks one rule
    can still be said to keep the others. It includes `sequences`.
    """
    design, interface = bench.design, bench.interface
    for hazard in hazards(design):
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    rng = np.random.default_rng(1)
    sample = [
        *sequences,
        *random_sequences(interface, rng, _RANDOM_CYCLES, _LONGEST),
        *probes(interface, rng, _RANDOM_CYCLES),
    ]
    gates = reference_model(gates_of(design, design.unit, interface), interface)
    lockstep = Lockstep(bench, settings, "icarus", CircuitModel(gates, interface, ()))
    for mismatch in lockstep.compare(Sequences.of(sample), most_stops=1).mismatches().values():
        what = mismatch.stop.reason if mismatch.stop else ", ".join(mismatch.differences)
        return f"Icarus does otherwise: {what}"
    return None
