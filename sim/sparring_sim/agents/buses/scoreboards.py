"""What a target may answer, given that a bus does not say in which cycle an access takes effect.

`Window` allows any cycle between a request and its response. That is exact for a model whose state
does not depend on the choice. `Timed` takes one cycle for each kind of access, such as the edge on
which it is accepted. It is exact for any model if the design has that timing, and its state follows
the design's closely, so it is the form that is traced and proved. On CPython a `Window` runs beside
every `Timed` that could tell more, and the design fails when none of them explains what it did.
"""

import copy
from contextlib import suppress
from typing import Any, NamedTuple

from sparring_sim.agents.buses.wiring import KINDS, READ, WRITE, Reply, Request, Wiring
from sparring_sim.agents.discovery import APB, AXI

_ORDERS = (
    *("oRWT", "rwto", "woRT", "orwT", "oRwT", "rtow", "worT", "orWT"),
    *("oRTW", "rtwo", "wtoR", "orTw", "oRTw"),
)
_LATER_ORDERS = ("woST", "oSWT", "oRXT", "oSXT")
"""The steps of a cycle, for each timing. `_ORDERS`' second row matters only given a `tick`.

    R, W   The read or the write that is accepted in this cycle.
    S, X   The one that was accepted in the cycle before. Only AXI4-Lite needs these.
    r, w   The one whose response appears. Before `o`, it took effect on the edge just past.
    T, t   The model's `tick` for the coming edge, or for the edge just past.
    o      The model's outputs are compared.
"""
_TICKLESS_ORDERS = 8


class Access(NamedTuple):
    """What one cycle holds for reads, or for writes."""

    request: Request = Request()
    is_offered: bool = False
    is_accepted: bool = False
    is_answered: bool = False
    """A response appears. It may then be stalled."""
    is_finished: bool = False
    is_retried: bool = False
    """The response says that the access had no effect."""
    about: tuple[Any, ...] = ()
    """What a message says of the access that is answered."""


def orders(wiring: Wiring) -> list[str]:
    """The timings that the protocol allows, the likeliest first."""
    allowed = list(_ORDERS if wiring.has_tick else _ORDERS[:_TICKLESS_ORDERS])
    if wiring.protocol == AXI and not wiring.zero_latency:
        allowed += _LATER_ORDERS
    if "rty" in wiring.pins:
        allowed = [order for order in allowed if "r" in order and "w" in order]
    if wiring.is_pipelined:  # Reads and writes share one channel, and keep their order.
        allowed = [order for order in allowed if ("r" in order) == ("w" in order)]
    return ["orwT", *(o for o in allowed if o != "orwT")] if wiring.protocol == APB else allowed


def scoreboards(wiring: Wiring, model: Any) -> list[Any]:
    """All that run on CPython. The first has this model."""
    timings = () if wiring.is_pure and not wiring.has_tick else orders(wiring)
    timed = [Timed(wiring, wiring.model(), order) for order in timings]
    return [Window(wiring, model), *timed]


class Timed:
    def __init__(self, wiring: Wiring, model: Any, order: str) -> None:
        self.wiring, self.model, self.order = wiring, model, order
        self.queues: tuple[list[Any], ...] = ([], [])
        """For each kind, the requests that have yet to take effect or the replies that are owed."""
        self.previous: Any = None
        self.accepted = [(False, Request()), (False, Request())]

    def step(self, i: Any, o: Any, accesses: tuple[Access, ...], is_writing: bool) -> None:
        wiring = self.wiring
        for step in self.order:
            if step == "o" and not is_writing:
                wiring.check_outputs(self.model, i, o)
            elif step == "T" and wiring.has_tick:
                wiring.call(self.model.tick, i)
            elif step == "t" and wiring.has_tick:
                if self.previous is not None:
                    wiring.call(self.model.tick, self.previous)
                self.previous = i
            elif step in "rRSwWX" and (kind := READ if step in "rRS" else WRITE) in wiring.kinds:
                self._access(i, o, kind, accesses[kind], step)

    def _access(self, i: Any, o: Any, kind: int, access: Access, step: str) -> None:
        wiring, queue, is_early = self.wiring, self.queues[kind], step not in "rw"
        is_accepted, request = now = access.is_accepted, access.request
        if step in "SX":
            (is_accepted, request), self.accepted[kind] = self.accepted[kind], now
        if is_accepted:
            queue.append(wiring.ask(self.model, kind, request, i) if is_early else request)
        if access.is_answered:
            oldest = queue.pop(0)
            if not access.is_retried:
                reply = oldest if is_early else wiring.ask(self.model, kind, oldest, i)
                wiring.check_reply(o, kind, reply, access.about)


