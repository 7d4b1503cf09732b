"""Running tasks side by side, each in a process session of its own with caps, killed whole."""

import errno
import multiprocessing
import os
import resource
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from sparring_sim.support import interrupts
from sparring_sim.support.cache import cache_root
from sparring_sim.support.errors import ToolError
from sparring_sim.support.files import MEGABYTE

_LARGEST_FILE = 1000 * MEGABYTE
_POLL_SECONDS = 0.25
_ANSWER = "answer"
_ROOM_MB = 16

Task = Callable[[Path], str]
"""Works in the empty folder that it is given, which is then removed."""


@dataclass(frozen=True)
class Caps:
    seconds: float = 300
    """The limit on wall-clock time."""
    memory_mb: int = 2000
    """The limit for each of a task's processes."""
    unpacked_mb: int = 100


@dataclass(frozen=True)
class Ended:
    key: str
    answer: str | None
    """None if the task died, or was killed."""
    is_overdue: bool = False


@dataclass(frozen=True)
class _Running:
    key: str
    process: BaseProcess
    folder: Path
    deadline: float


class Overdue(Exception):
    """No InputError, so that nothing takes it for a reason to try something else."""


@contextmanager
def time_limit(seconds: float, doing: str) -> Iterator[None]:
    """Limits one step of a task, in the task's own process."""

    def give_up(*_: object) -> None:
        raise Overdue(f"{doing} did not end within the time limit of {seconds:g} s")

    before = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def run_contained(
    tasks: Mapping[str, Task], jobs: int, caps: Caps
) -> Generator[Ended | None, None, None]:
    """Each as it ends, and None now and then meanwhile. Closing it kills those that run.

    Raises ToolError if a disk is full as a task ends, since its answer then means nothing.
    """
    waiting = list(tasks.items())[::-1]
    running: dict[_Running, ExitStack] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                _start(*waiting.pop(), caps, running)
            wait([each.process.sentinel for each in running], _POLL_SECONDS)
            for each in list(running):
                is_alive = each.process.is_alive()
                if is_alive and time.monotonic() < each.deadline:
                    continue
                _require_room(each.folder, cache_root())
                file = each.folder / _ANSWER
                answer = file.read_text("utf-8") if file.exists() else None
                running.pop(each).close()
                yield Ended(each.key, answer, is_alive)
            yield None
    finally:
        with interrupts.ignored():
            for cleanup in running.values():
                cleanup.close()


def _require_room(*folders: Path) -> None:
    """Tools blame their input for a full disk, and only a write also finds a spent quota."""
    for folder in folders:
        try:
            with tempfile.TemporaryFile(dir=folder) as probe:
                probe.write(os.urandom(MEGABYTE) * _ROOM_MB)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise ToolError(
                    f"the disk that holds {folder} is full ({error.strerror}), so grading stopped; "
                    "free some space and run it again"
                ) from None


def _start(key: str, task: Task, caps: Caps, running: dict[_Running, ExitStack]) -> None:
    with interrupts.postponed():
        folder = Path(tempfile.mkdtemp(prefix="sparring-")).resolve()
        process = multiprocessing.get_context("fork").Process(
            target=_work, args=(task, folder, caps)
        )
        process.start()
        cleanup = ExitStack()
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup.callback(_kill_session, process)
        running[_Running(key, process, folder, time.monotonic() + caps.seconds)] = cleanup


def _work(task: Task, folder: Path, caps: Caps) -> None:
    os.setsid()
    interrupts.die_with_parent()
    for number in interrupts.SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    # Not RLIMIT_AS: WebAssembly reserves gigabytes of addresses that it never uses.
    _cap(resource.RLIMIT_DATA, caps.memory_mb * MEGABYTE)
    _cap(resource.RLIMIT_FSIZE, _LARGEST_FILE)
    _cap(resource.RLIMIT_CORE, 0)
    _cap(resource.RLIMIT_CPU, 2 * int(caps.seconds) + 10)  # for a compiler that is orphaned
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    for name in ("tmp", "work"):
        (folder / name).mkdir()
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder / "tmp")
    (folder / "partial").write_text(task(folder / "work"), "utf-8")
    (folder / "partial").rename(folder / _ANSWER)


def _cap(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    with suppress(ValueError, OSError):  # macOS refuses some
        resource.setrlimit(kind, (most, most))


def _kill_session(leader: BaseProcess) -> None:
    """A simulator has a process group of its own, but cannot leave the session."""
    assert leader.pid is not None
    leader.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, signal.SIGKILL)
    for pid in psutil.pids():
        with suppress(ProcessLookupError, PermissionError):
            if pid and os.getsid(pid) == leader.pid:
                os.killpg(os.getpgid(pid), signal.SIGKILL)
    leader.join()
