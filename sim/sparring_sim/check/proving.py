"""The last stage that finds failures: a proof, and the checks that must pass before it counts.

ABC proves the gates that Yosys made, and those may differ from what a simulator makes of the
source. So a proof counts only if the source has no known hazard, and if traces that reach the
design's rare behaviour also pass on the reference simulator.
"""

import time
from dataclasses import replace

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.formal.engine.process import Crash
from sparring_sim.formal.ports import prove_at_ports
from sparring_sim.formal.targets import described
from sparring_sim.formal.witnesses import find_witnesses
from sparring_sim.ir.sequences import Sequences
from sparring_sim.report.outcome import ProofOutcome
from sparring_sim.report.text import listed
from sparring_sim.search.engine import Engine
from sparring_sim.search.stats import Counterexample, SearchStats
from sparring_sim.support.console import status
from sparring_sim.testbench.testbench import UNDEFINED


def prove(engine: Engine, evidence: Evidence, seconds: float, request: Request) -> Evidence:
    """Adds a proof, a counterexample, or the reason why there is neither."""
    if not seconds:
        return replace(evidence, proof=ProofOutcome(False, "the budget is 0"))
    deadline = time.monotonic() + seconds
    tried = prove_at_ports(engine, seconds, request.jobs)
    if tried.trace is not None:
        evidence = evidence.with_stats(SearchStats(first={tried.what: Counterexample(tried.trace)}))
    if not tried.outcome.proved:
        return replace(evidence, proof=tried.outcome)
    if reason := _why_inconclusive(engine, evidence):
        return _withheld(evidence, tried.outcome, reason)
    with status(f"Replaying the rare behaviour of {engine.bench.name}"):
        return _replayed(engine, evidence, tried.outcome, request.seed, deadline)


def _withheld(evidence: Evidence, proof: ProofOutcome, reason: str) -> Evidence:
    statement = f"the gates are proved right, but {reason}"
    return replace(evidence, proof=replace(proof, proved=False, statement=statement))


def _why_inconclusive(engine: Engine, evidence: Evidence) -> str | None:
    """Why a proof of the gates does not speak for the Verilog, if it does not."""
    unsupported = engine.circuits.unsupported
    if not evidence.sampled:
        return "no sample was played on Icarus"
    for view in ("simulation", "synthesis"):
        if view in unsupported:
            return f"the design has no circuit as {view} reads it: {unsupported[view]}"
    for hazard in engine.bench.hazards:
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    return None


def _replayed(
    engine: Engine, evidence: Evidence, proof: ProofOutcome, seed: int, deadline: float
) -> Evidence:
    """Replays what the sample missed, and then accepts the proof or withholds it."""
    bench = engine.bench
    assert engine.reference_sim
    try:
        found = find_witnesses(engine, evidence.stats.samples, seed, deadline)
    except Crash as crash:
        reason = f"the search for traces to replay on Icarus stopped: {crash}"
        return _withheld(evidence, proof, reason)
    if found.sequences:
        played = engine.reference_sim.compare(Sequences.of(found.sequences), most_stops=1)
        evidence = evidence.with_replay(bench, played)
    if evidence.is_failing:
        reason = "a replay on Icarus fails, so the gates do not do what the source does"
        return _withheld(evidence, proof, reason)
    if found.never_compared and bench.reference and UNDEFINED not in bench.waived:
        bits = listed(described(found.never_compared, "{}"))
        reason = (
            f"the reference is X in {bits} on every cycle that could be reached, so nothing is "
            f"proved of that. Reset it there, or accept this with --waive {UNDEFINED}"
        )
        return _withheld(evidence, proof, reason)
    if missed := described(found.missed):
        more = f". No short trace was found to replay on Icarus for: {listed(missed)}"
        proof = replace(proof, statement=proof.statement + more, not_replayed=missed)
    return replace(evidence, proof=proof)
