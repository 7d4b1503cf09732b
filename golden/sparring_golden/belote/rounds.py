"""One round on its own: who wins it and what it is worth."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sparring_golden.belote.teams import Points, Team, checked_points, leader, only, plus, share

TRICK_POINTS = 162
CAPOT_POINTS = 252
BELOTE_POINTS = 20


class Outcome(StrEnum):
    CONTRACT = "contract"
    DEDANS = "dedans"
    CAPOT = "capot"
    LITIGE = "litige"


@dataclass(frozen=True)
class Round:
    """What a score keeper writes down. An impossible round raises ValueError."""

    taker: Team
    points: Points
    """Won in tricks, the last trick's 10 included."""
    belote: Team | None = None
    capot: Team | None = None
    declarations: Points = (0, 0)

    def __post_init__(self) -> None:
        # Data read from JSON has plain strings and lists.
        vars(self).update(
            taker=Team(self.taker),
            points=checked_points("trick points", self.points),
            belote=None if self.belote is None else Team(self.belote),
            capot=None if self.capot is None else Team(self.capot),
            declarations=checked_points("declarations", self.declarations),
        )
        a, b = self.points
        if a + b != TRICK_POINTS:
            raise ValueError(f"trick points {a} and {b} add up to {a + b}, not {TRICK_POINTS}")
        if self.capot and (won := share(self.capot, self.points)) != TRICK_POINTS:
            raise ValueError(
                f"a capot by {self.capot} needs all {TRICK_POINTS} trick points, not {won}"
            )


class Verdict(NamedTuple):
    outcome: Outcome
    winner: Team | None
    scores: Points
    held_back: int = 0
    """What a litige puts into the reserve."""


def verdict_of(played: Round) -> Verdict:
    """BELOTE-CONTRACT, -DEDANS, -CAPOT and -LITIGE, before any reserve is paid."""
    belote = only(played.belote, BELOTE_POINTS)
    all_declarations = sum(played.declarations)
    if played.capot:
        scores = only(played.capot, CAPOT_POINTS + all_declarations)
        return Verdict(Outcome.CAPOT, played.capot, plus(scores, belote))

    counts = plus(plus(played.points, played.declarations), belote)
    winner, defence = leader(counts), played.taker.other
    if winner is played.taker:
        return Verdict(Outcome.CONTRACT, winner, counts)
    if winner is defence:
        scores = only(defence, TRICK_POINTS + all_declarations)
        return Verdict(Outcome.DEDANS, defence, plus(scores, belote))
    scores = only(defence, share(defence, counts))
    return Verdict(Outcome.LITIGE, None, scores, held_back=share(played.taker, counts))
