import random
from collections import Counter
from itertools import combinations, pairwise

import phevaluator
import pytest

from sparring_golden.poker import Category, parse_cards, rank_hand
from sparring_golden.poker.cards import DECK

TEXTBOOK = {  # hands, distinct ranks
    Category.STRAIGHT_FLUSH: (40, 10),
    Category.FOUR_OF_A_KIND: (624, 156),
    Category.FULL_HOUSE: (3_744, 156),
    Category.FLUSH: (5_108, 1_277),
    Category.STRAIGHT: (10_200, 10),
    Category.THREE_OF_A_KIND: (54_912, 858),
    Category.TWO_PAIR: (123_552, 858),
    Category.PAIR: (1_098_240, 2_860),
    Category.HIGH_CARD: (1_302_540, 1_277),
}


@pytest.mark.slow
def test_all_five_card_hands_have_the_textbook_counts_and_sevens_agree_with_phevaluator():
    # One test, as the full enumeration also gives each rank its number on phevaluator's scale.
    hands = Counter(map(rank_hand, combinations(DECK, 5)))
    assert (hands.total(), len(hands)) == (2_598_960, 7_462)
    for category, textbook in TEXTBOOK.items():
        counts = [count for rank, count in hands.items() if rank.category is category]
        assert (sum(counts), len(counts)) == textbook, category

    numbers = {rank: number for number, rank in enumerate(sorted(hands, reverse=True), 1)}
    rng = random.Random(0)
    two_suits = [card for card in DECK if card[1] in "hs"]
    few_ranks = [card for card in DECK if card[0] in "A23456"]
    for deck in (DECK, two_suits, few_ranks):
        for _ in range(10_000):
            cards = rng.sample(deck, 7)
            assert numbers[rank_hand(cards)] == phevaluator.evaluate_cards(*cards), cards


@pytest.mark.parametrize(
    ("cards", "described"),
    [
        ("As2d3c4h5sKdKc", "straight (5 4 3 2 A)"),
        ("QsKdAc2h3s", "high card (A K Q 3 2)"),
        ("9s9d4c4h2s2dKc", "two pair (9 9 4 4 K)"),
        ("9s9d4c4h3s3d2c", "two pair (9 9 4 4 3)"),
        ("4s4d4c9h9s9d2c", "full house (9 9 9 4 4)"),
        ("4s4d4c4h9s9dKc", "four of a kind (4 4 4 4 K)"),
        ("5h6h7h8h9cKh2h", "flush (K 8 7 6 5)"),
        ("Ah2h3h4h5h6c7c", "straight flush (5 4 3 2 A)"),
    ],
)
def test_the_five_cards_that_play_are_named(cards, described):
    assert str(rank_hand(parse_cards(cards))) == described


def test_the_wheel_is_the_lowest_straight():
    rising = ["AsAdAcKhQs", "As2d3c4h5s", "2d3c4h5s6s", "TsJdQcKhAs", "2h3h4h5h7h"]
    assert all(a < b for a, b in pairwise(rank_hand(parse_cards(cards)) for cards in rising))


@pytest.mark.parametrize("cards", ["AsKsQsJs", "AsAsKdQc2h", "As??KdQc2h", "2s3s4s5s6s7s8s9s"])
def test_what_is_no_hand_has_no_rank(cards):
    with pytest.raises(ValueError, match="five to seven"):
        rank_hand(parse_cards(cards))


@pytest.mark.parametrize("text", ["1s", "Ax", "AsK", "10h", "A?"])
def test_what_is_no_card_is_refused(text):
    with pytest.raises(ValueError, match="is not a card"):
        parse_cards(text)
