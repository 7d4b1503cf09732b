"""Reference RTL as a model of transactions, which an agent runs at the reference's own pace.

The reference's gates become a pure function from its state and inputs to its next state and
outputs. CPython evaluates that on lanes, and the tracer copies the gates, so a model that calls it
N times is the reference unrolled over N cycles. A transaction is offered with every outlet ready,
and the reference then runs until it comes to rest. A few trial runs tell how many cycles to unroll.
A transaction that needs more makes the circuit fail, so a wrong guess can cost only the proof.

What the reference keeps through a reset, such as a RAM, the model keeps too. If the reset comes
while the design may be in the middle of a transaction, that state becomes X.
"""

import random
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from sparring_sim.agents.outputs import Outputs, fields_of
from sparring_sim.ir.abstraction import can_be_expanded, expanded
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.aiger import from_aiger, to_aiger
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.wiring import after_cycles, embed, with_inputs, with_unknowns
from sparring_sim.simulators.lanes.player import Player
from sparring_sim.support.errors import InputError, ModelFault
from sparring_sim.tracer.arithmetic import from_word
from sparring_sim.tracer.models import models
from sparring_sim.tracer.values import as_number

_MOST_UNROLLED_BYTES = 300_000
"""Of AIGER, which takes about three for a gate."""
_TRIALS = 150
_FLUSHING_CYCLES = 8
"""A register that a reset clears within so many more cycles holds nothing through it."""
_SETTLING_CYCLES = 20
"""The least that a design is given to finish a transaction, once its ports are quiet."""
_RESET, _INTERRUPTS = Port("@reset"), Port("@interrupts")
_PLAYERS = ExitStack()


@cache
def _evaluator(aiger: bytes) -> Callable[[int, int, bool], int]:
    return _PLAYERS.enter_context(Player(from_aiger(aiger), ["out"]).stepping())


@lru_cache(maxsize=1024)
def _evaluate(aiger: bytes, inputs: int) -> int:
    """The outputs of a circuit with no registers. The tracer sees it as a built-in function."""
    return _evaluator(aiger)(inputs, 0, False)


@models(_evaluate)
def _evaluate_as_gates(m: Any, aiger: bytes, inputs: Any, /) -> Any:
    logic = from_aiger(aiger)
    bound = zip(logic.inputs["in"], as_number(inputs).word(len(logic.inputs["in"])), strict=True)
    return from_word(m.aig.copy(logic.aig, logic.outputs["out"], dict(bound))).plain()


class Reference:
    """What a `Stream` or a `Bus` is given in place of `Verilog(...)`."""

    def __init__(self, name: str, gates: Circuit, interface: Interface) -> None:
        self.__qualname__, self.gates = name, gates
        self.inputs, self.outputs = interface.inputs, interface.outputs
        self._interface = interface
        self._shares: list[tuple[set[str], set[str]]] = []

    def share(self, pins: Collection[str], handshakes: Collection[str]) -> "Machine":
        """A copy for the agent of these ports. It needs no gate that they do not depend on."""
        outputs = Layout(tuple(port for port in self.outputs if port.name in pins))
        gates = self.gates.keeping(outputs.offsets)
        if gates.has_memories and not can_be_expanded(gates):
            name = next(register.name for register in gates.registers if register.column)
            raise InputError(
                f"in {self.__qualname__}, the memory {name} is too large to compare by "
                "transaction. Compare the designs cycle by cycle, or write a model"
            )
        gates = expanded(gates) if gates.has_memories else gates
        cone = gates.influence(bit for word in gates.outputs.values() for bit in word)
        heeded = {n for n, word in gates.inputs.items() if any(bit >> 1 in cone for bit in word)}
        for their_pins, they_heed in self._shares:
            for name in sorted(their_pins & heeded | they_heed & {*pins}):
                raise InputError(
                    f"in {self.__qualname__}, one bus or stream depends on {name}, which belongs "
                    "to another, so its results depend on their timing. Compare the designs cycle "
                    "by cycle, or write a model"
                )
        self._shares.append(({*pins}, heeded))
        others = [n for n in self.inputs.offsets if n in heeded and n not in pins]
        gates = with_unknowns(_resettable(gates, self._interface, handshakes) or gates)
        return Machine(self.__qualname__, gates, outputs, others, self._interface.reset_bit)


