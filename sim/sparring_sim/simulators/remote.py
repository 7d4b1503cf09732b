"""A session with a simulator in another process.

The simulator answers requests on a socket. A request is a command byte and a row of inputs, and an
answer is the four rows of a `Sample`, each little-endian and in whole 64-bit words. The simulator
sends one byte as soon as it has started, and a first answer once the opening reset is past.
"""

import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from sparring_sim.simulators.base import Job
from sparring_sim.simulators.sessions import Sample, Session, Stopped
from sparring_sim.simulators.timing import CYCLE, POWER_ON, SETTLE
from sparring_sim.simulators.watchdog import START_TIMEOUT, Printout, not_started, stop_reason

Serve = Callable[[int], AbstractContextManager[int]]
"""Starts a simulator on a socket, gives the pipe that it prints to, and kills it on exit."""


@contextmanager
def remote_session(job: Job, serve: Serve) -> Iterator[Session]:
    with ExitStack() as running:
        yield _Remote(job, serve, running)


class _Remote(Session):
    def __init__(self, job: Job, serve: Serve, running: ExitStack) -> None:
        self._job, self._serve, self._running = job, serve, running
        self._input_bytes = 8 * job.interface.inputs.words
        self._output_bytes = 8 * job.interface.outputs.words
        self._is_running = False

    def power_on(self) -> None:
        if self._is_running:
            self._ask(POWER_ON, 0)
            return
        self._socket, theirs = socket.socketpair()
        self._running.enter_context(self._socket)
        with theirs:
            pipe = self._running.enter_context(self._serve(theirs.fileno()))
        self._printout, self._is_running = Printout(self._job, pipe), True
        if not self._receive(1, START_TIMEOUT):
            raise not_started(self._job)
        self._answer()

    def step(self, row: int, has_edge: bool = True) -> Sample:
        return self._ask(CYCLE if has_edge else SETTLE, row)

    def _ask(self, command: int, row: int) -> Sample:
        with suppress(ConnectionError):  # The missing answer reports it.
            self._socket.sendall((row << 8 | command).to_bytes(1 + self._input_bytes, "little"))
        return self._answer()

    def _answer(self) -> Sample:
        size = self._output_bytes
        if answer := self._receive(4 * size, self._job.timeout):
            a, b, c, d = (int.from_bytes(answer[n * size :][:size], "little") for n in range(4))
            return a, b, c, d
        self._running.close()
        self._is_running, hung = False, answer is None
        raise Stopped(stop_reason(self._job, hung, self._printout.last_words), hung)

    def _receive(self, count: int, seconds: float) -> bytes | None:
        """So many bytes; or none if the simulator has ended, and None if it hangs."""
        data, deadline = b"", time.monotonic() + seconds
        sources: list[int] = [self._socket.fileno(), self._printout.pipe]
        while len(data) < count:
            if (left := deadline - time.monotonic()) < 0:
                return None
            for source in select.select(sources, [], [], left)[0]:
                if source == self._printout.pipe:
                    if not self._printout.copy_some():
                        return b""
                    continue
                more = b""
                with suppress(ConnectionError):
                    more = self._socket.recv(count - len(data))
                data += more
                if not more:  # Its last words are still to come.
                    sources.remove(source)
        return data
