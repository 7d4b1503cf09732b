"""Compiling Verilog to machine code with Verilator and the system's C++ compiler."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sparring_sim.frontend.checks import TOP
from sparring_sim.simulators.base import Job
from sparring_sim.simulators.front_end import (
    check_ports,
    compile_in_some_dialect,
    stage,
    write_log,
)
from sparring_sim.support.cache import cached
from sparring_sim.support.console import notice
from sparring_sim.support.errors import ToolError
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.support.tools import Verilator, cxx, run_tool

_VERILATOR_FLAGS = (
    *("--cc", "--prefix", "Vtop", "-O3", "--no-timing", "--timescale", "1ns/1ps"),
    # Other people's lint is theirs to read in the log; it does not stop a check.
    *("-Wno-fatal", "-Wno-BLKANDNBLK"),
)
_DIALECTS = ("1800-2017", "1364-2005")
_CXX_FLAGS = ("-std=c++17", "-fPIC", "-w", "-pthread", "-DVM_TRACE=0", "-DVM_COVERAGE=0")
_STATISTICS = re.compile(r"^- .*\n", re.M)


@dataclass(frozen=True)
class Recipe:
    """What is built around the model, whose class is `Vtop`."""

    driver: str
    """C++ source."""
    verilator_flags: tuple[str, ...] = ()
    runtime: tuple[str, ...] = ("verilated", "verilated_threads")
    cxx_flags: tuple[str, ...] = ("-O2",)
    link_flags: tuple[str, ...] = ()
    prelude: str = ""
    """C++ that the model's own code sees."""


def build(job: Job, tool: Verilator, recipe: Recipe) -> Path:
    """The linked program or library.

    Verilator runs every time, which is quick. The slow C++ build is cached under the C++ that
    it wrote, so no change to a source or to a file that it includes can be missed.
    """
    with scratch_folder() as scratch:
        command = [
            *(tool.program, *_VERILATOR_FLAGS, *recipe.verilator_flags),
            *("--top-module", TOP, "--Mdir", "model"),
            stage(job.design, scratch, job.interface),
        ]
        dialects = ([*command, "--default-language", dialect] for dialect in _DIALECTS)
        warnings = compile_in_some_dialect(job.design, dialects, scratch, job.log)
        write_log(job.log, _STATISTICS.sub("", warnings))
        paths = [path for kind in ("h", "cpp") for path in scratch.glob(f"model/*.{kind}")]
        model = {path.name: path.read_bytes() for path in sorted(paths)}
    check_ports(job.design, job.interface)
    driver = recipe.driver

    def compile_and_link(folder: Path) -> None:
        notice(f"Compiling {job.design.top} with Verilator (once for each design).")
        for name, text in model.items():
            (folder / name).write_bytes(text)
        includes = "".join(f'#include "{name}"\n' for name in model if name.endswith(".cpp"))
        (folder / "all.cpp").write_text(recipe.prelude + includes + driver)
        with ThreadPoolExecutor() as pool:
            runtime = pool.map(lambda part: _runtime(tool, part), recipe.runtime)
            _cxx(tool, [*recipe.cxx_flags, "-c", "all.cpp"], folder)
            _cxx(tool, ["all.o", *runtime, *recipe.link_flags, "-o", "model"], folder)

    ingredients: list[str | bytes] = [*_toolchain(tool), recipe.prelude, driver, *model.values()]
    ingredients += [*recipe.runtime, *recipe.cxx_flags, *recipe.link_flags]
    return cached("verilated", ingredients, compile_and_link) / "model"


def _runtime(tool: Verilator, part: str) -> str:
    """One object file of Verilator's library, shared by every design."""
    arguments = ["-O1", "-c", str(tool.include / f"{part}.cpp"), "-o", "part.o"]
    ingredients = [*_toolchain(tool), *arguments]
    return str(cached("verilated", ingredients, lambda to: _cxx(tool, arguments, to)) / "part.o")


@cache
def _toolchain(tool: Verilator) -> tuple[str, ...]:
    return (tool.version, run_tool([cxx(), "--version"]).stdout, *_CXX_FLAGS)


def _cxx(tool: Verilator, arguments: Sequence[str], folder: Path) -> None:
    includes = [f"-I{tool.include}", f"-I{tool.include / 'vltstd'}"]
    done = run_tool([cxx(), *_CXX_FLAGS, *includes, *arguments], cwd=folder)
    if done.returncode != 0:
        raise ToolError(f"{cxx()} could not compile Verilator's output:\n{done.stdout[-2000:]}")
