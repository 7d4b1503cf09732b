"""A hand at one moment, frozen."""

from dataclasses import dataclass
from enum import StrEnum

from sparring_golden.poker.betting import LegalActions
from sparring_golden.poker.cards import Card
from sparring_golden.poker.chips import Chips
from sparring_golden.poker.pots import Award, Pot


class Phase(StrEnum):
    """What a hand waits for."""

    HOLE_CARDS = "hole cards"
    BETTING = "betting"
    BOARD = "board"
    SHOWDOWN = "showdown"
    OVER = "over"


@dataclass(frozen=True, slots=True)
class HandState:
    """Amounts are one for each player, from left of the button."""

    phase: Phase
    board: tuple[Card, ...]
    in_hand: tuple[int, ...]
    """The players who have not folded."""
    mucked: tuple[int, ...]
    legal_actions: LegalActions | None
    stacks: tuple[Chips, ...]
    """What each player has behind, with what they have won."""
    bets: tuple[Chips, ...]
    """Of the open betting round; not yet in `pots`."""
    paid: tuple[Chips, ...]
    """What each player has in `pots`."""
    returned: tuple[Chips, ...]
    """What has gone back uncalled in this hand."""
    gains: tuple[Chips, ...]
    """Since the start of the hand; known even where a stack is not."""
    pots: tuple[Pot, ...]
    awards: tuple[Award, ...]
    """One for each pot, from the showdown on. A later show or muck can change them."""

    @property
    def street(self) -> str:
        return {0: "preflop", 3: "flop", 4: "turn", 5: "river"}[len(self.board)]

    @property
    def is_decided(self) -> bool:
        """Whether no bet and no card is still to come."""
        return self.phase in (Phase.SHOWDOWN, Phase.OVER)

    @property
    def finishing_stacks(self) -> tuple[Chips, ...] | None:
        """The stacks, once every pot has a winner."""
        settled = self.is_decided and all(award.winners for award in self.awards)
        return self.stacks if settled else None
