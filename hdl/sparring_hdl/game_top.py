"""The whole game: two shops, two fighters and the round that joins them."""

from collections.abc import Callable

from amaranth import Elaboratable, Instance, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import CORNER, FULL_CREDIT, FULL_HEALTH, MONEY, Move, Phase, Winner
from sparring_hdl.fighter import Fighter
from sparring_hdl.naming import named
from sparring_hdl.shop import FLAGS, PRICES, Shop
from sparring_hdl.till import Till

PLAYERS = ("p1", "p2")
MOST_MOVES_COUNTED = 15


def winners_discount(moves_to_win: Value) -> Value:
    return Mux(moves_to_win <= 6, 80, Mux(moves_to_win <= 9, 90, 95))


class GameTop(wiring.Component):
    """The two-player fighting game, in the `sync` domain.

    The eight purchase flags answer this cycle's inputs. Every other output is registered, and
    shows the effect of a cycle's inputs right after its edge.

    `tuned` gives the same behaviour in less logic. One `Till` then handles the money, and the
    shops only keep stock: they see prices of 0, so synthesis removes their arithmetic. The state
    is the same, except that credit is in the till and not in each shop's `credit_out`.
    """

    turn: Signal
    play_valid: Signal
    play_action: Signal
    start_round: Signal
    phase: Signal
    winner: Signal
    err_no_inventory: Signal
    err_wrong_distance: Signal

    def __init__(
        self,
        *,
        tuned: bool = False,
        _place: Callable[[wiring.Component], Elaboratable | Instance] = lambda part: part,
    ) -> None:
        self._tuned = tuned
        self._place = _place
        super().__init__(
            {
                "turn": In(1),
                "play_valid": In(1),
                "play_action": In(Move),
                **{f"buy_valid_{player}": In(1) for player in PLAYERS},
                **{f"buy_code_{player}": In(Move) for player in PLAYERS},
                "start_round": In(1),
                **{price: In(MONEY) for price in PRICES},
                "phase": Out(Phase, init=Phase.SHOP),
                **{f"{player}_health": Out(range(FULL_HEALTH + 1)) for player in PLAYERS},
                **{f"{player}_credit": Out(MONEY) for player in PLAYERS},
                **{f"{player}_pos": Out(range(CORNER + 1)) for player in PLAYERS},
                "winner": Out(Winner),
                **{f"{flag}_{player}": Out(1) for player in PLAYERS for flag in FLAGS},
                "err_no_inventory": Out(1),
                "err_wrong_distance": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        p1, p2 = Fighter(), Fighter()
        m.submodules.p1, m.submodules.p2 = self._place(p1), self._place(p2)
        m.d.comb += [p1.forward.eq(Move.RIGHT), p1.backward.eq(Move.LEFT)]
        m.d.comb += [p2.forward.eq(Move.LEFT), p2.backward.eq(Move.RIGHT)]

        moves_to_win = Signal(range(MOST_MOVES_COUNTED + 1))
        shopping = named(m, "shopping", self.phase == Phase.SHOP)
        move_played = named(m, "move_played", self.play_valid & ~shopping)
        round_starts = named(m, "round_starts", self.start_round & shopping)
        round_over = named(m, "round_over", p1.knocked_out | p2.knocked_out)
        distance = named(m, "distance", p1.pos + p2.pos)
        winners_mult = named(m, "winners_discount_mult", winners_discount(moves_to_win))

        till = self._add_till(m, round_over, winners_mult) if self._tuned else None

        for seat, (fighter, opponent) in enumerate([(p1, p2), (p2, p1)]):
            player = PLAYERS[seat]
            m.d.comb += [
                fighter.plays.eq(move_played & (self.turn == seat)),
                fighter.move.eq(self.play_action),
                fighter.distance.eq(distance),
                fighter.damage_taken.eq(opponent.damage_dealt),
                fighter.round_over.eq(round_over),
                getattr(self, f"{player}_health").eq(fighter.health),
                getattr(self, f"{player}_pos").eq(fighter.pos),
            ]
            shop = self._add_shop(m, player, fighter, winners_mult)
            asks = named(m, f"{player}_asks", getattr(self, f"buy_valid_{player}") & shopping)
            if till is None:
                self._pay_in_shop(m, player, shop, asks, round_over)
            else:
                self._pay_at_till(m, player, shop, asks, till)

        m.d.sync += [
            self.err_no_inventory.eq(p1.lacked | p2.lacked),
            self.err_wrong_distance.eq(p1.missed | p2.missed),
        ]
        with m.If((p1.spent | p2.spent) & (moves_to_win != MOST_MOVES_COUNTED)):
            m.d.sync += moves_to_win.eq(moves_to_win + 1)

        with m.If(round_starts):
            m.d.sync += [self.phase.eq(Phase.PLAY), self.winner.eq(Winner.NONE), moves_to_win.eq(0)]
        with m.If(round_over):
            m.d.sync += [
                self.phase.eq(Phase.SHOP),
                self.winner.eq(Mux(p2.knocked_out, Winner.P1, Winner.P2)),
            ]

        return m

    def _add_shop(self, m: Module, player: str, fighter: Fighter, winners_mult: Signal) -> Shop:
        shop = Shop()
        m.submodules[f"shop_{player}"] = self._place(shop)

        has_won = self.winner == Winner[player.upper()]
        discount_mult = named(m, f"{player}_discount_mult", Mux(has_won, winners_mult, 100))

        m.d.comb += [
            shop.action_number.eq(getattr(self, f"buy_code_{player}")),
            shop.discount_mult.eq(discount_mult),
            *(getattr(self, f"{flag}_{player}").eq(getattr(shop, flag)) for flag in FLAGS),
            # `grant_onehot` comes a cycle late for a move that is played on the next clock.
            fighter.bought.eq(shop.purchase_success),
            fighter.bought_move.eq(shop.action_number),
        ]
        return shop

    def _pay_in_shop(
        self, m: Module, player: str, shop: Shop, asks: Signal, round_over: Signal
    ) -> None:
        # The shop's `credit_out` is the player's only credit register. A second one here would
        # make credit circle between the two, and a purchase would be charged every other clock.
        m.d.comb += [
            shop.buy_valid.eq(asks),
            shop.credit_in.eq(Mux(round_over, FULL_CREDIT, shop.credit_out)),
            getattr(self, f"{player}_credit").eq(shop.credit_out),
            *(getattr(shop, price).eq(getattr(self, price)) for price in PRICES),
        ]

    def _add_till(self, m: Module, round_over: Signal, winners_mult: Signal) -> Till:
        till = Till()
        m.submodules.till = self._place(till)
        m.d.comb += [
            till.round_over.eq(round_over),
            till.discount_mult.eq(winners_mult),
            *(till.prices[move].eq(getattr(self, PRICES[move])) for move in Move),
        ]
        return till

    def _pay_at_till(self, m: Module, player: str, shop: Shop, asks: Signal, till: Till) -> None:
        seat = PLAYERS.index(player)
        m.d.comb += [
            till.item[seat].eq(shop.action_number),
            till.discounted[seat].eq(self.winner[seat]),
            till.sold[seat].eq(shop.purchase_success),
            getattr(self, f"{player}_credit").eq(till.credit[seat]),
            # The till refuses first, and then the shop never hears the request.
            shop.buy_valid.eq(asks & ~till.too_dear[seat]),
            getattr(self, f"err_credit_{player}").eq(asks & till.too_dear[seat]),
        ]
