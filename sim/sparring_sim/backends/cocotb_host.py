"""Starting a simulator with cocotb in it."""

import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from cocotb_tools import config
from find_libpython import find_libpython

from sparring_sim.backends.base import Job
from sparring_sim.backends.exchange import Exchange
from sparring_sim.backends.watchdog import supervise
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.errors import ToolError


def cocotb_environment(top: str, test_module: str) -> dict[str, str]:
    """What a simulator needs to run `test_module`, free of the user's own cocotb settings."""
    foreign = ("COCOTB_", "GPI_", "PYGPI_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        "GPI_USERS": f"{_libpython()};{config.pygpi_entry_point()}",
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
    episodes: Episodes,
    most_stops: int,
    settings: Mapping[str, str] | None = None,
) -> Samples:
    with tempfile.TemporaryDirectory(prefix="sparring-") as name:
        folder, clocks = Path(name), len(episodes.inputs)
        (folder / "stimulus").write_bytes(pickle.dumps((job.module, episodes)))
        with (folder / "samples").open("w+b") as file:
            file.truncate(Exchange.size(job.module, clocks))
            exchange = Exchange(job.module, clocks, mmap.mmap(file.fileno(), 0))

        @contextmanager
        def launch(episode: int) -> Iterator[int]:
            environment = {
                **cocotb_environment(job.module.name, "sparring_sim.backends.bench"),
                **(settings or {}),
                "SPARRING_BENCH": name,
                "SPARRING_FIRST_EPISODE": str(episode),
            }
            with subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=0,  # the bench forks
            ) as simulator:
                assert simulator.stdout is not None
                try:
                    yield simulator.stdout.fileno()
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(simulator.pid, signal.SIGKILL)

        return supervise(job, episodes, exchange, launch, most_stops)


@cache
def _libpython() -> str:
    library: str | None = os.environ.get("LIBPYTHON_LOC") or find_libpython()
    if library is None:
        raise ToolError(
            "cocotb needs Python's shared library. Install it (apt install libpython3-dev), "
            "or use --backend amaranth or --backend batch"
        )
    return library
