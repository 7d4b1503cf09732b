"""A push button."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, wiring  # type: ignore[attr-defined]
from amaranth.lib.wiring import In, Out


class Debouncer(wiring.Component):
    """`pressed` is high for one clock once `contact` has stayed high for `steady_clocks`.

    The contact must then stay low for as long before it can count again.
    """

    contact: Signal
    pressed: Signal

    def __init__(self, steady_clocks: int) -> None:
        self._steady_clocks = steady_clocks
        super().__init__({"contact": In(1), "pressed": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        level = Signal()
        m.submodules.synchroniser = cdc.FFSynchronizer(self.contact, level)

        is_down = Signal()
        timer = Signal(range(self._steady_clocks + 1))
        m.d.sync += [timer.eq(0), self.pressed.eq(0)]
        with m.If(timer == self._steady_clocks):
            m.d.sync += [is_down.eq(~is_down), self.pressed.eq(~is_down)]
        with m.Elif(level != is_down):
            m.d.sync += timer.eq(timer + 1)

        return m
