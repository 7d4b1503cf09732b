import random

import pytest

from sparring_golden.poker import CheckOrCall, Fold, IllegalActionError, RaiseTo, Stakes, Table

STAKES = Stakes(blinds=(5, 10), min_bet=10)


def fold(legal):
    return Fold(legal.player)


def shove(legal):
    if legal.max_raise_to is None:
        return CheckOrCall(legal.player)
    return RaiseTo(legal.player, legal.max_raise_to)


def test_the_button_moves_one_seat_after_each_hand():
    table = Table(STAKES, {"a": 100, "b": 100, "c": 100})
    table.play_hand(fold, random.Random(0))
    assert list(table.stacks.items()) == [("b", 105), ("c", 100), ("a", 95)]
    table.play_hand(fold, random.Random(0))
    assert list(table.stacks.items()) == [("c", 105), ("a", 95), ("b", 100)]


def test_heads_up_the_players_take_turns_at_the_small_blind():
    table = Table(STAKES, {"a": 100, "b": 100})
    table.play_hand(fold, random.Random(0))
    assert table.stacks == {"a": 105, "b": 95}
    table.play_hand(fold, random.Random(0))
    assert table.stacks == {"a": 100, "b": 100}


@pytest.mark.parametrize("seed", range(10))
def test_busted_players_leave_until_one_has_every_chip(seed):
    seats = "abcdef"
    stakes = Stakes(blinds=(5, 10, 20), antes=[1] * 6, min_bet=10)
    table = Table(stakes, dict(zip(seats, (30, 500, 7, 120, 64, 279), strict=True)))
    rng = random.Random(seed)
    for _ in range(200):
        button = list(table.stacks)[-1]
        table.play_hand(shove, rng)
        assert sum(table.stacks.values()) == 1000
        assert all(table.stacks.values())
        clockwise = (seats * 2).partition(button)[2]
        assert list(table.stacks)[-1] == next(name for name in clockwise if name in table.stacks)
        if len(table.stacks) == 1:
            break
    with pytest.raises(ValueError, match="all the chips"):
        table.start_hand()


def test_an_illegal_choice_is_refused_and_the_same_hand_goes_on():
    table = Table(STAKES, {"a": 100, "b": 100})
    with pytest.raises(IllegalActionError):
        table.play_hand(lambda legal: RaiseTo(legal.player, 11), random.Random(0))
    with pytest.raises(ValueError, match="finish it first"):
        table.start_hand()
    with pytest.raises(ValueError, match="no hand whose pots"):
        table.finish_hand()
    assert table.play_hand(fold, random.Random(0)).finishing_stacks == (105, 95)
