"""Amaranth's own simulator, on the source instead of the Verilog. It needs no outside program."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import ClockDomain
from amaranth import Module as Netlist
from amaranth.sim import Simulator

from sparring_hdl import GameTop, Shop
from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.errors import InputError
from sparring_sim.ports import RESET, RESET_PULSE, Module, Port, Records
from sparring_sim.vcd import HALF_CLOCK_NS, PULSE_NS

_NANOSECOND = 1e-9

Values = tuple[int, ...]


class LiveDesign:
    """One of our modules, advanced a clock at a time."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._design = {"game_top": GameTop, "shop": Shop}[module.name]()
        self._domain: Any = ClockDomain("sync", async_reset=True)
        top = Netlist()
        top.domains += self._domain
        top.submodules[module.name] = self._design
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

    def recording(self, waveform: Path) -> AbstractContextManager[None]:
        recorder: AbstractContextManager[None] = self._simulator.write_vcd(str(waveform))
        return recorder

    async def _bench(self, sim: Any) -> None:
        def read(ports: tuple[Port, ...]) -> Values:
            return tuple(int(sim.get(getattr(self._design, port.name))) for port in ports)

        while True:
            reset, pulse = self._inputs.pop(RESET), self._inputs.pop(RESET_PULSE)
            sim.set(self._domain.clk, 0)
            for name, value in self._inputs.items():
                sim.set(getattr(self._design, name), value)
            sim.set(self._domain.rst, reset | pulse)
            await sim.delay(PULSE_NS * _NANOSECOND)
            sim.set(self._domain.rst, reset)
            await sim.delay((HALF_CLOCK_NS - PULSE_NS) * _NANOSECOND)
            before = [read(self._module.combinational), read(self._module.registered)]
            sim.set(self._domain.clk, 1)
            self._sampled = [*before, read(self._module.registered)]
            await sim.delay(HALF_CLOCK_NS * _NANOSECOND)


class AmaranthBackend(Backend):
    clocks_per_second = 3_000

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if job.design.rtl:
            raise InputError("the amaranth backend cannot read Verilog; use --backend icarus")

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        return self._play(LiveDesign(self.job.module), episodes.inputs)

    def record(self, episode: Records, waveform: Path) -> Samples:
        """With every inner signal."""
        design = LiveDesign(self.job.module)
        with design.recording(waveform):
            return self._play(design, episode)

    def _play(self, design: LiveDesign, inputs: Records) -> Samples:
        module = self.job.module
        dtypes = (module.combinational_dtype, module.registered_dtype, module.registered_dtype)
        arrays = [np.zeros(len(inputs), dtype) for dtype in dtypes]
        for index, clock in enumerate(inputs):
            for array, values in zip(arrays, design.sample(clock), strict=True):
                array[index] = values
        return Samples(arrays[0], arrays[1], arrays[2])
