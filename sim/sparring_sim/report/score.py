"""What became of each mutant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class MutantStatus(Enum):
    SCENARIOS = "killed by the scenarios"
    SEARCH = "killed by random search"
    PROVER = "killed only by the prover's trace"
    EQUIVALENT = "proved equivalent"
    RETIMED = "only retimed, as far as tested"
    """It changes only the latency, which a Stream leaves free. That cannot be proved."""
    SURVIVED = "survived"


KILLED = (MutantStatus.SCENARIOS, MutantStatus.SEARCH, MutantStatus.PROVER)


@dataclass(frozen=True)
class Place:
    """Where a fault is in the Verilog, and what it does."""

    file: str
    line: int
    text: str
    fault: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.fault}"


@dataclass(frozen=True)
class MutantOutcome:
    module: str
    place: Place
    result: MutantStatus
    why_unproved: str = ""
    """Why a retimed mutant or a survivor is not proved equivalent."""
    verilog: Path | None = None
    """Of one that survived, was retimed, or was told apart only by the prover."""


@dataclass(frozen=True)
class Score:
    seed: int
    modules: Mapping[str, str]
    """What "equivalent" means for each module under test."""
    mutants: Sequence[MutantOutcome]
    notes: Sequence[str] = ()

    def having(self, *results: MutantStatus, module: str | None = None) -> list[MutantOutcome]:
        return [m for m in self.mutants if m.result in results and module in (None, m.module)]

    def count(self, *results: MutantStatus, module: str | None = None) -> int:
        return len(self.having(*results, module=module))

    @property
    def survivors(self) -> list[MutantOutcome]:
        return self.having(MutantStatus.SURVIVED)

    @property
    def passed(self) -> bool:
        return bool(self.mutants) and not self.survivors
