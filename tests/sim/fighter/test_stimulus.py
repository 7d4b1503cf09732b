"""What the stimulus reaches, read from the ports and not from its own coverage."""

from collections import Counter

import numpy as np
import pytest

from sparring_golden.fighter import Answer, Move
from sparring_sim.games import game_named
from sparring_sim.games.fighter.coverage import POINTS
from sparring_sim.games.fighter.stimulus import stimulate

PLAYERS = ("p1", "p2")


@pytest.fixture(scope="module")
def block():
    return stimulate(np.random.default_rng(3), 8192)


@pytest.mark.parametrize("seed", range(3))
def test_a_short_run_has_wins_for_both_players(seed):
    winners = stimulate(np.random.default_rng(seed), 16).registered["winner"]
    assert set(winners.ravel()) == {0, 1, 2}


@pytest.mark.parametrize("player", PLAYERS)
def test_every_credit_is_held(block, player):
    assert set(np.unique(block.registered[f"{player}_credit"])) == set(range(501))


@pytest.mark.parametrize("player", PLAYERS)
def test_the_winner_asks_at_every_price(block, player):
    inputs, winner = block.inputs[1:], block.registered["winner"][:-1]
    asking = (winner == PLAYERS.index(player) + 1) & (inputs[f"buy_valid_{player}"] == 1)
    code = inputs[f"buy_code_{player}"]
    prices = [inputs[f"Price{item}"][asking & (code == item)] for item in Move]
    assert len(np.unique(np.concatenate(prices))) == 1024


def test_selectors_wander_while_their_strobes_are_low(block):
    for strobe, selector in ("play_valid", "play_action"), ("buy_valid_p2", "buy_code_p2"):
        assert len(np.unique(block.inputs[selector][block.inputs[strobe] == 0])) == 8


def test_some_lanes_idle_for_long(block):
    strobes = sum(block.inputs[port.name] for port in game_named("fighter").module.strobes)
    busy_so_far = np.cumsum(strobes, axis=0, dtype=np.uint16)
    assert (busy_so_far[64:] == busy_so_far[:-64]).any()


def test_coverage_counts_what_the_readable_model_sees():
    game, small = game_named("fighter"), stimulate(np.random.default_rng(4), 12)
    seen = Counter()
    for episode in small.inputs.T:
        setup, clocks = game.clocks(episode)
        model, winner = game.model(setup), None
        for clock in clocks:
            after = model.step(clock)
            if winner is None and after.state.winner is not None:
                count, attack = after.state.moves_to_win, Move(clock.get("play_action", 0))
                band = "6" if count == 6 else "7 to 9" if count < 10 else "10 or more"
                name = PLAYERS[after.state.winner]
                seen[f"{name} wins by a {attack.name.lower()} in {band} moves"] += 1
            winner = after.state.winner
            for name, quote in zip(PLAYERS, after.quotes, strict=True):
                if quote and quote.answer is Answer.OUT_OF_STOCK:
                    item = Move(clock.get(f"buy_code_{name}", 0)).name.lower()
                    seen[f"{name} asks for {item}: out of stock"] += 1
    counted = dict(zip(POINTS, small.coverage, strict=True))
    assert len(seen) > 10
    assert {point: counted[point] for point in seen} == seen
