"""The score of a game of belote."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.naming import named


class Team(enum.IntEnum, shape=2):
    """One bit a team, so code 3 would be both."""

    NONE = 0
    A = 1
    B = 2


class Taker(enum.IntEnum, shape=1):
    A = 0
    B = 1


class NextRound(enum.IntEnum, shape=2):
    NORMAL = 0
    RESOLUTION = 1
    TIE_BREAK = 2
    OVER = 3


TRICK_POINTS = 162
CAPOT_POINTS = 252
BELOTE_POINTS = 20
USUAL_TARGET = 1000

SCORE_PORT_BITS = 16
TARGET_BITS = 12
DECLARATION_BITS = 10
COUNT_BITS = (TRICK_POINTS + 2**DECLARATION_BITS + BELOTE_POINTS).bit_length()
MOST_IN_A_ROUND = CAPOT_POINTS + 2 * 2**DECLARATION_BITS + BELOTE_POINTS
ROUND_BITS = MOST_IN_A_ROUND.bit_length()
TOTAL_BITS = (2**TARGET_BITS + MOST_IN_A_ROUND).bit_length()
"""Points count only while each total plus the reserve is below the target, so nothing overflows."""


class BeloteScorer(wiring.Component):
    """Scores one round a clock, in the `sync` domain.

    No output depends on an input between edges; each shows a clock's effect right after its edge.
    `new_game` wins over `round_valid`. An impossible round, or one after the end, raises `refused`
    for one clock and changes nothing else. Reset starts a game to 1000 from 0-0.
    """

    new_game: Signal
    target: Signal
    start_a: Signal
    start_b: Signal
    round_valid: Signal
    taker: Signal
    points_a: Signal
    belote: Signal
    capot: Signal
    declarations_a: Signal
    declarations_b: Signal
    total_a: Signal
    total_b: Signal
    reserve: Signal
    counted_a: Signal
    counted_b: Signal
    next_round: Signal
    winner: Signal
    refused: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "new_game": In(1),
                "target": In(TARGET_BITS),
                "start_a": In(TARGET_BITS),
                "start_b": In(TARGET_BITS),
                "round_valid": In(1),
                "taker": In(Taker),
                "points_a": In(range(TRICK_POINTS + 1)),
                "belote": In(Team),
                "capot": In(Team),
                "declarations_a": In(DECLARATION_BITS),
                "declarations_b": In(DECLARATION_BITS),
                "total_a": Out(SCORE_PORT_BITS),
                "total_b": Out(SCORE_PORT_BITS),
                "reserve": Out(SCORE_PORT_BITS),
                "counted_a": Out(SCORE_PORT_BITS),
                "counted_b": Out(SCORE_PORT_BITS),
                "next_round": Out(NextRound),
                "winner": Out(Team),
                "refused": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        goal = Signal(TARGET_BITS, init=USUAL_TARGET)
        totals = [Signal(TOTAL_BITS, name=f"running_{team}") for team in "ab"]
        counted = [Signal(TOTAL_BITS, name=f"last_added_{team}") for team in "ab"]
        # A litige adds as much to a total as to the reserve, so the reserve is at most two thirds
        # of the target before its last litige.
        in_reserve = Signal(TARGET_BITS)
        tie_break_winner = Signal(Team)
        m.d.comb += [
            self.total_a.eq(totals[0]),
            self.total_b.eq(totals[1]),
            self.counted_a.eq(counted[0]),
            self.counted_b.eq(counted[1]),
            self.reserve.eq(in_reserve),
        ]

        # BELOTE-END, BELOTE-RESOLVE and BELOTE-TIE all ask whether the leader is within reach.
        a_leads = named(m, "a_leads", totals[0] > totals[1])
        tied = named(m, "tied", totals[0] == totals[1])
        within_reach = named(m, "within_reach", Mux(a_leads, *totals) + in_reserve, TOTAL_BITS)
        points_count = named(m, "points_count", within_reach < goal)
        reserve_pending = named(m, "reserve_pending", in_reserve != 0)
        leader = named(m, "leader", Mux(tied, tie_break_winner, Mux(a_leads, Team.A, Team.B)))
        at_target = named(m, "at_target", ~(points_count | reserve_pending))
        m.d.comb += self.winner.eq(Mux(at_target, leader, Team.NONE))
        over = named(m, "over", self.winner != Team.NONE)
        extra_round = Mux(reserve_pending, NextRound.RESOLUTION, NextRound.TIE_BREAK)
        m.d.comb += self.next_round.eq(
            Mux(points_count, NextRound.NORMAL, Mux(over, NextRound.OVER, extra_round))
        )

        round_winner, litige, scores, takers_count = self._score_round(m)
        allowed = named(m, "allowed", ~(self._impossible(m) | over))
        accepted = named(m, "accepted", self.round_valid & allowed)

        m.d.sync += self.refused.eq(self.round_valid & ~allowed & ~self.new_game)
        for side, team in enumerate("ab"):
            gain = Mux(points_count, scores[side], 0) + Mux(round_winner[side], in_reserve, 0)
            gain = named(m, f"gain_{team}", gain, TOTAL_BITS)
            with m.If(accepted):
                m.d.sync += [totals[side].eq(totals[side] + gain), counted[side].eq(gain)]
        with m.If(accepted):
            kept = in_reserve + Mux(points_count, takers_count, 0)
            m.d.sync += in_reserve.eq(Mux(litige, kept, 0))
        with m.If(accepted & at_target):
            m.d.sync += tie_break_winner.eq(round_winner)

        with m.If(self.new_game):
            m.d.sync += [
                goal.eq(Mux(self.target == 0, USUAL_TARGET, self.target)),
                totals[0].eq(self.start_a),
                totals[1].eq(self.start_b),
                *(signal.eq(0) for signal in (*counted, in_reserve, tie_break_winner)),
            ]

        return m

    def _impossible(self, m: Module) -> Signal:
        # No points suit a capot by both teams, so its code 3 is refused with the rest.
        return named(
            m,
            "impossible",
            (self.points_a > TRICK_POINTS)
            | self.belote.all()
            | (self.capot[0] & (self.points_a != TRICK_POINTS))
            | (self.capot[1] & (self.points_a != 0)),
        )

    def _score_round(self, m: Module) -> tuple[Signal, Signal, list[Signal], Signal]:
        """Who wins it, whether nobody does, what A and B score, and what a litige holds back."""
        points_b = named(m, "points_b", TRICK_POINTS - self.points_a, len(self.points_a))
        points = (self.points_a, points_b)
        declarations = (self.declarations_a, self.declarations_b)
        bonuses, counts = [], []
        for side, team in enumerate("ab"):
            bonuses.append(named(m, f"belote_{team}", Mux(self.belote[side], BELOTE_POINTS, 0)))
            count = points[side] + declarations[side] + bonuses[side]
            counts.append(named(m, f"count_{team}", count, COUNT_BITS))

        any_capot = named(m, "any_capot", self.capot.any())
        higher = Mux(counts[0] == counts[1], Team.NONE, Mux(counts[0] > counts[1], Team.A, Team.B))
        round_winner = named(m, "round_winner", Mux(any_capot, self.capot, higher))
        litige = named(m, "litige", round_winner == Team.NONE)
        dedans = named(m, "dedans", Mux(self.taker, round_winner[0], round_winner[1]))

        # BELOTE-DEDANS and BELOTE-CAPOT: the winner takes all but the other side's belote.
        winner_takes_all = named(m, "winner_takes_all", any_capot | dedans)
        all_points = Mux(any_capot, CAPOT_POINTS, TRICK_POINTS) + declarations[0] + declarations[1]
        all_points = named(m, "all_points", all_points, ROUND_BITS)

        scores = []
        for side, team in enumerate("ab"):
            swept = Mux(round_winner[side], all_points, 0) + bonuses[side]
            held_back = litige & (self.taker == side)
            score = Mux(winner_takes_all, swept, Mux(held_back, 0, counts[side]))
            scores.append(named(m, f"score_{team}", score, ROUND_BITS))
        # The two counts of a litige are equal, so either is the taker's.
        return round_winner, litige, scores, counts[0]
