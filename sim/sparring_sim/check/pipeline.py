"""The pipeline from a bench to its verdict.

1. Elaborate: build the design, the model's circuit and the simulators, as one `Engine`.
2. Find: play the scenarios, search at random, run the directed sequences, and try a proof.
3. Shrink each counterexample, and group them by cause.
4. Replay the shortest of each cause on the reference simulator.
5. Explain each as a scenario, a waveform, a report and its suspect lines.
6. Report all of it as one `Outcome`.
7. If asked, look for a fix. Each candidate goes through the first two stages as a new design.

Each stage takes the `Evidence` so far and returns more, and none calls an earlier one. Only two
steps repeat: a search or a proof restarts when the model's state needs wider registers, and
diagnosis searches again past a fault that hides others. Ctrl-C ends a stage but keeps its results.

Stages overlap in forked workers: the scenarios run beside elaboration, the proof beside all of the
search but its first slices, the samples of all benches beside each other, and the search for
suspects beside the recording of waveforms.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from sparring_sim.check import assertions, searching
from sparring_sim.check.directed import run_sequences
from sparring_sim.check.evidence import Evidence
from sparring_sim.check.failures import save_broken_play, save_finding
from sparring_sim.check.fixing import Effort, Found, suspects_of, with_fix
from sparring_sim.check.proving import proving
from sparring_sim.check.request import Request
from sparring_sim.check.verdicts import outcome_of
from sparring_sim.diagnosis.investigation import investigate
from sparring_sim.report.outcome import FoundFailure, Outcome, SearchOutcome
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import FEWEST_SLICES, Slice, shard_of
from sparring_sim.search.plays import PlayedGames, play_slices, shrink_game
from sparring_sim.support import interrupts
from sparring_sim.support.console import notice
from sparring_sim.support.workers import Background, in_background, side_by_side

_PART_OF_A_REGRESSION = 3
"""A check searches a third of a default regression, because the proof does the rest."""
_HEAD_START_SECONDS = 15
"""How long the prover has the cores to itself. Most proofs take less."""
_SECONDS_AFTER_A_FAILURE = {False: 10.0, True: 120.0}
"""For the design's other assertions. A brief search is one whose point is the proof."""
_INTERRUPTED = "Interrupted: keeping what was found so far."


def check(
    request: Request,
    budget: float,
    catalog: Catalog | None = None,
    *,
    brief: bool = False,
    fix: Effort | None = None,
) -> Outcome:
    """Runs every stage. `budget` is the seconds for all proofs together, and 0 tries none.

    If `brief`, the search goes past its first slices only for coverage that it must reach.
    """

    def verify(patched: Request, seconds: float) -> tuple[Outcome, Found]:
        planned, found, interrupted = _find(patched, seconds, catalog, brief=False)
        if interrupted:
            raise KeyboardInterrupt
        return outcome_of(patched, planned, found, interrupted), found

    planned, found, interrupted = _find(request, budget, catalog, brief=brief)
    explained = _explain(found, interrupted)
    outcome = outcome_of(request, planned, explained, interrupted)
    if not fix or outcome.passed or interrupted:
        return outcome
    try:
        with interrupts.allowed_once():
            return with_fix(outcome, request, explained, fix, verify)
    except KeyboardInterrupt:
        return replace(outcome, no_fix="the search was interrupted")


def _find(
    request: Request, budget: float, catalog: Catalog | None, *, brief: bool
) -> tuple[Mapping[str, Sequence[Slice]], Found, bool]:
    """Runs the first two stages. Returns the plan, the evidence, and whether Ctrl-C came."""
    engines = [
        Engine(b, request.settings, patient=False, deferred=True) for b in request.targets.benches
    ]
    found = dict.fromkeys(engines, Evidence())
    with ExitStack() as workers:
        with interrupts.allowed_once():
            scenarios = [workers.enter_context(searching.playing(e, catalog)) for e in engines]
            if others := [e.circuits.build for e in engines[1:] if e.has_compiler]:
                # This only fills the cache.
                workers.enter_context(in_background(*others, can_wait=True))
            for engine in engines:
                engine.build()
        planned = request.slices(engines)
        try:
            with interrupts.allowed_once():
                for engine, played in zip(engines, scenarios, strict=True):
                    found[engine], pieces = played(), planned[engine.bench.name]
                    _search(found, engine, pieces[:FEWEST_SLICES], request, until_failure=True)
                replays = (partial(searching.replay_sample, e, found[e]) for e in engines)
                samplers = [workers.enter_context(in_background(replay)) for replay in replays]
                for engine, sampled in zip(engines, samplers, strict=True):
                    budget = _find_more(found, planned, engine, sampled, budget, request, brief)
        except KeyboardInterrupt:
            notice(_INTERRUPTED)
            return planned, found, True
    return planned, found, False


def regress(request: Request) -> Outcome:
    """Runs the random search alone, or one shard of it, and the generated games."""
    with interrupts.allowed_once():
        engines = [Engine(bench, request.settings) for bench in request.targets.benches]
    planned = request.slices(engines)
    mine = shard_of([piece for pieces in planned.values() for piece in pieces], *request.shard)
    found, interrupted = dict.fromkeys(engines, Evidence()), False
    played = {game: PlayedGames() for game in request.targets.games}
    try:
        with interrupts.allowed_once():
            for engine in engines:
                if pieces := [piece for piece in mine if piece.name == engine.bench.name]:
                    _search(found, engine, pieces, request)
                    found[engine] = searching.replay_sample(engine, found[engine])
                    if pieces[0] is planned[engine.bench.name][0]:
                        found[engine] = run_sequences(engine, found[engine], request)
                    found[engine] = searching.demand_a_comparison(engine, found[engine])
            with closing(play_slices(list(played), mine, request.jobs)) as results:
                for game, more in results:
                    played[game].add(more)
    except KeyboardInterrupt:
        notice(_INTERRUPTED)
        interrupted = True
    outcome = conclude(request, planned, found, interrupted=interrupted)
    for game, plays in played.items():
        coverage = {point: plays.coverage[point] for point in game.coverage_points}
        is_full = outcome.run.planned[game.name] >= game.games_per_regression
        against = "invariants, not RTL"
        outcome.games[game.name] = SearchOutcome(against, plays.games, "games", coverage, is_full)
        for name, broken in plays.shortest.items():
            shrunk, count = shrink_game(game, broken), plays.occurrences[name]
            outcome.failures.append(save_broken_play(game, shrunk, count, request.settings.out))
    return outcome


