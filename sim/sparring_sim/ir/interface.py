"""A module as a bench sees it: its clock, its reset, and the rest of its ports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Layout, Port, Words
from sparring_sim.support.errors import InputError


@dataclass(frozen=True)
class Reset:
    """Says what the reset is, where its name does not, or asks for its kind to be checked.

        Bench(design, Model, reset=Reset("clear", active=0, asynchronous=True))

    With `asynchronous=True` the outputs must show the reset at once, and a pulse between two edges
    must be enough. With `False` such a pulse must do nothing. Left out, the kind is not checked.
    """

    name: str
    active: int = 1
    asynchronous: bool | None = None

    def __post_init__(self) -> None:
        if self.active not in (0, 1):
            raise InputError(f"Reset: active is the level that resets, 0 or 1, not {self.active!r}")


class Pin(NamedTuple):
    direction: str
    """One of "input", "output" and "inout"."""
    port: Port


Pins = Mapping[str, Pin]
Events = Sequence[Sequence[tuple[str, str]]]
"""For each clocked block of a design, its edges of inputs, as in ("pos", "clk")."""


@dataclass(frozen=True)
class Interface:
    clock: str | None
    reset: Reset | None
    data: tuple[Port, ...]
    """The inputs other than the clock and the reset."""
    outputs: Layout
    registered: tuple[str, ...] = ()
    """Outputs that depend on no input."""
    both_phases: bool = False
    """Whether every output is also compared while the clock is high."""
    exact_reset: bool = False
    """Whether outputs are compared during a reset even if it is synchronous."""
    random: tuple[str, ...] = ()
    """Those of `data` that are no ports, and that only agents see."""

    @property
    def clocks(self) -> tuple[str, ...]:
        return (self.clock,) if self.clock else ()

    @property
    def sampled_after(self) -> tuple[str, ...]:
        """The outputs that are also compared right after the edge."""
        return tuple(self.outputs.offsets) if self.both_phases else self.registered

    @property
    def pulse(self) -> str | None:
        """Not a port: the reset comes and goes before the edge. Only if its kind is checked."""
        if not self.reset or self.reset.asynchronous is None:
            return None
        name = f"{self.reset.name}_pulse"
        while name in self.outputs or any(port.name == name for port in self.data):
            name += "_"
        return name

    @cached_property
    def resets(self) -> tuple[str, ...]:
        return (self.reset.name, *filter(None, [self.pulse])) if self.reset else ()

    @cached_property
    def inputs(self) -> Layout:
        """In a row, 1 asserts the reset whatever its polarity, so a row of zeros is idle."""
        return Layout((*map(Port, self.resets), *self.data))

    @cached_property
    def reset_bit(self) -> int:
        return self.inputs.mask(self.resets[:1])

    @cached_property
    def pulse_bit(self) -> int:
        return self.inputs.mask(self.resets[1:])

    @cached_property
    def inverted(self) -> int:
        """XOR a row with this to get the levels on the pins."""
        return self.reset_bit if self.reset and not self.reset.active else 0

    @property
    def is_asynchronous(self) -> bool:
        return bool(self.reset and self.reset.asynchronous)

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
        """Every input pin but the clock."""
        return tuple(port for port in self.inputs if port.name not in (self.pulse, *self.random))

    @cached_property
    def pins(self) -> tuple[Pin, ...]:
        """The clock, the other inputs, then the outputs."""
        clock = [Port(self.clock)] if self.clock else []
        inputs = (Pin("input", port) for port in (*clock, *self.driven))
        return (*inputs, *(Pin("output", port) for port in self.outputs))

    def is_resetting(self, rows: Words) -> NDArray[np.bool_]:
        """For each row: whether it puts the model back in its reset state."""
        return np.asarray(rows[:, 0] & np.uint64(self.resetting) != 0)

    def __str__(self) -> str:
        if not self.clock:
            return "no clock and no reset"
        if not self.reset:
            return f"clock {self.clock}, no reset"
        kinds = {None: "its kind not checked", True: "asynchronous", False: "synchronous"}
        level = "high" if self.reset.active else "low"
        kind = kinds[self.reset.asynchronous]
        return f"clock {self.clock}, reset {self.reset.name} (active {level}, {kind})"
