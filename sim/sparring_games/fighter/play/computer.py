"""The computer player. It shops first and in the open, then searches the round to its end."""

import random
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from sparring_games.fighter.play.outlook import (
    ATTACKS,
    INWARD,
    REMEMBERED_POSITIONS,
    can_finish,
    can_get,
    mover,
    outcomes,
)
from sparring_golden.fighter import GameState, Move
from sparring_golden.fighter.game import WALL

# With more, its shelf is bare in the next round, and no hand can beat it in this one.
_WAITS_A_ROUND = 2
# A win that is one move further off is worth a little less, so the computer does not dawdle.
_PATIENCE = 0.99


class Prospect(NamedTuple):
    """1 is a win, -1 a loss, 0 a round that nobody finishes. Compared in this order."""

    certain: int
    """Against a rival who makes no mistake."""
    likely: float
    """On average, against a rival who moves at random."""


class Computer:
    def __init__(self, who: int, rng: random.Random) -> None:
        self.who = who
        self._rng = rng

    def shopping_list(self, state: GameState) -> tuple[Move, ...]:
        """An attack, the steps to the centre, and waits so that the rival must step in first."""
        inward = INWARD[self.who]
        steps = (inward,) * min(WALL, state.players[self.who].stock[inward])
        kits = [steps + attack.blows for attack in ATTACKS]
        kits = [kit for kit in kits if can_get(state, self.who, kit)]
        if not kits:
            return ()
        kit = self._rng.choice(kits)
        for _ in range(_WAITS_A_ROUND):
            if can_get(state, self.who, (*kit, Move.WAIT)):
                kit = (*kit, Move.WAIT)
        return kit

    def move(self, state: GameState) -> Move:
        """The best of the moves in hand; there must be one."""
        prospects = {
            move: _prospect(after, 1 - self.who, self.who)
            for move, after in outcomes(state, self.who)
        }
        best = max(prospects.values())
        return self._rng.choice([move for move in prospects if prospects[move] == best])


@lru_cache(REMEMBERED_POSITIONS)
def _prospect(state: GameState, due: int, me: int) -> Prospect:
    if state.winner is not None:
        return Prospect(1, 1) if state.winner == me else Prospect(-1, -1)
    if not can_finish(state, due):
        return Prospect(0, 0)
    who = mover(state, due)
    ahead = [_prospect(after, 1 - who, me) for _, after in outcomes(state, who)]
    if who == me:
        certain, likely = max(ahead)
    else:
        certain, likely = min(ahead).certain, fmean(prospect.likely for prospect in ahead)
    return Prospect(certain, likely * _PATIENCE)
