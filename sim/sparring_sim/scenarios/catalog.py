"""The games and benches that a command knows, by name."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparring_sim.scenarios.fields import words
from sparring_sim.scenarios.notation import Notation
from sparring_sim.support.errors import unknown


@dataclass(frozen=True)
class Catalog:
    folders: Mapping[str, Path | None]
    """Each name, with the folder of its own scenarios."""
    load: Callable[[str], Notation[Any, Any, Any]]
    sole: Notation[Any, Any, Any] | None = None
    """The one bench that the command line named; its scenarios need not name it."""
    benches: Mapping[str, Callable[[], Notation[Any, Any, Any]]] = field(default_factory=dict)
    """Those that a scenario may name with `bench = "..."`, though they have no folder."""

    @classmethod
    def of(cls, game: Notation[Any, Any, Any], folder: Path | None) -> "Catalog":
        return cls({game.name: folder}, lambda _: game, game)

    def named(self, name: str) -> Notation[Any, Any, Any]:
        for known in self.folders:
            if words(known) == words(name):
                return self.load(known)
        raise unknown("game", name, self.folders)

    def __iter__(self) -> Iterator[Notation[Any, Any, Any]]:
        return map(self.load, self.folders)
