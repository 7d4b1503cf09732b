"""And-inverter graphs, and clocked circuits made of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sparring_sim.ir.ports import Layout, Port

Literal = int
"""Twice a node's number, plus 1 if inverted, as in AIGER. `literal ^ 1` is its negation."""
Word = Sequence[Literal]
"""Least significant bit first."""

FALSE, TRUE = 0, 1


class MemoryNode(tuple[Literal, Literal]):
    """A node with two fanins that is no AND gate. `memories` says how these make up an array."""

    __slots__ = ()


class AddressBit(MemoryNode):
    """An address: its lowest bit, and the address that the other bits make. FALSE is address 0."""


class At(MemoryNode):
    """High at one address of an array. Both fanins are that address."""


class Load(MemoryNode):
    """The value that its first fanin has at the address that is its second."""


class Aig:
    """Nodes are numbered in topological order. Equal gates are made once."""

    def __init__(self) -> None:
        self.gates: list[tuple[Literal, Literal] | None] = [None]
        """By node: the two literals that it ANDs; None for node 0 (FALSE) and for a variable."""
        self._known: dict[tuple[object, ...], Literal] = {}

    def variable(self) -> Literal:
        self.gates.append(None)
        return 2 * len(self.gates) - 2

    def word(self, width: int) -> list[Literal]:
        return [self.variable() for _ in range(width)]

    def variables(self) -> list[Literal]:
        return [2 * node for node, gate in enumerate(self.gates) if node and not gate]

    def and_(self, a: Literal, b: Literal) -> Literal:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a == b:
            return a
        if a ^ 1 == b:
            return FALSE
        if (gate := self._known.get(pair := (a, b))) is None:
            gate = self._known[pair] = 2 * len(self.gates)
            self.gates.append(pair)
        return gate

    def like(self, gate: tuple[Literal, Literal], a: Literal, b: Literal) -> Literal:
        """A node of the same kind as `gate`, with these fanins."""
        return (
            self.memory_node(type(gate), a, b) if isinstance(gate, MemoryNode) else self.and_(a, b)
        )

    def memory_node(self, kind: type[MemoryNode], a: Literal, b: Literal) -> Literal:
        if (kind is Load and a <= TRUE) or (kind is AddressBit and a == b == FALSE):
            return a
        if (kind, a, b) not in self._known:
            self._known[kind, a, b] = 2 * len(self.gates)
            self.gates.append(kind((a, b)))
        return self._known[kind, a, b]

    def address(self, word: Word) -> Literal:
        address = FALSE
        for bit in reversed(word):
            address = self.memory_node(AddressBit, bit, address)
        return address

    def or_(self, a: Literal, b: Literal) -> Literal:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: Literal, b: Literal) -> Literal:
        inverted, a, b = (a ^ b) & 1, a & ~1, b & ~1
        return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b)) ^ inverted

    def mux(self, select: Literal, if_true: Literal, if_false: Literal) -> Literal:
        if if_true == if_false:
            return if_true
        if if_true == TRUE:
            return self.or_(select, if_false)
        if if_false == TRUE:
            return self.or_(select ^ 1, if_true)
        return self.or_(self.and_(select, if_true), self.and_(select ^ 1, if_false))

    def all(self, literals: Iterable[Literal]) -> Literal:
        """Builds a balanced tree, because ABC's recursion overflows on a long chain."""
        level = [literal for literal in literals if literal != TRUE] or [TRUE]
        while len(level) > 1:
            paired = [self.and_(a, b) for a, b in zip(level[::2], level[1::2], strict=False)]
            level = paired + level[2 * len(paired) :]
        return level[0]

    def any(self, literals: Iterable[Literal]) -> Literal:
        return self.all(literal ^ 1 for literal in literals) ^ 1

    def cone(self, roots: Iterable[Literal]) -> list[int]:
        """The nodes that `roots` depend on, variables included, in topological order."""
        return sorted(_reached(self.gates, roots))[1:]

    def copy(
        self, source: "Aig", roots: Sequence[Literal], bound: Mapping[Literal, Literal]
    ) -> list[Literal]:
        """`roots` of `source`, built here. `bound` gives a literal for each variable they use."""
        made, gates, and_ = {0: FALSE}, source.gates, self.and_
        for node in source.cone(roots):
            if gate := gates[node]:
                a, b = gate
                a, b = made[a >> 1] ^ a & 1, made[b >> 1] ^ b & 1
                made[node] = and_(a, b) if type(gate) is tuple else self.like(gate, a, b)
            else:
                made[node] = bound[2 * node]
        return [made[root >> 1] ^ root & 1 for root in roots]


