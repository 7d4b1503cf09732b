"""Measurements that the benchmarks share: a run of the command, and a cocotb test on Icarus."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from cocotb_tools import config

from sparring_sim.report.text import show, table
from sparring_sim.simulators.cocotb_host import cocotb_environment
from sparring_sim.support.cache import cache_root
from sparring_sim.support.console import notice, out
from sparring_sim.support.tools import icarus

ROOT = Path(__file__).parents[1]
DESIGNS = ROOT / "bench/designs"
PROGRAM = Path(sys.executable).with_name("sparring")
COLD = ("verdicts", "traces", "synthesis", "lowered", "gates")
"""The kinds of cache entry that start empty. Tools and compiled simulators stay."""
PERIOD_NS = 10
"""The period of the clock that a cocotb test drives, by which its cycles are counted."""


class Finished(NamedTuple):
    document: dict[str, Any]
    seconds: float
    processor_seconds: float
    megabytes: float
    """The peak resident memory of its largest process, be that a job or a tool."""


def sparring(*arguments: str | Path, verdicts: Sequence[str], program: Path = PROGRAM) -> Finished:
    """Run the command with nothing remembered of the design. It must give one of `verdicts`."""
    with _scratch() as scratch, (scratch / "stderr").open("w+") as stderr:
        (cache := scratch / "cache").mkdir()
        for kind in cache_root().iterdir():
            if kind.name not in COLD:
                (cache / kind.name).symlink_to(kind)
        started = time.perf_counter()
        with subprocess.Popen(
            [program, *arguments, "--json"],
            cwd=scratch,
            env={**os.environ, "SPARRING_CACHE": str(cache)},
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as process:
            assert process.stdout
            document = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        if document["verdict"] not in verdicts:
            stderr.seek(0)
            raise SystemExit(f"The verdict is not {' or '.join(verdicts)}:\n{stderr.read()}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Finished(document, seconds, usage.ru_utime + usage.ru_stime, megabytes)


def cocotb_rate(verilog: str, top: str) -> float:
    """Cycles a second of the cocotb test `top` in NAME_cocotb.py, beside NAME.v in `DESIGNS`.

    Only the test is timed, and not the simulator's start.
    """
    source = DESIGNS / verilog
    environment = cocotb_environment(top, f"bench.designs.{source.stem}_cocotb")
    environment["COCOTB_TEST_FILTER"] = rf"\.{top}$"
    with _scratch() as scratch:
        (scratch / "options.f").write_text("+timescale+1ns/1ps\n")
        build = [icarus().iverilog, "-g2012", "-f", "options.f", "-s", top, "-o", "sim"]
        subprocess.run([*map(str, build), source], cwd=scratch, check=True)
        run = [icarus().vvp, "-n", "-m", config.lib_entry("vpi", "icarus"), "sim"]
        done = subprocess.run(run, cwd=scratch, env=environment, capture_output=True, text=True)
        (case,) = ElementTree.parse(scratch / "results.xml").iter("testcase")
    if any(each.tag in ("failure", "error", "skipped") for each in case):
        raise SystemExit(f"The cocotb test of {top} did not pass:\n{done.stdout}")
    properties = {each.get("name"): each.attrib["value"] for each in case.iter("property")}
    return float(properties["sim_time_duration"]) / PERIOD_NS / float(case.attrib["time"])


class Proof(NamedTuple):
    """A row for the time from `sparring check` to its verdict."""

    label: str
    arguments: Sequence[str | Path]
    most: int
    """Seconds, as is `aim`."""
    aim: int | None = None
    verdict: str = "proved"


def show_proofs(proofs: Sequence[Proof]) -> None:
    rows = []
    for proof in proofs:
        notice(f"Timing {proof.label}...")
        done = sparring("check", *proof.arguments, verdicts=(proof.verdict, "tested"))
        verdict = done.document["verdict"]
        is_met = verdict == proof.verdict and done.seconds <= proof.most
        figures = f"{done.seconds:.1f}", f"{done.processor_seconds:.1f}", f"{done.megabytes:.0f}"
        targets = str(proof.most), str(proof.aim or ""), "" if is_met else "MISSED"
        rows.append([proof.label, verdict, *figures, *targets])
    headings = ["proof", "verdict", "seconds", "CPU seconds", "MB", "at most", "aim", ""]
    show(out, table(headings, rows))


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)
