"""Running a simulator that may print without end, call $finish, crash or hang."""

import os
import re
import select
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from sparring_sim.frontend.checks import FAILURE
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import Job
from sparring_sim.simulators.exchange import NOT_STARTED, Exchange
from sparring_sim.simulators.samples import SKIPPED, Samples, Stop, stop_message
from sparring_sim.support.errors import ToolError
from sparring_sim.support.files import MEGABYTE

LARGEST_LOG = 20 * MEGABYTE
MOST_HANGS = 2
START_TIMEOUT = 120.0
_POLL_SECONDS = 0.1
_ROUTINE = re.compile(r"VCD info: dumpfile .* opened for output\.\n|- :0: Verilog \$finish\n")
_TAIL_BYTES = 8192

Launch = Callable[[int], AbstractContextManager[int]]
"""Starts a simulator at a sequence, gives the pipe that it prints to, and kills it on exit."""


def supervise(
    job: Job, sequences: Sequences, exchange: Exchange, launch: Launch, most_stops: int
) -> Samples:
    """Run every sequence; one that stops the simulator does not keep the next from running."""
    stops = exchange.samples.stops
    first = 0
    while first < len(sequences):
        if len(stops) >= most_stops or sum(stop.hung for stop in stops.values()) >= MOST_HANGS:
            stops.update(dict.fromkeys(range(first, len(sequences)), SKIPPED))
            break
        exchange.progress[:] = NOT_STARTED, 0
        with launch(first) as pipe:
            hung, last_words = _watch(job, exchange, pipe)
        reached = int(exchange.progress[0])
        if reached == NOT_STARTED:
            raise not_started(job)
        if reached == len(sequences.inputs):
            break
        sequence = int(np.searchsorted(sequences.starts, reached, side="right")) - 1
        cycle = reached - int(sequences.starts[sequence]) + int(exchange.progress[1])
        stops[sequence] = Stop(cycle, stop_reason(job, hung, last_words), hung)
        if not cycle:  # every sequence opens alike
            stops.update(dict.fromkeys(range(sequence, len(sequences)), stops[sequence]))
            break
        first = sequence + 1
    return exchange.samples


def stop_reason(job: Job, hung: bool, last_words: str) -> str:
    if hung:
        from sparring_sim.frontend.loops import possible_hangs

        places = " and at ".join(possible_hangs(job.design)[:3])
        advice = f"at {places}" if places else "for a combinational loop or a loop with no end"
        return (
            f"the simulation hung: no cycle finished within the time limit of {job.timeout:g} s. "
            f"Look {advice}, or raise --timeout"
        )
    if said := re.search(f"{FAILURE}(.*)", last_words):
        return stop_message(said[1].strip())
    # Every way in which a design can end a simulation prints its reason first.
    raise ToolError(
        f"the simulator crashed on {job.design}, so nothing is known of the design. "
        f"The end of {job.log}:\n{last_words[-1000:]}"
    )


def not_started(job: Job) -> ToolError:
    tail = job.log.read_text(errors="replace")[-2000:]
    return ToolError(f"the simulator did not start. The end of {job.log}:\n{tail}")


class Printout:
    """What a simulator prints, on its way to the log."""

    def __init__(self, job: Job, pipe: int) -> None:
        self.pipe, self._log, self._explain = pipe, job.log, job.design.unit.explain
        self._tail = b""

    @property
    def last_words(self) -> str:
        return self._explain(self._tail.decode(errors="replace"))

    def copy_some(self) -> bool:
        """Returns False once the pipe has closed."""
        printed = os.read(self.pipe, 1 << 16)
        self._tail = (self._tail + printed)[-_TAIL_BYTES:]
        with self._log.open("ab") as log:
            if log.tell() < LARGEST_LOG:
                said = _ROUTINE.sub("", printed.decode(errors="replace"))
                log.write(self._explain(said).encode())
        return bool(printed)


def _watch(job: Job, exchange: Exchange, pipe: int) -> tuple[bool, str]:
    """Copy the pipe to the log until it closes. Gives whether progress stalled, and its end."""
    reached, since, printout = NOT_STARTED, time.monotonic(), Printout(job, pipe)
    while True:
        if select.select([pipe], [], [], _POLL_SECONDS)[0] and not printout.copy_some():
            return False, printout.last_words
        if exchange.progress[0] != reached:
            reached, since = int(exchange.progress[0]), time.monotonic()
        if time.monotonic() - since > (START_TIMEOUT if reached == NOT_STARTED else job.timeout):
            return True, ""
