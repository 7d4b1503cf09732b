"""Smaller and plainer versions of a sequence, made with no knowledge of the design."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, any_bit, row_of

_MOST_CUTS_OF_A_SIZE = 48
_LONGEST_TIDIED = 64
"""In runs of equal cycles; a longer sequence is not worth reading value by value."""


class Edit(NamedTuple):
    rows: Words
    """The edited rows, of which only the `kept` ones are played."""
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
        self._resetting = np.uint64(interface.resetting)

    def plainest(self, sequences: list[Words]) -> int:
        """The index of the shortest, and of those the one with least for a scenario to say."""
        shortest = min(map(len, sequences))
        finalists = [index for index, sequence in enumerate(sequences) if len(sequence) == shortest]
        stack = np.stack([sequences[index] for index in finalists])
        previous = np.roll(stack, 1, axis=1)
        previous[:, 0] = self._usual
        said = stack ^ previous & self._levels
        terms = sum((said & mask).any(axis=2).sum(axis=1) for mask in self._ports)
        bits = np.bitwise_count(said).sum(axis=(1, 2))
        sizes = sum(np.log2((said & mask).max(axis=2) + 1.0).sum(axis=1) for mask in self._ports)
        zeros = np.zeros(len(stack))
        return finalists[int(np.lexsort((sizes + zeros, bits, terms + zeros))[0])]

    def edits(self, sequence: Words) -> Iterator[Edit]:
        """The edits to try, with those that remove most first."""
        length = len(sequence)
        for reset in np.flatnonzero(sequence[:, 0] & self._resetting)[::-1][:8].tolist():
            yield _without(sequence, 0, min(reset + 1, length - 1))
            yield _without(sequence, 0, reset)
        yield from self._plainer(sequence, 0, length)
        yield from self._plainer(sequence, 0, length - 1)
        spans = list(cuts(length))
        yield from (_without(sequence, start, end) for start, end in spans)
        runs = [0, *(np.flatnonzero(any_bit(sequence[1:] ^ sequence[:-1])) + 1).tolist(), length]
        spans = [(runs[start], runs[end]) for start, end in cuts(len(runs))]
        yield from (_without(sequence, start, min(end, length - 1)) for start, end in spans)
        for start, end in spans:
            yield _changed(sequence, start, end, ~self._levels, self._levels & 0)
            if start:  # as the cycle before, so that they join one run
                yield _changed(sequence, start, end, ~(self._levels & 0), sequence[start - 1])
        if len(runs) <= _LONGEST_TIDIED:
            for cycle in runs[1:-1]:
                yield self._folded_into_next(sequence, cycle - 1)
        for start, end in spans:
            yield from self._plainer(sequence, start, end)
        if len(runs) <= _LONGEST_TIDIED:
            for start, end in pairwise(runs):
                yield from self._smaller_values(sequence, start, end)

    def _plainer(self, sequence: Words, start: int, end: int) -> Iterator[Edit]:
        before = sequence[start - 1] if start else self._usual
        for source in (before, *(() if start else (sequence[-1], sequence[0]))):
            for mask in (~(self._levels & 0), self._levels, *self._ports):
                value = source & self._levels & mask
                if ((sequence[start:end] & mask) != value).any():
                    yield _changed(sequence, start, end, mask, value)

    def _smaller_values(self, sequence: Words, start: int, end: int) -> Iterator[Edit]:
        layout, row = self._layout, row_of(sequence[start])
        for port, mask in zip(layout, self._ports, strict=True):
            if (value := layout.bits(row, port.name)) > 1:
                top = 1 << value.bit_length() - 1
                lows = (value >> bits << bits for bits in (1, 2, 4, 8, 16, 32, port.width // 2))
                smaller = {1, 2, 3, value >> 1, value >> 4, value - 1, value & value - 1, *lows}
                for other in sorted(smaller | {top, value ^ top, value % (1 << port.width // 2)}):
                    if other < value:
                        packed = layout.array([layout.pack({port.name: other})])[0]
                        yield _changed(sequence, start, end, mask, packed)
                        same = ~any_bit((sequence ^ sequence[start]) & mask)[:, np.newaxis]
                        yield Edit(
                            np.where(same, sequence & ~mask | packed, sequence),
                            np.ones(len(sequence), bool),
                        )

    def _folded_into_next(self, sequence: Words, cycle: int) -> Edit:
        rows = sequence.copy()
        for mask in self._ports:
            if not (rows[cycle + 1] & mask).any():
                rows[cycle + 1] |= rows[cycle] & mask & ~self._levels
        return _without(rows, cycle, cycle + 1)

    def offspring(self, parents: Words, count: int, rng: np.random.Generator) -> Words:
        """Random relatives of sequences of one length, all shaped [sequence, cycle, word]."""
        children = parents[rng.integers(len(parents), size=count)]
        each, (_, length, words) = np.arange(count), parents.shape

        def some_cycle() -> NDArray[np.int64]:
            return rng.integers(length, size=count)

        def some_ports(draws: int) -> Words:
            chosen = self._ports[rng.integers(len(self._ports), size=(draws, count))]
            mask: Words = np.bitwise_or.reduce(chosen, axis=0)
            return mask

        cut = some_cycle()
        for _ in range(2):
            source = np.where(rng.random(count) < 0.5, cut, some_cycle())
            noise = rng.integers(1 << 64, size=(count, words), dtype=np.uint64)
            donor = np.where(rng.random((count, 1)) < 0.25, noise, children[each, source])
            mask = np.where(
                rng.random((count, 1)) < 0.5, some_ports(2), some_ports(len(self._ports))
            )
            mask *= rng.random((count, 1)) < 0.6
            target = some_cycle()
            children[each, target] = children[each, target] & ~mask | donor & mask
        cycles, how = np.arange(length), rng.random((count, 1))
        later = cycles >= cut[:, np.newaxis]
        order = cycles + later * ((how < 0.45).astype(int) - (how > 0.9))
        first, second = np.where(how[:, 0] < 0.75, cut, some_cycle()), cut
        order[each, first], order[each, second] = order[each, second], order[each, first]
        brood: Words = children[each[:, np.newaxis], order.clip(0, length - 1)]
        return brood


def together(sequence: Words, edits: list[Edit]) -> Iterator[Edit]:
    """The first 2, 4, 8 and so on of edits that each worked alone, applied at once."""
    rows: Words = sequence
    kept: NDArray[np.bool_] = np.ones(len(sequence), bool)
    for number, edit in enumerate(edits, start=1):
        changed = edit.rows ^ sequence
        rows = rows ^ (rows ^ edit.rows) & changed
        kept = np.logical_and(kept, edit.kept)
        if number > 1 and (number.bit_count() == 1 or number in (3, 6, len(edits))):
            yield Edit(rows, kept)


def _without(sequence: Words, start: int, end: int) -> Edit:
    kept = np.ones(len(sequence), bool)
    kept[start:end] = False
    return Edit(sequence, kept)


def _changed(sequence: Words, start: int, end: int, mask: Words, value: Words) -> Edit:
    rows = sequence.copy()
    rows[start:end] = rows[start:end] & ~mask | value & mask
    return Edit(rows, np.ones(len(sequence), bool))
