"""The result of a regression or a check: all that its reports need, stored as one JSON file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE, read_text

FORMAT = 1
FILE_NAME = "results.json"
_LARGEST_FILE = 500 * MEGABYTE


WRONG, WRONG_LATER, RIGHT, WAIVED, NEVER_COMPARED = OUTPUT_VERDICTS = (
    "wrong",
    "wrong after another",
    "right",
    "waived",
    "never compared",
)
"""Where shards disagree, the first of these stands."""


@dataclass(frozen=True)
class RunIdentity:
    """What identifies a run. Its shards agree on all of it."""

    design: str
    design_hash: str
    backend: str
    seed: int
    settle: int
    planned: dict[str, int]
    """The cycles of each bench and the plays of each game, over all shards."""
    shards: int


@dataclass
class SearchOutcome:
    checked_against: str
    amount: int
    unit: str
    """Format 1 stores "clocks" for cycles, and otherwise "games"."""
    coverage: dict[str, int]
    must_cover: bool
    """Whether a hole fails the run once all its shards are in."""

    @property
    def played(self) -> str:
        return f"{self.amount:,} {self.unit.replace('clocks', 'cycles')}"

    @property
    def holes(self) -> list[str]:
        return [point for point, hits in self.coverage.items() if not hits]


@dataclass(frozen=True)
class Wave:
    """One signal of a drawn waveform, with a value for each cycle."""

    name: str
    values: list[str]
    is_bit: bool
    differs: bool = False


@dataclass(frozen=True)
class Suspect:
    """A line of the user's own source that may cause a failure."""

    file: str
    line: int
    text: str
    context: dict[str, str] = field(default_factory=dict)
    """That line and its neighbours as they are indented, by their numbers."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


@dataclass(frozen=True)
class Fix:
    """A small edit with which the design passes the whole check."""

    patch: str
    """The path of the unified diff."""
    verdict: str
    """Of the patched design: "proved" or "tested"."""
    statement: str
    """What is proved of the patched design, or why nothing is."""
    diff: str
    file: str
    """The file that the diff changes."""


@dataclass
class FoundFailure:
    game: str
    signature: list[str]
    summary: str
    cycles: int
    """Cycles (or actions) of the saved scenario."""
    occurrences: int
    scenario: str
    scenario_text: str
    waveform: str | None
    replay_options: list[str]
    report: str
    waves: list[Wave]
    outputs: list[str] = field(default_factory=list)
    """Every output that this cause was seen to make wrong first."""
    kind: str | None = None
    rule: str | None = None
    suspects: list[Suspect] = field(default_factory=list)
    """The likeliest first."""
    clocks: list[str] = field(default_factory=lambda: ["clk"])
    """Where there are several, each has a wave that is 1 in the cycles that its edge ends."""
    after_edge: bool = False
    """Whether the waves have one more value, sampled right after the last cycle's edge."""


@dataclass
class ProofOutcome:
    proved: bool
    statement: str
    """What is proved and what that rests on, or why nothing is."""
    depth: int = 0
    """Where there is no proof: no failure of up to this many cycles exists."""
    seconds: float = 0.0
    not_replayed: list[str] = field(default_factory=list)
    """What the reference simulator never saw happen, although it may be reachable."""


@dataclass
class AssertionResult:
    """What became of one `assert`, `assume` or `cover` in the design, in all its instances."""

    label: str
    kind: str
    file: str
    line: int
    status: str
    """Of any: "waived", "unchecked". Of an assert: "proved", "tested", "failed", "undecided",
    "assumed". Of an assume: "assumed". Of a cover: "reached", "unreached", "unreachable",
    "undecided"."""
    detail: str = ""
    scenario: str | None = None
    vacuous: bool = False


