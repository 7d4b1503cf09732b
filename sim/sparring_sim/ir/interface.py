"""A module as a bench sees it: its clocks, its resets, and the rest of its ports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Layout, Port, Words
from sparring_sim.support.errors import InputError

LATE = "late "
"""Begins the name of the input that says which bits of a crossing register arrive late."""
LONGEST_HOLD = 1000
_HOLD_OF_SEVERAL_CLOCKS = 4


@dataclass(frozen=True)
class Reset:
    """Says what a reset is, where its name does not, and how it is driven and checked.

        Bench(design, Model, reset=Reset("clear", active=0, asynchronous=True))

    With `asynchronous=True` the outputs must show the reset at once, and a pulse between two edges
    must be enough. With `False` such a pulse must do nothing. Left out, the kind is not checked.

    The reset is held for at least `hold` edges of every clock: by default 1, or 4 where there are
    several clocks. With `again=False` it comes at power-on only.
    """

    name: str
    active: int = 1
    asynchronous: bool | None = None
    hold: int | None = None
    again: bool = True

    def __post_init__(self) -> None:
        if self.active not in (0, 1):
            raise InputError(f"Reset: active is the level that resets, 0 or 1, not {self.active!r}")
        if self.hold is not None and not (type(self.hold) is int and 0 < self.hold <= LONGEST_HOLD):
            raise InputError(f"Reset: hold is 1 to {LONGEST_HOLD:,} edges, not {self.hold!r}")


@dataclass(frozen=True)
class Crossing:
    """A register that the registers of another clock read."""

    register: str
    bits: int
    """A mask of the bits that they read."""
    source: tuple[str, ...]
    """Its own clock. Behind a multiplexer there are several."""
    destination: tuple[str, ...]
    readers: tuple[str, ...]
    suffix: str = ""
    """Tells apart the parts of one register that have different clocks."""
    is_pointer: bool = False
    """Whether it is a FIFO's pointer, whose bits may be late for two edges in a row."""

    @property
    def port(self) -> Port:
        """Not a pin: a 1 makes that bit arrive late, if it changed in the last cycle."""
        return Port(f"{LATE}{self.register}{self.suffix}", self.bits.bit_length())


class Pin(NamedTuple):
    direction: str
    """One of "input", "output" and "inout"."""
    port: Port


Pins = Mapping[str, Pin]
Events = Sequence[Sequence[tuple[str, str]]]
"""For each clocked block of a design, its edges of inputs, as in ("pos", "clk")."""


