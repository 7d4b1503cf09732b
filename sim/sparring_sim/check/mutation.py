"""Reporting a design that got no mutation score as the failure that it is."""

from dataclasses import replace

from sparring_sim.check.regression import Regression, Request
from sparring_sim.mutation.killing import ControlFailure
from sparring_sim.report.outcome import Outcome


def failed_control(failure: ControlFailure, request: Request) -> Outcome:
    """Shrunk, replayed on the reference simulator and saved, as `regress` would have it."""
    benches = [bench for bench in request.targets.benches if bench.name == failure.bench]
    targets = replace(request.targets, benches=benches, games=[])
    regression = Regression(replace(request, targets=targets), patient=False)
    (bench_run,) = regression.bench_runs
    bench_run.stats = failure.stats
    bench_run.demand_a_comparison()
    outcome = regression.conclude()
    if outcome.passed:
        raise failure
    return outcome
