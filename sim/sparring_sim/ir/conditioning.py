"""Making any sequence of rows into one that the bench could really drive.

Random search, the prover and the shrinker all choose each bit of a row freely. So the rules that
tie bits together are applied afterwards, to whatever they chose:

- At least one clock rises in every cycle.
- All the resets are asserted together, and stay so for `Interface.hold` *rounds*. A round ends once
  every clock has risen in it, as one period of the slowest clock does.
- With `again=False` there is no reset at all, since the opening one takes no row.
- A register's bits can be late only outside reset, and only while its own clock does not rise.

The rules are here twice, for rows and as gates. Rows that obey them pass unchanged, so it does no
harm to apply them again.
"""

from itertools import pairwise
from typing import NamedTuple

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Register
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import embed, with_inputs

IN_RESET = "@reset"
"""The register that is high after each cycle of a reset."""


class ResetState(NamedTuple):
    was_asserted: bool = False
    rounds_left: int = 0
    waiting: int = 0
    """The bits of the clocks that have yet to rise in this round."""


_RELEASED = ResetState()


def conditioned_row(interface: Interface, row: int, state: ResetState) -> tuple[int, ResetState]:
    """The row as it is driven, and the state to pass with the next one."""
    clocks = interface.clock_bits
    if row & clocks == clocks:
        row &= ~clocks
    if not interface.resets_again:
        row &= ~interface.reset_bit
    if not (row & interface.reset_bit or state.rounds_left):
        for late, source in interface.late_masks:
            if row & source != source or row & interface.pulse_bit:
                row &= ~late
        return row, _RELEASED
    left, waiting = state[1:] if state.was_asserted else (interface.hold, clocks)
    if not (waiting := waiting & row):
        left, waiting = max(0, left - 1), clocks
    return row & ~interface.late_bits | interface.reset_bit, ResetState(True, left, waiting)


def conditioned(interface: Interface, sequences: Sequences) -> Sequences:
    if not interface.is_conditioned:
        return sequences
    rows = rows_of(sequences.inputs)
    for start, end in pairwise(sequences.starts.tolist()):
        state = _RELEASED
        for at in range(start, end):
            rows[at], state = conditioned_row(interface, rows[at], state)
    return Sequences(interface.inputs.array(rows), sequences.starts)


def conditioned_circuit(interface: Interface, circuit: Circuit) -> Circuit:
    """The same circuit, behind gates that condition its rows."""
    if not interface.is_conditioned:
        return circuit
    whole = with_inputs(circuit.input_layout.ports)
    aig, inputs = whole.aig, dict(whole.inputs)
    none_rises = aig.all(inputs[name][0] for name in interface.ticks)
    idle = {name: aig.and_(inputs[name][0], none_rises ^ 1) for name in interface.ticks}
    inputs |= {name: [bit] for name, bit in idle.items()}
    resets = [reset.name for reset in interface.reset_ports]
    asserted = FALSE
    if resets and interface.resets_again:
        asserted = _held(whole, aig.any(inputs[name][0] for name in resets), interface.hold, idle)
    inputs |= {name: [asserted] for name in resets}
    calm = aig.or_(asserted, inputs[interface.pulse][0] if interface.pulse else FALSE) ^ 1
    for crossing in interface.crossings:
        may_be_late = aig.all([calm, *(idle[name] for name in crossing.source)])
        inputs[crossing.port.name] = [aig.and_(b, may_be_late) for b in inputs[crossing.port.name]]
    whole.outputs = {**embed(whole, circuit, inputs)}
    return whole.keeping(whole.outputs)


def _held(whole: Circuit, asked: int, hold: int, idle: dict[str, int]) -> int:
    """Add the registers of `ResetState`, and return whether the reset is asserted."""
    aig, width = whole.aig, hold.bit_length()
    was_asserted, left, risen = aig.variable(), aig.word(width), aig.word(len(idle))
    asserted = aig.any([asked, *left])
    begins = aig.and_(asked, was_asserted ^ 1)
    owed = [aig.mux(begins, hold >> place & 1, bit) for place, bit in enumerate(left)]
    seen = [aig.or_(bit, is_idle ^ 1) for bit, is_idle in zip(risen, idle.values(), strict=True)]
    borrow = round_ends = aig.and_(aig.all(seen), aig.any(owed))
    whole.registers.append(Register(IN_RESET, 0, was_asserted, asserted, FALSE))
    for place, (current, bit) in enumerate(zip(left, owed, strict=True)):
        whole.registers.append(Register("@rounds", place, current, aig.xor(bit, borrow), FALSE))
        borrow = aig.and_(borrow, bit ^ TRUE)
    goes_on = aig.and_(aig.any(owed), round_ends ^ 1)
    for place, (current, bit) in enumerate(zip(risen, seen, strict=True)):
        whole.registers.append(Register("@risen", place, current, aig.and_(goes_on, bit), FALSE))
    return asserted
