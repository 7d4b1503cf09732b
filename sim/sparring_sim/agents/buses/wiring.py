"""A bus matched with a design's ports: what their bits mean, and what the model says of them."""

import ast
import copy
import enum
import inspect
import textwrap
from collections.abc import Mapping
from typing import Any, Final, NamedTuple, NoReturn

from sparring_sim.agents.buses.handshakes import spread
from sparring_sim.agents.discovery import APB, AXI, WISHBONE, find_bus, find_buses
from sparring_sim.agents.environment import Ports, takes
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import ANY, Masked, checked
from sparring_sim.support.errors import (
    InputError,
    ModelFault,
    blamed_on_the_user,
    defined_at,
    quoted,
)

READ, WRITE = KINDS = (0, 1)
MOST_PATIENCE = 50_000
SUBJECT = "the {} {:#x}, accepted in cycle {},"
"""Names an access in a message, given `Wiring.nouns`, its address and a cycle."""

_PURE_CALLS = {"Masked", "int", "bool", "len", "min", "max", "sum", "range", "pack", "get"}
_SIGNALS = {
    AXI: (("araddr", "awaddr"), ("rdata", "wdata"), ("rresp", "bresp"), "wstrb"),
    APB: (("paddr", "paddr"), ("prdata", "pwdata"), ("pslverr", "pslverr"), "pstrb"),
    WISHBONE: (("adr", "adr"), ("dat_r", "dat_w"), ("err", "err"), "sel"),
}
"""The address, the data and the error of a read and of a write, and then the strobes."""
_TAGS = (
    ("arprot", "aruser", "arcache", "arqos", "pprot", "pauser", "tga"),
    ("awprot", "awuser", "awcache", "awqos", "pprot", "pauser", "pwuser", "tga", "wuser"),
)
"""The rest of a read's request and of a write's. Only the last goes with AXI's data."""


class Response(enum.Enum):
    ERROR = enum.auto()

    def __repr__(self) -> str:
        return "Bus.ERROR"

    def _used_as_data(self, *_: object) -> NoReturn:
        raise AssertionError("a read was answered with an error, and has no data")

    __index__ = __int__ = __and__ = __rand__ = __or__ = __rshift__ = __lshift__ = _used_as_data


ERROR: Final = Response.ERROR


class Request(NamedTuple):
    address: int = 0
    data: int = 0
    strobes: int = 0
    tags: int = 0
    """The values of `Wiring.tags`, with the last lowest. Only reference RTL is given them."""


class Reply(NamedTuple):
    """What the model says of an access. Each value is followed by the mask of its known bits."""

    error: int = 0
    error_care: int = 0
    data: int = 0
    care: int = 0


