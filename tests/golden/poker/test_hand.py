"""Corners of a hand. The main lines of each rule are the bundled scenarios."""

import copy
import pickle
import random
from decimal import Decimal

import pytest

from sparring_golden.poker import (
    UNKNOWN_STACK,
    CheckOrCall,
    DealBoard,
    DealHole,
    Fold,
    Hand,
    IllegalActionError,
    LegalActions,
    Muck,
    Phase,
    RaiseTo,
    Show,
    Stakes,
    parse_cards,
)

HOLES = ("AhAd", "KhKd", "QhQd", "ThTd", "8h8d")
FLOP, TURN, RIVER = BOARD = [DealBoard(parse_cards(cards)) for cards in ("2c7d9h", "Js", "3s")]
HIDDEN = ("??", "??")


def dealt(stacks, *actions, holes=HOLES, **stakes):
    hand = Hand(Stakes(**{"blinds": (5, 10), "min_bet": 10, **stakes}), stacks)
    for player in range(len(stacks)):
        hand.apply(DealHole(player, parse_cards(holes[player])))
    for action in actions:
        hand.apply(action)
    return hand


def refusal(hand, action):
    """The error, once it is clear that nothing has changed, in sight or out of it."""
    before = copy.deepcopy(hand)
    with pytest.raises(IllegalActionError) as refused:
        hand.apply(action)
    assert innards(hand) == innards(before)
    return refused.value


def innards(thing):
    if not hasattr(thing, "__dict__") or isinstance(thing, str):
        return thing
    return {name: innards(part) for name, part in vars(thing).items()}


def all_in_three_ways(*actions, holes=HOLES):
    """Main pot 150 for all, side pot 100 for players 1 and 2."""
    betting = RaiseTo(2, 100), CheckOrCall(0), CheckOrCall(1)
    return dealt([50, 100, 100], *betting, *actions, holes=holes)


@pytest.mark.parametrize(
    ("action", "rule", "reason"),
    [
        (Fold(0), "POKER-TURN", "it is p3's turn, not p1's"),
        (Fold(3), "POKER-VALID", "no p4"),
        (Fold(-1), "POKER-VALID", "no p0"),
        (RaiseTo(2, 19), "POKER-RAISE", "least raise is to 20"),
        (RaiseTo(2, 10), "POKER-RAISE", "least raise is to 20"),
        (RaiseTo(2, 101), "POKER-VALID", "100 at most"),
        (RaiseTo(2, Decimal("20.5")), "POKER-VALID", "chips of 1"),
        (RaiseTo(2, Decimal("NaN")), "POKER-VALID", "chips of 1"),
        (RaiseTo(2, 20.0), "POKER-VALID", "chips of 1"),
        (Show(2), "POKER-ROUND", "p3 has yet to act"),
        (Muck(0), "POKER-ROUND", "p3 has yet to act"),
        (FLOP, "POKER-ROUND", "p3 has yet to act"),
        (DealHole(0, ("2c", "2d")), "POKER-VALID", "already has cards"),
    ],
)
def test_a_refusal_names_its_rule_and_changes_nothing(action, rule, reason):
    error = refusal(dealt([100, 100, 100]), action)
    assert error.rule == rule
    assert reason in error.reason
    assert str(pickle.loads(pickle.dumps(error))) == f"{error.reason} ({rule})"


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (DealBoard(("2c", "7d")), "the flop is 3 cards"),
        (DealBoard(("2c", "7d", "Ah")), "Ah is dealt twice"),
        (DealBoard(("2c", "7d", "2c")), "2c is named twice"),
        (DealBoard(("2c", "7d", "xx")), "'xx' is no card"),
        (Show(0, ("Ah", "2c")), "p1 holds AhAd"),
        (Show(1, ("2c", "Ah")), "Ah is dealt twice"),
        (Show(1, ("2c", "2c")), "2c is named twice"),
        (Show(1, ("2c", "3c", "4c")), "2 cards to show"),
    ],
)
def test_impossible_cards_are_refused(action, reason):
    hand = all_in_three_ways(holes=("AhAd", "????", "QhQd"))
    assert reason in refusal(hand, action).reason


