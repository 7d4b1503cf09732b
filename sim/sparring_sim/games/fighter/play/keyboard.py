"""Single keys from standard input, be it a terminal or a pipe."""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

_CTRL_D = "\x04"
_POLL_SECONDS = 0.2
# Delete sends ESC [ 3 ~, which must not buy a move.
_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)?")


@contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """Lower-case keys until the input ends. A terminal is left as it was found."""
    if sys.stdin is None:
        yield iter(())
        return
    descriptor = sys.stdin.fileno()
    if not os.isatty(descriptor):
        # A line end only lays a file out; it is not somebody pressing Enter.
        yield (key for key in _keys(descriptor) if key != "\n")
        return
    saved = termios.tcgetattr(descriptor)
    try:
        _take_single_keys(descriptor)
        yield _keys(descriptor)
    finally:
        # After a hang-up there is no terminal to restore.
        if os.isatty(descriptor):
            termios.tcsetattr(descriptor, termios.TCSAFLUSH, saved)


def _take_single_keys(descriptor: int) -> None:
    tty.setcbreak(descriptor, termios.TCSANOW)
    mode = termios.tcgetattr(descriptor)
    # Ctrl-Z and Ctrl-\ would leave the program with no chance to restore the terminal.
    for signal_key in (termios.VSUSP, termios.VQUIT):
        mode[tty.CC][signal_key] = os.fpathconf(descriptor, "PC_VDISABLE")
    termios.tcsetattr(descriptor, termios.TCSANOW, mode)


def _read(descriptor: int) -> bytes:
    # Python would not act on a signal that came just before a blocking read until the next key.
    while not select.select([descriptor], [], [], _POLL_SECONDS)[0]:
        pass
    return os.read(descriptor, 4096)


def _keys(descriptor: int) -> Iterator[str]:
    while data := _read(descriptor):
        text = data.decode("ascii", "ignore").replace("\r", "\n")
        for key in _ESCAPE_SEQUENCE.sub("", text).lower():
            if key == _CTRL_D:
                return
            if key == "\n" or (key.isprintable() and key != " "):
                yield key
