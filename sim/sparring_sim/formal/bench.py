"""The top module of a proof: the design as `dut`, free inputs, and properties beside it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from sparring_sim.formal.netlist import Netlist
from sparring_sim.formal.sby import Outcome, Task, run_sby
from sparring_sim.ports import Module

_INCLUDE = re.compile(r'`include "(.+?)"')
_INSTANCE = re.compile(r"^ *(\w+) +(?:#\(.*\) +)?\w+ \(", re.M)
_LABEL = re.compile(r"(\w+):\s+(assert|cover) \(")
_PROBE = re.compile(r"\\dut\.(\S+)")

_TOP = """\
module bench (input clk, {inputs});
{outputs}
{module} dut (.*);

// The only thing that a proof takes for granted.
initial assume (rst);

// High when the registers hold what the last edge gave them, and low when reset did.
reg stepped;
always @(posedge clk, posedge rst) if (rst) stepped <= 0; else stepped <= 1;

{body}
endmodule
"""


@dataclass(frozen=True)
class Bench:
    module: Module
    dut: Netlist
    body: str
    """Verilog that stands beside `dut`. It may use the files in `properties/`."""
    others: Mapping[str, Netlist] = field(default_factory=dict)
    """More modules for the body to instantiate."""

    def labels(self, kind: str) -> list[str]:
        """Of each "assert" or "cover". One in a module stands for all its instances."""
        return [label for label, its_kind in _LABEL.findall(self._text()) if its_kind == kind]

    def probes(self) -> set[str]:
        """The signals inside the design that the properties look at."""
        return set(_PROBE.findall(self._text()))

    def run(self, labels: Collection[str], defines: Collection[str] = (), **task: Any) -> Outcome:
        """Check these properties and leave out the rest. The outcome's names are labels."""
        netlists = {self.module.name: self.dut, **self.others}
        sources = _sources_of(self.body)
        modules = " ".join(name for name in sources if name.endswith(".sv"))
        flags = " ".join(f"-D{define}" for define in defines)
        left_out = {*self.labels("assert"), *self.labels("cover")}.difference(labels)
        script = [
            *(f"read_json {name}.json" for name in netlists),
            # A proof holds from any power-on state. A trace must start where a simulator does.
            "setattr -unset init" if task["mode"] == "prove" else "",
            f"read_verilog -sv -formal {flags} {modules} top.sv",
            "hierarchy -check -top bench; proc -noopt; flatten -noscopeinfo",
            *(f"chformal -remove c:{label} c:*.{label}" for label in sorted(left_out)),
            "prep -top bench; check -assert",
            # What the optimiser drops goes unchecked, so each property must still be there.
            *(f"select -assert-any c:{label} c:*.{label}" for label in labels),
        ]
        texts = {f"{name}.json": netlist.as_json(name) for name, netlist in netlists.items()}
        outcome = run_sby(
            Task(texts | sources | {"top.sv": self._top()}, "\n".join(script), **task)
        )
        hit = {name.rpartition(".")[2]: trace for name, trace in outcome.hit.items()}
        return Outcome(outcome.passed, hit)

    def _text(self) -> str:
        return "\n".join([*_sources_of(self.body).values(), self.body])

    def _top(self) -> str:
        inputs = [f"input [{port.width - 1}:0] {port.name}" for port in self.module.inputs]
        outputs = [f"wire [{port.width - 1}:0] {port.name};" for port in self.module.outputs]
        return _TOP.format(
            inputs=", ".join(inputs),
            outputs="\n".join(outputs),
            module=self.module.name,
            body=self.body,
        )


def _sources_of(text: str) -> dict[str, str]:
    """The files of `properties/` that `text` includes or instantiates, directly or not."""
    library = _library()
    wanted = [*_INCLUDE.findall(text), *(f"{module}.sv" for module in _INSTANCE.findall(text))]
    sources: dict[str, str] = {}
    for name in filter(library.__contains__, wanted):
        sources |= _sources_of(library[name]) | {name: library[name]}
    return sources


@cache
def _library() -> dict[str, str]:
    folder = files(__package__).joinpath("properties")
    return {file.name: file.read_text("utf-8") for file in folder.iterdir()}
