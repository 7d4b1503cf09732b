"""Statements. A kind that is not written out here is refused."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

from sparring_sim.ir.aig import TRUE
from sparring_sim.tracer import iteration, library, objects, operators
from sparring_sim.tracer.arithmetic import flag
from sparring_sim.tracer.expressions import Expressions
from sparring_sim.tracer.frames import Frame
from sparring_sim.tracer.machine import Exits
from sparring_sim.tracer.patterns import matches
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import (
    truth,
    unsupported,
)
from sparring_sim.tracer.values import (
    ABSENT,
    Ref,
    Value,
)

MOST_WHILE_ROUNDS = 256
"""The limit counts only the rounds that may or may not be the last."""
MOST_CERTAIN_ROUNDS = 70_000


class Statements(Expressions):
    def block(self, f: Frame, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            f.reach(self, node)
            self.step()
            self._execute(f, node)

    def _execute(self, f: Frame, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.evaluate(f, node.value)
                for target in node.targets:
                    self.assign(f, target, value)
            case ast.If():
                then, otherwise = (partial(self.block, f, b) for b in (node.body, node.orelse))
                self.branch(self.test(f, node.test), then, otherwise)
            case ast.Return():
                value = self.prune(self.evaluate(f, node.value))
                self.leave(f.returns, value)
            case ast.Expr():
                self.evaluate(f, node.value)
            case ast.AugAssign():
                self._update(f, node)
            case ast.AnnAssign():
                if node.value:
                    self.assign(f, node.target, self.evaluate(f, node.value))
            case ast.For() | ast.While():
                self._loop(f, node)
            case ast.Break() | ast.Continue():
                self.leave(f.loops[-1][isinstance(node, ast.Continue)])
            case ast.Match():
                self._match(f, self.evaluate(f, node.subject), node.cases)
            case ast.Raise():
                self._raise(f, node)
            case ast.Assert():
                if self.splits_asserts and not self.open_tries:
                    self.fail_aside(self.test(f, node.test) ^ 1, AssertionError)
                elif __debug__:
                    self.when(self.test(f, node.test) ^ 1, lambda: self._fail_assertion(f, node))
            case ast.Try():
                self._try(f, node)
            case ast.Delete():
                for target in node.targets:
                    self.assign(f, target, ABSENT)
            case ast.FunctionDef():
                decorators = [self.evaluate(f, decorator) for decorator in node.decorator_list]
                function = self.closure(f, node)
                for decorator in reversed(decorators):
                    function = self.call(decorator, function)
                f.store(self, node.name, function)
            case ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case _:
                self.refuse(f"`{ast.unparse(node).split()[0]}` has no circuit")

    def _update(self, f: Frame, node: ast.AugAssign) -> None:
        def updated(old: Value) -> Value:
            op = operators.BINARY[type(node.op)]
            return operators.binary(self, op, old, self.evaluate(f, node.value), in_place=True)

        target = node.target
        if isinstance(target, ast.Name):
            f.store(self, target.id, updated(f.load(self, target.id)))
            return
        whole = self.evaluate(f, target.value)
        if isinstance(target, ast.Attribute):
            new = updated(objects.get_attribute(self, whole, target.attr))
            objects.set_attribute(self, whole, target.attr, new)
        else:
            key = self.evaluate(f, target.slice)
            operators.set_item(self, whole, key, updated(operators.get_item(self, whole, key)))

    def _loop(self, f: Frame, node: ast.For | ast.While) -> None:
        def one_round(breaks: Exits, item: Value = ABSENT) -> None:
            def body(continues: Exits) -> None:
                f.loops.append((breaks, continues))
                try:
                    self.block(f, node.body)
                finally:
                    f.loops.pop()

            if isinstance(node, ast.For):
                self.assign(f, node.target, item)
            self.gather(body)
            f.reach(self, node)

        def rounds(breaks: Exits) -> None:
            if isinstance(node, ast.For):
                iteration.each(self, self.evaluate(f, node.iter), partial(one_round, breaks))
            else:
                self.gather(partial(self._repeat, f, node, partial(one_round, breaks)))
            self.block(f, node.orelse)

        self.gather(rounds)

    def _repeat(self, f: Frame, node: ast.While, body: Callable[[], None], exits: Exits) -> None:
        conditions, uncertain = self.path.conditions, 0
        for _ in range(MOST_CERTAIN_ROUNDS):
            self.leave_if(self.test(f, node.test) ^ 1, exits)
            if self.path.conditions != conditions:
                conditions, uncertain = self.path.conditions, uncertain + 1
                self.end_if_impossible()
                if uncertain > MOST_WHILE_ROUNDS:
                    self.refuse(f"this loop may run more than {MOST_WHILE_ROUNDS} times", Suspect)
            body()
        self.refuse("this loop may never end", Suspect)

    def _match(self, f: Frame, subject: Value, cases: Sequence[ast.match_case]) -> None:
        def first_that_matches(ends: Exits) -> None:
            for case in cases:
                f.reach(self, case.pattern)
                taken = matches(self, f, case.pattern, subject)
                if case.guard:
                    guard = partial(lambda test: flag(self.test(f, test)), case.guard)
                    taken = truth(self, self.when(taken, guard, False))
                self.when(taken, partial(run, case.body, ends))

        def run(body: Sequence[ast.stmt], ends: Exits) -> None:
            self.block(f, body)
            self.leave(ends)

        self.gather(first_that_matches)

    def _fail_assertion(self, f: Frame, node: ast.Assert) -> None:
        if self.open_tries:
            self.evaluate(f, node.msg)
        self.fail(AssertionError)

    def _raise(self, f: Frame, node: ast.Raise) -> None:
        def throw(error: Value) -> None:
            if isinstance(error, type) and issubclass(error, BaseException):
                error = self.call(error)
            if type(error) is not Ref or not issubclass(error.cls, BaseException):
                self.fail(TypeError)
            self.leave(self.raised, error)

        if not self.open_tries:  # Nothing can catch it, so its message does not matter.
            self.fail(Exception)
        if node.exc is None and not f.handling:
            self.refuse("a bare `raise` outside `except` has no circuit")
        error = self.evaluate(f, node.exc) if node.exc else f.handling[-1]
        self.evaluate(f, node.cause)
        self.split(error, throw)

    def _try(self, f: Frame, node: ast.Try) -> None:
        ways_out = [self.raised, f.returns, *(f.loops[-1] if f.loops else ())]
        before = [len(exits) for exits in ways_out]
        ends: Exits = []
        f.open_tries += 1
        self.open_tries += 1
        self.attempt(lambda: self._try_except(f, node), ends)
        self.open_tries -= 1
        f.open_tries -= 1
        if node.finalbody:
            leaving = [exits[count:] for exits, count in zip(ways_out, before, strict=True)]
            for exits, count in zip(ways_out, before, strict=True):
                del exits[count:]
            for exits, paths in zip(ways_out, leaving, strict=True):
                for self.path, value in paths:
                    self.attempt(partial(self._finally, f, node, value), exits)
        self.join(ends)
        self.block(f, node.finalbody)

    def _finally(self, f: Frame, node: ast.Try, value: Value) -> Value:
        self.block(f, node.finalbody)
        return value

    def _try_except(self, f: Frame, node: ast.Try) -> None:
        before, survivors, ends = len(self.raised), Exits(), Exits()
        self.attempt(lambda: self.block(f, node.body), survivors)
        raised, self.raised[before:] = self.raised[before:], []
        for self.path, error in raised:
            self.attempt(partial(self._handle, f, node, error), ends)
        for self.path, _ in survivors:
            self.attempt(lambda: self.block(f, node.orelse), ends)
        self.join(ends)

    def _handle(self, f: Frame, node: ast.Try, error: Ref) -> None:
        for handler in node.handlers:
            classes = self.evaluate(f, handler.type) if handler.type else BaseException
            caught = truth(self, library.is_instance_of(self, error, classes))
            if caught > TRUE:
                unsupported(self, "catches", classes)
            if caught:
                if handler.name:
                    f.store(self, handler.name, error)
                f.handling.append(error)
                try:
                    self.block(f, handler.body)
                finally:
                    f.handling.pop()
                if handler.name:
                    f.store(self, handler.name, ABSENT)
                return
        self.leave(self.raised, error)
