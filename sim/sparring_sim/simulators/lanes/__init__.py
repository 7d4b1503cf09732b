"""Bit-parallel simulation: 512 test sequences run at once, one in each bit of a vector.

Each of those bit positions is a *lane*. A circuit goes in, and `program` maps it to three-input
gates for the C code in `engine/`. `Player` replays given sequences on it, and `Explorer` makes up
its own to reach bad states and covers. Start with `explorer`.
"""

from sparring_sim.simulators.lanes.explorer import (
    BadState,
    Exploration,
    Explorer,
    Goals,
    signatures,
)
from sparring_sim.simulators.lanes.player import Player

__all__ = ["BadState", "Exploration", "Explorer", "Goals", "Player", "signatures"]
