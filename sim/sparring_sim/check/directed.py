"""The stage that runs a bench's directed sequences, each under many seeds.

A failure that an agent finds is in the cycles that were played, and is shrunk like any other. One
that the sequence's own `assert` finds is not, so its scenario names the sequence and the seed.
"""

from dataclasses import replace

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.diagnosis.symptoms import symptom_of
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.search.engine import Engine
from sparring_sim.search.stats import SearchStats

_FEWEST_SEEDS, _MOST_SEEDS = 4, 64
_CYCLES, _SLOW_CYCLES = 20_000, 5_000
"""Once a sequence has played so many, it gets no more than the fewest seeds."""


def run_sequences(engine: Engine, evidence: Evidence, request: Request) -> Evidence:
    for name in engine.bench.golden.sequences:
        if not evidence.stats.hung:
            evidence = _under_many_seeds(engine, evidence, name, request)
    return evidence


def _under_many_seeds(engine: Engine, evidence: Evidence, name: str, request: Request) -> Evidence:
    """The first seed runs on the reference simulator, where X and Z show."""
    reference_sim, seeds, cycles = engine.reference_sim or engine.lockstep, 0, 0
    most = _CYCLES if engine.lockstep.backend.is_fast else _SLOW_CYCLES
    while seeds < _FEWEST_SEEDS or (seeds < _MOST_SEEDS and cycles < most):
        run = DirectedRun(name, request.seed * _MOST_SEEDS + seeds, request.longest)
        lockstep = engine.lockstep if seeds else reference_sim
        played = _played(lockstep, run)
        seeds, cycles = seeds + 1, cycles + len(played.sequences.inputs)
        if played.expected.asserted:
            if seeds > 1 and (again := _played(reference_sim, run)).expected.asserted:
                lockstep, played = reference_sim, again
            finding = Finding(symptom_of(played, 0, run), lockstep, 1, [])
            evidence = replace(evidence, findings=(*evidence.findings, finding))
            break
        more = evidence.with_replay(engine.bench, played)
        evidence = replace(more, sampled=evidence.sampled) if seeds > 1 else more
        evidence = evidence.with_stats(SearchStats(hits=played.expected.hits))
        if played.mismatches():
            break
    return replace(evidence, sequences={**evidence.sequences, name: seeds})


def _played(lockstep: Lockstep, run: DirectedRun) -> Comparison:
    played = lockstep.direct([run])
    assert played
    return played
