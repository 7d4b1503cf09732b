"""What the reference simulators should have seen happen before a proof is believed.

A proof is about gates. If Yosys or the tracer misread the source behind some rare input, only a
replay of that input on Icarus and CPython can show it. So each rare event becomes a target: one
bit of a circuit, high on a cycle in which the event happens.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from itertools import groupby

from sparring_sim.formal.engine.problem import ASSUME, GOALS, lenient
from sparring_sim.ir.aig import FALSE, TRUE, AddressBit, At, Circuit, Literal, Register
from sparring_sim.ir.assertions import ASSERTION, LEGAL, possibly_legal
from sparring_sim.ir.conditioning import conditioned_circuit
from sparring_sim.ir.miter import BRANCHES, checked_now, miter, reset_literals
from sparring_sim.ir.ports import Port
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.wiring import embed, with_inputs, with_unknowns
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.testbench.circuits import Circuits
from sparring_sim.testbench.testbench import Testbench

_FEWEST_TERMS = 10
"""The size of a conjunction that random inputs will seldom make true."""
_CONDITIONS = "@conditions"


class Event(Enum):
    """Each value is how a report names it."""

    COMPARED = "{} being compared"
    RISES = "{} rising"
    FALLS = "{} falling"
    UNDEFINED = "{} being left undefined"
    FLOATS = "{} floating"
    BRANCH = "branches of {}"
    CONDITION = "wide comparisons in {}"


@dataclass(frozen=True)
class Target:
    event: Event
    subject: Port | str
    """An output, or the side whose source holds the branch."""
    bit: int = 0


def targets_of(bench: Testbench, circuits: Circuits) -> tuple[Circuit, list[Target]]:
    """A circuit with no free value whose GOALS are the targets, and what each of them means.

    A cycle that `assume` forbids changes nothing in it. Outputs are taken from the model, which
    the proof has shown the design to equal wherever it is compared.
    """
    assert circuits.model is not None
    whole = with_inputs(bench.interface.inputs.ports)
    inputs = dict(whole.inputs)
    if bench.golden.plan:
        # Agents react to the design, and the proof holds for every X, so any value will do here.
        loop = miter(circuits.views[:1], circuits.model, bench.interface)
        loop.registers = [replace(each, initial=each.initial or 0) for each in loop.registers]
        state = {each.current: whole.aig.variable() for each in loop.registers}
        model = embed(whole, loop, inputs, state=state | dict.fromkeys(loop.free, TRUE))
        inputs = {name: model[Role.DRIVEN.of(name)] for name in circuits.model.inputs}
    else:
        model = embed(whole, circuits.model, inputs)
    found = list(_of_outputs(whole, model, bench))
    sides = {"the design": circuits.views[0]}
    if reference := bench.reference:
        sides["the reference"] = gates_of(reference, reference.unit, bench.interface)
    else:
        kinds = (Role.MODEL, Role.CARE, Role.DRIVE, *[Flag.RAISES] * bool(bench.golden.plan))
        values = (name for name in circuits.model.outputs if name.startswith(kinds))
        sides["the model"] = circuits.model.keeping(values)
    for side, gates in sides.items():
        branches = list(gates.outputs.get(BRANCHES, []))
        if side == "the reference":  # the proof covers only the design's assertions
            branches += gates.outputs[ASSERTION]
        rare = {BRANCHES: branches, _CONDITIONS: _wide_conjunctions(gates)}
        # An event that needs a particular value of X cannot be replayed, so it does not count.
        certain = with_unknowns(replace(gates, outputs={**rare}).keeping(rare))
        bits = embed(whole, certain, inputs, f"{side}.")
        found += [(Target(Event.BRANCH, side), bit) for bit in bits[BRANCHES]]
        found += [(Target(Event.CONDITION, side), bit) for bit in bits[_CONDITIONS]]
    legal = list(model.get(ASSUME, ()))
    if LEGAL in circuits.views[0].outputs:
        legal += embed(whole, possibly_legal(circuits.views[0]), inputs, "assumptions.")[LEGAL]
    whole.outputs = {ASSUME: [whole.aig.all(legal)], GOALS: [bit for _, bit in found]}
    return lenient(conditioned_circuit(bench.interface, whole)), [target for target, _ in found]


def described(targets: Iterable[Target], wording: str | None = None) -> list[str]:
    """Phrases such as "count[31:13] rising" and "branches of the design (2)", or in `wording`."""
    groups: dict[tuple[Event, Port | str], list[int]] = {}
    for target in targets:
        groups.setdefault((target.event, target.subject), []).append(target.bit)
    return [
        f"{event.value.format(subject)} ({len(bits)})"
        if isinstance(subject, str)
        else (wording or event.value).format(_bits_named(subject, bits))
        for (event, subject), bits in groups.items()
    ]


def _bits_named(port: Port, bits: list[int]) -> str:
    """Such as "count[7:4,0]", counting from the least significant bit as 0."""
    if len(bits) == port.width:
        return port.name
    ranks = enumerate(sorted(bits, reverse=True))
    runs = ([bit for _, bit in run] for _, run in groupby(ranks, key=sum))
    spans = (f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{port.name}[{','.join(spans)}]"


def _of_outputs(
    whole: Circuit, model: dict[str, list[Literal]], bench: Testbench
) -> Iterator[tuple[Target, Literal]]:
    """A change that a reset makes does not count, or it would stand in for the logic's own."""
    aig, interface = whole.aig, bench.interface
    running = aig.any(reset_literals(whole, interface)) ^ 1
    for port in interface.outputs:
        if port.name in bench.unchecked:
            continue
        values, cares = model[Role.MODEL.of(port.name)], model[Role.CARE.of(port.name)]
        floats = model.get(Role.FLOATS.of(port.name), [FALSE] * port.width)
        for bit, (value, care, is_z) in enumerate(zip(values, cares, floats, strict=True)):
            is_compared = aig.or_(care, is_z)
            yield Target(Event.COMPARED, port, bit), aig.and_(running, is_compared)
            yield Target(Event.FLOATS, port, bit), is_z
            is_undefined = aig.and_(checked_now(whole, interface), is_compared ^ 1)
            yield Target(Event.UNDEFINED, port, bit), is_undefined
            for event, level in ((Event.RISES, value), (Event.FALLS, value ^ 1)):
                was_opposite = aig.variable()
                following = aig.and_(running, aig.mux(care, level ^ 1, was_opposite))
                whole.registers.append(Register("@last", 0, was_opposite, following, 0))
                yield Target(event, port, bit), aig.all([running, care, level, was_opposite])


