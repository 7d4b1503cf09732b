"""One player in the arena."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import CORNER, FULL_HEALTH, FULL_STOCK, Move, pick
from sparring_hdl.naming import named

STRIKES = {Move.KICK: (1, 1), Move.PUNCH: (2, 0)}
"""The damage that each does, and the only distance at which it lands."""
DAMAGE = range(3)


class Fighter(wiring.Component):
    """Health, position and moves in hand.

    `spent`, `lacked`, `missed`, `damage_dealt` and `knocked_out` answer this cycle's inputs;
    `health` and `pos` change at the edge. `round_over` wins over everything else at that edge.
    """

    forward: Signal
    backward: Signal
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

    def __init__(self) -> None:
        super().__init__(
            {
                "forward": In(Move),
                "backward": In(Move),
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
        hand = [Signal(range(FULL_STOCK + 1), name=f"hand_{move.name.lower()}") for move in Move]

        # Nobody buys and plays in one cycle, so the five counts share one adder.
        chosen = named(m, "chosen", Mux(self.plays, self.move, self.bought_move))
        held = named(m, "held", pick(chosen, hand))
        holds_none = named(m, "holds_none", held == 0)
        plays_a_move = named(m, "plays_a_move", self.plays & (self.move <= max(Move)))
        m.d.comb += [
            self.spent.eq(plays_a_move & ~holds_none),
            self.lacked.eq(plays_a_move & holds_none),
        ]

        minus_or_plus_one = Mux(self.plays, 0b111, 1)
        held_after = named(m, "held_after", held + minus_or_plus_one, len(held))
        hand_changes = named(m, "hand_changes", self.bought | self.spent)
        for move in Move:
            with m.If(hand_changes & (chosen == move)):
                m.d.sync += hand[move].eq(held_after)

        # Not through `spent`: a knock-out reaches most registers, and cannot wait for `held`.
        misses = []
        for move, (damage, distance) in STRIKES.items():
            strike = move.name.lower()
            thrown = self.plays & (self.move == move) & (hand[move] != 0)
            thrown = named(m, f"{strike}_thrown", thrown)
            in_range = named(m, f"{strike}_in_range", self.distance == distance)
            misses.append(thrown & ~in_range)
            with m.If(thrown & in_range):
                m.d.comb += self.damage_dealt.eq(damage)
        m.d.comb += self.missed.eq(misses[0] | misses[1])

        with m.If(self.spent & (self.move == self.forward)):
            m.d.sync += self.pos.eq(self.pos.shift_right(1))  # 2 to 1, and 1 or 0 to 0
        with m.If(self.spent & (self.move == self.backward)):
            m.d.sync += self.pos.eq(Mux(self.pos == 0, 1, CORNER))

        m.d.comb += self.knocked_out.eq(self.health <= self.damage_taken)
        m.d.sync += self.health.eq(self.health - self.damage_taken)

        with m.If(self.round_over):
            m.d.sync += [signal.eq(signal.init) for signal in (self.health, self.pos, *hand)]

        return m
