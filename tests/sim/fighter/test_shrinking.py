"""The game's own rewrites, with no generic shrinker, on golden models that were given a fault."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from sparring_golden.fighter import Game, Move, Phase
from sparring_sim.games import game_named
from sparring_sim.games.fighter.shrinking import simpler
from sparring_sim.games.fighter.story import read_story, replay, write_story
from sparring_sim.ports import RESET

GAME = game_named("fighter")
OUTPUTS = [port.name for port in GAME.module.outputs]
AFFORDABLE = 100
"""Candidates that a slow backend tries in one round."""


def with_player(state, who, **changes):
    players = list(state.players)
    players[who] = replace(players[who], **changes)
    return replace(state, players=tuple(players))


def won(before, after):
    return before.winner is None and after.winner is not None


def wrapping_counter(before, inputs, after):
    moved = [player.hand for player in before.players] != [player.hand for player in after.players]
    wrapped = before.phase is Phase.PLAY and before.moves_to_win == 15 and moved
    return replace(after, moves_to_win=0) if wrapped and after.moves_to_win else after


def late_discount_edge(before, inputs, after):
    late = (after.winner, after.moves_to_win) == (1, 10)
    return replace(after, moves_to_win=9) if late else after


def early_discount_edge(before, inputs, after):
    early = (after.winner, after.moves_to_win) == (0, 6)
    return replace(after, moves_to_win=7) if early else after


def refilled_by_a_win(before, inputs, after):
    return with_player(after, 1, stock=(5,) * 5) if won(before, after) else after


def hand_kept_after_a_win(before, inputs, after):
    kept = (0, 0, 0, 0, before.players[0].hand[Move.WAIT])
    return with_player(after, 0, hand=kept) if won(before, after) else after


def purchase_in_play(before, inputs, after):
    if before.phase is Phase.SHOP or not inputs.buy_valid[0] or inputs.buy_code[0] > Move.WAIT:
        return after
    return with_player(after, 0, credit=after.players[0].credit - inputs.prices[inputs.buy_code[0]])


def last_coin_kept(before, inputs, after):
    return with_player(after, 1, credit=1) if after.players[1].credit == 0 else after


def heavy_kick(before, inputs, after):
    return with_player(after, 0, health=1) if after.players[0].health == 2 else after


def inject(monkeypatch, fault):
    step = Game.step

    def faulty_step(game, inputs):
        before, seen = game.state, step(game, inputs)
        if not inputs.rst:
            game.state = fault(before, inputs, seen.state)
        return replace(seen, state=game.state)

    monkeypatch.setattr(Game, "step", faulty_step)


def failing_part(episode, block, lane):
    """The episode up to the first clock at which the readable model and the numpy one differ."""
    setup, clocks = GAME.clocks(episode)
    model = GAME.model(setup)
    for index, clock in enumerate([{RESET: 1}, *clocks]):
        view = GAME.view(model.step(clock))
        right = block.combinational[index, lane].item() + block.registered[index, lane].item()
        if tuple(view[name] for name in OUTPUTS) != right:
            return episode[: index + 1]
    return None


def failures(episodes):
    grid = np.zeros((max(map(len, episodes)), len(episodes)), GAME.module.input_dtype)
    for lane, episode in enumerate(episodes):
        grid[: len(episode), lane] = episode
    block = GAME.predict(grid)
    parts = (failing_part(episode, block, lane) for lane, episode in enumerate(episodes))
    return (part for part in parts if part is not None)


def shrunk(episode):
    rng = np.random.default_rng(0)
    while candidates := list(islice(simpler(episode, rng), AFFORDABLE)):
        best = min(failures(candidates), key=len, default=episode)
        if len(best) == len(episode):
            break
        episode = best
    return episode


@pytest.fixture(scope="module")
def episodes():
    return list(GAME.stimulate(np.random.default_rng(5), 600).inputs.T)


# A shortest win is 4 clocks of shopping and 6 moves; two purchases fit each clock of shopping.
@pytest.mark.parametrize(
    ("fault", "shortest"),
    [
        (wrapping_counter, 8 + 16 + 1),
        (late_discount_edge, 5 + 10 + 1),
        (early_discount_edge, 4 + 6 + 1),
        (refilled_by_a_win, 5 + 6 + 1),
        (hand_kept_after_a_win, 4 + 6 + 2),
        (purchase_in_play, 2),
        (last_coin_kept, 1),
        (heavy_kick, 2 + 4),
    ],
)
def test_a_fault_shrinks_to_about_its_shortest(monkeypatch, episodes, fault, shortest):
    inject(monkeypatch, fault)
    lengths = [len(shrunk(episode)) - 1 for episode in islice(failures(episodes), 2)]
    assert len(lengths) == 2
    assert shortest <= min(lengths) <= max(lengths) <= shortest + 2


@pytest.mark.parametrize("length", [1, 2, 3, 60])
def test_rewrites_are_distinct_episodes_and_none_is_longer(episodes, length):
    episode = episodes[0][:length]
    rewrites = list(simpler(episode, np.random.default_rng(0)))
    assert len({rewrite.tobytes() for rewrite in [episode, *rewrites]}) == len(rewrites) + 1
    for rewrite in rewrites:
        assert len(rewrite) <= length
        assert rewrite[0].item()[:10] == (0, 1, *[0] * 8)


def test_a_story_written_back_ends_in_the_same_state_but_for_credit(episodes):
    for episode in episodes[:8]:
        clocks = replay(episode)
        original, retold = clocks[-1].after, replay(write_story(read_story(clocks)))[-1].after
        np.testing.assert_equal(retold._replace(credit=0), original._replace(credit=0))
