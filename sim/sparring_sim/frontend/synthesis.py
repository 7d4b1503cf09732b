"""Verilog to a circuit.

Yosys only elaborates and flattens, with `read_slang`. Its passes that make gates are free to pick a
value for X, and a proof must hold for every value, so the gates are made in `elaboration`.
"""

import pickle
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from sparring_sim.frontend import checks
from sparring_sim.frontend.assertions.records import PROBED, UNKNOWN
from sparring_sim.frontend.elaboration import rtlil
from sparring_sim.frontend.elaboration.domains import Domains, domains_of
from sparring_sim.frontend.elaboration.rewriting import for_yosys
from sparring_sim.frontend.elaboration.rtlil import Refusal, TooLarge
from sparring_sim.frontend.elaboration.state import Builder, circuit_of
from sparring_sim.frontend.hierarchy import elaborate
from sparring_sim.frontend.parameters import Parameters
from sparring_sim.frontend.syntax import STAGED_NAME
from sparring_sim.frontend.top_level import INSTANCE, WEAKLY, TopLevel, wrap
from sparring_sim.frontend.unit import Unit
from sparring_sim.ir import aig
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.assertions import IS_UNKNOWN, PROBE
from sparring_sim.support.cache import cached
from sparring_sim.support.errors import InputError
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.support.yosys import YosysError, run_native_yosys, source_digest

__all__ = [
    "Oversized",
    "Unsynthesizable",
    "find_domains",
    "flatten",
    "lower_to_verilog",
    "synthesize",
]

T = TypeVar("T")

_NONE: Parameters = MappingProxyType({})
_READ = (
    "read_slang -j 1 --no-proc --compat vcs --ignore-timing --no-synthesis-define "
    "--allow-use-before-declare --relax-enum-conversions --no-default-translate-off-format "
    "-Wno-mixed-var-assigns -Wno-multiple-cont-assigns -Wno-multiple-always-assigns "
    f"--timescale 1ns/1ps --unroll-limit 100000 --top {checks.TOP} {STAGED_NAME}"
)
# read_slang flattens all but the modules that have an inout.
_FLATTEN = (
    "setattr -set inout 1 i:* o:* %i; flatten -noscopeinfo; proc_clean; write_rtlil -readable out"
)
_ERROR = re.compile(r"^(?:(design\.v:\d+)[-.:\d]* )?(?:ERROR|error): (.*)", re.MULTILINE)
_REVERSED_RANGE = re.compile(r"design\.v:\d+(?=.*range-select-reversed)")
"""Only this warning has the place of the error that follows it."""


class Unsynthesizable(Exception):
    """The design cannot be a circuit. The message is one line that says why, and where."""


class Oversized(Unsynthesizable):
    """The design could be a circuit, but it passes a limit on gates or memory."""


def synthesize(
    unit: Unit,
    top: str,
    *,
    parameters: Parameters = _NONE,
    clocks: Sequence[str],
    seconds: float = 60,
) -> Circuit:
    """The design's gates. X, Z and registers with no initial value are free values in them.

    `one_cycle` says what a step is, and `circuit_of` lists the outputs.
    """

    def finish(text: str, level: TopLevel, lines: int) -> Circuit:
        return _probed(_flat_module(text, level, lines), clocks)

    return _elaborated(unit, top, parameters, _FLATTEN, finish, seconds, repr([*clocks]))


def find_domains(unit: Unit, top: str, parameters: Parameters, clocks: Sequence[str]) -> Domains:
    """The clock of each port, and the registers that cross between these clocks."""

    def finish(text: str, level: TopLevel, lines: int) -> Domains:
        return domains_of(Builder(_flat_module(text, level, lines)).connect(), clocks)

    return _elaborated(unit, top, parameters, _FLATTEN, finish, 60, f"domains of {[*clocks]}")


def flatten(
    unit: Unit, top: str, parameters: Parameters = _NONE, seconds: float = 60
) -> rtlil.Module:
    """The cells and processes from which `synthesize` makes its gates."""
    return _elaborated(unit, top, parameters, _FLATTEN, _flat_module, seconds, "no gates")


def lower_to_verilog(unit: Unit, top: str, parameters: Parameters = _NONE) -> str:
    """The wrapped design as one module of Verilog-2005, for a simulator that cannot compile it.

    X stays X, and nothing is printed but the design's failures.
    """
    if (
        WEAKLY
        in wrap(elaborate(checks.for_circuit(unit.text), top, parameters), parameters).wrapper
    ):
        raise Unsynthesizable("it has an inout port")
    script = "proc -norom -noopt -ifx; flatten -noscopeinfo; memory_collect; bmuxmap; demuxmap"
    return netlist_of(unit, top, parameters, f"{script}; bwmuxmap; opt_clean")


