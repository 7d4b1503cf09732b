"""One deal, from the first five cards to the last trick."""

from dataclasses import dataclass, replace
from enum import StrEnum

from sparring_golden.belote.cards import Card, Suit, card_points
from sparring_golden.belote.errors import IllegalMoveError, Obligation
from sparring_golden.belote.moves import Declare, Pass, PlayCard, Take, Turn
from sparring_golden.belote.rounds import Round
from sparring_golden.belote.teams import SEATS, Points, Seat, Team, only, plus
from sparring_golden.belote.tricks import Trick, demands, winning

TRICKS = 8
LAST_TRICK_POINTS = 10

Hands = tuple[tuple[Card, ...], ...]


class Phase(StrEnum):
    FIRST_BIDDING = "first bidding"
    SECOND_BIDDING = "second bidding"
    PLAYING = "playing"
    PASSED = "passed"
    PLAYED = "played"


@dataclass(frozen=True)
class Deal:
    """The cards at one moment. A Table makes a new Deal for each move."""

    dealer: Seat
    phase: Phase
    turn: Seat | None
    """None once the deal is passed or played."""
    hands: Hands
    """In the order of Seat."""
    turned: Card
    stock: tuple[Card, ...]
    """Face down until somebody takes."""
    contract: Take | None = None
    belote: Team | None = None
    declarations: Points = (0, 0)
    trick: tuple[PlayCard, ...] = ()
    """The one in progress."""
    tricks: tuple[Trick, ...] = ()

    def hand(self, seat: Seat) -> tuple[Card, ...]:
        return self.hands[SEATS.index(seat)]

    @property
    def points(self) -> Points:
        """Won in the finished tricks."""
        points = (0, 0)
        for trick in self.tricks:
            points = plus(points, only(trick.winner.team, trick.points))
        return points

    def legal_moves(self) -> list[Turn]:
        """The bids or the cards open to the player whose turn it is."""
        if self.turn is None:
            return []
        if self.contract is None:
            return [Pass(self.turn), *(Take(self.turn, suit) for suit in _open_suits(self))]
        hand = self.hand(self.turn)
        asked = demands(hand, self.trick, self.contract.suit)
        return [PlayCard(self.turn, card) for card in (asked[-1].cards if asked else hand)]


def start_deal(deck: tuple[Card, ...], dealer: Seat) -> Deal:
    hands, rest = _hand_out(((), (), (), ()), deck, dealer, dict.fromkeys(SEATS, 3))
    hands, rest = _hand_out(hands, rest, dealer, dict.fromkeys(SEATS, 2))
    return Deal(dealer, Phase.FIRST_BIDDING, dealer.next, hands, turned=rest[0], stock=rest[1:])


def advance(deal: Deal, move: Turn | Declare) -> Deal:
    """The deal after `move`, or IllegalMoveError."""
    if isinstance(move, Pass | Take):
        if deal.contract:
            taken = f"the bidding is over: {deal.contract.seat} took {deal.contract.suit}"
            raise IllegalMoveError(Obligation.KEEP_TO_THE_PHASE, taken)
        _require_turn(deal, move.seat)
        return _after_pass(deal, move) if isinstance(move, Pass) else _after_take(deal, move)
    if deal.contract is None:
        waiting = f"nobody has taken yet: {deal.turn} must take or pass"
        raise IllegalMoveError(Obligation.KEEP_TO_THE_PHASE, waiting)
    if isinstance(move, Declare):
        return replace(deal, declarations=plus(deal.declarations, only(move.team, move.points)))
    _require_turn(deal, move.seat)
    _require_legal_card(deal, move, deal.contract.suit)
    return _after_card(deal, move, deal.contract.suit)


def round_of(deal: Deal) -> Round | None:
    """What the scorer needs, once the last card is played."""
    if deal.contract is None or len(deal.tricks) < TRICKS:
        return None
    winners = {trick.winner.team for trick in deal.tricks}
    capot = winners.pop() if len(winners) == 1 else None
    return Round(deal.contract.seat.team, deal.points, deal.belote, capot, deal.declarations)


