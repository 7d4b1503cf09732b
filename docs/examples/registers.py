"""A register block on AXI4-Lite. The same model would serve one on APB or Wishbone."""

from sparring_sim import Bench, Bus, Verilog


class Registers:
    def __init__(self):
        self.words = [0] * 4

    def write(self, address, data, mask):
        self.words[address // 4] = self.words[address // 4] & ~mask | data & mask

    def read(self, address):
        return self.words[address // 4]

    def outputs(self, i):
        return dict(leds=self.words[0] & 0xFF)


async def lights_a_pattern(tb):
    pattern = tb.random.getrandbits(8)
    await tb.write(0x0, pattern)
    assert (await tb.cycle()).leds == pattern
    assert await tb.read(0x0) == pattern


bench = Bench(Verilog("registers.v"), Bus(Registers, "s_axil"), sequences=[lights_a_pattern])


def test_registers():
    bench.check()
