"""What a poker scenario may expect, and its value in an observation."""

from collections.abc import Iterable
from decimal import Decimal

from sparring_games.poker.amounts import read_amount, read_signed, read_stack
from sparring_games.poker.model import Observation
from sparring_games.poker.notation import read_player
from sparring_golden.poker import Category, Phase
from sparring_golden.poker.actions import player_name
from sparring_golden.poker.chips import format_chips
from sparring_sim.scenarios.fields import Field, Reader, choice, flag, list_of, show_plainly, words

RULES = {
    "POKER-VALID": "An illegal action is refused with its reason and changes nothing",
    "POKER-TURN": "The turn lands on a player who can act; heads-up the button is the small blind",
    "POKER-ROUND": "A round ends when all who can act have answered the last aggressor",
    "POKER-RAISE": "The least raise is the last full bet or raise; all-in for less is allowed",
    "POKER-REOPEN": "A player who has acted raises again only when facing a full raise more",
    "POKER-LAYER": "Each all-in level closes a pot; folded chips stay and open none",
    "POKER-RETURN": "What nobody called goes back",
    "POKER-AWARD": "Each pot goes to its best eligible hand; odd chips go left of the button",
    "POKER-RANK": "A hand is the best five cards of seven",
}

NONE = "none"


def show(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(show, value))}]"
    return format_chips(value) if isinstance(value, Decimal) else show_plainly(value)


def _or_none(read: Reader[object]) -> Field:
    return Field(lambda value: NONE if _is_none(value) else read(value), show)


def _is_none(value: object) -> bool:
    return isinstance(value, str) and words(value) == NONE


def _one_of(spellings: Iterable[object]) -> Reader[str]:
    return choice({str(spelling): str(spelling) for spelling in spellings})


def _group(players: Iterable[int]) -> str:
    return " ".join(map(player_name, sorted(players))) or NONE


def _read_group(value: object) -> str:
    """Players as "p1 p3" or ["p1", "p3"], in any order."""
    if _is_none(value):
        return NONE
    listed = value.replace(",", " ").split() if isinstance(value, str) else value
    return _group(list_of(read_player)(listed))


FIELDS = {
    "refused": Field(flag, unless_stated=False),
    "rule": _or_none(_one_of(RULES)),
    "phase": Field(_one_of(Phase)),
    "street": Field(_one_of(("preflop", "flop", "turn", "river"))),
    "in_hand": Field(_read_group),
    "to_act": _or_none(lambda value: player_name(read_player(value))),
    "to_call": _or_none(read_amount),
    "min_raise_to": _or_none(read_amount),
    "max_raise_to": _or_none(read_stack),
    "stacks": Field(list_of(read_stack), show),
    "bets": Field(list_of(read_amount), show),
    "returned": Field(list_of(read_amount), show),
    "gains": Field(list_of(read_signed), show),
    "pots": Field(list_of(read_amount), show),
    "eligible": Field(list_of(_read_group)),
    "winners": Field(list_of(_read_group)),
    "winning_hands": Field(list_of(_one_of((*Category, NONE)))),
    "finishing_stacks": _or_none(list_of(read_stack)),
}


def view(observation: Observation) -> dict[str, object]:
    state = observation.state
    legal = state.legal_actions
    return {
        "refused": observation.rule is not None,
        "rule": observation.rule or NONE,
        "phase": str(state.phase),
        "street": state.street,
        "in_hand": _group(state.in_hand),
        "to_act": player_name(legal.player) if legal else NONE,
        "to_call": legal.to_call if legal else NONE,
        "min_raise_to": (legal and legal.min_raise_to) or NONE,
        "max_raise_to": (legal and legal.max_raise_to) or NONE,
        "stacks": state.stacks,
        "bets": state.bets,
        "returned": state.returned,
        "gains": state.gains,
        "pots": tuple(pot.amount for pot in state.pots),
        "eligible": tuple(_group(pot.eligible) for pot in state.pots),
        "winners": tuple(_group(award.winners) for award in state.awards),
        "winning_hands": tuple(str(a.rank.category) if a.rank else NONE for a in state.awards),
        "finishing_stacks": state.finishing_stacks or NONE,
    }
