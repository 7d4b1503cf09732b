"""One player in the arena."""

from amaranth import Array, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import CORNER, FULL_HEALTH, FULL_STOCK, Move, pick

STRIKES = {Move.KICK: (1, 1), Move.PUNCH: (2, 0)}
"""The damage that each does, and the only distance at which it lands."""
DAMAGE = range(3)


class Fighter(wiring.Component):
    """Health, position and moves in hand.

    `spent`, `lacked`, `missed`, `damage_dealt` and `knocked_out` answer this cycle's inputs;
    `health` and `pos` change at the edge. `round_over` wins over everything else at that edge.
    """

    bought: Signal
    bought_move: Signal
    plays: Signal
    move: Signal
    distance: Signal
    damage_taken: Signal
    round_over: Signal
    health: Signal
    pos: Signal
    spent: Signal
    lacked: Signal
    missed: Signal
    damage_dealt: Signal
    knocked_out: Signal

    def __init__(self, *, forward: Move, backward: Move) -> None:
        self._forward = forward
        self._backward = backward
        super().__init__(
            {
                "bought": In(1),
                "bought_move": In(Move),
                "plays": In(1),
                "move": In(Move),
                "distance": In(range(2 * CORNER + 1)),
                "damage_taken": In(DAMAGE),
                "round_over": In(1),
                "health": Out(range(FULL_HEALTH + 1), init=FULL_HEALTH),
                "pos": Out(range(CORNER + 1), init=CORNER),
                "spent": Out(1),
                "lacked": Out(1),
                "missed": Out(1),
                "damage_dealt": Out(DAMAGE),
                "knocked_out": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        # Shops are never refilled, so a hand holds at most one shelf of each move.
        hand = Array(
            Signal(range(FULL_STOCK + 1), name=f"hand_{move.name.lower()}") for move in Move
        )

        # Nobody buys and plays in one cycle, so the five counts share one adder.
        chosen = Signal(Move)
        held = Signal.like(hand[0])
        m.d.comb += chosen.eq(Mux(self.plays, self.move, self.bought_move))
        m.d.comb += held.eq(pick(chosen, hand))

        with m.If(self.plays & (self.move <= max(Move))):
            m.d.comb += [self.spent.eq(held != 0), self.lacked.eq(held == 0)]

        after = Signal.like(held)
        m.d.comb += after.eq(held + Mux(self.plays, 0b111, 1))  # minus or plus one
        for move in Move:
            with m.If((self.bought | self.spent) & (chosen == move)):
                m.d.sync += hand[move].eq(after)

        # Not through `spent`: a knock-out reaches most registers, and cannot wait for `held`.
        for move, (damage, distance) in STRIKES.items():
            with m.If(self.plays & (self.move == move) & (hand[move] != 0)):
                with m.If(self.distance == distance):
                    m.d.comb += self.damage_dealt.eq(damage)
                with m.Else():
                    m.d.comb += self.missed.eq(1)

        with m.If(self.spent & (self.move == self._forward)):
            m.d.sync += self.pos.eq(Mux(self.pos == CORNER, 1, 0))
        with m.If(self.spent & (self.move == self._backward)):
            m.d.sync += self.pos.eq(Mux(self.pos == 0, 1, CORNER))

        m.d.comb += self.knocked_out.eq(self.health <= self.damage_taken)
        m.d.sync += self.health.eq(self.health - self.damage_taken)

        with m.If(self.round_over):
            m.d.sync += [signal.eq(signal.init) for signal in (self.health, self.pos, *hand)]

        return m
