"""A netlist as a Verilog module that can stand in for the design it came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, zip_longest

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.elaboration.netlist import Element, Netlist
from sparring_sim.frontend.parameters import literal
from sparring_sim.frontend.syntax import escaped
from sparring_sim.ir.aig import FALSE, TRUE, Aig, At, Column, Literal, Load
from sparring_sim.ir.miter import FLOATS


def gate_level(netlist: Netlist, design: Design, comments: Sequence[str]) -> str:
    """The module has the design's own ports. Its free values are written as X."""
    logic = netlist.logic
    names = {0: "1'b0"} | {variable >> 1: "1'bx" for variable in logic.free}
    for name, word in logic.inputs.items():
        for bit, variable in enumerate(word):
            names[variable >> 1] = escaped(name) + f"[{bit}]" * (len(word) > 1)

    def spelt(bit: Literal) -> str:
        return "~" * (bit & 1) + names.get(bit >> 1, f"_{bit >> 1}_")

    def index(address: Literal) -> str:
        bits = []
        while gate := logic.aig.gates[address >> 1]:
            bit, address = gate
            bits.append(spelt(bit))
        return "{" + ", ".join(["1'b0", *reversed(bits)]) + "}"

    ports = [
        f"  {way} wire {'signed ' * port.signed}{f'[{port.width - 1}:0] ' * (port.width > 1)}"
        + escaped(port.name)
        for way, port in design.pins.values()
    ]
    lines = [*(f"// {comment}" for comment in comments), f"module {escaped(design.top)}("]
    lines += [",\n".join(ports), ");"]
    lines += [
        f"  parameter {name} = {literal(value)};  // for the bench to set; it changes nothing"
        for name, value in design.parameters.items()
    ]
    for element in netlist.elements:
        size, initial = "", "" if element.initial is None else f" = 1'b{element.initial}"
        if column := element.column:  # A vector, with a bit for each word.
            size, initial = f"[{column.depth - 1}:0] ", _contents(column)
        lines.append(
            f"  reg {size}{spelt(element.current)}{initial};  // {element.name}[{element.bit}]"
        )
    outputs = {name: word for name, word in logic.outputs.items() if name in design.pins}
    floats = {name: logic.outputs.get(FLOATS + name, ()) for name in outputs}
    for name in (name for name in logic.inputs if name in outputs):
        pins = [
            _driver(logic.aig, *pair)
            for pair in zip(outputs[name], logic.inputs[name], strict=True)
        ]
        outputs[name], floats[name] = zip(*pins, strict=True)
    roots = [
        *netlist.triggers,
        *(b for word in (*outputs.values(), *floats.values()) for b in word),
    ]
    roots += [bit for each in netlist.elements for write in each.writes for bit in write[1:]]
    for node in logic.aig.cone(roots):
        if type(gate := logic.aig.gates[node]) is At:  # The write's own index selects the word.
            lines.append(f"  wire {spelt(2 * node)} = 1'b1;")
        elif type(gate) is Load:
            lines.append(f"  wire {spelt(2 * node)} = {spelt(gate[0])}[{index(gate[1])}];")
        elif type(gate) is tuple:
            lines.append(f"  wire {spelt(2 * node)} = {spelt(gate[0])} & {spelt(gate[1])};")
    for element in netlist.elements:
        if not element.column:
            lines += _process(element, netlist.triggers, spelt)
            continue
        for trigger, group in groupby(element.writes, lambda write: write.trigger):
            assert trigger is not None
            lines.append(f"  always @({_edge(netlist.triggers[trigger], spelt)}) begin")
            for _, enable, data in group:
                store = f" <= {{{element.column.depth}{{{spelt(data)}}}}}"
                for pin in (enable, *(logic.aig.gates[enable >> 1] or ())):
                    if type(gate := logic.aig.gates[pin >> 1]) is At:
                        store = f"[{index(gate[0])}] <= {spelt(data)}"
                lines.append(f"    if ({spelt(enable)}) {spelt(element.current)}{store};")
            lines.append("  end")
    for name, word in outputs.items():
        bits = [
            f"{spelt(is_z)} ? 1'bz : {spelt(bit)}" if is_z else spelt(bit)
            for bit, is_z in zip_longest(word, floats[name], fillvalue=FALSE)
        ]
        lines.append(f"  assign {escaped(name)}= {{{', '.join(reversed(bits))}}};")
    return "\n".join([*lines, "endmodule", ""])


def _driver(aig: Aig, level: Literal, outside: Literal) -> tuple[Literal, Literal]:
    """What the design drives on an inout, and when it does not: then the level follows outside."""
    same = {2 * node: 2 * node for node in aig.cone([level])}
    (low,), (high,) = (aig.copy(aig, [level], same | {outside: each}) for each in (FALSE, TRUE))
    return low, aig.xor(low, high)


def _edge(bit: Literal, spelt: Callable[[Literal], str]) -> str:
    return f"{'negedge' if bit & 1 else 'posedge'} {spelt(bit & ~1)}"


def _contents(column: Column) -> str:
    """In pieces, because simulators limit the length of a number."""
    size = column.known.bit_length()
    bits = zip(f"{column.known:b}", f"{column.ones:0{size}b}", strict=True)
    digits = "".join(bit if is_known == "1" else "x" for is_known, bit in bits)
    pieces = [
        f"{len(piece)}'b{piece}"
        for piece in re.findall(".{1,1024}", digits.rjust(column.depth, "x"))
    ]
    return f" = {{{', '.join(pieces)}}}"


def _process(
    element: Element, triggers: Sequence[Literal], spelt: Callable[[Literal], str]
) -> Iterator[str]:
    writes = [write for write in reversed(element.writes) if write.enable]
    events = [triggers[write.trigger] for write in writes if write.trigger is not None]
    events += [write.enable for write in writes if write.trigger is None and events]
    edges = " or ".join(dict.fromkeys(_edge(bit, spelt) for bit in events if bit > 1))
    arms = [f"if ({spelt(w.enable)}) {spelt(element.current)} <= {spelt(w.data)};" for w in writes]
    if arms and (edges or not events):
        yield f"  always @({edges or '*'}) {' else '.join(arms)}"
