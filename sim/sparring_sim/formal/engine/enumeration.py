"""Enumerating the states of a circuit that moves data about, such as a serial receiver.

An abstract state says of each register that it is 0, or 1, or equal to an earlier register, or none
of these. Narrow inputs are tried in every combination. Data is not enumerated: each class of equal
registers, and each bit of a wide input, is a random 32-bit signature, and the signatures that come
out of the gates give the next abstract state. So counters are followed exactly, which `pdr` is slow
to do, and stale data costs nothing, unlike in a decision diagram.

Signatures can miss a rare value, so the set of states is only a guess at an invariant. The proof is
one step of induction on it, by SAT.
"""

import time
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.induction import is_inductive
from sparring_sim.formal.engine.lemmas import selected
from sparring_sim.formal.engine.problem import FREE, GOALS, INITIAL
from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal

_MOST_GATES = 4000
_MOST_REGISTERS = 250
_MOST_STATES = 150_000
_MOST_CASE_BITS = 8
_WIDEST_CONTROL = 3
_CHOICES = 2
"""Of the free inputs, the first few are a scoreboard's choices, and the rest are X."""
_MOST_SETTINGS, _SMALL_VALUES = 3, 16
_ROWS = 2048
_TURN_SECONDS = 0.1
_ONES = ~np.uint32(0)


def holds_by_enumeration(circuit: Circuit) -> Waiting[bool]:
    """Whether this proves that no goal is ever high."""
    circuit = circuit.keeping([GOALS])
    if circuit.size > _MOST_GATES or not 0 < len(circuit.registers) <= _MOST_REGISTERS:
        return False
    used, cases = circuit.influence(circuit.outputs[GOALS]), []
    for name, word in circuit.inputs.items():
        bits = [bit for bit in word if bit >> 1 in used]
        is_control = name != INITIAL and len(word) <= _WIDEST_CONTROL
        cases += bits[:_CHOICES] if name == FREE else bits * is_control
    if len(cases) > _MOST_CASE_BITS:
        return False
    wide = [word for word in circuit.inputs.values() if len(word) > _WIDEST_CONTROL]
    settings = [word for word in wide if word[0] >> 1 in used and word[0] not in cases]
    for setting in [(), *settings[:_MOST_SETTINGS]]:
        if (states := (yield from _reached(circuit, cases, setting))) is not None:
            goals = [*circuit.outputs[GOALS], _is_among(circuit, states) ^ 1] if states else []
            return bool(goals) and (
                yield from is_inductive(replace(circuit, outputs={GOALS: goals}))
            )
    return False


def _reached(
    circuit: Circuit, cases: Sequence[Literal], setting: Sequence[Literal]
) -> Waiting[set[bytes] | None]:
    """The abstract states. There are none if they are too many, and None if a goal may be high.

    `setting` is a wide input that is taken to be stored once, as a drawn constant is. It gets each
    small value in turn, for as long as the states do not depend on it.
    """
    # A state has a byte for each register: its level, or 2 plus the number of its class's first.
    unset = {bytes(register.initial or 0 for register in circuit.registers)}
    seen, waiting, began = set(unset), deque[bytes](() if setting else unset), time.monotonic()
    while setting and unset:
        outcomes = []
        for value in range(_SMALL_VALUES):
            levels = {bit: value >> at & 1 for at, bit in enumerate(setting)}
            following = _successors(circuit, cases, sorted(unset), levels)
            if following is None or len(unset) << len(cases) > _ROWS or len(seen) > _ROWS:
                return None
            outcomes.append(following - seen)
        unset, found = set.intersection(*outcomes), set().union(*outcomes)
        waiting += found - unset
        seen |= found
    while waiting and len(seen) <= _MOST_STATES:
        batch = [waiting.popleft() for _ in range(min(len(waiting), _ROWS >> len(cases)))]
        if (following := _successors(circuit, cases, batch, {})) is None:
            return None
        waiting += following - seen
        seen |= following
        if time.monotonic() > began + _TURN_SECONDS:
            yield None
            began = time.monotonic()
    return set() if waiting else seen


def _successors(
    circuit: Circuit, cases: Sequence[Literal], states: Sequence[bytes], levels: dict[Literal, int]
) -> set[bytes] | None:
    """None if a goal may be high in one of these states."""
    registers, inputs = circuit.registers, circuit.input_bits
    signatures = np.random.default_rng(0).integers(2**32, size=256 + len(inputs), dtype=np.uint32)
    signatures[:2] = 0, _ONES
    labels = np.frombuffer(b"".join(states), np.uint8).reshape(len(states), -1)
    stored = signatures[labels.T].repeat(1 << len(cases), axis=1)
    numbers = np.arange(stored.shape[1])
    values = {FALSE: signatures[0]} | {bit: signatures[256 + n] for n, bit in enumerate(inputs)}
    values |= {bit: signatures[level] for bit, level in levels.items()}
    values |= {bit: signatures[numbers >> at & 1] for at, bit in enumerate(cases)}
    values |= {r.current: word for r, word in zip(registers, stored, strict=True)}

    def value(literal: Literal) -> NDArray[np.uint32]:
        if literal not in values:
            values[literal] = ~values[literal ^ 1]
        word: NDArray[np.uint32] = values[literal]
        return word

    for node, gate in enumerate(circuit.aig.gates):
        if gate:
            values[2 * node] = value(gate[0]) & value(gate[1])
    if any(value(goal).any() for goal in circuit.outputs[GOALS]):
        return None
    words = np.stack([np.broadcast_to(value(r.next), numbers.shape) for r in registers])
    labels = (words == _ONES).astype(np.uint8)
    varies = (words != 0) & (words != _ONES)
    data = np.flatnonzero(varies.any(axis=1))
    words, varies, classes = words[data], varies[data], labels[data]
    for at in reversed(range(len(data))):
        classes[at:][varies[at] & (words[at:] == words[at])] = 2 + data[at]
    labels[data] = classes
    rows, size = labels.T.tobytes(), len(registers)
    return {rows[start : start + size] for start in range(0, len(rows), size)}


def _is_among(circuit: Circuit, states: Collection[bytes]) -> Literal:
    """A decision diagram over the control's registers, with the data's equalities as leaves."""
    aig, registers = circuit.aig, circuit.registers
    table = np.frombuffer(b"".join(states), np.uint8).reshape(len(states), -1)
    counts = (table.min(axis=0) == 0) & (table.max(axis=0) == 1)
    # Bits of one weight stand side by side, which keeps the diagram of a sum small.
    control = sorted(np.flatnonzero(counts).tolist(), key=lambda n: (registers[n].bit, n))
    data = np.flatnonzero(~counts).tolist()
    meanings = [FALSE, TRUE, *(register.current for register in registers)]
    patterns, kinds = np.unique(table[:, data], axis=0, return_inverse=True)
    equalities = [
        aig.all(aig.xor(meanings[2 + n], meanings[k]) ^ 1 for n, k in zip(data, row, strict=True))
        for row in patterns.tolist()
    ]
    leaves: dict[int, Literal] = {}
    keys = np.packbits(table[:, control], axis=1, bitorder="little")
    for key, kind in sorted(zip(map(bytes, keys), kinds.ravel().tolist(), strict=True)):
        number = int.from_bytes(key, "little")
        leaves[number] = aig.or_(leaves.get(number, FALSE), equalities[kind])
    return selected(aig, [registers[n].current for n in control], leaves)
