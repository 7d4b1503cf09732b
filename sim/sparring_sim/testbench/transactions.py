"""Benches that compare a design with reference RTL by transaction, and not cycle by cycle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sparring_sim.agents.buses import Bus
from sparring_sim.agents.discovery import find_buses, find_streams
from sparring_sim.agents.environment import ports_of
from sparring_sim.agents.reference import Reference
from sparring_sim.agents.stream import Stream
from sparring_sim.frontend.design import Design, Verilog
from sparring_sim.frontend.synthesis import Unsynthesizable
from sparring_sim.ir.interface import Interface
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.support.errors import InputError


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
    inlets = [stream.ports for stream in streams if stream.is_inlet]
    outlets = [stream.ports for stream in streams if not stream.is_inlet]
    if bool(inlets) != bool(outlets) or not (streams or buses):
        raise InputError(
            f"--by-transaction needs a bus, or a stream in and a stream out; the ports are "
            f"{', '.join([*inputs, *outputs])}. A Bench can name them in a Stream or a Bus"
        )
    agents: list[Any] = [Stream(reference, inlets, outlets)] if streams else []
    agents += [Bus(reference, bus.ports) for bus in buses]
    maps = [*inlets, *outlets, *(bus.ports for bus in buses)]
    taken = {port for each in maps for port in each.values()}
    held = {n: range(p.lowest, p.highest + 1) for n, p in inputs.items() if n not in taken}
    return agents, held | dict(constants)


def _listed(model: Any) -> Sequence[Any]:
    return model if isinstance(model, list | tuple) else [model]
