"""Running tasks in worker processes that Ctrl-C ends, along with their simulators."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import call
from typing import TypeVar

from sparring_sim.console import progress

T = TypeVar("T")


@contextmanager
def in_parallel(tasks: Sequence[Callable[[], T]], jobs: int, title: str) -> Iterator[Iterator[T]]:
    """The tasks' results in the tasks' order, so that the number of jobs changes nothing."""
    if not tasks:
        yield iter(())
        return
    context = multiprocessing.get_context("fork")  # starts in milliseconds, with all imported
    with context.Pool(min(jobs, len(tasks)), _prepare_worker) as pool, progress() as bar:
        yield iter(bar.track(pool.imap(call, tasks), total=len(tasks), description=title))


def _prepare_worker() -> None:
    # The parent alone decides what Ctrl-C means. It then sends SIGTERM, which must unwind
    # the stack so that a running simulator is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
