"""A design on some simulator, in step with some form of its model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sparring_sim.frontend.design import Design
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.closed_loop import ClosedLoop, Directed
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected, Predictor
from sparring_sim.lockstep.predictors import ReferenceModel
from sparring_sim.lockstep.settling import Settling
from sparring_sim.simulators import DEFAULT_TIMEOUT, backend_named
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import free_name, record_output
from sparring_sim.testbench.testbench import Testbench


@dataclass(frozen=True)
class Settings:
    """How benches are simulated."""

    out: Path
    """Folder for logs and waveforms."""
    backend: str | None = None
    """None lets the command choose."""
    settle: int = 0
    """Idle cycles that the design gets after each input; 0 compares every output exactly."""
    timeout: float = DEFAULT_TIMEOUT
    is_trusted: bool = True
    """If not, the Verilog is never compiled to native code, as Verilator would."""

    def suited_to(self, bench: Testbench) -> "Settings":
        return replace(self, settle=0) if bench.minor_part else self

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
        notation = bench.notation
        if settings.settle and (bench.golden.plan or not (notation.lasting or notation.awaited)):
            raise InputError(
                "--settle is for the fighting game; for a design that takes its time, use a Stream"
            )
        self.settling = Settling(settings.settle, bench.notation) if settings.settle else None
        self.backend = (
            backend_named(backend)(settings.job(bench)) if isinstance(backend, str) else backend
        )
        self.predictor = predictor or _reference_sim(bench, settings)
        self.loop = ClosedLoop(bench.golden, self.backend) if bench.golden.plan else None

    @property
    def stretch(self) -> int:
        return self.settling.stretch if self.settling else 1

    @property
    def cycles_per_second(self) -> int:
        model = self.loop or self.predictor
        return min(self.backend.cycles_per_second // self.stretch, model.cycles_per_second)

    @property
    def against(self) -> str:
        """What a pass means."""
        relaxed = (
            "lasting state only, no flag" if self.bench.notation.lasting else "answers may be late"
        )
        settled = f"; {relaxed} (--settle {self.settings.settle})" if self.settling else ""
        return f"RTL: {self.bench.module} on {self.backend.name}{settled}"

    @property
    def replay_options(self) -> list[str]:
        """With which `sparring run` checks the same thing."""
        settle = ["--settle", str(self.settings.settle)] if self.settling else []
        return ["--backend", self.backend.name, *settle, *self.bench.options]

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
        if self.loop and not expected:
            rows = map(rows_of, sequences)
            sequences, expected = self.loop.play(rows, covering, constraining, draining, most_stops)
            if isinstance(self.predictor, ReferenceModel) and expected.driven is not None:
                self.predictor.added_to(expected, Sequences(expected.driven, sequences.starts))
        samples = expected and expected.samples
        samples = samples or self.backend.run(self._stretched(sequences), most_stops)
        expected = expected or self.predictor.predict(sequences, covering)
        if unchecked := self.bench.unchecked:
            layout = self.bench.interface.outputs
            expected.check_only(~layout.array([layout.mask(unchecked)]))
        settled = None
        if self.settling:
            samples, settled = self.settling.folded(sequences, expected, samples)
        return Comparison(self.bench.interface, sequences, expected, samples, settled)

    def direct(self, sequences: Sequence[Directed] | None = None) -> Comparison | None:
        """Play directed test sequences, by default the agents' own. None if nothing was played."""
        played = self.loop and self.loop.direct(sequences)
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
        return self.settling.stretched(sequences) if self.settling else sequences


def _reference_sim(bench: Testbench, settings: Settings) -> Predictor:
    model = PythonModel(bench.golden, bench.interface)
    if not bench.reference:
        return model
    return ReferenceModel(backend_named("icarus")(settings.job(bench, bench.reference)), model)
