"""Proving a design equal to its model at the ports, and saying what that rests on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sparring_sim.formal.cuts import less_tautologies
from sparring_sim.formal.engine import Proof, Status, prove
from sparring_sim.formal.refactoring import prove_refactoring
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.miter import goals_of
from sparring_sim.ir.ports import Words
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.report.outcome import ProofOutcome
from sparring_sim.search.engine import Engine
from sparring_sim.search.shrink import MODEL, OVERFLOW, STOP
from sparring_sim.search.stats import Counterexample
from sparring_sim.support.console import status

_FAILURES: dict[str, str] = {
    Flag.ASSERTION: STOP,
    Flag.RAISES: MODEL,
    Flag.MODEL_OVERFLOW: OVERFLOW,
}


@dataclass(frozen=True)
class Attempt:
    outcome: ProofOutcome
    trace: Words | None = None
    """A counterexample."""
    what: str = ""
    """The failure signature that it shows."""


def prove_at_ports(engine: Engine, seconds: float, jobs: int) -> Attempt:
    """The model's circuit is widened whenever the prover finds a state that it cannot hold."""
    bench, circuits, started = engine.bench, engine.circuits, time.monotonic()
    while True:
        if reason := why_unprovable(engine):
            return Attempt(ProofOutcome(False, reason))
        with status(f"Proving {bench.name}") as tell:
            proof = prove_refactoring(engine, started + seconds, jobs, tell)
        if not proof:
            whole = circuits.miter
            assert whole is not None
            whole = less_tautologies(whole)
            left = seconds - (time.monotonic() - started)
            proof = attempt(whole, goals_of(whole), left, jobs, bench.name)
        spent = time.monotonic() - started
        if proof.status is Status.PROVED:
            return Attempt(ProofOutcome(True, _statement(engine), seconds=spent))
        if proof.trace is None or proof.goal is None:
            reach = f"no failure exists up to a depth of {proof.depth:,} cycles"
            if proof.crash:
                reason = f"{proof.crash}; {reach}"
            elif proof.is_spurious:
                reason = (
                    "a proof follows one word of a large memory, and this check rests on several. "
                    "A smaller memory, set with a parameter, may be proved"
                )
            elif spent < seconds:
                reason = f"the prover gave up; {reach}"
            else:
                reason = (
                    f"the budget of {seconds:g} s ran out; {reach}. --budget gives the proof longer"
                )
            return Attempt(ProofOutcome(False, reason, proof.depth, spent))
        what = _FAILURES.get(proof.goal, proof.goal.removeprefix(Role.DIFFERS))
        found = {what: Counterexample(proof.trace)}
        what, counterexample = next(
            iter((engine.confirmed(found) if bench.golden.plan else found).items())
        )
        if what != OVERFLOW:
            outcome = ProofOutcome(False, "the proof found a failure", seconds=spent)
            return Attempt(outcome, counterexample.sequence, what)
        engine.widen(counterexample.sequence)


def attempt(circuit: Circuit, goals: Sequence[str], seconds: float, jobs: int, name: str) -> Proof:
    with status(f"Proving {name}") as tell:
        return prove(circuit, goals, seconds=max(0.0, seconds), jobs=jobs, progress=tell)


def why_unprovable(engine: Engine) -> str | None:
    """Why no proof can be tried."""
    circuits = engine.circuits
    if transactor := engine.bench.transactor:
        return f"{transactor.name} is tested and not proved"
    if not engine.bench.golden.is_provable:
        return "directed sequences are all that is checked, and they are tested, never proved"
    if not circuits.views:
        return f"the design has no circuit: {circuits.unsupported['design']}"
    if not circuits.model:
        side = "reference" if engine.bench.reference else "model"
        return f"the {side} has no circuit: {circuits.unsupported['model']}"
    if not engine.has_compiler and (circuits.model.has_memories or circuits.views[0].has_memories):
        return "a proof of a large memory needs a C++ compiler"
    return None


def _statement(engine: Engine) -> str:
    bench = engine.bench
    model = f"the reference {bench.reference}" if bench.reference else "the Python model"
    start = "after reset" if bench.interface.reset else "from power-on"
    inputs = f"every input sequence {start}" if bench.interface.clock else "every input"
    if bench.interface.ticks:
        late = ", with late bits" * bool(bench.interface.crossings)
        inputs = f"every order of clock edges{late}{',' * bool(late)} and {inputs}"
    allowed = " that assume allows" if bench.golden.assume else ""
    if labels := [each.label for each in bench.design.assumptions]:
        allowed += f"{' and' * bool(allowed)} that keeps to {', '.join(labels)}"
    allowed += ", wherever the reference is not X" if bench.reference else ""
    allowed += ", but for what is waived" if bench.waived else ""
    if bench.golden.plan and bench.golden.plan.latency:
        allowed += f", except {bench.golden.plan.unpredicted}"
    traced = "" if bench.reference else ", the tracer's of the model,"
    claim = f"equals {model}"
    if (plan := bench.golden.plan) and not bench.reference:
        claim = f"passes every check of {', '.join(plan.checkers)}"
    if paced := bench.transaction_reference:
        claim = f"gives the results of the reference {paced}, where they are not X, and {claim}"
    if not bench.golden.has_model and not bench.reference:
        kept = ["keeps to its protocols"] * bool(plan and plan.observes)
        kept += ["passes its own assertions"] * bench.design.has_assertions
        claim, traced = " and ".join(kept), ", the tracer's of the agents," * bool(plan)
    if plan and plan.drivers:
        inputs += f", as driven by {', '.join(plan.drivers)}" + "," * bool(bench.golden.assume)
    return (
        f"{bench.module} {claim} for {inputs}{allowed}. "
        f"That rests on Yosys's elaboration of the Verilog{traced} and ABC"
    )
