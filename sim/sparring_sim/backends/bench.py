"""The cocotb testbench for `game_top` and for `shop`. It runs inside the simulator.

It drives and samples ports only. Comparing is left to the checker, which also counts the clocks,
so a bench that ends early can never read as a pass.
"""

import ctypes
import mmap
import os
import pickle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from sparring_sim.backends.exchange import Exchange
from sparring_sim.episodes import Episodes
from sparring_sim.interrupts import die_with_parent
from sparring_sim.ports import RESET, RESET_PULSE, Module, Port
from sparring_sim.vcd import HALF_CLOCK_NS, PULSE_NS

die_with_parent()
_folder = Path(os.environ["SPARRING_BENCH"])
_first = int(os.environ["SPARRING_FIRST_EPISODE"])
_module: Module
_episodes: Episodes
_module, _episodes = pickle.loads((_folder / "stimulus").read_bytes())
with (_folder / "samples").open("r+b") as _file:
    _exchange = Exchange(_module, len(_episodes.inputs), mmap.mmap(_file.fileno(), 0))
# On import, because a design may finish or hang before the test begins.
_exchange.progress[0] = _episodes.starts[_first]


class Pins:
    def __init__(self, dut: Any) -> None:
        self._clk = dut["clk"]
        self._inputs = {port.name: dut[port.name] for port in _module.inputs}
        self._combinational = [(port, dut[port.name]) for port in _module.combinational]
        self._registered = [(port, dut[port.name]) for port in _module.registered]
        self._half_clock = Timer(HALF_CLOCK_NS, "ns")

    async def power_on(self) -> None:
        for wire in (self._clk, *self._inputs.values()):
            wire.value = 0
        await self._half_clock

    async def play(self, clocks: slice) -> None:
        samples, names = _exchange.samples, _episodes.inputs.dtype.names or ()
        driven = dict.fromkeys(self._inputs, 0)
        for index in range(clocks.start, clocks.stop):
            wanted = dict(zip(names, _episodes.inputs[index].item(), strict=True))
            self._clk.value = 0
            for name, wire in self._inputs.items():
                if wanted[name] != driven[name]:
                    wire.value = wanted[name]
            driven = wanted
            await (self._pulse_reset(wanted[RESET]) if wanted[RESET_PULSE] else self._half_clock)
            samples.combinational[index] = _sample(self._combinational)
            samples.early[index] = _sample(self._registered)
            self._clk.value = 1
            await self._half_clock
            samples.registered[index] = _sample(self._registered)
            _exchange.progress[0] = index + 1

    async def _pulse_reset(self, afterwards: int) -> None:
        self._inputs[RESET].value = 1
        await Timer(PULSE_NS, "ns")
        self._inputs[RESET].value = afterwards
        await Timer(HALF_CLOCK_NS - PULSE_NS, "ns")


def _sample(wires: list[tuple[Port, Any]]) -> tuple[int, ...]:
    values = []
    for port, wire in wires:
        bits = str(wire.value)
        values.append(int(bits, 2) if bits.isdecimal() else port.x if "X" in bits else port.z)
    return tuple(values)


@cocotb.test()
async def lockstep(dut: Any) -> None:
    """Each episode runs in a fork of the simulator as it was at power-on.

    So one start serves them all, and a register that reset misses cannot carry one episode into
    the next: what fails here fails the same way alone.
    """
    pins, flush_output = Pins(dut), ctypes.CDLL(None).fflush
    await pins.power_on()
    last = len(_episodes) - 1
    for episode in range(_first, last):
        flush_output(None)
        if (child := os.fork()) == 0:
            die_with_parent()
            await pins.play(_episodes.span(episode))
            flush_output(None)
            os._exit(0)
        os.waitpid(child, 0)
        if _exchange.progress[0] != _episodes.span(episode).stop:
            return
    await pins.play(_episodes.span(last))
