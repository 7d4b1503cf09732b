"""Four proofs as a person waits for them: from the command to its verdict, with none remembered."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sparring_games.exports import exported
from sparring_sim.report.text import show, table
from sparring_sim.support.cache import cache_root
from sparring_sim.support.console import notice, out

ROOT = Path(__file__).parents[1]
COLD = ("verdicts", "traces", "synthesis")
"""The kinds of cache entry that start empty. Tools and compiled simulators stay."""
RARE_PRICES = "{Price0, Price1, Price2, Price3, Price4} == 50'h2d6f1c94a3b57"


class Task(NamedTuple):
    label: str
    files: list[str | Path]
    """And options, for `sparring check`."""
    verdict: str
    most: int
    signature: int | None = None


def replaced(file: Path, old: str, new: str) -> str:
    if old not in (text := file.read_text()):
        raise SystemExit(f"{file} no longer has '{old}'")
    return text.replace(old, new)


def tasks(scratch: Path) -> Iterator[Task]:
    yield Task("a hand-written game", [ROOT / "tests/sim/designs/game.v"], "proved", 90, 30)
    yield Task("our export against the Python model", [], "proved", 240, 60)

    examples = ROOT / "docs/examples"
    (scratch / "fifo.v").write_text((examples / "fifo.v").read_text())
    (scratch / "fifo.py").write_text(replaced(examples / "fifo.py", "4", "8"))
    yield Task("a ring FIFO, 8 x 8, against a deque", ["--bench", "fifo.py"], "proved", 60, 10)

    game_top, shop = exported()
    fault = replaced(
        game_top, "= p1_lacked | p2_lacked", f"= p1_lacked | p2_lacked | {RARE_PRICES}"
    )
    (scratch / "rare.v").write_text(fault)
    yield Task("a fault at one value of 50 input bits", ["rare.v", shop], "failed", 30)


def cold_cache(folder: Path) -> Path:
    folder.mkdir()
    for kind in cache_root().iterdir():
        if kind.name not in COLD:
            (folder / kind.name).symlink_to(kind)
    return folder


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(task: Task, scratch: Path, cache: Path) -> list[str]:
    notice(f"Timing {task.label}...")
    started, used = time.perf_counter(), processor_seconds()
    done = subprocess.run(
        [sys.executable, "-m", "sparring_cli", "check", *task.files, "--json"],
        cwd=scratch,
        env={**os.environ, "SPARRING_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )
    seconds, used = time.perf_counter() - started, processor_seconds() - used
    verdict = json.loads(done.stdout)["verdict"]
    if verdict not in (task.verdict, "tested"):
        raise SystemExit(f"{task.label}: {verdict}, and not {task.verdict}:\n{done.stderr}")
    figures = [f"{seconds:.1f}", f"{used:.1f}", str(task.most), str(task.signature or "")]
    is_met = verdict == task.verdict and seconds <= task.most
    return [task.label, verdict, *figures, "" if is_met else "MISSED"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        rows = [
            measure(task, scratch, cold_cache(scratch / f"cache{number}"))
            for number, task in enumerate(list(tasks(scratch)))
        ]
    show(out, table(["proof", "verdict", "seconds", "CPU seconds", "at most", "aim", ""], rows))


if __name__ == "__main__":
    main()
