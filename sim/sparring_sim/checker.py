"""The one checker: a golden model against expectations, its invariants and, if any, the RTL."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sparring_sim.episodes import Episodes
from sparring_sim.game import Play, Scenario
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import AFTER_EDGE, Expected, Lockstep, Mismatch
from sparring_sim.ports import RESET, Port, Records


@dataclass(frozen=True)
class Row:
    """One field of a failure's table, as text; None where that side has no value."""

    field: str
    expected: str | None
    golden: str
    rtl: str | None
    differs: bool


@dataclass(frozen=True)
class Failure:
    count: int
    """Of the actions played up to and with the failing one; 0 is the opening reset."""
    summary: str
    rows: tuple[Row, ...] = ()


@dataclass
class Result:
    scenario: Scenario
    play: Play[Any, Any, Any]
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    waveform: Path | None = None

    @property
    def passed(self) -> bool:
        return not self.failures

    @cached_property
    def step_numbers(self) -> list[int]:
        """For each action, the number of its step."""
        steps = enumerate(self.scenario.steps, start=1)
        return [number for number, step in steps for _ in step.actions]

    def place(self, failure: Failure) -> str:
        if not failure.count:
            return "opening reset"
        step = self.step_numbers[failure.count - 1]
        return f"step {step}, {self.scenario.game.unit} {failure.count}"


def check_scenario(scenario: Scenario) -> Result:
    """Play a scenario on its golden model. The first failure of each kind is kept."""
    game = scenario.game
    play = game.play(scenario.setup, scenario.actions)
    result = Result(scenario, play)
    for count, expect in _expectations(scenario):
        if failure := _check_expectation(result, count, expect):
            result.failures.append(failure)
            break
    if violation := next(iter(game.violations(play)), None):
        summary = ": ".join(
            filter(None, ["invariant broken", violation.invariant, violation.detail])
        )
        result.failures.append(Failure(violation.index + 1, summary))
    return result


def check_rtl(results: Sequence[Result], lockstep: Lockstep) -> dict[int, Mismatch]:
    """Play the scenarios of one hardware game on its RTL, all in one simulation.

    Each mismatch is added to its result's failures, and returned under that result's index.
    """
    mismatches = {each.episode: each for each in lockstep.check(expected_of(results))}
    module = lockstep.backend.job.module
    compared = module.lasting if lockstep.settle else [port.name for port in module.outputs]
    for index, result in enumerate(results):
        mismatch = mismatches.get(index)
        result.failures = [
            failure
            if mismatch and failure.count >= mismatch.clock
            else _with_rtl_agreeing(failure, compared)
            for failure in result.failures
        ]
        if mismatch:
            _add_mismatch(result, mismatch)
    return mismatches


def _add_mismatch(result: Result, mismatch: Mismatch) -> None:
    failure = rtl_failure(result, mismatch)
    if mismatch.differences:  # its table then tells a failed expectation there as well
        result.failures = [f for f in result.failures if not f.rows or f.count != failure.count]
    result.failures = sorted([*result.failures, failure], key=lambda each: each.count)


def _with_rtl_agreeing(failure: Failure, ports: Sequence[str]) -> Failure:
    rows = (replace(row, rtl=row.golden) if row.field in ports else row for row in failure.rows)
    return replace(failure, rows=tuple(rows))


def expected_of(results: Sequence[Result]) -> Expected:
    game = results[0].scenario.game
    assert isinstance(game, HardwareGame)
    episodes = []
    views: list[Mapping[str, object]] = []
    for result in results:
        play = result.play
        episodes.append(game.episode(play.setup, play.actions))
        opening = game.model(play.setup).step({RESET: 1})
        views += map(game.view, [opening, *play.observations])
    return Expected(
        Episodes.of(episodes),
        _records(views, game.module.combinational_dtype),
        _records(views, game.module.registered_dtype),
    )


def show_port(game: HardwareGame[Any], port: Port, value: int) -> str:
    return {port.x: "X", port.z: "Z"}.get(value) or game.fields[port.name].show(value)


def _records(views: Sequence[Mapping[str, Any]], dtype: np.dtype[np.void]) -> Records:
    records = np.zeros(len(views), dtype)
    for name in dtype.names or ():
        records[name] = [view[name] for view in views]
    return records


def _expectations(scenario: Scenario) -> Iterator[tuple[int, Mapping[str, object]]]:
    """What is expected after each number of actions, in order."""
    game_fields = scenario.game.fields.items()
    standing = {name: f.unless_stated for name, f in game_fields if f.unless_stated is not None}
    count = 0
    for step in scenario.steps:
        for position in range(1, len(step.actions) + 1):
            count += 1
            if position < len(step.actions) and standing:
                yield count, standing
        if expect := {**standing, **step.expect} if step.actions else step.expect:
            yield count, expect


def _check_expectation(result: Result, count: int, expect: Mapping[str, object]) -> Failure | None:
    game, observation = result.scenario.game, result.play.observations[count - 1]
    view = game.view(observation)
    wrong = []
    for key, value in expect.items():
        if view[key] == value:
            continue
        if excuse := game.excuse(key, value, observation):
            result.notes.append(excuse)
        else:
            wrong.append(key)
    if not wrong:
        return None
    rows = []
    for key, value in expect.items():
        show = game.fields[key].show
        rows.append(Row(key, show(value), show(view[key]), None, key in wrong))
    if unforeseen := [key for key in wrong if expect[key] is game.fields[key].unless_stated]:
        summary = ", ".join(unforeseen)  # such as a refusal, which explains the rest
    else:
        summary = f"{', '.join(wrong)} not as expected in the golden model"
    return Failure(
        count, ": ".join(filter(None, [summary, game.explain(observation)])), tuple(rows)
    )


def rtl_failure(result: Result, mismatch: Mismatch) -> Failure:
    if mismatch.stop:
        return Failure(mismatch.clock, mismatch.stop.reason)
    game = result.scenario.game
    assert isinstance(game, HardwareGame)
    ports = {port.name: port for port in game.module.outputs}
    expect: dict[str, object] = {}
    for count, stated in _expectations(result.scenario):
        if count == mismatch.clock:
            expect.update(stated)
    view = game.view(result.play.observations[mismatch.clock - 1])
    # That is a clock's last comparison, so all the others held.
    agreeing = ports if mismatch.moment == AFTER_EDGE else mismatch.agreed
    rows = []
    for key in {**mismatch.differences, **expect}:
        show = game.fields[key].show
        expected = show(expect[key]) if key in expect else None
        if key in mismatch.differences:
            golden, rtl = (show_port(game, ports[key], v) for v in mismatch.differences[key])
            rows.append(Row(key, expected, golden, rtl, True))
        else:
            agreed = show(view[key]) if key in agreeing else None
            rows.append(Row(key, expected, show(view[key]), agreed, view[key] != expect[key]))
    return Failure(mismatch.clock, _summary(mismatch, rows), tuple(rows))


def _summary(mismatch: Mismatch, rows: Sequence[Row]) -> str:
    if unknown := [row for row in rows if row.rtl in ("X", "Z")]:
        found = ", ".join(f"{row.field} is {row.rtl}" for row in unknown)
        return f"{found} {mismatch.moment}: never reset, not driven, or behind a long # delay"
    return f"RTL differs from golden in {', '.join(mismatch.differences)} {mismatch.moment}"
