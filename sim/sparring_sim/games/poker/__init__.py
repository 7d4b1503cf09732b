"""No-limit Texas hold'em: scenarios, PHH hand histories and generated hands."""

from sparring_sim.games.poker.adapter import Poker

GAME = Poker()
