"""Flip-flops and latches of any kind, and the circuit that does one cycle of them in a step.

A cycle has three phases: the inputs change while the clocks are low, the clocks rise, and the
clocks fall. Each phase is simulated symbolically, in the way of an event-driven simulator. In one
*delta cycle*, every flip-flop whose trigger has just risen takes its data, and every open latch
takes its own. That may raise more triggers, as it does behind a clock divider, so delta cycles
repeat until no literal changes. For a design with plain flip-flops on one clock, all this comes to
one copy of its logic.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sparring_sim.frontend.elaboration.operators import MOST_GATES, too_large
from sparring_sim.frontend.elaboration.rtlil import Refusal
from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Column, Literal, Register
from sparring_sim.ir.assertions import ASSERTION, FAILS, is_failure
from sparring_sim.ir.miter import AFTER, FLOATS
from sparring_sim.ir.wiring import Bound, copy_words

_MOST_DELTA_CYCLES = 80


class Write(NamedTuple):
    """A way in which a bit of state takes `data`."""

    trigger: int | None
    """The index of the trigger on whose rising edge it happens. With None it acts at any time."""
    enable: Literal
    data: Literal


@dataclass(frozen=True)
class Element:
    """A bit of a flip-flop, a latch or a memory."""

    name: str
    bit: int
    current: Literal
    """The variable through which the logic reads it."""
    initial: int | None
    writes: tuple[Write, ...]
    """The last one has priority."""
    line: int | None = None
    column: Column | None = None
    """Set if it stands for this bit of every word of a memory."""


@dataclass
class Netlist:
    logic: Circuit = field(default_factory=Circuit)
    """It has no registers, and the clocks are among its inputs."""
    elements: list[Element] = field(default_factory=list)
    triggers: list[Literal] = field(default_factory=list)
    checks: list[tuple[str, Write]] = field(default_factory=list)
    """The reason for each failure that a clocked block checks, and when it happens."""
    addressed: set[str] = field(default_factory=set)
    """The arrays that are read at an address that varies. Any other is a row of registers."""

    def mapped(self, logic: Circuit, new: Callable[[Literal], Literal]) -> "Netlist":
        """The same elements around other logic, which has the literal `new(x)` for each x."""

        def moved(write: Write) -> Write:
            return Write(write.trigger, new(write.enable), new(write.data))

        elements = [
            replace(each, current=new(each.current), writes=tuple(map(moved, each.writes)))
            for each in self.elements
        ]
        checks = [(reason, moved(write)) for reason, write in self.checks]
        return Netlist(logic, elements, list(map(new, self.triggers)), checks)


def one_cycle(netlist: Netlist, clocks: Sequence[str]) -> Circuit:
    """The circuit whose step is a cycle. Its first registers are the elements, in order.

    A lone clock rises in every step, and is no input. Each of several clocks stays an input, which
    says whether that clock rises in this step. The outputs are those seen just before the rise.
    Where the falling edge makes a difference, AFTER + name is an output just after the rise.
    """
    logic, run = netlist.logic, _Simulation(netlist)
    circuit, aig = run.circuit, run.circuit.aig
    inputs = {name: aig.word(len(word)) for name, word in logic.inputs.items()}
    circuit.inputs = {n: word for n, word in inputs.items() if len(clocks) > 1 or n not in clocks}
    for name, word in logic.inputs.items():
        run.values.update(zip(word, inputs[name], strict=True))
    circuit.free = aig.word(len(logic.free))
    run.values.update(zip(logic.free, circuit.free, strict=True))
    low = {logic.inputs[name][0]: FALSE for name in clocks}
    high = {logic.inputs[n][0]: inputs[n][0] if len(clocks) > 1 else TRUE for n in clocks}

    # The level that any other trigger had before this step has to be remembered.
    inner = [n for n, trigger in enumerate(netlist.triggers) if trigger & ~1 not in low]
    run.levels = [trigger & 1 for trigger in netlist.triggers]
    for number in inner:
        run.levels[number] = aig.variable()

    def state() -> list[Literal]:
        return [run.values[each.current] for each in netlist.elements] + [
            run.levels[n] for n in inner
        ]

    start = state()
    run.settle(low)
    shown, outputs = state(), copy_words(aig, logic.aig, logic.outputs, run.values)
    run.settle(high)
    risen, values = state(), dict(run.values)
    run.settle(low)
    ports = {name: word for name, word in logic.outputs.items() if name[0] != "@" or FLOATS in name}
    read = logic.aig.cone(bit for word in ports.values() for bit in word)
    if state() != risen or any(2 * node in low for node in read):
        outputs |= {
            AFTER + n: word for n, word in copy_words(aig, logic.aig, ports, values).items()
        }
    for reason, literal in run.failures.items():
        outputs[FAILS + reason] = [aig.or_(literal, outputs.get(FAILS + reason, [FALSE])[0])]
    outputs[ASSERTION] = [aig.any(word[0] for n, word in outputs.items() if is_failure(n))]
    circuit.outputs = {**outputs}
    pins = {bit >> 1 for bit in logic.input_bits}

    def starts_high(trigger: Literal) -> bool:
        """So that it has no edge at power-on. Only one that data or a reset makes may have one."""
        sources = pins.intersection(logic.aig.cone([trigger]))
        return not sources or any(2 * node in low for node in sources)

    names = [(each.name, each.bit, each.initial) for each in netlist.elements]
    names += (("@trigger", n, int(starts_high(netlist.triggers[n]))) for n in inner)
    circuit.registers = [
        Register(name, bit, current, following, initial, None if early == current else early)
        for (name, bit, initial), current, early, following in zip(
            names, start, shown, state(), strict=True
        )
    ]
    for number, element in enumerate(netlist.elements):
        if element.column:
            circuit.registers[number] = replace(
                circuit.registers[number], shown=None, column=element.column
            )
    return circuit


class _Simulation:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self.circuit = Circuit()
        self.values: Bound = {
            each.current: self.circuit.aig.variable() for each in netlist.elements
        }
        """For each variable of the netlist, its present value."""
        self.levels: list[Literal] = []
        """For each trigger, its value in the last delta cycle."""
        self.failures: dict[str, Literal] = {}
        self._applied: dict[Write, tuple[Literal, Literal]] = {}
        self._latching = list(
            dict.fromkeys(w for each in netlist.elements for w in each.writes if w.trigger is None)
        )

    def settle(self, clocks: Bound) -> None:
        self.values |= clocks
        for _ in range(_MOST_DELTA_CYCLES):
            if not (changed := self._delta_cycle()):
                return
            if self.circuit.size > 2 * MOST_GATES:
                raise too_large()
        assert changed
        reason = f"{changed.name} feeds back into its own latch, clock or asynchronous reset"
        raise Refusal(reason, changed.line)

    def _now(self, literals: Sequence[Literal]) -> dict[Literal, Literal]:
        copies = self.circuit.aig.copy(self._netlist.logic.aig, literals, self.values)
        return dict(zip(literals, copies, strict=True))

    def _delta_cycle(self) -> Element | None:
        """Returns an element that has changed, if any has."""
        netlist, aig = self._netlist, self.circuit.aig
        now = self._now([*netlist.triggers, *(write.enable for write in self._latching)])
        levels = [now[trigger] for trigger in netlist.triggers]
        edges = [aig.and_(new, old ^ 1) for new, old in zip(levels, self.levels, strict=True)]
        self.levels = levels

        def is_active(write: Write) -> bool:
            return (now[write.enable] if write.trigger is None else edges[write.trigger]) != FALSE

        writes = [write for each in netlist.elements for write in each.writes if is_active(write)]
        checks = [(reason, write) for reason, write in netlist.checks if is_active(write)]
        now |= self._now(
            [x for w in (*writes, *(w for _, w in checks)) for x in (w.enable, w.data)]
        )

        def acts(write: Write) -> Literal:
            edge = TRUE if write.trigger is None else edges[write.trigger]
            return aig.and_(edge, now[write.enable])

        for reason, write in checks:
            self.failures[reason] = aig.or_(self.failures.get(reason, FALSE), acts(write))
        # An open latch or an asserted reset that has acted once need not act again.
        applied = {w: (now[w.enable], now[w.data]) for w in writes if w.trigger is None}
        due = {w for w in writes if w.trigger is not None or self._applied.get(w) != applied[w]}
        self._applied, changed = applied, None
        for element in netlist.elements if due else ():
            if not due.isdisjoint(element.writes):
                value = before = self.values[element.current]
                for write in filter(is_active, element.writes):
                    value = aig.mux(acts(write), now[write.data], value)
                self.values[element.current] = value
                changed = element if value != before else changed
        return changed
