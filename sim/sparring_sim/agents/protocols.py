"""The agents of a bench with no model: one for each bus, and one for all the streams."""

from typing import Any

from sparring_sim.agents.buses import Bus
from sparring_sim.agents.discovery import find_buses, find_streams, why_refused
from sparring_sim.agents.environment import Ports
from sparring_sim.agents.stream import Stream
from sparring_sim.ir.values import ANY


def protocol_agents(ports: Ports) -> tuple[list[Any], list[str], bool]:
    """The agents, a note on each bus that is left out, and whether the agents check anything."""
    buses = find_buses(ports) if ports.clock else []
    streams = find_streams(ports) if ports.clock else []
    refusals = [(bus, why_refused(bus, ports)) for bus in buses]
    agents: list[Any] = [Bus(prefix=bus.ports) for bus, reason in refusals if not reason]
    has_rules = bool(agents) or not all(stream.is_inlet for stream in streams)
    if streams:
        sides = ([each.ports for each in streams if each.is_inlet == way] for way in (True, False))
        agents.append(Stream(None, *sides))  # type: ignore[arg-type]
    notes = [f"the bus '{bus.name}' cannot be checked: {why}" for bus, why in refusals if why]
    return agents or [lambda _: dict.fromkeys(ports.outputs, ANY)], notes, has_rules
