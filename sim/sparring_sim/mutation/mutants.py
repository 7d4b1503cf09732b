"""One-bit faults: which there are, which a seed draws, and the design with them planted."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.frontend.elaboration.netlist import Netlist
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal
from sparring_sim.ir.ports import Port
from sparring_sim.mutation.sites import Bus, Site

SELECTOR = Port("@mutant", 12)
"""An input that switches on the mutant of that number, from 1; 0 is the design as it is."""


@dataclass(frozen=True)
class Mutant:
    """Its site is inverted; or is stuck at `level`; or is inverted while `other` is at `level`."""

    site: Site
    level: int | None = None
    other: Site | None = None

    def __str__(self) -> str:
        site = self.site
        what = f"bit {site.bit} of {site.bus.title}" if site.bus.width > 1 else site.bus.title
        if self.other:
            effect = f"inverted while bit {self.other.bit} is {self.level}"
        else:
            effect = "inverted" if self.level is None else f"stuck at {self.level}"
        is_onward = site.leads_to and not site.bus.is_named
        return f"{what} {effect}" + (f", on the way to {site.leads_to}" if is_onward else "")

    def value(self, aig: Aig, right: Literal, made: Sequence[Literal]) -> Literal:
        """What its site shows in place of `right`. `made` has a literal for each earlier node."""
        if self.other:
            return aig.xor(right, made[self.other.node] ^ (self.level == 0))
        return right ^ 1 if self.level is None else self.level


def shuffled(sites: Sequence[Site], rng: random.Random) -> list[Mutant]:
    """Every fault once. The lines take turns, so that a wide datapath crowds nothing out."""
    earlier: dict[Bus, list[Site]] = {}
    by_line: dict[int | None, list[Mutant]] = {}
    for site in sites:
        # Only a bit that was built before it, so that no loop is made.
        others = earlier.setdefault(site.bus, [])
        by_line.setdefault(site.bus.line, []).extend(_faults(site, others, rng))
        others += [site] * (site.constant is None)
    lines = list(by_line.values())
    rng.shuffle(lines)
    for faults in lines:
        rng.shuffle(faults)
    return [mutant for turn in zip_longest(*lines) for mutant in turn if mutant]


def _faults(site: Site, others: Sequence[Site], rng: random.Random) -> Iterator[Mutant]:
    yield Mutant(site)
    for level in (FALSE, TRUE) if site.constant is None else ():
        yield Mutant(site, level)
        if others:
            yield Mutant(site, level, rng.choice(others))


def planted(marked: Netlist, mutant: Mutant | None) -> Netlist:
    """Its elements and free values are the marked netlist's, in the same order."""
    return _rebuilt(marked, [mutant] if mutant else [], lambda *_: TRUE)


def switchable(marked: Netlist, mutants: Sequence[Mutant]) -> Netlist:
    """The design with all these faults, and SELECTOR as one more input to choose among them."""

    def is_on(circuit: Circuit, number: int) -> Literal:
        if SELECTOR.name not in circuit.inputs:
            circuit.inputs[SELECTOR.name] = circuit.aig.word(SELECTOR.width)
        wanted = arithmetic.literals(number, SELECTOR.width)
        return arithmetic.equal(circuit.aig, circuit.inputs[SELECTOR.name], wanted)

    return _rebuilt(marked, mutants, is_on)


def _rebuilt(
    netlist: Netlist, mutants: Sequence[Mutant], is_on: Callable[[Circuit, int], Literal]
) -> Netlist:
    marked, circuit, made = netlist.logic, Circuit(), [FALSE]
    aig = circuit.aig
    faults: dict[int, list[tuple[Mutant, Literal]]] = {}
    for number, mutant in enumerate(mutants, start=1):
        faults.setdefault(mutant.site.node, []).append((mutant, is_on(circuit, number)))

    def new(literal: Literal) -> Literal:
        return made[literal >> 1] ^ literal & 1

    for node, gate in enumerate(marked.aig.gates[1:], start=1):
        value = right = aig.like(gate, new(gate[0]), new(gate[1])) if gate else aig.variable()
        for mutant, switch in faults.get(node, ()):
            value = aig.mux(switch, mutant.value(aig, right, made), value)
        made.append(value)
    inputs = {name: [*map(new, word)] for name, word in marked.inputs.items()}
    circuit.inputs = {**inputs, **circuit.inputs}
    circuit.free = [*map(new, marked.free)]
    circuit.outputs = {name: [*map(new, word)] for name, word in marked.outputs.items()}
    return netlist.mapped(circuit, new)
