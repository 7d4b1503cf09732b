"""Several ways to an answer, sharing a few cores until one of them has it."""

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.process import AbcProcess, Crash

T = TypeVar("T")

_POLL_SECONDS = 0.01
_TURN_SECONDS = 0.25


@dataclass(eq=False)
class Entrant(Generic[T]):
    steps: Waiting[T | None]
    """It gives None if it gives up."""
    share: float
    delay: float
    """Seconds before it starts, unless none of the others is left. Most answers come sooner."""
    spent: float = 0
    run: AbcProcess | None = None

    def signal(self, number: signal.Signals) -> None:
        if self.run:
            self.run.process.send_signal(number)


def race(
    entrants: Sequence[Entrant[T]], jobs: int, deadline: float, tick: Callable[[], None]
) -> T | None:
    """The first answer. At most `jobs` tools run at a time, and none outlives the call.

    A crash ends only its own entrant. It is raised if none of the others has an answer.
    """
    crash = None
    left, started = list(entrants), time.monotonic()
    with ExitStack() as cleanup:
        for entrant in entrants:
            cleanup.enter_context(closing(entrant.steps))
        while left and (now := time.monotonic()) < deadline:
            ready = [entrant for entrant in left if now - started >= entrant.delay] or left[:1]
            ready.sort(key=lambda entrant: entrant.spent / entrant.share)
            running = ready[:jobs]
            for entrant in ready:
                entrant.signal(signal.SIGCONT if entrant in running else signal.SIGSTOP)
            end = min(now + _TURN_SECONDS, deadline)
            while time.monotonic() < end and all(entrant in left for entrant in running):
                for entrant in running:
                    try:
                        entrant.run = next(entrant.steps)
                    except StopIteration as done:
                        answer: T | None = done.value
                        if answer is not None:
                            return answer
                        left.remove(entrant)
                    except Crash as error:
                        crash = error
                        left.remove(entrant)
                time.sleep(_POLL_SECONDS)
            for entrant in running:
                entrant.spent += time.monotonic() - now
            tick()
    if crash:
        raise crash
    return None
