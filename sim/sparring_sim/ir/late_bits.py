"""The gates through which a bit that crosses between clocks may arrive late.

If a register changed in the last cycle, then the registers of other clocks that read it may see
either value of each bit that changed. An input for each such register makes that choice, so a row
records it and a scenario can replay it. `simulators.wrapper` does the same in Verilog.

A bit of a FIFO's pointer may miss a second edge too. Its usual timing constraint allows a whole
period of its own clock, and a FIFO that only tests binary pointers for equality survives one torn
sample, though not two. Other bits may not, since a right handshake can rely on that.
"""

from dataclasses import replace

from sparring_sim.ir.aig import FALSE, Circuit, Literal, Register
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.wiring import Bound

CHANGED = "@changed "
"""Begins the name of the register that says which bits of a crossing register have just changed."""


def add_late_bits(whole: Circuit, gates: Circuit, interface: Interface, bound: Bound) -> None:
    """Change `whole`, whose registers are those of `gates`, embedded with these variables."""
    aig, pairs = whole.aig, list(zip(gates.registers, whole.registers, strict=True))
    choices = {
        (crossing.register, bit): choice
        for crossing in interface.crossings
        for bit, choice in enumerate(whole.inputs[crossing.port.name])
        if crossing.bits >> bit & 1
    }
    sources = [number for number, (r, _) in enumerate(pairs) if (r.name, r.bit) in choices]
    changed = dict(zip(sources, aig.word(len(sources)), strict=True))
    late = {
        old.current: aig.and_(changed[number], choices[old.name, old.bit])
        for number, (old, _) in enumerate(pairs)
        if number in changed
    }
    readers = {name for crossing in interface.crossings for name in crossing.readers}
    reading = [number for number, (old, _) in enumerate(pairs) if array_of(old.name) in readers]
    seen = bound | {variable: aig.xor(bound[variable], flip) for variable, flip in late.items()}
    taken = aig.copy(gates.aig, [gates.registers[number].next for number in reading], seen)
    for number, following in zip(reading, taken, strict=True):
        old, new = pairs[number]
        # A bit that is itself late has no edge in this cycle, and must keep its own value.
        following = aig.mux(late.get(old.current, FALSE), new.next, following)
        whole.registers[number] = replace(new, next=following)
    may_linger: dict[tuple[str, int], Literal] = {}
    for crossing in (each for each in interface.crossings if each.is_pointer):
        bits = [
            (crossing.register, n) for n in range(crossing.port.width) if crossing.bits >> n & 1
        ]
        was_late, is_late = aig.variable(), aig.any(choices[bit] for bit in bits)
        whole.registers.append(Register(f"@was {crossing.port.name}", 0, was_late, is_late, 0))
        may_linger |= dict.fromkeys(bits, was_late ^ 1)
    for number, current in changed.items():
        old = gates.registers[number]
        (before,) = aig.copy(gates.aig, [old.current if old.shown is None else old.shown], bound)
        lingers = aig.and_(late[old.current], may_linger.get((old.name, old.bit), FALSE))
        changes = aig.or_(aig.xor(before, whole.registers[number].next), lingers)
        whole.registers.append(Register(CHANGED + old.name, old.bit, current, changes, 0))


def array_of(name: str) -> str:
    """The name of a memory for one of its words, and otherwise the name itself."""
    return name.rpartition("[")[0] if name.endswith("]") else name
