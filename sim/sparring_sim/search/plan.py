"""Cutting a regression into slices, the same ones whatever the jobs or shards."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from sparring_sim.support.errors import InputError

T = TypeVar("T")

LONGEST_SEQUENCE = 10_000
DEFAULT_BUDGET = 300.0
"""Seconds for the proof that follows a search."""
SLICE_GAMES = 250
FEWEST_SLICES = 2


@dataclass(frozen=True)
class Slice:
    name: str
    """The name of its bench or its game."""
    seed: tuple[int, int, int]
    size: int
    """Cycles of a bench, or whole games."""


def slices(name: str, seed: int, total: int, largest: int) -> list[Slice]:
    count = min(total, max(FEWEST_SLICES, math.ceil(total / largest)))
    size, larger = divmod(total, count)
    stream = zlib.crc32(name.encode())
    return [Slice(name, (seed, stream, n), size + (n < larger)) for n in range(count)]


def shard_of(pieces: Sequence[T], shard: int, shards: int) -> list[T]:
    if shards > len(pieces):
        raise InputError(
            f"this run splits into at most {len(pieces)} shards, not {shards}; raise --cycles"
        )
    return list(pieces[shard - 1 :: shards])
