"""The last stage: from the evidence about each bench to one `Outcome`."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sparring_sim.check.assertion_results import assertion_results
from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.frontend.unit import SKIPS_FORMAL
from sparring_sim.report.outcome import (
    NEVER_COMPARED,
    RIGHT,
    WAIVED,
    WRONG,
    WRONG_LATER,
    BenchOutcome,
    Outcome,
    RunIdentity,
    SearchOutcome,
)
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import Slice
from sparring_sim.testbench.clocking import clocking_notes
from sparring_sim.testbench.testbench import Testbench

_OURS = re.compile(r"sparring_|@(?!trigger)")
"""Finds the registers of the assertions' monitors among the design's own."""


def outcome_of(
    request: Request,
    planned: Mapping[str, Sequence[Slice]],
    found: Mapping[Engine, Evidence],
    interrupted: bool,
) -> Outcome:
    benches = [engine.bench for engine in found]
    sizes = {name: sum(piece.size for piece in pieces) for name, pieces in planned.items()}
    backends = ", ".join(dict.fromkeys(engine.lockstep.backend.name for engine in found))
    facts = [(bench.design.fingerprint, bench.model_hash, [*bench.waived]) for bench in benches]
    return Outcome(
        RunIdentity(
            request.targets.design,
            hashlib.sha256(repr([*facts, request.longest]).encode()).hexdigest()[:16],
            backends or request.settings.backend or "lanes",
            request.seed,
            max((bench.transactor.idle_cycles for bench in benches if bench.transactor), default=0),
            sizes,
            request.shard[1],
        ),
        shards_done=[request.shard[0]],
        seconds=sum(each.seconds for each in found.values()),
        complete=not interrupted and not any(each.stats.hung for each in found.values()),
        games={e.bench.name: _search_outcome(e, found[e], sizes[e.bench.name]) for e in found},
        failures=[failure for each in found.values() for failure in each.failures],
        groups_not_shown=sum(each.causes_left for each in found.values()),
        left_out=request.targets.left_out,
        benches={engine.bench.name: _details(engine, found[engine]) for engine in found},
    )


def bench_outcome(
    bench: Testbench, compared: Collection[str], wrong: Collection[str], later: Collection[str]
) -> BenchOutcome:
    """The verdict on each output. `later` are those that differed only after another."""

    def verdict(name: str) -> str:
        kinds = {WAIVED: bench.unchecked, WRONG: wrong, WRONG_LATER: later, RIGHT: compared}
        return next((kind for kind, names in kinds.items() if name in names), NEVER_COMPARED)

    outputs = {name: verdict(name) for name in bench.interface.outputs.offsets}
    notes = list(clocking_notes(bench.interface, is_exact=bool(bench.reference)))
    return BenchOutcome(
        str(bench.interface), outputs=outputs, waived=dict(bench.waived), notes=notes
    )


def _search_outcome(engine: Engine, evidence: Evidence, planned: int) -> SearchOutcome:
    bench, stats = engine.bench, evidence.stats
    is_long = bench.must_cover_from is not None and planned >= bench.must_cover_from
    coverage = {point: stats.hits[point] for point in bench.golden.points}
    must_cover = is_long and not evidence.failures
    return SearchOutcome(engine.lockstep.against, stats.cycles, "clocks", coverage, must_cover)


def _details(engine: Engine, evidence: Evidence) -> BenchOutcome:
    bench, stats, notes = engine.bench, evidence.stats, list(dict.fromkeys(engine.notes))
    notes = [*bench.golden.notes, *notes]
    if not bench.interface.sampled_after and bench.design.heeds_low_clock(bench.interface.clocks):
        notes.append(
            "outputs were compared only before each rising edge, which hides a register on "
            "the falling one; registered=[...] also compares them after it"
        )
    notes += [SKIPS_FORMAL] * bench.design.unit.skips_formal
    if transactor := bench.transactor:
        notes.append(f"under {transactor.name}, what happens on consecutive cycles is not checked")
    outcome = bench_outcome(bench, stats.compared, evidence.wrong, {*stats.first, *stats.later})
    has_run = stats.cycles or stats.compared or evidence.problems  # A shard may have no slice.
    return replace(
        outcome,
        longest=stats.longest,
        sampled=evidence.sampled,
        outputs=outcome.outputs if has_run else {},
        rules=dict(evidence.rules),
        toggles={name: seen for name, seen in stats.toggles.items() if not _OURS.search(name)},
        notes=[*outcome.notes, *notes],
        warnings=[f"{hazard.place}: {hazard.text}" for hazard in bench.hazards],
        problems=list(evidence.problems),
        assertions=assertion_results(bench, evidence),
        scenarios=evidence.scenarios,
        proof=evidence.proof,
        sequences=dict(evidence.sequences),
        has_model=bench.golden.has_model,
        changed=bool(stats.changed.difference(bench.unchecked)),
    )
