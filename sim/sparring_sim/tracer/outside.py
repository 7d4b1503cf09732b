"""Objects that existed before the trace: globals, defaults, closures and class attributes."""

import enum
import functools
import types
from collections import defaultdict, deque
from typing import Any

from sparring_sim.tracer.source import (
    Definition,
    definition_of,
    is_standard_module,
    is_written,
)
from sparring_sim.tracer.values import (
    ABSENT,
    SCALARS,
    Closure,
    Foreign,
    Line,
    ListContents,
    Partial,
    Ref,
    Table,
    Value,
    is_constant,
    retuple,
)

OUTSIDE = "outside"
ROWS = (list, deque, bytearray)
DICTS = (dict, defaultdict, types.MappingProxyType)
SETS = (set, frozenset)
CACHED_FUNCTION = type(functools.cache(len))
FUNCTIONS = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    CACHED_FUNCTION,
)
_NOT_INSTANTIABLE, _IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 7, 1 << 8, 1 << 9
_PLAIN_METHODS = ("__eq__", "__ne__", "__hash__", "__getattribute__", "__bool__", "__len__")
_SEQUENCE_METHODS = ("__iter__", "__getitem__", "__contains__", "__lt__", "__gt__")


def lookup(cls: type, name: str) -> Any:
    """A class attribute as it is stored, or ABSENT."""
    for base in cls.__mro__:
        if name in (attributes := base.__dict__):
            return attributes[name]
    return ABSENT


def is_python_class(cls: type) -> bool:
    return cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE | _NOT_INSTANTIABLE) == _HEAP_TYPE


def is_plain_class(cls: type) -> bool:
    """Whether an instance is nothing but its attributes."""
    if any(is_written(lookup(cls, name)) for name in ("__new__", "__getattribute__", "__del__")):
        return False
    return (
        cls is types.SimpleNamespace
        or issubclass(cls, BaseException)
        or (
            lookup(cls, "__new__") is object.__new__ and all(map(is_python_class, cls.__mro__[:-1]))
        )
    )


def is_plain_constant_class(cls: type) -> bool:
    """Whether an enum or a named tuple compares and iterates as its base class does."""
    return not any(is_written(lookup(cls, name)) for name in _PLAIN_METHODS + _SEQUENCE_METHODS)


def is_named_tuple(cls: type) -> bool:
    stateless = cls.__dictoffset__ == 0
    return issubclass(cls, tuple) and hasattr(cls, "_make") and stateless


def is_frozen_record(cls: type) -> bool:
    settings = cls.__dict__.get("__dataclass_params__")
    return bool(settings and settings.frozen and settings.eq)


def attributes(instance: object) -> dict[str, Any]:
    found = dict(getattr(instance, "__dict__", {}))
    for base in type(instance).__mro__:
        if "__slots__" in base.__dict__:
            for name, slot in base.__dict__.items():
                if isinstance(slot, types.MemberDescriptorType) and hasattr(instance, name):
                    found[name] = getattr(instance, name)
    return found


class Outside:
    """Gives each of them one value, which the model may read and never change."""

    def __init__(self) -> None:
        self._values: dict[int, tuple[object, Value]] = {}
        self._definitions: dict[types.FunctionType, Definition | None] = {}
        self.closures: dict[tuple[types.FunctionType, Definition], Closure] = {}
        self.spellings: dict[object, set[str]] = defaultdict(set)
        """For each key of any dict or set, the equal keys that have been seen."""
        self.arrays: dict[Line, bool] = {}
        """By the line that makes a list or a dict, whether it has turned out to suit an array."""

    def definition(self, function: types.FunctionType) -> Definition | None:
        if function not in self._definitions:
            self._definitions[function] = definition_of(function)
        return self._definitions[function]

    def note_key(self, key: object) -> None:
        self.spellings[key].add(_spelling(key))

    def used(self) -> list[object]:
        return [*self._definitions, *(thing for thing, _ in self._values.values())]

    def value(self, thing: Any) -> Value:
        if type(thing) in SCALARS:
            return thing
        if id(thing) not in self._values:
            self._values[id(thing)] = (thing, self._convert(thing))
        return self._values[id(thing)][1]

    def _convert(self, thing: Any) -> Value:
        cls = type(thing)
        if isinstance(thing, enum.Enum):
            return thing if is_plain_constant_class(cls) else Foreign(thing)
        if cls is tuple or (is_named_tuple(cls) and is_plain_constant_class(cls)):
            return retuple(cls, map(self.value, thing))
        if cls is types.MethodType:
            return Partial(self.value(thing.__func__), (self.value(thing.__self__),))
        if cls is functools.partial:
            keywords = {name: self.value(value) for name, value in thing.keywords.items()}
            return Partial(self.value(thing.func), self.value(thing.args), keywords)
        if cls is types.BuiltinFunctionType and not _is_free(thing):
            method = lookup(type(thing.__self__), thing.__name__)
            return Partial(method, (self.value(thing.__self__),))
        if isinstance(thing, (type, types.ModuleType, types.UnionType, *FUNCTIONS)):
            return thing
        if thing is NotImplemented or (cls is slice and is_constant(thing)):
            return thing
        if cls in DICTS + SETS:
            if not all(map(is_constant, thing)):
                return Foreign(thing)
        elif cls not in ROWS and not is_plain_class(cls):
            return Foreign(thing)
        ref = Ref(cls, ("", 0), OUTSIDE, original=thing)
        ref.setting = thing.maxlen if cls is deque else None
        if cls is defaultdict:
            ref.setting = self.value(thing.default_factory)
        if cls is frozenset or is_frozen_record(cls):
            self._values[id(thing)] = (thing, ref)
            ref.fixed, ref.by_value = self.contents(ref), True
        return ref

    def contents(self, ref: Ref) -> ListContents | Table:
        thing: Any = ref.original
        if ref.cls in ROWS:
            return ListContents(tuple(map(self.value, thing)), len(thing))
        for key in thing if ref.cls in DICTS + SETS else ():
            self.note_key(key)
        if ref.cls in SETS:
            return Table(dict.fromkeys(sorted(thing, key=repr)))
        entries = thing if ref.cls in DICTS else attributes(thing)
        return Table({key: self.value(value) for key, value in entries.items()})


def _spelling(key: object) -> str:
    if type(key) is tuple:
        return f"({', '.join(map(_spelling, key))})"
    return type(key).__qualname__


def _is_free(function: types.BuiltinFunctionType) -> bool:
    return function.__self__ is None or isinstance(function.__self__, type | types.ModuleType)


def is_steady(module: types.ModuleType, thing: object) -> bool:
    """False of what a standard module holds about this one process, such as `sys.argv`."""
    if not is_standard_module(module) or module.__name__ in ("math", "string"):
        return True
    return (callable(thing) and not is_written(thing)) or isinstance(thing, types.ModuleType)
