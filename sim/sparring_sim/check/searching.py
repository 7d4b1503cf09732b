"""The stages that find failures by simulation: scenarios, random search and its sample."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.check.suite import play_scenarios
from sparring_sim.formal.engine import Status
from sparring_sim.formal.ports import attempt, why_unprovable
from sparring_sim.ir.roles import Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.selection import select
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import FEWEST_SLICES, Slice
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stats import SearchStats
from sparring_sim.search.stimulus import PROBES
from sparring_sim.support.errors import InputError
from sparring_sim.support.workers import in_background, in_parallel
from sparring_sim.testbench.testbench import UNDEFINED

_MOST_HOLES_SOLVED = 8
_SECONDS_A_HOLE = 10.0
_SHARE_AFTER_A_FAILURE = 4
"""One sequence in so many."""


@contextmanager
def playing(engine: Engine, catalog: Catalog | None) -> Iterator[Callable[[], Evidence]]:
    """Starts the bench's own scenarios, for which the engine need not be built yet.

    What it gives waits for them, and raises InputError if one disagrees with the model.
    """
    play = partial(_run_scenarios, engine, catalog)
    if not engine.bench.scenarios:
        yield Evidence
    elif not engine.reference_sim:
        yield play
    else:
        with in_background(play, can_wait=True) as worker:
            yield worker.result


def _run_scenarios(engine: Engine, catalog: Catalog | None) -> Evidence:
    bench = engine.bench
    selection = select(catalog or Catalog.of(bench.notation, bench.scenarios), games=[bench.name])
    if selection.errors:
        raise InputError("\n".join(selection.errors))
    scenarios = [s for s in selection.scenarios if not (s.consecutive and bench.transactor)]
    results, comparison = play_scenarios(scenarios, engine.reference_sim or engine.lockstep)
    for result in results:
        for failure in result.failures:
            raise InputError(f"{result.scenario.path}: {result.place(failure)}: {failure.summary}")
    return replace(Evidence().with_replay(bench, comparison), scenarios=len(scenarios), sampled=0)


def search(
    engine: Engine,
    earlier: Evidence,
    pieces: Sequence[Slice],
    request: Request,
    *,
    until_failure: bool = False,
) -> Generator[Evidence, None, None]:
    """Searches the slices, and yields the evidence after each so that Ctrl-C loses none of it.

    If a sequence outgrows the traced model's registers, they are widened and the search restarts.
    """
    while pieces and not earlier.stats.hung:
        if (circuit_search := engine.prepare()) and engine.explores:
            circuit_search.expect(sum(piece.size for piece in pieces) // request.jobs)
        evidence, started = earlier, time.perf_counter()
        tasks = [partial(engine.search, p, request.longest, p is pieces[0]) for p in pieces]
        with in_parallel(tasks, request.jobs, engine.bench.name) as results:
            for done, stats in enumerate(results, start=1):
                if overflow := stats.first.get(OVERFLOW):
                    break
                seconds = earlier.seconds + time.perf_counter() - started
                yield (evidence := replace(evidence.with_stats(stats), seconds=seconds))
                is_enough = until_failure and evidence.is_failing and done >= FEWEST_SLICES
                if is_enough or stats.hung:  # After a hang, the other slices would hang too.
                    break
        if not overflow:
            return
        explored = engine.explores
        engine.widen(overflow.sequence)
        if explored and not engine.explores:  # The slices were sized for a faster simulator.
            size = engine.default_cycles // len(pieces)
            pieces = [Slice(p.name, p.seed, max(1, min(p.size, size))) for p in pieces]


def replay_sample(engine: Engine, evidence: Evidence) -> Evidence:
    """Replays some of the search's sequences in four states, where X and Z show.

    Once the search has failed, no pass rests on them, and a share is enough to show a plain X.
    """
    stats, started = evidence.stats, time.perf_counter()
    if not engine.reference_sim or not stats.samples or stats.hung:
        return evidence
    samples = stats.samples
    if evidence.is_failing:
        samples = [*samples[:-PROBES:_SHARE_AFTER_A_FAILURE], *samples[-PROBES:]]
    played = engine.reference_sim.compare(Sequences.of(samples), most_stops=1)
    seconds = evidence.seconds + time.perf_counter() - started
    return replace(evidence.with_replay(engine.bench, played), seconds=seconds)


def solve_holes(engine: Engine, evidence: Evidence, deadline: float, jobs: int) -> Evidence:
    """Asks the prover for the covers and comparisons that the search missed, and replays them."""
    bench, reference_sim = engine.bench, engine.reference_sim
    points = evidence.holes(bench) if bench.must_cover_from == 0 else []
    unseen = [n for n in bench.interface.outputs.offsets if n not in evidence.stats.compared]
    if UNDEFINED in bench.waived and evidence.stats.compared:
        unseen = []  # The user has accepted that some outputs stay X.
    holes = [*((Role.COVER, name) for name in points), *((Role.COMPARED, n) for n in unseen)]
    if not holes or not reference_sim or evidence.is_failing or why_unprovable(engine):
        return evidence
    for role, name in holes[:_MOST_HOLES_SOLVED]:
        seconds = min(_SECONDS_A_HOLE, deadline - time.monotonic())
        if (whole := engine.circuits.miter) and seconds > 0:
            proof = attempt(whole, [role.of(name)], seconds, jobs, f"that {name} can be reached")
            if proof.status is Status.REFUTED and proof.trace is not None:
                played = reference_sim.compare(Sequences.of([proof.trace]), covering=True)
                evidence = evidence.with_stats(SearchStats(hits=played.expected.hits))
                evidence = evidence.with_replay(bench, played)
    return evidence


def demand_a_comparison(engine: Engine, evidence: Evidence) -> Evidence:
    """A run that compared nothing must not pass."""
    if (
        evidence.stats.compared
        or evidence.is_failing
        or not (engine.bench.golden.has_model or engine.bench.golden.assume)
    ):
        return evidence
    bench = engine.bench
    why = "assume allows no input, or " * bool(bench.golden.assume)
    why += "every output is always ANY or waived"
    return replace(evidence, problems=(f"{bench.name}: nothing was compared: {why}",))
