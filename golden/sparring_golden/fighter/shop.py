"""The shop: five shelves, an exact discounted cost, and one answer to each request."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

PerMove = tuple[int, ...]
"""One number for each move, in the order of their codes."""


class Move(IntEnum):
    """What the shop sells and the players spend. Codes 5 to 7 are invalid."""

    KICK = 0
    PUNCH = 1
    LEFT = 2
    RIGHT = 3
    WAIT = 4


DEFAULT_PRICES: PerMove = (100, 150, 50, 50, 30)
FULL_STOCK: PerMove = (5, 5, 5, 5, 5)
FULL_PRICE = 100
STARTING_CREDIT = 500


class Answer(Enum):
    """The one flag that a request to buy raises."""

    SUCCESS = auto()
    INVALID_ACTION = auto()
    NO_CREDIT = auto()
    OUT_OF_STOCK = auto()


@dataclass(frozen=True)
class Quote:
    answer: Answer
    cost: int | None
    """None for an invalid code."""

    @property
    def charge(self) -> int:
        return (self.cost or 0) if self.answer is Answer.SUCCESS else 0


def discounted(price: int, multiplier: int) -> int:
    """SHOP-COST."""
    return price * multiplier // 100


def quote(code: int, credit: int, multiplier: int, prices: PerMove, stock: PerMove) -> Quote:
    """SHOP-FLAGS: the first answer that applies."""
    if code >= len(Move):
        return Quote(Answer.INVALID_ACTION, None)
    cost = discounted(prices[code], multiplier)
    if credit < cost:
        return Quote(Answer.NO_CREDIT, cost)
    if stock[code] == 0:
        return Quote(Answer.OUT_OF_STOCK, cost)
    return Quote(Answer.SUCCESS, cost)


def adjusted(counts: PerMove, code: int, change: int) -> PerMove:
    return tuple(count + change if move == code else count for move, count in enumerate(counts))


@dataclass(frozen=True, kw_only=True)
class ShopInputs:
    """The input ports of `shop` for one clock."""

    rst: bool = False
    buy_valid: bool = False
    action_number: int = 0
    credit_in: int = STARTING_CREDIT
    discount_mult: int = FULL_PRICE
    prices: PerMove = DEFAULT_PRICES


@dataclass(frozen=True)
class ShopObservation:
    """The defaults are SHOP-RESET."""

    quote: Quote | None = None
    """Before the edge; None with `buy_valid` low. The rest is after the edge."""
    credit_out: int = STARTING_CREDIT
    granted: Move | None = None
    stock: PerMove = FULL_STOCK


class Shop:
    """Module `shop` alone. It starts as reset leaves it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """What `rst` does at once, without a clock."""
        self._stock = FULL_STOCK

    def step(self, inputs: ShopInputs) -> ShopObservation:
        """One clock. With `rst` high it answers from the reset state, and stays there."""
        if inputs.rst:
            self.reset()
        code, credit = inputs.action_number, inputs.credit_in
        quoted = None
        if inputs.buy_valid:
            quoted = quote(code, credit, inputs.discount_mult, inputs.prices, self._stock)
        if inputs.rst:
            return ShopObservation(quoted)
        if quoted is None or quoted.answer is not Answer.SUCCESS:
            return ShopObservation(quoted, credit, None, self._stock)
        self._stock = adjusted(self._stock, code, -1)  # SHOP-SALE
        return ShopObservation(quoted, credit - quoted.charge, Move(code), self._stock)
