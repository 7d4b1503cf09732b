"""Cutting a regression into slices, the same ones whatever the jobs or shards."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sparring_sim.errors import InputError
from sparring_sim.game import Game, ReferenceGame
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Lockstep

FULL_RUN_CLOCKS = 20_000_000
"""From here on, our own design must reach every coverage point."""
DEFAULT_SECONDS = 10
"""Of simulation, for a default run on a backend too slow for a full one."""

LARGEST_SLICE_CLOCKS = 2_400_000
"""More lanes make numpy cheaper by the clock, and this many keep a worker near 300 MB."""
SLICE_SECONDS = 3
SLICE_GAMES = 250
FEWEST_SLICES = 2


@dataclass(frozen=True)
class Slice:
    game: str
    seed: tuple[int, int, int]
    size: int
    """Episodes of a hardware game, or whole games of a reference one."""


def default_clocks(clocks_per_second: int) -> int:
    return min(FULL_RUN_CLOCKS, clocks_per_second * DEFAULT_SECONDS)


def default_plays(game: ReferenceGame[Any, Any, Any], clocks: int) -> int:
    """A short run is short for every game."""
    return math.ceil(game.games_per_regression * min(1, clocks / FULL_RUN_CLOCKS))


def share_of(game: HardwareGame[Any], games: Iterable[Game[Any, Any, Any]], clocks: int) -> int:
    shares = sum(each.regression_share for each in games if isinstance(each, HardwareGame))
    return math.ceil(clocks * game.regression_share / shares)


def hardware_slices(
    game: HardwareGame[Any], lockstep: Lockstep, clocks: int, seed: int
) -> list[Slice]:
    episode = game.episode_clocks * lockstep.stretch
    largest = min(LARGEST_SLICE_CLOCKS, lockstep.backend.clocks_per_second * SLICE_SECONDS)
    return _slices(game, seed, math.ceil(clocks / episode), max(1, largest // episode))


def reference_slices(game: ReferenceGame[Any, Any, Any], plays: int, seed: int) -> list[Slice]:
    return _slices(game, seed, plays, SLICE_GAMES)


def shard_of(slices: Sequence[Slice], shard: int, shards: int) -> list[Slice]:
    if shards > len(slices):
        raise InputError(
            f"this run splits into at most {len(slices)} shards, not {shards}; raise --cycles"
        )
    return list(slices[shard - 1 :: shards])


def _slices(game: Game[Any, Any, Any], seed: int, total: int, largest: int) -> list[Slice]:
    count = min(total, max(FEWEST_SLICES, math.ceil(total / largest)))
    size, larger = divmod(total, count)
    stream = zlib.crc32(game.name.encode())
    return [Slice(game.name, (seed, stream, n), size + (n < larger)) for n in range(count)]
