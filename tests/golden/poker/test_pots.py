from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring_golden.poker import (
    Pot,
    PotRule,
    award_pot,
    build_pots,
    parse_cards,
    rank_hand,
    uncalled,
)

BETTER, WORSE = (rank_hand(parse_cards(cards)) for cards in ("AsAd9c5h2s", "KsKd9c5h2s"))


def test_each_all_in_level_closes_a_pot():
    assert build_pots([200, 100, 150, 200], range(4)) == (
        Pot(400, (0, 1, 2, 3)),
        Pot(150, (0, 2, 3)),
        Pot(100, (0, 3)),
    )


def test_folded_chips_stay_in_the_pots_they_reached_and_open_none():
    assert build_pots([70, 50, 100, 100], [1, 2, 3]) == (Pot(200, (1, 2, 3)), Pot(120, (2, 3)))


def test_dead_chips_join_the_main_pot_even_for_a_player_with_no_stake():
    assert build_pots([0, 10, 10], range(3), dead=12) == (Pot(12, (0, 1, 2)), Pot(20, (1, 2)))


def test_the_single_rule_makes_one_pot_for_all_who_are_in():
    assert build_pots([80, 100, 100, 5], range(3), rule=PotRule.SINGLE) == (Pot(285, (0, 1, 2)),)


@pytest.mark.parametrize(
    ("bets", "in_hand", "back"),
    [
        ([100, 80], [0, 1], (20, 0)),
        ([100, 100, 80], [0, 1, 2], (0, 0, 0)),
        ([100, 30, 10], [0, 2], (70, 0, 0)),
        ([5, 3, 10, 10], [1], (2, 0, 7, 7)),
    ],
)
def test_what_nobody_called_goes_back(bets, in_hand, back):
    assert uncalled(bets, in_hand) == back


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=1, max_size=9))
def test_a_player_can_win_from_each_other_just_what_they_covered(others):
    stakes = [12, *(stake for stake, _ in others)]
    in_hand = [0, *(player for player, (_, is_in) in enumerate(others, 1) if is_in)]
    pots = build_pots(stakes, in_hand)
    for player, own in enumerate(stakes):
        covered = sum(min(stake, own) for stake in stakes) if player in in_hand else 0
        assert sum(pot.amount for pot in pots if player in pot.eligible) == covered


def test_the_best_eligible_hand_wins():
    award = award_pot(Pot(100, (1, 2)), {0: BETTER, 1: WORSE})
    assert (award.winners, award.shares, award.rank) == ((1,), (100,), WORSE)


def test_odd_chips_go_one_each_from_left_of_the_button():
    award = award_pot(Pot(35, (3, 2, 1, 0)), {3: BETTER, 2: BETTER, 1: BETTER, 0: WORSE})
    assert (award.winners, award.shares) == ((1, 2, 3), (12, 12, 11))


@pytest.mark.parametrize(
    ("amount", "chip", "shares"),
    [(125, 25, (75, 50)), (Decimal("0.25"), Decimal("0.01"), (Decimal("0.13"), Decimal("0.12")))],
)
def test_a_pot_is_split_in_the_smallest_chip(amount, chip, shares):
    assert award_pot(Pot(amount, (0, 1)), {0: WORSE, 1: WORSE}, chip=chip).shares == shares


def test_a_pot_with_no_known_hand_has_no_winner():
    assert award_pot(Pot(10, (0, 1)), {}).winners == ()


def test_a_pot_that_chips_cannot_pay_is_refused_and_not_rounded():
    with pytest.raises(ValueError, match="chips of 1"):
        award_pot(Pot(Decimal("0.5"), (0,)), {0: WORSE})
