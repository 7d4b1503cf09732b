"""AXI4-Lite, by chapters A3 and B1 of the AMBA AXI specification."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sparring_sim.agents.buses.handshakes import Receiver, Sender
from sparring_sim.agents.buses.requester import LOST, NOT_TAKEN, Requester
from sparring_sim.agents.buses.responder import MOST_OUTSTANDING, Responder
from sparring_sim.agents.buses.scoreboards import Access
from sparring_sim.agents.buses.wiring import READ, SUBJECT, WRITE, Reply, Request, Wiring
from sparring_sim.ir.values import Masked

_FLOODED_CYCLES = 150


class AxiRequester(Requester):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        pins, self.receivers = wiring.pins, dict[int, Receiver]()
        for kind in wiring.kinds:
            *requests, back = (("ar", "r"), ("aw", "w", "b"))[kind]
            for name in requests:
                ready = pins[name + "ready"].name
                self.senders[kind].append(
                    Sender(pins[name + "valid"], ready, wiring.starting(name))
                )
            taker = pins[back + "ready"].name if back + "ready" in pins else None
            self.receivers[kind] = Receiver(pins[back + "valid"], taker, wiring.starting(back))
        self.addresses: list[tuple[int, int]] = []
        self.data: list[tuple[int, int, int]] = []
        """These two hold the halves of writes that lack their other half, each with its tags."""

    def requests(self, i: Any) -> dict[str, int]:
        driven: dict[str, int] = {}
        for sender in self.senders[READ] + self.senders[WRITE]:
            driven.update(sender.drive(i))
        return driven

    def watch(self, i: Any, o: Any) -> tuple[Access, Access]:
        senders, read, write = self.senders[READ] + self.senders[WRITE], Access(), Access()
        taken = [sender.tick(i, o) for sender in senders]
        for sender in self.senders[READ]:
            request = self.wiring.request(READ, i.__getitem__)
            read = self._respond(i, o, READ, request, i[sender.valid.name], sender.taken)
        is_half_written = False
        if self.senders[WRITE]:
            request, has_address, has_data, is_accepted = self._pair(i)
            write = self._respond(i, o, WRITE, request, has_address and has_data, is_accepted)
            self.is_writing = has_address or has_data or bool(self.owed[WRITE])
            is_half_written = has_address != has_data
        receivers = [self.receivers[kind] for kind in self.wiring.kinds]
        is_busy = any(taken) or any(each.shown for each in receivers) or is_half_written
        is_waiting = any(self.owed) or any(sender.stalled for sender in senders)
        # The wait counts half while a ready is low, so that a response that is simply lost is
        # reported as that, and not as one that waits for its ready.
        is_ready = all(i[each.ready] for each in receivers if each.ready)
        self.wait(i, o, is_waiting, is_busy, 2 if is_ready else 1)
        return read, write

    def _pair(self, i: Any) -> tuple[Request, bool, bool, bool]:
        """The next write, whether it has its address and its data, and whether both are taken."""
        (aw, w), pins = self.senders[WRITE], self.wiring.request(WRITE, i.__getitem__)
        has_address = bool(self.addresses or i[aw.valid.name])
        has_data = bool(self.data or i[w.valid.name])
        of_data = sum(port.mask for port in self.wiring.ports("wuser"))
        first = pins.address, pins.tags & ~of_data
        second = pins.data, pins.strobes, pins.tags & of_data
        address, tags = self.addresses[0] if self.addresses else first
        data, strobes, user = self.data[0] if self.data else second
        request = Request(address, data, strobes, tags | user)
        if aw.taken:
            self.addresses.append(first)
        if w.taken:
            self.data.append(second)
        if is_accepted := bool(self.addresses and self.data):
            del self.addresses[0], self.data[0]
        if self.depth:
            assert len(self.addresses) < self.depth
            assert len(self.data) < self.depth
        return request, has_address, has_data, is_accepted

    def _respond(
        self, i: Any, o: Any, kind: int, request: Request, offered: int, accepted: int
    ) -> Access:
        receiver, is_owed = self.receivers[kind], bool(self.owed[kind])
        if accepted:
            self.accept(o, kind, request)
        about, valid = self.about(kind), receiver.valid.name
        if not (is_owed or (accepted and self.wiring.zero_latency)):
            why = "the {} {:#x} is answered early, before all of its request has been accepted"
            o.expect({valid: Masked(0, 1 if offered else 0)}, why, about[0], request.address)
            why = "a {} response comes that is not owed: early, doubled, or never asked for"
            o.expect({valid: 0}, why, ("read", "write")[kind])
        is_new = receiver.tick(i, o, "the response to " + SUBJECT, *about)
        if is_new and (port := self.wiring.errors[kind]) and o[port.name] == 1:
            o.expect({port.name: 0}, SUBJECT + " is answered EXOKAY, which AXI4-Lite lacks", *about)
        if receiver.taken:
            self.finish(o, kind)
        flags = (offered, accepted, is_new, receiver.taken, False)
        return Access(request, *[bool(flag) for flag in flags], about)  # type: ignore[call-arg,arg-type]

    def give_up(self, i: Any, o: Any) -> None:
        for kind in self.wiring.kinds:
            receiver = self.receivers[kind]
            if self.owed[kind] and receiver.ready and not i[receiver.ready]:
                why = LOST + " while {} is low: valid may not wait for ready"
                o.expect({receiver.valid.name: 1}, why, *self.about(kind), receiver.ready)
            if self.owed[kind]:
                o.expect({receiver.valid.name: 1}, LOST, *self.about(kind))
        for kind in self.wiring.kinds:
            address = self.wiring.request(kind, i.__getitem__).address
            address = self.addresses[0][0] if kind == WRITE and self.addresses else address
            for sender in self.senders[kind]:
                details = self.wiring.nouns[kind], address, self.wiring.patience
                o.expect({sender.ready: Masked(1, sender.stalled)}, NOT_TAKEN, *details)

    def unfinished(self) -> dict[str, int]:
        if not self.senders[WRITE]:
            return {}
        aw, w = self.senders[WRITE]
        lead = len(self.addresses) + aw.stalled - len(self.data) - w.stalled
        return {aw.valid.name: lead < 0, w.valid.name: lead > 0}

    def sequences(self) -> list[Callable[[Any], Any]]:
        return [partial(self._flood, kind) for kind in self.wiring.kinds]

    async def _flood(self, kind: int, tb: Any) -> None:
        """One kind alone, back to back under stalls, so that no fault of the other hides it."""
        senders, ready = self.senders[kind], self.receivers[kind].ready
        for _ in range(_FLOODED_CYCLES):
            inputs = {p.name: tb.random.getrandbits(p.width) for s in senders for p in s.payload}
            inputs |= {each.valid.name: tb.random.random() < 0.8 for each in senders}
            await tb.cycle(**inputs, **({ready: tb.random.random() < 0.25} if ready else {}))


class AxiResponder(Responder):
    limits = f"up to {MOST_OUTSTANDING} reads and {MOST_OUTSTANDING} writes outstanding"

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        pins, self.senders = wiring.pins, dict[int, Sender]()
        for kind in wiring.kinds:
            *requests, back = (("ar", "r"), ("aw", "w", "b"))[kind]
            for name in requests:
                ready = pins[name + "ready"].name
                self.receivers.append(Receiver(pins[name + "valid"], ready, wiring.starting(name)))
            taker = pins[back + "ready"].name if back + "ready" in pins else None
            self.senders[kind] = Sender(pins[back + "valid"], taker, wiring.starting(back))
        self.replies: tuple[list[Reply], ...] = ([], [])
        self.addresses: list[int] = []
        self.data: list[tuple[int, int]] = []

    def responses(self, i: Any) -> dict[str, int]:
        driven, pins = {}, self.wiring.pins
        for kind in self.wiring.kinds:
            sender, replies = self.senders[kind], self.replies[kind]
            wished = {port.name: i[port.name] for port in sender.payload}
            if replies:
                wished.update(self.payload(i, kind, replies[0]))
            wished[sender.valid.name] = i[sender.valid.name] if replies else 0
            driven.update(sender.drive(wished))
            halves: dict[str, list[Any]]
            halves = {"aw": self.addresses, "w": self.data} if kind == WRITE else {"ar": []}
            for name, half in halves.items():
                ready = pins[name + "ready"].name
                has_room = len(replies) < MOST_OUTSTANDING and len(half) < MOST_OUTSTANDING // 2
                driven[ready] = i[ready] if has_room else 0
        return driven

    def watch(self, i: Any, o: Any) -> bool:
        wiring, is_writing = self.wiring, bool(self.replies[WRITE])
        self.is_stalling = False
        for receiver in self.receivers:
            receiver.tick(i, o, "the request on {}", receiver.valid.name)
            self.is_stalling |= bool(receiver.stalled)
        for kind in wiring.kinds:
            sender = self.senders[kind]
            self.is_stalling |= bool(self.replies[kind] and not i[sender.valid.name])
            if sender.tick(i, o):
                del self.replies[kind][0]
        if READ in wiring.kinds and self.receivers[0].taken:
            self.replies[READ].append(self.serve(o, READ, self.sample(o, READ)))
        if WRITE in wiring.kinds:
            is_writing |= self._write(o)
        for replies in self.replies:
            assert len(replies) <= MOST_OUTSTANDING
        return is_writing

    def _write(self, o: Any) -> bool:
        """Returns whether either half of a write has been offered."""
        aw, w = self.receivers[-2:]
        has_address, has_data = bool(self.addresses or aw.shown), bool(self.data or w.shown)
        if aw.taken:
            self.addresses.append(self.sample(o, WRITE, data=False).address)
        if w.taken:
            half = self.sample(o, WRITE, address=False)
            self.data.append((half.data, half.strobes))
        # An initiator may hold a write back until it has the responses that it is owed.
        is_waiting = has_address != has_data and not any(self.replies)
        is_waiting &= not any(each.shown for each in self.receivers[:-2])
        if self.is_out_of_patience(is_waiting):
            why = "half of a write is still missing after {:,} cycles: valid may not wait for ready"
            lacking = {w.valid.name: Masked(1, has_address), aw.valid.name: Masked(1, has_data)}
            o.expect(lacking, why, self.wiring.patience)
        if self.addresses and self.data:
            request = Request(self.addresses.pop(0), *self.data.pop(0))
            self.replies[WRITE].append(self.serve(o, WRITE, request))
        assert len(self.addresses) <= MOST_OUTSTANDING // 2
        assert len(self.data) <= MOST_OUTSTANDING // 2
        return has_address or has_data
