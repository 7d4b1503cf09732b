"""The pots of a poker showdown, and who takes them."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.naming import named

STAKE_BITS = 16
RANK_BITS = 13
SEAT_COUNTS = range(2, 10)


class SidePots(wiring.Component):
    """Takes a `showdown` and gives its `payouts`, one at a time, in the `sync` domain.

    A showdown has `stakes`, `folded` and `ranks`, each with seat 0 (left of the button) lowest. A
    payout is just wide enough for every seat's chips: 19 bits for six seats.

    There is a pot for each different stake among the seats that have not folded, and one if all
    have. Each takes `3 * seats` clocks plus one for each bit of a payout. So for six seats
    `payouts.valid` rises 37 edges a pot after the one that took the showdown, and 222 at most.
    `showdown.ready` is low from that edge until the one that takes the payouts. No output depends
    on an input between edges, and the payouts mean nothing while they are not valid.
    """

    showdown: stream.Interface
    payouts: stream.Interface

    def __init__(self, seats: int = 6) -> None:
        if seats not in SEAT_COUNTS:
            raise ValueError(f"seats must be {SEAT_COUNTS[0]} to {SEAT_COUNTS[-1]}, not {seats}")
        self._seats = seats
        self._pot_bits = (seats * (2**STAKE_BITS - 1)).bit_length()
        showdown = data.StructLayout(
            {
                "stakes": data.ArrayLayout(STAKE_BITS, seats),
                "folded": seats,
                "ranks": data.ArrayLayout(RANK_BITS, seats),
            }
        )
        super().__init__(
            {
                "showdown": In(stream.Signature(showdown)),
                "payouts": Out(stream.Signature(data.ArrayLayout(self._pot_bits, seats))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        seats, showdown = self._seats, self.showdown.payload

        # Each pot goes through four stages, one-hot. In all but `dividing` the seats pass by one a
        # clock, so that they share one set of arithmetic.
        surveying, collecting, dividing, paying = (
            Signal(name=name) for name in ("surveying", "collecting", "dividing", "paying")
        )
        step = Signal(range(self._pot_bits))
        done = self.payouts.valid

        # Whatever is set before it is read needs no reset.
        stakes = Signal(seats * STAKE_BITS, reset_less=True)
        ranks = Signal(seats * RANK_BITS, reset_less=True)
        eligible = Signal(seats, reset_less=True)
        level = Signal(STAKE_BITS, reset_less=True)
        best_rank = Signal(RANK_BITS, reset_less=True)
        seen_eligible = Signal(reset_less=True)
        side_pot_follows = Signal(reset_less=True)
        winners = Signal(range(seats + 1), reset_less=True)
        pot = Signal(self._pot_bits, reset_less=True)
        odd_chips = Signal(range(seats), reset_less=True)
        payouts = self.payouts.payload.as_value()

        stake = named(m, "seat_stake", stakes[:STAKE_BITS])
        rank = named(m, "seat_rank", ranks[:RANK_BITS])
        is_eligible = named(m, "seat_is_eligible", eligible[0])
        wins = named(m, "seat_wins", is_eligible & (rank == best_rank))
        is_short = named(m, "seat_is_short", stake < level)

        passing = named(m, "seats_pass", surveying | collecting | paying)
        working = named(m, "working", passing | dividing)
        m.d.comb += self.showdown.ready.eq(~(working | done))
        accepted = named(m, "accepted", self.showdown.ready & self.showdown.valid)
        last_step = named(m, "last_step", step == Mux(dividing, self._pot_bits - 1, seats - 1))
        pot_paid = named(m, "pot_paid", paying & last_step)
        pot_opens = named(m, "pot_opens", accepted | (pot_paid & side_pot_follows))

        with m.If(working):
            m.d.sync += step.eq(Mux(last_step, 0, step + 1))
        with m.If(last_step):
            m.d.sync += [
                surveying.eq(0),
                collecting.eq(surveying),
                dividing.eq(collecting),
                paying.eq(dividing),
            ]
        m.d.sync += done.eq(Mux(done, ~self.payouts.ready, pot_paid & ~side_pot_follows))

        # Survey: the lowest stake closes this pot, and the best rank wins it.
        surveyed = named(m, "seat_surveyed", surveying & is_eligible)
        is_first = named(m, "seat_is_first", ~seen_eligible)
        with m.If(surveyed):
            m.d.sync += seen_eligible.eq(1)
        with m.If(surveyed & (is_first | is_short)):
            m.d.sync += level.eq(stake)
        with m.If(surveyed & (is_first | (rank > best_rank))):
            m.d.sync += best_rank.eq(rank)
        with m.If(surveyed & seen_eligible & (stake != level)):
            m.d.sync += side_pot_follows.eq(1)

        # Collect: every seat pays up to the level, and the last pot takes all that is left.
        paid_in = named(m, "seat_pays_in", Mux(side_pot_follows & ~is_short, level, stake))
        with m.If(collecting):
            m.d.sync += [pot.eq(pot + paid_in), winners.eq(winners + wins)]

        # Divide, a bit a clock: `pot` becomes one winner's share, and the remainder is odd chips.
        dividend = named(m, "dividend", Cat(pot[-1], odd_chips))
        goes_in = named(m, "winners_go_in", dividend >= winners)
        with m.If(dividing):
            m.d.sync += [
                pot.eq(Cat(goes_in, pot)),
                odd_chips.eq(Mux(goes_in, dividend - winners, dividend)),
            ]

        # Pay: the first winners take an odd chip each. A seat with no stake left drops out.
        odd_chip = named(m, "odd_chip_left", odd_chips != 0)
        payout = payouts[: self._pot_bits] + Mux(wins, pot + odd_chip, 0)
        payout = named(m, "seat_payout", payout, self._pot_bits)
        with m.If(paying):
            m.d.sync += payouts.eq(_passed_on(payouts, payout))
        with m.If(paying & wins & odd_chip):
            m.d.sync += odd_chips.eq(odd_chips - 1)

        stake_left = named(m, "seat_stake_left", stake - Mux(collecting, paid_in, 0), STAKE_BITS)
        stays = named(m, "seat_stays", is_eligible & ~(paying & (stake == 0)))
        with m.If(passing):
            m.d.sync += [
                stakes.eq(_passed_on(stakes, stake_left)),
                ranks.eq(_passed_on(ranks, rank)),
                eligible.eq(_passed_on(eligible, stays)),
            ]

        with m.If(pot_opens):
            m.d.sync += surveying.eq(1)
            m.d.sync += [
                each.eq(0) for each in (seen_eligible, side_pot_follows, winners, pot, odd_chips)
            ]
        with m.If(accepted):
            m.d.sync += [
                stakes.eq(showdown.stakes),
                ranks.eq(showdown.ranks),
                eligible.eq(~showdown.folded),
                payouts.eq(0),
            ]

        return m


def _passed_on(ring: Value, last: Value) -> Value:
    """With the next seat in the lowest bits, and this one at the back as `last`."""
    return Cat(ring[len(last) :], last)
