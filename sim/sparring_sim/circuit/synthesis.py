"""Verilog to a circuit.

Yosys only elaborates and flattens. Its passes that make gates are free to pick a value for X, and
a proof must hold for every value, so the gates are made in `elaboration`.
"""

import pickle
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from sparring_sim.circuit.aig import Circuit
from sparring_sim.circuit.elaboration import rtlil
from sparring_sim.circuit.elaboration.rewriting import for_yosys
from sparring_sim.circuit.elaboration.rtlil import Refusal
from sparring_sim.circuit.elaboration.state import ASSERTION, circuit_of
from sparring_sim.dut.design import Parameters, literal
from sparring_sim.dut.sources import Unit
from sparring_sim.support.cache import cached
from sparring_sim.support.yosys import YosysError, run_yosys, source_digest, tool_versions

__all__ = ["ASSERTION", "Unsynthesizable", "flatten", "lower_to_verilog", "synthesize"]

T = TypeVar("T")

_NONE: Parameters = MappingProxyType({})
_ROOT = "sparring_root"
_SLANG = (
    "read_slang -j 1 --no-proc --ignore-timing --no-synthesis-define --allow-use-before-declare "
    "--relax-enum-conversions --no-default-translate-off-format --timescale 1ns/1ns "
    "--unroll-limit 100000"
)
# No proc_rmdead, which takes an x in a case item for a wildcard, and no proc_mux, whose own x
# cannot be told from the designer's.
_FLATTEN = (
    "proc_clean; proc_prune; proc_init; proc_arst; proc_dff; proc_memwr; proc_clean; "
    "write_rtlil -readable modules.il; flatten -noscopeinfo; write_rtlil -readable flat.il"
)
_SEVERAL_DIMENSIONS = re.compile(
    r"\[[^\[\]?]*[^-+]:[^\[\]]*\]\s*\[|\w\s+\w+\s*\[\w+\]\s*\[\w+\]\s*;"
)
_INDEXED_ARRAY = re.compile(r"\$mem2reg_(?:rd|wr)\$\\?(\S+?)\$(?:design\.v:(\d+))?")
_ERROR = re.compile(r"^(?:(design\.v:\d+)[-.:\d]* )?(?:ERROR|error): (.*)", re.MULTILINE)


class Unsynthesizable(Exception):
    """The design cannot be a circuit. The message is one line that says why, and where."""


class _Misread(Refusal):
    """One of Yosys's readers does not give the design that a simulator sees; another may."""


def synthesize(
    unit: Unit, top: str, *, parameters: Parameters = _NONE, clock: str | None, seconds: float = 60
) -> Circuit:
    """Its inputs are the input ports but the clock; its outputs, the output ports and ASSERTION.

    ASSERTION is high on a clock that fails an immediate assertion or reaches $error, $fatal, $stop
    or $finish. X, Z and registers with no initial value are free values.
    """

    def finish(folder: Path) -> Circuit:
        return circuit_of(_flat_module(folder), clock)

    return _elaborated(unit, top, parameters, _FLATTEN, finish, seconds, clock or "")


def flatten(unit: Unit, top: str, parameters: Parameters = _NONE) -> rtlil.Module:
    """The cells and processes from which `synthesize` makes its gates."""
    return _elaborated(unit, top, parameters, _FLATTEN, _flat_module, 60, "no gates")


def _flat_module(folder: Path) -> rtlil.Module:
    modules = (folder / "modules.il").read_text("utf-8", "replace")
    if array := _INDEXED_ARRAY.search(modules):
        # read_verilog drops the index's high bits, so one past the end would wrap round.
        reason = f"Yosys cannot index the array {array[1]} as a simulator does"
        raise _Misread(reason, int(array[2]) if array[2] else None)
    if port := re.search(r"design\.v:(\d+).*\n *wire .*\binout \d+ .*\\(\S+)\n", modules):
        raise Refusal(f"{port[2]} is an inout port", int(port[1]))
    return rtlil.parse(_top_module((folder / "flat.il").read_text("utf-8", "replace")))


def lower_to_verilog(unit: Unit, top: str, parameters: Parameters = _NONE) -> str:
    """The elaborated design as one module of Verilog-2005, with no parameters and no printing.

    For a simulator that cannot compile the source. X stays X, and a failed assertion prints a
    line that starts with "ERROR:".
    """

    def finish(folder: Path) -> str:
        text = (folder / "lowered.v").read_text("utf-8", "replace")
        failure = r'if ((\1) !== 1) $display("ERROR: an assertion of the design failed");'
        text = re.sub(r"\bassert \((.*)\);", failure, text)
        return re.sub(r"\b(?:assume|cover) \(.*\);", ";", text)

    script = (
        "setattr -unset always_comb p:* *; proc -norom -noopt -ifx; flatten -noscopeinfo; "
        f"rename -top {top}; memory_collect; bmuxmap; demuxmap; bwmuxmap; opt_clean; "
        "write_verilog -noattr lowered.v"
    )
    return _elaborated(unit, top, parameters, script, finish, 60, "")


