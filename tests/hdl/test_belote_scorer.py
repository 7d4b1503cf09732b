import json
from pathlib import Path

import pytest

from sparring_hdl import BeloteScorer

CASES = json.loads(
    (Path(__file__).parents[1] / "games/belote/model_labelled_cases.json").read_text()
)
NONE, A, B = range(3)
TEAMS = {None: NONE, "A": A, "B": B}
NORMAL, RESOLUTION, TIE_BREAK, OVER = range(4)
OUTPUTS = (
    *("total_a", "total_b", "reserve", "counted_a", "counted_b"),
    *("next_round", "winner", "refused"),
)


def game(a=0, b=0, target=1000):
    return {"new_game": 1, "target": target, "start_a": a, "start_b": b}


def takes(taker, points_a, belote=NONE, capot=NONE, declarations=(0, 0)):
    return {
        "round_valid": 1,
        "taker": taker - A,
        "points_a": points_a,
        "belote": belote,
        "capot": capot,
        "declarations_a": declarations[0],
        "declarations_b": declarations[1],
    }


@pytest.fixture
def play(simulate):
    """Give the inputs for each cycle; gives the OUTPUTS after each edge."""

    def run(*cycles):
        scorer, seen = BeloteScorer(), []

        async def bench(sim):
            for cycle in cycles:
                for name, value in {"new_game": 0, "round_valid": 0, **cycle}.items():
                    sim.set(getattr(scorer, name), value)
                await sim.tick()
                seen.append(tuple(sim.get(getattr(scorer, name)) for name in OUTPUTS))

        simulate(scorer, bench)
        return seen

    return run


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_worked_game_from_either_side(play, case, swapped):
    order = slice(None, None, -1 if swapped else 1)
    team = {**TEAMS, "A": B, "B": A} if swapped else TEAMS
    rounds = [
        takes(
            team[each["taker"]],
            each["points"][order][0],
            team[each.get("belote")],
            team[each.get("capot")],
            each.get("declarations", [0, 0])[order],
        )
        for each in case["rounds"]
    ]
    seen = play(game(*case["start"][order], case["target"]), *rounds)
    *totals, reserve, _, _, _, winner, _ = seen[-1]
    assert (totals, reserve) == (case["totals"][order], case["reserve"])
    assert winner == team[case["winner"]]
    assert not any(refused for *_, refused in seen)


def test_a_resolution_adds_the_reserve_alone_and_a_level_one_is_played_again(play):
    assert play(game(948, 870), takes(A, 81), {}, takes(B, 81), takes(A, 112), takes(A, 90)) == [
        (948, 870, 0, 0, 0, NORMAL, NONE, 0),
        (948, 951, 81, 0, 81, RESOLUTION, NONE, 0),
        (948, 951, 81, 0, 81, RESOLUTION, NONE, 0),
        (948, 951, 81, 0, 0, RESOLUTION, NONE, 0),
        (1029, 951, 0, 81, 0, OVER, A, 0),
        (1029, 951, 0, 81, 0, OVER, A, 1),
    ]


def test_a_resolution_may_lead_to_a_tie_break_or_back_to_normal_play(play):
    assert play(game(950, 950), takes(A, 81), takes(B, 100), takes(A, 81), takes(A, 80))[2:] == [
        (1031, 1031, 0, 81, 0, TIE_BREAK, NONE, 0),
        (1031, 1031, 0, 0, 0, TIE_BREAK, NONE, 0),
        (1031, 1031, 0, 0, 0, OVER, B, 0),
    ]
    assert play(game(919, 400), takes(A, 81), takes(A, 0))[1:] == [
        (919, 481, 81, 0, 81, RESOLUTION, NONE, 0),
        (919, 562, 0, 0, 81, NORMAL, NONE, 0),
    ]


def test_the_history_line_includes_the_reserve_that_was_won(play):
    assert play(takes(B, 81), takes(A, 100))[-1] == (262, 62, 0, 181, 62, NORMAL, NONE, 0)


def test_a_capot_wins_against_a_higher_or_equal_count(play):
    for declared in (162, 200):
        seen = play(takes(B, 162, capot=A, declarations=(0, declared)))
        assert seen == [(252 + declared, 0, 0, 252 + declared, 0, NORMAL, NONE, 0)]


@pytest.mark.parametrize(
    "impossible",
    [
        takes(A, 163),
        takes(A, 255),
        takes(A, 90, belote=3),
        takes(A, 162, capot=3),
        takes(A, 0, capot=3),
        takes(A, 161, capot=A),
        takes(A, 1, capot=B),
    ],
)
def test_an_impossible_round_is_refused_for_one_cycle_and_changes_nothing(play, impossible):
    standing = (0, 81, 81, 0, 81, NORMAL, NONE)
    seen = play(takes(A, 81), impossible, {**impossible, "round_valid": 0})
    assert seen == [(*standing, 0), (*standing, 1), (*standing, 0)]


@pytest.mark.parametrize(
    ("start", "next_round", "winner"),
    [
        (game(999, 999, target=0), NORMAL, NONE),
        (game(1000, 999, target=0), OVER, A),
        (game(600, 700, target=501), OVER, B),
        (game(4095, 4095, target=4095), TIE_BREAK, NONE),
    ],
)
def test_a_new_game_clears_the_last_and_wins_over_a_round(play, start, next_round, winner):
    fresh = (start["start_a"], start["start_b"], 0, 0, 0, next_round, winner, 0)
    for before in ([takes(A, 81)], [game(1000, 1000), takes(A, 100)]):
        assert play(*before, {**start, **takes(A, 100)})[-1] == fresh


def test_power_on_is_a_game_to_1000(play):
    assert play(takes(A, 162, declarations=(837, 0)))[-1][-3] == NORMAL
    assert play(takes(A, 162, declarations=(838, 0)))[-1][-3] == OVER


def test_the_largest_scores_do_not_wrap(play):
    most = (1023, 1023)
    seen = play(game(4094, 0, target=4095), takes(A, 162, A, A, most))
    assert seen[-1] == (4094 + 2318, 0, 0, 2318, 0, OVER, A, 0)

    # Two litiges of 1114 and two of 250 leave both teams just short of a resolution.
    largest = [takes(A, 71, A, declarations=most), takes(B, 71, A, declarations=most)]
    smaller = [takes(taker, 81, declarations=(169, 169)) for taker in (A, B)]
    stacked = [game(target=4095), *largest, *smaller]
    assert play(*stacked, largest[0], takes(B, 0))[-2:] == [
        (1364, 2478, 3842, 0, 1114, RESOLUTION, NONE, 0),
        (1364, 6320, 0, 0, 3842, OVER, B, 0),
    ]
    assert play(*stacked, takes(A, 162, A, A, most))[-1] == (6410, 1364, 0, 5046, 0, OVER, A, 0)
