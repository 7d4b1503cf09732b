"""A game's running score: the reserve, the extra rounds and the end."""

from dataclasses import dataclass, replace
from enum import StrEnum

from sparring_golden.belote.errors import IllegalMoveError, Obligation
from sparring_golden.belote.rounds import Outcome, Round, Verdict, verdict_of
from sparring_golden.belote.teams import Points, Team, checked_points, leader, only, plus

DEFAULT_TARGET = 1000


class RoundKind(StrEnum):
    NORMAL = "normal"
    RESOLUTION = "resolution"
    TIE_BREAK = "tie-break"


@dataclass(frozen=True)
class Standing:
    """Where a game stands between two rounds."""

    target: int
    totals: Points
    reserve: int = 0
    winner: Team | None = None

    @property
    def next_round(self) -> RoundKind | None:
        """None once the game is over."""
        if self.winner:
            return None
        if max(self.totals) + self.reserve < self.target:
            return RoundKind.NORMAL
        return RoundKind.RESOLUTION if self.reserve else RoundKind.TIE_BREAK

    @property
    def why(self) -> str:
        """The reason for `next_round`, in words."""
        best, target = max(self.totals), f"the target of {self.target}"
        match self.next_round:
            case RoundKind.NORMAL if self.reserve:
                return f"nobody reaches {target}, even with the {self.reserve} in reserve"
            case RoundKind.NORMAL:
                return f"nobody has reached {target}"
            case RoundKind.RESOLUTION:
                return f"{best} plus the {self.reserve} in reserve reaches {target}"
            case RoundKind.TIE_BREAK:
                return f"both teams have {best}, which reaches {target}"
        if leader(self.totals):
            return f"{self.winner} leads and has reached {target}"
        return f"{self.winner} won the tie-break"


@dataclass(frozen=True)
class Entry:
    """One line of a game's history."""

    kind: RoundKind
    entered: Round
    outcome: Outcome
    winner: Team | None
    """Of the round; None if it was level."""
    counted: Points
    """What was added to the totals, `reserve_won` included."""
    reserve_won: int
    after: Standing


class Scorer:
    """Keeps the score of one game."""

    def __init__(self, target: int = DEFAULT_TARGET, start: Points = (0, 0)) -> None:
        if type(target) is not int or target < 1:
            raise ValueError(f"the target must be a whole number from 1 up, unlike {target!r}")
        self._standing = _standing(target, checked_points("starting totals", start), reserve=0)
        self._history: list[Entry] = []

    @property
    def standing(self) -> Standing:
        return self._standing

    @property
    def history(self) -> tuple[Entry, ...]:
        return tuple(self._history)

    def record(self, played: Round) -> Entry:
        """Score the next round. After the game's end this raises IllegalMoveError."""
        before = self._standing
        kind = next_round_or_refuse(before)
        verdict = verdict_of(played)
        reserve_won = before.reserve if verdict.winner else 0
        counted, after = _settle(before, kind, verdict, reserve_won)
        entry = Entry(kind, played, verdict.outcome, verdict.winner, counted, reserve_won, after)
        self._standing = after
        self._history.append(entry)
        return entry


def next_round_or_refuse(standing: Standing) -> RoundKind:
    if kind := standing.next_round:
        return kind
    a, b = standing.totals
    message = f"the game is already over at {a}-{b}: {standing.why}"
    raise IllegalMoveError(Obligation.STOP_AT_THE_END, message)


def _settle(
    before: Standing, kind: RoundKind, verdict: Verdict, reserve_won: int
) -> tuple[Points, Standing]:
    if kind is RoundKind.TIE_BREAK:
        return (0, 0), replace(before, winner=verdict.winner)
    counted, reserve = only(verdict.winner, reserve_won), before.reserve - reserve_won
    if kind is RoundKind.NORMAL:
        counted, reserve = plus(counted, verdict.scores), reserve + verdict.held_back
    return counted, _standing(before.target, plus(before.totals, counted), reserve)


def _standing(target: int, totals: Points, reserve: int) -> Standing:
    """BELOTE-END. Equal totals have no leader, so they end nothing."""
    may_end = max(totals) >= target and not reserve
    return Standing(target, totals, reserve, leader(totals) if may_end else None)
