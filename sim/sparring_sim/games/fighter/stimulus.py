"""Random input for `game_top`: players who watch the golden model, mean to win, and misbehave.

Each lane has habits of its own, from flawless to chaotic. A habit is the odds of doing a thing.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from sparring_golden.fighter import DEFAULT_PRICES
from sparring_golden.fighter.lanes import (
    FULL_PRICE,
    ITEMS,
    PLAYERS,
    GameClock,
    GameLanes,
    Inputs,
    Mask,
    Numbers,
    State,
    choose,
    one_hot,
)
from sparring_sim.crosses import Tally
from sparring_sim.dice import ALWAYS, Dice
from sparring_sim.games.fighter.coverage import PLAN, History
from sparring_sim.games.fighter.lanes import record_inputs, record_outputs
from sparring_sim.games.fighter.ports import GAME_TOP
from sparring_sim.games.fighter.tactics import Plans, draw_plans, sensible_moves
from sparring_sim.games.shop.lanes import empty_block
from sparring_sim.hardware import Block

EPISODE_CLOCKS = 200

DEAREST = 1023
SPARE_PLANS = 4096


class Market:
    """Prices: the defaults or small ones for a whole episode, or new ones on any clock."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.moves = dice.trait([0, 0, 0, 60, ALWAYS, ALWAYS, ALWAYS, ALWAYS])
        self.gouges = dice.trait([10, 60, 128])
        defaults = np.array(DEFAULT_PRICES, np.uint16)[:, None]
        self.prices = choose(dice.chance(60), defaults, dice.bits(5, len(ITEMS)).astype(np.uint16))

    def next_prices(self, state: State) -> Numbers:
        dice = self.dice
        # A discount shows only in the cost, and best in a large one.
        dear = dice.chance(self.gouges) | ((state.winner > 0) & dice.chance(170))
        bargain = np.minimum(*state.credit) >> 4
        prices = dice.bits(10, len(ITEMS)) & choose(dear, DEAREST, bargain)
        if dice.below(8) == 0:
            prices = choose(dice.chance(90, len(ITEMS)), self._edge(state), prices)
        self.prices = choose(dice.chance(self.moves), prices, self.prices)
        return self.prices

    def _edge(self, state: State) -> Numbers:
        """The price that costs one of the players all their credit, or 1 more than that."""
        second, multipliers = self.dice.chance(128), state.multiplier()
        cost = choose(second, state.credit[1], state.credit[0]) + self.dice.bits(1)
        multiplier = choose(second, multipliers[1], multipliers[0])
        price: Numbers = np.ceil(cost * np.float32(FULL_PRICE) / multiplier).astype(np.uint16)
        return price


class Players:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.market = Market(dice)
        self.slips = dice.trait([0, 0, 8, 8, 20, 20, 50, 160])
        self.meddles = dice.trait([0, 20, 60, 160])
        self.resets = dice.trait([0, 0, 0, 0, 1, 1, 2, 10])
        self.rests = dice.trait([0, 0, 0, 4, 4, 30])
        # Those who seldom rest do so for up to a hundred clocks.
        self.rests_on = choose(self.rests < 10, dice.trait([100, 200, 245]), self.rests)
        self.resting: Mask = np.zeros(dice.lanes, np.bool_)
        self._playbook = draw_plans(Dice(dice.rng, dice.lanes + SPARE_PLANS))
        self.plans = self._fresh_plans()

    def opening(self) -> Inputs:
        low, zero = np.zeros(self.dice.lanes, np.bool_), np.zeros(self.dice.lanes, np.uint8)
        buy, code = np.stack([low, low]), np.stack([zero, zero])
        return Inputs(~low, low, low, zero, zero, buy, code, low, self.market.prices)

    def next_inputs(self, state: State) -> Inputs:
        dice = self.dice
        self.resting = dice.chance(choose(self.resting, self.rests_on, self.rests))
        awake = ~self.resting
        shopping, playing = state.shopping & awake, ~state.shopping & awake
        buy, code, ready = self._shop(shopping)
        turn, move, hopeful = self._fight(state, playing)

        giving_up = playing & ~hopeful & dice.chance(70)
        resetting = dice.chance(self.resets) | giving_up | ((state.winner > 0) & dice.chance(3))
        held = dice.chance(128)

        # Strobes that belong to the other phase; and during a reset, any at all.
        stray = dice.chance(choose(resetting, 110, self.meddles), 4)
        meant = np.stack([playing, *buy, ready]) & ~resetting
        ignored = np.stack([shopping, playing, playing, playing]) | resetting
        strobes = meant | (stray & ignored)
        return Inputs(
            reset=resetting & held,
            pulse=resetting & ~held,
            play=strobes[0],
            turn=turn,
            move=move,
            buy=strobes[1:3],
            code=code,
            start=strobes[3],
            prices=self.market.next_prices(state),
        )

    def learn(self, clock: GameClock) -> None:
        """Cross off what was asked for, and plan anew after a win or a reset."""
        inputs, plans = clock.inputs, self.plans
        try_again = clock.sale.too_dear & (self.market.moves > 0)
        settled = one_hot(inputs.code, clock.order.valid & ~try_again)
        plans = plans._replace(
            wishes=plans.wishes - (settled & (plans.wishes > 0).view(np.uint8)),
            delay=plans.delay - (clock.blow.used & (plans.delay > 0)),
        )
        over = clock.blow.won | inputs.reset | inputs.pulse
        self.plans = Plans._make(map(partial(choose, over), self._fresh_plans(), plans))

    def _fresh_plans(self) -> Plans:
        first = self.dice.below(SPARE_PLANS)
        return Plans._make(part[..., first : first + self.dice.lanes] for part in self._playbook)

    def _shop(self, shopping: Mask) -> tuple[Mask, Numbers, Mask]:
        """Each player's strobe and code, and whether they start the round."""
        dice, players = self.dice, len(PLAYERS)
        wishing, wish = dice.pick(self.plans.wishes > 0)
        slipping = dice.chance(self.slips, players)
        code = choose(shopping & wishing & ~slipping, wish, dice.bits(3, players))
        outstanding = self.plans.wishes.sum(axis=1, dtype=np.uint8).max(axis=0)
        on_last_purchase = (outstanding == 1) & dice.chance(70)
        ready = (outstanding == 0) | on_last_purchase | dice.chance(self.slips >> 4)
        return shopping & (wishing | slipping), code, shopping & ready

    def _fight(self, state: State, playing: Mask) -> tuple[Numbers, Numbers, Mask]:
        """The turn and the move, and whether the plan can still work."""
        dice = self.dice
        sensible, hopeful = sensible_moves(state, self.plans)
        found, option = dice.pick(sensible.reshape(-1, dice.lanes))
        turn = (option >= len(ITEMS)).view(np.uint8)
        move = option - turn * len(ITEMS)
        planned = playing & found & ~dice.chance(self.slips)
        return (
            choose(planned, turn, dice.bits(1)),
            choose(planned, move, dice.bits(3)),
            hopeful | found,
        )


def stimulate(rng: np.random.Generator, lanes: int) -> Block:
    block = empty_block(GAME_TOP, (EPISODE_CLOCKS, lanes))
    game, players = GameLanes(lanes), Players(Dice(rng, lanes))
    clock = game.step(players.opening())
    history, tally = History(clock), Tally(PLAN)
    for index in range(EPISODE_CLOCKS):
        if index:
            clock = game.step(players.next_inputs(game.state))
            players.learn(clock)
            history.advance(clock)
            tally.add(history)
        record_inputs(block, index, clock.inputs)
        record_outputs(block, index, clock)
    return replace(block, coverage=tally.hits())
