# amaranth: UnusedElaboratable=no
"""A flat Yosys netlist, rebuilt as an Amaranth design."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from amaranth import Cat, ClockDomain, Const, Module, Mux, Signal

Json = dict[str, Any]
Bits = list[int | str]
"""Numbers for wires and "0", "1", "x" or "z" for constants; least significant first."""


class Unmodelled(Exception):
    """Its arguments: what cannot be modelled, and a text that may hold its file and line."""


def _fit(value: Any, width: int) -> Any:
    return (value if len(value) >= width else value | Const(0, width))[:width]


def _left(a: Any, b: Any) -> Any:
    return Mux(b < len(a), a << b.as_unsigned()[: len(a).bit_length()], 0)


def _right(a: Any, b: Any) -> Any:
    return a.as_unsigned() >> b.as_unsigned()


def _shift(a: Any, b: Any) -> Any:
    return Mux(b < 0, _left(a, -b), _right(a, b))


# Each takes its pins in alphabetical order, with A at least as wide as the result.
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{f"${name}": getattr(operator, name) for name in ("add", "sub", "mul", "neg", "pos")},
    **{f"${name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **dict.fromkeys(("$not", "$_NOT_"), operator.invert),
    **dict.fromkeys(("$and", "$_AND_"), operator.and_),
    **dict.fromkeys(("$or", "$_OR_"), operator.or_),
    **dict.fromkeys(("$xor", "$_XOR_"), operator.xor),
    **dict.fromkeys(("$mux", "$_MUX_"), lambda a, b, s: Mux(s, b, a)),
    **dict.fromkeys(("$reduce_or", "$reduce_bool"), lambda a: a.any()),
    "$_XNOR_": operator.eq,
    "$eqx": operator.eq,
    "$nex": operator.ne,
    "$logic_not": lambda a: a == 0,
    "$logic_and": lambda a, b: a.any() & b.any(),
    "$logic_or": lambda a, b: a.any() | b.any(),
    "$shr": _right,
    "$sshr": lambda a, b: a >> b.as_unsigned(),
}
# These read an operand more than once. Verilog divides towards zero, and Amaranth downwards.
_REREADING: dict[str, Callable[..., Any]] = {
    "$div": lambda a, b: abs(a) // abs(b) * Mux((a < 0) ^ (b < 0), -1, 1),
    "$mod": lambda a, b: abs(a) % abs(b) * Mux(a < 0, -1, 1),
    **dict.fromkeys(("$shl", "$sshl"), lambda a, b: _left(a, b.as_unsigned())),
    **dict.fromkeys(("$shift", "$shiftx"), _shift),
}
_COMPARISONS = ("$eq", "$ne", "$eqx", "$nex")
_REGISTERS = ("$dff", "$adff", "$aldff")
_REFUSED = {"$dlatch": "a latch", "$dffsr": "a register with several asynchronous resets"}
CELL_TYPES = (*_OPERATORS, *_REREADING, *_REGISTERS, *_REFUSED)
"""Yosys must break every other cell into gates."""

_DEEPEST_EXPRESSION = 10


class Rebuilt:
    """`top` is the design, and `ports` its signals by name.

    A cell that is read once joins its reader's expression. Each of the others drives a signal
    from a module of its own, which the simulator runs only when an input has changed.
    """

    def __init__(self, netlist: Json, clock: str | None) -> None:
        self._netlist, self._clock = netlist, clock or ""
        self.top: Any = Module()
        self._domains: dict[tuple[int | str, bool] | None, Any] = {}
        self._signals: dict[str, Signal] = {}
        self._undefined: list[str] = []
        self._cells: dict[str, Json] = netlist["cells"]
        ports = {name: port["bits"] for name, port in netlist["ports"].items()}
        self.ports = {name: Signal(len(bits), name=name) for name, bits in ports.items()}
        inputs = [name for name in ports if netlist["ports"][name]["direction"] == "input"]
        outputs = [name for name in ports if name not in inputs]

        driven = {name: ports[name] for name in inputs if name != clock}
        driven |= {name: _result(cell) for name, cell in self._cells.items()}
        self._drivers = {bit: (name, n) for name in driven for n, bit in enumerate(driven[name])}
        read = [bits for cell in self._cells.values() for bits in _operands(cell).values()]
        read += [ports[name] for name in outputs]
        self._reads = Counter(name for bits in read for name, _ in self._runs(bits))
        self._initial = {
            bit: value
            for net in netlist["netnames"].values()
            for bit, value in zip(
                net["bits"], net["attributes"].get("init", "")[::-1], strict=False
            )
        }

        self._signals |= {name: self.ports[name] for name in inputs}
        for name in outputs:
            self._assign(self.ports[name], self._value(ports[name], _DEEPEST_EXPRESSION))
        while self._undefined:
            self._define(self._undefined.pop())

    def _runs(self, bits: Bits) -> Iterator[tuple[str | None, list[tuple[int, int | str]]]]:
        """Stretches of neighbouring bits from one driver, which is None for a constant."""

        def origin(numbered: tuple[int, int | str]) -> tuple[str | None, int]:
            name, index = self._drivers.get(numbered[1], (None, numbered[0]))
            return name, index - numbered[0]

        return ((name, list(run)) for (name, _), run in groupby(enumerate(bits), origin))

    def _value(self, bits: Bits, depth: int) -> Any:
        parts: list[Any] = []
        for name, run in self._runs(bits):
            if name is None:
                parts.append(self._constant([bit for _, bit in run]))
                continue
            inline = depth and self._reads[name] == 1 and self._is_logic(name)
            whole = self._logic(self._cells[name], depth - 1) if inline else self._signal(name)
            start = self._drivers[run[0][1]][1]
            parts.append(whole if len(run) == len(whole) else whole[start : start + len(run)])
        return parts[0] if len(parts) == 1 else Cat(*parts)

    def _constant(self, bits: Bits) -> Const:
        """An X becomes 1, which shows a missing value sooner than 0 does."""
        for bit in bits:
            if bit in self._netlist["ports"]["clk"]["bits"]:
                raise Unmodelled("logic that reads 'clk'", "")
            if bit == "z":
                raise Unmodelled("a Z value", "")
            if isinstance(bit, int):
                raise self._refusal("a wire that nothing drives", bit)
        return Const(sum((bit != "0") << n for n, bit in enumerate(bits)), len(bits))

    def _is_logic(self, name: str | None) -> bool:
        return name in self._cells and "Y" in self._cells[name]["connections"]

    def _signal(self, name: str) -> Signal:
        if name not in self._signals:
            bits = _result(self._cells[name])
            init = self._constant([self._initial.get(bit, "x") for bit in bits]).value
            self._signals[name] = Signal(len(bits), init=init, reset_less=True)
            self._undefined.append(name)
        return self._signals[name]

    def _define(self, name: str) -> None:
        cell, signal = self._cells[name], self._signals[name]
        if cell["type"] in _REGISTERS:
            self._register(cell, signal)
        else:
            self._assign(signal, self._logic(cell, _DEEPEST_EXPRESSION))

    def _assign(self, signal: Signal, value: Any) -> None:
        module = Module()
        module.d.comb += signal.eq(value)
        self.top.submodules += module

    def _logic(self, cell: Json, depth: int) -> Any:
        kind, pins, width = cell["type"], _operands(cell), len(_result(cell))
        if not (operate := _OPERATORS.get(kind) or _REREADING.get(kind)):
            raise self._refusal(_REFUSED.get(kind, f"a {kind} cell"), _result(cell)[0], cell)
        if kind in _COMPARISONS and "x" in pins["A"] + pins["B"]:
            raise Unmodelled("a comparison with X", cell["attributes"].get("src", ""))
        operands = []
        for pin, bits in sorted(pins.items()):
            value = self._value(bits, 0 if kind in _REREADING else depth)
            is_signed = _flag(cell, f"{pin}_SIGNED")
            if pin == "A" and len(value) < width:
                value = _fit(value.as_signed() if is_signed else value, width)
            operands.append(value.as_signed() if is_signed else value)
        return _fit(operate(*operands), width)

    def _register(self, cell: Json, signal: Signal) -> None:
        pins, bit = cell["connections"], _result(cell)[0]
        clock = self._netlist["ports"].get(self._clock, {}).get("bits")
        if pins["CLK"] != clock or not _flag(cell, "CLK_POLARITY"):
            raise self._refusal(f"a clock other than the rising edge of '{self._clock}'", bit, cell)
        value = self._value(pins["D"], _DEEPEST_EXPRESSION)
        if cell["type"] == "$dff":
            self.top.d[self._domain(None).name] += signal.eq(value)
            return
        pin = "ARST" if "ARST" in pins else "ALOAD"
        cleared = pins.get("AD") or list(cell["parameters"]["ARST_VALUE"][::-1])
        if any(isinstance(bit, int) for bit in cleared):
            raise self._refusal("an asynchronous reset to a value that varies", bit, cell)
        # Amaranth's own reset would restore the initial value, which may differ. Its simulator
        # runs a domain on either edge, so this is `always @(posedge clk or posedge rst)`.
        domain = self._domain((pins[pin][0], _flag(cell, f"{pin}_POLARITY")))
        self.top.d[domain.name] += signal.eq(Mux(domain.rst, self._constant(cleared), value))

    def _reset(self, bit: int | str) -> Any:
        """In one step from inputs and registers, so that the simulator adds no glitch."""
        name, index = self._drivers.get(bit, ("", 0))
        if not self._is_logic(name):
            return self._value([bit], 0)
        gate = self._cells[name]
        sources = (source for bits in _operands(gate).values() for source, _ in self._runs(bits))
        if any(map(self._is_logic, sources)):
            raise self._refusal("an asynchronous reset through several gates", bit, gate)
        return self._logic(gate, 0)[index]

    def _domain(self, reset: tuple[int | str, bool] | None) -> Any:
        """The one for an asynchronous reset's wire and active level, or for none."""
        if reset not in self._domains:
            name = f"clocked{len(self._domains)}"
            domain: Any = ClockDomain(name, async_reset=True)
            self._domains[reset] = domain
            self.top.domains += domain
            self._assign(domain.clk, self.ports[self._clock])
            if reset:
                self._assign(domain.rst, self._reset(reset[0]) == reset[1])
        return self._domains[reset]

    def _refusal(self, what: str, bit: int | str, cell: Json | None = None) -> Unmodelled:
        nets = [
            (name, net) for name, net in self._netlist["netnames"].items() if bit in net["bits"]
        ]
        name, net = min(nets, key=lambda named: (named[1]["hide_name"], len(named[0])))
        source = (cell or net)["attributes"].get("src", "")
        return Unmodelled(what if net["hide_name"] else f"{what} ('{name}')", source)


def _operands(cell: Json) -> dict[str, Bits]:
    return {pin: bits for pin, bits in cell["connections"].items() if pin not in ("Y", "Q")}


def _result(cell: Json) -> Bits:
    bits: Bits = cell["connections"].get("Y") or cell["connections"].get("Q", [])
    return bits


def _flag(cell: Json, parameter: str) -> bool:
    return "1" in cell["parameters"].get(parameter, "")
