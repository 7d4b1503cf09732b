"""Benches that compare a design with reference RTL by transaction, and not cycle by cycle."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sparring_sim.agents.buses import Bus
from sparring_sim.agents.discovery import find_buses, find_streams, is_status
from sparring_sim.agents.environment import ports_of
from sparring_sim.agents.reference import Reference
from sparring_sim.agents.stream import Stream
from sparring_sim.frontend.design import Design, Verilog
from sparring_sim.frontend.synthesis import Unsynthesizable
from sparring_sim.ir.aig import FALSE, Circuit, Word
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Port, Words, any_bit
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import embed, with_inputs
from sparring_sim.simulators.lanes import Player
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.support.errors import InputError

_TRIED_CYCLES, _TRIED_SEQUENCES = 100_000, 250


def is_rtl(model: object) -> bool:
    return isinstance(model, Verilog) or hasattr(model, "elaborate")


def rtl_of(model: Any) -> Any:
    """The reference RTL that is a bench's model, or the model of its streams and buses; or None."""
    if is_rtl(model):
        return model
    found = [agent.model for agent in _listed(model) if is_rtl(getattr(agent, "model", None))]
    if any(each is not found[0] for each in found):
        raise InputError("a bench has one reference; give each Stream and Bus the same object")
    return found[0] if found else None


def with_reference(
    model: Any, constants: Mapping[str, Any], rtl: Design, interface: Interface
) -> tuple[list[Any], dict[str, Any]]:
    """The agents and the constants of a bench, with the reference's gates as their model.

    If `model` is the RTL itself, the agents are found by the names of its ports. Other inputs then
    hold still, since two designs at their own pace would read a changing one at different times.
    """
    if not interface.clock:
        raise InputError("transactions need a clock, and the reference has none")
    try:
        reference = Reference(str(rtl), gates_of(rtl, rtl.unit, interface), interface)
    except Unsynthesizable as reason:
        raise InputError(
            f"to be compared by transaction, {rtl} needs a circuit: {reason}"
        ) from None
    if not is_rtl(model):
        return [
            replace(agent, model=reference) if is_rtl(getattr(agent, "model", None)) else agent
            for agent in _listed(model)
        ], dict(constants)
    ports = ports_of(interface, {})
    inputs, outputs = ports.inputs, ports.outputs
    streams, buses = find_streams(ports), find_buses(ports)
    inlets = [dict(stream.ports) for stream in streams if stream.is_inlet]
    outlets = [dict(stream.ports) for stream in streams if not stream.is_inlet]
    if bool(inlets) != bool(outlets) or not (streams or buses):
        raise InputError(
            f"--by-transaction needs a bus, or a stream in and a stream out; the ports are "
            f"{', '.join([*inputs, *outputs])}. A Bench can name them in a Stream or a Bus"
        )

    def others(side: Mapping[str, Port]) -> list[str]:
        maps = [*inlets, *outlets, *(bus.ports for bus in buses)]
        taken = {port for each in maps for port in each.values()} | {*constants}
        return [name for name in side if name not in taken]

    if len(outlets) == 1 and len(outlets[0]) == 2:  # No name ties a payload to its handshake.
        outlets[0] |= {name: name for name in others(outputs) if not is_status(name)}
    if len(inlets) == 1 and inputs[valid := inlets[0]["valid"]].width == 1:
        results = _results(reference.gates, outlets)
        inlets[0] |= {n: n for n in _read_only_with(valid, others(inputs), results, interface)}
    agents: list[Any] = [Stream(reference, inlets, outlets)] if streams else []
    agents += [Bus(reference, bus.ports) for bus in buses]
    held = {name: range(inputs[name].lowest, inputs[name].highest + 1) for name in others(inputs)}
    return agents, held | dict(constants)


def _read_only_with(
    valid: str, names: Sequence[str], results: Circuit, interface: Interface
) -> Iterator[str]:
    """The inputs that are payload whatever their names, since they matter only with `valid`.

    The netlist or random simulation tells them from settings, which are read at any time.
    """
    layout, dice = interface.inputs, np.random.default_rng(0)
    rows, noise = dice.integers(2**64, size=(2, _TRIED_CYCLES, layout.words), dtype=np.uint64)
    rows &= layout.array([(1 << layout.width) - 1 & ~interface.resetting])
    is_idle = ~any_bit(rows & layout.array([layout.mask([valid])]))[:, np.newaxis]
    player = Player(results, list(results.outputs))

    def played(flips: Words | int) -> bytes:
        return player.play(Sequences.of(np.split(rows ^ flips, _TRIED_SEQUENCES)))[0].tobytes()

    usual, needed = played(0), results.keeping(results.outputs)
    gated = _heeded(needed, {}) - _heeded(needed, {valid: [FALSE]})
    for name in names:
        flips = noise & layout.array([layout.mask([name])])
        if name in gated or played(flips * is_idle) == usual != played(flips):
            yield name


def _heeded(gates: Circuit, levels: Mapping[str, Word]) -> set[str]:
    """The inputs that reach an output or a register, in a cycle in which some have these levels."""
    whole = with_inputs(gates.input_layout.ports)
    outputs = embed(whole, gates, {**whole.inputs, **levels})
    cone = set(whole.aig.cone(chain(*outputs.values(), (r.next for r in whole.registers))))
    return {name for name, word in whole.inputs.items() if any(bit >> 1 in cone for bit in word)}


def _results(gates: Circuit, outlets: Sequence[Mapping[str, str]]) -> Circuit:
    """Its outputs are the outlets' own, and are 0 while an outlet is not valid."""
    aig, shown = gates.aig, dict[str, Sequence[int]]()
    for outlet in outlets:
        is_valid = aig.any(gates.outputs[outlet["valid"]])
        for port in (port for key, port in outlet.items() if key != "ready"):
            shown[port] = [aig.and_(is_valid, bit) for bit in gates.outputs[port]]
    return replace(gates, outputs=shown)


def _listed(model: Any) -> Sequence[Any]:
    return model if isinstance(model, list | tuple) else [model]