@pytest.mark.parametrize(
    ("blinds", "players", "first", "to_call"),
    [
        ((5, 10), 2, 1, 5),
        ((10, 10), 2, 1, 0),
        ((), 2, 1, 0),
        ((), 4, 0, 0),
        ((0, 10), 3, 2, 10),
        ((10, 10), 3, 2, 10),
        ((5, 10, 20), 3, 0, 15),
        ((5, 10, 0, 0, 20), 5, 0, 15),
        ((5, 10, -10), 4, 2, 0),
        ((5, 10, 0, -10), 4, 2, 10),
    ],
)
def test_the_first_turn_is_left_of_the_highest_blind(blinds, players, first, to_call):
    legal = dealt([100] * players, blinds=blinds).legal_actions()
    assert (legal.player, legal.to_call) == (first, to_call)


def test_heads_up_antes_apply_reversed_and_come_before_the_blind():
    state = dealt([17, 100], antes=(0, 10)).state()
    assert (state.paid, state.bets, state.stacks) == ((10, 0), (7, 5), (0, 95))


def test_a_trimmed_ante_that_nobody_matched_goes_back():
    state = dealt([100] * 3, antes=(0, 10), trim_antes=True).state()
    assert (state.returned, state.pots) == ((0, 10, 0), ())


def test_a_small_blind_that_covers_a_short_big_blind_owes_nothing():
    state = dealt([3, 100]).state()
    assert (state.phase, state.paid, state.returned) == (Phase.BOARD, (3, 3), (0, 2))


def test_a_small_blind_that_does_not_cover_it_may_only_call_or_fold():
    hand = dealt([7, 100])
    assert hand.legal_actions() == LegalActions(1, 5, None, None)
    assert "only all-in players" in refusal(hand, RaiseTo(1, 20)).reason
    hand.apply(Fold(1))
    assert hand.state().finishing_stacks == (12, 95)


def test_blinds_that_put_everyone_all_in_leave_no_betting():
    assert dealt([8, 4], *BOARD).state().finishing_stacks == (12, 0)


def test_the_last_player_with_chips_need_not_check_but_may_once():
    hand = dealt([100, 100, 8], CheckOrCall(2), Fold(0))
    before = hand.state()
    assert before.phase is Phase.BOARD
    assert refusal(hand, Fold(1)).rule == "POKER-ROUND"
    hand.apply(CheckOrCall(1))
    assert hand.state() == before
    assert refusal(hand, CheckOrCall(1)).rule == "POKER-ROUND"
    hand.apply(FLOP)
    assert refusal(hand, CheckOrCall(1)).rule == "POKER-ROUND"


def test_all_in_for_less_than_the_least_bet_is_raised_by_a_full_bet():
    limp = CheckOrCall(2), CheckOrCall(0), CheckOrCall(1), FLOP
    hand = dealt([14, 100, 100], *limp, RaiseTo(0, 4))
    assert hand.legal_actions() == LegalActions(1, 4, 14, 90)


def test_a_player_who_cannot_cover_the_call_cannot_raise():
    hand = dealt([80, 1000, 1000], RaiseTo(2, 100))
    assert hand.legal_actions() == LegalActions(0, 75, None, None)
    assert refusal(hand, RaiseTo(0, 80)).rule == "POKER-RAISE"


def test_nothing_but_showing_follows_an_uncontested_win():
    hand = dealt([100] * 3, Fold(2), Fold(0), Show(1), Show(0), Muck(1), Muck(2))
    assert hand.state().finishing_stacks == (95, 105, 100)
    assert "the hand is over" in refusal(hand, FLOP).reason
    assert "the hand is over" in refusal(hand, CheckOrCall(1)).reason


@pytest.mark.parametrize(
    ("showdown", "stacks"),
    [
        ([], (150, 100, 0)),
        ([Muck(0), Show(1), Show(2)], (0, 250, 0)),
        ([Show(0), Muck(2), Muck(1)], (150, 100, 0)),
        ([Show(0), Muck(1), Muck(2)], (150, 0, 100)),
        ([Show(0), Muck(0), Show(1), Show(2)], (150, 100, 0)),
        ([Show(0, HIDDEN), Show(1, HIDDEN), Show(2)], (0, 0, 250)),
        ([Show(0, ("Ah", "??")), Show(1), Show(2)], (0, 250, 0)),
        ([Show(0, ("Ah", "??")), Show(0, ("??", "Ad")), Show(1), Show(2)], (150, 100, 0)),
        ([Show(0), Show(0, HIDDEN), Show(1), Show(2)], (150, 100, 0)),
        ([Show(0), Show(1, HIDDEN), Show(2, HIDDEN)], (150, 100, 0)),
    ],
)
def test_shows_and_mucks_decide_who_contests_a_pot(showdown, stacks):
    assert all_in_three_ways(*BOARD, *showdown).state().finishing_stacks == stacks


