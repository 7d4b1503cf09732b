"""The result of playing scenarios."""

from dataclasses import dataclass, field
from typing import Any

from sparring_sim.report.outcome import BenchOutcome
from sparring_sim.scenarios.checker import Failure, HardwareShare, ScenarioResult
from sparring_sim.scenarios.notation import Notation, Scenario

WITHOUT_RTL = "expectations and invariants, not RTL"


@dataclass(frozen=True)
class SharedCause:
    """Scenarios that the RTL fails for one reason."""

    results: list[ScenarioResult]
    """The one that fails soonest is first."""
    failure: Failure
    """The failure of that first one."""
    outputs: list[str]
    kind: str | None
    rule: str | None


@dataclass
class Suite:
    results: list[ScenarioResult] = field(default_factory=list)
    against: dict[str, str] = field(default_factory=dict)
    """What a pass means, for each bench or game."""
    causes: list[SharedCause] = field(default_factory=list)
    benches: dict[str, BenchOutcome] = field(default_factory=dict)
    hardware: dict[str, HardwareShare] = field(default_factory=dict)
    """What each game's module did, over all its scenarios."""
    unchecked: list[tuple[Scenario, str]] = field(default_factory=list)
    """Scenarios that these options would make empty, each with the reason."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For a bench or game, the reason why none of its scenarios could run."""
    errors: list[str] = field(default_factory=list)
    """Files that could not be read."""

    @property
    def failed(self) -> list[ScenarioResult]:
        return [result for result in self.results if not result.passed]

    def checked_against(self, result: ScenarioResult) -> str:
        is_spared = result.hardware and not result.hardware.checked
        return WITHOUT_RTL if is_spared else self.against[result.scenario.notation.name]

    def by_notation(self) -> dict[Notation[Any, Any, Any], list[ScenarioResult]]:
        groups: dict[Notation[Any, Any, Any], list[ScenarioResult]] = {}
        for result in self.results:
            groups.setdefault(result.scenario.notation, []).append(result)
        return groups
