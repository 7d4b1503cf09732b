"""Rewrites of a failing `game_top` episode that take knowledge of the game."""

from collections.abc import Iterator

import numpy as np

from sparring_sim.games.fighter.lanes import predict
from sparring_sim.ports import Records


def simpler(episode: Records, rng: np.random.Generator) -> Iterator[Records]:
    """Drops the rounds up to each win, latest first."""
    winner = predict(episode[:, None]).registered["winner"][:, 0]
    for win in np.flatnonzero((winner[1:] != 0) & (winner[:-1] == 0))[::-1]:
        yield np.concatenate([episode[:1], episode[win + 2 :]])
