"""The time from an edit to a verdict, and the rate of search, beside those of the last release.

The release is taken from git and set up in build/, once. The two then run in turns.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.backends import baseline_rate
from bench.measuring import PROGRAM, ROOT, sparring
from sparring_cli.bundled.hardware import bundled_targets
from sparring_sim.report.text import show, table
from sparring_sim.support.console import notice, out
from sparring_sim.testbench.description import Changes

RELEASE = "c1840c7"
TURNS = 2
GAME, FIFO = ROOT / "tests/sim/designs/game.v", ROOT / "docs/examples/fifo.py"
SEARCH = ["regress", "--game", "fighter", "--jobs", "1", "--cycles", "1000000000"]
LEAST_RATIO, AIMED_RATIO = 8000, 15000


class Wait(NamedTuple):
    label: str
    arguments: Sequence[str | Path]
    verdict: str
    least: int
    """How many times faster than the release it has to be."""
    aim: int


WAITS = [
    Wait("a failure of a hand-written game_top", [GAME, "-DCREDIT_LOOP"], "failed", 3, 7),
    Wait("its proof", [GAME], "proved", 3, 10),
    Wait("the example FIFO's proof", ["--bench", FIFO], "proved", 2, 3),
]


def released_program() -> Path:
    folder = ROOT / "build" / f"release-{RELEASE}"
    if not (folder / "Makefile").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE)
        if archive.returncode:
            raise SystemExit(f"This needs the commit {RELEASE}. Get it: git fetch --unshallow")
        subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    subprocess.run([sys.executable, "scripts/bootstrap.py"], cwd=folder, check=True)
    return folder / ".venv/bin/sparring"


def install_tools(program: Path, scratch: Path) -> None:
    """These two commands build each tool that the measured ones need."""
    for arguments in (["run", "--game", "fighter"], ["check", "--bench", str(FIFO)]):
        subprocess.run([program, *arguments], cwd=scratch, check=True, capture_output=True)


def seconds_row(wait: Wait, programs: Sequence[Path]) -> list[str]:
    notice(f"Timing {wait.label}...")
    turns = [
        [sparring("check", *wait.arguments, verdicts=[wait.verdict], program=p) for p in programs]
        for _ in range(TURNS)
    ]
    then, now = (min(run.seconds for run in runs) for runs in zip(*turns, strict=True))
    figures = f"{then:.1f} s", f"{now:.1f} s", f"{then / now:.1f}", str(wait.least), str(wait.aim)
    return [wait.label, *figures, "" if then / now >= wait.least else "MISSED"]


def search_rate(program: Path) -> float:
    document = sparring(*SEARCH, verdicts=["tested"], program=program).document
    return float(document["games"]["fighter"]["amount"] / document["seconds"])


def search_row(programs: Sequence[Path], scratch: Path) -> list[str]:
    notice("Timing the search...")
    (game,) = bundled_targets(["fighter"], Changes()).benches
    cocotb = max(baseline_rate(game, scratch) for _ in range(TURNS))
    turns = [[search_rate(program) for program in programs] for _ in range(TURNS)]
    then, now = (max(rates) / cocotb for rates in zip(*turns, strict=True))
    figures = f"{then:,.0f}", f"{now:,.0f}", f"{now / then:.1f}"
    targets = f"{LEAST_RATIO:,}", f"{AIMED_RATIO:,}", "" if now >= LEAST_RATIO else "MISSED"
    return ["game_top on one core, over per-cycle cocotb", *figures, *targets]


def main() -> None:
    programs = released_program(), PROGRAM
    with tempfile.TemporaryDirectory() as name:
        for program in programs:
            install_tools(program, Path(name))
        rows = [*(seconds_row(wait, programs) for wait in WAITS), search_row(programs, Path(name))]
    show(out, table(["", RELEASE, "now", "times faster", "at least", "aim", ""], rows))


if __name__ == "__main__":
    main()
