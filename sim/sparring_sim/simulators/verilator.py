"""cocotb on Verilator."""

from contextlib import AbstractContextManager

from cocotb_tools import config

from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.cocotb_host import bench_session, run_bench
from sparring_sim.simulators.samples import Samples
from sparring_sim.simulators.sessions import Session
from sparring_sim.simulators.verilated import Recipe, build
from sparring_sim.support import tools

_SETTINGS = {"COCOTB_TRUST_INERTIAL_WRITES": "1"}


class VerilatorBackend(Backend):
    name = "verilator"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        libraries = config.libs_dir
        recipe = Recipe(
            driver=(config.share_dir / "lib/verilator/verilator.cpp").read_text(),
            verilator_flags=("--vpi", "--public-flat-rw"),
            runtime=(*Recipe.runtime, "verilated_dpi", "verilated_vpi"),
            cxx_flags=("-O1",),
            link_flags=(f"-Wl,-rpath,{libraries}", f"-L{libraries}", "-lcocotbvpi_verilator"),
        )
        self._program = build(job, tools.verilator(tools.OLDEST_VERILATOR_FOR_COCOTB), recipe)

    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        return run_bench(self.job, [self._program], sequences, most_stops, _SETTINGS)

    def session(self) -> AbstractContextManager[Session]:
        return bench_session(self.job, [self._program], _SETTINGS)
