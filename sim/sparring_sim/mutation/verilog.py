"""A circuit as a Verilog module that can stand in for the design it came from."""

from collections.abc import Iterator, Sequence

from sparring_sim.circuit.aig import FALSE, TRUE, Circuit, Literal, Register
from sparring_sim.dut.design import Design
from sparring_sim.dut.interface import Interface
from sparring_sim.dut.parameters import literal
from sparring_sim.dut.ports import Port


def gate_level(
    circuit: Circuit, design: Design, interface: Interface, comments: Sequence[str]
) -> str:
    """`circuit` has the design's own pins. Its free values are written as X."""
    circuit = circuit.keeping(interface.outputs.offsets)
    controls = [_asynchronous(circuit, register) for register in circuit.registers]
    names = {0: "1'b0"} | {variable >> 1: "1'bx" for variable in circuit.free}
    for name, word in circuit.inputs.items():
        names |= {variable >> 1: f"\\{name} [{bit}]" for bit, variable in enumerate(word)}

    def spelt(bit: Literal) -> str:
        return "~" * (bit & 1) + names.get(bit >> 1, f"_{bit >> 1}_")

    ports = interface.pins
    lines = [*(f"// {comment}" for comment in comments), f"module {design.top} ("]
    lines += [",\n".join(f"  {way} {_declared(port, interface)}" for way, port in ports), ");"]
    lines += [
        f"  parameter {name} = {literal(value)};  // for the bench to set; it changes nothing"
        for name, value in design.parameters.items()
    ]
    for register in circuit.registers:
        initial = "" if register.initial is None else f" = 1'b{register.initial}"
        lines.append(
            f"  reg {spelt(register.current)}{initial};  // {register.name}[{register.bit}]"
        )
    for node, gate in enumerate(circuit.aig.gates):
        if gate:
            lines.append(f"  wire {spelt(2 * node)} = {spelt(gate[0])} & {spelt(gate[1])};")
    for register, (control, value) in zip(circuit.registers, controls, strict=True):
        lines += _flip_flop(
            spelt(register.current),
            spelt(register.next),
            f"posedge \\{interface.clock} ",
            None if control == FALSE else (spelt(control), value),
        )
    for name, word in circuit.outputs.items():
        lines.append(f"  assign \\{name} = {{{', '.join(map(spelt, reversed(word)))}}};")
    return "\n".join([*lines, "endmodule", ""])


def _declared(port: Port, interface: Interface) -> str:
    bits = "" if port.name == interface.clock else f"[{port.width - 1}:0] "
    return f"wire {'signed ' * port.signed}{bits}\\{port.name} "


def _flip_flop(name: str, loaded: str, edge: str, reset: tuple[str, int] | None) -> Iterator[str]:
    if reset is None:
        yield f"  always @({edge}) {name} <= {loaded};"
        return
    control, value = reset
    yield f"  wire {name}reset = {control};"
    yield f"  always @({edge}or posedge {name}reset)"
    yield f"    if ({name}reset) {name} <= 1'b{value}; else {name} <= {loaded};"


def _asynchronous(circuit: Circuit, register: Register) -> tuple[Literal, int]:
    """What sets or clears it between edges, and to which level."""
    if register.shown is None:
        return FALSE, 0
    aig = circuit.aig
    bound = {2 * node: 2 * node for node in aig.cone([register.shown])}
    (sets,) = aig.copy(aig, [register.shown], bound | {register.current: FALSE})
    (stays,) = aig.copy(aig, [register.shown], bound | {register.current: TRUE})
    return (sets, 1) if stays == TRUE else (stays ^ 1, 0)