def netlist_of(
    unit: Unit, top: str, parameters: Parameters, passes: str, seconds: float = 60
) -> str:
    """The wrapped design as Verilog, after these passes of Yosys."""
    script = f"{passes}; write_verilog -noattr out"
    netlist: str = _elaborated(unit, top, parameters, script, lambda text, *_: text, seconds, "")
    return netlist


def _probed(module: rtlil.Module, clocks: Sequence[str]) -> Circuit:
    """The circuit, with the argument and the result of each `$isunknown` cut loose."""
    probes = [wire for wire in module.wires.values() if PROBED in wire.name]
    for wire in module.wires.values() if probes else ():
        if PROBED in wire.name or UNKNOWN in wire.name:
            wire.direction = "output" if PROBED in wire.name else "input"
    circuit = circuit_of(module, clocks)
    for name in (wire.title for wire in probes):
        circuit.free += (result := circuit.inputs.pop(name.replace(PROBED, UNKNOWN)))
        circuit.outputs |= {PROBE + name: circuit.outputs.pop(name), IS_UNKNOWN + name: result}
    return circuit


def _flat_module(text: str, level: TopLevel, lines: int) -> rtlil.Module:
    """With the design's own names in place of the wrapper's, and no line of the wrapper."""
    start = text.index("\nmodule ")
    module = rtlil.parse(text[start : text.index("\nend\n", start)], lines)
    wires, module.wires = module.wires, {}
    for position, (name, plain) in enumerate(level.plain_names.items()):
        port = replace(wires.pop(f"\\{plain}"), name=f"\\{name}", position=position)
        module.wires[port.name] = port
        if level.pins[name].direction == "inout":
            module.weak.update(port.nets)
            seen = wires.pop(f"\\{level.plain_outputs[name]}")
            module.wires[f"{port.name} "] = replace(seen, name=port.name, position=position)
    for key, wire in wires.items():
        wire.direction = None
        module.wires[f" {key}"] = wire
    everything: list[rtlil.Wire | rtlil.Memory] = [*wires.values(), *module.memories.values()]
    for named in everything:
        is_inside = named.name.startswith(f"\\{INSTANCE}.")
        named.name = f"\\{named.name.partition('.')[2]}" if is_inside else f"${named.name}"
    return module


def _elaborated(
    unit: Unit,
    top: str,
    parameters: Parameters,
    script: str,
    finish: Callable[[str, TopLevel, int], T],
    seconds: float,
    key: str,
) -> T:
    """What `finish` makes of the file that `script` writes."""
    if top not in unit.modules:
        raise Unsynthesizable(f"there is no module {top}")

    def outcome() -> T:
        hierarchy = elaborate(checks.for_circuit(unit.text), top, parameters)
        text, level = (
            for_yosys(hierarchy, for_circuit=script == _FLATTEN),
            wrap(hierarchy, parameters),
        )
        with scratch_folder() as folder:
            unit.stage(folder, text + level.wrapper.replace(WEAKLY, ""))
            try:
                run_native_yosys(f"{_READ}; {script}", folder, seconds)
            except YosysError as error:
                raise Refusal(_first_error(error.log)) from None
            return finish((folder / "out").read_text("utf-8", "replace"), level, text.count("\n"))

    def build(folder: Path) -> None:
        result: T | Refusal
        try:
            result = outcome()
        except Refusal as reason:
            result = reason
        except InputError as reason:
            result = Refusal(str(reason))
        except RecursionError:
            result = Refusal("its statements nest too deeply")
        (folder / "outcome").write_bytes(pickle.dumps(result))

    code = source_digest(Path(__file__).parent, Path(aig.__file__).parent)
    given, tools = repr(sorted(parameters.items())), map(version, ("pyosys", "pyslang"))
    try:
        folder = cached(
            "synthesis", [unit.fingerprint, top, given, script, key, code, *tools], build
        )
    except TimeoutError:
        raise Unsynthesizable(f"Yosys did not read the design in {seconds:g} s") from None
    result: T | Refusal = pickle.loads((folder / "outcome").read_bytes())
    if isinstance(result, Refusal):
        kind = Oversized if isinstance(result, TooLarge) else Unsynthesizable
        raise kind(unit.explain(str(result)))
    return result


def _first_error(log: str) -> str:
    found = _ERROR.search(log)
    if not found or "Assert `" in found[2]:
        return f"Yosys crashed on this design{f': {found[2]}' if found else ''}"
    cause = re.sub(r"[`']\\?([^`']*)'", r"\1", found[2]).rstrip(".!")
    place = re.search(r"design\.v:\d+", found[0]) or _REVERSED_RANGE.search(log)
    return f"{place[0] + ': ' if place else ''}Yosys cannot synthesize this: {cause}"
