"""A design beside its model, as one circuit with an output for each way to fail.

Every circuit here takes the rows of an interface as its inputs, and starts after the opening reset.
A *model circuit* gives Role.MODEL and Role.CARE for each port, and may give the other outputs in
`roles` that do not depend on the design.

The model circuit of agents has one more input, OBSERVED, which is a row of the design's outputs.
Its Role.DRIVE outputs replace inputs, and "@reads" and "drive:@reads" mark the bits of that row
that the agents' `tick` and `drive` look at. Their failed asserts are part of Flag.RAISES.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product, repeat

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal, Register, Word
from sparring_sim.ir.assertions import (
    ASSERTION,
    FAILS,
    LEGAL,
    REACHED,
    after_opening,
    has_checks,
    sorted_by_meaning,
)
from sparring_sim.ir.conditioning import conditioned_circuit
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.late_bits import add_late_bits
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.wiring import (
    after_cycles,
    connected,
    copy_words,
    embed,
    fresh_state,
    with_inputs,
    with_unknowns,
)

BRANCHES = "@branches"
FLOATS = "@floats:"
OBSERVED = "@observed"
AFTER = "@after:"
STEER = "@steer"


def reset_literals(circuit: Circuit, interface: Interface) -> tuple[Literal, Literal]:
    """The reset and its pulse, each high when asserted."""
    names = (interface.reset and interface.reset.name, interface.pulse)
    reset, pulse = (circuit.inputs[name][0] if name else FALSE for name in names)
    return reset, pulse


def pin_levels(circuit: Circuit, interface: Interface) -> dict[str, Word]:
    inverted = interface.inputs.named(interface.inverted)
    return circuit.inputs | {name: [circuit.inputs[name][0] ^ 1] for name in inverted}


def on_the_bench(gates: Circuit, interface: Interface, live: Sequence[str] = ()) -> Circuit:
    """A synthesised design, driven as the backends drive it.

    During the opening reset, the inputs in `live` already have the values of the first cycle.
    """
    whole = with_inputs(interface.inputs.ports)
    live = [*live, *interface.live_in_opening]
    if interface.reset:
        is_exact = live or has_checks(gates)
        opening = partial(after_opening, live=live) if is_exact else after_cycles
        gates = opening(gates, interface.opening, interface.hold)
    levels, state, seen = pin_levels(whole, interface), fresh_state(whole, gates), {}
    if interface.pulse:
        cleared = [register for register in gates.registers if register.shown is not None]
        active = {reset.name: [reset.active] for reset in interface.reset_ports}
        asserted = state | connected(gates, levels | active)
        shown = whole.aig.copy(gates.aig, [r.shown or FALSE for r in cleared], asserted)
        pulse = whole.inputs[interface.pulse][0]
        seen = {
            register.current: whole.aig.mux(pulse, value, state[register.current])
            for register, value in zip(cleared, shown, strict=True)
        }
    outputs = embed(whole, gates, levels, state=state, seen=seen)
    if interface.crossings:
        add_late_bits(whole, gates, interface, state | seen | connected(gates, levels))
    whole.outputs = {port.name: outputs[port.name] for port in interface.outputs}
    whole.outputs |= {name: word for name, word in outputs.items() if name.startswith("@")}
    return sorted_by_meaning(whole)


def checked_now(circuit: Circuit, interface: Interface) -> Literal:
    """Whether outputs are compared on this cycle."""
    return TRUE if interface.compares_in_reset else reset_literals(circuit, interface)[0] ^ 1


def reference_model(design: Circuit, interface: Interface) -> Circuit:
    """The model circuit of reference RTL that is on the bench. Its X is not checked, but Z is."""
    whole = with_inputs(interface.inputs.ports)
    outputs = embed(whole, with_unknowns(design), whole.inputs, "model.")
    checked = checked_now(whole, interface)
    for moment, name in product(("", AFTER), interface.outputs.offsets):
        if moment + name not in outputs:
            continue
        whole.outputs[moment + Role.MODEL.of(name)] = outputs[moment + name]
        whole.outputs[moment + Role.CARE.of(name)] = [
            whole.aig.and_(known, checked) for known in outputs[f"@known:{moment}{name}"]
        ]
        if floats := outputs.get(moment + FLOATS + name):
            whole.outputs[moment + Role.FLOATS.of(name)] = [
                whole.aig.and_(b, checked) for b in floats
            ]
    return whole.keeping(whole.outputs)


def beside(
    whole: Circuit, model: Circuit, designs: Mapping[str, Circuit], interface: Interface
) -> tuple[dict[str, list[Literal]], list[dict[str, list[Literal]]]]:
    """Add a model circuit and designs, by their registers' prefix, and give the outputs of each.

    Agents are closed around the first design, and the others get the same inputs, which are the
    Role.DRIVEN outputs. A bit that agents read is expected to be as the first design has it.
    """
    if OBSERVED not in model.inputs:
        expected = embed(whole, model, whole.inputs)
        return expected, [embed(whole, each, whole.inputs, name) for name, each in designs.items()]
    aig, state = whole.aig, fresh_state(whole, model)
    states = [fresh_state(whole, design) for design in designs.values()]
    first, layout = next(iter(designs.values())), interface.outputs

    def observed(inputs: Mapping[str, Word]) -> dict[str, Word]:
        row = [bit for port in layout for bit in first.outputs[port.name]]
        return {**inputs, OBSERVED: aig.copy(first.aig, row, states[0] | connected(first, inputs))}

    # What `drive` reads depends on no input, so it can be had before the inputs are known.
    hooks = {n: word for n, word in model.outputs.items() if n.startswith((Role.DRIVE, Role.STEER))}
    wished = copy_words(aig, model.aig, hooks, state | connected(model, observed(whole.inputs)))
    driven = observed(_replaced(whole, wished, Role.DRIVE, TRUE))
    expected = embed(whole, model, driven, state=state) | wished
    expected[Flag.RAISES] = [aig.or_(expected[Flag.RAISES][0], wished["drive:@raises"][0])]
    expected |= {Role.DRIVEN.of(name): list(word) for name, word in driven.items()}
    for name, offset in layout.offsets.items():
        cares = expected[Role.CARE.of(name)]
        bits = zip(cares, expected[Role.MODEL.of(name)], driven[OBSERVED][offset:], strict=False)
        expected[Role.MODEL.of(name)] = [aig.mux(*each) for each in bits]
        expected[Role.CARE.of(name)] = list(map(aig.or_, cares, expected["@reads"][offset:]))
    pairs = zip(designs.items(), states, strict=True)
    return expected, [embed(whole, each, driven, name, own) for (name, each), own in pairs]


def feedback(model: Circuit, design: Circuit, interface: Interface) -> Iterator[tuple[str, str]]:
    """Each output that the agents' `drive` reads, with an input that it follows within a cycle."""
    reads = iter(model.outputs["drive:@reads"])
    for name in interface.outputs.offsets:
        cone = set(design.aig.cone([bit for bit in design.outputs[name] if next(reads) != FALSE]))
        for port in interface.data:
            if any(bit >> 1 in cone for bit in design.inputs[port.name]):
                yield name, port.name


