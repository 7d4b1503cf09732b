"""Classifies faults of reset, by replaying a failing sequence with its reset changed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparring_sim.diagnosis.kinds import Kind, Trace
from sparring_sim.ir.aig import TRUE, Aig, Circuit
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words
from sparring_sim.search.engine import Engine
from sparring_sim.testbench.testbench import Testbench

_SOMETIMES_RIGHT = 0.2


@dataclass(frozen=True)
class Experiment:
    """If the output is right on the last cycle of this sequence, the fault is of this kind."""

    sequence: Words
    kind: Kind


def experiments(interface: Interface, sequence: Words) -> list[Experiment]:
    """The first that succeeds names the kind."""
    if not (reset := interface.reset):
        return []
    tried = []
    pulse = np.uint64(interface.pulse_bit)
    if reset.asynchronous is False and (sequence[:, 0] & pulse).any():
        calm = sequence.copy()
        calm[:, 0] &= ~pulse
        text = f"a reset of the wrong kind: {reset.name} needs no edge; reset is synchronous"
        tried.append(Experiment(calm, Kind("reset kind", text)))
    if (
        interface.exact_reset
        and not reset.asynchronous
        and interface.is_resetting(sequence[-1:])[0]
    ):
        released = sequence.copy()
        released[-1, 0] &= ~np.uint64(interface.reset_bit)
        text = f"it differs while {reset.name} is asserted; the reference's reset is synchronous"
        tried.append(Experiment(released, Kind("reset kind", text)))
    if len(resets := np.flatnonzero(interface.is_resetting(sequence))):
        last = int(resets[-1])
        if reset.asynchronous:
            clocked = np.insert(
                sequence, last, interface.inputs.array([interface.reset_bit])[0], axis=0
            )
            text = f"a reset of the wrong kind: {reset.name} needs an edge; reset is asynchronous"
            tried.append(Experiment(clocked, Kind("reset kind", text)))
        if last:
            text = f"something is never reset: what came before {reset.name} still shows after it"
            tried.append(Experiment(sequence[last:], Kind("never reset", text)))
    return tried


def polarity_kind(engine: Engine) -> Kind | None:
    """Says so if the level that should release the design's reset is the one that resets it."""
    bench, circuits = engine.bench, engine.circuits
    reset = bench.interface.reset
    if not reset or bench.interface.is_conditioned or not engine.explores:
        return None

    def is_inverted(circuit: Circuit) -> bool:
        return _cleared(circuit, reset.name, 1) < _cleared(circuit, reset.name, 0)

    if not is_inverted(circuits.views[0]):
        return None
    if bench.reference and (not circuits.model or is_inverted(circuits.model)):
        return None
    levels = f"when {reset.name} is {1 - reset.active}, and should when it is {reset.active}"
    return Kind("reset polarity", f"the reset is inverted: the design resets {levels}")


def _cleared(circuit: Circuit, reset: str, asserted: int) -> set[int]:
    """The registers that take a constant, whatever their state and the other inputs."""
    aig = Aig()
    variables = (*circuit.input_bits, *circuit.free, *(r.current for r in circuit.registers))
    bound = {old: aig.variable() for old in variables} | {circuit.inputs[reset][0]: asserted}
    values = aig.copy(circuit.aig, [register.next for register in circuit.registers], bound)
    return {number for number, value in enumerate(values) if value <= TRUE}


def opening_kind(
    bench: Testbench, name: str, idle: Trace, whole: Trace, show: Callable[[int], str]
) -> Kind | None:
    """The kind that shows in `idle`, which is one idle cycle after the opening reset."""
    if not bench.interface.reset or not idle.wrong[0]:
        return None
    if idle.unknown[0]:
        is_x = idle.unknown[0] & ~idle.rtl[0]
        return (
            Kind("never reset", f"{name} is never reset: it is X from power-on") if is_x else None
        )
    alike = whole[(whole.golden == idle.golden[0]) & (whole.care != 0)]
    is_register = name in {*bench.interface.registered, *bench.design.top_level.registers}
    if is_register or (alike.wrong == 0).mean() >= _SOMETIMES_RIGHT:
        values = f"{show(int(idle.rtl[0]))} after reset, not {show(int(idle.golden[0]))}"
        return Kind("reset value", f"a wrong reset value: {name} is {values}")
    return None
