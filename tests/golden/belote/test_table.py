import random

import pytest

from sparring_golden.belote import (
    DECK,
    Card,
    DealDeck,
    DealSeed,
    Declare,
    IllegalMoveError,
    Pass,
    PlayCard,
    Round,
    Scorer,
    Seat,
    Suit,
    Table,
    Take,
    Team,
)

TRUMP_ORDER = {"J": 20, "9": 14, "A": 11, "10": 10, "K": 4, "Q": 3, "8": 0, "7": 0}
PLAIN_ORDER = {"A": 11, "10": 10, "K": 4, "Q": 3, "J": 2, "9": 0, "8": 0, "7": 0}


def dealt(move, dealer=Seat.B2):
    table = Table(Scorer(), dealer)
    table.apply(move)
    return table


def power(card, led, trump):
    """The rules restated another way: one number for each card of a trick."""
    if card.suit == trump:
        return 200 - list(TRUMP_ORDER).index(card.rank)
    return 100 - list(PLAIN_ORDER).index(card.rank) if card.suit == led else 0


def broken_obligation(card, hand, trick, trump):
    if not trick:
        return None
    led = trick[0].suit
    powers = [power(played, led, trump) for played in trick]
    suits = {held.suit for held in hand}
    ducks = power(card, led, trump) < max(powers) < max(power(c, led, trump) for c in hand)
    if led in suits:
        return (
            "follow suit" if card.suit != led else "go higher" if led == trump and ducks else None
        )
    if trump not in suits or powers.index(max(powers)) == len(trick) - 2:
        return None
    if ducks:
        return "overtrump" if max(powers) > 100 else "trump"
    return None if card.suit == trump else "undertrump"


def check_every_card(table, trump):
    """Try each card that should be refused; gives the obligations met on the way."""
    deal = table.deal
    hand, trick = deal.hand(deal.turn), [play.card for play in deal.trick]
    verdicts = {card: broken_obligation(card, hand, trick, trump) for card in hand}
    assert [move.card for move in deal.legal_moves()] == [c for c in hand if not verdicts[c]]
    for card in filter(verdicts.get, hand):
        with pytest.raises(IllegalMoveError, match=f"must {verdicts[card]} with") as refusal:
            table.apply(PlayCard(deal.turn, card))
        assert refusal.value.obligation == verdicts[card]
        assert table.deal == deal
    return set(verdicts.values())


def test_legal_cards_winners_and_points_agree_with_a_restatement_of_the_rules():
    rng, met = random.Random(1), set()
    for seed in range(150):
        table = dealt(DealSeed(seed))
        trump = table.deal.turned.suit
        table.apply(Take(Seat.A1, trump))
        while table.deal.turn:
            met |= check_every_card(table, trump)
            table.apply(rng.choice(table.deal.legal_moves()))
        lead = 0
        for number, (cards, winner, points) in enumerate(table.deal.tricks, 1):
            powers = [power(card, cards[0].suit, trump) for card in cards]
            lead = (lead + powers.index(max(powers))) % 4
            worth = sum((TRUMP_ORDER if c.suit == trump else PLAIN_ORDER)[c.rank] for c in cards)
            assert (winner, points) == (list(Seat)[lead], worth + (10 if number == 8 else 0))
    assert met == {None, "follow suit", "go higher", "trump", "overtrump", "undertrump"}


def test_cards_go_round_from_the_seat_after_the_dealer():
    table = dealt(DealDeck(DECK), dealer=Seat.A1)
    assert table.deal.hand(Seat.B1) == DECK[0:3] + DECK[12:14]
    assert table.deal.hand(Seat.A1) == DECK[9:12] + DECK[18:20]
    table.apply(Pass(Seat.B1))
    table.apply(Take(Seat.A2, DECK[20].suit))
    assert table.deal.hand(Seat.B1)[5:] == DECK[21:24]
    assert table.deal.hand(Seat.A2)[5:] == (DECK[20], *DECK[24:26])
    assert table.deal.hand(Seat.A1)[5:] == DECK[29:32]
    assert table.deal.turn is Seat.B1


def test_the_bids_open_in_each_round():
    table = dealt(DealDeck(DECK))
    assert table.deal.legal_moves() == [Pass(Seat.A1), Take(Seat.A1, Suit.HEARTS)]
    for seat in Seat:
        table.apply(Pass(seat))
    others = [Take(Seat.A1, suit) for suit in (Suit.CLUBS, Suit.DIAMONDS, Suit.SPADES)]
    assert table.deal.legal_moves() == [Pass(Seat.A1), *others]


def test_a_seed_fixes_the_cards():
    assert dealt(DealSeed(7)).deal == dealt(DealSeed(7)).deal != dealt(DealSeed(8)).deal


def test_declarations_add_up():
    table = dealt(DealDeck(DECK))
    for move in Take(Seat.A1, Suit.HEARTS), Declare(Team.B, 20), Declare(Team.B, 50):
        table.apply(move)
    assert table.deal.declarations == (0, 70)


@pytest.mark.parametrize("move", [Round("A", (81, 81)), DealSeed(2), Declare(Team.A, 20)])
def test_bidding_cannot_be_interrupted(move):
    with pytest.raises(IllegalMoveError) as refusal:
        dealt(DealSeed(1)).apply(move)
    assert refusal.value.obligation == "keep to the phase"


def test_an_entered_round_passes_the_deal_on():
    table = dealt(Round("A", (100, 62)))
    with pytest.raises(IllegalMoveError, match="A1 must deal first"):
        table.apply(Pass(Seat.B1))


def test_a_game_runs_from_shuffle_to_winner():
    rng, scorer = random.Random(3), Scorer()
    table = Table(scorer)
    while not scorer.standing.winner:
        moves = table.deal.legal_moves() if table.deal else []
        table.apply(rng.choice(moves) if moves else DealSeed(rng.getrandbits(32)))
    assert max(scorer.standing.totals) >= 1000
    assert scorer.history[-1].entered.points == table.deal.points


def test_a_deck_has_every_card_once():
    with pytest.raises(ValueError, match="missing: AS; extra: 7C"):
        DealDeck((*DECK[:-1], Card.named("7c")))
