"""The test of a RAM that a user of cocotb would write, as a speed baseline."""

import random
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

CYCLES = 20_000


@cocotb.test()
async def ram(dut: Any) -> None:
    dice, words, expected = random.Random(1), dict[int, int](), None
    Clock(dut.clk, 10, "ns").start()
    for _ in range(CYCLES):
        await FallingEdge(dut.clk)
        assert expected is None or int(dut.q.value) == expected
        we, waddr, raddr, d = map(dice.getrandbits, (1, 14, 14, 32))
        dut.we.value, dut.waddr.value, dut.raddr.value, dut.d.value = we, waddr, raddr, d
        expected = words.get(raddr)
        if we:
            words[waddr] = d
