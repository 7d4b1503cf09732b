"""A scenario's play against its expectations, its invariants and, if any, what the RTL did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sparring_sim.ir.values import ANY
from sparring_sim.scenarios.notation import Play, Scenario


@dataclass(frozen=True)
class FieldRow:
    """One field of a failure's table, as text; None where that side has no value."""

    field: str
    expected: str | None
    golden: str
    rtl: str | None
    differs: bool


@dataclass(frozen=True)
class History:
    """The cycles around a difference, with the RTL's values beside the model's."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    failing: int
    """The index of the row on which they first differ."""
    idle_inputs: Sequence[str] = ()
    """The inputs that are 0 up to and with that row, and so have no place in the table."""


@dataclass(frozen=True)
class Failure:
    count: int
    """The number of actions played, including the failing one; 0 is the opening reset."""
    summary: str
    rows: tuple[FieldRow, ...] = ()
    history: History | None = None
    """Where the RTL is at fault."""
    transactions: Sequence[str] = ()
    """Those that led up to it, one to a line."""


@dataclass(frozen=True)
class HardwareShare:
    """How much of some plays their game's module did too."""

    module: str
    unit: str
    checked: int
    left_out: dict[str, int]
    """How many were left out, for each reason."""
    outputs: dict[str, int] = field(default_factory=dict)
    """For a single play, the RTL's last answer before any difference."""


@dataclass
class ScenarioResult:
    scenario: Scenario
    play: Play[Any, Any, Any]
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    waveform: Path | None = None
    hardware: HardwareShare | None = None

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
        return f"step {step}, {self.scenario.notation.unit} {failure.count}"


def check_scenario(scenario: Scenario, play: Play[Any, Any, Any] | None = None) -> ScenarioResult:
    """Play a scenario on its golden model, if need be. The first failure of each kind is kept."""
    notation = scenario.notation
    play = play or notation.play(scenario.setup, scenario.actions)
    result = ScenarioResult(scenario, play)
    for count, expect in _expectations(scenario):
        if failure := _check_expectation(result, count, expect):
            result.failures.append(failure)
            break
    if violation := next(iter(notation.violations(play)), None):
        summary = ": ".join(
            filter(None, ["invariant broken", violation.invariant, violation.detail])
        )
        result.failures.append(Failure(violation.index + 1, summary))
    return result


def add_rtl_verdict(
    result: ScenarioResult, failure: Failure | None, compared: Collection[str]
) -> None:
    """`failure` is the RTL's first. Before it, the outputs in `compared` equalled the model's."""

    def agreeing(row: FieldRow) -> FieldRow:
        return replace(row, rtl=row.golden) if row.field in compared else row

    failures = [
        each
        if failure and each.count >= failure.count
        else replace(each, rows=tuple(map(agreeing, each.rows)))
        for each in result.failures
    ]
    if failure and failure.rows:  # its table then tells a failed expectation there as well
        failures = [each for each in failures if not each.rows or each.count != failure.count]
    result.failures = sorted(filter(None, [*failures, failure]), key=lambda each: each.count)


def expected_at(scenario: Scenario, count: int) -> dict[str, object]:
    stated = (expect for at, expect in _expectations(scenario) if at == count)
    return {key: value for expect in stated for key, value in expect.items()}


def _expectations(scenario: Scenario) -> Iterator[tuple[int, Mapping[str, object]]]:
    """What is expected after each number of actions, in order."""
    known = scenario.notation.fields.items()
    standing = {name: f.unless_stated for name, f in known if f.unless_stated is not None}
    count = 0
    for step in scenario.steps:
        for position in range(1, len(step.actions) + 1):
            count += 1
            if position < len(step.actions) and standing:
                yield count, standing
        if expect := {**standing, **step.expect} if step.actions else step.expect:
            yield count, expect


def _check_expectation(
    result: ScenarioResult, count: int, expect: Mapping[str, object]
) -> Failure | None:
    notation, observation = result.scenario.notation, result.play.observations[count - 1]
    view = notation.view(observation)
    wrong = []
    for key, value in expect.items():
        if view[key] == value:
            continue
        if view[key] is ANY:
            result.notes.append(
                f"{key} is expected on {notation.unit} {count}, where it is not checked"
            )
        elif excuse := notation.excuse(key, value, observation):
            result.notes.append(excuse)
        else:
            wrong.append(key)
    if not wrong:
        return None
    rows = []
    for key, value in expect.items():
        show = notation.fields[key].show
        rows.append(FieldRow(key, show(value), show(view[key]), None, key in wrong))
    if unforeseen := [key for key in wrong if expect[key] is notation.fields[key].unless_stated]:
        summary = ", ".join(unforeseen)  # such as a refusal, which explains the rest
    else:
        summary = f"{', '.join(wrong)} not as expected in the golden model"
    return Failure(
        count, ": ".join(filter(None, [summary, notation.explain(observation)])), tuple(rows)
    )
