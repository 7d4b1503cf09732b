"""Built-in functions, and the few of the standard library that models use."""

import copy
import dataclasses
import math
import operator
import types
import typing
from collections.abc import Callable
from functools import partial

from sparring_sim.tracer import objects, operators
from sparring_sim.tracer.arithmetic import Number, flag
from sparring_sim.tracer.comparisons import COMPARISONS, compare
from sparring_sim.tracer.machine import Exits, Machine
from sparring_sim.tracer.models import MODELS, models
from sparring_sim.tracer.outside import ROWS, lookup
from sparring_sim.tracer.scalars import (
    class_of,
    integer,
    natively,
    numeric,
    or_else,
    possibilities,
    truth,
    unsupported,
    written_method,
)
from sparring_sim.tracer.source import is_written
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    Closure,
    Foreign,
    ListContents,
    Partial,
    PushIterator,
    Ref,
    Span,
    Table,
    Value,
    View,
    is_constant,
    retuple,
)

_PURE_FUNCTIONS = {
    *(float, chr, ord, round, bytes, int.from_bytes, bytes.fromhex),
    *(function for function in vars(math).values() if callable(function)),
}
_PURE_CLASSES = (int, str, bytes, float, range)


def is_pure(function: object) -> bool:
    """Whether CPython may be asked for its results, one constant at a time."""
    if getattr(function, "__name__", "") in ("__hash__", "__sizeof__"):
        return False
    return function in _PURE_FUNCTIONS or getattr(function, "__objclass__", None) in _PURE_CLASSES


models(bool)(lambda m, value=False, /: flag(truth(m, value)))
models(abs, operator.abs)(lambda m, value, /: operators.unary(m, "abs", value))
models(operator.index)(lambda m, value, /: integer(m, value).plain())
models(operator.not_)(lambda m, value, /: flag(truth(m, value) ^ 1))
models(operator.truth)(MODELS[bool])
models(operator.getitem)(operators.get_item)
models(typing.cast)(lambda m, _, value, /: value)
models(partial)(lambda m, function, /, *args, **kwargs: Partial(function, args, kwargs))
models(int.bit_count)(lambda m, value, /: m.arithmetic.bit_count(integer(m, value)).plain())
models(int.bit_length)(lambda m, value, /: m.arithmetic.bit_length(integer(m, value)).plain())
models(object.__init__)(lambda m, ref, /: None)
for _error in (
    BaseException,
    Exception,
    ValueError,
    TypeError,
    RuntimeError,
    LookupError,
    KeyError,
):
    models(_error.__init__)(lambda m, ref, /, *args: None)
for _names, _apply in (
    (operators.BINARY, operators.binary),
    (operators.UNARY, operators.unary),
    (COMPARISONS, compare),
):
    for _op in _names.values():
        models(getattr(operator, f"__{_op}__"))(
            partial(lambda apply, op, m, *operands: apply(m, op, *operands), _apply, _op)
        )


@models(int)
def _int(m: Machine, value: Value = 0, /, *base: Value) -> Value:
    def one(option: Value) -> Value:
        if not base and numeric(m, option, "__int__"):
            return integer(m, option).plain()
        if not base and (method := written_method(option, "__int__")):
            return integer(m, m.call(method, option)).plain()
        return natively(m, "int()", int, option, *base)

    return one(value) if numeric(m, value, "__int__") else m.split(value, one)


@models(divmod)
def _divmod(m: Machine, a: Value, b: Value, /) -> Value:
    if not (numeric(m, a, "__divmod__") and numeric(m, b, "__rdivmod__")):
        return natively(m, "divmod()", divmod, a, b)
    x, y = integer(m, a), integer(m, b)
    return operators.binary(m, "floordiv", x, y), operators.binary(m, "mod", x, y)


@models(pow)
def _pow(m: Machine, base: Value, exp: Value, mod: Value = None) -> Value:
    if mod is None:
        return operators.binary(m, "pow", base, exp)
    return natively(m, "pow()", pow, base, exp, mod)


@models(range)
def _range(m: Machine, first: Value, /, *rest: Value) -> Value:
    ends = [integer(m, end) for end in ((first, *rest) if rest else (0, first))]
    has_plain_step = len(ends) == 2 or (len(ends) == 3 and ends[2].lo == ends[2].hi != 0)
    if not has_plain_step or all(end.lo == end.hi for end in ends):
        return natively(m, "range()", range, *(end.plain() for end in ends))
    return Span(ends[0], ends[1], ends[2].lo if ends[2:] else 1)


@models(slice)
def _slice(m: Machine, first: Value, second: Value = ABSENT, step: Value = None, /) -> Value:
    return slice(first) if second is ABSENT else slice(first, second, step)


@models(type)
def _type(m: Machine, value: Value, /) -> Value:
    def one(option: Value) -> Value:
        if type(option) is Number:
            return m.merge(option.boolean, bool, int)
        if type(option) is Foreign:
            unsupported(m, "takes the type of", option)
        return class_of(m, option)

    return m.split(value, one)


