"""cocotb on Icarus Verilog: four-state, so it alone sees X and Z."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cocotb_tools import config

from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.cocotb_host import run_bench
from sparring_sim.backends.front_end import (
    CompileError,
    check_ports,
    compile_in_some_dialect,
    stage,
    write_log,
)
from sparring_sim.backends.samples import Samples
from sparring_sim.backends.vcd import write_vcd
from sparring_sim.dut.design import Design, literal
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Pin, Pins
from sparring_sim.dut.ports import Port, Words
from sparring_sim.support.errors import InputError, SparringError
from sparring_sim.support.tools import icarus

# cocotb's own dump module is SystemVerilog.
_DUMPER = """\
module sparring_dumper;
  reg [8*4096-1:0] path;
  initial if ($value$plusargs("sparring_vcd=%s", path)) begin
    $dumpfile(path);
    $dumpvars(0, \\{top} );
  end
endmodule
"""
_PORT = re.compile(r'\.port_info \d+ /(\w+) (\d+) "(.*)";')
_SIGNED = re.compile(r'\.(?:net|var)/2?[si] "(.*?)"')
_NO_PARAMETER = re.compile(r"parameter `?(\w+)`? not found in")
_LOWERED = "Icarus cannot compile this SystemVerilog, so it simulated Yosys's reading of it"


@dataclass(frozen=True)
class Program:
    """Compiling takes milliseconds, so it is done afresh every time and cannot be stale."""

    code: bytes
    pins: Pins
    caveat: str = ""


def compile_design(design: Design, log: Path | None = None) -> Program:
    with tempfile.TemporaryDirectory(prefix="sparring-") as name:
        folder = Path(name)
        parameters = [f"-P{design.top}.{n}={literal(v)}" for n, v in design.parameters.items()]
        try:
            return compile_files(design, [*parameters, stage(design.unit, folder)], folder, log)
        except CompileError as refusal:
            is_newer = any(path.suffix == ".sv" for path in design.unit.files)
            if not (is_newer or "sorry" in str(refusal)):
                raise
            from sparring_sim.circuit.synthesis import Unsynthesizable, lower_to_verilog

            try:
                plain = lower_to_verilog(design.unit, design.top, design.parameters)
                (folder / "lowered.v").write_text(plain, encoding="utf-8")
                program = compile_files(design, ["lowered.v"], folder, log)
            except (Unsynthesizable, SparringError):
                raise refusal from None
            return Program(program.code, program.pins, _LOWERED)


def compile_files(
    design: Design, arguments: Sequence[str], folder: Path, log: Path | None
) -> Program:
    (folder / "dumper.v").write_text(_DUMPER.format(top=design.top))
    # Listed here it is read first, so a design that ends early is not faulted inside it.
    (folder / "options.f").write_text("+timescale+1ns/1ps\ndumper.v\n")
    command = ["-o", "sim.vvp", "-f", "options.f", "-s", "sparring_dumper", "-s", design.top]
    # Verilog-2005 first: under -g2012, generated `always @*` logic can stay X after reset.
    dialects = [["-g2005"], ["-g2012"]]
    if re.search(r"\b(assert|assume|cover)\s+property\b", design.unit.text):
        dialects.append(["-g2012", "-gsupported-assertions"])
        write_log(log, "Concurrent assertions are not checked on Icarus.\n")
    commands = ([icarus().iverilog, *d, *command, *arguments] for d in dialects)
    warnings = compile_in_some_dialect(design, commands, folder, log)
    if missing := _NO_PARAMETER.search(warnings):
        raise InputError(f"{design}: module '{design.top}' has no parameter '{missing[1]}'")
    write_log(log, warnings)
    code = (folder / "sim.vvp").read_bytes()
    return Program(code, _pins(code.decode(errors="replace"), design.top))


class IcarusBackend(Backend):
    name = "icarus"
    is_four_state = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._vvp = icarus().vvp
        self._program = self._compile()
        self.caveat = self._program.caveat
        check_ports(job.design, job.interface, self._program.pins)

    def _compile(self) -> Program:
        return compile_design(self.job.design, self.job.log)

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        return self._simulate(episodes, most_stops, None)

    def record(self, episode: Words, waveform: Path) -> Samples:
        """With every inner signal."""
        waveform.unlink(missing_ok=True)
        samples = self._simulate(Episodes.of([episode]), 1, waveform)
        # A simulator that was killed has flushed nothing, and a design may dump elsewhere.
        if not waveform.exists() or any(stop.hung for stop in samples.stops.values()):
            write_vcd(waveform, self.job.design.top, self.job.interface, episode, samples)
        return samples

    def _simulate(self, episodes: Episodes, most_stops: int, waveform: Path | None) -> Samples:
        with tempfile.TemporaryDirectory(prefix="sparring-") as scratch:
            program, dump = Path(scratch, "sim.vvp"), Path(scratch, "sim.vcd")
            program.write_bytes(self._program.code)
            command = [self._vvp, "-n", "-m", config.lib_entry("vpi", "icarus"), str(program)]
            command.append(f"+sparring_vcd={dump}" if waveform else "-none")
            samples = run_bench(self.job, command, episodes, most_stops)
            if waveform and dump.exists():
                shutil.move(dump, waveform)
            return samples


def _pins(program: str, top: str) -> Pins:
    """From the compiled program, where they follow the root scope of `top`."""
    name = re.escape(top)
    for scope in program.split(" .scope ")[1:]:
        if re.match(rf'module, "{name}" "{name}" \d+ \d+;', scope):
            signed = set(_SIGNED.findall(scope))
            return {
                port: Pin(way.lower(), Port(port, int(width), port in signed))
                for way, width, port in _PORT.findall(scope)
            }
    return {}
