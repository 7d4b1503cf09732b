"""Dicts and sets, whose keys may be symbols of a small range."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer import arrays
from sparring_sim.tracer.arithmetic import Number, constant, flag, from_word
from sparring_sim.tracer.comparisons import compare, equal
from sparring_sim.tracer.iteration import fold, row_of
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.models import methods, models
from sparring_sim.tracer.outside import DICTS, SETS
from sparring_sim.tracer.scalars import (
    MOST_POSSIBILITIES,
    describe,
    or_else,
    possibilities,
    presence,
    truth,
    unsupported,
    written_method,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Closure,
    Option,
    Ref,
    Table,
    Value,
    View,
    as_number,
    is_constant,
)

EMPTY = Table({})


def _check_key(m: Machine, key: Value) -> None:
    def check(option: Value) -> None:
        if type(option) is tuple:
            for item in option:
                _check_key(m, item)
        elif type(option) is Ref and option.cls.__hash__ is None:
            m.fail(TypeError)
        elif type(option) is not Number and not is_constant(option):
            m.refuse(f"uses {describe(option)} as a key")

    m.split(key, check)


def _matches(m: Machine, table: Table, key: Value) -> Sequence[Option]:
    """The table's keys that `key` may equal."""
    if is_constant(key) and type(key) is not slice:
        return [(TRUE, key)] if key in table.entries else []
    _check_key(m, key)
    key = m.prune(key)
    found = [(m.decide(equal(m, key, stored)), stored) for stored in table.entries]
    return [match for match in found if match[0] != FALSE]


def find(m: Machine, table: Table, key: Value) -> Value:
    """The value, or ABSENT."""
    options = [(guard, table.entries[stored]) for guard, stored in _matches(m, table, key)]
    if len(options) == 1 and options[0][0] == TRUE:
        return options[0][1]
    if type(key) is Number and len(options) > (number := m.narrow(key)).hi - number.lo:
        return m.one_of(options)
    return m.one_of([(m.aig.any(guard for guard, _ in options) ^ 1, ABSENT), *options])


def _find_in(m: Machine, ref: Ref, key: Value) -> Value:
    array = arrays.array_of(m, ref)
    return arrays.find(m, ref, array, key) if array else find(m, m.read(ref), key)


def with_entry(m: Machine, table: Table, key: Value, value: Value) -> Table:
    _check_key(m, key)
    keys = possibilities(m, key)
    if keys is None:
        m.refuse(f"stores under a key that may take more than {MOST_POSSIBILITIES:,} values")
    entries, ordered = dict(table.entries), table.ordered
    last = next(reversed(entries), ABSENT)
    for guard, stored in keys:
        m.step()
        m.outside.note_key(stored)
        old = entries.get(stored, ABSENT)
        if old is not ABSENT and presence(m, old) != TRUE and stored != last:
            ordered = False
        entries[stored] = m.merge(guard, value, old)
    return Table(entries, ordered)


def without_entry(m: Machine, table: Table, key: Value) -> Table:
    entries = dict(table.entries)
    for guard, stored in _matches(m, table, key):
        entries[stored] = m.merge(guard, ABSENT, entries[stored])
        if entries[stored] is ABSENT:
            del entries[stored]
    return Table(entries, table.ordered)


def size(m: Machine, table: Table) -> Value:
    present = [presence(m, entry) for entry in table.entries.values()]
    varying = from_word([literal for literal in present if literal > TRUE])
    return m.arithmetic.add(m.arithmetic.bit_count(varying), constant(present.count(TRUE))).plain()


def has(m: Machine, table: Table, key: Value) -> Literal:
    return m.aig.any(
        m.aig.and_(guard, presence(m, table.entries[stored]))
        for guard, stored in _matches(m, table, key)
    )


def get_item(m: Machine, ref: Ref, key: Value) -> Value:
    def missing() -> Value:
        if ref.cls is not defaultdict or ref.setting is None:
            m.fail(KeyError)
        set_item(m, ref, key, value := m.call(ref.setting))
        return value

    return or_else(m, _find_in(m, ref, key), missing)


