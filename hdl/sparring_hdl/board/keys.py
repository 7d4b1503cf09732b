"""From the bytes that a terminal sends to a queue of what the players ask for."""

from typing import Any

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, enum, fifo, wiring
from amaranth.lib.wiring import In, Out

from sparring_hdl.codes import Move

BUY_KEYS = ("12345", "67890")
MOVE_KEYS = "kplrw"
QUEUE_DEPTH = 128

ESCAPE, RETURN, LINE_FEED = 0x1B, 0x0D, 0x0A


class Request(enum.IntEnum, shape=3):
    UNKNOWN = 0
    BUY = 1
    START = 2
    MOVE = 3
    NEW_MATCH = 4
    HELP = 5


KEY = data.StructLayout({"request": Request, "buyer": 1, "move": Move})

_MEANINGS: dict[str, dict[int | str, int]] = {
    **{
        keys[move]: {"request": Request.BUY, "buyer": seat, "move": move}
        for seat, keys in enumerate(BUY_KEYS)
        for move in Move
    },
    **{MOVE_KEYS[move]: {"request": Request.MOVE, "move": move} for move in Move},
    **{key: {"request": Request.START} for key in "s\r\n"},
    "n": {"request": Request.NEW_MATCH},
    "?": {"request": Request.HELP},
}


class Keyboard(wiring.Component):
    """Offers `key` while `waiting` is high, until an edge with `take` high.

    A key that finds the queue full is dropped, and `overflowed` is high until the next is taken.
    `button` throws the queue away and asks for a new match.
    """

    byte: Signal
    valid: Signal
    button: Signal
    take: Signal
    key: Any
    waiting: Signal
    overflowed: Signal

    def __init__(self, pause_clocks: int) -> None:
        """No key's bytes are further apart than `pause_clocks`."""
        self._pause_clocks = pause_clocks
        super().__init__(
            {
                "byte": In(8),
                "valid": In(1),
                "button": In(1),
                "take": In(1),
                "key": Out(KEY),
                "waiting": Out(1),
                "overflowed": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=KEY.size, depth=QUEUE_DEPTH)
        m.d.comb += queue.w_en.eq(self.valid & ~self._continues_a_key(m))
        with m.Switch(self.byte):
            for character, meaning in _MEANINGS.items():
                with m.Case(*sorted({ord(character), ord(character.upper())})):
                    m.d.comb += queue.w_data.eq(KEY.const(meaning))

        restarting = Signal()
        with m.If(restarting):
            m.d.comb += [
                queue.r_en.eq(1),
                self.key.request.eq(Request.NEW_MATCH),
                self.waiting.eq(queue.r_level == 0),
            ]
        with m.Else():
            m.d.comb += [
                queue.r_en.eq(self.take),
                self.key.eq(queue.r_data),
                self.waiting.eq(queue.r_rdy),
            ]

        with m.If(self.waiting & self.take):
            m.d.sync += [restarting.eq(0), self.overflowed.eq(0)]
        with m.If(self.button):
            m.d.sync += restarting.eq(1)
        with m.If(queue.w_en & ~queue.w_rdy):
            m.d.sync += self.overflowed.eq(1)

        return m

    def _continues_a_key(self, m: Module) -> Signal:
        """Enter may be CR LF. Delete is ESC [ 3 ~, and must not buy item 3."""
        continues = Signal()
        previous = Signal.like(self.byte)
        in_sequence = Signal()
        opens_sequence = (previous == ESCAPE) & self.byte.matches(*b"[O")
        m.d.comb += continues.eq(
            in_sequence | opens_sequence | (previous == RETURN) & (self.byte == LINE_FEED)
        )

        quiet = Signal(range(self._pause_clocks + 1))
        with m.If(self.valid):
            is_parameter = self.byte.matches("001-----")
            m.d.sync += [
                previous.eq(self.byte),
                in_sequence.eq(opens_sequence | in_sequence & is_parameter),
                quiet.eq(0),
            ]
        with m.Elif(quiet == self._pause_clocks):
            m.d.sync += [previous.eq(0), in_sequence.eq(0)]
        with m.Else():
            m.d.sync += quiet.eq(quiet + 1)
        return continues
