from amaranth import Const, Signal

from sparring_hdl.board.printer import Passage, Printer


def test_numbers_are_decimal_and_passages_come_and_go(simulate):
    number = Signal(10)
    printer = Printer([Passage(Const(1), (number,)), Passage(number[0], (" odd ", number, "\n"))])

    async def bench(sim):
        sim.set(printer.run, 1)
        for value in (0, 7, 10, 99, 100, 101, 110, 500, 999):
            sim.set(number, value)
            printed, done, cycle = bytearray(), False, 0
            while not done:
                ready, cycle = cycle % 3 == 0, cycle + 1
                sim.set(printer.ready, ready)
                *_, done, valid, byte = await sim.tick().sample(
                    printer.done, printer.valid, printer.byte
                )
                if valid and ready:
                    printed.append(byte)
            assert printed.decode() == (f"{value} odd {value}\r\n" if value % 2 else f"{value}")

    simulate(printer, bench)
