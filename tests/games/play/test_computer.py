import random
from collections import Counter
from dataclasses import replace

import pytest

from sparring_games.fighter.play.computer import Computer
from sparring_games.fighter.play.outlook import can_finish, mover, outcomes
from sparring_golden.fighter import Game, GameInputs, GameState, Move, Phase, Player


def computer(seed=0):
    return Computer(1, random.Random(seed))


def duel(rng, choose):
    """The winner of a first round. P1 buys two steps and then anything, and moves at random."""
    game = Game()
    for move in Computer(1, rng).shopping_list(game.state):
        game.step(GameInputs(buy_valid=(False, True), buy_code=(0, move)))
    for move in [Move.RIGHT, Move.RIGHT, *rng.choices(list(Move), k=5)]:
        game.step(GameInputs(buy_valid=(True, False), buy_code=(move, 0)))
    state, due = game.step(GameInputs(start_round=True)).state, 0
    while state.winner is None and can_finish(state, due):
        who = mover(state, due)
        options = dict(outcomes(state, who))
        state, due = options[choose(state) if who else rng.choice(list(options))], 1 - who
    return state.winner


@pytest.mark.slow
def test_it_beats_a_random_player_and_does_so_by_its_moves():
    def at_random(state):
        return rng.choice([move for move, _ in outcomes(state, 1)])

    rng = random.Random(1)
    searching = Counter(duel(rng, computer().move) for _ in range(500))
    guessing = Counter(duel(rng, at_random) for _ in range(500))
    assert searching[0] == 0
    assert searching[1] >= 250
    assert guessing[1] <= 50


def test_it_takes_a_win_at_once():
    rival, me = Player(health=1, position=0), Player(position=1, hand=(1, 1, 1, 1, 1))
    state = GameState(Phase.PLAY, (rival, me))
    assert {computer(seed).move(state) for seed in range(10)} == {Move.KICK}


def test_it_does_not_step_into_a_winning_punch():
    rival = Player(position=0, hand=(0, 1, 0, 0, 0))
    me = Player(health=2, position=1, hand=(0, 2, 1, 0, 1))
    state = GameState(Phase.PLAY, (rival, me))
    assert {computer(seed).move(state) for seed in range(10)} == {Move.WAIT}


def test_it_buys_what_the_shelves_allow():
    def shopping(stock):
        state = GameState(players=(Player(), replace(Player(), stock=stock)))
        return Counter(computer().shopping_list(state))

    assert shopping((0, 2, 1, 5, 1)) == {Move.LEFT: 1, Move.PUNCH: 2, Move.WAIT: 1}
    assert shopping((2, 0, 5, 5, 5)) == {}
