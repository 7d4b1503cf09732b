"""Arithmetic, subscripts, `in` and `len`, on whatever they are applied to."""

import ast
import enum
import operator
import types
from collections import deque
from functools import partial

from sparring_sim.ir.memories import MOST_MEMORY_BITS
from sparring_sim.ir.values import BITS, Inputs
from sparring_sim.tracer import arrays, lists, rows, tables, text
from sparring_sim.tracer.arithmetic import Number, constant, flag, within
from sparring_sim.tracer.comparisons import implemented
from sparring_sim.tracer.iteration import row_of, tuple_of
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.models import models
from sparring_sim.tracer.outside import DICTS, ROWS, SETS, lookup
from sparring_sim.tracer.scalars import (
    checked_length,
    class_of,
    integer,
    natively,
    numeric,
    possibilities,
    presence,
    truth,
    unsupported,
    written_method,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    ListContents,
    PushIterator,
    Ref,
    Span,
    Text,
    Value,
    View,
    is_constant,
    is_number,
)

BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
UNARY = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
WIDEST_NUMBER = 1 << 14


def binary(m: Machine, op: str, a: Value, b: Value, in_place: bool = False) -> Value:
    names = (f"__{op}__", f"__r{op}__")
    if (x := numeric(m, a, *names)) and (y := numeric(m, b, *names)):
        return _on_numbers(m, op, x, y)
    if op == "add" and not in_place and _are_lists(m, a) and _are_lists(m, b):
        return m.new(list, rows.joined(m, row_of(m, a), row_of(m, b)))
    if type(a) is Choice or type(b) is Choice:
        return m.split(
            a, lambda left: m.split(b, lambda right: binary(m, op, left, right, in_place))
        )
    attempts = [(written_method(a, names[0]), a, b)]
    if (left := class_of(m, a)) is not (right := _class_or_none(m, b)):
        attempts.append((written_method(b, names[1]), b, a))
        if right and issubclass(right, left) and attempts[1][0]:
            unsupported(m, "combines", a, b)
    if in_place:
        attempts.insert(0, (written_method(a, f"__i{op}__"), a, b))
    written = [attempt for attempt in attempts if attempt[0]]
    if not written:
        return _on_built_ins(m, op, a, b, in_place)
    if not attempts[-2 if left is not right else -1][0] and not in_place and not is_number(a):
        unsupported(m, "combines", a, b)

    def attempt(at: int) -> Value:
        if at == len(written):
            return m.fail(TypeError) if type(a) is type(b) is Ref else unsupported(m, "adds", a, b)
        return implemented(m, m.call(*written[at]), partial(attempt, at + 1))

    return attempt(0)


def _class_or_none(m: Machine, value: Value) -> type | None:
    return None if type(value) in (PushIterator, View) else class_of(m, value)


def _are_lists(m: Machine, value: Value) -> bool:
    return all(type(option) is Ref and option.cls is list for _, option in m.options(value))


def _on_numbers(m: Machine, op: str, a: Number, b: Number) -> Value:
    math = m.arithmetic
    widest = {"lshift": len(a.bits) + b.hi, "pow": len(a.bits) * b.hi}.get(op, len(a.bits))
    if widest > WIDEST_NUMBER:
        m.refuse(f"may make a number of more than {WIDEST_NUMBER:,} bits")
    if op in ("truediv", "matmul") or (
        type(a.plain()) is not Number and type(b.plain()) is not Number
    ):
        name = "true division (use //)" if op == "truediv" else "this operator"
        return natively(m, name, getattr(operator, f"__{op}__"), a.plain(), b.plain())
    if op in ("floordiv", "mod"):
        m.fail_if(math.nonzero(b) ^ 1, ZeroDivisionError)
        return math.divide(a, b)[op == "mod"].plain()
    if op in ("lshift", "rshift"):
        m.fail_if(math.less(b, constant(0)), ValueError)
        shift = math.shift_left if op == "lshift" else math.shift_right
        return shift(a, within(b, 0, b.hi)).plain()
    if op == "pow":
        return _power(m, a, b)
    if op == "mul" and len(a.bits) * len(b.bits) > 1 << 15:
        m.refuse("multiplies numbers that are too wide")
    circuits = {
        "add": math.add,
        "sub": math.subtract,
        "mul": math.multiply,
        "and": math.and_,
        "or": math.or_,
        "xor": math.xor,
    }
    return circuits[op](a, b).plain()


def _power(m: Machine, base: Number, exponent: Number) -> Value:
    if exponent.lo >= 0 and base.lo == base.hi == 2:
        return m.arithmetic.shift_left(constant(1), exponent).plain()
    if exponent.lo < 0 or base.lo == base.hi:
        return natively(m, "this power", pow, base.plain(), exponent.plain())

    def raised_to(count: int) -> Value:
        product = constant(1)
        for _ in range(count):
            m.step()
            product = m.arithmetic.multiply(product, base)
        return product.plain()

    counts = possibilities(m, exponent.plain()) or unsupported(m, "raises to", exponent)
    return m.for_options(counts, raised_to)


