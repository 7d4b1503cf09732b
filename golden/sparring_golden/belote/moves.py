"""What can be done at a table."""

from collections import Counter
from dataclasses import dataclass

from sparring_golden.belote.cards import DECK, Card, Suit
from sparring_golden.belote.errors import require_points
from sparring_golden.belote.rounds import Round
from sparring_golden.belote.teams import Seat, Team


@dataclass(frozen=True)
class DealDeck:
    """Deal these 32 cards, the first on top."""

    deck: tuple[Card, ...]

    def __post_init__(self) -> None:
        given, needed = Counter(self.deck), Counter(DECK)
        faults = [
            f"{fault}: {' '.join(map(str, cards))}"
            for fault, cards in (("missing", needed - given), ("extra", given - needed))
            if cards
        ]
        if faults:
            raise ValueError(f"a deck has each of the 32 cards once; {'; '.join(faults)}")


@dataclass(frozen=True)
class DealSeed:
    """Shuffle and deal. The same seed always gives the same cards."""

    seed: int


@dataclass(frozen=True)
class Pass:
    seat: Seat


@dataclass(frozen=True)
class Take:
    seat: Seat
    suit: Suit


@dataclass(frozen=True)
class PlayCard:
    seat: Seat
    card: Card


@dataclass(frozen=True)
class Declare:
    """Add to a team's declarations, at any time between the take and the last card."""

    team: Team
    points: int

    def __post_init__(self) -> None:
        require_points("declarations", self.points)


Turn = Pass | Take | PlayCard
Move = Round | DealDeck | DealSeed | Turn | Declare
