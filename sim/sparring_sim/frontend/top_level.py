"""The module in which every tool sees a design, and the design's ports as a bench sees them.

The wrapper sets the parameters, and has a plain vector named p0, p1, ... for each port. So no tool
has to cope with an escaped name, an array or an interface at the top of the design.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from pyslang.ast import ArgumentDirection, EdgeKind, SymbolKind

from sparring_sim.frontend.accesses import Process, signal_of
from sparring_sim.frontend.assertions.records import ALIVE, FREE
from sparring_sim.frontend.checks import RUNNING, STROBE, TOP
from sparring_sim.frontend.clocking import is_clock_name
from sparring_sim.frontend.hierarchy import Hierarchy
from sparring_sim.frontend.parameters import Parameters, literal
from sparring_sim.frontend.syntax import STAGED_NAME, Node, escaped
from sparring_sim.ir.interface import Events, Pin, Pins
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError

INSTANCE = "dut"
WEAKLY = "(weak0, weak1)"

_EDGES = {edge: "pos" if edge == EdgeKind.PosEdge else "neg" for edge in EdgeKind}
_DIRECTIONS = {ArgumentDirection.In: "input", ArgumentDirection.Out: "output"}


@dataclass(frozen=True)
class TopLevel:
    pins: Pins
    wrapper: str
    edges: Events
    has_inner_edges: bool
    """Whether a block takes the falling edge of a clock that is made inside the design."""
    levels: frozenset[str]
    """The inputs whose value some logic reads."""
    registers: frozenset[str]
    """The outputs that a clocked block assigns."""
    free: tuple[Port, ...] = ()
    """The pins that are no ports of the design, and drive its `anyconst` and `anyseq` signals."""

    @property
    def plain_outputs(self) -> dict[str, str]:
        """The same for each output. An inout has a second port, which shows the pin's level."""
        names = self.plain_names.items()
        return {n: plain + "_level" * (self.pins[n].direction == "inout") for n, plain in names}

    @property
    def plain_names(self) -> dict[str, str]:
        """For each pin, the name of the wrapper's port."""
        return {name: f"p{number}" for number, name in enumerate(self.pins)}


def wrap(hierarchy: Hierarchy, parameters: Parameters) -> TopLevel:
    """Raises InputError, with places in the staged file, if the ports cannot be told or driven."""
    top = hierarchy.top
    if top is None:
        raise InputError("\n".join(hierarchy.errors))
    known = {each.name for each in top.body.parameters if not each.isLocalParam}
    for name in parameters.keys() - known:
        choices = f"it has {', '.join(sorted(known)) or 'none'}"
        raise InputError(f"module '{top.name}' has no parameter '{name}'; {choices}")
    builder = _Builder(hierarchy)
    ports = [port for port in top.body.portList if not getattr(port, "isNullPort", False)]
    connections = ", ".join(f".{escaped(port.name)}({builder.connect(port)})" for port in ports)
    for symbol in hierarchy.members:
        if symbol.kind == SymbolKind.Net and symbol.name.startswith(FREE):
            builder.drive(symbol)
    declarations = [f"input wire {RUNNING}", f"input wire {STROBE}", *builder.ports]
    overrides = ", ".join(f".{name}({literal(value)})" for name, value in parameters.items())
    instance = f"{escaped(top.name)}{overrides and f'#({overrides})'} {INSTANCE} ({connections});"
    module = " ".join([f"module {TOP} ({', '.join(declarations)});", *builder.items, instance])
    return _with_uses(hierarchy, builder, f"`timescale 1ns/1ps\n{module} endmodule\n")


