"""Suspects and fixes for one-line slips: `python -m bench.fixes [FOLDER [DESIGN...]]`.

FOLDER holds right designs and a slips.toml. Each slipped design goes through `check --fix` against
the right one. That reference is written on a single line, so that comparing the two texts cannot
give the slip away. A proved fix is then applied with `patch` and, unless that gives back the right
design word for word, checked again from the file with another seed.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import tomli

from sparring_sim import Verilog
from sparring_sim.check import fixing, pipeline
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.sources import Sources
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome import Outcome
from sparring_sim.support.workers import cores
from sparring_sim.testbench.description import Changes, Description, prepare

BUDGET = 60
HEADINGS = "first", "in three", "first, --fix", "in three, --fix", "proved", "wrong"


class Result(NamedTuple):
    marks: tuple[bool, ...]
    """One for each of HEADINGS."""
    check_seconds: float
    """The time of the failing check, without its suspects and without starting Python."""
    suspect_seconds: float
    fix_seconds: float


def checked(design: Path, reference: Path, seed: int, fix: fixing.Effort | None) -> Outcome:
    bench = prepare(Description(Verilog(design), Verilog(reference)), Changes())
    request = Request(Targets.of(bench), Settings(design.with_name("out")), seed, jobs=cores())
    return pipeline.check(request, BUDGET, fix=fix)


def measured(right: Path, old: str, new: str, scratch: Path) -> Result | None:
    """There is no result for a slip that changes nothing."""
    # The attribute keeps anything about this design from being found in the cache.
    text = re.sub(r"(?m)^module", f"(* run_{uuid.uuid4().hex} *) module", right.read_text())
    if text.count(old) != 1:
        raise SystemExit(f"{right} does not have '{old}' exactly once")
    design, reference = scratch / right.name, scratch / f"reference{right.suffix}"
    design.write_text(slipped := text.replace(old, new))
    reference.write_text(" ".join(Sources((right,)).unit().text.split("\n")))
    line = slipped.count("\n", 0, len(os.path.commonprefix([text, slipped]))) + 1  # noqa: RUF071
    times, quick = [time.perf_counter()], list[int]()

    def in_turn(locate: Callable[[], Any], save: Callable[[], Any]) -> tuple[Any, Any]:
        """In a real run these two overlap, which hides some of the time of the suspects."""
        failures = save()
        times.append(time.perf_counter())
        suspects = locate()
        times.append(time.perf_counter())
        quick.extend(each.line for own in suspects[:1] for each in own)
        return suspects, failures

    with patch.object(pipeline, "side_by_side", in_turn):
        outcome = checked(design, reference, 1, fixing.Effort.of(BUDGET))
    if not outcome.failures:
        return None
    ended, final = time.perf_counter(), [each.line for each in outcome.failures[0].suspects]
    is_proved = is_wrong = False
    if outcome.fix and outcome.fix.verdict == "proved":
        subprocess.run(["patch", "-s", design, outcome.fix.patch], check=True)
        is_restored = "".join(design.read_text().split()) == "".join(text.split())
        is_proved, is_wrong = True, not (is_restored or checked(design, reference, 2, None).passed)
    ranks = [line in lines[:count] for lines in (quick, final) for count in (1, 3)]
    seconds = times[1] - times[0], times[2] - times[1], ended - times[2]
    return Result((*ranks, is_proved, is_wrong), *seconds)


def summary(name: str, results: Sequence[Result]) -> str:
    columns = zip(*(each.marks for each in results), strict=True)
    counts = "".join(f"{sum(column):>17}" for column in columns)
    check, suspects, fix = (sum(column) for column in list(zip(*results, strict=True))[1:])
    times = f"{check / len(results):>8.1f} s{suspects / check:>+10.0%}{fix / len(results):>8.1f} s"
    return f"{name:<24}{len(results):>5}{counts}{times}"


def main() -> None:
    folder = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("slips")).absolute()
    by_kind: dict[str, list[Result]] = defaultdict(list)
    for name, slips in tomli.loads((folder / "slips.toml").read_text()).items():
        for kind, old, new in slips if name in (sys.argv[2:] or [name]) else ():
            with tempfile.TemporaryDirectory() as scratch:
                if result := measured(folder / name, old, new, Path(scratch)):
                    by_kind[kind].append(result)
            said = summary(name, [result]) if result else f"{name}: this slip changes nothing"
            print(f"{said}  {new!r}", file=sys.stderr, flush=True)
    headings = "".join(f"{each:>17}" for each in HEADINGS)
    print(f"{'kind':<24}slips{headings}{'check':>10}{'suspects':>10}{'fix':>10}")
    for kind, results in sorted(by_kind.items()):
        print(summary(kind, results))
    print(summary("all", [each for results in by_kind.values() for each in results]))


if __name__ == "__main__":
    main()
