"""What stands for Python's values during a trace, and how two paths' values become one.

A value is a constant, a tuple of values, a `Number`, or one of the classes here.
"""

import enum
import types
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Arithmetic, Number, constant

Value = Any
Option = tuple[Literal, Value]
Line = tuple[str, int]


class _Absent(enum.Enum):
    ABSENT = enum.auto()


ABSENT: Final = _Absent.ABSENT
"""In place of a key, an attribute or a variable that is not there."""


@dataclass(slots=True, eq=False)
class Choice:
    """One of several values of different kinds. Exactly one guard is true."""

    options: Sequence[Option]


@dataclass(slots=True, eq=False)
class ListContents:
    """What a list or a deque holds. Items from `length` on mean nothing; an int length has none."""

    items: tuple[Value, ...]
    length: Number | int


@dataclass(slots=True, eq=False)
class Table:
    """What a dict, a set, an object or a scope holds. Keys are constants."""

    entries: dict[Any, Value]
    ordered: bool = True
    """Whether CPython has the keys in this order."""


@dataclass(slots=True, eq=False)
class Array:
    """What a large list or dict in the state holds: a memory, and the writes of this cycle."""

    columns: Sequence[Literal]
    fetch: Callable[[Number], Value]
    """Gives the item that the columns have at an index."""
    length: int | None
    """None for a dict, in which an item may be ABSENT."""
    home: object
    """The part of the state's layout that the columns belong to."""
    writes: tuple[tuple[Literal, Number | None, Value], ...] = ()
    """When, at which index and what. With no index, it is every item."""


@dataclass(slots=True, eq=False)
class Ref:
    """An object with an identity. Each path has its own contents for it, unless they are fixed."""

    cls: type
    born: Line
    owner: str | None = None
    """What it is part of; None if it was made during this call."""
    fixed: Any = None
    setting: Any = None
    """A deque's `maxlen`, or a defaultdict's factory."""
    by_value: bool = False
    """It is frozen and compared by contents, so that two of them can be merged."""
    attributes_of: "Ref | None" = None
    """The object whose `__dict__` this is."""
    original: object = None
    """What it stands for, if that existed before the trace."""


@dataclass(slots=True, eq=False)
class Text:
    """A string that was formatted from symbols. Most can be passed around, but not looked at."""

    number: Number | None = None
    """With `spell`, the exact text: enough for a table of a few possibilities."""
    spell: Callable[[Any], str] = str
    is_binary: bool = False


@dataclass(slots=True, eq=False)
class Partial:
    """A bound method, or a `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Closure:
    """A function that was made during the trace."""

    call: Callable[[Any, Sequence[Value], dict[str, Value]], Value]
    """Takes the interpreter and the arguments."""
    is_constant: bool = False
    """It captures nothing, so that a state may keep it."""


@dataclass(slots=True, eq=False)
class Span:
    """A `range` with symbolic ends."""

    start: Value
    stop: Value
    step: int


@dataclass(slots=True, eq=False)
class View:
    """A dict's keys, values or items."""

    table: Ref
    part: str


@dataclass(slots=True, eq=False)
class Super:
    """What `super()` gives."""

    after: type
    instance: Value


Visit = Callable[[Value], object]
Reader = Callable[[int], Option]
"""For a position: whether there is an item, and which."""


@dataclass(slots=True, eq=False)
class PushIterator:
    """An iterator. It pushes its items to whoever consumes it, once."""

    push: Callable[[Visit, bool], object]
    used: Ref
    reader: Reader | None = None


@dataclass(slots=True, eq=False)
class Foreign:
    """An object that the tracer has no model of."""

    original: object


SCALARS = frozenset({int, bool, str, bytes, float, range, types.NoneType, types.EllipsisType})


def is_constant(value: Value) -> bool:
    """Whether CPython itself can be handed the value, without running any of the model's code."""
    cls = type(value)
    if cls is tuple:
        return all(map(is_constant, value))
    if cls is slice:
        return is_constant((value.start, value.stop, value.step))
    return cls in SCALARS or isinstance(value, enum.Enum)


def is_number(value: Value) -> bool:
    return type(value) in (Number, int, bool)


def as_number(value: Number | int) -> Number:
    return value if isinstance(value, Number) else constant(value)


