"""The situations that random input must put `shop` in."""

import numpy as np

from sparring_golden.fighter.lanes import (
    FULL_PRICE,
    WAIT,
    Mask,
    Numbers,
    Order,
    Sale,
    ShopClock,
    of_item,
    one_hot,
)
from sparring_sim.crosses import Plan, Sample

MOST_CREDIT = 1023
ITEM_NAMES = ("kick", "punch", "left", "right", "wait")
INVALID_CODES = (*[None] * len(ITEM_NAMES), "5", "6", "7")
ANSWERS = ("sold", "too dear", "out of stock")
MARGINS = ("exactly the cost", "one less than the cost")
RESETS = ("reset", "reset pulse")

PLAN: Plan[ShopClock] = Plan()


def names_item(order: Order) -> Mask:
    return order.valid & (order.code <= WAIT)


def answer(sale: Sale) -> Numbers:
    """An index into ANSWERS."""
    return sale.too_dear.view(np.uint8) + 2 * sale.sold_out.view(np.uint8)


def on_the_margin(order: Order, sale: Sale) -> Mask:
    return (sale.cost > 0) & (sale.cost - order.credit <= 1)


def band(values: Numbers, *lowest: int) -> Numbers:
    """0 below the first of `lowest`, 1 from there to the second, and so on."""
    index = np.zeros(values.shape, np.uint8)
    for edge in lowest:
        index += (values >= edge).view(np.uint8)
    return index


@PLAN.cross(
    "SHOP-COST",
    "{} sold at a multiplier of {}",
    ITEM_NAMES,
    ("0", "1 to 99", "100", "101 to 126", "127"),
)
def _multipliers(clock: ShopClock) -> Sample:
    multiplier = band(clock.order.multiplier, 1, FULL_PRICE, FULL_PRICE + 1, 127)
    return clock.sale.success, clock.order.code, multiplier


@PLAN.cross(
    "SHOP-COST",
    "{} sold at a cost of {}",
    ITEM_NAMES,
    ("0", "1 to 511", "512 to 1022", "1023"),
)
def _costs(clock: ShopClock) -> Sample:
    return clock.sale.success, clock.order.code, band(clock.sale.cost, 1, 512, MOST_CREDIT)


@PLAN.cross(
    "SHOP-COST",
    "{} costs {}, with credit for what that would wrap to",
    ITEM_NAMES,
    ("1024", "more than 1024"),
)
def _overflows(clock: ShopClock) -> Sample:
    cost = clock.sale.cost
    tempting = (cost > MOST_CREDIT) & (cost & MOST_CREDIT <= clock.order.credit)
    return tempting, clock.order.code, cost > MOST_CREDIT + 1


@PLAN.cross("SHOP-FLAGS", "{} asked for with {}", ITEM_NAMES, MARGINS)
def _margins(clock: ShopClock) -> Sample:
    return on_the_margin(clock.order, clock.sale), clock.order.code, clock.sale.too_dear


@PLAN.cross("SHOP-FLAGS", "code {} asked for {} credit", INVALID_CODES, ("with", "without"))
def _invalid_codes(clock: ShopClock) -> Sample:
    return clock.sale.invalid, clock.order.code, clock.order.credit == 0


@PLAN.cross("SHOP-FLAGS", "code {} with buy_valid low", "01234567")
def _idle_codes(clock: ShopClock) -> Sample:
    return ~clock.order.valid, clock.order.code


@PLAN.cross(
    "SHOP-SALE",
    "{} asked for with {} in stock and {} credit",
    ITEM_NAMES,
    "012345",
    ("enough", "too little"),
)
def _shelves(clock: ShopClock) -> Sample:
    order = clock.order
    left = of_item(clock.stock, one_hot(order.code, order.valid))
    return names_item(order), order.code, left, clock.sale.too_dear


@PLAN.cross("SHOP-RESET", "{} while {} is asked for: {}", RESETS, ITEM_NAMES, ANSWERS[:2])
def _resets(clock: ShopClock) -> Sample:
    asked = (clock.reset | clock.pulse) & names_item(clock.order)
    return asked, clock.pulse, clock.order.code, clock.sale.too_dear


POINTS = PLAN.points()
