"""The situations that random input must put `shop` in."""

from dataclasses import dataclass
from typing import Any

from sparring_games.crosses import Crosses, Samples
from sparring_games.shop.model import ShopModel, prices_of
from sparring_golden.fighter import Move
from sparring_golden.fighter.shop import FULL_PRICE, discounted

MOST_CREDIT = 1023
ITEM_NAMES = ("kick", "punch", "left", "right", "wait")
INVALID_CODES = (*[None] * len(ITEM_NAMES), "5", "6", "7")
ANSWERS = ("sold", "too dear", "out of stock")
MARGINS = ("exactly the cost", "one less than the cost")
RESETS = ("reset", "reset pulse")


class Order:
    """One shop's side of one cycle."""

    def __init__(
        self,
        valid: bool,
        code: int,
        credit: int,
        multiplier: int,
        prices: tuple[int, ...],
        stock: tuple[int, ...],
    ) -> None:
        self.valid, self.code, self.credit, self.multiplier = valid, code, credit, multiplier
        self.names_item = valid and code < len(Move)
        self.item = min(code, len(Move) - 1)
        self.cost, self.left = discounted(prices[self.item], multiplier), stock[self.item]
        self.too_dear = self.names_item and credit < self.cost
        self.sold_out = self.names_item and not self.too_dear and self.left == 0
        self.success = self.names_item and not self.too_dear and not self.sold_out
        self.on_the_margin = self.names_item and self.cost > 0 and 0 <= self.cost - credit <= 1


def band(value: int, *lowest: int) -> int:
    """0 below the first of `lowest`, 1 from there to the second, and so on."""
    return sum(value >= edge for edge in lowest)


@dataclass(frozen=True)
class _Cycle:
    order: Order
    i: Any


_PLAN: Crosses[_Cycle] = Crosses()


@_PLAN.cross(
    "SHOP-COST",
    "{} sold at a multiplier of {}",
    ITEM_NAMES,
    ("0", "1 to 99", "100", "101 to 126", "127"),
)
def _multipliers(cycle: _Cycle) -> Samples:
    order = cycle.order
    return [(order.success, order.code, band(order.multiplier, 1, FULL_PRICE, FULL_PRICE + 1, 127))]


@_PLAN.cross(
    "SHOP-COST", "{} sold at a cost of {}", ITEM_NAMES, ("0", "1 to 511", "512 to 1022", "1023")
)
def _costs(cycle: _Cycle) -> Samples:
    return [(cycle.order.success, cycle.order.code, band(cycle.order.cost, 1, 512, MOST_CREDIT))]


@_PLAN.cross(
    "SHOP-COST",
    "{} costs {}, with credit for what that would wrap to",
    ITEM_NAMES,
    ("1024", "more than 1024"),
)
def _overflows(cycle: _Cycle) -> Samples:
    order = cycle.order
    tempting = (
        order.names_item and order.cost > MOST_CREDIT and order.cost & MOST_CREDIT <= order.credit
    )
    return [(tempting, order.code, order.cost > MOST_CREDIT + 1)]


@_PLAN.cross("SHOP-FLAGS", "{} asked for with {}", ITEM_NAMES, MARGINS)
def _margins(cycle: _Cycle) -> Samples:
    return [(cycle.order.on_the_margin, cycle.order.code, cycle.order.too_dear)]


@_PLAN.cross("SHOP-FLAGS", "code {} asked for {} credit", INVALID_CODES, ("with", "without"))
def _invalid_codes(cycle: _Cycle) -> Samples:
    return [(cycle.order.valid, cycle.order.code, cycle.order.credit == 0)]


@_PLAN.cross("SHOP-FLAGS", "code {} with buy_valid low", "01234567")
def _idle_codes(cycle: _Cycle) -> Samples:
    return [(not cycle.order.valid, cycle.order.code)]


@_PLAN.cross(
    "SHOP-SALE",
    "{} asked for with {} in stock and {} credit",
    ITEM_NAMES,
    "012345",
    ("enough", "too little"),
)
def _shelves(cycle: _Cycle) -> Samples:
    order = cycle.order
    return [(order.names_item, order.code, order.left, order.too_dear)]


@_PLAN.cross("SHOP-RESET", "{} while {} is asked for: {}", RESETS, ITEM_NAMES, ANSWERS[:2])
def _resets(cycle: _Cycle) -> Samples:
    order, i = cycle.order, cycle.i
    return [((i.rst or i.rst_pulse) and order.names_item, i.rst_pulse, order.code, order.too_dear)]


POINTS = _PLAN.points


class Coverage:
    points = tuple(POINTS)

    def sample(self, before: ShopModel, i: Any, after: ShopModel) -> dict[str, bool]:
        order = Order(
            bool(i.buy_valid),
            i.action_number,
            i.credit_in,
            i.discount_mult,
            prices_of(i),
            before.stock,
        )
        return _PLAN.reached(_Cycle(order, i))
