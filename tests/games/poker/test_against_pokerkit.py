"""A second opinion: generated hands are played on both engines, one decision at a time.

Every disagreement must be one of PokerKit's departures from the rules in docs/poker.md, and is
shown to be so by the circumstance that causes it. Any other fails the test.
"""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pokerkit
import pytest

from sparring_games.poker.model import Setup
from sparring_games.poker.players import next_action, random_setup
from sparring_games.poker.record import ODD_CHIP, excuse_for
from sparring_golden.poker import (
    CheckOrCall,
    DealBoard,
    DealHole,
    Fold,
    Hand,
    LegalActions,
    PotRule,
    RaiseTo,
    Show,
    Stakes,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HANDS = 1000
DIVISIBLE_BY_ANY_TABLE = 2520
Step = pokerkit.Automation
AUTOMATIC = (
    Step.ANTE_POSTING,
    Step.BET_COLLECTION,
    Step.BLIND_OR_STRADDLE_POSTING,
    Step.RUNOUT_COUNT_SELECTION,
    Step.HAND_KILLING,
    Step.CHIPS_PUSHING,
    Step.CHIPS_PULLING,
)


class Diverged(Exception):
    """A known departure after which the two engines are no longer playing the same hand."""


class Duel:
    def __init__(self, setup):
        stakes = setup.stakes
        self.setup = setup
        self.ours = Hand(stakes, setup.stacks)
        self.theirs = pokerkit.NoLimitTexasHoldem.create_state(
            AUTOMATIC,
            stakes.trim_antes,
            stakes.antes or 0,
            stakes.blinds,
            stakes.min_bet,
            setup.stacks,
            len(setup.stacks),
            mode=pokerkit.Mode.CASH_GAME,
        )
        self.actions = []
        self.departures = set()
        self.street = []
        """(player, the highest bet as they left it) for each move of this street."""

    def play(self, action):
        legal = self.ours.legal_actions()
        if legal:
            self.compare(legal)
        if isinstance(action, RaiseTo) and not self.theirs.can_complete_bet_or_raise_to():
            action = CheckOrCall(action.player)
        self.ours.apply(action)
        self.tell_them(action)
        self.actions.append(action)
        highest = max(self.theirs.bets)
        self.street = [*self.street, (legal.player, highest)] if legal else [(None, highest)]
        if isinstance(action, DealHole) and action.player == len(self.setup.stacks) - 1:
            self.compare_antes()
        if self.ours.legal_actions() is None and self.theirs.actor_index is not None:
            self.make_idle_check()

    def tell_them(self, action):
        match action:
            case DealHole(player, cards):
                self.theirs.deal_hole("".join(cards), player)
            case DealBoard(cards):
                self.show_their_cards()
                self.theirs.burn_card("??")
                self.theirs.deal_board("".join(cards))
            case Fold():
                self.theirs.fold()
            case CheckOrCall():
                self.theirs.check_or_call()
            case RaiseTo(_, amount):
                self.theirs.complete_bet_or_raise_to(amount)
            case Show():
                self.show_their_cards()

    def show_their_cards(self):
        while self.theirs.showdown_index is not None:
            self.theirs.show_or_muck_hole_cards(True)

    def compare_antes(self):
        stakes = self.setup.stakes
        if stakes.trim_antes and 0 in stakes.antes:
            big_blind = 0 if len(self.setup.stacks) == 2 else 1
            if self.setup.stacks[big_blind] < stakes.antes[1] + stakes.blinds[1]:
                raise Diverged("posts a blind short by an ante that went back")

    def make_idle_check(self):
        assert self.theirs.checking_or_calling_amount == 0
        assert sum(map(bool, self.live_stacks())) == 1
        self.departures.add("asks for a check when nobody can bet")
        self.ours.apply(CheckOrCall(self.theirs.actor_index))
        self.theirs.check_or_call()

    def live_stacks(self):
        return [s for s, live in zip(self.theirs.stacks, self.theirs.statuses, strict=True) if live]

    def compare(self, ours):
        theirs = LegalActions(
            self.theirs.actor_index,
            self.theirs.checking_or_calling_amount,
            self.theirs.min_completion_betting_or_raising_to_amount,
            self.theirs.max_completion_betting_or_raising_to_amount,
        )
        if theirs == ours:
            return
        if self.short_blind_sets_the_price(ours, theirs):
            raise Diverged("lowers the call after a short blind")
        if theirs.player != ours.player:
            assert not self.ours.state().board
            assert self.nobody_can_beat(self.theirs.bets[ours.player], ours.player)
            raise Diverged("skips a blind that covers everyone")
        assert theirs.to_call == ours.to_call
        assert None in (theirs.min_raise_to, ours.min_raise_to)
        if ours.min_raise_to and self.nobody_can_beat(max(self.theirs.bets), ours.player):
            self.departures.add("bars a raise that nobody could call")
        else:
            assert bool(ours.min_raise_to) == self.is_open_by_the_rule(ours.player)
            wrong = "bars a raise that is open" if ours.min_raise_to else "reopens too soon"
            self.departures.add(wrong)

    def is_open_by_the_rule(self, player):
        """POKER-REOPEN, worked out from PokerKit's own bets."""
        raises = [after - before for (_, before), (_, after) in pairwise(self.street)]
        faced = dict(self.street).get(player)
        full_raise = max(self.setup.stakes.min_bet, 0, *raises)
        return faced is None or max(self.theirs.bets) - faced >= full_raise

    def short_blind_sets_the_price(self, ours, theirs):
        state, blinds = self.ours.state(), self.setup.stakes.blinds
        if state.board or any(isinstance(action, RaiseTo) for action in self.actions):
            return False
        if theirs.player == ours.player:
            return max(state.bets) < max(blinds)
        # It also finds the first to act from the blinds as paid.
        posted = state.bets[::-1] if len(state.bets) == 2 else state.bets
        return any(paid < owed for paid, owed in zip(posted, blinds, strict=False))

    def nobody_can_beat(self, amount, player):
        state = self.ours.state()
        others = [other for other in state.in_hand if other != player]
        return all(state.stacks[other] + state.bets[other] <= amount for other in others)

    def compare_stacks(self):
        state = self.ours.state()
        assert not self.theirs.status
        if tuple(self.theirs.stacks) != state.finishing_stacks:
            assert excuse_for(self.theirs.stacks, self.setup, state) == ODD_CHIP
            self.compare_without_odd_chips()
            self.departures.add("splits odd chips otherwise")

    def compare_without_odd_chips(self):
        def scaled(amounts):
            return tuple(amount * DIVISIBLE_BY_ANY_TABLE for amount in amounts)

        stakes = self.setup.stakes
        stakes = replace(
            stakes,
            blinds=scaled(stakes.blinds),
            antes=scaled(stakes.antes),
            min_bet=stakes.min_bet * DIVISIBLE_BY_ANY_TABLE,
        )
        again = Duel(Setup(stakes, scaled(self.setup.stacks)))
        for action in self.actions:
            if isinstance(action, RaiseTo):
                action = RaiseTo(action.player, action.amount * DIVISIBLE_BY_ANY_TABLE)
            again.play(action)
        assert tuple(again.theirs.stacks) == again.ours.state().finishing_stacks


def setup_that_both_can_play(rng):
    while True:
        setup = random_setup(rng)
        stakes = setup.stakes
        # With equal blinds heads-up, PokerKit takes the button for the big blind.
        level_heads_up = len(setup.stacks) == 2 and stakes.blinds[0] == stakes.blinds[1]
        if stakes.chip == 1 and stakes.pots is PotRule.LAYERED and not level_heads_up:
            return setup


def fight(seed):
    """What was seen in one hand."""
    rng = random.Random(seed)
    duel = Duel(setup_that_both_can_play(rng))
    try:
        while action := next_action(duel.ours, 1, rng):
            duel.play(action)
        duel.compare_stacks()
    except Diverged as departure:
        return {str(departure)}
    except Exception as error:
        error.add_note(f"seed {seed}: {duel.setup} {duel.actions}")
        raise
    several_all_ins = len(duel.ours.state().pots) > 2
    return {*duel.departures, "compared to the end", *["several all-ins"] * several_all_ins}


@pytest.mark.slow
def test_every_disagreement_is_a_known_departure():
    seen = Counter(kind for seed in range(HANDS) for kind in fight(seed))

    assert seen["compared to the end"] > 0.8 * HANDS
    assert seen["several all-ins"] > 0.3 * HANDS
    assert seen.keys() >= {
        "splits odd chips otherwise",
        "lowers the call after a short blind",
        "reopens too soon",
        "bars a raise that nobody could call",
        "asks for a check when nobody can bet",
    }


def test_pokerkit_bars_a_raise_that_three_short_all_ins_have_reopened():
    duel = Duel(Setup(Stakes(blinds=(5, 10), min_bet=10), (240, 1000, 1000, 170, 230)))
    rng = random.Random(0)
    while deal := duel.ours.dealer_action(rng):
        duel.play(deal)
    for player, amount in ((2, 110), (3, 170), (4, 230), (0, 240)):
        duel.play(RaiseTo(player, amount))
    duel.play(CheckOrCall(1))
    duel.play(CheckOrCall(2))
    assert duel.departures == {"bars a raise that is open"}
