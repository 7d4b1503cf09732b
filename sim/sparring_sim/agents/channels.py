"""One end of a stream, cycle by cycle: an inlet offers transactions, and an outlet checks results.

A transaction is one beat, or in the subclasses a whole packet.
"""

from collections.abc import Mapping
from typing import Any

from sparring_sim.agents.ends import End
from sparring_sim.agents.scoreboards import Sampler, Scoreboard
from sparring_sim.ir.values import ANY, Inputs, Masked, checked
from sparring_sim.support.errors import ModelFault, defined_at, quoted

_UNSTEADY = "valid or the payload changed under a stall"
_MOST_EMPTY_BEATS = 1000


class Channel:
    @property
    def is_busy(self) -> bool:
        """Whether it takes several cycles over one transaction, and is in the middle of one."""
        return False


class Inlet(Channel):
    def __init__(self, end: End) -> None:
        self.end, self.is_stalled, self.is_mid_packet = end, False, False
        self.previous = dict.fromkeys(end.payload, 0)

    def drive(self, i: Any, driven: dict[str, int], is_reset: bool) -> None:
        """Change the random values of the ports, so that an offer stays up until it is taken."""
        end = self.end
        if is_reset or self.is_stalled:
            driven[end.valid.port] = end.valid.put(driven[end.valid.port], not is_reset)
        if self.is_stalled:
            for key, field in end.payload.items():
                driven[field.port] = field.put(driven[field.port], self.previous[key])

    def transactions(self, i: Any, others: Mapping[str, Any]) -> list[Any]:
        """What the model is given for the beat that is on offer."""
        payload, spellings = self.end.payload, self.end.spellings
        fields = {name: payload[key].read(i) for name, key in spellings.items()}
        return [Inputs({**others, **fields} or {"valid": 1})]

    def tick(self, i: Any, is_offered: bool, is_taken: bool) -> None:
        self.is_stalled = is_offered and not is_taken
        self.previous = {key: field.read(i) for key, field in self.end.payload.items()}
        if is_taken and self.end.last:
            self.is_mid_packet = not self.end.last.read(i)


class Outlet(Channel):
    noun = "result"

    def __init__(self, end: End, inlets: int) -> None:
        self.end, self.is_stalled, self.has_rivals = end, False, inlets > 1
        self.board: Scoreboard | Sampler = Scoreboard(inlets)
        self.held: dict[str, Masked] | None = None

    def drive(self, i: Any, driven: dict[str, int]) -> None:
        """Its `ready` is left random."""

    def owe(self, inlet: int, given: Any, source: object, is_chosen: bool) -> None:
        end, result = self.end, {}
        if isinstance(given, dict):
            given = {end.spellings.get(key, key): value for key, value in given.items()}
        for key, value in checked(given, end.shapes, source).items():
            field, mask = end.payload[key], end.shapes[key].mask
            if type(value) is not Masked:
                value = Masked(0, 0) if value is ANY else Masked(value, mask)
            care = value.care & mask
            result[field.port] = Masked((value.value & care) << field.shift, care << field.shift)
        is_last = not end.last or result[end.last.port].value == result[end.last.port].care
        self.board.add(inlet, result, is_last, is_chosen)

    def tick(self, i: Any, o: Any, is_checked: bool, has_model: bool) -> bool:
        """Returns whether the outlet is valid. Only a model can excuse bits from holding still."""
        end = self.end
        if self.is_stalled:
            self.expect_valid(o, 1, _UNSTEADY)
        if self.held is not None:
            o.expect(self.held, _UNSTEADY)
        is_valid = bool(end.valid.sample(o))
        self.is_stalled, self.held = is_valid and not self.is_ready(i), None
        if is_valid and not is_checked:
            payload = self._whole_payload(o)
            self.held = payload if self.is_stalled and not has_model else None
        elif self.is_stalled and isinstance(self.board, Sampler):
            self._check_early(o)
        elif self.is_stalled:
            self.held = self._steady(o)
        elif is_valid:
            self._take(o)
        return is_valid

    def is_ready(self, i: Any) -> bool:
        return not self.end.ready or bool(self.end.ready.read(i))

    def expect_valid(self, o: Any, level: int, message: str) -> None:
        valid = self.end.valid
        o.expect({valid.port: Masked(level << valid.shift, 1 << valid.shift)}, message)

    def settle(self, o: Any, is_more_coming: bool) -> None:
        """Check what the outlet gave before the model could say what was owed."""

    def _take(self, o: Any) -> None:
        if self.board.size:
            self.board.take(o.expect, self.noun)
        else:
            self.expect_valid(o, 0, "a result came that is not owed: doubled, or never asked for")

    def _check_early(self, o: Any) -> None:
        """A payload that is right on every cycle holds still, so gates need keep no copy of it."""
        if not self.board.size and self.has_rivals:
            self.held = self._whole_payload(o)
        elif not self.board.size:
            self._take(o)
        for result in self.board.due():
            o.expect(result, _UNSTEADY)

    def _steady(self, o: Any) -> dict[str, Masked] | None:
        """The bits of the payload that must hold still, which are those that will be checked."""
        if not self.board.size:
            return self._whole_payload(o)
        held = None
        for result in self.board.due():
            cares = {
                port: value.care & (held or result)[port].care for port, value in result.items()
            }
            held = {port: Masked(0, care) for port, care in cares.items()}
        return held and {port: Masked(o[port, care], care) for port, (_, care) in held.items()}

    def _whole_payload(self, o: Any) -> dict[str, Masked]:
        cares = {f.port: f.shape.mask << f.shift for f in self.end.payload.values()}
        return {port: Masked(o[port, care], care) for port, care in cares.items()}


