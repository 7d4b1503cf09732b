"""Reporting a design that got no mutation score as the failure that it is."""

from dataclasses import replace

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.pipeline import conclude
from sparring_sim.check.request import Request
from sparring_sim.check.searching import demand_a_comparison
from sparring_sim.mutation.killing import ControlFailure
from sparring_sim.report.outcome import Outcome
from sparring_sim.search.engine import Engine


def failed_control(failure: ControlFailure, request: Request) -> Outcome:
    """The failure, shrunk, replayed and saved as `regress` would report it."""
    benches = [bench for bench in request.targets.benches if bench.name == failure.bench]
    request = replace(request, targets=replace(request.targets, benches=benches, games=[]))
    (bench,) = request.targets.benches
    engine = Engine(bench, request.settings, patient=False)
    evidence = demand_a_comparison(engine, Evidence(failure.stats))
    outcome = conclude(request, request.slices([engine]), {engine: evidence})
    if outcome.passed:
        raise failure
    return outcome
