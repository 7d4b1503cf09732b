"""Who hears Ctrl-C and SIGTERM, and when."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from sparring_sim.support import reaper

SIGNALS = (signal.SIGINT, signal.SIGTERM)

_SECONDS_TO_LEAVE_A_FINALIZER = 0.1


def ignored() -> AbstractContextManager[None]:
    """Ignores interrupts, for work that saves what an interrupt would otherwise lose."""
    return _handled_by(signal.SIG_IGN)  # even an empty handler would cut a write to a pipe short


@contextmanager
def allowed_once() -> Iterator[None]:
    """The first raises KeyboardInterrupt; another cannot break into the cleaning up."""
    is_spent, report, main_thread = False, sys.unraisablehook, threading.get_ident()

    def interrupt(*_: object) -> None:
        nonlocal is_spent
        if not is_spent:
            is_spent = True
            raise KeyboardInterrupt

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops what a finalizer raises, which would leave the run deaf for good."""
        nonlocal is_spent
        if dropped.exc_type is not KeyboardInterrupt:
            report(dropped)
            return
        resend = threading.Timer(
            _SECONDS_TO_LEAVE_A_FINALIZER, signal.pthread_kill, (main_thread, signal.SIGINT)
        )
        cleanup.callback(resend.cancel)
        resend.start()
        is_spent = False

    with _handled_by(interrupt), ExitStack() as cleanup:
        if _hears_signals():
            cleanup.callback(setattr, sys, "unraisablehook", report)
            sys.unraisablehook = send_again
        yield


@contextmanager
def postponed() -> Iterator[None]:
    """Around a fork, whose hooks drop what they raise, until the child can be cleaned up.

    A signal mask would not do: another thread takes the signal, and the handler runs all the same.
    """
    reaper.start()
    heard: list[int] = []
    handled = [number for number in SIGNALS if callable(signal.getsignal(number))]
    try:
        with _handled_by(lambda number, _: heard.append(number), handled):
            yield
    finally:
        for number in heard:
            signal.raise_signal(number)


def die_with_parent() -> None:
    """Call this in a child, so that it does not outlive a parent that is killed outright."""
    reaper.watch(os.getpid(), os.getppid())


def _hears_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _handled_by(
    handler: Callable[..., None] | signal.Handlers, numbers: Sequence[int] = SIGNALS
) -> Iterator[None]:
    if not _hears_signals():
        yield
        return
    before = [signal.signal(number, handler) for number in numbers]
    try:
        yield
    finally:
        for number, previous in zip(numbers, before, strict=True):
            signal.signal(number, previous)
