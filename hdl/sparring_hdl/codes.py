"""The encodings and sizes that the parts of the design share."""

from amaranth import unsigned
from amaranth.lib import enum


class Move(enum.IntEnum, shape=3):
    """A move, and the shop item that buys it. Codes 5 to 7 are invalid."""

    KICK = 0
    PUNCH = 1
    LEFT = 2
    RIGHT = 3
    WAIT = 4


class Phase(enum.IntEnum, shape=1):
    PLAY = 0
    SHOP = 1


class Winner(enum.IntEnum, shape=2):
    NONE = 0
    P1 = 1
    P2 = 2


MONEY = unsigned(10)
PERCENT = unsigned(7)

FULL_CREDIT = 500
FULL_STOCK = 5
FULL_HEALTH = 3
CORNER = 2
"""The position furthest from the centre, where a round starts."""
