"""The ports of `side_pots`, as specified."""

from sparring_games.poker.bench import PAYOUT_BITS, RANK_BITS, SEATS, STAKE_BITS
from sparring_sim import Reset
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.scenarios.clocked import PortNotation

_INTERFACE = Interface(
    ("clk",),
    (Reset("rst", asynchronous=False),),
    (
        Port("in_valid"),
        Port("in_stakes", SEATS * STAKE_BITS),
        Port("in_folded", SEATS),
        Port("in_ranks", SEATS * RANK_BITS),
        Port("out_ready"),
    ),
    Layout((Port("in_ready"), Port("out_valid"), Port("out_payouts", SEATS * PAYOUT_BITS))),
)
NOTATION = PortNotation("side_pots", _INTERFACE, {})
