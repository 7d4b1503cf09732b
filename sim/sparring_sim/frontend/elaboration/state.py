"""A flattened module as a netlist: its ports, flip-flops, latches, memories and checks."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from sparring_sim.frontend.checks import FAILURE
from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.frontend.elaboration.branches import branches_of
from sparring_sim.frontend.elaboration.contents import initial_contents
from sparring_sim.frontend.elaboration.drivers import Output, Storage
from sparring_sim.frontend.elaboration.logic import Building, Logic, like
from sparring_sim.frontend.elaboration.netlist import Element, Netlist, Write, one_cycle
from sparring_sim.frontend.elaboration.operators import MOST_GATES, too_large
from sparring_sim.frontend.elaboration.rtlil import FLOATING, UNKNOWN, Cell, Module, Net, Refusal
from sparring_sim.ir.aig import FALSE, TRUE, At, Circuit, Column, Literal, Load, Word
from sparring_sim.ir.assertions import FAILS
from sparring_sim.ir.miter import BRANCHES, FLOATS

JOINED_RESETS = "sparring_reset_"
"""Begins the name of a wire that is the OR of one block's several asynchronous resets."""


def circuit_of(module: Module, clocks: Sequence[str]) -> Circuit:
    """Besides the ports, and those that `one_cycle` adds, the circuit has these outputs.

    ASSERTION      High in a cycle in which an assertion fails, $error, $fatal, $stop or $finish is
                   reached, or two drivers fight.
    FAILS + reason The same, for each of those causes apart.
    FLOATS + port  The bits that are Z, for each port that can be.
    BRANCHES       A bit for each branch and comparison in the source, high when it is taken.
    """
    builder = Builder(module)
    netlist = builder.connect()
    netlist.logic.outputs[BRANCHES] = branches_of(module, builder)
    circuit = one_cycle(netlist, clocks)
    branches = [bit for bit in circuit.outputs.pop(BRANCHES) if bit > TRUE]
    live = circuit.influence(bit for word in circuit.outputs.values() for bit in word)
    live |= {bit >> 1 for bit in circuit.input_bits}
    for node, gate in enumerate(circuit.aig.gates):
        if gate and gate[0] >> 1 in live and gate[1] >> 1 in live:
            live.add(node)
    circuit.outputs[BRANCHES] = [bit for bit in dict.fromkeys(branches) if bit >> 1 in live]
    circuit = circuit.keeping(circuit.outputs)
    if circuit.size > MOST_GATES:
        raise too_large()
    return circuit


