"""What became of each mutant."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from sparring_sim.mutation.mutants import Mutant, Place


class Fate(Enum):
    SCENARIOS = "killed by the scenarios"
    REGRESSION = "killed by the regression"
    EQUIVALENT = "proven equivalent"
    SURVIVED = "survived"


@dataclass(frozen=True)
class Survivor:
    place: Place
    doubt: str
    """Why it is not proven equivalent."""
    verilog: Path

    def __str__(self) -> str:
        return f"{self.place.file}:{self.place.line}: {self.place.fault}"


@dataclass(frozen=True)
class Score:
    fates: dict[Mutant, Fate]
    survivors: Sequence[Survivor]

    def count(self, *fates: Fate, top: str | None = None) -> int:
        return sum(fate in fates and top in (None, each.top) for each, fate in self.fates.items())

    def summary(self, top: str | None = None) -> str:
        total = self.count(*Fate, top=top)
        return (
            f"{total} mutant{'' if total == 1 else 's'}: "
            f"{self.count(Fate.SCENARIOS, Fate.REGRESSION, top=top)} killed "
            f"({self.count(Fate.SCENARIOS, top=top)} by the scenarios alone), "
            f"{self.count(Fate.EQUIVALENT, top=top)} equivalent, "
            f"{self.count(Fate.SURVIVED, top=top)} survived"
        )
