"""What drives each net of a module. Processes are taken apart into a choice for each net."""

from bisect import bisect_right
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sparring_sim.frontend.elaboration.operators import MOST_GATES, SELECTS
from sparring_sim.frontend.elaboration.rtlil import (
    FLOATING,
    WILDCARD,
    Case,
    Cell,
    Memory,
    Module,
    Net,
    Refusal,
    Switch,
    TooLarge,
    Wire,
)
from sparring_sim.ir.memories import MOST_MEMORY_BITS, SHALLOWEST_ARRAY, too_many_bits

MOST_RAM_BITS, _MOST_ROM_BITS = MOST_GATES // 8, MOST_GATES
"""Of a memory that is made of gates. A bit that is written and read takes about seven."""
EVERY_WORD = "sparring_every_word_"
"""Begins the name of a wire that, as an address, stands for all addresses. See `fills`."""
_MOST_PORTS = 80
"""Of an array. A loop over a memory makes a port for each word."""
_BY_BIT: dict[str, Sequence[str]] = {
    **{"$mux": "AB", "$bwmux": "AB", "$tribuf": "A"},
    **{"$dlatch": "D", "$dff": "D", "$dffe": "D", "$aldff": ("D", "AD")},
}


@dataclass(frozen=True, slots=True)
class Copy:
    source: Net


@dataclass(frozen=True, slots=True)
class Multiplexer:
    switch: Switch
    sources: list[tuple[int, Net]]
    """By the number of the case, for the cases that assign the net."""
    otherwise: Net | None
    """None for a temporary that is read only after one of those cases."""


@dataclass(frozen=True, slots=True)
class Output:
    cell: Cell
    bit: int


@dataclass(eq=False)
class Storage:
    """A memory, with its ports and a net for each of its bits."""

    memory: Memory
    first: Net
    writes: list[Cell] = field(default_factory=list)
    initials: list[Cell] = field(default_factory=list)
    reads: int = 0

    @property
    def bits(self) -> int:
        return self.memory.width * len(self.memory.addresses)

    @property
    def fits_in_gates(self) -> bool:
        return self.bits <= (MOST_RAM_BITS if self.writes else _MOST_ROM_BITS)

    @property
    def is_array(self) -> bool:
        """If it is, the nets of its first word stand for its columns."""
        is_deep = bool(self.writes) and len(self.memory.addresses) >= SHALLOWEST_ARRAY
        return (is_deep or not self.fits_in_gates) and self.reads + len(self.writes) <= _MOST_PORTS

    def word(self, address: int) -> range:
        start = self.first + (address - self.memory.addresses.start) * self.memory.width
        return range(start, start + self.memory.width)

    def locate(self, net: Net) -> tuple[int, int]:
        """Its address and its bit."""
        row, bit = divmod(net - self.first, self.memory.width)
        return self.memory.addresses[row], bit


@dataclass(frozen=True)
class Input:
    pass


@dataclass(frozen=True)
class Conflict:
    sources: list[Net]
    """One net for each of the drivers."""


Driver = Copy | Multiplexer | Output | Storage | Input | Conflict


