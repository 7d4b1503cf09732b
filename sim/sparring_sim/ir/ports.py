"""Ports of any width, and how one cycle's values are packed into 64-bit words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
"""Shaped [cycle, word]. Bit N of a cycle is bit N % 64 of its word N // 64."""


@dataclass(frozen=True)
class Port:
    name: str
    width: int = 1
    signed: bool = False
    low: int = field(default=0, compare=False)
    """The index of its lowest bit, which is 2 for an address that is declared `[31:2]`."""
    shape: tuple[int, ...] = ()
    """The size of each dimension, if it is an unpacked array. The lowest index has the low bits."""
    element: "Port | None" = None

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def lowest(self) -> int:
        return -(1 << self.width - 1) if self.signed else 0

    @property
    def highest(self) -> int:
        return self.lowest + self.mask

    def elements(self, bits: int) -> Any:
        """The bits of an unpacked array as a tuple, with a level for each dimension."""
        element = self.element
        items: list[Any] = []
        assert element
        for offset in range(0, self.width, element.width):
            items.append(element.number(bits >> offset & element.mask))
        for size in self.shape[::-1]:
            items = [tuple(items[at : at + size]) for at in range(0, len(items), size)]
        return items[0]

    def number(self, bits: int) -> int:
        """What the port's bits mean."""
        return bits - (1 << self.width) if bits > self.highest else bits


@dataclass(frozen=True)
class Layout:
    """Ports side by side with no gaps, the first in the lowest bits. A row is one such int."""

    ports: tuple[Port, ...]

    def __iter__(self) -> Iterator[Port]:
        return iter(self.ports)

    def __contains__(self, name: object) -> bool:
        return name in self.offsets

    def __getitem__(self, name: str) -> Port:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Port]:
        return {port.name: port for port in self.ports}

    @cached_property
    def offsets(self) -> dict[str, int]:
        offsets, offset = {}, 0
        for port in self.ports:
            offsets[port.name] = offset
            offset += port.width
        return offsets

    @cached_property
    def width(self) -> int:
        return sum(port.width for port in self.ports)

    @cached_property
    def words(self) -> int:
        return max(1, -(-self.width // 64))

    def mask(self, names: Iterable[str]) -> int:
        """The row with every bit of these ports set."""
        return sum(self[name].mask << self.offsets[name] for name in set(names))

    def pack(self, values: Mapping[str, int]) -> int:
        """Ports that are not named are 0."""
        offsets = self.offsets
        return sum((value & self[name].mask) << offsets[name] for name, value in values.items())

    def bits(self, row: int, name: str) -> int:
        return row >> self.offsets[name] & self[name].mask

    def unpack(self, row: int) -> dict[str, int]:
        return {port.name: port.number(self.bits(row, port.name)) for port in self.ports}

    def named(self, row: int) -> list[str]:
        """The ports that have a bit set."""
        return [port.name for port in self.ports if self.bits(row, port.name)]

    def array(self, rows: Iterable[int]) -> Words:
        if self.words == 1:
            return np.fromiter(rows, np.uint64).reshape(-1, 1)
        data = bytearray().join(row.to_bytes(8 * self.words, "little") for row in rows)
        return np.frombuffer(data, "<u8").reshape(-1, self.words)

    def zeros(self, cycles: int) -> Words:
        return np.zeros((cycles, self.words), np.uint64)


def rows_of(words: Words) -> list[int]:
    if words.shape[1] == 1:
        rows: list[int] = words[:, 0].tolist()
        return rows
    data, size = words.astype("<u8", copy=False).tobytes(), 8 * words.shape[1]
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def column(words: Words, layout: Layout, name: str) -> NDArray[Any]:
    """One port's bits on every cycle; Python ints where it is wider than a word."""
    port, (word, shift) = layout[name], divmod(layout.offsets[name], 64)
    if port.width > 64:
        return np.array([layout.bits(row, name) for row in rows_of(words)], object)
    bits = words[:, word] >> np.uint64(shift)
    if shift + port.width > 64:
        bits |= words[:, word + 1] << np.uint64(64 - shift)
    return bits & np.uint64(port.mask)


def put_bits(words: Words, offset: int, width: int, bits: NDArray[np.uint64]) -> None:
    """Replace up to 64 bits of every cycle."""
    word, shift = divmod(offset, 64)
    mask = np.uint64((1 << width) - 1)
    bits = bits & mask
    words[:, word] = words[:, word] & ~(mask << np.uint64(shift)) | bits << np.uint64(shift)
    if shift + width > 64:
        spilt = np.uint64(64 - shift)
        words[:, word + 1] = words[:, word + 1] & ~(mask >> spilt) | bits >> spilt


def any_bit(words: Words) -> NDArray[np.bool_]:
    """Whether any bit is set, for each cycle."""
    return np.asarray(words[:, 0] != 0 if words.shape[1] == 1 else words.any(axis=1))


def row_of(cycle: Words) -> int:
    """One cycle's words as an integer."""
    return int.from_bytes(cycle.astype("<u8", copy=False).tobytes(), "little")
