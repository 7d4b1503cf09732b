"""The other sources of expected values: a model's circuit, and reference RTL on a simulator."""

from collections.abc import Iterable, Sequence

import numpy as np

from sparring_sim.ir.aig import FALSE, TRUE, Circuit
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import with_after_edge
from sparring_sim.ir.ports import Words
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import MODEL_FAULT
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected, Wanted, checked_until
from sparring_sim.simulators.base import Backend
from sparring_sim.simulators.lanes.rows import RowPlayer, row_of_outputs
from sparring_sim.simulators.samples import Signals
from sparring_sim.support.errors import InputError

_ROLES = (Role.MODEL, Role.CARE, Role.FLOATS)


class CircuitModel:
    """The model as gates. It is fast, but what it finds is confirmed on CPython."""

    cycles_per_second = 20_000_000

    def __init__(self, model: Circuit, interface: Interface, points: Sequence[str]) -> None:
        self._points, self._has_after = points, bool(interface.sampled_after)
        later = [role.of(name) for name in interface.sampled_after for role in _ROLES]
        whole = with_after_edge(model, later, interface.pulse)
        sides = [moment + role for moment in ("", "after:") for role in _ROLES]
        self._can_float = bool(Role.FLOATS.among(model.outputs))
        rows = {side: row_of_outputs(whole, interface.outputs, side) for side in sides}

        def bit(name: str, otherwise: int = FALSE) -> int:
            return whole.outputs.get(name, [otherwise])[0]

        trouble = [bit(Flag.ASSUME, TRUE) ^ 1, bit(Flag.RAISES), bit(Flag.MODEL_OVERFLOW)]
        self._player = RowPlayer(whole, {**rows, "trouble": trouble})
        trouble = [trouble[0], whole.aig.or_(trouble[1], bit(Flag.COVERAGE_RAISES)), trouble[2]]
        self._covering = RowPlayer(
            whole, {**rows, "trouble": trouble}, [Role.COVER.of(p) for p in points]
        )

    def predict(self, sequences: Sequences, covering: bool = False) -> Expected:
        rows, counts = (self._covering if covering else self._player).play(sequences)
        expected = Expected(Wanted(rows[Role.MODEL], rows[Role.CARE]))
        if self._has_after:
            expected.after = Wanted(rows["after:" + Role.MODEL], rows["after:" + Role.CARE])
        if self._can_float:
            expected.floats_before = rows[Role.FLOATS]
            expected.floats_after = rows["after:" + Role.FLOATS] if self._has_after else None
        expected.hits.update(dict(zip(self._points, counts.tolist(), strict=False)))
        trouble, ends = rows["trouble"][:, 0], {}
        firsts = sequences.firsts(trouble != 0)
        for sequence in np.flatnonzero(firsts).tolist():
            cycle = ends[sequence] = int(firsts[sequence])
            kind = int(trouble[sequences.starts[sequence] + cycle - 1])
            if kind & 1:
                expected.illegal[sequence] = cycle
            elif kind & 2:
                expected.faults[sequence] = cycle, MODEL_FAULT
            else:
                expected.overflows[sequence] = cycle
        checked_until(expected, sequences, ends)
        return expected


class ReferenceModel:
    """Reference RTL on a four-state simulator. Its X is not checked, and its Z must be Z."""

    def __init__(self, backend: Backend, hooks: PythonModel) -> None:
        self._backend, self._hooks = backend, hooks
        self.cycles_per_second = backend.cycles_per_second // 2  # the design needs the rest

    def predict(self, sequences: Sequences, covering: bool = False) -> Expected:
        return self.added_to(self._hooks.predict(sequences, covering), sequences)

    def added_to(self, expected: Expected, sequences: Sequences) -> Expected:
        """What the bench's hooks said of these sequences, with the reference's outputs."""
        expected.checked = -1
        shown, interface = self._backend.run(sequences, most_stops=1), self._backend.job.interface
        for stop in shown.stops.values():
            raise InputError(f"{self._backend.job.design}: in the reference, {stop.reason}")
        layout = interface.outputs

        def wanted(signals: Signals, names: Iterable[str]) -> tuple[Wanted, Words]:
            assert signals.unknown is not None
            mask = layout.array([layout.mask(names)])
            floats = signals.unknown & signals.values & mask
            return Wanted(signals.values, ~signals.unknown & mask), floats

        expected.before, expected.floats_before = wanted(shown.before, layout.offsets)
        if shown.after:
            expected.after, expected.floats_after = wanted(shown.after, interface.sampled_after)
        if not interface.compares_in_reset:
            is_running = sequences.inputs[:, :1] & np.uint64(interface.reset_bit) == 0
            expected.check_only(is_running * ~np.uint64(0))
        faults = {sequence: cycle for sequence, (cycle, _) in expected.faults.items()}
        checked_until(expected, sequences, expected.illegal | faults)
        return expected
