"""The tuned build's money: both players' credit, and their purchases priced with no multiplier.

Inside the game only the winner has a discount, of 1, 2 or 4 twentieths. With `twentieths` for the
price times that number, the cost is price - ceil(twentieths / 20).
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_CREDIT, MONEY, PERCENT, SEATS, Move, pick
from sparring_hdl.naming import named

NIBBLE = range(16)

FRACTION = 4
"""Bits below the point. Three tables that round up err by under 3/16, which is under a fifth."""


class Till(wiring.Component):
    """Says in the same cycle whether each player's `item` is `too_dear`; charges it when `sold`.

    At most one player is `discounted`, and `discount_mult` is 80, 90 or 95. `round_over` restores
    both credits at the edge.
    """

    prices: list[Signal]
    discount_mult: Signal
    round_over: Signal
    item: list[Signal]
    discounted: list[Signal]
    sold: list[Signal]
    too_dear: list[Signal]
    credit: list[Signal]

    def __init__(self) -> None:
        super().__init__(
            {
                "prices": In(MONEY).array(len(Move)),
                "discount_mult": In(PERCENT),
                "round_over": In(1),
                "item": In(Move).array(len(SEATS)),
                "discounted": In(1).array(len(SEATS)),
                "sold": In(1).array(len(SEATS)),
                "too_dear": Out(1).array(len(SEATS)),
                "credit": Out(MONEY, init=FULL_CREDIT).array(len(SEATS)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        price, balance = [], []
        for seat in SEATS:
            price.append(named(m, f"price_{seat}", pick(self.item[seat], self.prices)))
            balance.append(named(m, f"balance_{seat}", self.credit[seat] - price[seat]))

        winners_price = named(m, "winners_price", Mux(self.discounted[1], price[1], price[0]))
        twentieths = _times_discount(winners_price, self.discount_mult)
        twentieths = named(m, "twentieths", twentieths, MONEY.width + 2)
        winners_balance = Mux(self.discounted[1], balance[1], balance[0])
        winners_balance = named(m, "winners_balance", winners_balance, MONEY.width)
        after_rebate = named(m, "after_rebate", _add_rebate(m, winners_balance, twentieths))

        for seat in SEATS:
            can_pay = _can_pay(m, seat, self.discounted[seat], balance[seat], twentieths)
            is_valid = self.item[seat] <= max(Move)
            m.d.comb += self.too_dear[seat].eq(is_valid & ~can_pay)

            with m.If(self.round_over):
                m.d.sync += self.credit[seat].eq(FULL_CREDIT)
            with m.Elif(self.sold[seat]):
                left = Mux(self.discounted[seat], after_rebate, balance[seat])
                m.d.sync += self.credit[seat].eq(left)

        return m


def _times_discount(price: Value, mult: Value) -> Value:
    """The price times 1, 2 or 4, for a multiplier of 95, 90 or 80."""
    return Mux(mult == 90, price.shift_left(1), Mux(mult == 95, price, price.shift_left(2)))


def _can_pay(m: Module, seat: int, discounted: Value, balance: Value, twentieths: Value) -> Value:
    """Whether the balance is 0 or more, or there is a rebate that brings it up to 0.

    The second is 20 * balance + 19 + twentieths >= 0, which need not wait for the division.
    """
    # No rebate reaches 256, so the low byte of the balance is enough if the bits above are 1.
    debt = Cat(balance[:8], Const(0b111))
    # 5 * debt + 4 is debt + 4 * (debt + 1); the two 1 bits bring in that carry.
    upper = named(m, f"debt_x5_upper_{seat}", Cat(1, debt[2:]) + Cat(1, debt[:-2]), len(debt) - 1)
    debt_x20 = Cat(Const(0b11), debt[:2], upper[1:])
    # The carry chain is quicker than gates after it. A place that adds 0 to a condition passes the
    # carry only if it holds, and one that adds 1 makes a carry if it holds.
    needed, enough = Cat(balance[8:10], discounted), ~balance[-1]
    rebate_x20 = Cat(twentieths, Const(0, len(debt_x20) + len(needed) - len(twentieths)), 1)
    margin = named(m, f"margin_{seat}", Cat(debt_x20, needed, enough) + rebate_x20)
    return named(m, f"can_pay_{seat}", margin[-1])


def _add_rebate(m: Module, balance: Value, twentieths: Value) -> Value:
    """balance + ceil(twentieths / 20), as a sum of one table for each nibble."""
    # The low nibble is rounded up to whole fifths, and four more make dropping the fraction ceil.
    high = named(m, "rebate_high", _look_up(twentieths[8:], [_fifths(64 * n) for n in NIBBLE]))
    middle = _look_up(twentieths[4:8], [_fifths(4 * n + 4) for n in NIBBLE])
    low = _look_up(twentieths[:4], [_fifths((n + 3) // 4) for n in NIBBLE])
    middle, low = named(m, "rebate_middle", middle), named(m, "rebate_low", low)
    # Cutting the first sum keeps Yosys from merging the two adders into a slower tree.
    upper = named(m, "rebate_upper", high + middle, len(high))
    total = named(m, "after_rebate_x16", Cat(low, balance) + upper, FRACTION + len(balance))
    return total[FRACTION:]


def _fifths(count: int) -> int:
    """count / 5 in fixed point, rounded up."""
    return -(-(count << FRACTION) // 5)


def _look_up(index: Value, entries: Sequence[int]) -> Value:
    """entries[index] as a tree, which maps to one 4-input table a bit where a `case` does not."""
    width = max(entries).bit_length()

    def tree(index: Value, entries: Sequence[int]) -> Value:
        if len(set(entries)) == 1:
            return Const(entries[0], width)
        half = len(entries) // 2
        return Mux(index[-1], tree(index[:-1], entries[half:]), tree(index[:-1], entries[:half]))

    return tree(index, entries)