class Window:
    """A write reaches the model as late as it can: when it ends, or when a read has shown it.

    Each read that is under way collects every value that the model has had for it since its offer.
    """

    def __init__(self, wiring: Wiring, model: Any) -> None:
        self.wiring, self.model = wiring, model
        self._reads: list[tuple[Request, set[Reply]]] = []
        self._writes: list[Request] = []
        self._replies: list[Reply] = []
        self._is_stalled = [False, False]
        self._inputs: Any = None

    def step(self, i: Any, o: Any, accesses: tuple[Access, ...], is_writing: bool) -> None:
        wiring, (read, write), self._inputs = self.wiring, accesses, i
        if wiring.reads_inputs:
            self._collect()
        if write.is_offered and not self._is_stalled[WRITE]:
            self._writes.append(write.request)
        if read.is_offered and not self._is_stalled[READ]:
            self._reads.append((read.request, {self._peek(read.request)}))
        self._is_stalled = [accesses[k].is_offered and not accesses[k].is_accepted for k in KINDS]
        if not is_writing:
            self._check_outputs(i, o)
        if read.is_retried or write.is_retried:
            del (self._reads if read.is_retried else self._writes)[0]
        elif read.is_answered:
            self._answer(o, read)
        if write.is_finished and not write.is_retried:
            if not self._replies:
                self._write()
            wiring.check_reply(o, WRITE, self._replies.pop(0), write.about)
        if wiring.has_tick:
            wiring.call(self.model.tick, i)
            self._collect()

    def _check_outputs(self, i: Any, o: Any) -> None:
        """A read with side effects may have had them before its response."""
        wiring, model = self.wiring, self.model
        for request, _ in self._reads if wiring.has_outputs and not self.wiring.is_pure else ():
            if not _passes(o, wiring.check_outputs, model, i, o):
                wiring.ask(model := copy.deepcopy(model), READ, request, i)
        wiring.check_outputs(model, i, o)

    def _answer(self, o: Any, read: Access) -> None:
        wiring, (request, allowed) = self.wiring, self._reads[0]
        expected = self._peek(request)
        while True:
            fitting = [r for r in allowed if _passes(o, wiring.check_reply, o, READ, r, read.about)]
            if fitting or not self._writes or wiring.is_pipelined:
                break
            self._write()
        # The one that reads the fewest bits goes first, since the others may be X.
        reply = min(fitting, key=lambda each: each.care, default=expected)
        wiring.check_reply(o, READ, reply, read.about)
        del self._reads[0]
        if not self.wiring.is_pure:
            before = [self._peek(later) for later, _ in self._reads]
            wiring.ask(self.model, READ, request, self._inputs)
            for (later, values), old in zip(self._reads, before, strict=True):
                if (new := self._peek(later)) != old:
                    values.clear()
                values.add(new)

    def _write(self) -> None:
        self._replies.append(self.wiring.ask(self.model, WRITE, self._writes.pop(0)))
        for _, values in self._reads if self.wiring.is_pipelined else ():
            values.clear()
        self._collect()

    def _collect(self) -> None:
        for request, values in self._reads:
            values.add(self._peek(request))

    def _peek(self, request: Request) -> Reply:
        model = self.model if self.wiring.is_pure else copy.deepcopy(self.model)
        return self.wiring.ask(model, READ, request, self._inputs)


def _passes(o: Any, check: Any, *arguments: Any) -> bool:
    """Tries a check on a copy of the outputs, so that what it reads does not count as read."""
    try:
        check(*(o.scratch_copy() if each is o else each for each in arguments))
    except AssertionError:
        return False
    return True


def surviving(boards: list[Any], i: Any, o: Any, accesses: Any, is_writing: bool) -> list[Any]:
    """Take each through a cycle, and keep those that explain it. If none does, the first fails."""
    first, *rest = boards
    left = []
    for board in rest:
        with suppress(Exception):  # A timing that is not the design's may also break the model.
            board.step(i, o.scratch_copy(), accesses, is_writing)
            left.append(board)
    try:
        first.step(i, o, accesses, is_writing)
    except AssertionError:
        if left:
            return left
        raise
    return [first, *left]
