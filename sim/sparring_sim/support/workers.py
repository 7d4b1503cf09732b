"""Running tasks in worker processes that Ctrl-C ends, along with their simulators.

Not multiprocessing.Pool: it waits for ever for a worker that died or missed its SIGTERM.
"""

import math
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import cycle, islice
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from sparring_sim.support import interrupts
from sparring_sim.support.console import progress, relay_status, status
from sparring_sim.support.errors import ToolError

T = TypeVar("T")
U = TypeVar("U")

_LONGEST_POLL = 60
_NICER = 6


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def in_parallel(tasks: Sequence[Callable[[], T]], jobs: int, title: str) -> Iterator[Iterator[T]]:
    """The tasks' results in the tasks' order, so that the number of jobs changes nothing."""
    with ExitStack() as cleanup:
        pipes: list[Connection] = []
        for first in range(min(jobs, len(tasks))):
            _start(tasks[first::jobs], pipes, cleanup)
        results = map(_receive, islice(cycle(pipes), len(tasks)))
        bar = cleanup.enter_context(progress())
        yield iter(bar.track(results, total=len(tasks), description=title))


class _News(str):
    """A line of a worker's status, which its parent shows."""


class Background:
    """A worker that runs some tasks in order, while its parent does something else."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._results: list[Any] = []

    def is_done(self, seconds: float = 0, *, task: int = 0, title: str = "") -> bool:
        """Waits up to so long for a task, and raises what it raised. A title shows its status."""
        deadline = time.monotonic() + seconds
        with status(title) if title else nullcontext(lambda _: None) as tell:
            while len(self._results) <= task:
                if not self._pipe.poll(min(max(0, deadline - time.monotonic()), _LONGEST_POLL)):
                    if time.monotonic() >= deadline:
                        return False
                elif isinstance(message := _receive(self._pipe), _News):
                    tell(message)
                else:
                    self._results.append(message)
        return True

    def result(self, task: int = 0, title: str = "") -> Any:
        """Waits for a task to end, and gives what it returned."""
        self.is_done(math.inf, task=task, title=title)
        return self._results[task]


@contextmanager
def in_background(*tasks: Callable[[], object], can_wait: bool = False) -> Iterator[Background]:
    """The worker is a fork, so what it changes is lost to the caller. It ends on the way out.

    If it `can_wait`, the caller's own work goes first where the cores are too few for both.
    """
    with ExitStack() as cleanup:
        pipes: list[Connection] = []
        worker = _start(tasks, pipes, cleanup, relays_status=True)
        if can_wait:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, worker, os.nice(0) + _NICER)
        yield Background(pipes[0])


def side_by_side(there: Callable[[], T], here: Callable[[], U]) -> tuple[T, U]:
    """Runs `there` in a worker while `here` runs in this process. A worker runs them in turn."""
    if multiprocessing.parent_process():
        return there(), here()
    with in_background(there) as worker:
        result = here()
        return worker.result(), result


def _start(
    tasks: Sequence[Callable[[], object]],
    pipes: list[Connection],
    cleanup: ExitStack,
    relays_status: bool = False,
) -> int:
    """Forks a worker, adds the pipe of its results to `pipes`, and gives its process ID."""
    context = multiprocessing.get_context("fork")  # starts in milliseconds, with all imported
    pipe, workers_end = context.Pipe(duplex=False)
    pipes.append(cleanup.enter_context(pipe))
    worker = context.Process(target=_work, args=(tasks, workers_end, pipes, relays_status))
    with interrupts.postponed():
        worker.start()
        cleanup.callback(_end, worker)
    workers_end.close()
    assert worker.pid
    return worker.pid


def _work(
    tasks: Sequence[Callable[[], object]],
    results: Connection,
    parents_ends: Sequence[Connection],
    relays_status: bool,
) -> None:
    if relays_status:
        relay_status(lambda news: results.send(_News(news)))
    interrupts.die_with_parent()
    # The parent alone decides what Ctrl-C means. Its SIGTERM must unwind the stack, so that a
    # running simulator is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    report = sys.unraisablehook  # an exit that Python drops is asked for again, and is no news
    sys.unraisablehook = lambda lost: None if lost.exc_type is SystemExit else report(lost)
    for end in parents_ends:
        end.close()  # so that sending fails, rather than blocks, once the parent has gone
    try:
        for task in tasks:
            results.send(task())
    except BrokenPipeError:
        pass
    except Exception as error:
        error.add_note(traceback.format_exc())
        results.send(error)


def _receive(pipe: Connection) -> Any:
    try:
        result = pipe.recv()
    except EOFError:
        raise ToolError("a worker process died; if memory ran out, lower --jobs") from None
    if isinstance(result, Exception):
        raise result
    return result


def _end(worker: BaseProcess) -> None:
    while worker.is_alive():  # it misses a SIGTERM as it starts, or inside a finalizer
        worker.terminate()
        worker.join(1)
