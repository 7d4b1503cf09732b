"""`side_pots` beside the golden pot code, in run and regress."""

import json
import random
import re
import shlex
from dataclasses import replace

import pytest

from sparring_cli.bundled import load_scenarios
from sparring_cli.bundled.hardware import bundled_targets
from sparring_games import bundled_folder
from sparring_games.exports import exported
from sparring_games.poker import GAME
from sparring_sim import pack, unpack
from sparring_sim.check.suite import run_suite
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.testbench.description import Changes

NO_ODD_CHIP = ("odd_chip_left = odd_chips != 3'h0", "odd_chip_left = 1'h0")
NO_RESULT = ("pot_paid & ~side_pot_follows", "1'h0")

HAND = """\
variant = "NT"
antes = {antes}
blinds_or_straddles = [{small}, {big}, 0]
min_bet = {big}
starting_stacks = {stacks}
actions = [
  "d dh p1 AsAd", "d dh p2 KsKd", "d dh p3 {third}", "p3 cbr {all_in}", "p1 cc", "p2 cc",
  "d db 2c7d9h", "d db Js", "d db 3s",
]
"""
USUAL = dict(antes=[0, 0, 0], small=5, big=10, stacks=[50, 200, 200], third="QsQd", all_in=200)


@pytest.fixture
def faulty(tmp_path):
    def plant(right, wrong):
        text = exported(game="poker")[0].read_text()
        assert right in text
        (path := tmp_path / "side_pots.v").write_text(text.replace(right, wrong, 1))
        return path

    return plant


def played(scenarios, out):
    return run_suite(scenarios, bundled_targets(["poker"], Changes()), Settings(out))


def test_hands_reach_the_rtl_in_chips_or_say_why_not(tmp_path):
    cases = [
        ({}, [150, 300, 0]),
        (dict(antes=[0, 10, 0], stacks=[50, 210, 200]), [160, 300, 0]),
        (dict(small=0.05, big=0.1, stacks=[0.5, 2, 2], all_in=2), [150, 300, 0]),
        (dict(stacks=[50, 65535, 65535], all_in=65535), [150, 130970, 0]),
        (dict(stacks=[50, 65536, 65536], all_in=65536), "did not fit"),
        (dict(third="????"), "had unknown cards"),
    ]
    scenarios = []
    for changes, _ in cases:
        (path := tmp_path / "hand.phh").write_text(HAND.format(**USUAL | changes))
        scenarios += load_scenarios(path)
    suite = played(scenarios, tmp_path)
    assert not suite.failed
    for result, (_, wanted) in zip(suite.results, cases, strict=True):
        if isinstance(wanted, str):
            assert (result.hardware.checked, result.hardware.left_out) == (0, {wanted: 1})
            assert "not RTL" in suite.checked_against(result)
        else:
            assert unpack(result.hardware.outputs["out_payouts"], 19, 6) == (*wanted, 0, 0, 0)


def test_generated_hands_pay_alike_in_hardware(tmp_path):
    scenarios = []
    for seed in range(150):
        play = GAME.generate(random.Random(seed))
        legal = (
            a for a, seen in zip(play.actions, play.observations, strict=True) if not seen.rule
        )
        scenarios.append(Scenario(GAME, str(seed), play.setup, (Step(tuple(legal)),)))
    suite = played(scenarios, tmp_path)
    assert not suite.failed
    assert suite.hardware["poker"].checked > 30


def altered(monkeypatch, **changes):
    honest = GAME.workload

    def workload(play):
        work = honest(play)
        return replace(work, tasks=[replace(task, **changes) for task in work.tasks])

    monkeypatch.setattr(GAME, "workload", workload)
    return load_scenarios(bundled_folder("poker") / "two-all-in-levels.toml")


def test_the_hand_itself_checks_the_payouts(tmp_path, monkeypatch):
    (result,) = played(altered(monkeypatch, outputs={"out_payouts": 1}), tmp_path).failed
    assert result.failures[0].rows[0].golden == "[1, 0, 0, 0, 0, 0]"


@pytest.mark.parametrize(
    ("fault", "words"),
    [(NO_ODD_CHIP, r"out_payouts +\[\d+, .*\] +\[\d+, .*\]"), (NO_RESULT, "a result is lost")],
)
def test_a_fault_fails_the_scenario(sparring, faulty, fault, words):
    done = sparring("run", "odd-chips", "--rtl", faulty(*fault))
    assert done.returncode == 1
    assert re.search(r"side_pots differs from golden .* in_stakes = \[", done.stdout)
    assert re.search(words, done.stdout)


@pytest.mark.slow
def test_regress_finds_a_fault_and_its_printed_line_replays_it(sparring, faulty):
    options = ["--game", "poker", "--plays", 1, "--cycles", 30_000]
    done = sparring("regress", *options, "--rtl", faulty(*NO_ODD_CHIP))
    assert done.returncode == 1
    line = shlex.split(re.search(r"sparring (run .*)", done.stdout)[1])
    again = sparring(*line)
    assert again.returncode == 1
    assert "a wrong result" in again.stdout and "out_payouts" in again.stdout
    assert sparring(*line[:2]).returncode == 0


@pytest.mark.slow
def test_a_default_regression_reaches_every_cover(sparring):
    done = sparring("regress", "--game", "poker", "--game", "belote", "--json")
    assert done.returncode == 0, done.stderr
    games = json.loads(done.stdout)["games"]
    assert all(game["must_cover"] and all(game["coverage"].values()) for game in games.values())
    assert (games["belote"]["amount"], games["poker"]["amount"]) == (10_000, 2000)


def test_packed_arrays_have_their_first_element_lowest():
    assert unpack(0x321, 4, 3) == (1, 2, 3)
    assert pack([1, 2, 3], 4) == 0x321
    for misfit in (16, -1):
        with pytest.raises(ValueError, match=r"element 1 .* does not fit 4 bits"):
            pack([0, misfit], 4)
