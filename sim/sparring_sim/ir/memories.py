"""Memories as arrays inside an and-inverter graph, and ways to get plain gates back.

A memory of W-bit words is W registers with a `Column`, however deep it is. Each stands for one bit
of the word at an unnamed address, as in the lambda terms of an SMT solver. A write is then ordinary
logic, `mux(enable & At(address), data, current)`, and a read is `Load(current, address)`. So all
that copies or combines circuits works on memories unchanged, and a multiplexer in front of such a
register holds or clears the whole array. A column's next value may read no other column except
through a `Load`.

Whatever evaluates a circuit first takes these nodes out with a `Lowering`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import cache, partial
from itertools import zip_longest

from sparring_sim.ir.aig import (
    FALSE,
    TRUE,
    AddressBit,
    Aig,
    At,
    Circuit,
    Column,
    Literal,
    Load,
    Register,
)

MOST_MEMORY_BITS = 1 << 24
SHALLOWEST_ARRAY = 256
"""A memory of fewer words is made of gates, about which a solver can prove more."""
BANK_WIDTH = 64

Address = tuple[Literal, ...]
"""Least significant bit first, with no leading zeros."""
View = Callable[[Literal], Literal]


class Lowering:
    """Copies a circuit into a graph of plain gates. `read` says what becomes of each `Load`."""

    def __init__(self, source: Circuit) -> None:
        self.source, self.aig = source, Aig()
        self.columns = [register for register in source.registers if register.column]
        self.reads: dict[tuple[Literal, Address], Literal] = {}
        """By a column's `current` and an address. They are in the order that they depend on."""
        self._columns = {register.current >> 1: register for register in self.columns}
        self._made: dict[int, Literal] = {0: FALSE}
        """It lacks the nodes whose value depends on the unnamed address."""
        self._addresses: dict[int, Address] = {0: ()}
        self._at: Callable[[Address], View] = cache(self._view_at)

    def lower(self, roots: Iterable[Literal], fixed: Mapping[Literal, int] | None = None) -> None:
        """Copies the registers' logic and `roots`, with constants for the `fixed` variables."""
        source, made, aig = self.source, self._made, self.aig
        for variable in source.aig.variables():
            if variable >> 1 not in self._columns:
                level = (fixed or {}).get(variable)
                made[variable >> 1] = aig.variable() if level is None else level
        for node in source.aig.cone([*roots, *(each.next for each in source.registers)]):
            if not (gate := source.aig.gates[node]) or type(gate) is At:
                continue
            a, b = gate
            if type(gate) is AddressBit:
                bit, rest = self.of(a), self._addresses[b >> 1]
                self._addresses[node] = (bit, *rest) if bit or rest else ()
            elif type(gate) is Load:
                made[node] = self._at(self._addresses[b >> 1])(a)
            elif a >> 1 in made and b >> 1 in made:
                made[node] = aig.and_(self.of(a), self.of(b))

    def read(self, column: Register, address: Address) -> Literal:
        return self.aig.variable()

    def of(self, literal: Literal) -> Literal:
        if literal >> 1 not in self._made:
            raise ValueError("a memory is used with no address")
        return self._made[literal >> 1] ^ literal & 1

    def circuit(self) -> Circuit:
        """With the source's inputs, free values and flip-flops, and no outputs."""
        source, of = self.source, self.of
        return Circuit(
            self.aig,
            {name: [*map(of, word)] for name, word in source.inputs.items()},
            [*map(of, source.free)],
            [
                Register(r.name, r.bit, of(r.current), of(r.next), r.initial)
                for r in source.flip_flops
            ],
        )

    def equal(self, a: Address, b: Address) -> Literal:
        return self.aig.all(self.aig.xor(*bits) ^ 1 for bits in zip_longest(a, b, fillvalue=FALSE))

    def written(self, column: Register) -> list[Address]:
        """The addresses of its write ports."""
        gates, found, seen, waiting = self.source.aig.gates, [], set(), [column.next >> 1]
        while waiting:
            if (node := waiting.pop()) in seen or node in self._made:
                continue
            seen.add(node)
            if type(gate := gates[node]) is At:
                found.append(self._addresses[gate[0] >> 1])
            elif gate:
                waiting += (gate[0] >> 1, gate[1] >> 1)
            elif node != column.current >> 1:
                raise ValueError(f"{column.name} takes the whole of another memory")
        return sorted(set(found))

    def view(self, address: Address | None, stored: Callable[[Register], Literal]) -> View:
        """Values at one address, or with None at any that no port writes, given what is there."""

        @cache
        def value(literal: Literal) -> Literal:
            if (node := literal >> 1) in self._made:
                return self.of(literal)
            if literal & 1:
                return value(literal ^ 1) ^ 1
            if not (gate := self.source.aig.gates[node]):
                return stored(self._columns[node])
            if type(gate) is not At:
                return self.aig.and_(value(gate[0]), value(gate[1]))
            return FALSE if address is None else self.equal(self._addresses[gate[0] >> 1], address)

        return value

    def _view_at(self, address: Address) -> View:
        def stored(column: Register) -> Literal:
            value = self.reads[column.current, address] = self.read(column, address)
            return value

        return self.view(address, stored)


