"""Turning a fault into a saved scenario, a waveform and a report."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sparring_sim.checker import Result, check_scenario, rtl_failure, show_port
from sparring_sim.game import Game, Scenario, Step
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Lockstep, Mismatch
from sparring_sim.ports import RESET, RESET_PULSE, Port
from sparring_sim.regression.outcome import FoundFailure, Wave
from sparring_sim.regression.search import Fault, ModelFault, RtlFault
from sparring_sim.reports.text import as_plain_text, failure_details
from sparring_sim.scenario_file import save_scenario
from sparring_sim.suite import record_waveform
from sparring_sim.target import Target

MOST_DRAWN_CLOCKS = 40


def save_finding(
    game: Game[Any, Any, Any],
    fault: Fault,
    occurrences: int,
    target: Target,
    lockstep: Lockstep | None,
) -> FoundFailure:
    """`lockstep` records the waveform; None goes without."""
    result = _replayed(game, fault)
    summary = result.failures[0].summary
    # Named by content, so that no run overwrites what another found.
    digest = hashlib.sha256(repr((result.play.setup, result.play.actions)).encode()).hexdigest()
    about = re.sub(r"\W+", "-", "-".join(fault.signature[1:3] or fault.signature))[:40].strip("-")
    path = target.out / "failures" / f"{game.name}-{about}-{digest[:6]}.toml"
    save_scenario(replace(_for_saving(result, fault), title=summary), path)
    waves: list[Wave] = []
    if isinstance(fault, RtlFault) and isinstance(game, HardwareGame):
        waves = list(_waves(game, result, fault.mismatch))
        if lockstep:
            record_waveform(lockstep, result, fault.mismatch, path.with_suffix(".vcd"))
    return FoundFailure(
        game=game.name,
        signature=list(fault.signature),
        summary=summary,
        cycles=len(result.play.actions),
        occurrences=occurrences,
        scenario=str(path),
        scenario_text=path.read_text(encoding="utf-8"),
        waveform=str(result.waveform) if result.waveform else None,
        replay_options=target.replay_options() if waves else [],
        report=as_plain_text(failure_details(result)),
        waves=waves,
    )


def _replayed(game: Game[Any, Any, Any], fault: Fault) -> Result:
    """On the readable golden model, which also vouches for what the numpy one expected."""
    if isinstance(fault, ModelFault):
        setup, actions = fault.setup, list(fault.actions)
    else:
        assert isinstance(game, HardwareGame)
        setup, actions = game.clocks(fault.episode)
    steps = tuple(Step((action,)) for action in actions or [{RESET: 1}])
    result = check_scenario(Scenario(game, "random", setup, steps))
    if isinstance(fault, RtlFault):
        result.failures.insert(0, rtl_failure(result, fault.mismatch))
    return result


def _for_saving(result: Result, fault: Fault) -> Scenario:
    """With the golden values that the RTL missed as the last step's expectation."""
    scenario = result.scenario
    game, last = scenario.game, scenario.steps[-1]
    if isinstance(fault, RtlFault):
        view = game.view(result.play.observations[-1])
        shown = {name: game.fields[name].show(view[name]) for name in fault.mismatch.differences}
        expect = {name: _as_written(text) for name, text in shown.items()}
        return replace(scenario, steps=(*scenario.steps[:-1], replace(last, expect=expect)))
    steps = []
    for step, observation in zip(scenario.steps, result.play.observations, strict=True):
        view = game.view(observation)  # generated games try illegal moves on purpose
        standing = {name: f.unless_stated for name, f in game.fields.items()}
        unusual = [name for name, usual in standing.items() if usual not in (None, view[name])]
        expect = {name: _as_written(game.fields[name].show(view[name])) for name in unusual}
        steps.append(replace(step, expect=expect))
    return replace(scenario, steps=tuple(steps))


def _as_written(text: str) -> object:
    return int(text) if text.isdecimal() else {"true": True, "false": False}.get(text, text)


def _waves(game: HardwareGame[Any], result: Result, mismatch: Mismatch) -> Iterator[Wave]:
    """The signals that move or differ. Up to the mismatch, the RTL's equal the golden ones."""
    play = result.play
    inputs = game.episode(play.setup, play.actions)[1:][-MOST_DRAWN_CLOCKS:]
    views: list[Any] = [game.view(seen) for seen in play.observations[-MOST_DRAWN_CLOCKS:]]
    defaults = game.read_setup({})
    for port in (Port(RESET_PULSE), *game.module.inputs):
        if (inputs[port.name] != defaults.get(port.name, 0)).any():
            yield Wave(port.name, list(map(str, inputs[port.name])), port.width == 1)
    at_rest = game.view(game.model(play.setup).step({RESET: 1}))
    for port in game.module.outputs:
        values = [int(view[port.name]) for view in views]
        is_bit = port.width == 1 and game.fields[port.name].show(True) == "true"
        if port.name in mismatch.differences:
            golden, rtl = mismatch.differences[port.name]
            for side, last in (("golden", golden), ("RTL", rtl)):
                shown = _shown(game, port, [*values[:-1], last], is_bit)
                yield Wave(f"{port.name} ({side})", shown, is_bit, differs=side == "RTL")
        elif any(value != at_rest[port.name] for value in values):
            yield Wave(port.name, _shown(game, port, values, is_bit), is_bit)


def _shown(game: HardwareGame[Any], port: Port, values: list[int], is_bit: bool) -> list[str]:
    return [str(v) if is_bit and v <= 1 else show_port(game, port, v) for v in values]
