"""Calling native code that may crash, hang or eat memory, without taking this process with it."""

import os
import pickle
import resource
import select
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NoReturn, TypeVar

import psutil

from sparring_sim.support import interrupts

T = TypeVar("T")


class Died(Exception):
    """The call crashed, or passed its limit of time or memory."""


def isolated(function: Callable[[], T], seconds: float, more_bytes: int) -> T:
    """Return or raise what `function` does, having run it in a forked child."""
    with ExitStack() as cleanup:
        with interrupts.postponed():
            read_end, write_end = os.pipe()
            pipe = cleanup.enter_context(os.fdopen(read_end, "rb"))
            if (child := os.fork()) == 0:
                _answer(function, write_end, seconds, more_bytes)
            cleanup.callback(os.waitpid, child, 0)
            cleanup.callback(os.kill, child, signal.SIGKILL)
            os.close(write_end)
        if not select.select([pipe], [], [], seconds)[0]:
            raise Died
        try:
            answer: T | Exception = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            raise Died from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(function: Callable[[], object], pipe: int, seconds: float, more_bytes: int) -> NoReturn:
    try:
        # The alarm ends this process even if its parent has been killed.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(seconds) + 1)
        with suppress(ValueError, OSError):  # A lower limit may be in force already.
            most = psutil.Process().memory_info().vms + more_bytes
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
        try:
            answer = function()
        except MemoryError:
            answer = Died()
        except Exception as error:
            answer = error
        with os.fdopen(pipe, "wb") as file:
            pickle.dump(answer, file)
    finally:
        os._exit(0)
