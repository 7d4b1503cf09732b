"""The test that a user of cocotbext-axi would write, as a baseline of speed."""

import random
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

ROUNDS = 1500


@cocotb.test()
async def axil_registers(dut: Any) -> None:
    dice, words = random.Random(1), [0] * 4
    Clock(dut.clk, 10, "ns").start()
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    writes, reads = master.write_if, master.read_if
    for side in (writes, reads):
        side.log.setLevel("WARNING")
    channels = (writes.aw_channel, writes.w_channel, writes.b_channel)
    for channel in (*channels, reads.ar_channel, reads.r_channel):
        channel.set_pause_generator(iter(lambda: dice.random() < 0.3, None))
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    for _ in range(ROUNDS):
        written, read = dice.randrange(4), dice.randrange(4)
        words[written] = dice.getrandbits(32)
        await master.write_dword(4 * written, words[written])
        assert await master.read_dword(4 * read) == words[read]
