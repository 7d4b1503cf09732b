"""Running tasks in worker processes that Ctrl-C ends, along with their simulators."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import Pool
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
        results = pool.imap(call, tasks)
        pool.close()
        yield iter(bar.track(_then_join(results, pool), total=len(tasks), description=title))


def _then_join(results: Iterator[T], pool: Pool) -> Iterator[T]:
    yield from results
    # Finished workers leave by themselves: an idle one can miss SIGTERM and be awaited for ever.
    pool.join()


def _prepare_worker() -> None:
    # The parent alone decides what Ctrl-C means. It then sends SIGTERM, which must unwind
    # the stack so that a running simulator is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
