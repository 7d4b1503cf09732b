"""What a memory holds at power-on."""

import numpy as np
from numpy.typing import NDArray

from sparring_sim.frontend.elaboration.drivers import Storage
from sparring_sim.frontend.elaboration.logic import Building, Logic
from sparring_sim.frontend.elaboration.rtlil import UNKNOWN, WILDCARD, Refusal
from sparring_sim.ir.aig import TRUE, Column


def initial_contents(logic: Logic, storage: Storage) -> Building[list[Column]]:
    """A column for each bit of a word."""
    memory, addresses = storage.memory, storage.memory.addresses
    if not storage.initials:
        return [Column(depth=addresses.stop)] * memory.width
    bits = np.full((addresses.stop, memory.width), UNKNOWN, np.uint8)
    for cell in sorted(storage.initials, key=lambda cell: cell.number("PRIORITY")):
        address = yield from logic.read(cell.ports["ADDR"])
        enables = yield from logic.read(cell.ports["EN"])
        if max(address + enables) > TRUE:
            raise Refusal(f"{memory.name[1:]} starts with contents that vary", cell.line)
        data = cell.ports["DATA"]
        if max(data, default=0) > WILDCARD:
            data = yield from logic.read(data)
        words = np.minimum(data, UNKNOWN).reshape(-1, memory.width)
        rows = bits[sum(bit << place for place, bit in enumerate(address)) :][: len(words)]
        rows[:] = np.where(enables, words[: len(rows)], rows)
    bits[: addresses.start] = UNKNOWN
    return [Column(_mask(column < UNKNOWN), _mask(column == TRUE), len(bits)) for column in bits.T]


def _mask(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
