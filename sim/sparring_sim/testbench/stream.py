"""Valid/ready streams: their ports, and the driver that keeps an offer up until it is taken."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sparring_sim.dut.design import Design
from sparring_sim.dut.interface import Interface
from sparring_sim.dut.parameters import literal
from sparring_sim.dut.ports import Layout
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.rules import Predicate


@dataclass(frozen=True)
class Stream:
    """A model of whole transactions, for a design with handshakes and any latency.

        Stream(lambda i: dict(q=i.a // i.b), "job", "done")

    `inlet` and `outlet` are the prefixes of the ports: `job_valid`, `job_ready` and the payload
    `job_*`; AXI-Stream's `tvalid` and `tready` serve too. The model sees one transaction without
    the prefix, and returns one dict or a list of any length. A class with `__call__` is a model
    with state, which reset makes anew. Results must come in order, hold still under a stall, and
    not be owed for more than `patience` clocks in which the outlet is ready. The hooks `assume`,
    `covers` and `steer` see a transaction as the model does.
    """

    model: Callable[..., Any]
    inlet: str
    outlet: str
    patience: int = 1000


@dataclass(frozen=True)
class Channel:
    valid: str
    ready: str | None
    payload: Mapping[str, str]
    """The model's name for each port, to the port's."""


@dataclass(frozen=True)
class Transactions:
    """A Stream, matched with a design's ports."""

    stream: Stream
    inlet: Channel
    outlet: Channel
    assume: Predicate | None = None
    covers: Mapping[str, Predicate] = field(default_factory=dict)
    steer: Callable[[Any, Any], Any] | None = None

    @property
    def points(self) -> list[str]:
        return list(self.covers)


def match_ports(stream: Stream, interface: Interface) -> Transactions:
    if not interface.clock:
        raise InputError('a Stream needs a clock; say clock="..."')
    if not 1 <= stream.patience <= 50_000:
        raise InputError(f"a Stream's patience is 1 to 50,000 clocks, not {stream.patience}")
    inputs = Layout(interface.data)
    return Transactions(
        stream,
        _channel(stream.inlet, inputs, interface.outputs, "input"),
        _channel(stream.outlet, interface.outputs, inputs, "output"),
    )


def _channel(prefix: str, forward: Layout, backward: Layout, direction: str) -> Channel:
    stem = re.escape(prefix.removesuffix("_t").rstrip("_"))

    def members(layout: Layout) -> dict[str, str]:
        matches = (re.fullmatch(rf"{stem}_+(.+?)(?:_[io])?", port.name) for port in layout)
        return {match[1]: match[0] for match in matches if match}

    def handshake(found: dict[str, str], *words: str) -> str | None:
        return next((found.pop(name) for name in list(found) if name.lower() in words), None)

    payload = members(forward)
    if not (valid := handshake(payload, "valid", "tvalid", "vld")):
        names = ", ".join(port.name for port in forward)
        raise InputError(
            f"Stream: there is no {direction} {prefix}_valid; the {direction}s are {names}"
        )
    return Channel(valid, handshake(members(backward), "ready", "tready", "rdy"), payload)


def with_driver(design: Design, interface: Interface, inlet: Channel) -> Design:
    """The design inside a module with the same ports, which repeats a stalled offer.

    So any inputs at all are legal stimulus, on every backend.
    """
    reset = interface.reset
    running = f"\\{reset.name} != {reset.active}" if reset else "1'b1"
    offer = {inlet.valid, *inlet.payload.values()}
    ports = interface.pins
    declarations = (f"{way} wire [{port.width - 1}:0] \\{port.name} " for way, port in ports)
    lines = [f"module {design.top}_bench ({', '.join(declarations)});", "reg stalled = 0;"]
    for port in (port for port in interface.data if port.name in offer):
        bits, name = f"[{port.width - 1}:0]", port.name
        driven = f"stalled ? \\{name}.held : \\{name} "
        lines += [
            f"reg {bits} \\{name}.held = 0;",
            f"wire {bits} \\{name}.driven = "
            + (f"{running} && ({driven});" if name == inlet.valid else f"{driven};"),
            f"always @(posedge \\{interface.clock} ) \\{name}.held <= \\{name}.driven ;",
        ]
    refused = f"!\\{inlet.ready} " if inlet.ready else "1'b0"
    stalled = f"\\{inlet.valid}.driven && {refused}"
    lines.append(f"always @(posedge \\{interface.clock} ) stalled <= {stalled};")
    parameters = ", ".join(f".{name}({literal(v)})" for name, v in design.parameters.items())
    pins = (f".\\{p.name} (\\{p.name}{'.driven' * (p.name in offer)} )" for _, p in ports)
    lines += [f"\\{design.top} {parameters and f'#({parameters})'} dut ({', '.join(pins)});"]
    text = "\n".join([*lines, "endmodule", ""])
    top = f"{design.top}_bench"
    return replace(design, top=top, parameters={}, wrapper=text, amaranth=None, unwrapped=design)
