"""One model of four registers, on each of the buses of buses.v."""

from sparring_sim import Bench, Bus, Verilog


class Registers:
    def __init__(self) -> None:
        self.words = [0] * 4

    def write(self, address: int, data: int, mask: int) -> None:
        self.words[address // 4] = self.words[address // 4] & ~mask | data & mask

    def read(self, address: int) -> int:
        return self.words[address // 4]


axil = Bench(Verilog("buses.v", top="axil_registers"), Bus(Registers, "s_axil"))
apb = Bench(Verilog("buses.v", top="apb_registers"), Bus(Registers))
wishbone = Bench(Verilog("buses.v", top="wishbone_registers"), Bus(Registers, "wb"))
