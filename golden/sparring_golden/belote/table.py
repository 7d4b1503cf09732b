"""A whole game: deals in turn, each feeding the scorer."""

from sparring_golden.belote.cards import shuffled
from sparring_golden.belote.deal import Deal, advance, round_of, start_deal
from sparring_golden.belote.errors import IllegalMoveError, Obligation
from sparring_golden.belote.moves import DealDeck, DealSeed, Declare, Move, Turn
from sparring_golden.belote.rounds import Round
from sparring_golden.belote.scorer import Entry, Scorer, next_round_or_refuse
from sparring_golden.belote.teams import Seat


class Table:
    """Plays a game card by card. A round played elsewhere may be entered between two deals."""

    def __init__(self, scorer: Scorer, dealer: Seat = Seat.B2) -> None:
        self._scorer = scorer
        self._dealer = Seat(dealer)
        self._deal: Deal | None = None

    @property
    def dealer(self) -> Seat:
        """Of the deal in progress, or else of the next one."""
        return self._dealer

    @property
    def deal(self) -> Deal | None:
        """The deal in progress or just finished."""
        return self._deal

    def apply(self, move: Move) -> Entry | None:
        """Make a move or raise IllegalMoveError. Gives the history's new entry, if there is one."""
        next_round_or_refuse(self._scorer.standing)
        if not isinstance(move, Round | DealDeck | DealSeed):
            return self._continue_deal(move)
        if self._deal and self._deal.turn:
            unfinished = f"the deal in progress is not finished: it is {self._deal.turn}'s turn"
            raise IllegalMoveError(Obligation.KEEP_TO_THE_PHASE, unfinished)
        if isinstance(move, Round):
            self._deal, self._dealer = None, self._dealer.next
            return self._scorer.record(move)
        deck = move.deck if isinstance(move, DealDeck) else shuffled(move.seed)
        self._deal = start_deal(tuple(deck), self._dealer)
        return None

    def _continue_deal(self, move: Turn | Declare) -> Entry | None:
        if not (self._deal and self._deal.turn):
            idle = f"no deal is in progress: {self._dealer} must deal first"
            raise IllegalMoveError(Obligation.KEEP_TO_THE_PHASE, idle)
        self._deal = advance(self._deal, move)
        if self._deal.turn is None:
            self._dealer = self._dealer.next
        played = round_of(self._deal)
        return self._scorer.record(played) if played else None
