"""From slang's tree of a property to the automaton that watches it.

The technique is formula progression, with Antimirov's partial derivatives for sequences. Given the
values of its Boolean atoms in one cycle, a property progresses to the one that must hold from the
next cycle on; if that is FALSE, the attempt has failed. A conjunction is split, so a state is one
obligation, and a monitor has a flip-flop for each. Overlapping attempts are then simply several
flip-flops that are set, and attempts that owe the same are merged. A disjunction stays whole,
because any one match of a consequent discharges it.

This is the standard's weak reading (IEEE 1800, annex F.5.3): an attempt fails in the first cycle
after which nothing could satisfy it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import Any

from pyslang.ast import AssertionExprKind as Kind
from pyslang.ast import BinaryAssertionOperator as Operator
from pyslang.ast import UnaryAssertionOperator

from sparring_sim.frontend.assertions.records import Unsupported
from sparring_sim.frontend.syntax import Node

MOST_STATES = 5000
_MOST_BRANCHES = 100_000

Term = tuple[Any, ...]
"""A sequence or a property: the name of an operator, and its operands."""
Cube = tuple[tuple[int, bool], ...]
"""Some atoms, each with the value that it must have."""
Values = dict[int, bool]

EMPTY: Term = ("empty",)
ANY: Term = ("any",)
TRUE: Term = ("and", frozenset())
FALSE: Term = ("or", frozenset())


@dataclass
class Automaton:
    """State 0 is the start of an attempt, and so is active in every cycle."""

    entries: list[list[tuple[int, Cube]]] = field(default_factory=list)
    """For each state, the states and conditions from which it is entered."""
    failures: list[tuple[int, Cube]] = field(default_factory=list)


def automaton(start: Term) -> Automaton:
    made, states, numbers = Automaton([[]]), [start], dict[Term, int]()
    fuel = iter(range(_MOST_BRANCHES))
    for number, state in enumerate(states):
        for part in _conjuncts(state):
            for cube, rest in _branches(part, {}, fuel):
                if rest == FALSE:
                    made.failures.append((number, cube))
                    continue
                for each in _conjuncts(rest):
                    if each not in numbers:
                        numbers[each] = len(states)
                        states.append(each)
                        made.entries.append([])
                    made.entries[numbers[each]].append((number, cube))
        if len(states) > MOST_STATES:
            raise Unsupported(f"its monitor would need more than {MOST_STATES:,} flip-flops")
    return made


def _conjuncts(term: Term) -> list[Term]:
    # The order of a set varies from run to run, and the monitor's text must not.
    return sorted(term[1], key=_spelled) if term[0] == "and" else [term]


def _spelled(term: object) -> str:
    if isinstance(term, tuple | frozenset):
        parts = map(_spelled, term)
        return f"({' '.join(parts if isinstance(term, tuple) else sorted(parts))})"
    return str(term)


def _branches(state: Term, values: Values, fuel: Iterator[int]) -> Iterator[tuple[Cube, Term]]:
    """Split on each atom that matters, the lowest first (Shannon expansion)."""
    if next(fuel, None) is None:
        raise Unsupported("its monitor would be too large")
    asked = _Asked(values)
    rest = _progress(state, asked)
    if not asked.missing:
        yield tuple(values.items()), rest
    for value in (True, False) if asked.missing else ():
        yield from _branches(state, values | {min(asked.missing): value}, fuel)


class _Asked(Values):
    """The values of atoms, which notes those that are read and have none yet."""

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self.missing: set[int] = set()

    def __missing__(self, atom: int) -> bool:
        self.missing.add(atom)
        return False


# Sequences


def _then(first: Term, second: Term) -> Term:
    """`first ##1 second`."""
    return second if first == EMPTY else first if second == EMPTY else ("then", first, second)


def _repeat(body: Term, least: int, most: int | None) -> Term:
    return EMPTY if most == 0 or body == EMPTY else ("repeat", body, least, most)


def _delayed(first: Term, least: int, most: int | None, second: Term) -> Term:
    """`first ##[least:most] second`."""
    if most == 0:
        if EMPTY in (first, second):
            raise Unsupported("it fuses an empty sequence with ##0, which never matches")
        return "fuse", first, second
    if least == 0:
        return "either", _delayed(first, 0, 0, second), _delayed(first, 1, most, second)
    return _then(first, _then(_repeat(ANY, least - 1, most and most - 1), second))


def _both(a: Term, b: Term) -> Term:
    return b if a == EMPTY else a if b == EMPTY else ("both", a, b)


def _throughout(condition: Term, body: Term) -> Term:
    return EMPTY if body == EMPTY else ("throughout", condition, body)


def _is_nullable(term: Term) -> bool:
    """Whether it matches the empty trace."""
    match term:
        case ("then" | "both", a, b):
            return _is_nullable(a) and _is_nullable(b)
        case ("either", a, b):
            return _is_nullable(a) or _is_nullable(b)
        case ("repeat", body, least, _):
            return least == 0 or _is_nullable(body)
        case ("throughout", _, body):
            return _is_nullable(body)
    return term == EMPTY


def _rests(term: Term, values: Values) -> set[Term]:
    """The sequences that may follow this cycle in a match. A nullable one ends a match here."""
    match term:
        case ("atom", atom, wanted):
            return {EMPTY} if values[atom] == wanted else set()
        case ("then", a, b):
            rests = {_then(rest, b) for rest in _rests(a, values)}
            return rests | _rests(b, values) if _is_nullable(a) else rests
        case ("fuse", a, b):
            firsts = _rests(a, values)
            rests = {("fuse", rest, b) for rest in firsts - {EMPTY}}
            return rests | _rests(b, values) if any(map(_is_nullable, firsts)) else rests
        case ("either", a, b):
            return _rests(a, values) | _rests(b, values)
        case ("both", a, b):
            lefts, rights = _rests(a, values), _rests(b, values)
            alone = [*(lefts if _is_nullable(b) else ()), *(rights if _is_nullable(a) else ())]
            return {_both(*pair) for pair in product(lefts, rights)}.union(alone)
        case ("repeat", body, least, most):
            least = 0 if _is_nullable(body) else max(0, least - 1)
            again = _repeat(body, least, most and most - 1)
            return {_then(rest, again) for rest in _rests(body, values)}
        case ("throughout", condition, body) if _rests(condition, values):
            return {_throughout(condition, rest) for rest in _rests(body, values)}
    return {EMPTY} if term == ANY else set()


# Properties


def _joined(operator: str, parts: Iterable[Term]) -> Term:
    """The "and" or the "or" of properties."""
    flat = {each for part in parts for each in (part[1] if part[0] == operator else [part])}
    if (dominant := FALSE if operator == "and" else TRUE) in flat:
        return dominant
    return flat.pop() if len(flat) == 1 else (operator, frozenset(flat))


def negated(term: Term) -> Term:
    if term[0] in ("and", "or"):
        return _joined("or" if term[0] == "and" else "and", map(negated, term[1]))
    return term[1] if term[0] == "not" else ("not", term)


def _progress(term: Term, values: Values) -> Term:
    match term:
        case ("matches", sequence):
            rests = _rests(sequence, values)
            if any(map(_is_nullable, rests)):
                return TRUE
            return _joined("or", (("matches", rest) for rest in rests))
        case ("implies", antecedent, consequent):
            rests = _rests(antecedent, values)
            owed: list[Term] = [("implies", rest, consequent) for rest in rests - {EMPTY}]
            if any(map(_is_nullable, rests)):
                owed.append(_progress(consequent, values))
            return _joined("and", owed)
        case ("not", inner):
            return negated(_progress(inner, values))
    return _joined(term[0], [_progress(part, values) for part in term[1]])


def never_triggered(term: Term) -> Term:
    """A property that fails where an attempt at this one stops being vacuous."""
    match term:
        case ("implies", antecedent, consequent):
            return "implies", antecedent, never_triggered(consequent)
        case ("not", inner):
            return never_triggered(inner)
        case ("and" | "or", parts):
            return _joined("and", map(never_triggered, parts))
    return FALSE


def never_covered(term: Term) -> Term:
    """A property that fails where this one succeeds, other than for want of an antecedent."""
    if term[0] == "implies":
        return "implies", term[1], never_covered(term[2])
    return negated(term)


# Reading slang's tree


class Reader:
    """Raises Unsupported. `atom` gives a number to a Boolean expression."""

    def __init__(self, atom: Callable[[Node], int]) -> None:
        self._atom = atom

    def property(self, node: Node) -> Term:
        kind, operator = node.kind, getattr(node, "op", None)
        if kind in (Kind.Clocking, Kind.DisableIff):
            return self.property(node.expr)
        if kind == Kind.Unary and operator == UnaryAssertionOperator.Not:
            return negated(self.property(node.expr))
        if kind == Kind.Conditional:
            atom = self._atom(node.condition)
            arms = ((True, node.ifExpr), (False, node.elseExpr))
            parts = [("implies", ("atom", atom, v), self.property(arm)) for v, arm in arms if arm]
            return _joined("and", parts)
        if operator == Operator.And and any(map(self._may_be_empty, (node.left, node.right))):
            return "matches", self._sequence(node)  # As a property, an empty match would not count.
        if operator in (Operator.And, Operator.Or):
            return _joined(operator.name.lower(), map(self.property, (node.left, node.right)))
        if operator == Operator.OverlappedImplication:
            return "implies", self._sequence(node.left), self.property(node.right)
        if operator == Operator.NonOverlappedImplication:
            return "implies", _then(self._sequence(node.left), ANY), self.property(node.right)
        return "matches", self._sequence(node)

    def _may_be_empty(self, node: Node) -> bool:
        try:
            return _is_nullable(self._sequence(node))
        except Unsupported:
            return False

    def _sequence(self, node: Node) -> Term:
        kind, operator = node.kind, getattr(node, "op", None)
        if kind == Kind.Simple:
            return _repeated(("atom", self._atom(node.expr), True), node.repetition)
        if kind == Kind.SequenceWithMatch and not len(node.matchItems):
            return _repeated(self._sequence(node.expr), node.repetition)
        if kind == Kind.SequenceConcat:
            parts = [(e.delay.min, e.delay.max, self._sequence(e.sequence)) for e in node.elements]
            start = parts.pop(0)[2] if parts[0][:2] == (0, 0) else ANY
            return reduce(lambda first, part: _delayed(first, *part), parts, start)
        if operator == Operator.Throughout:
            return _throughout(self._sequence(node.left), self._sequence(node.right))
        if operator == Operator.And:
            return _both(self._sequence(node.left), self._sequence(node.right))
        if operator == Operator.Or:
            return "either", self._sequence(node.left), self._sequence(node.right)
        if kind == Kind.SequenceWithMatch:
            raise Unsupported("a match item is not supported")
        syntax = node.syntax
        while syntax.kind.name.startswith(("Simple", "Parenthesized")):
            syntax = syntax.expr
        word = syntax.op if operator else syntax.getFirstToken()
        raise Unsupported(f"{word.rawText} is not supported")


def _repeated(body: Term, repetition: Node) -> Term:
    if repetition is None:
        return body
    if repetition.kind.name == "Nonconsecutive":
        raise Unsupported("[=n] is not supported")
    if repetition.kind.name == "GoTo":
        body = _then(_repeat(("atom", body[1], False), 0, None), body)
    return _repeat(body, repetition.range.min, repetition.range.max)
