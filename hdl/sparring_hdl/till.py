"""The tuned build's money: both players' credit, and their purchases priced with no multiplier.

Inside the game only the winner has a discount, of 1, 2 or 4 twentieths. The cost is then
price - ceil(price * twentieths / 20): a shift, and one small table for each nibble of the product.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_

from amaranth import Array, Cat, Module, Mux, Signal, Value, unsigned
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_CREDIT, MONEY, PERCENT, Move, pick

SEATS = range(2)
SHIFTS = {95: 0, 90: 1, 80: 2}
"""For each multiplier with a discount, log2 of the twentieths that it takes off."""

BALANCE = unsigned(MONEY.width + 1)
"""Credit less a cost, in two's complement: the top bit says that the credit falls short."""
FRACTION = 4
"""Bits below the point. Three tables that round up err by under 3/16, which is under a fifth."""


class Till(wiring.Component):
    """Says in the same cycle whether each player's `item` is `too_dear`; charges it when `sold`.

    At most one multiplier may differ from 100, and it must be in SHIFTS. `round_over` restores
    both credits at the edge.
    """

    prices: list[Signal]
    round_over: Signal
    item: list[Signal]
    discount_mult: list[Signal]
    sold: list[Signal]
    too_dear: list[Signal]
    credit: list[Signal]

    def __init__(self) -> None:
        super().__init__(
            {
                "prices": In(MONEY).array(len(Move)),
                "round_over": In(1),
                "item": In(Move).array(len(SEATS)),
                "discount_mult": In(PERCENT).array(len(SEATS)),
                "sold": In(1).array(len(SEATS)),
                "too_dear": Out(1).array(len(SEATS)),
                "credit": Out(MONEY, init=FULL_CREDIT).array(len(SEATS)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        price = [Signal(MONEY, name=f"price_{seat}") for seat in SEATS]
        balance = [Signal(BALANCE, name=f"balance_at_full_price_{seat}") for seat in SEATS]
        for seat in SEATS:
            m.d.comb += [
                price[seat].eq(pick(self.item[seat], self.prices)),
                balance[seat].eq(self.credit[seat] - price[seat]),
            ]

        twentieths = Signal(MONEY.width + max(SHIFTS.values()))
        shifted = (
            Mux(self.discount_mult[seat] == mult, price[seat].shift_left(shift), 0)
            for seat in SEATS
            for mult, shift in SHIFTS.items()
        )
        m.d.comb += twentieths.eq(reduce(or_, shifted))

        discounted = [mult != 100 for mult in self.discount_mult]
        winners = Signal(BALANCE, name="winners_balance")
        m.d.comb += winners.eq(_add_rebate(Mux(discounted[1], balance[1], balance[0]), twentieths))

        for seat in SEATS:
            short = balance[seat][-1] & (~discounted[seat] | winners[-1])
            m.d.comb += self.too_dear[seat].eq(short & (self.item[seat] <= max(Move)))
            with m.If(self.round_over):
                m.d.sync += self.credit[seat].eq(FULL_CREDIT)
            with m.Elif(self.sold[seat]):
                m.d.sync += self.credit[seat].eq(Mux(discounted[seat], winners, balance[seat]))

        return m


def _add_rebate(balance: Value, twentieths: Value) -> Value:
    """balance + ceil(twentieths / 20), two adders deep."""
    high = _fifths(twentieths[8:], lambda nibble: 64 * nibble)
    middle = _fifths(twentieths[4:8], lambda nibble: 4 * nibble)
    # Rounding up happens here: to whole fifths, then four more so that dropping the fraction ceils.
    low = _fifths(twentieths[:4], lambda nibble: (nibble + 3) // 4 + 4)
    coarse = Cat(high[:FRACTION], (balance + high[FRACTION:])[: BALANCE.width])
    return (coarse + (middle + low))[FRACTION:]


def _fifths(nibble: Value, count: Callable[[int], int]) -> Value:
    """count(nibble) / 5 in fixed point, rounded up. Each bit is one 4-input table."""
    return Value.cast(Array(-(-(count(n) << FRACTION) // 5) for n in range(16))[nibble])
