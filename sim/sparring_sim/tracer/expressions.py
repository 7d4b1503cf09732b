"""Expressions, and the targets of assignments."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from sparring_sim.ir.aig import TRUE, Literal
from sparring_sim.tracer import iteration, lists, objects, operators, rows, tables, text
from sparring_sim.tracer.arithmetic import constant, flag
from sparring_sim.tracer.comparisons import COMPARISONS, compare, identical
from sparring_sim.tracer.frames import Frame, Variables
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.outside import DICTS
from sparring_sim.tracer.scalars import presence, truth, unsupported
from sparring_sim.tracer.source import Comprehension, Definition
from sparring_sim.tracer.values import (
    ABSENT,
    Foreign,
    ListContents,
    Ref,
    Super,
    Table,
    Value,
    Visit,
)


class Expressions(Machine):
    @abstractmethod
    def closure(self, f: Frame, node: Definition) -> Value: ...

    def evaluate(self, f: Frame, node: ast.expr | None) -> Value:
        if node is None:
            return None
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            self.refuse(f"`{ast.unparse(node)[:40]}` has no circuit")
        return method(f, node)

    def test(self, f: Frame, node: ast.expr) -> Literal:
        """The truth of an expression, without building its value."""
        if isinstance(node, ast.BoolOp):
            stop = isinstance(node.op, ast.Or)
            going_on = TRUE
            for operand in node.values:
                ask = partial(lambda part: flag(self.test(f, part) ^ stop), operand)
                going_on = truth(self, self.when(going_on, ask, False))
            return going_on ^ stop
        return truth(self, self.evaluate(f, node))

    def _constant(self, f: Frame, node: ast.Constant) -> Value:
        return self.outside.value(node.value)

    def _name(self, f: Frame, node: ast.Name) -> Value:
        return f.load(self, node.id)

    def _attribute(self, f: Frame, node: ast.Attribute) -> Value:
        return objects.get_attribute(self, self.evaluate(f, node.value), node.attr)

    def _subscript(self, f: Frame, node: ast.Subscript) -> Value:
        return operators.get_item(self, self.evaluate(f, node.value), self.evaluate(f, node.slice))

    def _slice(self, f: Frame, node: ast.Slice) -> Value:
        return slice(*(self.evaluate(f, end) for end in (node.lower, node.upper, node.step)))

    def _binop(self, f: Frame, node: ast.BinOp) -> Value:
        left, right = self.evaluate(f, node.left), self.evaluate(f, node.right)
        return operators.binary(self, operators.BINARY[type(node.op)], left, right)

    def _unaryop(self, f: Frame, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return flag(self.test(f, node.operand) ^ 1)
        return operators.unary(self, operators.UNARY[type(node.op)], self.evaluate(f, node.operand))

    def _boolop(self, f: Frame, node: ast.BoolOp, at: int = 0) -> Value:
        value = self.evaluate(f, node.values[at])
        if at == len(node.values) - 1:
            return value
        settled = truth(self, value) ^ isinstance(node.op, ast.And)
        return self.branch(
            settled, lambda: self.prune(value), lambda: self._boolop(f, node, at + 1)
        )

    def _compare(self, f: Frame, node: ast.Compare, at: int = 0, left: Value = ABSENT) -> Value:
        left = left if at else self.evaluate(f, node.left)
        op, right = node.ops[at], self.evaluate(f, node.comparators[at])
        if isinstance(op, ast.Is | ast.IsNot):
            result = flag(identical(self, left, right) ^ isinstance(op, ast.IsNot))
        elif isinstance(op, ast.In | ast.NotIn):
            found = truth(self, operators.contains(self, right, left))
            result = flag(found ^ isinstance(op, ast.NotIn))
        else:
            result = compare(self, COMPARISONS[type(op)], left, right)
        if at == len(node.ops) - 1:
            return result
        return self.when(truth(self, result), lambda: self._compare(f, node, at + 1, right), result)

    def _ifexp(self, f: Frame, node: ast.IfExp) -> Value:
        then, otherwise = (partial(self._pruned, f, part) for part in (node.body, node.orelse))
        return self.branch(self.test(f, node.test), then, otherwise)

    def _pruned(self, f: Frame, node: ast.expr) -> Value:
        return self.prune(self.evaluate(f, node))

    def _namedexpr(self, f: Frame, node: ast.NamedExpr) -> Value:
        f.store(self, node.target.id, value := self.evaluate(f, node.value))
        return value

    def _lambda(self, f: Frame, node: ast.Lambda) -> Value:
        return self.closure(f, node)

    def _row(self, f: Frame, parts: Sequence[ast.expr]) -> ListContents:
        if not any(isinstance(part, ast.Starred) for part in parts):
            return rows.whole([self.evaluate(f, part) for part in parts])
        row = rows.EMPTY
        for part in parts:
            if isinstance(part, ast.Starred):
                more = iteration.row_of(self, self.evaluate(f, part.value))
                row = rows.joined(self, row, more)
            else:
                row = rows.appended(self, row, self.evaluate(f, part))
        return row

    def _tuple(self, f: Frame, node: ast.Tuple) -> Value:
        return iteration.tuple_of(self, self._row(f, node.elts))

    def _list(self, f: Frame, node: ast.List) -> Value:
        return self.new(list, self._row(f, node.elts))

    def _set(self, f: Frame, node: ast.Set) -> Value:
        return self.call(set, self.new(list, self._row(f, node.elts)))

    def _dict(self, f: Frame, node: ast.Dict) -> Value:
        table = tables.EMPTY
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                table = tables.updated(self, table, self._mapping(f, value))
            else:
                pair = self.evaluate(f, key), self.evaluate(f, value)
                table = tables.with_entry(self, table, *pair)
        return self.new(dict, table)

    def _mapping(self, f: Frame, node: ast.expr) -> Value:
        value = self.evaluate(f, node)
        if not all(type(one) is Ref and one.cls in DICTS for _, one in self.options(value)):
            unsupported(self, "unpacks", value)
        return value

    def _joinedstr(self, f: Frame, node: ast.JoinedStr) -> Value:
        return text.concatenated(self, [self.evaluate(f, part) for part in node.values])

    def _formattedvalue(self, f: Frame, node: ast.FormattedValue) -> Value:
        value = self.evaluate(f, node.value)
        if node.conversion != -1:
            value = (text.as_str if chr(node.conversion) == "s" else text.as_repr)(self, value)
        return text.formatted(self, value, self.evaluate(f, node.format_spec) or "")

    def _call(self, f: Frame, node: ast.Call) -> Value:
        function = self.evaluate(f, node.func)
        if function is super and not node.args and not f.parent:
            return Super(f.load(self, "__class__"), f.first_argument)
        args, kwargs = self._row(f, node.args), dict[str, Value]()
        for keyword in node.keywords:
            if keyword.arg:
                added = {keyword.arg: self.evaluate(f, keyword.value)}
            else:
                added = self._keywords(f, keyword.value)
            if added.keys() & kwargs.keys() or not all(isinstance(name, str) for name in added):
                self.fail(TypeError)
            kwargs |= added
        f.reach(self, node)
        result = rows.by_length(self, args, lambda items: self.call(function, *items, **kwargs))
        f.reach(self, node)
        return result

    def _keywords(self, f: Frame, node: ast.expr) -> dict[str, Value]:
        table = tables.updated(self, tables.EMPTY, mapping := self._mapping(f, node))
        if any(presence(self, value) != TRUE for value in table.entries.values()):
            unsupported(self, "unpacks", mapping)
        return {name: self.prune(value) for name, value in table.entries.items()}

    def _comprehension(
        self, f: Frame, node: Comprehension, element: Callable[[Frame], Value]
    ) -> Value:
        outermost = iteration.begun(self, self.evaluate(f, node.generators[0].iter))

        def push(visit: Visit, any_order: bool) -> None:
            variables = self.new(Variables, Table({}))
            inner = Frame(f.function, variables, _targets(node), f, is_comprehension=True)

            def loop(depth: int) -> None:
                if depth == len(node.generators):
                    visit(element(inner))
                    return
                clause = node.generators[depth]
                items = self.evaluate(inner, clause.iter) if depth else outermost
                iteration.each(self, items, partial(one_round, clause, depth), any_order)

            def one_round(clause: ast.comprehension, depth: int, item: Value) -> None:
                inner.reach(self, clause.iter)
                self.assign(inner, clause.target, item)
                kept = self.test(inner, ast.BoolOp(ast.And(), clause.ifs))
                self.when(kept, lambda: loop(depth + 1))

            loop(0)

        return iteration.stream(self, push)

    def _generatorexp(self, f: Frame, node: ast.GeneratorExp) -> Value:
        items = self._comprehension(f, node, lambda inner: self.evaluate(inner, node.elt))
        push = items.push
        items.push = lambda *how: iteration.without_stop(self, lambda: push(*how))
        return items

    def _listcomp(self, f: Frame, node: ast.ListComp) -> Value:
        items = self._comprehension(f, node, lambda inner: self.evaluate(inner, node.elt))
        return lists.new_list(self, items)

    def _setcomp(self, f: Frame, node: ast.SetComp) -> Value:
        items = self._comprehension(f, node, lambda inner: self.evaluate(inner, node.elt))
        return self.call(set, items)

    def _dictcomp(self, f: Frame, node: ast.DictComp) -> Value:
        def pair(inner: Frame) -> Value:
            return self.evaluate(inner, node.key), self.evaluate(inner, node.value)

        return tables.comprehension(self, self._comprehension(f, node, pair))

    def _yield(self, f: Frame, node: ast.Yield) -> None:
        self._consumer(f)(self.evaluate(f, node.value))

    def _yieldfrom(self, f: Frame, node: ast.YieldFrom) -> Value:
        iteration.each(self, self.evaluate(f, node.value), self._consumer(f))
        return Foreign(node)  # What the inner generator returned is not kept.

    def _consumer(self, f: Frame) -> Visit:
        if f.open_tries or f.consumer is None:
            self.refuse("yields inside `try`, which has no circuit")
        return f.consumer

    def assign(self, f: Frame, target: ast.expr, value: Value) -> None:
        """ABSENT deletes it."""
        match target:
            case ast.Name():
                if value is ABSENT:
                    f.load(self, target.id)
                f.store(self, target.id, value)
            case ast.Attribute():
                objects.set_attribute(self, self.evaluate(f, target.value), target.attr, value)
            case ast.Subscript():
                container = self.evaluate(f, target.value)
                operators.set_item(self, container, self.evaluate(f, target.slice), value)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                items = [ABSENT] * len(parts) if value is ABSENT else self._unpack(parts, value)
                for part, item in zip(parts, items, strict=True):
                    self.assign(f, part.value if isinstance(part, ast.Starred) else part, item)

    def _unpack(self, parts: Sequence[ast.expr], value: Value) -> Sequence[Value]:
        star = next((at for at, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
        row = iteration.row_of(self, value)
        self.fail_if(self.fits(row, len(parts), star) ^ 1, ValueError)
        return self.spread(row, len(parts), star)

    def fits(self, row: ListContents, count: int, star: int | None) -> Literal:
        length = rows.length_of(self, row)
        if star is None:
            return self.arithmetic.equal(length, constant(count))
        return self.arithmetic.less(length, constant(count - 1)) ^ 1

    def spread(self, row: ListContents, count: int, star: int | None) -> Sequence[Value]:
        """A row that `fits`, as one value for each target."""
        if star is None:
            return row.items[:count]
        after = count - 1 - star
        middle = self.new(list, rows.sliced(self, row, slice(star, -after or None)))
        ends = [rows.item_at(self, row, rows.position(self, row, at)) for at in range(-after, 0)]
        return [*row.items[:star], middle, *ends]


@lru_cache(maxsize=4096)
def _targets(node: Comprehension) -> frozenset[str]:
    return frozenset(
        part.id
        for clause in node.generators
        for part in ast.walk(clause.target)
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
    )
