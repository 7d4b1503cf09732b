"""The ports of `game_top`, as specified."""

from sparring_games.shop.ports import FLAGS, PRICES, SHOP
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port

STROBES = ("play_valid", "buy_valid_p1", "buy_valid_p2", "start_round")
SELECTORS = (Port("turn"), Port("play_action", 3), Port("buy_code_p1", 3), Port("buy_code_p2", 3))
SHOP_FLAGS = tuple(f"{flag}_{player}" for player in ("p1", "p2") for flag in FLAGS)
STATE = (
    Port("phase"),
    Port("p1_health", 2),
    Port("p2_health", 2),
    Port("p1_credit", 10),
    Port("p2_credit", 10),
    Port("p1_pos", 2),
    Port("p2_pos", 2),
    Port("winner", 2),
)
_REGISTERED = (*STATE, Port("err_no_inventory"), Port("err_wrong_distance"))

GAME_TOP = Interface(
    SHOP.clocks,
    SHOP.reset_ports,
    (*map(Port, STROBES), *SELECTORS, *PRICES),
    Layout((*map(Port, SHOP_FLAGS), *_REGISTERED)),
    registered=tuple(port.name for port in _REGISTERED),
)