def _on_built_ins(m: Machine, op: str, a: Value, b: Value, in_place: bool) -> Value:
    left, right = class_of(m, a), _class_or_none(m, b)
    if in_place and op == "add" and left in ROWS:
        lists.extend(m, a, b)
        return a
    if op == "add" and isinstance(a, tuple) and isinstance(b, tuple):
        return (*a, *b)
    if op == "add" and left is right is list:
        return binary(m, op, a, b)
    if op == "mul" and (left is list or isinstance(a, tuple)) and right and issubclass(right, int):
        return _repeated(m, a, b, in_place)
    if op == "mul" and (right is list or isinstance(b, tuple)) and issubclass(left, int):
        return _repeated(m, b, a, False)
    if op in tables.SET_OPERATORS and left in SETS and right in SETS:
        if in_place and left is set:
            tables.update_set(op, m, a, b)
            return a
        return tables.combine_sets(op, m, a, b)
    if op == "or" and left in DICTS[:2] and right in DICTS[:2]:
        tables.update(m, merged := a if in_place else tables.copy(m, a), b)
        return merged if left is right or in_place else unsupported(m, "combines", a, b)
    if op == "add" and left is right is str and Text in (type(a), type(b)):
        return Text()
    if op == "mod" and type(a) is str and not is_constant(b):
        return text.interpolated(m, a, b)
    if op == "or" and all(x is None or isinstance(x, type | types.UnionType) for x in (a, b)):
        return m.fail(TypeError) if a is b is None else a | b
    if right and lookup(left, f"__{op}__") is lookup(right, f"__r{op}__") is ABSENT:
        m.fail(TypeError)
    if (a is None or b is None) and left not in (str, bytes):
        m.fail(TypeError)
    name = "arithmetic with floats" if float in (left, right) else "this operator"
    return natively(m, name, getattr(operator, f"__{op}__"), a, b)


def _repeated(m: Machine, sequence: Value, times: Value, in_place: bool) -> Value:
    def repeat(count: int, items: tuple[Value, ...]) -> Value:
        if len(items) * count > (most := MOST_MEMORY_BITS if len(items) == 1 else rows.LONGEST_ROW):
            m.refuse(f"makes a list of more than {most:,} items")
        return rows.whole(items * count)

    counts = possibilities(m, integer(m, times).plain()) or unsupported(m, "repeats by", times)
    once = row_of(m, sequence)
    row = m.for_options(counts, lambda count: rows.by_length(m, once, partial(repeat, count)))
    if isinstance(sequence, tuple):
        return tuple_of(m, row)
    if in_place:
        m.write(sequence, row)
    return sequence if in_place else m.new(list, row)


def unary(m: Machine, op: str, value: Value) -> Value:
    math, name = m.arithmetic, f"__{op}__"
    if number := numeric(m, value, name):
        circuits = {"neg": math.negate, "invert": math.invert, "abs": math.absolute}
        return circuits[op](number).plain() if op in circuits else integer(m, number).plain()

    def one(option: Value) -> Value:
        if is_number(option):
            return unary(m, op, option)
        if method := written_method(option, name):
            return m.call(method, option)
        if lookup(class_of(m, option), name) is ABSENT:
            m.fail(TypeError)
        return natively(m, "this operator", getattr(operator, name), option)

    return m.split(value, one)


def get_item(m: Machine, container: Value, key: Value) -> Value:
    if type(container) is Choice and type(key) is slice and _are_lists(m, container):
        return m.new(list, rows.sliced(m, row_of(m, container), key))
    return m.split(container, lambda one: _get_item(m, one, key))


def _get_item(m: Machine, container: Value, key: Value) -> Value:
    cls = class_of(m, container)
    if cls is Inputs and type(key) is str:
        is_array = key + BITS in m.read(container).entries
        return m.call(getattr, container, key + BITS * is_array)
    if method := written_method(container, "__getitem__"):
        return m.call(method, container, key)
    if cls in DICTS:
        return tables.get_item(m, container, key)
    if isinstance(container, tuple) or cls in ROWS or type(container) in (bytes, str, range):
        if type(key) is not slice:
            if type(container) in (str, range, tuple) and type(key) is int:
                try:
                    return container[key]
                except IndexError:
                    m.fail(IndexError)
            if array := arrays.array_of(m, container):
                return arrays.find(m, container, array, key)
            row = row_of(m, container)
            return rows.item_at(m, row, rows.position(m, row, key))
        if cls is deque:
            m.fail(TypeError)
        if cls in ROWS:
            return m.new(cls, rows.sliced(m, m.read(container), key))
        return rows.by_slice(m, key, lambda cut: container[cut])
    if type(container) is Text and (is_constant(key) or type(key) is not slice):
        return natively(m, "indexing", operator.getitem, container, key)
    if isinstance(container, enum.EnumType):
        return natively(m, "this lookup", container.__getitem__, key)
    if isinstance(container, type) and cls is type and container in (*ROWS, *DICTS, *SETS, tuple):
        return container  # As in deque[int]().
    if lookup(cls, "__getitem__") is ABSENT and not isinstance(container, type):
        m.fail(TypeError)
    return unsupported(m, "indexes", container)


