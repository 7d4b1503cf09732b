"""What one command checks."""

from dataclasses import dataclass, field
from typing import Any

from sparring_sim.scenarios.notation import ReferenceGame
from sparring_sim.testbench.testbench import Testbench


@dataclass(frozen=True)
class Targets:
    design: str
    """For the head of a report."""
    benches: list[Testbench] = field(default_factory=list)
    games: list[ReferenceGame[Any, Any, Any]] = field(default_factory=list)
    """Golden models whose generated games are checked against their invariants."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Name to the reason why it cannot be checked here."""

    @classmethod
    def of(cls, bench: Testbench) -> "Targets":
        return cls(str(bench.design), [bench])
