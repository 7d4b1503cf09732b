"""The checker on a fourth game that it has never heard of."""

import pytest

from sparring_sim.scenarios import fields
from sparring_sim.scenarios.checker import FieldRow, check_scenario
from sparring_sim.scenarios.notation import Play, ReferenceGame, Scenario, Step, Violation
from sparring_sim.search.plays import broken_invariant, shrink_game


class Pile:
    def __init__(self, stones):
        self.stones = stones

    def step(self, take):
        refused = take > 3
        self.stones -= 0 if refused else take
        return self.stones, refused


class Nim(ReferenceGame):
    name, unit, rules, coverage_points = "nim", "move", {}, {}
    fields = {  # noqa: RUF012
        "stones": fields.Field(fields.whole(0, 99)),
        "refused": fields.Field(fields.flag, unless_stated=False),
    }
    read_action, write_action, model = int, str, Pile
    read_setup = write_setup = trace_row = generate = covered = None

    def view(self, observation):
        return dict(zip(self.fields, observation, strict=True))

    def violations(self, play):
        for index, (stones, _) in enumerate(play.observations):
            if stones < 0:
                yield Violation(index, "no debt")


def check(*steps):
    return check_scenario(Scenario(Nim(), "nim", 7, steps))


def test_expectations_apply_after_the_last_action_of_their_step():
    assert check(Step((1, 2), {"stones": 4}), Step((), {"stones": 4}), Step((3,))).passed


def test_a_wrong_expectation_fails_at_its_step_with_both_values():
    result = check(Step((1, 1)), Step((2, 1), {"stones": 3}))
    (failure,) = result.failures
    assert result.place(failure) == "step 2, move 4"
    assert FieldRow("stones", "3", "2", None, True) in failure.rows


@pytest.mark.parametrize(
    ("step", "passes"),
    [
        (Step((4,)), False),
        (Step((4,), {"refused": True}), True),
        (Step((1,), {"refused": True}), False),
        (Step((4, 4), {"refused": True}), False),
    ],
)
def test_a_refusal_fails_unless_it_is_expected(step, passes):
    assert check(step).passed is passes


def test_an_invariant_fails_a_scenario_that_expects_nothing():
    (failure,) = check(Step((3, 3, 3, 1))).failures
    assert (failure.count, failure.summary) == (3, "invariant broken: no debt")


def test_a_game_that_breaks_an_invariant_shrinks():
    actions, pile = [0, 3, 5, 0, 3, 4, 0, 0, 3, 1], Pile(7)
    fault = broken_invariant(Nim(), Play(7, actions, [pile.step(take) for take in actions]))
    assert shrink_game(Nim(), fault).actions == (3, 3, 3)
