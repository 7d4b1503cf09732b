"""Reference RTL as the model of a `Stream`."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sparring_sim.agents.channels import kept_bytes, kept_mask
from sparring_sim.agents.ends import End
from sparring_sim.agents.reference import Reference
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import Masked
from sparring_sim.support.errors import ModelFault

ORIGIN = "@inlet"
"""The key of a result that says, by number, which inlet's order it keeps."""
_MOST_RESULTS = 100_000


class ReferenceEnds:
    """The ends of a stream, on the reference. Calling it makes a model."""

    def __init__(self, reference: Reference, wiring: Any) -> None:
        self.inlets: Sequence[End] = wiring.inlets
        self.outlets: Sequence[End] = wiring.outlets
        self.packets, self.patience = wiring.packets, wiring.patience
        fields = (*(end.ready for end in self.inlets), *(end.valid for end in self.outlets))
        handshakes = [field.port for field in fields if field]
        pins = [pin for end in (*self.inlets, *self.outlets) for pin in end.pins]
        self.machine = reference.share(pins, handshakes)
        self.others = {name: reference.inputs[name] for name in wiring.others}
        self.ready = sum(self.bits(end.ready, 1) for end in self.outlets if end.ready)
        self.most_results = self.control = 0
        """`control` masks the state behind the handshakes. When that rests, no more can come."""
        for port in handshakes:
            self.control |= self.machine.cones[port]
        model = self()

        def trial(draw: Callable[[Port], int]) -> int:
            number = draw(Port("inlet", 16)) % len(self.inlets)
            end = self.inlets[number]
            model.offers[number].append(self.beat(end, {k: draw(p) for k, p in end.shapes.items()}))
            others = {
                name: wiring.constants[name][-1] if name in wiring.constants else draw(port)
                for name, port in self.others.items()
            }
            results, cycles = model.run(self.ready | self.machine.row(others))
            if model.is_blocked or not cycles:
                raise NotImplementedError("does not take each offer by itself and come to rest")
            self.most_results = max(self.most_results, len(results))
            return cycles

        self.machine.measure(trial)

    def __call__(self) -> "StreamReference":
        return StreamReference(self)

    def __deepcopy__(self, _: object) -> "ReferenceEnds":
        return self

    def bits(self, field: Any, value: int) -> int:
        return self.machine.row({field.port: (value & field.shape.mask) << field.shift})

    def beat(self, end: End, payload: Mapping[str, int]) -> int:
        """The row that offers it."""
        row = self.bits(end.valid, 1)
        for key, field in end.payload.items():
            row |= self.bits(field, payload[key])
        return row

    def beats(self, end: End, packet: bytes) -> list[int]:
        assert end.data
        size, rows = end.data.width // 8, []
        for at in range(0, len(packet), size):
            part = packet[at : at + size]
            fields = {end.data: int.from_bytes(part, "little"), end.keep: (1 << len(part)) - 1}
            fields[end.last] = at + size >= len(packet)
            rows.append(self.beat(end, {k: fields.get(f, 0) for k, f in end.payload.items()}))
        return rows

    def is_taken(self, end: End, shown: int) -> bool:
        return not end.ready or bool(self.machine.flag(shown, end.ready.port, end.ready.shift))

    def is_valid(self, end: End, shown: int) -> bool:
        return bool(self.machine.flag(shown, end.valid.port, end.valid.shift))

    def result(self, end: End, shown: int) -> dict[str, Any]:
        """X is not compared, and nor is a byte that `keep` leaves out."""
        o, known = self.machine.read(shown)
        result: dict[str, Any] = {"outlet": end.name} if len(self.outlets) > 1 else {}
        for key, field in end.payload.items():
            care = field.sample(known)
            if end.keep and field is end.data and field.width == 8 * end.keep.width > 8:
                care &= kept_mask(field.width, end.keep.sample(o))
            result[key] = Masked(field.shape.number(field.sample(o)), care)
        return result


