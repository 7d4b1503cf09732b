"""The cocotb testbench for any module. It runs inside the simulator.

It drives and samples ports only. Comparing is left to the harness, which also counts the cycles,
so a testbench that ends early can never read as a pass.
"""

import ctypes
import json
import mmap
import os
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import Timer

from sparring_sim.simulators.timing import (
    CYCLE,
    HALF_CLOCK_NS,
    POWER_ON,
    PULSE_NS,
    SKEW_NS,
    STAGGER_NS,
)
from sparring_sim.support.interrupts import die_with_parent

die_with_parent()
_folder = Path(os.environ["SPARRING_BENCH"])
_plan = json.loads((_folder / "plan").read_text())
_starts: list[int] = _plan["starts"]
# The harness hears of the start on import, because a design may finish or hang before the test.
if _starts:
    _first = int(os.environ["SPARRING_FIRST_SEQUENCE"])
    _stimulus = (_folder / "stimulus").read_bytes()
    with (_folder / "samples").open("r+b") as _file:
        _memory = mmap.mmap(_file.fileno(), 0)
    _progress = memoryview(_memory)[:16].cast("q")
    _progress[0] = _starts[_first]
else:
    _socket = socket.socket(fileno=int(os.environ["SPARRING_SOCKET"]))
    _socket.sendall(b"!")

_GO_ON = 7
"""The exit status of a fork that played its whole sequence."""
_VALUES = str.maketrans("XZUW-LH", "0100001")
_UNKNOWNS = str.maketrans("01XZUW-LH", "001111100")


class Pins:
    def __init__(self, dut: Any) -> None:
        self._clocks = [(dut[name], stopped) for name, stopped in _plan["clocks"]]
        """Each with the bit of a row that keeps it from rising."""
        self._strobes = [dut[_plan["strobe"]]] if _plan["strobe"] else []
        self._clocks += [(strobe, 0) for strobe in self._strobes]
        self._is_opening = _plan["opens_with_inputs"]
        """Whether the opening reset is waiting for the inputs of the first cycle."""
        self._running = dut[_plan["running"]]
        # A netlist from Yosys has no wrapper that makes bits late.
        self._skew = getattr(dut, _plan["skew"], None) if _plan["late"] else None
        inputs = _plan["inputs"] + ([] if self._skew is None else _plan["late"])
        self._inputs = [(dut[name], offset, mask) for name, offset, mask in inputs]
        outputs = _plan["outputs"][::-1]  # as binary digits, the last port comes first
        self._outputs = [dut[name] for name, _ in outputs]
        self._registered = [dut[n] if n in _plan["registered"] else "0" * w for n, w in outputs]
        self._driven = -1
        self._half_clock, self._stagger = Timer(HALF_CLOCK_NS, "ns"), _plan["stagger"] * STAGGER_NS
        self._rest = Timer(HALF_CLOCK_NS - self._stagger, "ns")

    async def power_on(self) -> None:
        """Idle, and then the opening reset: cycle 0."""
        self._running.value = 0
        if self._skew is not None:
            self._skew.value = 0
        self._lower_clocks()
        self._drive(_plan["idle"], everything=True)
        await Timer(PULSE_NS, "ns")
        if not _plan["opens_with_inputs"]:
            await self._open(_plan["idle"])
            self._running.value = 1

    async def _open(self, row: int) -> None:
        """The opening reset, with these values on the other inputs."""
        self._drive(row | _plan["reset"])
        for edge in range(_plan["hold"]):
            self._lower_clocks()
            await (self._half_clock if edge else Timer(HALF_CLOCK_NS - PULSE_NS, "ns"))
            for clock, _ in self._clocks if _plan["reset"] else ():
                clock.value = 1
            await self._half_clock

    async def settle(self, row: int) -> str:
        """The first half of a cycle. Gives the outputs as binary digits."""
        if self._is_opening:
            await self._open(row & ~_plan["stay_idle"] | _plan["idle"] & _plan["stay_idle"])
        self._lower_clocks()
        if self._stagger:
            await Timer(self._stagger, "ns")
        if row & _plan["pulse"]:
            self._drive(row | _plan["reset"])
            await Timer(PULSE_NS - self._stagger, "ns")
            self._drive(row)
            await Timer(HALF_CLOCK_NS - PULSE_NS, "ns")
        else:
            self._drive(row)
            await self._rest
        return "".join([str(wire.value) for wire in self._outputs])

    async def edge(self, row: int) -> str:
        """The second half. Gives the outputs that are sampled after the edge."""
        if self._is_opening:
            self._is_opening, self._running.value = False, 1
            await Timer(SKEW_NS, "ns")
        if self._skew is not None:
            # The design's combinational assertions are sampled before any bit is changed.
            for wire in (*self._strobes, self._skew):
                wire.value = 1
            await Timer(SKEW_NS, "ns")
            self._skew.value = 0
        for clock, stopped in self._clocks:
            if not row & stopped:
                clock.value = 1
        await (self._half_clock if self._skew is None else Timer(HALF_CLOCK_NS - SKEW_NS, "ns"))
        if not _plan["registered"]:
            return "0"
        return "".join([w if type(w) is str else str(w.value) for w in self._registered])

    async def play(self, sequence: int) -> bool:
        size = _plan["input_bytes"]
        for index in range(_starts[sequence], _starts[sequence + 1]):
            row = int.from_bytes(_stimulus[index * size : (index + 1) * size], "little")
            _store(0, index, await self.settle(row))
            after = await self.edge(row)
            if _plan["registered"]:
                _store(1, index, after)
            _progress[0] = index + 1
        return True

    async def serve(self) -> bool:
        """One test sequence of a session, as `remote` describes it. Gives whether more follow."""
        before = after = "0"
        while True:
            _socket.sendall(b"".join([*_rows(before), *_rows(after)]))
            request = _socket.recv(1 + _plan["input_bytes"], socket.MSG_WAITALL)
            if not request or request[0] == POWER_ON:
                return bool(request)
            before = await self.settle(row := int.from_bytes(request[1:], "little"))
            after = await self.edge(row) if request[0] == CYCLE else "0"

    def _lower_clocks(self) -> None:
        for clock, _ in self._clocks:
            clock.value = 0

    def _drive(self, row: int, *, everything: bool = False) -> None:
        levels = row ^ _plan["inverted"]
        changed = -1 if everything else levels ^ self._driven
        self._driven = levels
        for wire, offset, mask in self._inputs:
            if changed >> offset & mask:
                wire.value = levels >> offset & mask


