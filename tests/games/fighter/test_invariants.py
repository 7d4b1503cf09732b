"""The invariants hold on random play, and each notices an observation that breaks it."""

from dataclasses import replace

import numpy as np
import pytest

from sparring_games.fighter import GAME as FIGHTER
from sparring_games.shop import GAME as SHOP
from sparring_golden.fighter import Answer, Move, Quote, Slip
from sparring_sim.scenarios.notation import Play
from sparring_sim.search.stimulus import random_sequences

ROUND = ["p1 buy right + p2 buy left"] * 2 + ["p1 buy punch"] * 2 + ["start"]
ROUND += ["p1 right", "p2 left"] * 2 + ["p1 punch"] * 2
BUY, STEP, WIN = ROUND[:1], ROUND[:6], ROUND


def played(game, setup, cycles):
    model = game.model(setup)
    return Play(setup, cycles, [model.step(cycle) for cycle in cycles])


def seen(**changes):
    return lambda observation: replace(observation, **changes)


def state(**changes):
    return lambda observation: replace(observation, state=replace(observation.state, **changes))


def p2(**changes):
    def spoil(observation):
        first, second = observation.state.players
        return state(players=(first, replace(second, **changes)))(observation)

    return spoil


@pytest.mark.parametrize("game", [FIGHTER, SHOP], ids=lambda game: game.name)
def test_they_hold_on_random_play(game):
    for sequence in random_sequences(game.interface, np.random.default_rng(1), 5000, 200):
        assert list(game.violations(played(game, *game.cycles(sequence)))) == []


@pytest.mark.parametrize(
    ("game", "texts", "spoil", "invariant"),
    [
        (SHOP, ["buy 7"], seen(quote=None), "a flag is high exactly when"),
        (SHOP, ["buy kick"], seen(quote=Quote(Answer.SUCCESS, 99)), "the cost is rounded down"),
        (SHOP, ["reset + buy kick"], seen(credit_out=400), "nothing is sold during reset"),
        (SHOP, ["buy kick"], seen(stock=(5, 4, 5, 5, 5)), "stock falls by what is sold"),
        (SHOP, ["idle"], seen(granted=Move.KICK), "what is sold is granted"),
        (SHOP, ["buy kick"], seen(credit_out=500), "credit falls by the cost"),
        (FIGHTER, STEP, p2(health=0), "health is 1 to 3"),
        (FIGHTER, BUY, p2(credit=-1), "credit is 0 to 500"),
        (FIGHTER, STEP, p2(position=3), "position is 0 to 2"),
        (FIGHTER, BUY, p2(hand=(1, 0, 1, 0, 0)), "every move in hand came off a shelf"),
        (FIGHTER, STEP, state(winner=0), "there is no winner during PLAY"),
        (FIGHTER, ["reset"], p2(credit=400), "nothing happens during reset"),
        (FIGHTER, BUY, seen(slip=Slip.NO_INVENTORY), "no move is played in SHOP"),
        (FIGHTER, ["p1 buy 7"], seen(quotes=(None, None)), "in SHOP a flag is high"),
        (FIGHTER, BUY, p2(credit=400), "a purchase is charged once"),
        (FIGHTER, BUY, p2(hand=(0, 0, 0, 0, 0)), "what is sold goes from the shelf"),
        (FIGHTER, BUY, p2(position=1), "a round starts at full health"),
        (FIGHTER, WIN, p2(stock=(5, 5, 5, 5, 5)), "the shops are shut in PLAY"),
        (FIGHTER, WIN, state(winner=1), "a round ends with its last mover"),
        (FIGHTER, STEP, p2(credit=500), "credit holds still"),
        (FIGHTER, STEP, p2(position=1), "a move does not hurt its maker"),
        (FIGHTER, STEP, state(moves_to_win=0), "moves_to_win counts"),
        (FIGHTER, ["start", "p1 kick"], p2(health=2), "nothing changes unless"),
    ],
)
def test_each_can_fail(game, texts, spoil, invariant):
    play = played(game, game.read_setup({}), [game.read_action(text) for text in texts])
    play.observations[-1] = spoil(play.observations[-1])
    found = [each for each in game.violations(play) if each.invariant.startswith(invariant)]
    assert [violation.index for violation in found] == [len(texts) - 1]
