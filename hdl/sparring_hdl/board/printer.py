"""Prints a template that is kept in a ROM: text, numbers, and passages that come and go."""

from collections.abc import Iterable
from dataclasses import dataclass

from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, enum, memory, wiring
from amaranth.lib.wiring import In, Out

PLACES = (100, 10, 1)


@dataclass(frozen=True)
class Passage:
    """Printed if `when` is high. A Value among its parts is a number below 1000."""

    when: Value
    parts: tuple[str | Value, ...]


class _Op(enum.IntEnum, shape=2):
    END = 0
    CHARACTER = 1
    NUMBER = 2
    PASSAGE = 3


_WORD = data.StructLayout({"argument": 7, "op": _Op})


class Printer(wiring.Component):
    """While `run` is high, goes through the passages once; `done` marks the last clock.

    `byte` is taken at an edge where `valid` and `ready` are high. The values in the passages
    must stand still meanwhile.
    """

    run: Signal
    done: Signal
    byte: Signal
    valid: Signal
    ready: Signal

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._conditions: list[Value] = []
        self._numbers: list[Value] = []
        self._words: list[dict[str, int]] = []
        for passage in passages:
            self._assemble(passage)
        self._words.append({"op": _Op.END})
        super().__init__(
            {"run": In(1), "done": Out(1), "byte": Out(8), "valid": Out(1), "ready": In(1)}
        )

    def _assemble(self, passage: Passage) -> None:
        def refer(op: _Op, table: list[Value], value: Value) -> None:
            assert len(table) < 2 ** _WORD["argument"].width
            self._words.append({"op": op, "argument": len(table)})
            table.append(value)

        refer(_Op.PASSAGE, self._conditions, passage.when)
        for part in passage.parts:
            if isinstance(part, str):
                text = part.replace("\n", "\r\n").encode("ascii")
                self._words += [{"op": _Op.CHARACTER, "argument": code} for code in text]
            else:
                refer(_Op.NUMBER, self._numbers, part)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        rom: memory.Memory = memory.Memory(shape=_WORD, depth=len(self._words), init=self._words)
        m.submodules.rom = rom
        port = rom.read_port()
        word = data.View(_WORD, port.data)
        position = Signal.like(port.addr)
        advance = Signal()
        m.d.comb += port.addr.eq(position + advance)
        m.d.sync += position.eq(port.addr)

        is_shown = Signal()
        number = Signal(range(10 * PLACES[0]))

        with m.FSM():
            with m.State("idle"), m.If(self.run):
                m.next = "read"
            with m.State("read"):
                with m.If(word.op == _Op.END):
                    m.d.comb += self.done.eq(1)
                    m.d.sync += position.eq(0)
                    m.next = "idle"
                with m.Elif(word.op == _Op.PASSAGE):
                    m.d.sync += is_shown.eq(Cat(self._conditions).bit_select(word.argument, 1))
                    m.d.comb += advance.eq(1)
                with m.Elif(~is_shown):
                    m.d.comb += advance.eq(1)
                with m.Elif(word.op == _Op.CHARACTER):
                    m.d.comb += [self.byte.eq(word.argument), self.valid.eq(1)]
                    m.d.comb += advance.eq(self.ready)
                with m.Else():
                    m.d.sync += number.eq(Array(self._numbers)[word.argument])
                    m.d.comb += advance.eq(1)
                    m.next = f"place {PLACES[0]}"
            self._decimal_states(m, number)

        return m

    def _decimal_states(self, m: Module, number: Signal) -> None:
        """Each digit by repeated subtraction, which is done long before the line is free."""
        digit = Signal(range(10))
        has_begun = Signal()
        for place in PLACES:
            is_last = place == 1
            with m.State(f"place {place}"):
                with m.If(number >= place):
                    m.d.sync += [number.eq(number - place), digit.eq(digit + 1), has_begun.eq(1)]
                with m.Elif(self.ready):
                    m.d.comb += self.byte.eq(Cat(digit, Const(ord("0") >> len(digit))))
                    m.d.comb += self.valid.eq(has_begun | is_last)
                    m.d.sync += [digit.eq(0), has_begun.eq(has_begun & (not is_last))]
                    m.next = "read" if is_last else f"place {place // 10}"
