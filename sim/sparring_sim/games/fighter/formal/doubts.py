"""Whether what is proved of a design's gates may be said of its Verilog."""

from collections.abc import Sequence

import numpy as np

from sparring_sim.backends.lanes import gates_of
from sparring_sim.circuit.miter import reference_model
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.hazards import hazards
from sparring_sim.dut.ports import Words
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.lockstep.predictors import CircuitModel
from sparring_sim.search.stimulus import probes, random_episodes
from sparring_sim.testbench.testbench import Testbench

_RANDOM_CLOCKS, _LONGEST = 1500, 200


def doubt(bench: Testbench, settings: Settings, episodes: Sequence[Words]) -> str | None:
    """Why not, if there is a reason.

    The sample holds Icarus to the gates and not to the model, so a design that breaks one rule
    can still be said to keep the others. It includes `episodes`.
    """
    design, interface = bench.design, bench.interface
    for hazard in hazards(design):
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    rng = np.random.default_rng(1)
    sample = [
        *episodes,
        *random_episodes(interface, rng, _RANDOM_CLOCKS, _LONGEST),
        *probes(interface, rng, _RANDOM_CLOCKS),
    ]
    gates = reference_model(gates_of(design, design.unit, interface), interface)
    lockstep = Lockstep(bench, settings, "icarus", CircuitModel(gates, interface, ()))
    for mismatch in lockstep.compare(Episodes.of(sample), most_stops=1).mismatches().values():
        what = mismatch.stop.reason if mismatch.stop else ", ".join(mismatch.differences)
        return f"Icarus does otherwise: {what}"
    return None
