"""Failing sequences, each looked at closely: what differs, of what kind, under which rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from sparring_sim.diagnosis.crossings import crossing_kind
from sparring_sim.diagnosis.kinds import (
    TAIL_CYCLES,
    Kind,
    Trace,
    steady_kind,
    timing_kind,
    trace_of,
)
from sparring_sim.diagnosis.resets import Experiment, experiments, opening_kind
from sparring_sim.diagnosis.rules import rule_broken
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison, Mismatch
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.testbench.testbench import Testbench

_LONGEST_EXPERIMENT = 20_000


@dataclass(frozen=True, eq=False)
class FailingSequence:
    """A sequence that failed once, and is to be examined."""

    sequence: Words
    count: int = 1
    """The number of sequences that failed like it."""
    ignoring: frozenset[str] = frozenset()
    """Outputs whose differences are looked past."""
    origin: object = None


@dataclass(frozen=True, eq=False)
class Symptom:
    case: FailingSequence
    """Its sequence ends on the cycle of the mismatch."""
    mismatch: Mismatch
    comparison: Comparison = field(repr=False)
    number: int
    """The index of the sequence in `comparison`, where idle cycles follow it."""
    kind: Kind | None = None
    rule: str | None = None

    @property
    def outputs(self) -> list[str]:
        return list(self.mismatch.differences)

    @property
    def driven(self) -> Words:
        """The sequence as it was on the design's pins."""
        return self.comparison.driven[self.number][: len(self.case.sequence)]

    @property
    def washes_out(self) -> bool:
        """A wrong reset value that is gone after some idle cycles, and explains nothing later."""
        last = self.comparison.sequences.span(self.number).stop - 1
        is_of_reset = self.kind is not None and self.kind.name == "reset value"
        return is_of_reset and not self.comparison.wrong[last].any()


def symptom_of(comparison: Comparison, number: int, origin: object = None) -> Symptom:
    """The failure of one sequence as it was played, with no experiments to tell its kind."""
    mismatch = comparison.mismatches()[number]
    case = FailingSequence(comparison.sequences[number][: max(1, mismatch.cycle)], origin=origin)
    return Symptom(case, mismatch, comparison, number)


def show_value(bench: Testbench, name: str, bits: int) -> str:
    return bench.notation.fields[name].show(bench.interface.outputs[name].number(bits))


def examine(
    lockstep: Lockstep, cases: Sequence[FailingSequence], probes: Sequence[Words] = ()
) -> tuple[list[Symptom | None], Comparison]:
    """A symptom for each case that does fail, all in one simulation. `probes` come first in it."""
    bench, interface = lockstep.bench, lockstep.bench.interface
    # Only a prediction made for every cycle can show an output to be stuck, late or inverted.
    is_reactive = bool(bench.golden.plan and bench.golden.plan.observes)
    is_exact = not is_reactive and not bench.transactor
    idle = bench.notation.sequence(bench.notation.read_setup({}), [{}])
    sequences = [*probes, idle]
    tried = []
    for case in cases:
        first = len(sequences)
        variants = (
            experiments(interface, case.sequence)
            if len(case.sequence) < _LONGEST_EXPERIMENT
            else []
        )
        sequences += [bench.notation.followed_by_rest(case.sequence, TAIL_CYCLES)]
        sequences += [variant.sequence for variant in variants]
        tried.append((first, variants))
    comparison = lockstep.compare(Sequences.of(sequences))
    mismatches = cache(comparison.mismatches)
    traces = cache(partial(trace_of, comparison))
    spans = [comparison.sequences.span(number) for number in range(len(sequences))]

    @cache
    def general_kind(name: str) -> Kind | None:
        show, whole = partial(show_value, bench, name), traces(name)
        steady = steady_kind(interface.outputs[name], whole, show)
        return steady or opening_kind(bench, name, whole[spans[len(probes)]], whole, show)

    def kind_of(
        case: FailingSequence, mismatch: Mismatch, number: int, variants: Sequence[Experiment]
    ) -> Kind | None:
        names = list(mismatch.differences)
        for name in names if is_exact else ():
            kind = general_kind(name)
            if kind and (kind.accounts_for_the_output or _follows_reset(bench, case, mismatch)):
                return kind
        wrong = comparison.wrong & comparison.mask(names)
        for offset, variant in enumerate(
            variants if names and mismatch.cycle == len(case.sequence) else (), 1
        ):
            if not wrong[spans[number + offset].stop - 1].any() and (
                not is_reactive or not wrong[spans[number + offset]].any()
            ):
                return variant.kind
        for name in names if is_exact else ():
            whole: Trace = traces(name)
            others = [whole[span] for span in spans[: len(probes)]]
            if kind := timing_kind(name, whole[spans[number]], others):
                return kind
        return None

    symptoms: list[Symptom | None] = []
    for case, (number, variants) in zip(cases, tried, strict=True):
        mismatch = mismatches(case.ignoring).get(number)
        if not mismatch or mismatch.cycle > len(case.sequence) + 1:
            symptoms.append(None)
            continue
        sequence = comparison.sequences[number][: max(1, mismatch.cycle)]
        kind = crossing_kind(lockstep, sequence, case.ignoring)
        kind = kind or kind_of(case, mismatch, number, variants)
        rule = rule_broken(bench, comparison.driven[number][: len(sequence)], mismatch, kind)
        symptoms.append(
            Symptom(replace(case, sequence=sequence), mismatch, comparison, number, kind, rule)
        )
    return symptoms, comparison


def _follows_reset(bench: Testbench, case: FailingSequence, mismatch: Mismatch) -> bool:
    recent = case.sequence[max(0, mismatch.cycle - 2) : mismatch.cycle]
    return mismatch.cycle == 1 or bool(bench.interface.is_resetting(recent).any())
