"""What every Verilog compiler's front end needs: clean sources, and ports as specified."""

import codecs
import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sparring_sim.backends.base import Job
from sparring_sim.design import LARGEST_VERILOG, include_folders
from sparring_sim.errors import InputError
from sparring_sim.files import read_text
from sparring_sim.ports import Port
from sparring_sim.tools import run_tool

COMPILE_TIMEOUT = 300.0
_MOST_MESSAGE_LINES = 20
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Found = Mapping[str, tuple[str, int]]
"""Port name to its direction ("input", "output" or "inout") and width."""


def source_arguments(sources: Sequence[Path], scratch: Path) -> list[str]:
    """Include folders and file names. A file that compilers would choke on is copied clean."""
    files = []
    for number, source in enumerate(sources):
        data = source.read_bytes()
        if data.startswith(_MARKS) or b"\r" in data.replace(b"\r\n", b""):
            clean = scratch / f"{number}-{source.name}"
            text = read_text(source, LARGEST_VERILOG)
            clean.write_text(f'`line 1 "{source.absolute()}" 0\n{text}', encoding="utf-8")
            files.append(clean)
        else:
            files.append(source.absolute())
    return [*(f"-I{folder}" for folder in include_folders(sources)), *map(str, files)]


def compile_in_some_dialect(job: Job, commands: Iterable[Sequence[str | Path]]) -> str:
    """Run the commands until one succeeds, and give its warnings; else the mildest complaint."""
    complaints = []
    for command in commands:
        done = run_tool(command, timeout=COMPILE_TIMEOUT)
        if done.returncode == 0:
            return done.stdout
        complaints.append(done.stdout)
    lines = min(complaints, key=len).strip().splitlines()
    write_log(job, "\n".join(lines) + "\n")
    if len(lines) > _MOST_MESSAGE_LINES:
        first = next((n for n, line in enumerate(lines) if "error" in line.lower()), 0)
        lines = [*lines[first : first + _MOST_MESSAGE_LINES], f"... the rest is in {job.log}"]
    if any("NOTIMING" in line for line in lines):
        lines.append("Waiting inside a process needs --backend icarus.")
    raise InputError(f"{job.design}: does not compile:\n" + "\n".join(lines))


def write_log(job: Job, text: str) -> None:
    with job.log.open("a", encoding="utf-8") as log:
        log.write(text)


def check_ports(job: Job, found: Found) -> None:
    if problems := list(_port_problems(job, found)):
        raise InputError(
            f"{job.design}: the ports of module '{job.module.name}' are not as specified:\n"
            + "\n".join(f"  {problem}" for problem in problems)
        )


def _port_problems(job: Job, found: Found) -> Iterator[str]:
    wanted = {port.name: ("input", port.width) for port in (Port("clk"), *job.module.inputs)}
    wanted |= {port.name: ("output", port.width) for port in job.module.outputs}
    extra = {name.casefold(): name for name in found if name not in wanted}
    for name, (direction, width) in wanted.items():
        if name not in found:
            near = difflib.get_close_matches(name.casefold(), extra, n=1)
            hint = f"; should '{extra.pop(near[0])}' have that name?" if near else ""
            yield f"missing port '{name}' ({direction}, {_bits(width)}){hint}"
        elif found[name][0] != direction:
            yield f"port '{name}' is an {found[name][0]}; it must be an {direction}"
        elif found[name][1] != width:
            yield f"port '{name}' has a width of {_bits(found[name][1])}; it must be {width}"
    for name in extra.values():
        if found[name][0] == "input":  # an extra output does no harm
            yield f"extra input '{name}' would never be driven; remove it"


def _bits(width: int) -> str:
    return "1 bit" if width == 1 else f"{width} bits"
