"""Proving that two designs show the same at their ports, for ever, whatever the inputs.

Induction needs to know more than that the ports agreed so far. It gets the reference's
invariants, and a guess for each register that the other design's register of that name equals it,
or is paired with it. All are proven along with the ports; a guess that cannot be is dropped, and
the proof is tried again.
"""

import time
from collections.abc import Mapping, Sequence
from enum import Enum

from sparring_sim.formal.bench import Bench
from sparring_sim.formal.netlist import Netlist
from sparring_sim.ports import Module

Pairings = Mapping[str, Sequence[tuple[int, int]]]
"""For registers that are not equal: the reference's and the other's values that go together."""

_PORTS = "the_ports_agree"
_INTO_ARITHMETIC = ("price", "discount_mult")


class Likeness(Enum):
    EQUIVALENT = "equivalent at the ports"
    NOT_INDUCTIVE = "the ports differ from some state that the invariants allow"
    TIMED_OUT = "undecided in the time allowed"
    UNMODELLED = "a register has a clock or a reset of its own"


def compare(
    module: Module, reference: Netlist, other: Netlist, seconds: float, paired: Pairings
) -> Likeness:
    """Only EQUIVALENT is a proof; the others say why there is none."""
    if any(design.off_clock() or design.off_reset() for design in (reference, other)):
        return Likeness.UNMODELLED
    deadline = time.monotonic() + seconds
    twins = _twins(reference, other)
    dropped: set[str] = set()
    while True:
        left = {label: name for label, name in twins.items() if label not in dropped}
        bench = _miter(module, reference, other, left, paired)
        labels = [label for label in bench.labels("assert") if label not in dropped]
        outcome = bench.run(labels, mode="prove", seconds=deadline - time.monotonic())
        if outcome.passed:
            return Likeness.EQUIVALENT
        if not (wrong_guesses := outcome.hit.keys() - {_PORTS}):
            return Likeness.NOT_INDUCTIVE if outcome.hit else Likeness.TIMED_OUT
        dropped |= wrong_guesses


def _twins(reference: Netlist, other: Netlist) -> dict[str, str]:
    """A label for each signal that both designs name alike and that may well be equal."""
    ours, theirs = reference.signals, other.signals
    names = [*reference.registers(), *(name for name in ours if name.endswith(_INTO_ARITHMETIC))]
    distinct = {
        (ours[name], theirs[name]): name
        for name in names
        if name not in reference.ports or reference.ports[name][0] == "output"
        if len(theirs.get(name, ())) == len(ours[name])
    }
    return {f"same_{number}": name for number, name in enumerate(distinct.values())}


def _miter(
    module: Module, reference: Netlist, other: Netlist, twins: dict[str, str], paired: Pairings
) -> Bench:
    """`other` reads the reference's signal wherever its own is asserted to be equal.

    That changes nothing until the first assertion fails, and lets Yosys merge the logic that the
    two have in common, which the solver would otherwise have to prove alike.
    """
    outputs = [port.name for port in module.outputs]
    shared = {f"shared_{label}": name for label, name in twins.items() if name not in paired}
    connections = [
        *(f".{name}(other_{name})" for name in outputs),
        *(f".{port}(\\dut.{name} )" for port, name in shared.items()),
    ]
    signals = reference.signals
    lines = [
        f'`include "{module.name}_invariants.svh"',
        *(f"wire [{port.width - 1}:0] other_{port.name};" for port in module.outputs),
        *(
            f"(* hierconn *) wire [{len(signals[name]) - 1}:0] \\dut.{name} , \\other.{name} ;"
            for name in twins.values()
        ),
        f"candidate other ({', '.join(connections)}, .*);",
        *(f"always @* {label}: assert ({_guess(name, paired)});" for label, name in twins.items()),
        f"always @* {_PORTS}: assert ({_joined(outputs, '')} == {_joined(outputs, 'other_')});",
    ]
    return Bench(module, reference, "\n".join(lines), {"candidate": other.reading_from(shared)})


def _guess(name: str, paired: Pairings) -> str:
    ours, theirs = f"\\dut.{name} ", f"\\other.{name} "
    if name not in paired:
        return f"{ours} == {theirs}"
    return " || ".join(f"{ours} == {our} && {theirs} == {their}" for our, their in paired[name])


def _joined(names: Sequence[str], prefix: str) -> str:
    return "{" + ", ".join(prefix + name for name in names) + "}"
