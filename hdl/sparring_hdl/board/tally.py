"""What the players must see and `game_top` has no ports for, counted again outside it."""

from amaranth import Array, Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import FULL_STOCK, SEATS, Move
from sparring_hdl.game_top import MOST_MOVES_COUNTED

COUNT = range(FULL_STOCK + 1)


class Tally(wiring.Component):
    """Hands, shelves and the length of the round, from what `game_top` answered.

    `bought` and `spent` say what `seat` did with `move`. `won` wins over `spent` at an edge.
    """

    seat: Signal
    move: Signal
    bought: Signal
    spent: Signal
    started: Signal
    won: Signal
    hand: list[list[Signal]]
    stock: list[list[Signal]]
    moves_to_win: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "seat": In(1),
                "move": In(Move),
                **{event: In(1) for event in ("bought", "spent", "started", "won")},
                "hand": Out(COUNT).array(len(SEATS), len(Move)),
                "stock": Out(COUNT, init=FULL_STOCK).array(len(SEATS), len(Move)),
                "moves_to_win": Out(range(MOST_MOVES_COUNTED + 1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        for seat in SEATS:
            held, left = Array(self.hand[seat])[self.move], Array(self.stock[seat])[self.move]
            with m.If(self.won):
                m.d.sync += [count.eq(0) for count in self.hand[seat]]
            with m.Elif(self.bought & (self.seat == seat)):
                m.d.sync += [held.eq(held + 1), left.eq(left - 1)]
            with m.Elif(self.spent & (self.seat == seat)):
                m.d.sync += held.eq(held - 1)

        with m.If(self.started):
            m.d.sync += self.moves_to_win.eq(0)
        with m.Elif(self.spent & (self.moves_to_win != MOST_MOVES_COUNTED)):
            m.d.sync += self.moves_to_win.eq(self.moves_to_win + 1)

        return m
