"""Actions as PHH writes them; scenarios use the same words."""

from functools import lru_cache

from sparring_games.poker.amounts import read_amount
from sparring_golden.poker import (
    Action,
    CheckOrCall,
    DealBoard,
    DealHole,
    Fold,
    Muck,
    RaiseTo,
    Show,
    parse_cards,
)
from sparring_golden.poker.actions import player_name
from sparring_golden.poker.cards import Card
from sparring_golden.poker.chips import format_chips
from sparring_golden.poker.stakes import MOST_PLAYERS
from sparring_sim.support.errors import InputError, quoted

_PLAYERS = {player_name(player): player for player in range(MOST_PLAYERS)}
_FORMS = "'pN f', 'pN cc', 'pN cbr AMOUNT', 'pN sm [CARDS or -]', 'd dh pN CARDS' or 'd db CARDS'"


@lru_cache(maxsize=4096)
def read_action(text: str) -> Action | None:
    """None for an empty action, which does nothing."""
    match text.partition("#")[0].lower().split():
        case ["d", "dh", player, *cards] if cards:
            return DealHole(read_player(player), _read_cards(cards))
        case ["d", "db", *cards] if cards:
            return DealBoard(_read_cards(cards))
        case [player, "f"]:
            return Fold(read_player(player))
        case [player, "cc"]:
            return CheckOrCall(read_player(player))
        case [player, "cbr", amount]:
            return RaiseTo(read_player(player), read_amount(amount))
        case [player, "sm"]:
            return Muck(read_player(player))
        case [player, "sm", *cards]:
            return Show(read_player(player), None if cards == ["-"] else _read_cards(cards))
        case []:
            return None
    raise InputError(f"{quoted(text)} is not a hold'em action; write {_FORMS}")


def write_action(action: Action | None) -> str:
    match action:
        case DealHole(player, cards):
            return f"d dh {player_name(player)} {''.join(cards)}"
        case DealBoard(cards):
            return f"d db {''.join(cards)}"
        case Fold(player):
            return f"{player_name(player)} f"
        case CheckOrCall(player):
            return f"{player_name(player)} cc"
        case RaiseTo(player, amount):
            return f"{player_name(player)} cbr {format_chips(amount)}"
        case Muck(player):
            return f"{player_name(player)} sm"
        case Show(player, shown):
            return f"{player_name(player)} sm {'-' if shown is None else ''.join(shown)}"
    return ""


def read_player(value: object) -> int:
    player = _PLAYERS.get(value.strip().lower()) if isinstance(value, str) else None
    if player is None:
        raise InputError(f"{quoted(value)} is not a player; write p1 to p{MOST_PLAYERS}")
    return player


def _read_cards(words: list[str]) -> tuple[Card, ...]:
    try:
        return parse_cards("".join(words))
    except ValueError as error:
        raise InputError(str(error)) from None
