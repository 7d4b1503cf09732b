"""Who wins a trick, and which cards may be played to it (BELOTE-PLAY)."""

from collections.abc import Sequence
from typing import NamedTuple

from sparring_golden.belote.cards import Card, Suit, beats
from sparring_golden.belote.errors import Obligation
from sparring_golden.belote.moves import PlayCard
from sparring_golden.belote.teams import Seat


class Trick(NamedTuple):
    """A finished trick."""

    cards: tuple[Card, ...]
    winner: Seat
    points: int
    """With the 10 more of the last trick."""


class Demand(NamedTuple):
    obligation: Obligation
    cards: list[Card]
    """Those of the hand that meet it."""


def winning(trick: Sequence[PlayCard], trump: Suit) -> PlayCard:
    best = trick[0]
    for play in trick[1:]:
        if beats(play.card, best.card, trump):
            best = play
    return best


def demands(hand: Sequence[Card], trick: Sequence[PlayCard], trump: Suit) -> list[Demand]:
    """What the next player must do, each narrower than the last. None leaves any card legal."""
    if not trick:
        return []
    led, best = trick[0].card.suit, winning(trick, trump)
    following = [card for card in hand if card.suit == led]
    trumps = [card for card in hand if card.suit == trump]
    higher = [card for card in trumps if beats(card, best.card, trump)]
    partner_wins = len(trick) >= 2 and best is trick[-2]

    if following:
        follow = Demand(Obligation.FOLLOW_SUIT, following)
        must_rise = led == trump and higher
        return [follow, Demand(Obligation.GO_HIGHER, higher)] if must_rise else [follow]
    if partner_wins or not trumps:
        return []
    if best.card.suit != trump:
        return [Demand(Obligation.TRUMP, trumps)]
    if higher:
        return [Demand(Obligation.OVERTRUMP, higher)]
    return [Demand(Obligation.UNDERTRUMP, trumps)]
