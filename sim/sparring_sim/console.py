"""Where commands print. Results go to stdout; progress and notices go to stderr."""

import json
import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_PIPED_WIDTH = 200


def _console(*, stderr: bool) -> Console:
    # No markup: titles, paths and compiler messages are users' text.
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


out = _console(stderr=False)
err = _console(stderr=True)


def notice(message: str) -> None:
    err.print(message, soft_wrap=True)


def print_json(document: object) -> None:
    print(json.dumps(document))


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
        disable=not err.is_terminal,
    )
