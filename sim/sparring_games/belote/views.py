"""What a scenario may expect of an observation, and how a trace shows one."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from sparring_games.belote.model import Observation
from sparring_games.belote.notation import (
    read_card,
    read_cards,
    read_pair,
    read_points,
    write_cards,
    write_pair,
)
from sparring_golden.belote import (
    DECK,
    Card,
    Deal,
    Entry,
    Obligation,
    Outcome,
    Phase,
    PlayCard,
    RoundKind,
    Seat,
    Suit,
    Team,
)
from sparring_sim.scenarios.fields import Field, choice, flag, list_of, words

NONE = "none"


def _one_of(members: Iterable[StrEnum]) -> Field:
    return Field(choice({word: word for word in [*map(str, members), NONE]}))


def _says_none(value: object) -> bool:
    return isinstance(value, str) and words(value) == NONE


def _as_hand(cards: Iterable[Card]) -> str:
    """Cards in one order, so that two hands compare as sets."""
    return write_cards(tuple(sorted(cards, key=DECK.index))) or NONE


def _read_hand(value: object) -> str:
    spelled = " ".join(map(str, value)) if isinstance(value, list) else value
    return NONE if _says_none(spelled) else _as_hand(read_cards(spelled))


def _read_pair(value: object) -> object:
    if isinstance(value, str):
        return NONE if _says_none(value) else read_pair(value)
    return list_of(read_points, length=2)(value)


_PAIR, _HAND, _TEAM, _SEAT = Field(_read_pair), Field(_read_hand), _one_of(Team), _one_of(Seat)
_HAND_FIELDS = {f"hand_{seat.lower()}": seat for seat in Seat}

FIELDS = {
    "refused": Field(flag, unless_stated=False),
    "obligation": _one_of(Obligation),
    "totals": _PAIR,
    "reserve": Field(read_points),
    "winner": _TEAM,
    "next": _one_of(RoundKind),
    "kind": _one_of(RoundKind),
    "outcome": _one_of(Outcome),
    "round_winner": _TEAM,
    "counted": _PAIR,
    "points": _PAIR,
    "belote": _TEAM,
    "dealer": _SEAT,
    "phase": _one_of(Phase),
    "turn": _SEAT,
    "turned": Field(lambda value: NONE if _says_none(value) else str(read_card(value))),
    "trump": _one_of(Suit),
    "trick_winner": _SEAT,
    "legal": _HAND,
    **dict.fromkeys(_HAND_FIELDS, _HAND),
}


def view(seen: Observation) -> dict[str, object]:
    """Each field's value; "none" for what does not exist, such as the trump between deals."""
    values = {
        "refused": seen.broken is not None,
        "obligation": seen.broken,
        "totals": seen.standing.totals,
        "reserve": seen.standing.reserve,
        "winner": seen.standing.winner,
        "next": seen.standing.next_round,
        "dealer": seen.dealer,
        **(_deal_view(seen.deal) if seen.deal else {}),
        **(_entry_view(seen.entry) if seen.entry else {}),
    }
    return {name: _plain(values.get(name)) for name in FIELDS}


def _plain(value: object) -> object:
    if value is None:
        return NONE
    return str(value) if isinstance(value, StrEnum | Card) else value


def _entry_view(entry: Entry) -> dict[str, Any]:
    return {
        "kind": entry.kind,
        "outcome": entry.outcome,
        "round_winner": entry.winner,
        "counted": entry.counted,
        "points": entry.entered.points,
        "belote": entry.entered.belote,
    }


def _deal_view(deal: Deal) -> dict[str, Any]:
    return {
        "points": deal.points,
        "belote": deal.belote,
        "phase": deal.phase,
        "turn": deal.turn,
        "turned": deal.turned,
        "trump": deal.contract.suit if deal.contract else None,
        "trick_winner": deal.tricks[-1].winner if deal.tricks else None,
        "legal": _as_hand(move.card for move in deal.legal_moves() if isinstance(move, PlayCard)),
        **{name: _as_hand(deal.hand(seat)) for name, seat in _HAND_FIELDS.items()},
    }


def trace_row(seen: Observation) -> dict[str, str]:
    standing = seen.standing
    return {
        "result": _result(seen),
        "totals": write_pair(standing.totals),
        "reserve": str(standing.reserve),
        "next": _what_is_next(seen),
    }


def _result(seen: Observation) -> str:
    if seen.broken:
        return f"refused: {seen.broken}"
    if entry := seen.entry:
        return f"{entry.outcome}, counted {write_pair(entry.counted)}"
    if not (deal := seen.deal):
        return ""
    if deal.trick:
        return write_cards(tuple(play.card for play in deal.trick))
    if deal.tricks:
        won = deal.tricks[-1]
        return f"{write_cards(won.cards)}: {won.points} to {won.winner}"
    return f"trump {deal.contract.suit}" if deal.contract else f"{deal.phase}, {deal.turned} turned"


def _what_is_next(seen: Observation) -> str:
    if seen.deal and (turn := seen.deal.turn):
        return f"{turn} with {_as_hand(seen.deal.hand(turn))}"
    standing = seen.standing
    return f"{standing.winner} has won" if standing.winner else f"{standing.next_round} round"
