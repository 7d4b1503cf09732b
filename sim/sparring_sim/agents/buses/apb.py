"""APB3 and APB4, by the AMBA APB specification."""

from typing import Any

from sparring_sim.agents.buses.handshakes import Receiver
from sparring_sim.agents.buses.requester import InOrderRequester
from sparring_sim.agents.buses.responder import Responder
from sparring_sim.agents.buses.scoreboards import Access
from sparring_sim.agents.buses.wiring import READ, WRITE, Reply, Wiring
from sparring_sim.ir.values import Masked

_PAYLOAD = ("pwrite", "paddr", "pwdata", "pstrb", "pprot", "pauser", "pwuser")


class ApbRequester(InOrderRequester):
    """A transfer counts as accepted in its setup cycle."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring, wiring.pins["psel"], wiring.ports(*_PAYLOAD))

    def requests(self, i: Any) -> dict[str, int]:
        wiring, driven = self.wiring, self.sender.drive(i)
        is_selected, enable = driven[self.sender.valid.name], wiring.pins["penable"].name
        driven[enable] = self.sender.stalled if is_selected else i[enable]
        if wiring.strobes and is_selected and wiring.kind(lambda name: driven[name]) == READ:
            driven[wiring.strobes.name] = 0
        return driven

    def watch(self, i: Any, o: Any) -> tuple[Access, Access]:
        is_selected, is_access = i[self.sender.valid.name], self.sender.stalled
        ready = self.wiring.pins.get("pready")
        ends = o[ready.name, is_access] if ready else is_access
        self.sender.hold(i, is_selected, ends)
        accesses = self.exchange(i, o, bool(is_selected and not is_access), bool(ends))
        self.wait(i, o, bool(is_access), bool(ends))
        return accesses

    def give_up(self, i: Any, o: Any) -> None:
        for port in self.wiring.ports("pready"):
            self.owes(o, port)


class ApbResponder(Responder):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.receivers.append(Receiver(wiring.pins["psel"], None, wiring.ports(*_PAYLOAD)))
        self.reply, self.is_write = Reply(), False

    def responses(self, i: Any) -> dict[str, int]:
        is_ready = all(i[port.name] for port in self.wiring.ports("pready"))
        return self.payload(i, READ, self.reply if is_ready else Reply())

    def watch(self, i: Any, o: Any) -> bool:
        wiring, (receiver,) = self.wiring, self.receivers
        is_access, enable = receiver.stalled, wiring.pins["penable"].name
        receiver.check(o, "a transfer", spare=None if self.is_write else wiring.data[WRITE])
        selected = o[receiver.valid.name]
        why = "PENABLE must be high from a transfer's second cycle until PREADY ends it"
        o.expect({enable: Masked(1, is_access)}, why)
        why = "a transfer has no setup cycle: PENABLE must be low in its first"
        o.expect({enable: Masked(0, selected & ~is_access)}, why)
        if selected and not is_access:
            self.is_write = wiring.kind(o.__getitem__) == WRITE
            if wiring.strobes and not self.is_write:
                o.expect({wiring.strobes.name: 0}, "PSTRB must be low during a read")
            self.reply = self.serve_either(o)
        ends = is_access if all(i[port.name] for port in wiring.ports("pready")) else 0
        receiver.hold(o, selected, ends)
        self.is_stalling = bool(is_access and not ends)
        if ends:
            self.reply = Reply()
        return bool(selected and self.is_write)
