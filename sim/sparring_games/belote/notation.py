"""Moves as scenarios spell them: "A takes 81-81", "deal seed 7", "B1 plays JH"."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sparring_golden.belote import (
    Card,
    DealDeck,
    DealSeed,
    Declare,
    Move,
    Pass,
    PlayCard,
    Round,
    Seat,
    Suit,
    Take,
    Team,
)
from sparring_sim.scenarios.fields import choice, text, whole, words
from sparring_sim.support.errors import InputError, quoted, unknown

MOST_POINTS = 1_000_000_000

read_points = whole(0, MOST_POINTS)
read_target = whole(1, MOST_POINTS)
read_seed = whole(0, 2**64 - 1)
read_team = choice({team.value: team for team in Team})
read_seat = choice({seat.value: seat for seat in Seat})
read_suit = choice({suit.value: suit for suit in Suit})

# People paste en dashes and minus signs from formatted text.
_BETWEEN_POINTS = r"[-\u2010-\u2014\u2212,;]"


@contextmanager
def as_bad_input() -> Iterator[None]:
    """Report the golden model's complaint about an impossible value as the user's mistake."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def read_pair(spelled: str) -> tuple[int, int]:
    """Team A's points and team B's, as "81-81" or "81,81"."""
    halves = re.split(_BETWEEN_POINTS, spelled)
    if len(halves) != 2:
        raise InputError(f"{quoted(spelled)} is not two numbers, A's and B's, such as 100-62")
    if re.fullmatch(r"[1-9]\d{0,2},0\d\d", spelled.strip()):
        whole_number = spelled.strip().replace(",", "")
        raise InputError(f"{quoted(spelled)} looks like one number; write {whole_number}-0 for A")
    return read_points(halves[0]), read_points(halves[1])


def write_pair(points: tuple[int, int]) -> str:
    return f"{points[0]}-{points[1]}"


def read_cards(value: object) -> tuple[Card, ...]:
    """Cards with spaces, commas or slashes between them."""
    with as_bad_input():
        return tuple(map(Card.named, re.findall(r"[^\s,/]+", text(value))))


def read_card(value: object) -> Card:
    with as_bad_input():
        return Card.named(text(value))


def write_cards(cards: tuple[Card, ...]) -> str:
    return " ".join(map(str, cards))


_EXTRAS: dict[str, Callable[[str], Any]] = {
    "belote": read_team,
    "capot": read_team,
    "declarations": read_pair,
}


def _read_round(taker: str, rest: str) -> Round:
    closed_up = re.sub(rf" ?({_BETWEEN_POINTS}) ?(?=\d)", r"\1", rest)
    points, *tokens = re.sub(r",(?!\d)", " ", closed_up).split()
    extras: dict[str, Any] = {}
    for name, value in zip(tokens[::2], [*tokens[1::2], ""], strict=False):
        if name not in _EXTRAS:
            raise unknown("part of a round", name, _EXTRAS)
        if name in extras or not value:
            raise InputError(f"give '{name}' once, with its value after it")
        extras[name] = _EXTRAS[name](value)
    return Round(read_team(taker), read_pair(points), **extras)


_FORMS: dict[str, Callable[..., Move]] = {
    r"([ab]) takes?,? (\d.*)": _read_round,
    r"([ab]) declares? (\S+)": lambda team, points: Declare(read_team(team), read_points(points)),
    r"deal seed (\S+)": lambda seed: DealSeed(read_seed(seed)),
    r"deal (.+)": lambda cards: DealDeck(read_cards(cards)),
    r"(\S+) pass(?:es)?": lambda seat: Pass(read_seat(seat)),
    r"(\w\w) takes? (\S+)": lambda seat, suit: Take(read_seat(seat), read_suit(suit)),
    r"(\S+) plays? (\S+)": lambda seat, card: PlayCard(read_seat(seat), read_card(card)),
}
_EXAMPLES = (
    "'A takes 100-62', 'deal seed 7', 'A1 passes', 'B1 takes hearts', 'A1 plays JH' "
    "or 'B declares 20'"
)


def read_move(spelled: str) -> Move:
    for form, build in _FORMS.items():
        if found := re.fullmatch(form, words(spelled)):
            with as_bad_input():
                return build(*found.groups())
    raise InputError(f"{quoted(spelled)} is not a belote action; write one like {_EXAMPLES}")


def write_extras(played: Round) -> list[str]:
    """What a round has besides its taker and trick points."""
    declared = any(played.declarations) and write_pair(played.declarations)
    extras = {"belote": played.belote, "capot": played.capot, "declarations": declared}
    return [f"{name} {value}" for name, value in extras.items() if value]


def write_move(move: Move) -> str:
    match move:
        case Round(taker, points):
            return ", ".join([f"{taker} takes {write_pair(points)}", *write_extras(move)])
        case DealDeck(deck):
            return f"deal {write_cards(deck)}"
        case DealSeed(seed):
            return f"deal seed {seed}"
        case Pass(seat):
            return f"{seat} passes"
        case Take(seat, suit):
            return f"{seat} takes {suit}"
        case PlayCard(seat, card):
            return f"{seat} plays {card}"
        case Declare(team, points):
            return f"{team} declares {points}"
