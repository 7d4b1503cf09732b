"""The two sides of a channel on which a payload holds still until it is taken."""

from collections.abc import Mapping, Sequence
from typing import Any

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
        for port in self.payload:
            driven[port.name] = self.previous[port.name] if self.stalled else wished[port.name]
        return driven

    def tick(self, i: Any, o: Any) -> int:
        """Returns whether a transfer ends."""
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
        """Returns whether an offer begins. `subject` names the one on offer."""
        stalled: int = self.stalled
        self.check(o, subject, *details)
        shown: int = o[self.valid.name]
        self.hold(o, shown, shown & i[self.ready] if self.ready else shown)
        return shown & ~stalled

    def check(self, o: Any, subject: str, *details: object, spare: Port | None = None) -> None:
        """`spare` is a port of the payload that has no meaning in this offer."""
        valid, stalled = self.valid, self.stalled
        if not stalled:
            return
        why = subject + " is withdrawn under a stall"
        o.expect({valid.name: Masked(stalled, stalled)}, why, *details)
        for port in self.payload:
            held = 0 if spare and spare.name == port.name else stalled
            was = Masked(self.previous[port.name], spread(held, 1, port.width))
            o.expect({port.name: was}, subject + " changed under a stall", *details, allows_x=True)

    def hold(self, o: Any, shown: int, taken: int) -> None:
        self.shown, self.taken, self.stalled = shown, taken, shown & ~taken
        self.previous = {port.name: o.glance(port.name) for port in self.payload}
        for port in self.payload if self.reads_payload else ():
            o[port.name, spread(shown, 1, port.width)]
