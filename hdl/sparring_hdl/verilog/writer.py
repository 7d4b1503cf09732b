"""A netlist as a Verilog-2005 module, with one statement for each name in the source.

Amaranth's own backend gives every operation a numbered wire, and leaves `always @*` blocks that
SystemVerilog simulators do not run until an input changes. Here a result that is read once is
written where it is read, and all logic is continuous assignment, which leaves no X. Only a result
that the source shares or slices without naming it gets a number. Every operand is as wide as its
context, so Verilog extends and cuts nothing by itself.
"""

import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile

from sparring_hdl.verilog.expression import COLUMNS, Expression, binary, conditional, unary
from sparring_hdl.verilog.netlist import Bits, Cell, Netlist

_UNARY = {"$not": "~", "$reduce_and": "&", "$reduce_or": "|", "$reduce_bool": "|"}
_BINARY = {
    **{"$add": "+", "$sub": "-", "$mul": "*", "$and": "&", "$or": "|", "$xor": "^"},
    **{"$eq": "==", "$ne": "!=", "$lt": "<", "$le": "<=", "$gt": ">", "$ge": ">="},
}


def write_module(netlist: Netlist) -> str:
    return "\n".join(_Writer(netlist).lines()) + "\n"


class _Writer:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._wires = netlist.ports | netlist.signals
        self._drivers: dict[str, Cell] = {}
        """For each wire that is exactly what a cell drives."""
        self._inlined: dict[int | str, Cell] = {}
        """The operations with no wire of their own, by their lowest bit."""
        self._name_results()
        self._sources = [*netlist.inputs, *self._drivers]
        self._readable = [*self._sources, *netlist.signals]

    def lines(self) -> Iterator[str]:
        netlist = self._netlist
        ports = netlist.ports
        registers = {name: cell for name, cell in self._drivers.items() if cell.is_register}
        instances = [cell for cell in netlist.cells if not cell.kind.startswith("$")]
        in_order = self._in_reading_order()

        opening = f"module {netlist.name}({', '.join(ports)});"
        yield from textwrap.wrap(opening, COLUMNS, subsequent_indent="    ")
        for name, bits in ports.items():
            yield f"  {'input' if name in netlist.inputs else 'output'} {_range(bits)}{name};"
        yield ""
        for name in sorted(registers):
            bits = self._wires[name]
            power_on = _constant(tuple(netlist.power_on[bit] for bit in bits))
            yield f"  reg {_range(bits)}{name} = {power_on};"
        for name in in_order:
            if name not in ports and name not in registers:
                yield f"  wire {_range(self._wires[name])}{name};"
        yield ""
        for name in in_order:
            yield from self._assignment(name)
        for cell in instances:
            yield from self._instance(cell)
        for name in sorted(registers):
            yield from self._register(name, registers[name])
        yield "endmodule"

    def _name_results(self) -> None:
        names = {bits: name for name, bits in reversed(self._wires.items())}
        readers = [*self._wires.values()]
        readers += [bits for cell in self._netlist.cells for bits in cell.inputs.values()]
        reads = Counter(bit for bits in readers for bit in bits)
        numbered = (f"_{number}_" for number in count())
        for cell in self._netlist.cells:
            for pin, result in cell.outputs.items():
                if result in names:
                    name = names[result]
                elif not cell.kind.startswith("$"):
                    name = f"{cell.name}_{pin}"
                elif (
                    cell.is_operation
                    and all(reads[bit] == 1 for bit in result)
                    and any(_shared_run(result, bits) == len(result) for bits in readers)
                ):
                    self._inlined[result[0]] = cell
                    continue
                else:
                    name = next(numbered)
                assert self._wires.setdefault(name, result) == result, f"{name} names two wires"
                self._drivers[name] = cell

    def _in_reading_order(self) -> list[str]:
        """Each wire after those that it is worked out from."""
        order: dict[str, None] = {}
        homes = {bit: name for name in self._sources for bit in self._wires[name]}
        aliases = {bits: name for name, bits in self._netlist.signals.items()}

        def visit(name: str) -> None:
            if name not in order:
                cell = self._drivers.get(name)
                if cell is None and name not in self._netlist.inputs:
                    follow(self._wires[name])
                elif cell is not None and cell.is_operation:
                    follow(*cell.inputs.values())
                order[name] = None
                for bits, alias in aliases.items():
                    if alias not in self._drivers and set(bits) <= set(self._wires[name]):
                        order[alias] = None

        def follow(*operands: Bits) -> None:
            for bit in (bit for bits in operands for bit in bits):
                if bit in homes:
                    visit(homes[bit])
                elif bit in self._inlined:
                    follow(*self._inlined[bit].inputs.values())

        for name in self._wires:
            visit(name)
        return [name for name in order if name not in self._netlist.inputs]

    def _assignment(self, name: str) -> Iterator[str]:
        cell = self._drivers.get(name)
        if cell is None:
            value = self._value(self._wires[name], self._sources)
            yield from value.statement(f"assign {name} =", "  ")
        elif cell.is_operation:
            yield from self._operation(cell).statement(f"assign {name} =", "  ")

    def _instance(self, cell: Cell) -> Iterator[str]:
        pins = [f".{pin}({self._read(bits)})" for pin, bits in cell.inputs.items()]
        pins += [
            f".{pin}({self._value(bits, self._sources)})" for pin, bits in cell.outputs.items()
        ]
        yield ""
        yield f"  {cell.kind} {cell.name} ("
        yield ",\n".join(f"    {pin}" for pin in pins)
        yield "  );"

    def _register(self, name: str, cell: Cell) -> Iterator[str]:
        clock, value = self._read(cell.inputs["CLK"]), self._read(cell.inputs["D"])
        yield ""
        if "ARST" in cell.inputs:
            reset = self._read(cell.inputs["ARST"])
            yield f"  always @(posedge {clock}, posedge {reset})"
            yield f"    if ({reset}) {name} <= {_constant(cell.reset_value)};"
            yield from value.statement(f"else {name} <=", "    ")
        else:
            yield f"  always @(posedge {clock})"
            yield from value.statement(f"{name} <=", "    ")

    def _operation(self, cell: Cell) -> Expression:
        operands = {pin: self._read(bits) for pin, bits in cell.inputs.items()}
        if cell.kind == "$mux":
            return conditional(operands["S"], operands["B"], operands["A"])
        if cell.kind in _UNARY:
            return unary(_UNARY[cell.kind], operands["A"])
        if cell.kind in _BINARY:
            return binary(operands["A"], _BINARY[cell.kind], operands["B"])
        raise NotImplementedError(f"a {cell.kind} cell cannot be exported")

    def _read(self, bits: Bits) -> Expression:
        return self._value(bits, self._readable)

    def _value(self, bits: Bits, names: list[str]) -> Expression:
        parts = []
        while bits:
            part, width = self._lowest_part(bits, names)
            parts.append(part)
            bits = bits[width:]
        if len(parts) == 1:
            return parts[0]
        return Expression(f"{{{', '.join(map(str, reversed(parts)))}}}")

    def _lowest_part(self, bits: Bits, names: list[str]) -> tuple[Expression, int]:
        if digits := tuple(takewhile(lambda bit: isinstance(bit, str), bits)):
            return Expression(_constant(digits)), len(digits)
        if cell := self._inlined.get(bits[0]):
            return self._operation(cell), len(cell.outputs["Y"])
        # The name that covers most, and of those the one that fits best.
        name = max(names, key=lambda n: (_shared_run(bits, self._wires[n]), -len(self._wires[n])))
        wire = self._wires[name]
        low, width = wire.index(bits[0]), _shared_run(bits, wire)
        if width < len(wire):
            name += f"[{low + width - 1}:{low}]" if width > 1 else f"[{low}]"
        return Expression(name), width


def _shared_run(bits: Bits, wire: Bits) -> int:
    """How many of `bits`, from the lowest, lie side by side in `wire`."""
    if bits[0] not in wire:
        return 0
    pairs = zip(bits, wire[wire.index(bits[0]) :], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _range(bits: Bits) -> str:
    return f"[{len(bits) - 1}:0] " if len(bits) > 1 else ""


def _constant(bits: Bits) -> str:
    """In decimal, as the rules give them. Single digits read the same in hexadecimal."""
    value = int("".join(map(str, reversed(bits))), 2)
    return f"{len(bits)}'{'h' if value < 10 else 'd'}{value}"
