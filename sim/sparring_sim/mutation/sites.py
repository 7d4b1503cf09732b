"""The bits of a design on which a fault can be planted, each with its place in the source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sparring_sim.frontend.elaboration.drivers import Copy, Drivers, Output
from sparring_sim.frontend.elaboration.logic import Building
from sparring_sim.frontend.elaboration.netlist import Netlist
from sparring_sim.frontend.elaboration.rtlil import (
    ONE,
    WILDCARD,
    Case,
    Cell,
    Module,
    Net,
    Signal,
    Wire,
)
from sparring_sim.frontend.elaboration.state import Builder
from sparring_sim.ir.aig import FALSE, TRUE, Literal, MemoryNode

_SPELLINGS = {
    "$add": "+", "$sub": "-", "$neg": "-", "$mul": "*", "$div": "/", "$mod": "%", "$pow": "**",
    "$and": "&", "$or": "|", "$xor": "^", "$xnor": "~^", "$not": "~", "$mux": "?:",
    "$logic_and": "&&", "$logic_or": "||", "$logic_not": "!",
    "$reduce_and": "&", "$reduce_or": "|", "$reduce_xor": "^", "$reduce_xnor": "~^",
    "$reduce_bool": "!= 0", "$eq": "==", "$ne": "!=", "$eqx": "===", "$nex": "!==",
    "$lt": "<", "$le": "<=", "$gt": ">", "$ge": ">=",
    "$shl": "<<", "$sshl": "<<<", "$shr": ">>", "$sshr": ">>>",
    "$shift": "[]", "$shiftx": "[]", "$bmux": "[]", "$demux": "[]",
}  # fmt: skip
_SHAPED_BY_CONSTANTS = {"*", "/", "%", "**", "<<", "<<<", ">>", ">>>", "[]"}
"""With a constant that may change, each of these would be a far larger circuit."""
_STORAGE_PINS = {"D": "the next value", "ADDR": "the address", "EN": "the write enable"}
_MADE_UP_NAME = re.compile(r".*\$.*|(.*\.)?_\d+_")


@dataclass(frozen=True, eq=False)
class Bus:
    """A named signal, or an operand, a condition or an assigned value."""

    title: str
    width: int
    line: int | None
    """Its line in the design's unit."""
    is_named: bool = False


@dataclass(frozen=True)
class Site:
    bus: Bus
    bit: int
    node: int
    """A buffer in the marked circuit, through which every reader of this bit sees it."""
    constant: Literal | None
    leads_to: str | None = None
    """The nearest named signal that it feeds."""


def marked(module: Module, clocks: Sequence[str], outputs: list[str]) -> tuple[Netlist, list[Site]]:
    """The design with a buffer at each site, and the sites that bear on one of `outputs`.

    `module` is changed. Raises Refusal.
    """
    plain = Builder(module)
    plain.connect()
    ticking = {plain.circuit.inputs[clock][0] >> 1 for clock in clocks}
    # A builder numbers nets of its own after the module's, and so will the buffers.
    known = {net: bit for net, bit in plain.literals.items() if max(net, ~net) < module.nets}
    buses = _Buses(module, plain.drivers).of_net
    constants = {net: bit for net, bit in known.items() if bit <= TRUE}
    for net in [net for net, bit in known.items() if bit >> 1 in ticking]:
        buses.pop(net, None)
    marker = _Marker(module, buses, constants)
    netlist = marker.connect()
    for site, source in marker.sources.items():
        netlist.logic.aig.gates[site.node] = (source, TRUE)
    live, onward = _live_nodes(netlist, outputs), _nearest_names(netlist, list(marker.sources))
    return netlist, [
        replace(site, leads_to=onward.get(site.node))
        for site in marker.sources
        if site.node in live and site.bus.line
    ]


class _Buses:
    """Gives each pin a net of its own, so that a fault there reaches no other reader."""

    def __init__(self, module: Module, drivers: Drivers) -> None:
        self._module, self._drivers = module, drivers
        self.of_net: dict[Net, tuple[Bus, int]] = {}
        for wire in module.wires.values():
            if wire.is_public and not _MADE_UP_NAME.fullmatch(wire.title):
                line = (wire.nets and self._line_of_cell(wire.nets[0])) or wire.line
                bus = Bus(wire.title, len(wire.nets), line, is_named=True)
                for bit, net in enumerate(wire.nets):
                    self.of_net[self._as_read(net)] = (bus, bit)
        for cell in module.cells:
            for pin, title, constant_bits in _pins(cell):
                cell.ports[pin] = self._buffered(cell.ports[pin], title, cell.line, constant_bits)
        for process in module.processes:
            self._buffer_case(process.root, process.line)

    def _as_read(self, net: Net) -> Net:
        """Yosys may have a reader take an operator's result, and not the signal that names it."""
        driver = self._drivers.of.get(net)
        return driver.source if isinstance(driver, Copy) and self._is_result(driver.source) else net

    def _line_of_cell(self, net: Net) -> int | None:
        driver = self._drivers.of.get(net)
        driver = self._drivers.of.get(driver.source) if isinstance(driver, Copy) else driver
        return driver.cell.line if isinstance(driver, Output) else None

    def _buffer_case(self, case: Case, line: int | None) -> None:
        for number, (driven, value) in enumerate(case.assignments):
            # A variable stays as it is, since one that is assigned to itself is a latch.
            if _is_constant(value):
                value = self._buffered(value, "an assigned constant", line, len(value))
            elif all(map(self._is_result, value)):
                own_line = self._line_of_cell(value[0]) or line
                value = self._buffered(value, "an assigned value", own_line)
            case.assignments[number] = (driven, value)
        for switch in case.switches:
            switch.selector = self._buffered(switch.selector, "the condition", switch.line)
            for branch in switch.cases:
                self._buffer_case(branch, switch.line)

    def _is_result(self, net: Net) -> bool:
        wire = self._drivers.wire(net)
        return bool(wire and not wire.is_public) and isinstance(self._drivers.of.get(net), Output)

    def _buffered(
        self, signal: Signal, title: str, line: int | None, constant_bits: int = 0
    ) -> Signal:
        module, bus = self._module, Bus(title, len(signal), line)
        own: dict[Net, Net] = {}  # a sign that is extended stays one bit
        buffered = list(signal)
        start = module.nets
        for bit, net in enumerate(signal):
            if net in own:
                buffered[bit] = own[net]
            elif net > WILDCARD or (net <= ONE and bit < constant_bits):
                buffered[bit] = module.nets
                self.of_net[module.nets] = (bus, bit)
                module.connections.append(([module.nets], [net]))
                own |= {net: module.nets} if net > ONE else {}
                module.nets += 1
        if nets := range(start, module.nets):
            module.wires[f"$pin{start}"] = Wire(f"$pin{start}", nets, line, None, 0, [])
        return buffered


