"""The syntax tree of a function, checked against the code that CPython runs."""

import ast
import linecache
import sys
import sysconfig
import types
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

Definition = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_HARNESS = Path(__file__).resolve().parents[1]
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


@cache
def is_standard_file(filename: str) -> bool:
    path = Path(filename).resolve()
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return filename.startswith("<frozen ") or (
        path.is_relative_to(_STANDARD_LIBRARY) and not installed
    )


@cache
def is_users_file(filename: str) -> bool:
    return not (is_standard_file(filename) or Path(filename).resolve().is_relative_to(_HARNESS))


def is_standard_module(module: types.ModuleType | None) -> bool:
    if module is None or module.__name__.partition(".")[0] not in sys.stdlib_module_names:
        return False
    filename = getattr(module, "__file__", None)
    return filename is None or is_standard_file(filename)


def is_generated(function: object) -> bool:
    """Whether `dataclass` wrote it."""
    return isinstance(function, types.FunctionType) and function.__code__.co_qualname.startswith(
        "__create_fn__."
    )


def is_written(function: object) -> bool:
    """Whether it is Python that the tracer follows line by line."""
    return (
        isinstance(function, types.FunctionType)
        and not is_generated(function)
        and "_tuple_new" not in function.__code__.co_names  # A named tuple's __new__.
        and not is_standard_file(function.__code__.co_filename)
    )


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from nested_code(inner)


def is_rewritten(code: types.CodeType) -> bool:
    """pytest rewrites `assert`, so such code never equals its source."""
    return any("@pytest_ar" in inner.co_names for inner in nested_code(code))


def definition_of(function: types.FunctionType) -> Definition | None:
    """None if there is no source, or if it has changed since it was loaded."""
    code = function.__code__
    for _ in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if found := _find(code, _parse(text, code.co_filename)):
            return found
        linecache.checkcache(code.co_filename)
    return None


@dataclass(frozen=True)
class _Module:
    codes: frozenset[types.CodeType]
    definitions: dict[tuple[str, int], list[Definition]]


@lru_cache(maxsize=64)
def _parse(text: str, filename: str) -> _Module:
    definitions: dict[tuple[str, int], list[Definition]] = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            codes = frozenset(nested_code(compile(tree, filename, "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return _Module(frozenset(), {})
    waiting: list[tuple[ast.AST, str]] = [(tree, "")]
    while waiting:
        node, owner = waiting.pop()
        if isinstance(node, ast.Lambda):
            definitions["<lambda>", node.lineno].append(node)
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
            definitions[node.name, first].append(node)
        elif isinstance(node, ast.ClassDef):
            owner = node.name.lstrip("_")
        if owner and not isinstance(node, ast.keyword):
            _mangle(node, owner)
        waiting += ((child, owner) for child in ast.iter_child_nodes(node))
    return _Module(codes, definitions)


def _mangle(node: ast.AST, owner: str) -> None:
    for part in ("attr", "id", "arg", "name"):
        name = getattr(node, part, None)
        if isinstance(name, str) and name.startswith("__") and not name.endswith("__"):
            setattr(node, part, f"_{owner}{name}")


def _find(code: types.CodeType, module: _Module) -> Definition | None:
    if code not in module.codes and not is_rewritten(code):
        return None
    candidates = module.definitions.get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:
        # Of the lambdas on one line, it is the outermost that has an instruction just for its body.
        spans = set(code.co_positions())
        exact = [node for node in candidates if _span(node.body) in spans]
        candidates = exact[:1] or [node for node in candidates if _holds(node, code)][-1:]
    return candidates[0] if candidates else None


def _span(node: object) -> tuple[int, ...]:
    parts = ("lineno", "end_lineno", "col_offset", "end_col_offset")
    return tuple(getattr(node, part, 0) for part in parts)


def _holds(node: Definition, code: types.CodeType) -> bool:
    line, end_line, column, end_column = _span(node)
    places = [
        ((first or 0, start or 0), (last or 0, end))
        for first, last, start, end in code.co_positions()
        if end
    ]
    return bool(places) and all(
        (line, column) <= start and end <= (end_line, end_column) for start, end in places
    )


@dataclass(frozen=True)
class Symbols:
    """What a function's body does with names."""

    local: frozenset[str]
    global_: frozenset[str]
    outlived: bool
    """Whether something that it makes may use its variables after it has returned."""
    yields: bool


@lru_cache(maxsize=4096)
def symbols_of(node: Definition) -> Symbols:
    local = {arg.arg for arg in ast.iter_child_nodes(node.args) if isinstance(arg, ast.arg)}
    global_: set[str] = set()
    nonlocal_: set[str] = set()
    outlived = yields = False
    waiting: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
    while waiting:
        part = waiting.pop()
        children = list(ast.iter_child_nodes(part))
        match part:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                local.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                local.add(name)
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                local.add(name)
            case ast.alias() | ast.ClassDef() | ast.AsyncFunctionDef():
                local.add(getattr(part, "asname", None) or part.name.partition(".")[0])
            case ast.Global(names=names):
                global_.update(names)
            case ast.Nonlocal(names=names):
                nonlocal_.update(names)
            case ast.FunctionDef():
                local.add(part.name)
                outlived, children = True, [part.args, *part.decorator_list]
            case ast.Lambda():
                outlived, children = True, [part.args]
            case ast.GeneratorExp():
                outlived = True
            case ast.comprehension():
                children = [part.iter, *part.ifs]
            case ast.Yield() | ast.YieldFrom():
                yields = True
        waiting += children
    return Symbols(frozenset(local - global_ - nonlocal_), frozenset(global_), outlived, yields)
