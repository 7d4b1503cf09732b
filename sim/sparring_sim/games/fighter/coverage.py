"""The situations that random input must put `game_top` in.

Hands, shelves and the move count have no port, so their points wait for the clock that shows
them: a count is covered by the discounted purchase after the win, not by the win.
"""

import numpy as np

from sparring_golden.fighter.lanes import (
    FULL_SHELF,
    PLAYERS,
    PUNCH,
    WAIT,
    GameClock,
    Mask,
    Numbers,
    choose,
    of_item,
    one_hot,
)
from sparring_sim.crosses import Plan, Sample
from sparring_sim.games.shop.coverage import (
    ANSWERS,
    INVALID_CODES,
    ITEM_NAMES,
    MARGINS,
    RESETS,
    answer,
    band,
    names_item,
    on_the_margin,
)

NAMES = ("p1", "p2")
ATTACKS = ITEM_NAMES[: PUNCH + 1]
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


class History:
    """The latest clock, and what the coverage points must know of those before it."""

    def __init__(self, opening: GameClock) -> None:
        self.clock = self.previous = opening
        self.moves = np.zeros_like(opening.after.winner)
        """Used up in this round or the one just won, with no limit."""
        self.wins = np.zeros_like(self.moves)
        """Since the last reset."""
        self.forfeited = np.zeros_like(opening.after.hand)
        """What was in hand at the last win or reset."""

    def advance(self, clock: GameClock) -> None:
        self.previous, self.clock = self.clock, clock
        inputs, before, blow = clock.inputs, clock.before, clock.blow
        self.resetting: Mask = inputs.reset | inputs.pulse
        self.started: Mask = before.shopping & ~clock.after.shopping
        self.sold: Mask = clock.sale.success & ~inputs.reset
        self.moving: Mask = inputs.play & ~before.shopping
        self.move: Numbers = one_hot(inputs.move, self.moving & (inputs.turn == PLAYERS))
        self.discount = 3 - band(clock.order.multiplier, 90, 95, 100)
        self.moves = choose(self.started, 0, self.moves) + blow.used
        self.wins = choose(self.resetting, 0, self.wins) + blow.won
        in_hand = self.previous.after.hand - self.move
        self.forfeited = choose(blow.won | self.resetting, in_hand, self.forfeited)

    def of_move(self, amounts: Numbers) -> Numbers:
        """From [player, item, lane], the amount for the move being tried."""
        amount: Numbers = of_item(amounts, self.move).max(axis=0)
        return amount


def _stage(clock: GameClock) -> Numbers:
    """An index into STAGES, after the edge."""
    return clock.after.shopping + clock.after.winner


def _of_mover(clock: GameClock, amounts: Numbers) -> Numbers:
    return choose(clock.inputs.turn.view(np.bool_), amounts[1], amounts[0])


PLAN: Plan[History] = Plan()


@PLAN.cross("SHOP-COST", "{} buys {} with {}", NAMES, ITEM_NAMES, DISCOUNTS)
def _purchases(seen: History) -> Sample:
    telling = seen.sold & (seen.clock.sale.cost >= TELLING_COST)
    return telling, PLAYERS, seen.clock.inputs.code, seen.discount


@PLAN.cross("SHOP-COST", "{} has {}, with {}", NAMES, MARGINS, DISCOUNTS)
def _margins(seen: History) -> Sample:
    order, sale = seen.clock.order, seen.clock.sale
    return on_the_margin(order, sale), PLAYERS, sale.too_dear, seen.discount


@PLAN.cross("SHOP-FLAGS", "{} asks for {}: {}", NAMES, ITEM_NAMES, ANSWERS)
def _flags(seen: History) -> Sample:
    order = seen.clock.order
    return names_item(order), PLAYERS, order.code, answer(seen.clock.sale)


@PLAN.cross("SHOP-FLAGS", "{} asks for code {}", NAMES, INVALID_CODES)
def _invalid_purchases(seen: History) -> Sample:
    return seen.clock.sale.invalid, PLAYERS, seen.clock.inputs.code


@PLAN.cross("SHOP-SALE", "{} buys the last {}", NAMES, ITEM_NAMES)
def _last_of_a_shelf(seen: History) -> Sample:
    clock = seen.clock
    emptied = of_item(clock.before.stock, clock.sale.granted) == 1
    return emptied, PLAYERS, clock.inputs.code


@PLAN.cross("SHOP-RESET", "{} buys during a {} from a shelf that was empty", NAMES, RESETS)
def _refills(seen: History) -> Sample:
    clock = seen.clock
    item = one_hot(clock.inputs.code, clock.sale.success & seen.resetting)
    refilled = of_item(FULL_SHELF - seen.previous.after.stock, item) == FULL_SHELF
    return refilled, PLAYERS, clock.inputs.pulse


@PLAN.cross(
    "GAME-RESET",
    "{} in {}, {} start_round, {} a purchase",
    RESETS,
    STAGES,
    ("without", "with"),
    ("without", "with"),
)
def _resets(seen: History) -> Sample:
    inputs = seen.clock.inputs
    buying = inputs.buy[0] | inputs.buy[1]
    return seen.resetting, inputs.pulse, _stage(seen.previous), inputs.start, buying


@PLAN.cross("GAME-BUY", "p1 buys {} while p2 buys {}", ITEM_NAMES, ITEM_NAMES)
def _simultaneous_purchases(seen: History) -> Sample:
    return seen.sold[0] & seen.sold[1], *seen.clock.inputs.code


