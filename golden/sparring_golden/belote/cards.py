"""The 32 cards, their order and their points (BELOTE-CARDS)."""

import random
from enum import StrEnum
from typing import NamedTuple

# Each from the weakest rank to the strongest.
_TRUMP_POINTS = {"7": 0, "8": 0, "Q": 3, "K": 4, "10": 10, "A": 11, "9": 14, "J": 20}
_PLAIN_POINTS = {"7": 0, "8": 0, "9": 0, "J": 2, "Q": 3, "K": 4, "10": 10, "A": 11}
_TRUMP_ORDER, _PLAIN_ORDER = tuple(_TRUMP_POINTS), tuple(_PLAIN_POINTS)


class Suit(StrEnum):
    CLUBS = "clubs"
    DIAMONDS = "diamonds"
    HEARTS = "hearts"
    SPADES = "spades"


class Card(NamedTuple):
    rank: str
    """One of 7, 8, 9, 10, J, Q, K, A."""
    suit: Suit

    @staticmethod
    def named(name: str) -> "Card":
        """The card that prints as `name`, in any letter case: "JH", "10s"."""
        if card := _BY_NAME.get(name.upper()):
            return card
        raise ValueError(
            f"{name[:20]!r} is not a card; write 7, 8, 9, 10, J, Q, K or A, then C, D, H or S"
        )

    def __str__(self) -> str:
        return f"{self.rank}{self.suit[0].upper()}"


DECK = tuple(Card(rank, suit) for suit in Suit for rank in _PLAIN_ORDER)
_BY_NAME = {str(card): card for card in DECK}


def shuffled(seed: int) -> tuple[Card, ...]:
    # Python keeps the sequence of random() across versions, but not that of shuffle().
    rng = random.Random(seed)
    return tuple(sorted(DECK, key=lambda _: rng.random()))


def card_points(card: Card, trump: Suit) -> int:
    return (_TRUMP_POINTS if card.suit == trump else _PLAIN_POINTS)[card.rank]


def beats(card: Card, best: Card, trump: Suit) -> bool:
    """Whether `card` takes a trick that `best` is winning."""
    if card.suit != best.suit:
        return card.suit == trump
    order = _TRUMP_ORDER if card.suit == trump else _PLAIN_ORDER
    return order.index(card.rank) > order.index(best.rank)
