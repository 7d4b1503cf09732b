"""Reading the user's Verilog with Yosys, into one flat module of the cells that `Rebuilt` knows."""

import json
import re
from dataclasses import replace
from pathlib import Path

from sparring_sim.backends.base import Job
from sparring_sim.backends.front_end import check_ports, write_log
from sparring_sim.backends.rebuilt import CELL_TYPES, Json, Rebuilt, Unmodelled
from sparring_sim.circuit.synthesis import Unsynthesizable, lower_to_verilog
from sparring_sim.dut.design import Design, literal
from sparring_sim.dut.interface import Pin
from sparring_sim.dut.ports import Port
from sparring_sim.dut.sources import Sources
from sparring_sim.support.cache import cached
from sparring_sim.support.errors import InputError, ToolError
from sparring_sim.support.files import write_whole
from sparring_sim.support.yosys import run_yosys, tool_versions

# No pass here may assume a value for X or for a register that has no initial value.
_SCRIPT = """
read_verilog {dialect} -defer -nosynthesis -nodisplay -noblackbox design.v
hierarchy -check -top {top} {parameters}
proc -norom
write_json ports.json
delete -output {top}/o:* {spare_outputs}
delete t:$print t:$check
flatten -noscopeinfo
opt_clean
memory_collect
memory_map
opt_expr -keepdc
opt_clean
tee -o check.log check
opt_merge -keepdc
pmuxtree
techmap t:* {spare_cells}
opt_clean
write_json netlist.json
"""
_NOTE = (
    "The amaranth backend does not run system tasks such as $display, and has no X: a register "
    "with no initial value starts as all ones. --backend icarus has both.\n"
)
_CURE = "use --backend icarus"
_FAULTS = {"logic loop": "a combinational loop", "conflicting drivers": "a wire with two drivers"}
_READING_TIMEOUTS = 3
_BEFORE_REG = re.compile(r"(?:^|[;,(])[ \t]*(?=(?:output\s+)?reg\b)", re.M)
_PLUSARGS = re.compile(r"\$(?:test|value)\$plusargs\s*\((?:\"[^\"\n]*\"|[^()\"])*\)")
_PLACE = re.compile(r"design\.v:(\d+)")


def read_netlist(job: Job) -> Json:
    """The job's module as Yosys's JSON, which `Rebuilt` is known to accept."""
    design, unit = job.design, job.design.unit
    # Without this attribute, Yosys rejects `{a, b} <= 0` in a block that also has `a[i] <= 1`.
    text = _PLUSARGS.sub("0", _BEFORE_REG.sub(r"\g<0> (* nowrshmsk *) ", unit.text))

    def build(folder: Path) -> None:
        (folder / unit.stage(folder)).write_text(text, "utf-8")
        warnings = re.findall(r".*Warning:.*\n", _compile(job, folder))
        (folder / "warnings.log").write_text("".join(dict.fromkeys(warnings)), "utf-8")

    try:
        ingredients = [*tool_versions(), _script(job, ""), text, unit.fingerprint]
        folder = cached("yosys-netlist", ingredients, build)
    except InputError as error:
        if "syntax error" in str(error) and (lowered := _lowered(design)):
            return read_netlist(replace(job, design=lowered))
        raise InputError(unit.explain(str(error))) from None
    write_log(job.log, _NOTE + unit.explain((folder / "warnings.log").read_text("utf-8")))
    ports = _module(job, folder / "ports.json")["ports"].items()
    pins = {name: Pin(port["direction"], Port(name, len(port["bits"]))) for name, port in ports}
    check_ports(design, job.interface, pins)
    netlist = _module(job, folder / "netlist.json")
    try:
        _check_wiring((folder / "check.log").read_text("utf-8", "replace"))
        Rebuilt(netlist, job.interface.clock)
    except Unmodelled as error:
        what, source = error.args
        place = unit.explain(found[0]) if (found := _PLACE.search(source)) else design
        raise InputError(f"{place}: the amaranth backend cannot model {what}; {_CURE}") from None
    return netlist


def _lowered(design: Design) -> Design | None:
    """In plain Verilog, if it is SystemVerilog that only Yosys's other reader takes."""
    if not any(path.suffix == ".sv" for path in design.unit.files):
        return None
    try:
        text = lower_to_verilog(design.unit, design.top, design.parameters)
    except Unsynthesizable:
        return None
    folder = cached("lowered", [text], lambda into: write_whole(into / "lowered.v", text))
    return Design(design.name, Sources((folder / "lowered.v",)), design.top)


def choose_parameters(design: Design) -> str:
    """As options of Yosys's `hierarchy`, which reads no minus sign."""
    return " ".join(
        f"-chparam {name} "
        + (f"32'sd{value % 2**32}" if isinstance(value, int) and value < 0 else literal(value))
        for name, value in design.parameters.items()
    )


def _script(job: Job, dialect: str) -> str:
    return _SCRIPT.format(
        dialect=dialect,
        top=job.design.top,
        parameters=choose_parameters(job.design),
        spare_outputs=" ".join(f"o:{port.name} %d" for port in job.interface.outputs),
        spare_cells=" ".join(f"t:{kind} %d" for kind in CELL_TYPES),
    )


def _compile(job: Job, folder: Path) -> str:
    """Yosys's log, from the first dialect that parses; else the complaint that came furthest."""
    complaints = []
    seconds = _READING_TIMEOUTS * job.timeout
    for dialect in ("-sv", ""):
        try:
            return run_yosys(_script(job, dialect), folder, timeout=seconds)
        except TimeoutError:
            raise InputError(
                f"{job.design}: Yosys had not read it after {seconds:g} s, as happens with a "
                f"loop that never ends; raise --timeout, or {_CURE}"
            ) from None
        except ToolError as error:
            if not (complaint := re.search(r".*ERROR:.*", str(error))):
                raise
            complaints.append(complaint[0])
        if "syntax error" not in complaints[-1]:
            break
    furthest = max(complaints, key=lambda text: list(map(int, _PLACE.findall(text))))
    raise InputError(
        f"{job.design}: does not compile:\n{furthest}\n"
        f"The amaranth backend reads only synthesizable Verilog; for the rest, {_CURE}"
    )


def _check_wiring(log: str) -> None:
    for warning in log.split("Warning:")[1:]:
        for words, what in _FAULTS.items():
            if words in warning:
                raise Unmodelled(what, warning)


def _module(job: Job, path: Path) -> Json:
    modules: dict[str, Json] = json.loads(path.read_text("utf-8", "replace"))["modules"]
    return modules[job.design.top]
