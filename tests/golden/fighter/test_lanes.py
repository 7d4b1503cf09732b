"""The numpy models against the rules. tests/sim/fighter holds them equal to the readable ones."""

import numpy as np

from sparring_golden.fighter.lanes import (
    KICK,
    LEFT,
    PUNCH,
    RIGHT,
    GameLanes,
    Inputs,
    Order,
    ShopLanes,
    choose,
)

LOW, HIGH = np.array([False]), np.array([True])


def test_choose_agrees_with_where():
    rng = np.random.default_rng(1)
    mask, (first, second) = rng.random(99) < 0.5, rng.integers(1024, size=(2, 3, 99), dtype="u2")
    assert (choose(mask, first, second) == np.where(mask, first, second)).all()
    assert (choose(mask, 500, second) == np.where(mask, 500, second)).all()


def test_every_cost_is_exact_and_never_wraps():
    price, multiplier = np.indices((1024, 128)).reshape(2, -1)
    order = Order(
        valid=np.ones(len(price), bool),
        code=np.full(len(price), PUNCH, "u1"),
        credit=np.full(len(price), 1023, "u2"),
        multiplier=multiplier.astype("u1"),
        prices=np.tile(price.astype("u2"), (5, 1)),
    )
    sale = ShopLanes(len(price)).step(order, ~order.valid, ~order.valid).sale
    cost = price * multiplier // 100
    assert (sale.too_dear == (cost > 1023)).all()
    assert (sale.credit == np.where(cost > 1023, 1023, 1023 - cost)).all()


def clock(game, buy=(None, None), start=False, play=None, reset=LOW, pulse=LOW):
    turn, move = np.array(play or (0, 0), "u1")[:, None]
    inputs = Inputs(
        reset=reset,
        pulse=pulse,
        play=np.array([play is not None]),
        turn=turn,
        move=move,
        buy=np.array([[code is not None] for code in buy]),
        code=np.array([[code or 0] for code in buy], "u1"),
        start=np.array([start]),
        prices=np.array([[100], [150], [50], [50], [30]], "u2"),
    )
    return game.step(inputs)


def test_a_six_move_win_earns_the_winner_a_fifth_off():
    game = GameLanes(1)
    for codes in (RIGHT, LEFT), (RIGHT, LEFT), (None, PUNCH):
        clock(game, buy=codes)
    clock(game, buy=(None, PUNCH), start=True)
    for move in (0, RIGHT), (0, RIGHT), (1, LEFT), (1, LEFT), (1, PUNCH), (1, PUNCH):
        clock(game, play=move)
    state = clock(game, buy=(KICK, KICK)).after
    assert (state.winner.item(), state.moves_to_win.item()) == (2, 6)
    assert state.credit.ravel().tolist() == [400, 420]
    assert state.stock[..., 0].tolist() == [[4, 5, 5, 3, 5], [4, 3, 3, 5, 5]]


def test_a_purchase_outlasts_a_reset_pulse_but_not_a_reset():
    game = GameLanes(1)
    clock(game, buy=(PUNCH, PUNCH), start=True)
    pulsed = clock(game, buy=(KICK, None), pulse=HIGH)
    held = clock(game, buy=(KICK, None), start=True, reset=HIGH)
    assert pulsed.after.credit.ravel().tolist() == [400, 500]
    assert held.after.credit.ravel().tolist() == [500, 500]
    assert held.sale.success.ravel().tolist() == [True, False]
    assert held.after.shopping.item()
