"""A design beside the properties in `properties/`, as one circuit with an output for each."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.elaboration.rtlil import Refusal
from sparring_sim.frontend.elaboration.state import circuit_of
from sparring_sim.frontend.sources import Unit
from sparring_sim.frontend.synthesis import Unsynthesizable, flatten
from sparring_sim.ir.aig import Circuit, Word
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import on_the_bench
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.wiring import embed, with_inputs

INSIDE = "dut."

_INCLUDE = re.compile(r'`include "(.+?)"')
_INSTANCE = re.compile(r"^ *(\w+) +(?:#\(.*\) +)?\w+ \(", re.MULTILINE)
_PROPERTY = re.compile(r"(\w+):\s+(assert|cover) (\([^;]*\));")
_PROBES = re.compile(r"^input \[(\d+):0\]\s+(\\dut\.[^;]*);", re.MULTILINE)
_MODULES = ("player_invariants", "player_rules", "till")

_TOP = """\
module checker_top (clk, {names});
input clk;
{ports}

// High when the registers hold what the last edge gave them, and low when reset did.
reg stepped;
always @(posedge clk, posedge rst) if (rst) stepped <= 0; else stepped <= 1;

{body}
endmodule
"""


@dataclass(frozen=True)
class Checker:
    """The properties in MODULE_TOPIC.svh."""

    module: str
    topic: str
    interface: Interface
    cost_is_exact: bool = False

    def labels(self, kind: str = "assert") -> list[str]:
        """Of each "assert" or "cover". One in a module stands for all its instances."""
        found = _PROPERTY.findall(self._parts + self._body)
        return [label for label, its_kind, _ in found if its_kind == kind]

    @cached_property
    def probes(self) -> tuple[Port, ...]:
        """The signals inside the design that the properties look at."""
        return tuple(
            Port(name, int(highest) + 1)
            for highest, names in _PROBES.findall(self._body)
            for name in re.findall(r"\\dut\.(\S+)", names)
        )

    def beside(self, views: Sequence[Circuit], held: Mapping[str, Word] | None = None) -> Circuit:
        """An output is high when its assertion fails or its cover is hit, in any of the readings.

        `held` stands in for those inputs.
        """
        whole = with_inputs(self.interface.inputs.ports)
        inputs = {**whole.inputs, **(held or {})}
        fired = [
            self.watch(whole, inputs | embed(whole, reading, inputs, f"design{number}."))
            for number, reading in enumerate(views)
        ]
        for label in fired[0]:
            whole.outputs[label] = [whole.aig.any(bit for each in fired for bit in each[label])]
        return whole.keeping(whole.outputs)

    def watch(self, whole: Circuit, signals: Mapping[str, Word]) -> dict[str, Word]:
        """Add the properties to `whole`, and give for each label a bit for each instance."""
        inside = {INSIDE + port.name: signals[port.name] for port in self.probes}
        outputs = embed(whole, self._gates, {**signals, **inside}, "checker.")
        fired: dict[str, Word] = {}
        for label in (*self.labels("assert"), *self.labels("cover")):
            fired[label] = [word[0] for name, word in outputs.items() if label in name.split(".")]
            assert fired[label], f"nothing watches {label}"
        return fired

    @cached_property
    def _body(self) -> str:
        return _text_of(f"{self.module}_{self.topic}.svh")

    @cached_property
    def _parts(self) -> str:
        return "".join(_modules_beneath(self._body).values())

    @cached_property
    def _gates(self) -> Circuit:
        interface = self.interface
        ports = [*interface.driven, *interface.outputs]
        inside = [Port(INSIDE + port.name, port.width) for port in self.probes]
        text = self._parts + _TOP.format(
            names=", ".join(f"\\{port.name} " for port in (*ports, *inside)),
            ports="\n".join(f"input [{port.width - 1}:0] {port.name};" for port in ports),
            body=self._body,
        )
        text = text.replace("`COST_IS_EXACT", f"{self.cost_is_exact:d}")
        text = _PROPERTY.sub(_as_signal, text)
        unit = Unit().appending(text, "the properties")
        gates = _with_probes(unit, "checker_top", lambda name: name.endswith(".fires"))
        watched = (*interface.data, *interface.outputs, *inside)
        return _driven(gates, replace(interface, data=watched))


def probed(design: Design, interface: Interface, probes: Sequence[Port]) -> list[Circuit]:
    """The design as a simulator reads it and, if that is another, as synthesis does.

    The outputs include those of the probes that it has. Raises Unsynthesizable.
    """
    names = {port.name for port in probes}
    units = {unit.fingerprint: unit for unit in (design.unit, design.synthesis_unit)}
    views = (
        _driven(_with_probes(unit, design.top, names.__contains__), interface)
        for unit in units.values()
    )
    return list({repr((c.aig.gates, c.outputs, c.registers)): c for c in views}.values())


def _with_probes(unit: Unit, top: str, is_probed: Callable[[str], bool]) -> Circuit:
    module = flatten(unit, top)
    for name, wire in module.wires.items():
        if not wire.direction and is_probed(wire.title):
            module.wires[name] = replace(wire, direction="output")
    try:
        return circuit_of(module, ["clk"])
    except Refusal as refusal:
        raise Unsynthesizable(unit.explain(str(refusal))) from None


def _driven(gates: Circuit, interface: Interface) -> Circuit:
    outputs = tuple(port for port in gates.output_layout if port.name[0] != "@")
    return on_the_bench(gates, replace(interface, outputs=Layout(outputs)))


def _as_signal(found: re.Match[str]) -> str:
    label, kind, condition = found.groups()
    return f"begin : {label} reg fires; fires = {'!' if kind == 'assert' else '|'}{condition}; end"


def _text_of(name: str) -> str:
    text = files(__package__).joinpath("properties", name).read_text("utf-8")
    return _INCLUDE.sub(lambda found: _text_of(found[1]), re.sub("//.*", "", text))


def _modules_beneath(text: str) -> dict[str, str]:
    modules: dict[str, str] = {}
    for name in filter(_MODULES.__contains__, _INSTANCE.findall(text)):
        modules |= _modules_beneath(source := _text_of(f"{name}.sv")) | {name: source}
    return modules