def _elaborated(
    unit: Unit,
    top: str,
    parameters: Parameters,
    script: str,
    finish: Callable[[Path], T],
    seconds: float,
    key: str,
) -> T:
    """What `finish` makes of the files that `script` writes, with the first reader that serves."""
    if top not in unit.modules:
        raise Unsynthesizable(f"there is no module {top}")

    def attempt(text: str, reading: str, deadline: float) -> T:
        with tempfile.TemporaryDirectory(prefix="sparring-") as scratch:
            replace(unit, text=text).stage(folder := Path(scratch))
            try:
                left = max(deadline - time.monotonic(), 0.01)
                run_yosys(f"{reading}; {script}", folder, left, confined=True)
            except YosysError as error:
                raise _Misread(_first_error(error.log)) from None
            return finish(folder)

    def outcome() -> T | Refusal:
        deadline, misread = time.monotonic() + seconds, []
        try:
            for text, reading in _readings(for_yosys(unit.text, top), top, parameters):
                try:
                    return attempt(text, reading, deadline)
                except _Misread as error:
                    misread.append(error)
        except Refusal as refusal:
            return refusal
        except RecursionError:
            return Refusal("its statements nest too deeply")
        return next((error for error in misread if "syntax error" not in str(error)), misread[-1])

    def build(folder: Path) -> None:
        (folder / "outcome").write_bytes(pickle.dumps(outcome()))

    code = source_digest(
        Path(__file__), Path(__file__).with_name("aig.py"), Path(rtlil.__file__).parent
    )
    given = repr(sorted((name, literal(value)) for name, value in parameters.items()))
    try:
        ingredients = [unit.fingerprint, top, given, script, key, code, *tool_versions()]
        folder = cached("synthesis", ingredients, build)
    except TimeoutError:
        raise Unsynthesizable(f"Yosys did not read the design in {seconds:g} s") from None
    result: T | Refusal = pickle.loads((folder / "outcome").read_bytes())
    if isinstance(result, Refusal):
        raise Unsynthesizable(unit.explain(str(result)))
    return result


def _readings(text: str, top: str, parameters: Parameters) -> Iterator[tuple[str, str]]:
    """Each text to stage, with the commands that read it, best first."""
    values = {name: literal(value) for name, value in parameters.items()}
    overrides = ", ".join(f".{name}({value})" for name, value in values.items())
    # Through an instance, since `hierarchy -chparam` makes every value unsigned.
    root = f"module {_ROOT}; \\{top} {f'#({overrides})' if values else ''} top (); endmodule\n"
    hierarchy = f"hierarchy -check -top {_ROOT}; delete {_ROOT}; hierarchy -auto-top"
    reader = "read_verilog -defer -noblackbox -nosynthesis"
    slang = " ".join(
        [_SLANG, "--top", top, *(f"-G {n}={_packed(v)}" for n, v in parameters.items())]
    )
    readings = [
        (text + root, f"{reader} -sv design.v; {hierarchy}"),
        (text, f"{slang} design.v"),
        (text + root, f"{reader} -formal design.v; {hierarchy}"),  # SystemVerilog's words as names
        (text, f"{slang} --std 1364-2005 design.v"),
    ]
    if _SEVERAL_DIMENSIONS.search(text):  # read_verilog lets an index run into the next row
        readings.insert(0, readings.pop(1))
    return iter(readings)


def _packed(value: int | str) -> str:
    """With no quotes, which Yosys's command line would not keep."""
    if isinstance(value, str) and literal(value) != value:
        data = value.encode() or b"\0"
        return f"{8 * len(data)}'h{data.hex()}"
    return literal(value)


def _top_module(design: str) -> str:
    start = design.index("\nmodule ", design.index("\nattribute \\top 1\n"))
    return design[start : design.index("\nend\n", start)]


def _first_error(log: str) -> str:
    if not (found := _ERROR.search(log)):
        return "Yosys stopped with no message"
    cause = re.sub(r"[`']\\?([^`']*)'", r"\1", found[2]).rstrip(".!").replace(f"{_ROOT}.", "")
    place = re.search(r"design\.v:\d+", found[0])
    cause = re.sub(r"\$\S*design\.v\S*", "this block", cause)
    return f"{place[0] + ': ' if place else ''}Yosys cannot synthesize this: {cause}"
