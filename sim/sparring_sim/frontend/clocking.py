"""Finding a module's clocks and resets, from the names of its ports and the edges that it uses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sparring_sim.ir.interface import Events, Interface, Pins, Reset
from sparring_sim.ir.ports import Layout
from sparring_sim.support.errors import InputError, quoted, unknown

StatedClocks = str | Sequence[str] | None
StatedResets = Reset | str | Sequence[Reset | str] | None
"""In either, "auto" has them found and None means that there is none."""

_CLOCK_WORD = re.compile(r"(i|a|p|h|m|sys)?(clk|clock)(i|in)?|ck")
_RESET_WORD = re.compile(r"(?!preset$)(?:i|a|s|p|h|sys)?(n?)a?(?:rst|reset)([nb]?)(?:i|in)?")
_JOINED_RESET = re.compile(r"(?!.*(?:first|burst|worst|preset)$)([a-z]+?)(?:rst|reset)([nb]?)")
"""A word with its prefix run into it, as in `wrst_n`."""
_LOW_WORDS = {"n", "ni", "b", "l", "low", "neg", "bar"}
_PLAIN_WORDS = _LOW_WORDS | set(
    "i in a s m p 0 sys core main wb ap axi axis async sync io".split()  # noqa: SIM905
)
_NOT_A_CLOCK = set(
    "en ena enb enable ce dis disable sel select mode pol inv div gate valid "  # noqa: SIM905
    "on off ok req run stop halt".split()
)


def find_interface(
    pins: Pins,
    events: Events,
    clock: StatedClocks = "auto",
    reset: StatedResets = "auto",
    *,
    in_python: bool = True,
) -> Interface:
    """`in_python` says whether an error gives its cure as an argument of Bench, or as an option."""
    inputs = {name: pin.port for name, pin in pins.items() if pin.direction != "output"}
    outputs = tuple(pin.port for pin in pins.values() if pin.direction != "input")
    if not outputs:
        raise InputError("the module has no output, so there is nothing to check")
    bits = [name for name, port in inputs.items() if port.width == 1 and port not in outputs]
    clocks = _find_clocks(bits, events, in_python) if clock == "auto" else _listed(clock)
    _check_stated("clock", clocks, bits, in_python)
    others = [name for name in bits if name not in clocks]
    if reset == "auto":
        resets = _find_resets(others, clocks, events, in_python) if clocks else []
    else:
        resets = [r if isinstance(r, Reset) else _by_its_name(r, clocks) for r in _listed(reset)]
    names = [each.name for each in resets]
    _check_stated("reset", names, others, in_python)
    if more := [name for name in _edge_clocks(others, events) if name not in names]:
        cure = _cure("clock", [*clocks, *more], in_python)
        raise InputError(f"registers are clocked by {' and '.join(more)} too. Say {cure}")
    data = tuple(port for name, port in inputs.items() if name not in (*clocks, *names))
    return Interface(tuple(clocks), tuple(resets), data, Layout(outputs))


def with_resets(interface: Interface, **changes: Any) -> Interface:
    """The interface, with these fields of every Reset replaced."""
    resets = tuple(replace(reset, **changes) for reset in interface.reset_ports)
    return replace(interface, reset_ports=resets)


def with_exact_reset(interface: Interface, events: Events) -> Interface:
    """The interface, with its resets checked against the reference that has these events.

    Both sides get the same pulses between edges, so the comparison does not rest on the kind that
    is found here. That only words the diagnosis, and tells the bench's hooks when state is lost.
    """
    if not interface.reset:
        return interface
    names = {reset.name for reset in interface.reset_ports}

    def is_asynchronous(reset: Reset) -> bool:
        if reset.asynchronous is not None:
            return reset.asynchronous
        blocks = ({name for _, name in edges} for edges in events if len(edges) > 1)
        return any(reset.name in edged or not edged & names for edged in blocks)

    resets = tuple(replace(r, asynchronous=is_asynchronous(r)) for r in interface.reset_ports)
    return replace(interface, reset_ports=resets, exact_reset=True)


def is_reset_name(name: str) -> bool:
    return bool(_words_like(_RESET_WORD, name) or _words_like(_JOINED_RESET, name))


def nearest_clock(port: str, clocks: Sequence[str]) -> str | None:
    """The one clock that is named most like the port, as `m_clk` is like `m_axis_tvalid`."""
    shared = {clock: len(_domain_words([clock]) & {*_words(port)}) for clock in clocks}
    best = [clock for clock in clocks if shared[clock] == max(shared.values())]
    return best[0] if len(best) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _words_like(pattern: re.Pattern[str], name: str) -> list[str]:
    return [word for word in _words(name) if pattern.fullmatch(word)]


def _plain(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    """The names that say no more than "clock" or "reset"."""
    return [n for n in names if all(w in _PLAIN_WORDS or pattern.fullmatch(w) for w in _words(n))]


def _listed(stated: Any) -> list[Any]:
    return list(stated) if isinstance(stated, list | tuple) else [stated] if stated else []


def _cure(kind: str, names: Sequence[str], in_python: bool) -> str:
    """How to state these clocks or resets. A name may end in `=0`."""
    if not in_python:
        return " ".join(f"--{kind} {name}" for name in names or ["none"])
    spelt = [
        f'Reset("{name.removesuffix("=0")}"{", active=0" * name.endswith("=0")})'
        if kind == "reset"
        else f'"{name}"'
        for name in names
    ]
    listed = ", ".join(spelt) or "None"
    return f"{kind}=[{listed}]" if len(spelt) > 1 else f"{kind}={listed}"


def _check_stated(kind: str, names: Sequence[object], bits: list[str], in_python: bool) -> None:
    option = f"{kind}=" if in_python else f"--{kind}"
    for name in names:
        if name not in bits:
            raise unknown(f"1-bit input, given as {option}:", str(name), bits)
        if names.count(name) > 1:
            raise InputError(f"{option} names {name} twice")


def is_clock_name(name: str) -> bool:
    is_named = _words_like(_CLOCK_WORD, name) or name.lower().endswith("clk")
    return bool(is_named) and _NOT_A_CLOCK.isdisjoint(_words(name))


def _edge_clocks(bits: list[str], events: Events) -> list[str]:
    """The inputs that surely clock a block: its only edge, or one that is named as a clock."""
    blocks = [{name for _, name in edges} for edges in events]
    return [
        name
        for name in bits
        if ({name} in blocks and not is_reset_name(name))
        or (is_clock_name(name) and any(name in block for block in blocks))
    ]


def _find_clocks(bits: list[str], events: Events, in_python: bool) -> list[str]:
    named = list(filter(is_clock_name, bits))
    plain, found = _plain(_CLOCK_WORD, named), set(_edge_clocks(bits, events))
    # Beside a `clk`, an `s_clk` that clocks nothing is data, as an SPI target's is.
    found.update(plain if len(plain) == 1 else () if found else plain or named)
    for edges in sorted(events, key=len):
        left = [name for name in dict.fromkeys(n for _, n in edges) if not is_reset_name(name)]
        if all(left) and found.isdisjoint(left):
            if len(left) > 1 and not found:
                cure = _cure("clock", left[:1], in_python)
                raise InputError(f"which of {', '.join(left)} is the clock? Say {cure}")
            found.update(left if len(left) == 1 else ())
    edged = {name for edges in events for _, name in edges if name and not is_reset_name(name)}
    return [name for name in bits if name in (found or edged)]


def _domain_words(clocks: Iterable[str]) -> set[str]:
    """What tells the clocks apart: `wr` of `wr_clk`, `b` of `clk_b`, and `w` of `wclk`."""
    words = (re.sub("clk|clock", "", word) for clock in clocks for word in _words(clock))
    return set(filter(None, words))


def _find_resets(
    bits: list[str], clocks: Sequence[str], events: Events, in_python: bool
) -> list[Reset]:
    domains, has_several = _domain_words(clocks), len(clocks) > 1

    def is_reset_word(word: str) -> bool:
        joined = _JOINED_RESET.fullmatch(word)
        return bool(
            _RESET_WORD.fullmatch(word) or (joined and (has_several or joined[1] in domains))
        )

    def is_prefixed(name: str) -> bool:
        """`rx_reset` is a reset, and `reset_count` may be a command."""
        words = _words(name)
        after = words[next(n for n, word in enumerate(words) if is_reset_word(word)) + 1 :]
        return all(word in _PLAIN_WORDS | domains or word.isdecimal() for word in after)

    named = [name for name in bits if any(map(is_reset_word, _words(name)))]
    # Beside a plain `rst` on one clock, `fifo_rst` is an input whose effect the model describes.
    names = ([] if has_several else _plain(_RESET_WORD, named)) or [*filter(is_prefixed, named)]
    if named and not names:
        cures = (_cure("reset", each, in_python) for each in (named[:1], []))
        raise InputError(f"is {' or '.join(named)} the reset? Say {', or '.join(cures)}")
    resets = [_by_its_name(name, clocks) for name in names]
    falling = {name for edges in events for edge, name in edges if edge == "neg"}
    if odd := [reset.name for reset in resets if reset.active and reset.name in falling]:
        meant = [r.name + "=0" * (r.name in odd or not r.active) for r in resets]
        raise InputError(
            f"{odd[0]} is named like an active-high reset, but its falling edge is used. "
            f"Say {_cure('reset', meant, in_python)}"
        )
    return resets


def _by_its_name(name: object, clocks: Sequence[str]) -> Reset:
    """Beside `clk_a` and `clk_b`, the `b` of `rst_b` names a clock and not a polarity."""
    if not isinstance(name, str):
        raise InputError(f"reset= takes a port's name, a Reset or a list, not {quoted(name)}")
    domains = _domain_words(clocks) if len(clocks) > 1 else set()
    marks = set(_words(name))
    for word in _words(name):
        if found := _RESET_WORD.fullmatch(word):
            marks.update(found.groups())
        elif found := _JOINED_RESET.fullmatch(word):
            marks.add(found[2])
    return Reset(name, active=int(_LOW_WORDS.isdisjoint(marks - (domains - {"n"}))))
