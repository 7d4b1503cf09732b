"""What the players and the dealer can do. Players count from 0, left of the button."""

from dataclasses import dataclass
from typing import TypeAlias

from sparring_golden.poker.cards import Card
from sparring_golden.poker.chips import Chips


@dataclass(frozen=True, slots=True)
class Fold:
    player: int


@dataclass(frozen=True, slots=True)
class CheckOrCall:
    player: int


@dataclass(frozen=True, slots=True)
class RaiseTo:
    """A bet or a raise; `amount` is the player's total for the street."""

    player: int
    amount: Chips


@dataclass(frozen=True, slots=True)
class Show:
    """Turn cards over: those dealt, unless `cards` names them. "??" keeps one face down."""

    player: int
    cards: tuple[Card, ...] | None = None


@dataclass(frozen=True, slots=True)
class Muck:
    player: int


@dataclass(frozen=True, slots=True)
class DealHole:
    player: int
    cards: tuple[Card, ...]


@dataclass(frozen=True, slots=True)
class DealBoard:
    cards: tuple[Card, ...]


Move: TypeAlias = Fold | CheckOrCall | RaiseTo
Action: TypeAlias = Move | Show | Muck | DealHole | DealBoard


class IllegalActionError(Exception):
    """An action was refused under `rule`, such as "POKER-RAISE"; the hand is as it was."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule = rule
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason} ({self.rule})"


def player_name(player: int) -> str:
    return f"p{player + 1}"
