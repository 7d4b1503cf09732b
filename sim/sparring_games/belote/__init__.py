"""Belote: scenarios of rounds and of cards, generated games, and score sheets."""

from sparring_games.belote.adapter import Belote

GAME = Belote()