class Packet(bytes):
    """What the model is given. With several inlets, `inlet` says which it came by."""

    inlet: object


class PacketInlet(Inlet):
    """Every beat is full but the last, whose bytes are at the low end."""

    def __init__(self, end: End) -> None:
        super().__init__(end)
        self.sent = b""

    def drive(self, i: Any, driven: dict[str, int], is_reset: bool) -> None:
        super().drive(i, driven, is_reset)
        if (keep := self.end.keep) and self.end.last:
            is_last = self.end.last.read(driven)
            count = (keep.read(driven).bit_length() if is_last else 0) or keep.width
            driven[keep.port] = keep.put(driven[keep.port], (1 << count) - 1)

    def transactions(self, i: Any, others: Mapping[str, Any]) -> list[Any]:
        if not (self.end.last and self.end.last.read(i)):
            return []
        packet = Packet(self.sent + self._bytes(i))
        vars(packet).update(others)
        return [packet]

    def tick(self, i: Any, is_offered: bool, is_taken: bool) -> None:
        super().tick(i, is_offered, is_taken)
        if is_taken:
            self.sent = self.sent + self._bytes(i) if self.is_mid_packet else b""

    def _bytes(self, i: Any) -> bytes:
        data, keep = self.end.data, self.end.keep
        assert data
        return kept_bytes(data.read(i), data.width, keep.read(i) if keep else -1)


class PacketOutlet(Outlet):
    """A packet may come out before all of its cause has gone in, and then waits to be checked."""

    noun = "packet"

    def __init__(self, end: End, inlets: int) -> None:
        super().__init__(end, inlets)
        self.open, self.beats = b"", 0
        self.received: list[bytes] = []

    def owe(self, inlet: int, given: Any, source: object, is_chosen: bool) -> None:
        packet = given.get("data") if isinstance(given, Mapping) else given
        if not isinstance(packet, bytes | bytearray):
            raise ModelFault(f"{defined_at(source)}: the model gave {quoted(given)}, not bytes")
        self.board.add(inlet, bytes(packet), True, is_chosen)

    def settle(self, o: Any, is_more_coming: bool) -> None:
        assert isinstance(self.board, Scoreboard)
        while self.received and self.board.size:
            try:
                self.board.take(self._expect, self.noun)
            except AssertionError:
                if is_more_coming and not self.board.is_decided:
                    return
                raise
            del self.received[0]
        if not is_more_coming:
            is_early = self.received or self.beats
            assert self.board.size or not is_early, "a packet came that is not owed"
            longest = max(map(len, self.board.due()), default=0)
            if len(self.open) > longest or self.beats > longest + _MOST_EMPTY_BEATS:
                self.received.append(self.open)
                self.board.take(self._expect, "packet with no end")

    def _expect(self, packet: bytes, message: str) -> None:
        shown = self.received[0]
        assert shown == packet, f"{message}: {_spelt(shown)}, where {_spelt(packet)} was owed"

    def _take(self, o: Any) -> None:
        data, keep, last = self.end.data, self.end.keep, self.end.last
        assert data and last
        bits = self._steady(o)[data.port].value >> data.shift
        self.open += kept_bytes(bits, data.width, keep.sample(o) if keep else -1)
        self.beats += 1
        if last.sample(o):
            self.received.append(self.open)
            self.open, self.beats = b"", 0

    def _steady(self, o: Any) -> dict[str, Masked]:
        data, keep, last = self.end.data, self.end.keep, self.end.last
        assert data and last
        kept = keep.sample(o) if keep else -1
        cares = {f.port: f.shape.mask << f.shift for f in (last, keep) if f}
        cares[data.port] = kept_mask(data.width, kept) << data.shift
        return {port: Masked(o[port, care], care) for port, care in cares.items()}


def kept_mask(width: int, keep: int) -> int:
    mask = 0
    for lane in range(width // 8):
        mask |= 255 << 8 * lane if keep >> lane & 1 else 0
    return mask


def kept_bytes(bits: int, width: int, keep: int) -> bytes:
    return bytes([bits >> 8 * lane & 255 for lane in range(width // 8) if keep >> lane & 1])


def _spelt(packet: bytes) -> str:
    return f"{len(packet)} bytes ({packet[:32].hex(' ')}{' ...' * (len(packet) > 32)})"
