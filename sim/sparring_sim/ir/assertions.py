"""A design's own checks as outputs of its circuit, and the opening reset as they need it.

The front end makes each assert, assume and cover print a message. Every message becomes an output
of the synthesised design, named FAILS + message, and this module sorts those by their meaning.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress

from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal, Register
from sparring_sim.ir.wiring import Bound, after_cycles, connected, copy_words, with_unknowns

FAILS, ASSERTION = "@fails:", "@assertion"
ASSUMES, COVERS = "assume ", "cover "
"""These begin the message of a broken assumption, and of a cover or an antecedent that matched."""
AT_POWER_ON = " at power-on"
"""Ends the message of a check that is made during the opening reset only."""
REACHED, LEGAL = "@reached:", "@legal"
"""REACHED + message is high when that cover matches. LEGAL is low when an assumption is broken."""
PROBE, IS_UNKNOWN = "@probe:", "@unknown:"
"""These name the argument of an `$isunknown`, and the free variable that stands for its result."""


def is_failure(name: str) -> bool:
    """Whether this output is high when the design fails, once the opening reset is over."""
    is_other = name.startswith((FAILS + ASSUMES, FAILS + COVERS)) or name.endswith(AT_POWER_ON)
    return name.startswith(FAILS) and not is_other


def has_checks(gates: Circuit) -> bool:
    """Whether it has a cover, an assumption, or an assertion that something can trigger."""
    return any(name.startswith((FAILS + ASSUMES, FAILS + COVERS)) for name in gates.outputs)


def after_opening(
    gates: Circuit, levels: Mapping[str, int], cycles: int, live: Collection[str]
) -> Circuit:
    """`gates`, starting exactly where the opening reset leaves it.

    The inputs in `live` have the values of the first cycle during that reset, and the others have
    `levels`, or 0. A register that the reset does not settle keeps its relation to the others,
    which `$past` depends on. What is assumed during the reset is charged to the first cycle.
    """
    whole, bound = _like(gates)
    aig, started = whole.aig, whole.aig.variable()
    opening = {
        n: [levels.get(n, 0) >> b & 1 for b in range(len(w))] for n, w in gates.inputs.items()
    }
    opening |= {name: list(whole.inputs[name]) for name in live if name in opening}
    # A register that the reset leaves unsettled starts as a free value, which is its power-on one.
    settled = after_cycles(gates, levels, cycles).registers
    unsettled = [
        bool(a.column) or a.initial is b.initial is None
        for a, b in zip(gates.registers, settled, strict=True)
    ]
    early = {r.current: bound[r.current] for r in compress(gates.registers, unsettled)}
    unknown = [*gates.free, *(r.current for r in gates.flip_flops if r.initial is None)]
    fresh = {variable: aig.variable() for variable in unknown}
    whole.free += fresh.values()
    early = fresh | early | connected(gates, opening)
    early |= {r.current: r.initial for r in gates.flip_flops if r.initial is not None}
    checks = {name: word for name, word in gates.outputs.items() if name.startswith(FAILS)}
    said = dict.fromkeys(checks, FALSE)
    for _ in range(cycles):
        for name, (bit,) in copy_words(aig, gates.aig, checks, early).items():
            said[name] = aig.or_(said[name], bit)
        following = aig.copy(gates.aig, [r.next for r in gates.registers], early)
        early |= zip((r.current for r in gates.registers), following, strict=True)
    stored = dict(bound)
    starts = [early[r.current] for r in gates.registers]
    for register, start in zip(gates.registers, starts, strict=True):
        if start > TRUE and start != stored[register.current]:
            bound[register.current] = aig.mux(started, stored[register.current], start)
    _fill(whole, gates, stored, bound)
    whole.registers = [
        register
        if register.column
        else replace(register, initial=start if start <= TRUE else None if is_unknown else 0)
        for register, start, is_unknown in zip(whole.registers, starts, unsettled, strict=True)
    ]
    whole.registers.append(Register("@started", 0, started, TRUE, 0))
    free = {
        variable >> 1 for variable in (*whole.free, *(stored[r.current] for r in gates.registers))
    }
    for name, bit in said.items():
        # Most state is X then, so a check counts only if no X can reach it.
        counts = name.startswith(FAILS + COVERS) or name.endswith(AT_POWER_ON)
        if name.startswith(FAILS + ASSUMES) or (counts and free.isdisjoint(aig.cone([bit]))):
            (later,) = whole.outputs[name := name.removesuffix(AT_POWER_ON)]
            whole.outputs[name] = [aig.or_(later, aig.and_(started ^ 1, bit))]
    return whole


def sorted_by_meaning(circuit: Circuit) -> Circuit:
    """With FAILS for the failures only, and with REACHED and LEGAL."""
    circuit = _with_unknowns_seen(circuit)
    aig, outputs = circuit.aig, circuit.outputs
    broken = []
    for name in [name for name in outputs if name.startswith(FAILS)]:
        message, (bit,) = name.removeprefix(FAILS), outputs[name]
        if not is_failure(name):
            del outputs[name]
        if message.startswith(ASSUMES):
            broken.append(bit)
        elif message.startswith(COVERS):
            outputs[REACHED + message] = [bit]
    failures = [name for name in outputs if name.startswith(FAILS)]
    if broken:
        # An assumption may be about an X, so that only the run itself knows whether it holds.
        was_legal = aig.variable()
        outputs[LEGAL] = [aig.any(broken) ^ 1]
        is_legal = aig.and_(was_legal, outputs[LEGAL][0])
        circuit.registers.append(Register("@legal", 0, was_legal, is_legal, 1))
        outputs |= {name: [aig.and_(outputs[name][0], is_legal)] for name in failures}
    outputs[ASSERTION] = [aig.any(outputs[name][0] for name in failures)]
    return circuit


def possibly_legal(design: Circuit) -> Circuit:
    """A circuit with no free value. Its LEGAL is low only if it is so whatever an X stands for."""
    certain = with_unknowns(design.keeping([LEGAL]))
    (value,), (is_known,) = certain.outputs[LEGAL], certain.outputs[f"@known:{LEGAL}"]
    certain.outputs = {LEGAL: [certain.aig.or_(value, is_known ^ 1)]}
    return certain


def _with_unknowns_seen(circuit: Circuit) -> Circuit:
    """An `$isunknown` is true when a three-valued copy of the circuit has X in its argument."""
    probes = [name for name in circuit.outputs if name.startswith(PROBE)]
    if not probes:
        return circuit
    shadow = with_unknowns(circuit.keeping(probes))
    whole, bound = _like(circuit)
    stored, own = dict(bound), {r.current: whole.aig.variable() for r in shadow.registers}
    inner = Circuit(whole.aig)
    _fill(inner, shadow, own, own | connected(shadow, whole.inputs))
    for name in probes:
        (variable,) = circuit.outputs[name.replace(PROBE, IS_UNKNOWN, 1)]
        bound[variable] = whole.aig.all(inner.outputs[f"@known:{name}"]) ^ 1
    _fill(whole, circuit, stored, bound)
    whole.registers += (replace(each, name=f"@{each.name}") for each in inner.registers)
    return whole.keeping(n for n in whole.outputs if not n.startswith((PROBE, IS_UNKNOWN)))


def _like(circuit: Circuit) -> tuple[Circuit, Bound]:
    """An empty circuit with the same inputs and free values, and a variable for each of its own."""
    aig = Aig()
    variables = [*circuit.input_bits, *circuit.free, *(r.current for r in circuit.registers)]
    bound = {variable: aig.variable() for variable in variables}
    inputs = {name: [bound[bit] for bit in word] for name, word in circuit.inputs.items()}
    return Circuit(aig, {**inputs}, [bound[variable] for variable in circuit.free]), bound


def _fill(whole: Circuit, part: Circuit, stored: Bound, seen: Bound) -> None:
    """Copy the outputs and registers of `part`, whose logic reads `seen` for each variable."""
    roots: list[Literal] = [b for r in part.registers for b in (r.next, r.shown) if b is not None]
    new = dict(zip(roots, whole.aig.copy(part.aig, roots, seen), strict=True))
    whole.outputs = {**copy_words(whole.aig, part.aig, part.outputs, seen)}
    whole.registers = [
        replace(r, current=stored[r.current], next=new[r.next], shown=r.shown and new[r.shown])
        for r in part.registers
    ]
