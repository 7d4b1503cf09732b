import re
from pathlib import Path

import pytest
from rich.console import Console

from sparring_games.fighter.play.match import Match
from sparring_games.fighter.play.referee import Referee
from sparring_games.fighter.play.screen import frame
from sparring_golden.fighter import Phase

P1_WINS = "4422" + "88" + "s" + "rlrlpp"


def after(keys, *, is_typed=False):
    match = Match(Referee())
    match.is_typed = is_typed
    for key in keys:
        match.press(key)
    return match


def screen(match):
    console = Console(width=80, markup=False)
    with console.capture() as captured:
        console.print(frame(match))
    return captured.get()


def test_each_number_buys_its_move_for_its_player():
    p1, p2 = after("12345" + "67890" + "50").state.players
    assert p1.hand == p2.hand == (1, 1, 1, 1, 2)


@pytest.mark.parametrize(
    ("keys", "turn"),
    [
        ("5500s", 0),
        ("5500\ny", 0),
        ("5500sw", 1),
        ("5500sww", 0),
        ("5500sk", 0),  # refused
        ("1500sk", 1),  # a miss is a move
        ("55sw", 0),  # P2 is passed over
        ("00s", 1),  # and so is P1
        (P1_WINS + "50s", 0),
    ],
)
def test_whose_turn_it_is(keys, turn):
    match = after(keys)
    assert (match.state.phase, match.turn) == (Phase.PLAY, turn)


@pytest.mark.parametrize(
    ("keys", "news"),
    [
        ("2222", "Refused: punch costs 150 and P1 has 50."),
        ("000000", "Refused: P2's shop has sold out of wait."),
        ("5sk", "Refused: P1 has no kick in hand."),
        ("1sk", "P1's kick misses: it needs distance 1, not 4."),
        ("3sl", "P1 can go no further left."),
        (P1_WINS[:-1], "P1's punch lands: P2 loses 2 health."),
        (P1_WINS, "P1's punch wins the round! P1 gets 20% off in this shop."),
        (P1_WINS + "1", "P1 buys kick for 80."),
    ],
)
def test_what_happened_is_told(keys, news):
    assert after(keys).news[-1] == news


@pytest.mark.parametrize(
    ("keys", "stray"), [("", "k"), ("", "x"), ("s", "1"), ("s", "s"), ("", "u"), ("1s", "u")]
)
def test_a_key_that_means_nothing_now_gets_a_hint_and_no_cycle(keys, stray):
    before, match = after(keys), after(keys + stray)
    assert match.referee.steps == before.referee.steps
    assert match.news[-1] != before.news[-1]


@pytest.mark.parametrize(
    ("keys", "dead_end"),
    [
        ("", ""),
        (P1_WINS[:-1], ""),
        ("s", "Nobody can finish this round."),
        ("442288sp", "Nobody can finish this round."),  # a punch wasted
        ("442s", "Nobody can finish this round."),
        ("22s", "Nobody can finish this round."),  # armed, but nobody can come near
        ("224488srlr", ""),
        ("22488s", "Nobody can finish this round."),  # one step short
        ("3333355555" + "9999900000", "Too little credit is left for anybody to win a round."),
        (P1_WINS, ""),
        (P1_WINS * 2, "The shelves are too empty for anybody to win a round."),
    ],
)
def test_dead_ends_are_noticed(keys, dead_end):
    match = after(keys)
    assert match.dead_end == dead_end
    assert ("Press n for a new match" in screen(match)) == bool(dead_end)


@pytest.mark.parametrize("start", ["\n", "s"])
@pytest.mark.parametrize(
    ("bought", "answer", "phase"),
    [("", "", Phase.SHOP), ("22", "n", Phase.SHOP), ("", "\n", Phase.SHOP), ("", "y", Phase.PLAY),
     ("22", "o", Phase.PLAY), ("442288", "", Phase.PLAY)],
)  # fmt: skip
def test_a_round_that_nobody_could_win_starts_only_after_a_yes(start, bought, answer, phase):
    match = after(bought + start + answer, is_typed=True)
    assert match.state.phase is phase
    assert sum(sum(player.hand) for player in match.state.players) == len(bought)
    assert ("Start the round anyway?" in screen(match)) == (not bought + answer)


@pytest.mark.parametrize(
    ("keys", "same_as"),
    [("1u", ""), ("162uu", "1"), ("2222u", "22"), ("1n6u", "1n"),
     (P1_WINS + "12uuu2", P1_WINS + "2")],
)  # fmt: skip
def test_an_undone_purchase_leaves_no_trace(keys, same_as):
    match, expected = after(keys + "4s"), after(same_as + "4s")
    assert (match.state, match.wins) == (expected.state, expected.wins)
    assert match.referee.steps == expected.referee.steps


@pytest.mark.parametrize("key", "?h")
def test_help_fits_the_screen_and_the_key_that_closes_it_does_nothing_else(key):
    shown = screen(after("1" + key))
    assert "undo the last purchase" in shown and len(shown.splitlines()) <= 21
    assert screen(after("1" + key + "n", is_typed=True)) == screen(after("1"))


def test_a_new_match_starts_afresh():
    match = after(P1_WINS * 2 + "n")
    assert (match.state, match.wins, match.dead_end) == (after("").state, [0, 0], "")


def test_the_manual_shows_the_real_screen():
    page = (Path(__file__).parents[3] / "docs" / "play.md").read_text(encoding="utf-8")
    keys, shown = re.search(r"\$ echo (.*?) \|.*?\n(.*?)```", page, re.DOTALL).groups()
    printed = screen(after(keys.replace(" ", "")))
    assert [line.rstrip() for line in printed.splitlines()] == shown.splitlines()


def test_the_screen_shows_the_winners_prices():
    rows = [line.split()[:9] for line in screen(after(P1_WINS + "2")).splitlines()]
    assert ["punch", "[2]", "120", "2", "1", "[7]", "150", "5", "-"] in rows


@pytest.mark.parametrize(
    "keys", ["k", "s", "\n", P1_WINS[:-1], P1_WINS * 2, "33333555559999900000"]
)
def test_no_line_wraps_on_an_80_by_24_terminal(keys):
    assert len(screen(after(keys)).splitlines()) == 21
