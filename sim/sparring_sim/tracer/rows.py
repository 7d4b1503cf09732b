"""The contents of lists, deques and tuples, whose length and indices may be symbols."""

from collections.abc import Callable, Sequence

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Number, constant, within
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import integer, possibilities
from sparring_sim.tracer.values import ListContents, Value, as_number

LONGEST_ROW = 1 << 16
EMPTY = ListContents((), 0)


def whole(items: Sequence[Value]) -> ListContents:
    return ListContents(tuple(items), len(items))


def row_within(items: Sequence[Value], length: Number) -> ListContents:
    length = within(length, 0, len(items))
    return ListContents(tuple(items[: length.hi]), length.plain())


def length_of(m: Machine, row: ListContents) -> Number:
    return m.narrow(as_number(row.length))


def holds(m: Machine, row: ListContents, at: int) -> Literal:
    if type(row.length) is int or at >= len(row.items):
        return TRUE if at < len(row.items) else FALSE
    return m.arithmetic.less(constant(at), as_number(row.length).bare())


def by_length(m: Machine, row: ListContents, action: Callable[[tuple[Value, ...]], Value]) -> Value:
    """`action` on the items, for each length that the row may have."""
    if type(row.length) is int:
        return action(row.items)
    lengths = possibilities(m, as_number(row.length).bare())
    if lengths is None:
        m.refuse("uses a list whose length varies too widely")
    return m.for_options(lengths, lambda length: action(row.items[:length]))


def position(m: Machine, row: ListContents, index: Value) -> Number:
    """Where `index` points, counting from the end if it is negative; or IndexError."""
    math, at, length = m.arithmetic, integer(m, index), length_of(m, row)
    if at.lo < 0:
        at = math.mux(at.bits[-1], math.add(at, length), at)
    m.fail_if(m.aig.or_(at.bits[-1], math.less(at, length.bare()) ^ 1), IndexError)
    return inside(row, at)


def inside(row: ListContents, at: Number) -> Number:
    return within(at, 0, len(row.items) - 1)


def item_at(m: Machine, row: ListContents, at: Number) -> Value:
    def tree(first: int, level: int) -> Value:
        if level == 0:
            return row.items[first]
        middle, select = first + (1 << level - 1), at.bits[level - 1]
        if middle > at.hi or (select == FALSE and middle > at.lo):
            return tree(first, level - 1)
        if middle <= at.lo or select == TRUE:
            return tree(middle, level - 1)
        m.step()
        return m.merge(select, tree(middle, level - 1), tree(first, level - 1))

    return row.items[at.lo] if at.lo == at.hi else tree(0, len(at.bits) - 1)


def replaced(m: Machine, row: ListContents, at: Number, value: Value) -> ListContents:
    items, at = list(row.items), at.bare()
    for place in range(at.lo, at.hi + 1):
        m.step()
        items[place] = m.merge(m.arithmetic.equal(at, constant(place)), value, items[place])
    return ListContents(tuple(items), row.length)


def appended(m: Machine, row: ListContents, value: Value) -> ListContents:
    if len(row.items) >= LONGEST_ROW:
        m.refuse(f"makes a list of more than {LONGEST_ROW:,} items", Suspect)
    if type(row.length) is int:
        return ListContents((*row.items, value), row.length + 1)
    length = length_of(m, row)
    longer = replaced(m, ListContents((*row.items[: length.hi], value), 0), length, value)
    return row_within(longer.items, m.arithmetic.add(length, constant(1)))


def inserted(m: Machine, row: ListContents, at: Number, value: Value) -> ListContents:
    """`at` is from 0 to the length."""
    math, length = m.arithmetic, length_of(m, row)
    old, items, at = row.items[: length.hi], [], at.bare()
    for place in range(len(old) + 1):
        here = constant(place)
        moved = m.merge(math.less(at, here), old[place - 1], value) if place else value
        items.append(m.merge(math.less(here, at), old[place], moved) if place < len(old) else moved)
    return row_within(items, math.add(length, constant(1)))


def removed(m: Machine, row: ListContents, at: Number) -> ListContents:
    """`at` is within the row."""
    length = length_of(m, row)
    old, at = row.items[: length.hi], at.bare()
    last = m.arithmetic.subtract(length, constant(1))
    if at.bits == within(last, 0, len(old)).bits:
        return row_within(old[:-1], last)
    items = [
        m.merge(m.arithmetic.less(constant(place), at), old[place], old[place + 1])
        for place in range(len(old) - 1)
    ]
    return row_within(items, last)


def joined(m: Machine, a: ListContents, b: ListContents) -> ListContents:
    if len(a.items) + len(b.items) > LONGEST_ROW:
        m.refuse(f"makes a list of more than {LONGEST_ROW:,} items")
    length = m.arithmetic.add(length_of(m, a), as_number(b.length))
    both: ListContents = by_length(m, a, lambda items: whole(items + b.items))
    return row_within(both.items, length)


def sliced(m: Machine, row: ListContents, part: slice) -> ListContents:
    start, stop, step = part.start, part.stop, part.step
    if step is None and all(
        end is None or (type(end) is int and end >= 0) for end in (start, stop)
    ):
        math, length, skipped = m.arithmetic, length_of(m, row), constant(start or 0)
        if stop is not None:
            length = math.mux(math.less(constant(stop), length), constant(stop), length)
        left = math.mux(math.less(length, skipped), constant(0), math.subtract(length, skipped))
        return row_within(row.items[part], left)
    result: ListContents = by_slice(
        m, part, lambda cut: by_length(m, row, lambda items: whole(items[cut]))
    )
    return result


def by_slice(m: Machine, part: slice, action: Callable[[slice], Value]) -> Value:
    def bound(end: Value) -> Value:
        return m.split(end, lambda one: None if one is None else integer(m, one).plain())

    cuts = possibilities(m, (bound(part.start), bound(part.stop), bound(part.step)))
    if cuts is None:
        m.refuse("takes a slice whose ends vary too widely")
    return m.for_options(
        cuts, lambda ends: m.fail(ValueError) if ends[2] == 0 else action(slice(*ends))
    )
