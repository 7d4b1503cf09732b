"""A circuit with memories, restated in the plain gates that a prover takes."""

from collections.abc import Sequence
from functools import cache

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal, Register
from sparring_sim.ir.memories import Address, Lowering, initial_bit

_MOST_EXPANDED_BITS = 100_000


def watched(source: Circuit, goals: Sequence[str] = ()) -> Circuit:
    """Keeps the word at one address, which the prover chooses. A read elsewhere gives anything.

    Whatever the source can do, this can, so what is proved of it holds for the source. A trace of
    it may be false. Alone, that would prove nothing about data, since a read elsewhere could fail
    any comparison. So each of the `goals` counts only if the read that it rests on was of the
    watched address (a prophecy variable; see Bjesse, "Word-Level Sequential Memory Abstraction for
    Model Checking"). No failure is lost by that: which read it rests on follows from the run alone,
    and the prover could have watched that read's address.
    """
    lowering = _Watched(source)
    circuit = _lowered(lowering)
    circuit.free += lowering.free
    circuit.registers += lowering.registers()
    if goals:
        missed = _missed(circuit, lowering.misses)
        for name in goals:
            bits = circuit.outputs[name]
            circuit.outputs[name] = [
                circuit.aig.and_(b, missed.get(b >> 1, FALSE) ^ 1) for b in bits
            ]
    return circuit.keeping(circuit.outputs)


def expanded(source: Circuit) -> Circuit:
    """With a flip-flop for every bit, which is exact."""
    lowering = _Expanded(source)
    circuit = _lowered(lowering)
    for column in lowering.columns:
        for number, current in enumerate(lowering.bits[column.current]):
            address = tuple(number >> place & 1 for place in range(number.bit_length()))
            view = lowering.view(address, lambda _, current=current: current)  # type: ignore[misc]
            name, initial = f"{column.name}[{number}]", initial_bit(column, number)
            circuit.registers.append(
                Register(name, column.bit, current, view(column.next), initial)
            )
    return circuit.keeping(circuit.outputs)


def can_be_expanded(source: Circuit) -> bool:
    return sum(1 << width for width in address_widths(source).values()) <= _MOST_EXPANDED_BITS


def _lowered(lowering: Lowering) -> Circuit:
    outputs = lowering.source.outputs
    lowering.lower(bit for word in outputs.values() for bit in word)
    circuit = lowering.circuit()
    circuit.outputs = {name: [*map(lowering.of, word)] for name, word in outputs.items()}
    return circuit


def address_widths(source: Circuit) -> dict[Literal, int]:
    """For each column, that of its widest read."""
    _lowered(lowering := Lowering(source))
    widths = {column.current: 0 for column in lowering.columns}
    for current, address in lowering.reads:
        widths[current] = max(widths[current], len(address))
    return widths


class _Expanded(Lowering):
    def __init__(self, source: Circuit) -> None:
        super().__init__(source)
        self.bits = {c: self.aig.word(1 << width) for c, width in address_widths(source).items()}

    def read(self, column: Register, address: Address) -> Literal:
        bits = self.bits[column.current][: 1 << len(address)]
        for select in address:
            bits = [self.aig.mux(select, *pair) for pair in zip(bits[1::2], bits[::2], strict=True)]
        return bits[0]


class _Watched(Lowering):
    def __init__(self, source: Circuit) -> None:
        super().__init__(source)
        self.free: list[Literal] = []
        self.misses: dict[int, Literal] = {}
        """By the node of each read, whether it is of another address."""
        self._address = tuple(self.aig.word(max(1, *address_widths(source).values())))
        self._started = self.aig.variable()
        self._stored = {column.current: self.aig.variable() for column in self.columns}
        self._bit_of = cache(self._bit_of_mask)

    def read(self, column: Register, address: Address) -> Literal:
        hit = self.equal(address, self._address)
        value = self.aig.mux(hit, self._word(column), self._free())
        self.misses[value >> 1] = hit ^ 1
        return value

    def registers(self) -> list[Register]:
        view = self.view(self._address, self._word)
        return [
            Register("@loaded", 0, self._started, TRUE, 0),
            *(Register("@watched", n, bit, bit, None) for n, bit in enumerate(self._address)),
            *(
                Register(c.name, c.bit, self._stored[c.current], view(c.next), c.initial)
                for c in self.columns
            ),
        ]

    def _free(self) -> Literal:
        self.free.append(self.aig.variable())
        return self.free[-1]

    def _word(self, register: Register) -> Literal:
        """Initial contents that vary by address are free, but equal contents stay equal."""
        stored, column = self._stored[register.current], register.column
        assert column
        if not column.known or (not column.ones and register.initial == 0):
            return stored
        is_listed = self.aig.and_(self._started ^ 1, self._bit_of(column.known))
        return self.aig.mux(is_listed, self._bit_of(column.ones), stored)

    def _bit_of_mask(self, mask: int) -> Literal:
        if mask.bit_count() == 1 << len(self._address) == mask.bit_length():
            return TRUE
        return self._free() if mask else FALSE


def _missed(circuit: Circuit, misses: dict[int, Literal]) -> dict[int, Literal]:
    """For each node, whether the read that it rests on was of an address that is not watched.

    A node rests on a read if it would be X, were every read X. Of two reads, either will do.
    Registers are added to carry both facts from cycle to cycle.
    """
    aig, gates = circuit.aig, list(enumerate(circuit.aig.gates))
    reached, size = set(misses), 0
    while size < len(reached):
        size = len(reached)
        for node, gate in gates:
            if gate and (gate[0] >> 1 in reached or gate[1] >> 1 in reached):
                reached.add(node)
        reached.update(r.current >> 1 for r in circuit.registers if r.next >> 1 in reached)
    carriers = [r for r in circuit.registers if r.current >> 1 in reached]
    rests = {r.current >> 1: aig.variable() for r in carriers} | dict.fromkeys(misses, TRUE)
    missed = {r.current >> 1: aig.variable() for r in carriers} | misses
    for node, gate in gates:
        if gate and node in reached and node not in misses:
            a, b = gate
            on_a, on_b = (rests.get(pin >> 1, FALSE) for pin in gate)
            rests[node] = aig.all([aig.or_(on_a, on_b), aig.or_(a, on_a), aig.or_(b, on_b)])
            either = aig.mux(on_a, missed.get(a >> 1, FALSE), missed.get(b >> 1, FALSE))
            missed[node] = aig.and_(rests[node], either)
    circuit.registers += [
        Register(
            f"@{kind} {r.name}", r.bit, flags[r.current >> 1], flags.get(r.next >> 1, FALSE), 0
        )
        for kind, flags in (("rests", rests), ("missed", missed))
        for r in carriers
    ]
    return missed