@dataclass(frozen=True)
class Update:
    """A change to one word, or with no address to all. Each bit is kept, cleared or set."""

    address: Address | None
    if_low: list[Literal]
    if_high: list[Literal]


@dataclass(frozen=True)
class Bank:
    """Columns that are written alike, as the bits of one machine word."""

    columns: list[Register]
    reads: dict[Address, list[Literal]]
    """The variables that a simulator must fill in."""
    updates: list[Update]
    """To be applied in this order."""

    @property
    def address_width(self) -> int:
        return max(
            map(len, [*self.reads, *(each.address or () for each in self.updates)]), default=0
        )


def banks_of(lowering: Lowering) -> list[Bank]:
    """What a simulator must do for a lowering whose reads are variables."""

    @cache
    def view(address: Address | None, level: int) -> View:
        return lowering.view(address, lambda _: level)

    groups: dict[tuple[Address | None, ...], list[Register]] = {}
    for column in lowering.columns:
        holds = all(view(None, level)(column.next) == level for level in (FALSE, TRUE))
        groups.setdefault((*[None] * (not holds), *lowering.written(column)), []).append(column)
    banks = []
    for ports, group in groups.items():
        for start in range(0, len(group), BANK_WIDTH):
            columns, reads = group[start : start + BANK_WIDTH], lowering.reads
            own = {column.current for column in columns}
            words = {
                address: [
                    reads.get((c.current, address)) or lowering.aig.variable() for c in columns
                ]
                for address in dict.fromkeys(
                    address for current, address in reads if current in own
                )
            }
            updates = [
                Update(port, *([view(port, level)(c.next) for c in columns] for level in (0, 1)))
                for port in ports
            ]
            banks.append(Bank(columns, words, updates))
    return banks


def number_of(address: Address) -> int | None:
    """None if it varies."""
    is_constant = max(address, default=FALSE) <= TRUE
    return sum(bit << place for place, bit in enumerate(address)) if is_constant else None


def initial_bit(register: Register, address: int) -> int | None:
    assert register.column
    is_known = register.column.known >> address & 1
    return register.column.ones >> address & 1 if is_known else register.initial


class FirstCycle(Lowering):
    """A circuit's first cycle, in which its memories still hold their initial contents."""

    def read(self, column: Register, address: Address) -> Literal:
        number = number_of(address)
        level = None if number is None else initial_bit(column, number)
        return self.aig.variable() if level is None else level

    def after(self, register: Register) -> Register:
        """The register, starting as this cycle leaves it. What stays uncertain is free."""
        if not register.column:
            value = self.of(register.next)
            return replace(register, initial=value if value <= TRUE else None)
        (known, ones, depth), old = astuple(register.column), self.aig.variable()
        if self.view(None, lambda _: old)(register.next) != old:
            return replace(register, initial=None, column=Column(depth=depth))
        for address in self.written(register):
            if self.view(address, lambda _: old)(register.next) == old:
                continue
            number = number_of(address)
            value = self.view(address, partial(self.read, address=address))(register.next)
            if number is None:
                return replace(register, initial=None, column=Column(depth=depth))
            known = known & ~(1 << number) | (value <= TRUE) << number
            ones = ones & ~(1 << number) | (value == TRUE) << number
            register = replace(register, initial=register.initial if value <= TRUE else None)
        return replace(register, column=Column(known, ones, depth))


def too_many_bits(name: str, bits: int) -> str:
    return f"the memory {name} has {bits:,} bits, and the limit is {MOST_MEMORY_BITS:,}"
