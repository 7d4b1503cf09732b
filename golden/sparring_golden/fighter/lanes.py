"""The shop and the game in numpy: thousands of independent games, one clock at a time.

The last axis of every array is the lane. Before it come, where they apply, the player (P1 first)
and the item. Rules are written as sums and products of masks, which numpy runs many times faster
than it runs indexing or `np.where`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__: list[str] = []

Mask = NDArray[np.bool_]
Numbers = NDArray[Any]
"""uint16 for money and uint8 for everything else."""

KICK, PUNCH, LEFT, RIGHT, WAIT = range(5)
ITEMS = np.arange(5, dtype=np.uint8)[:, None]
PLAYERS = np.arange(2, dtype=np.uint8)[:, None]
INWARD = np.array([[RIGHT], [LEFT]], np.uint8)
OUTWARD = INWARD[::-1]

FULL_SHELF = 5
FULL_HEALTH = 3
FULL_CREDIT = 500
FULL_PRICE = 100
WALL = 2
MOST_MOVES_COUNTED = 15


def choose(mask: Mask, chosen: Numbers | int, otherwise: Numbers) -> Numbers:
    """A faster `np.where`."""
    mixed: Numbers = otherwise ^ (otherwise ^ chosen) * mask.view(np.uint8)
    return mixed


def one_hot(code: Numbers, valid: Mask) -> Numbers:
    """Adds the item axis: 1 at the item that a valid code names, and 0 everywhere else."""
    named: Mask = choose(~valid, len(ITEMS), code)[..., None, :] == ITEMS
    return named.view(np.uint8)


def of_item(amounts: Numbers, item: Numbers) -> Numbers:
    """The amount for each one-hot `item`, or 0 where there is no item."""
    amount: Numbers = (amounts * item).max(axis=-2)
    return amount


def cost_of(price: Numbers, multiplier: Numbers) -> Numbers:
    return (price.astype(np.uint32) * multiplier // FULL_PRICE).astype(np.uint16)


class Order(NamedTuple):
    """What a shop is asked on one clock."""

    valid: Mask
    code: Numbers
    credit: Numbers
    multiplier: Numbers
    prices: Numbers


class Sale(NamedTuple):
    """A shop's answer. The flags come before the edge, `credit` and `granted` after it."""

    success: Mask
    invalid: Mask
    too_dear: Mask
    sold_out: Mask
    cost: Numbers
    credit: Numbers
    granted: Numbers
    """One-hot."""


def sell(stock: Numbers, order: Order, held_in_reset: Mask) -> Sale:
    item = one_hot(order.code, order.valid)
    cost = cost_of(of_item(order.prices, item), order.multiplier)
    invalid = order.valid & (order.code > WAIT)
    too_dear = order.credit < cost
    affordable = order.valid & ~invalid & ~too_dear
    sold_out = affordable & (of_item(stock, item) == 0)
    success = affordable & ~sold_out
    sold = (success & ~held_in_reset).view(np.uint8)
    credit = choose(held_in_reset, FULL_CREDIT, order.credit - cost * sold)
    return Sale(success, invalid, too_dear, sold_out, cost, credit, item * sold[..., None, :])


class ShopClock(NamedTuple):
    order: Order
    reset: Mask
    pulse: Mask
    stock: Numbers
    """What the order met: after any reset, before the sale."""
    sale: Sale


class ShopLanes:
    def __init__(self, lanes: int) -> None:
        self.stock: Numbers = np.full((len(ITEMS), lanes), FULL_SHELF, np.uint8)

    def step(self, order: Order, reset: Mask, pulse: Mask) -> ShopClock:
        """`reset` lasts through the edge; a `pulse` of it is over before the edge."""
        stock = choose(reset | pulse, FULL_SHELF, self.stock)
        sale = sell(stock, order, reset)
        self.stock = stock - sale.granted
        return ShopClock(order, reset, pulse, stock, sale)


class Inputs(NamedTuple):
    reset: Mask
    """Lasts through the edge."""
    pulse: Mask
    """A reset that is over before the edge."""
    play: Mask
    turn: Numbers
    move: Numbers
    buy: Mask
    code: Numbers
    start: Mask
    prices: Numbers


