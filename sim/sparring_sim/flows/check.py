"""The front door: scenarios, random search, then a proof. One verdict."""

import shlex
import time
from dataclasses import replace

from sparring_sim.dut.episodes import Episodes
from sparring_sim.flows.regression import Regression, Request
from sparring_sim.flows.suite import play_scenarios
from sparring_sim.flows.trial import Trial
from sparring_sim.formal.engine import Status
from sparring_sim.formal.engine.process import Crash
from sparring_sim.formal.ports import attempt, obstacle, prove_at_ports
from sparring_sim.formal.targets import described
from sparring_sim.formal.witnesses import find_witnesses
from sparring_sim.reports.text import listed
from sparring_sim.results.outcome import Outcome, ProofOutcome
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.selection import select
from sparring_sim.search.plan import FEWEST_SLICES, Slice
from sparring_sim.search.tally import Lead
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
            for trial in regression.trials:
                _play_scenarios(trial, catalog)
                pieces = regression.planned[trial.bench.name]
                if not request.clocks:
                    pieces[:] = pieces[: max(2, len(pieces) // _SHARE_OF_A_REGRESSION)]
                _search(trial, pieces, request, brief)
            deadline = time.monotonic() + budget
            for trial in regression.trials:
                _solve_holes(trial, deadline, request.jobs)
                trial.demand_a_comparison()
            for trial in regression.trials:
                if not any(each.is_failing for each in regression.trials):
                    _prove(
                        trial,
                        budget and max(0.001, round(deadline - time.monotonic(), 1)),
                        request,
                    )
    except KeyboardInterrupt:
        notice("Interrupted: keeping what was found so far.")
        regression.interrupted = True
    return regression.conclude()


def _search(trial: Trial, pieces: list[Slice], request: Request, brief: bool) -> None:
    """Leaves in `pieces` those that it set out to search."""
    rest = pieces[FEWEST_SLICES:] if brief else []
    del pieces[len(pieces) - len(rest) :]
    if not trial.tally.hung:
        trial.search(pieces, request.jobs, request.longest, until_failure=True)
    if rest and trial.holes and trial.bench.must_cover_from is not None and not trial.is_failing:
        pieces += rest
        trial.search(rest, request.jobs, request.longest, until_failure=True)


def _play_scenarios(trial: Trial, catalog: Catalog | None) -> None:
    bench, judge = trial.bench, trial.engine.judge or trial.engine.lockstep
    if not bench.scenarios:
        return
    selection = select(catalog or Catalog.of(bench.notation, bench.scenarios), games=[bench.name])
    if selection.errors:
        raise InputError("\n".join(selection.errors))
    scenarios = [s for s in selection.scenarios if not (s.consecutive and judge.settling)]
    results, comparison = play_scenarios(scenarios, judge)
    for result in results:
        for failure in result.failures:  # the scenario and the model disagree, whatever the RTL
            raise InputError(f"{result.scenario.path}: {result.place(failure)}: {failure.summary}")
    trial.witness(comparison)
    trial.scenarios = len(scenarios)


def _solve_holes(trial: Trial, deadline: float, jobs: int) -> None:
    """Ask the prover for what random search did not reach, and play it on the judges."""
    judge = trial.engine.judge
    holes = [f"cover:{name}" for name in trial.holes] if trial.bench.must_cover_from == 0 else []
    unseen = [
        name for name in trial.bench.interface.outputs.offsets if name not in trial.tally.compared
    ]
    holes += [f"compared:{name}" for name in unseen]
    if not holes or not judge or trial.is_failing or obstacle(trial.engine):
        return
    for hole in holes[:_MOST_HOLES_SOLVED]:
        whole, seconds = (
            trial.engine.circuits.miter,
            min(_SECONDS_A_HOLE, deadline - time.monotonic()),
        )
        if whole and seconds > 0:
            proof = attempt(
                whole, [hole], seconds, jobs, f"that {hole.partition(':')[2]} can be reached"
            )
            if proof.status is Status.REFUTED and proof.trace is not None:
                comparison = judge.compare(Episodes.of([proof.trace]), covering=True)
                trial.tally.hits += comparison.expected.hits
                trial.sampled += trial.witness(comparison)


def _prove(trial: Trial, seconds: float, request: Request) -> None:
    if not seconds:
        trial.proof = ProofOutcome(False, "the budget is 0")
        return
    deadline = time.monotonic() + seconds
    tried = prove_at_ports(trial.engine, seconds, request.jobs)
    trial.proof = tried.outcome
    if tried.trace is not None:
        trial.tally.first[tried.what] = Lead(tried.trace)
    elif tried.outcome.proved and (
        doubt := _doubt(trial) or _replay(trial, request.seed, deadline)
    ):
        trial.proof = replace(
            tried.outcome, proved=False, statement=f"the gates are proved right, but {doubt}"
        )


def _doubt(trial: Trial) -> str | None:
    """Why a proof of the gates does not speak for the Verilog."""
    obstacles = trial.engine.circuits.obstacles
    if not trial.sampled:
        return "no sample was played on Icarus"
    for view in ("simulation", "synthesis"):
        if view in obstacles:
            return f"the design has no circuit as {view} reads it: {obstacles[view]}"
    for hazard in trial.hazards:
        if label := skipped_assertion(hazard):
            waiver = shlex.join(["--waive", label])
            return f"the assertion at {hazard.place} was not checked; {waiver} accepts that"
        if hazard.unsound:
            return f"a simulator may do otherwise: {hazard.place}: {hazard.text}"
    return None


def _replay(trial: Trial, seed: int, deadline: float) -> str | None:
    """Play what the sample missed on the judges. Gives the reason if the proof cannot stand."""
    bench, judge, proof = trial.bench, trial.engine.judge, trial.proof
    assert judge and proof
    with status(f"Replaying the rare behaviour of {bench.name}"):
        try:
            found = find_witnesses(trial.engine, trial.tally.samples, seed, deadline)
        except Crash as crash:
            return f"the search for traces to replay on Icarus stopped: {crash}"
        if found.episodes:
            trial.sampled += trial.witness(judge.compare(Episodes.of(found.episodes), most_stops=1))
    if trial.is_failing:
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
