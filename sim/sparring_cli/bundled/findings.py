"""What became of each property."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Status(Enum):
    PROVED = "proved"
    REACHED = "reached"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    UNREACHED = "unreached"
    TESTED = "tested"
    """Of a kind that is tested and never proved, and the tests passed."""


@dataclass(frozen=True)
class Finding:
    module: str
    rule: str
    """Empty if it speaks for no single rule."""
    claim: str
    status: Status
    detail: str = ""
    trace: Path | None = None
    """The scenario of the counterexample or of the cover."""

    @property
    def passed(self) -> bool:
        return self.status in (Status.PROVED, Status.REACHED, Status.TESTED)


@dataclass(frozen=True)
class Label:
    """A property's name in Verilog: RULE_ID__its_claim, or RULE_ID__inside__its_claim."""

    text: str

    @property
    def rule(self) -> str:
        return self.text.partition("__")[0].replace("_", "-")

    @property
    def inside(self) -> bool:
        """It is about a signal that the ports do not show."""
        return "__inside__" in self.text

    @property
    def claim(self) -> str:
        words = self.text.rpartition("__")[2].replace("_", " ")
        for name in _SIGNALS:
            words = words.replace(name.replace("_", " "), name)
        return words


_SIGNALS = ("moves_to_win", "start_round", "err_no_inventory", "err_wrong_distance")