def set_item(m: Machine, ref: Ref, key: Value, value: Value) -> None:
    if array := arrays.array_of(m, ref):
        arrays.store(m, ref, array, key, value)
        return
    if ref.cls in DICTS:
        arrays.notice_key(m, ref, key)
    m.write(ref, with_entry(m, m.read(ref), key, value))


def updated(m: Machine, table: Table, source: Value) -> Table:
    """With the entries of a mapping, or of an iterable of pairs."""

    def add_pair(so_far: Table, pair: Value) -> Table:
        row = row_of(m, pair)
        m.fail_if(m.arithmetic.equal(as_number(row.length), constant(2)) ^ 1, ValueError)
        return with_entry(m, so_far, *row.items[:2])

    def add(other: Value) -> Value:
        if written_method(other, "keys"):
            unsupported(m, "copies", other)
        if type(other) is not Ref or other.cls not in DICTS:
            return fold(m, other, table, add_pair)
        added: Table = m.read(other)
        entries = dict(table.entries)
        ordered = table.ordered and added.ordered and not other.attributes_of
        for key, value in added.entries.items():
            old = entries.get(key, ABSENT)
            ordered &= old is ABSENT or presence(m, old) == TRUE
            entries[key] = value if old is ABSENT else or_else(m, value, partial(lambda v: v, old))
        return Table(entries, ordered)

    result: Table = m.split(source, add)
    return result


@models(dict)
def new_dict(m: Machine, source: Value = (), /, **named: Value) -> Ref:
    if source == ():
        return m.new(dict, Table(named))
    return m.new(dict, updated(m, updated(m, EMPTY, source), tuple(named.items())))


def comprehension(m: Machine, pairs: Value) -> Ref:
    """The pairs may come in no fixed order, as long as no key comes twice."""
    loops = m.unordered_loops

    def add(table: Table, pair: tuple[Value, Value]) -> Table:
        if m.unordered_loops == loops:
            return with_entry(m, table, *pair)
        m.when(has(m, table, pair[0]), lambda: m.refuse("depends on an order that varies"))
        return Table(with_entry(m, table, *pair).entries, ordered=False)

    return m.new(dict, fold(m, pairs, EMPTY, add, any_order=True))


@models(defaultdict)
def _new_defaultdict(m: Machine, factory: Value = None, source: Value = (), /) -> Ref:
    is_constant_closure = type(factory) is Closure and factory.is_constant
    if not (factory is None or callable(factory) or is_constant_closure):
        unsupported(m, "takes its default from", factory)
    return m.new(defaultdict, updated(m, EMPTY, source), factory)


@models(dict.fromkeys)
def _from_keys(m: Machine, keys: Value, value: Value = None, /) -> Ref:
    return m.new(dict, fold(m, keys, EMPTY, lambda table, key: with_entry(m, table, key, value)))


@methods(DICTS, "get")
def _get(m: Machine, ref: Ref, key: Value, default: Value = None, /) -> Value:
    return or_else(m, _find_in(m, ref, key), lambda: default)


@methods(DICTS, "setdefault")
def _set_default(m: Machine, ref: Ref, key: Value, default: Value = None, /) -> Value:
    def insert() -> Value:
        set_item(m, ref, key, default)
        return default

    return or_else(m, _find_in(m, ref, key), insert)


@methods(DICTS, "pop")
def pop(m: Machine, ref: Ref, key: Value, default: Value = ABSENT, /) -> Value:
    found = _find_in(m, ref, key)
    value = or_else(m, found, lambda: m.fail(KeyError) if default is ABSENT else default)
    if array := arrays.array_of(m, ref):
        arrays.store(m, ref, array, key, ABSENT)
    else:
        m.write(ref, without_entry(m, m.read(ref), key))
    return value