def options_of(value: Value) -> Sequence[Option]:
    return value.options if type(value) is Choice else ((TRUE, value),)


def retuple(cls: type, items: Iterable[Value]) -> tuple[Value, ...]:
    return tuple.__new__(cls, items)


def kind_of(value: Value) -> object:
    """Values of one kind merge into one value of that kind; others make a `Choice`."""
    cls = type(value)
    if cls in (Number, int, bool):
        return int
    if cls in (ListContents, Table, Text, Array):
        return cls
    if isinstance(value, tuple):
        return cls, len(value)
    if cls is Ref and value.by_value:
        return Ref, value.cls
    if cls in SCALARS:
        return cls, repr(value)
    return id(value)


class Merger:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self._arithmetic, self._aig = arithmetic, arithmetic.aig

    def merge(self, select: Literal, a: Value, b: Value) -> Value:
        if a is b or select <= TRUE:
            return a if select else b
        if type(a) is not Choice and type(b) is not Choice:
            if kind_of(a) == kind_of(b):
                return self._merge_alike(select, a, b)
            return Choice(((select, a), (select ^ 1, b)))
        others = {kind_of(value): (guard, value) for guard, value in options_of(b)}
        options = []
        for guard, value in options_of(a):
            other_guard, other = others.pop(kind_of(value), (FALSE, value))
            merged = self._merge_alike(select, value, other)
            options.append((self._aig.mux(select, guard, other_guard), merged))
        options += [(self._aig.and_(select ^ 1, guard), value) for guard, value in others.values()]
        return _choice(options)

    def one_of(self, options: Iterable[Option]) -> Value:
        """The value whose guard is true, where exactly one is."""
        kinds: dict[object, Option] = {}
        for outer, choice in options:
            for inner, value in options_of(choice):
                guard, kind = self._aig.and_(outer, inner), kind_of(value)
                earlier, other = kinds.get(kind, (FALSE, value))
                if earlier != FALSE:
                    value = self._merge_alike(guard, value, other)
                kinds[kind] = (self._aig.or_(guard, earlier), value)
        return _choice(list(kinds.values()))

    def _merge_alike(self, select: Literal, a: Value, b: Value) -> Value:
        if a is b:
            return a
        if is_number(a):
            return self._arithmetic.mux(select, as_number(a), as_number(b)).plain()
        if isinstance(a, tuple):
            return retuple(type(a), [self.merge(select, x, y) for x, y in zip(a, b, strict=True)])
        if isinstance(a, ListContents):
            shared = tuple(self.merge(select, x, y) for x, y in zip(a.items, b.items, strict=False))
            rest = a.items[len(shared) :] + b.items[len(shared) :]
            length = self.merge(select, a.length, b.length)
            return ListContents((shared + rest)[: as_number(length).hi], length)
        if isinstance(a, Table):
            return self._merge_tables(select, a, b)
        if isinstance(a, Array):
            alike = sum(x is y for x, y in zip(a.writes, b.writes, strict=False))
            writes = [
                (self._aig.and_(side, guard), index, item)
                for side, array in ((select, a), (select ^ 1, b))
                for guard, index, item in array.writes[alike:]
            ]
            return replace(a, writes=(*a.writes[:alike], *writes))
        if isinstance(a, Ref):
            fixed = self._merge_tables(select, a.fixed, b.fixed)
            return Ref(a.cls, a.born, fixed=fixed, by_value=True)
        return Text() if isinstance(a, Text) else a

    def _merge_tables(self, select: Literal, a: Table, b: Table) -> Table:
        if len(a.entries) < len(b.entries):
            select, a, b = select ^ 1, b, a
        left, right = a.entries, b.entries
        entries = {
            key: self.merge(select, left.get(key, ABSENT), right.get(key, ABSENT))
            for key in left | right
        }
        in_order = [key for key in entries if key in right] == list(right)
        return Table(entries, a.ordered and b.ordered and in_order)


def _choice(options: list[Option]) -> Value:
    live = [option for option in options if option[0] != FALSE] or options[:1]
    for guard, value in live:
        if guard == TRUE or len(live) == 1:
            return value
    if len(live) == 2:
        live[1] = (live[0][0] ^ 1, live[1][1])
    return Choice(live)
