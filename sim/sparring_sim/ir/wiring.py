"""Putting circuits inside circuits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product

from sparring_sim.ir.aig import (
    FALSE,
    TRUE,
    AddressBit,
    Aig,
    At,
    Circuit,
    Literal,
    Load,
    MemoryNode,
    Register,
    Word,
)
from sparring_sim.ir.memories import FirstCycle
from sparring_sim.ir.ports import Port

Bound = dict[Literal, Literal]
"""For each variable of one circuit, a literal of another."""


def with_inputs(ports: Sequence[Port]) -> Circuit:
    circuit = Circuit()
    circuit.inputs = {port.name: circuit.aig.word(port.width) for port in ports}
    return circuit


def fresh_state(into: Circuit, part: Circuit) -> Bound:
    """New variables for the registers and free values of `part`."""
    free = {variable: into.aig.variable() for variable in part.free}
    into.free += free.values()
    return free | {register.current: into.aig.variable() for register in part.registers}


def connected(part: Circuit, inputs: Mapping[str, Word]) -> Bound:
    return {
        variable: literal
        for name, word in part.inputs.items()
        for variable, literal in zip(word, inputs[name], strict=True)
    }


def copy_words(
    into: Aig, source: Aig, words: Mapping[str, Word], bound: Bound
) -> dict[str, list[Literal]]:
    copies = iter(into.copy(source, [bit for word in words.values() for bit in word], bound))
    return {name: [next(copies) for _ in word] for name, word in words.items()}


def embed(
    into: Circuit,
    part: Circuit,
    inputs: Mapping[str, Word],
    prefix: str = "",
    state: Bound | None = None,
    seen: Bound | None = None,
) -> dict[str, list[Literal]]:
    """Add `part` and give its outputs. Its logic reads `seen` in place of those registers."""
    state = fresh_state(into, part) if state is None else state
    bound = state | (seen or {}) | connected(part, inputs)
    words = {**part.outputs, "@next": [register.next for register in part.registers]}
    outputs = copy_words(into.aig, part.aig, words, bound)
    into.registers += [
        Register(
            prefix + old.name, old.bit, state[old.current], following, old.initial, None, old.column
        )
        for old, following in zip(part.registers, outputs.pop("@next"), strict=True)
    ]
    return outputs


def with_unknowns(part: Circuit) -> Circuit:
    """`part` with no free value, and an output "@known:NAME" of the bits that none can reach."""
    tainted = _tainted_registers(part)
    whole = with_inputs(part.input_layout.ports)
    aig = whole.aig
    # Each literal has two rails: surely 1, and possibly 1.
    rails = {0: (FALSE, FALSE)} | {variable >> 1: (FALSE, TRUE) for variable in part.free}
    rails |= {old >> 1: (new, new) for old, new in connected(part, whole.inputs).items()}
    stored = {r: aig.word(2 if r in tainted else 1) for r in part.registers}
    for register, bits in stored.items():
        # No state, even an unreachable one, may be surely 1 and not possibly 1, or induction fails.
        rails[register.current >> 1] = (bits[0], bits[-1] if register.column else aig.any(bits))

    def of(literal: Literal) -> tuple[Literal, Literal]:
        surely, possibly = rails[literal >> 1]
        return (possibly ^ 1, surely ^ 1) if literal & 1 else (surely, possibly)

    for node, gate in enumerate(part.aig.gates):
        if gate and gate[0] >> 1 in rails and gate[1] >> 1 in rails:
            a, b = of(gate[0]), of(gate[1])
            if isinstance(gate, MemoryNode):
                rails[node] = _memory_rails(aig, gate, a, b)
            else:
                rails[node] = (aig.and_(a[0], b[0]), aig.and_(a[1], b[1]))
                for select, one, other in _as_multiplexer(part.aig, gate):
                    if len(set(of(select))) > 1:  # A choice between equal values is known.
                        both = aig.and_(of(one)[0], of(other)[0])
                        rails[node] = (rails[node][0], aig.and_(rails[node][1], both ^ 1))
    for register, bits in stored.items():
        for rail, current in enumerate(bits):
            whole.registers.append(
                Register(
                    register.name + "?" * rail,
                    register.bit,
                    current,
                    of(register.next)[rail],
                    rail if register.initial is None else register.initial,
                    column=register.column,
                )
            )
    for name, word in part.outputs.items():
        whole.outputs[name] = [of(bit)[0] for bit in word]
        whole.outputs[f"@known:{name}"] = [aig.or_(of(bit)[0], of(bit)[1] ^ 1) for bit in word]
    return whole


def _as_multiplexer(aig: Aig, gate: tuple[Literal, Literal]) -> Iterator[tuple[Literal, ...]]:
    """The select and the two choices, if the gate is an inverted multiplexer."""
    first, second = (aig.gates[each >> 1] if each & 1 else None for each in gate)
    if type(first) is tuple and type(second) is tuple:
        for (select, one), (inverse, other) in product(permutations(first), permutations(second)):
            if select == inverse ^ 1:
                yield select, one, other


def _memory_rails(aig: Aig, gate: MemoryNode, a: Word, b: Word) -> tuple[Literal, Literal]:
    """An address has other rails: its value, and whether any bit of it is unknown."""
    address, is_unknown = b
    if type(gate) is AddressBit:
        is_unknown = aig.or_(is_unknown, aig.and_(a[0] ^ 1, a[1]))
        return aig.memory_node(AddressBit, a[0], address), is_unknown
    if type(gate) is At:
        surely = possibly = aig.memory_node(At, address, address)
    else:
        surely, possibly = (aig.memory_node(Load, rail, address) for rail in a)
        possibly = aig.or_(surely, possibly)
    return aig.and_(surely, is_unknown ^ 1), aig.or_(possibly, is_unknown)


def _tainted_registers(part: Circuit) -> set[Register]:
    tainted = {register for register in part.registers if register.initial is None}
    while True:
        reached = {variable >> 1 for variable in (*part.free, *(r.current for r in tainted))}
        for node, gate in enumerate(part.aig.gates):
            if gate and (gate[0] >> 1 in reached or gate[1] >> 1 in reached):
                reached.add(node)
        if not (more := {r for r in part.registers if r.next >> 1 in reached} - tainted):
            return tainted
        tainted |= more


def after_cycles(part: Circuit, inputs: Mapping[str, int], cycles: int) -> Circuit:
    for _ in range(cycles):
        before, part = part, after_one_cycle(part, inputs)
        if part.registers == before.registers:
            break
    return part


def after_one_cycle(part: Circuit, inputs: Mapping[str, int]) -> Circuit:
    """`part`, starting where a cycle of these inputs leaves it. What stays uncertain is free."""
    levels = {n: [inputs.get(n, 0) >> b & 1 for b in range(len(w))] for n, w in part.inputs.items()}
    known = {r.current: r.initial for r in part.flip_flops if r.initial is not None}
    (cycle := FirstCycle(part)).lower((), connected(part, levels) | known)
    return replace(part, registers=[*map(cycle.after, part.registers)])