class StreamReference:
    def __init__(self, ends: ReferenceEnds) -> None:
        self.ends, self.state, self.cycles = ends, ends.machine.initial, 0
        self.offers: list[deque[int]] = [deque() for _ in ends.inlets]
        """What the reference has yet to take, as a join waits for its other inlet."""
        self.origin, self.open = 0, [b""] * len(ends.outlets)

    @property
    def is_blocked(self) -> bool:
        return any(self.offers)

    def unroll(self) -> None:
        self.cycles = self.ends.machine.unrolled_cycles()

    def __call__(self, transaction: Any) -> list[Any]:
        ends = self.ends
        rest = ends.ready | ends.machine.row({n: getattr(transaction, n) for n in ends.others})
        for end, offers in zip(ends.inlets, self.offers, strict=True):
            if len(ends.inlets) > 1 and transaction.inlet != end.name:
                continue
            if ends.packets:
                offers += ends.beats(end, transaction)
                continue
            offer = ends.beat(end, {key: transaction[key] for key in end.payload})
            if self.cycles:
                return self._unrolled(end, offer, rest)
            offers.append(offer)
        return self.run(rest)[0]

    def run(self, rest: int) -> tuple[list[Any], int]:
        """The results, and the cycles until the state stood still, or 0 if it never did."""
        ends, results, cycles, seen = self.ends, list[Any](), 0, set[int]()
        # With the inputs unchanged, a state that comes again shows that nothing more will happen.
        while self.state & ends.control not in seen and len(seen) <= ends.patience:
            seen.add(before := self.state & ends.control)
            row = rest | sum(offers[0] for offers in self.offers if offers)
            (self.state, shown), cycles = ends.machine.step(self.state, row), cycles + 1
            for number, end in enumerate(ends.inlets):
                if self.offers[number] and ends.is_taken(end, shown):
                    self.offers[number].popleft()
                    self.origin, seen = number, set()
            for number, end in enumerate(ends.outlets):
                if ends.is_valid(end, shown):
                    results += self._results(number, ends.result(end, shown))
                    seen = set()
            if cycles > _MOST_RESULTS:
                raise ModelFault(f"{ends.machine.name}: the reference gives results without end")
        return results, cycles * (self.state & ends.control == before)

    def _results(self, outlet: int, beat: dict[str, Any]) -> list[dict[str, Any]]:
        end, origin = self.ends.outlets[outlet], {ORIGIN: self.origin}
        if not self.ends.packets:
            return [beat | origin]
        assert end.data
        values: dict[Any, int] = {field: beat[key].value for key, field in end.payload.items()}
        self.open[outlet] += kept_bytes(values[end.data], end.data.width, values.get(end.keep, -1))
        if not values[end.last]:
            return []
        packet, self.open[outlet] = self.open[outlet], b""
        return [{"data": packet, "outlet": end.name} | origin]

    def _unrolled(self, inlet: End, offer: int, rest: int) -> list[Any]:
        """The same as `run`, with a fixed number of cycles and of results."""
        ends, is_offered, is_quiet = self.ends, True, False
        rows: list[list[int]] = [[] for _ in ends.outlets]
        for _ in range(self.cycles):
            before = self.state & ends.control
            self.state, shown = ends.machine.step(self.state, rest | (offer if is_offered else 0))
            is_quiet = not is_offered and self.state & ends.control == before
            is_offered = is_offered and not ends.is_taken(inlet, shown)
            for number, end in enumerate(ends.outlets):
                if ends.is_valid(end, shown):
                    assert len(rows[number]) < ends.most_results
                    rows[number] = [*rows[number], shown][: ends.most_results]
                    is_quiet = False
        assert is_quiet
        results = []
        for number, end in enumerate(ends.outlets):
            for shown in rows[number]:
                results.append(ends.result(end, shown))
        return results
