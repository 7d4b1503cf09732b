"""What every simulator's front end needs: the staged source, complaints, and ports as specified."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sparring_sim.frontend.checks import for_simulator
from sparring_sim.frontend.design import CompileError, Design
from sparring_sim.ir.interface import Interface, Pins
from sparring_sim.simulators.wrapper import wrapper_of
from sparring_sim.support.errors import InputError
from sparring_sim.support.tools import run_tool

COMPILE_TIMEOUT = 300.0
_MOST_MESSAGE_LINES = 20


def stage(design: Design, folder: Path, interface: Interface | None = None) -> str:
    """Write the design and its wrapper for a simulator, and give their file's name."""
    text = for_simulator(design.unit.text) + wrapper_of(design, interface)
    return design.unit.stage(folder, text)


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
    # Where slang refuses the design too, its message is the clearer one.
    complaint = "\n".join(design.hierarchy.errors) or max(complaints, key=_progress)
    lines = design.unit.explain(complaint).strip().splitlines()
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


def check_ports(design: Design, interface: Interface) -> None:
    if problems := list(_port_problems(interface, design.pins)):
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
