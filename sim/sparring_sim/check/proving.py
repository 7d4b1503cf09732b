"""The last stage that finds failures: a proof, and the checks that must pass before it counts.

ABC proves the gates that Yosys made, and those may differ from what a simulator makes of the
source. So a proof counts only if the source has no known hazard, and if traces that reach the
design's rare behaviour also pass on the reference simulator.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.formal.engine.process import Crash
from sparring_sim.formal.ports import Attempt, prove_at_ports, why_unprovable
from sparring_sim.formal.targets import described
from sparring_sim.formal.witnesses import Witnesses, find_witnesses
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.report.outcome import ProofOutcome
from sparring_sim.report.text import listed
from sparring_sim.search.engine import Engine
from sparring_sim.search.stats import Counterexample, SearchStats
from sparring_sim.support.console import status
from sparring_sim.support.workers import Background, in_background
from sparring_sim.testbench.clocking import domains_in
from sparring_sim.testbench.testbench import UNDEFINED


class Prover:
    """A proof that a worker is trying, while the caller replays its sample and searches on."""

    def __init__(
        self, engine: Engine, worker: Background | None, seconds: float, jobs: int
    ) -> None:
        self._engine, self._worker, self._seconds, self._jobs = engine, worker, seconds, jobs
        self._title = f"Proving {engine.bench.name}"

    def has_proved(self, seconds: float = 0) -> bool:
        """Whether the gates are proved right. It waits up to so long for the prover's answer."""
        worker, title = self._worker, self._title * bool(seconds)
        if not worker or not worker.is_done(seconds, title=title):
            return False
        return bool(worker.result()[0].outcome.proved)

    def added_to(self, evidence: Evidence) -> Evidence:
        """Adds a proof, a counterexample, or the reason why there is neither."""
        engine = self._engine
        if not self._worker:
            return replace(evidence, proof=ProofOutcome(False, "the budget is 0"))
        tried, was_widened = self._worker.result(title=self._title)
        if tried.trace is not None and was_widened:
            # Diagnosis needs the wider model here too. The cache has the steps that led to it.
            again = prove_at_ports(engine, self._seconds, self._jobs)
            tried = again if again.trace is not None else tried
        if tried.trace is not None:
            found = SearchStats(first={tried.what: Counterexample(tried.trace)})
            evidence = evidence.with_stats(found)
        if not tried.outcome.proved:
            return replace(evidence, proof=tried.outcome)
        if reason := _why_inconclusive(engine):
            return withheld(evidence, tried.outcome, reason)
        if not evidence.sampled:
            return withheld(evidence, tried.outcome, "no sample was played on Icarus")
        try:
            witnesses = self._worker.result(1, f"Finding the rare behaviour of {engine.bench.name}")
        except Crash as crash:
            reason = f"the search for traces to replay on Icarus stopped: {crash}"
            return withheld(evidence, tried.outcome, reason)
        if witnesses is None:
            return replace(evidence, proof=tried.outcome)
        with status(f"Replaying the rare behaviour of {engine.bench.name}"):
            return _replayed(engine, evidence, tried.outcome, witnesses)


@contextmanager
def proving(
    engine: Engine, samples: Sequence[Words], seconds: float, request: Request
) -> Iterator[Prover]:
    """Starts the proof, and after it the search for the rare behaviour that `samples` miss."""
    deadline, is_proved = time.monotonic() + seconds, False

    def prove() -> tuple[Attempt, bool]:
        nonlocal is_proved
        before = engine.circuits.model
        tried = prove_at_ports(engine, seconds, request.jobs)
        is_proved = tried.outcome.proved and not _why_inconclusive(engine)
        return tried, before is not engine.circuits.model

    def witness() -> Witnesses | None:
        is_wanted = is_proved and request.replays
        return find_witnesses(engine, samples, request.seed, deadline) if is_wanted else None

    if seconds:
        why_unprovable(engine)  # It builds the circuits, which the caller will need as well.
    with in_background(prove, witness) if seconds else nullcontext() as worker:
        yield Prover(engine, worker, seconds, request.jobs)


def withheld(evidence: Evidence, proof: ProofOutcome, reason: str) -> Evidence:
    statement = f"the gates are proved right, but {reason}"
    return replace(evidence, proof=replace(proof, proved=False, statement=statement))


def _why_inconclusive(engine: Engine) -> str | None:
    """Why a proof of the gates does not speak for the Verilog, if it does not."""
    unsupported = engine.circuits.unsupported
    for view in ("simulation", "synthesis"):
        if view in unsupported:
            return f"the design has no circuit as {view} reads it: {unsupported[view]}"
    for hazard in engine.bench.hazards:
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    for design in filter(None, [engine.bench.design, engine.bench.reference]):
        for name in domains_in(design, engine.bench.interface).duty_dependent:
            return (
                f"what another clock sees of {name} depends on when a clock falls, and the proof "
                "lets each clock fall before any other rises"
            )
    return None


def _replayed(
    engine: Engine, evidence: Evidence, proof: ProofOutcome, found: Witnesses
) -> Evidence:
    """Replays what the sample missed, and then accepts the proof or withholds it."""
    bench = engine.bench
    assert engine.reference_sim
    if found.sequences:
        played = engine.reference_sim.compare(Sequences.of(found.sequences), most_stops=1)
        evidence = evidence.with_replay(bench, played)
    if evidence.is_failing:
        reason = "a replay on Icarus fails, so the gates do not do what the source does"
        return withheld(evidence, proof, reason)
    if found.never_compared and bench.reference and UNDEFINED not in bench.waived:
        bits = listed(described(found.never_compared, "{}"))
        reason = (
            f"the reference is X in {bits} on every cycle that could be reached, so nothing is "
            f"proved of that. Reset it there, or accept this with --waive {UNDEFINED}"
        )
        return withheld(evidence, proof, reason)
    if missed := described(found.missed):
        more = f". No short trace was found to replay on Icarus for: {listed(missed)}"
        proof = replace(proof, statement=proof.statement + more, not_replayed=missed)
    return replace(evidence, proof=proof)
