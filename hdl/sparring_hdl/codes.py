"""The encodings and sizes that the parts of the design share."""

from collections.abc import Sequence

from amaranth import Mux, Value, unsigned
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


SEATS = range(2)
"""P1 and P2, numbered as `turn` is."""

MONEY = unsigned(10)
PERCENT = unsigned(7)

FULL_CREDIT = 500
FULL_STOCK = 5
FULL_HEALTH = 3
CORNER = 2
"""The position furthest from the centre, where a round starts."""


def pick(move: Value, values: Sequence[Value]) -> Value:
    """The value for a move, in three 4-input tables a bit. Invalid codes give the last."""
    kick, punch, left, right, wait = values
    return Mux(move[2], wait, Mux(move[1], Mux(move[0], right, left), Mux(move[0], punch, kick)))
