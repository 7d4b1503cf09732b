"""The patterns of `match`."""

import ast
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer import iteration, library
from sparring_sim.tracer.arithmetic import flag
from sparring_sim.tracer.comparisons import compare, identical
from sparring_sim.tracer.expressions import Expressions
from sparring_sim.tracer.frames import Frame
from sparring_sim.tracer.outside import lookup
from sparring_sim.tracer.scalars import class_of, if_present, truth, unsupported
from sparring_sim.tracer.values import ABSENT, Value

_MATCH_THEMSELVES = (bool, int, str, bytes, float, tuple, list, dict, set, frozenset)


def matches(m: Expressions, f: Frame, pattern: ast.pattern, subject: Value) -> Literal:
    """CPython binds names only once the whole pattern has matched."""
    names = [
        part.name
        for part in ast.walk(pattern)
        if isinstance(part, ast.MatchAs | ast.MatchStar) and part.name
    ]
    before = m.path.heap[f.variables].entries
    matched = _match(m, f, pattern, subject)
    for name in names:
        if name not in f.names:
            m.refuse(f"binds '{name}', which is not a local variable")
        bound = m.path.heap[f.variables].entries.get(name, ABSENT)
        f.store(m, name, m.merge(matched, bound, before.get(name, ABSENT)))
    return matched


def _all(m: Expressions, tests: Iterable[Callable[[], Literal]]) -> Literal:
    so_far = TRUE
    for test in tests:
        so_far = truth(m, m.when(so_far, partial(lambda ask: flag(ask()), test), False))
    return so_far


def _match(m: Expressions, f: Frame, pattern: ast.pattern, subject: Value) -> Literal:
    match pattern:
        case ast.MatchValue():
            return truth(m, compare(m, "eq", subject, m.evaluate(f, pattern.value)))
        case ast.MatchSingleton():
            return identical(m, subject, pattern.value)
        case ast.MatchAs() | ast.MatchStar():
            inner = getattr(pattern, "pattern", None)
            matched = _match(m, f, inner, subject) if inner else TRUE
            if pattern.name:
                f.store(m, pattern.name, subject)
            return matched
        case ast.MatchOr():
            misses = [
                lambda part=part: _match(m, f, part, subject) ^ 1 for part in pattern.patterns
            ]
            return _all(m, misses) ^ 1
        case ast.MatchSequence():
            return truth(m, m.split(subject, lambda one: flag(_sequence(m, f, pattern, one))))
        case ast.MatchClass():
            cls = m.evaluate(f, pattern.cls)
            is_one = truth(m, library.is_instance_of(m, subject, cls))
            return _all(m, [lambda: is_one, lambda: _fields(m, f, pattern, cls, m.prune(subject))])
    return m.refuse("a mapping pattern has no circuit")


def _sequence(m: Expressions, f: Frame, pattern: ast.MatchSequence, subject: Value) -> Literal:
    cls, parts = class_of(m, subject), pattern.patterns
    if not issubclass(cls, tuple | list | deque | range):
        if lookup(cls, "__getitem__") is not ABSENT and cls not in (str, bytes, dict):
            unsupported(m, "matches", subject)
        return FALSE
    star = next((at for at, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
    row = iteration.row_of(m, subject)

    def items_match() -> Literal:
        pairs = zip(parts, m.spread(row, len(parts), star), strict=True)
        return _all(m, [partial(_match, m, f, part, item) for part, item in pairs])

    return _all(m, [lambda: m.fits(row, len(parts), star), items_match])


def _fields(
    m: Expressions, f: Frame, pattern: ast.MatchClass, cls: Value, subject: Value
) -> Literal:
    is_built_in = issubclass(cls, _MATCH_THEMSELVES) and not hasattr(cls, "__match_args__")
    if is_built_in and len(pattern.patterns) == 1 and not pattern.kwd_attrs:
        return _match(m, f, pattern.patterns[0], subject)
    names = [*getattr(cls, "__match_args__", ())[: len(pattern.patterns)], *pattern.kwd_attrs]
    parts = pattern.patterns + pattern.kwd_patterns
    if len(set(names)) != len(parts) or not isinstance(cls, type):
        m.fail(TypeError)
    found = [library.optional_attribute(m, subject, name) for name in names]

    def field(part: ast.pattern, value: Value) -> Literal:
        return truth(
            m, if_present(m, value, lambda it: flag(_match(m, f, part, it)), lambda: False)
        )

    return _all(m, [partial(field, *pair) for pair in zip(parts, found, strict=True)])
