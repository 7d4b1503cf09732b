from fractions import Fraction
from math import floor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring_golden.fighter import Answer, Move, Quote, Shop, ShopInputs, ShopObservation


def buy(shop, code, **inputs):
    return shop.step(ShopInputs(buy_valid=True, action_number=code, **inputs))


def sold_out_of_kicks():
    shop = Shop()
    for _ in range(5):
        assert buy(shop, Move.KICK).granted is Move.KICK
    return shop


@given(st.integers(0, 1023), st.integers(0, 127), st.sampled_from(Move))
def test_cost_is_the_exact_fraction_rounded_down(price, multiplier, move):
    prices = tuple(price if other is move else 7 for other in Move)
    seen = buy(Shop(), move, prices=prices, discount_mult=multiplier)
    assert seen.quote.cost == floor(price * Fraction(multiplier, 100))


def test_cost_above_ten_bits_is_unaffordable():
    seen = buy(Shop(), Move.KICK, prices=(807,) * 5, discount_mult=127, credit_in=1023)
    assert seen == ShopObservation(Quote(Answer.NO_CREDIT, 1024), 1023)


@pytest.mark.parametrize(
    ("code", "credit", "answer", "credit_out"),
    [
        (5, 0, Answer.INVALID_ACTION, 0),
        (7, 500, Answer.INVALID_ACTION, 500),
        (Move.KICK, 99, Answer.NO_CREDIT, 99),
        (Move.KICK, 100, Answer.OUT_OF_STOCK, 100),
        (Move.PUNCH, 149, Answer.NO_CREDIT, 149),
        (Move.PUNCH, 150, Answer.SUCCESS, 0),
    ],
)
def test_the_first_answer_that_applies_is_given(code, credit, answer, credit_out):
    seen = buy(sold_out_of_kicks(), code, credit_in=credit)
    assert (seen.quote.answer, seen.credit_out) == (answer, credit_out)


def test_a_grant_lasts_one_cycle():
    shop = Shop()
    stock = (5, 5, 5, 4, 5)
    assert buy(shop, 3) == ShopObservation(Quote(Answer.SUCCESS, 50), 450, Move.RIGHT, stock)
    assert shop.step(ShopInputs(action_number=3, credit_in=7)) == ShopObservation(
        None, 7, None, stock
    )


def test_with_rst_high_it_answers_from_full_shelves_and_sells_nothing():
    seen = buy(sold_out_of_kicks(), Move.KICK, rst=True, credit_in=300)
    assert seen == ShopObservation(Quote(Answer.SUCCESS, 100), 500, None, (5, 5, 5, 5, 5))


def test_reset_needs_no_clock():
    shop = sold_out_of_kicks()
    shop.reset()
    assert buy(shop, Move.KICK).stock == (4, 5, 5, 5, 5)
