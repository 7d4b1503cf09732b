"""Smaller and plainer versions of an episode, made with no knowledge of the design."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.dut.interface import Interface
from sparring_sim.dut.ports import Words, any_bit, row_of

_MOST_CUTS_OF_A_SIZE = 48
_LONGEST_TIDIED = 64
"""In runs of equal clocks; a longer episode is not worth reading value by value."""


class Edit(NamedTuple):
    rows: Words
    """As many as the episode has."""
    kept: NDArray[np.bool_]

    def applied(self) -> Words:
        return self.rows[self.kept]


def cuts(length: int) -> Iterator[tuple[int, int]]:
    """Start and end of the runs worth deleting from a sequence, longest first.

    The last item is the one that failed, so it is never cut.
    """
    size = length
    while size := size // 2:
        step = max(1, size // 2, (length - size) // _MOST_CUTS_OF_A_SIZE)
        for start in range(0, length - size, step):
            yield start, start + size


class Editor:
    def __init__(self, interface: Interface, levels: Mapping[str, int]) -> None:
        """`levels` are the inputs that read best when they hold, each with its usual value."""
        self._layout = layout = interface.inputs
        self._ports = layout.array(layout.mask([port.name]) for port in layout)
        self._levels, self._usual = layout.array([layout.mask(levels), layout.pack(levels)])
        self._renewing = np.uint64(interface.renewing)

    def plainest(self, episodes: list[Words]) -> int:
        """The index of the shortest, and of those the one with least for a scenario to say."""
        shortest = min(map(len, episodes))
        finalists = [index for index, episode in enumerate(episodes) if len(episode) == shortest]
        stack = np.stack([episodes[index] for index in finalists])
        previous = np.roll(stack, 1, axis=1)
        previous[:, 0] = self._usual
        said = stack ^ previous & self._levels
        terms = sum((said & mask).any(axis=2).sum(axis=1) for mask in self._ports)
        bits = np.bitwise_count(said).sum(axis=(1, 2))
        sizes = sum(np.log2((said & mask).max(axis=2) + 1.0).sum(axis=1) for mask in self._ports)
        zeros = np.zeros(len(stack))
        return finalists[int(np.lexsort((sizes + zeros, bits, terms + zeros))[0])]

    def edits(self, episode: Words) -> Iterator[Edit]:
        """Boldest first."""
        length = len(episode)
        for reset in np.flatnonzero(episode[:, 0] & self._renewing)[::-1][:8].tolist():
            yield _without(episode, 0, min(reset + 1, length - 1))
            yield _without(episode, 0, reset)
        yield from self._plainer(episode, 0, length)
        yield from self._plainer(episode, 0, length - 1)
        spans = list(cuts(length))
        yield from (_without(episode, start, end) for start, end in spans)
        runs = [0, *(np.flatnonzero(any_bit(episode[1:] ^ episode[:-1])) + 1).tolist(), length]
        spans = [(runs[start], runs[end]) for start, end in cuts(len(runs))]
        yield from (_without(episode, start, min(end, length - 1)) for start, end in spans)
        for start, end in spans:
            yield _changed(episode, start, end, ~self._levels, self._levels & 0)
            if start:  # as the clock before, so that they join one run
                yield _changed(episode, start, end, ~(self._levels & 0), episode[start - 1])
        if len(runs) <= _LONGEST_TIDIED:
            for clock in runs[1:-1]:
                yield self._folded_into_next(episode, clock - 1)
        for start, end in spans:
            yield from self._plainer(episode, start, end)
        if len(runs) <= _LONGEST_TIDIED:
            for start, end in pairwise(runs):
                yield from self._smaller_values(episode, start, end)

    def _plainer(self, episode: Words, start: int, end: int) -> Iterator[Edit]:
        before = episode[start - 1] if start else self._usual
        for source in (before, *(() if start else (episode[-1], episode[0]))):
            for mask in (~(self._levels & 0), self._levels, *self._ports):
                value = source & self._levels & mask
                if ((episode[start:end] & mask) != value).any():
                    yield _changed(episode, start, end, mask, value)

    def _smaller_values(self, episode: Words, start: int, end: int) -> Iterator[Edit]:
        layout, row = self._layout, row_of(episode[start])
        for port, mask in zip(layout, self._ports, strict=True):
            if (value := layout.bits(row, port.name)) > 1:
                top = 1 << value.bit_length() - 1
                lows = (value >> bits << bits for bits in (1, 2, 4, 8, 16, 32, port.width // 2))
                smaller = {1, 2, 3, value >> 1, value >> 4, value - 1, value & value - 1, *lows}
                for other in sorted(smaller | {top, value ^ top, value % (1 << port.width // 2)}):
                    if other < value:
                        packed = layout.array([layout.pack({port.name: other})])[0]
                        yield _changed(episode, start, end, mask, packed)
                        same = ~any_bit((episode ^ episode[start]) & mask)[:, np.newaxis]
                        yield Edit(
                            np.where(same, episode & ~mask | packed, episode),
                            np.ones(len(episode), bool),
                        )

    def _folded_into_next(self, episode: Words, clock: int) -> Edit:
        rows = episode.copy()
        for mask in self._ports:
            if not (rows[clock + 1] & mask).any():
                rows[clock + 1] |= rows[clock] & mask & ~self._levels
        return _without(rows, clock, clock + 1)

    def offspring(self, parents: Words, count: int, rng: np.random.Generator) -> Words:
        """Random relatives of episodes of one length, all shaped [episode, clock, word]."""
        children = parents[rng.integers(len(parents), size=count)]
        each, (_, length, words) = np.arange(count), parents.shape

        def some_clock() -> NDArray[np.int64]:
            return rng.integers(length, size=count)

        def some_ports(draws: int) -> Words:
            chosen = self._ports[rng.integers(len(self._ports), size=(draws, count))]
            mask: Words = np.bitwise_or.reduce(chosen, axis=0)
            return mask

        cut = some_clock()
        for _ in range(2):
            source = np.where(rng.random(count) < 0.5, cut, some_clock())
            noise = rng.integers(1 << 64, size=(count, words), dtype=np.uint64)
            donor = np.where(rng.random((count, 1)) < 0.25, noise, children[each, source])
            mask = np.where(
                rng.random((count, 1)) < 0.5, some_ports(2), some_ports(len(self._ports))
            )
            mask *= rng.random((count, 1)) < 0.6
            target = some_clock()
            children[each, target] = children[each, target] & ~mask | donor & mask
        clocks, how = np.arange(length), rng.random((count, 1))
        later = clocks >= cut[:, np.newaxis]
        order = clocks + later * ((how < 0.45).astype(int) - (how > 0.9))
        first, second = np.where(how[:, 0] < 0.75, cut, some_clock()), cut
        order[each, first], order[each, second] = order[each, second], order[each, first]
        brood: Words = children[each[:, np.newaxis], order.clip(0, length - 1)]
        return brood


def together(episode: Words, edits: list[Edit]) -> Iterator[Edit]:
    """The first 2, 4, 8 and so on of edits that each worked alone, applied at once."""
    rows: Words = episode
    kept: NDArray[np.bool_] = np.ones(len(episode), bool)
    for number, edit in enumerate(edits, start=1):
        changed = edit.rows ^ episode
        rows = rows ^ (rows ^ edit.rows) & changed
        kept = np.logical_and(kept, edit.kept)
        if number > 1 and (number.bit_count() == 1 or number in (3, 6, len(edits))):
            yield Edit(rows, kept)


def _without(episode: Words, start: int, end: int) -> Edit:
    kept = np.ones(len(episode), bool)
    kept[start:end] = False
    return Edit(episode, kept)


def _changed(episode: Words, start: int, end: int, mask: Words, value: Words) -> Edit:
    rows = episode.copy()
    rows[start:end] = rows[start:end] & ~mask | value & mask
    return Edit(rows, np.ones(len(episode), bool))
