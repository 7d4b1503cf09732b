"""The best five of five to seven cards (POKER-RANK)."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from sparring_golden.poker.cards import DECK, RANKS, SUITS, Card

_ACE = 14
_VALUE = {card: RANKS.index(card[0]) + 2 for card in DECK}
_CARDS = frozenset(DECK)


class Category(IntEnum):
    HIGH_CARD = 0
    PAIR = 1
    TWO_PAIR = 2
    THREE_OF_A_KIND = 3
    STRAIGHT = 4
    FLUSH = 5
    FULL_HOUSE = 6
    FOUR_OF_A_KIND = 7
    STRAIGHT_FLUSH = 8

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class HandRank(NamedTuple):
    """The greater of two is the better hand; equal ones tie."""

    category: Category
    values: tuple[int, ...]
    """Of the five cards that play, in the order that they decide: 2 to 14, a low ace 1."""

    def __str__(self) -> str:
        return f"{self.category} ({' '.join(RANKS[value - 2] for value in self.values)})"


def rank_hand(cards: Collection[Card]) -> HandRank:
    """The rank of the best five among five to seven different, known cards."""
    if not 5 <= len(_CARDS.intersection(cards)) == len(cards) <= 7:
        raise ValueError(f"a hand is five to seven different, known cards, not {cards!r}")
    letters = "".join(cards)
    for suit in SUITS:
        # Five of a suit leave too few cards for a full house or four of a kind.
        if letters.count(suit) >= 5:
            return _suited(sorted((_VALUE[c] for c in cards if c[1] == suit), reverse=True))
    return _unsuited(tuple(sorted(map(_VALUE.__getitem__, cards), reverse=True)))


def _suited(values: Sequence[int]) -> HandRank:
    if straight := _best_straight(values):
        return HandRank(Category.STRAIGHT_FLUSH, straight)
    return HandRank(Category.FLUSH, tuple(values[:5]))


@cache
def _unsuited(values: tuple[int, ...]) -> HandRank:
    # `values` descend and ties keep their order, so the higher of two pairs comes first.
    (first, most), (second, next_most) = Counter(values).most_common(2)

    def with_kickers(category: Category, made: list[int]) -> HandRank:
        kickers = [value for value in values if value not in made]
        return HandRank(category, tuple(made + kickers)[:5])

    if most == 4:
        return with_kickers(Category.FOUR_OF_A_KIND, [first] * 4)
    if most == 3 and next_most >= 2:
        return with_kickers(Category.FULL_HOUSE, [first] * 3 + [second] * 2)
    if straight := _best_straight(values):
        return HandRank(Category.STRAIGHT, straight)
    if most == 3:
        return with_kickers(Category.THREE_OF_A_KIND, [first] * 3)
    if next_most == 2:
        return with_kickers(Category.TWO_PAIR, [first] * 2 + [second] * 2)
    if most == 2:
        return with_kickers(Category.PAIR, [first] * 2)
    return with_kickers(Category.HIGH_CARD, [])


def _best_straight(values: Sequence[int]) -> tuple[int, ...] | None:
    held = {*values, 1} if _ACE in values else set(values)
    runs = (tuple(range(top, top - 5, -1)) for top in values)
    return next((run for run in runs if held.issuperset(run)), None)
