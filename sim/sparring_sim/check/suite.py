"""Playing scenarios: each on its golden model, then one simulation for each bench."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from typing import Any

from sparring_sim.check.targets import Targets
from sparring_sim.check.verdicts import bench_outcome
from sparring_sim.check.workloads import Worked, work
from sparring_sim.diagnosis.causes import by_cause
from sparring_sim.diagnosis.formatting import failure_of, narrate
from sparring_sim.diagnosis.investigation import model_error
from sparring_sim.diagnosis.rules import rule_verdicts
from sparring_sim.diagnosis.symptoms import FailingSequence, Symptom, examine, symptom_of
from sparring_sim.ir.conditioning import ResetState, conditioned_row
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import MODEL_FAULT, Comparison, Mismatch
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.report.suite import WITHOUT_RTL, SharedCause, Suite
from sparring_sim.scenarios.checker import (
    Failure,
    HardwareShare,
    ScenarioResult,
    add_rtl_verdict,
    check_scenario,
    expected_at,
)
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.scenarios.notation import ReferenceGame, Scenario, Step
from sparring_sim.support.console import notice, progress
from sparring_sim.support.errors import InputError, unknown
from sparring_sim.support.workers import cores
from sparring_sim.testbench.testbench import Testbench


def run_suite(scenarios: Sequence[Scenario], targets: Targets, settings: Settings) -> Suite:
    suite = Suite(left_out=targets.left_out)
    results: dict[int, ScenarioResult] = {}
    unclocked = [
        scenario for scenario in scenarios if not isinstance(scenario.notation, BenchNotation)
    ]
    with progress() as bar:
        for scenario in bar.track(unclocked, description="Golden models"):
            results[id(scenario)] = check_scenario(scenario)
            suite.against[scenario.notation.name] = WITHOUT_RTL
    for bench in targets.benches:
        its_own = [scenario for scenario in scenarios if scenario.notation is bench.notation]
        if transactor := bench.transactor:
            why = (
                f"it is about consecutive cycles, and {transactor.name} puts idle ones between them"
            )
            suite.unchecked += [(scenario, why) for scenario in its_own if scenario.consecutive]
            its_own = [scenario for scenario in its_own if not scenario.consecutive]
        if its_own:
            lockstep = Lockstep(bench, settings, settings.backend or "icarus")
            played = _check_on_rtl(its_own, lockstep, suite)
            results |= dict(zip(map(id, its_own), played, strict=True))
        for game in targets.games:
            if game.module == bench.name:
                plays = [results[id(s)] for s in unclocked if s.notation is game]
                _check_workloads(game, plays, bench, settings, suite)
    suite.results = [results[id(scenario)] for scenario in scenarios if id(scenario) in results]
    if not suite.results:
        scenario, why = suite.unchecked[0]
        raise InputError(f"not checked: {scenario.name}: {why}")
    return suite


def play_scenarios(
    scenarios: Sequence[Scenario], lockstep: Lockstep
) -> tuple[list[ScenarioResult], Comparison]:
    """The results against expectations and invariants alone, and what the RTL did."""
    bench, notation = lockstep.bench, lockstep.bench.notation
    scenarios = [_with_resets_held(scenario, bench) for scenario in scenarios]
    stops = {}
    for number, scenario in enumerate(scenarios):
        if run := scenario.directed:
            if run.sequence not in bench.golden.sequences:
                error = unknown("sequence", run.sequence, bench.golden.sequences)
                raise InputError(f"{scenario.path}: {error}")
            played = lockstep.direct([run])
            assert played
            cycles = tuple(notation.cycles(played.sequences[0])[1])
            scenarios[number] = replace(scenario, steps=tuple(Step((each,)) for each in cycles))
            if played.expected.asserted:
                stops[number] = played.samples.stops[0]
    sequences = Sequences.of([notation.sequence(s.setup, s.actions) for s in scenarios])
    comparison = lockstep.compare(sequences, draining=True)
    comparison.samples.stops.update(stops)
    sequences = comparison.sequences
    for number, scenario in enumerate(scenarios):
        if len(sequences[number]) > (length := len(scenario.actions)):
            drain = Step(tuple(notation.cycles(sequences[number])[1][length:]))
            scenarios[number] = replace(scenario, steps=(*scenario.steps, drain))
    for number, cycle in comparison.expected.illegal.items():
        scenario = scenarios[number]
        action = notation.write_action(scenario.actions[cycle - 1])
        raise InputError(
            f"{scenario.path}: cycle {cycle}: the bench's assume forbids '{action}' here"
        )
    for number, mismatch in comparison.mismatches().items():
        if mismatch.moment == MODEL_FAULT:
            raise model_error(bench, comparison.driven[number], mismatch)
    return [
        check_scenario(
            scenario, narrate(bench, comparison, number, scenario.setup, scenario.actions)
        )
        for number, scenario in enumerate(scenarios)
    ], comparison


def _with_resets_held(scenario: Scenario, bench: Testbench) -> Scenario:
    """The scenario, with more cycles of reset wherever it releases one too soon."""
    interface, state, steps = bench.interface, ResetState(), []
    if not interface.is_conditioned:
        return scenario
    held = dict.fromkeys(interface.inputs.named(interface.reset_bit), 1)
    for number, step in enumerate(scenario.steps, start=1):
        actions = []
        for action in step.actions:
            row = interface.inputs.pack(action)
            if row & interface.reset_bit and not interface.resets_again:
                raise InputError(f"{scenario.path}: step {number}: this bench resets only once")
            while state.rounds_left and not row & interface.reset_bit:
                _, state = conditioned_row(interface, interface.reset_bit, state)
                actions.append(held)
            _, state = conditioned_row(interface, row, state)
            actions.append(action)
        steps.append(replace(step, actions=tuple(actions)))
    return replace(scenario, steps=tuple(steps))


def _check_on_rtl(
    scenarios: list[Scenario], lockstep: Lockstep, suite: Suite
) -> list[ScenarioResult]:
    bench, layout = lockstep.bench, lockstep.bench.interface.outputs
    results, comparison = play_scenarios(scenarios, lockstep)
    mismatches = comparison.mismatches()
    symptoms = _symptoms(lockstep, comparison, frozenset())
    accounted = (s for s in symptoms if s.washes_out or (s.kind and s.kind.accounts_for_the_output))
    if ignoring := frozenset(name for symptom in accounted for name in symptom.outputs):
        symptoms += _symptoms(lockstep, comparison, ignoring)

    failures: dict[Symptom, Failure] = {}
    for symptom in symptoms:
        number = symptom.case.origin
        assert isinstance(number, int)
        expect = expected_at(results[number].scenario, symptom.mismatch.cycle)
        failures[symptom] = failure_of(bench, symptom, expect)
    compared = bench.transactor.exact if bench.transactor else layout.offsets
    for number, result in enumerate(results):
        its_own = [f for symptom, f in failures.items() if symptom.case.origin == number]
        first = its_own[0] if its_own else None
        if not first and (mismatch := mismatches.get(number)):
            first = Failure(mismatch.cycle, mismatch.moment)
            if result.scenario.directed:
                first = failure_of(bench, symptom_of(comparison, number))
        add_rtl_verdict(result, first, compared)
        result.failures += [each for each in its_own[1:] if each != first]
    for cause in by_cause(symptoms, lockstep):
        members = [
            results[n] for n in dict.fromkeys(s.case.origin for s in cause) if isinstance(n, int)
        ]
        outputs = list(dict.fromkeys(name for symptom in cause for name in symptom.outputs))
        kind = cause[0].kind.name if cause[0].kind else None
        suite.causes.append(SharedCause(members, failures[cause[0]], outputs, kind, cause[0].rule))

    checked = comparison.checked_outputs()
    if bench.golden.has_model and not checked and not any(result.failures for result in results):
        raise InputError(f"nothing was compared: the model of {bench.name} gave ANY on every cycle")
    wrong = {name for symptom in symptoms for name in symptom.outputs}
    outcome = bench_outcome(bench, checked, wrong, comparison.wrong_outputs())
    outcome.rules = rule_verdicts(
        bench, comparison, {symptom.rule for symptom in symptoms}, ignoring
    )
    outcome.notes += filter(None, [lockstep.backend.caveat])
    suite.benches[bench.name], suite.against[bench.name] = outcome, lockstep.against
    _record_waveforms(lockstep, results, comparison.driven, mismatches)
    return results


def _check_workloads(
    game: ReferenceGame[Any, Any, Any],
    results: list[ScenarioResult],
    bench: Testbench,
    settings: Settings,
    suite: Suite,
) -> None:
    workloads = [game.workload(result.play) for result in results]
    for result, each in zip(results, workloads, strict=True):
        result.hardware = HardwareShare(bench.name, game.work_unit, each.amount, {**each.left_out})
    amount = sum(each.amount for each in workloads)
    left_out = sum((each.left_out for each in workloads), Counter[str]())
    if results:
        suite.hardware[game.name] = HardwareShare(bench.name, game.work_unit, amount, {**left_out})
    if not amount:
        return
    lockstep = Lockstep(bench, settings, settings.backend or "icarus")
    suite.against[game.name] = lockstep.against
    busy = [pair for pair in zip(results, workloads, strict=True) if pair[1].tasks]
    alike: dict[tuple[str, ...], list[tuple[ScenarioResult, Worked]]] = {}
    for (result, _), done in zip(busy, work([each for _, each in busy], lockstep), strict=True):
        assert result.hardware
        result.hardware.outputs.update(*done.answers[-1:])
        if done.failure:
            result.failures.append(done.failure)
            names = tuple(row.field for row in done.failure.rows)
            alike.setdefault(names, []).append((result, done))
    for names, members in alike.items():
        members.sort(key=lambda member: member[0].failures[-1].count)
        # One that fails in another way too is reported whole.
        if plain := [result for result, _ in members if len(result.failures) == 1]:
            suite.causes.append(SharedCause(plain, plain[0].failures[0], [*names], None, None))
    if firsts := [members[0] for members in alike.values()]:
        sequences = Sequences.of([done.sequence for _, done in firsts])
        mismatches = {n: done.mismatch for n, (_, done) in enumerate(firsts) if done.mismatch}
        _record_waveforms(lockstep, [result for result, _ in firsts], sequences, mismatches)
    if alike or bench.name not in suite.benches:
        wrong = {name for names in alike for name in names}
        suite.benches[bench.name] = bench_outcome(bench, bench.interface.outputs.offsets, wrong, ())
        suite.benches[bench.name].notes += filter(None, [lockstep.backend.caveat])


def _symptoms(
    lockstep: Lockstep, comparison: Comparison, ignoring: frozenset[str]
) -> list[Symptom]:
    cases = [
        FailingSequence(comparison.sequences[number][: max(1, mismatch.cycle)], 1, ignoring, number)
        for number, mismatch in comparison.mismatches(ignoring).items()
        if mismatch.differences or not (ignoring or _is_costly(mismatch))
    ]
    probes = [] if comparison.samples.stops else list(comparison.sequences)
    return list(filter(None, examine(lockstep, cases, probes)[0])) if cases else []


def _is_costly(mismatch: Mismatch) -> bool:
    return bool(mismatch.stop and (mismatch.stop.hung or mismatch.stop.skipped))


def _record_waveforms(
    lockstep: Lockstep,
    results: Sequence[ScenarioResult],
    sequences: Sequences,
    mismatches: dict[int, Mismatch],
) -> None:
    """Each failed scenario runs again, alone, so that its waveform starts at its first cycle."""
    taken: set[str] = set()
    wanted = [
        (
            result,
            recordable(sequences[number], mismatches.get(number)),
            _file_stem(result.scenario, taken),
        )
        for number, result in enumerate(results)
        if not result.passed
    ]

    def record(result: ScenarioResult, sequence: Words, stem: str) -> None:
        if len(sequence):
            result.waveform = lockstep.record(sequence, lockstep.settings.out / f"{stem}.vcd")

    with ThreadPoolExecutor(cores()) as pool:
        try:
            list(pool.map(lambda each: record(*each), wanted))
        except KeyboardInterrupt:
            notice("Interrupted: reporting the remaining failures without waveforms.")


def recordable(sequence: Words, mismatch: Mismatch | None) -> Words:
    """The sequence up to any hang, so that recording it does not hang again."""
    return sequence[: max(0, mismatch.cycle - 1)] if mismatch and _is_costly(mismatch) else sequence


def _file_stem(scenario: Scenario, taken: set[str]) -> str:
    stem = wanted = re.sub(r"[^\w-]+", "-", f"{scenario.notation.name}-{scenario.name}")[:100]
    numbers = count(2)
    while stem in taken:
        stem = f"{wanted}-{next(numbers)}"
    taken.add(stem)
    return stem
