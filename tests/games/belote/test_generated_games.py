import random
from dataclasses import replace

import pytest

from sparring_games.belote import GAME, invariants
from sparring_golden.belote import Team, rounds, scorer, table


def games(count):
    return (GAME.generate(random.Random(seed)) for seed in range(count))


@pytest.fixture(scope="module")
def plays():
    return list(games(1500))


def test_generated_games_end_and_hold_the_invariants(plays):
    assert all(play.observations[-1].standing.winner for play in plays)
    assert [found for play in plays for found in GAME.violations(play)] == []


def test_generated_games_reach_every_coverage_point(plays):
    assert {point for play in plays for point in GAME.covered(play)} == set(GAME.coverage_points)


def test_a_seed_gives_the_same_game_again(plays):
    assert list(games(30)) == plays[:30]


def test_a_generated_game_can_be_written_down_and_read_back(plays):
    for play in plays[:60]:
        assert GAME.read_setup(GAME.write_setup(play.setup)) == play.setup
        for action, seen in zip(play.actions, play.observations, strict=True):
            assert GAME.read_action(GAME.write_action(action)) == action
            assert all(GAME.trace_row(seen).values())
            for name, value in GAME.view(seen).items():
                assert GAME.fields[name].read(value) == value


def lose_the_reserve(settle):
    return lambda before, kind, verdict, _: settle(replace(before, reserve=0), kind, verdict, 0)


def pay_the_loser(settle):
    def faulty(before, kind, verdict, won):
        paid = verdict.winner.other if won else verdict.winner
        return settle(before, kind, verdict._replace(winner=paid), won)

    return faulty


def count_every_round(settle):
    return lambda before, _, verdict, won: settle(before, scorer.RoundKind.NORMAL, verdict, won)


def end_at_once(standing):
    return lambda target, totals, reserve: replace(standing(target, totals, 0), reserve=reserve)


def misread_the_target(by):
    return lambda standing: (
        lambda target, totals, reserve: replace(
            standing(target + by, totals, reserve), target=target
        )
    )


def favour_a(leader):
    return lambda points: leader(points) or Team.A


def swap_the_tricks(round_of):
    def faulty(deal):
        played = round_of(deal)
        return played and replace(played, points=played.points[::-1], capot=None)

    return faulty


@pytest.mark.parametrize(
    ("module", "function", "fault", "invariant"),
    [
        (table, "round_of", swap_the_tricks, invariants.TRICKS_ADD_UP),
        (scorer, "_settle", lose_the_reserve, invariants.RESERVE_IS_KEPT),
        (scorer, "_settle", pay_the_loser, invariants.RESERVE_IS_KEPT),
        (scorer, "_settle", count_every_round, invariants.EXTRA_ADDS_NOTHING),
        (scorer, "_standing", end_at_once, invariants.NO_RESERVE_AT_THE_END),
        (scorer, "_standing", misread_the_target(-1), invariants.ENDS_ON_TIME),
        (scorer, "_standing", misread_the_target(+1), invariants.ENDS_ON_TIME),
        (rounds, "leader", favour_a, invariants.TEAMS_ARE_EQUAL),
    ],
)
def test_each_invariant_catches_a_faulty_model(monkeypatch, module, function, fault, invariant):
    monkeypatch.setattr(module, function, fault(getattr(module, function)))
    assert invariant in (found.invariant for play in games(300) for found in GAME.violations(play))


def test_a_refusal_that_changes_something_is_caught(plays):
    play = next(play for play in plays if play.observations[-1].broken)
    *earlier, last = play.observations
    faulty = replace(play, observations=[*earlier, replace(last, dealer=last.dealer.next)])
    assert [v.invariant for v in GAME.violations(faulty)] == [invariants.REFUSAL_CHANGES_NOTHING]
