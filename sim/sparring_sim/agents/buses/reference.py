"""Reference RTL as the model of a `Bus`. It gets one access at a time, with no stall."""

from collections.abc import Callable
from typing import Any

from sparring_sim.agents.buses.wiring import READ, WRITE, Reply, Request, Wiring
from sparring_sim.agents.discovery import APB, AXI
from sparring_sim.agents.reference import Reference
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError, ModelFault

_HANDSHAKES = (
    *("awready", "wready", "bvalid", "arready", "rvalid", "pready"),
    *("ack", "err", "rty", "stall"),
)


class ReferenceBus:
    """A bus's ports, on the reference. Calling it makes a model."""

    def __init__(self, reference: Reference, wiring: Wiring, constants: Any) -> None:
        if not wiring.is_target:
            raise InputError(f"reference RTL answers accesses, and this is an {wiring}")
        self.wiring, names = wiring, {signal: port.name for signal, port in wiring.pins.items()}
        handshakes = [port.name for port in wiring.ports(*_HANDSHAKES)]
        self.names, self.machine = names, reference.share(list(names.values()), handshakes)
        self.others = [name for name in self.machine.others if name in wiring.inputs]
        self.ready = self.raised("bready", "rready")
        model = self()

        def trial(draw: Callable[[Port], int]) -> int:
            ports = {name: wiring.inputs[name] for name in self.others}
            model.rest = self.machine.row(
                {n: constants[n][-1] if n in constants else draw(p) for n, p in ports.items()}
            )
            kind = wiring.kinds[draw(Port("kind", 8)) % len(wiring.kinds)]
            return model.access(kind, Request(*(draw(Port(n, 32)) for n in Request._fields)))[1]

        self.machine.measure(trial)

    def __call__(self) -> "BusReference":
        return (_WatchingReference if self.others else BusReference)(self)

    def __deepcopy__(self, _: object) -> "ReferenceBus":
        return self

    def raised(self, *signals: str) -> int:
        return self.machine.row({self.names[s]: 1 for s in signals if s in self.names})

    def flag(self, shown: int, signal: str, otherwise: int = 0) -> int:
        return self.machine.flag(shown, self.names[signal]) if signal in self.names else otherwise

    def payload(self, kind: int, request: Request) -> int:
        wiring, values, tags = self.wiring, {}, request.tags
        if port := wiring.addresses[kind]:
            values[port.name] = request.address >> wiring.shifts[kind]
        if kind == WRITE and (port := wiring.data[WRITE]):
            values[port.name] = request.data
        if port := wiring.strobes:
            values[port.name] = request.strobes
        for port in wiring.tags[kind][::-1]:
            values[port.name], tags = tags, tags >> port.width
        return self.machine.row(values) | (self.raised("pwrite", "we") if kind == WRITE else 0)

    def first(self, kind: int) -> int:
        """The handshake's inputs in the first cycle of an access."""
        if self.wiring.protocol != AXI:
            return self.raised("psel", "cyc", "stb")
        return self.raised("arvalid") if kind == READ else self.raised("awvalid", "wvalid")

    def following(self, kind: int, now: int, shown: int) -> tuple[int, bool]:
        """Those of the next cycle, and whether this one has the response."""
        if self.wiring.protocol == AXI:
            for channel in ("ar",) if kind == READ else ("aw", "w"):
                if self.flag(shown, f"{channel}ready"):
                    now &= ~self.raised(f"{channel}valid")
            return now, bool(self.flag(shown, "rvalid" if kind == READ else "bvalid"))
        if self.wiring.protocol == APB:
            enable = self.raised("penable")
            return now | enable, bool(now & enable and self.flag(shown, "pready", 1))
        if self.wiring.is_pipelined and not self.flag(shown, "stall"):
            now &= ~self.raised("stb")
        if self.flag(shown, "rty"):
            return self.first(kind), False
        return now, bool(self.flag(shown, "ack") or self.flag(shown, "err"))


class BusReference:
    def __init__(self, bus: ReferenceBus) -> None:
        self.bus, self.state, self.rest, self.cycles = bus, bus.machine.initial, 0, 0

    def unroll(self) -> None:
        self.cycles = self.bus.machine.unrolled_cycles()

    @property
    def survives_reset(self) -> tuple[str, ...]:
        return ("state",) * self.bus.machine.keeps_state

    def reply(self, kind: int, request: Request, mask: int) -> Reply:
        """`mask` has the bits of the data that are asked for. They count only without an error."""
        wiring, (o, known) = self.bus.wiring, self.bus.machine.read(self.access(kind, request)[0])
        error, data, reply = wiring.errors[kind], wiring.data[READ], Reply()
        if error:
            reply = Reply(o[error.name, -1], known[error.name, -1])
            mask = mask if (reply.error_care & ~reply.error) >> wiring.error_bit else 0
        if data and kind == READ:
            return Reply(*reply[:2], o[data.name, -1], known[data.name, -1] & mask)
        return reply

    def access(self, kind: int, request: Request) -> tuple[int, int]:
        """The outputs with the response, and the cycles until the reference has come to rest."""
        bus, response, is_answered, is_quiet = self.bus, 0, False, False
        payload, handshake = bus.payload(kind, request), bus.first(kind)
        for cycle in range(self.cycles or bus.wiring.patience):
            before, row = self.state, 0 if is_answered else payload | handshake
            self.state, shown = bus.machine.step(before, row | bus.ready | self.rest)
            is_quiet = is_answered and self.state == before
            if not self.cycles and is_quiet:
                return response, cycle + 1
            if not is_answered:
                (handshake, is_answered), response = bus.following(kind, handshake, shown), shown
        if not is_quiet:
            fault = "does not come to rest after" if is_answered else "never answers"
            raise ModelFault(
                f"{bus.machine.name}: the reference {fault} an access to {request.address:#x}, "
                "so it cannot be compared by transaction"
            )
        return response, self.cycles


class _WatchingReference(BusReference):
    """Its answers also depend on inputs outside the bus."""

    def tick(self, i: Any) -> None:
        self.rest = self.bus.machine.row({name: i[name] for name in self.bus.others})
