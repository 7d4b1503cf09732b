"""The result of a regression: all that its reports need, stored as one JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sparring_sim.errors import InputError
from sparring_sim.files import MEGABYTE, read_text
from sparring_sim.reports.documents import FORMAT

FILE_NAME = "results.json"
_LARGEST_FILE = 50 * MEGABYTE


@dataclass(frozen=True)
class Run:
    """What makes one run another; its shards agree on all of it."""

    design: str
    design_hash: str
    backend: str
    seed: int
    settle: int
    planned: dict[str, int]
    """Game to its episodes or games, over all shards."""
    shards: int


@dataclass
class GameOutcome:
    checked_against: str
    amount: int
    unit: str
    """Either "clocks" or "games"."""
    coverage: dict[str, int]
    must_cover: bool
    """Whether a hole fails the run once all its shards are in."""

    @property
    def holes(self) -> list[str]:
        return [point for point, hits in self.coverage.items() if not hits]


@dataclass(frozen=True)
class Wave:
    """One signal of a drawn waveform, with a value for each clock."""

    name: str
    values: list[str]
    is_bit: bool
    differs: bool = False


@dataclass
class FoundFailure:
    game: str
    signature: list[str]
    summary: str
    cycles: int
    """Clocks (or actions) of the saved scenario."""
    occurrences: int
    scenario: str
    scenario_text: str
    waveform: str | None
    replay_options: list[str]
    report: str
    waves: list[Wave]


@dataclass
class Outcome:
    run: Run
    shards_done: list[int]
    seconds: float
    """Of checking the RTL: no build, no shrinking, no game without RTL."""
    complete: bool
    """False after Ctrl-C or a hang."""
    games: dict[str, GameOutcome]
    failures: list[FoundFailure] = field(default_factory=list)
    groups_not_shown: int = 0
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def cycles(self) -> int:
        return sum(game.amount for game in self.games.values() if game.unit == "clocks")

    @property
    def interrupted(self) -> bool:
        """Stopped by Ctrl-C with nothing found, which is neither a pass nor a failure."""
        return not self.complete and not self.failures

    @property
    def uncovered(self) -> list[str]:
        """The games whose holes fail the run."""
        whole = self.complete and len(self.shards_done) == self.run.shards
        return [
            name for name, game in self.games.items() if whole and game.must_cover and game.holes
        ]

    @property
    def passed(self) -> bool:
        return self.complete and not self.failures and not self.uncovered

    def document(self) -> dict[str, Any]:
        holes = {name: game.holes for name, game in self.games.items()}
        derived = {"passed": self.passed, "cycles": self.cycles, "holes": holes}
        return {"format": FORMAT, **derived, **asdict(self)}


def load_outcome(path: Path) -> Outcome:
    """From results.json or the folder that holds it."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        document = json.loads(read_text(path, _LARGEST_FILE))
        if document["format"] != FORMAT:
            raise InputError(
                f"{path}: has format {document['format']}; upgrade Sparring to read it"
            )
        return Outcome(
            Run(**document["run"]),
            [int(shard) for shard in document["shards_done"]],
            float(document["seconds"]),
            bool(document["complete"]),
            {name: GameOutcome(**game) for name, game in document["games"].items()},
            [
                FoundFailure(**{**failure, "waves": [Wave(**wave) for wave in failure["waves"]]})
                for failure in document["failures"]
            ],
            int(document["groups_not_shown"]),
            dict(document["left_out"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: not the results of `sparring regress` ({error!r})") from None
