"""Turns each key into one clock of the game, and says what came of it."""

from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Module,
    Mux,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.build import Platform
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.board import outlook
from sparring_hdl.board.keys import KEY, Request
from sparring_hdl.board.tally import Tally
from sparring_hdl.codes import SEATS, Move, Phase
from sparring_hdl.game_top import PLAYERS, GameTop
from sparring_hdl.shop import PRICES

BOARD_PRICES = (100, 150, 50, 50, 30)


class News(enum.IntEnum, shape=4):
    NEW_MATCH = 0
    HELP = enum.auto()
    UNKNOWN_KEY = enum.auto()
    ONLY_IN_SHOP = enum.auto()
    ONLY_IN_PLAY = enum.auto()
    BOUGHT = enum.auto()
    TOO_DEAR = enum.auto()
    SOLD_OUT = enum.auto()
    STARTED = enum.auto()
    MOVED = enum.auto()
    MISSED = enum.auto()
    NOT_HELD = enum.auto()
    WON = enum.auto()


class Referee(wiring.Component):
    """Takes a `key` when `waiting` and `ready` are high, and then holds `reporting` until `told`.

    While `reporting`, `game`, `tally` and the outputs stand still: `news` is what `seat` did
    with `move`, and `turn` is who moves next. Out of reset it reports a new match.
    """

    key: Any
    waiting: Signal
    told: Signal
    ready: Signal
    reporting: Signal
    news: Signal
    seat: Signal
    move: Signal
    turn: Signal
    dead_end: Signal

    def __init__(self) -> None:
        self.game = GameTop(tuned=True)
        self.tally = Tally()
        super().__init__(
            {
                "key": In(KEY),
                "waiting": In(1),
                "told": In(1),
                "ready": Out(1),
                "reporting": Out(1),
                "news": Out(News),
                "seat": Out(1),
                "move": Out(Move),
                "turn": Out(1),
                "dead_end": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        game, tally = self.game, self.tally

        # The game's reset is asynchronous, so it comes straight from a register.
        restart = Signal(init=1)
        m.d.sync += restart.eq(0)
        m.domains.match = ClockDomain(async_reset=True, local=True)
        m.d.comb += [ClockSignal("match").eq(ClockSignal()), ResetSignal("match").eq(restart)]
        m.submodules.game = DomainRenamer("match")(game)
        m.submodules.tally = DomainRenamer("match")(tally)

        m.d.comb += [
            *(getattr(game, PRICES[move]).eq(BOARD_PRICES[move]) for move in Move),
            *(getattr(game, f"buy_code_{player}").eq(self.move) for player in PLAYERS),
            game.play_action.eq(self.move),
            game.turn.eq(self.seat),
            tally.seat.eq(self.seat),
            tally.move.eq(self.move),
            self.dead_end.eq(outlook.dead_end(m, game, tally)),
        ]

        has_moves = Cat(Cat(tally.hand[seat]).any() for seat in SEATS)
        with m.If(has_moves.xor()):  # the player who has none is passed over
            m.d.sync += self.turn.eq(has_moves[1])

        with m.FSM(init="settle 0"):
            with m.State("idle"):
                m.d.comb += self.ready.eq(1)
                with m.If(self.waiting):
                    self._take_key(m, restart)
            with m.State("buy"):
                self._buy(m)
                m.next = "settle 0"
            with m.State("start"):
                m.d.comb += [game.start_round.eq(1), tally.started.eq(1)]
                m.d.sync += [self.news.eq(News.STARTED), self.turn.eq(0)]
                m.next = "settle 0"
            with m.State("move"):
                m.d.comb += game.play_valid.eq(1)
                m.next = "judge"
            with m.State("judge"):
                self._judge_move(m)
                m.next = "settle 0"
            for clock in range(outlook.LATENCY):
                with m.State(f"settle {clock}"):
                    m.next = f"settle {clock + 1}" if clock + 1 < outlook.LATENCY else "report"
            with m.State("report"):
                m.d.comb += self.reporting.eq(1)
                with m.If(self.told):
                    m.next = "idle"

        return m

    def _take_key(self, m: Module, restart: Signal) -> None:
        request, in_shop = self.key.request, self.game.phase == Phase.SHOP
        m.d.sync += [
            self.seat.eq(Mux(request == Request.BUY, self.key.buyer, self.turn)),
            self.move.eq(self.key.move),
        ]
        m.next = "settle 0"
        with m.If(request == Request.NEW_MATCH):
            m.d.sync += [self.news.eq(News.NEW_MATCH), restart.eq(1)]
        with m.Elif(request == Request.HELP):
            m.d.sync += self.news.eq(News.HELP)
        with m.Elif(request == Request.UNKNOWN):
            m.d.sync += self.news.eq(News.UNKNOWN_KEY)
        with m.Elif((request == Request.MOVE) == in_shop):
            m.d.sync += self.news.eq(Mux(in_shop, News.ONLY_IN_PLAY, News.ONLY_IN_SHOP))
        with m.Elif(request == Request.BUY):
            m.next = "buy"
        with m.Elif(request == Request.START):
            m.next = "start"
        with m.Else():
            m.next = "move"

    def _buy(self, m: Module) -> None:
        for seat, player in enumerate(PLAYERS):
            m.d.comb += getattr(self.game, f"buy_valid_{player}").eq(self.seat == seat)

        def raised(flag: str) -> Value:
            flags: Value = Cat(getattr(self.game, f"{flag}_{player}") for player in PLAYERS)
            return flags.any()

        with m.If(raised("purchase_success")):
            m.d.comb += self.tally.bought.eq(1)
            m.d.sync += self.news.eq(News.BOUGHT)
        with m.Else():
            m.d.sync += self.news.eq(Mux(raised("err_credit"), News.TOO_DEAR, News.SOLD_OUT))

    def _judge_move(self, m: Module) -> None:
        with m.If(self.game.err_no_inventory):
            m.d.sync += self.news.eq(News.NOT_HELD)
        with m.Else():
            m.d.comb += self.tally.spent.eq(1)
            m.d.sync += self.turn.eq(~self.seat)
            with m.If(self.game.phase == Phase.SHOP):
                m.d.comb += self.tally.won.eq(1)
                m.d.sync += self.news.eq(News.WON)
            with m.Else():
                m.d.sync += self.news.eq(Mux(self.game.err_wrong_distance, News.MISSED, News.MOVED))
