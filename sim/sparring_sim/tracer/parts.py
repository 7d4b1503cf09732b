"""The leaves of a state's layout, and what every part of it can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NoReturn

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Number, constant, from_word, within
from sparring_sim.tracer.machine import Machine, untraceable
from sparring_sim.tracer.outside import OUTSIDE
from sparring_sim.tracer.scalars import describe
from sparring_sim.tracer.values import (
    Choice,
    Closure,
    Line,
    Partial,
    PushIterator,
    Ref,
    Span,
    Super,
    Text,
    Value,
    View,
    as_number,
    kind_of,
)
from sparring_sim.tracer.widths import Extent

Fields = Iterator[tuple[str, int]]
"""The name and width of each register."""
Bits = Iterator[Literal]


@dataclass
class Walk:
    """One pass over a state."""

    m: Machine
    owner: str
    line: Line
    ancestors: list[Value] = field(default_factory=list)
    depth: int = 0
    misfit: Literal = FALSE
    held: dict[Ref, Literal] = field(default_factory=dict)
    """When each object has been stored already."""
    shared: dict[Line, Literal] = field(default_factory=dict)
    """When an object that was made on this line is in two places."""

    def refuse(self, why: str) -> NoReturn:
        raise untraceable(self.line, f"the {self.owner} {why}")

    def overflow_if(self, guard: Literal, condition: Literal = TRUE) -> None:
        self.misfit = self.m.aig.or_(self.misfit, self.m.aig.and_(guard, condition))

    def hold(self, ref: Ref, guard: Literal) -> None:
        aig, earlier = self.m.aig, self.held.get(ref, FALSE)
        twice = guard if ref.owner not in (None, self.owner) else aig.and_(earlier, guard)
        self.shared[ref.born] = aig.or_(self.shared.get(ref.born, FALSE), twice)
        self.held[ref] = aig.or_(earlier, guard)

    def kind(self, value: Value) -> object:
        if type(value) is Ref and (value.owner != OUTSIDE or value.by_value):
            for up, ancestor in enumerate(reversed(self.ancestors)):
                if ancestor is value:
                    return Link, up
            return Ref, value.cls, value.setting
        # Only a Partial's arguments get registers, so its function must hold nothing that varies.
        varying = (Partial, Ref, Choice)
        if type(value) is Partial and not value.kwargs and type(value.function) not in varying:
            return Partial, self.kind(value.function), len(value.args)
        if type(value) is Closure and value.is_constant:
            return id(value)
        if type(value) in (Partial, Closure, PushIterator, View, Span, Super, slice):
            self.line, _ = self.m.assigned_at.get(id(value), (self.line, value))
            self.refuse(f"keeps {describe(value)} in its state")
        return kind_of(value)


class Part(ABC):
    """The registers for one kind of value."""

    cls: Any = None
    """The class of the objects that `observe` takes."""

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:  # noqa: B027
        """Grows to hold a traced value."""

    def observe(self, thing: Any) -> bool:
        """Notes the numbers in an object of CPython; False if there is no place for some."""
        return True

    def children(self) -> Iterator[tuple[str, "Part"]]:
        yield from ()

    def fields(self, path: str) -> Fields:
        for name, child in self.children():
            yield from child.fields(path + name)

    def parts(self) -> Iterator["Part"]:
        yield self
        for child in dict.fromkeys(child for _, child in self.children()):
            yield from child.parts()

    @property
    def width(self) -> int:
        return sum(width for _, width in self.fields(""))

    @abstractmethod
    def load(self, walk: Walk, bits: Bits) -> Value: ...

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        """`guard` says when the value counts."""
        return []


class Fixed(Part):
    def __init__(self, value: Value) -> None:
        self.value = value

    def load(self, walk: Walk, bits: Bits) -> Value:
        return self.value


class Message(Part):
    """Text made from a number. It has no registers, so a later cycle may not look at it."""

    def load(self, walk: Walk, bits: Bits) -> Value:
        return Text()


class Link(Part):
    """A reference back to an object that holds this one."""

    def __init__(self, up: int) -> None:
        self.up = up

    def load(self, walk: Walk, bits: Bits) -> Value:
        return walk.ancestors[-1 - self.up]


class Numbers(Part):
    cls = int

    def __init__(self, is_length: bool = False) -> None:
        self.extent = Extent(is_length)
        self.booleans: set[Literal] = set()
        """Which of TRUE, for a bool, and FALSE, for an int, it may be."""

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        number = as_number(value)
        self.booleans |= {number.boolean} if number.boolean <= TRUE else {TRUE, FALSE}
        self.extent.admit(number)

    def observe(self, thing: int) -> bool:
        self.extent.observe(int(thing))
        return True

    def fields(self, path: str) -> Fields:
        yield path, self.extent.width
        yield f"{path}:bool", len(self.booleans) > 1

    def load(self, walk: Walk, bits: Bits) -> Value:
        extent = self.extent
        word = list(islice(bits, extent.width))
        whole = from_word(word, extent.lo < 0) if word else constant(extent.lo)
        number = within(whole, extent.lo, extent.hi)
        boolean = next(bits) if len(self.booleans) > 1 else max(self.booleans)
        return Number(number.bits, number.lo, number.hi, boolean, frozenset([extent])).plain()

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        number, extent = as_number(value), self.extent
        walk.overflow_if(guard, walk.m.arithmetic.outside(number, extent.lo, extent.hi))
        return [*number.word(extent.width), *[number.boolean] * (len(self.booleans) > 1)]