def _hand_out(
    hands: Hands, cards: tuple[Card, ...], dealer: Seat, packets: dict[Seat, int]
) -> tuple[Hands, tuple[Card, ...]]:
    """One packet a seat, the dealer's last; gives the hands and the cards left."""
    held, seat = dict(zip(SEATS, hands, strict=True)), dealer
    for _ in SEATS:
        seat = seat.next
        held[seat] += cards[: packets[seat]]
        cards = cards[packets[seat] :]
    return tuple(held.values()), cards


def _with_hand(deal: Deal, seat: Seat, hand: tuple[Card, ...]) -> Hands:
    place = SEATS.index(seat)
    return (*deal.hands[:place], hand, *deal.hands[place + 1 :])


def _require_turn(deal: Deal, seat: Seat) -> None:
    if seat != deal.turn:
        raise IllegalMoveError(Obligation.WAIT_YOUR_TURN, f"it is {deal.turn}'s turn, not {seat}'s")


def _open_suits(deal: Deal) -> list[Suit]:
    if deal.phase is Phase.FIRST_BIDDING:
        return [deal.turned.suit]
    return [suit for suit in Suit if suit != deal.turned.suit]


def _after_pass(deal: Deal, move: Pass) -> Deal:
    if move.seat != deal.dealer:
        return replace(deal, turn=move.seat.next)
    if deal.phase is Phase.FIRST_BIDDING:
        return replace(deal, turn=move.seat.next, phase=Phase.SECOND_BIDDING)
    return replace(deal, turn=None, phase=Phase.PASSED)


def _after_take(deal: Deal, take: Take) -> Deal:
    if take.suit not in _open_suits(deal):
        first = deal.phase is Phase.FIRST_BIDDING
        duty = Obligation.TAKE_THE_TURNED_SUIT if first else Obligation.NAME_ANOTHER_SUIT
        message = f"{take.seat} must {duty} or pass: {deal.turned} is turned in the {deal.phase}"
        raise IllegalMoveError(duty, message)
    hands = _with_hand(deal, take.seat, (*deal.hand(take.seat), deal.turned))
    packets = {seat: 2 if seat == take.seat else 3 for seat in SEATS}
    hands, stock = _hand_out(hands, deal.stock, deal.dealer, packets)
    return replace(
        deal,
        phase=Phase.PLAYING,
        turn=deal.dealer.next,
        hands=hands,
        stock=stock,
        contract=take,
        belote=_belote(hands, take.suit),
    )


def _belote(hands: Hands, trump: Suit) -> Team | None:
    pair = {Card("K", trump), Card("Q", trump)}
    holders = (seat for seat, hand in zip(SEATS, hands, strict=True) if pair.issubset(hand))
    return next((seat.team for seat in holders), None)


def _require_legal_card(deal: Deal, play: PlayCard, trump: Suit) -> None:
    hand = deal.hand(play.seat)
    if play.card not in hand:
        raise IllegalMoveError(Obligation.HOLD_THE_CARD, f"{play.seat} does not hold {play.card}")
    asked = demands(hand, deal.trick, trump)
    for obligation, cards in asked:
        if play.card not in cards:
            legal = " or ".join(map(str, asked[-1].cards))
            message = f"{play.seat} must {obligation} with {legal}, not play {play.card}"
            raise IllegalMoveError(obligation, message)


def _after_card(deal: Deal, play: PlayCard, trump: Suit) -> Deal:
    kept = tuple(card for card in deal.hand(play.seat) if card != play.card)
    hands, plays = _with_hand(deal, play.seat, kept), (*deal.trick, play)
    if len(plays) < len(SEATS):
        return replace(deal, hands=hands, trick=plays, turn=play.seat.next)

    is_last = not kept
    cards = tuple(played.card for played in plays)
    points = sum(card_points(card, trump) for card in cards) + (LAST_TRICK_POINTS if is_last else 0)
    won = Trick(cards, winning(plays, trump).seat, points)
    phase, turn = (Phase.PLAYED, None) if is_last else (Phase.PLAYING, won.winner)
    return replace(deal, hands=hands, trick=(), tricks=(*deal.tricks, won), phase=phase, turn=turn)
