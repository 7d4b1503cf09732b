"""Running tasks in worker processes that Ctrl-C ends, along with their simulators.

Not multiprocessing.Pool: it waits for ever for a worker that died or missed its SIGTERM.
"""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from sparring_sim.support import interrupts
from sparring_sim.support.console import progress
from sparring_sim.support.errors import ToolError

T = TypeVar("T")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def in_parallel(tasks: Sequence[Callable[[], T]], jobs: int, title: str) -> Iterator[Iterator[T]]:
    """The tasks' results in the tasks' order, so that the number of jobs changes nothing."""
    context = multiprocessing.get_context("fork")  # starts in milliseconds, with all imported
    with ExitStack() as cleanup:
        pipes: list[Connection] = []
        for first in range(min(jobs, len(tasks))):
            pipe, workers_end = context.Pipe(duplex=False)
            pipes.append(cleanup.enter_context(pipe))
            worker = context.Process(target=_work, args=(tasks[first::jobs], workers_end, pipes))
            with interrupts.postponed():
                worker.start()
                cleanup.callback(_end, worker)
            workers_end.close()
        results = map(_receive, islice(cycle(pipes), len(tasks)))
        bar = cleanup.enter_context(progress())
        yield iter(bar.track(results, total=len(tasks), description=title))


def _work(
    tasks: Sequence[Callable[[], object]], results: Connection, parents_ends: Sequence[Connection]
) -> None:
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
