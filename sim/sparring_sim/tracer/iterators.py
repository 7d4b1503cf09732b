"""Built-in functions that make iterators, or consume them."""

import functools
import itertools
import math
import operator
from collections import deque
from functools import partial

from sparring_sim.ir.aig import FALSE
from sparring_sim.tracer import iteration, rows
from sparring_sim.tracer.arithmetic import Number, constant, within
from sparring_sim.tracer.comparisons import compare
from sparring_sim.tracer.iteration import begun, check_iterable, each, fold, stream
from sparring_sim.tracer.machine import Exits, Machine
from sparring_sim.tracer.models import models
from sparring_sim.tracer.outside import ROWS
from sparring_sim.tracer.scalars import (
    integer,
    numeric,
    or_else,
    truth,
    unsupported,
    without_absent,
    written_method,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    Option,
    PushIterator,
    Ref,
    Span,
    Value,
    Visit,
)


@models(enumerate)
def enumerated(m: Machine, iterable: Value, start: Value = 0) -> PushIterator:
    check_iterable(m, iterable)
    first = integer(m, start)
    if _has_reader(m, iterable):
        reader = iteration.reader_of(m, iterable)

        def read(at: int) -> Option:
            present, item = reader(at)
            return present, (m.arithmetic.add(first, constant(at)).plain(), item)

        return iteration.read_stream(m, read)

    iterable = begun(m, iterable)

    def push(visit: Visit, _: bool) -> None:
        def count(at: Value, item: Value) -> Value:
            visit((at, item))
            return m.arithmetic.add(integer(m, at), constant(1)).plain()

        fold(m, iterable, first.plain(), count)

    return stream(m, push)


def _has_reader(m: Machine, iterable: Value) -> bool:
    return all(
        value.reader is not None
        if type(value) is PushIterator
        else not iteration.view_of(value) and not written_method(value, "__iter__")
        for _, value in m.options(iterable)
    )


@models(zip)
def _zipped(m: Machine, *iterables: Value, strict: Value = False) -> PushIterator:
    for iterable in iterables:
        check_iterable(m, iterable)
    readers, checked = (
        [iteration.reader_of(m, iterable) for iterable in iterables],
        truth(m, strict),
    )

    def read(at: int) -> Option:
        items = [reader(at) for reader in readers]
        present = m.aig.all(there for there, _ in items) if items else FALSE
        uneven = m.aig.and_(present ^ 1, m.aig.any(there for there, _ in items))
        m.fail_if(m.aig.and_(checked, uneven), ValueError)
        return present, tuple(item for _, item in items)

    return iteration.read_stream(m, read)


@models(reversed)
def _backwards(m: Machine, sequence: Value, /) -> Value:
    def one(value: Value) -> PushIterator:
        ref: Ref = value
        if isinstance(value, tuple) or type(value) in (str, bytes, range):
            return iteration.read_stream(m, iteration.reader_of(m, value[::-1]))
        if type(value) is not Span and not (type(value) is Ref and value.cls in ROWS):
            unsupported(m, "reverses", value)
        start = iteration.row_of(m, value)
        length = rows.length_of(m, start)

        def read(at: int) -> Option:
            row = start if type(value) is Span else m.read(ref)
            if row.length is not start.length or (row is not start and ref.cls is deque):
                m.refuse("changes a list while going through it backwards")
            if at >= length.hi:
                return FALSE, None
            place = m.arithmetic.subtract(length, constant(at + 1))
            return rows.holds(m, row, at), rows.item_at(m, row, rows.inside(row, place))

        return iteration.read_stream(m, read)

    return m.split(sequence, one)


@models(sum)
def _sum(m: Machine, items: Value, /, start: Value = 0) -> Value:
    def add(total: Value, item: Value) -> Value:
        if float in (type(option) for side in (total, item) for _, option in m.options(side)):
            unsupported(m, "sums", 0.0)  # Its rounding depends on the version of Python.
        if commutes and not numeric(m, item, "__radd__"):
            return m.split(item, lambda one: add_other(total, one))
        return m.call(operator.add, total, item)

    def add_other(total: Value, item: Value) -> Value:
        if type(item) is Ref:
            unsupported(m, "sums", item)
        return m.call(operator.add, total, item)

    commutes = numeric(m, start, "__add__") is not None
    if not commutes and not isinstance(start, tuple | Ref):
        unsupported(m, "sums", start)
    return fold(m, items, start, add, any_order=commutes)


@models(math.prod)
def _product(m: Machine, items: Value, /, *, start: Value = 1) -> Value:
    return fold(m, items, start, partial(m.call, operator.mul))


