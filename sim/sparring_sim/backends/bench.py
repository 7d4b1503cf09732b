"""The cocotb testbench for `game_top` and for `shop`. It runs inside the simulator.

It drives and samples ports only. Comparing is left to the checker, which also counts the clocks,
so a bench that ends early can never read as a pass.
"""

import mmap
import os
import pickle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from sparring_sim.backends.exchange import Exchange
from sparring_sim.episodes import Episodes
from sparring_sim.ports import RESET, RESET_PULSE, Module, Port
from sparring_sim.vcd import HALF_CLOCK_NS, PULSE_NS

_folder = Path(os.environ["SPARRING_BENCH"])
_first = int(os.environ["SPARRING_FIRST_CLOCK"])
_module: Module
_episodes: Episodes
_module, _episodes = pickle.loads((_folder / "stimulus").read_bytes())
with (_folder / "samples").open("r+b") as _file:
    _exchange = Exchange(_module, len(_episodes.inputs), mmap.mmap(_file.fileno(), 0))
# On import, because a design may finish or hang before the test begins.
_exchange.progress[0] = _first


def _sample(wires: list[tuple[Port, Any]]) -> tuple[int, ...]:
    values = []
    for port, wire in wires:
        bits = str(wire.value)
        values.append(int(bits, 2) if bits.isdecimal() else port.x if "X" in bits else port.z)
    return tuple(values)


@cocotb.test()
async def lockstep(dut: Any) -> None:
    inputs = {port.name: dut[port.name] for port in _module.inputs}
    combinational = [(port, dut[port.name]) for port in _module.combinational]
    registered = [(port, dut[port.name]) for port in _module.registered]
    clk, samples = dut["clk"], _exchange.samples
    half_clock, pulse = Timer(HALF_CLOCK_NS, "ns"), Timer(PULSE_NS, "ns")
    rest_of_half = Timer(HALF_CLOCK_NS - PULSE_NS, "ns")

    driven = dict.fromkeys(inputs, 0)
    for wire in (clk, *inputs.values()):
        wire.value = 0
    await half_clock

    names = _episodes.inputs.dtype.names or ()
    for index in range(_first, len(_episodes.inputs)):
        wanted = dict(zip(names, _episodes.inputs[index].item(), strict=True))
        clk.value = 0
        for name, wire in inputs.items():
            if wanted[name] != driven[name]:
                wire.value = wanted[name]
        driven = wanted
        if wanted[RESET_PULSE]:
            inputs[RESET].value = 1
            await pulse
            inputs[RESET].value = wanted[RESET]
            await rest_of_half
        else:
            await half_clock
        samples.combinational[index] = _sample(combinational)
        samples.early[index] = _sample(registered)
        clk.value = 1
        await half_clock
        samples.registered[index] = _sample(registered)
        _exchange.progress[0] = index + 1
