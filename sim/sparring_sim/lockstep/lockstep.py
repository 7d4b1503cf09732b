"""A design on some simulator, in step with some form of its model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sparring_sim.backends import DEFAULT_TIMEOUT, backend_named
from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.dut.design import Design
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Words, rows_of
from sparring_sim.lockstep.closed_loop import ClosedLoop, Directed
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected, Predictor
from sparring_sim.lockstep.predictors import ReferenceModel
from sparring_sim.lockstep.settling import Settling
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
    """Idle clocks that the design gets after each input; 0 compares every output exactly."""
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
        """With no `predictor`, the model is the judge's: CPython, or the reference on Icarus."""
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
        self.predictor = predictor or _judge(bench, settings)
        self.loop = ClosedLoop(bench.golden, self.backend) if bench.golden.plan else None

    @property
    def stretch(self) -> int:
        return self.settling.stretch if self.settling else 1

    @property
    def clocks_per_second(self) -> int:
        model = self.loop or self.predictor
        return min(self.backend.clocks_per_second // self.stretch, model.clocks_per_second)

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
        episodes: Episodes,
        expected: Expected | None = None,
        *,
        covering: bool = False,
        most_stops: int = MOST_STOPS,
        drafting: bool = False,
        draining: bool = False,
    ) -> Comparison:
        """The last two let agents change the episodes, as `ClosedLoop.play` says."""
        if self.loop and not expected:
            rows = map(rows_of, episodes)
            episodes, expected = self.loop.play(rows, covering, drafting, draining, most_stops)
            if isinstance(self.predictor, ReferenceModel) and expected.driven is not None:
                self.predictor.added_to(expected, Episodes(expected.driven, episodes.starts))
        samples = expected and expected.samples
        samples = samples or self.backend.run(self._stretched(episodes), most_stops)
        expected = expected or self.predictor.predict(episodes, covering)
        if unjudged := self.bench.unjudged:
            layout = self.bench.interface.outputs
            expected.judge_only(~layout.array([layout.mask(unjudged)]))
        settled = None
        if self.settling:
            samples, settled = self.settling.folded(episodes, expected, samples)
        return Comparison(self.bench.interface, episodes, expected, samples, settled)

    def direct(self, sequences: Sequence[Directed] | None = None) -> Comparison | None:
        """Play directed test sequences, by default the agents' own. None if nothing was played."""
        played = self.loop and self.loop.direct(sequences)
        return self.compare(*played) if played and len(played[0]) else None

    def record(self, episode: Words, waveform: Path) -> Path:
        """Gives where it was saved, which is a numbered name if `waveform` is the user's file."""
        waveform = free_name(waveform)
        waveform.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.backend.record(self._stretched(Episodes.of([episode])).inputs, waveform)
        finally:
            record_output(waveform)
        return waveform

    def _stretched(self, episodes: Episodes) -> Episodes:
        return self.settling.stretched(episodes) if self.settling else episodes


def _judge(bench: Testbench, settings: Settings) -> Predictor:
    model = PythonModel(bench.golden, bench.interface)
    if not bench.reference:
        return model
    return ReferenceModel(backend_named("icarus")(settings.job(bench, bench.reference)), model)
