"""What one command checks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sparring_sim.scenarios.notation import ReferenceGame
from sparring_sim.testbench.testbench import Testbench


@dataclass(frozen=True)
class Targets:
    design: str
    """The name at the head of a report."""
    benches: list[Testbench] = field(default_factory=list)
    games: list[ReferenceGame[Any, Any, Any]] = field(default_factory=list)
    """Golden models whose generated games are checked against their invariants."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Name to the reason why it cannot be checked here."""

    @classmethod
    def of(cls, bench: Testbench) -> "Targets":
        return cls(str(bench.design), [bench])

    def sizes(self, cycles: int | None, defaults: Mapping[str, int]) -> dict[str, int]:
        """The cycles to search of each bench, and the plays to generate of each game.

        The benches divide `cycles` evenly, or with None each takes that part of its default.
        """
        sizes = {name: math.ceil((cycles or own) / len(defaults)) for name, own in defaults.items()}
        return sizes | {game.name: game.games_per_regression for game in self.games}
