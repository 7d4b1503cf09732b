"""Reading hand histories, and checking what they record."""

from decimal import Decimal
from pathlib import Path

import pytest
import tomli

from sparring_cli.bundled import load_scenarios
from sparring_games.poker.phh import read_entries
from sparring_games.poker.replay import ReplayStatus, replay
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.support.errors import InputError

HANDS = Path(__file__).parent / "hands"
ROYAL_BOARD = "d db AsKsQs, {0}, d db Js, {0}, d db Ts, {0}"
SPLIT_25 = "p3 cc, p1 f, p2 cc, " + ROYAL_BOARD.format("p2 cc, p3 cc")
SPLIT_30 = "p3 cc, p1 cc, p2 cc, " + ROYAL_BOARD.format("p1 cc, p2 cc, p3 cc")
UNSHOWN_25 = SPLIT_25 + ", p2 sm ????, p3 sm ????"
UNKNOWN_25 = ["d dh p1 ????", "d dh p2 ????", "d dh p3 ????", *UNSHOWN_25.split(", ")]


def replays(path):
    return [replay(entry) for entry in read_entries(path)]


@pytest.mark.parametrize("path", sorted(HANDS.glob("cases/*.phh")), ids=lambda path: path.stem)
def test_each_case_gives_its_stacks(path):
    (result,) = replays(path)
    recorded = tomli.loads(path.read_text())["finishing_stacks"]
    assert list(result.state.finishing_stacks) == recorded
    checked = check_scenario(*load_scenarios(path))
    assert (checked.failures, checked.notes) == ([], [])


