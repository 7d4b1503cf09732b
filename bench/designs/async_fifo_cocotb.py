"""The test of a FIFO between two clocks that a user of cocotb would write, as a speed baseline."""

import random
from collections import deque
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

WORDS = 10_000
PERIODS_NS = 18, 22.5
"""Between them the clocks rise once in 10 ns, which is what the benchmark counts as a cycle."""


async def write(dut: Any, dice: random.Random, owed: deque[int]) -> None:
    while True:
        dut.in_valid.value, dut.in_data.value = dice.random() < 0.7, dice.getrandbits(8)
        await RisingEdge(dut.wr_clk)
        while dut.in_valid.value and not dut.in_ready.value:
            await RisingEdge(dut.wr_clk)
        if dut.in_valid.value:
            owed.append(int(dut.in_data.value))


@cocotb.test()
async def async_fifo(dut: Any) -> None:
    dice, owed, received = random.Random(1), deque[int](), 0
    for clock, period in zip((dut.wr_clk, dut.rd_clk), PERIODS_NS, strict=True):
        Clock(clock, period, "ns").start()
    dut.wr_rst.value = dut.rd_rst.value = 1
    dut.in_valid.value = dut.out_ready.value = 0
    await ClockCycles(dut.rd_clk, 4)
    dut.wr_rst.value = dut.rd_rst.value = 0
    cocotb.start_soon(write(dut, dice, owed))
    while received < WORDS:
        dut.out_ready.value = dice.random() < 0.7
        await RisingEdge(dut.rd_clk)
        if dut.out_valid.value and dut.out_ready.value:
            assert int(dut.out_data.value) == owed.popleft()
            received += 1
