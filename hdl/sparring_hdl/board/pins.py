"""The shell on a board's pins."""

from dataclasses import dataclass
from typing import Any

from amaranth import Elaboratable, Module, Value
from amaranth.lib import io

from sparring_hdl.board.shell import Shell

Resource = tuple[str, int]
"""A name and a number in an amaranth-boards platform."""


@dataclass(frozen=True)
class Pins:
    leds: tuple[Resource, Resource, Resource]
    button: Resource
    reset: Resource | None = None
    """Without one, the only reset is at power-on."""


class BoardTop(Elaboratable):
    def __init__(self, pins: Pins) -> None:
        self._pins = pins

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.shell = shell = Shell(platform.default_clk_frequency)

        def read(port: Any) -> Value:
            m.submodules += (buffer := io.Buffer(io.Direction.Input, port))
            return buffer.i

        def drive(port: Any, value: Value) -> None:
            m.submodules += (buffer := io.Buffer(io.Direction.Output, port))
            m.d.comb += buffer.o.eq(value)

        def request(resource: Resource) -> Any:
            return platform.request(*resource, dir="-")

        uart = request(("uart", 0))
        m.d.comb += [shell.rx.eq(read(uart.rx)), shell.button.eq(read(request(self._pins.button)))]
        if self._pins.reset:
            m.d.comb += shell.reset.eq(read(request(self._pins.reset)))
        drive(uart.tx, shell.tx)
        for index, led in enumerate(self._pins.leds):
            drive(request(led), shell.leds[index])

        return m
