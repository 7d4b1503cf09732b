"""A testbench's clocks and resets: the options that state them, and what a verdict says of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sparring_sim.frontend.clocking import StatedClocks, StatedResets, find_interface, with_resets
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.elaboration.domains import Domains
from sparring_sim.frontend.synthesis import Unsynthesizable, find_domains
from sparring_sim.ir.interface import Events, Interface, Pins, Reset
from sparring_sim.support.errors import InputError

_MOST_CROSSINGS_NAMED = 6


@dataclass(frozen=True)
class Clocking:
    """The options --clock, --reset, --reset-hold and --reset-once. They override a bench's own."""

    clocks: tuple[str, ...] = ()
    resets: tuple[str, ...] = ()
    hold: int | None = None
    once: bool = False

    def options(self) -> list[str]:
        stated = {"--clock": self.clocks, "--reset": self.resets}
        options = [word for key, ports in stated.items() for port in ports for word in (key, port)]
        options += ["--reset-hold", str(self.hold)] if self.hold else []
        return options + ["--reset-once"] * self.once

    def interface(
        self, pins: Pins, events: Events, clock: StatedClocks, reset: StatedResets, is_bench: bool
    ) -> Interface:
        """`clock` and `reset` are the bench's own, and `is_bench` says that it is in Python."""
        if self.clocks:
            clock = None if self.clocks == ("none",) else self.clocks
        if self.resets:
            reset = None if self.resets == ("none",) else list(map(_read_reset, self.resets))
        found = find_interface(
            pins, events, clock, reset, in_python=is_bench and not self.options()
        )
        if (self.hold or self.once) and not found.reset:
            raise InputError("it has no reset to hold or to leave out; name one with --reset PORT")
        found = with_resets(found, hold=self.hold) if self.hold else found
        return with_resets(found, again=False) if self.once else found


def _read_reset(text: str) -> Reset | str:
    if found := re.fullmatch(r"(.+)=([01])", text):
        return Reset(found[1], int(found[2]))
    if "=" in text:
        raise InputError(f"--reset {text}: the level that asserts a reset is 0 or 1")
    return text


def domains_in(design: Design, interface: Interface) -> Domains:
    """There are none to tell apart in a design with one clock, or to find in one with no gates."""
    for unit in (design.unit, design.synthesis_unit) if interface.ticks else ():
        with suppress(Unsynthesizable):
            return find_domains(unit, design.top, design.parameters, interface.clocks)
    return Domains()


def clocking_notes(interface: Interface, *, is_exact: bool) -> Iterator[str]:
    """What was and was not tried. `is_exact` says that the model is reference RTL."""
    if len(names := [reset.name for reset in interface.reset_ports]) > 1:
        yield f"the resets {' and '.join(names)} were asserted together; one alone was not tried"
    if not interface.resets_again:
        inputs = "as in the first cycle" if interface.opens_with_inputs else "idle"
        yield (
            f"the reset came at power-on only, with the other inputs {inputs}; "
            "a reset in mid-run was not tried"
        )
    if late := list(dict.fromkeys(crossing.register for crossing in interface.crossings)):
        more = len(late) - _MOST_CROSSINGS_NAMED
        listed = ", ".join(late[:_MOST_CROSSINGS_NAMED]) + f" and {more} more" * (more > 0)
        yield f"bits could arrive late where they cross between clocks: {listed}"
    elif interface.ticks:
        why = "that is off against a reference" if is_exact else "no crossing register was found"
        yield f"no bit arrived late between the clocks: {why}"
