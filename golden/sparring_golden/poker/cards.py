"""A card is its two letters, rank then suit: "As", "Td", or "??" if nobody recorded it."""

import re
from typing import TypeAlias

Card: TypeAlias = str

RANKS = "23456789TJQKA"
SUITS = "cdhs"
DECK: tuple[Card, ...] = tuple(rank + suit for rank in RANKS for suit in SUITS)
UNKNOWN_CARD: Card = "??"

_BY_SPELLING = {card.lower(): card for card in (*DECK, UNKNOWN_CARD)}
_TWO_LETTERS = re.compile(r"\S\S?")


def parse_cards(text: str) -> tuple[Card, ...]:
    """The cards in "AsKd" or "as kd". Raises ValueError at the first that is no card."""
    try:
        return tuple([_BY_SPELLING[spelling] for spelling in _TWO_LETTERS.findall(text.lower())])
    except KeyError as error:
        cure = f"write a rank ({RANKS}) then a suit ({SUITS}), or ??"
        raise ValueError(f"{error} is not a card; {cure}") from None
