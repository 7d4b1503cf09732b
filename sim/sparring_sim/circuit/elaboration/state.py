"""A flattened module as a circuit: its ports, registers, memories and assertions."""

from collections.abc import Iterator
from dataclasses import dataclass

from sparring_sim.circuit.aig import FALSE, TRUE, Circuit, Literal, Register, Word
from sparring_sim.circuit.elaboration import arithmetic
from sparring_sim.circuit.elaboration.branches import branches_of
from sparring_sim.circuit.elaboration.drivers import Output, Storage
from sparring_sim.circuit.elaboration.logic import Building, Logic, like
from sparring_sim.circuit.elaboration.operators import MOST_GATES, too_large
from sparring_sim.circuit.elaboration.rtlil import FLOATING, UNKNOWN, Cell, Module, Net, Refusal
from sparring_sim.circuit.miter import ASSERTION, BRANCHES, FAILS, FLOATS
from sparring_sim.dut.checks import FAILURE


@dataclass(frozen=True)
class _Stored:
    """A bit of state that something reads, and whose next value is yet to be built."""

    net: Net
    driver: Output | Storage
    current: Literal
    shown: Literal | None = None
    control: Literal = FALSE
    """High while an asynchronous set or reset holds it at `forced`."""
    forced: Literal = FALSE


def circuit_of(module: Module, clock: str | None) -> Circuit:
    """Besides the ports, the circuit has these outputs.

    ASSERTION      High in a cycle in which an assertion fails, $error, $fatal, $stop or $finish is
                   reached, or two drivers fight.
    FAILS + reason The same, for each of those causes apart.
    FLOATS + port  The bits that are Z, for each port that can be.
    BRANCHES       A bit for each branch and comparison in the source, high when it is taken.
    """
    return Builder(module, clock).build()


