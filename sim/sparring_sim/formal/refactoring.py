"""Proving a design against a reference that it shares most of its registers with."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product

from sparring_sim.formal.correspondence import is_a_refactoring, matches_of, shared_miter
from sparring_sim.formal.engine import Proof, Status, failure_after, prove
from sparring_sim.ir.abstraction import watched
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import AFTER, FLOATS, goals_of, miter
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.search.engine import Engine
from sparring_sim.simulators.lanes_backend import gates_of

_SHARE_FOR_ONE_STEP = 1 / 3


def prove_refactoring(
    engine: Engine, deadline: float, jobs: int, progress: Callable[[str], None]
) -> Proof | None:
    """What `prove` would say of the bench's miter, or None unless it compares two like designs."""
    bench, views, model = engine.bench, engine.circuits.views, engine.circuits.model
    if not bench.reference or bench.golden.plan or not model:
        return None
    gates = gates_of(bench.reference, bench.reference.unit, bench.interface)
    ports = [name for name in bench.interface.outputs.offsets if name not in bench.unchecked]
    names = map("".join, product(("", AFTER), ("", FLOATS), ports))
    reference = gates.keeping(name for name in names if name in gates.outputs)
    for view in views:
        proof = _prove_view(view, reference, model, bench.interface, deadline, jobs, progress)
        if not proof or proof.status is not Status.PROVED:
            # A depth would speak for this view alone.
            return replace(proof, depth=0) if proof and view is not views[-1] else proof
    return Proof(Status.PROVED)


def _prove_view(
    design: Circuit,
    reference: Circuit,
    model: Circuit,
    interface: Interface,
    deadline: float,
    jobs: int,
    progress: Callable[[str], None],
) -> Proof | None:
    """Most edits are right in any state, which one combinational step shows.

    An edit that relies on an invariant needs the sequential proof. When a matched word diverges,
    random search goes on from that state to bring the difference to an output. If it cannot, the
    word is no longer matched.
    """

    def attempt(circuit: Circuit, share: float = 1) -> Proof:
        seconds = share * max(0.0, deadline - time.monotonic())
        return prove(circuit, _goals(circuit), seconds=seconds, jobs=jobs, progress=progress)

    matches = matches_of(design, reference, model, interface)
    while is_a_refactoring(design, reference, matches):
        shared = shared_miter(design, reference, matches, model, interface)
        if shared.registers:
            step = attempt(_in_any_state(shared), _SHARE_FOR_ONE_STEP)
            if step.status is Status.PROVED:
                return step
        proof = attempt(shared)
        if proof.trace is None or not (words := Role.DIVERGES.among([proof.goal or ""])):
            return proof
        whole = miter([design], model, interface)
        if failure := failure_after(whole, goals_of(whole), proof.trace):
            return failure
        matches = {r: match for r, match in matches.items() if r.name not in words.values()}
    return None


def _goals(circuit: Circuit) -> list[str]:
    """A divergence comes first, because a difference on the same cycle may follow from it."""
    return [*Role.DIVERGES.among(circuit.outputs), *goals_of(circuit)]


def _in_any_state(circuit: Circuit) -> Circuit:
    goals = _goals(circuit)
    circuit = circuit.keeping(name for name in (*goals, Flag.ASSUME) if name in circuit.outputs)
    if circuit.has_memories:
        circuit = watched(circuit, goals)
    state = [register.current for register in circuit.registers]
    return replace(circuit, registers=[], free=[*circuit.free, *state])
