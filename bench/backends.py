"""Clocks a second of each backend on `game_top`, end to end, against the bare Verilator loop."""

import mmap
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sparring_sim.backends.batch import BatchBackend
from sparring_sim.backends.exchange import Exchange
from sparring_sim.console import notice, out
from sparring_sim.design import Design
from sparring_sim.episodes import Episodes
from sparring_sim.games import game_named
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Expected
from sparring_sim.options import cores
from sparring_sim.regression.driver import Request, regress
from sparring_sim.regression.plan import LARGEST_SLICE_CLOCKS
from sparring_sim.reports.text import show, table
from sparring_sim.target import Target

T = TypeVar("T")

REPEATS = 3
BASELINE_CLOCKS = 30_000
RUNS = (
    ("icarus", 1, 30_000),
    ("verilator", 1, 30_000),
    ("amaranth", 1, 12_000),
    ("batch", 1, 12_000_000),
    ("batch", cores(), 12_000_000 * cores()),
)
"""Backend, jobs and clocks."""


def end_to_end(game: HardwareGame[Any], target: Target, jobs: int, clocks: int) -> float:
    outcome = regress(Request(target, [game], clocks=clocks, jobs=jobs))
    if not outcome.passed:
        raise SystemExit(
            f"the regression on {target.backend} did not pass; its speed means nothing"
        )
    return outcome.cycles / outcome.seconds


def baseline_rate(game: HardwareGame[Any], target: Target) -> float:
    """Per-clock cocotb at its best: one unbroken episode, with no start-up and no comparison."""
    backend = target.build(game).backend
    block = game.stimulate(np.random.default_rng(1), BASELINE_CLOCKS // game.episode_clocks)
    inputs = Expected.of_block(block).episodes.inputs

    def seconds(clocks: int) -> float:
        started = time.perf_counter()
        backend.run(Episodes.of([inputs[:clocks]]))
        return time.perf_counter() - started

    return len(inputs) / (seconds(len(inputs)) - seconds(1))


def time_each(game: HardwareGame[Any], scratch: Path) -> list[tuple[str, int, float]]:
    notice("Timing each backend...")
    baseline = baseline_rate(game, Target("icarus", Design(), scratch))
    return [("per-clock cocotb on Icarus (baseline)", 1, baseline)] + [
        (name, jobs, end_to_end(game, Target(name, Design(), scratch), jobs, clocks))
        for name, jobs, clocks in RUNS
    ]


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def stages(game: HardwareGame[Any], target: Target) -> tuple[float, dict[str, float]]:
    """Nanoseconds of CPU a clock: in the bare loop, and in each stage of one batch slice."""
    lockstep = target.build(game)
    backend, lanes = lockstep.backend, LARGEST_SLICE_CLOCKS // game.episode_clocks
    assert isinstance(backend, BatchBackend)
    clocks = lanes * game.episode_clocks

    def best(work: Callable[[], T]) -> tuple[float, T]:
        times = []
        for _ in range(REPEATS):
            started = cpu_seconds()
            value = work()
            times.append(cpu_seconds() - started)
        return min(times) / clocks * 1e9, value

    stimulus, block = best(lambda: game.stimulate(np.random.default_rng(1), lanes))
    layout, expected = best(lambda: Expected.of_block(block))
    simulation, samples = best(lambda: backend.run(expected.episodes))
    comparison, _ = best(lambda: lockstep.compare(expected, samples))
    exchange = Exchange(game.module, clocks, mmap.mmap(-1, Exchange.size(game.module, clocks)))
    bare, _ = best(lambda: backend.loop(expected.episodes, 0, exchange))
    return bare, {
        "bare Verilator loop": bare,
        "its child process and shared memory": simulation - bare,
        "stimulus, golden model and coverage": stimulus,
        "laying lanes end to end": layout,
        "comparison": comparison,
    }


def main() -> None:
    game = game_named("fighter")
    assert isinstance(game, HardwareGame)
    with tempfile.TemporaryDirectory() as scratch:
        # In turns, so that a busy spell of the machine does not fall on one backend alone.
        rounds = [time_each(game, Path(scratch)) for _ in range(REPEATS)]
        bare, costs = stages(game, Target("batch", Design(), Path(scratch)))
    rates = [max(tries) for tries in zip(*rounds, strict=True)]
    baseline = rates[0][2]
    rates.append(("bare Verilator loop (ceiling)", 1, 1e9 / bare))
    rows = [
        [name, str(jobs), f"{rate:,.0f}", f"{rate / baseline:,.1f}"] for name, jobs, rate in rates
    ]
    show(out, table(["backend", "cores", "clocks a second", "ratio"], rows))
    out.print()
    rows = [
        [stage, f"{cost:.0f}", f"{cost / sum(costs.values()):.0%}"] for stage, cost in costs.items()
    ]
    show(out, table(["where batch spends a clock", "ns", "share"], rows))


if __name__ == "__main__":
    main()
