"""The ports of `game_top`, as specified."""

from sparring_sim.games.shop.ports import FLAGS, PRICES
from sparring_sim.ports import Module, Port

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

GAME_TOP = Module(
    name="game_top",
    strobes=(Port("play_valid"), Port("buy_valid_p1"), Port("buy_valid_p2"), Port("start_round")),
    selectors=(
        Port("turn"),
        Port("play_action", 3),
        Port("buy_code_p1", 3),
        Port("buy_code_p2", 3),
    ),
    levels=PRICES,
    combinational=tuple(Port(f"{flag}_{player}") for player in ("p1", "p2") for flag in FLAGS),
    registered=(*STATE, Port("err_no_inventory"), Port("err_wrong_distance")),
    lasting=tuple(port.name for port in STATE),
)
