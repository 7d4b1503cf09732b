"""The cocotb testbench for any module. It runs inside the simulator.

It drives and samples ports only. Comparing is left to the harness, which also counts the clocks,
so a testbench that ends early can never read as a pass.
"""

import ctypes
import json
import mmap
import os
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from sparring_sim.backends.timing import HALF_CLOCK_NS, PULSE_NS, STAGGER_NS
from sparring_sim.support.interrupts import die_with_parent

die_with_parent()
_folder = Path(os.environ["SPARRING_BENCH"])
_first = int(os.environ["SPARRING_FIRST_EPISODE"])
_plan = json.loads((_folder / "plan").read_text())
_starts: list[int] = _plan["starts"]
_stimulus = (_folder / "stimulus").read_bytes()
with (_folder / "samples").open("r+b") as _file:
    _memory = mmap.mmap(_file.fileno(), 0)
_progress = memoryview(_memory)[:16].cast("q")
# On import, because a design may finish or hang before the test begins.
_progress[0] = _starts[_first]

_VALUES = str.maketrans("XZUW-LH", "0100001")
_UNKNOWNS = str.maketrans("01XZUW-LH", "001111100")


class Pins:
    def __init__(self, dut: Any) -> None:
        self._clocks = [dut[_plan["clock"]]] if _plan["clock"] else []
        self._strobes = [dut[_plan["strobe"]]] if _plan["strobe"] else []
        self._running = dut[_plan["running"]]
        self._inputs = [(dut[name], offset, mask) for name, offset, mask in _plan["inputs"]]
        outputs = _plan["outputs"][::-1]  # as binary digits, the last port comes first
        self._outputs = [dut[name] for name, _ in outputs]
        self._registered = [dut[n] if n in _plan["registered"] else "0" * w for n, w in outputs]
        self._driven = -1
        self._half_clock = Timer(HALF_CLOCK_NS, "ns")

    async def power_on(self) -> None:
        """Idle, and then the opening reset: clock 0."""
        self._running.value = 0
        self._set_clock(0)
        self._drive(0, everything=True)
        await Timer(PULSE_NS, "ns")
        self._drive(_plan["reset"])
        await Timer(HALF_CLOCK_NS - PULSE_NS, "ns")
        self._set_clock(1 if _plan["reset"] else 0)
        await self._half_clock
        self._running.value = _progress[1] = 1
        self._clocks += self._strobes

    async def play(self, episode: int) -> None:
        size, pulse, stagger = _plan["input_bytes"], _plan["pulse"], _plan["stagger"] * STAGGER_NS
        rest = Timer(HALF_CLOCK_NS - stagger, "ns")
        for index in range(_starts[episode], _starts[episode + 1]):
            row = int.from_bytes(_stimulus[index * size : (index + 1) * size], "little")
            self._set_clock(0)
            if stagger:
                await Timer(stagger, "ns")
            if row & pulse:
                self._drive(row | _plan["reset"])
                await Timer(PULSE_NS - stagger, "ns")
                self._drive(row)
                await Timer(HALF_CLOCK_NS - PULSE_NS, "ns")
            else:
                self._drive(row)
                await rest
            _store(0, index, "".join([str(wire.value) for wire in self._outputs]))
            self._set_clock(1)
            await self._half_clock
            if _plan["registered"]:
                shown = [w if type(w) is str else str(w.value) for w in self._registered]
                _store(1, index, "".join(shown))
            _progress[0] = index + 1

    def _set_clock(self, level: int) -> None:
        for clock in self._clocks:
            clock.value = level

    def _drive(self, row: int, *, everything: bool = False) -> None:
        levels = row ^ _plan["inverted"]
        changed = -1 if everything else levels ^ self._driven
        self._driven = levels
        for wire, offset, mask in self._inputs:
            if changed >> offset & mask:
                wire.value = levels >> offset & mask


def _store(moment: int, index: int, digits: str) -> None:
    size, plane = _plan["output_bytes"], _plan["output_bytes"] * _starts[-1]
    at = _progress.nbytes + 2 * moment * plane + index * size
    if not digits.isdecimal():
        unknown = int(digits.translate(_UNKNOWNS), 2)
        _memory[at + plane : at + plane + size] = unknown.to_bytes(size, "little")
        digits = digits.translate(_VALUES)
    _memory[at : at + size] = int(digits, 2).to_bytes(size, "little")


@cocotb.test()
async def lockstep(dut: Any) -> None:
    """Each episode runs in a fork of the simulator as the opening reset left it.

    So one start serves them all, and a register that reset misses cannot carry one episode into
    the next: what fails here fails the same way alone.
    """
    pins, flush_output = Pins(dut), ctypes.CDLL(None).fflush
    await pins.power_on()
    last = len(_starts) - 2
    for episode in range(_first, last):
        flush_output(None)
        if (child := os.fork()) == 0:
            die_with_parent()
            try:
                await pins.play(episode)
            finally:  # also after $finish: Verilator would wait for threads that a fork lacks
                flush_output(None)
                os._exit(0)
        os.waitpid(child, 0)
        if _progress[0] != _starts[episode + 1]:
            return
    await pins.play(last)
