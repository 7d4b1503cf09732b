"""cocotb on Icarus Verilog: four-state, so it alone sees X and Z."""

import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cocotb_tools import config

from sparring_sim.frontend.checks import TOP, for_simulator
from sparring_sim.frontend.delays import LONGEST_NS, delays_of
from sparring_sim.frontend.design import CompileError, Design
from sparring_sim.frontend.top_level import INSTANCE
from sparring_sim.frontend.unit import spell
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.cocotb_host import bench_session, run_bench
from sparring_sim.simulators.front_end import (
    check_ports,
    compile_in_some_dialect,
    stage,
    write_log,
)
from sparring_sim.simulators.samples import Samples
from sparring_sim.simulators.sessions import Session
from sparring_sim.simulators.vcd import write_vcd
from sparring_sim.simulators.wrapper import NO_LATE_BITS
from sparring_sim.support.errors import InputError, SparringError
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.support.tools import icarus

# cocotb's own dump module is SystemVerilog.
_DUMPER = """\
module sparring_dumper;
  reg [8*4096-1:0] path;
  initial if ($value$plusargs("sparring_vcd=%s", path)) begin
    $dumpfile(path);
    $dumpvars(0, {scope});
  end
endmodule
"""
_LOWERED = "Icarus cannot compile this SystemVerilog, so it simulated Yosys's netlist of it"


@dataclass(frozen=True)
class CompiledDesign:
    """Compiling takes milliseconds, so it is done afresh every time and cannot be stale."""

    code: bytes
    caveat: str = ""


def compile_design(
    design: Design, log: Path | None = None, interface: Interface | None = None
) -> CompiledDesign:
    _refuse_long_delays(design)
    with scratch_folder() as folder:
        try:
            files = [stage(design, folder, interface)]
            return compile_files(design, files, folder, log, f"{TOP}.{INSTANCE}")
        except CompileError as refusal:
            from sparring_sim.frontend.synthesis import Unsynthesizable, lower_to_verilog

            try:
                plain = lower_to_verilog(design.unit, design.top, design.parameters)
                (folder / "lowered.v").write_text(for_simulator(plain), encoding="utf-8")
                code = compile_files(design, ["lowered.v"], folder, log).code
                has_crossings = bool(interface and interface.crossings)
                return CompiledDesign(code, _LOWERED + f"; {NO_LATE_BITS}" * has_crossings)
            except Unsynthesizable as reason:
                if design.hierarchy.errors:
                    raise refusal from None
                raise CompileError(
                    f"{refusal}\nNor can Yosys read it for Icarus: {reason}"
                ) from None
            except SparringError:
                raise refusal from None


def compile_files(
    design: Design, arguments: Sequence[str], folder: Path, log: Path | None, scope: str = TOP
) -> CompiledDesign:
    """`scope` is the instance whose signals a waveform shows."""
    (folder / "dumper.v").write_text(_DUMPER.format(scope=scope))
    # Listed here it is read first, so a design that ends early is not faulted inside it.
    (folder / "options.f").write_text("+timescale+1ns/1ps\ndumper.v\n")
    command = ["-o", "sim.vvp", "-f", "options.f", "-s", "sparring_dumper", "-s", TOP]
    command.append("-gstrict-expr-width")  # Without it, constants are wider than the standard's.
    # Verilog-2005 first: under -g2012, generated `always @*` logic can stay X after reset.
    commands = ([icarus().iverilog, year, *command, *arguments] for year in ("-g2005", "-g2012"))
    write_log(log, compile_in_some_dialect(design, commands, folder, log))
    return CompiledDesign((folder / "sim.vvp").read_bytes())


def _refuse_long_delays(design: Design) -> None:
    """A value that arrives after the testbench has sampled it would look like a wrong one."""
    hierarchy = design.hierarchy
    for delay in (delay for process in hierarchy.processes for delay in delays_of(process)):
        if delay.is_inertial and LONGEST_NS <= delay.nanoseconds < math.inf:
            raise InputError(
                f"{spell(design.unit.place(hierarchy.line(delay.node)))}: the delay "
                f"{hierarchy.source.text(delay.node)} lasts {delay.nanoseconds:,g} ns, and outputs "
                f"are sampled after {LONGEST_NS} ns; remove it, or use `timescale 1ns/1ps"
            )


class IcarusBackend(Backend):
    name = "icarus"
    is_four_state = sees_z = True

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._vvp = icarus().vvp
        self._program = self._compile()
        self.caveat = self._program.caveat
        check_ports(job.design, job.interface)

    def _compile(self) -> CompiledDesign:
        return compile_design(self.job.design, self.job.log, self.job.interface)

    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        return self._simulate(sequences, most_stops, None)

    def record(self, sequence: Words, waveform: Path) -> Samples:
        """Records every inner signal too."""
        waveform.unlink(missing_ok=True)
        samples = self._simulate(Sequences.of([sequence]), 1, waveform)
        # A simulator that was killed has flushed nothing, and a design may dump elsewhere.
        if not waveform.exists() or any(stop.hung for stop in samples.stops.values()):
            write_vcd(waveform, self.job.design.top, self.job.interface, sequence, samples)
        return samples

    @contextmanager
    def session(self) -> Iterator[Session]:
        with (
            self._command() as (command, _),
            bench_session(self.job, [*command, "-none"]) as session,
        ):
            yield session

    @contextmanager
    def _command(self) -> Iterator[tuple[list[str], Path]]:
        """Yields the command, and the path that a waveform may be dumped to."""
        with scratch_folder() as scratch:
            program = scratch / "sim.vvp"
            program.write_bytes(self._program.code)
            library = config.lib_entry("vpi", "icarus")
            yield [self._vvp, "-n", "-m", library, str(program)], scratch / "sim.vcd"

    def _simulate(self, sequences: Sequences, most_stops: int, waveform: Path | None) -> Samples:
        with self._command() as (command, dump):
            command.append(f"+sparring_vcd={dump}" if waveform else "-none")
            samples = run_bench(self.job, command, sequences, most_stops)
            if waveform and dump.exists():
                shutil.move(dump, waveform)
            return samples
