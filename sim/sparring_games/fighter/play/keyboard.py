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
# Delete sends ESC [ 3 ~, which is one key and must not buy a move.
_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?|.", re.DOTALL)
_NAMES = {
    "\r": "\n",
    "\n": "\n",
    " ": "space",
    "\t": "tab",
    "\x1b": "escape",
    "\x7f": "backspace",
    "\b": "backspace",
    "\x1b[3~": "delete",
    **{
        f"\x1b{mode}{letter}": arrow
        for mode in "[O"
        for letter, arrow in zip("ABCD", ("up", "down", "right", "left"), strict=True)
    },
}


@contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """Keys until the input ends: a lower-case character, or a name such as "backspace".

    A terminal is left as it was found.
    """
    if sys.stdin is None:
        yield iter(())
        return
    descriptor = sys.stdin.fileno()
    if not os.isatty(descriptor):
        # Spaces and line ends only lay a file out; they are not somebody pressing a key.
        yield (key for key in _keys(descriptor, "ascii") if len(key) == 1 and key != "\n")
        return
    saved = termios.tcgetattr(descriptor)
    try:
        _take_single_keys(descriptor)
        yield _keys(descriptor, sys.stdin.encoding)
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


def _keys(descriptor: int, encoding: str) -> Iterator[str]:
    while data := _read(descriptor):
        for key in _KEY.findall(data.decode(encoding, "ignore")):
            if key == _CTRL_D:
                return
            yield _NAMES.get(key) or (key.lower() if key.isprintable() else "special")