def _wide_conjunctions(circuit: Circuit) -> list[Literal]:
    """The roots of large trees of ANDs, which is what a comparison with a key becomes.

    A gate that adds only a term or two to such a root is left out, since a multiplexer that the
    root controls would otherwise give one for each of its bits.
    """
    gates = circuit.aig.gates
    roots = [bit for word in circuit.outputs.values() for bit in word]
    roots += [register.next for register in circuit.registers]
    nodes = circuit.aig.cone(roots)
    arrays = {register.current >> 1 for register in circuit.registers if register.column}
    uses = Counter(pin for node in nodes for pin in gates[node] or ())
    uses.update(roots * 2)
    terms: dict[Literal, int] = {}
    """By gate: the terms that it adds to the roots beneath it."""
    found = []
    for node in nodes:
        gate = gates[node]
        if type(gate) in (At, AddressBit) or (
            type(gate) is tuple and arrays & {p >> 1 for p in gate}
        ):
            arrays.add(node)
        elif type(gate) is tuple:
            literal = 2 * node
            terms[literal] = sum(terms.get(pin, 1) for pin in gate)
            if terms[literal] >= _FEWEST_TERMS and (uses[literal] > 1 or uses[literal ^ 1]):
                found.append(literal)
                terms[literal] = _FEWEST_TERMS // 2
    return found
