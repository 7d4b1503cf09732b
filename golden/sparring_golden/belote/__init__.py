"""French belote with this project's end-of-game rules; docs/belote.md states them.

A `Scorer` keeps the score from rounds. A `Table` plays the cards and feeds a `Scorer`.
"""

from sparring_golden.belote.cards import DECK, Card, Suit
from sparring_golden.belote.deal import Deal, Phase
from sparring_golden.belote.errors import IllegalMoveError, Obligation
from sparring_golden.belote.moves import DealDeck, DealSeed, Declare, Move, Pass, PlayCard, Take
from sparring_golden.belote.rounds import TRICK_POINTS, Outcome, Round
from sparring_golden.belote.scorer import DEFAULT_TARGET, Entry, RoundKind, Scorer, Standing
from sparring_golden.belote.table import Table
from sparring_golden.belote.teams import Seat, Team

__all__ = [
    "DECK",
    "DEFAULT_TARGET",
    "TRICK_POINTS",
    "Card",
    "Deal",
    "DealDeck",
    "DealSeed",
    "Declare",
    "Entry",
    "IllegalMoveError",
    "Move",
    "Obligation",
    "Outcome",
    "Pass",
    "Phase",
    "PlayCard",
    "Round",
    "RoundKind",
    "Scorer",
    "Seat",
    "Standing",
    "Suit",
    "Table",
    "Take",
    "Team",
]
