"""Attributes and construction: plain classes, dataclasses, named tuples and enums."""

import collections
import dataclasses
import enum
import functools
import inspect
import types
from collections.abc import Sequence
from typing import Any

from sparring_sim.ir.values import Inputs
from sparring_sim.tracer import rows, tables
from sparring_sim.tracer.arithmetic import Number
from sparring_sim.tracer.comparisons import compare_records, equal
from sparring_sim.tracer.iteration import row_of
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.models import models
from sparring_sim.tracer.outside import (
    DICTS,
    FUNCTIONS,
    ROWS,
    SETS,
    is_frozen_record,
    is_named_tuple,
    is_plain_class,
    is_plain_constant_class,
    is_steady,
    lookup,
)
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import (
    class_of,
    natively,
    or_else,
    unsupported,
    written_method,
)
from sparring_sim.tracer.source import is_generated, is_standard_module, is_written
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    Foreign,
    Partial,
    Ref,
    Span,
    Super,
    Table,
    Value,
    is_constant,
    retuple,
)

_TUPLE_FIELD = type(lookup(collections.namedtuple("Sample", "field"), "field"))


def is_instance(value: Value) -> bool:
    return type(value) is Ref and value.cls not in ROWS + DICTS + SETS


def get_attribute(m: Machine, value: Value, name: str) -> Value:
    if type(value) is Choice:
        return m.split(value, lambda option: get_attribute(m, option, name))
    if type(value) is Super:
        return _from_base(m, value, name)
    if isinstance(value, type | types.ModuleType):
        return _of_namespace(m, value, name)
    if type(value) is Foreign or isinstance(value, FUNCTIONS):
        unsupported(m, f"reads .{name} of", value)
    cls = class_of(m, value)
    if name == "__class__":
        return m.call(type, value)
    stored = lookup(cls, name)
    if is_instance(value):
        return _of_instance(m, value, name, stored)
    if isinstance(value, enum.Enum):
        if name in ("name", "value") and stored is lookup(enum.Enum, name):
            return m.outside.value(getattr(value, name))
        if name in vars(value) and not isinstance(stored, property):
            return m.outside.value(vars(value)[name])
    if type(stored) is _TUPLE_FIELD:
        return value[value._fields.index(name)]
    if cls is collections.deque and name == "maxlen":
        return value.setting
    if type(value) in (range, Span, slice) and name in ("start", "stop", "step"):
        return getattr(value, name)
    if stored is ABSENT:
        if written_method(value, "__getattr__") or (type(value) is Ref and value.attributes_of):
            unsupported(m, f"reads .{name} of", value)
        m.fail(AttributeError)
    return _bind(m, stored, value, cls, name)


def _of_instance(m: Machine, ref: Ref, name: str, stored: Any) -> Value:
    if name == "__dict__" and ref.cls.__dictoffset__ and not hasattr(ref.cls, "__slots__"):
        return Ref(dict, m.line, attributes_of=ref)
    if isinstance(stored, property) or (hasattr(type(stored), "__set__") and not _is_slot(stored)):
        if lookup(ref.cls, "__getattr__") is not ABSENT:
            unsupported(m, f"reads .{name} of", ref)
        return _bind(m, stored, ref, ref.cls, name)
    entries = m.read(ref).entries

    def from_class() -> Value:
        if stored is not ABSENT and not _is_slot(stored):
            return _bind(m, stored, ref, ref.cls, name)
        if method := written_method(ref, "__getattr__"):
            return m.call(method, ref, name)
        if issubclass(ref.cls, BaseException):
            unsupported(m, f"reads .{name} of", ref)
        return m.fail(AttributeError)

    return or_else(m, entries.get(name, ABSENT), from_class)


def _is_slot(stored: object) -> bool:
    return isinstance(stored, types.MemberDescriptorType) and "__slots__" in vars(
        stored.__objclass__
    )


def _bind(m: Machine, stored: Any, instance: Value, cls: type, name: str) -> Value:
    if isinstance(stored, staticmethod):
        return m.outside.value(stored.__func__)
    if isinstance(stored, classmethod):
        return Partial(m.outside.value(stored.__func__), (cls,))
    if not hasattr(type(stored), "__get__"):
        return m.outside.value(stored)
    if isinstance(stored, FUNCTIONS):
        return stored if instance is ABSENT else Partial(stored, (instance,))
    if type(stored) in (property, enum.property) and instance is not ABSENT and stored.fget:
        return m.call(m.outside.value(stored.fget), instance)
    if isinstance(stored, types.ClassMethodDescriptorType):
        return getattr(cls, name)
    return m.refuse(f"reads {cls.__name__}.{name}, a {type(stored).__name__}, which has no circuit")


