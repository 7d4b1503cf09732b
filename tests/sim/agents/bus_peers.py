"""A cocotb test module: each of our bus agents against another project's model of the other end."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge
from cocotbext.apb import ApbBus, ApbMaster, ApbRam
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiLiteRam
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from sparring_sim import Bus
from sparring_sim.agents.environment import Ports
from sparring_sim.agents.outputs import Outputs, fields_of
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.values import Inputs

# For each prefix, what the initiator drives and what the target drives.
WIRES = {
    "axi": (
        "awvalid awaddr:4 wvalid wdata:32 wstrb:4 bready arvalid araddr:4 rready",
        "awready wready bvalid bresp:2 arready rvalid rdata:32 rresp:2",
    ),
    "apb": ("psel penable pwrite paddr:4 pwdata:32 pstrb:4 pprot:3", "pready prdata:32 pslverr"),
    "wb": ("cyc stb we adr:4 datwr:32 sel:4", "ack datrd:32"),
    "pipe": ("cyc stb we adr:4 datwr:32 sel:4", "ack datrd:32 stall"),
}
DICE = random.Random(1)


def ports(prefix, side):
    pairs = (f"{word}:1".split(":") for word in WIRES[prefix][side].split())
    return {f"{prefix}_{name}": Port(f"{prefix}_{name}", int(width)) for name, width, *_ in pairs}


def verilog():
    every = [port for prefix in WIRES for side in (0, 1) for port in ports(prefix, side).values()]
    declared = "".join(f", input [{p.width - 1}:0] {p.name}".replace("[0:0]", "") for p in every)
    return f"`timescale 1ns/1ps\nmodule wires(input clk{declared}); endmodule\n"


class Words:
    def __init__(self):
        self.words = [0] * 4

    def write(self, address, data, mask):
        self.words[address // 4] = self.words[address // 4] & ~mask | data & mask

    def read(self, address):
        return self.words[address // 4]


async def ours(dut, prefix, side, cycles):
    """Drives one side with our agent, and returns the transactions that it logged."""
    inputs, outputs, logged = ports(prefix, side), ports(prefix, 1 - side), []
    agent = Bus(Words, prefix).connect(Ports(inputs, outputs, "clk", None))()
    layout = Layout(tuple(outputs.values()))
    for cycle in range(1, cycles):
        noise = {name: DICE.getrandbits(port.width) for name, port in inputs.items()}
        driven = noise | agent.drive(Inputs(noise))
        for name, value in driven.items():
            dut[name].value = int(value)
        await RisingEdge(dut.clk)
        shown = {name: int(dut[name].value.resolve("zeros")) for name in outputs}
        agent.tick(Inputs(driven), o := Outputs(fields_of(layout), layout.pack(shown), cycle))
        logged += [text for text, _ in o.logged]
    return logged


def stalled(*channels):
    for channel in channels:
        channel.set_pause_generator(iter(lambda: DICE.random() < 0.4, None))


def channels(model):
    writes, reads = model.write_if, model.read_if
    return writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel


async def as_initiator(dut, prefix):
    Clock(dut.clk, 10, "ns").start(start_high=False)
    logged = await ours(dut, prefix, 0, 1000)
    assert sum("returns" in text for text in logged) > 50


async def as_target(dut, prefix, write, read):
    Clock(dut.clk, 10, "ns").start(start_high=False)
    agent = cocotb.start_soon(ours(dut, prefix, 1, 10**6))
    await RisingEdge(dut.clk)
    words = [0] * 4
    for _ in range(60):
        at, other = DICE.randrange(4), DICE.randrange(4)
        words[at] = DICE.getrandbits(32)
        await write(4 * at, words[at])
        assert await read(4 * other) == words[other]
    assert not agent.done()


@cocotb.test()
async def axi_ram(dut):
    stalled(*channels(AxiLiteRam(AxiLiteBus.from_prefix(dut, "axi"), dut.clk, size=16)))
    await as_initiator(dut, "axi")


@cocotb.test()
async def axi_master(dut):
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "axi"), dut.clk)
    stalled(*channels(master))
    await as_target(dut, "axi", master.write_dword, master.read_dword)


@cocotb.test()
async def apb_ram(dut):
    ApbRam(ApbBus.from_prefix(dut, "apb"), dut.clk, size=16).enable_backpressure(1)
    await as_initiator(dut, "apb")


@cocotb.test()
async def apb_master(dut):
    master = ApbMaster(ApbBus.from_prefix(dut, "apb"), dut.clk)

    async def read(address):
        return int.from_bytes(await master.read(address), "little")

    await as_target(dut, "apb", master.write, read)


@cocotb.test()
@cocotb.parametrize(prefix=["wb", "pipe"])
async def wishbone_master(dut, prefix):
    master = WishboneMaster(dut, prefix, dut.clk, timeout=100)

    async def read(address):
        (result,) = await master.send_cycle([WBOp(address)])
        return int(result.datrd)

    await as_target(dut, prefix, lambda at, data: master.send_cycle([WBOp(at, data)]), read)
