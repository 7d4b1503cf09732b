"""No-limit Texas hold'em: scenarios, PHH hand histories and generated hands."""

from sparring_games.poker.adapter import Poker

GAME = Poker()
