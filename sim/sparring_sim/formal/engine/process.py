"""Running ABC, the model checker that the pyosys package ships, as a child process."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from sparring_sim.support import interrupts, reaper, tools
from sparring_sim.support.errors import ToolError


class Crash(ToolError):
    """ABC ended abnormally."""


@dataclass(frozen=True)
class AbcProcess:
    """One ABC process, and the folder that holds its files."""

    process: subprocess.Popen[bytes]
    folder: Path

    @property
    def printed(self) -> str:
        return (self.folder / "printed").read_text("utf-8", "replace")

    @property
    def cpu_seconds(self) -> float:
        """The processor time that it has used, or 0 once it has ended."""
        try:
            times = psutil.Process(self.process.pid).cpu_times()
        except psutil.NoSuchProcess:
            return 0.0
        return float(times.user + times.system)

    @property
    def is_over(self) -> bool:
        """Whether it has ended. Raises Crash if it ended abnormally."""
        status = self.process.poll()
        if status:
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            last_line = self.printed.strip().rpartition("\n")[2][:200]
            raise Crash(f"ABC crashed ({': '.join(filter(None, [how, last_line]))})")
        return status is not None


@contextmanager
def start_abc(script: str, folder: Path) -> Iterator[AbcProcess]:
    """Runs the script in the background, in `folder`. The process is ended on the way out."""
    (folder / "script.abc").write_text(script)
    with ExitStack() as cleanup:
        with (folder / "printed").open("wb") as output, interrupts.postponed():
            process = subprocess.Popen(
                [tools.abc(), "-s", "-f", "script.abc"],  # -s ignores the user's abc.rc
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)
            reaper.watch(process.pid, os.getpid())
        yield AbcProcess(process, folder)
