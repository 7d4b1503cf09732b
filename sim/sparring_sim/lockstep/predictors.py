"""The other sources of expected values: a model's circuit, and reference RTL on a simulator."""

from collections.abc import Iterable, Sequence

import numpy as np

from sparring_sim.backends.base import Backend
from sparring_sim.backends.samples import Signals
from sparring_sim.circuit.aig import FALSE, TRUE, Circuit
from sparring_sim.circuit.miter import with_after_edge
from sparring_sim.circuit.rows import RowPlayer, row_of_outputs
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Interface
from sparring_sim.dut.ports import Words
from sparring_sim.lockstep.comparison import MODEL_FAULT
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected, Wanted, judged_until
from sparring_sim.support.errors import InputError


class CircuitModel:
    """Fast, and no judge: what it finds is replayed on CPython."""

    clocks_per_second = 20_000_000

    def __init__(self, model: Circuit, interface: Interface, points: Sequence[str]) -> None:
        self._points, self._has_after = points, bool(interface.sampled_after)
        later = [f"{side}:{name}" for name in interface.sampled_after for side in ("model", "care")]
        whole = with_after_edge(model, later, interface.pulse)
        sides = ("model:", "care:", "after:model:", "after:care:")
        rows = {side: row_of_outputs(whole, interface.outputs, side) for side in sides}

        def bit(name: str, otherwise: int = FALSE) -> int:
            return whole.outputs.get(name, [otherwise])[0]

        trouble = [bit("assume", TRUE) ^ 1, bit("raises"), bit("overflow:model")]
        self._player = RowPlayer(whole, {**rows, "trouble": trouble})
        trouble = [trouble[0], whole.aig.or_(trouble[1], bit("raises:coverage")), trouble[2]]
        self._covering = RowPlayer(
            whole, {**rows, "trouble": trouble}, [f"cover:{p}" for p in points]
        )

    def predict(self, episodes: Episodes, covering: bool = False) -> Expected:
        rows, counts = (self._covering if covering else self._player).play(episodes)
        expected = Expected(Wanted(rows["model:"], rows["care:"]))
        if self._has_after:
            expected.after = Wanted(rows["after:model:"], rows["after:care:"])
        expected.hits.update(dict(zip(self._points, counts.tolist(), strict=False)))
        trouble, ends = rows["trouble"][:, 0], {}
        firsts = episodes.firsts(trouble != 0)
        for episode in np.flatnonzero(firsts).tolist():
            clock = ends[episode] = int(firsts[episode])
            kind = int(trouble[episodes.starts[episode] + clock - 1])
            if kind & 1:
                expected.illegal[episode] = clock
            elif kind & 2:
                expected.faults[episode] = clock, MODEL_FAULT
            else:
                expected.overflows[episode] = clock
        judged_until(expected, episodes, ends)
        return expected


class ReferenceModel:
    """Reference RTL on a four-state simulator. Its X is not judged, and its Z must be Z."""

    def __init__(self, backend: Backend, hooks: PythonModel) -> None:
        self._backend, self._hooks = backend, hooks
        self.clocks_per_second = backend.clocks_per_second // 2  # the design needs the rest

    def predict(self, episodes: Episodes, covering: bool = False) -> Expected:
        return self.added_to(self._hooks.predict(episodes, covering), episodes)

    def added_to(self, expected: Expected, episodes: Episodes) -> Expected:
        """What the bench's hooks said of these episodes, with the reference's outputs."""
        expected.checked = -1
        shown, interface = self._backend.run(episodes, most_stops=1), self._backend.job.interface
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
            is_running = episodes.inputs[:, :1] & np.uint64(interface.reset_bit) == 0
            expected.judge_only(is_running * ~np.uint64(0))
        faults = {episode: clock for episode, (clock, _) in expected.faults.items()}
        judged_until(expected, episodes, expected.illegal | faults)
        return expected
