"""The fighting game: module `game_top`."""

from sparring_sim.games.fighter.adapter import FighterGame

GAME = FighterGame()
