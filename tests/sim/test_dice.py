import numpy as np
import pytest

from sparring_sim.dice import ALWAYS, Dice


@pytest.fixture
def dice():
    return Dice(np.random.default_rng(0), 10_000)


def test_bits_take_every_value_and_change_from_throw_to_throw(dice):
    first, second = dice.bits(10, 5), dice.bits(10, 5)
    assert first.shape == (5, 10_000)
    assert set(first.ravel()) == set(range(1024))
    assert (first == second).mean() < 0.01


def test_chance_runs_from_never_to_always(dice):
    assert not dice.chance(0).any()
    assert dice.chance(51).mean() == pytest.approx(0.2, abs=0.02)
    assert dice.chance(ALWAYS).all()


def test_pick_takes_each_allowed_option_and_no_other(dice):
    allowed = np.zeros((10, dice.lanes), bool)
    allowed[[0, 4, 9], 1:] = True
    found, option = dice.pick(allowed)
    assert found.tolist() == [False] + [True] * (dice.lanes - 1)
    assert set(option[found]) == {0, 4, 9}
    assert (option[found] == 0).mean() > 0.25
