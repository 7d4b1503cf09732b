"""Reporting a design that got no mutation score as the failure that it is."""

from dataclasses import replace

from sparring_sim.flows.regression import Regression, Request
from sparring_sim.mutation.killing import ControlFailure
from sparring_sim.results.outcome import Outcome


def failed_control(failure: ControlFailure, request: Request) -> Outcome:
    """Shrunk, replayed on the judges and saved, as `regress` would have it."""
    benches = [bench for bench in request.subjects.benches if bench.name == failure.bench]
    subjects = replace(request.subjects, benches=benches, games=[])
    regression = Regression(replace(request, subjects=subjects), patient=False)
    (trial,) = regression.trials
    trial.tally = failure.tally
    trial.demand_a_comparison()
    outcome = regression.conclude()
    if outcome.passed:
        raise failure
    return outcome
