"""The design as gates, played on hundreds of bit-parallel lanes at once."""

import re
from dataclasses import replace

import numpy as np

from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.front_end import check_ports
from sparring_sim.backends.samples import Samples, Signals, Stop
from sparring_sim.circuit.aig import Circuit
from sparring_sim.circuit.miter import ASSERTION, on_the_bench, with_after_edge
from sparring_sim.circuit.rows import RowPlayer, row_of_outputs
from sparring_sim.circuit.synthesis import Unsynthesizable, synthesize
from sparring_sim.dut.design import Design
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Interface, Pin
from sparring_sim.dut.ports import Port
from sparring_sim.dut.sources import Unit
from sparring_sim.support.errors import InputError

_STOP = "the simulation ended early: an assertion of its own failed, or it called $finish"


def with_harmless_errors(unit: Unit) -> Unit:
    """As on the simulators, $error alone fails nothing."""
    return replace(unit, text=re.sub(r"\$error\b", "$display", unit.text))


def gates_of(design: Design, unit: Unit, interface: Interface) -> Circuit:
    """One reading of the design, on the bench. Raises Unsynthesizable."""
    clock = interface.clock
    gates = synthesize(
        with_harmless_errors(unit), design.top, parameters=design.parameters, clock=clock
    )
    pins = {clock: Pin("input", Port(clock))} if clock else {}
    pins |= {port.name: Pin("input", port) for port in gates.input_layout}
    pins |= {port.name: Pin("output", port) for port in gates.output_layout}
    check_ports(design, interface, pins)
    return on_the_bench(gates, interface)


class LanesBackend(Backend):
    """X is some value or other here, so what this finds is replayed on Icarus."""

    name = "lanes"
    clocks_per_second = 20_000_000
    is_fast = True
    power_on_clocks = 1
    seed = 0
    """Draws the values of X."""

    def __init__(self, job: Job, circuit: Circuit | None = None) -> None:
        super().__init__(job)
        interface = job.interface
        try:
            self.circuit = circuit or gates_of(job.design, job.design.unit, interface)
        except Unsynthesizable as reason:
            raise InputError(f"lanes cannot take it: {reason}; use --backend icarus") from None
        whole = with_after_edge(self.circuit, interface.sampled_after, interface.pulse)
        rows = {
            moment: row_of_outputs(whole, interface.outputs, prefix)
            for moment, prefix in (("before", ""), ("after", "after:"))
        }
        self._player = RowPlayer(whole, {**rows, ASSERTION: whole.outputs[ASSERTION]})

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        rows, _ = self._player.play(episodes, self.seed)
        after = Signals(rows["after"]) if self.job.interface.sampled_after else None
        clocks = episodes.firsts(rows[ASSERTION][:, 0] != 0)
        stops = {
            int(episode): Stop(int(clocks[episode]), _STOP) for episode in np.flatnonzero(clocks)
        }
        return Samples(Signals(rows["before"]), after, stops)
