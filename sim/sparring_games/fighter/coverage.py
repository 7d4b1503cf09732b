"""The situations that random input must put `game_top` in.

Hands, shelves and the move count have no port, so their points wait for the cycle that shows
them: a count is covered by the discounted purchase after the win, not by the win.
"""

from typing import Any

from sparring_games.crosses import Crosses, Samples
from sparring_games.fighter.model import PLAYERS, FighterModel, game_inputs
from sparring_games.shop.coverage import (
    ANSWERS,
    INVALID_CODES,
    ITEM_NAMES,
    MARGINS,
    RESETS,
    Order,
    band,
)
from sparring_golden.fighter import GameState, Move, Phase, Slip

ATTACKS = ITEM_NAMES[: Move.PUNCH + 1]
BANDS = ("6 moves", "7 to 9 moves", "10 or more moves")
STAGES = ("PLAY", "the first SHOP", "the SHOP after p1's win", "the SHOP after p2's win")
DISCOUNTS = ("no discount", "5% off", "10% off", "20% off")
REVEALING_COST = 20
"""From this cost up, no two multipliers of the game give the same one."""

COUNTS = {count: str(count) for count in range(6, 17)} | {
    17: "17 to 22",
    23: "23 to 31",
    32: "32 or more",
}
"""From the lowest count of each label. Counters of 4 and 5 bits wrap at 16 and at 32."""


class _Cycle:
    """What one cycle did."""

    def __init__(self, before: FighterModel, i: Any, after: FighterModel, past: "Coverage") -> None:
        self.i, self.state, self.past = i, before.state, past
        self.inputs = inputs = game_inputs(i)
        self.resetting = bool(i.rst or i.rst_pulse)
        self.shopping = self.state.phase is Phase.SHOP
        self.started = self.shopping and after.state.phase is Phase.PLAY
        self.won = not self.shopping and after.state.phase is Phase.SHOP
        self.orders = [
            Order(
                self.shopping and valid,
                code,
                player.credit,
                self.state.multiplier(who),
                inputs.prices,
                player.stock,
            )
            for who, (player, valid, code) in enumerate(
                zip(self.state.players, inputs.buy_valid, inputs.buy_code, strict=True)
            )
        ]
        self.sold = [order.success and not i.rst for order in self.orders]
        self.revealing = [
            self.sold[who] and self.orders[who].cost >= REVEALING_COST for who in (0, 1)
        ]
        self.discounts = [3 - band(order.multiplier, 90, 95, 100) for order in self.orders]
        self.mover, self.rival = self.state.players[i.turn], self.state.players[1 - i.turn]
        self.moving = bool(i.play_valid) and not self.shopping
        self.item = min(i.play_action, len(Move) - 1)
        self.tried = self.moving and i.play_action < len(Move)
        self.used = self.tried and self.mover.hand[self.item] > 0
        self.attacked = self.used and i.play_action <= Move.PUNCH
        self.landed = self.attacked and after.slip is not Slip.WRONG_DISTANCE
        self.moves = 0 if self.started else min(past.moves + self.used, max(COUNTS))
        """Used up in this round or the one just won."""


_PLAN: Crosses[_Cycle] = Crosses()


@_PLAN.cross("SHOP-COST", "{} buys {} with {}", PLAYERS, ITEM_NAMES, DISCOUNTS)
def _purchases(cycle: _Cycle) -> Samples:
    return [
        (cycle.revealing[who], who, cycle.orders[who].code, cycle.discounts[who]) for who in (0, 1)
    ]


@_PLAN.cross("SHOP-COST", "{} has {}, with {}", PLAYERS, MARGINS, DISCOUNTS)
def _margins(cycle: _Cycle) -> Samples:
    return [
        (o.on_the_margin, who, o.too_dear, cycle.discounts[who])
        for who, o in enumerate(cycle.orders)
    ]


@_PLAN.cross("SHOP-FLAGS", "{} asks for {}: {}", PLAYERS, ITEM_NAMES, ANSWERS)
def _flags(cycle: _Cycle) -> Samples:
    return [
        (o.names_item, who, o.code, o.too_dear + 2 * o.sold_out)
        for who, o in enumerate(cycle.orders)
    ]


@_PLAN.cross("SHOP-FLAGS", "{} asks for code {}", PLAYERS, INVALID_CODES)
def _invalid_purchases(cycle: _Cycle) -> Samples:
    return [(order.valid, who, order.code) for who, order in enumerate(cycle.orders)]


