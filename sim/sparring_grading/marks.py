"""How far a failing design keeps each rule, from what it did on the exam.

An output earns by moving as the model's does, from a cycle on which it was right. So one that
holds still earns nothing, however often its value happens to be the right one.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_grading.exam import Cycles, Exam
from sparring_grading.results import BROKEN, HELD, LATE, NOT_SEEN, PARTLY_SEEN, Mark
from sparring_sim.diagnosis.kinds import MOST_CYCLES_OFF, RESET_KINDS, steady_kind, trace_of
from sparring_sim.ir.ports import column
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.report.outcome import BenchOutcome, FoundFailure
from sparring_sim.testbench.rules import Rule

LATE_SHARE = 0.75
"""Of its credit, for an output that is right but late or early."""

_LEFT_BY_A_SHIFT = 0.5
"""An output is late if comparing it later leaves no more than this of its failing sequences."""
_ALL_BUT_CONSEQUENCES = 0.9
"""An output that keeps an unbroken rule this often is wrong only through other faults."""


_Moment = tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]
"""The model's values and their checked bits, then the design's values and their unknown bits."""


@dataclass(frozen=True)
class _Output:
    """One output over the whole exam."""

    wrong: Cycles
    missed: Cycles
    """It is wrong once a move is made."""
    due: Cycles
    """The model's value moves, whether or not the design got that far."""
    checked: Cycles
    was_right: Cycles
    """Whether it was right on the cycle before."""
    shift: int
    """The cycles by which it is late. The rest is as if it were not."""
    is_dead: bool
    """Stuck, floating or inverted, from the first cycle to the last."""

    def kept(self, cycles: Cycles) -> Cycles:
        """Those of these cycles on which it moved as the model did."""
        return cycles & self.checked & self.was_right & ~self.wrong

    def share(self, cycles: Cycles, moves: Cycles) -> float:
        """Its right moves on these cycles, among those and the times that it went wrong."""
        kept = int(self.kept(cycles & moves).sum())
        return kept and kept / (kept + int((cycles & self.was_right & self.wrong).sum()))


def criteria(exam: Exam) -> dict[str, Rule]:
    """What a bench is graded on: its rules, and each output that none of them governs."""
    rules = exam.bench.rules
    checked = {n: rule for n, rule in rules.items() if any(map(rule.governs, exam.outputs))}
    others = (name for name in exam.outputs if not any(r.governs(name) for r in rules.values()))
    return checked | {name: Rule("", [name]) for name in others}


def marks_of(
    exam: Exam,
    played: Comparison,
    four_state: Comparison,
    checked: BenchOutcome,
    failures: Sequence[FoundFailure],
) -> Iterator[Mark]:
    """`played` is of the whole exam; `four_state` of enough to show what is never driven."""
    outputs = {name: _output(exam, played, four_state, name) for name in exam.outputs}
    sequences, rules = played.sequences, criteria(exam)
    past, clean, first = _first_differences(sequences, outputs)
    timing = {name for name, each in outputs.items() if each.shift}
    broken = {name for f in failures for name in _charged(exam, rules, f, timing)}
    broken |= {rule for n in past for rule in _governing(exam, rules, n, outputs[n].missed)}
    badly_reset = {name for f in failures if f.kind in RESET_KINDS for name in f.outputs}
    opening = _so_far(sequences, np.ones_like(first)) == 1
    for name in badly_reset & outputs.keys():
        first = first & ~(opening & outputs[name].wrong)
    faults = {name: each.wrong & first for name, each in outputs.items() if name not in past}
    broken |= _further_broken(exam, rules, faults, broken)
    for name, rule in rules.items():
        cycles = exam.in_force.get(name, np.ones_like(clean))
        governed = {n: each for n, each in outputs.items() if rule.governs(n)}
        moves = {n: each.due for n, each in governed.items() if (each.due & cycles).any()}
        moves = moves or {n: each.checked for n, each in governed.items()}
        shares = {n: outputs[n].share(cycles, moves[n]) for n in moves}
        is_shown = any(outputs[n].kept(cycles & moves[n] & clean).any() for n in moves)
        if not cycles.any():  # too rare for the exam, so the search's word is taken
            is_shown = checked.rules.get(name) == HELD
        if name not in broken:
            shares = {
                n: 1.0 if is_shown or share >= _ALL_BUT_CONSEQUENCES else share
                for n, share in shares.items()
            }
        shares = {n: round(s * (LATE_SHARE if n in timing else 1), 3) for n, s in shares.items()}
        yield Mark(name, _verdict(name in broken, shares, timing), shares)