def _rows(digits: str) -> tuple[bytes, bytes]:
    """The values, and the bits that are X or Z."""
    size, unknown = _plan["output_bytes"], 0
    if not digits.isdecimal():
        unknown, digits = int(digits.translate(_UNKNOWNS), 2), digits.translate(_VALUES)
    return int(digits, 2).to_bytes(size, "little"), unknown.to_bytes(size, "little")


def _store(moment: int, index: int, digits: str) -> None:
    size, plane = _plan["output_bytes"], _plan["output_bytes"] * _starts[-1]
    at = _progress.nbytes + 2 * moment * plane + index * size
    _memory[at : at + size], _memory[at + plane : at + plane + size] = _rows(digits)


async def _in_a_fork(play: Callable[[], Awaitable[bool]]) -> bool:
    """Gives what `play` gives, or False if the simulation ended first."""
    flush_output = ctypes.CDLL(None).fflush
    flush_output(None)
    if (child := os.fork()) == 0:
        die_with_parent()
        status = 0
        try:
            status = _GO_ON if await play() else 0
        finally:  # also after $finish: Verilator would wait for threads that a fork lacks
            flush_output(None)
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == _GO_ON


@cocotb.test()
async def lockstep(dut: Any) -> None:
    """Each sequence runs in a fork of the simulator as the opening reset left it.

    So one start serves them all, and a register that reset misses cannot carry one sequence into
    the next: what fails here fails the same way alone.
    """
    pins = Pins(dut)
    await pins.power_on()
    if not _starts:
        while await _in_a_fork(pins.serve):
            pass
        return
    _progress[1], last = 1, len(_starts) - 2
    for sequence in range(_first, last):
        if not await _in_a_fork(partial(pins.play, sequence)):
            return
    await pins.play(last)