@methods(DICTS, "update")
def update(m: Machine, ref: Ref, source: Value = (), /, **named: Value) -> None:
    with m.changing(ref) as table:
        table = updated(m, updated(m, table, source), tuple(named.items()))
    m.write(ref, table)


@methods(DICTS + SETS, "clear")
def _clear(m: Machine, ref: Ref, /) -> None:
    if array := arrays.array_of(m, ref):
        arrays.store(m, ref, array, ABSENT, ABSENT)
    else:
        m.write(ref, EMPTY)


@methods(DICTS + SETS, "copy")
def copy(m: Machine, ref: Ref, /) -> Ref:
    if ref.cls in SETS:
        return _new_set(m, ref.cls, m.read(ref))
    cls = defaultdict if ref.cls is defaultdict else dict
    return m.new(cls, updated(m, EMPTY, ref), ref.setting)


for _part in ("keys", "values", "items"):
    methods(DICTS, _part)(partial(lambda part, m, ref: View(ref, part), _part))


def _new_set(m: Machine, cls: type, table: Table) -> Ref:
    if cls is frozenset:
        return Ref(cls, m.line, fixed=table, by_value=True)
    return m.new(cls, table)


def members(m: Machine, iterable: Value) -> Table:
    if type(iterable) is Ref and iterable.cls in SETS:
        table: Table = m.read(iterable)
    else:
        table = fold(m, iterable, EMPTY, lambda so_far, key: with_entry(m, so_far, key, None), True)
    return table


for _cls in SETS:
    models(_cls)(partial(lambda cls, m, items=(): _new_set(m, cls, members(m, items)), _cls))


@models(set.add)
def _add(m: Machine, ref: Ref, key: Value, /) -> None:
    set_item(m, ref, key, None)


@models(set.discard)
def _discard(m: Machine, ref: Ref, key: Value, /) -> None:
    m.write(ref, without_entry(m, m.read(ref), key))


models(set.remove)(lambda m, ref, key: pop(m, ref, key))

SET_OPERATORS = {"or": "union", "and": "intersection", "sub": "difference"}
SET_OPERATORS["xor"] = "symmetric_difference"


def _combined(m: Machine, op: str, table: Table, others: Sequence[Value]) -> Table:
    gates: dict[str, Callable[[Literal, Literal], Literal]] = {
        "or": m.aig.or_,
        "and": m.aig.and_,
        "sub": lambda a, b: m.aig.and_(a, b ^ 1),
        "xor": m.aig.xor,
    }
    entries = table.entries
    for other in others:
        theirs = members(m, other).entries
        present = {
            key: gates[op](*(presence(m, side.get(key, ABSENT)) for side in (entries, theirs)))
            for key in entries | theirs
        }
        entries = {key: m.merge(there, None, ABSENT) for key, there in present.items() if there}
    return Table(entries)


def combine_sets(op: str, m: Machine, ref: Ref, /, *others: Value) -> Ref:
    return _new_set(m, ref.cls, _combined(m, op, m.read(ref), others))


def update_set(op: str, m: Machine, ref: Ref, /, *others: Value) -> None:
    with m.changing(ref) as table:
        table = _combined(m, op, table, others)
    m.write(ref, table)


for _op, _name in SET_OPERATORS.items():
    methods(SETS, _name)(partial(combine_sets, _op))
    methods(SETS, f"{_name}_update".removeprefix("union_"))(partial(update_set, _op))


@methods(SETS, "issubset")
def _is_subset(m: Machine, ref: Ref, other: Value, /) -> Value:
    return compare(m, "le", ref, _new_set(m, frozenset, members(m, other)))


@methods(SETS, "issuperset")
def _is_superset(m: Machine, ref: Ref, other: Value, /) -> Value:
    return compare(m, "ge", ref, _new_set(m, frozenset, members(m, other)))


@methods(SETS, "isdisjoint")
def _is_disjoint(m: Machine, ref: Ref, other: Value, /) -> Value:
    return flag(truth(m, combine_sets("and", m, ref, other)) ^ 1)
