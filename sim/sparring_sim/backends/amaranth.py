"""Amaranth's own simulator, on our source or on rebuilt Verilog. It needs no outside program."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Cat, ClockDomain
from amaranth import Module as Netlist
from amaranth.sim import Simulator

from sparring_hdl import GameTop, Shop
from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.rebuilt import Json, Rebuilt
from sparring_sim.backends.yosys_reader import read_netlist
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.ports import RESET, RESET_PULSE, Module, Port, Records
from sparring_sim.vcd import HALF_CLOCK_NS, PULSE_NS

_NANOSECOND = 1e-9

Values = tuple[int, ...]


def _our_design(module: Module, tuned: bool) -> tuple[Netlist, dict[str, Any]]:
    """The design, and its ports by name."""
    design = GameTop(tuned=tuned) if module.name == "game_top" else Shop()
    domain: Any = ClockDomain("sync", async_reset=True)
    top = Netlist()
    top.domains += domain
    top.submodules[module.name] = design
    ports = {name: getattr(design, name) for name in design.signature.members}
    return top, {"clk": domain.clk, RESET: domain.rst, **ports}


class LiveDesign:
    """One of our modules, or the `netlist` in its place, advanced a clock at a time."""

    def __init__(self, module: Module, *, tuned: bool = False, netlist: Json | None = None) -> None:
        self._module = module
        self._ports: dict[str, Any]
        if netlist:
            rebuilt = Rebuilt(netlist)
            top, self._ports = rebuilt.top, rebuilt.ports
        else:
            top, self._ports = _our_design(module, tuned)
        self._simulator: Any = Simulator(top)
        self._simulator.add_testbench(self._bench)
        self._inputs: dict[str, int] = {}
        self._sampled: list[Values] = []

    def clock(self, inputs: np.void) -> dict[str, int]:
        """Combinational outputs before the edge, and registered ones after it."""
        combinational, _, registered = self.sample(inputs)
        names = (port.name for port in self._module.outputs)
        return dict(zip(names, combinational + registered, strict=True))

    def sample(self, inputs: np.void) -> list[Values]:
        """The three records of `Samples`, for one clock."""
        self._inputs = dict(zip(inputs.dtype.names or (), inputs.item(), strict=True))
        self._sampled = []
        while not self._sampled:
            self._simulator.advance()
        return self._sampled

    def power_on(self) -> None:
        """Back to the initial values, also of registers that reset misses."""
        self._simulator.reset()

    def recording(self, waveform: Path) -> AbstractContextManager[None]:
        recorder: AbstractContextManager[None] = self._simulator.write_vcd(str(waveform))
        return recorder

    async def _bench(self, sim: Any) -> None:
        def read(ports: tuple[Port, ...]) -> Values:
            return tuple(int(sim.get(self._ports[port.name])) for port in ports)

        clk, rst = self._ports["clk"], self._ports[RESET]
        inputs = Cat(clk, *(self._ports[port.name] for port in self._module.inputs))
        while True:
            reset = self._inputs[RESET]
            self._inputs[RESET] |= self._inputs[RESET_PULSE]
            packed = 0
            for port in reversed(self._module.inputs):
                packed = packed << port.width | self._inputs[port.name]
            # All at once, with `clk` low: the design settles after every `set`.
            sim.set(inputs, packed << 1)
            await sim.delay(PULSE_NS * _NANOSECOND)
            sim.set(rst, reset)
            await sim.delay((HALF_CLOCK_NS - PULSE_NS) * _NANOSECOND)
            before = [read(self._module.combinational), read(self._module.registered)]
            sim.set(clk, 1)
            self._sampled = [*before, read(self._module.registered)]
            await sim.delay(HALF_CLOCK_NS * _NANOSECOND)


class AmaranthBackend(Backend):
    clocks_per_second = 3_000
    power_on_clocks = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._netlist = read_netlist(job) if job.design.rtl else None

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        return self._play(self._design(), episodes)

    def record(self, episode: Records, waveform: Path) -> Samples:
        """With every inner signal of our own design; a netlist has lost most of their names."""
        if self._netlist:
            return super().record(episode, waveform)
        design = self._design()
        with design.recording(waveform):
            return self._play(design, Episodes.of([episode]))

    def _design(self) -> LiveDesign:
        return LiveDesign(self.job.module, tuned=self.job.design.tuned, netlist=self._netlist)

    def _play(self, design: LiveDesign, episodes: Episodes) -> Samples:
        module, inputs = self.job.module, episodes.inputs
        later_starts = set(episodes.starts[1:].tolist())
        dtypes = (module.combinational_dtype, module.registered_dtype, module.registered_dtype)
        arrays = [np.zeros(len(inputs), dtype) for dtype in dtypes]
        for index, clock in enumerate(inputs):
            if index in later_starts:
                design.power_on()
            for array, values in zip(arrays, design.sample(clock), strict=True):
                array[index] = values
        return Samples(arrays[0], arrays[1], arrays[2])