class Builder(Logic):
    def __init__(self, module: Module, clock: str | None) -> None:
        super().__init__(module)
        self._module, self._clock_name = module, clock
        self._clock: Literal | None = None
        self._waiting: list[_Stored] = []
        self._contents: dict[Storage, dict[Net, Literal]] = {}
        self._controls: dict[Literal, Cell] = {}

    def build(self) -> Circuit:
        circuit = self.connect()
        self._check_controls()
        self._check_clock_is_no_data()
        circuit.outputs[BRANCHES] = branches_of(self._module, self)
        circuit = circuit.keeping(circuit.outputs)
        if circuit.size > MOST_GATES:
            raise too_large()
        return circuit

    def connect(self) -> Circuit:
        """Every gate that was made on the way to the outputs, used or not."""
        circuit = self.circuit
        ports = sorted(self._module.wires.values(), key=lambda wire: wire.position)
        for wire in (wire for wire in ports if wire.direction == "input"):
            circuit.inputs[wire.title] = word = self.aig.word(len(wire.nets))
            self.literals.update(zip(wire.nets, word, strict=True))
        if self._clock_name is not None:
            if len(circuit.inputs.get(self._clock_name, ())) != 1:
                raise Refusal(f"the clock {self._clock_name} is not an input of one bit")
            (self._clock,) = circuit.inputs.pop(self._clock_name)
        for wire in (wire for wire in ports if wire.direction == "output"):
            circuit.outputs[wire.title] = self.run(self.read(wire.nets))
            if any(floats := self.run(self.read(~net for net in wire.nets))):
                circuit.outputs[FLOATS + wire.title] = floats
        self.run(self._checks())
        while self._waiting:
            circuit.registers.append(self.run(self._register(self._waiting.pop())))
        circuit.outputs[ASSERTION] = [self.aig.any(self.failures.values())]
        circuit.outputs |= {FAILS + reason: [bit] for reason, bit in self.failures.items()}
        circuit.registers.sort(key=lambda register: (register.name, register.bit))
        return circuit

    def stored(self, net: Net, driver: Output | Storage) -> Building[Literal]:
        if isinstance(driver, Storage):
            if not driver.writes:
                initial = self._contents[driver].get(net)
                return self.free() if initial is None else initial
        elif driver.cell.kind.startswith("$memrd"):
            if driver.cell not in self.words:
                self.words[driver.cell] = yield from self._read_port(driver.cell)
            return self.words[driver.cell][driver.bit]
        elif driver.cell.kind not in ("$dff", "$dffe"):
            return (yield from self._asynchronous(net, driver))
        self._waiting.append(_Stored(net, driver, self.aig.variable()))
        return self._waiting[-1].current

    def _level(self, cell: Cell, port: str, bit: int = 0) -> Building[Literal]:
        """High when the port is active."""
        return (yield cell.ports[port][bit]) ^ cell.number(f"{port}_POLARITY") & 1 ^ 1

    def _asynchronous(self, net: Net, driver: Output) -> Building[Literal]:
        cell, bit = driver.cell, driver.bit
        own = max(net, ~net)
        if cell.kind == "$aldff":
            control = yield from self._level(cell, "ALOAD")
            if (source := cell.ports["AD"][bit]) == own:  # the reset only holds it
                current, self._controls[control] = self.aig.variable(), cell
                self._waiting.append(_Stored(net, driver, current, None, control, current))
                return current
            value = yield like(net, source)
            if value > TRUE and source not in (UNKNOWN, FLOATING) and control != FALSE:
                reason = "{} is loaded asynchronously with a value that is not constant"
                raise self.refusal(reason, [own], cell.line)
        elif cell.kind == "$dlatch" and (yield from self._level(cell, "EN")) == TRUE:
            return (yield like(net, cell.ports["D"][bit]))
        else:
            is_latch = cell.kind == "$dlatch"
            kind = "a latch: some way through this block does not assign it"
            reason = kind if is_latch else f"a {cell.kind} cell, not a plain register"
            raise self.refusal(f"{{}} is {reason}", [own], cell.line)
        self._controls[control] = cell
        current = self.aig.variable()
        shown = self.aig.mux(control, value, current)
        self._waiting.append(_Stored(net, driver, current, shown, control, value))
        return shown

    def _register(self, stored: _Stored) -> Building[Register]:
        net, driver = stored.net, stored.driver
        if isinstance(driver, Storage):
            address, bit = driver.locate(net)
            following = yield from self._written(driver, address, bit, stored.current)
            name, initial = f"{driver.memory.name[1:]}[{address}]", self._contents[driver].get(net)
            return Register(name, bit, stored.current, following, initial)
        wire = self.drivers.wire(own := max(net, ~net))
        assert wire is not None
        yield from self._check_edge(driver.cell, wire.title)
        loaded = yield like(net, driver.cell.ports["D"][driver.bit])
        if driver.cell.kind == "$dffe":  # in a block with an asynchronous reset that leaves it out
            enabled = yield from self._level(driver.cell, "EN")
            loaded = self.aig.mux(enabled, loaded, stored.current)
        following = self.aig.mux(stored.control, stored.forced, loaded)
        name, initial = (wire.title, self.initial(net)) if net >= 0 else (f"{wire.title} is Z", 0)
        bit = own - wire.nets.start
        return Register(name, bit, stored.current, following, initial, stored.shown)

    def _check_edge(self, cell: Cell, name: str, port: str = "CLK") -> Building[None]:
        if "CLK_ENABLE" in cell.parameters and not cell.number("CLK_ENABLE"):
            raise Refusal(f"{name} is a latch: it is written with no clock", cell.line)
        edge = yield from self._level(cell, port)
        if self._clock is None:
            raise Refusal(f"{name} is a register, but the design was given no clock", cell.line)
        if edge == self._clock ^ 1:
            raise Refusal(f"{name} takes the falling edge of {self._clock_name}", cell.line)
        if edge != self._clock:
            raise Refusal(f"{name} has a clock other than {self._clock_name}", cell.line)

    def _read_port(self, cell: Cell) -> Building[list[Literal]]:
        storage, aig = self.drivers.storage(cell), self.aig
        addresses, width = storage.memory.addresses, storage.memory.width
        if cell.number("CLK_ENABLE") or addresses.start < 0:
            raise Refusal(f"the memory {storage.memory.name[1:]} is of an odd kind", cell.line)
        if storage not in self._contents:
            self.drivers.open(storage)
            self._contents[storage] = yield from self._initial_contents(storage)
        address = yield from self._address(cell, storage)
        fixed = sum(1 << place for place, bit in enumerate(address) if bit <= TRUE)
        high = sum(1 << place for place, bit in enumerate(address) if bit == TRUE)
        base = addresses.start >> (low := (addresses.start ^ addresses[-1]).bit_length()) << low
        if addresses.stop - base > MOST_GATES:
            raise too_large(cell.line)
        words: list[Word | None] = []
        for number in range(base, addresses.stop):
            can_be_read = number in addresses and number & fixed == high
            words.append((yield from self.read(storage.word(number))) if can_be_read else None)
        first, stop = (arithmetic.literals(n, len(address)) for n in (addresses[0], addresses.stop))
        within = aig.and_(
            arithmetic.less(aig, address, first) ^ 1, arithmetic.less(aig, address, stop)
        )
        unknown = [self.free() for _ in range(width)]
        return arithmetic.choose(
            aig, within, arithmetic.pick(aig, words, address) or unknown, unknown
        )

    def _address(self, cell: Cell, storage: Storage) -> Building[list[Literal]]:
        """Wide enough that the memory's end does not wrap round."""
        address = yield from self.read(cell.ports["ADDR"])
        return arithmetic.extend(
            address, max(len(address), storage.memory.addresses.stop.bit_length())
        )

    def _initial_contents(self, storage: Storage) -> Building[dict[Net, Literal]]:
        contents, memory = {}, storage.memory
        for cell in sorted(storage.initials, key=lambda cell: cell.number("PRIORITY")):
            address = yield from self.read(cell.ports["ADDR"])
            enables = yield from self.read(cell.ports["EN"])
            if max(address + enables) > TRUE:
                raise Refusal(f"{memory.name[1:]} starts with contents that vary", cell.line)
            first = sum(bit << place for place, bit in enumerate(address))
            for place, value in enumerate((yield from self.read(cell.ports["DATA"]))):
                row, bit = divmod(place, memory.width)
                if enables[bit] and first + row in memory.addresses:
                    contents[storage.word(first + row)[bit]] = value
        return {net: value for net, value in contents.items() if value <= TRUE}

    def _written(self, storage: Storage, row: int, bit: int, value: Literal) -> Building[Literal]:
        """A write outside the memory changes nothing. Two blocks that write one bit race."""
        aig, hits = self.aig, dict[int, Literal]()
        for cell in sorted(storage.writes, key=lambda cell: cell.number("PORTID")):
            if cell not in self.words:
                yield from self._check_edge(cell, storage.memory.name[1:])
                address = yield from self._address(cell, storage)
                self.words[cell] = [
                    arithmetic.equal(aig, address, arithmetic.literals(number, len(address)))
                    for number in storage.memory.addresses
                ]
            addressed = self.words[cell][row - storage.memory.addresses.start]
            if addressed == FALSE:
                continue
            hit = aig.and_(addressed, (yield cell.ports["EN"][bit]))
            data, beaten = (yield cell.ports["DATA"][bit]), cell.number("PRIORITY_MASK")
            if rivals := [other for port, other in hits.items() if not beaten >> port & 1]:
                data = aig.mux(aig.and_(aig.any(rivals), self.free()), value, data)
            value, hits[cell.number("PORTID")] = aig.mux(hit, data, value), hit
        return value

    def _checks(self) -> Building[None]:
        """`checks` has turned each of the design's failures into a $display of its reason."""
        for cell in self._module.cells:
            text = cell.parameters["FORMAT"][1:-1] if cell.kind == "$print" else ""
            if text.startswith(FAILURE):
                if cell.number("TRG_WIDTH"):
                    yield from self._check_edge(cell, "this assertion", "TRG")
                self.fail(
                    text.removeprefix(FAILURE).removesuffix("\\n"), (yield cell.ports["EN"][0])
                )

    def _check_controls(self) -> None:
        """Refuses a control that can pulse between two steps, where no step would see it.

        Each of its causes must be of inputs alone, or one register that only another cause clears.
        """
        registers = {register.current >> 1 for register in self.circuit.registers}
        inputs = {bit >> 1 for word in self.circuit.inputs.values() for bit in word}
        for control, cell in self._controls.items():
            causes = set(self._causes(control))
            for cause in causes:
                factors = [f ^ 1 for f in self._causes(cause ^ 1) if f not in causes]
                if len(factors) == 1 and factors[0] >> 1 in registers:
                    continue
                if not all(self.aig.gates[n] or n in inputs for n in self.aig.cone([cause])):
                    reason = "the asynchronous reset of {} can change between clocks"
                    raise self.refusal(reason, cell.ports["Q"], cell.line)

    def _causes(self, literal: Literal) -> Iterator[Literal]:
        """The literals of which it is the OR."""
        seen, waiting = set(), [literal]
        while waiting:
            if (cause := waiting.pop()) not in seen:
                seen.add(cause)
                if cause & 1 and (gate := self.aig.gates[cause >> 1]):
                    waiting += (gate[0] ^ 1, gate[1] ^ 1)
                else:
                    yield cause

    def _check_clock_is_no_data(self) -> None:
        circuit = self.circuit
        roots = [bit for word in circuit.outputs.values() for bit in word]
        if self._clock is not None and self._clock >> 1 in circuit.influence(roots):
            name = f"\\{self._clock_name}"
            lines = (w.line for w in self._module.wires.values() if w.name == name and w.line)
            raise Refusal(f"the clock {self._clock_name} is also used as data", next(lines, None))
