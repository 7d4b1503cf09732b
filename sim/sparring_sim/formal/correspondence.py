"""Matching a design's registers with its reference's, so that only what differs needs a proof.

The technique is register correspondence with speculative reduction (van Eijk, 2000). The logic of
the reference is built on the design's own registers, so structural hashing shares every gate that
the edit has not touched. Each matched word adds a goal: both sides give it the same next value.
Until such a goal fires, the shared circuit is an exact copy of the reference. A wrong match can
therefore give a useless trace, but never a false proof.

X needs an argument of its own. An output is checked only where three-valued simulation of the
reference knows it, and there it has one value however the reference's X are resolved. So each X of
the reference, whether a register with no reset or a free value, may be given any value at all, and
it gets that of the design's matching X. The design's own X stay free.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sparring_sim.ir.abstraction import address_widths
from sparring_sim.ir.aig import FALSE, Aig, Circuit, Literal, Load, Register
from sparring_sim.ir.conditioning import conditioned_circuit
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import AFTER, FLOATS, miter
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.wiring import connected, copy_words, embed, fresh_state, with_inputs
from sparring_sim.simulators.lanes import signatures
from sparring_sim.support.errors import ToolError

T = TypeVar("T")
Matches = Mapping[Register, Register]
"""For some registers of the reference, the design's register that seems to hold the same value."""

_MOST_CYCLES, _MOST_GATE_CYCLES = 200_000, 10_000_000_000


def matches_of(
    design: Circuit, reference: Circuit, model: Circuit, interface: Interface
) -> Matches:
    """Pairs the registers that behave alike in simulation.

    Many do so only because the simulation never moves them. Among those, a register pairs with its
    namesake, or else with the same bit of a word that behaves alike as a whole.
    """
    marks = _signatures([design, reference], model, interface)
    words: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
    for side in (0, 1):
        for register, mark in marks[side].items():
            words[side][register.name].append(mark)
    whole = [{name: hash(tuple(word)) for name, word in each.items()} for each in words]
    keys: list[Callable[[int, Register], Hashable]] = [
        lambda side, r: (marks[side][r], r.name, r.bit),
        lambda side, r: (marks[side][r], whole[side][r.name], r.bit),
        lambda side, r: marks[side][r],
    ]
    matches: dict[Register, Register] = {}
    for key in keys:
        taken = set(matches.values())
        ours = [r for r in design.registers if r not in taken]
        theirs = [r for r in reference.registers if r not in matches]
        matches |= _paired(ours, partial(key, 0), theirs, partial(key, 1))
    return {theirs: ours for theirs, ours in matches.items() if _can_start_alike(ours, theirs)}


def shared_miter(
    design: Circuit, reference: Circuit, matches: Matches, model: Circuit, interface: Interface
) -> Circuit:
    """A miter with a Role.DIVERGES output for each matched word of the reference.

    Up to the first cycle on which one of those is high, it fails exactly where the usual miter of
    `design` and `model` does. `model` must be the model circuit of `reference`, and `reference`
    must have no outputs but ports, among them all that `model` checks.
    """
    both = with_inputs(design.input_layout.ports)
    aig, state = both.aig, fresh_state(both, design)
    shown = embed(both, design, both.inputs, state=state)
    following = {old: new.next for old, new in zip(design.registers, both.registers, strict=True)}
    free = _matched_free_values(design, reference, matches)
    bound = connected(reference, both.inputs)
    bound |= {x: state[free[x]] if x in free else FALSE for x in reference.free}
    for register in reference.registers:
        match = matches.get(register)
        bound[register.current] = state[match.current] if match else aig.variable()
    roots = {**reference.outputs, "@next": [register.next for register in reference.registers]}
    wanted = copy_words(aig, reference.aig, roots, bound)
    diverging = defaultdict(list)
    widths = address_widths(reference) if reference.has_memories else {}
    for register, value in zip(reference.registers, wanted.pop("@next"), strict=True):
        if match := matches.get(register):
            differs = aig.xor(value, following[match])
            if register.column and differs != FALSE:
                # A free address stands for all those that the reference can read.
                both.free += (address := aig.word(widths[register.current]))
                differs = aig.memory_node(Load, differs, aig.address(address))
            diverging[register.name].append(differs)
        else:
            own = replace(register, current=bound[register.current], next=value, shown=None)
            both.registers.append(replace(own, name=f"@own.{own.name}", initial=own.initial or 0))

    # Each port shows the XOR of the two sides, and the model expects 0 wherever it checks a bit.
    both.outputs = {**shown}
    for name, word in wanted.items():
        if not name.removeprefix(AFTER).startswith(FLOATS):
            both.outputs[name] = list(map(aig.xor, shown[name], word))
        elif name in shown:
            pairs = zip(shown[name], word, strict=True)
            both.outputs[name] = [aig.or_(does, must ^ 1) for does, must in pairs]
    both.outputs |= {Role.DIVERGES.of(name): [aig.any(bits)] for name, bits in diverging.items()}
    values = (Role.MODEL, AFTER + Role.MODEL)
    zeros = {n: [FALSE] * len(word) for n, word in model.outputs.items() if n.startswith(values)}
    return miter([both], replace(model, outputs=model.outputs | zeros), interface)


