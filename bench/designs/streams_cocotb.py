"""The test that a user of cocotbext-axi would write, as a baseline of speed."""

import random
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

FRAMES = 2000


@cocotb.test()
async def stream_fifo(dut: Any) -> None:
    dice = random.Random(1)
    Clock(dut.clk, 10, "ns").start()
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    for end in (source, sink):
        end.log.setLevel("WARNING")
        end.set_pause_generator(iter(lambda: dice.random() < 0.3, None))
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    frames = [dice.randbytes(4 * dice.randint(1, 16)) for _ in range(FRAMES)]
    for frame in frames:
        source.send_nowait(frame)
    for frame in frames:
        assert (await sink.recv()).tdata == frame
