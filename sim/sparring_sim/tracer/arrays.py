"""Large lists and dicts of the state, as memories.

A long list of equal items, or a dict that starts empty and is given a wide number as a key, becomes
an array. It can be read and written by index. Any other use raises `Relayout`, and the model is
traced again with that object as ordinary registers.
"""

from dataclasses import replace
from typing import cast

from sparring_sim.ir.aig import TRUE
from sparring_sim.ir.memories import SHALLOWEST_ARRAY
from sparring_sim.tracer import rows
from sparring_sim.tracer.arithmetic import Number
from sparring_sim.tracer.machine import Machine, Relayout
from sparring_sim.tracer.scalars import numeric
from sparring_sim.tracer.values import (
    ABSENT,
    Array,
    ListContents,
    Ref,
    Table,
    Value,
    is_constant,
    options_of,
)

_WIDEST_KEY = 64


def array_of(m: Machine, value: Value) -> Array | None:
    contents = m.path.heap.get(value) if type(value) is Ref else None
    return contents if type(contents) is Array else None


def only_item(m: Machine, ref: Ref) -> tuple[Value, ...]:
    """What every item of a new list is, or ABSENT for an empty dict; else nothing."""
    contents = m.read(ref)
    if type(contents) is Table:
        return () if contents.entries else (ABSENT,)
    items = contents.items[: contents.length] if type(contents.length) is int else ()
    is_uniform = items and is_constant(items[0]) and items.count(items[0]) == len(items)
    return items[:1] if is_uniform and len({*map(type, items)}) == 1 else ()


def notice_key(m: Machine, ref: Ref, key: Value) -> None:
    """Makes an array of a dict in the state, once it is stored to under a wide key."""
    is_open = ref.owner == m.writable == "model" and ref.born not in m.outside.arrays
    if is_open and (number := numeric(m, key)) and number.hi - number.lo >= SHALLOWEST_ARRAY - 1:
        raise Relayout(ref.born, True)


def find(m: Machine, ref: Ref, array: Array, key: Value) -> Value:
    """The item, or for a dict perhaps ABSENT."""
    index = _index(m, ref, array, key)
    item = array.fetch(index)
    for guard, written, new in array.writes:
        same = TRUE if written is None else m.arithmetic.equal(index, written)
        item = m.merge(m.aig.and_(guard, same), new, item)
    return item


def store(m: Machine, ref: Ref, array: Array, key: Value, item: Value) -> None:
    """ABSENT deletes a dict's entry, and with that as the key, all of them."""
    if any(type(option) is Ref and not option.by_value for _, option in options_of(item)):
        raise Relayout(ref.born, False)
    index = None if key is ABSENT else _index(m, ref, array, key)
    m.write(ref, replace(array, writes=(*array.writes, (TRUE, index, item))))


def _index(m: Machine, ref: Ref, array: Array, key: Value) -> Number:
    if array.length is not None and type(key) is not slice:
        items = cast(tuple[Value, ...], range(array.length))
        return rows.position(m, ListContents(items, array.length), key).bare()
    number = numeric(m, key, "__hash__", "__eq__")
    if not number or number.lo < 0 or number.hi >> _WIDEST_KEY:
        raise Relayout(ref.born, False)
    return number.bare()
