"""Where commands print. Results go to stdout; progress and notices go to stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from multiprocessing import parent_process
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_PIPED_WIDTH = 200
_SECONDS_BETWEEN_LINES = 10


def _console(*, stderr: bool) -> Console:
    # No markup: titles, paths and compiler messages are users' text.
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream and stream.isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


out = _console(stderr=False)
err = _console(stderr=True)
_kept_for_json: list[TextIO] = []
_relays: list[Callable[[str], None]] = []


def notice(message: str) -> None:
    err.print(message, soft_wrap=True)


def print_json(document: object) -> None:
    print(json.dumps(document), file=_kept_for_json[-1] if _kept_for_json else None, flush=True)


@contextmanager
def only_json_on_stdout() -> Iterator[None]:
    """What a user's model prints goes to stderr meanwhile."""
    _kept_for_json.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _kept_for_json.pop()


@contextmanager
def status(title: str) -> Iterator[Callable[[str], None]]:
    """For work of unknown length: a live line on a terminal, and elsewhere a line now and then."""
    if _relays:
        yield _relays[-1]
        return
    last = time.monotonic()
    with progress() as bar:
        task = bar.add_task(title, total=None)

        def tell(news: str) -> None:
            nonlocal last
            bar.update(task, description=f"{title}: {news}")
            if bar.disable and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                notice(f"{title}: {news}")
                last = time.monotonic()

        yield tell


def relay_status(send: Callable[[str], None]) -> None:
    """Has a worker send the news of every `status` to its parent, which owns the terminal."""
    _relays.append(send)


def progress() -> Progress:
    """A progress bar that shows on a terminal only and leaves nothing behind."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=not err.is_terminal or parent_process() is not None,  # one bar, the parent's
    )
