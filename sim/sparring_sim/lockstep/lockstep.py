"""A design on some simulator, in step with some form of its model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sparring_sim.frontend.design import Design
from sparring_sim.ir.conditioning import conditioned
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.assumptions import assumptions_of
from sparring_sim.lockstep.closed_loop import ClosedLoop
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected, Predictor
from sparring_sim.lockstep.predictors import ReferenceModel
from sparring_sim.lockstep.sequencer import Directed
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.simulators import DEFAULT_TIMEOUT, backend_named
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.samples import Samples, Signals
from sparring_sim.support.outputs import free_name, record_output
from sparring_sim.support.workers import side_by_side
from sparring_sim.testbench.testbench import Testbench
from sparring_sim.testbench.transactor import Transactor

_WORTH_A_FORK = 500
"""From so many cycles, Icarus runs beside the model and not before it."""
_EXCUSED_STOPS = 8


@dataclass(frozen=True)
class Settings:
    """How benches are simulated."""

    out: Path
    """Folder for logs and waveforms."""
    backend: str | None = None
    """None lets the command choose."""
    timeout: float = DEFAULT_TIMEOUT
    is_trusted: bool = True
    """If not, the Verilog is never compiled to native code, as Verilator would."""

    def log(self, bench: Testbench) -> Path:
        return free_name(self.out / f"{bench.module}.log")

    def job(self, bench: Testbench, design: Design | None = None) -> Job:
        self.out.mkdir(parents=True, exist_ok=True)
        (log := self.log(bench)).touch()
        record_output(log, growing=True)
        return Job(design or bench.design, bench.interface, log, self.timeout)


class Lockstep:
    def __init__(
        self,
        bench: Testbench,
        settings: Settings,
        backend: Backend | str,
        predictor: Predictor | None = None,
    ) -> None:
        """With no `predictor`, a model runs on CPython, and reference RTL on Icarus."""
        self.bench, self.settings = bench, settings
        self.backend = (
            backend_named(backend)(settings.job(bench)) if isinstance(backend, str) else backend
        )
        self.predictor = predictor or _reference_sim(bench, settings)
        self.assumptions = assumptions_of(bench)
        self.loop = ClosedLoop(bench.golden, self.backend) if bench.golden.plan else None

    @property
    def stretch(self) -> int:
        return self.bench.transactor.stretch if self.bench.transactor else 1

    @property
    def cycles_per_second(self) -> int:
        model = self.loop or self.predictor
        return min(self.backend.cycles_per_second // self.stretch, model.cycles_per_second)

    @property
    def against(self) -> str:
        """What a pass means."""
        relaxed = f"; {self.bench.transactor.summary}" if self.bench.transactor else ""
        return f"RTL: {self.bench.module} on {self.backend.name}{relaxed}"

    @property
    def replay_options(self) -> list[str]:
        """The options with which `sparring run` checks the same thing."""
        return ["--backend", self.backend.name, *self.bench.options]

    def compare(
        self,
        sequences: Sequences,
        expected: Expected | None = None,
        *,
        covering: bool = False,
        most_stops: int = MOST_STOPS,
        constraining: bool = False,
        draining: bool = False,
    ) -> Comparison:
        """The last two let agents change the sequences, as `ClosedLoop.play` says."""
        if self.assumptions:  # An assertion may stop a sequence that has broken an assumption.
            most_stops = max(most_stops, _EXCUSED_STOPS)
        if self.loop and not expected:
            rows = map(rows_of, sequences)
            sequences, expected = self.loop.play(rows, covering, constraining, draining, most_stops)
            if isinstance(self.predictor, ReferenceModel) and expected.driven is not None:
                self.predictor.added_to(expected, Sequences(expected.driven, sequences.starts))
        elif not expected:
            sequences = conditioned(self.bench.interface, sequences)
        samples = expected and expected.samples
        if not expected and self.backend.is_four_state and len(sequences.inputs) >= _WORTH_A_FORK:
            samples, expected = side_by_side(
                partial(self.backend.run, self._stretched(sequences), most_stops),
                partial(self.predictor.predict, sequences, covering),
            )
        samples = samples or self.backend.run(self._stretched(sequences), most_stops)
        expected = expected or self.predictor.predict(sequences, covering)
        if unchecked := self.bench.unchecked:
            layout = self.bench.interface.outputs
            expected.check_only(~layout.array([layout.mask(unchecked)]))
        comparison = Comparison(self.bench.interface, sequences, expected, samples)
        if self.bench.transactor:
            comparison = _folded(comparison, self.bench.transactor)
        if self.assumptions and len(sequences):
            self.assumptions.excuse(comparison.driven, comparison.expected, comparison.samples)
        return comparison

    def direct(self, runs: Sequence[Directed | DirectedRun] | None = None) -> Comparison | None:
        """Play directed test sequences, by default the agents' own. None if nothing was played."""
        played = self.loop and self.loop.direct(runs)
        return self.compare(*played) if played and len(played[0]) else None

    def record(self, sequence: Words, waveform: Path) -> Path:
        """Gives where it was saved, which is a numbered name if `waveform` is the user's file."""
        waveform = free_name(waveform)
        waveform.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.backend.record(self._stretched(Sequences.of([sequence])).inputs, waveform)
        finally:
            record_output(waveform)
        return waveform

    def _stretched(self, sequences: Sequences) -> Sequences:
        if not (transactor := self.bench.transactor):
            return sequences
        return Sequences(transactor.stretched(sequences.inputs), sequences.starts * self.stretch)


def _folded(stretched: Comparison, transactor: Transactor) -> Comparison:
    expected, samples = stretched.expected, stretched.samples
    assert expected.after and samples.after
    before, after, moments = transactor.folded(
        stretched.sequences.inputs,
        (expected.before.values, *expected.after),
        (samples.before.values, samples.before.unknown),
        (samples.after.values, samples.after.unknown),
    )
    stops = {
        number: replace(stop, cycle=-(-stop.cycle // transactor.stretch))
        for number, stop in samples.stops.items()
    }
    samples = Samples(Signals(*before), Signals(*after), stops)
    return replace(stretched, samples=samples, moments=moments)


def _reference_sim(bench: Testbench, settings: Settings) -> Predictor:
    model = PythonModel(bench.golden, bench.interface)
    if not bench.reference:
        return model
    return ReferenceModel(backend_named("icarus")(settings.job(bench, bench.reference)), model)
