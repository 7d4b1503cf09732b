"""A card is its two letters, rank then suit: "As", "Td", or "??" if nobody recorded it."""

from typing import TypeAlias

Card: TypeAlias = str

RANKS = "23456789TJQKA"
SUITS = "cdhs"
DECK: tuple[Card, ...] = tuple(rank + suit for rank in RANKS for suit in SUITS)
UNKNOWN_CARD: Card = "??"

_BY_SPELLING = {card.lower(): card for card in (*DECK, UNKNOWN_CARD)}


def parse_cards(text: str) -> tuple[Card, ...]:
    """The cards in "AsKd" or "as kd". Raises ValueError at the first that is no card."""
    letters = "".join(text.split())
    cards = []
    for start in range(0, len(letters), 2):
        spelling = letters[start : start + 2]
        card = _BY_SPELLING.get(spelling.lower())
        if card is None:
            raise ValueError(
                f"{spelling!r} is not a card; write a rank ({RANKS}) then a suit ({SUITS}), or ??"
            )
        cards.append(card)
    return tuple(cards)