@dataclass(frozen=True)
class Interface:
    """With several clocks, a cycle is a step of time in which one or more of them rise."""

    clocks: tuple[str, ...]
    reset_ports: tuple[Reset, ...]
    """They are asserted together."""
    data: tuple[Port, ...]
    """The inputs other than the clocks and the resets."""
    outputs: Layout
    registered: tuple[str, ...] = ()
    """Outputs that depend on no input."""
    both_phases: bool = False
    """Whether every output is also compared while the clock is high."""
    exact_reset: bool = False
    """Whether outputs are compared during a reset even if it is synchronous."""
    random: tuple[str, ...] = ()
    """Those of `data` that are no ports: the agents' own, and last those of the crossings."""
    crossings: tuple[Crossing, ...] = ()
    """The registers whose bits may arrive late."""
    opens_with_inputs: bool = False
    """Whether the opening reset sees the inputs of the first cycle, in place of zeros.

    Zeros might break an assumption, and `$stable` would then hold an input at zero for ever.
    """
    idle_row: int = 0
    """The other inputs during the opening reset, where a serial line is high, for one."""
    stay_idle: tuple[str, ...] = ()
    """The inputs that a protocol keeps at those levels, even if `opens_with_inputs`."""

    @property
    def clock(self) -> str | None:
        """The first clock."""
        return next(iter(self.clocks), None)

    @property
    def reset(self) -> Reset | None:
        """The first reset. Outside the simulators it can stand for them all."""
        return next(iter(self.reset_ports), None)

    @cached_property
    def ticks(self) -> tuple[str, ...]:
        """The clocks that have a bit in a row. A lone clock has none, since it always rises."""
        return self.clocks if len(self.clocks) > 1 else ()

    @cached_property
    def hold(self) -> int:
        """The edges of every clock that a reset lasts at least."""
        usual = _HOLD_OF_SEVERAL_CLOCKS if self.ticks and self.reset else 1
        return max((reset.hold for reset in self.reset_ports if reset.hold), default=usual)

    @cached_property
    def resets_again(self) -> bool:
        return all(reset.again for reset in self.reset_ports)

    @cached_property
    def is_conditioned(self) -> bool:
        """Whether some rows cannot be driven as they are. See `conditioning`."""
        has_several = len(self.clocks) > 1 or len(self.reset_ports) > 1
        return has_several or self.hold > 1 or not self.resets_again

    @property
    def opening(self) -> dict[str, int]:
        """The levels of the opening reset's cycles, in which all clocks rise."""
        levels = {port.name: self.inputs.bits(self.idle_row, port.name) for port in self.driven}
        return levels | {r.name: r.active for r in self.reset_ports} | dict.fromkeys(self.ticks, 1)

    @property
    def live_in_opening(self) -> list[str]:
        """The inputs that already have the first cycle's values during the opening reset."""
        live = self.data if self.opens_with_inputs else ()
        return [port.name for port in live if port.name not in self.stay_idle]

    def with_crossings(self, crossings: Sequence[Crossing]) -> "Interface":
        """The interface with these in place of its own."""
        old, new = [each.port for each in self.crossings], [each.port for each in crossings]
        random = self.random[: len(self.random) - len(old)]
        return replace(
            self,
            data=(*(port for port in self.data if port not in old), *new),
            random=(*random, *(port.name for port in new)),
            crossings=tuple(crossings),
        )

    @property
    def sampled_after(self) -> tuple[str, ...]:
        """The outputs that are also compared right after the edge."""
        return tuple(self.outputs.offsets) if self.both_phases else self.registered

    @property
    def pulse(self) -> str | None:
        """Not a port: the reset comes and goes before the edge. Only if its kind is checked."""
        is_checked = any(reset.asynchronous is not None for reset in self.reset_ports)
        is_too_short = self.is_asynchronous and self.hold > 1
        if not (self.reset and is_checked and self.resets_again) or is_too_short:
            return None
        name = f"{self.reset.name}_pulse"
        while name in self.outputs or any(port.name == name for port in self.data):
            name += "_"
        return name

    @cached_property
    def resets(self) -> tuple[str, ...]:
        """The inputs that stimulus seldom raises: each reset, and then the pulse."""
        return (*(reset.name for reset in self.reset_ports), *filter(None, [self.pulse]))

    @cached_property
    def inputs(self) -> Layout:
        """A row of zeros is idle: 1 asserts a reset whatever its polarity, and stops a clock."""
        return Layout((*map(Port, (*self.resets, *self.ticks)), *self.data))

    @cached_property
    def reset_bit(self) -> int:
        """A row with the bit of every reset."""
        return self.inputs.mask(reset.name for reset in self.reset_ports)

    @cached_property
    def pulse_bit(self) -> int:
        return self.inputs.mask(filter(None, [self.pulse]))

    @cached_property
    def clock_bits(self) -> int:
        return self.inputs.mask(self.ticks)

    @cached_property
    def late_masks(self) -> tuple[tuple[int, int], ...]:
        """For each crossing, the bits of its port in a row, and those of its own clock."""
        mask = self.inputs.mask
        return tuple((mask([each.port.name]), mask(each.source)) for each in self.crossings)

    @cached_property
    def late_bits(self) -> int:
        return sum(late for late, _ in self.late_masks)

    @cached_property
    def inverted(self) -> int:
        """XOR a row with this to get the levels on the pins, and a 1 for each clock that rises."""
        return self.inputs.mask(r.name for r in self.reset_ports if not r.active) | self.clock_bits

    @property
    def is_asynchronous(self) -> bool:
        return any(reset.asynchronous for reset in self.reset_ports)

    @property
    def compares_in_reset(self) -> bool:
        """Whether outputs are compared on a cycle in which the reset is asserted."""
        return self.exact_reset or self.is_asynchronous

    @cached_property
    def resetting(self) -> int:
        """The bits of a row that put the model back in its reset state."""
        return self.reset_bit | (self.pulse_bit if self.is_asynchronous else 0)

    @cached_property
    def driven(self) -> tuple[Port, ...]:
        """Every input pin but the clocks."""
        others = (self.pulse, *self.random, *self.ticks)
        return tuple(port for port in self.inputs if port.name not in others)

    @cached_property
    def pins(self) -> tuple[Pin, ...]:
        """The clocks, the other inputs, then the outputs."""
        inputs = (*map(Port, self.clocks), *self.driven)
        return (
            *(Pin("input", port) for port in inputs if port.name not in self.inouts),
            *(Pin("inout" if p.name in self.inouts else "output", p) for p in self.outputs),
        )

    @cached_property
    def inouts(self) -> tuple[str, ...]:
        """Each is an input, which the outside drives weakly, and an output: the pin's level."""
        return tuple(port.name for port in self.driven if port.name in self.outputs)

    def is_resetting(self, rows: Words) -> NDArray[np.bool_]:
        """For each row: whether it puts the model back in its reset state."""
        return np.asarray(rows[:, 0] & np.uint64(self.resetting) != 0)

    def __str__(self) -> str:
        kinds = {None: "its kind not checked", True: "asynchronous", False: "synchronous"}
        resets = [
            f"{r.name} (active {'high' if r.active else 'low'}, {kinds[r.asynchronous]})"
            for r in self.reset_ports
        ]
        if not (self.clocks or resets):
            return "no clock and no reset"
        held = f", held for {self.hold} edges" * (self.hold > 1)
        return f"{_counted('clock', self.clocks)}, {_counted('reset', resets)}{held}"


def _counted(noun: str, names: Sequence[str]) -> str:
    return f"{noun}{'s' * (len(names) > 1)} {' and '.join(names)}" if names else f"no {noun}"
