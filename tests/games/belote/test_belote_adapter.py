import pytest

from sparring_cli.bundled import load_scenarios
from sparring_games import bundled_folder
from sparring_games.belote import GAME
from sparring_golden.belote import Round
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.support.errors import InputError

BUNDLED = sorted(bundled_folder("belote").glob("*.toml"))


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_bundled_scenario(path):
    (scenario,) = load_scenarios(path)
    assert not check_scenario(scenario).failures


def test_every_rule_has_a_scenario_and_a_coverage_point():
    covers = {rule for path in BUNDLED for found in load_scenarios(path) for rule in found.covers}
    assert covers == set(GAME.rules) == set(GAME.coverage_points.values())


@pytest.mark.parametrize(
    "step",
    ['do = "A1 plays JH"', 'do = "A takes 100-62"\nexpect = { totals = [62, 100] }'],
    ids=["unexpected refusal", "wrong totals"],
)
def test_a_scenario_can_fail(tmp_path, step):
    (path := tmp_path / "wrong.toml").write_text(f'game = "belote"\n[[step]]\n{step}\n')
    (scenario,) = load_scenarios(path)
    assert not check_scenario(scenario).passed


@pytest.mark.parametrize(
    "spelled",
    [
        "B takes 0-162, belote A, capot B, declarations 20-0",
        "b TAKES 0 - 162 declarations 20,0 capot b belote a",
        " B takes, 0\N{EN DASH}162,belote A,capot B,declarations 20-0 ",
    ],
)
def test_spellings_of_a_round(spelled):
    assert GAME.read_action(spelled) == Round("B", (0, 162), "A", "B", (20, 0))


@pytest.mark.parametrize(
    ("spelled", "message"),
    [
        ("", "is not a belote action"),
        ("A takes 80-80", "add up to 160"),
        ("A takes 81", "not two numbers"),
        ("A takes 81-81, belot A", "did you mean 'belote'"),
        ("A takes 81-81, belote", "give 'belote' once"),
        ("A takes 81-81, belote A, belote B", "give 'belote' once"),
        ("A3 passes", "unknown value 'a3'"),
        ("A1 takes heart", "did you mean 'hearts'"),
        ("A1 plays 2H", "is not a card"),
        ("deal JH 9H", "missing: 7C"),
        ("deal seed x", "not a whole number"),
    ],
)
def test_a_malformed_action_is_an_error(spelled, message):
    with pytest.raises(InputError, match=message):
        GAME.read_action(spelled)


def test_a_refusal_is_traced_and_explained():
    model = GAME.model(GAME.read_setup({}))
    model.step(GAME.read_action("deal seed 1"))
    seen = model.step(GAME.read_action("B1 passes"))
    assert GAME.trace_row(seen)["result"] == "refused: wait your turn"
    assert GAME.explain(seen) == "it is A1's turn, not B1's"


@pytest.mark.parametrize("action", ["A takes {}-62", "A declares {}", "deal seed {}"])
def test_a_number_of_5000_digits_is_bad_input(action):
    with pytest.raises(InputError, match="is not a whole number"):
        GAME.read_action(action.format("9" * 5000))
