"""Turning a finding into a saved scenario, a waveform and a report."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sparring_sim.check.suite import recordable
from sparring_sim.check.waves import is_after_edge, waves_of
from sparring_sim.diagnosis.formatting import failure_of, narrate
from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.ir.values import ANY
from sparring_sim.report.outcome import FoundFailure
from sparring_sim.report.text import as_plain_text, failure_details
from sparring_sim.scenarios.checker import ScenarioResult, check_scenario
from sparring_sim.scenarios.file import save_scenario
from sparring_sim.scenarios.notation import DirectedRun, ReferenceGame, Scenario, Step
from sparring_sim.search.plays import BrokenPlay


def save_finding(finding: Finding, *, recording: bool = True) -> FoundFailure:
    symptom, lockstep = finding.symptom, finding.lockstep
    bench, mismatch, notation = lockstep.bench, symptom.mismatch, lockstep.bench.notation
    setup, cycles = notation.cycles(symptom.case.sequence)
    play = narrate(bench, symptom.comparison, symptom.number, setup, cycles)
    failure = failure_of(bench, symptom)
    summary = "; ".join(filter(None, [failure.summary, finding.caveat]))
    # What the RTL missed is the last step's expectation, unless the design chooses the timing.
    view, fields = notation.view(play.observations[-1]), notation.fields
    missed = () if bench.golden.plan and bench.golden.plan.observes else mismatch.differences
    expect = {n: _as_written(fields[n].show(view[n])) for n in missed if view[n] is not ANY}
    steps = (*(Step((cycle,)) for cycle in cycles[:-1]), Step((cycles[-1],), expect))
    scenario = Scenario(
        notation, "random", setup, steps, summary, tuple(filter(None, [symptom.rule]))
    )
    if isinstance(symptom.case.origin, DirectedRun):
        scenario = replace(scenario, directed=symptom.case.origin)
    result = ScenarioResult(scenario, play, [replace(failure, summary=summary)])
    path = _saved(scenario, mismatch.signature, lockstep.settings.out)
    sequence = recordable(symptom.driven, mismatch)
    if recording and len(sequence):
        result.waveform = lockstep.record(sequence, path.with_suffix(".vcd"))
    found = _found(result, path, mismatch.signature, finding.count)
    past = [word for name in sorted(symptom.case.ignoring) for word in ("--waive", name)]
    found.replay_options = [*past, *lockstep.replay_options]
    found.waves, found.after_edge = waves_of(bench, symptom), is_after_edge(symptom)
    found.clocks = list(bench.interface.clocks)
    found.outputs, found.rule = [*finding.outputs], symptom.rule
    found.kind = symptom.kind.name if symptom.kind else None
    return found


def save_broken_play(
    game: ReferenceGame[Any, Any, Any], broken: BrokenPlay, count: int, out: Path
) -> FoundFailure:
    scenario = Scenario(
        game, "random", broken.setup, tuple(Step((action,)) for action in broken.actions)
    )
    result = check_scenario(scenario)
    standing = {name: field.unless_stated for name, field in game.fields.items()}
    steps = []
    for step, observation in zip(scenario.steps, result.play.observations, strict=True):
        view = game.view(observation)  # generated games try illegal moves on purpose
        unusual = [name for name, usual in standing.items() if usual not in (None, view[name])]
        expect = {name: _as_written(game.fields[name].show(view[name])) for name in unusual}
        steps.append(replace(step, expect=expect))
    result = check_scenario(replace(scenario, steps=tuple(steps)))
    titled = replace(result.scenario, title=result.failures[0].summary)
    return _found(result, _saved(titled, [broken.invariant], out), [broken.invariant], count)


def _saved(scenario: Scenario, signature: Sequence[str], out: Path) -> Path:
    """Saves it under a name made from its content, so that no run overwrites what another found."""
    content = (scenario.setup, scenario.actions, *filter(None, [scenario.directed]))
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    about = "-".join([scenario.notation.name, *(signature[1:3] or signature)])
    path = (
        out
        / "failures"
        / f"{re.sub(r'[^A-Za-z0-9_]+', '-', about)[:48].strip('-')}-{digest[:6]}.toml"
    )
    return save_scenario(scenario, path)


def _found(
    result: ScenarioResult, path: Path, signature: Sequence[str], count: int
) -> FoundFailure:
    return FoundFailure(
        game=result.scenario.notation.name,
        signature=list(signature),
        summary=result.failures[0].summary,
        cycles=len(result.play.actions),
        occurrences=count,
        scenario=str(path),
        scenario_text=path.read_text(encoding="utf-8"),
        waveform=str(result.waveform) if result.waveform else None,
        replay_options=[],
        report=as_plain_text(failure_details(result, titled=False)),
        waves=[],
    )


def _as_written(text: str) -> object:
    is_number = re.fullmatch(r"-?\d{1,18}", text)
    return int(text) if is_number else {"true": True, "false": False}.get(text, text)
