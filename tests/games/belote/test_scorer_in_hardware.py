"""`belote_scorer` beside the golden Scorer, in run, regress and check."""

import json
import random
import re
import shlex

import pytest

from sparring_cli.bundled.hardware import bundled_targets
from sparring_games.belote import GAME
from sparring_games.exports import exported
from sparring_sim.check.suite import run_suite
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.testbench.description import Changes

RESOLUTION = "resolution-ignores-its-points"
RESERVE_IGNORED = ("+ {1'h0, in_reserve};", ";")


@pytest.fixture
def faulty(tmp_path):
    def plant(right, wrong):
        text = exported(game="belote")[0].read_text()
        assert right in text
        (path := tmp_path / "belote_scorer.v").write_text(text.replace(right, wrong, 1))
        return path

    return plant


def game_file(folder, setup, *rounds):
    path = folder / "game.toml"
    path.write_text(f'game = "belote"\n[setup]\n{setup}\n[[step]]\ndo = {json.dumps(rounds)}\n')
    return path


def test_the_game_from_948_870_ends_1029_951_in_hardware(sparring):
    done = sparring("run", RESOLUTION, "--json")
    assert done.returncode == 0
    assert "RTL: belote_scorer on icarus (2 rounds)" in done.stderr
    (scenario,) = json.loads(done.stdout)["scenarios"]
    shown = scenario["hardware"]["outputs"]
    assert (shown["total_a"], shown["total_b"]) == (1029, 951)
    assert (shown["winner"], shown["next_round"], shown["reserve"]) == (1, 3, 0)


def test_a_fault_fails_the_scenario_at_its_round(sparring, faulty):
    done = sparring("run", RESOLUTION, "--rtl", faulty(*RESERVE_IGNORED))
    assert done.returncode == 1
    assert "step 1, action 1: belote_scorer differs from golden in next_round" in done.stdout
    assert re.search(r"next_round +1 +0 +<- differs", done.stdout)
    assert "waveform:" in done.stdout


@pytest.mark.slow
def test_regress_finds_a_fault_and_its_printed_line_replays_it(sparring, faulty):
    options = ["--game", "belote", "--plays", 1, "--cycles", 200_000]
    done = sparring("regress", *options, "--rtl", faulty(*RESERVE_IGNORED))
    assert done.returncode == 1
    line = shlex.split(re.search(r"sparring (run .*)", done.stdout)[1])
    again = sparring(*line)
    assert again.returncode == 1
    assert "RTL differs from golden in next_round" in again.stdout
    assert sparring(*line[:2]).returncode == 0


def test_the_scorer_starts_again_after_a_round_that_does_not_fit(sparring, tmp_path):
    rounds = ["A takes 100-62", "A takes 100-62, declarations 1100-0", "B takes 62-100"]
    done = sparring("run", game_file(tmp_path, "target = 4000", *rounds), "--json")
    assert done.returncode == 0, done.stderr
    (scenario,) = json.loads(done.stdout)["scenarios"]
    share = scenario["hardware"]
    assert (share["checked"], share["left_out"]) == (2, {"did not fit": 1})
    assert (share["outputs"]["total_a"], share["outputs"]["total_b"]) == (1362, 224)


def test_a_game_that_does_not_fit_claims_no_rtl_and_vouches_for_none(sparring, tmp_path, faulty):
    path = game_file(tmp_path, "target = 4096", "A takes 100-62")
    done = sparring("run", path)
    assert done.returncode == 0
    assert "not RTL (1 did not fit)" in done.stdout
    done = sparring("run", path, "--rtl", faulty(*RESERVE_IGNORED))
    assert done.returncode == 2
    assert "would go unchecked" in done.stderr


def test_generated_games_score_alike_in_hardware(tmp_path):
    plays = [GAME.generate(random.Random(seed)) for seed in range(60)]
    unforeseen = [play for play in plays if not any(seen.broken for seen in play.observations)]
    scenarios = [Scenario(GAME, "made", p.setup, (Step(tuple(p.actions)),)) for p in unforeseen]
    suite = run_suite(scenarios, bundled_targets(["belote"], Changes()), Settings(tmp_path))
    assert not suite.failed
    scored = sum(bool(seen.entry) for play in unforeseen for seen in play.observations)
    share = suite.hardware["belote"]
    assert share.checked + sum(share.left_out.values()) == scored
    assert share.checked > 100


@pytest.mark.slow
def test_a_plain_regression_shares_its_cycles_among_all_four_modules(sparring):
    done = sparring("regress", "--cycles", 8000, "--settle", 1, "--json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    cycles = {name: game["amount"] for name, game in report["games"].items()}
    assert set(cycles) == {"fighter", "shop", "belote_scorer", "side_pots", "belote", "poker"}
    assert all(cycles.values())
    assert report["cycles"] == pytest.approx(8000, rel=0.01)
    assert cycles["fighter"] == pytest.approx(7 * cycles["shop"], rel=0.01)


@pytest.mark.slow
def test_the_scorer_is_proved_equal_to_the_golden_rules(sparring):
    done = sparring("check", "--game", "belote", "--budget", 900, "--json")
    report = json.loads(done.stdout)
    assert report["verdict"] == "proved"
    assert report["holes"] == {"belote_scorer": []}