@_PLAN.cross("SHOP-SALE", "{} buys the last {}", PLAYERS, ITEM_NAMES)
def _last_of_a_shelf(cycle: _Cycle) -> Samples:
    return [(cycle.sold[who] and o.left == 1, who, o.code) for who, o in enumerate(cycle.orders)]


@_PLAN.cross("SHOP-RESET", "{} buys during a {} from a shelf that was empty", PLAYERS, RESETS)
def _refills(cycle: _Cycle) -> Samples:
    return [
        (
            cycle.resetting and order.success and cycle.past.empty[who][order.item],
            who,
            cycle.i.rst_pulse,
        )
        for who, order in enumerate(cycle.orders)
    ]


@_PLAN.cross(
    "GAME-RESET",
    "{} in {}, {} start_round, {} a purchase",
    RESETS,
    STAGES,
    ("without", "with"),
    ("without", "with"),
)
def _resets(cycle: _Cycle) -> Samples:
    i = cycle.i
    return [
        (
            cycle.resetting,
            i.rst_pulse,
            cycle.past.stage,
            i.start_round,
            i.buy_valid_p1 | i.buy_valid_p2,
        )
    ]


@_PLAN.cross("GAME-BUY", "p1 buys {} while p2 buys {}", ITEM_NAMES, ITEM_NAMES)
def _simultaneous_purchases(cycle: _Cycle) -> Samples:
    return [(all(cycle.sold), *cycle.inputs.buy_code)]


@_PLAN.cross("GAME-BUY", "{} buys on consecutive clocks, at {} prices", PLAYERS, ("steady", "new"))
def _consecutive_purchases(cycle: _Cycle) -> Samples:
    changed = cycle.inputs.prices != cycle.past.prices
    return [
        (cycle.sold[who] and cycle.past.sold[who] and not cycle.resetting, who, changed)
        for who in (0, 1)
    ]


@_PLAN.cross("GAME-PHASE", "{} asks for code {} in PLAY", PLAYERS, "01234567")
def _buying_in_play(cycle: _Cycle) -> Samples:
    inputs = cycle.inputs
    return [
        (inputs.buy_valid[who] and not cycle.shopping, who, inputs.buy_code[who]) for who in (0, 1)
    ]


@_PLAN.cross("GAME-PHASE", "{} tries {} in SHOP", PLAYERS, ITEM_NAMES)
def _playing_in_shop(cycle: _Cycle) -> Samples:
    return [(cycle.i.play_valid and cycle.shopping, cycle.i.turn, cycle.i.play_action)]


@_PLAN.cross("GAME-START", "{} buys with {} as the round starts", PLAYERS, DISCOUNTS)
def _last_purchases(cycle: _Cycle) -> Samples:
    return [(cycle.revealing[who] and cycle.started, who, cycle.discounts[who]) for who in (0, 1)]


@_PLAN.cross(
    "GAME-START", "start_round in PLAY, with {}", ("no move", "a move", "the winning move")
)
def _starting_in_play(cycle: _Cycle) -> Samples:
    return [(cycle.i.start_round and not cycle.shopping, cycle.used + cycle.won)]


@_PLAN.cross("GAME-TURN", "{} moves, then {}", PLAYERS, PLAYERS)
def _turns(cycle: _Cycle) -> Samples:
    return [(cycle.past.used and cycle.used, cycle.past.turn, cycle.i.turn)]


@_PLAN.cross("GAME-SPEND", "{} tries {} holding {}", PLAYERS, ITEM_NAMES, "012345")
def _hands(cycle: _Cycle) -> Samples:
    return [(cycle.tried, cycle.i.turn, cycle.i.play_action, cycle.mover.hand[cycle.item])]


@_PLAN.cross("GAME-SPEND", "{} plays code {}", PLAYERS, INVALID_CODES)
def _invalid_moves(cycle: _Cycle) -> Samples:
    return [(cycle.moving, cycle.i.turn, cycle.i.play_action)]


@_PLAN.cross(
    "GAME-WALK", "{} plays {} at position {}", PLAYERS, (None, None, *ITEM_NAMES[2:]), "012"
)
def _steps(cycle: _Cycle) -> Samples:
    return [(cycle.used, cycle.i.turn, cycle.i.play_action, cycle.mover.position)]