def _further_broken(
    exam: Exam, rules: dict[str, Rule], faults: dict[str, Cycles], known: Collection[str]
) -> set[str]:
    """`faults` are first differences, by output. Each cycle's is one, of the first rule that fits.

    A rule that fails only where it overlaps one that is `known` to be broken is not charged too.
    """
    nowhere = np.zeros(len(exam.sequences.inputs), np.bool_)
    in_force = {name: exam.in_force.get(name, ~nowhere) for name in rules}
    fitting = {
        name: in_force[name]
        & reduce(np.logical_or, [faults[n] for n in faults if rule.governs(n)], nowhere)
        for name, rule in rules.items()
    }
    broken, taken = set(), nowhere
    for name, cycles in fitting.items():
        its_own = cycles & ~taken
        taken = taken | cycles if name in exam.in_force else taken
        for other in known:
            if name in exam.reset_rules or (in_force[name] & ~in_force[other]).any():
                its_own &= ~fitting[other] if other in exam.in_force else True
        if its_own.any():
            broken.add(name)
    return broken


def _first_differences(
    sequences: Sequences, outputs: dict[str, _Output]
) -> tuple[set[str], Cycles, Cycles]:
    """The outputs that are looked past; the cycles before any other goes wrong; and that cycle.

    A dead output is looked past if it is ever the first to go wrong. If not, it may only be
    waiting for something that another fault keeps from happening.
    """
    past: set[str] = set()
    while True:
        wrong = np.zeros(len(sequences.inputs), np.bool_)
        for name in outputs.keys() - past:
            wrong |= outputs[name].wrong
        count = _so_far(sequences, wrong)
        first = wrong & (count == 1)
        dead = {n for n, each in outputs.items() if each.is_dead and (each.wrong & first).any()}
        if dead <= past:
            return past, count == 0, first
        past |= dead


def _verdict(is_broken: bool, shares: dict[str, float], timing: Collection[str]) -> str:
    if is_broken:
        return BROKEN
    if not any(shares.values()):
        return NOT_SEEN
    if any(name in timing for name in shares):
        return LATE
    return HELD if min(shares.values()) == 1 else PARTLY_SEEN


def _governing(exam: Exam, rules: dict[str, Rule], output: str, faults: Cycles) -> Iterator[str]:
    """For each of these cycles, the first rule that governs the output on it."""
    for name, rule in rules.items():
        if rule.governs(output) and faults.any():
            cycles = exam.in_force.get(name, faults)
            if (faults & cycles).any():
                yield name
            faults = faults & ~cycles


def _charged(
    exam: Exam, rules: dict[str, Rule], failure: FoundFailure, timing: Collection[str]
) -> list[str]:
    """What a finding of the check breaks. It may be far too rare for the exam to meet."""
    outputs = list(failure.signature[1:])
    if outputs and all(name in timing for name in outputs):
        return []  # it is paid for as late, and the exam shows what more is wrong with it
    governing = [name for name, rule in rules.items() if any(map(rule.governs, outputs))]
    own = [name for name in outputs if name in rules]
    return [failure.rule, *own] if failure.rule and failure.rule in rules else own or governing[-1:]


