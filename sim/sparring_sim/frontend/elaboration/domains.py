"""Which clock each register and port of a netlist belongs to, and which registers cross."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sparring_sim.frontend.elaboration.netlist import Element, Netlist, Write
from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.ir.interface import Crossing
from sparring_sim.ir.late_bits import array_of

Clocks = tuple[str, ...]


class Domains(NamedTuple):
    ports: tuple[tuple[str, Clocks], ...] = ()
    """For an input, the clocks that sample it. For an output, those of the registers behind it."""
    crossings: tuple[Crossing, ...] = ()
    duty_dependent: tuple[str, ...] = ()
    """What crosses between clocks in a way that depends on when one of them falls."""


def domains_of(netlist: Netlist, clocks: Sequence[str]) -> Domains:
    """A word of a memory is no crossing, and nor is a bit that is used as a clock or a reset.

    In a design with a memory, two words of one width that cross in opposite ways are pointers.
    """
    logic, aig = netlist.logic, netlist.logic.aig
    elements = {each.current >> 1: each for each in netlist.elements}
    pins = {logic.inputs[name][0] >> 1: name for name in clocks}
    known: dict[Literal, set[str]] = {}

    def ordered(names: Iterable[str]) -> Clocks:
        return tuple(sorted(set(names), key=clocks.index))

    def control_of(write: Write) -> Literal:
        """A flip-flop's trigger, or a latch's enable."""
        return write.enable if write.trigger is None else netlist.triggers[write.trigger]

    def clocks_of(element: Element) -> set[str]:
        """A gated clock is its input's, and a divided clock is its divider's."""
        if not element.writes:
            return set()
        edge = control_of(element.writes[0])
        if edge not in known:
            cone = aig.cone([edge])
            known[edge] = {pins[node] for node in cone if node in pins}
            known[edge] = known[edge] or behind(cone)
        return known[edge]

    def behind(cone: Iterable[int]) -> set[str]:
        return {name for node in cone if node in elements for name in clocks_of(elements[node])}

    @cache
    def heeds_fall(edge: Literal, is_latch: bool) -> bool:
        """Whether a clock opens this latch, or can raise this trigger by falling."""
        if pins.keys().isdisjoint(cone := aig.cone([edge])):
            return False
        same = {2 * node: 2 * node for node in cone}
        (low,), (high,) = (
            aig.copy(aig, [edge], same | {2 * pin: level for pin in pins})
            for level in (FALSE, TRUE)
        )
        return is_latch or aig.and_(low, high ^ 1) != FALSE

    sampled: dict[tuple[str, Clocks], list[Literal]] = defaultdict(list)
    controls, falling, duty_dependent = list(netlist.triggers), set[str](), list[str]()
    # The monitor of an assertion is no hardware, so nothing crosses into it.
    for element in (each for each in netlist.elements if "sparring_" not in each.name):
        name = array_of(element.name)
        for write in element.writes:
            sampled[name, ordered(clocks_of(element))] += (write.enable, write.data)
            controls += [write.enable] * (write.trigger is None)
            if heeds_fall(control_of(write), write.trigger is None):
                falling.add(name)
    control_nodes = set(aig.cone(controls))
    samplers: dict[int, set[str]] = defaultdict(set)
    found: dict[tuple[str, Clocks], list[tuple[int, str, set[str]]]] = defaultdict(list)
    for (reader, its_clocks), roots in sampled.items():
        for node in (node for node in aig.cone(roots) if not aig.gates[node]):
            samplers[node].update(its_clocks)
            source = elements.get(node)
            if node in pins and set(its_clocks) - {pins[node]}:
                duty_dependent.append(pins[node])
            elif source and falling & {reader, array_of(source.name)}:
                crosses = clocks_of(source) and set(its_clocks) - clocks_of(source)
                duty_dependent += [array_of(source.name)] * bool(crosses)
            if not source or node in control_nodes or not clocks_of(source):
                continue
            if array_of(source.name) in netlist.addressed:
                continue
            if others := set(its_clocks) - clocks_of(source):
                found[source.name, ordered(clocks_of(source))].append((source.bit, reader, others))
    crossings: list[Crossing] = []
    for (name, source_clocks), uses in sorted(found.items()):
        is_taken = any(each.register == name for each in crossings)
        crossings.append(
            Crossing(
                name,
                sum({1 << bit for bit, _, _ in uses}),
                source_clocks,
                ordered(clock for _, _, others in uses for clock in others),
                tuple(dict.fromkeys(reader for _, reader, _ in uses)),
                f" of {' '.join(source_clocks)}" * is_taken,
            )
        )
    ways = {(each.source, each.destination, each.bits) for each in crossings}
    for number, each in enumerate(crossings if netlist.addressed else ()):
        is_mutual = (each.destination, each.source, each.bits) in ways
        crossings[number] = replace(each, is_pointer=is_mutual and each.bits.bit_count() > 1)
    inputs = {n: {c for bit in w for c in samplers[bit >> 1]} for n, w in logic.inputs.items()}
    outputs = {n: behind(aig.cone(word)) for n, word in logic.outputs.items() if n[0] != "@"}
    ports = tuple((name, ordered(its)) for name, its in (inputs | outputs).items() if its)
    return Domains(ports, tuple(crossings), tuple(dict.fromkeys(duty_dependent)))
