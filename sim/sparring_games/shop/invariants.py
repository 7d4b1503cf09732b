"""What every cycle of a shop keeps true, said otherwise than the model says it."""

from sparring_games.shop.clocked import SHELF, Broken, Pins
from sparring_games.shop.model import prices_of
from sparring_games.shop.ports import RESET
from sparring_games.shop.text import MOVES
from sparring_golden.fighter import Answer, Quote, ShopObservation


def sold(quote: Quote | None, code: int) -> tuple[int, ...]:
    """How many of each move changed hands."""
    success = quote is not None and quote.answer is Answer.SUCCESS
    return tuple(int(success and move == code) for move in range(len(MOVES)))


def taken(before: tuple[int, ...], after: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(old - new for old, new in zip(before, after, strict=True))


def broken_by_cycle(before: ShopObservation | None, pins: Pins, after: ShopObservation) -> Broken:
    quote, code = after.quote, pins["action_number"]
    if (quote is not None) != bool(pins["buy_valid"]):
        yield "a flag is high exactly when buy_valid is", ""
    if quote is not None and quote.cost is not None:
        exact = prices_of(pins)[code] * pins["discount_mult"]
        if not 0 <= exact - 100 * quote.cost < 100:
            yield "the cost is rounded down by less than 1", f"{quote.cost} for {exact / 100}"
    if pins[RESET]:
        if after != ShopObservation(quote):
            yield "nothing is sold during reset", ""
        return
    sale = sold(quote, code)
    stock = (before or ShopObservation()).stock
    if taken(stock, after.stock) != sale or not all(0 <= left <= SHELF for left in after.stock):
        yield "stock falls by what is sold, and never below 0", f"{stock} became {after.stock}"
    if after.granted != (code if any(sale) else None):
        yield "what is sold is granted, and nothing else", ""
    paid = pins["credit_in"] - after.credit_out
    if paid != (quote.charge if quote else 0) or after.credit_out < 0:
        yield "credit falls by the cost of a sale, and never below 0", f"it fell by {paid}"
