"""The two sides of a valid/ready handshake, and the agent that checks streams with no model.

A `valid` of N bits stands for N channels side by side, so these classes work on masks of channels.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sparring_sim.agents.discovery import StreamPorts
from sparring_sim.agents.environment import Ports
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import Masked


def spread(bits: int, count: int, width: int) -> int:
    """Each of `count` bits, repeated until they fill `width`: strobes become a mask."""
    if count == 1:
        return (1 << width) - 1 if bits else 0
    share, mask = width // count, 0
    for place in range(count):
        mask |= (1 << share) - 1 << share * place if bits >> place & 1 else 0
    return mask


def fitted(values: Mapping[str, int], inputs: Mapping[str, Port]) -> dict[str, int]:
    """These bits as their ports take them, which is negative for a signed one with its top set."""
    return {
        name: inputs[name].number(bits & inputs[name].mask) if inputs[name].signed else bits
        for name, bits in values.items()
    }


class Sender:
    """Keeps what the bench offers on the design's inputs until the design has taken it."""

    def __init__(self, valid: Port, ready: str | None, payload: Sequence[Port]) -> None:
        self.valid, self.ready, self.payload = valid, ready, tuple(payload)
        self.stalled = self.taken = 0
        self.previous = {port.name: 0 for port in payload}

    def drive(self, wished: Any) -> dict[str, int]:
        driven = {self.valid.name: wished[self.valid.name] | self.stalled}
        if self.valid.width == 1:
            for port in self.payload:
                name = port.name
                driven[name] = self.previous[name] if self.stalled else wished[name]
            return driven
        for port in self.payload:
            held = spread(self.stalled, self.valid.width, port.width)
            driven[port.name] = wished[port.name] & ~held | self.previous[port.name] & held
        return driven

    def tick(self, i: Any, o: Any) -> int:
        """Returns the channels on which a transfer ends."""
        offered = i[self.valid.name]
        self.hold(i, offered, o[self.ready, offered] if self.ready else offered)
        return self.taken

    def hold(self, i: Any, offered: int, taken: int) -> None:
        """The same, for a protocol that says in another way when a transfer ends."""
        self.taken, self.stalled = taken, offered & ~taken
        self.previous = {port.name: i[port.name] for port in self.payload}


class Receiver:
    """Checks that what the design offers holds still until the bench has taken it.

    The payload may be X, as that of a memory is until it has been written. With `reads_payload`
    it counts as read all the same, which tells a mutant from its design.
    """

    def __init__(self, valid: Port, ready: str | None, payload: Sequence[Port]) -> None:
        self.valid, self.ready, self.payload = valid, ready, tuple(payload)
        self.stalled = self.shown = self.taken = 0
        self.previous = {port.name: 0 for port in payload}
        self.reads_payload = False

    def tick(self, i: Any, o: Any, subject: str, *details: object) -> int:
        """Returns the channels on which an offer begins. `subject` names the one on offer."""
        stalled = self.stalled
        self.check(o, subject, *details)
        self.shown = o[self.valid.name]
        self.hold(o, self.shown, self.shown & i[self.ready] if self.ready else self.shown)
        return self.shown & ~stalled

    def check(self, o: Any, subject: str, *details: object, spare: Port | None = None) -> None:
        """`spare` is a port of the payload that has no meaning in this offer."""
        valid, stalled = self.valid, self.stalled
        if not stalled:
            return
        why = subject + " is withdrawn under a stall"
        o.expect({valid.name: Masked(stalled, stalled)}, why, *details)
        for port in self.payload:
            held = 0 if spare and spare.name == port.name else stalled
            was = Masked(self.previous[port.name], spread(held, valid.width, port.width))
            o.expect({port.name: was}, subject + " changed under a stall", *details, allows_x=True)

    def hold(self, o: Any, shown: int, taken: int) -> None:
        self.shown, self.taken, self.stalled = shown, taken, shown & ~taken
        self.previous = {port.name: o.glance(port.name) for port in self.payload}
        for port in self.payload if self.reads_payload else ():
            o[port.name, spread(shown, self.valid.width, port.width)]


class Handshakes:
    """Offers legally on each inlet, and checks that each outlet holds still under a stall."""

    def __init__(self, streams: Sequence[StreamPorts]) -> None:
        self.streams = streams

    def connect(self, ports: Ports) -> Callable[[], "HandshakesAgent"]:
        clocks = {s.ports["valid"]: ports.clock_of([*s.ports.values()]) for s in self.streams}
        return partial(HandshakesAgent, self.streams, ports, clocks)


class HandshakesAgent:
    def __init__(
        self, streams: Sequence[StreamPorts], ports: Ports, clocks: Mapping[str, str | None]
    ) -> None:
        self.streams, self.ports, self.clocks = streams, ports, clocks
        self.is_awake = self.is_stalling = False
        self.senders: list[Sender] = []
        self.receivers: list[Receiver] = []
        for stream in streams:
            side = ports.inputs if stream.is_inlet else ports.outputs
            valid, ready, *fields = stream.ports.values()
            if stream.is_inlet:
                self.senders.append(Sender(side[valid], ready, [side[name] for name in fields]))
            else:
                self.receivers.append(Receiver(side[valid], ready, [side[n] for n in fields]))

    def protocol_only(self) -> None:
        for receiver in self.receivers:
            receiver.reads_payload = True

    def describe(self) -> str:
        names = [
            f"{'inlet' if stream.is_inlet else 'outlet'} ({', '.join(stream.ports.values())})"
            for stream in self.streams
        ]
        return f"streams, with only their handshakes checked: {', '.join(names)}"

    def columns(self) -> list[list[str]]:
        return [list(stream.ports.values()) for stream in self.streams]

    def drive(self, i: Any) -> dict[str, int]:
        driven: dict[str, int] = {}
        for sender in self.senders:
            driven.update(sender.drive(i))
            if not self.is_awake:
                driven[sender.valid.name] = 0
        return fitted(driven, self.ports.inputs)

    def tick(self, i: Any, o: Any) -> None:
        self.is_awake, self.is_stalling = True, False
        for sender in self.senders:
            if self._has_edge(sender.valid, i) and sender.tick(i, o):
                o.log_transaction("the offer on {} is accepted", sender.valid.name)
            self.is_stalling |= bool(o.glance(sender.ready) & ~i[sender.valid.name])
        for receiver in self.receivers:
            name = receiver.valid.name
            if self._has_edge(receiver.valid, i) and receiver.tick(i, o, "the offer on {}", name):
                o.log_transaction("an offer begins on {}", name)
            self.is_stalling |= bool(receiver.stalled)

    def _has_edge(self, valid: Port, i: Any) -> bool:
        clock = self.clocks[valid.name]
        return not clock or bool(i[clock])
