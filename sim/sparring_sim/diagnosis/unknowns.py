"""Finds where an X on an output comes from, by three-valued simulation of the design's gates.

Every X carries a description of its source, and an AND gate with no 0 on it passes one of them on.
"""

from sparring_sim.frontend.elaboration.drivers import Conflict, Output, Storage
from sparring_sim.frontend.elaboration.netlist import one_cycle
from sparring_sim.frontend.elaboration.operators import SELECTS
from sparring_sim.frontend.elaboration.rtlil import Module, Refusal
from sparring_sim.frontend.elaboration.state import Builder
from sparring_sim.frontend.synthesis import Unsynthesizable, flatten
from sparring_sim.frontend.unit import Unit, spell
from sparring_sim.ir.aig import Circuit, Literal
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.testbench.testbench import Testbench

_MOST_GATE_STEPS = 3_000_000

Level = int | str
"""0, 1, or an X with the description of its source."""


def source_of_unknown(bench: Testbench, sequence: Words, output: str, bits: int) -> str | None:
    """Says why these bits of the output are X in the sequence's last cycle, if it can tell."""
    design, interface = bench.design, bench.interface
    try:
        builder = _Describing(flatten(design.unit, design.top, design.parameters), design.unit)
        netlist = builder.connect()
        circuit = one_cycle(netlist, interface.clocks)
    except (Unsynthesizable, Refusal):
        return None
    if circuit.size * len(sequence) > _MOST_GATE_STEPS:
        return None
    free = dict(zip(circuit.free, builder.sources, strict=False))
    state: list[Level] = [
        f"{r.name} is never reset" if r.initial is None else r.initial for r in circuit.registers
    ]
    cycles = [interface.opening] * interface.hold * bool(interface.reset)
    for inputs in [*cycles, *(_pins(interface, row) for row in rows_of(sequence))]:
        nodes = _settled(circuit, inputs, state, free)
        state = [_level(nodes, register.next) for register in circuit.registers]
    shown = (_level(nodes, bit) for at, bit in enumerate(circuit.outputs[output]) if bits >> at & 1)
    return next((level for level in shown if isinstance(level, str)), None) or None


class _Describing(Builder):
    """Notes what each free value stands for."""

    def __init__(self, module: Module, unit: Unit) -> None:
        self.sources: list[str] = []
        self._unit = unit
        super().__init__(module)

    def free(self) -> Literal:
        self.sources.append(self._source())
        return super().free()

    def _source(self) -> str:
        nets = [max(net, ~net) for net in reversed(self.open_nets)]
        wire = next((w for w in map(self.drivers.wire, nets) if w and w.is_public), None)
        name = wire.title if wire else "a signal"
        driver = self.drivers.of.get(nets[0]) if nets else None
        if nets and driver is None:
            return f"nothing drives {name}"
        if isinstance(driver, Conflict):
            return f"{name} has no driver that is on, or two that fight"
        if isinstance(driver, Storage):
            return f"{driver.memory.name.lstrip(chr(92))} is read where it holds no value"
        if isinstance(driver, Output) and driver.cell.line:
            kind, place = driver.cell.kind, spell(self._unit.place(driver.cell.line))
            if kind == "$mux":  # A select may stand behind a test of its range.
                inner = self.drivers.of.get(driver.cell.ports["B"][driver.bit])
                is_guard = isinstance(inner, Output) and inner.cell.origin == driver.cell.origin
                kind = inner.cell.kind if is_guard and isinstance(inner, Output) else kind
            if kind in SELECTS or kind.startswith("$memrd"):
                return f"the select at {place} is out of range"
            if kind.startswith(("$div", "$mod")):
                return f"the division at {place} is by zero"
            return f"the expression at {place} gives X or Z"
        return f"{name} is assigned X or Z, or selects out of range" if wire else ""


def _pins(interface: Interface, row: int) -> dict[str, int]:
    is_released = not row & interface.reset_bit
    resets = {reset.name: reset.active ^ is_released for reset in interface.reset_ports}
    return interface.inputs.unpack(row) | resets


def _settled(
    circuit: Circuit, inputs: dict[str, int], state: list[Level], free: dict[Literal, str]
) -> list[Level]:
    """The level of every node."""
    nodes: list[Level] = [0] * circuit.size
    for name, word in circuit.inputs.items():
        for at, variable in enumerate(word):
            nodes[variable >> 1] = inputs.get(name, 0) >> at & 1
    for variable, level in (
        *free.items(),
        *zip((register.current for register in circuit.registers), state, strict=True),
    ):
        nodes[variable >> 1] = level
    for node, gate in enumerate(circuit.aig.gates):
        if gate:
            a, b = _level(nodes, gate[0]), _level(nodes, gate[1])
            nodes[node] = 0 if 0 in (a, b) else b if a == 1 else a
    return nodes


def _level(nodes: list[Level], literal: Literal) -> Level:
    level = nodes[literal >> 1]
    return level if isinstance(level, str) else level ^ literal & 1
