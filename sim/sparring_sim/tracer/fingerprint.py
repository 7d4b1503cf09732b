"""A hash of everything that a trace may read: code, and the data that the code can reach."""

import dataclasses
import enum
import functools
import hashlib
import inspect
import types
from collections import deque
from collections.abc import Iterable
from typing import Any

from sparring_sim.tracer.outside import (
    CACHED_FUNCTION,
    DICTS,
    ROWS,
    SETS,
    attributes,
    is_plain_class,
    is_python_class,
)
from sparring_sim.tracer.source import (
    is_rewritten,
    is_standard_module,
    is_written,
    nested_code,
)
from sparring_sim.tracer.values import SCALARS

_MOST_OBJECTS = 200_000
_NEVER_TRACED = frozenset(
    {"__annotations__", "__doc__", "__dict__", "__weakref__", "__slotnames__", "_abc_impl"}
)
_CODE = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable", "co_qualname"),
)
_FIELD = ("name", "default", "default_factory", "init", "compare", "kw_only")


class Fingerprint:
    def __init__(self, root: object) -> None:
        self._numbers: dict[int, tuple[int, object]] = {}
        self._opaque: set[int] = set()
        digest, waiting, count = hashlib.sha256(), [root], 0
        while waiting and (count := count + 1) < _MOST_OBJECTS:
            thing = waiting.pop()
            if type(thing) in SCALARS:
                word = hex(thing) if type(thing) is int else ascii(thing)
            elif id(thing) in self._numbers:
                word = f"@{self._numbers[id(thing)][0]}"
            else:
                if type(thing) is not tuple:
                    self._numbers[id(thing)] = (len(self._numbers), thing)
                parts = self._parts(thing)
                word = f"{type(thing).__qualname__}({len(parts)})"
                waiting += parts
            digest.update(f"{word}\n".encode())
        self.digest = None if waiting else digest.hexdigest()
        """None if the code can reach too much."""

    def covers(self, things: Iterable[object]) -> bool:
        """Whether the hash would change with any change to these."""
        for thing in things:
            cls = type(thing)
            matters = is_written(thing) or cls in ROWS + DICTS + SETS or is_plain_class(cls)
            if isinstance(thing, type | types.ModuleType):
                matters = not _is_standard(thing)
            if matters and (id(thing) not in self._numbers or id(thing) in self._opaque):
                return False
        return True

    def _parts(self, thing: Any) -> list[object]:
        cls = type(thing)
        if isinstance(thing, tuple) or cls in ROWS:
            return [cls, getattr(thing, "maxlen", None) if cls is deque else None, *thing]
        if cls in DICTS:
            return [getattr(thing, "default_factory", None), *thing.items()]
        if cls in SETS:
            return sorted(thing, key=repr)
        if cls is types.CodeType:
            return [getattr(thing, name) for name in _CODE]
        if cls is types.FunctionType:
            return self._of_function(thing)
        if isinstance(thing, type | types.ModuleType):
            return _of_namespace(thing)
        if cls is dataclasses.Field:
            return [thing._field_type.name, *(getattr(thing, name) for name in _FIELD)]
        if cls is types.MethodType:
            return [thing.__func__, thing.__self__]
        if cls is functools.partial:
            return [thing.func, thing.args, *thing.keywords.items()]
        if cls in (property, enum.property):
            return [thing.fget, thing.fset]
        if cls in (staticmethod, classmethod, CACHED_FUNCTION):
            return [thing.__wrapped__]
        if cls is types.UnionType:
            return [*thing.__args__]
        if cls is slice:
            return [thing.start, thing.stop, thing.step]
        if inspect.isroutine(thing) and _is_standard(cls):
            return [getattr(thing, name, None) for name in ("__qualname__", "__self__")]
        is_own = cls in (types.SimpleNamespace, object) or not _is_standard(cls)
        if is_own and (isinstance(thing, enum.Enum) or is_plain_class(cls)):
            return [cls, *attributes(thing).items()]
        self._opaque.add(id(thing))
        return [repr(thing)] if cls.__name__ == "_DataclassParams" else []

    def _of_function(self, function: types.FunctionType) -> list[object]:
        code = function.__code__
        if not is_written(function):
            return [function.__module__, function.__qualname__, function.__defaults__]
        if is_rewritten(code):
            self._opaque.add(id(function))
        names = sorted({name for inner in nested_code(code) for name in inner.co_names})
        empty = types.CellType()
        return [
            code,
            function.__defaults__,
            *(function.__kwdefaults__ or {}).items(),
            *(
                () if cell == empty else (cell.cell_contents,)
                for cell in function.__closure__ or ()
            ),
            *((name, function.__globals__[name]) for name in names if name in function.__globals__),
        ]


def _is_standard(space: type | types.ModuleType) -> bool:
    if not isinstance(space, type):
        return is_standard_module(space)
    module = inspect.getmodule(space)
    is_home = getattr(module, space.__name__, None) is space or not is_python_class(space)
    return is_standard_module(module) and (is_home or not is_plain_class(space))


def _of_namespace(space: Any) -> list[object]:
    if _is_standard(space):
        return [getattr(space, "__module__", None), space.__name__]
    if isinstance(space, types.ModuleType):
        return [item for item in vars(space).items() if not item[0].startswith(("__", "@"))]
    stored = [item for item in vars(space).items() if item[0] not in _NEVER_TRACED]
    return [space.__qualname__, space.__name__, type(space), space.__bases__, *stored]
