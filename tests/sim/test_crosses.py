import numpy as np

from sparring_sim.crosses import ENOUGH_HITS, Plan, Tally


def colours_by_side():
    plan = Plan()

    @plan.cross("RULE", "{} on the {}", ("red", None, "blue"), ("left", "right"))
    def _(colours):
        return colours < 3, colours, np.array([[False], [True]])

    return plan


def test_hits_follow_the_order_of_the_points():
    plan = colours_by_side()
    tally = Tally(plan)
    tally.add(np.array([[0, 0, 1, 2, 9], [2, 2, 2, 1, 9]], np.uint8))
    assert dict(zip(plan.points(), tally.hits(), strict=True)) == {
        "red on the left": 2,
        "red on the right": 0,
        "blue on the left": 1,
        "blue on the right": 3,
    }


def test_counting_stops_only_when_every_point_of_a_cross_has_enough():
    tally = Tally(colours_by_side())
    for colour in 0, 2:
        for _ in range(3 * ENOUGH_HITS):
            tally.add(np.full((2, 1), colour, np.uint8))
    assert tally.hits().tolist() == [3 * ENOUGH_HITS] * 2 + [ENOUGH_HITS] * 2