class Builder(Logic):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._module, self._netlist = module, Netlist(self.circuit)
        self._waiting: list[tuple[Net, Output | Storage, Literal]] = []
        """The bits of state that something reads, and whose writes are yet to be built."""
        self._contents: dict[Storage, list[Column]] = {}
        self._triggers: dict[Literal, int] = {}

    def connect(self) -> Netlist:
        """Every gate that was made on the way to the outputs, used or not."""
        circuit, netlist = self.circuit, self._netlist
        ports = sorted(self._module.wires.values(), key=lambda wire: wire.position)
        for wire in (wire for wire in ports if wire.direction == "input"):
            circuit.inputs[wire.title] = word = self.aig.word(len(wire.nets))
            self.literals.update(zip(wire.nets, word, strict=True))
        for wire in (wire for wire in ports if wire.direction == "output"):
            circuit.outputs[wire.title] = self.run(self.read(wire.nets))
            if any(floats := self.run(self.read(~net for net in wire.nets))):
                circuit.outputs[FLOATS + wire.title] = floats
        self.run(self._checks())
        while self._waiting:
            netlist.elements.append(self.run(self._element(*self._waiting.pop())))
        circuit.outputs |= {FAILS + reason: [bit] for reason, bit in self.failures.items()}
        netlist.elements.sort(key=lambda element: (element.name, element.bit))
        netlist.triggers = list(self._triggers)
        return netlist

    def stored(self, net: Net, driver: Output | Storage) -> Building[Literal]:
        if isinstance(driver, Storage):
            if not (driver.writes or driver.is_array):
                initial = self._initial_bit(driver, net)
                return self.free() if initial is None else initial
        elif driver.cell.kind.startswith("$memrd"):
            if driver.cell not in self.words:
                self.words[driver.cell] = yield from self._read_port(driver.cell)
            return self.words[driver.cell][driver.bit]
        elif driver.cell.kind == "$dlatch" and (yield from self._level(driver.cell, "EN")) == TRUE:
            return (yield like(net, driver.cell.ports["D"][driver.bit]))
        self._waiting.append((net, driver, current := self.aig.variable()))
        return current

    def _level(self, cell: Cell, port: str, bit: int = 0) -> Building[Literal]:
        """High when the port is active."""
        return (yield cell.ports[port][bit]) ^ cell.number(f"{port}_POLARITY") >> bit & 1 ^ 1

    def _trigger(self, literal: Literal) -> int:
        return self._triggers.setdefault(literal, len(self._triggers))

    def _element(self, net: Net, driver: Output | Storage, current: Literal) -> Building[Element]:
        if isinstance(driver, Storage):
            address, bit = driver.locate(net)
            name, line, column = (
                driver.memory.name[1:],
                driver.memory.line,
                self._contents[driver][bit],
            )
            if driver.is_array:
                writes = yield from self._array_writes(driver, bit)
                initial = 0 if column.known.bit_count() == len(driver.memory.addresses) else None
                return Element(name, bit, current, initial, tuple(writes), line, column)
            writes = yield from self._written(driver, address, bit, current)
            initial = self._initial_bit(driver, net)
            return Element(f"{name}[{address}]", bit, current, initial, tuple(writes), line)
        wire, cell = self.drivers.wire(own := max(net, ~net)), driver.cell
        assert wire is not None
        if cell.kind not in ("$dff", "$dffe", "$aldff", "$dlatch"):
            raise Refusal(f"{wire.title} is a {cell.kind} cell, which has no gates here", cell.line)
        data = yield like(net, cell.ports["D"][driver.bit])
        enable = (yield from self._level(cell, "EN")) if "EN" in cell.ports else TRUE
        edge = self._trigger((yield from self._level(cell, "CLK"))) if "CLK" in cell.ports else None
        writes = [Write(edge, enable, data)]
        if cell.kind == "$aldff":
            writes += yield from self._asynchronous(net, driver, current, writes.pop())
        name, initial = (wire.title, self.initial(net)) if net >= 0 else (f"{wire.title} is Z", 0)
        return Element(name, own - wire.nets.start, current, initial, tuple(writes), cell.line)

    def _asynchronous(
        self, net: Net, driver: Output, current: Literal, clocked: Write
    ) -> Building[list[Write]]:
        """The writes of a flip-flop with an asynchronous reset, set or load."""
        cell, source = driver.cell, driver.cell.ports["AD"][driver.bit]
        control, value = (yield from self._level(cell, "ALOAD")), (yield like(net, source))
        if value == current:  # The reset only holds it.
            return [clocked._replace(enable=control ^ 1)]
        if value <= TRUE or source in (UNKNOWN, FLOATING):
            return [clocked, Write(None, control, value)]
        # A simulator loads the value on an edge, and does not follow it while the load is held.
        wire = self.drivers.wire(cell.ports["ALOAD"][0])
        causes = self._causes(control) if wire and JOINED_RESETS in wire.name else [control]
        edges = [clocked.trigger, *map(self._trigger, causes)]
        return [clocked, *(Write(edge, control, value) for edge in edges)]

    def _read_port(self, cell: Cell) -> Building[list[Literal]]:
        storage, aig = self.drivers.storage(cell), self.aig
        addresses, width = storage.memory.addresses, storage.memory.width
        if cell.number("CLK_ENABLE") or addresses.start < 0:
            raise Refusal(f"the memory {storage.memory.name[1:]} is of an odd kind", cell.line)
        if storage not in self._contents:
            self.drivers.open(storage)
            self._contents[storage] = yield from initial_contents(self, storage)
        address = yield from self._address(cell, storage)
        if max(address) > TRUE:
            self._netlist.addressed.add(storage.memory.name[1:])
        if storage.is_array:
            place = aig.address(address[: addresses[-1].bit_length()])
            columns = yield from self.read(storage.word(addresses.start))
            word = [aig.memory_node(Load, column, place) for column in columns]
        else:
            word = yield from self._picked(cell, storage, address)
        unknown = [self.free() for _ in range(width)]
        return arithmetic.choose(aig, self._within(storage, address), word or unknown, unknown)

    def _picked(self, cell: Cell, storage: Storage, address: Word) -> Building[list[Literal]]:
        """The word at this address of a memory that is made of gates."""
        addresses = storage.memory.addresses
        fixed = sum(1 << place for place, bit in enumerate(address) if bit <= TRUE)
        high = sum(1 << place for place, bit in enumerate(address) if bit == TRUE)
        base = addresses.start >> (low := (addresses.start ^ addresses[-1]).bit_length()) << low
        if addresses.stop - base > MOST_GATES:
            raise too_large(cell.line)
        words: list[Word | None] = []
        for number in range(base, addresses.stop):
            can_be_read = number in addresses and number & fixed == high
            words.append((yield from self.read(storage.word(number))) if can_be_read else None)
        return arithmetic.pick(self.aig, words, address)

    def _within(self, storage: Storage, address: Word) -> Literal:
        aig, addresses = self.aig, storage.memory.addresses
        first, stop = (arithmetic.literals(n, len(address)) for n in (addresses[0], addresses.stop))
        return aig.and_(
            arithmetic.less(aig, address, first) ^ 1, arithmetic.less(aig, address, stop)
        )

    def _address(self, cell: Cell, storage: Storage) -> Building[list[Literal]]:
        """Wide enough that the memory's end does not wrap round."""
        address = yield from self.read(cell.ports["ADDR"])
        return arithmetic.extend(
            address, max(len(address), storage.memory.addresses.stop.bit_length())
        )

    def _initial_bit(self, storage: Storage, net: Net) -> int | None:
        address, bit = storage.locate(net)
        column = self._contents[storage][bit]
        return column.ones >> address & 1 if column.known >> address & 1 else None

    def _written(
        self, storage: Storage, row: int, bit: int, value: Literal
    ) -> Building[list[Write]]:
        """A write outside the memory changes nothing. Two blocks that write one bit race."""
        aig, hits = self.aig, dict[int, dict[int, Literal]]()
        values: dict[int, Literal] = {}
        for cell in _write_ports(storage):
            if cell not in self.words:
                address = yield from self._address(cell, storage)
                self.words[cell] = [
                    arithmetic.equal(aig, address, arithmetic.literals(number, len(address)))
                    for number in storage.memory.addresses
                ]
            addressed = self.words[cell][row - storage.memory.addresses.start]
            if addressed == FALSE:
                continue
            edge = self._trigger((yield from self._level(cell, "CLK")))
            hit, earlier = (
                aig.and_(addressed, (yield cell.ports["EN"][bit])),
                hits.setdefault(edge, {}),
            )
            data, beaten = (yield cell.ports["DATA"][bit]), cell.number("PRIORITY_MASK")
            before = values.get(edge, value)
            if rivals := [other for port, other in earlier.items() if not beaten >> port & 1]:
                data = aig.mux(aig.and_(aig.any(rivals), self.free()), before, data)
            values[edge] = aig.mux(hit, data, before) if earlier else data
            earlier[cell.number("PORTID")] = hit
        return [Write(edge, aig.any(hits[edge].values()), data) for edge, data in values.items()]

    def _array_writes(self, storage: Storage, bit: int) -> Building[list[Write]]:
        """As `_written`, for a whole column."""
        aig, writes = self.aig, []
        earlier: list[tuple[Cell, Write]] = []
        for cell in _write_ports(storage):
            if (enable := (yield cell.ports["EN"][bit])) == FALSE:
                continue
            address = self.words[cell] = yield from self._address(cell, storage)
            enable = aig.and_(enable, self._within(storage, address))
            edge = self._trigger((yield from self._level(cell, "CLK")))
            data, beaten = (yield cell.ports["DATA"][bit]), cell.number("PRIORITY_MASK")
            is_fill = cell in self.drivers.fills
            for other, rival in earlier:
                if rival.trigger == edge and not beaten >> other.number("PORTID") & 1:
                    pairs = zip_longest(address, self.words[other], fillvalue=FALSE)
                    if is_fill or other in self.drivers.fills:
                        raise Refusal(
                            f"two blocks race to write {storage.memory.name[1:]}", cell.line
                        )
                    clash = aig.all([rival.enable, *(aig.xor(*pair) ^ 1 for pair in pairs)])
                    data = aig.mux(aig.and_(clash, self.free()), rival.data, data)
            earlier.append((cell, Write(edge, enable, data)))
            place = aig.address(address[: storage.memory.addresses[-1].bit_length()])
            at = TRUE if is_fill else aig.memory_node(At, place, place)
            writes.append(Write(edge, aig.and_(enable, at), data))
        return writes

    def _checks(self) -> Building[None]:
        """`checks` has turned each of the design's failures into a $display of its reason."""
        for cell in self._module.cells:
            text = cell.parameters["FORMAT"][1:-1] if cell.kind == "$print" else ""
            if text.startswith(FAILURE):
                reason = text.removeprefix(FAILURE).removesuffix("\\n")
                fails = yield cell.ports["EN"][0]
                if not cell.ports["TRG"]:
                    self.fail(reason, fails)
                for bit in range(len(cell.ports["TRG"]) if fails else 0):
                    edge = self._trigger((yield from self._level(cell, "TRG", bit)))
                    self._netlist.checks.append((reason, Write(edge, fails, TRUE)))

    def _causes(self, literal: Literal) -> Iterator[Literal]:
        """The literals of which it is the OR."""
        seen, waiting = set(), [literal]
        while waiting:
            if (cause := waiting.pop()) not in seen:
                seen.add(cause)
                if cause & 1 and type(gate := self.aig.gates[cause >> 1]) is tuple:
                    waiting += (gate[0] ^ 1, gate[1] ^ 1)
                else:
                    yield cause


def _write_ports(storage: Storage) -> Iterator[Cell]:
    for cell in sorted(storage.writes, key=lambda cell: cell.number("PORTID")):
        if not cell.number("CLK_ENABLE"):
            raise Refusal(f"{storage.memory.name[1:]} is written with no clock", cell.line)
        yield cell
