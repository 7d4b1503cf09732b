"""Single rules from chosen states. Whole rounds are played by the bundled scenarios."""

from dataclasses import replace
from itertools import product

import pytest

from sparring_golden.fighter import (
    Answer,
    Game,
    GameInputs,
    GameObservation,
    GameState,
    Move,
    Phase,
    Player,
    Quote,
    Slip,
)

ARMED = Player(hand=(1, 1, 1, 1, 1), stock=(4, 4, 4, 4, 4), credit=120)
both_players = pytest.mark.parametrize("who", [0, 1])


def fight(who, mover=ARMED, rival=ARMED, count=0):
    return GameState(Phase.PLAY, (rival, mover) if who else (mover, rival), None, count)


def play(state, who, code):
    return Game(state).step(GameInputs(play_valid=True, turn=who, play_action=code))


@pytest.mark.parametrize(
    ("who", "move", "from_0_1_2"),
    [
        (0, Move.RIGHT, [0, 0, 1]),
        (0, Move.LEFT, [1, 2, 2]),
        (1, Move.RIGHT, [1, 2, 2]),
        (1, Move.LEFT, [0, 0, 1]),
        (0, Move.WAIT, [0, 1, 2]),
        (1, Move.WAIT, [0, 1, 2]),
    ],
)
def test_walking(who, move, from_0_1_2):
    after = [play(fight(who, replace(ARMED, position=start)), who, move) for start in range(3)]
    assert [seen.state.players[who].position for seen in after] == from_0_1_2


@both_players
@pytest.mark.parametrize(
    ("move", "lands_from", "health"), [(Move.KICK, [(0, 1), (1, 0)], 2), (Move.PUNCH, [(0, 0)], 1)]
)
def test_a_blow_lands_at_its_distance_only_and_is_always_used_up(who, move, lands_from, health):
    for places in product(range(3), repeat=2):
        state = fight(who, *(replace(ARMED, position=place) for place in places))
        seen = play(state, who, move)
        expected = (health, None) if places in lands_from else (3, Slip.WRONG_DISTANCE)
        assert (seen.state.players[1 - who].health, seen.slip) == expected
        assert (seen.state.players[who].hand[move], seen.state.moves_to_win) == (0, 1)


@both_players
@pytest.mark.parametrize(("move", "gap", "health"), [(0, 1, 1), (1, 0, 2), (1, 0, 1)])
def test_a_win_rests_both_players_and_keeps_the_stock(who, move, gap, health):
    mover, rival = replace(ARMED, position=0), replace(ARMED, position=gap, health=health)
    rested = Player(3, 500, 2, (0, 0, 0, 0, 0), (4, 4, 4, 4, 4))
    seen = play(fight(who, mover, rival, count=7), who, move)
    assert seen == GameObservation(GameState(Phase.SHOP, (rested, rested), who, 8))


@both_players
@pytest.mark.parametrize("code", range(8))
def test_a_lacking_or_invalid_move_changes_nothing(who, code):
    state = fight(who, mover=Player())
    slip = Slip.NO_INVENTORY if code < 5 else None
    assert play(state, who, code) == GameObservation(state, slip=slip)


def test_the_count_stops_at_15():
    after = [play(fight(0, count=count), 0, Move.WAIT) for count in (13, 14, 15)]
    assert [seen.state.moves_to_win for seen in after] == [14, 15, 15]


@both_players
def test_only_the_winner_has_a_discount(who):
    states = [GameState(winner=who, moves_to_win=count) for count in range(16)]
    assert [state.multiplier(who) for state in states] == [80] * 7 + [90] * 3 + [95] * 6
    assert {state.multiplier(1 - who) for state in states} == {100}


def test_a_purchase_with_start_gets_the_discount_that_start_ends():
    game = Game(GameState(winner=1, moves_to_win=6))
    seen = game.step(GameInputs(buy_valid=(True, True), buy_code=(1, 1), start_round=True))
    assert seen.quotes == (Quote(Answer.SUCCESS, 150), Quote(Answer.SUCCESS, 120))
    buyer = Player(hand=(0, 1, 0, 0, 0), stock=(5, 4, 5, 5, 5))
    assert seen.state == fight(0, replace(buyer, credit=350), replace(buyer, credit=380))


def test_each_phase_ignores_the_inputs_of_the_other():
    state = fight(0, count=3)
    shopping = GameInputs(buy_valid=(True, True), buy_code=(4, 7), start_round=True)
    assert Game(state).step(shopping) == GameObservation(state)
    state = replace(state, phase=Phase.SHOP)
    assert play(state, 0, Move.RIGHT) == GameObservation(state)


def test_with_rst_high_it_answers_from_the_reset_state_and_stays_there():
    game = Game(fight(0))
    seen = game.step(
        GameInputs(rst=True, buy_valid=(True, False), buy_code=(1, 0), start_round=True)
    )
    assert seen == GameObservation(GameState(), (Quote(Answer.SUCCESS, 150), None))
    assert game.step(GameInputs()) == GameObservation(GameState())


def test_reset_needs_no_clock():
    game = Game(fight(0))
    game.reset()
    fresh = Player(3, 500, 2, (0, 0, 0, 0, 0), (5, 5, 5, 5, 5))
    assert game.state == GameState(Phase.SHOP, (fresh, fresh), None, 0)
