"""The design as gates, played on hundreds of bit-parallel lanes at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Unit
from sparring_sim.frontend.synthesis import Unsynthesizable, synthesize
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.assertions import ASSERTION, ASSUMES, FAILS
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import FLOATS, on_the_bench, with_after_edge
from sparring_sim.ir.ports import any_bit, row_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.front_end import check_ports
from sparring_sim.simulators.lanes.rows import RowPlayer, row_of_outputs
from sparring_sim.simulators.samples import Samples, Signals, Stop, stop_message
from sparring_sim.simulators.sessions import Sample, Session, Stopped
from sparring_sim.support.errors import InputError


def gates_of(design: Design, unit: Unit, interface: Interface) -> Circuit:
    """One view of the design, on the bench. Raises Unsynthesizable."""
    check_ports(design, interface)
    gates = synthesize(unit, design.top, parameters=design.parameters, clocks=interface.clocks)
    if not design.assumptions:  # A design must not assume anything by printing our own message.
        gates.outputs = {
            n: w for n, w in gates.outputs.items() if not n.startswith(FAILS + ASSUMES)
        }
    if unit is not design.unit:  # An assertion is named by its line, which must be the same.
        gates.outputs = {unit.as_numbered_in(design.unit, n): w for n, w in gates.outputs.items()}
    circuit = on_the_bench(gates, interface)
    return circuit.keeping(circuit.outputs) if unit.assertions else circuit


class LanesBackend(Backend):
    """X is some value or other here, so what this finds is replayed on Icarus."""

    name = "lanes"
    cycles_per_second = 20_000_000
    is_fast = sees_z = True
    power_on_cycles = 1
    seed = 0
    """Draws the values of X."""
    selection = 0
    """Bits that a session adds to every row, for a circuit with inputs beyond the interface's."""

    def __init__(self, job: Job, circuit: Circuit | None = None) -> None:
        super().__init__(job)
        interface = job.interface
        try:
            self.circuit = circuit or gates_of(job.design, job.design.unit, interface)
        except Unsynthesizable as reason:
            raise InputError(f"lanes cannot take it: {reason}; use --backend icarus") from None
        late = [side + name for side in ("", FLOATS) for name in interface.sampled_after]
        whole, rows = with_after_edge(self.circuit, late, interface.pulse), dict[str, list[int]]()
        for moment in ("", "after:"):  # Z is an unknown bit whose value is 1.
            values, floats = (
                row_of_outputs(whole, interface.outputs, moment + s) for s in ("", FLOATS)
            )
            rows |= {moment: [*map(whole.aig.or_, values, floats)], moment + FLOATS: floats}
        self._can_float = any(name.startswith(FLOATS) for name in whole.outputs)
        failures = [name for name in whole.outputs if name.startswith(FAILS)]
        self._reasons = [job.design.unit.explain(name.removeprefix(FAILS)) for name in failures]
        rows[FAILS] = [*(whole.outputs[name][0] for name in failures), *whole.outputs[ASSERTION]]
        self._player = RowPlayer(whole, rows)

    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        rows, _ = self._player.play(sequences, self.seed)
        before, late = (
            Signals(rows[moment], rows[moment + FLOATS] if self._can_float else None, sees_z=True)
            for moment in ("", "after:")
        )
        after = late if self.job.interface.sampled_after else None
        cycles, stops = sequences.firsts(any_bit(rows[FAILS])), {}
        for sequence in map(int, np.flatnonzero(cycles)):
            failed = row_of(rows[FAILS][sequences.starts[sequence] + cycles[sequence] - 1])
            stops[sequence] = Stop(int(cycles[sequence]), self._reason(failed))
        return Samples(before, after, stops)

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._player.stepping(self.seed) as step:
            yield _Session(step, self.selection, self._reason)

    def _reason(self, failed: int) -> str:
        reasons = [*self._reasons, "an assertion of its own failed"]
        reason = next(text for bit, text in enumerate(reasons) if failed >> bit & 1)
        return stop_message(reason)


class _Session(Session):
    def __init__(
        self,
        step: Callable[[int, int, bool], list[int]],
        selection: int,
        reason: Callable[[int], str],
    ) -> None:
        self._step, self._selection, self._reason, self._cycle = step, selection, reason, 0

    def power_on(self) -> None:
        self._cycle = 0

    def step(self, row: int, has_edge: bool = True) -> Sample:
        before, floats, after, floats_after, has_failed = self._step(
            row | self._selection, self._cycle, has_edge
        )
        if has_edge and has_failed:
            raise Stopped(self._reason(has_failed))
        self._cycle += has_edge
        return before, floats, after, floats_after
