"""The ports of `belote_scorer`, as specified."""

from sparring_sim import Reset
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.scenarios.clocked import PortNotation

_SCORES = ("total_a", "total_b", "reserve", "counted_a", "counted_b")
_OUTPUTS = Layout(
    (*(Port(n, 16) for n in _SCORES), Port("next_round", 2), Port("winner", 2), Port("refused"))
)

_INTERFACE = Interface(
    ("clk",),
    (Reset("rst", asynchronous=False),),
    (
        Port("new_game"),
        *(Port(name, 12) for name in ("target", "start_a", "start_b")),
        Port("round_valid"),
        Port("taker"),
        Port("points_a", 8),
        Port("belote", 2),
        Port("capot", 2),
        Port("declarations_a", 10),
        Port("declarations_b", 10),
    ),
    _OUTPUTS,
    registered=tuple(_OUTPUTS.offsets),
)
NOTATION = PortNotation("belote_scorer", _INTERFACE, {})
