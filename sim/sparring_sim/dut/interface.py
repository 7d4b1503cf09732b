"""A module as a bench sees it: its clock, its reset, and the rest of its ports."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.dut.ports import Layout, Port, Words
from sparring_sim.support.errors import InputError, unknown


@dataclass(frozen=True)
class Reset:
    """Says what the reset is, where its name does not, or asks for its kind to be checked.

        Bench(design, Model, reset=Reset("clear", active=0, asynchronous=True))

    With `asynchronous=True` the outputs must show the reset at once, and a pulse between two edges
    must be enough. With `False` such a pulse must do nothing. Left out, the kind is not judged.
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
Found = Literal["auto"]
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
        """Not a port: the reset comes and goes before the edge. Only if its kind is judged."""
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
    def renewing(self) -> int:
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

    def renews(self, rows: Words) -> NDArray[np.bool_]:
        """For each row: whether it puts the model back in its reset state."""
        return np.asarray(rows[:, 0] & np.uint64(self.renewing) != 0)

    def __str__(self) -> str:
        if not self.clock:
            return "no clock and no reset"
        if not self.reset:
            return f"clock {self.clock}, no reset"
        kinds = {None: "its kind not judged", True: "asynchronous", False: "synchronous"}
        level = "high" if self.reset.active else "low"
        kind = kinds[self.reset.asynchronous]
        return f"clock {self.clock}, reset {self.reset.name} (active {level}, {kind})"


_CLOCK_WORD = re.compile(r"(i|a|p|h|m|sys)?(clk|clock)(i|in)?|ck")
_RESET_WORD = re.compile(r"(?!preset$)(?:i|a|s|p|h|sys)?(n?)a?(?:rst|reset)([nb]?)(?:i|in)?")
_LOW_WORDS = {"n", "ni", "b", "l", "low", "neg", "bar"}
_PLAIN_WORDS = _LOW_WORDS | set(
    "i in a s m p 0 sys core main wb ap axi axis async sync io".split()  # noqa: SIM905
)
_NOT_A_CLOCK = {"en", "ena", "enable", "sel", "div", "gate", "valid"}


def find_interface(
    pins: Pins,
    events: Events,
    clock: str | Found | None = "auto",
    reset: Reset | str | Found | None = "auto",
) -> Interface:
    if inouts := [name for name, pin in pins.items() if pin.direction == "inout"]:
        raise InputError(f"inout ports are not supported ({', '.join(inouts)}); split each in two")
    inputs = {name: pin.port for name, pin in pins.items() if pin.direction == "input"}
    outputs = tuple(pin.port for pin in pins.values() if pin.direction == "output")
    if not outputs:
        raise InputError("the module has no output, so there is nothing to check")
    bits = [name for name, port in inputs.items() if port.width == 1]
    alone = [edges[0][1] for edges in events if len({name for _, name in edges}) == 1]
    edged = {name: edge for edges in events for edge, name in edges}
    if clock == "auto":
        clock = _find_clock(bits, edged, alone)
    elif clock and clock not in bits:
        raise unknown("1-bit input, given as clock=:", clock, bits)
    others = [name for name in bits if name != clock]
    if more := [n for n in others if n in alone or (n in edged and _words_like(_CLOCK_WORD, n))]:
        raise _several_clocks([*filter(None, [clock]), *more])
    found = _find_reset(others, edged) if reset == "auto" and clock else _stated(reset, others)
    special = {clock, found and found.name}
    data = tuple(port for name, port in inputs.items() if name not in special)
    return Interface(clock or None, found, data, Layout(outputs))


def with_exact_reset(interface: Interface, events: Events) -> Interface:
    """The interface, with its reset checked against the reference that has these events.

    Both sides get the same pulses between edges, so the comparison does not rest on the kind that
    is found here. That only words the diagnosis, and tells the bench's hooks when state is lost.
    """
    if not (reset := interface.reset):
        return interface
    if reset.asynchronous is None:
        has_two_edges = any(len(edges) > 1 for edges in events)
        reset = replace(reset, asynchronous=has_two_edges)
    return replace(interface, reset=reset, exact_reset=True)


def is_reset_name(name: str) -> bool:
    return bool(_words_like(_RESET_WORD, name))


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _words_like(pattern: re.Pattern[str], name: str) -> list[str]:
    return [word for word in _words(name) if pattern.fullmatch(word)]


def _plain(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    """Those that say no more than "clock" or "reset"."""
    return [n for n in names if all(w in _PLAIN_WORDS or pattern.fullmatch(w) for w in _words(n))]


def _find_clock(bits: list[str], edged: Mapping[str, str], alone: list[str]) -> str | None:
    named = [
        name
        for name in bits
        if (_words_like(_CLOCK_WORD, name) or name.lower().endswith("clk"))
        and _NOT_A_CLOCK.isdisjoint(_words(name))
    ]
    unnamed = [name for name in bits if name in edged and not is_reset_name(name)]
    for clocks in (
        _plain(_CLOCK_WORD, named),
        [name for name in bits if name in alone],
        named,
    ):
        if len(clocks) > 1:
            raise _several_clocks(clocks)
        if clocks:
            return clocks[0]
    if len(unnamed) > 1:
        raise InputError(f'which of {", ".join(unnamed)} is the clock? Say clock="{unnamed[0]}"')
    return unnamed[0] if unnamed else None


def _several_clocks(names: list[str]) -> InputError:
    return InputError(
        f"several clocks are not supported ({', '.join(names)}); "
        "check each domain alone, or tie them together in a wrapper"
    )


def _find_reset(bits: list[str], edged: Mapping[str, str]) -> Reset | None:
    named = [name for name in bits if is_reset_name(name)]
    if not named:
        return None
    plain = _plain(_RESET_WORD, named)
    if len(plain) != 1:
        raise InputError(
            f"is {' or '.join(plain or named)} the reset? "
            f'Say reset=Reset("{(plain or named)[0]}"), or reset=None'
        )
    reset = _by_its_name(plain[0])
    if reset.active and edged.get(reset.name) == "neg":
        raise InputError(
            f"{reset.name} is named like an active-high reset, but its falling edge is used. "
            f'Say reset=Reset("{reset.name}", active=0)'
        )
    return reset


def _by_its_name(name: str) -> Reset:
    marks = (_RESET_WORD.fullmatch(word) for word in _words(name))
    is_low = any(mark and any(mark.groups()) for mark in marks) or _LOW_WORDS & {*_words(name)}
    return Reset(name, active=int(not is_low))


def _stated(reset: Reset | str | None, bits: list[str]) -> Reset | None:
    if not reset or reset == "auto":
        return None
    stated = _by_its_name(reset) if isinstance(reset, str) else reset
    if stated.name not in bits:
        raise unknown("1-bit input, given as reset=:", stated.name, bits)
    return stated
