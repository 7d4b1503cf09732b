"""Bit-parallel simulation of a circuit: 512 sequences at once, one in each bit of a vector."""

from sparring_sim.simulators.lanes.explorer import (
    BadState,
    Exploration,
    Explorer,
    Goals,
    signatures,
)
from sparring_sim.simulators.lanes.player import Player

__all__ = ["BadState", "Exploration", "Explorer", "Goals", "Player", "signatures"]
