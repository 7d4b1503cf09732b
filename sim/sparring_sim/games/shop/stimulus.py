"""Random input for `shop`: a sweep of every price and multiplier, beside unruly customers."""

from dataclasses import replace

import numpy as np

from sparring_golden.fighter.lanes import (
    ITEMS,
    Mask,
    Numbers,
    Order,
    ShopLanes,
    choose,
    cost_of,
    of_item,
    one_hot,
)
from sparring_sim.crosses import Tally
from sparring_sim.dice import ALWAYS, Dice
from sparring_sim.games.shop.coverage import MOST_CREDIT, PLAN
from sparring_sim.games.shop.lanes import empty_block, record_inputs, record_outputs
from sparring_sim.games.shop.ports import SHOP
from sparring_sim.hardware import Block

EPISODE_CLOCKS = 64

PRICE_BITS, MULTIPLIER_BITS = 10, 7
PAIRS = 1 << (PRICE_BITS + MULTIPLIER_BITS)
SWEEP_STRIDE = 81_007
"""Odd, so that the sweep visits every pair; near PAIRS / 1.618, so that any part is spread out."""
NOTABLE_MULTIPLIERS = (0, 1, 80, 90, 95, 99, 100, 100, 100, 101, 127, 127)


class Sweep:
    """Every third lane buys without pause, each time at a new pair of price and multiplier.

    Chance alone would need twelve times as many sales to meet every pair.
    """

    def __init__(self, dice: Dice) -> None:
        lane = np.arange(dice.lanes, dtype=np.uint32)
        self.lanes: Mask = lane % 3 == 2
        self._visit = lane // 3 * (EPISODE_CLOCKS - 1) + int(dice.rng.integers(PAIRS))

    def next_pair(self) -> tuple[Numbers, Numbers]:
        self._visit += 1
        pair = self._visit * SWEEP_STRIDE & (PAIRS - 1)
        return (pair & MOST_CREDIT).astype(np.uint16), (pair >> PRICE_BITS).astype(np.uint8)


class Customers:
    """One to a lane, each with habits of their own; a habit is the odds of doing a thing."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.sweep = Sweep(dice)
        self.asks = choose(self.sweep.lanes, ALWAYS, dice.trait([40, 160, 230, ALWAYS]))
        self.repeats = dice.trait([0, 0, 128, 220])
        self.reprices = dice.trait([0, 30, ALWAYS, ALWAYS])
        self.resets = dice.trait([0, 3, 8, 40])
        self.keeps_change = dice.trait([0, 0, 0, 240])
        self.usual_multiplier = dice.trait(NOTABLE_MULTIPLIERS)
        self.code: Numbers = np.zeros(dice.lanes, np.uint8)
        self.prices = self._fresh_prices()

    def opening(self) -> tuple[Order, Mask, Mask]:
        nobody = np.zeros(self.dice.lanes, np.bool_)
        credit = self.dice.bits(PRICE_BITS)
        return Order(nobody, self.code, credit, self.usual_multiplier, self.prices), ~nobody, nobody

    def next_clock(self, stock: Numbers, change: Numbers) -> tuple[Order, Mask, Mask]:
        """The order, the reset and the reset pulse; `change` is the last `credit_out`."""
        dice, sweeping = self.dice, self.sweep.lanes
        sold_out = ~stock.any(axis=0)
        _, stocked_item = dice.pick((stock > 0) | sold_out)
        self.code = choose(dice.chance(self.repeats), self.code, dice.bits(3))
        self.code = choose(sweeping, stocked_item, self.code)
        item = one_hot(self.code, np.ones_like(sweeping))

        price, multiplier = self.sweep.next_pair()
        self.prices = choose(dice.chance(self.reprices), self._fresh_prices(), self.prices)
        self.prices = choose(item.view(np.bool_) & sweeping, price, self.prices)
        own_multiplier = choose(dice.chance(80), dice.bits(MULTIPLIER_BITS), self.usual_multiplier)
        multiplier = choose(sweeping, multiplier, own_multiplier)
        credit = self._credit(cost_of(of_item(self.prices, item), multiplier), change)

        resetting, held = dice.chance(self.resets) & ~sweeping, dice.chance(128)
        order = Order(dice.chance(self.asks), self.code, credit, multiplier, self.prices)
        return order, resetting & held, (resetting & ~held) | (sweeping & sold_out)

    def _fresh_prices(self) -> Numbers:
        """Mostly uniform; else a shelf of small prices, or of the largest few."""
        dice = self.dice
        prices = dice.bits(PRICE_BITS, len(ITEMS)) >> dice.bits(3) * dice.chance(60)
        return choose(dice.chance(30), MOST_CREDIT - (prices & 15), prices)

    def _credit(self, cost: Numbers, change: Numbers) -> Numbers:
        dice = self.dice
        anything = dice.bits(PRICE_BITS)
        spare = MOST_CREDIT - np.minimum(cost, MOST_CREDIT)
        enough = MOST_CREDIT - (anything.astype(np.uint32) * spare >> PRICE_BITS).astype(np.uint16)
        marginal = (cost + dice.bits(1) - dice.bits(1)) & MOST_CREDIT
        credit = choose(dice.chance(128), enough, anything)
        credit = choose(dice.chance(80), marginal, credit)
        credit = choose(dice.chance(16), dice.bits(1) * np.uint16(MOST_CREDIT), credit)
        credit = choose(dice.chance(self.keeps_change), change, credit)
        return choose(self.sweep.lanes, enough, credit)


def stimulate(rng: np.random.Generator, lanes: int) -> Block:
    block = empty_block(SHOP, (EPISODE_CLOCKS, lanes))
    shop, customers, tally = ShopLanes(lanes), Customers(Dice(rng, lanes)), Tally(PLAN)
    clock = shop.step(*customers.opening())
    for index in range(EPISODE_CLOCKS):
        if index:
            clock = shop.step(*customers.next_clock(shop.stock, clock.sale.credit))
            tally.add(clock)
        record_inputs(block, index, clock)
        record_outputs(block, index, clock)
    return replace(block, coverage=tally.hits())