class Wiring:
    def __init__(self, bus: Any, ports: Ports, *, is_reference: bool = False) -> None:
        if not ports.clock:
            raise InputError('a Bus needs a clock; say clock="..."')
        if not isinstance(bus.prefix, str | Mapping):
            raise InputError(f"Bus: give a prefix or a dict of ports, not {quoted(bus.prefix)}")
        if not isinstance(bus.patience, int) or not 1 <= bus.patience <= MOST_PATIENCE:
            raise InputError(
                f"a Bus's patience is 1 to {MOST_PATIENCE:,} cycles, not {quoted(bus.patience)}"
            )
        found, others = find_bus(bus.prefix, ports), find_buses(ports)
        self.protocol, self.name, self.is_target = found.protocol, found.name, found.is_target
        self.model, self.patience, self.zero_latency = bus.model, bus.patience, bus.zero_latency
        self.inputs, everything = dict(ports.inputs), {**ports.inputs, **ports.outputs}
        self.pins = {signal: everything[port] for signal, port in found.ports.items()}
        self.others = {
            n: port for n, port in ports.outputs.items() if port not in self.pins.values()
        }
        self.is_pipelined = self.protocol == WISHBONE and (bus.pipelined or "stall" in self.pins)
        self.has_wishbone_target = any(b.is_target and b.protocol == WISHBONE for b in others)
        label = f"{self.name} " * (len(others) > 1)
        self.nouns = (f"{label}read of".lstrip(), f"{label}write to".lstrip())

        *pairs, strobes = _SIGNALS[self.protocol]
        self.addresses, self.data, self.errors = (tuple(map(self.pins.get, p)) for p in pairs)
        self.strobes = self.pins.get(strobes)
        self.is_reference = is_reference
        self.tags = tuple(self.ports(*signals) * is_reference for signals in _TAGS)
        self.error_bit = 1 if self.protocol == AXI else 0
        self.width = max([port.width for port in self.data if port], default=8)
        self.byte_bits = (-(-self.width // 8) - 1).bit_length()
        usual = self.byte_bits if bus.word_addressed else 0
        self.shifts = tuple(port.low or usual if port else 0 for port in self.addresses)
        self.valids = self.ports("awvalid", "wvalid", "arvalid", "psel", "cyc", "stb")
        self.clock = ports.clock_of([port.name for port in (*self.valids, *self.pins.values())])
        self.clocks = tuple(ports.clocks)
        self.result = {"read's result": Port("read's result", self.width)}
        self.kinds = tuple(kind for kind in KINDS if self._has(kind))
        self.has_tick = self.has_outputs = self.is_pure = self.reads_inputs = False
        self.survivors: tuple[str, ...] = ()
        if self.model is not None:
            for signal in (pairs[1][kind] for kind in self.kinds if not self.data[kind]):
                raise InputError(
                    f"Bus: no port of {found} is named as its {signal}; the ports are "
                    f'{", ".join(everything)}. Name it in a map, as in dict({signal}="...")'
                )
            self._look_at_model()

    def _has(self, kind: int) -> bool:
        if self.protocol == AXI:
            return ("arvalid", "awvalid")[kind] in self.pins
        if "pwrite" in self.pins or "we" in self.pins:
            return True
        return kind == (WRITE if self.data[WRITE] and not self.data[READ] else READ)

    def _look_at_model(self) -> None:
        if not (isinstance(self.model, type) or (callable(self.model) and takes(self.model, 0))):
            raise InputError(
                f"a Bus's model is a class with read and write, not {quoted(self.model)}; "
                'with no model, write Bus(prefix="...")'
            )
        with blamed_on_the_user("the model could not be made"):
            model = self.model()
        self.has_tick, self.has_outputs = hasattr(model, "tick"), hasattr(model, "outputs")
        if self.is_reference:
            self.survivors = model.survives_reset
            return
        self.is_pure = not hasattr(model, "read") or _is_pure(model.read)
        read: Any = getattr(model, "read", None)
        self.reads_inputs = self.is_target and takes(read, 2) and not takes(read, 1)
        needed = {
            "read(self, address)": READ in self.kinds and not self.reads_inputs,
            "write(self, address, data, mask)": WRITE in self.kinds,
            "tick(self, i)": self.has_tick,
            "outputs(self, i)": self.has_outputs,
        }
        place = f"{defined_at(type(model))}: {type(model).__name__}"
        for method in filter(needed.get, needed):
            if not takes(getattr(model, method.partition("(")[0], None), method.count(",")):  # type: ignore[arg-type]
                raise InputError(f"{place}, as the model of a Bus, needs a method {method}")
        kept = getattr(model, "survives_reset", ())
        self.survivors = (kept,) if isinstance(kept, str) else tuple(kept)
        for name in self.survivors:
            if not hasattr(model, name):
                raise InputError(f"{place}: survives_reset: a new one has no '{name}'")

    def __str__(self) -> str:
        protocol = self.protocol
        if protocol == APB:
            protocol += "4" if self.strobes or "pprot" in self.pins else "3"
        if protocol == WISHBONE:
            protocol += " pipelined" if self.is_pipelined else " classic"
        kind = self.kinds[-1]
        port, shift = self.addresses[kind], self.shifts[kind]
        address = f"address bits [{port.width + shift - 1}:{shift}]" if port else "no address"
        side = f"{protocol} {'target' if self.is_target else 'initiator'} {self.name}".strip()
        return f"{side}, {self.width}-bit data, {address}" + f", on {self.clock}" * bool(self.clock)

    def has_edge(self, i: Any) -> bool:
        return not self.clock or bool(i[self.clock])

    def ports(self, *signals: str) -> list[Port]:
        return [self.pins[signal] for signal in signals if signal in self.pins]

    def starting(self, letters: str) -> list[Port]:
        """The payload of one of AXI's channels."""
        handshake = (f"{letters}valid", f"{letters}ready")
        return self.ports(*(s for s in self.pins if s.startswith(letters) and s not in handshake))

    def columns(self) -> list[list[str]]:
        groups = (("ar", "r"), ("aw", "w", "b")) if self.protocol == AXI else (("",),)
        order = ("valid", "ready", "psel", "penable", "cyc", "stb")
        signals = sorted(self.pins, key=lambda signal: not signal.endswith(order))
        return [
            [self.pins[s].name for start in group for s in signals if s.startswith(start)]
            for group in groups
        ]

    def kind(self, read: Any) -> int:
        """That of the request on APB or Wishbone. `read` gives a port's bits by its name."""
        ports = self.ports("pwrite", "we")
        return read(ports[0].name) if ports else self.kinds[0]

    def request(self, kind: int, read: Any) -> Request:
        address, data, strobes = self.addresses[kind], self.data[WRITE], self.strobes
        byte = (read(address.name) & address.mask) << self.shifts[kind] if address else 0
        is_strobed, tags = kind == WRITE or self.protocol == WISHBONE, 0
        for port in self.tags[kind]:
            tags = tags << port.width | read(port.name) & port.mask
        return Request(
            byte >> self.byte_bits << self.byte_bits,
            read(data.name) & data.mask if data and kind == WRITE else 0,
            read(strobes.name) & strobes.mask if strobes and is_strobed else 0,
            tags,
        )

    def mask(self, kind: int, request: Request) -> int:
        """The bits of the data that an access is about."""
        port, strobes = self.data[kind], self.strobes
        if port and strobes and (kind == WRITE or self.protocol == WISHBONE):
            return spread(request.strobes, strobes.width, self.width) & port.mask
        return port.mask if port else 0

    def ask(self, model: Any, kind: int, request: Request, i: Any = None) -> Reply:
        """`i` is the inputs of this cycle, which a target's `read(address, i)` is given."""
        mask, error = self.mask(kind, request), 1 << self.error_bit
        if self.is_reference:
            reply: Reply = model.reply(kind, request, mask)
            return reply
        if kind == WRITE:
            answer = self.call(model.write, request.address, request.data, mask)
        elif self.reads_inputs:
            answer = self.call(model.read, request.address, i)
        else:
            answer = self.call(model.read, request.address)
        if answer is ERROR:
            return Reply(error, error)
        if answer is ANY:
            return Reply()
        if kind == READ:
            (answer,) = checked({"read's result": answer}, self.result, self.model).values()
            value, care = answer if type(answer) is Masked else (answer, mask)
            return Reply(0, error, value, care & mask)
        if answer is not None:
            raise ModelFault(
                f"{defined_at(self.model)}: write gave {quoted(answer)}, not None or Bus.ERROR"
            )
        return Reply(0, error)

    def call(self, method: Any, *arguments: Any) -> Any:
        """A model's `assert` speaks of the design only where the design chose the request."""
        if not self.is_target:
            return method(*arguments)
        try:
            return method(*arguments)
        except AssertionError as error:
            raise ModelFault from error

    def predicted(self, model: Any, i: Any) -> dict[str, Any]:
        return checked(self.call(model.outputs, i), self.others, self.model, True)

    def check_outputs(self, model: Any, i: Any, o: Any) -> None:
        if self.has_outputs:
            why = "an output differs from the model's while no write is under way"
            o.expect(self.predicted(model, i), why)

    def check_reply(self, o: Any, kind: int, reply: Reply, about: tuple[Any, ...]) -> None:
        if port := self.errors[kind]:
            bit = reply.error_care & 1 << self.error_bit
            good, bad = Masked(0, bit & ~reply.error), Masked(bit, bit & reply.error)
            o.expect({port.name: good}, SUBJECT + " is wrongly answered with an error", *about)
            o.expect({port.name: bad}, SUBJECT + " should be answered with an error", *about)
            why = SUBJECT + " is answered with another error than the reference's"
            o.expect({port.name: Masked(reply.error, reply.error_care)}, why, *about)
        if kind == READ and (port := self.data[READ]):
            why = SUBJECT + " returns {:#x}, where the model has {:#x}"
            shown = o.glance(port.name) & reply.care
            wanted = Masked(reply.data, reply.care)
            o.expect({port.name: wanted}, why, *about, shown, reply.data & reply.care)

    def log_request(self, o: Any, kind: int, request: Request) -> None:
        text = "the {} {:#x} is accepted"
        if kind == WRITE:
            text += ", with data {:#x}" + " and strobes {:#b}" * bool(self.strobes)
        o.log_transaction(text, self.nouns[kind], *request)

    def kept(self, model: Any) -> list[Any]:
        """What a reset leaves of the model."""
        return [getattr(model, name) for name in self.survivors]

    def restore(self, models: list[Any], kept: list[Any]) -> None:
        for number, model in enumerate(models):
            for name, value in zip(self.survivors, kept, strict=True):
                setattr(model, name, copy.deepcopy(value) if number else value)


def _is_pure(read: Any) -> bool:
    """Whether the method plainly changes nothing. A wrong "no" costs only time."""
    try:
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(read)))))
    except (OSError, TypeError, SyntaxError):
        return False
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    places = [node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript)]
    return all(isinstance(place.ctx, ast.Load) for place in places) and all(
        getattr(call, "id", getattr(call, "attr", "")) in _PURE_CALLS for call in calls
    )
