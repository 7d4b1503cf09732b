"""Finding the ports of each end of a stream."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sparring_sim.agents.environment import Ports
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError, quoted

_HANDSHAKES = {"valid": ("valid", "tvalid", "vld"), "ready": ("ready", "tready", "rdy")}


class Field:
    """One end's share of a port, which is all of it unless several ends are packed side by side."""

    def __init__(self, port: Port, index: int, count: int) -> None:
        self.port, self.width = port.name, port.width // count
        self.shift = index * self.width
        self.shape = port if count == 1 else Port(port.name, self.width)
        # The top share includes the sign of a signed port.
        self.place = (-1 if index == count - 1 else self.shape.mask) << self.shift
        self.mask = -1 if count == 1 else self.shape.mask

    def read(self, i: Any) -> int:
        value: int = i[self.port] >> self.shift & self.mask
        return value

    def sample(self, o: Any, care: int = -1) -> int:
        value: int = o[self.port, (care & self.mask) << self.shift] >> self.shift
        return value

    def glance(self, o: Any) -> int:
        """Its value, which does not count as read."""
        return self.shape.number(o.glance(self.port) >> self.shift & self.shape.mask)

    def put(self, bits: int, value: int) -> int:
        """The bits of the whole port, with this share replaced."""
        return bits & ~self.place | value << self.shift & self.place


class End:
    """A valid/ready channel."""

    def __init__(self, name: object, fields: dict[str, Field]) -> None:
        self.name = name
        """What the model calls it."""
        self.clock: str | None = None
        """Its clock, if the design has several."""
        self.valid, self.ready, self.payload = (
            fields.pop("valid"),
            fields.pop("ready", None),
            fields,
        )
        self.pins = [each.port for each in (self.valid, self.ready, *fields.values()) if each]
        stem = re.sub(r"_?t?(valid|vld)(_[io])?$", "", self.valid.port, flags=re.I)
        index = f"[{self.valid.shift}]" * (self.valid.mask != -1)
        self.names = (name, (stem if len(stem) > 1 or index else self.valid.port) + index)
        """What a sequence may call it: as the model does, or by its ports."""
        self.shapes = {key: field.shape for key, field in fields.items()}
        is_axi = self.valid.port.lower().endswith("tvalid")
        self.spellings = {key.lower().removeprefix("t" * is_axi): key for key in fields}
        """A field goes by its name as written, in lower case, and without AXI's `t`."""
        self.spellings |= {key.lower(): key for key in fields} | {key: key for key in fields}
        self.data, self.keep, self.last = (
            next((field for key, field in fields.items() if key.lower() in words), None)
            for words in (("data", "tdata", "payload"), ("keep", "tkeep"), ("last", "tlast"))
        )

    def has_edge(self, i: Any) -> bool:
        """Whether its clock rises in this cycle. Nothing happens at an end between its edges."""
        return self.clock is None or bool(i[self.clock])


def find_ends(inlet: Any, outlet: Any, ports: Ports) -> tuple[list[End], list[End]]:
    """A port belongs to one end at most: handshakes go first, and `in_b` goes before `in`."""
    free = {"input": dict(ports.inputs), "output": dict(ports.outputs)}
    sides = {"input": _listed(inlet), "output": _listed(outlet)}
    given = [(way, at, end) for way, ends in sides.items() for at, end in enumerate(ends)]
    lines = {}
    for way, at, uart in (each for each in given if hasattr(each[2], "as_end")):
        if uart.port not in free[way]:
            raise _missing(way, f"{uart.port}, or it is in two ends", ports)
        lines[way, at] = uart.as_end(free[way].pop(uart.port), ports)
    given = [each for each in given if each[:2] not in lines]
    prefixes = [end for *_, end in given if isinstance(end, str)]
    given.sort(key=lambda each: sum(prefix.startswith(str(each[2])) for prefix in prefixes))
    found: dict[tuple[str, int], dict[str, Port]] = {(way, at): {} for way, at, _ in given}
    for roles in (["valid"], ["ready"], None):
        for forward, at, end in given:
            backward = "input" if forward == "output" else "output"
            way = backward if roles == ["ready"] else forward
            for key, name in _members(end, free[way], roles).items():
                if name not in free[way]:
                    raise _missing(way, f"{name}, or it is in two ends", ports)
                found[forward, at][key] = free[way].pop(name)
            if "valid" not in found[forward, at]:
                wanted = f"{end}_valid" if isinstance(end, str) else f"valid= in {quoted(end)}"
                raise _missing(way, wanted, ports)
    inlets, outlets = (
        [
            each
            for at, end in enumerate(ends)
            for each in (
                [lines[way, at]]
                if (way, at) in lines
                else _unpacked(end if isinstance(end, str) else at, found[way, at], len(ends))
            )
        ]
        for way, ends in sides.items()
    )
    for each in (*inlets, *outlets):
        each.clock = ports.clock_of(each.pins)
    return inlets, outlets


def _listed(given: Any) -> list[Any]:
    ends = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(end, str | Mapping) or hasattr(end, "as_end") for end in ends):
        raise InputError(
            "Stream: an end is a prefix, a dict of ports, a Uart or a list of those, "
            f"not {quoted(given)}"
        )
    return ends


def _missing(way: str, name: str, ports: Ports) -> InputError:
    names = ", ".join(ports.inputs if way == "input" else ports.outputs)
    return InputError(f"Stream: there is no {way} {name}; the {way}s are {names}")


def _members(end: Any, free: Mapping[str, Port], roles: list[str] | None) -> dict[str, str]:
    """The ports that play these roles in the handshake, or with None the payload, by field."""
    if not isinstance(end, str):
        keys = roles or [key for key in end if key not in _HANDSHAKES]
        return {key: end[key] for key in keys if end.get(key)}
    pattern = re.escape(end.removesuffix("_t").rstrip("_")) + "_+(.+?)(?:_[io])?"
    members: dict[str, str] = {}
    for case in (re.NOFLAG, re.IGNORECASE):
        matches = (re.fullmatch(pattern, name, case) for name in free)
        members = members or {match[1]: match[0] for match in matches if match}
    if not roles:
        for name in (members[key] for key in members if key in _HANDSHAKES):
            raise InputError(
                f"Stream: {name} is a second handshake of '{end}'; give a dict of ports"
            )
        return members
    names = [name for key, name in members.items() if key.lower() in _HANDSHAKES[roles[0]]]
    return dict(zip(roles, names, strict=False))


def _unpacked(name: object, ports: Mapping[str, Port], siblings: int) -> Iterator[End]:
    """A `valid` of N bits means N ends, each named by its index."""
    valid = ports["valid"]
    for key, port in ports.items():
        if port.width % valid.width or (key == "ready" and port.width != valid.width):
            raise InputError(
                f"Stream: {valid.name} has {valid.width} bits, one for each end, "
                f"and {port.name} has {port.width}"
            )
    for index in range(valid.width):
        own = name if valid.width == 1 else index if siblings == 1 else (name, index)
        yield End(own, {key: Field(port, index, valid.width) for key, port in ports.items()})
