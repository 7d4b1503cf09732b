"""A graded class: all that its pages need, stored as one JSON file."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sparring_sim.report.outcome import FoundFailure, stored_document
from sparring_sim.support.errors import InputError

FORMAT = 1
_KIND = "class"

BROKEN, NOT_SEEN, LATE, PARTLY_SEEN, HELD = "broken", "not seen", "mistimed", "partly seen", "held"

BROKEN_RULE_SHARE = 0.5
"""The most that a broken rule earns."""
BROKEN_OUTPUT_SHARE = 0.75
"""The same of an output: more, because one fault mostly shows in several."""
BEST_FAILING_SCORE = 99.0
LEAST_MENDED_SCORE = 85.0
"""One slip can upset every output for ever after, and is still one slip."""


@dataclass(frozen=True)
class Mark:
    """What a submission showed of one rule, or of one output where no rule governs it."""

    name: str
    verdict: str
    shares: dict[str, float]
    """By output, from 0 to 1: how far it was seen to keep the rule."""


@dataclass(frozen=True)
class Rubric:
    summaries: dict[str, str]
    """Of each rule. An output that is graded by itself has none."""
    weights: dict[str, float]
    """By rule or output; 1 where none is given."""

    def weight(self, name: str) -> float:
        return self.weights.get(name, 1.0)

    def earned(self, mark: Mark) -> float:
        """The part of its weight that a mark earns, from 0 to 1."""
        weights = {name: self.weight(name) for name in mark.shares}
        if not sum(weights.values()):
            weights = dict.fromkeys(weights, 1.0)
        kept = sum(weights[name] * share for name, share in mark.shares.items())
        most = BROKEN_RULE_SHARE if self.summaries[mark.name] else BROKEN_OUTPUT_SHARE
        return kept / (sum(weights.values()) or 1) * (most if mark.verdict == BROKEN else 1)

    def points(self, checked: "Checked") -> dict[str, tuple[float, float]]:
        """For each mark, what it earned and what it was worth, of 100 in all."""
        total = sum(self.weight(mark.name) for mark in checked.marks) or 1
        worth = {mark.name: 100 * self.weight(mark.name) / total for mark in checked.marks}
        return {m.name: (worth[m.name] * self.earned(m), worth[m.name]) for m in checked.marks}

    def score(self, checked: "Checked") -> float:
        if checked.passed:
            return 100.0
        earned = math.fsum(earned for earned, _ in self.points(checked).values())
        least = LEAST_MENDED_SCORE if checked.mended_at else 0.0
        return min(max(round(earned, 1), least), BEST_FAILING_SCORE)


@dataclass(frozen=True)
class Checked:
    """What is known of a submission, whatever the weights. All may be shown to its author."""

    verdict: str
    """As `check` gives it: proved, tested, failed, or error if it could not be checked."""
    reason: str = ""
    """Why it, or a module of it, could not be checked."""
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was chosen or left out among its files."""
    marks: list[Mark] = field(default_factory=list)
    failures: list[FoundFailure] = field(default_factory=list)
    failures_not_shown: int = 0
    warnings: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    """What was played and proved."""
    mended_at: str = ""
    """The file and the line at which one small edit makes the design right, if one does."""
    fix: str = ""
    """That edit as a diff. A class's results hold it only under --show-fix."""
    trivial: str = ""
    """Why it earns nothing, if it does none of the job."""

    @property
    def passed(self) -> bool:
        return self.verdict in ("proved", "tested")


@dataclass(frozen=True)
class GradedClass:
    title: str
    """The modules that were asked for."""
    assignment: str
    """A hash of the bench, the options and Sparring itself, on which shards agree."""
    rubric: Rubric
    waived: dict[str, str]
    roster: list[str]
    """Everybody, in whichever shard."""
    shard: tuple[int, int]
    submissions: dict[str, Checked]

    @property
    def scores(self) -> dict[str, float]:
        return {name: self.rubric.score(checked) for name, checked in self.submissions.items()}

    def document(self) -> dict[str, Any]:
        scores = self.scores
        submissions = [
            {"name": name, "score": scores[name], **asdict(checked)}
            for name, checked in self.submissions.items()
        ]
        return {"format": FORMAT, "kind": _KIND, **asdict(self), "submissions": submissions}


def holds_a_class(path: Path) -> bool:
    with suppress(InputError), stored_document(path, "grade") as document:
        return bool(document["kind"] == _KIND)
    return False


def load_class(path: Path) -> GradedClass:
    """Reads results.json, given that file or the folder that holds it."""
    with stored_document(path, "grade") as document:
        by_name = {each["name"]: each for each in document["submissions"]}
        graded = msgspec.convert({**document, "submissions": by_name}, GradedClass)
        graded.document()  # This refuses marks that the rubric cannot score.
        return graded
