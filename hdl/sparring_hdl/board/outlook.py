"""Whether anybody can still win."""

from amaranth import Module, Mux, Signal, Value

from sparring_hdl.board.tally import Tally
from sparring_hdl.codes import FULL_STOCK, SEATS, Move, Phase
from sparring_hdl.game_top import GameTop

INWARD = (Move.RIGHT, Move.LEFT)
OUTWARD = (Move.LEFT, Move.RIGHT)
LATENCY = 2
"""Clocks from a change in the game to the answer."""


def dead_end(m: Module, game: GameTop, tally: Tally) -> Signal:
    """High when the moves in hand, and in SHOP those on the shelves, cannot knock anybody out.

    It ignores credit and the order of turns, so it may be late but is never wrong.
    """
    pos = [getattr(game, name) for name in ("p1_pos", "p2_pos")]
    rivals_health = [getattr(game, name) for name in ("p2_health", "p1_health")]

    has = [
        [Signal(range(FULL_STOCK + 1), name=f"has_{seat}_{move.name.lower()}") for move in Move]
        for seat in SEATS
    ]
    for seat in SEATS:
        for move in Move:
            on_offer = Mux(game.phase == Phase.SHOP, tally.stock[seat][move], 0)
            m.d.sync += has[seat][move].eq(tally.hand[seat][move] + on_offer)

    def nearest(seat: int) -> Value:
        steps = has[seat][INWARD[seat]]
        return Mux(steps < pos[seat], (pos[seat] - steps)[:2], 0)

    closest = nearest(0) + nearest(1)
    can_part = pos[0].any() | pos[1].any() | has[0][OUTWARD[0]].any() | has[1][OUTWARD[1]].any()

    def can_win(seat: int) -> Value:
        kicks = Mux((closest <= 1) & can_part, has[seat][Move.KICK], 0)
        punches = Mux(closest == 0, has[seat][Move.PUNCH], 0)
        enough: Value = kicks + 2 * punches >= rivals_health[seat]
        return enough

    stuck = Signal()
    m.d.sync += stuck.eq(~can_win(0) & ~can_win(1))
    return stuck