class Drivers:
    def __init__(self, module: Module) -> None:
        self.of: dict[Net, Driver] = {}
        self._wires = sorted(module.wires.values(), key=lambda wire: wire.nets.start)
        self._starts = [wire.nets.start for wire in self._wires]
        self._wire_nets = self._nets = module.nets
        self.weak = module.weak
        # Of the nets that are one, the first takes all the drivers, and the others copy it.
        groups: dict[Net, set[Net]] = {}
        for pair in module.aliases:
            group = set(pair).union(*(groups.get(net, ()) for net in pair))
            groups |= dict.fromkeys(group, group)
        self._first = {net: min(group) for net, group in groups.items()}
        self.of |= {net: Copy(first) for net, first in self._first.items() if net != first}
        for wire in self._wires:
            if wire.direction == "input":
                self.of.update(dict.fromkeys(wire.nets, Input()))
        for driven, sources in module.connections:
            for net, source in zip(driven, sources, strict=True):
                self._drive(net, Copy(source))
        for process in module.processes:
            for net, source in self._assigned(process.root, ChainMap()).items():
                self._drive(net, Copy(source))
        self._storages: dict[str, Storage] = {}
        for key, memory in module.memories.items():
            self._storages[key] = Storage(memory, self._nets)
            self._nets += memory.width * len(memory.addresses)
        for cell in module.cells:
            self._add(cell)
        self.fills = self._fills(module)
        """The write ports that write every word."""
        outputs = [n for wire in self._wires if wire.direction == "output" for n in wire.nets]
        shared = [net for net, driver in self.of.items() if isinstance(driver, Conflict)]
        self.floating = self._floating([*outputs, *shared])
        """The nets that may be Z, of those for which that makes a difference."""

    def wire(self, net: Net) -> Wire | None:
        if WILDCARD < net < self._wire_nets:
            return self._wires[bisect_right(self._starts, net) - 1]
        return None

    def storage(self, cell: Cell) -> Storage:
        return self._storages[cell.parameters["MEMID"][1:-1].replace("\\\\", "\\")]

    def open(self, storage: Storage) -> None:
        """Gives its bits their driver, unless there are too many."""
        memory = storage.memory
        if storage.bits > MOST_MEMORY_BITS:
            raise TooLarge(too_many_bits(memory.name[1:], storage.bits), memory.line)
        if not (storage.is_array or storage.fits_in_gates):
            raise TooLarge(
                f"the memory {memory.name[1:]} has {storage.reads + len(storage.writes):,} ports, "
                f"and the limit is {_MOST_PORTS} for one of {storage.bits:,} bits",
                memory.line,
            )
        bits = memory.width if storage.is_array else storage.bits
        if storage.first not in self.of:
            self.of.update(dict.fromkeys(range(storage.first, storage.first + bits), storage))

    def _fills(self, module: Module) -> set[Cell]:
        marks = {wire.nets.start: wire for wire in self._wires if EVERY_WORD in wire.name}
        fills, unused = set(), dict(marks)
        for cell in (each for each in module.cells if marks and each.kind.startswith("$memwr")):
            seen, waiting = set(), list(cell.ports["ADDR"])
            while waiting:
                if (net := waiting.pop()) in marks:
                    fills.add(cell)
                    unused.pop(net, None)
                elif net not in seen:
                    seen.add(net)
                    driver = self.of.get(net)
                    if isinstance(driver, Output) and "Y" in driver.cell.ports:
                        waiting += (
                            *driver.cell.ports.get("A", ()),
                            *driver.cell.ports.get("B", ()),
                        )
                    elif not isinstance(driver, Output):
                        waiting += _carried(driver)
        for wire in unused.values():
            reason = (
                "a large memory of this module cannot be an array, as with an asynchronous reset"
            )
            raise TooLarge(reason, wire.line)
        return fills

    def _floating(self, roots: list[Net]) -> set[Net]:
        readers: dict[Net, list[Net]] = defaultdict(list)
        seen, origins = set(roots), []
        while roots:
            driver = self.of.get(net := roots.pop())
            is_undriven = driver is None and (net == FLOATING or self.wire(net))
            if is_undriven or (isinstance(driver, Output) and driver.cell.kind == "$tribuf"):
                origins.append(net)
            for source in _carried(driver):
                readers[source].append(net)
                if source not in seen:
                    seen.add(source)
                    roots.append(source)
        floating = set()
        while origins:
            if (net := origins.pop()) not in floating:
                floating.add(net)
                origins += readers[net]
        return floating

    def _add(self, cell: Cell) -> None:
        if cell.kind.startswith("$memwr"):
            self.storage(cell).writes.append(cell)
        elif cell.kind.startswith("$meminit"):
            self.storage(cell).initials.append(cell)
        elif not cell.kind.startswith("$"):
            raise Refusal(f"the module {cell.kind[1:]} has no contents to synthesize", cell.line)
        else:
            if cell.kind.startswith("$memrd"):
                self.storage(cell).reads += 1
            port = "DATA" if cell.kind.startswith("$memrd") else "Q" if "Q" in cell.ports else "Y"
            for bit, net in enumerate(cell.ports.get(port, ())):
                self._drive(net, Output(cell, bit))

    def _drive(self, net: Net, driver: Driver) -> None:
        net = self._first.get(net, net)
        if (first := self.of.setdefault(net, driver)) is driver:
            return
        if not isinstance(first, Conflict):
            first = self.of[net] = Conflict([self._new_net(first)])
        first.sources.append(self._new_net(driver))

    def _new_net(self, driver: Driver) -> Net:
        self.of[self._nets] = driver
        self._nets += 1
        return self._nets - 1

    def _assigned(self, case: Case, before: ChainMap[Net, Net]) -> dict[Net, Net]:
        changed: dict[Net, Net] = {}
        for driven, sources in case.assignments:
            changed.update(zip(driven, sources, strict=True))
        now = before.new_child(changed)
        for switch in case.switches:
            by_net: dict[Net, list[tuple[int, Net]]] = {}
            for number, branch in enumerate(switch.cases):
                for net, source in self._assigned(branch, now).items():
                    by_net.setdefault(net, []).append((number, source))
            for net, chosen in by_net.items():
                changed[net] = self._new_net(Multiplexer(switch, chosen, now.get(net)))
        return changed


def _carried(driver: Driver | None) -> Iterator[Net]:
    """The nets from which a Z can come through: wires, choices, selects and registers pass it."""
    if isinstance(driver, Copy):
        yield driver.source
    elif isinstance(driver, Multiplexer):
        yield from (source for _, source in driver.sources)
        yield from [] if driver.otherwise is None else [driver.otherwise]
    elif isinstance(driver, Conflict):
        yield from driver.sources
    elif isinstance(driver, Output) and driver.cell.kind in SELECTS:
        yield from driver.cell.ports["A"]
    elif isinstance(driver, Output) and driver.cell.kind in _BY_BIT:
        yield from (driver.cell.ports[port][driver.bit] for port in _BY_BIT[driver.cell.kind])