@dataclass
class BenchOutcome:
    """What was checked of one bench, besides the amount and the coverage of its search."""

    interface: str
    longest: int = 0
    """The cycles of the longest sequence."""
    sampled: int = 0
    """Cycles that were also played through cocotb on Icarus, against CPython."""
    outputs: dict[str, str] = field(default_factory=dict)
    """One of OUTPUT_VERDICTS for each output."""
    rules: dict[str, str] = field(default_factory=dict)
    """Each rule is "held", "broken" or "not seen"."""
    toggles: dict[str, int] = field(default_factory=dict)
    """For each bit of an output or a register: 1 if it rose, plus 2 if it fell."""
    waived: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What fails the run and has no scenario."""
    scenarios: int = 0
    """The number of scenarios that were played."""
    proof: ProofOutcome | None = None
    changed: bool = True
    """Whether some output that is not waived took more than one value."""
    assertions: list[AssertionResult] = field(default_factory=list)
    sequences: dict[str, int] = field(default_factory=dict)
    """The number of seeds that each directed sequence was tested under."""
    has_model: bool = True
    """If not, the design's function was checked by directed sequences at most."""

    @property
    def is_proved(self) -> bool:
        return bool(self.proof and self.proof.proved)

    @property
    def untoggled(self) -> list[str]:
        return [name for name, seen in self.toggles.items() if seen != 3]


@dataclass
class Outcome:
    run: RunIdentity
    shards_done: list[int]
    seconds: float
    """The time spent searching the benches, without building or shrinking."""
    complete: bool
    """False after Ctrl-C or a hang."""
    games: dict[str, SearchOutcome]
    failures: list[FoundFailure] = field(default_factory=list)
    groups_not_shown: int = 0
    left_out: dict[str, str] = field(default_factory=dict)
    benches: dict[str, BenchOutcome] = field(default_factory=dict)
    fix: Fix | None = None
    no_fix: str | None = None
    """Why there is no fix, if one was looked for."""

    @property
    def cycles(self) -> int:
        return sum(search.amount for search in self.games.values() if search.unit == "clocks")

    @property
    def interrupted(self) -> bool:
        """Stopped by Ctrl-C with nothing found, which is neither a pass nor a failure."""
        return not self.complete and not self.failures

    @property
    def uncovered(self) -> list[str]:
        """The benches and games whose holes fail the run."""
        games = self.games if self._is_whole else {}
        return [name for name, search in games.items() if search.must_cover and search.holes]

    @property
    def _is_whole(self) -> bool:
        return self.complete and len(self.shards_done) == self.run.shards

    @property
    def problems(self) -> list[str]:
        return [problem for name in self.benches for problem in self.problems_of(name)]

    def problems_of(self, name: str) -> list[str]:
        """A run that moved no output fails only once all its shards are in."""
        bench = self.benches[name]
        is_explained = bench.is_proved or bench.problems or self.failures
        if bench.changed or is_explained or not self._is_whole:
            return bench.problems
        return [
            f"{name}: no output ever changed and there is no proof, so this run shows nothing. "
            "Prove it, or steer the inputs so that one changes"
        ]

    @property
    def passed(self) -> bool:
        return self.complete and not (self.failures or self.uncovered or self.problems)

    @property
    def verdict(self) -> str:
        if not self.passed:
            return "interrupted" if self.interrupted else "failed"
        proofs = [bench.is_proved for bench in self.benches.values()]
        return "proved" if len(proofs) == len(self.games) and all(proofs) else "tested"

    def document(self) -> dict[str, Any]:
        holes = {name: search.holes for name, search in self.games.items()}
        derived = {
            "verdict": self.verdict,
            "passed": self.passed,
            "cycles": self.cycles,
            "holes": holes,
            "assertions": [asdict(a) for bench in self.benches.values() for a in bench.assertions],
        }
        return {"format": FORMAT, **derived, **asdict(self)}


def load_outcome(path: Path) -> Outcome:
    """Reads results.json, given that file or the folder that holds it."""
    with stored_document(path, "regress") as document:
        return msgspec.convert(document, Outcome)


@contextmanager
def stored_document(path: Path, command: str) -> Iterator[Any]:
    """The JSON that a command stored. What the block cannot convert becomes an InputError."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        # msgspec's own parser refuses the escapes that stand for a file name that is not UTF-8.
        document = json.loads(read_text(path, _LARGEST_FILE))
        if (found := document["format"]) != FORMAT:
            raise InputError(f"{path}: has format {found}; upgrade Sparring to read it")
        yield document
    except (msgspec.ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not the results of `sparring {command}` ({why})") from None
