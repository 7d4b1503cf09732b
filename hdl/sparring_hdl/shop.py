"""One player's shop."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_CREDIT, FULL_STOCK, MONEY, PERCENT, Move, pick
from sparring_hdl.naming import named

FLAGS = ("purchase_success", "err_invalid_action", "err_credit", "err_out_of_stock")
PRICES = tuple(f"Price{move.value}" for move in Move)


def hundredth(m: Module, amount: Value) -> Value:
    """floor(amount / 100) in three adders, exact for any price times any multiplier.

    It is a quarter times 41 / 1025. Taking off a 1024th and then dividing by 1024 stands for the
    division by 1025; it falls a little short, which the added 1 makes up for.
    """
    quarter = named(m, "cost_x25", amount[2:])
    # Each sum is cut to its real width, or Yosys would merge them into a larger tree.
    times_5 = named(m, "cost_x125", quarter + quarter.shift_left(2), len(quarter) + 3)
    times_41 = named(m, "cost_x1025", quarter + Cat(Const(1, 3), times_5), len(quarter) + 6)
    return named(m, "cost_x1024", times_41 - times_41[10:], len(times_41))[10:]


class Shop(wiring.Component):
    """Sells five of each move at `discount_mult` percent of its price.

    The four flags answer `buy_valid` in the same cycle. `credit_out` and `grant_onehot` show
    the sale after the edge; with no sale, `credit_out` takes `credit_in`.
    """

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

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        stock = [
            Signal(range(FULL_STOCK + 1), init=FULL_STOCK, name=f"stock_{move.name.lower()}")
            for move in Move
        ]
        item = self.action_number
        left = named(m, "left", pick(item, stock))
        price = named(m, "price", pick(item, [getattr(self, name) for name in PRICES]))

        # One bit wider than money, so that a cost above 1023 is unaffordable and never wraps.
        cost_x100 = named(m, "cost_x100", price * self.discount_mult)
        cost = named(m, "cost", hundredth(m, cost_x100), MONEY.width + 1)

        no_such_item = named(m, "no_such_item", item > max(Move))
        too_dear = named(m, "too_dear", self.credit_in < cost)
        sold_out = named(m, "sold_out", left == 0)
        asks_for_item = named(m, "asks_for_item", self.buy_valid & ~no_such_item)
        can_pay = named(m, "can_pay", asks_for_item & ~too_dear)
        m.d.comb += [
            self.err_invalid_action.eq(self.buy_valid & no_such_item),
            self.err_credit.eq(asks_for_item & too_dear),
            self.err_out_of_stock.eq(can_pay & sold_out),
            self.purchase_success.eq(can_pay & ~sold_out),
        ]

        sells = [
            named(m, f"sells_{move.name.lower()}", self.purchase_success & (item == move))
            for move in Move
        ]
        stock_after_sale = named(m, "stock_after_sale", left - 1, len(left))
        m.d.sync += [
            self.credit_out.eq(Mux(self.purchase_success, self.credit_in - cost, self.credit_in)),
            self.grant_onehot.eq(Cat(sells)),
        ]
        for move in Move:
            with m.If(sells[move]):
                m.d.sync += stock[move].eq(stock_after_sale)

        return m
