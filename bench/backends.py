"""Cycles a second of each backend, end to end, over per-cycle cocotb in the same run."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparring_cli.bundled.hardware import bundled_targets
from sparring_sim.check.loading import load_bench
from sparring_sim.check.pipeline import regress
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.text import show, table
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import LONGEST_SEQUENCE, Slice
from sparring_sim.search.stimulus import random_sequences
from sparring_sim.simulators.icarus import IcarusBackend
from sparring_sim.support.console import notice, out
from sparring_sim.support.workers import cores
from sparring_sim.testbench.description import Changes, prepare
from sparring_sim.testbench.testbench import Testbench

ROOT = Path(__file__).parents[1]
REPEATS = 2
BASELINE_CYCLES = 30_000


class Run(NamedTuple):
    label: str
    bench: Testbench
    backend: str
    jobs: int
    cycles: int
    least: int | None = None
    """The ratio that the project holds it to."""


def untraced(make: Callable[[], Any]) -> Callable[[], Any]:
    """The same model at the same speed, but one that the tracer refuses."""

    def made() -> Any:
        model = make()
        model.born = time.time()
        return model

    return made


def runs() -> Iterator[Run]:
    (game,) = bundled_targets(["fighter"], Changes()).benches
    game = replace(game, must_cover_from=None)
    described = load_bench(str(ROOT / "docs/examples/fifo.py"))
    fifo = prepare(described, Changes())
    on_cpython = prepare(replace(described, model=untraced(described.model)), Changes())
    yield Run("game_top", game, "icarus", 1, 30_000)
    yield Run("game_top", game, "verilator", 1, 30_000)
    yield Run("game_top", game, "amaranth", 1, 12_000)
    yield Run("game_top", game, "batch", 1, 24_000_000)
    yield Run("game_top", game, "batch", cores(), 24_000_000 * cores())
    yield Run("game_top", game, "lanes", 1, 1_000_000_000, 8000)
    yield Run("game_top", game, "lanes", cores(), 1_000_000_000 * cores())
    yield Run("fifo", fifo, "lanes", 1, 2_000_000_000, 5000)
    yield Run("fifo, model on CPython", on_cpython, "lanes", 1, 6_000_000, 20)


def end_to_end(run: Run, scratch: Path) -> float:
    """Stimulus, model, RTL, comparison, coverage and the four-state sample; not the build."""
    request = Request(
        Targets.of(run.bench), Settings(scratch, run.backend), 1, run.cycles, jobs=run.jobs
    )
    outcome = regress(request)
    if not outcome.passed:
        raise SystemExit(f"{run.label} did not pass on {run.backend}; its speed means nothing")
    notes = [note for bench in outcome.benches.values() for note in bench.notes]
    if any("CPython" in note for note in notes) != ("CPython" in run.label):
        raise SystemExit(f"{run.label} did not run as it is labelled: {notes}")
    return outcome.cycles / outcome.seconds


def baseline_rate(bench: Testbench, scratch: Path) -> float:
    """Per-cycle cocotb at its best: one unbroken sequence, no start-up, no model, no comparison."""
    settings = Settings(scratch, "lanes")
    search = Engine(bench, settings).prepare()
    piece = Slice(bench.name, (1, 0, 0), BASELINE_CYCLES)
    sequences = search and search.stimulus(piece, 200)
    inputs = (
        sequences
        or random_sequences(bench.interface, np.random.default_rng(1), piece.size, LONGEST_SEQUENCE)
    ).inputs
    backend = IcarusBackend(settings.job(bench))

    def seconds(cycles: int) -> float:
        started = time.perf_counter()
        backend.run(Sequences.of([inputs[:cycles]]))
        return time.perf_counter() - started

    return len(inputs) / (seconds(len(inputs)) - seconds(1))


def main() -> None:
    planned = list(runs())
    benches = {
        run.bench.module: run.bench for run in reversed(planned) if "CPython" not in run.label
    }
    baselines, rates = dict.fromkeys(benches, 0.0), [0.0] * len(planned)
    with tempfile.TemporaryDirectory() as name:
        # In turns, so that a busy spell of the machine does not fall on one backend alone.
        for _ in range(REPEATS):
            notice("Timing each backend...")
            for module, bench in benches.items():
                baselines[module] = max(baselines[module], baseline_rate(bench, Path(name)))
            rates = [
                max(rate, end_to_end(run, Path(name)))
                for run, rate in zip(planned, rates, strict=True)
            ]
        rows = [
            [module, "per-cycle cocotb on Icarus", "1", f"{rate:,.0f}", "1", ""]
            for module, rate in baselines.items()
        ]
        for run, rate in zip(planned, rates, strict=True):
            ratio = f"{rate / baselines[run.bench.module]:,.1f}"
            rows.append(
                [run.label, run.backend, str(run.jobs), f"{rate:,.0f}", ratio, f"{run.least or ''}"]
            )
        rows.sort(key=lambda row: row[0].startswith("fifo"))
        show(
            out, table(["design", "backend", "cores", "cycles a second", "ratio", "at least"], rows)
        )


if __name__ == "__main__":
    main()
