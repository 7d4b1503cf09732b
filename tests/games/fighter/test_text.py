import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring_games.fighter import GAME as FIGHTER
from sparring_games.shop import GAME as SHOP
from sparring_sim.support.errors import InputError

PLAINEST = [
    (FIGHTER, "idle", {}),
    (FIGHTER, "reset", {"rst": 1}),
    (FIGHTER, "reset pulse + start", {"rst_pulse": 1, "start_round": 1}),
    (FIGHTER, "p1 buy kick", {"buy_valid_p1": 1}),
    (FIGHTER, "p2 buy 6", {"buy_valid_p2": 1, "buy_code_p2": 6}),
    (FIGHTER, "p2 wait", {"play_valid": 1, "turn": 1, "play_action": 4}),
    (FIGHTER, "p1 move 5", {"play_valid": 1, "play_action": 5}),
    (FIGHTER, "price punch 0", {"Price1": 0}),
    (FIGHTER, "turn = 1 + buy_code_p1 = 3", {"turn": 1, "buy_code_p1": 3}),
    (SHOP, "buy right", {"buy_valid": 1, "action_number": 3}),
    (SHOP, "credit 0 + discount 80", {"credit_in": 0, "discount_mult": 80}),
    (SHOP, "action_number = 7", {"action_number": 7}),
]


@pytest.mark.parametrize(("game", "text", "cycle"), PLAINEST)
def test_plainest_words(game, text, cycle):
    assert game.read_action(text) == cycle
    assert game.write_action(cycle) == text


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("  P1   Buy\tKICK+START ", "p1 buy kick + start"),
        ("p2\N{NO-BREAK SPACE}move 1", "p2 punch"),
        ("p1 buy 2", "p1 buy left"),
        ("PRICE4=9", "price wait 9"),
        ("play_valid = true + turn = 1", "p2 kick"),
        ("idle + price kick 5 + turn = 0", "price kick 5"),
    ],
)
def test_other_spellings(typed, plain):
    assert FIGHTER.write_action(FIGHTER.read_action(typed)) == plain


@pytest.mark.parametrize("game", [FIGHTER, SHOP], ids=lambda game: game.name)
@given(data=st.data())
def test_any_cycle_round_trips(game, data):
    values = {
        port.name: st.integers(0 if port.name in game.read_setup({}) else 1, port.highest)
        for port in game.interface.driven
    }
    cycle = data.draw(st.fixed_dictionaries({}, optional={**values, "rst_pulse": st.just(1)}))
    assert game.read_action(game.write_action(cycle)) == cycle


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (FIGHTER, "", "a quiet cycle is 'idle'"),
        (FIGHTER, "start +", "empty action"),
        (FIGHTER, "strat", "did you mean 'start'?"),
        (FIGHTER, "p1 kik", "did you mean 'kick'?"),
        (FIGHTER, "p1 buy pnch", "did you mean 'punch'?"),
        (FIGHTER, "p3 kick", "unknown action 'p3'"),
        (FIGHTER, "buy kick", "as in 'p1 buy kick'"),
        (FIGHTER, "p1", "write it like 'p1 buy kick'"),
        (FIGHTER, "p2 kick twice", "write it like 'p2 buy kick'"),
        (FIGHTER, "start p1 kick", "join actions with '+'"),
        (FIGHTER, "reset now", "'reset pulse'"),
        (FIGHTER, "p1 buy 8", "from 0 to 7"),
        (FIGHTER, "p1 move -1", "from 0 to 7"),
        (FIGHTER, "price kick 1024", "from 0 to 1023"),
        (FIGHTER, "price 5 10", "unknown move '5'"),
        (FIGHTER, "price kick", "write it like 'price kick 120'"),
        (FIGHTER, "turn = 2", "not true or false"),
        (FIGHTER, "trun = 1", "did you mean 'turn'?"),
        (FIGHTER, "p1 kick + p2 kick", "they disagree about turn"),
        (FIGHTER, "p1 buy kick + p1 buy wait", "they disagree about buy_code_p1"),
        (FIGHTER, "p1 buy kick + p1 buy kick", "twice in one cycle"),
        (FIGHTER, "idle + start", "they disagree about start_round"),
        (SHOP, "p1 buy kick", "unknown action 'p1'"),
        (SHOP, "buy", "write it like 'buy kick'"),
        (SHOP, "discount 128", "from 0 to 127"),
        (SHOP, "credit 1 + credit_in = 2", "they disagree about credit_in"),
    ],
)
def test_bad_text_is_explained(game, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        game.read_action(text)
