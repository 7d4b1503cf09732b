"""Going through the items of anything, where their number may be a symbol."""

import enum
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sparring_sim.ir.aig import FALSE, TRUE
from sparring_sim.tracer import rows
from sparring_sim.tracer.arithmetic import Number, constant
from sparring_sim.tracer.machine import Exits, Machine, untraceable
from sparring_sim.tracer.outside import DICTS, OUTSIDE, ROWS, SETS, lookup
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import (
    class_of,
    if_present,
    presence,
    truth,
    unsupported,
    written_method,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    ListContents,
    Option,
    PushIterator,
    Reader,
    Ref,
    Span,
    Table,
    Value,
    View,
    Visit,
    is_constant,
)

MOST_SYMBOLIC_ROUNDS = 1024


class Box:
    """The class of a `Ref` that holds one value, such as a running total."""


def stream(
    m: Machine, push: Callable[[Visit, bool], object], reader: Reader | None = None
) -> PushIterator:
    return PushIterator(push, m.new(Box, False), reader)


def read_stream(m: Machine, reader: Reader) -> PushIterator:
    return stream(m, lambda visit, _: _walk(m, reader, visit), reader)


def _consume(m: Machine, iterator: PushIterator) -> None:
    m.when(truth(m, m.read(iterator.used)), lambda: m.refuse("uses an iterator a second time"))
    m.path.heap[iterator.used] = True


def each(m: Machine, iterable: Value, visit: Visit, any_order: bool = False) -> None:
    """With `any_order`, the caller's result must not depend on the order of the items."""

    def one(value: Value) -> None:
        if type(value) is PushIterator:
            _consume(m, value)
            value.push(visit, any_order)
        elif view := view_of(value):
            _each_entry(m, view, visit, any_order)
        elif method := written_method(value, "__iter__"):
            iterator = m.call(method, value)
            if type(iterator) is not PushIterator:
                unsupported(m, "iterates over", value)
            each(m, iterator, visit, any_order)
        else:
            _walk(m, reader_of(m, value), visit)

    m.split(iterable, one)


def check_iterable(m: Machine, iterable: Value) -> None:
    """The TypeError that CPython raises before anything asks for an item."""

    def check(value: Value) -> None:
        if type(value) not in (PushIterator, View):
            cls = class_of(m, value)
            if lookup(cls, "__iter__") is ABSENT and lookup(cls, "__getitem__") is ABSENT:
                m.fail(TypeError)

    m.split(iterable, check)


def begun(m: Machine, iterable: Value) -> Value:
    """`iterable`, for an iterator that is made now and consumed later.

    CPython raises if a deque, a dict or a set has changed in between, so that is refused.
    """
    check_iterable(m, iterable)
    refs = [option.table if type(option) is View else option for _, option in m.options(iterable)]
    strict = (deque, *DICTS, *SETS)
    starts = {ref: m.read(ref) for ref in refs if type(ref) is Ref and ref.cls in strict}

    def push(visit: Visit, any_order: bool) -> None:
        for ref, start in starts.items():
            if m.read(ref) is not start:
                m.refuse(f"changes a {ref.cls.__name__} after making an iterator over it")
        each(m, iterable, visit, any_order)

    return stream(m, push) if starts else iterable


def _walk(m: Machine, reader: Reader, visit: Visit) -> None:
    def rounds(exits: Exits) -> None:
        for at in itertools.count():
            m.step()
            present, item = reader(at)
            m.leave_if(present ^ 1, exits)
            if len(exits) > MOST_SYMBOLIC_ROUNDS:
                m.refuse(f"this loop may run more than {MOST_SYMBOLIC_ROUNDS:,} times", Suspect)
            visit(item)

    m.gather(rounds)


def view_of(value: Value) -> View | None:
    if type(value) is Ref and value.cls in DICTS + SETS:
        return View(value, "keys")
    return value if type(value) is View else None


def _entry(view: View, key: Value, value: Value) -> Value:
    return key if view.part == "keys" else value if view.part == "values" else (key, value)


def _is_ordered(ref: Ref, table: Table) -> bool:
    return len(table.entries) < 2 or (
        table.ordered and ref.cls not in SETS and not ref.attributes_of
    )


def _unchanged(m: Machine, ref: Ref, start: Table) -> Table:
    now: Table = m.read(ref)
    if now is not start and (
        list(now.entries) != list(start.entries)
        or any(
            presence(m, now.entries[key]) != presence(m, start.entries[key]) for key in now.entries
        )
    ):
        m.refuse(f"adds to or removes from a {ref.cls.__name__} while going through it")
    return now


def _check_keys(m: Machine, view: View, table: Table) -> None:
    """A table keeps the first of two equal keys, such as 1 and True, and paths may differ in it."""
    if view.part != "values" and view.table.owner != OUTSIDE:
        for key in table.entries:
            if len(spellings := m.outside.spellings.get(key, ())) > 1:
                m.refuse(f"goes through keys that mix {' and '.join(sorted(spellings))}")


def check_ties(m: Machine, result: Value) -> None:
    """Items that came in an unknown order were ranked, so equal ones must be just alike."""
    if isinstance(result, tuple):
        for item in result:
            check_ties(m, item)
        return
    options = [option for _, option in m.options(result)]
    is_mixed = any(type(option) is Number and option.boolean > TRUE for option in options)
    are_plain = all(type(option) is Number or is_constant(option) for option in options)
    if is_mixed or not are_plain or len(set(map(type, options))) > 1:
        m.refuse("ranks items of mixed types that come in no fixed order")