def set_item(m: Machine, container: Value, key: Value, value: Value) -> None:
    """ABSENT deletes it."""
    name, values = ("__delitem__", ()) if value is ABSENT else ("__setitem__", (value,))

    def one(ref: Value) -> None:
        cls = class_of(m, ref)
        if method := written_method(ref, name):
            m.call(method, ref, key, *values)
        elif lookup(cls, name) is ABSENT or (cls is deque and type(key) is slice):
            m.fail(TypeError)
        elif cls in DICTS:
            (tables.set_item if values else tables.pop)(m, ref, key, *values)
        elif cls is list and type(key) is slice:
            _set_slice(m, ref, key, row_of(m, value) if values else None)
        elif cls not in ROWS or type(key) is slice:
            unsupported(m, "changes", ref)
        elif values and (array := arrays.array_of(m, ref)):
            arrays.store(m, ref, array, key, lists.storable(m, ref, value))
        elif values:
            item = lists.storable(m, ref, value)
            m.write(ref, rows.replaced(m, m.read(ref), rows.position(m, m.read(ref), key), item))
        else:
            lists.pop(m, ref, key)

    m.split(container, one)


def _set_slice(m: Machine, ref: Ref, part: slice, new: ListContents | None) -> None:
    def assign(cut: slice, old: tuple[Value, ...], added: tuple[Value, ...]) -> Value:
        items = list(old)
        if new is None:
            del items[cut]
        elif cut.step in (None, 1) or len(items[cut]) == len(added):
            items[cut] = added
        else:
            m.fail(ValueError)
        return rows.whole(items)

    def with_cut(cut: slice) -> Value:
        return rows.by_length(
            m, row, lambda old: rows.by_length(m, new or rows.EMPTY, partial(assign, cut, old))
        )

    row = m.read(ref)
    m.write(ref, rows.by_slice(m, part, with_cut))


def contains(m: Machine, container: Value, item: Value) -> Value:
    def one(whole: Value) -> Value:
        if type(whole) is View and whole.part == "keys":
            whole = whole.table
        if method := written_method(whole, "__contains__"):
            return flag(truth(m, m.call(method, whole, item)))
        if type(whole) is Ref and whole.cls in DICTS + SETS:
            if type(item) is Ref and item.cls is set:
                unsupported(m, "looks for", item)
            if array := arrays.array_of(m, whole):
                return flag(presence(m, arrays.find(m, whole, array, item)))
            return flag(tables.has(m, m.read(whole), item))
        if type(whole) in (range, Span) and (number := numeric(m, item, "__eq__")):
            return flag(_in_range(m, whole, number))
        if type(whole) in (str, bytes, Text) or isinstance(whole, enum.Enum | type):
            if not isinstance(whole, type):
                return natively(m, "`in`", operator.contains, whole, item)
            if not isinstance(item, enum.Enum):
                unsupported(m, "looks for", item)
        if type(whole) is Ref and whole.cls not in ROWS and hasattr(whole.cls, "__contains__"):
            unsupported(m, "searches", whole)
        return lists.contains(m, whole, item)

    return m.split(container, one)


def _in_range(m: Machine, span: Span | range, number: Number) -> int:
    math, start, stop = m.arithmetic, integer(m, span.start), integer(m, span.stop)
    if span.step > 0:
        inside = m.aig.and_(math.less(number, start) ^ 1, math.less(number, stop))
    else:
        inside = m.aig.and_(math.less(start, number) ^ 1, math.less(stop, number))
    _, rest = math.divide(math.subtract(number, start), constant(abs(span.step)))
    return m.aig.and_(inside, math.nonzero(rest) ^ 1)


@models(len)
def length(m: Machine, sized: Value, /) -> Value:
    def one(value: Value) -> Value:
        value = value.table if type(value) is View else value
        cls = class_of(m, value)
        if method := written_method(value, "__len__"):
            return checked_length(m, m.call(method, value))
        if cls in ROWS:
            return (arrays.array_of(m, value) or m.read(value)).length
        if cls in DICTS + SETS:
            return tables.size(m, m.read(value))
        if isinstance(value, tuple | enum.EnumType):
            return len(value)
        if type(value) is Span:
            return row_of(m, value).length
        if lookup(cls, "__len__") is ABSENT:
            m.fail(TypeError)
        return natively(m, "len()", len, value)

    return m.split(sized, one)
