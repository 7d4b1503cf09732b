"""Groups symptoms that seem to share a cause. This is a heuristic, and not a proof.

Two symptoms are joined if they look alike: they share an output, or have the same kind on outputs
that differ only by a number, such as `p1_credit` and `p2_credit`. The rest are crossed. Suppose
that "fill, push" fails in `count` and "fill, pop" fails in `data`. If each last cycle also fails in
its own way after the other's earlier cycles, the fault lies in the state that both reached, and the
two are reported as one.
"""

import re
from collections.abc import Sequence
from itertools import chain, combinations, permutations, zip_longest

import numpy as np

from sparring_sim.diagnosis.symptoms import Symptom
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Lockstep

_MOST_CROSSED = 12
_LONGEST_CROSSED = 2000
_DEEP_CYCLES, _ALIKE_DEPTH = 8, 0.85
_SHARED_KINDS = ("late", "early", "reset kind", "never reset")

Cause = list[Symptom]
"""The symptoms of one cause, shortest first."""


def by_cause(symptoms: Sequence[Symptom], lockstep: Lockstep) -> list[Cause]:
    """Groups the symptoms, and returns the simplest cause first."""
    causes = [[symptom] for symptom in symptoms]

    def join(a: Symptom, b: Symptom) -> None:
        first, second = (next(cause for cause in causes if each in cause) for each in (a, b))
        if first is not second:
            first += second
            causes[:] = [cause for cause in causes if cause is not second]

    for a, b in combinations(symptoms, 2):
        if _look_alike(a, b, plan.columns if (plan := lockstep.bench.golden.plan) else ()):
            join(a, b)
    if len(causes) > 1:
        for cause in causes:
            cause.sort(key=_simplicity)
        in_turns = filter(None, chain.from_iterable(zip_longest(*causes)))
        for a, b in _interchangeable(list(in_turns), lockstep):
            join(a, b)
    return sorted(
        (sorted(cause, key=_simplicity) for cause in causes), key=lambda c: _simplicity(c[0])
    )


def _simplicity(symptom: Symptom) -> tuple[int, int, int]:
    return len(symptom.case.ignoring), symptom.mismatch.cycle, not symptom.kind


def _look_alike(a: Symptom, b: Symptom, channels: Sequence[Sequence[str]]) -> bool:
    if not a.outputs or not b.outputs:
        return a.mismatch.moment == b.mismatch.moment
    if a.mismatch.remark and b.mismatch.remark:  # a stream is out of step after any fault
        is_apart = any((a.outputs[0] in group) != (b.outputs[0] in group) for group in channels)
        return not is_apart and ("stall" in a.mismatch.remark) == ("stall" in b.mismatch.remark)
    overlap = not set(a.outputs).isdisjoint(b.outputs)
    # Such as the same port of two instances of one module.
    twins = not _unnumbered(a.outputs).isdisjoint(_unnumbered(b.outputs))
    if a.kind and b.kind:
        if a.kind.name != b.kind.name:
            return overlap and not {a.kind.name, b.kind.name}.isdisjoint(
                ("floating", "never reset")
            )
        is_same = _without_port(a) == _without_port(b)
        return overlap or (is_same and (twins or a.kind.name in _SHARED_KINDS))
    if any(kind and kind.accounts_for_the_output for kind in (a.kind, b.kind)):
        return overlap
    if a.rule or b.rule:
        shorter, longer = sorted((a.mismatch.cycle, b.mismatch.cycle))
        is_as_deep = shorter >= max(_DEEP_CYCLES, _ALIKE_DEPTH * longer)
        return twins and (a.rule == b.rule or is_as_deep)
    return overlap or (twins and a.mismatch.cycle == b.mismatch.cycle)


def _unnumbered(names: Sequence[str]) -> set[str]:
    return {re.sub(r"\d+", "", name) for name in names}


def _without_port(symptom: Symptom) -> list[str]:
    assert symptom.kind is not None
    return [word for word in symptom.kind.text.split() if word not in symptom.outputs]


def _interchangeable(
    symptoms: Sequence[Symptom], lockstep: Lockstep
) -> list[tuple[Symptom, Symptom]]:
    """The pairs that still fail in the same ways when their last cycles are swapped."""
    chosen = [
        symptom
        for symptom in symptoms
        if symptom.outputs
        and 1 < len(symptom.case.sequence) <= _LONGEST_CROSSED
        and not symptom.case.ignoring
        and not (symptom.kind and symptom.kind.accounts_for_the_output)
    ][:_MOST_CROSSED]
    if not (pairs := list(permutations(chosen, 2))):
        return []
    crossed = [np.concatenate([a.case.sequence[:-1], b.case.sequence[-1:]]) for a, b in pairs]
    mismatches = lockstep.compare(Sequences.of(crossed)).mismatches()
    failing = [
        (a, b)
        for number, (a, b) in enumerate(pairs)
        if (found := mismatches.get(number))
        and found.cycle == len(a.case.sequence)
        and (found.differences.keys() & b.outputs or (a.rule and a.rule == b.rule))
    ]
    return [(a, b) for a, b in failing if (b, a) in failing]