@pytest.mark.parametrize("path", sorted(HANDS.glob("illegal/*.phh")), ids=lambda path: path.stem)
def test_each_illegal_hand_is_refused_at_its_last_action(path):
    (result,) = replays(path)
    last = len(tomli.loads(path.read_text())["actions"])
    assert (result.status, result.refusal.number) == (ReplayStatus.ILLEGAL, last)
    assert [failure.count for failure in check_scenario(*load_scenarios(path)).failures] == [last]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variant": "'FT'", "min_bet": None}, "variant 'FT' is not supported"),
        ({"variant": None, "antes": None}, "lacks the required variant, antes"),
        ({"antes": "[0, 0]"}, "antes: needs a value for each of 3 players, not 2"),
        ({"antes": "[0, -1, 0]"}, "antes: -1 is negative"),
        ({"antes": "0"}, "antes: 0 is not a list"),
        ({"min_bet": "0"}, "min_bet must be more than 0"),
        ({"min_bet": "true"}, "min_bet: True is not an amount"),
        ({"min_bet": "inf"}, "only a stack may be inf"),
        ({"min_bet": "nan"}, "min_bet: 'NaN' is not an amount"),
        ({"min_bet": "1e999999999"}, "limit of 24 digits"),
        ({"min_bet": "1e-999999999"}, "limit of 40 decimal places"),
        ({"min_bet": "1e99999999999999999999"}, "far too large"),
        ({"min_bet": "9" * 5000}, "far too large"),
        ({"min_bet": "0x" + "f" * 5000}, "limit of 24 digits"),
        ({"antes": "0x" + "f" * 5000}, "thousands of digits is not a list"),
        ({"min_bet": "1e-30"}, "below 10^24"),
        ({"min_bet": "[" * 2000 + "]" * 2000}, "nested too deeply"),
        ({"min_bet": "1,000"}, "line 4, column 12: not valid TOML"),
        ({"starting_stacks": "[1000, 0, 1000]"}, "a stack must be more than 0"),
        ({"starting_stacks": "[1000, -inf, 1000]"}, "starting_stacks: '-Infinity'"),
        ({"starting_stacks": "[1000]"}, "2 to 10 players, not 1"),
        ({"starting_stacks": str([1000] * 11)}, "2 to 10 players, not 11"),
        ({"finishing_stacks": "[1, 2]"}, "finishing_stacks: needs a value for each"),
        ({"ante_trimming_status": "'maybe'"}, "ante_trimming_status: 'maybe'"),
        ({"actions": "'p3 f'"}, "actions: 'p3 f' is not a list"),
        ({"actions": [3]}, "action 1: is not text"),
        ({"actions": [""] * 10_001}, "limit of 10,000"),
        ({"play": "p3 raise 30"}, "action 4: 'p3 raise 30' is not a hold'em action"),
        ({"play": "p3 cbr"}, "action 4: 'p3 cbr' is not"),
        ({"play": "p3 cbr -30"}, "action 4: -30 is negative"),
        ({"play": "p3 cbr 1,000"}, "action 4: '1,000' is not an amount"),
        ({"play": "p3 cbr 1e999999999"}, "limit of 24 digits"),
        ({"play": "p3 cbr " + "9" * 5000}, "action 4: '999"),
        ({"play": "p" + "9" * 5000 + " f"}, "is not a player"),
        ({"play": "p0 f"}, "action 4: 'p0' is not a player"),
        ({"play": "d db 2c7d1h"}, "action 4: '1h' is not a card"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_hand_is_named_with_the_place_and_the_cause(phh, saved, changes, message):
    path = saved(phh(**changes))
    (result,) = replays(path)
    assert result.status is ReplayStatus.MALFORMED
    assert result.error.startswith(f"{path}: ")
    assert message in result.error


@pytest.mark.parametrize("text", ["", "# nothing\n", "title = 'x'\n"])
def test_a_file_without_a_hand_is_an_error(saved, text):
    with pytest.raises(InputError, match="holds no hand"):
        read_entries(saved(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_commentary_unknown_fields_and_windows_line_ends_change_nothing(phh, saved, encoding):
    text = phh("# café, , P3  CBR 30.0 # a raise, p1 f#quickly, p2 f", min_bet="1e1", seats=[1, 2])
    text += "[_notes]\nby = 'nobody'\n"
    (result,) = replays(saved(text.replace("\n", "\r\n"), encoding=encoding))
    assert result.state.finishing_stacks == (995, 990, 1015)


def test_a_hand_that_is_not_even_toml_spoils_no_other(phh, saved):
    tables = {"1": phh(), "2": phh(min_bet="ten"), "3": phh(), '"1"': phh(), "5": "x = 1\n"}
    path = saved("".join(f"[{key}]\n{text}" for key, text in tables.items()), "hands.phhs")
    errors = [result.error and result.error.removeprefix(f"{path}: ") for result in replays(path)]
    assert errors[:4] == [
        None,
        "hand 2: line 12, column 11: not valid TOML: Invalid value",
        None,
        "hand 1: line 22: an earlier hand has this number; renumber it",
    ]
    assert errors[4].startswith("hand 5: lacks the required")


@pytest.mark.parametrize(
    ("actions", "fields"),
    [([], {"starting_stacks": "[1.000, 500, 1.500]"}), (["p3 cbr 1.000"], {})],
)
def test_a_thousand_with_a_dot_is_not_read_as_one(phh, saved, actions, fields):
    (result,) = replays(saved(phh(actions, **fields)))
    assert "1.000 is unclear beside whole amounts; write 1000 or 1" in result.error


@pytest.mark.parametrize(
    ("small_blind", "shares"),
    [("5", ("13", "12")), ("5.00", ("13", "12")), ("0.5", ("10.25", "10.25")),
     ("0.05", ("10.03", "10.02")), ("0.001", ("10.001", "10"))],
)  # fmt: skip
def test_the_smallest_chip_is_one_a_cent_or_what_the_amounts_need(phh, saved, small_blind, shares):
    (result,) = replays(saved(phh(SPLIT_25, blinds_or_straddles=f"[{small_blind}, 10, 0]")))
    assert result.state.awards[0].shares == tuple(map(Decimal, shares))


@pytest.mark.parametrize(
    ("play", "recorded", "status"),
    [
        (SPLIT_25, "[995, 1003, 1002]", ReplayStatus.MATCHED),
        (SPLIT_25, "[995.0, 1003.00, 1002]", ReplayStatus.MATCHED),
        (SPLIT_25, "[995, 1002, 1003]", ReplayStatus.ODD_CHIP),
        (SPLIT_25, "[995, 1002.5, 1002.5]", ReplayStatus.ODD_CHIP),
        (SPLIT_25, "[995, 1005, 1000]", ReplayStatus.ODD_CHIP),  # every amount is in chips of 5
        (SPLIT_25, "[995, 1004, 1001]", ReplayStatus.MISMATCHED),
        (SPLIT_25, "[995, 1010, 995]", ReplayStatus.MISMATCHED),
        (SPLIT_25, "[996, 1002, 1002]", ReplayStatus.MISMATCHED),
        (SPLIT_25, "[995, 1002, 1002]", ReplayStatus.MISMATCHED),
        (SPLIT_25, "[995, 1003, 1003]", ReplayStatus.MISMATCHED),
        (SPLIT_30, "[1001, 999, 1000]", ReplayStatus.MISMATCHED),
        (SPLIT_30, "[1000.5, 999.5, 1000]", ReplayStatus.MISMATCHED),
        ("p3 f, p1 f", "[995.5, 1004.5, 1000]", ReplayStatus.MISMATCHED),
        ("p3 f, p1 f", "[995, inf, 1000]", ReplayStatus.REPLAYED),
        ("p3 f, p1 f", "[990, inf, 1000]", ReplayStatus.MISMATCHED),
        (UNSHOWN_25, None, ReplayStatus.REPLAYED),
        (UNKNOWN_25, None, ReplayStatus.UNDETERMINED),
        (UNKNOWN_25, "[995, 990, 1015]", ReplayStatus.UNDETERMINED),
        (UNKNOWN_25, "[1020, 990, 990]", ReplayStatus.MISMATCHED),
        ("p3 cc", None, ReplayStatus.UNFINISHED),
        ("p3 cc", "[995, 990, 990]", ReplayStatus.MATCHED),
        ("p3 cc", "[995, inf, 990]", ReplayStatus.UNFINISHED),
        ("p3 cc", "[995, 1005, 1000]", ReplayStatus.MISMATCHED),
    ],
)
def test_a_record_is_checked_alike_by_replay_and_the_checker(phh, saved, play, recorded, status):
    path = saved(phh(play, finishing_stacks=recorded))
    (result,) = replays(path)
    checked = check_scenario(*load_scenarios(path))
    assert result.status is status
    assert checked.passed == (status is not ReplayStatus.MISMATCHED)
    assert checked.notes == [result.note] * bool(result.note)


@pytest.mark.parametrize(
    ("name", "status", "stacks"),
    [
        ("unfinished-with-stacks", ReplayStatus.MATCHED, (94, 98, 94)),
        ("dealt-known-shown-unknown", ReplayStatus.REPLAYED, (420, 380)),
        ("dealt-card-by-card", ReplayStatus.REPLAYED, (99, 101, 100)),
    ],
)
def test_what_the_format_allows(name, status, stacks):
    path = HANDS / "allowed" / f"{name}.phh"
    (result,) = replays(path)
    assert (result.status, result.state.stacks) == (status, stacks)
    assert check_scenario(*load_scenarios(path)).passed


def test_cards_dealt_unknown_cannot_be_shown_as_dealt():
    (result,) = replays(HANDS / "dash-for-unknown-cards.phh")
    assert (result.status, result.refusal.action) == (ReplayStatus.ILLEGAL, "p1 sm -")
    assert "p1 was dealt unknown cards" in result.error


def test_thirds_of_a_chip_are_an_odd_chip(phh, saved):
    thirds = "[999.3333333333334, 1000.3333333333334, 1000.3333333333334]"
    (result,) = replays(saved(phh(SPLIT_30, antes="[1, 0, 0]", finishing_stacks=thirds)))
    assert result.status is ReplayStatus.ODD_CHIP


def test_a_raked_record_fails_with_a_hint(phh, saved):
    (result,) = replays(saved(phh(finishing_stacks="[995, 1004.5, 1000]")))
    assert result.error.endswith("[995, 1005, 1000]; the record is 0.50 short in all, as if raked")


def test_a_history_may_stop_after_any_action(phh, saved):
    actions = tomli.loads(phh(UNSHOWN_25))["actions"]
    for count in range(len(actions)):
        path = saved(phh(actions=actions[:count]))
        assert replays(path)[0].error is None
        assert check_scenario(*load_scenarios(path)).passed
