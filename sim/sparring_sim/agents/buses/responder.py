"""The agent that answers a design which is the initiator of a bus."""

from abc import abstractmethod
from typing import Any

from sparring_sim.agents.buses.agent import BusAgent
from sparring_sim.agents.buses.handshakes import Receiver, fitted
from sparring_sim.agents.buses.wiring import READ, WRITE, Reply, Request, Wiring

MOST_OUTSTANDING = 4
"""The bench stalls the design while it owes so many responses of a kind."""


class Responder(BusAgent):
    """What the protocols share. An access reaches the model as soon as it is accepted.

    The waits, and all that the model leaves open, come from the random inputs.
    """

    limits = ""
    """What the verdict says is not driven."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._model = wiring.model() if wiring.model else None
        self.receivers: list[Receiver] = []

    @property
    def model(self) -> Any:
        return self._model

    @abstractmethod
    def responses(self, i: Any) -> dict[str, int]:
        """The inputs, made legal."""

    @abstractmethod
    def watch(self, i: Any, o: Any) -> bool:
        """Check one cycle against the protocol. Returns whether a write is under way."""

    def describe(self) -> str:
        model = "" if self.wiring.model else "protocol only"
        return ", ".join(filter(None, [str(self.wiring), self.limits, model]))

    def protocol_only(self) -> None:
        """The model stays, since it decides what is driven."""
        for receiver in self.receivers:
            receiver.reads_payload = True

    @property
    def kept(self) -> list[Any]:
        return self.wiring.kept(self.model)

    @kept.setter
    def kept(self, kept: list[Any]) -> None:
        self.wiring.restore([self.model], kept)

    def drive(self, i: Any) -> dict[str, int]:
        return fitted(self.responses(i), self.wiring.inputs)

    def edge(self, i: Any, o: Any) -> None:
        if not self.watch(i, o):
            self.wiring.check_outputs(self.model, i, o)
        if self.wiring.has_tick:
            self.model.tick(i)

    def background(self, timing: Any) -> dict[str, int]:
        pins = {s: port for s, port in self.wiring.pins.items() if port.name in self.wiring.inputs}
        inputs = {port.name: timing.noise(port) for port in pins.values()}
        for signal, port in pins.items():
            if signal.endswith(("valid", "ready", "ack", "stall")):
                inputs[port.name] = timing.is_eager(port.name) != (signal == "stall")
        return inputs

    def sample(self, o: Any, kind: int, *, address: bool = True, data: bool = True) -> Request:
        """These parts of the request on the ports. An X is a failure wherever it has a meaning."""
        wiring = self.wiring
        request = wiring.request(kind, o.glance)
        mask = wiring.mask(WRITE, request) if kind == WRITE else 0
        parts = [(wiring.addresses[kind], -1)] * address
        parts += [(wiring.strobes, -1)] * (data and kind == WRITE)
        parts += [(wiring.data[WRITE], mask)] * (data and wiring.model is not None)
        for port, care in parts:
            if port:
                o[port.name, care]
        return Request(request.address, request.data & mask, request.strobes)

    def serve(self, o: Any, kind: int, request: Request) -> Reply:
        self.wiring.log_request(o, kind, request)
        if not self.wiring.model or kind not in self.wiring.kinds:
            return Reply()
        return self.wiring.ask(self.model, kind, request)

    def serve_either(self, o: Any) -> Reply:
        """For a bus on which reads and writes share the request's signals."""
        if self.wiring.kind(o.__getitem__) == WRITE:
            return self.serve(o, WRITE, self.sample(o, WRITE))
        return self.serve(o, READ, self.sample(o, READ))

    def payload(self, i: Any, kind: int, reply: Reply) -> dict[str, int]:
        """The data and the error that give this reply."""
        wiring, driven = self.wiring, {}
        if kind == READ and (port := wiring.data[READ]):
            driven[port.name] = i[port.name] & ~reply.care | reply.data & reply.care
        if port := wiring.errors[kind]:
            error = reply.error if reply.error_care else i[port.name] >> wiring.error_bit
            # AXI has two errors, SLVERR and DECERR, which differ in the low bit.
            driven[port.name] = i[port.name] | 1 << wiring.error_bit if error else 0
        return driven
