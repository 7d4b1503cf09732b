import json
from decimal import Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner

import sparring_cli as cli

CASES = Path(__file__).parent / "hands" / "cases"


def lines_of(done):
    return [json.loads(line, parse_float=Decimal) for line in done.stdout.splitlines()]


def test_replay_shows_each_pot_who_could_win_it_and_who_did(sparring):
    done = sparring("poker", "replay", "everyone-all-in-unequal.phh", cwd=CASES)
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "everyone-all-in-unequal.phh: board 2c 7d 9h Js 3s",
        "  main pot 150 (p1 p2 p3): p1 wins with pair (A A J 9 7)",
        "  side pot 100 (p2 p3): p2 wins with pair (K K J 9 7)",
        "  uncalled: p3 100",
        "  final stacks: p1 150 (+100), p2 100, p3 100 (-100)",
        "1 hand: 1 matched",
    ]


def test_json_is_one_line_a_hand(sparring):
    done = sparring("poker", "replay", "--json", CASES)
    hands = {Path(hand["file"]).stem: hand for hand in lines_of(done)}
    assert (done.returncode, len(hands)) == (0, 15)
    assert hands["one-odd-chip"]["finishing_stacks"] == [995, 1003, 1002]
    assert hands["one-odd-chip"]["pots"] == [
        {
            "amount": 25,
            "eligible": ["p2", "p3"],
            "winners": ["p2", "p3"],
            "shares": [13, 12],
            "hand": "straight flush (A K Q J T)",
        }
    ]


def test_json_amounts_are_exact_and_an_unknown_stack_has_a_gain(sparring, phh, saved):
    path = saved(phh(starting_stacks="[12345678901234567890.01, inf, 0.1]"))
    (hand,) = lines_of(sparring("poker", "replay", "--json", path))
    assert hand["finishing_stacks"] == [Decimal("12345678901234567885.01"), None, Decimal("0.1")]
    assert hand["gains"] == [-5, 5, 0]
    assert "p2 unknown (+5)" in sparring("poker", "replay", path).stdout


def test_an_unfinished_hand_has_no_finishing_stacks(sparring, phh, saved):
    done = sparring("poker", "replay", "--json", saved(phh("p3 cbr 30, p1 cc, p2 f")))
    (hand,) = lines_of(done)
    assert (done.returncode, hand["status"], hand["finishing_stacks"]) == (0, "unfinished", None)
    assert (hand["pots"][0]["amount"], hand["stacks"]) == (70, [970, 990, 970])


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ({"play": "p3 cbr 15"}, 1, "action 4 'p3 cbr 15' is illegal: the least raise is to 20, "
         "not 15 (POKER-RAISE)"),
        ({"finishing_stacks": "[1000, 1000, 1000]"}, 1, "the record has finishing_stacks"),
        ({"variant": "'PO'"}, 2, "variant 'PO'"),
        ({"min_bet": "ten"}, 2, "line 12"),
    ],
)  # fmt: skip
def test_one_bad_hand_does_not_stop_the_rest(sparring, phh, saved, fault, status, message):
    saved(f"[1]\n{phh()}[2]\n{phh(**fault)}[3]\n{phh()}", "hands.phhs")
    done = sparring("poker", "replay", "--json", "hands.phhs")
    assert done.returncode == status
    assert f"error: hands.phhs: hand 2: {message}" in done.stderr
    assert [bool(hand["error"]) for hand in lines_of(done)] == [False, True, False]

    done = sparring("run", "--json", "hands.phhs")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (status, 2)


def test_a_missing_file_does_not_stop_the_next(sparring, phh, saved):
    done = sparring("poker", "replay", "absent.phh", saved(phh()))
    assert done.returncode == 2
    assert "absent.phh: cannot be read" in done.stderr
    assert "p2 1005 (+5)" in done.stdout


def test_a_folder_without_hands_is_no_pass(sparring):
    done = sparring("poker", "replay", ".")
    assert (done.returncode, done.stderr) == (2, "error: .: holds no .phh or .phhs file\n")


def test_a_long_file_reports_progress_on_stderr(sparring, phh, saved):
    saved("".join(f"[{number}]\n{phh()}" for number in range(5001)), "long.phhs")
    done = sparring("poker", "replay", "--quiet", "long.phhs")
    assert done.stderr == "long.phhs: 5,000 of 5,001 hands\n"
    assert done.stdout == "5,001 hands: 5,001 replayed\n"


def test_the_name_of_a_hand_cannot_steer_the_terminal(sparring, phh, saved):
    done = sparring("poker", "replay", saved(f'["\\u001b[2J[bold]"]\n{phh()}', "hands.phhs"))
    assert "hand \\x1b[2J[bold]" in done.stdout


@pytest.mark.parametrize(
    ("players", "stacks"),
    [
        ("['Ann Lee', 'Zoé', 'Cy']", "Ann Lee 995 (-5), Zoé 1005 (+5), Cy 1000"),
        ("['Ann', '', 'Ann']", "Ann [p1] 995 (-5), p2 1005 (+5), Ann [p3] 1000"),
        ('["\\u001b[2J", 7, "[b]"]', "\\x1b[2J 995 (-5), p2 1005 (+5), [b] 1000"),
        ("['Ann']", "p1 995 (-5), p2 1005 (+5), p3 1000"),
        ("3", "p1 995 (-5), p2 1005 (+5), p3 1000"),
    ],
)
def test_the_text_shows_the_players_names(phh, saved, players, stacks):
    done = CliRunner().invoke(cli.sparring, ["poker", "replay", str(saved(phh(players=players)))])
    assert done.exit_code == 0
    assert f"final stacks: {stacks}\n" in done.stdout


def test_json_keeps_the_seats_when_players_have_names(phh, saved):
    path = str(saved(phh(players="['Ann', 'Bob', 'Cy']")))
    (hand,) = lines_of(CliRunner().invoke(cli.sparring, ["poker", "replay", "--json", path]))
    assert hand["pots"][0]["winners"] == ["p2"]
