"""The ports of `shop`, as specified."""

from sparring_sim.ports import Module, Port

PRICES = tuple(Port(f"Price{item}", 10) for item in range(5))
FLAGS = ("purchase_success", "err_invalid_action", "err_credit", "err_out_of_stock")

SHOP = Module(
    name="shop",
    strobes=(Port("buy_valid"),),
    selectors=(Port("action_number", 3),),
    levels=(Port("credit_in", 10), Port("discount_mult", 7), *PRICES),
    combinational=tuple(Port(flag) for flag in FLAGS),
    registered=(Port("credit_out", 10), Port("grant_onehot", 5)),
    awaited=(*FLAGS, "credit_out", "grant_onehot"),
    part_of="game_top",
)
