"""Speculative reduction for mutants, since most harmless faults fade close to their site."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sparring_sim.ir.aig import FALSE, Aig, Circuit, Literal
from sparring_sim.ir.roles import Flag
from sparring_sim.simulators.lanes import signatures

DIFFERS, OURS, THEIRS = "differs", "@ours", "@theirs"
"""A miter's goal; and the design's and the mutant's inner signals, in one order."""

_SHARED = "@shared"
_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_GATE_CYCLES = 6_000_000_000
_MOST_CYCLES = 2_000_000


def speculated(miter: Circuit, resets: Sequence[str]) -> Circuit:
    """Each signal that never differed in simulation is made once, with a goal that it is right to.

    Until a goal fires this is the miter itself, so a wrong guess can only lose a proof. The logic
    beyond the signal where the fault fades is then the same on both sides, and drops out.
    """
    twins = dict(_twins(miter, resets))
    whole, made, goals = Circuit(), [FALSE], []
    aig = whole.aig

    def new(literal: Literal) -> Literal:
        return made[literal >> 1] ^ literal & 1

    for node, gate in enumerate(miter.aig.gates[1:], start=1):
        own = aig.and_(new(gate[0]), new(gate[1])) if gate else aig.variable()
        made.append(new(twins[node]) if node in twins else own)
        goals += [aig.xor(own, made[node])] * bool(gate)
    following = {register.current: new(register.next) for register in miter.registers}
    for register in miter.registers:
        if (twin := twins.get(register.current >> 1)) is None:
            whole.registers.append(
                replace(register, current=new(register.current), next=new(register.next))
            )
        else:
            goals.append(aig.xor(following[register.current], following[twin]))
    whole.inputs = {name: [*map(new, word)] for name, word in miter.inputs.items()}
    whole.free = [*map(new, miter.free)]
    goals += map(new, miter.outputs[DIFFERS])
    whole.outputs[DIFFERS] = [goal for goal in dict.fromkeys(goals) if goal != FALSE] or [FALSE]
    whole.outputs[Flag.ASSUME] = [*map(new, miter.outputs[Flag.ASSUME])]
    pairs = zip(miter.outputs[OURS], miter.outputs[THEIRS], strict=True)
    whole.outputs[_SHARED] = [new(ours) for ours, theirs in pairs if new(ours) == new(theirs)]
    return whole


def windows(miter: Circuit) -> Iterator[Circuit]:
    """Ever more of a speculated miter, and at last all. A signal beyond the window is free.

    That allows more runs and not fewer, and spares the solver a datapath that has no bearing.
    """
    depths, kept = _depths(miter), [DIFFERS, Flag.ASSUME]
    inputs = {bit >> 1 for word in (*miter.inputs.values(), miter.free) for bit in word}
    shared = {bit >> 1 for bit in miter.outputs[_SHARED]} - inputs - {0}
    for depth in _DEPTHS:
        if not (edge := {node for node in shared if depths.get(node, 0) >= depth}):
            break
        aig = Aig()
        aig.gates = [None if node in edge else gate for node, gate in enumerate(miter.aig.gates)]
        free = [*miter.free, *(2 * node for node in sorted(edge))]
        registers = [r for r in miter.registers if r.current >> 1 not in edge]
        yield replace(miter, aig=aig, free=free, registers=registers).keeping(kept)
    yield miter.keeping(kept)


def in_any_state(miter: Circuit) -> Circuit:
    """The claim that its goals are low whatever its registers hold and its inputs are."""
    free = [*miter.free, *(register.current for register in miter.registers)]
    return replace(miter, free=free, registers=[]).keeping([DIFFERS])


def _depths(miter: Circuit) -> dict[int, int]:
    """For each node, the fewest shared signals on a way from it to a goal, itself among them."""
    shared = {bit >> 1 for bit in miter.outputs[_SHARED]}
    stored = {register.current >> 1: [register.next] for register in miter.registers}
    waiting = deque((bit >> 1, 0) for name in (DIFFERS, Flag.ASSUME) for bit in miter.outputs[name])
    depths: dict[int, int] = {}
    while waiting:
        node, depth = waiting.popleft()
        if node not in depths:
            depths[node] = depth + (node in shared)
            for fanin in miter.aig.gates[node] or stored.get(node, []):
                (waiting.append if node in shared else waiting.appendleft)(
                    (fanin >> 1, depths[node])
                )
    return depths


def _twins(miter: Circuit, resets: Sequence[str]) -> Iterator[tuple[int, Literal]]:
    """A node, and an earlier literal that seems to equal it."""
    hashes = signatures(miter, [0], min(_MOST_CYCLES, _GATE_CYCLES // miter.size), rare=resets)
    initial = {register.current: register.initial for register in miter.registers}
    # Goals count only while `assume` holds, so it must rest on no guess.
    fixed = set(miter.aig.cone(miter.outputs[Flag.ASSUME]))
    for pair in zip(miter.outputs[OURS], miter.outputs[THEIRS], strict=True):
        earlier, later = sorted(pair)
        node = later >> 1
        if node == earlier >> 1 or node in fixed or hashes[earlier] != hashes[later]:
            continue
        if miter.aig.gates[node]:
            yield node, earlier ^ later & 1
        elif initial.get(later) is not None and initial[later] == initial.get(earlier):
            yield node, earlier
