"""One cycle of a program as gates, for a given layout of its state."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Column, Literal, Register, Word
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import (
    ANY,
    BITS,
    Inputs,
    Masked,
    Tristate,
    Z,
    as_bits,
    port_named,
    with_aliases,
)
from sparring_sim.tracer.arithmetic import flag, from_word
from sparring_sim.tracer.interpreter import Interpreter
from sparring_sim.tracer.machine import AFTER, Exits, Machine, Path, untraceable
from sparring_sim.tracer.models import models
from sparring_sim.tracer.objects import get_attribute
from sparring_sim.tracer.operators import unary
from sparring_sim.tracer.outside import DICTS, lookup
from sparring_sim.tracer.parts import Walk
from sparring_sim.tracer.program import HOLD, REINIT, Function, Program
from sparring_sim.tracer.scalars import (
    class_of,
    if_present,
    numeric,
    presence,
    truth,
    unsupported,
)
from sparring_sim.tracer.shapes import EVERY_ITEM, Shape
from sparring_sim.tracer.values import ABSENT, Choice, Ref, Table, Value, as_number

MOST_STATE_BITS = 1 << 15


class TracedCycle:
    def __init__(self, m: Interpreter, program: Program, shapes: Mapping[str, Shape]) -> None:
        self.m, self._program, self._shapes = m, program, shapes
        self.circuit = Circuit(m.aig)
        self._initial: dict[str, tuple[Path, Value]] = {}
        self._stored: dict[str, tuple[Path, Value] | None] = {}
        self._current: dict[str, list[Literal]] = {}
        self._base = Path()
        m.splits_asserts = program.splits_asserts
        values: dict[str, Value] = {}
        for port in program.inputs:
            word = self.circuit.inputs[port.name] = m.aig.word(port.width)
            values[port.name] = from_word(word, port.signed)
            if port.shape:
                values[port.name + BITS], values[port.name] = (
                    values[port.name],
                    _elements(port, word),
                )
        self._reinit, self._hold = m.aig.word(2)
        self.circuit.inputs |= {REINIT: [self._reinit], HOLD: [self._hold]}
        self._inputs = Ref(Inputs, m.line, "inputs", Table(with_aliases(values)), by_value=True)

    def _run(
        self, action: Callable[[], Value], writable: str | None = None
    ) -> tuple[Exits, Literal]:
        """The path that gets through `action`, if any does, and when it raises."""
        m, ends = self.m, Exits()
        m.path, m.raised, m.writable, m.changes = self._base.copy(), [], writable, []
        m.attempt(action, ends)
        return ends, m.aig.any(m.guard(path) for path, _ in m.raised)

    def _call(self, function: object, *args: Value) -> Value:
        return self.m.call(self.m.outside.value(function), *args)

    def _walk(self, owner: str, path: Path) -> Walk:
        self.m.path = path
        return Walk(self.m, owner, self.m.line)

    def make(self, owner: str, factory: Callable[[], object]) -> None:
        ends, _ = self._run(lambda: self._call(factory))
        if not ends:
            raise untraceable(self.m.line, f"making the {owner} raises an exception")
        self._initial[owner] = ends[0]

    def admit(self, owner: str) -> None:
        """Extends the layout to hold the first state, and for the next if it is known."""
        for end in (self._initial[owner], self._stored.get(owner), self._initial[owner]):
            if end:
                self._shapes[owner].admit(self._walk(owner, end[0]), end[1], self.m.guard(end[0]))

    def _store(self, owner: str, path: Path, value: Value) -> tuple[list[Literal], Literal]:
        walk = self._walk(owner, path)
        bits = self._shapes[owner].store(walk, value, self.m.guard(path))
        for line, when in walk.shared.items():
            if self.m.aig.possible(when):
                why = f"the {owner} keeps an object made here that is also kept elsewhere; copy it"
                raise untraceable(line, why)
        return bits, walk.misfit

    def _load(self, owner: str, bits: Iterable[Literal], role: str | None = None) -> Value:
        return self._shapes[owner].load(self._walk(role or owner, self._base), iter(bits))

    def _registers(self, owner: str) -> list[Literal]:
        width = self._shapes[owner].width
        if width > MOST_STATE_BITS:
            why = f"the {owner} has more than {MOST_STATE_BITS:,} bits of state"
            raise untraceable(self.m.line, why)
        self._current[owner] = self.m.aig.word(width)
        return self._current[owner]

    def tick(self) -> None:
        m = self.m
        first, _ = self._store("model", *self._initial["model"])
        current, reinit = self._registers("model"), self._program.reinit
        if reinit:
            old = self._load("model", current)
            ends, _ = self._run(lambda: self._call(reinit, old), "model")
            first, _ = self._store("model", *ends[0])
        self._seen = list(map(partial(m.aig.mux, self._reinit), first, current))
        model = self._model = self._load("model", self._seen)
        ends, raises = self._run(
            lambda: self._call(self._program.tick, model, self._inputs), "model"
        )
        self._stored["model"] = (ends[0][0], model) if ends else None
        self.circuit.outputs["raises:tick"] = [m.aig.and_(self._hold ^ 1, raises)]
        if width := self._program.result_width:
            self.circuit.outputs["tick"] = as_number(ends[0][1] if ends else 0).word(width)

    def _latch(self, owner: str, kept: list[Literal], hold: Literal) -> list[Literal]:
        m, end = self.m, self._stored[owner]
        first, _ = self._store(owner, *self._initial[owner])
        stored, misfit = self._store(owner, *end) if end else (kept, FALSE)
        following = list(map(partial(m.aig.mux, hold), kept, stored))
        places = [
            (name, bit) for name, width in self._shapes[owner].fields(owner) for bit in range(width)
        ]
        for place, *rest in zip(places, self._current[owner], following, first, strict=True):
            column = Column() if EVERY_ITEM in place[0] else None
            self.circuit.registers.append(Register(*place, rest[0], rest[1], rest[2], None, column))
        self.circuit.outputs[f"overflow:{owner}"] = [m.aig.and_(hold ^ 1, misfit)]
        return following

    def latch_model(self) -> None:
        self._after = self._load("model", self._latch("model", self._seen, self._hold), AFTER)

    def sample(self, points: tuple[str, ...]) -> None:
        m, monitor = self.m, self._load("monitor", self._registers("monitor"))

        def hits(mapping: Value) -> Value:
            entries = self._entries(mapping, lambda key: key if key in points else None)
            return tuple(
                if_present(m, entries.get(point, ABSENT), lambda hit: flag(truth(m, hit)), bool)
                for point in points
            )

        def sample() -> Value:
            method = get_attribute(m, monitor, "sample")
            return m.split(m.call(method, self._model, self._inputs, self._after), hits)

        ends, raises = self._run(sample, "monitor")
        self._stored["monitor"] = (ends[0][0], monitor) if ends else None
        self.circuit.outputs["raises:monitor"] = [raises]
        for at, point in enumerate(points):
            self.circuit.outputs[f"monitor:{point}"] = as_number(
                ends[0][1][at] if ends else 0
            ).word(1)

    def latch_monitor(self) -> None:
        if "monitor" in self._shapes:
            self._latch("monitor", self._current["monitor"], FALSE)
        else:
            self.circuit.outputs |= {"raises:monitor": [FALSE], "overflow:monitor": [FALSE]}

    def _entries(self, mapping: Value, name_of: Callable[[Value], str | None]) -> dict[str, Value]:
        """The entries of a dict, by what their keys name. A key that names nothing raises."""
        m, cls = self.m, class_of(self.m, mapping)
        if cls not in DICTS:
            if lookup(cls, "keys") is not ABSENT:
                unsupported(m, "returns", mapping)
            m.fail(TypeError)
        entries: dict[str, Value] = {}
        for key, value in m.read(mapping).entries.items():
            if (name := name_of(key)) is None:
                m.fail_if(presence(m, value), KeyError)
            elif name in entries:
                m.refuse(f"returns two keys that both name '{name}'")
            else:
                entries[name] = value
        return entries

    def ask(self, name: str, function: Function) -> None:
        m, ports = self.m, function.ports

        def answer() -> Value:
            result = self._call(function.call, self._model, self._inputs)
            return flag(truth(m, result)) if ports is None else m.split(result, words)

        def words(mapping: Value) -> Value:
            names = [port.name for port in ports or ()]
            entries = self._entries(mapping, lambda key: port_named(key, names))
            return tuple(
                self._port(port, entries.get(port.name, ABSENT), function.partial)
                for port in ports or ()
            )

        ends, raises = self._run(answer)
        outputs: dict[str, Word] = {f"raises:{name}": [raises]}
        if ports is None:
            outputs[name] = as_number(ends[0][1] if ends else 0).word(1)
        for at, port in enumerate(ports or ()):
            number, care, floats = ends[0][1][at] if ends else (0, 0, 0)
            outputs[f"{name}:{port.name}"] = as_number(number).word(port.width)
            outputs[f"{name}:{port.name}:care"] = as_number(care).word(port.width)
            outputs[f"{name}:{port.name}:floats"] = as_number(floats).word(port.width)
        self.circuit.outputs |= outputs

    def _port(self, port: Port, value: Value, is_partial: bool) -> Value:
        """The value of a port, the mask of its bits that count, and that of those that are Z."""
        m, numbers, cares, wrong = self.m, [], list[tuple[int, Value]](), FALSE
        floats: list[tuple[int, Value]] = [(TRUE, 0)]

        def spelt_out(option: Value) -> Value:
            is_compound = type(option) is tuple or (type(option) is Ref and option.cls is list)
            return (
                self._call(as_bits, option, m.outside.value(port))
                if is_compound or option is Z
                else option
            )

        if any(option is Z or type(option) in (tuple, Ref) for _, option in m.options(value)):
            value = m.split(value, spelt_out)
        for guard, option in m.options(value):
            if type(option) is Tristate and not is_partial:
                floats.append((guard, unary(m, "invert", option.enable)))
                option = tuple.__new__(Masked, option)
            if option is ANY or (option is ABSENT and is_partial):
                cares.append((guard, 0))
                continue
            option, care = option if type(option) is Masked and not is_partial else (option, -1)
            if (number := numeric(m, option)) and (mask := numeric(m, care)):
                numbers.append((guard, number))
                cares.append((guard, mask))
                misfit = m.arithmetic.outside(number, port.lowest, port.highest)
                wrong = m.aig.or_(wrong, m.aig.and_(guard, misfit))
            elif Choice in (type(option), type(care)):
                m.refuse("gives Masked a value that is not always an int")
            else:
                class_of(m, option)
                wrong = m.aig.or_(wrong, guard)
        m.fail_if(wrong, ValueError)
        return (
            m.one_of(numbers) if numbers else 0,
            m.one_of(cares) if cares else 0,
            m.one_of(floats),
        )


def _elements(port: Port, word: Word, depth: int = 0) -> Value:
    assert port.element
    if depth == len(port.shape):
        return from_word(word, port.element.signed)
    size = len(word) // port.shape[depth]
    return tuple(
        _elements(port, word[at : at + size], depth + 1) for at in range(0, len(word), size)
    )


@models(Inputs)
def _inputs(m: Machine, values: Value, /) -> Value:
    entries = with_aliases(m.read(values).entries)
    return Ref(Inputs, m.line, "inputs", Table(entries), by_value=True)