def _output(exam: Exam, played: Comparison, four_state: Comparison, name: str) -> _Output:
    sequences, port = played.sequences, played.interface.outputs[name]
    moments = list(_moments(played, name))
    running = np.ones(len(sequences.inputs), np.bool_)
    opening = _so_far(sequences, running) == 1
    for rows in played.stopped_rows():
        running[rows] = False
    golden, is_checked = moments[-1][0], moments[-1][1] != 0
    previous = np.where(opening, moments[0][0], np.roll(golden, 1))
    due = is_checked & ((golden != previous) | ~(np.roll(is_checked, 1) | opening))
    # On gates an undriven output is noise, which is right now and then.
    floats = bool((trace_of(four_state, name).unknown != 0).all())
    is_dead = floats or steady_kind(port, trace_of(played, name), str) is not None
    is_timed = played.interface.clock and exam.expected and not is_dead
    shift = _lateness(played, moments, running) if is_timed else 0
    wrong = _wrong(played, moments, shift) & running
    checked = is_checked & running & _within_reach(played, shift) & (not floats)
    missed = due & running & _wrong(played, moments[-1:], shift)
    return _Output(wrong, missed, due, checked, opening | ~np.roll(wrong, 1), shift, is_dead)


def _lateness(played: Comparison, moments: Sequence[_Moment], running: Cycles) -> int:
    """In cycles; negative if it is early, and 0 if no shift explains most of what is wrong."""
    unshifted = _wrong(played, moments, 0) & running
    if not unshifted.any():
        return 0

    def failing(wrong: Cycles) -> int:
        return int(np.count_nonzero(played.sequences.firsts(wrong)))

    left = {}
    for shift in (way * cycles for cycles in range(1, MOST_CYCLES_OFF + 1) for way in (1, -1)):
        before = failing(unshifted & _within_reach(played, shift))
        left[shift] = failing(_wrong(played, moments, shift) & running) / before if before else 1
    best = min(left, key=left.__getitem__)
    return best if left[best] <= _LEFT_BY_A_SHIFT else 0


def _moments(played: Comparison, name: str) -> Iterator[_Moment]:
    expected, samples, layout = played.expected, played.samples, played.interface.outputs
    pairs = [(expected.before, samples.before, expected.floats_before)]
    if name in played.interface.registered and expected.after and samples.after:
        pairs.append((expected.after, samples.after, expected.floats_after))
    for wanted, shown, floats in pairs:
        unknown = shown.values * 0 if shown.unknown is None else shown.unknown
        if floats is not None:  # A bit that must be Z is checked as a 1, which only Z matches.
            values = shown.values & (~floats | unknown)
            wanted = wanted._replace(values=wanted.values | floats, care=wanted.care | floats)
            shown, unknown = replace(shown, values=values), unknown & ~floats
        golden, care, rtl, unknown = (
            column(plane, layout, name) for plane in (*wanted, shown.values, unknown)
        )
        yield golden, care, rtl, unknown


def _wrong(played: Comparison, moments: Sequence[_Moment], shift: int) -> Cycles:
    """On the model's cycles, were the design's values taken `shift` cycles later."""
    differing = (
        (golden ^ np.roll(rtl, -shift) | np.roll(unknown, -shift)) & care != 0
        for golden, care, rtl, unknown in moments
    )
    return np.asarray(reduce(np.logical_or, differing) & _within_reach(played, shift))


def _within_reach(played: Comparison, shift: int) -> Cycles:
    """The cycles from which `shift` leads neither out of the sequence nor to a reset."""
    sequences = played.sequences
    borders = played.interface.is_resetting(sequences.inputs)
    borders[sequences.starts[:-1]] = True
    stretch = np.cumsum(borders)
    inside = np.arange(len(stretch)) + shift
    return np.asarray(
        (stretch == np.roll(stretch, -shift)) & (inside >= 0) & (inside < len(inside))
    )


def _so_far(sequences: Sequences, flags: Cycles) -> NDArray[np.int64]:
    """For each cycle: how many of its sequence's are flagged, up to and with it."""
    total = np.cumsum(flags, dtype=np.int64)
    before = (total - flags)[sequences.starts[:-1]]
    return np.asarray(total - np.repeat(before, np.diff(sequences.starts)))
