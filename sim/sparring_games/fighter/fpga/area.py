"""The area and speed of each design on an iCE40, against the baseline and the limits."""

import json
import shutil
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from sparring_games.exports import exported
from sparring_games.fighter.fpga.nextpnr import REPORTING, read_report
from sparring_games.fighter.fpga.yowasp import run_yosys, run_yowasp, tool_versions
from sparring_sim.support.cache import cached
from sparring_sim.support.console import notice
from sparring_sim.support.outputs import write_output
from sparring_sim.support.verdict import Check

BASELINE = Path(__file__).with_name("baseline.json")
SEEDS = (1, 2, 3)

# The tools are repeatable, but rewording the source moves their results by about this much.
LUT4_SLACK = 0.02
FMAX_SLACK = 0.05

_COUNT = """\
read_verilog {files}
synth_ice40 -top {top}
tee -q -o cells.json stat -json
"""
_WRAP = """\
read_verilog {files}
synth_ice40 -top {top} -json wrapped.json
"""
_PLACE = ("--up5k", "--package", "sg48", "--json", "wrapped.json", *REPORTING)


@dataclass(frozen=True)
class Figures:
    lut4: int
    fmax_mhz: float


@dataclass(frozen=True)
class _Build:
    game: str
    top: str
    wrapper: str
    """The module, in a file of that name beside this one, that registers every port."""
    tuned: bool = False


BUILDS = {
    "default": _Build("fighter", "game_top", "timing_wrapper"),
    "tuned": _Build("fighter", "game_top", "timing_wrapper", tuned=True),
    "belote_scorer": _Build("belote", "belote_scorer", "belote_scorer_wrapper"),
    "side_pots": _Build("poker", "side_pots", "side_pots_wrapper"),
}

TUNED_LIMITS = Figures(lut4=470, fmax_mhz=18.0)
CLOCK_MHZ = 12.0
"""The iCEBreaker's, at which every design must close timing."""


def measure(name: str) -> Figures:
    """LUT4 of a build alone, and the median Fmax over SEEDS inside its wrapper."""
    build = BUILDS[name]
    sources = exported(tuned=build.tuned, game=build.game)
    wrapper = Path(__file__).with_name(f"{build.wrapper}.v")
    cells = json.loads((_synthesised(sources, _COUNT, build.top) / "cells.json").read_text())
    wrapped = _synthesised([*sources, wrapper], _WRAP, build.wrapper) / "wrapped.json"
    return Figures(
        cells["design"]["num_cells_by_type"]["SB_LUT4"],
        statistics.median(_fmax(wrapped, seed) for seed in SEEDS),
    )


def measure_builds(out: Path) -> dict[str, Figures]:
    """Every build. They are also saved in `out`, in a file that can become the baseline."""
    out.mkdir(parents=True, exist_ok=True)
    builds = {}
    for name in BUILDS:
        notice(f"Measuring the {name} build")
        builds[name] = measure(name)
    write_output(out / BASELINE.name, json.dumps(as_document(builds), indent=2) + "\n")
    return builds


def as_document(builds: Mapping[str, Figures]) -> dict[str, object]:
    return {name: asdict(figures) for name, figures in builds.items()}


def read_baseline() -> dict[str, Figures]:
    return {name: Figures(**entry) for name, entry in json.loads(BASELINE.read_text()).items()}


def compare(builds: Mapping[str, Figures], baseline: Mapping[str, Figures]) -> Iterator[Check]:
    for name, figures in builds.items():
        known = baseline[name]
        worst = Figures(int(known.lut4 * (1 + LUT4_SLACK)), known.fmax_mhz * (1 - FMAX_SLACK))
        yield _within(f"the {name} build keeps to its baseline", figures, worst)
        if BUILDS[name].tuned:
            yield _within(f"the {name} build is within its limits", figures, TUNED_LIMITS)
        else:
            yield Check(
                f"the {name} build closes timing",
                figures.fmax_mhz >= CLOCK_MHZ,
                f"{figures.fmax_mhz:.2f} MHz (at least {CLOCK_MHZ:.2f})",
            )


def _within(name: str, figures: Figures, worst: Figures) -> Check:
    return Check(
        name,
        figures.lut4 <= worst.lut4 and figures.fmax_mhz >= worst.fmax_mhz,
        f"{figures.lut4} LUT4 (at most {worst.lut4}), "
        f"{figures.fmax_mhz:.2f} MHz (at least {worst.fmax_mhz:.2f})",
    )


def _synthesised(sources: Sequence[Path], template: str, top: str) -> Path:
    script = template.format(files=" ".join(source.name for source in sources), top=top)

    def build(folder: Path) -> None:
        for source in sources:
            shutil.copy(source, folder)
        (folder / "yosys.log").write_text(run_yosys(script, folder))

    return cached("area", [script, *map(Path.read_bytes, sources), *tool_versions()], build)


def _fmax(netlist: Path, seed: int) -> float:
    arguments = [*_PLACE, "--seed", str(seed)]

    def build(folder: Path) -> None:
        shutil.copy(netlist, folder)
        (folder / "nextpnr.log").write_text(run_yowasp("nextpnr-ice40", arguments, folder))

    folder = cached("fmax", [netlist.read_bytes(), *arguments, *tool_versions()], build)
    return read_report(folder).fmax_mhz