def _resettable(
    gates: Circuit, interface: Interface, handshakes: Collection[str]
) -> Circuit | None:
    """A copy that can be stepped through a reset, or None if a reset leaves no state behind.

    Its input _RESET restores the registers that a reset clears, and _INTERRUPTS makes the rest X.
    A known value that a handshake depends on never becomes X, since the reference could not run.
    """
    if not (interface.reset and interface.resets_again):
        return None
    unknown = replace(gates, registers=[replace(each, initial=None) for each in gates.registers])
    levels = interface.inputs.unpack(interface.reset_bit)
    cleared = after_cycles(unknown, levels, interface.hold + _FLUSHING_CYCLES).registers
    if all(each.initial is not None for each in cleared):
        return None
    whole = with_inputs([*interface.inputs, _RESET, _INTERRUPTS])
    whole.outputs = {**embed(whole, gates, whole.inputs)}
    aig, (reset,), (interrupts,) = whole.aig, *(whole.inputs[p.name] for p in (_RESET, _INTERRUPTS))
    control = whole.influence(bit for name in handshakes for bit in whole.outputs.get(name, ()))
    whole.free.append(x := aig.variable())
    for number, (register, after) in enumerate(zip(whole.registers, cleared, strict=True)):
        following = register.next
        if after.initial is not None:
            following = aig.mux(
                reset, x if register.initial is None else register.initial, following
            )
        elif register.initial is None or register.current >> 1 not in control:
            following = aig.mux(interrupts, x, following)
        whole.registers[number] = replace(register, next=following)
    return whole


class Machine:
    """The reference as a function. A row is its inputs, or its outputs, packed into an int."""

    def __init__(
        self, name: str, gates: Circuit, outputs: Layout, others: list[str], reset_row: int
    ) -> None:
        inputs, self._reset_row = gates.input_layout, reset_row
        self.keeps_state = _RESET.name in inputs
        self.name, self.others, self.fields = name, others, fields_of(outputs)
        self.places = {port.name: (inputs.offsets[port.name], port.mask) for port in inputs}
        gates = gates.keeping(gates.outputs)
        registers = gates.registers
        self.initial = sum((register.initial or 0) << at for at, register in enumerate(registers))
        self.cones = {}
        """For each output, a mask of the state's bits that bear on it."""
        for port in outputs:
            cone = gates.influence(gates.outputs[port.name])
            bits = (1 << at for at, each in enumerate(registers) if each.current >> 1 in cone)
            self.cones[port.name] = sum(bits)
        self._state_bits, self._output_bits = len(registers), outputs.width
        words = [gates.outputs[kind + port.name] for kind in ("", "@known:") for port in outputs]
        logic = Circuit(gates.aig, {"in": [*(r.current for r in registers), *gates.input_bits]})
        logic.outputs["out"] = [*(r.next for r in registers), *(b for word in words for b in word)]
        self._aiger = to_aiger(logic)
        self.cycles, self.why_not_unrolled = 0, ""

    def __deepcopy__(self, _: object) -> "Machine":
        return self

    def row(self, values: Mapping[str, int]) -> int:
        row = 0
        for name, value in values.items():
            row |= (value & self.places[name][1]) << self.places[name][0]
        return row

    def step(self, state: int, row: int) -> tuple[int, int]:
        """The next state, and the outputs before the edge with the mask of those that are not X."""
        bits = _evaluate(self._aiger, state | row << self._state_bits)
        return bits & (1 << self._state_bits) - 1, bits >> self._state_bits

    def after_reset(self, state: int, interrupts: bool) -> int:
        """The state after a reset. If that `interrupts` a transaction, what it keeps becomes X."""
        row = self._reset_row | self.row({_RESET.name: 1, _INTERRUPTS.name: interrupts})
        return self.step(state, row)[0]

    def unsettled(self, cycles: int, is_active: bool) -> int:
        """Counts down the time for which a quiet design may still be at work."""
        return max(_SETTLING_CYCLES, 2 * self.cycles) if is_active else max(0, cycles)

    def read(self, shown: int) -> tuple[Outputs, Outputs]:
        """The outputs that `step` gave, and for each the mask of its bits that are not X."""
        return Outputs(self.fields, shown), Outputs(self.fields, shown >> self._output_bits)

    def flag(self, shown: int, port: str, bit: int = 0) -> int:
        """A bit of a handshake."""
        shown >>= self.fields[port][0] + bit
        if not shown >> self._output_bits & 1:
            raise ModelFault(f"{self.name}: in the reference, {port} is X")
        return shown & 1

    def measure(self, trial: Callable[[Callable[[Port], int]], int]) -> None:
        """Find the cycles to unroll. `trial` draws a transaction, runs it and gives its cycles."""
        dice = random.Random(0)

        def draw(port: Port) -> int:
            some = dice.getrandbits(dice.randint(1, port.width))
            return dice.choice([dice.getrandbits(port.width), some, port.mask ^ some, 1])

        try:
            for _ in range(_TRIALS):
                self.cycles = max(self.cycles, trial(draw))
                if self.cycles * len(self._aiger) > _MOST_UNROLLED_BYTES:
                    raise NotImplementedError(f"takes {self.cycles:,} cycles over a transaction")
        except ModelFault as fault:
            self.why_not_unrolled = str(fault)
        except NotImplementedError as reason:
            self.why_not_unrolled = f"{self.name} cannot be unrolled: it {reason}"

    def unrolled_cycles(self) -> int:
        if self.why_not_unrolled:
            raise NotImplementedError(self.why_not_unrolled)
        return self.cycles