def _of_namespace(m: Machine, space: type | types.ModuleType, name: str) -> Value:
    if isinstance(space, types.ModuleType):
        found = vars(space).get(name, ABSENT)
        if found is ABSENT or not is_steady(space, found) or name.startswith("__"):
            m.refuse(f"reads {space.__name__}.{name}, which has no circuit")
        return m.outside.value(found)
    if name in ("__name__", "__qualname__"):
        return getattr(space, name)
    if isinstance(space, enum.EnumType) and name in space.__members__:
        return m.outside.value(space.__members__[name])
    stored = lookup(space, name)
    if stored is ABSENT or (lookup(type(space), name) is not ABSENT and not callable(stored)):
        m.refuse(f"reads {space.__name__}.{name}, which has no circuit")
    return _bind(m, stored, ABSENT, space, name)


def _from_base(m: Machine, proxy: Super, name: str) -> Value:
    is_class = isinstance(proxy.instance, type)
    cls = proxy.instance if is_class else class_of(m, proxy.instance)
    for base in cls.__mro__[cls.__mro__.index(proxy.after) + 1 :]:
        if name in vars(base):
            return _bind(m, vars(base)[name], ABSENT if is_class else proxy.instance, cls, name)
    return m.fail(AttributeError)


@models(super)
def _super(m: Machine, after: type, instance: Value, /) -> Super:
    return Super(after, instance)


def set_attribute(m: Machine, target: Value, name: str, value: Value) -> None:
    """ABSENT deletes it."""
    hook, values = ("__delattr__", ()) if value is ABSENT else ("__setattr__", (value,))

    def one(ref: Value) -> None:
        if isinstance(ref, type | types.ModuleType | enum.Enum | types.FunctionType):
            m.refuse(f"sets .{name} of something that is outside the model", Suspect)
        if not is_instance(ref):
            class_of(m, ref)
            m.fail(AttributeError)
        method = lookup(ref.cls, hook)
        if is_written(method):
            m.call(method, ref, name, *values)
        elif not is_generated(method):
            store_attribute(m, ref, name, value)
        elif "__dataclass_params__" in vars(ref.cls) and name in ref.cls.__dataclass_fields__:
            m.fail(dataclasses.FrozenInstanceError)
        else:
            unsupported(m, "changes", ref)

    m.split(target, one)


@models(object.__setattr__)
def store_attribute(m: Machine, ref: Value, name: Value, value: Value, /) -> None:
    if not is_instance(ref) or type(name) is not str:
        unsupported(m, "changes", ref)
    stored = lookup(ref.cls, name)
    if type(stored) is property and value is not ABSENT:
        m.call(m.outside.value(stored.fset), ref, value) if stored.fset else m.fail(AttributeError)
    elif hasattr(type(stored), "__set__") and not _is_slot(stored):
        unsupported(m, f"sets .{name} of", ref)
    elif not _is_slot(stored) and not ref.cls.__dictoffset__:
        m.fail(AttributeError)
    elif value is ABSENT:
        or_else(m, m.read(ref).entries.get(name, ABSENT), lambda: m.fail(AttributeError))
        m.write(ref, tables.without_entry(m, m.read(ref), name))
    else:
        m.assigned_at[id(value)] = (m.line, value)
        m.write(ref, Table({**m.read(ref).entries, name: value}))


