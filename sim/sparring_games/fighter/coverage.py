"""The situations that random input must put `game_top` in.

Hands, shelves and the move count have no port, so their points wait for the clock that shows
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
TELLING_COST = 20
"""From this cost up, no two multipliers of the game give the same one."""

COUNTS = {count: str(count) for count in range(6, 17)} | {
    17: "17 to 22",
    23: "23 to 31",
    32: "32 or more",
}
"""From the lowest count of each label. Counters of 4 and 5 bits wrap at 16 and at 32."""


class _Clock:
    """What one clock did."""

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
        self.formatting = [
            self.sold[who] and self.orders[who].cost >= TELLING_COST for who in (0, 1)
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


_PLAN: Crosses[_Clock] = Crosses()


@_PLAN.cross("SHOP-COST", "{} buys {} with {}", PLAYERS, ITEM_NAMES, DISCOUNTS)
def _purchases(clock: _Clock) -> Samples:
    return [
        (clock.formatting[who], who, clock.orders[who].code, clock.discounts[who]) for who in (0, 1)
    ]


@_PLAN.cross("SHOP-COST", "{} has {}, with {}", PLAYERS, MARGINS, DISCOUNTS)
def _margins(clock: _Clock) -> Samples:
    return [
        (o.on_the_margin, who, o.too_dear, clock.discounts[who])
        for who, o in enumerate(clock.orders)
    ]


@_PLAN.cross("SHOP-FLAGS", "{} asks for {}: {}", PLAYERS, ITEM_NAMES, ANSWERS)
def _flags(clock: _Clock) -> Samples:
    return [
        (o.names_item, who, o.code, o.too_dear + 2 * o.sold_out)
        for who, o in enumerate(clock.orders)
    ]


@_PLAN.cross("SHOP-FLAGS", "{} asks for code {}", PLAYERS, INVALID_CODES)
def _invalid_purchases(clock: _Clock) -> Samples:
    return [(order.valid, who, order.code) for who, order in enumerate(clock.orders)]


@_PLAN.cross("SHOP-SALE", "{} buys the last {}", PLAYERS, ITEM_NAMES)
def _last_of_a_shelf(clock: _Clock) -> Samples:
    return [(clock.sold[who] and o.left == 1, who, o.code) for who, o in enumerate(clock.orders)]


@_PLAN.cross("SHOP-RESET", "{} buys during a {} from a shelf that was empty", PLAYERS, RESETS)
def _refills(clock: _Clock) -> Samples:
    return [
        (
            clock.resetting and order.success and clock.past.empty[who][order.item],
            who,
            clock.i.rst_pulse,
        )
        for who, order in enumerate(clock.orders)
    ]


@_PLAN.cross(
    "GAME-RESET",
    "{} in {}, {} start_round, {} a purchase",
    RESETS,
    STAGES,
    ("without", "with"),
    ("without", "with"),
)
def _resets(clock: _Clock) -> Samples:
    i = clock.i
    return [
        (
            clock.resetting,
            i.rst_pulse,
            clock.past.stage,
            i.start_round,
            i.buy_valid_p1 | i.buy_valid_p2,
        )
    ]


@_PLAN.cross("GAME-BUY", "p1 buys {} while p2 buys {}", ITEM_NAMES, ITEM_NAMES)
def _simultaneous_purchases(clock: _Clock) -> Samples:
    return [(all(clock.sold), *clock.inputs.buy_code)]


@_PLAN.cross("GAME-BUY", "{} buys on consecutive clocks, at {} prices", PLAYERS, ("steady", "new"))
def _consecutive_purchases(clock: _Clock) -> Samples:
    changed = clock.inputs.prices != clock.past.prices
    return [
        (clock.sold[who] and clock.past.sold[who] and not clock.resetting, who, changed)
        for who in (0, 1)
    ]


@_PLAN.cross("GAME-PHASE", "{} asks for code {} in PLAY", PLAYERS, "01234567")
def _buying_in_play(clock: _Clock) -> Samples:
    inputs = clock.inputs
    return [
        (inputs.buy_valid[who] and not clock.shopping, who, inputs.buy_code[who]) for who in (0, 1)
    ]


@_PLAN.cross("GAME-PHASE", "{} tries {} in SHOP", PLAYERS, ITEM_NAMES)
def _playing_in_shop(clock: _Clock) -> Samples:
    return [(clock.i.play_valid and clock.shopping, clock.i.turn, clock.i.play_action)]


@_PLAN.cross("GAME-START", "{} buys with {} as the round starts", PLAYERS, DISCOUNTS)
def _last_purchases(clock: _Clock) -> Samples:
    return [(clock.formatting[who] and clock.started, who, clock.discounts[who]) for who in (0, 1)]


@_PLAN.cross(
    "GAME-START", "start_round in PLAY, with {}", ("no move", "a move", "the winning move")
)
def _starting_in_play(clock: _Clock) -> Samples:
    return [(clock.i.start_round and not clock.shopping, clock.used + clock.won)]


@_PLAN.cross("GAME-TURN", "{} moves, then {}", PLAYERS, PLAYERS)
def _turns(clock: _Clock) -> Samples:
    return [(clock.past.used and clock.used, clock.past.turn, clock.i.turn)]


@_PLAN.cross("GAME-SPEND", "{} tries {} holding {}", PLAYERS, ITEM_NAMES, "012345")
def _hands(clock: _Clock) -> Samples:
    return [(clock.tried, clock.i.turn, clock.i.play_action, clock.mover.hand[clock.item])]


@_PLAN.cross("GAME-SPEND", "{} plays code {}", PLAYERS, INVALID_CODES)
def _invalid_moves(clock: _Clock) -> Samples:
    return [(clock.moving, clock.i.turn, clock.i.play_action)]


@_PLAN.cross(
    "GAME-WALK", "{} plays {} at position {}", PLAYERS, (None, None, *ITEM_NAMES[2:]), "012"
)
def _steps(clock: _Clock) -> Samples:
    return [(clock.used, clock.i.turn, clock.i.play_action, clock.mover.position)]


@_PLAN.cross("GAME-HIT", "{} plays {} at positions {} and {}", PLAYERS, ATTACKS, "012", "012")
def _attacks(clock: _Clock) -> Samples:
    p1, p2 = clock.state.players
    return [(clock.attacked, clock.i.turn, clock.i.play_action, p1.position, p2.position)]


@_PLAN.cross("GAME-HIT", "{} lands a {} with health {} against {}", PLAYERS, ATTACKS, "123", "123")
def _hits(clock: _Clock) -> Samples:
    return [
        (
            clock.landed,
            clock.i.turn,
            clock.i.play_action,
            clock.mover.health - 1,
            clock.rival.health - 1,
        )
    ]


@_PLAN.cross("GAME-WIN", "{} wins by a {} in {}", PLAYERS, ATTACKS, BANDS)
def _wins(clock: _Clock) -> Samples:
    return [(clock.won, clock.i.turn, clock.i.play_action, band(clock.moves, 7, 10))]


@_PLAN.cross("GAME-WIN", "{} lacks a {} lost to a {}", PLAYERS, ITEM_NAMES, ("reset", "win"))
def _forfeits(clock: _Clock) -> Samples:
    lost = clock.tried and not clock.used and clock.past.forfeited[clock.i.turn][clock.item]
    return [(lost, clock.i.turn, clock.i.play_action, clock.past.wins > 0)]


@_PLAN.cross("GAME-COUNT", "{} buys after winning in {} moves", PLAYERS, tuple(COUNTS.values()))
def _counts(clock: _Clock) -> Samples:
    count = band(clock.moves, *list(COUNTS)[1:])
    return [(clock.formatting[who] and clock.discounts[who] > 0, who, count) for who in (0, 1)]


@_PLAN.cross("GAME-DISCOUNT", "{} pays in full after losing in {}", PLAYERS, BANDS)
def _losers(clock: _Clock) -> Samples:
    moves = band(clock.moves, 7, 10)
    return [(clock.formatting[who] and clock.discounts[1 - who] > 0, who, moves) for who in (0, 1)]


@_PLAN.cross("GAME-DISCOUNT", "{} buys after winning round {} of a match", PLAYERS, (None, *"123"))
def _rounds(clock: _Clock) -> Samples:
    return [
        (clock.formatting[who] and clock.discounts[who] > 0, who, clock.past.wins) for who in (0, 1)
    ]


@_PLAN.cross("GAME-STOCK", "{} finds no {} in stock just after a win", PLAYERS, ITEM_NAMES)
def _empty_shelves(clock: _Clock) -> Samples:
    return [
        (order.sold_out and clock.past.won, who, order.code)
        for who, order in enumerate(clock.orders)
    ]


POINTS = _PLAN.points


class Coverage:
    """Keeps what the points must know of the clocks before."""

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
        clock = _Clock(before, i, after, self)
        reached = _PLAN.reached(clock)
        if clock.won or clock.resetting:
            self.forfeited = self.held if clock.resetting else _left_in_hand(clock)
        self.wins = 0 if clock.resetting else min(self.wins + clock.won, 4)
        self.moves, self.turn, self.used, self.won = clock.moves, i.turn, clock.used, clock.won
        self.sold, self.prices = (clock.sold[0], clock.sold[1]), clock.inputs.prices
        self._remember(after.state)
        return reached

    def _remember(self, state: GameState) -> None:
        self.stage = int(state.phase) + (0 if state.winner is None else state.winner + 1)
        self.held = tuple(tuple(count > 0 for count in player.hand) for player in state.players)
        self.empty = tuple(tuple(count == 0 for count in player.stock) for player in state.players)


def _left_in_hand(clock: _Clock) -> tuple[tuple[bool, ...], ...]:
    return tuple(
        tuple(
            count > (who == clock.i.turn and move == clock.item)
            for move, count in enumerate(player.hand)
        )
        for who, player in enumerate(clock.state.players)
    )
