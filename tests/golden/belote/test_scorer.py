import pytest

from sparring_golden.belote import IllegalMoveError, Obligation, Round, Scorer

LITIGE = Round("A", (81, 81))
A_WINS = Round("A", (112, 50))
B_WINS = Round("A", (50, 112))


def scored(start, *rounds):
    scorer = Scorer(start=start)
    for played in rounds:
        scorer.record(played)
    return scorer


@pytest.mark.parametrize(
    ("points", "extras", "outcome", "counted", "reserve"),
    [
        ((82, 80), {}, "contract", (82, 80), 0),
        ((80, 82), {}, "dedans", (0, 162), 0),
        ((162, 0), {}, "contract", (162, 0), 0),
        ((72, 90), {"belote": "A"}, "contract", (92, 90), 0),
        ((70, 92), {"belote": "A"}, "dedans", (20, 162), 0),
        ((90, 72), {"belote": "B", "declarations": (20, 50)}, "dedans", (0, 252), 0),
        ((162, 0), {"declarations": (0, 200)}, "dedans", (0, 362), 0),
        ((162, 0), {"capot": "A", "declarations": (20, 200)}, "capot", (472, 0), 0),
        ((0, 162), {"capot": "B", "belote": "A", "declarations": (50, 0)}, "capot", (20, 302), 0),
        ((81, 81), {}, "litige", (0, 81), 81),
        ((71, 91), {"belote": "A"}, "litige", (0, 91), 91),
        ((91, 71), {"belote": "B"}, "litige", (0, 91), 91),
        ((81, 81), {"declarations": (50, 50)}, "litige", (0, 131), 131),
    ],
)
def test_a_round_taken_by_a(points, extras, outcome, counted, reserve):
    entry = Scorer().record(Round("A", points, **extras))
    assert (entry.outcome, entry.counted, entry.after.reserve) == (outcome, counted, reserve)


def test_a_capot_wins_an_extra_round_even_on_equal_counts():
    capot = Round("B", (162, 0), capot="A", declarations=(0, 162))
    assert scored((1000, 1000), capot).standing.winner == "A"


def test_history_keeps_what_was_entered_beside_what_counted():
    litige, resolution = scored((948, 870), LITIGE, A_WINS).history
    assert (litige.kind, litige.winner, litige.counted) == ("normal", None, (0, 81))
    assert (resolution.kind, resolution.winner, resolution.entered) == ("resolution", "A", A_WINS)
    assert (resolution.counted, resolution.reserve_won) == ((81, 0), 81)
    assert resolution.after.totals == (1029, 951)


@pytest.mark.parametrize(
    ("start", "rounds", "next_round", "why"),
    [
        ((999, 999), [], "normal", "nobody has reached the target of 1000"),
        ((918, 0), [LITIGE], "normal", "even with the 81 in reserve"),
        ((919, 0), [LITIGE], "resolution", "919 plus the 81 in reserve reaches the target"),
        ((0, 838), [LITIGE], "resolution", "919 plus the 81"),
        ((850, 0), [LITIGE, LITIGE], "resolution", "850 plus the 162"),
        ((919, 0), [LITIGE, LITIGE], "resolution", "919 plus the 81"),
        ((919, 0), [LITIGE, B_WINS], "normal", "nobody has reached"),
        ((919, 838), [LITIGE, B_WINS], None, "B leads"),
        ((919, 919), [LITIGE, A_WINS], "tie-break", "both teams have 1000"),
        ((1000, 1000), [], "tie-break", "both teams have 1000"),
        ((1000, 1000), [LITIGE], "tie-break", "both teams have 1000"),
        ((1200, 1200), [LITIGE, B_WINS], None, "B won the tie-break"),
        ((1000, 999), [], None, "A leads and has reached the target of 1000"),
    ],
)
def test_the_standing_says_what_comes_next_and_why(start, rounds, next_round, why):
    standing = scored(start, *rounds).standing
    assert standing.next_round == next_round
    assert why in standing.why


def test_the_target_can_be_set():
    scorer = Scorer(target=500, start=(499, 418))
    assert scorer.record(LITIGE).after.next_round == "resolution"
    assert scorer.record(B_WINS).after.totals == (499, 580)


def test_a_round_after_the_end_is_refused_and_changes_nothing():
    scorer = scored((948, 870), A_WINS)
    before = scorer.standing, scorer.history
    with pytest.raises(IllegalMoveError, match="already over at 1060-920") as refusal:
        scorer.record(B_WINS)
    assert refusal.value.obligation is Obligation.STOP_AT_THE_END
    assert (scorer.standing, scorer.history) == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Round("A", (80, 80)), "add up to 160, not 162"),
        (lambda: Round("A", (170, -8)), "not negative"),
        (lambda: Round("A", (81.0, 81.0)), "whole"),
        (lambda: Round("A", (162,)), "a pair"),
        (lambda: Round("A", (160, 2), capot="A"), "needs all 162"),
        (lambda: Round("A", (162, 0), capot="B"), "capot by B"),
        (lambda: Round("A", (81, 81), declarations=(-20, 0)), "not negative"),
        (lambda: Round("C", (81, 81)), "not a valid Team"),
        (lambda: Scorer(target=0), "target"),
        (lambda: Scorer(start=(-1, 0)), "starting totals"),
    ],
)
def test_impossible_values_are_errors(make, message):
    with pytest.raises(ValueError, match=message):
        make()
