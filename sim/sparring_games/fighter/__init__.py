"""The fighting game: module `game_top`."""

from sparring_games.fighter.adapter import FighterNotation

GAME = FighterNotation()
