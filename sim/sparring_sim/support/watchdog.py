"""Stops a call of the user's Python that never returns."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from sparring_sim.support.errors import InputError, defined_at, users_line

CPU_SECONDS = 3.0
WAITING_SECONDS = 12.0
"""The limit for a call that sleeps or blocks, and so uses no CPU time."""
_INTERVAL = 0.1
_DEBUGGERS = ("bdb", "pydevd")
_PACKAGE = str(Path(__file__).parents[1] / "_")[:-1]


class _Stuck(BaseException):
    """It is no `Exception`, so that the handlers in and around the model let it through."""


@contextmanager
def watchdog(source: object) -> Iterator[None]:
    """Raises InputError if any one call that the block makes into the user's code lasts too long.

    A thread samples the stack and times the outermost such call, so the block may run for as long
    as it likes and its calls cost nothing extra. `source` is blamed if no line of the user's is.
    """
    thread, done = threading.get_ident(), threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    callers = set(_stack(sys._getframe()))

    def current_call() -> FrameType | None:
        frames = [frame for frame in _stack(sys._current_frames()[thread]) if frame not in callers]
        if any(Path(frame.f_code.co_filename).stem in _DEBUGGERS for frame in frames):
            return None  # The user has stopped at a breakpoint.
        calls = [frame for frame in frames if not frame.f_code.co_filename.startswith(_PACKAGE)]
        return calls[-1] if calls else None

    def watch() -> None:
        call, started, waited = None, 0.0, 0.0
        while not done.wait(_INTERVAL):
            waited += _INTERVAL  # Unlike a clock, this stands still while the process is suspended.
            if (now := current_call()) is None or now is not call:
                call, started, waited = now, time.process_time(), 0.0
            elif time.process_time() - started > CPU_SECONDS or waited > WAITING_SECONDS:
                stuck = ctypes.py_object(_Stuck)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), stuck)
                if is_main:  # A signal wakes a thread that is blocked, as in `Queue.get`.
                    signal.pthread_kill(thread, signal.SIGURG)

    try:
        with ExitStack() as cleanup:
            if is_main:
                previous = signal.signal(signal.SIGURG, lambda *_: None)
                cleanup.callback(signal.signal, signal.SIGURG, previous or signal.SIG_DFL)
            watcher = threading.Thread(target=watch, daemon=True)
            watcher.start()
            cleanup.callback(watcher.join)
            cleanup.callback(done.set)
            yield
    except _Stuck as error:
        raise InputError(
            f"{users_line(error) or defined_at(source)}: the model does not return from here; "
            "look for an endless loop, or move slow work to the top level of the file"
        ) from None


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
