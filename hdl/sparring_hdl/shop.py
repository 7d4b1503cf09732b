"""One player's shop."""

from amaranth import Array, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_CREDIT, FULL_STOCK, MONEY, PERCENT, Move, pick

FLAGS = ("purchase_success", "err_invalid_action", "err_credit", "err_out_of_stock")
PRICES = tuple(f"Price{move.value}" for move in Move)


def hundredth(amount: Value) -> Value:
    """floor(amount / 100) in three adders, exact for any price times any multiplier.

    It is a quarter times 41 / 1025. Taking off a 1024th and then dividing by 1024 stands for the
    division by 1025; it falls a little short, which the added 1 makes up for.
    """
    quarter = amount[2:]
    # Each sum is cut to its real width, or Yosys would merge them into a larger tree.
    times_5 = (quarter + quarter.shift_left(2))[: len(quarter) + 3]
    times_41 = (quarter + (times_5.shift_left(3) | 1))[: len(quarter) + 6]
    return (times_41 - times_41[10:])[10 : len(times_41)]


class ShopPorts(wiring.Component):
    """The interface of a shop, whatever is behind it."""

    buy_valid: Signal
    action_number: Signal
    credit_in: Signal
    discount_mult: Signal
    purchase_success: Signal
    err_invalid_action: Signal
    err_credit: Signal
    err_out_of_stock: Signal
    credit_out: Signal
    grant_onehot: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "buy_valid": In(1),
                "action_number": In(Move),
                "credit_in": In(MONEY),
                "discount_mult": In(PERCENT),
                **{price: In(MONEY) for price in PRICES},
                **{flag: Out(1) for flag in FLAGS},
                "credit_out": Out(MONEY, init=FULL_CREDIT),
                "grant_onehot": Out(len(Move)),
            }
        )


class Shop(ShopPorts):
    """Sells five of each move at `discount_mult` percent of its price.

    The four flags answer `buy_valid` in the same cycle. `credit_out` and `grant_onehot` show
    the sale after the edge; with no sale, `credit_out` takes `credit_in`.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        stock = Array(
            Signal(range(FULL_STOCK + 1), init=FULL_STOCK, name=f"stock_{move.name.lower()}")
            for move in Move
        )
        item = self.action_number
        left = Signal.like(stock[0])
        m.d.comb += left.eq(pick(item, stock))

        price = Signal(MONEY)
        m.d.comb += price.eq(Array(getattr(self, name) for name in PRICES)[item])

        # One bit wider than money, so that a cost above 1023 is unaffordable and never wraps.
        cost = Signal(MONEY.width + 1)
        m.d.comb += cost.eq(hundredth(price * self.discount_mult))

        with m.If(self.buy_valid):
            with m.If(item > max(Move)):
                m.d.comb += self.err_invalid_action.eq(1)
            with m.Elif(self.credit_in < cost):
                m.d.comb += self.err_credit.eq(1)
            with m.Elif(left == 0):
                m.d.comb += self.err_out_of_stock.eq(1)
            with m.Else():
                m.d.comb += self.purchase_success.eq(1)

        m.d.sync += [self.credit_out.eq(self.credit_in), self.grant_onehot.eq(0)]
        with m.If(self.purchase_success):
            m.d.sync += self.credit_out.eq(self.credit_in - cost)
            for move in Move:
                with m.If(item == move):
                    m.d.sync += [stock[move].eq(left - 1), self.grant_onehot[move].eq(1)]

        return m
