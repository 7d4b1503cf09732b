"""The methods of lists, deques, bytearrays and tuples."""

from collections import deque
from functools import partial

from sparring_sim.ir.memories import MOST_MEMORY_BITS
from sparring_sim.tracer import rows
from sparring_sim.tracer.arithmetic import Number, constant, flag, from_word, within
from sparring_sim.tracer.comparisons import compare, equal
from sparring_sim.tracer.iteration import (
    check_ties,
    each,
    fold,
    row_of,
    tuple_of,
    without_effects,
)
from sparring_sim.tracer.iterators import enumerated
from sparring_sim.tracer.machine import Exits, Machine, Unread
from sparring_sim.tracer.models import methods, models
from sparring_sim.tracer.outside import ROWS
from sparring_sim.tracer.scalars import integer, numeric, possibilities, truth, unsupported
from sparring_sim.tracer.values import ListContents, Ref, Value, as_number, is_constant


@models(list)
def new_list(m: Machine, items: Value = (), /) -> Ref:
    return m.new(list, row_of(m, items))


@models(tuple)
def _new_tuple(m: Machine, items: Value = (), /) -> Value:
    return tuple_of(m, row_of(m, items))


@models(deque)
def _new_deque(m: Machine, iterable: Value = (), maxlen: Value = None) -> Ref:
    if maxlen is not None and (type(maxlen) is not int or maxlen < 0):
        unsupported(m, "limits a deque by", maxlen)
    ref = m.new(deque, rows.EMPTY, maxlen)
    extend(m, ref, iterable)
    return ref


@models(bytearray)
def _new_bytearray(m: Machine, source: Value = (), /) -> Ref:
    ref = m.new(bytearray, rows.EMPTY)
    if type(source) is int and 0 <= source <= MOST_MEMORY_BITS // 8:
        m.write(ref, rows.whole([0] * source))
    elif isinstance(source, tuple | bytes | Ref):
        extend(m, ref, source)
    else:
        unsupported(m, "makes a bytearray of", source)
    return ref


def storable(m: Machine, ref: Ref, value: Value) -> Value:
    if ref.cls is not bytearray:
        return value
    byte, less = integer(m, value), m.arithmetic.less
    m.fail_if(m.aig.or_(less(byte, constant(0)), less(constant(255), byte)), ValueError)
    return within(byte, 0, 255).plain()


def _is_full(m: Machine, ref: Ref) -> int:
    if ref.setting is None:
        return False
    return m.arithmetic.less(rows.length_of(m, m.read(ref)), constant(ref.setting)) ^ 1


@methods(ROWS, "append")
def append(m: Machine, ref: Ref, value: Value, /) -> None:
    value = storable(m, ref, value)
    if type(m.path.heap.get(ref)) is Unread or ref.setting == 0:
        m.check_writable(ref)
        return
    m.when(_is_full(m, ref), lambda: _pop_left(m, ref))
    _store(m, ref, rows.appended(m, m.read(ref), value))


def _store(m: Machine, ref: Ref, row: ListContents) -> None:
    """Of a row that is known to be within the deque's `maxlen`."""
    if ref.setting is not None and len(row.items) > ref.setting:
        row = rows.row_within(row.items[: ref.setting], as_number(row.length))
    m.write(ref, row)


@models(deque.appendleft)
def _append_left(m: Machine, ref: Ref, value: Value, /) -> None:
    if ref.setting != 0:
        m.when(_is_full(m, ref), lambda: pop(m, ref))
        _store(m, ref, rows.inserted(m, m.read(ref), constant(0), value))


@methods(ROWS, "extend")
def extend(m: Machine, ref: Ref, items: Value, /) -> None:
    if any(option is ref for _, option in m.options(items)):
        items = new_list(m, items)
    each(m, items, partial(append, m, ref))


@models(deque.extendleft)
def _extend_left(m: Machine, ref: Ref, items: Value, /) -> None:
    each(m, items, partial(_append_left, m, ref))


@methods(ROWS, "insert")
def _insert(m: Machine, ref: Ref, index: Value, value: Value, /) -> None:
    math, at, value = m.arithmetic, integer(m, index), storable(m, ref, value)
    m.fail_if(_is_full(m, ref), IndexError)
    length = rows.length_of(m, m.read(ref))
    at = math.mux(at.bits[-1], math.add(at, length), at)
    at = math.mux(at.bits[-1], constant(0), math.mux(math.less(length, at), length, at))
    _store(m, ref, rows.inserted(m, m.read(ref), within(at, 0, length.hi), value))


@models(list.pop, bytearray.pop)
def pop(m: Machine, ref: Ref, index: Value = -1, /) -> Value:
    row = m.read(ref)
    if type(index) is int and index == -1:
        m.fail_if(truth(m, row.length) ^ 1, IndexError)
        at = rows.inside(row, m.arithmetic.subtract(rows.length_of(m, row), constant(1)))
    else:
        at = rows.position(m, row, index)
    m.write(ref, rows.removed(m, row, at))
    return rows.item_at(m, row, at)