def test_unshown_hands_are_not_ranked_while_one_of_them_is_unknown():
    hand = all_in_three_ways(*BOARD, Show(0), Show(1, HIDDEN), holes=("AhAd", "KhKd", "Qh??"))
    assert "dealt unknown cards" in refusal(hand, Show(2)).reason
    hand.apply(hand.dealer_action(random.Random(1)))
    assert hand.phase is Phase.OVER
    assert [award.winners for award in hand.state().awards] == [(0,), ()]


def test_hole_cards_may_come_one_at_a_time():
    hand = dealt([100, 100], holes=("Ah", "??"))
    assert "not been dealt both cards" in refusal(hand, Fold(1)).reason
    assert "2 cards, not 3" in refusal(hand, DealHole(1, ("2c", "2d"))).reason
    hand.apply(DealHole(1, ("2c",)))
    last = hand.dealer_action(random.Random(1))
    assert (last.player, len(last.cards)) == (0, 1)
    hand.apply(last)
    assert hand.phase is Phase.BETTING


def test_a_mucked_hand_cannot_be_shown():
    assert "has mucked" in refusal(all_in_three_ways(Muck(0)), Show(0)).reason


def test_mucks_can_decide_a_hand_before_its_board_is_dealt():
    hand = all_in_three_ways(Muck(0), Muck(1))
    assert hand.state().finishing_stacks == (0, 0, 250)
    for street in BOARD:
        hand.apply(street)
    assert hand.state().finishing_stacks == (0, 0, 250)
    assert refusal(hand, DealBoard(("4c",))).rule == "POKER-ROUND"


def test_an_unknown_hand_is_waited_for_until_it_is_named():
    hand = all_in_three_ways(*BOARD, Show(1), Show(2), holes=("????", "KhKd", "QhQd"))
    assert [award.winners for award in hand.state().awards] == [(), (1,)]
    hand.apply(Show(0, ("As", "Ac")))
    assert hand.state().finishing_stacks == (150, 100, 0)


def test_an_unknown_board_card_leaves_contested_pots_undetermined():
    hand = all_in_three_ways(FLOP, TURN, DealBoard(("??",)), Show(0), Show(1), Show(2, HIDDEN))
    assert [award.winners for award in hand.state().awards] == [(), (1,)]


def test_an_unknown_stack_covers_any_bet_and_has_a_known_gain():
    state = dealt([UNKNOWN_STACK] * 2, RaiseTo(1, 10**20), CheckOrCall(0), FLOP, Fold(0)).state()
    assert (state.gains, state.stacks) == ((-(10**20), 10**20), (UNKNOWN_STACK,) * 2)


def test_the_largest_stacks_stay_exact_to_the_cent():
    stack = Decimal("9999999999999999999999.99")
    everyone = [RaiseTo(2, stack), *map(CheckOrCall, (3, 4, 0, 1)), *BOARD]
    state = dealt([stack] * 5, *everyone, chip=Decimal("0.01")).state()
    assert state.finishing_stacks[0] == Decimal("49999999999999999999999.95")


@pytest.mark.parametrize(
    ("stacks", "stakes", "message"),
    [
        ([100], {}, "2 to 10 players"),
        ([100] * 11, {}, "2 to 10 players"),
        ([100, 0], {}, "more than 0"),
        ([100, -1], {}, "a stack of -1"),
        ([100, 10**24], {}, "below 10\\^24"),
        ([100, 0.1], {}, "float"),
        ([100, float("inf")], {}, "float"),
        ([100, Decimal("0.5")], {}, "chips of 1"),
        ([100, 100], {"blinds": (5, 10, 20)}, "more blinds"),
        ([100, 100], {"antes": (-1,)}, "an ante"),
        ([100, 100], {"min_bet": 0}, "min_bet"),
        ([100, 100], {"chip": 0}, "smallest chip"),
        ([100, 100], {"pots": "double"}, "PotRule"),
    ],
)
def test_a_hand_that_cannot_be_played_is_not_started(stacks, stakes, message):
    with pytest.raises(ValueError, match=message):
        Hand(Stakes(**{"blinds": (5, 10), "min_bet": 10, **stakes}), stacks)
