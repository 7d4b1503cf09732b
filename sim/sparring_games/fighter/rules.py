"""Which rule governs which outputs of `game_top` on which cycles, and what may be waived."""

from collections.abc import Callable
from typing import Any

from sparring_games.fighter.adapter import RULES as GAME_RULES
from sparring_games.fighter.model import FighterModel, game_inputs
from sparring_games.fighter.ports import SHOP_FLAGS
from sparring_games.shop.adapter import RULES as SHOP_RULES
from sparring_golden.fighter import Move, Phase
from sparring_golden.fighter.game import LARGEST_COUNT
from sparring_sim import Rule

_CREDITS = ("p1_credit", "p2_credit")
_SLIPS = ("err_no_inventory", "err_wrong_distance")
_HEALTHS = ("p1_health", "p2_health")
_POSITIONS = ("p1_pos", "p2_pos")
_DETAIL = 0.5
"""The weight of a rule that shows only in a corner of the second SHOP."""
_ROUND = ("phase", "winner")
_CHARGED = (*_CREDITS, *(flag for flag in SHOP_FLAGS if "invalid" not in flag))
_SOLD_OUT = (*_CREDITS, *(flag for flag in SHOP_FLAGS if "success" in flag or "stock" in flag))


def _shopping(m: FighterModel, i: Any) -> bool:
    return m.state.phase is Phase.SHOP


def _moving(m: FighterModel, i: Any) -> bool:
    return not _shopping(m, i) and bool(i.play_valid)


def _spending(m: FighterModel, i: Any) -> bool:
    return (
        _moving(m, i)
        and i.play_action < len(Move)
        and m.state.players[i.turn].hand[i.play_action] > 0
    )


def _winning(m: FighterModel, i: Any) -> bool:
    return _moving(m, i) and m.step(i).state.phase is Phase.SHOP


def _out_of_phase(m: FighterModel, i: Any) -> bool:
    return bool(i.play_valid if _shopping(m, i) else i.buy_valid_p1 or i.buy_valid_p2)


def _winner_buying(m: FighterModel, i: Any) -> bool:
    winner = m.state.winner
    return winner is not None and game_inputs(i).buy_valid[winner]


def _past_the_count(m: FighterModel, i: Any) -> bool:
    return _winner_buying(m, i) and m.state.moves_to_win == LARGEST_COUNT


def _empty_after_a_win(m: FighterModel, i: Any) -> bool:
    inputs = game_inputs(i)
    orders = zip(m.state.players, inputs.buy_valid, inputs.buy_code, strict=True)
    asked = [
        valid and code < len(Move) and player.stock[code] == 0 for player, valid, code in orders
    ]
    return m.state.winner is not None and any(asked)


def _nothing_to_play(m: FighterModel, i: Any) -> bool:
    after = m.step(i).state
    return after.phase is Phase.PLAY and not any(any(player.hand) for player in after.players)


def _rule(
    name: str, outputs: tuple[str, ...], when: Callable[[Any, Any], object], weight: float = 1
) -> tuple[str, Rule]:
    return name, Rule((GAME_RULES | SHOP_RULES)[name], outputs, when, weight=weight)


# The narrowest first: a difference is charged to the first that governs it.
RULES = dict(
    [
        _rule("GAME-RESET", (), lambda m, i: i.rst or i.rst_pulse),
        _rule("GAME-COUNT", _CHARGED, _past_the_count, _DETAIL),
        _rule("GAME-STOCK", _SOLD_OUT, _empty_after_a_win, _DETAIL),
        _rule("GAME-DISCOUNT", _CHARGED, _winner_buying),
        _rule("SHOP-FLAGS", SHOP_FLAGS, _shopping),
        _rule("GAME-BUY", _CREDITS, _shopping),
        _rule("GAME-WIN", (*_ROUND, *_HEALTHS, *_POSITIONS, *_CREDITS), _winning),
        _rule("GAME-START", _ROUND, lambda m, i: i.start_round),
        _rule("GAME-SPEND", ("err_no_inventory",), lambda m, i: not _shopping(m, i)),
        _rule("GAME-WALK", _POSITIONS, _spending),
        _rule("GAME-HIT", (*_HEALTHS, "err_wrong_distance", *_ROUND), _spending),
        _rule("GAME-TURN", (*_HEALTHS, *_POSITIONS), _moving),
        _rule("GAME-PHASE", (), _out_of_phase),
    ]
)

RULINGS = {
    "GAME-SPEND": Rule(
        "whether move codes 5 to 7 raise a flag",
        _SLIPS,
        lambda m, i: _moving(m, i) and i.play_action >= len(Move),
        clocks=2,
    ),
    "GAME-COUNT": Rule("the count after 15", when=_past_the_count, clocks=None),
    "GAME-STOCK": Rule("whether a win refills the shops", when=_empty_after_a_win, clocks=None),
    "GAME-DRAW": Rule("what follows when nobody holds a move", when=_nothing_to_play, clocks=None),
}
