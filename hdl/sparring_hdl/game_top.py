"""The whole game: two shops, two fighters and the round that joins them."""

from collections.abc import Callable

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import CORNER, FULL_CREDIT, FULL_HEALTH, MONEY, PERCENT, Move, Phase, Winner
from sparring_hdl.fighter import Fighter
from sparring_hdl.shop import FLAGS, PRICES, Shop, ShopPorts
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

    def __init__(self, *, tuned: bool = False, _shop: Callable[[], ShopPorts] = Shop) -> None:
        self._tuned = tuned
        self._shop = _shop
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

        m.submodules.p1 = p1 = Fighter(forward=Move.RIGHT, backward=Move.LEFT)
        m.submodules.p2 = p2 = Fighter(forward=Move.LEFT, backward=Move.RIGHT)

        moves_to_win = Signal(range(MOST_MOVES_COUNTED + 1))
        round_over = Signal()
        distance = Signal.like(p1.distance)
        m.d.comb += [round_over.eq(p1.knocked_out | p2.knocked_out), distance.eq(p1.pos + p2.pos)]

        till = self._add_till(m, round_over, moves_to_win) if self._tuned else None

        for seat, (fighter, opponent) in enumerate([(p1, p2), (p2, p1)]):
            player = PLAYERS[seat]
            m.d.comb += [
                fighter.plays.eq(
                    self.play_valid & (self.phase == Phase.PLAY) & (self.turn == seat)
                ),
                fighter.move.eq(self.play_action),
                fighter.distance.eq(distance),
                fighter.damage_taken.eq(opponent.damage_dealt),
                fighter.round_over.eq(round_over),
                getattr(self, f"{player}_health").eq(fighter.health),
                getattr(self, f"{player}_pos").eq(fighter.pos),
            ]
            shop = self._add_shop(m, player, fighter, moves_to_win)
            if till is None:
                self._pay_in_shop(m, player, shop, round_over)
            else:
                self._pay_at_till(m, player, shop, till)

        m.d.sync += [
            self.err_no_inventory.eq(p1.lacked | p2.lacked),
            self.err_wrong_distance.eq(p1.missed | p2.missed),
        ]
        with m.If((p1.spent | p2.spent) & (moves_to_win != MOST_MOVES_COUNTED)):
            m.d.sync += moves_to_win.eq(moves_to_win + 1)

        with m.If(round_over):
            m.d.sync += [
                self.phase.eq(Phase.SHOP),
                self.winner.eq(Mux(p2.knocked_out, Winner.P1, Winner.P2)),
            ]
        with m.Elif(self.start_round & (self.phase == Phase.SHOP)):
            m.d.sync += [self.phase.eq(Phase.PLAY), self.winner.eq(Winner.NONE), moves_to_win.eq(0)]

        return m

    def _add_shop(
        self, m: Module, player: str, fighter: Fighter, moves_to_win: Signal
    ) -> ShopPorts:
        m.submodules[f"shop_{player}"] = shop = self._shop()

        discount_mult = Signal(PERCENT, name=f"{player}_discount_mult")
        has_won = self.winner == Winner[player.upper()]
        m.d.comb += discount_mult.eq(Mux(has_won, winners_discount(moves_to_win), 100))

        m.d.comb += [
            shop.buy_valid.eq(self._asks_to_buy(player)),
            shop.action_number.eq(getattr(self, f"buy_code_{player}")),
            shop.discount_mult.eq(discount_mult),
            *(getattr(self, f"{flag}_{player}").eq(getattr(shop, flag)) for flag in FLAGS),
            # `grant_onehot` comes a cycle late for a move that is played on the next clock.
            fighter.bought.eq(shop.purchase_success),
            fighter.bought_move.eq(shop.action_number),
        ]
        return shop

    def _asks_to_buy(self, player: str) -> Value:
        buy_valid: Signal = getattr(self, f"buy_valid_{player}")
        return buy_valid & (self.phase == Phase.SHOP)

    def _pay_in_shop(self, m: Module, player: str, shop: ShopPorts, round_over: Signal) -> None:
        # The shop's `credit_out` is the player's only credit register. A second one here would
        # make credit circle between the two, and a purchase would be charged every other clock.
        m.d.comb += [
            shop.credit_in.eq(Mux(round_over, FULL_CREDIT, shop.credit_out)),
            getattr(self, f"{player}_credit").eq(shop.credit_out),
            *(getattr(shop, price).eq(getattr(self, price)) for price in PRICES),
        ]

    def _add_till(self, m: Module, round_over: Signal, moves_to_win: Signal) -> Till:
        m.submodules.till = till = Till()
        m.d.comb += [
            till.round_over.eq(round_over),
            till.discount_mult.eq(winners_discount(moves_to_win)),
            *(till.prices[move].eq(getattr(self, PRICES[move])) for move in Move),
        ]
        return till

    def _pay_at_till(self, m: Module, player: str, shop: ShopPorts, till: Till) -> None:
        seat = PLAYERS.index(player)
        m.d.comb += [
            till.item[seat].eq(shop.action_number),
            till.discounted[seat].eq(self.winner[seat]),
            till.sold[seat].eq(shop.purchase_success),
            getattr(self, f"{player}_credit").eq(till.credit[seat]),
        ]
        # The till refuses first, and then the shop never hears the request.
        with m.If(till.too_dear[seat]):
            m.d.comb += [
                shop.buy_valid.eq(0),
                getattr(self, f"err_credit_{player}").eq(self._asks_to_buy(player)),
            ]
