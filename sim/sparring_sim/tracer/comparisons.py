"""`==`, `<` and `is`."""

import ast
import dataclasses
import enum
import operator
import types
from collections.abc import Iterable
from functools import partial

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Number, constant, flag
from sparring_sim.tracer.machine import AFTER, Exits, Machine
from sparring_sim.tracer.outside import DICTS, FUNCTIONS, ROWS, SETS, lookup
from sparring_sim.tracer.scalars import (
    class_of,
    natively,
    numeric,
    or_else,
    presence,
    truth,
    unsupported,
    without_absent,
    written_method,
)
from sparring_sim.tracer.source import is_generated, is_written
from sparring_sim.tracer.values import (
    ABSENT,
    SCALARS,
    Choice,
    Closure,
    Foreign,
    ListContents,
    Partial,
    PushIterator,
    Ref,
    Span,
    Table,
    Text,
    Value,
    View,
    as_number,
    is_number,
)

COMPARISONS = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_MADE_BY_THE_TRACE = (Partial, Closure, PushIterator, View, Span, Text)


def equal(m: Machine, a: Value, b: Value) -> Literal:
    """Equality as containers compare their items: an object is equal to itself."""
    if a is b and type(a) is not Choice:
        return TRUE
    return truth(m, compare(m, "eq", a, b))


def compare(m: Machine, op: str, a: Value, b: Value) -> Value:
    methods = (f"__{op}__", f"__{_MIRRORED[op]}__")
    if (x := numeric(m, a, *methods)) and (y := numeric(m, b, *methods)):
        return flag(_compare_numbers(m, op, x, y))
    if type(a) is Choice or type(b) is Choice:
        if op in ("eq", "ne") and _is_simple(a) and _is_simple(b):
            same = m.aig.any(
                m.aig.and_(m.aig.and_(g, h), truth(m, compare(m, "eq", left, right)))
                for g, left in m.options(a)
                for h, right in m.options(b)
            )
            return flag(same ^ (op == "ne"))
        return m.split(a, lambda left: m.split(b, partial(compare, m, op, left)))
    if op in ("eq", "ne") and (a is None or b is None) and Text in (type(a), type(b)):
        return op == "ne"
    left, right = class_of(m, a), class_of(m, b)
    sides = [(op, a, b), (_MIRRORED[op], b, a)]
    if left is not right and issubclass(right, left):
        sides.reverse()

    def neither() -> Value:
        if op not in ("eq", "ne"):
            m.fail(TypeError)
        return flag((left is right and identical(m, a, b)) ^ (op == "ne"))

    return implemented(
        m, _one_side(m, *sides[0]), lambda: implemented(m, _one_side(m, *sides[1]), neither)
    )


def implemented(m: Machine, result: Value, otherwise: Value) -> Value:
    if all(option is not NotImplemented for _, option in m.options(result)):
        return result
    return m.split(result, lambda option: otherwise() if option is NotImplemented else option)


def _is_simple(value: Value) -> bool:
    if type(value) is Choice:
        return all(_is_simple(option) for _, option in value.options)
    return type(value) in (Number, int, bool, str, types.NoneType) or isinstance(value, enum.Enum)


def _compare_numbers(m: Machine, op: str, a: Number, b: Number) -> Literal:
    if op in ("eq", "ne"):
        return m.arithmetic.equal(a, b) ^ (op == "ne")
    if op in ("gt", "le"):
        a, b = b, a
    return m.arithmetic.less(a, b) ^ (op in ("le", "ge"))


def _one_side(m: Machine, op: str, a: Value, b: Value) -> Value:
    """`a.__op__(b)`."""
    left, right = class_of(m, a), class_of(m, b)
    method = lookup(left, f"__{op}__")
    if is_written(method) or is_generated(method):
        return m.call(method, a, b)
    if method is lookup(object, f"__{op}__"):
        if op != "ne":
            return NotImplemented
        return m.split(
            _one_side(m, "eq", a, b),
            lambda same: same if same is NotImplemented else flag(truth(m, same) ^ 1),
        )
    if isinstance(a, tuple) and isinstance(b, tuple):
        return _compare_rows(m, op, ListContents(a, len(a)), ListContents(b, len(b)))
    if left in ROWS and left is right:
        return _compare_rows(m, op, m.read(a), m.read(b))
    if left in SETS and right in SETS:
        return flag(_compare_sets(m, op, m.read(a), m.read(b)))
    if left in DICTS and right in DICTS and op in ("eq", "ne"):
        return flag(_equal_tables(m, m.read(a), m.read(b)) ^ (op == "ne"))
    if not isinstance(method, types.WrapperDescriptorType):
        unsupported(m, "compares", a, b)
    if not any(issubclass(left, family) and issubclass(right, family) for family in _FAMILIES):
        if left is right:
            unsupported(m, "compares", a, b)
        return NotImplemented
    if written_method(b, f"__{_MIRRORED[op]}__"):
        unsupported(m, "compares", a, b)
    return natively(m, "this comparison", getattr(operator, op), a, b)


_FAMILIES = ((int, float), str, (bytes, bytearray), range)
"""Built-in types that know how to compare with each other."""


