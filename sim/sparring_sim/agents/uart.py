"""A serial line as an end of a stream: frames of a start bit, data, parity and stop bits.

Time is counted in units. A unit is a cycle where every bit lasts a whole number of them, and
otherwise a 256th of one, so that a rate which is slightly off adds up over the frame.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sparring_sim.agents.channels import Inlet, Outlet
from sparring_sim.agents.ends import End, Field
from sparring_sim.agents.environment import Ports
from sparring_sim.agents.outputs import Payload
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import Inputs
from sparring_sim.support.errors import (
    InputError,
    ModelFault,
    blamed_on_the_user,
    defined_at,
    quoted,
)

MOST_CLOCKS_PER_BIT = 100_000
_PARITIES = {"even": (1, 0), "odd": (1, 1), "space": (0, 0), "mark": (0, 1)}
"""Whether the parity bit counts the ones of the data, and its level when they are even."""
_RATE_ERRORS = (0, 2, -2, 1, -1, 0, 2, -2)
"""In halves of the tolerance, for each value of the random input that picks a frame's rate."""
_UNITS = 256
_START, _FIRST_DATA = 1, 2
"""Places in a frame. An idle line is at 0."""


@dataclass(frozen=True)
class Uart:
    """A serial line, as an inlet or an outlet of a `Stream`. Its payload is `data`.

        Stream(lambda i: dict(data=i.data), "s_axis", Uart("tx", clocks_per_bit=12))

    clocks_per_bit  A number, or a function of the bench's constants: `lambda i: 8 * i.prescale`.
    bits            The data bits of a frame, of which the lowest goes first.
    parity          None, "even", "odd", "mark" or "space".
    stop            1, 1.5 or 2 stop bits.
    tolerance       How far the rate may be off, as a fraction of the bit time.

    An inlet sends frames back to back or with gaps. It cannot be held back, so the stream's outlets
    then never stall for more than half a frame. An outlet is checked for its bit times, its parity
    and its stop bits.
    """

    port: str
    clocks_per_bit: float | Callable[[Any], int]
    bits: int = 8
    parity: str | None = None
    stop: float = 1
    tolerance: float = 0

    def __post_init__(self) -> None:
        checks = {
            "clocks_per_bit": (
                callable(self.clocks_per_bit)
                or _is_within(self.clocks_per_bit, 1, MOST_CLOCKS_PER_BIT),
                f"1 to {MOST_CLOCKS_PER_BIT:,}, or a function of the constants",
            ),
            "bits": (isinstance(self.bits, int) and 1 <= self.bits <= 64, "1 to 64"),
            "parity": (self.parity in (None, *_PARITIES), f"None or one of {list(_PARITIES)}"),
            "stop": (self.stop in (1, 1.5, 2), "1, 1.5 or 2"),
            "tolerance": (_is_within(self.tolerance, 0, 0.25), "a fraction from 0 to 0.25"),
        }
        for name, (holds, allowed) in checks.items():
            if not holds:
                raise InputError(f"Uart: {name} is {allowed}, not {quoted(getattr(self, name))}")

    def as_end(self, line: Port, ports: Ports) -> "Line":
        return Line(self, line, ports)


def _is_within(value: object, lowest: float, highest: float) -> bool:
    return isinstance(value, int | float) and lowest <= value <= highest


