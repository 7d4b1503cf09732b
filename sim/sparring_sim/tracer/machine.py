"""Paths through a model: they fork where it tests a symbol, and join as soon as they meet."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Arithmetic, Bits, Bound, Number, within
from sparring_sim.tracer.gates import Gates
from sparring_sim.tracer.outside import OUTSIDE, Outside
from sparring_sim.tracer.program import Suspect, Untraceable
from sparring_sim.tracer.source import is_users_file
from sparring_sim.tracer.values import (
    Array,
    Choice,
    Line,
    Merger,
    Option,
    Ref,
    Table,
    Value,
    options_of,
)

MOST_GATES = 400_000
MOST_STEPS = 400_000
"""Statements, calls, loop rounds and forks in one cycle."""
_MOST_FACTS_OF_A_CONDITION = 24
AFTER = "model after the edge"
"""The owner of what a monitor gets as `after`."""


class PathEnded(Exception):
    """The current path has returned, raised or left a loop, and waits there to be joined."""


@dataclass(eq=False)
class Unread(Exception):
    """The contents of a list that has no registers. Reading it raises this."""

    shape: object


@dataclass(eq=False)
class Relayout(Exception):
    """The lists or dicts that are made on this line must become arrays, or stop being so."""

    born: Line
    is_array: bool


@dataclass(slots=True)
class Path:
    conditions: tuple[Literal, ...] = ()
    known: frozenset[Literal] = frozenset()
    bounds: dict[Bits, tuple[Bound, ...]] = field(default_factory=dict)
    heap: dict[Ref, Value] = field(default_factory=dict)

    def copy(self) -> "Path":
        return Path(self.conditions, self.known, self.bounds, self.heap.copy())


Exits = list[tuple[Path, Value]]
"""Paths that wait at one place, each with the value that it brings."""


def untraceable(line: Line, why: str, kind: type[Untraceable] = Untraceable) -> Untraceable:
    return kind(f"{line[0]}:{line[1]}: {' '.join(why.split())}")


class Machine(ABC):
    def __init__(self, outside: Outside, deadline: float, line: Line) -> None:
        self.aig = Gates()
        self.arithmetic = Arithmetic(self.aig)
        merger = Merger(self.arithmetic)
        self.merge, self.one_of = merger.merge, merger.one_of
        self.outside = outside
        self.path = Path()
        self.raised: Exits = []
        self.open_tries = 0
        self.splits_asserts = False
        self.writable: str | None = None
        """The owner whose objects may be changed."""
        self.line = line
        """The last line reached in the user's own files."""
        self.changes: list[Ref] = []
        self.assigned_at: dict[int, tuple[Line, Value]] = {}
        """By `id`, where each value was last made an attribute."""
        self.unordered_loops = 0
        self._changing: list[Ref] = []
        self._deadline = deadline
        self._steps = 0
        self._forks: Counter[Line] = Counter()

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **kwargs: Value) -> Value: ...

    def reach(self, filename: str, line: int) -> None:
        if is_users_file(filename):
            self.line = (filename, line)

    def step(self) -> None:
        self._steps += 1
        if len(self.aig.gates) > MOST_GATES:
            self._give_up(f"needs more than {MOST_GATES:,} gates")
        if self._steps > MOST_STEPS:
            self._give_up(f"takes more than {MOST_STEPS:,} steps to trace")
        if self._steps % 64 == 0 and time.process_time() > self._deadline:
            self._give_up("takes too long to trace")

    def _give_up(self, why: str) -> NoReturn:
        busiest = [line for line, forks in self._forks.most_common(1) if forks > 16]
        raise untraceable(busiest[0] if busiest else self.line, f"the model {why}", Suspect)

    def refuse(self, why: str, kind: type[Untraceable] = Untraceable) -> NoReturn:
        """Ends the trace, unless the current path can never be taken."""
        self.end_if_impossible()
        raise untraceable(self.line, why, kind)

    def end_if_impossible(self) -> None:
        if not self.aig.possible(self.guard(self.path)):
            raise PathEnded

    def guard(self, path: Path) -> Literal:
        return self.aig.all(path.conditions)

    # What the current path knows.

    def decide(self, condition: Literal, depth: int = 2) -> Literal:
        """TRUE or FALSE if the current path plainly settles it; otherwise the condition."""
        known = self.path.known
        if condition <= TRUE or not known:
            return condition
        if condition in known or condition ^ 1 in known:
            return TRUE if condition in known else FALSE
        if depth and (gate := self.aig.gates[condition >> 1]):
            a, b = self.decide(gate[0], depth - 1), self.decide(gate[1], depth - 1)
            if a == FALSE or b == FALSE or a == b == TRUE:
                return (a == b == TRUE) ^ condition & 1
        return condition

    def narrow(self, number: Number) -> Number:
        bounds = self.path.bounds.get(number.bits)
        if not bounds:
            return number
        lo = max([number.lo, *(bound.lo for bound in bounds if bound.lo is not None)])
        hi = min([number.hi, *(bound.hi for bound in bounds if bound.hi is not None)])
        excluded = {bound.excluded for bound in bounds}
        while lo in excluded:
            lo += 1
        while hi in excluded:
            hi -= 1
        return within(number, lo, hi) if lo <= hi else number

    def options(self, value: Value) -> Sequence[Option]:
        """What `value` may be on the current path."""
        if type(value) is not Choice:
            return options_of(value)
        live = []
        for guard, option in value.options:
            if (decided := self.decide(guard)) == TRUE:
                return ((TRUE, option),)
            if decided != FALSE:
                live.append((guard, option))
        if not live:
            raise PathEnded
        return live if len(live) > 1 else ((TRUE, live[0][1]),)

    def prune(self, value: Value) -> Value:
        options = self.options(value)
        return Choice(options) if len(options) > 1 else options[0][1]

    def _assume(self, path: Path, condition: Literal) -> Path:
        path.conditions += (condition,)
        facts = [condition]
        for fact in facts:
            gate = self.aig.gates[fact >> 1]
            if gate and not fact & 1 and len(facts) < _MOST_FACTS_OF_A_CONDITION:
                facts += gate
            for bits, bound in self.arithmetic.bounds.get(fact, {}).items():
                path.bounds = {**path.bounds, bits: (*path.bounds.get(bits, ()), bound)}
        path.known = path.known.union(facts)
        return path

    # Forks.

    def branch(
        self, condition: Literal, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        condition = self.decide(condition)
        if condition <= TRUE:
            return then() if condition else otherwise()
        return self.cases([(condition, then), (condition ^ 1, otherwise)])

    def when(self, condition: Literal, then: Callable[[], Value], otherwise: Value = None) -> Value:
        return self.branch(condition, then, lambda: otherwise)

    def split(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """`action` on each thing that `value` may be."""
        if type(value) is not Choice:
            return action(value)
        return self.for_options(self.options(value), action)

    def for_options(self, options: Iterable[Option], action: Callable[[Value], Value]) -> Value:
        return self.cases([(guard, partial(action, option)) for guard, option in options])

    def cases(self, cases: Sequence[tuple[Literal, Callable[[], Value]]]) -> Value:
        """Exactly one of the guards is true."""
        if len(cases) == 1:
            return cases[0][1]()
        start, line = self.path, self.line
        ends: Exits = []
        results, whole = [], True
        self._forks[line] += len(cases) - 1
        for guard, action in cases:
            self.step()
            self.path, self.line = self._assume(start.copy(), guard), line
            conditions = self.path.conditions
            if self.attempt(action, ends):
                results.append((guard, ends[-1][1]))
                whole &= self.path.conditions == conditions
            else:
                whole = False
        self.line = line
        if whole and len(ends) > 2 and all(_same_heap(path, start) for path, _ in ends):
            self.path = start
            return self.one_of(results)
        value = self.join(ends)
        if whole:
            self.path = Path(start.conditions, start.known, start.bounds, self.path.heap)
        return value

    def attempt(self, action: Callable[[], Value], ends: Exits) -> bool:
        """Adds the path to `ends` if it gets through `action`."""
        try:
            value = action()
        except PathEnded:
            return False
        ends.append((self.path, value))
        return True

    def leave(self, exits: Exits, value: Value = None) -> NoReturn:
        exits.append((self.path, value))
        raise PathEnded

    def leave_if(self, condition: Literal, exits: Exits, value: Value = None) -> None:
        condition = self.decide(condition)
        if condition == TRUE:
            self.leave(exits, value)
        if condition != FALSE:
            self._forks[self.line] += 1
            exits.append((self._assume(self.path.copy(), condition), value))
            self._assume(self.path, condition ^ 1)

    def fail(self, error: type[BaseException]) -> NoReturn:
        self.leave(self.raised, Ref(error, self.line, fixed=Table({})))

    def fail_if(self, condition: Literal, error: type[BaseException]) -> None:
        if condition != FALSE:
            self.leave_if(condition, self.raised, Ref(error, self.line, fixed=Table({})))

    def fail_aside(self, condition: Literal, error: type[BaseException]) -> None:
        """As `fail_if`, for an error that nothing catches, but the path's guard stays as it is."""
        conditions = self.path.conditions
        self.fail_if(condition, error)
        self.path.conditions = conditions

    # Joins.

    def gather(self, body: Callable[[Exits], Value]) -> Value:
        """Runs `body`, and joins the paths that it finishes on or leaves by its argument."""
        exits: Exits = []
        self.attempt(lambda: body(exits), exits)
        return self.join(exits)

    def join(self, ends: Exits) -> Value:
        """Those that parted last are joined first, so that the multiplexers mirror the tests."""
        if not ends:
            raise PathEnded
        stack: Exits = []
        for end in ends:
            while len(stack) > 1 and _shared(*stack[-2:]) >= _shared(stack[-1], end):
                stack[-2:] = [self._join_two(*stack[-2:])]
            stack.append(end)
        while len(stack) > 1:
            stack[-2:] = [self._join_two(*stack[-2:])]
        self.path, value = stack[0]
        return value

    def _join_two(self, one: tuple[Path, Value], other: tuple[Path, Value]) -> tuple[Path, Value]:
        self.step()
        shared, a, b = _shared(one, other), one[0], other[0]
        left, right = a.conditions[shared:], b.conditions[shared:]
        here, there = self.aig.all(left), self.aig.all(right)
        select = left[0] if left and right and left[0] == right[0] ^ 1 else here
        heap = b.heap
        for ref, contents in a.heap.items():
            if (theirs := heap.setdefault(ref, contents)) is not contents:
                heap[ref] = self.merge(select, contents, theirs)
        bounds = {
            bits: tuple(bound for bound in ours if bound in b.bounds[bits])
            for bits, ours in a.bounds.items()
            if bits in b.bounds
        }
        path = Path(a.conditions[:shared], a.known & b.known, bounds, heap)
        if (either := self.aig.or_(here, there)) != TRUE:
            self._assume(path, either)
        return path, self.merge(select, one[1], other[1])

    # Objects.

    def new(self, cls: type, contents: Value, setting: Value = None) -> Ref:
        ref = Ref(cls, self.line, setting=setting)
        self.path.heap[ref] = contents
        return ref

    @contextmanager
    def changing(self, ref: Ref) -> Iterator[Value]:
        """Gives the contents, and refuses any other use of the object within the block.

        CPython changes it step by step, so a generator or a key function would see it half done.
        """
        contents = self.read(ref)
        self._changing.append(ref.attributes_of or ref)
        try:
            yield contents
        finally:
            self._changing.pop()

    def _check_settled(self, ref: Ref) -> None:
        if ref in self._changing:
            self.refuse(f"uses a {ref.cls.__name__} in the middle of changing it")

    def read(self, ref: Ref) -> Value:
        ref = ref.attributes_of or ref
        self._check_settled(ref)
        if ref.owner == OUTSIDE and ref.fixed is None:
            ref.fixed = self.outside.contents(ref)
        contents = self.path.heap[ref] if ref.fixed is None else ref.fixed
        if type(contents) is Unread:
            raise contents
        if type(contents) is Array:  # Only `arrays` can deal with it.
            raise Relayout(ref.born, False)
        return contents

    def write(self, ref: Ref, contents: Value) -> None:
        ref = ref.attributes_of or ref
        self.check_writable(ref)
        if type(self.path.heap.get(ref)) is Array and type(contents) is not Array:
            raise Relayout(ref.born, False)
        self.changes.append(ref)
        self.path.heap[ref] = contents

    def check_writable(self, ref: Ref) -> None:
        self._check_settled(ref)
        name = ref.cls.__name__
        if ref.owner == OUTSIDE:
            self.refuse(f"changes a {name} that is outside the model; make it in __init__", Suspect)
        if ref.owner not in (None, self.writable):
            self.refuse(f"changes the {ref.owner}, which it may only read")
        if ref.by_value:
            self.refuse(f"changes a frozen {name}")


def _same_heap(a: Path, b: Path) -> bool:
    """It compares by identity, because `==` takes 1 for True."""
    return a.heap.keys() == b.heap.keys() and all(b.heap[ref] is a.heap[ref] for ref in a.heap)


def _shared(one: tuple[Path, Value], other: tuple[Path, Value]) -> int:
    a, b = one[0].conditions, other[0].conditions
    count = min(len(a), len(b))
    while a[:count] != b[:count]:
        count -= 1
    return count
