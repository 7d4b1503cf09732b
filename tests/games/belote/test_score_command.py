import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import sparring_cli as cli

CASES = json.loads(Path(__file__).with_name("model_labelled_cases.json").read_text())
RESOLVED = "taker,a,b\nA,81,81\nB,81,81\nA,112,50\n"


@pytest.fixture
def score(tmp_path):
    def run(content, *options):
        (sheet := tmp_path / "game.csv").write_text(content)
        return CliRunner().invoke(cli.sparring, ["belote", "score", str(sheet), *options])

    return run


def as_row(played):
    extras = played.get("belote", ""), played.get("capot", ""), *played.get("declarations", ())
    return ",".join(map(str, (played["taker"], *played["points"], *extras)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_model_labelled_case(score, case):
    rows = ["taker,a,b,belote,capot,declarations_a,declarations_b", *map(as_row, case["rounds"])]
    start = "{},{}".format(*case["start"])
    done = score("\n".join(rows), "--json", "--target", str(case["target"]), "--start", start)
    result = json.loads(done.stdout)
    for key in "totals", "reserve", "winner":
        assert result[key] == case[key]
    assert len(result["history"]) == len(case["rounds"])


def test_the_table_marks_extra_rounds_and_names_the_winner(sparring, tmp_path):
    (tmp_path / "game.csv").write_text(RESOLVED)
    done = sparring("belote", "score", "game.csv", "--start", "948,870")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert lines[2:] == [
        "start 948 870",
        "2 A 81-81 litige 0-81 948 951 81",
        "3 B 81-81 RESOLUTION: level, play again 0-0 948 951 81",
        "4 A 112-50 RESOLUTION: A wins 81-0 1029 951",
        "",
        "A wins the game, 1029-951: A leads and has reached the target of 1000.",
    ]


def test_json_history(score):
    result = json.loads(score(RESOLVED, "--start", "948-870", "--json").stdout)
    assert (result["start"], result["next"]) == ([948, 870], None)
    entered = {"taker": "A", "points": [112, 50], "belote": None, "capot": None}
    assert result["history"][-1] == {
        "row": 4,
        "kind": "resolution",
        "entered": {**entered, "declarations": [0, 0]},
        "outcome": "contract",
        "winner": "A",
        "counted": [81, 0],
        "reserve_won": 81,
        "totals": [1029, 951],
        "reserve": 0,
    }


@pytest.mark.parametrize(
    ("start", "next_round", "advice"),
    [
        ("0,0", "a normal round", "the reserve on top"),
        ("990,950", "a resolution round", "the reserve alone"),
        ("1000,1000", "a tie-break", "wins the game"),
    ],
)
def test_an_unfinished_game_says_what_to_play(score, start, next_round, advice):
    done = score("taker,a,b\nA,81,81\n", "--start", start)
    assert done.exit_code == 0
    assert f"Next is {next_round}: " in done.stdout
    assert advice in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "1000,900"], "game.csv: row 2: the game is already over at 1000-900"),
        (["--start", "948"], "--start: '948' is not two numbers"),
        (["--start", "-5,0"], "--start: '-5,0' is not two numbers"),
        (["--start", "1,000"], "--start: '1,000' looks like one number; write 1000-0"),
        (["--target", "1.000"], "--target: '1.000' is not a whole number"),
        (["--start", "a,b"], "--start: 'a' is not a whole number"),
        (["--target", "0"], "--target: '0' is not a whole number from 1"),
    ],
)
def test_bad_input_prints_nothing_but_the_error(score, options, message):
    done = score(RESOLVED, "--json", *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