@models(issubclass)
def _issubclass(m: Machine, cls: Value, classes: Value, /) -> Value:
    def is_plain(candidate: Value) -> bool:
        if type(candidate) is tuple or isinstance(candidate, types.UnionType):
            return all(
                map(is_plain, candidate if type(candidate) is tuple else typing.get_args(candidate))
            )
        hooks = ("__instancecheck__", "__subclasscheck__")
        return (
            isinstance(candidate, type)
            and not getattr(candidate, "_is_protocol", False)
            and not any(is_written(lookup(type(candidate), hook)) for hook in hooks)
        )

    def one(option: Value, parents: Value) -> Value:
        if not isinstance(option, type) or not is_plain(parents):
            unsupported(m, "tests the type of", option)
        return issubclass(option, parents)

    return m.split(cls, lambda option: m.split(classes, partial(one, option)))


@models(isinstance)
def is_instance_of(m: Machine, value: Value, classes: Value, /) -> Value:
    return _issubclass(m, _type(m, value), classes)


@models(callable)
def _callable(m: Machine, value: Value, /) -> Value:
    return m.split(
        value,
        lambda one: (
            type(one) in (Partial, Closure) or lookup(class_of(m, one), "__call__") is not ABSENT
        ),
    )


def _by_name(m: Machine, name: Value, action: Callable[[str], Value]) -> Value:
    names = possibilities(m, name) or unsupported(m, "names an attribute by", name)
    return m.for_options(
        names, lambda one: action(one) if isinstance(one, str) else m.fail(TypeError)
    )


@models(getattr)
def _getattr(m: Machine, value: Value, name: Value, default: Value = ABSENT, /) -> Value:
    if default is ABSENT:
        return _by_name(m, name, partial(objects.get_attribute, m, value))
    return or_else(m, optional_attribute(m, value, name), lambda: default)


def optional_attribute(m: Machine, value: Value, name: Value) -> Value:
    ends: Exits = []
    before = len(m.raised)
    m.open_tries += 1
    m.attempt(lambda: _getattr(m, value, name), ends)
    m.open_tries -= 1
    raised, m.raised[before:] = m.raised[before:], []
    for path, error in raised:
        if issubclass(error.cls, AttributeError):
            ends.append((path, ABSENT))
        else:
            m.raised.append((path, error))
    return m.join(ends)


@models(hasattr)
def _hasattr(m: Machine, value: Value, name: Value, /) -> Value:
    return m.split(optional_attribute(m, value, name), lambda found: found is not ABSENT)


@models(setattr)
def _setattr(m: Machine, target: Value, name: Value, value: Value, /) -> None:
    _by_name(m, name, lambda one: objects.set_attribute(m, target, one, value))


models(vars)(lambda m, value, /: objects.get_attribute(m, value, "__dict__"))


def _copied(m: Machine, value: Value, inner: Callable[[Value], Value]) -> Value:
    if type(value) in (Foreign, PushIterator, View, Partial):
        unsupported(m, "copies", value)
    if isinstance(value, tuple):
        return retuple(type(value), map(inner, value))
    if type(value) is not Ref:
        return value
    hooks = ("__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__")
    if any(written_method(value, hook) for hook in (*hooks, "__setstate__", "__getattr__")):
        unsupported(m, "copies", value)
    old = m.read(value)
    if value.cls in ROWS:
        return m.new(
            value.cls, ListContents(tuple(map(inner, old.items)), old.length), value.setting
        )
    new = Table({key: inner(entry) for key, entry in old.entries.items()}, old.ordered)
    if value.by_value:
        return Ref(value.cls, m.line, fixed=new, by_value=True)
    return m.new(value.cls, new, value.setting)


@models(copy.copy)
def _copy(m: Machine, value: Value, /) -> Value:
    return m.split(value, lambda option: _copied(m, option, lambda item: item))


@models(copy.deepcopy)
def _deep_copy(m: Machine, value: Value, /) -> Value:
    copies: dict[Ref, Value] = {}

    def deep(item: Value) -> Value:
        m.step()
        if type(item) is Choice:
            return Choice([(guard, deep(option)) for guard, option in item.options])
        if type(item) is not Ref:
            return _copied(m, item, deep)
        if item not in copies:
            copies[item] = ABSENT
            copies[item] = _copied(m, item, deep)
        if copies[item] is ABSENT:
            m.refuse("copies an object that refers to itself")
        return copies[item]

    return deep(value)


def _flattened(cls: type, m: Machine, record: Value, /) -> Value:
    """`asdict` and `astuple`, of a record that holds only numbers and constants."""

    def one(ref: Value) -> Value:
        if type(ref) is not Ref or not dataclasses.is_dataclass(ref.cls):
            unsupported(m, "takes apart", ref)
        names = [field.name for field in dataclasses.fields(ref.cls)]
        values = {name: objects.get_attribute(m, ref, name) for name in names}
        for _, option in (option for value in values.values() for option in m.options(value)):
            if type(option) is not Number and not is_constant(option):
                unsupported(m, "takes apart", ref)
        return m.new(dict, Table(values)) if cls is dict else tuple(values.values())

    return m.split(record, one)


models(dataclasses.asdict)(partial(_flattened, dict))
models(dataclasses.astuple)(partial(_flattened, tuple))
