"""Finding the simulators: on PATH, or else from conda-forge into the user's cache."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from sparring_sim.support import reaper
from sparring_sim.support.cache import cache_root, cached
from sparring_sim.support.console import notice
from sparring_sim.support.errors import ToolError

ICARUS_VERSION = "13_0"
VERILATOR_VERSION = "5.052"
OLDEST_VERILATOR = (5, 6)
OLDEST_VERILATOR_FOR_COCOTB = (5, 36)

# Verilator's package also brings 1.2 GB of compiler, Perl and Python; the system's C++ serves.
_RUNTIME_LIBRARIES = {"libcxx", "libgcc", "libstdcxx", "libzlib", "ncurses", "readline"}
_FORMULAS = {"iverilog": "icarus-verilog"}


@dataclass(frozen=True)
class Icarus:
    iverilog: str
    vvp: str


@dataclass(frozen=True)
class Verilator:
    program: str
    version: str
    include: Path


def run_tool(
    command: Sequence[str | Path], *, cwd: Path | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end; `stdout` holds everything that it printed."""
    reaper.start()
    with subprocess.Popen(
        command,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            reaper.watch(process.pid, os.getpid())
            printed, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{Path(command[0]).name} did not finish in {timeout:g} s") from None
        finally:
            if process.poll() is None:  # a compiler does its work in programs that it starts
                reaper.kill_tree(process.pid)
                process.wait()
    return subprocess.CompletedProcess(command, process.returncode, printed)


@cache
def icarus() -> Icarus:
    iverilog, vvp = shutil.which("iverilog"), shutil.which("vvp")
    if iverilog and vvp:
        return Icarus(iverilog, vvp)
    programs = _from_conda_forge("iverilog", ICARUS_VERSION) / "bin"
    return Icarus(str(programs / "iverilog"), str(programs / "vvp"))


@cache
def verilator(oldest: tuple[int, int] = OLDEST_VERILATOR) -> Verilator:
    if program := shutil.which("verilator"):
        version = run_tool([program, "--version"]).stdout.strip()
        number = re.search(r"Verilator (\d+)\.(\d+)", version)
        if number and tuple(map(int, number.groups())) >= oldest:
            root = run_tool([program, "--getenv", "VERILATOR_ROOT"]).stdout.strip()
            return Verilator(program, version, Path(root) / "include")
    prefix = _from_conda_forge("verilator", VERILATOR_VERSION)
    # `verilator` itself is a Perl script around this program.
    return Verilator(
        str(prefix / "bin" / "verilator_bin"),
        f"Verilator {VERILATOR_VERSION} from conda-forge",
        prefix / "share" / "verilator" / "include",
    )


@cache
def abc() -> Path:
    """ABC, the logic synthesis and model checking program that the pyosys package ships."""
    # Importing pyosys would load all of Yosys into this process.
    package = find_spec("pyosys")
    if package and package.origin:
        program = Path(package.origin).with_name("yosys-abc")
        if program.is_file():
            return program
    raise ToolError("yosys-abc was not found. Install it: pip install pyosys")


@cache
def cxx() -> str:
    names = [os.environ.get("CXX"), "g++", "clang++", "c++"]
    for name in filter(None, names):
        if program := shutil.which(name):
            return program
    raise ToolError(
        "no C++ compiler was found. Install g++ (apt install g++), or use --backend icarus"
    )


def _from_conda_forge(package: str, version: str) -> Path:
    def install(prefix: Path) -> None:
        import asyncio  # slow to import, and needed once

        notice(f"No usable {package} on PATH: installing conda-forge's into {prefix} (once).")
        try:
            asyncio.run(_install(package, version, prefix))
        except Exception as error:  # rattler's errors share no base class
            cause = str(error).strip().partition("\n")[0]
            raise ToolError(
                f"{package} is not on PATH, and fetching it from conda-forge failed ({cause}).\n"
                f"Install the package '{package}' (apt install {package}, brew install "
                f"{_FORMULAS.get(package, package)}), "
                "or use --backend amaranth, which needs no outside program."
            ) from None

    # Installed programs have their prefix written into them, so a moved cache installs anew.
    return cached(package, [version, str((cache_root() / package).resolve())], install)


async def _install(package: str, version: str, prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    # Downloads are not kept: installed files are hard links to them, so damage would reach both.
    with tempfile.TemporaryDirectory(dir=prefix) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            [f"{package} =={version}"],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        wanted = [r for r in records if r.name.normalized in {package, *_RUNTIME_LIBRARIES}]
        packages = Path(downloads, "packages")
        await rattler.install(wanted, prefix, cache_dir=packages, show_progress=False)