@models(functools.reduce)
def _reduce(m: Machine, function: Value, items: Value, start: Value = ABSENT, /) -> Value:
    def combine(total: Value, item: Value) -> Value:
        return m.split(total, lambda one: item if one is ABSENT else m.call(function, one, item))

    return or_else(m, fold(m, items, start, combine), lambda: m.fail(TypeError))


def _stop_at(wanted: bool, m: Machine, items: Value, /) -> Value:
    def search(exits: Exits) -> Value:
        each(m, items, lambda item: m.leave_if(truth(m, item) ^ (not wanted), exits, wanted), True)
        return not wanted

    return m.gather(search)


models(any)(partial(_stop_at, True))
models(all)(partial(_stop_at, False))


def _extreme(
    op: str, m: Machine, first: Value, /, *rest: Value, key: Value = None, default: Value = ABSENT
) -> Value:
    def better(best: Value, item: Value) -> Value:
        new = (item if key is None else m.call(key, item), item)
        return m.split(best, lambda old: new if old is ABSENT else pick(new, old))

    def pick(new: tuple[Value, Value], old: tuple[Value, Value]) -> Value:
        rank, item = _better(m, op, new, old)
        return rank, rank if key is None else item  # The rank has the tighter range.

    if rest and default is not ABSENT:
        m.fail(TypeError)
    loops = m.unordered_loops
    found = fold(m, (first, *rest) if rest else first, ABSENT, better, any_order=key is None)
    if m.unordered_loops != loops and found is not ABSENT:
        iteration.check_ties(m, without_absent(found))
    best = or_else(m, found, lambda: m.fail(ValueError) if default is ABSENT else (None, default))
    return best[1]


def _better(m: Machine, op: str, new: tuple[Value, Value], old: tuple[Value, Value]) -> Value:
    best = m.merge(truth(m, compare(m, op, new[0], old[0])), new, old)
    a, b = numeric(m, new[0], f"__{op}__"), numeric(m, old[0], f"__{op}__")
    if a and b and type(best[0]) is Number:
        pick = min if op == "lt" else max
        return within(best[0], pick(a.lo, b.lo), pick(a.hi, b.hi)).plain(), best[1]
    return best


models(min)(partial(_extreme, "lt"))
models(max)(partial(_extreme, "gt"))


@models(iter)
def _iter(m: Machine, items: Value, /) -> Value:
    items = begun(m, items)
    return items if type(items) is PushIterator else stream(m, partial(each, m, items))


@models(next)
def _next(m: Machine, iterator: Value, default: Value = ABSENT, /) -> Value:
    def first(exits: Exits) -> Value:
        each(m, iterator, partial(m.leave, exits))
        return m.fail(StopIteration) if default is ABSENT else default

    if type(iterator) is not PushIterator:
        unsupported(m, "calls next() on", iterator)
    return m.gather(first)


@models(map)
def _map(m: Machine, function: Value, first: Value, /, *others: Value) -> PushIterator:
    items = _zipped(m, first, *others) if others else begun(m, first)

    def push(visit: Visit, any_order: bool) -> None:
        def apply(item: Value) -> None:
            visit(iteration.without_stop(m, lambda: m.call(function, *item if others else (item,))))

        each(m, items, apply, any_order)

    return stream(m, push)


@models(filter)
def _filter(m: Machine, function: Value, items: Value, /) -> PushIterator:
    def push(visit: Visit, any_order: bool) -> None:
        def sift(item: Value) -> None:
            kept = iteration.without_stop(m, lambda: m.call(function or bool, item))
            m.when(truth(m, kept), lambda: visit(item))

        each(m, items, sift, any_order)

    items = begun(m, items)
    return stream(m, push)


@models(itertools.chain)
def _chain(m: Machine, /, *parts: Value) -> PushIterator:
    def push(visit: Visit, any_order: bool) -> None:
        for part in parts:
            each(m, part, visit, any_order)

    return stream(m, push)


@models(itertools.product)
def _combinations(m: Machine, /, *parts: Value, repeat: Value = 1) -> PushIterator:
    pools = [iteration.tuple_of(m, iteration.row_of(m, part)) for part in parts]
    if type(repeat) is not int or Choice in map(type, pools):
        m.refuse("takes a product of lists whose lengths vary")
    picks = tuple(itertools.islice(itertools.product(*pools, repeat=repeat), rows.LONGEST_ROW + 1))
    if len(picks) > rows.LONGEST_ROW:
        m.refuse(f"takes a product of more than {rows.LONGEST_ROW:,} items")
    return iteration.read_stream(m, iteration.reader_of(m, picks))
