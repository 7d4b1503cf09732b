"""The state's layout: which registers hold a model, and how values go in and out of them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from sparring_sim.ir.aig import FALSE, At, Literal, Load
from sparring_sim.ir.memories import SHALLOWEST_ARRAY
from sparring_sim.tracer import rows
from sparring_sim.tracer.arithmetic import Number, constant, from_word
from sparring_sim.tracer.arrays import array_of, only_item
from sparring_sim.tracer.machine import Relayout, Unread
from sparring_sim.tracer.outside import DICTS, ROWS, SETS, attributes
from sparring_sim.tracer.parts import (
    Bits,
    Fields,
    Fixed,
    Link,
    Message,
    Numbers,
    Part,
    Walk,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Array,
    Choice,
    Line,
    ListContents,
    Partial,
    Ref,
    Table,
    Text,
    Value,
    is_number,
    options_of,
    retuple,
)

_MOST_SEPARATE_SLOTS = 8
_DEEPEST_STATE = 24
_OBSERVED_ITEMS = 2048
"""Of a memory, in each cycle on average."""
EVERY_ITEM = "[@]"
"""In the name of a register that is a column of a memory."""


class Items(Part):
    """A tuple, a list or a deque. Few items that are always there each have their own shape."""

    def __init__(self, cls: type, born: Line, setting: Value = None) -> None:
        self.cls, self.born, self.setting = cls, born, setting
        self.length = Numbers(is_length=True)
        self.slots: list[Shape] | None = None
        self.every_slot: Shape | None = None

    def _shapes(self) -> list["Shape"]:
        return [self.every_slot] * self.length.extent.hi if self.every_slot else self.slots or []

    def _row(self, walk: Walk, value: Value) -> ListContents:
        return walk.m.read(value) if type(value) is Ref else rows.whole(value)

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        row = self._row(walk, value)
        if self.slots is None:
            self.slots = [Shape() for _ in row.items]
        varies = type(row.length) is not int or row.length != len(self.slots)
        if not self.every_slot and (varies or _are_many_registers(self.slots)):
            self.every_slot = Shape()
        self.length.admit(walk, row.length, guard)
        for at, item in enumerate(row.items):
            (self.every_slot or self.slots[at]).admit(walk, item, guard)

    def observe(self, thing: Any) -> bool:
        shapes = [self.every_slot] * len(thing) if self.every_slot else self.slots or []
        if len(shapes) != len(thing) or (shapes and not shapes[0].options):
            return False
        self.length.observe(len(thing))
        return False not in list(map(Shape.observe, shapes, thing))

    def children(self) -> Iterator[tuple[str, Part]]:
        yield ":length", self.length
        names = getattr(self.cls, "_fields", None)
        for at, shape in enumerate(self._shapes()):
            yield f".{names[at]}" if names else f"[{at}]", shape

    def load(self, walk: Walk, bits: Bits) -> Value:
        length = self.length.load(walk, bits)
        items = tuple(shape.load(walk, bits) for shape in self._shapes())
        if self.cls not in ROWS:
            return retuple(self.cls, items)
        ref = Ref(self.cls, self.born, walk.owner, setting=self.setting)
        walk.m.path.heap[ref] = ListContents(items, length)
        return ref

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        m, row = walk.m, self._row(walk, value)
        bits = self.length.store(walk, row.length, guard)
        for at, shape in enumerate(self._shapes()):
            if at < len(row.items):
                bits += shape.store(walk, row.items[at], m.aig.and_(guard, rows.holds(m, row, at)))
            else:
                bits += [FALSE] * shape.width
        return bits


class Log(Items):
    """A list that starts empty. It needs no registers for as long as nothing reads it."""

    is_read = False

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        if self.is_read:
            super().admit(walk, value, guard)

    def observe(self, thing: Any) -> bool:
        return not self.is_read or super().observe(thing)

    def load(self, walk: Walk, bits: Bits) -> Value:
        if self.is_read:
            return super().load(walk, bits)
        ref = Ref(self.cls, self.born, walk.owner, setting=self.setting)
        walk.m.path.heap[ref] = Unread(self)
        return ref

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        return super().store(walk, value, guard) if self.is_read else []


class Method(Items):
    """A bound method."""

    def __init__(self, function: Value, born: Line) -> None:
        super().__init__(Partial, born)
        self.function = function

    def _row(self, walk: Walk, value: Value) -> ListContents:
        return rows.whole(value.args)

    def load(self, walk: Walk, bits: Bits) -> Value:
        return Partial(self.function, tuple(shape.load(walk, bits) for shape in self._shapes()))


class Entries(Part):
    """An object, a dict or a set."""

    def __init__(self, first: Ref) -> None:
        self.cls, self.born = first.cls, first.born
        self.setting, self.by_value = first.setting, first.by_value
        self.slots: dict[Any, Shape] = {}
        self.every_slot: Shape | None = None
        self.ordered, self._is_new = True, True
        self._last_observed: object = None

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        table = walk.m.read(value)
        is_memory = self.cls in DICTS and all(type(key) is int for key in self.slots)
        if is_memory and not self.every_slot and _are_many_registers(list(self.slots.values())):
            self.every_slot = Shape()
            self.slots = dict.fromkeys(self.slots, self.every_slot)
        for key in table.entries:
            if key not in self.slots:
                self.slots[key] = self.every_slot or Shape()
                if not self._is_new:
                    self.slots[key].admit(walk, ABSENT, guard)
        in_order = [key for key in self.slots if key in table.entries] == list(table.entries)
        self.ordered, self._is_new = self.ordered and table.ordered and in_order, False
        walk.ancestors.append(value)
        for key, shape in self.slots.items():
            shape.admit(walk, table.entries.get(key, ABSENT), guard)
        walk.ancestors.pop()

    def observe(self, thing: Any) -> bool:
        if self.cls in SETS or (self.by_value and thing is self._last_observed):
            return True
        self._last_observed = thing
        fits = True
        for key, value in (thing if self.cls in DICTS else attributes(thing)).items():
            fits &= key in self.slots and self.slots[key].observe(value)
        return fits

    def children(self) -> Iterator[tuple[str, Part]]:
        for key, shape in self.slots.items():
            yield f"[{key!r}]" if self.cls in DICTS + SETS else f".{key}", shape

    def load(self, walk: Walk, bits: Bits) -> Value:
        ref = Ref(self.cls, self.born, walk.owner, setting=self.setting)
        walk.ancestors.append(ref)
        table = Table(
            {key: shape.load(walk, bits) for key, shape in self.slots.items()}, self.ordered
        )
        walk.ancestors.pop()
        if self.by_value:
            ref.fixed, ref.by_value = table, True
        else:
            walk.m.path.heap[ref] = table
        return ref

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        entries, bits = walk.m.read(value).entries, []
        walk.ancestors.append(value)
        for key, shape in self.slots.items():
            bits += shape.store(walk, entries.get(key, ABSENT), guard)
        walk.ancestors.pop()
        return bits


class Memory(Part):
    """A list or a dict that is an array. One shape serves for every item."""

    def __init__(self, first: Ref, length: int | None) -> None:
        self.cls, self.born, self.setting = first.cls, first.born, first.setting
        self.length, self.item = length, Shape()
        self._unobserved = 0

    def _array(self, walk: Walk, ref: Ref) -> Array | tuple[Value, ...]:
        """Or the one item of a list or a dict that is new."""
        m = walk.m
        if found := array_of(m, ref):
            return found
        if (item := only_item(m, ref)) and getattr(m.read(ref), "length", None) == self.length:
            return item
        raise Relayout(self.born, False)

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        array = self._array(walk, value)
        for item in [write[2] for write in array.writes] if isinstance(array, Array) else array:
            self.item.admit(walk, item, guard)
        if any(isinstance(part, Memory) or part.cls in ROWS for part in self.item.parts()):
            raise Relayout(self.born, False)

    def observe(self, thing: Any) -> bool:
        """The larger it is, the less often it is looked through."""
        self._unobserved += _OBSERVED_ITEMS
        if self._unobserved < len(thing):
            return True
        self._unobserved = 0
        return all(map(self.item.observe, set(thing.values() if self.cls in DICTS else thing)))

    def children(self) -> Iterator[tuple[str, Part]]:
        yield EVERY_ITEM, self.item

    def load(self, walk: Walk, bits: Bits) -> Value:
        aig, columns = walk.m.aig, list(islice(bits, self.width))

        def fetch(index: Number) -> Value:
            address = aig.address(index.bits[:-1])
            return self.item.load(walk, (aig.memory_node(Load, bit, address) for bit in columns))

        ref = Ref(self.cls, self.born, walk.owner, setting=self.setting)
        walk.m.path.heap[ref] = Array(columns, fetch, self.length, self)
        return ref

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        aig, array = walk.m.aig, self._array(walk, value)
        if not isinstance(array, Array):
            return self.item.store(walk, array[0], guard)
        if array.home is not self:  # It has been moved here from another attribute.
            raise Relayout(self.born, False)
        bits = list(array.columns)
        for when, index, item in array.writes:
            word = self.item.store(walk, item, aig.and_(guard, when))
            if index is not None:
                address = aig.address(index.bits[:-1])
                when = aig.and_(when, aig.memory_node(At, address, address))
            bits = [aig.mux(when, new, old) for new, old in zip(word, bits, strict=True)]
        return bits


def _are_many_registers(slots: list["Shape"]) -> bool:
    return len(slots) > _MOST_SEPARATE_SLOTS and any(shape.width for shape in slots)


class Shape(Part):
    """Any of several kinds of value, told apart by a tag."""

    def __init__(self) -> None:
        self.options: dict[object, Part] = {}

    def admit(self, walk: Walk, value: Value, guard: Literal) -> None:
        line = walk.line
        walk.depth += 1
        if walk.depth > _DEEPEST_STATE:
            walk.refuse(f"has a state that nests more than {_DEEPEST_STATE} deep")
        for condition, option in options_of(value):
            walk.m.step()
            kind, when = walk.kind(option), walk.m.aig.and_(guard, condition)
            if kind not in self.options:
                if isinstance(option, tuple) and self.options and not walk.m.aig.possible(when):
                    continue
                self.options[kind] = _new_part(walk, kind, option)
            if type(option) is Ref and option.born[1]:
                walk.line = option.born
            self.options[kind].admit(walk, option, when)
            walk.line = line
        walk.depth -= 1

    def observe(self, thing: Any) -> bool:
        cls = type(thing)
        if cls is int or cls is bool:
            return int in self.options and self.options[int].observe(thing)
        if isinstance(thing, tuple):
            part = self.options.get((cls, len(thing)))
            return part is not None and part.observe(thing)
        parts = [part for part in self.options.values() if part.cls in (cls, None)]
        return bool(parts) and all(part.observe(thing) for part in parts if part.cls)

    @property
    def _tag_width(self) -> int:
        return max(len(self.options) - 1, 0).bit_length()

    def children(self) -> Iterator[tuple[str, Part]]:
        holding = [
            part for part in self.options.values() if not isinstance(part, Fixed | Link | Message)
        ]
        for at, part in enumerate(holding):
            yield f":{at}" if len(holding) > 1 else "", part

    def fields(self, path: str) -> Fields:
        yield f"{path}:kind" if any(True for _ in self.children()) else path, self._tag_width
        yield from super().fields(path)

    def load(self, walk: Walk, bits: Bits) -> Value:
        m, tag = walk.m, from_word(list(islice(bits, self._tag_width)))
        values = [part.load(walk, bits) for part in self.options.values()]
        guards = [m.arithmetic.equal(tag, constant(at)) for at in range(len(values) - 1)]
        guards.append(m.arithmetic.less(tag, constant(len(guards))) ^ 1)
        return Choice(list(zip(guards, values, strict=True))) if values[1:] else values[0]

    def store(self, walk: Walk, value: Value, guard: Literal) -> list[Literal]:
        aig, places = walk.m.aig, {kind: at for at, kind in enumerate(self.options)}
        tag, words = [FALSE] * self._tag_width, dict[Part, list[Literal]]()
        for condition, option in options_of(value):
            walk.m.step()
            kind, when = walk.kind(option), aig.and_(guard, condition)
            if kind not in places:
                walk.overflow_if(when)
                continue
            part = self.options[kind]
            if type(option) is Ref and not option.by_value and part.cls:
                walk.hold(option, when)
            tag = [
                aig.or_(bit, condition) if places[kind] >> n & 1 else bit
                for n, bit in enumerate(tag)
            ]
            word = [aig.and_(condition, bit) for bit in part.store(walk, option, when)]
            words[part] = list(map(aig.or_, word, words.get(part, word)))
        for part in self.options.values():
            tag += words[part] if part in words else [FALSE] * part.width
        return tag


def _new_part(walk: Walk, kind: Any, value: Value) -> Part:
    if is_number(value):
        return Numbers()
    if isinstance(value, tuple):
        return Items(type(value), walk.line)
    if type(value) is Text:
        return Message()
    if type(value) is Partial:
        return Method(value.function, walk.line)
    if type(value) is not Ref or not isinstance(kind, tuple):
        return Fixed(value)
    if kind[0] is Link:
        return Link(kind[1])
    if value.attributes_of:
        walk.refuse("keeps an object's __dict__ in its state")
    if array_of(walk.m, value):
        raise Relayout(value.born, False)
    is_array = walk.m.outside.arrays.get(value.born) if walk.owner == "model" else False
    if is_array and value.cls in DICTS and only_item(walk.m, value):
        return Memory(value, None)
    if is_array is not False and value.cls in (list, bytearray):
        length = len(walk.m.read(value).items)
        if length >= SHALLOWEST_ARRAY and only_item(walk.m, value):
            return Memory(value, length)
    if value.cls not in ROWS:
        return Entries(value)
    return (Items if walk.m.read(value).items else Log)(value.cls, value.born, value.setting)