def construct(m: Machine, cls: type, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    if is_written(lookup(type(cls), "__call__")):
        m.refuse(f"makes a {cls.__name__}, whose metaclass has no circuit")
    if isinstance(cls, enum.EnumType) and len(args) == 1 and is_plain_constant_class(cls):
        return _member(m, cls, args[0])
    if is_named_tuple(cls) and is_plain_constant_class(cls) and not is_written(cls.__new__):
        return _named_tuple(m, cls, args, kwargs)
    if cls is Inputs or not is_plain_class(cls) or _is_standard_class(cls):
        m.refuse(f"makes a {cls.__name__}, which has no circuit")
    if inspect.isabstract(cls):
        m.fail(TypeError)
    ref = m.new(cls, Table(kwargs if cls is types.SimpleNamespace else {}))
    initializer = lookup(cls, "__init__")
    if isinstance(initializer, types.FunctionType):
        result = m.call(initializer, ref, *args, **kwargs)
        m.split(result, lambda option: option is None or m.fail(TypeError))
    elif not isinstance(initializer, types.WrapperDescriptorType):
        m.refuse(f"makes a {cls.__name__}, whose __init__ has no circuit")
    elif (args and not issubclass(cls, BaseException)) or (
        kwargs and cls is not types.SimpleNamespace
    ):
        m.fail(TypeError)
    return seal(m, ref)


def seal(m: Machine, ref: Ref) -> Ref:
    if is_frozen_record(ref.cls):
        ref.fixed, ref.by_value = m.path.heap.pop(ref), True
    return ref


def _is_standard_class(cls: type) -> bool:
    allowed = cls in (object, types.SimpleNamespace) or issubclass(cls, BaseException)
    made = dataclasses.is_dataclass(cls)
    return not allowed and not made and is_standard_module(inspect.getmodule(cls))


def _member(m: Machine, cls: Any, value: Value) -> Value:
    members = list(dict.fromkeys(cls.__members__.values()))
    if is_written(getattr(cls._missing_, "__func__", None)):
        m.refuse(f"calls {cls.__name__}._missing_, which has no circuit")
    if issubclass(cls, enum.Flag) or not all(is_constant(member.value) for member in members):
        return natively(m, f"{cls.__name__}()", cls, value)
    if type(value) is Choice:
        return m.split(value, lambda option: _member(m, cls, option))
    if is_constant(value):
        return natively(m, f"{cls.__name__}()", cls, value)
    options = [(equal(m, value, member.value), member) for member in members]
    values = {member.value for member in members}
    number = m.narrow(value) if type(value) is Number else None
    if not number or not all(each in values for each in range(number.lo, number.hi + 1)):
        m.fail_if(m.aig.any(guard for guard, _ in options) ^ 1, ValueError)
    return m.one_of(options)


def _named_tuple(m: Machine, cls: Any, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    given = _bound(m, cls.__new__, (cls, *args), kwargs)
    defaults = m.outside.value(cls.__new__.__defaults__ or ())
    everything = dict(zip(cls._fields[::-1], defaults[::-1], strict=False)) | given
    return retuple(cls, [everything[name] for name in cls._fields])


@functools.lru_cache(maxsize=1024)
def signature_of(function: Any) -> inspect.Signature:
    return inspect.signature(function)


def _bound(m: Machine, function: Any, args: Sequence[Value], kwargs: dict[str, Value]) -> Any:
    try:
        return signature_of(function).bind(*args, **kwargs).arguments
    except TypeError:
        m.fail(TypeError)


def call_named_tuple_method(m: Machine, name: str, args: Sequence[Value], kwargs: Any) -> Value:
    first = args[0]
    if name == "_make":
        return rows.by_length(
            m,
            row_of(m, args[1]),
            lambda items: (
                retuple(first, items) if len(items) == len(first._fields) else m.fail(TypeError)
            ),
        )
    named = dict(zip(first._fields, first, strict=True))
    if name == "_asdict":
        return m.new(dict, Table(named))
    if name != "_replace" or kwargs.keys() - named.keys():
        m.refuse(f"calls {name} in a way that has no circuit")
    return retuple(type(first), (named | kwargs).values())


def call_dataclass_method(m: Machine, method: Any, args: Sequence[Value], kwargs: Any) -> Value:
    name, ref = method.__name__, args[0]
    if not is_instance(ref):
        unsupported(m, f"calls {name} of", ref)
    owner: Any = next(base for base in ref.cls.__mro__ if vars(base).get(name) is method)
    if name in ("__eq__", "__lt__", "__le__", "__gt__", "__ge__"):
        return compare_records(m, name.strip("_"), owner, ref, args[1])
    if name != "__init__":
        unsupported(m, f"calls {name} of", ref)
    given, passed_on = _bound(m, method, args, kwargs), []
    store = store_attribute if owner.__dataclass_params__.frozen else set_attribute
    for field in owner.__dataclass_fields__.values():
        if (kind := field._field_type.name) == "_FIELD_CLASSVAR":
            continue
        if field.init and field.name in given:
            value = given[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            value = m.call(m.outside.value(field.default_factory))
        elif field.default is not dataclasses.MISSING and (
            field.init or "__slots__" in vars(owner)
        ):
            value = m.outside.value(field.default)
        else:
            continue
        if kind == "_FIELD_INITVAR":
            passed_on.append(value)
        else:
            store(m, ref, field.name, value)
    if "__post_init__" in method.__code__.co_names:
        m.call(get_attribute(m, ref, "__post_init__"), *passed_on)
    return None


@models(dataclasses.replace)
def _replace(m: Machine, record: Value, /, **changes: Value) -> Value:
    def one(ref: Value) -> Value:
        if not is_instance(ref) or not hasattr(ref.cls, "__dataclass_fields__"):
            class_of(m, ref)
            m.fail(TypeError)
        kept = {}
        for field in ref.cls.__dataclass_fields__.values():
            kind, changed = field._field_type.name, field.name in changes
            if (changed and not field.init) or (kind == "_FIELD_INITVAR" and not changed):
                unsupported(m, "replaces fields of", ref)
            if kind == "_FIELD" and field.init and not changed:
                kept[field.name] = get_attribute(m, ref, field.name)
        return construct(m, ref.cls, (), kept | changes)

    return m.split(record, one)
