"""A cocotb test in which cocotbext-uart is the design: its sink's words go back out by its source.

So it must read what a `Uart` inlet sends, and a `Uart` outlet must accept what it sends.
"""

import random

import cocotb
from cocotb.triggers import Timer
from cocotbext.uart import UartSink, UartSource

from sparring_sim import Stream, Uart
from sparring_sim.agents.environment import Environment, Plan
from sparring_sim.agents.outputs import Outputs
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.values import Inputs

CYCLE_NS, FRAMES = 100, 25
FORMATS = [
    (dict(clocks_per_bit=8), 1),
    (dict(clocks_per_bit=10.5, bits=5, stop=1.5), 1),
    (dict(clocks_per_bit=16, bits=7, parity="even", stop=2, tolerance=0.03), 1.025),
    (dict(clocks_per_bit=16, parity="odd", tolerance=0.03), 0.975),
]


@cocotb.test()
@cocotb.parametrize((("settings", "source_bit_time"), FORMATS))
async def echo(dut, settings, source_bit_time):
    sent, echoed, dice = [], [], random.Random(1)
    uart = Uart("rx", **settings)

    def model(i):
        sent.append(i.data)
        return dict(data=i.data)

    interface = Interface(("clk",), (), (Port("rx"),), Layout((Port("tx"),)))
    plan = Plan([Stream(model, uart, Uart("tx", **settings))], interface, {})
    agents = Environment(plan)
    baud, bits = 1e9 / CYCLE_NS / uart.clocks_per_bit, uart.bits + bool(uart.parity)
    dut.rx.value = 1
    sink = UartSink(dut.rx, baud, bits, 1)
    source = UartSource(dut.tx, baud / source_bit_time, bits, uart.stop)

    async def pass_on():
        while True:
            for word in await sink.read():
                echoed.append(word)
                await Timer(CYCLE_NS // 4, "ns")  # The source is not in step with the clock.
                await source.write([word])

    cocotb.start_soon(pass_on())
    while len(sent) < FRAMES or agents.model.outlets[0].board.size:
        inputs = {name: dice.getrandbits(port.width) for name, port in plan.inputs.items()}
        inputs["rx_send"] &= len(sent) < FRAMES
        inputs |= agents.drive(Inputs(inputs), None)
        dut.rx.value = inputs["rx"]
        await Timer(CYCLE_NS, "ns")
        agents.observe(Inputs(inputs), Outputs(plan.fields, int(dut.tx.value)))
    assert [word % 2**uart.bits for word in echoed] == sent
    if uart.parity:
        assert {word.bit_count() % 2 for word in echoed} == {uart.parity == "odd"}
