"""The two teams, their four seats, and pairs of points."""

from enum import StrEnum

from sparring_golden.belote.errors import require_points

Points = tuple[int, int]
"""Team A's, then team B's."""


class Team(StrEnum):
    A = "A"
    B = "B"

    @property
    def other(self) -> "Team":
        return Team.B if self == "A" else Team.A


class Seat(StrEnum):
    """In the order of play."""

    A1 = "A1"
    B1 = "B1"
    A2 = "A2"
    B2 = "B2"

    @property
    def team(self) -> Team:
        return Team.A if self.startswith("A") else Team.B

    @property
    def next(self) -> "Seat":
        return _NEXT[self]


SEATS = tuple(Seat)
_NEXT = dict(zip(SEATS, SEATS[1:] + SEATS[:1], strict=True))


def checked_points(what: str, points: Points) -> Points:
    if len(points) != 2:
        raise ValueError(f"{what} must be a pair, A's then B's, unlike {points!r}")
    require_points(what, *points)
    return points[0], points[1]


def share(team: Team, points: Points) -> int:
    return points[0] if team == "A" else points[1]


def only(team: Team | None, amount: int) -> Points:
    """`amount` for `team`, if there is one, and nothing for the other."""
    return amount if team == "A" else 0, amount if team == "B" else 0


def plus(left: Points, right: Points) -> Points:
    return left[0] + right[0], left[1] + right[1]


def leader(points: Points) -> Team | None:
    if points[0] == points[1]:
        return None
    return Team.A if points[0] > points[1] else Team.B
