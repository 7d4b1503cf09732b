"""No-limit Texas hold'em with exact side pots. The rules are in docs/poker.md."""

from sparring_golden.poker.actions import (
    Action,
    CheckOrCall,
    DealBoard,
    DealHole,
    Fold,
    IllegalActionError,
    Muck,
    RaiseTo,
    Show,
)
from sparring_golden.poker.betting import LegalActions
from sparring_golden.poker.cards import parse_cards
from sparring_golden.poker.chips import UNKNOWN_STACK, Chips
from sparring_golden.poker.hand import Hand
from sparring_golden.poker.pots import Award, Pot, PotRule, award_pot, build_pots, uncalled
from sparring_golden.poker.ranking import Category, HandRank, rank_hand
from sparring_golden.poker.stakes import Stakes
from sparring_golden.poker.state import HandState, Phase
from sparring_golden.poker.table import Table

__all__ = [
    "UNKNOWN_STACK",
    "Action",
    "Award",
    "Category",
    "CheckOrCall",
    "Chips",
    "DealBoard",
    "DealHole",
    "Fold",
    "Hand",
    "HandRank",
    "HandState",
    "IllegalActionError",
    "LegalActions",
    "Muck",
    "Phase",
    "Pot",
    "PotRule",
    "RaiseTo",
    "Show",
    "Stakes",
    "Table",
    "award_pot",
    "build_pots",
    "parse_cards",
    "rank_hand",
    "uncalled",
]