class Line(End):
    """An inlet's `valid` and payload are random inputs of the agent, and not ports."""

    def __init__(self, uart: Uart, line: Port, ports: Ports) -> None:
        if line.width != 1:
            raise InputError(f"Uart: {line.name} has {line.width} bits, and a serial line has 1")
        widths = {"send": 1, "frame": uart.bits, "rate": 3}
        send, frame, rate = (
            Field(Port(_unused(f"{line.name}_{word}", ports), width), 0, 1)
            for word, width in widths.items()
        )
        self.pin, self.rate = Field(line, 0, 1), rate if uart.tolerance else None
        is_inlet = line.name in ports.inputs
        super().__init__(line.name, {"valid": send if is_inlet else self.pin, "data": frame})
        self.random = {f.port: f.width for f in (send, frame, self.rate) if f and is_inlet}
        self.frame, self.pins = frame, [line.name]
        self.bits, self.parity = uart.bits, _PARITIES.get(uart.parity or "")
        self.stop_place = _FIRST_DATA + uart.bits + bool(uart.parity)
        self.stop_halves = int(2 * uart.stop)
        self._cycles = cycles = uart.clocks_per_bit
        self.unit = _UNITS if uart.tolerance or (not callable(cycles) and cycles % 1) else 1
        self._tolerance = int(uart.tolerance * 2**16)
        self._period = 0 if callable(cycles) else round(cycles * self.unit)
        with blamed_on_the_user(
            f"clocks_per_bit of {line.name} may read only the inputs that constants= holds still"
        ):
            corners = [{n: values[at] for n, values in ports.constants.items()} for at in (0, -1)]
            self.longest_frame = max(self.half_frame(Inputs(each)) for each in corners) * 2

    def period(self, i: Any) -> int:
        """The nominal bit time, in units."""
        if self._period:
            return self._period
        cycles: int = self._cycles(i)  # type: ignore[operator]
        if not isinstance(cycles, int) or not 1 <= cycles <= MOST_CLOCKS_PER_BIT:
            raise ModelFault(
                f"{defined_at(self._cycles)}: clocks_per_bit gave {quoted(cycles)}, "
                f"not an int from 1 to {MOST_CLOCKS_PER_BIT:,}"
            )
        return cycles * self.unit

    def slack(self, i: Any) -> int:
        """How far a bit time may be off, in units."""
        return self.period(i) * self._tolerance >> 16

    def half_frame(self, i: Any) -> int:
        """In cycles, at the fastest rate."""
        halves = 2 * (self.stop_place - 1) + self.stop_halves
        return (self.period(i) - self.slack(i)) * halves // (4 * self.unit)

    def parity_of(self, data: int) -> int:
        assert self.parity
        return data.bit_count() & self.parity[0] ^ self.parity[1]


def _unused(name: str, ports: Ports) -> str:
    return _unused(f"{name}_", ports) if name in ports.inputs or name in ports.outputs else name


class UartInlet(Inlet):
    """After a reset the line idles for a stop bit, which lets a synchroniser settle."""

    def __init__(self, end: Line) -> None:
        super().__init__(end)
        self.line, self.previous = end, {}
        self.place, self.time, self.data, self.error = end.stop_place, 0, 0, 0

    @property
    def is_busy(self) -> bool:
        return self.place > 0

    def drive(self, i: Any, driven: dict[str, int], is_reset: bool) -> None:
        line = self.line
        begins = 0 if self.place else line.valid.read(i)
        levels = -1 << line.stop_place | self.data << _FIRST_DATA | 1 - begins
        if line.parity:
            levels |= line.parity_of(self.data) << line.stop_place - 1
        driven[line.valid.port], driven[line.pin.port] = begins, levels >> self.place & 1

    def tick(self, i: Any, is_offered: bool, is_taken: bool) -> None:
        line, fraction = self.line, self.line.unit - 1
        if is_offered:
            self.place, self.data = _START, line.frame.read(i)
            self.error = _RATE_ERRORS[line.rate.read(i)] if line.rate else 0
            # The sender has its own clock, so take the worse phase: fast edges round down.
            self.time = fraction if self.error < 0 else 0
        if not self.place:
            return
        length = line.period(i) + (line.slack(i) * self.error >> 1)
        is_stop = self.place == line.stop_place
        self.time += line.unit
        if is_stop and self.time >= length * line.stop_halves >> 1:
            self.place = self.time = self.data = self.error = 0
        elif not is_stop and self.time >= length:
            self.place, self.time = self.place + 1, self.time - length & fraction