@PLAN.cross("GAME-BUY", "{} buys on consecutive clocks, at {} prices", NAMES, ("steady", "new"))
def _consecutive_purchases(seen: History) -> Sample:
    again = seen.sold & seen.previous.sale.success & ~seen.previous.inputs.reset & ~seen.resetting
    return again, PLAYERS, (seen.clock.inputs.prices != seen.previous.inputs.prices).any(axis=0)


@PLAN.cross("GAME-PHASE", "{} asks for code {} in PLAY", NAMES, "01234567")
def _buying_in_play(seen: History) -> Sample:
    inputs = seen.clock.inputs
    return inputs.buy & ~seen.clock.before.shopping, PLAYERS, inputs.code


@PLAN.cross("GAME-PHASE", "{} tries {} in SHOP", NAMES, ITEM_NAMES)
def _playing_in_shop(seen: History) -> Sample:
    inputs = seen.clock.inputs
    return inputs.play & ~seen.moving & (inputs.move <= WAIT), inputs.turn, inputs.move


@PLAN.cross("GAME-START", "{} buys with {} as the round starts", NAMES, DISCOUNTS)
def _last_purchases(seen: History) -> Sample:
    telling = seen.sold & (seen.clock.sale.cost >= TELLING_COST)
    return telling & seen.started, PLAYERS, seen.discount


@PLAN.cross("GAME-START", "start_round in PLAY, with {}", ("no move", "a move", "the winning move"))
def _starting_in_play(seen: History) -> Sample:
    clock = seen.clock
    outcome = clock.blow.used.view(np.uint8) + clock.blow.won
    return clock.inputs.start & ~clock.before.shopping, outcome


@PLAN.cross("GAME-TURN", "{} moves, then {}", NAMES, NAMES)
def _turns(seen: History) -> Sample:
    previous, clock = seen.previous, seen.clock
    return previous.blow.used & clock.blow.used, previous.inputs.turn, clock.inputs.turn


@PLAN.cross("GAME-SPEND", "{} tries {} holding {}", NAMES, ITEM_NAMES, "012345")
def _hands(seen: History) -> Sample:
    inputs, blow = seen.clock.inputs, seen.clock.blow
    return blow.used | blow.lacking, inputs.turn, inputs.move, seen.of_move(seen.clock.before.hand)


@PLAN.cross("GAME-SPEND", "{} plays code {}", NAMES, INVALID_CODES)
def _invalid_moves(seen: History) -> Sample:
    inputs = seen.clock.inputs
    return seen.moving & (inputs.move > WAIT), inputs.turn, inputs.move


@PLAN.cross("GAME-WALK", "{} plays {} at position {}", NAMES, (None, None, *ITEM_NAMES[2:]), "012")
def _steps(seen: History) -> Sample:
    clock, inputs = seen.clock, seen.clock.inputs
    return clock.blow.used, inputs.turn, inputs.move, _of_mover(clock, clock.before.position)


@PLAN.cross("GAME-HIT", "{} plays {} at positions {} and {}", NAMES, ATTACKS, "012", "012")
def _attacks(seen: History) -> Sample:
    clock, inputs = seen.clock, seen.clock.inputs
    attacked = clock.blow.used & (inputs.move <= PUNCH)
    return attacked, inputs.turn, inputs.move, *clock.before.position


@PLAN.cross("GAME-HIT", "{} lands a {} with health {} against {}", NAMES, ATTACKS, "123", "123")
def _hits(seen: History) -> Sample:
    clock, inputs, health = seen.clock, seen.clock.inputs, seen.clock.before.health - 1
    landed = clock.blow.used & (inputs.move <= PUNCH) & ~clock.blow.missed
    own, rival = _of_mover(clock, health), _of_mover(clock, health[::-1])
    return landed, inputs.turn, inputs.move, own, rival


@PLAN.cross("GAME-WIN", "{} wins by a {} in {}", NAMES, ATTACKS, BANDS)
def _wins(seen: History) -> Sample:
    inputs = seen.clock.inputs
    return seen.clock.blow.won, inputs.turn, inputs.move, band(seen.moves, 7, 10)


@PLAN.cross("GAME-WIN", "{} lacks a {} lost to a {}", NAMES, ITEM_NAMES, ("reset", "win"))
def _forfeits(seen: History) -> Sample:
    inputs = seen.clock.inputs
    lost = seen.clock.blow.lacking & (seen.of_move(seen.forfeited) > 0)
    return lost, inputs.turn, inputs.move, seen.wins > 0


@PLAN.cross("GAME-COUNT", "{} buys after winning in {} moves", NAMES, tuple(COUNTS.values()))
def _counts(seen: History) -> Sample:
    telling = seen.sold & (seen.clock.sale.cost >= TELLING_COST)
    return telling & (seen.discount > 0), PLAYERS, band(seen.moves, *list(COUNTS)[1:])


@PLAN.cross("GAME-DISCOUNT", "{} pays in full after losing in {}", NAMES, BANDS)
def _losers(seen: History) -> Sample:
    telling = seen.sold & (seen.clock.sale.cost >= TELLING_COST)
    return telling & (seen.discount[::-1] > 0), PLAYERS, band(seen.moves, 7, 10)


@PLAN.cross("GAME-DISCOUNT", "{} buys after winning round {} of a match", NAMES, (None, *"123"))
def _rounds(seen: History) -> Sample:
    telling = seen.sold & (seen.clock.sale.cost >= TELLING_COST)
    return telling & (seen.discount > 0), PLAYERS, seen.wins


@PLAN.cross("GAME-STOCK", "{} finds no {} in stock just after a win", NAMES, ITEM_NAMES)
def _empty_shelves(seen: History) -> Sample:
    return seen.clock.sale.sold_out & seen.previous.blow.won, PLAYERS, seen.clock.inputs.code


POINTS = PLAN.points()
