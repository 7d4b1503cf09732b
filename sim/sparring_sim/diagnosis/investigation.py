"""From the counterexamples of a search to one finding for each cause.

`investigate` shrinks the counterexample of each failure signature, and groups the results by cause.
One fault can hide others, as a stuck output does by failing first in every sequence. So the search
is repeated with such outputs ignored, and what it finds joins the groups. The shortest case of each
cause is then replayed on the reference simulator. If it passes there, the finding says that the two
simulators disagree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sparring_sim.diagnosis.causes import Cause, by_cause
from sparring_sim.diagnosis.resets import polarity_kind
from sparring_sim.diagnosis.rules import rule_verdicts
from sparring_sim.diagnosis.symptoms import FailingSequence, Symptom, examine
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import MODEL_FAULT, Comparison, Mismatch
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.search.edits import Editor
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import LONGEST_SEQUENCE, Slice
from sparring_sim.search.shrink import MODEL, STOP, FailureSignature, Shrinker
from sparring_sim.search.stats import Counterexample, SearchStats, stats_of
from sparring_sim.simulators.lanes_backend import LanesBackend
from sparring_sim.support.errors import InputError, ToolError
from sparring_sim.testbench.testbench import Testbench

MOST_SHRUNK, MOST_SLOWLY_SHRUNK = 16, 3
MOST_CAUSES = 8
"""Further causes are only counted, and show once these are fixed."""
_HIDING_CYCLES = 2
_LOOKS_PAST = 2
_THOROUGH_CYCLES = 10_000_000
_NEARLY_AS_SHORT = 1.5
_WIDEST_SELECTOR, _MOST_CLEARED = 4, 24
_MOST_CYCLES_SHOWN = 12

AS_SYNTHESISED = (
    "a difference between synthesis and simulation: the gates fail here and Icarus does not. Look "
    "for an X that an `if` hides, a register with no reset, or code that only one of them reads"
)


@dataclass(frozen=True)
class Finding:
    """One cause, by its shortest failure."""

    symptom: Symptom
    lockstep: Lockstep
    """The simulator on which it shows."""
    count: int
    outputs: Sequence[str]
    """Every output that it was seen to make wrong first."""
    caveat: str = ""


@dataclass
class Investigation:
    findings: list[Finding] = field(default_factory=list)
    rules: dict[str, str] = field(default_factory=dict)
    wrong: set[str] = field(default_factory=set)
    """The outputs that some cause makes wrong first."""
    causes_left: int = 0


@dataclass(frozen=True)
class _Origin:
    signature: FailureSignature
    lockstep: Lockstep
    is_shrunk: bool = True


def model_error(bench: Testbench, sequence: Words, mismatch: Mismatch) -> InputError:
    notation = bench.notation
    cycles = list(enumerate(notation.cycles(sequence[: mismatch.cycle])[1], start=1))
    lines = [
        f"  {number:>5}  {notation.write_action(cycle)}"
        for number, cycle in cycles[-_MOST_CYCLES_SHOWN:]
    ]
    heading = "This is a fault of the model, not of the RTL. The inputs that led there:"
    return InputError("\n".join([mismatch.remark, heading, "  cycle  do", *lines]))


def investigate(engine: Engine, stats: SearchStats, *, in_a_hurry: bool = False) -> Investigation:
    """Raises InputError if the model itself went wrong. A hurry leaves out the shrinking."""
    reference_sim, done = engine.reference_sim or engine.lockstep, Investigation()
    if MODEL in stats.first:
        raise _model_fault(engine, reference_sim, stats.first[MODEL].sequence)
    if not stats.first:
        return done
    # Probes help to describe a wrong output, and each one that stops a simulator costs a restart.
    probes = [] if stats.hung or stats.first.keys() == {STOP} else stats.samples
    counterexamples = (
        stats.first if in_a_hurry or stats.hung else _untangled(engine, stats) | stats.first
    )
    cases = _shrunk(engine, counterexamples, frozenset(), in_a_hurry or stats.hung)
    causes, comparison = _causes(engine, cases, probes)
    ignoring: frozenset[str] = frozenset()
    for _ in range(_LOOKS_PAST if stats.later and not in_a_hurry else 0):
        if not (hiding := _hiding(engine, causes, stats) - ignoring):
            break
        ignoring |= hiding
        cycles = min(max(stats.cycles, 1000), engine.largest_slice(engine.default_cycles))
        past = engine.search(
            Slice(engine.bench.name, (0, 0, 0), cycles), LONGEST_SEQUENCE, False, ignoring
        )
        known = {name for cause in causes for symptom in cause for name in symptom.outputs}
        counterexamples = {n: c for n, c in past.first.items() if n not in known and n[0] != "@"}
        if counterexamples:
            cases += _shrunk(engine, counterexamples, ignoring, in_a_hurry)
            causes, comparison = _causes(engine, cases, probes)
    done.causes_left = max(0, len(causes) - MOST_CAUSES)
    done.findings = _replayed(engine, causes[:MOST_CAUSES], probes, in_a_hurry or stats.hung)
    done.findings = _less_spread_of_z(done.findings)
    if done.findings and (kind := polarity_kind(engine)):  # It explains every other symptom.
        first = min(done.findings, key=lambda finding: bool(finding.caveat))
        done.findings = [replace(first, symptom=replace(first.symptom, kind=kind), caveat="")]
        done.causes_left = 0
    done.wrong = {name for cause in causes for symptom in cause for name in symptom.outputs}
    done.wrong.update(name for finding in done.findings for name in finding.outputs)
    broken = {symptom.rule for cause in causes for symptom in cause}
    done.rules = rule_verdicts(
        engine.bench, comparison, broken | {f.symptom.rule for f in done.findings}, ignoring
    )
    return done


def _less_spread_of_z(findings: list[Finding]) -> list[Finding]:
    """A net that nothing drives makes X of the logic that reads it, which is no second cause."""
    undriven = {
        name
        for finding in findings
        for name, value in finding.symptom.mismatch.differences.items()
        if value.unknown & value.rtl
    }

    def follows(symptom: Symptom) -> bool:
        values = symptom.mismatch.differences.values()
        is_x = bool(values) and all(value.unknown & ~value.rtl for value in values)
        return is_x and not undriven.isdisjoint(symptom.case.ignoring)

    return [finding for finding in findings if not follows(finding.symptom)]


def _untangled(engine: Engine, stats: SearchStats) -> dict[str, Counterexample]:
    """Counterexamples in which an output fails alone, if so far it only followed another."""
    layout, data = engine.bench.interface.inputs, engine.bench.interface.data
    if engine.explores and stats.later and stats.cycles < _THOROUGH_CYCLES:
        # A short search that fails has few lanes left that are still right.
        cycles = min(_THOROUGH_CYCLES, engine.default_cycles // 16)
        longer = engine.search(Slice(engine.bench.name, (0, 0, 1), cycles), LONGEST_SEQUENCE, False)
        return {name: found for name, found in longer.first.items() if name[0] != "@"}
    hidden = [found.sequence for name, found in stats.later.items() if name not in stats.first]
    if not hidden or not engine.lockstep.backend.is_fast:
        return {}
    wide = [port.name for port in data if port.width > _WIDEST_SELECTOR]
    masks = layout.array(map(layout.mask, [wide, *([port.name] for port in data[:_MOST_CLEARED])]))
    cleared = [sequence[:LONGEST_SEQUENCE] & ~mask for sequence in hidden for mask in masks]
    cleared += [sequence & ~masks[0] for sequence in stats.samples]
    found = stats_of(engine.lockstep.compare(Sequences.of(cleared), most_stops=1)).first
    return {name: counterexample for name, counterexample in found.items() if name in stats.later}


def _model_fault(engine: Engine, reference_sim: Lockstep, sequence: Words) -> Exception:
    signature = FailureSignature(MODEL)
    for lockstep in (engine.lockstep, reference_sim):
        if signature.cycles(lockstep.compare(Sequences.of([sequence]), covering=True))[0]:
            sequence = Shrinker(lockstep, signature).shrink(sequence)
            break
    played = reference_sim.compare(Sequences.of([sequence]), covering=True)
    if not (faults := played.expected.faults):
        return _our_fault(engine.bench, "it raises where the model on CPython does not")
    cycle, text = faults[0]
    return model_error(
        engine.bench, played.driven[0], Mismatch(cycle, MODEL_FAULT, {}, remark=text)
    )


def _our_fault(bench: Testbench, how: str) -> ToolError:
    return ToolError(
        f"the model of {bench.name} does not repeat itself, or its circuit is wrong: {how}. "
        "If the model uses no randomness and no state outside itself, this is a fault of "
        "Sparring's own; it says nothing of the RTL"
    )


def _shrunk(
    engine: Engine,
    counterexamples: Mapping[str, Counterexample],
    ignoring: frozenset[str],
    as_found: bool,
) -> list[FailingSequence]:
    cases: list[FailingSequence] = []
    shown: dict[str, int] = {}
    effort = 0
    simulators = list(filter(None, [engine.lockstep, engine.as_synthesised, engine.reference_sim]))
    for what, found in sorted(counterexamples.items(), key=lambda pair: len(pair[1].sequence)):
        if (at := shown.get(what)) is not None:  # An earlier case already fails on that output.
            cases[at] = replace(cases[at], count=max(cases[at].count, found.count))
            continue
        signature = FailureSignature(what, ignoring)
        sequence, lockstep = found.sequence, engine.lockstep
        if as_found and what == STOP:  # A hang is too costly to try on each simulator.
            lockstep = simulators[-1] if engine.lockstep.backend.name == "lanes" else lockstep
        for lockstep in () if as_found and what == STOP else simulators:
            rested = engine.bench.notation.followed_by_rest(sequence, 1)
            comparison = lockstep.compare(Sequences.of([rested]), most_stops=1)
            # The circuit samples before the edge alone, so it may not have seen what was first.
            first = comparison.mismatches(ignoring).get(0)
            if what[0] != "@" and first and first.differences and what not in first.differences:
                signature = FailureSignature(next(iter(first.differences)), ignoring)
            if cycle := int(signature.cycles(comparison)[0]):
                is_fast = lockstep.cycles_per_second > 50_000
                effort += 1 if is_fast else MOST_SHRUNK // MOST_SLOWLY_SHRUNK
                sequence = rested[:cycle]
                if not as_found and effort <= MOST_SHRUNK:
                    sequence = Shrinker(lockstep, signature).shrink(sequence)
                    mismatch = (
                        lockstep.compare(Sequences.of([sequence])).mismatches(ignoring).get(0)
                    )
                    shown |= dict.fromkeys(mismatch.differences if mismatch else (), len(cases))
                break
        origin = _Origin(signature, lockstep, effort <= MOST_SHRUNK)
        cases.append(FailingSequence(sequence, found.count, ignoring, origin))
    return cases


def _causes(
    engine: Engine, cases: Sequence[FailingSequence], probes: Sequence[Words]
) -> tuple[list[Cause], Comparison]:
    symptoms: list[Symptom] = []
    comparisons = []
    for lockstep in dict.fromkeys(_origin(case).lockstep for case in cases):
        its_own = [case for case in cases if _origin(case).lockstep is lockstep]
        found, comparison = examine(lockstep, its_own, probes)
        symptoms += filter(None, found)
        comparisons.append(comparison)
    if not symptoms:
        symptoms = _with_other_unknowns(engine, cases)
    return by_cause(symptoms, engine.lockstep), comparisons[0]


def _with_other_unknowns(engine: Engine, cases: Sequence[FailingSequence]) -> list[Symptom]:
    """Replays with other values for X, since a failure may need particular ones."""
    backend = engine.lockstep.backend
    for seed in range(1, 200 if isinstance(backend, LanesBackend) else 1):
        assert isinstance(backend, LanesBackend)
        backend.seed = seed
        retried = [
            replace(case, origin=_Origin(_origin(case).signature, engine.lockstep))
            for case in cases
        ]
        if symptoms := list(filter(None, examine(engine.lockstep, retried)[0])):
            return symptoms
    raise ToolError(
        f"{engine.bench.design}: a sequence failed in the search, and not when played again. "
        "The design or the model depends on more than its inputs, such as randomness or a file"
    )


def _origin(case: FailingSequence) -> _Origin:
    assert isinstance(case.origin, _Origin)
    return case.origin


def _hiding(engine: Engine, causes: Sequence[Cause], stats: SearchStats) -> frozenset[str]:
    """The wrong outputs that may hide other faults, and that those need not follow from."""
    hiding: set[str] = set()

    @cache
    def behind(name: str) -> set[int]:
        """The registers and free values that bear on an output."""
        circuit = engine.circuits.views[0]
        state = {bit >> 1 for bit in (*circuit.free, *(r.current for r in circuit.registers))}
        return circuit.influence(circuit.outputs[name]) & state

    for symptom in (symptom for cause in causes for symptom in cause):
        kind = symptom.kind
        is_accounted_for = kind and kind.accounts_for_the_output
        if symptom.washes_out or (
            kind
            and is_accounted_for
            and (symptom.mismatch.cycle <= _HIDING_CYCLES or kind.name in ("late", "early"))
        ):
            hiding.update(symptom.outputs)
        elif engine.explores:
            state = set[int]().union(*map(behind, symptom.outputs))
            others = (name for name in stats.later if name not in stats.first)
            if any(state.isdisjoint(behind(name)) for name in others):
                hiding.update(symptom.outputs)
    return frozenset(hiding)


def _replayed(
    engine: Engine, causes: Sequence[Cause], probes: Sequence[Words], as_found: bool
) -> list[Finding]:
    cases = [cause[0].case if as_found else _plainest(engine.bench, cause) for cause in causes]
    reference_sim = engine.reference_sim or engine.lockstep
    findings: dict[object, Finding] = {}
    is_replayed = as_found and all(_origin(case).lockstep is reference_sim for case in cases)
    symptoms = [c[0] for c in causes] if is_replayed else _confirmed(engine, cases, probes)
    for cause, case, symptom in zip(causes, cases, symptoms, strict=True):
        lockstep, caveat = reference_sim, ""
        if symptom and symptom.mismatch.moment == MODEL_FAULT:
            raise model_error(engine.bench, symptom.driven, symptom.mismatch)
        if not symptom:
            lockstep = _origin(case).lockstep
            symptom = cause[0]
            _confirm_the_model(engine.bench, reference_sim, symptom)
            is_late = symptom.kind and symptom.kind.name == "crossing"
            is_gates = lockstep.backend.name == "lanes" and not is_late
            caveat = (
                AS_SYNTHESISED
                if is_gates
                else f"it shows on {lockstep.backend.name}, and not on Icarus"
            )
        outputs = list(
            dict.fromkeys([*symptom.outputs, *(n for each in cause for n in each.outputs)])
        )
        finding = Finding(
            symptom, lockstep, sum(each.case.count for each in cause), outputs, caveat
        )
        key = (symptom.mismatch.signature, symptom.kind or symptom.rule)
        if known := findings.get(key):  # Icarus may see an X before either of two differences
            finding = replace(known, count=known.count + finding.count)
        findings[key] = finding
    return list(findings.values())


def _confirmed(
    engine: Engine, cases: Sequence[FailingSequence], probes: Sequence[Words]
) -> list[Symptom | None]:
    """The symptoms on the reference simulator.

    The probes are long and only tell a failure's kind, so the gates play them if the two agree.
    """
    reference_sim = engine.reference_sim or engine.lockstep
    if probes and engine.explores and all(_origin(c).lockstep is engine.lockstep for c in cases):
        seen, described = examine(reference_sim, cases), examine(engine.lockstep, cases, probes)
        agreed: list[Symptom | None] = [
            replace(one, kind=other.kind, rule=other.rule)
            for one, other in zip(seen[0], described[0], strict=True)
            if one and other and one.mismatch == other.mismatch
        ]
        if len(agreed) == len(cases):
            return agreed
    return examine(reference_sim, cases, probes)[0]


def _plainest(bench: Testbench, cause: Cause) -> FailingSequence:
    """The shortest case of a cause after more shrinking. Fewer inputs break a tie."""
    editor = Editor(bench.interface, bench.notation.read_setup({}))
    near = [
        s.case
        for s in cause
        if len(s.case.sequence) <= _NEARLY_AS_SHORT * len(cause[0].case.sequence)
    ]
    simplest_end = near[editor.plainest([case.sequence[-1:] for case in near])]
    cases = []
    for case in dict.fromkeys([cause[0].case, simplest_end]):
        shrinker = Shrinker((origin := _origin(case)).lockstep, origin.signature)
        sequence = case.sequence if origin.is_shrunk else shrinker.shrink(case.sequence)
        cases.append(replace(case, sequence=shrinker.polish(sequence)))
    return cases[editor.plainest([case.sequence for case in cases])]


def _confirm_the_model(bench: Testbench, reference_sim: Lockstep, symptom: Symptom) -> None:
    if bench.reference:
        return
    mismatch = symptom.mismatch
    comparison = reference_sim.compare(Sequences.of([symptom.case.sequence]))
    for name, value in mismatch.differences.items():
        moments = (False, True) if name in bench.interface.sampled_after else (False,)
        checked = [comparison.value(mismatch.cycle - 1, name, after=after) for after in moments]
        is_alike = any(
            each.care and not (each.golden ^ value.golden) & value.care for each in checked
        )
        if not is_alike and not mismatch.remark:
            raise _our_fault(
                bench, f"on cycle {mismatch.cycle} it gives another {name} than CPython does"
            )
