"""Reading the user's Verilog with Yosys, into one flat module of the cells that `Rebuilt` knows."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from sparring_sim.backends.base import Job
from sparring_sim.backends.front_end import check_ports, write_log
from sparring_sim.backends.rebuilt import CELL_TYPES, Json, Rebuilt, Unmodelled
from sparring_sim.cache import cached
from sparring_sim.design import LARGEST_VERILOG
from sparring_sim.errors import InputError, ToolError
from sparring_sim.files import read_text
from sparring_sim.yosys import run_yosys, tool_versions

# No pass here may assume a value for X or for a register that has no initial value.
_SCRIPT = """
read_verilog {dialect} -defer -nosynthesis -nodisplay -noblackbox {files}
hierarchy -check -top {top}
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
_INCLUDE = re.compile(r'`include\s*"([^"\n]+)"')
_BEFORE_REG = re.compile(r"(?:^|[;,(])[ \t]*(?=(?:output\s+)?reg\b)", re.M)
_COPY = re.compile(r"source-(\d+)\.v")
_PLACE = re.compile(r"source-(\d+)\.v:(\d+)")


def read_netlist(job: Job) -> Json:
    """The job's module as Yosys's JSON, which `Rebuilt` is known to accept."""
    paths, texts = _with_includes(job.design.rtl)
    # Without this attribute, Yosys rejects `{a, b} <= 0` in a block that also has `a[i] <= 1`.
    texts = [_BEFORE_REG.sub(r"\g<0> (* nowrshmsk *) ", text) for text in texts]

    def in_users_names(text: str) -> str:
        return _COPY.sub(lambda copy: str(paths[int(copy[1])]), text)

    def build(folder: Path) -> None:
        for number, text in enumerate(texts):
            (folder / f"source-{number}.v").write_text(text, "utf-8")
        warnings = re.findall(r".*Warning:.*\n", _compile(job, folder))
        (folder / "warnings.log").write_text("".join(dict.fromkeys(warnings)), "utf-8")

    try:
        folder = cached("yosys-netlist", [*tool_versions(), _script(job, ""), *texts], build)
    except InputError as error:
        raise InputError(in_users_names(str(error))) from None
    write_log(job, _NOTE + in_users_names((folder / "warnings.log").read_text("utf-8")))
    ports = _module(job, folder / "ports.json")["ports"].items()
    check_ports(job, {name: (port["direction"], len(port["bits"])) for name, port in ports})
    netlist = _module(job, folder / "netlist.json")
    try:
        _check_wiring((folder / "check.log").read_text("utf-8", "replace"))
        Rebuilt(netlist)
    except Unmodelled as error:
        what, source = error.args
        place = in_users_names(found[0]) if (found := _PLACE.search(source)) else job.design
        raise InputError(f"{place}: the amaranth backend cannot model {what}; {_CURE}") from None
    return netlist


def _with_includes(sources: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The sources and then all that they include, with texts that name each other by number."""
    paths = list(sources)
    texts: list[str] = []

    def renamed(include: re.Match[str]) -> str:
        folders = (Path(), *(path.parent for path in (*sources, paths[len(texts)])))
        for path in (folder / include[1] for folder in folders):
            if path.is_file():
                if not any(map(path.samefile, paths)):
                    paths.append(path)
                return f'`include "source-{list(map(path.samefile, paths)).index(True)}.v"'
        return include[0]  # an error only if no comment or `ifdef hides it

    while len(texts) < len(paths):
        texts.append(_INCLUDE.sub(renamed, read_text(paths[len(texts)], LARGEST_VERILOG)))
    return paths, texts


def _script(job: Job, dialect: str) -> str:
    return _SCRIPT.format(
        dialect=dialect,
        top=job.module.name,
        files=" ".join(f"source-{number}.v" for number in range(len(job.design.rtl))),
        spare_outputs=" ".join(f"o:{port.name} %d" for port in job.module.outputs),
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
    furthest = max(complaints, key=lambda text: [(int(a), int(b)) for a, b in _PLACE.findall(text)])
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
    return modules[job.module.name]
