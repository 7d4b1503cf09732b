"""The tuned build's money: both players' credit, and their purchases priced with no multiplier.

Inside the game only the winner has a discount, of 1, 2 or 4 twentieths. With `twentieths` for the
price times that number, the cost is price - ceil(twentieths / 20).
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, unsigned
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_CREDIT, MONEY, PERCENT, SEATS, Move, pick

NIBBLE = range(16)

BALANCE = unsigned(MONEY.width + 1)
"""Credit less the full price, in two's complement."""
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

        price = [Signal(MONEY, name=f"price_{seat}") for seat in SEATS]
        balance = [Signal(BALANCE, name=f"balance_{seat}") for seat in SEATS]
        for seat in SEATS:
            m.d.comb += [
                price[seat].eq(pick(self.item[seat], self.prices)),
                balance[seat].eq(self.credit[seat] - price[seat]),
            ]

        winners_price = Signal(MONEY)
        twentieths = Signal(MONEY.width + 2)
        after_rebate = Signal(MONEY)
        m.d.comb += [
            winners_price.eq(Mux(self.discounted[1], price[1], price[0])),
            twentieths.eq(_times_discount(winners_price, self.discount_mult)),
            after_rebate.eq(
                _add_rebate(Mux(self.discounted[1], balance[1], balance[0]), twentieths)
            ),
        ]

        for seat in SEATS:
            rescued = self.discounted[seat] & _rebate_covers(balance[seat], twentieths)
            is_valid = self.item[seat] <= max(Move)
            m.d.comb += self.too_dear[seat].eq(~rescued & (balance[seat][-1] & is_valid))

            with m.If(self.round_over):
                m.d.sync += self.credit[seat].eq(FULL_CREDIT)
            with m.Elif(self.sold[seat]):
                left = Mux(self.discounted[seat], after_rebate, balance[seat])
                m.d.sync += self.credit[seat].eq(left)

        return m


def _times_discount(price: Value, mult: Value) -> Value:
    """The price times 1, 2 or 4, for a multiplier of 95, 90 or 80."""
    return Mux(mult == 90, price.shift_left(1), Mux(mult == 95, price, price.shift_left(2)))


def _rebate_covers(balance: Value, twentieths: Value) -> Value:
    """For a balance below 0: whether balance + ceil(twentieths / 20) reaches 0.

    That is 20 * balance + 19 + twentieths >= 0, which need not wait for the division.
    """
    # No rebate reaches 256, so the low byte of the balance is enough.
    near = balance[8:10].all()
    debt = Cat(balance[:8], Const(0b111))
    # 5 * debt + 4 is debt + 4 * (debt + 1); the two 1 bits bring in that carry.
    fivefold = Cat(debt[:2], (Cat(1, debt[2:]) + Cat(1, debt[:-2]))[1:-1])
    return near & (Cat(Const(0b11), fivefold) + twentieths)[-1]


def _add_rebate(balance: Value, twentieths: Value) -> Value:
    """balance + ceil(twentieths / 20), as a sum of one table for each nibble."""
    # The low nibble is rounded up to whole fifths, and four more make dropping the fraction ceil.
    high = _look_up(twentieths[8:], [_fifths(64 * n) for n in NIBBLE])
    middle = _look_up(twentieths[4:8], [_fifths(4 * n + 4) for n in NIBBLE])
    low = _look_up(twentieths[:4], [_fifths((n + 3) // 4) for n in NIBBLE])
    # The slice keeps Yosys from merging the two adders into a slower tree.
    return (Cat(low, balance) + (high + middle)[: len(high)])[FRACTION:]


def _fifths(count: int) -> int:
    """count / 5 in fixed point, rounded up."""
    return -(-(count << FRACTION) // 5)


def _look_up(index: Value, entries: Sequence[int]) -> Value:
    """entries[index] as a tree, which maps to one 4-input table a bit where a `case` does not."""
    if len(entries) == 1:
        return Const(entries[0])
    half = len(entries) // 2
    lower, upper = (_look_up(index[:-1], part) for part in (entries[:half], entries[half:]))
    return Mux(index[-1], upper, lower)
