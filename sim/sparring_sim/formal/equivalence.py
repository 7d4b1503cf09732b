"""Proving that two designs show the same at their ports, for ever, whatever the inputs.

Induction needs to know more than that the ports agreed so far. It gets the reference's
invariants, and a guess for each register that the other design's register of that name equals it,
or is paired with it. All are proven along with the ports; a guess that cannot be is dropped, and
the proof is tried again.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    miter = _Miter(other)
    for label, name in twins.items():
        if name in paired:
            miter.pair(label, name, paired[name])
        elif name.endswith("price") and other.acts_only_through(
            name, name.replace("price", "cost")
        ):
            miter.share_price(label, name.removesuffix("price"))
        else:
            miter.share(label, name)
    candidate = other.reading_from({f"shared_{n}": name for n, name in enumerate(miter.fed)})
    return Bench(module, reference, miter.verilog(module), {"candidate": candidate})


@dataclass
class _Miter:
    """The Verilog that sets `other` beside `dut`."""

    other: Netlist
    lines: list[str] = field(default_factory=list)
    fed: dict[str, str] = field(default_factory=dict)
    """A signal of `other`, to what its logic reads in place of it."""

    def pair(self, label: str, name: str, pairs: Sequence[tuple[int, int]]) -> None:
        ours, theirs = self._probes(name)
        self._assert(label, " || ".join(f"{ours} == {a} && {theirs} == {b}" for a, b in pairs))

    def share(self, label: str, name: str) -> None:
        """Assert that a signal is equal, and let `other` read the reference's.

        That changes nothing until the assertion fails, and lets Yosys merge the logic that the
        two have in common, which the solver would otherwise have to prove alike.
        """
        ours, theirs = self._probes(name)
        self._assert(label, f"{ours} == {theirs}")
        self.fed[name] = ours

    def share_price(self, label: str, shop: str) -> None:
        """Like `share`, but an invalid item may have any price, and then any cost at all."""
        ours, theirs = self._probes(f"{shop}price")
        item, _ = self._probes(f"{shop}action_number")
        _, cost = self._probes(f"{shop}cost")
        self._assert(label, f"{ours} == {theirs} || {item} > 4")
        self.lines.append(f"(* anyseq *) wire {self._range(f'{shop}cost')} {label}_cost;")
        self.fed[f"{shop}price"] = ours
        self.fed[f"{shop}cost"] = f"{ours} == {theirs} ? {cost} : {label}_cost"

    def verilog(self, module: Module) -> str:
        outputs = [port.name for port in module.outputs]
        connections = [
            *(f".{name}(other_{name})" for name in outputs),
            *(f".shared_{number}({value})" for number, value in enumerate(self.fed.values())),
        ]
        agree = " && ".join(f"{name} == other_{name}" for name in outputs)
        return "\n".join(
            [
                f'`include "{module.name}_invariants.svh"',
                *(f"wire [{port.width - 1}:0] other_{port.name};" for port in module.outputs),
                *self.lines,
                f"candidate other ({', '.join(connections)}, .*);",
                f"always @* {_PORTS}: assert ({agree});",
            ]
        )

    def _probes(self, name: str) -> tuple[str, str]:
        ours, theirs = f"\\dut.{name} ", f"\\other.{name} "
        self.lines.append(f"(* hierconn *) wire {self._range(name)} {ours}, {theirs};")
        return ours, theirs

    def _range(self, name: str) -> str:
        return f"[{len(self.other.signals[name]) - 1}:0]"

    def _assert(self, label: str, condition: str) -> None:
        self.lines.append(f"always @* {label}: assert ({condition});")