def _all_equal(m: Machine, pairs: Iterable[tuple[Literal, Value, Value]], same: Literal) -> Literal:
    """Whether `same`, and each pair that counts is equal. It stops as CPython does."""
    for counts, a, b in pairs:
        if same == FALSE:
            break
        if _is_simple(a) and _is_simple(b):
            alike = m.aig.or_(counts ^ 1, equal(m, a, b))
        else:
            asked = m.aig.and_(same, counts)
            alike = truth(m, m.when(asked, partial(lambda x, y: flag(equal(m, x, y)), a, b), True))
        same = m.aig.and_(same, alike)
    return same


def _compare_rows(m: Machine, op: str, a: ListContents, b: ListContents) -> Value:
    lengths = as_number(a.length), as_number(b.length)
    pairs = [
        (m.aig.all(m.arithmetic.less(constant(at), length) for length in lengths), x, y)
        for at, (x, y) in enumerate(zip(a.items, b.items, strict=False))
    ]
    if op in ("eq", "ne"):
        return flag(_all_equal(m, pairs, m.arithmetic.equal(*lengths)) ^ (op == "ne"))

    def first_difference(exits: Exits) -> Value:
        by_length = flag(_compare_numbers(m, op, *lengths))
        for counts, x, y in pairs:
            m.leave_if(counts ^ 1, exits, by_length)
            decided = partial(lambda x, y: m.leave(exits, compare(m, op, x, y)), x, y)
            m.when(equal(m, x, y) ^ 1, decided)
        return by_length

    return m.gather(first_difference)


def _compare_sets(m: Machine, op: str, a: Table, b: Table) -> Literal:
    def within(inner: Table, outer: Table) -> Literal:
        return m.aig.all(
            m.aig.or_(presence(m, entry) ^ 1, presence(m, outer.entries.get(key, ABSENT)))
            for key, entry in inner.entries.items()
        )

    below, above = within(a, b), within(b, a)
    if op in ("eq", "ne"):
        return m.aig.and_(below, above) ^ (op == "ne")
    if op in ("gt", "ge"):
        below, above = above, below
    return below if op in ("le", "ge") else m.aig.and_(below, above ^ 1)


def _equal_tables(m: Machine, a: Table, b: Table) -> Literal:
    pairs = [
        (presence(m, entry), without_absent(entry), without_absent(b.entries[key]))
        for key, entry in a.entries.items()
        if key in b.entries
    ]
    return _all_equal(m, pairs, _compare_sets(m, "eq", a, b))


def compare_records(m: Machine, op: str, owner: type, a: Ref, b: Value) -> Value:
    """What `dataclass` writes for a comparison."""

    def fields(ref: Ref) -> tuple[Value, ...]:
        entries = m.read(ref).entries
        return tuple(
            or_else(m, entries.get(field.name, ABSENT), lambda: unsupported(m, "compares", ref))
            for field in dataclasses.fields(owner)
            if field.compare
        )

    def against(other: Value) -> Value:
        if class_of(m, other) is not a.cls:
            return NotImplemented
        return compare(m, op, fields(a), fields(other))

    return m.split(b, against)


def identical(m: Machine, a: Value, b: Value) -> Literal:
    """`a is b`. Where that is up to CPython, as between two equal ints, it is refused."""
    if type(a) is Choice or type(b) is Choice:
        return m.aig.any(
            m.aig.and_(guard := m.aig.and_(g, h), _identical(m, guard, left, right))
            for g, left in m.options(a)
            for h, right in m.options(b)
        )
    return _identical(m, TRUE, a, b)


def _identical(m: Machine, guard: Literal, a: Value, b: Value) -> Literal:
    same = unsure = FALSE
    if is_number(a) and is_number(b):
        x, y = as_number(a), as_number(b)
        alike = m.arithmetic.equal(x, y)
        same = m.aig.all([x.boolean, y.boolean, alike])
        unsure = m.aig.all([x.boolean ^ 1, y.boolean ^ 1, alike])
    elif a is None or b is None or isinstance(a, _UNIQUE) or isinstance(b, _UNIQUE):
        same = TRUE if a is b else FALSE
    elif type(a) is Ref and type(b) is Ref:
        across_the_edge = {a.owner, b.owner} == {"model", AFTER}
        copies = a.by_value or a.attributes_of is not None or across_the_edge
        same, unsure = int(a is b), int(copies and a is not b and a.cls is b.cls)
    elif type(a) in SCALARS and type(b) in SCALARS:
        unsure = int(type(a) is type(b) and repr(a) == repr(b))
    elif type(a) is Foreign and type(b) is Foreign:
        same = int(a is b)
    else:
        made = type(a) in _MADE_BY_THE_TRACE or type(b) in _MADE_BY_THE_TRACE
        unsure = int(made or type(a) is type(b))
    if unsure != FALSE:
        why = "`is` between numbers, strings, tuples or frozen records is up to CPython; use =="
        m.when(m.aig.and_(guard, unsure), lambda: m.refuse(why))
    return same


_UNIQUE = (enum.Enum, type, types.ModuleType, types.NotImplementedType, *FUNCTIONS)