def _with_uses(hierarchy: Hierarchy, builder: "_Builder", wrapper: str) -> TopLevel:
    """Follow the pins down through the wires and ports that only pass them on."""
    processes, pins = hierarchy.processes, dict(builder.signals)
    copies = [process.copies for process in processes if process.copies]
    while more := {to: pins[source] for to, source in copies if source in pins and to not in pins}:
        pins |= more
    edges, inner, has_inner_edges = [], set[Node](), False
    for process in (each for each in processes if each.kind == "clocked"):
        if any(write.symbol.name.startswith(ALIVE) for write in process.writes):
            continue  # A monitor does not make the design's reset asynchronous.
        signals = {signal_of(event.expr): event.edge for event in process.events or ()}
        edges.append(tuple((_EDGES[edge], pins[s]) for s, edge in signals.items() if s in pins))
        falling = {s for s, edge in signals.items() if s not in pins and edge != EdgeKind.PosEdge}
        has_inner_edges |= bool(falling - {read.symbol for read in process.reads})
        # With an inner signal beside it, an input's edge may as well be a reset's.
        edges[-1] += (("pos", ""),) * (len(edges[-1]) < len(signals))
        inner |= signals.keys() - pins.keys() - {read.symbol for read in process.reads}
    gated = (pins[signal] for signal in _behind(inner, processes) if signal in pins)
    edges += ((("pos", name),) for name in sorted(set(filter(is_clock_name, gated))))
    reads = (read.symbol for each in processes if not each.copies for read in each.reads)
    writes = (write.symbol for each in processes if each.kind == "clocked" for write in each.writes)
    levels, registers = (frozenset(pins[s] for s in used if s in pins) for used in (reads, writes))
    return TopLevel(
        builder.pins, wrapper, tuple(edges), has_inner_edges, levels, registers, tuple(builder.free)
    )


def _behind(signals: set[Node], processes: Sequence[Process]) -> set[Node]:
    """These signals, and all from which wires and combinational logic make them."""
    sources: dict[Node, set[Node]] = defaultdict(set)
    for process in (each for each in processes if signals and each.kind in ("wire", "logic")):
        for symbol in {write.symbol for write in process.writes}:
            sources[symbol].update(read.symbol for read in process.reads)
    found = set(signals)
    while signals := {source for each in signals for source in sources[each]} - found:
        found |= signals
    return found


