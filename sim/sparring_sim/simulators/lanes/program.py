"""A circuit as the engine runs it: three-input gates over numbered slots."""

import ctypes
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from sparring_sim.ir.aig import Circuit, Literal, Register, Word
from sparring_sim.ir.memories import Lowering, banks_of
from sparring_sim.simulators.lanes.arrays import Arrays
from sparring_sim.simulators.lanes.codegen import straight_line
from sparring_sim.simulators.lanes.minimising import minimised
from sparring_sim.simulators.lanes.native import address, compiled, engine, members
from sparring_sim.support.errors import unknown

_PLANE_BYTES = 64
_GATES_BETWEEN_SIGNALS = 10_000_000
_GATES_AN_ACCESS = 5_000


class _Program(ctypes.Structure):
    __slots__ = ()  # A misspelt field is then an error, and not a new attribute.
    _fields_ = members(
        "inputs free registers slots gate_count root_count"
        " loaded memory_roots bank_count read_count access_count",
        "gates tables roots initial compiled banks accesses",
    )


class GateProgram:
    """Computes the next value of each of `registers`, which are flip-flops, then `roots`."""

    def __init__(
        self, circuit: Circuit, registers: Sequence[Register], roots: Sequence[Literal]
    ) -> None:
        self._given = circuit, registers, roots
        inputs = circuit.input_bits
        listed = [*inputs, *circuit.free, *(r.current for r in registers)]
        aig, roots, banks = circuit.aig, [*(r.next for r in registers), *roots], []
        if circuit.has_memories:
            (lowering := Lowering(circuit)).lower(roots)
            aig, banks = lowering.aig, banks_of(lowering)
            listed, roots = [*map(lowering.of, listed)], [*map(lowering.of, roots)]
        self._arrays = arrays = Arrays(aig, banks, len(roots), 1 + len(listed))
        variables, size = np.array(listed + arrays.variables, np.int32), len(aig.gates)
        pairs = chain.from_iterable([gate or (0, 0) for gate in aig.gates])
        fanins = np.fromiter(pairs, np.int32, 2 * size)
        self._roots = np.array([*roots, *arrays.roots], np.uint32)
        self._gates = np.empty((size + len(self._roots), 4), np.uint32)
        self._tables = np.empty(len(self._gates), np.uint8)
        self._initial = np.array(
            [-1 if r.initial is None else r.initial for r in registers], np.int8
        )
        if max(self._roots.max(initial=0), variables.max(initial=0)) >= 2 * size:
            raise ValueError("the circuit uses a literal that is not in its graph")
        self._fields = _Program(
            inputs=len(inputs),
            free=len(circuit.free),
            registers=len(registers),
            root_count=len(self._roots),
            gates=address(self._gates),
            tables=address(self._tables),
            roots=address(self._roots),
            initial=address(self._initial),
            loaded=len(arrays.variables),
            bank_count=len(banks),
            read_count=arrays.read_count,
            access_count=len(arrays.accesses),
            banks=ctypes.addressof(arrays.banks),
            accesses=address(arrays.accesses),
        )
        self.pointer = ctypes.addressof(self._fields)
        if stray := engine().map_circuit(self.pointer, address(fanins), size, address(variables)):
            raise ValueError(f"variable {stray} is not an input, a register or free")
        self._fields.root_count, self._fields.memory_roots = len(roots), len(arrays.roots)

    @property
    def is_compiled(self) -> bool:
        return bool(self._fields.compiled)

    def compile(self) -> None:
        """From now on the gates run as machine code, with the same results."""
        if self.is_compiled:
            return
        small = self._minimised()
        source = straight_line(
            (small._gates[: small.gates] // _PLANE_BYTES).tolist(),
            small._tables[: small.gates].tolist(),
            (small._roots >> 1).tolist(),
            small._fields.slots,
            range(self._fields.registers, self._fields.root_count),
        )
        evaluate = compiled(source.text).evaluate
        self._roots[:], self._fields.slots = small._roots, source.slots
        self._fields.compiled = ctypes.cast(evaluate, ctypes.c_void_p)

    def _minimised(self) -> "GateProgram":
        """The same function of the same slots. A circuit with memories is left as it is."""
        circuit, registers, roots = self._given
        if circuit.has_memories:
            return self
        inputs = [*circuit.input_bits, *circuit.free]
        registers = [replace(register, initial=0) for register in registers]
        small = minimised(Circuit(circuit.aig, {"in": inputs}, [], registers, {"out": roots}))
        return GateProgram(small, small.registers, small.outputs["out"])

    @property
    def gates(self) -> int:
        return int(self._fields.gate_count)

    @property
    def accesses(self) -> int:
        """The reads and updates of memories in each cycle."""
        return len(self._arrays.accesses)

    @property
    def steps_between_signals(self) -> int:
        """So many take a small part of a second, after which Python can hear Ctrl-C."""
        work = 1000 + self.gates + 10 * (self._fields.slots + self._fields.root_count)
        work += _GATES_AN_ACCESS * self.accesses
        return int(max(1, _GATES_BETWEEN_SIGNALS // work))


def output_word(circuit: Circuit, name: str) -> Word:
    if name not in circuit.outputs:
        raise unknown("output", name, circuit.outputs)
    return circuit.outputs[name]


def output_bit(circuit: Circuit, name: str) -> Literal:
    word = output_word(circuit, name)
    if len(word) != 1:
        raise ValueError(f"output '{name}' must have 1 bit, and has {len(word)}")
    return word[0]