models(deque.pop)(lambda m, ref: pop(m, ref))


@models(deque.popleft)
def _pop_left(m: Machine, ref: Ref, /) -> Value:
    return pop(m, ref, 0)


@methods(ROWS, "clear")
def _clear(m: Machine, ref: Ref, /) -> None:
    if type(m.path.heap.get(ref)) is Unread:
        m.check_writable(ref)
    else:
        m.write(ref, rows.EMPTY)


@methods(ROWS, "copy")
def copy(m: Machine, ref: Ref, /) -> Ref:
    return m.new(ref.cls, m.read(ref), ref.setting)


@methods(ROWS, "reverse")
def _reverse(m: Machine, ref: Ref, /) -> None:
    m.write(ref, rows.sliced(m, m.read(ref), slice(None, None, -1)))


@models(deque.rotate)
def _rotate(m: Machine, ref: Ref, places: Value = 1, /) -> None:
    def rotated(count: int, items: tuple[Value, ...]) -> ListContents:
        cut = -count % len(items) if items else 0
        return rows.whole(items[cut:] + items[:cut])

    counts = possibilities(m, integer(m, places).plain()) or unsupported(m, "rotates by", places)
    row = m.read(ref)
    m.write(ref, m.for_options(counts, lambda n: rows.by_length(m, row, partial(rotated, n))))


@methods((*ROWS, tuple), "index")
def _index(m: Machine, sequence: Value, wanted: Value, /) -> Value:
    def search(exits: Exits) -> None:
        numbered = enumerated(m, sequence)
        each(m, numbered, lambda pair: m.leave_if(equal(m, pair[1], wanted), exits, pair[0]))
        m.fail(ValueError)

    _check_searchable(m, sequence)
    return m.gather(search)


def _check_searchable(m: Machine, sequence: Value) -> None:
    if type(sequence) is Ref and sequence.cls is bytearray:
        unsupported(m, "searches", sequence)


@methods(ROWS, "remove")
def _remove(m: Machine, ref: Ref, wanted: Value, /) -> None:
    pop(m, ref, _index(m, ref, wanted))


@methods((*ROWS, tuple), "count")
def _count(m: Machine, sequence: Value, wanted: Value, /) -> Value:
    def count(total: Number | int, item: Value) -> Value:
        return m.arithmetic.add(as_number(total), from_word([equal(m, item, wanted)])).plain()

    _check_searchable(m, sequence)
    return fold(m, sequence, 0, count)


@models(sorted)
def new_sorted(m: Machine, iterable: Value, /, *, key: Value = None, reverse: Value = False) -> Ref:
    loops = m.unordered_loops
    row = row_of(m, iterable, any_order=key is None)
    descending = truth(m, integer(m, reverse))

    def sort(items: tuple[Value, ...]) -> ListContents:
        pairs = [(item if key is None else m.call(key, item), item) for item in items]
        if descending <= 1 and all(type(rank) is int for rank, _ in pairs):
            pairs.sort(key=lambda pair: pair[0], reverse=bool(descending))
            return rows.whole([item for _, item in pairs])
        with without_effects(m, "sorts items that cannot always be compared"):
            for turn in range(len(pairs)):  # Swapping only neighbours keeps it stable.
                for at in range(turn % 2, len(pairs) - 1, 2):
                    a, b = pairs[at : at + 2]
                    swap = _out_of_order(m, descending, a[0], b[0])
                    pairs[at : at + 2] = m.merge(swap, b, a), m.merge(swap, a, b)
        return rows.whole([item for _, item in pairs])

    result = rows.by_length(m, row, sort)
    if m.unordered_loops != loops:
        check_ties(m, result.items)
    return m.new(list, result)


def _out_of_order(m: Machine, descending: int, a: Value, b: Value) -> int:
    m.step()
    for rank in (a, b):
        _check_totally_ordered(m, rank)
    before = partial(compare, m, "lt")
    return truth(m, m.branch(descending, lambda: before(a, b), lambda: before(b, a)))


def _check_totally_ordered(m: Machine, rank: Value) -> None:
    """Under a partial order, such as that of sets, the result depends on the algorithm."""
    for _, option in m.options(rank):
        if isinstance(option, tuple):
            for item in option:
                _check_totally_ordered(m, item)
        elif not (numeric(m, option, "__lt__") or (is_constant(option) and option == option)):
            unsupported(m, "sorts by", option)


@models(list.sort)
def _sort(m: Machine, ref: Ref, /, *, key: Value = None, reverse: Value = False) -> None:
    with m.changing(ref) as row:
        result = new_sorted(m, m.new(list, row), key=key, reverse=reverse)
    m.write(ref, m.read(result))


def contains(m: Machine, sequence: Value, wanted: Value) -> Value:
    def search(exits: Exits) -> Value:
        each(m, sequence, lambda item: m.leave_if(equal(m, item, wanted), exits, True), True)
        return False

    _check_searchable(m, sequence)
    return flag(truth(m, m.gather(search)))
