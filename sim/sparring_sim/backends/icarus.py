"""cocotb on Icarus Verilog: four-state, so it alone sees X and Z."""

import re
import shutil
import tempfile
from pathlib import Path

from cocotb_tools import config

from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.cocotb_host import run_bench
from sparring_sim.backends.front_end import (
    Found,
    check_ports,
    compile_in_some_dialect,
    source_arguments,
    write_log,
)
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.ports import Records
from sparring_sim.tools import icarus
from sparring_sim.vcd import write_vcd

# cocotb's own dump module is SystemVerilog.
_DUMPER = """\
module sparring_dumper;
  reg [8*4096-1:0] path;
  initial if ($value$plusargs("sparring_vcd=%s", path)) begin
    $dumpfile(path);
    $dumpvars(0, {top});
  end
endmodule
"""
_PORT = re.compile(r'\.port_info \d+ /(\w+) (\d+) "(.*)";')


class IcarusBackend(Backend):
    """Compiling takes milliseconds, so it is done afresh every time and cannot be stale."""

    defines: tuple[str, ...] = ()

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._vvp = icarus().vvp
        with tempfile.TemporaryDirectory(prefix="sparring-") as scratch:
            self._program = self._compile(Path(scratch))
        check_ports(job, _ports(self._program.decode(errors="replace"), job.module.name))

    def sources(self) -> tuple[Path, ...]:
        return self.job.design.sources()

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        return self._simulate(episodes, most_stops, None)

    def record(self, episode: Records, waveform: Path) -> Samples:
        """With every inner signal."""
        waveform.unlink(missing_ok=True)
        samples = self._simulate(Episodes.of([episode]), 1, waveform)
        # A simulator that was killed has flushed nothing, and a design may dump elsewhere.
        if not waveform.exists() or any(stop.hung for stop in samples.stops.values()):
            write_vcd(waveform, self.job.module, episode, samples)
        return samples

    def _simulate(self, episodes: Episodes, most_stops: int, waveform: Path | None) -> Samples:
        with tempfile.TemporaryDirectory(prefix="sparring-") as scratch:
            program, dump = Path(scratch, "sim.vvp"), Path(scratch, "sim.vcd")
            program.write_bytes(self._program)
            command = [self._vvp, "-n", "-m", config.lib_entry("vpi", "icarus"), str(program)]
            command.append(f"+sparring_vcd={dump}" if waveform else "-none")
            samples = run_bench(self.job, command, episodes, most_stops)
            if waveform and dump.exists():
                shutil.move(dump, waveform)
            return samples

    def _compile(self, scratch: Path) -> bytes:
        top, sources = self.job.module.name, self.sources()
        (dumper := scratch / "dumper.v").write_text(_DUMPER.format(top=top))
        (options := scratch / "options.f").write_text("+timescale+1ns/1ps\n")
        command = [
            *("-o", str(scratch / "sim.vvp"), "-f", str(options)),
            *("-s", "sparring_dumper", "-s", top),
            *(f"-D{name}" for name in self.defines),
            str(dumper),
            *source_arguments(sources, scratch),
        ]
        # Verilog-2005 first: under -g2012, generated `always @*` logic can stay X after reset.
        dialects = ([icarus().iverilog, dialect, *command] for dialect in ("-g2005", "-g2012"))
        write_log(self.job, compile_in_some_dialect(self.job, dialects))
        return (scratch / "sim.vvp").read_bytes()


def _ports(program: str, top: str) -> Found:
    """From the compiled program, where they follow the root scope of `top`."""
    for scope in program.split(" .scope ")[1:]:
        if re.match(rf'module, "{top}" "{top}" \d+ \d+;', scope):
            return {name: (way.lower(), int(width)) for way, width, name in _PORT.findall(scope)}
    return {}