@dataclass(frozen=True)
class Column:
    """What one bit of a memory holds at power-on. Bit N of each mask is for address N."""

    known: int = field(default=0, repr=False)
    """The other addresses start with the register's `initial`."""
    ones: int = field(default=0, repr=False)
    depth: int = 0
    """One more than its last address; 0 in a model, where a dict has no such limit."""


@dataclass(frozen=True)
class Register:
    """One bit of state."""

    name: str
    """The name of the word that it belongs to."""
    bit: int
    current: Literal
    """A variable: what the last edge stored."""
    next: Literal
    initial: int | None
    """None is a free value: it may start as 0 or as 1."""
    shown: Literal | None = None
    """Its value once an asynchronous set or reset has acted; None if it has neither."""
    column: Column | None = None
    """Set if it stands for this bit of every word of a memory."""


@dataclass
class Circuit:
    """One step is a cycle: the outputs answer the inputs, then every register takes `next`."""

    aig: Aig = field(default_factory=Aig)
    inputs: dict[str, Word] = field(default_factory=dict)
    """Variables. The clock is not among them."""
    free: list[Literal] = field(default_factory=list)
    """Variables that take any value on every cycle: X, and what nothing drives."""
    registers: list[Register] = field(default_factory=list)
    outputs: dict[str, Word] = field(default_factory=dict)

    @property
    def input_bits(self) -> list[Literal]:
        """Every input bit, in the order of a row."""
        return [bit for word in self.inputs.values() for bit in word]

    @property
    def flip_flops(self) -> list[Register]:
        """The registers that are no part of a memory."""
        return [register for register in self.registers if not register.column]

    @property
    def has_memories(self) -> bool:
        return any(register.column for register in self.registers)

    @property
    def input_layout(self) -> Layout:
        return _layout(self.inputs)

    @property
    def output_layout(self) -> Layout:
        return _layout(self.outputs)

    @property
    def size(self) -> int:
        """The number of AND gates and variables."""
        return len(self.aig.gates)

    def keeping(self, outputs: Iterable[str]) -> "Circuit":
        """A copy with these outputs, all the inputs, and only the logic that those outputs need."""
        names = list(outputs)
        needed = self.influence(bit for name in names for bit in self.outputs[name])
        kept = [register for register in self.registers if register.current >> 1 in needed]
        free = [variable for variable in self.free if variable >> 1 in needed]
        aig = Aig()
        variables = [*self.input_bits, *free, *(r.current for r in kept)]
        bound = {old: aig.variable() for old in variables}
        roots = [bit for name in names for bit in self.outputs[name]]
        roots += [bit for r in kept for bit in (r.next, r.shown) if bit is not None]
        new = dict(zip(roots, aig.copy(self.aig, roots, bound), strict=True))
        return Circuit(
            aig,
            {name: [bound[bit] for bit in word] for name, word in self.inputs.items()},
            [bound[variable] for variable in free],
            [
                Register(
                    r.name,
                    r.bit,
                    bound[r.current],
                    new[r.next],
                    r.initial,
                    None if r.shown is None else new[r.shown],
                    r.column,
                )
                for r in kept
            ],
            {name: [new[bit] for bit in self.outputs[name]] for name in names},
        )

    def influence(self, roots: Iterable[Literal]) -> set[int]:
        """The nodes that bear on `roots`, on this cycle or an earlier one."""
        fanins = self.aig.gates.copy()
        for register in self.registers:
            fanins[register.current >> 1] = register.next, register.shown or FALSE
        return _reached(fanins, roots)


def _reached(
    fanins: Sequence[tuple[Literal, Literal] | None], roots: Iterable[Literal]
) -> set[int]:
    """Node 0, the roots' nodes and all that they read. Most passes over a graph spend time here."""
    seen = {0, *(root >> 1 for root in roots)}
    waiting = list(seen)
    for node in waiting:
        if pair := fanins[node]:
            if (first := pair[0] >> 1) not in seen:
                seen.add(first)
                waiting.append(first)
            if (second := pair[1] >> 1) not in seen:
                seen.add(second)
                waiting.append(second)
    return seen


def _layout(words: Mapping[str, Word]) -> Layout:
    return Layout(tuple(Port(name, len(word)) for name, word in words.items()))
