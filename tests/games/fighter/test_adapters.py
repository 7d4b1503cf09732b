import pytest

from sparring_games.fighter import GAME as FIGHTER
from sparring_games.shop import GAME as SHOP
from sparring_sim.support.errors import InputError

both_games = pytest.mark.parametrize("game", [FIGHTER, SHOP], ids=lambda game: game.name)


def last_seen(game, *texts):
    model = game.model(game.read_setup({}))
    return [model.step(game.read_action(text)) for text in texts][-1]


@both_games
def test_every_field_is_viewed_and_every_output_is_a_field(game):
    view = game.view(last_seen(game, "idle"))
    assert view.keys() == game.fields.keys() >= {port.name for port in game.interface.outputs}
    assert {name: game.fields[name].read(value) for name, value in view.items()} == view


@both_games
def test_every_value_of_a_port_is_shown_differently(game):
    for port in game.interface.outputs:
        values = range(port.highest + 1)
        assert len({game.fields[port.name].show(value) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("field", "written", "value"),
    [
        ("phase", "PLAY", 0),
        ("phase", 1, 1),
        ("winner", "none", 0),
        ("winner", "P2", 2),
        ("p1_hand", {"Kick": 1}, (1, 0, 0, 0, 0)),
        ("p2_hand", [0, 1, 2, 3, 4], (0, 1, 2, 3, 4)),
        ("p1_stock", {"wait": 0}, (5, 5, 5, 5, 0)),
    ],
)
def test_expected_values(field, written, value):
    assert FIGHTER.fields[field].read(written) == value


@pytest.mark.parametrize(
    ("field", "written"),
    [
        ("winner", 3),
        ("p1_health", 4),
        ("moves_to_win", 16),
        ("p1_hand", [1]),
        ("p1_hand", {"jab": 1}),
        ("p2_stock", [5, 5, 5, 5, 6]),
    ],
)
def test_values_out_of_range_are_refused(field, written):
    with pytest.raises(InputError):
        FIGHTER.fields[field].read(written)


def test_a_setup_has_defaults_and_round_trips():
    setup = SHOP.read_setup({"Prices": {"left": 9}, "discount_mult": 80})
    written = {"prices": [100, 150, 9, 50, 30], "credit_in": 500, "discount_mult": 80}
    assert SHOP.write_setup(setup) == written
    assert SHOP.read_setup(written) == setup
    with pytest.raises(InputError, match="unknown key 'credit_in'"):
        FIGHTER.read_setup({"credit_in": 1})


def test_a_trace_row_shows_both_players():
    seen = last_seen(FIGHTER, "price kick 120", "p1 buy kick + p2 buy 6")
    assert FIGHTER.trace_row(seen) == {
        "phase": "shop",
        "health": "3/3",
        "credit": "380/500",
        "pos": "2/2",
        "hand": "10000/00000",
        "stock": "45555/55555",
        "count": "0",
        "cost": "120/-",
        "flags": "p1:ok p2:invalid",
    }
