"""Circuits in binary AIGER, the format that ABC reads and writes."""

from sparring_sim.ir.aig import FALSE, Circuit, Literal, Register


def to_aiger(circuit: Circuit) -> bytes:
    """Inputs and outputs keep their order. There may be no free value, at the start or later.

    Every register starts at 0 in the file: one that starts at 1 is stored inverted.
    """
    if circuit.free or any(register.initial is None for register in circuit.registers):
        raise ValueError("free values must be made inputs first")
    inputs = circuit.input_bits
    outputs = [bit for word in circuit.outputs.values() for bit in word]
    following = [register.next ^ (register.initial or 0) for register in circuit.registers]
    new = {0: FALSE} | {bit >> 1: 2 * number for number, bit in enumerate(inputs, 1)}
    for register in circuit.registers:
        new[register.current >> 1] = 2 * len(new) + (register.initial or 0)
    variables, gates = len(new) - 1, bytearray()

    def renamed(literal: Literal) -> Literal:
        return new[literal >> 1] ^ literal & 1

    for node in circuit.aig.cone([*following, *outputs]):
        if gate := circuit.aig.gates[node]:
            if type(gate) is not tuple:
                raise ValueError("memories must be lowered first")
            low, high = sorted(map(renamed, gate))
            new[node] = 2 * len(new)
            for difference in (new[node] - high, high - low):
                while difference > 0x7F:
                    gates.append(difference & 0x7F | 0x80)
                    difference >>= 7
                gates.append(difference)
    counts = (len(new) - 1, len(inputs), len(following), len(outputs), len(new) - 1 - variables)
    lines = [f"aig {' '.join(map(str, counts))}", *map(str, map(renamed, following + outputs))]
    return "".join(f"{line}\n" for line in lines).encode() + gates


def from_aiger(data: bytes) -> Circuit:
    """With one word of inputs, "in", and one of outputs, "out". Raises ValueError if malformed."""
    header, _, rest = data.partition(b"\n")
    tag, *counts = header.split()
    _, inputs, registers, outputs, gates, *extended = map(int, counts)
    if tag != b"aig" or any(extended[1:]):
        raise ValueError("not binary AIGER with plain outputs")
    outputs += sum(extended[:1])  # "bad states", which are outputs by another name
    *lines, body = rest.split(b"\n", registers + outputs)
    if len(lines) != registers + outputs:
        raise ValueError("the AIGER file is cut short")
    circuit = Circuit()
    nodes = [FALSE, *circuit.aig.word(inputs + registers)]

    def renamed(literal: int) -> Literal:
        if not 0 <= literal >> 1 < len(nodes):
            raise ValueError("the AIGER file uses a node that it lacks")
        return nodes[literal >> 1] ^ literal & 1

    stream = iter(body)

    def difference() -> int:
        number = 0
        for place, byte in enumerate(stream):
            number |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return number
        raise ValueError("the AIGER file is cut short")

    for _ in range(gates):
        high = 2 * len(nodes) - difference()
        nodes.append(circuit.aig.and_(renamed(high), renamed(high - difference())))
    circuit.inputs["in"] = nodes[1 : 1 + inputs]
    for bit, line in enumerate(lines[:registers]):
        following, initial, *_ = *map(int, line.split()), 0
        start = initial if initial <= 1 else None
        current = nodes[1 + inputs + bit]
        circuit.registers.append(Register("state", bit, current, renamed(following), start))
    circuit.outputs["out"] = [renamed(int(line)) for line in lines[registers:]]
    return circuit