def _is_constant(signal: Signal) -> bool:
    return max(signal, default=0) <= ONE


def _pins(cell: Cell) -> Iterator[tuple[str, str, int]]:
    """Each data input, what a person calls it, and how many of its constant bits are sites."""
    ports = cell.ports
    if not (operator := _SPELLINGS.get(cell.kind)):
        titles = _STORAGE_PINS if "dff" in cell.kind or "$memwr" in cell.kind else {}
        titles = {"ADDR": "the address"} if "$memrd" in cell.kind else titles
        yield from ((pin, title, 0) for pin, title in titles.items() if pin in ports)
        return
    if cell.kind == "$mux":
        titles = {"S": "the condition", "B": "the first choice", "A": "the second choice"}
    elif operator == "[]":
        titles = {"A": "the value", "B": "the index", "S": "the index"}
    elif "B" in ports:
        titles = {"A": "the left operand", "B": "the right operand"}
    else:
        titles = {"A": "the operand"}
    pins = [pin for pin in titles if pin in ports]
    # The zeros that only pad a constant out are no part of what was written.
    width = max((bit + 1 for pin in pins for bit, net in enumerate(ports[pin]) if net), default=1)
    for pin in pins:
        is_open = _is_constant(ports[pin]) and operator not in _SHAPED_BY_CONSTANTS
        yield pin, f"{titles[pin]} of {operator}", width * is_open


class _Marker(Builder):
    """Until all is built each site is a variable, so that no simplification can look past it."""

    def __init__(
        self,
        module: Module,
        buses: dict[Net, tuple[Bus, int]],
        constants: dict[Net, Literal],
    ) -> None:
        super().__init__(module)
        self._buses = buses
        self.literals |= constants
        self.sources: dict[Site, Literal] = {}

    def _net(self, net: Net) -> Building[Literal]:
        source = yield from super()._net(net)
        driver = self.drivers.of.get(net)
        is_written = isinstance(driver, Copy) and driver.source <= ONE
        if net not in self._buses or (source <= TRUE and not is_written):
            return source
        buffer = self.aig.variable()
        if self._free_nodes and not self._free_nodes.isdisjoint(self.aig.cone([source])):
            self._free_nodes.add(buffer >> 1)
        site = Site(*self._buses[net], buffer >> 1, source if source <= TRUE else None)
        self.sources[site] = source
        return buffer


def _live_nodes(netlist: Netlist, outputs: list[str]) -> set[int]:
    """The nodes with a path to an output that no constant blocks."""
    circuit = netlist.logic
    gates, constants = circuit.aig.gates, {FALSE: FALSE, TRUE: TRUE}
    for node, gate in enumerate(gates):
        values = {constants.get(fanin) for fanin in gate} if type(gate) is tuple else set()
        if FALSE in values or values == {TRUE}:
            constants[2 * node] = int(FALSE not in values)
            constants[2 * node + 1] = int(FALSE in values)
    stored = {element.current >> 1: element.writes for element in netlist.elements}
    seen, waiting = {0}, [bit for name in outputs for bit in circuit.outputs[name]]
    while waiting:
        if (node := waiting.pop() >> 1) not in seen:
            seen.add(node)
            if isinstance(gate := gates[node], MemoryNode):
                waiting += gate
            elif gate:
                waiting += (a for a, b in (gate, gate[::-1]) if constants.get(b) != FALSE)
            for write in stored.get(node, ()):
                trigger = FALSE if write.trigger is None else netlist.triggers[write.trigger]
                waiting += (trigger, write.enable, write.data) if write.enable else ()
    return seen


def _nearest_names(netlist: Netlist, sites: list[Site]) -> dict[int, str]:
    circuit = netlist.logic
    names = {site.node: site.bus.title for site in sites if site.bus.is_named}
    onward = {bit >> 1: name for name, word in circuit.outputs.items() for bit in word}
    onward |= {w.data >> 1: element.name for element in netlist.elements for w in element.writes}
    onward = {node: name for node, name in onward.items() if not _MADE_UP_NAME.fullmatch(name)}
    for node, gate in reversed(list(enumerate(circuit.aig.gates))):
        if gate and (name := names.get(node) or onward.get(node)):
            onward |= {fanin >> 1: name for fanin in gate}
    return onward
