"""What every simulator's front end needs: staged sources, complaints, and ports as specified."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sparring_sim.dut.design import Design
from sparring_sim.dut.interface import Interface, Pins
from sparring_sim.dut.sources import Unit
from sparring_sim.support.errors import InputError
from sparring_sim.support.tools import run_tool

COMPILE_TIMEOUT = 300.0
STOPPED = "sparring: "
"""Begins the line that a design prints as its own check ends the simulation."""

_MOST_MESSAGE_LINES = 20
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_CHECK = re.compile(
    rf"{_STRING}|\\\S+|\b(?:assert\s*(?=\()|(?:unique0?|priority)\s+(?=case|if))|\$(?:fatal|stop)\b"
)
_BRACKET = re.compile(rf"{_STRING}|[()]")
_TASK_AFTER_ELSE = re.compile(rf"\s*(?:;|else\s*\$\w+(?:{_STRING}|[^;\"])*;)")


def stage(unit: Unit, folder: Path) -> str:
    """Write the design for a simulator, and give its file's name."""
    name = unit.stage(folder)
    (folder / name).write_text(_with_stopping_checks(unit.text, name), encoding="utf-8")
    return name


def _with_stopping_checks(text: str, name: str) -> str:
    """Simulators disagree about what a failed assertion does. Here it says where, and finishes.

    A condition that is X does not fail, for it is X in most designs until the first reset.
    """
    parts, done = [], 0
    while found := _CHECK.search(text, done):
        word, end = found[0], found.end()
        parts.append(text[done : found.start()])
        place = f"{name}:{text.count(chr(10), 0, end) + 1}" if word[0] in "a$" else ""
        if word.startswith("assert"):
            close = _closing(text, end)
            failed = f'$display("{STOPPED}its own assertion at {place} failed"); $finish;'
            word = f"assert ((|{text[end:close]}) !== 1'b0)"
            if action := _TASK_AFTER_ELSE.match(text, close):
                word += f" else begin {_printed(action[0])} {failed} end"
                close = action.end()
            elif block := re.compile(r"\s*else\s+begin\b(\s*:\s*\w+)?").match(text, close):
                word, close = f"{word}{block[0]} {failed}", block.end()
            end = close
        elif word[0] == "$" and (call := re.compile(rf"(?:{_STRING}|[^;\"])*;").match(text, end)):
            said = f'$display("{STOPPED}the design called {word} at {place}"); $finish;'
            is_elaborated = not re.search(
                r"\b(always\w*|initial|task)\b", text[:end].rpartition("module")[2]
            )
            if not is_elaborated:
                word, end = f"begin {_printed(word + call[0])} {said} end", call.end()
        elif word.startswith(("unique", "priority")):
            word = "\n" * word.count("\n")  # Icarus only warns of these
        parts.append(word)
        done = end
    return "".join([*parts, text[done:]])


def _closing(text: str, opening: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, opening):
        depth += {"(": 1, ")": -1}.get(bracket[0], 0)
        if not depth:
            return bracket.end()
    return len(text)


def _printed(call: str) -> str:
    """A $display of the message that a task such as $fatal was given, on as many lines."""
    message = re.search(r'\$\w+\s*\(\s*(?:\d\s*,\s*)?(".*)\)\s*;', call, re.S)
    shown = f"$display({message[1]});" if message else ""
    return shown + "\n" * (call.count("\n") - shown.count("\n"))


class CompileError(InputError):
    """A simulator refused the Verilog."""


def compile_in_some_dialect(
    design: Design, commands: Iterable[Sequence[str | Path]], folder: Path, log: Path | None
) -> str:
    """Run the commands until one succeeds, and give its warnings; else the mildest complaint."""
    complaints = []
    for command in commands:
        done = run_tool(command, cwd=folder, timeout=COMPILE_TIMEOUT)
        if done.returncode == 0:
            return design.unit.explain(done.stdout)
        complaints.append(done.stdout)
    lines = design.unit.explain(max(complaints, key=_progress)).strip().splitlines()
    write_log(log, "\n".join(lines) + "\n")
    if len(lines) > _MOST_MESSAGE_LINES:
        first = next((n for n, line in enumerate(lines) if "error" in line.lower()), 0)
        lines = lines[first : first + _MOST_MESSAGE_LINES]
        lines.append(f"... the rest is in {log}" if log else "...")
    if any("NOTIMING" in line for line in lines):
        lines.append("Waiting inside a process needs --backend icarus.")
    raise CompileError(f"{design}: does not compile:\n" + "\n".join(lines))


def _progress(complaint: str) -> tuple[int, int]:
    """The dialect that parsed furthest is the one that the design is written in."""
    syntax = re.search(r":(\d+):(?:\d+:)? syntax error", complaint)
    return int(syntax[1]) if syntax else 1 << 40, -len(complaint)


def write_log(log: Path | None, text: str) -> None:
    if log:
        with log.open("a", encoding="utf-8") as file:
            file.write(text)


def check_ports(design: Design, interface: Interface, found: Pins) -> None:
    if problems := list(_port_problems(interface, found)):
        raise InputError(
            f"{design}: the ports of module '{design.top}' are not as specified:\n"
            + "\n".join(f"  {problem}" for problem in problems)
        )


def _port_problems(interface: Interface, found: Pins) -> Iterator[str]:
    wanted = {port.name: (direction, port.width) for direction, port in interface.pins}
    extra = {name.casefold(): name for name in found if name not in wanted}
    for name, (direction, width) in wanted.items():
        if name not in found:
            near = difflib.get_close_matches(name.casefold(), extra, n=1)
            hint = f"; should '{extra.pop(near[0])}' have that name?" if near else ""
            yield f"missing port '{name}' ({direction}, {_bits(width)}){hint}"
        elif found[name].direction != direction:
            yield f"port '{name}' is an {found[name].direction}; it must be an {direction}"
        elif found[name].port.width != width:
            has = _bits(found[name].port.width)
            yield f"port '{name}' has a width of {has}; it must be {width}"
    for name in extra.values():
        if found[name].direction == "input":  # an extra output does no harm
            yield f"extra input '{name}' would never be driven; remove it"


def _bits(width: int) -> str:
    return "1 bit" if width == 1 else f"{width} bits"
