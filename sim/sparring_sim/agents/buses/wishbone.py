"""Wishbone, classic and pipelined, by chapter 3 of its B4 specification."""

from typing import Any

from sparring_sim.agents.buses.handshakes import Receiver
from sparring_sim.agents.buses.requester import NOT_TAKEN, InOrderRequester
from sparring_sim.agents.buses.responder import MOST_OUTSTANDING, Responder
from sparring_sim.agents.buses.scoreboards import Access
from sparring_sim.agents.buses.wiring import KINDS, READ, WRITE, Reply, Wiring
from sparring_sim.ir.values import Masked

_PAYLOAD = ("we", "adr", "dat_w", "sel", "tga")


class WishboneRequester(InOrderRequester):
    """Bursts are not driven: CTI and BTE are 0."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring, wiring.ports("stb", "cyc")[0], wiring.ports(*_PAYLOAD))
        self.least_acked, self.most_unacked = 2, 0
        """How much was asked when ACK was high, and one more than that when it was low: 0 is
        nothing, 1 is CYC alone, and 2 is a request."""

    def controls(self, kind: int) -> dict[str, int]:
        has_both = len(self.wiring.ports("stb", "cyc")) == 2
        return super().controls(kind) | ({self.wiring.pins["cyc"].name: 1} if has_both else {})

    def requests(self, i: Any) -> dict[str, int]:
        driven = self.sender.drive(i)
        if self.sender.valid.name != self.wiring.ports("cyc", "stb")[0].name:
            cycle = self.wiring.pins["cyc"].name
            driven[cycle] = 1 if self.sender.stalled or self.order else i[cycle]
        return driven | {port.name: 0 for port in self.wiring.ports("cti", "bte")}

    def watch(self, i: Any, o: Any) -> tuple[Access, Access]:
        wiring, sender = self.wiring, self.sender
        cycle = i[wiring.ports("cyc", "stb")[0].name]
        offered = cycle & i[sender.valid.name]
        if wiring.is_pipelined:
            stall = wiring.pins.get("stall")
            accepted = offered & ~o[stall.name, offered] if stall else offered
        else:
            accepted = offered & ~sender.stalled
        is_asked = bool(accepted or self.order)
        is_ended, is_retried = self._termination(o, is_asked, cycle)
        sender.hold(i, offered, accepted if wiring.is_pipelined else int(is_ended))
        accesses = self.exchange(i, o, bool(accepted), is_ended, is_retried)
        is_waiting = bool(sender.stalled or self.order)
        self.wait(i, o, is_waiting, is_ended or bool(sender.taken or (cycle and not is_waiting)))
        return accesses

    def _termination(self, o: Any, is_asked: bool, cycle: int) -> tuple[bool, bool]:
        """Whether an access ends in this cycle, and whether with a retry."""
        ack, *others = self.wiring.ports("ack", "err", "rty")
        ends = o[ack.name]
        for port in others:
            why = "{} comes with no request to answer: early, doubled, or never asked for"
            o.expect({port.name: Masked(0, 0 if is_asked else 1)}, why, port.name)
            why = "more than one of ACK, ERR and RTY is high (Wishbone rule 3.45)"
            o.expect({port.name: Masked(0, ends)}, why)
            ends |= o[port.name]
        # Permission 3.35 lets a target that never waits hold ACK high. So ACK may come unasked,
        # unless it has also been low when as much was asked.
        asked = 2 if is_asked else cycle
        if ends:
            self.least_acked = min(self.least_acked, asked)
        elif self.is_awake:
            self.most_unacked = max(self.most_unacked, asked + 1)
        if self.least_acked < min(2, self.most_unacked):
            why = (
                "{} comes with no request to answer: early, doubled, or outside CYC. Only a target "
                "that holds it high throughout may do that (Wishbone rules 3.30 and 3.35)"
            )
            o.expect({ack.name: 1 - ends}, why, ack.name)
        is_retried = any(o[port.name] for port in self.wiring.ports("rty"))
        return is_asked and bool(ends), is_retried

    def give_up(self, i: Any, o: Any) -> None:
        wiring = self.wiring
        self.owes(o, wiring.pins["ack"])
        for kind in KINDS:
            address = wiring.request(kind, i.__getitem__).address
            for port in wiring.ports("stall"):
                wrong = Masked(0, 1 if wiring.kind(i.__getitem__) == kind else 0)
                details = wiring.nouns[kind], address, wiring.patience
                o.expect({port.name: wrong}, NOT_TAKEN, *details)


class WishboneResponder(Responder):
    limits = f"each answered a cycle or more after its request, up to {MOST_OUTSTANDING} at once"

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        valid = wiring.ports("stb", "cyc")[0]
        self.receivers.append(Receiver(valid, None, wiring.ports(*_PAYLOAD)))
        self.replies: list[tuple[Reply, bool, bool]] = []
        """Each is followed by whether it is to a write, and whether it is a retry."""
        self.is_write = self.may_abort = False
        self.random = {f"{port.name}_wanted": 1 for port in wiring.ports("rty")}

    def responses(self, i: Any) -> dict[str, int]:
        wiring, ack = self.wiring, self.wiring.pins["ack"].name
        # With no STALL to hold the design back, the bench makes room by answering.
        is_full = len(self.replies) >= MOST_OUTSTANDING
        ends = bool(self.replies and (i[ack] or (is_full and "stall" not in wiring.pins)))
        reply, _, is_retried = self.replies[0] if ends else (Reply(0, 1), False, False)
        driven = self.payload(i, READ, Reply(0, 1) if is_retried else reply)
        is_error = any(driven[port.name] for port in wiring.ports("err"))
        driven[ack] = ends and not (is_error or is_retried)
        driven.update({port.name: is_retried for port in wiring.ports("rty")})
        driven.update({port.name: is_full or i[port.name] for port in wiring.ports("stall")})
        return driven

    def watch(self, i: Any, o: Any) -> bool:
        wiring, (receiver,) = self.wiring, self.receivers
        cyc, stb = wiring.ports("cyc", "stb")[0].name, receiver.valid.name
        cycle, is_writing = o[cyc], any(is_write for _, is_write, _ in self.replies)
        if self.may_abort and not cycle:
            self.replies, receiver.stalled = [], 0
        receiver.check(o, "a request", spare=None if self.is_write else wiring.data[WRITE])
        if receiver.stalled or (self.replies and "cyc" in wiring.pins):
            o.expect({cyc: 1}, "CYC falls before a request is answered (Wishbone rule 3.25)")
        if not wiring.has_wishbone_target:  # An interconnect may pass STB on to every target.
            o.expect({stb: Masked(0, 1 - cycle)}, "STB is high outside CYC (Wishbone rule 3.25)")
        offered = o[stb, cycle]
        ack, *faults = [i[port.name] for port in wiring.ports("ack", "err", "rty")]
        ends, self.may_abort = ack or any(faults), any(faults)
        self.is_stalling = bool(self.replies and not ack)
        if ends and self.replies:
            del self.replies[0]
        if wiring.is_pipelined:
            taken = accepted = 0 if any(i[p.name] for p in wiring.ports("stall")) else offered
            self.is_stalling |= bool(offered and not taken)
        else:
            taken, accepted = offered if ends else 0, offered & ~receiver.stalled
        self.is_write = bool(offered) and wiring.kind(o.__getitem__) == WRITE
        if accepted:
            is_retried = any(i[name] for name in self.random)
            reply = Reply() if is_retried else self.serve_either(o)
            self.replies.append((reply, self.is_write, is_retried))
        assert len(self.replies) <= (MOST_OUTSTANDING if wiring.is_pipelined else 1)
        receiver.hold(o, offered, taken)
        return is_writing or self.is_write
