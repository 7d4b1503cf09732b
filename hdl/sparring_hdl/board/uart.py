"""A serial port: eight data bits, no parity, one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, wiring  # type: ignore[attr-defined]
from amaranth.lib.wiring import In, Out

FRAME_BITS = 10


class Receiver(wiring.Component):
    """`valid` is high for one clock with each `byte`. Glitches and broken frames give nothing."""

    rx: Signal
    byte: Signal
    valid: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = clocks_per_bit
        super().__init__({"rx": In(1, init=1), "byte": Out(8), "valid": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        line = Signal(init=1)
        m.submodules.synchroniser = cdc.FFSynchronizer(self.rx, line, init=1)

        timer = Signal(range(self._period))
        bits_read = Signal(range(len(self.byte)))
        mid_bit = timer == 0
        m.d.sync += timer.eq(timer - 1)
        with m.If(mid_bit):
            m.d.sync += timer.eq(self._period - 1)

        with m.FSM():
            with m.State("wait for a high line"), m.If(line):
                m.next = "idle"
            with m.State("idle"), m.If(~line):
                m.d.sync += timer.eq(self._period // 2 - 1)
                m.next = "start bit"
            with m.State("start bit"), m.If(mid_bit):
                with m.If(line):
                    m.next = "idle"
                with m.Else():
                    m.next = "data"
            with m.State("data"), m.If(mid_bit):
                m.d.sync += [self.byte.eq(Cat(self.byte[1:], line)), bits_read.eq(bits_read + 1)]
                with m.If(bits_read.all()):
                    m.next = "stop bit"
            with m.State("stop bit"), m.If(mid_bit):
                m.d.comb += self.valid.eq(line)
                with m.If(line):
                    m.next = "idle"
                with m.Else():
                    m.next = "wait for a high line"

        return m


class Transmitter(wiring.Component):
    """Takes `byte` at an edge where `valid` and `ready` are both high."""

    byte: Signal
    valid: Signal
    ready: Signal
    tx: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._period = clocks_per_bit
        super().__init__({"byte": In(8), "valid": In(1), "ready": Out(1), "tx": Out(1, init=1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        timer = Signal(range(self._period))
        bits_left = Signal(range(FRAME_BITS))
        unsent = Signal.like(self.byte)

        m.d.comb += self.ready.eq((timer == 0) & (bits_left == 0))
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(bits_left != 0):
            m.d.sync += [
                Cat(self.tx, unsent).eq(Cat(unsent, 1)),
                bits_left.eq(bits_left - 1),
                timer.eq(self._period - 1),
            ]
        with m.Elif(self.valid):
            m.d.sync += [
                Cat(self.tx, unsent).eq(Cat(0, self.byte)),
                bits_left.eq(FRAME_BITS - 1),
                timer.eq(self._period - 1),
            ]

        return m