class State(NamedTuple):
    shopping: Mask
    winner: Numbers
    moves_to_win: Numbers
    health: Numbers
    credit: Numbers
    position: Numbers
    hand: Numbers
    stock: Numbers

    @property
    def distance(self) -> Numbers:
        distance: Numbers = self.position[0] + self.position[1]
        return distance

    def multiplier(self) -> Numbers:
        """Each player's; `winner` is 0 outside the SHOP after a win."""
        moves = self.moves_to_win
        discount = choose(moves <= 6, 20, choose(moves <= 9, 10, np.full_like(moves, 5)))
        multiplier: Numbers = FULL_PRICE - discount * (self.winner == PLAYERS + 1).view(np.uint8)
        return multiplier

    def after_win(self, where: Mask, winner: Numbers | int) -> "State":
        return self._replace(
            shopping=self.shopping | where,
            winner=choose(where, winner, self.winner),
            health=choose(where, FULL_HEALTH, self.health),
            credit=choose(where, FULL_CREDIT, self.credit),
            position=choose(where, WALL, self.position),
            hand=self.hand * (~where).view(np.uint8),
        )

    def after_reset(self, where: Mask) -> "State":
        return self.after_win(where, winner=0)._replace(
            moves_to_win=choose(where, 0, self.moves_to_win),
            stock=choose(where, FULL_SHELF, self.stock),
        )

    def after_sale(self, sale: Sale) -> "State":
        return self._replace(
            credit=sale.credit, hand=self.hand + sale.granted, stock=self.stock - sale.granted
        )

    def after_start(self, where: Mask) -> "State":
        return self._replace(
            shopping=self.shopping & ~where,
            winner=choose(where, 0, self.winner),
            moves_to_win=choose(where, 0, self.moves_to_win),
        )


class Blow(NamedTuple):
    """What came of a clock's move, whatever its kind."""

    used: Mask
    lacking: Mask
    missed: Mask
    won: Mask


def fight(state: State, playing: Mask, turn: Numbers, move: Numbers) -> tuple[State, Blow]:
    tried = one_hot(move, playing & (turn == PLAYERS))
    spent = tried & (state.hand > 0).view(np.uint8)
    spender = spent.max(axis=-2).view(np.bool_)
    used = spender[0] | spender[1]

    distance = state.distance
    kicked = (move == KICK) & (distance == 1)
    punched = (move == PUNCH) & (distance == 0)
    damage = spender[::-1] * (kicked + punched * np.uint8(2))
    beaten = state.health <= damage

    inward = spender & (move == INWARD) & (state.position > 0)
    outward = spender & (move == OUTWARD) & (state.position < WALL)
    blow = Blow(
        used=used,
        lacking=playing & (move <= WAIT) & ~used,
        missed=used & (move <= PUNCH) & ~kicked & ~punched,
        won=beaten[0] | beaten[1],
    )
    moved = state._replace(
        moves_to_win=state.moves_to_win + (used & (state.moves_to_win < MOST_MOVES_COUNTED)),
        health=state.health - damage,
        position=state.position + outward - inward,
        hand=state.hand - spent,
    )
    return moved.after_win(blow.won, winner=turn + 1), blow


class GameClock(NamedTuple):
    inputs: Inputs
    before: State
    """What the inputs met: after any reset, before the edge."""
    order: Order
    sale: Sale
    blow: Blow
    after: State


class GameLanes:
    def __init__(self, lanes: int) -> None:
        players, items = len(PLAYERS), len(ITEMS)
        self.state = State(
            shopping=np.ones(lanes, np.bool_),
            winner=np.zeros(lanes, np.uint8),
            moves_to_win=np.zeros(lanes, np.uint8),
            health=np.full((players, lanes), FULL_HEALTH, np.uint8),
            credit=np.full((players, lanes), FULL_CREDIT, np.uint16),
            position=np.full((players, lanes), WALL, np.uint8),
            hand=np.zeros((players, items, lanes), np.uint8),
            stock=np.full((players, items, lanes), FULL_SHELF, np.uint8),
        )

    def step(self, inputs: Inputs) -> GameClock:
        before = self.state.after_reset(inputs.reset | inputs.pulse)
        buying = inputs.buy & before.shopping
        order = Order(buying, inputs.code, before.credit, before.multiplier(), inputs.prices)
        sale = sell(before.stock, order, inputs.reset)
        starting = inputs.start & before.shopping & ~inputs.reset
        shopped = before.after_sale(sale).after_start(starting)
        self.state, blow = fight(shopped, inputs.play & ~before.shopping, inputs.turn, inputs.move)
        return GameClock(inputs, before, order, sale, blow, self.state)