def _each_entry(m: Machine, view: View, visit: Visit, any_order: bool) -> None:
    ref, start = view.table, m.read(view.table)
    _check_keys(m, view, start)

    def visit_key(key: Value) -> None:
        entry = _unchanged(m, ref, start).entries[key]
        if_present(m, entry, lambda value: visit(_entry(view, key, value)), lambda: None)

    def visit_all() -> None:
        for key in start.entries:
            m.step()
            visit_key(key)
        _unchanged(m, ref, start)

    if _is_ordered(ref, start):
        visit_all()
        return
    why = f"depends on the order of a {ref.cls.__name__}, which varies; use sorted()"
    if not any_order:
        m.refuse(why)
    m.unordered_loops += 1
    with without_effects(m, why):
        visit_all()


@contextmanager
def without_effects(m: Machine, why: str) -> Iterator[None]:
    """Refuses a block that can raise, or that changes an object which was there before it."""
    before, line = set(m.path.heap), m.line
    changes, raised = len(m.changes), len(m.raised)
    try:
        yield
    finally:
        changed = any(ref in before for ref in m.changes[changes:])
        if changed or m.aig.possible(m.aig.any(m.guard(path) for path, _ in m.raised[raised:])):
            raise untraceable(line, why)


def reader_of(m: Machine, value: Value) -> Reader:
    """For what can be read by position. A list is read as it then is, as CPython does."""
    if type(value) is Choice:
        readers = [(guard, reader_of(m, option)) for guard, option in m.options(value)]
        return partial(_read_choice, m, readers)
    if type(value) is PushIterator:
        _consume(m, value)
        return value.reader or unsupported(m, "steps through", value)
    if type(value) is Span:
        return partial(_read_span, m, value)
    if view := view_of(value):
        return _table_reader(m, view)
    if type(value) is Ref and value.cls in ROWS:
        return partial(_read_row, m, value, m.read(value))
    if isinstance(value, enum.EnumType) and not written_method(value, "__iter__"):
        value = tuple(map(m.outside.value, value))
    if isinstance(value, tuple) or type(value) in (str, bytes, range):
        return lambda at: (TRUE, value[at]) if value[at : at + 1] else (FALSE, None)
    check_iterable(m, value)
    return unsupported(m, "iterates over", value)


def _read_choice(m: Machine, readers: list[tuple[int, Reader]], at: int) -> Option:
    read = [(guard, *reader(at)) for guard, reader in readers]
    items = [(guard, item) for guard, present, item in read if present != FALSE]
    present = m.aig.any(m.aig.and_(guard, present) for guard, present, _ in read)
    return present, m.one_of(items) if items else None


def _read_span(m: Machine, span: Span, at: int) -> Option:
    item = m.arithmetic.add(span.start, constant(at * span.step))
    ends = (item, span.stop) if span.step > 0 else (span.stop, item)
    return m.arithmetic.less(*ends), item.plain()


def _read_row(m: Machine, ref: Ref, start: ListContents, at: int) -> Option:
    row = m.read(ref)
    if ref.cls is deque and row is not start:
        m.refuse("changes a deque while going through it")
    return rows.holds(m, row, at), row.items[at] if at < len(row.items) else None


def _table_reader(m: Machine, view: View) -> Reader:
    start = m.read(view.table)
    _check_keys(m, view, start)
    keys = list(start.entries)
    steady = all(presence(m, entry) == TRUE for entry in start.entries.values())
    if not steady or not _is_ordered(view.table, start):
        unsupported(m, "steps through", view.table)

    def read(at: int) -> Option:
        entries = _unchanged(m, view.table, start).entries
        if at >= len(keys):
            return FALSE, None
        return TRUE, _entry(view, keys[at], m.prune(entries[keys[at]]))

    return read


def fold(
    m: Machine,
    iterable: Value,
    start: Value,
    combine: Callable[[Value, Value], Value],
    any_order: bool = False,
) -> Value:
    total = m.new(Box, start)

    def visit(item: Value) -> None:
        combined = combine(m.path.heap[total], item)
        m.path.heap[total] = combined

    each(m, iterable, visit, any_order)
    return m.path.heap.pop(total)


def row_of(m: Machine, iterable: Value, any_order: bool = False) -> ListContents:
    def one(value: Value) -> Value:
        if isinstance(value, tuple):
            return rows.whole(value)
        if type(value) is Ref and value.cls in ROWS:
            return m.read(value)
        if type(value) in (str, bytes, range) and not value[rows.LONGEST_ROW :]:
            return rows.whole(value)
        return fold(m, value, rows.EMPTY, partial(rows.appended, m), any_order)

    row: ListContents = m.split(iterable, one)
    return row


def tuple_of(m: Machine, row: ListContents) -> Value:
    return rows.by_length(m, row, lambda items: items)


def without_stop(m: Machine, action: Callable[[], Value]) -> Value:
    """Inside an iterator, CPython turns a StopIteration into something else."""
    before, line = len(m.raised), m.line
    m.open_tries += 1
    try:
        return action()
    finally:
        m.open_tries -= 1
        stops = [path for path, error in m.raised[before:] if issubclass(error.cls, StopIteration)]
        if m.aig.possible(m.aig.any(map(m.guard, stops))):
            raise untraceable(line, "may raise StopIteration inside an iterator")
