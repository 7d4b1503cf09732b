"""Finding a module's clock and reset, from the names of its ports and the edges that it uses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from sparring_sim.ir.interface import Events, Interface, Pins, Reset
from sparring_sim.ir.ports import Layout
from sparring_sim.support.errors import InputError, unknown

Found = Literal["auto"]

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
