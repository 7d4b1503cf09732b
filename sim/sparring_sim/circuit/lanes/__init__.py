"""Bit-parallel simulation of a circuit: 512 episodes at once, one in each bit of a vector."""

from sparring_sim.circuit.lanes.explorer import Alarm, Exploration, Explorer, Goals, signatures
from sparring_sim.circuit.lanes.player import Player

__all__ = ["Alarm", "Exploration", "Explorer", "Goals", "Player", "signatures"]
