"""Killing the processes whose parent has died, on any POSIX system.

A parent that is killed outright cannot clean up, a hung simulator cannot notice, and only Linux
offers to signal an orphan. So each run starts this file as a small detached program, the reaper.
Children are announced to it through a named pipe. It polls them, kills those whose parent has
changed, and ends once the run and all of them have. Then it removes the run's temporary folder.
"""

import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

_VARIABLE = "SPARRING_REAPER"
_POLL_SECONDS = 0.1
_pipe: Path | None = None


def start() -> None:
    """Make sure that this run has a reaper. Call it before a fork, so that the child shares it."""
    from sparring_sim.support.scratch import run_folder  # The program needs no package of ours.

    global _pipe
    if _pipe and _send(_pipe, ""):
        return
    with suppress(OSError):  # the run itself can do without one
        folder, owner = run_folder()
        _pipe = folder / f"{uuid.uuid4().hex}.pipe"
        os.mkfifo(_pipe, 0o600)
        # The pipe is open from the start, so nothing is lost while the reaper loads.
        with os.fdopen(os.open(_pipe, os.O_RDWR | os.O_NONBLOCK), "rb") as end:
            program = [sys.executable, "-P", __file__, *map(str, [_pipe, end.fileno(), owner])]
            nowhere = subprocess.DEVNULL
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *program],
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                pass_fds=[end.fileno()],
                start_new_session=True,
                cwd="/",
            )
        os.environ[_VARIABLE] = str(_pipe)  # for the Python inside a simulator


def watch(child: int, parent: int) -> None:
    """Have `child` and its descendants killed if it outlives `parent`."""
    message = f"{child} {parent}\n"
    if not _send(_pipe or os.environ.get(_VARIABLE), message):
        start()
        _send(_pipe, message)


def kill_tree(pid: int) -> None:
    """Kill a process and all its descendants, in whichever process group."""
    import psutil  # Most runs never need it.

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()  # so that it starts no more children
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()


def _send(pipe: Path | str | None, message: str) -> bool:
    """Whether a reaper is listening."""
    try:
        end = os.open(pipe or "", os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    with suppress(OSError):
        os.write(end, message.encode())
    os.close(end)
    return True


def _reap(end: int, starter: int) -> None:
    import psutil

    # Each process has the parent that it must keep. The starter may have any.
    watched: dict[psutil.Process, int | None] = {}
    with suppress(psutil.Error):
        watched[psutil.Process(starter)] = None
    while True:
        with suppress(BlockingIOError):
            for line in os.read(end, 1 << 20).splitlines():
                with suppress(psutil.Error, ValueError):
                    child, its_parent = map(int, line.split())
                    watched[psutil.Process(child)] = its_parent
        for process, parent in list(watched.items()):
            with suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    if parent in (None, process.ppid()):
                        continue
                    kill_tree(process.pid)
            del watched[process]
        if not watched:
            return
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    _reap(int(sys.argv[2]), int(sys.argv[3]))
    shutil.rmtree(Path(sys.argv[1]).parent, ignore_errors=True)