def is_a_refactoring(design: Circuit, reference: Circuit, matches: Matches) -> bool:
    """Whether the two have the same clock phases, and most of the reference's state is matched."""
    falls = {any(name.startswith(AFTER) for name in side.outputs) for side in (design, reference)}
    return len(falls) == 1 and 2 * len(matches) >= len(reference.registers)


def _can_start_alike(ours: Register, theirs: Register) -> bool:
    return theirs.column == ours.column and theirs.initial in (None, ours.initial)


def _signatures(
    sides: Sequence[Circuit], model: Circuit, interface: Interface
) -> list[dict[Register, int]]:
    """For each side, a hash of every register's values in one simulation, with each X at 0.

    A column of a memory gets its bit's number instead.
    """
    whole = with_inputs(interface.inputs.ports)
    if Flag.ASSUME in model.outputs:
        whole.outputs = {**embed(whole, model.keeping([Flag.ASSUME]), whole.inputs)}
    currents = []
    for side in sides:
        state = dict.fromkeys(side.free, FALSE)
        state |= {register.current: whole.aig.variable() for register in side.registers}
        embed(whole, replace(side, outputs={}), whole.inputs, state=state)
        currents += [state[register.current] for register in side.flip_flops]
    whole.registers = [replace(r, initial=r.initial or 0) for r in whole.registers]
    whole.outputs["@state"] = currents
    whole = conditioned_circuit(interface, whole)
    hashes = [0] * len(currents)
    with suppress(ToolError):  # With no C compiler, the names alone decide.
        cycles = min(_MOST_CYCLES, _MOST_GATE_CYCLES // whole.size)
        hashes = signatures(
            whole, [0], cycles, rare=interface.resets, of=whole.outputs["@state"]
        ).tolist()
    marks = iter(hashes)
    return [{r: r.bit + 1 if r.column else next(marks) for r in side.registers} for side in sides]


def _matched_free_values(
    design: Circuit, reference: Circuit, matches: Matches
) -> dict[Literal, Literal]:
    """Free values have no names, so they are paired by the registers and outputs that they feed."""
    sinks = [(ours.next, theirs.next) for theirs, ours in matches.items()]
    for name, word in reference.outputs.items():
        sinks += zip(design.outputs.get(name, ()), word, strict=False)
    ours = _reach(design.aig, [sink for sink, _ in sinks])
    theirs = _reach(reference.aig, [sink for _, sink in sinks])
    return _paired(design.free, ours, reference.free, theirs)


def _reach(aig: Aig, sinks: Sequence[Literal]) -> Callable[[Literal], Hashable]:
    """Gives the first and the last of the sinks that a literal feeds within a cycle."""
    first, last = [len(sinks)] * len(aig.gates), [-1] * len(aig.gates)
    for number, sink in enumerate(sinks):
        first[sink >> 1], last[sink >> 1] = min(first[sink >> 1], number), number
    for node in reversed(range(len(aig.gates))):
        for pin in aig.gates[node] or ():
            first[pin >> 1] = min(first[pin >> 1], first[node])
            last[pin >> 1] = max(last[pin >> 1], last[node])
    return lambda literal: (first[literal >> 1], last[literal >> 1])


def _paired(
    ours: Iterable[T],
    our_key: Callable[[T], Hashable],
    theirs: Iterable[T],
    their_key: Callable[[T], Hashable],
) -> dict[T, T]:
    """Gives each of `theirs` the next of `ours` that has its key, while there is one."""
    waiting: dict[Hashable, deque[T]] = defaultdict(deque)
    for item in ours:
        waiting[our_key(item)].append(item)
    return {item: queue.popleft() for item in theirs if (queue := waiting[their_key(item)])}
