"""Poker on the harness: the bundled scenarios, generated hands, and invariants that can fail."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from sparring_cli.bundled import load_scenarios
from sparring_games import bundled_folder
from sparring_games.poker import GAME
from sparring_golden.poker import betting, hand, pots
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.scenarios.file import save_scenario
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.support.errors import InputError

BUNDLED = sorted(bundled_folder("poker").glob("*.toml"))
DOCS = Path(__file__).parents[3] / "docs" / "poker.md"


def generated(count):
    return (GAME.generate(random.Random(seed)) for seed in range(count))


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_a_bundled_scenario_holds_with_no_excuse(path):
    result = check_scenario(*load_scenarios(path))
    assert (result.failures, result.notes) == ([], [])


def test_every_rule_has_a_scenario_a_coverage_point_and_a_row_in_the_docs():
    rules = set(GAME.rules)
    assert {rule for path in BUNDLED for rule in load_scenarios(path)[0].covers} == rules
    assert set(GAME.coverage_points.values()) == rules
    assert set(re.findall(r"^\| (POKER-\w+)", DOCS.read_text(), re.MULTILINE)) == rules


def test_the_examples_in_the_docs_run(saved):
    blocks = dict(re.findall(r"```(python|toml)\n(.*?)```", DOCS.read_text(), re.DOTALL))
    exec(blocks["python"], {})
    assert check_scenario(*load_scenarios(saved(blocks["toml"], "example.toml"))).passed


def test_generated_hands_end_keep_the_invariants_and_reach_every_point():
    reached = set()
    for play in generated(600):
        assert list(GAME.violations(play)) == []
        assert play.observations[-1].state.phase == "over"
        reached.update(GAME.covered(play))
    assert reached == set(GAME.coverage_points)


def test_a_generated_hand_is_the_same_again_and_after_saving(tmp_path):
    for play, again in zip(generated(40), generated(40), strict=True):
        assert play == again
        save_scenario(Scenario(GAME, "x", play.setup, (Step(tuple(play.actions)),)), tmp_path / "x")
        assert check_scenario(*load_scenarios(tmp_path / "x")).play == play


def drops_the_odd_chip(patch):
    patch.setattr(pots, "divmod", lambda amount, ways: (amount // ways, 0), raising=False)


def ignores_side_pots(patch):
    def one_pot(stakes, in_hand, dead, rule):
        return pots.build_pots(stakes, in_hand, dead=dead, rule=pots.PotRule.SINGLE)

    patch.setattr(hand, "build_pots", one_pot)


def never_closes_the_round(patch):
    play = betting.BettingRound.play

    def play_and_ask_again(self, move):
        play(self, move)
        self.open(after=move.player)

    patch.setattr(betting.BettingRound, "play", play_and_ask_again)


def changes_before_refusing(patch):
    check = betting.BettingRound._check_raise

    def change_and_check(self, player, amount):
        self._full_raise += amount < self._raise_range(player)[0]
        check(self, player, amount)

    patch.setattr(betting.BettingRound, "_check_raise", change_and_check)


def accepts_a_raise_too_small(patch):
    check = betting.BettingRound._check_raise

    def check_leniently(self, player, amount):
        check(self, player, max(amount, self._raise_range(player)[0]))

    patch.setattr(betting.BettingRound, "_check_raise", check_leniently)


@pytest.mark.parametrize(
    ("plant", "invariant"),
    [
        (drops_the_odd_chip, "chips are conserved"),
        (ignores_side_pots, "nobody wins more from a player than they covered"),
        (never_closes_the_round, "every hand ends"),
        (changes_before_refusing, "a refusal changes nothing"),
        (accepts_a_raise_too_small, "the legal actions are the accepted ones"),
    ],
)
def test_a_planted_bug_breaks_its_invariant(monkeypatch, plant, invariant):
    plant(monkeypatch)
    broken = (found.invariant for play in generated(300) for found in GAME.violations(play))
    assert invariant in broken


def test_a_turn_on_a_folded_player_breaks_an_invariant():
    play = check_scenario(*load_scenarios(bundled_folder("poker") / "least-raise.toml")).play
    *earlier, last = play.observations
    last = replace(last, state=replace(last.state, in_hand=(0, 2)))
    (found,) = GAME.violations(replace(play, observations=[*earlier, last]))
    assert found.invariant == "the turn is on someone who can act"


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"stack": [1, 2]}, "did you mean 'stacks'"),
        ({"pots": "layerd"}, "did you mean 'layered'"),
        ({"blinds": []}, "min_bet is needed"),
        ({"chip": 25}, "a blind of 5 is not a whole number of chips of 25"),
    ],
)
def test_a_bad_setup_is_explained(setup, message):
    with pytest.raises(InputError, match=message):
        GAME.read_setup(setup)


def test_a_thousand_written_with_a_dot_is_not_read_as_1(tmp_path):
    file = tmp_path / "hand.toml"
    setup = "[setup]\nstacks = [1.000, 500]\nblinds = [5, 10]"
    file.write_text(f'game = "poker"\n{setup}\n[[step]]\ndo = "d dh p1 KhKd"\n')
    with pytest.raises(InputError, match=r"1\.000 is unclear beside whole amounts"):
        load_scenarios(file)
