"""Who hears Ctrl-C and SIGTERM, and when."""

import ctypes
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM)

_PR_SET_PDEATHSIG = 1


def ignored() -> AbstractContextManager[None]:
    """For work that saves what an interrupt would otherwise lose."""
    return _handled_by(signal.SIG_IGN)  # even an empty handler would cut a write to a pipe short


def allowed_once() -> AbstractContextManager[None]:
    """The first raises KeyboardInterrupt; another cannot break into the cleaning up."""

    def interrupt(*_: object) -> None:
        for number in SIGNALS:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    return _handled_by(interrupt)


def die_with_parent() -> None:
    """So that a hung simulator does not outlive a harness that was killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def _handled_by(handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    before = [signal.signal(number, handler) for number in SIGNALS]
    try:
        yield
    finally:
        for number, previous in zip(SIGNALS, before, strict=True):
            signal.signal(number, previous)
