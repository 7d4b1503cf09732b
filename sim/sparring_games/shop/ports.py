"""The ports of `shop`, as specified."""

from sparring_sim import Reset
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port

RESET = "rst"
RESET_PULSE = "rst_pulse"
"""Not a port: `rst` rises and falls before the edge, which only an asynchronous reset sees."""

PRICES = tuple(Port(f"Price{item}", 10) for item in range(5))
FLAGS = ("purchase_success", "err_invalid_action", "err_credit", "err_out_of_stock")
LEVELS = (Port("credit_in", 10), Port("discount_mult", 7), *PRICES)

SHOP = Interface(
    ("clk",),
    (Reset(RESET, asynchronous=True),),
    (Port("buy_valid"), Port("action_number", 3), *LEVELS),
    Layout((*map(Port, FLAGS), Port("credit_out", 10), Port("grant_onehot", 5))),
    registered=("credit_out", "grant_onehot"),
)
