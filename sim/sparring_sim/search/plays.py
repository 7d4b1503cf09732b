"""Generated games of a golden model, checked against its invariants."""

import random
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sparring_sim.scenarios.notation import Play, ReferenceGame
from sparring_sim.search.edits import cuts
from sparring_sim.search.plan import Slice
from sparring_sim.support.workers import in_parallel


@dataclass(frozen=True)
class BrokenPlay:
    """A generated game, cut after the action that broke an invariant."""

    setup: Any
    actions: tuple[Any, ...]
    invariant: str


@dataclass
class PlayedGames:
    """What some slices of one game found."""

    games: int = 0
    coverage: Counter[str] = field(default_factory=Counter)
    shortest: dict[str, BrokenPlay] = field(default_factory=dict)
    occurrences: Counter[str] = field(default_factory=Counter)

    def add(self, other: "PlayedGames") -> None:
        self.games += other.games
        self.coverage += other.coverage
        self.occurrences += other.occurrences
        for broken in other.shortest.values():
            self.keep(broken)

    def keep(self, broken: BrokenPlay) -> None:
        kept = self.shortest.setdefault(broken.invariant, broken)
        if len(broken.actions) < len(kept.actions):
            self.shortest[broken.invariant] = broken


def play_slices(
    games: Sequence[ReferenceGame[Any, Any, Any]], pieces: Sequence[Slice], jobs: int
) -> Generator[tuple[ReferenceGame[Any, Any, Any], PlayedGames], None, None]:
    """Plays the slices that belong to these games, and yields the result of each."""
    work = [(game, piece) for game in games for piece in pieces if piece.name == game.name]
    with in_parallel([partial(play_games, *each) for each in work], jobs, "Games") as results:
        yield from zip((game for game, _ in work), results, strict=True)


def play_games(game: ReferenceGame[Any, Any, Any], piece: Slice) -> PlayedGames:
    played = PlayedGames(piece.size)
    for number in range(piece.size):
        play = game.generate(random.Random(str((*piece.seed, number))))
        played.coverage.update(game.covered(play))
        if (broken := broken_invariant(game, play)) is not None:
            played.occurrences[broken.invariant] += 1
            played.keep(broken)
    return played


def broken_invariant(
    game: ReferenceGame[Any, Any, Any], play: Play[Any, Any, Any]
) -> BrokenPlay | None:
    for violation in game.violations(play):
        actions = tuple(play.actions[: violation.index + 1])
        return BrokenPlay(play.setup, actions, violation.invariant)
    return None


def shrink_game(game: ReferenceGame[Any, Any, Any], broken: BrokenPlay) -> BrokenPlay:
    while True:
        for start, end in cuts(len(broken.actions)):
            actions = broken.actions[:start] + broken.actions[end:]
            smaller = broken_invariant(game, game.play(broken.setup, actions))
            if smaller is not None and smaller.invariant == broken.invariant:
                broken = smaller
                break
        else:
            return broken
