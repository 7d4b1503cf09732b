"""What holds for both hardware games: the numpy model is the readable one, and coverage closes."""

from functools import cache

import numpy as np
import pytest

from sparring_sim.games import game_named
from sparring_sim.ports import RESET, RESET_PULSE

pytestmark = pytest.mark.parametrize("name", ["fighter", "shop"])


@cache
def stimulus(name, lanes, seed=0):
    return game_named(name).stimulate(np.random.default_rng(seed), lanes)


def uniform_inputs(module, reset_odds):
    rng, inputs = np.random.default_rng(2), np.zeros((100, 30), module.input_dtype)
    for port in module.inputs:
        inputs[port.name] = rng.integers(port.largest + 1, size=inputs.shape)
    for reset in RESET, RESET_PULSE:
        inputs[reset] = rng.random(inputs.shape) < reset_odds
    inputs[0] = 0
    inputs[RESET][0] = 1
    return inputs


def assert_the_readable_model_agrees(game, block):
    names = [port.name for port in game.module.outputs]
    for lane, episode in enumerate(block.inputs.T):
        setup, clocks = game.clocks(episode)
        model = game.model(setup)
        for index, clock in enumerate([{RESET: 1}, *clocks]):
            view = game.view(model.step(clock))
            outputs = block.combinational[index, lane].item() + block.registered[index, lane].item()
            expected = {name: view[name] for name in names}
            assert dict(zip(names, outputs, strict=True)) == expected, (lane, index)


def test_the_models_agree_on_our_stimulus(name):
    assert_the_readable_model_agrees(game_named(name), stimulus(name, 150))


@pytest.mark.parametrize("reset_odds", [0.02, 0.5])
def test_the_models_agree_on_uniform_input(name, reset_odds):
    game = game_named(name)
    assert_the_readable_model_agrees(game, game.predict(uniform_inputs(game.module, reset_odds)))


def test_predict_repeats_what_stimulate_said(name):
    block = stimulus(name, 4096)
    again = game_named(name).predict(block.inputs)
    assert again.combinational.tobytes() == block.combinational.tobytes()
    assert again.registered.tobytes() == block.registered.tobytes()


@pytest.mark.parametrize("lanes", [1, 7, 4096])
def test_episodes_open_with_a_bare_reset_and_fit_the_ports(name, lanes):
    game, inputs = game_named(name), stimulus(name, lanes).inputs
    assert inputs.shape == (game.episode_clocks, lanes)
    assert inputs[RESET][0].all()
    assert not inputs[RESET_PULSE][0].any()
    for port in game.module.strobes + game.module.selectors:
        assert not inputs[port.name][0].any()
    for port in game.module.inputs:
        assert inputs[port.name].max() <= port.largest


def test_the_seed_decides_the_block(name):
    again = game_named(name).stimulate(np.random.default_rng(0), 7)
    assert again.inputs.tobytes() == stimulus(name, 7).inputs.tobytes()
    assert again.inputs.tobytes() != stimulus(name, 7, seed=1).inputs.tobytes()


def test_every_rule_has_points(name):
    shop_rules = set(game_named("shop").rules)
    game = game_named(name)
    assert set(game.coverage_points.values()) == set(game.rules) | shop_rules


def test_one_block_reaches_every_point(name):
    hits = zip(game_named(name).coverage_points, stimulus(name, 4096).coverage, strict=True)
    assert [point for point, count in hits if count == 0] == []


def test_one_episode_leaves_holes(name):
    assert 0 < np.count_nonzero(stimulus(name, 1).coverage) < len(game_named(name).coverage_points)
