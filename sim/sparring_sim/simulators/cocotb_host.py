"""Starting a simulator with cocotb in it."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from find_libpython import find_libpython

from sparring_sim.frontend.checks import RUNNING, STROBE, TOP, for_simulator
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import Job
from sparring_sim.simulators.cocotb_start import ENTRY_POINTS
from sparring_sim.simulators.exchange import Exchange
from sparring_sim.simulators.remote import remote_session
from sparring_sim.simulators.samples import Samples
from sparring_sim.simulators.sessions import Session
from sparring_sim.simulators.watchdog import supervise
from sparring_sim.simulators.wrapper import SKEW, late_port
from sparring_sim.support.errors import ToolError
from sparring_sim.support.scratch import scratch_folder


def cocotb_environment(top: str, test_module: str) -> dict[str, str]:
    """What a simulator needs to run `test_module`, free of the user's own cocotb settings."""
    foreign = ("COCOTB_", "GPI_", "PYGPI_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        "GPI_USERS": f"{_libpython()};{_pygpi()},initialize",
        "GPI_LOG_LEVEL": "ERROR",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": test_module,
        "COCOTB_LOG_LEVEL": "WARNING",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }


def run_bench(
    job: Job,
    command: Sequence[str | Path],
    sequences: Sequences,
    most_stops: int,
    settings: Mapping[str, str] | None = None,
) -> Samples:
    with _bench_folder(job, sequences.starts.tolist()) as folder:
        (folder / "stimulus").write_bytes(sequences.inputs.astype("<u8").tobytes())
        with (folder / "samples").open("w+b") as file:
            exchange = Exchange(job.interface, len(sequences.inputs), True, file.fileno())

        def launch(sequence: int) -> AbstractContextManager[int]:
            first = {"SPARRING_FIRST_SEQUENCE": str(sequence)}
            return _launched(job, command, folder, {**(settings or {}), **first})

        return supervise(job, sequences, exchange, launch, most_stops)


@contextmanager
def bench_session(
    job: Job, command: Sequence[str | Path], settings: Mapping[str, str] | None = None
) -> Iterator[Session]:
    def serve(socket: int) -> AbstractContextManager[int]:
        given = {**(settings or {}), "SPARRING_SOCKET": str(socket)}
        return _launched(job, command, folder, given, [socket])

    with _bench_folder(job, []) as folder, remote_session(job, serve) as session:
        yield session


@contextmanager
def _bench_folder(job: Job, starts: list[int]) -> Iterator[Path]:
    with scratch_folder() as folder:
        (folder / "work").mkdir()
        job.design.unit.stage(folder / "work")  # for its data files
        (folder / "plan").write_text(json.dumps(_plan(job) | {"starts": starts}))
        yield folder


@contextmanager
def _launched(
    job: Job,
    command: Sequence[str | Path],
    folder: Path,
    settings: Mapping[str, str],
    inherited: Sequence[int] = (),
) -> Iterator[int]:
    environment = {
        **cocotb_environment(TOP, "sparring_sim.simulators.cocotb_test"),
        **settings,
        "PYGPI_USERS": ",".join(ENTRY_POINTS),
        "SPARRING_BENCH": str(folder),
    }
    with subprocess.Popen(
        command,
        cwd=folder / "work",
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=inherited,
        process_group=0,  # the bench forks
    ) as simulator:
        assert simulator.stdout is not None
        try:
            yield simulator.stdout.fileno()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(simulator.pid, signal.SIGKILL)


def _plan(job: Job) -> dict[str, object]:
    interface, names = job.interface, job.design.top_level.plain_names
    levels = job.design.top_level.plain_outputs
    offsets, has_strobe = interface.inputs.offsets, STROBE in for_simulator(job.design.unit.text)
    free = (port for port in job.design.top_level.free if port.name in offsets)
    driven = (*interface.driven, *free)
    return {
        "opens_with_inputs": interface.opens_with_inputs,
        "clocks": [
            (names[name], interface.inputs.mask({name} & {*interface.ticks}))
            for name in interface.clocks
        ],
        "hold": interface.hold,
        "skew": SKEW,
        "late": [
            (late_port(number), offsets[crossing.port.name], crossing.port.mask)
            for number, crossing in enumerate(interface.crossings)
        ],
        "running": RUNNING,
        "strobe": has_strobe and STROBE,
        "inputs": [(names[port.name], offsets[port.name], port.mask) for port in driven],
        "outputs": [(levels[port.name], port.width) for port in interface.outputs],
        "registered": [levels[name] for name in interface.sampled_after],
        "reset": interface.reset_bit,
        "idle": interface.idle_row,
        "stay_idle": interface.inputs.mask(interface.stay_idle),
        "pulse": interface.pulse_bit,
        "inverted": interface.inverted,
        "stagger": job.design.heeds_low_clock(interface.clocks),
        "input_bytes": 8 * interface.inputs.words,
        "output_bytes": 8 * interface.outputs.words,
    }


@cache
def _pygpi() -> Path:
    """cocotb's own way to find this library imports all of cocotb, and pytest with it."""
    package = find_spec("cocotb")
    library = package and PathFinder.find_spec("simulator", package.submodule_search_locations)
    assert library and library.origin
    return Path(library.origin).resolve()


@cache
def _libpython() -> str:
    library: str | None = os.environ.get("LIBPYTHON_LOC") or find_libpython()
    if library is None:
        raise ToolError(
            "cocotb needs Python's shared library. Install it (apt install libpython3-dev), "
            "or use --backend amaranth or --backend batch"
        )
    return library