def _replaced(
    whole: Circuit, wished: Mapping[str, Word], role: Role, enabled: Literal
) -> dict[str, Word]:
    """The inputs, less those for which the output of this role has a value."""
    aig, driven = whole.aig, dict(whole.inputs)
    for name, word in whole.inputs.items():
        if role.of(name) in wished:
            taken = aig.and_(enabled, wished[role.of(f"{name}:any")][0] ^ 1)
            pairs = zip(wished[role.of(name)], word, strict=True)
            driven[name] = [aig.mux(taken, *pair) for pair in pairs]
    return driven


def miter(designs: Sequence[Circuit], model: Circuit, interface: Interface) -> Circuit:
    """Adds Role.DIFFERS, COMPARED and DESIGN and Flag.ASSERTION to the model's outputs.

    `designs` are views of one design, which must all be right; with none, nothing differs.
    """
    whole = with_inputs(interface.inputs.ports)
    aig = whole.aig
    # Only what happens on the falling edge can hide from a comparison before each rising one.
    has_falling = any(n.startswith(AFTER) for each in (*designs, model) for n in each.outputs)
    if late := interface.sampled_after * has_falling:
        ours = [side + name for side in ("", FLOATS) for name in late]
        theirs = [role.of(name) for role in (Role.MODEL, Role.CARE, Role.FLOATS) for name in late]
        designs = [with_after_edge(each, ours, interface.pulse) for each in designs]
        model = with_after_edge(model, theirs, interface.pulse)
    prefixed = {f"design{number or ''}.": design for number, design in enumerate(designs)}
    expected, shown = beside(whole, model, prefixed, interface)
    whole.outputs = dict(expected)
    # Once its state has overflowed, the model's circuit no longer speaks for the model.
    lost = aig.variable()
    overflow = expected.get(Flag.MODEL_OVERFLOW, [FALSE])[0]
    if overflow == FALSE:
        lost = FALSE
    else:
        whole.registers.append(Register("overflowed", 0, lost, aig.or_(lost, overflow), 0))

    def differences(name: str, moment: str) -> Iterator[Literal]:
        golden, care = expected[moment + Role.MODEL.of(name)], expected[moment + Role.CARE.of(name)]
        for outputs in shown:
            for *pair, checked in zip(outputs[moment + name], golden, care, strict=True):
                yield aig.and_(aig.xor(*pair), checked)
            floats = outputs.get(moment + FLOATS + name, repeat(FALSE))
            for must, does in zip(
                expected.get(moment + Role.FLOATS.of(name), []), floats, strict=False
            ):
                yield aig.and_(must, does ^ 1)

    trusted = aig.or_(lost, expected.get(Flag.RAISES, [FALSE])[0]) ^ 1
    for name in interface.outputs.offsets:
        moments = ["", "after:"] if name in late else [""]
        wrong = aig.any(bit for moment in moments for bit in differences(name, moment))
        whole.outputs[Role.DIFFERS.of(name)] = [aig.and_(wrong, trusted)]
        compared = [*expected[Role.CARE.of(name)], *expected.get(Role.FLOATS.of(name), [])]
        whole.outputs[Role.COMPARED.of(name)] = [aig.any(compared)]
        if shown:
            whole.outputs[Role.DESIGN.of(name)] = shown[0][name]
    for outputs in shown:
        for name, word in outputs.items():
            if name.startswith((FAILS, REACHED)):
                whole.outputs[name] = [aig.any([*word, *whole.outputs.get(name, ())])]
    if shown and LEGAL in shown[0]:
        whole.outputs[Flag.ASSUME] = [aig.all([*shown[0][LEGAL], *expected.get(Flag.ASSUME, ())])]
    whole.outputs[Flag.ASSERTION] = [aig.any(outputs[ASSERTION][0] for outputs in shown)]
    whole.outputs |= {n: each[n] for each in shown for n in Role.DIVERGES.among(each)}
    return conditioned_circuit(interface, whole.keeping(whole.outputs))


