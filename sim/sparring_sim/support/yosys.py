"""Runs the native Yosys of pyosys, and any other long tool, in a process of its own."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sparring_sim.support import interrupts
from sparring_sim.support.errors import ToolError
from sparring_sim.support.scratch import scratch_folder

_NATIVE = """
import sys
from pyosys import libyosys
libyosys.run_pass(sys.argv[1], libyosys.Design())
"""
_TAIL_LINES = 15


class YosysError(ToolError):
    """Yosys stopped on an error; `log` is all that it wrote."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


@cache
def source_digest(*paths: Path) -> str:
    """Of these Python files and packages, for the key of what they make of the tools' output."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            digest.update(file.read_bytes())
    return digest.hexdigest()


def run_native_yosys(script: str, folder: Path, timeout: float) -> str:
    """Run a Yosys script in `folder` and give its log. Raises TimeoutError after `timeout` seconds.

    It runs in a process of its own, because Yosys ends the process on any error.
    """
    with started("yosys", [sys.executable, "-P", "-c", _NATIVE, script], folder) as run:
        return run.finish(timeout)


@dataclass(frozen=True)
class ToolProcess:
    """A tool at work."""

    tool: str
    process: subprocess.Popen[bytes]
    printed: Path

    @property
    def is_over(self) -> bool:
        return self.process.poll() is not None

    def finish(self, timeout: float | None = None) -> str:
        """Wait for its end, and give all that it printed."""
        try:
            status = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(self.tool) from None
        log = read_log(self.printed)
        if status != 0:
            message = f"{self.tool} failed with status {status}:\n{log_tail(log)}"
            raise YosysError(message, log)
        return log


@contextmanager
def started(tool: str, command: Sequence[str], folder: Path) -> Iterator[ToolProcess]:
    # With a temporary folder of its own, since a tool that is killed cannot clear one away.
    with (
        scratch_folder() as private,
        ExitStack() as cleanup,
    ):
        printed = private / "printed"
        with printed.open("wb") as output, interrupts.postponed():
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "TMPDIR": str(private)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                preexec_fn=interrupts.die_with_parent,
            )
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)
        yield ToolProcess(tool, process, printed)


def log_tail(log: str) -> str:
    return "\n".join(log.splitlines()[-_TAIL_LINES:])


def read_log(file: Path) -> str:
    return file.read_text("utf-8", "replace")
