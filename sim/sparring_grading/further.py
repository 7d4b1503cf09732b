"""The failures behind rules that only the exam found broken.

A check keeps the shortest failure of each output, so of two faults in one output it shows one.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sparring_sim.check.failures import save_finding
from sparring_sim.check.fixing import suspects_of
from sparring_sim.diagnosis.investigation import Finding, investigate
from sparring_sim.diagnosis.rules import rule_broken
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.report.outcome import FoundFailure
from sparring_sim.search.engine import Engine
from sparring_sim.search.stats import Counterexample, SearchStats

_MOST_FAILURES = 4
_SAMPLES = 40
_EXPLAIN_AN_OUTPUT = ("floating", "stuck", "inverted")


def further_failures(
    engine: Engine,
    played: Comparison,
    broken: Collection[str],
    known: Sequence[FoundFailure],
    *,
    is_mended: bool,
) -> list[FoundFailure]:
    """If one edit has mended the design, they have the suspects of the first known failure."""
    untold = {name for name in broken if name in engine.bench.rules} - {f.rule for f in known}
    explained = {name for f in known if f.kind in _EXPLAIN_AN_OUTPUT for name in f.signature}
    told = {(f.kind, name) for f in known if f.kind for name in f.outputs}
    found: list[Finding] = []
    for number, mismatch in sorted(played.mismatches().items(), key=lambda pair: pair[1].cycle):
        if not untold or len(found) >= _MOST_FAILURES:
            break
        if not mismatch.differences or not explained.isdisjoint(mismatch.differences):
            continue
        sequence = played.sequences[number][: mismatch.cycle]
        if (rule := rule_broken(engine.bench, sequence, mismatch)) not in untold:
            continue
        untold -= {rule}
        stats = SearchStats(first={next(iter(mismatch.differences)): Counterexample(sequence)})
        for as_found in (False, True):  # shrinking may slide to a fault that is already told
            findings = investigate(engine, stats, in_a_hurry=as_found).findings
            if findings and findings[0].symptom.rule == rule:
                symptom = findings[0].symptom
                kind = symptom.kind and symptom.kind.name
                if not any((kind, name) in told for name in symptom.outputs):
                    found.append(findings[0])
                break
    samples = list(played.sequences)[:: max(1, len(played.sequences) // _SAMPLES)]
    suspects = (
        [known[0].suspects] * len(found) if is_mended else suspects_of(engine, found, samples)
    )
    pairs = zip(found, suspects, strict=True)
    return [replace(save_finding(each, recording=False), suspects=own) for each, own in pairs]