def goals_of(circuit: Circuit) -> list[str]:
    """The outputs of a miter that a proof must show never to be high."""
    others = (Flag.ASSERTION, Flag.RAISES, Flag.MODEL_OVERFLOW)
    return [name for name in circuit.outputs if name.startswith(Role.DIFFERS) or name in others]


def steered(circuit: Circuit) -> Circuit:
    """With one more input, STEER, which lets the bench's hook replace inputs.

    The Role.INPUT outputs are what was then driven.
    """
    whole = with_inputs(circuit.input_layout.ports)
    aig, state = whole.aig, fresh_state(whole, circuit)
    hook = {name: word for name, word in circuit.outputs.items() if name.startswith(Role.STEER)}
    wished = copy_words(aig, circuit.aig, hook, state | connected(circuit, whole.inputs))
    enabled = aig.variable()
    driven = _replaced(whole, wished, Role.STEER, enabled)
    whole.inputs[STEER] = [enabled]
    whole.outputs = {**embed(whole, circuit, driven, state=state)}
    whole.outputs |= {Role.INPUT.of(name): word for name, word in driven.items()}
    return whole.keeping(name for name in whole.outputs if name not in hook)


def with_after_edge(circuit: Circuit, names: Sequence[str], pulse: str | None = None) -> Circuit:
    """Adds "after:NAME": each of these outputs right after the edge, with the inputs held.

    The reset's `pulse` is over by then.
    """
    whole = with_inputs(circuit.input_layout.ports)
    state = fresh_state(whole, circuit)
    whole.outputs = {**embed(whole, circuit, whole.inputs, state=state)}
    pairs = zip(circuit.registers, whole.registers, strict=True)
    bound = state | {old.current: new.next for old, new in pairs}
    names = [name for name in names if name in circuit.outputs]
    whole.outputs |= {
        f"after:{n}": whole.outputs[AFTER + n] for n in names if AFTER + n in whole.outputs
    }
    later = {f"after:{n}": circuit.outputs[n] for n in names if AFTER + n not in whole.outputs}
    held = whole.inputs | ({pulse: [FALSE]} if pulse else {})
    whole.outputs |= copy_words(whole.aig, circuit.aig, later, bound | connected(circuit, held))
    return whole
