"""A stream's transactions as people see them: in the report of a failure, and in a sequence.

None of this is traced, except `withholds_input`.
"""

from collections.abc import Iterator
from typing import Any

from sparring_sim.agents.channels import Inlet, Outlet, kept_bytes
from sparring_sim.agents.ends import End
from sparring_sim.agents.outputs import Payload
from sparring_sim.agents.uart import Line
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError, quoted, unknown


class Traffic:
    """The part of a stream's agent that logs, sends and receives."""

    is_independent = True
    wiring: Any
    inlets: list[Inlet]
    outlets: list[Outlet]
    open_packets: dict[int, bytes]

    def columns(self) -> list[list[str]]:
        return [[pin for end in (*self.wiring.inlets, *self.wiring.outlets) for pin in end.pins]]

    def withholds_input(self, i: Any, o: Any) -> bool:
        """Whether an inlet is asked for what it does not offer. Call it before the inlets tick."""
        return any(
            not (inlet.is_busy or end.valid.read(i)) and (not end.ready or end.ready.glance(o))
            for inlet, end in zip(self.inlets, self.wiring.inlets, strict=True)
        )

    def log(self, i: Any, o: Any) -> None:
        for end in self.wiring.inlets:
            if end.has_edge(i) and end.valid.read(i) and (not end.ready or end.ready.glance(o)):
                beat = Payload({key: field.read(i) for key, field in end.payload.items()})
                o.log_transaction("{} takes {}", _label(end), beat)
        for number, outlet in enumerate(self.outlets):
            end = outlet.end
            is_taken = end.has_edge(i) and end.valid.glance(o) and outlet.is_ready(i)
            if is_taken and not isinstance(end, Line):
                beat = Payload({key: field.glance(o) for key, field in end.payload.items()})
                o.log_transaction("{} gives {}", _label(end), beat)
                self._deliver(o, number, beat)

    def _deliver(self, o: Any, number: int, beat: Payload) -> None:
        end = self.outlets[number].end
        if not self.wiring.packets:
            o.deliver(end.names, beat)
            return
        assert end.data and end.last
        keep = end.keep.glance(o) if end.keep else -1
        packet = self.open_packets.pop(number, b"")
        packet += kept_bytes(end.data.glance(o), end.data.width, keep)
        if end.last.glance(o):
            o.deliver(end.names, packet)
        else:
            self.open_packets[number] = packet

    def background(self, timing: Any) -> dict[str, int]:
        """The stream's own sequences choose every input themselves, so they get none from here."""
        if not timing.is_random:
            return {}
        inputs = {name: timing.noise(port) for name, port in self.wiring.offered.items()}
        inputs |= {end.valid.port: 0 for end in self.wiring.inlets}
        for ready in filter(None, (end.ready for end in self.wiring.outlets)):
            is_ready = timing.is_eager(f"{ready.port} {ready.shift}")
            inputs[ready.port] = inputs.get(ready.port, 0) | is_ready << ready.shift
        return inputs

    def answers_to(self, name: object) -> bool:
        return any(name in end.names for end in (*self.wiring.inlets, *self.wiring.outlets))

    async def send(self, tb: Any, name: object, payload: Any, fields: dict[str, Any]) -> None:
        named = [each for each in self.inlets if name is None or name in each.end.names]
        if len(named) != 1:
            labels = ", ".join(_label(each.end) for each in self.inlets) or "none"
            raise InputError(f"tb.send needs inlet= to name one of the inlets: {labels}")
        inlet, end = named[0], named[0].end
        for beat in _beats(end, payload, fields):
            inputs = {end.valid.port: 1 << end.valid.shift}
            inputs |= {field.port: field.put(0, beat[key]) for key, field in end.payload.items()}
            while inlet.is_busy or not tb.timing.is_eager(end.valid.port):
                await tb.cycle()
            await tb.cycle(**inputs)
            while inlet.is_stalled or inlet.is_busy:
                await tb.cycle()


def _label(end: End) -> str:
    return end.name if isinstance(end.name, str) else str(end.names[-1])


def _beats(end: End, payload: Any, fields: dict[str, Any]) -> Iterator[dict[str, int]]:
    """A field that is left out is 0, except that `keep` keeps every byte."""
    keys = {id(field): key for key, field in end.payload.items()}
    data = keys.get(id(end.data), next(iter(keys.values())) if len(keys) == 1 else None)
    if payload is not None and data is None:
        raise InputError(f"tb.send({quoted(payload)}): name the fields {', '.join(end.payload)}")
    usual = {key: -1 if field is end.keep else 0 for key, field in end.payload.items()}
    fields = {end.spellings.get(key, key): value for key, value in fields.items()}
    if not isinstance(payload, bytes | bytearray):
        fields |= {} if payload is None else {str(data): payload}
        yield _fitting(usual, fields, end.shapes)
        return
    lanes = max(1, end.payload[str(data)].width // 8)
    if not payload or (len(payload) % lanes and not end.keep):
        raise InputError(f"tb.send: {len(payload)} bytes do not make whole beats of {lanes}")
    for start in range(0, len(payload), lanes):
        part = payload[start : start + lanes]
        own = {id(end.keep): (1 << len(part)) - 1, id(end.last): start + lanes >= len(payload)}
        beat = {keys[field]: value for field, value in own.items() if field in keys}
        yield _fitting(
            usual, fields | beat | {str(data): int.from_bytes(part, "little")}, end.shapes
        )


def _fitting(usual: dict[str, int], given: Any, shapes: dict[str, Port]) -> dict[str, int]:
    for key, value in given.items():
        if key not in shapes:
            raise unknown("field, given to tb.send:", key, shapes)
        if not isinstance(value, int) or not shapes[key].lowest <= value <= shapes[key].mask:
            raise InputError(
                f"tb.send: {key} = {quoted(value)} does not fit {shapes[key].width} bits"
            )
    return {key: value & shapes[key].mask for key, value in (usual | given).items()}