class UartOutlet(Outlet):
    """Follows a frame from its start bit. Each edge has a window, which the tolerance widens.

    `time` counts from the earliest moment at which the present bit could have begun.
    """

    noun = "frame"

    def __init__(self, end: Line, inlets: int) -> None:
        super().__init__(end, inlets)
        self.line, self.place, self.time, self.level, self.received = end, 0, 0, 1, 0

    @property
    def is_busy(self) -> bool:
        return self.place > 0

    def tick(self, i: Any, o: Any, is_checked: bool, has_model: bool) -> bool:
        line = self.line
        level = line.pin.sample(o) & 1
        if not is_checked:
            return False
        if self.place:
            self._advance(i, o, level)
        if not self.place and not level:
            if not self.board.size:
                o.expect({line.pin.port: 1}, "a frame begins that is not owed")
            self.place, self.time = _START, line.unit - 1
        self.level = level
        return self.is_busy

    def expect_valid(self, o: Any, level: int, message: str) -> None:
        o.expect({self.line.pin.port: 1 - level}, message)

    def _advance(self, i: Any, o: Any, level: int) -> None:
        line, slack = self.line, self.line.slack(i)
        shortest = line.period(i) - slack
        # Windows may not overlap, or an edge could belong to either.
        window = min(2 * slack * self.place + line.unit - 1, max(0, shortest - line.unit))
        self.time += line.unit
        if self.place == line.stop_place:
            if self.time < shortest * line.stop_halves >> 1:
                o.expect({line.pin.port: 1}, "the stop bit is too short")
            else:
                self.place = self.time = 0
        elif self.time < shortest:
            o.expect({line.pin.port: self.level}, "a wrong bit time: the line changes in mid-bit")
        elif level != self.level or self.time >= shortest + window:
            self.place, self.time = self.place + 1, self.time - shortest if line.unit > 1 else 0
            if self.place == line.stop_place:
                self._end_frame(o)
            else:
                self.received = self.received >> 1 | level << line.stop_place - _FIRST_DATA - 1

    def _end_frame(self, o: Any) -> None:
        line = self.line
        o.expect({line.pin.port: 1}, "the stop bit is low")
        if o.cycle_number:
            frame = Payload(data=self.received & line.frame.shape.mask)
            o.log_transaction("{} gives {}", line.name, frame)
            o.deliver(line.names, frame)
        self.board.take(self._expect, self.noun)
        if line.parity:
            data = self.received & line.frame.shape.mask
            assert self.received >> line.bits == line.parity_of(data), (
                f"a wrong parity bit on {line.name}, for {data:#x}"
            )
        self.received = 0

    def _expect(self, result: Any, message: str) -> None:
        frame = self.line.frame
        value, care = result[frame.port]
        assert not (self.received ^ value) & care, (
            f"{message}: {self.line.name} sent {self.received & frame.shape.mask:#x}, "
            f"where {value:#x} was owed"
        )


class PromptOutlet(Outlet):
    """The outlet of a stream with serial inlets. It stalls for at most half a frame of theirs."""

    def __init__(self, end: End, inlets: int, lines: Sequence[Line]) -> None:
        super().__init__(end, inlets)
        self.lines, self.stalls = lines, 0

    def drive(self, i: Any, driven: dict[str, int]) -> None:
        if ready := self.end.ready:
            is_due = self.stalls >= self._longest_stall(i)
            bits = driven.get(ready.port, i[ready.port])
            driven[ready.port] = ready.put(bits, ready.read(i) | is_due)

    def tick(self, i: Any, o: Any, is_checked: bool, has_model: bool) -> bool:
        is_valid = super().tick(i, o, is_checked, has_model)
        is_counted = self.stalls < self._longest_stall(i)
        self.stalls = self.stalls + 1 if self.is_stalled and is_counted else 0
        return is_valid

    def _longest_stall(self, i: Any) -> int:
        limits = [line.half_frame(i) for line in self.lines]
        return min(limits)
