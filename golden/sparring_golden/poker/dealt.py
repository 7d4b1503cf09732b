"""The cards of one hand: who holds what, what was shown, and who wins a pot with them."""

from collections.abc import Sequence

from sparring_golden.poker.actions import IllegalActionError, player_name
from sparring_golden.poker.cards import DECK, UNKNOWN_CARD, Card
from sparring_golden.poker.chips import Chips
from sparring_golden.poker.pots import Award, Pot, award_pot
from sparring_golden.poker.ranking import rank_hand

HOLE_CARDS = 2
BOARD_CARDS = 5
_FULL_DECK = frozenset(DECK)
_NEXT_STREET = {0: ("flop", 3), 3: ("turn", 1), 4: ("river", 1)}


class DealtCards:
    def __init__(self) -> None:
        self.holes: dict[int, tuple[Card, ...]] = {}
        """The known cards of each player who was dealt in."""
        self._hole_counts: dict[int, int] = {}
        """Unknown cards included."""
        self.board: tuple[Card, ...] = ()
        self.shown: dict[int, set[Card]] = {}
        self.mucked: list[int] = []
        self.unseen = set(_FULL_DECK)

    def next_street(self) -> tuple[str, int]:
        """Its name, and how many cards it takes."""
        return _NEXT_STREET[len(self.board)]

    def owed(self, player: int) -> int:
        """How many hole cards the player has yet to be dealt."""
        return HOLE_CARDS - self._hole_counts.get(player, 0)

    def deal_hole(self, player: int, cards: Sequence[Card]) -> None:
        if not (owed := self.owed(player)):
            raise _invalid(f"{player_name(player)} already has cards")
        count = HOLE_CARDS - owed + len(cards)
        if not cards or count > HOLE_CARDS:
            raise _invalid(f"a player is dealt {HOLE_CARDS} cards, not {count}")
        self.holes[player] = self.holes.get(player, ()) + self._draw(cards)
        self._hole_counts[player] = count

    def deal_board(self, cards: Sequence[Card]) -> None:
        street, count = self.next_street()
        if len(cards) != count:
            raise _invalid(f"the {street} is {count} card{'s' * (count > 1)}, not {len(cards)}")
        self._draw(cards)
        self.board += tuple(cards)

    def show(self, player: int, cards: Sequence[Card] | None) -> None:
        held = self.holes[player]
        if player in self.mucked:
            raise _invalid(f"{player_name(player)} has mucked")
        if cards is None:
            if len(held) < HOLE_CARDS:
                cure = "name them, or write ???? to keep them face down"
                raise _invalid(f"{player_name(player)} was dealt unknown cards; {cure}")
            cards = held
        elif not 1 <= len(cards) <= HOLE_CARDS:
            raise _invalid(f"a player has {HOLE_CARDS} cards to show, not {len(cards)}")
        known = _known(cards)
        named = [card for card in known if card not in held]
        if len(held) + len(named) > HOLE_CARDS:
            raise _invalid(f"{player_name(player)} holds {''.join(held)}, not {''.join(cards)}")
        self.holes[player] += self._draw(named)
        self.shown.setdefault(player, set()).update(known)

    def muck(self, player: int) -> None:
        # Cards speak: a hand that is face up stays in.
        if player not in self.mucked and len(self.shown.get(player, ())) < HOLE_CARDS:
            self.mucked.append(player)

    def award(self, pot: Pot, chip: Chips) -> Award:
        contenders = [player for player in pot.eligible if player not in self.mucked]
        if len(contenders) <= 1:
            # If all have mucked, the pot was the last one's before they did.
            winner = contenders[0] if contenders else max(pot.eligible, key=self.mucked.index)
            return Award(pot, (winner,), (pot.amount,))
        # Whoever has not yet shown or mucked plays the cards that they were dealt.
        hands = {player: self.shown.get(player, self.holes[player]) for player in contenders}
        known = {player: cards for player, cards in hands.items() if len(cards) == HOLE_CARDS}
        if not known and all(len(self.holes[player]) == HOLE_CARDS for player in contenders):
            # Nobody has shown, but the deal leaves nothing to guess.
            known = {player: self.holes[player] for player in contenders}
        if any(player not in known and player not in self.shown for player in contenders):
            return Award(pot)
        if UNKNOWN_CARD in self.board:
            return Award(pot, tuple(known), (pot.amount,)) if len(known) == 1 else Award(pot)
        ranks = {player: rank_hand((*cards, *self.board)) for player, cards in known.items()}
        return award_pot(pot, ranks, chip=chip)

    def _draw(self, cards: Sequence[Card]) -> tuple[Card, ...]:
        """Take the known ones among `cards` out of the deck."""
        known = _known(cards)
        if not self.unseen.issuperset(known):
            card = next(card for card in known if card not in self.unseen)
            raise _invalid(f"{card} is dealt twice" if card in DECK else f"{card!r} is no card")
        self.unseen.difference_update(known)
        return known


def _known(cards: Sequence[Card]) -> tuple[Card, ...]:
    if UNKNOWN_CARD in cards:
        cards = [card for card in cards if card != UNKNOWN_CARD]
    if len(set(cards)) < len(cards):
        raise _invalid(f"{max(cards, key=cards.count)} is named twice")
    return tuple(cards)


def _invalid(reason: str) -> IllegalActionError:
    return IllegalActionError("POKER-VALID", reason)
