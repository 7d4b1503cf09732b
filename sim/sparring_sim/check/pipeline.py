"""The front door: scenarios, random search, then a proof. One verdict."""

import shlex
import time
from dataclasses import replace

from sparring_sim.check.bench_run import BenchRun
from sparring_sim.check.regression import Regression, Request
from sparring_sim.check.suite import play_scenarios
from sparring_sim.formal.engine import Status
from sparring_sim.formal.engine.process import Crash
from sparring_sim.formal.ports import attempt, prove_at_ports, why_unprovable
from sparring_sim.formal.targets import described
from sparring_sim.formal.witnesses import find_witnesses
from sparring_sim.ir.roles import Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.report.outcome import Outcome, ProofOutcome
from sparring_sim.report.text import listed
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.selection import select
from sparring_sim.search.plan import FEWEST_SLICES, Slice
from sparring_sim.search.stats import Counterexample
from sparring_sim.support import interrupts
from sparring_sim.support.console import notice, status
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.testbench import UNDEFINED, skipped_assertion

_SHARE_OF_A_REGRESSION = 3
"""A check searches every third slice of a default regression; the proof does the rest."""
_MOST_HOLES_SOLVED = 8
_SECONDS_A_HOLE = 10.0


def check(
    request: Request, budget: float, catalog: Catalog | None = None, *, brief: bool = False
) -> Outcome:
    """`budget` is in seconds, for all the proofs together; with 0 none is tried.

    If `brief`, the search goes on past its first slices only for coverage that it must reach.
    """
    regression = Regression(request, patient=False)
    try:
        with interrupts.allowed_once():
            for bench_run in regression.bench_runs:
                _play_scenarios(bench_run, catalog)
                pieces = regression.planned[bench_run.bench.name]
                if not request.cycles:
                    pieces[:] = pieces[: max(2, len(pieces) // _SHARE_OF_A_REGRESSION)]
                _search(bench_run, pieces, request, brief)
            deadline = time.monotonic() + budget
            for bench_run in regression.bench_runs:
                _solve_holes(bench_run, deadline, request.jobs)
                bench_run.demand_a_comparison()
            for bench_run in regression.bench_runs:
                if not any(each.is_failing for each in regression.bench_runs):
                    _prove(
                        bench_run,
                        budget and max(0.001, round(deadline - time.monotonic(), 1)),
                        request,
                    )
    except KeyboardInterrupt:
        notice("Interrupted: keeping what was found so far.")
        regression.interrupted = True
    return regression.conclude()


def _search(bench_run: BenchRun, pieces: list[Slice], request: Request, brief: bool) -> None:
    """Leaves in `pieces` those that it set out to search."""
    rest = pieces[FEWEST_SLICES:] if brief else []
    del pieces[len(pieces) - len(rest) :]
    if not bench_run.stats.hung:
        bench_run.search(pieces, request.jobs, request.longest, until_failure=True)
    if (
        rest
        and bench_run.holes
        and bench_run.bench.must_cover_from is not None
        and not bench_run.is_failing
    ):
        pieces += rest
        bench_run.search(rest, request.jobs, request.longest, until_failure=True)


def _play_scenarios(bench_run: BenchRun, catalog: Catalog | None) -> None:
    bench, reference_sim = (
        bench_run.bench,
        bench_run.engine.reference_sim or bench_run.engine.lockstep,
    )
    if not bench.scenarios:
        return
    selection = select(catalog or Catalog.of(bench.notation, bench.scenarios), games=[bench.name])
    if selection.errors:
        raise InputError("\n".join(selection.errors))
    scenarios = [s for s in selection.scenarios if not (s.consecutive and reference_sim.settling)]
    results, comparison = play_scenarios(scenarios, reference_sim)
    for result in results:
        for failure in result.failures:  # the scenario and the model disagree, whatever the RTL
            raise InputError(f"{result.scenario.path}: {result.place(failure)}: {failure.summary}")
    bench_run.witness(comparison)
    bench_run.scenarios = len(scenarios)


def _solve_holes(bench_run: BenchRun, deadline: float, jobs: int) -> None:
    """Ask the prover for what random search did not reach, and replay it."""
    reference_sim = bench_run.engine.reference_sim
    holes = (
        [Role.COVER.of(name) for name in bench_run.holes]
        if bench_run.bench.must_cover_from == 0
        else []
    )
    unseen = [
        name
        for name in bench_run.bench.interface.outputs.offsets
        if name not in bench_run.stats.compared
    ]
    holes += [Role.COMPARED.of(name) for name in unseen]
    if not holes or not reference_sim or bench_run.is_failing or why_unprovable(bench_run.engine):
        return
    for hole in holes[:_MOST_HOLES_SOLVED]:
        whole, seconds = (
            bench_run.engine.circuits.miter,
            min(_SECONDS_A_HOLE, deadline - time.monotonic()),
        )
        if whole and seconds > 0:
            proof = attempt(
                whole, [hole], seconds, jobs, f"that {hole.partition(':')[2]} can be reached"
            )
            if proof.status is Status.REFUTED and proof.trace is not None:
                comparison = reference_sim.compare(Sequences.of([proof.trace]), covering=True)
                bench_run.stats.hits += comparison.expected.hits
                bench_run.sampled += bench_run.witness(comparison)


def _prove(bench_run: BenchRun, seconds: float, request: Request) -> None:
    if not seconds:
        bench_run.proof = ProofOutcome(False, "the budget is 0")
        return
    deadline = time.monotonic() + seconds
    tried = prove_at_ports(bench_run.engine, seconds, request.jobs)
    bench_run.proof = tried.outcome
    if tried.trace is not None:
        bench_run.stats.first[tried.what] = Counterexample(tried.trace)
    elif tried.outcome.proved and (
        reason := _why_inconclusive(bench_run) or _replay(bench_run, request.seed, deadline)
    ):
        bench_run.proof = replace(
            tried.outcome, proved=False, statement=f"the gates are proved right, but {reason}"
        )


def _why_inconclusive(bench_run: BenchRun) -> str | None:
    """Why a proof of the gates does not speak for the Verilog."""
    unsupported = bench_run.engine.circuits.unsupported
    if not bench_run.sampled:
        return "no sample was played on Icarus"
    for view in ("simulation", "synthesis"):
        if view in unsupported:
            return f"the design has no circuit as {view} reads it: {unsupported[view]}"
    for hazard in bench_run.hazards:
        if label := skipped_assertion(hazard):
            waiver = shlex.join(["--waive", label])
            return f"the assertion at {hazard.place} was not checked; {waiver} accepts that"
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    return None


def _replay(bench_run: BenchRun, seed: int, deadline: float) -> str | None:
    """Replay what the sample missed. Gives the reason if the proof cannot stand."""
    bench, reference_sim, proof = bench_run.bench, bench_run.engine.reference_sim, bench_run.proof
    assert reference_sim and proof
    with status(f"Replaying the rare behaviour of {bench.name}"):
        try:
            found = find_witnesses(bench_run.engine, bench_run.stats.samples, seed, deadline)
        except Crash as crash:
            return f"the search for traces to replay on Icarus stopped: {crash}"
        if found.sequences:
            bench_run.sampled += bench_run.witness(
                reference_sim.compare(Sequences.of(found.sequences), most_stops=1)
            )
    if bench_run.is_failing:
        return "a replay on Icarus fails, so the gates do not do what the source does"
    if found.never_compared and bench.reference and UNDEFINED not in bench.waived:
        bits = listed(described(found.never_compared, "{}"))
        return (
            f"the reference is X in {bits} on every cycle that could be reached, so nothing is "
            f"proved of that. Reset it there, or accept this with --waive {UNDEFINED}"
        )
    if missed := described(found.missed):
        proof.not_replayed = missed
        proof.statement += f". No short trace was found to replay on Icarus for: {listed(missed)}"
    return None
