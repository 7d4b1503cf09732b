from sparring_games.crosses import Crosses


def test_a_sample_hits_the_one_bin_of_its_labels_and_none_makes_no_point():
    crosses = Crosses()
    crosses.cross("R", "{} on {}", ("odd", "even"), (None, "red", "black"))(lambda seen: seen)

    reached = crosses.reached([(True, 1, 2), (False, 0, 1), (True, 0, 0)])

    assert crosses.points == dict.fromkeys(reached, "R")
    assert reached == {
        "odd on red": False,
        "odd on black": False,
        "even on red": False,
        "even on black": True,
    }