def conclude(
    request: Request,
    planned: Mapping[str, Sequence[Slice]],
    found: Mapping[Engine, Evidence],
    *,
    interrupted: bool = False,
) -> Outcome:
    """Runs the stages from the third to the sixth."""
    return outcome_of(request, planned, _explain(found, interrupted), interrupted)


def _explain(found: Found, interrupted: bool) -> Found:
    """Ctrl-C here leaves the remaining failures unshrunk."""
    explained = {}
    try:
        with interrupts.allowed_once():
            for engine, evidence in found.items():
                in_a_hurry = interrupted and not engine.lockstep.backend.is_fast
                explained[engine] = _explained(engine, evidence, in_a_hurry)
    except KeyboardInterrupt:
        notice("Interrupted: saving the rest without shrinking.")
        with interrupts.ignored():
            for engine in list(found)[len(explained) :]:
                explained[engine] = _explained(engine, found[engine], in_a_hurry=True)
    return explained


def _find_more(
    found: dict[Engine, Evidence],
    planned: dict[str, list[Slice]],
    engine: Engine,
    sampled: Background,
    budget: float,
    request: Request,
    brief: bool,
) -> float:
    """Everything after the first slices, beside the proof. Returns what is left of the budget.

    A proof makes the later slices needless, since they search the same gates. They then do not
    count even if they were begun, and otherwise they all do, so timing changes no result.
    """
    bench, pieces = engine.bench, planned[engine.bench.name]
    if not request.cycles:
        pieces = pieces[: max(FEWEST_SLICES, len(pieces) // _PART_OF_A_REGRESSION)]
    first, later = pieces[:FEWEST_SLICES], pieces[FEWEST_SLICES:]
    planned[bench.name] = pieces if request.cycles and not brief else first

    def is_failing() -> bool:
        return any(evidence.is_failing for evidence in found.values())

    with proving(
        engine, found[engine].stats.samples, budget * (not is_failing()), request
    ) as prover:
        found[engine] = sampled.result()
        before = found[engine] = run_sequences(engine, found[engine], request)
        has_holes = bench.must_cover_from is not None and before.holes(bench)
        is_wanted = has_holes or not (brief or (is_failing() and not request.cycles))
        if later and not before.is_failing and is_wanted:
            is_owed = has_holes or request.cycles or not engine.explores
            if is_owed or not prover.has_proved(_HEAD_START_SECONDS):
                stop = (lambda: False) if is_owed else prover.has_proved
                _search(found, engine, later, request, until_failure=True, stop=stop)
                if is_owed or found[engine].is_failing or not prover.has_proved(math.inf):
                    planned[bench.name] = pieces
                else:
                    found[engine] = before
        deadline = time.monotonic() + budget
        found[engine] = searching.solve_holes(engine, found[engine], deadline, request.jobs)
        left = deadline - time.monotonic()
        found[engine] = assertions.reach_covers(engine, found[engine], left, request.jobs)
        found[engine] = searching.demand_a_comparison(engine, found[engine])
        if not is_failing():
            proved = prover.added_to(found[engine])
            found[engine] = assertions.qualify_proof(engine, proved, deadline, request.jobs)
    if proof := found[engine].proof:
        deadline = min(deadline, time.monotonic() + budget - proof.seconds)
    left = min(deadline - time.monotonic(), _SECONDS_AFTER_A_FAILURE[brief])
    found[engine] = assertions.decide_the_rest(engine, found[engine], left, request.jobs)
    return budget and max(0.001, round(deadline - time.monotonic(), 1))


def _search(
    found: dict[Engine, Evidence],
    engine: Engine,
    pieces: Sequence[Slice],
    request: Request,
    until_failure: bool = False,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Keeps the latest evidence in `found`, where it outlives an interrupt."""
    progress = searching.search(engine, found[engine], pieces, request, until_failure=until_failure)
    with closing(progress):
        for evidence in progress:
            found[engine] = evidence
            if stop():
                break


def _explained(engine: Engine, evidence: Evidence, in_a_hurry: bool) -> Evidence:
    done = investigate(engine, evidence.stats, in_a_hurry=in_a_hurry)
    findings = (*done.findings, *evidence.findings)

    def saved() -> tuple[FoundFailure, ...]:
        return tuple(save_finding(each, recording=not in_a_hurry) for each in findings)

    if in_a_hurry or not findings:
        failures = saved()
    else:
        locate = partial(suspects_of, engine, findings, evidence.stats.samples)
        suspects, failures = side_by_side(locate, saved)
        failures = tuple(replace(f, suspects=s) for f, s in zip(failures, suspects, strict=True))
    evidence = replace(
        evidence.with_rules(done.rules),
        findings=findings,
        failures=failures,
        causes_left=done.causes_left,
        wrong=frozenset(done.wrong),
    )
    return evidence if in_a_hurry else assertions.explain_the_rest(engine, evidence)