class _Builder:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self.pins: dict[str, Pin] = {}
        self.signals: dict[Node, str] = {}
        """The pin that each of the design's own signals is."""
        self.ports: list[str] = []
        self.items: list[str] = []
        self.free: list[Port] = []

    def drive(self, wire: Node) -> None:
        """Add a pin for a wire inside the design. It is named for the user's signal."""
        scopes = wire.hierarchicalPath.partition(".")[2].partition(FREE)[0].rstrip("\\")
        name = re.sub(r"\W+", "_", scopes + wire.name.removeprefix(FREE))
        plain = self._pin(name, "input", wire, wire)
        self.items.append(f"assign {INSTANCE}.{scopes}{escaped(wire.name)} = {plain};")
        self.free.append(self.pins[name].port)

    def connect(self, port: Node) -> str:
        """Add the pins of a port, and return what the wrapper connects to it."""
        if port.kind == SymbolKind.InterfacePort:
            return self._interface(port)
        direction = _DIRECTIONS.get(port.direction, "inout")
        plain = self._pin(port.name, direction, port, getattr(port, "internalSymbol", None))
        element, dimensions = unpacked(port.type)
        if not dimensions:
            return plain
        if direction == "inout":
            raise self._refusal(port, "is an array of inouts; wrap it")
        base = "logic" if element.isFourState else "bit"
        kind = f"{base} {'signed ' * element.isSigned}[{element.bitWidth - 1}:0]"
        ranges = "".join(f"[{each.left}:{each.right}]" for each in dimensions)
        self.items.append(f"{element.name if element.isEnum else kind} {plain}_array {ranges};")
        self.items += _assignments(plain, f"{plain}_array", port.type, direction)
        return f"{plain}_array"

    def _pin(self, name: str, direction: str, symbol: Node, signal: Node) -> str:
        element, dimensions = unpacked(symbol.type)
        if element.isError:
            raise InputError("\n".join(self._hierarchy.errors))
        if not element.isIntegral:
            raise self._refusal(symbol, f"is of the type {element}, which has no bits to drive")
        if name in self.pins:
            raise self._refusal(symbol, f"would be called {name}, as another port is")
        low = max(0, element.fixedRange.lower) if element.isSimpleBitVector else 0
        port = Port(name, symbol.type.bitstreamWidth, symbol.type.isSigned, low)
        if shape := tuple(each.width for each in dimensions):
            port = replace(
                port, shape=shape, element=Port(name, element.bitWidth, element.isSigned)
            )
        self.pins[name] = Pin(direction, port)
        self.signals[signal] = name
        plain, bits = f"p{len(self.pins) - 1}", f"[{port.width - 1}:0]"
        if direction != "inout":
            self.ports.append(f"{direction} wire {bits} {plain}")
            return plain
        # The outside drives the pin weakly, so its value shows wherever the design lets go.
        self.ports += [f"input wire {bits} {plain}", f"output wire {bits} {plain}_level"]
        self.items += [
            f"wire {bits} {plain}_pin; assign {WEAKLY} {plain}_pin = {plain};",
            f"assign {plain}_level = {plain}_pin;",
        ]
        return f"{plain}_pin"

    def _interface(self, port: Node) -> str:
        """The wrapper holds an instance of the interface. Its member `b.valid` is `b_valid`."""
        instance, modport = port.connection
        if port.isGeneric or instance is None or instance.kind != SymbolKind.Instance:
            raise self._refusal(port, "is an array of interfaces, or of no named one; wrap it")
        name, connections, items = f"interface_{len(self.pins)}", [], list[str]()
        own = {each.internalSymbol: each for each in instance.body.portList}
        if modport:
            members = [each for each in modport if each.kind == SymbolKind.ModportPort]
            ways = {each.internalSymbol: each.direction for each in members}
        else:
            driven = {write.symbol for each in self._hierarchy.processes for write in each.writes}
            signals = (SymbolKind.Variable, SymbolKind.Net)
            out, in_ = ArgumentDirection.Out, ArgumentDirection.In
            ways = {s: out if s in driven else in_ for s in instance.body if s.kind in signals}
        if not all(ways):
            raise self._refusal(port, "has a modport with expressions; wrap it")
        for signal, way in ({s: p.direction for s, p in own.items()} | ways).items():
            direction = _DIRECTIONS.get(way, "inout")
            plain = self._pin(f"{port.name}_{signal.name}", direction, signal, signal)
            if direction == "inout" and signal not in own:
                raise self._refusal(port, "is an interface with an inout member; wrap it")
            if signal in own:
                connections.append(f".{escaped(signal.name)}({plain})")
            else:
                items += _assignments(
                    plain, f"{name}.{escaped(signal.name)}", signal.type, direction
                )
        self.items += [
            f"{escaped(port.interfaceDef.name)}{name} ({', '.join(connections)});",
            *items,
        ]
        return name

    def _refusal(self, symbol: Node, why: str) -> InputError:
        line = self._hierarchy.line(symbol)
        return InputError(f"{STAGED_NAME}:{line}: the port {symbol.name} {why}")


def unpacked(kind: Node) -> tuple[Node, list[Node]]:
    """The type of the elements, and the range of each unpacked dimension."""
    dimensions = []
    while kind.isUnpackedArray and kind.hasFixedRange:
        dimensions.append(kind.fixedRange)
        kind = kind.arrayElementType
    return kind, dimensions


def _assignments(plain: str, inner: str, kind: Node, direction: str) -> Iterator[str]:
    """Join a vector to a signal. Of an array, the lowest index is in the lowest bits."""
    element, dimensions = unpacked(kind)
    indexes = product(*(range(each.lower, each.upper + 1) for each in dimensions))
    for number, index in enumerate(indexes):
        bits = f"{plain}[{number * element.bitWidth} +: {element.bitWidth}]"
        part = inner + "".join(f"[{each}]" for each in index)
        yield f"assign {part} = {bits};" if direction == "input" else f"assign {bits} = {part};"
