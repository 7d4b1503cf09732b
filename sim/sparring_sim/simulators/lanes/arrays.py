"""A circuit's memories, laid out for the engine."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import Aig, Literal, Register
from sparring_sim.ir.memories import Address, Bank
from sparring_sim.simulators.lanes.native import address, members

_PAGE_BITS = 4


class _Bank(ctypes.Structure):
    _fields_ = members("width levels ones unknown table_size", "table")


class Arrays:
    """The structures of memory.h. Its roots and slots are numbered from those that are given."""

    def __init__(self, aig: Aig, banks: Sequence[Bank], root: int, slot: int) -> None:
        self.roots: list[Literal] = []
        self.variables: list[Literal] = []
        self._tables = [_table(bank.columns) for bank in banks]
        self.banks = (_Bank * len(banks))(*map(_described, banks, self._tables))
        accesses = []

        def place(word: Sequence[Literal]) -> int:
            self.roots += word
            return root + len(self.roots) - len(word)

        for stage, number, at in _staged(aig, banks):
            accesses.append((number, stage, place(at), len(at), slot + len(self.variables)))
            self.variables += banks[number].reads[at]
        self.read_count = len(accesses)
        for number, bank in enumerate(banks):
            for update in bank.updates:
                bits = -1 if update.address is None else len(update.address)
                data = place([*update.if_low, *update.if_high])
                accesses.append((number, 0, place(update.address or ()), bits, data))
        self.accesses = np.array(accesses, np.int64)


def _staged(aig: Aig, banks: Sequence[Bank]) -> list[tuple[int, int, Address]]:
    """The stage, bank and address of each read. An address needs only reads of earlier stages."""
    waiting = {
        (number, at): {2 * node for node in aig.cone(at)}
        for number, bank in enumerate(banks)
        for at in bank.reads
    }
    reads, stage = [], 0
    while waiting:
        unread = {bit for number, at in waiting for bit in banks[number].reads[at]}
        for key in [key for key, cone in waiting.items() if cone.isdisjoint(unread)]:
            reads.append((stage, *key))
            del waiting[key]
        stage += 1
    return reads


def _described(bank: Bank, table: NDArray[np.uint64]) -> _Bank:
    ones, unknown = (
        sum((column.initial == level) << bit for bit, column in enumerate(bank.columns))
        for level in (1, None)
    )
    levels = max(1, -(-bank.address_width // _PAGE_BITS))
    return _Bank(len(bank.columns), levels, ones, unknown, len(table), address(table))


def _table(registers: Sequence[Register]) -> NDArray[np.uint64]:
    """For each address that has initial contents of its own: the word, and its unknown bits."""
    size = max(each.column.known.bit_length() for each in registers if each.column)
    table = np.zeros((size, 2), np.uint64)
    for bit, register in enumerate(registers if size else ()):
        assert register.column
        rest = (1 << size) - 1 & ~register.column.known
        masks = (
            register.column.ones | rest * (register.initial == 1),
            rest * (register.initial is None),
        )
        for side, mask in enumerate(masks):
            data = np.frombuffer(mask.to_bytes(-(-size // 8), "little"), np.uint8)
            table[:, side] |= np.unpackbits(data, count=size, bitorder="little").astype(
                np.uint64
            ) << np.uint64(bit)
    return table
