"""The gates through which a bit that crosses between clocks may arrive late.

If a register changed in the last cycle, then the registers of other clocks that read it may see
either value of each bit that changed. An input for each such register makes that choice, so a row
records it and a scenario can replay it. `simulators.wrapper` does the same in Verilog.
"""

from dataclasses import replace

from sparring_sim.ir.aig import FALSE, Circuit, Register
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
    for number, current in changed.items():
        old = gates.registers[number]
        (before,) = aig.copy(gates.aig, [old.current if old.shown is None else old.shown], bound)
        changes = aig.xor(before, whole.registers[number].next)
        whole.registers.append(Register(CHANGED + old.name, old.bit, current, changes, 0))


def array_of(name: str) -> str:
    """The name of a memory for one of its words, and otherwise the name itself."""
    return name.rpartition("[")[0] if name.endswith("]") else name