@_PLAN.cross("GAME-HIT", "{} plays {} at positions {} and {}", PLAYERS, ATTACKS, "012", "012")
def _attacks(cycle: _Cycle) -> Samples:
    p1, p2 = cycle.state.players
    return [(cycle.attacked, cycle.i.turn, cycle.i.play_action, p1.position, p2.position)]


@_PLAN.cross("GAME-HIT", "{} lands a {} with health {} against {}", PLAYERS, ATTACKS, "123", "123")
def _hits(cycle: _Cycle) -> Samples:
    return [
        (
            cycle.landed,
            cycle.i.turn,
            cycle.i.play_action,
            cycle.mover.health - 1,
            cycle.rival.health - 1,
        )
    ]


@_PLAN.cross("GAME-WIN", "{} wins by a {} in {}", PLAYERS, ATTACKS, BANDS)
def _wins(cycle: _Cycle) -> Samples:
    return [(cycle.won, cycle.i.turn, cycle.i.play_action, band(cycle.moves, 7, 10))]


@_PLAN.cross("GAME-WIN", "{} lacks a {} lost to a {}", PLAYERS, ITEM_NAMES, ("reset", "win"))
def _forfeits(cycle: _Cycle) -> Samples:
    lost = cycle.tried and not cycle.used and cycle.past.forfeited[cycle.i.turn][cycle.item]
    return [(lost, cycle.i.turn, cycle.i.play_action, cycle.past.wins > 0)]


@_PLAN.cross("GAME-COUNT", "{} buys after winning in {} moves", PLAYERS, tuple(COUNTS.values()))
def _counts(cycle: _Cycle) -> Samples:
    count = band(cycle.moves, *list(COUNTS)[1:])
    return [(cycle.revealing[who] and cycle.discounts[who] > 0, who, count) for who in (0, 1)]


@_PLAN.cross("GAME-DISCOUNT", "{} pays in full after losing in {}", PLAYERS, BANDS)
def _losers(cycle: _Cycle) -> Samples:
    moves = band(cycle.moves, 7, 10)
    return [(cycle.revealing[who] and cycle.discounts[1 - who] > 0, who, moves) for who in (0, 1)]


@_PLAN.cross("GAME-DISCOUNT", "{} buys after winning round {} of a match", PLAYERS, (None, *"123"))
def _rounds(cycle: _Cycle) -> Samples:
    return [
        (cycle.revealing[who] and cycle.discounts[who] > 0, who, cycle.past.wins) for who in (0, 1)
    ]


@_PLAN.cross("GAME-STOCK", "{} finds no {} in stock just after a win", PLAYERS, ITEM_NAMES)
def _empty_shelves(cycle: _Cycle) -> Samples:
    return [
        (order.sold_out and cycle.past.won, who, order.code)
        for who, order in enumerate(cycle.orders)
    ]


POINTS = _PLAN.points


class Coverage:
    """Keeps what the points must know of the cycles before."""

    points = tuple(POINTS)

    def __init__(self) -> None:
        self.moves = self.turn = 0
        self.wins = 0
        """Since the last reset."""
        self.used = self.won = False
        self.sold = (False, False)
        self.prices: tuple[int, ...] = (0,) * len(Move)
        self._remember(GameState())
        self.forfeited = self.held
        """By player and move: whether it was in hand at the last win or reset."""

    def sample(self, before: FighterModel, i: Any, after: FighterModel) -> dict[str, bool]:
        cycle = _Cycle(before, i, after, self)
        reached = _PLAN.reached(cycle)
        if cycle.won or cycle.resetting:
            self.forfeited = self.held if cycle.resetting else _left_in_hand(cycle)
        self.wins = 0 if cycle.resetting else min(self.wins + cycle.won, 4)
        self.moves, self.turn, self.used, self.won = cycle.moves, i.turn, cycle.used, cycle.won
        self.sold, self.prices = (cycle.sold[0], cycle.sold[1]), cycle.inputs.prices
        self._remember(after.state)
        return reached

    def _remember(self, state: GameState) -> None:
        self.stage = int(state.phase) + (0 if state.winner is None else state.winner + 1)
        self.held = tuple(tuple(count > 0 for count in player.hand) for player in state.players)
        self.empty = tuple(tuple(count == 0 for count in player.stock) for player in state.players)


def _left_in_hand(cycle: _Cycle) -> tuple[tuple[bool, ...], ...]:
    return tuple(
        tuple(
            count > (who == cycle.i.turn and move == cycle.item)
            for move, count in enumerate(player.hand)
        )
        for who, player in enumerate(cycle.state.players)
    )
