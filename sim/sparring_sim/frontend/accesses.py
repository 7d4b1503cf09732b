"""Which bits each process of a design reads and writes, and in what order.

A process is walked in program order, through the functions and tasks that it calls. Along the way
the walk tracks the bits that are assigned on every path so far (definite assignment analysis). A
read of any other bit is *exposed*: it sees a value from outside this run of the process.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from typing import Literal

import pyslang
from pyslang import ast
from pyslang.ast import ArgumentDirection, ProceduralBlockKind, SymbolKind, TimingControlKind
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind as Statement

from sparring_sim.frontend.syntax import Node

_MOST_UNROLLED = 20_000
_WIDEST_ENUMERATED_CASE = 10
_NAMES = (Expression.NamedValue, Expression.HierarchicalValue)
_SELECTS = (Expression.ElementSelect, Expression.RangeSelect, Expression.MemberAccess)
_SIGNALS = (SymbolKind.Variable, SymbolKind.Net, SymbolKind.FormalArgument)
_JUMPS = (Statement.Break, Statement.Continue, Statement.Return, Statement.Disable)
_LOOPS = {
    Statement.ForLoop: "stopExpr",
    Statement.WhileLoop: "cond",
    Statement.DoWhileLoop: "cond",
    Statement.RepeatLoop: "count",
    Statement.ForeachLoop: None,
    Statement.ForeverLoop: None,
}
_QUERIES = {"$bits", "$size", "$left", "$right", "$high", "$low", "$increment", "$dimensions"}
_OPERANDS = (Expression.Assignment, Expression.Call, Expression.UnaryOp, Expression.BinaryOp)


@dataclass(frozen=True, slots=True)
class Access:
    symbol: Node
    bits: int
    """A mask. For an index that varies, it has every bit that the index may select."""
    node: Node
    order: int
    routine: Node = None
    """The function or task in which it happens, if any."""
    is_blocking: bool = True
    arms: tuple[tuple[int, int], ...] = ()
    """For each `if` or `case` around it, a number for that statement and one for the arm."""

    def follows(self, other: "Access") -> bool:
        """Whether one run of their process can make the other access, and then this one."""
        arms = dict(self.arms)
        return self.order > other.order and all(arms.get(k, arm) == arm for k, arm in other.arms)


@dataclass(eq=False)
class Process:
    kind: Literal["clocked", "logic", "initial", "wire"]
    """A wire is a continuous assignment, a gate or a port connection."""
    node: Node
    events: Sequence[Node] | None = None
    """Its event list, if it has a written one."""
    reads: list[Access] = field(default_factory=list)
    """Only the exposed ones."""
    writes: list[Access] = field(default_factory=list)
    assigned: dict[Node, int] = field(default_factory=dict)
    """The bits that every path through it assigns."""
    ordered: set[Node] = field(default_factory=set)
    """The variables for which it would make a difference to swap `=` and `<=`."""
    nodes: dict[Node, None] = field(default_factory=dict)
    """The statements that can be reached, and the operators and calls in them."""
    values: list[tuple[Node, Node]] = field(default_factory=list)
    """The target and the value of each of its assignments."""
    has_loop: bool = False
    """Whether a loop was not unrolled, so that `assigned` may lack bits."""
    copies: tuple[Node, Node] | None = None
    """The two signals of a wire that only passes one on: the target, then the source."""


def processes_of(members: Iterable[Node], *, unrolling: bool) -> list[Process]:
    """Without `unrolling` the walk is quicker, and finds more reads exposed than really are."""
    fuel = iter(range(_MOST_UNROLLED * unrolling))
    return [process for symbol in members for process in _processes(symbol, fuel)]


def bare(expression: Node) -> Node:
    while expression.kind == Expression.Conversion:
        expression = expression.operand
    return expression


def signal_of(expression: Node) -> Node:
    """The variable or net that the expression names as a whole, or None."""
    expression = bare(expression)
    return _resolved(expression.symbol) if expression.kind in _NAMES else None


def constant(expression: Node, scope: Node) -> Node:
    """Its ConstantValue, which is false in Python if it is not constant."""
    return expression.eval(ast.EvalContext(scope))


def _resolved(symbol: Node) -> Node:
    is_alias = symbol is not None and symbol.kind == SymbolKind.ModportPort
    return symbol.internalSymbol if is_alias else symbol


def _whole(symbol: Node) -> int:
    return (1 << int(symbol.type.selectableWidth)) - 1


def _processes(symbol: Node, fuel: Iterator[int]) -> Iterator[Process]:
    def wire(target: Node, source: Node) -> Process:
        """Each end is an expression or a symbol."""
        walk = _Walk(process := Process("wire", symbol), fuel)
        ends = [end if isinstance(end, ast.Symbol) else signal_of(end) for end in (target, source)]
        process.copies = (ends[0], ends[1]) if all(ends) else None
        process.values += [(target, source)] * isinstance(source, ast.Expression)
        walk.read(source)
        walk.write(target, symbol)
        return process

    if symbol.kind == SymbolKind.ProceduralBlock:
        if symbol.procedureKind != ProceduralBlockKind.Final:
            yield _procedure(symbol, fuel)
    elif symbol.kind == SymbolKind.ContinuousAssign:
        if symbol.assignment.kind == Expression.Assignment:
            yield wire(symbol.assignment.left, symbol.assignment.right)
    elif symbol.kind == SymbolKind.Net and symbol.initializer:
        yield wire(symbol, symbol.initializer)
    elif symbol.kind == SymbolKind.Variable and symbol.initializer:
        _Walk(process := Process("initial", symbol), fuel).read(symbol.initializer)
        yield process
    elif symbol.kind == SymbolKind.PrimitiveInstance:
        walk = _Walk(process := Process("wire", symbol), fuel)
        for connection in reversed(symbol.portConnections):
            walk.read(connection)
        yield process
    elif symbol.kind == SymbolKind.Instance:
        for connection in symbol.portConnections:
            outer, port = connection.expression, connection.port
            if outer and port.kind == SymbolKind.Port and (inner := port.internalSymbol):
                is_output = outer.kind == Expression.Assignment
                yield wire(outer.left, inner) if is_output else wire(inner, outer)


def _procedure(symbol: Node, fuel: Iterator[int]) -> Process:
    process, body = Process("logic", symbol), symbol.body
    if symbol.procedureKind == ProceduralBlockKind.Initial:
        process.kind = "initial"
    elif body.kind == Statement.Timed and body.timing.kind != TimingControlKind.Delay:
        timing, body = body.timing, body.stmt
        events = timing.events if timing.kind == TimingControlKind.EventList else [timing]
        if events := [each for each in events if each.kind == TimingControlKind.SignalEvent]:
            process.events = events
            if any(each.edge.name.endswith(("Edge", "Edges")) for each in events):
                process.kind = "clocked"
    _Walk(process, fuel).run(body)
    return process


def process_of(expression: Node, scope: Node) -> Process:
    """What one expression reads and writes."""
    _Walk(process := Process("wire", scope), iter(())).read(expression)
    return process


class _Walk:
    def __init__(self, process: Process, fuel: Iterator[int]) -> None:
        self._process, self._fuel = process, fuel
        self._context = ast.EvalContext(process.node)
        self._context.pushEmptyFrame()
        self._order = count()
        self._calls: list[Node] = []
        self._jumps = 0
        self._arms: tuple[tuple[int, int], ...] = ()
        self._maybe: set[tuple[Node, bool]] = set()
        """What some path has assigned so far, and whether with `=`."""
        self._handlers = dict.fromkeys((*_NAMES, *_SELECTS, *_OPERANDS), self._visit)

    def run(self, statement: Node) -> None:
        if statement is None:
            return
        self._process.nodes[statement] = None
        kind = statement.kind
        if kind == Statement.List:
            for each in statement.list:
                self.run(each)
        elif kind == Statement.Block:
            self.run(statement.body)
        elif kind == Statement.ExpressionStatement:
            self.read(statement.expr)
        elif kind == Statement.Conditional:
            self._if(statement)
        elif kind == Statement.Case:
            for each in (
                statement.expr,
                *(e for item in statement.items for e in item.expressions),
            ):
                self.read(each)
            rest = [] if self._is_full(statement) else [statement.defaultCase]
            self._either([*(item.stmt for item in statement.items), *rest])
        elif kind in _LOOPS:
            self._loop(statement)
        elif kind == Statement.VariableDeclaration:
            if statement.symbol.lifetime == ast.VariableLifetime.Automatic:
                self.read(statement.symbol.initializer)
                self._process.assigned[statement.symbol] = -1
        elif kind in (Statement.Timed, Statement.Wait):
            self.run(statement.stmt)
        elif kind in _JUMPS:
            if kind == Statement.Return and statement.expr:
                self._process.values.append((None, statement.expr))
                self.read(statement.expr)
            self._jumps += 1

    def read(self, node: Node) -> None:
        if isinstance(node, ast.Symbol):
            self._note_read(node, _whole(node), node)
        elif node is not None:
            node.visit(lookup_table=self._handlers)

    def write(self, target: Node, node: Node, *, is_blocking: bool = True) -> None:
        if isinstance(target, ast.Symbol):
            symbol, bits, is_static = target, _whole(target), True
        elif target.kind in (*_NAMES, *_SELECTS):
            symbol, bits, is_static = self._path(target)
        else:
            parts = getattr(target, "operands", None) or getattr(target, "elements", None)
            for part in parts or [each.operand for each in getattr(target, "streams", ())]:
                is_element = part.kind == Expression.Assignment
                self.write(part.left if is_element else part, node, is_blocking=is_blocking)
            return
        if symbol is None:
            return
        process = self._process
        process.writes.append(self._access(symbol, bits, node, is_blocking=is_blocking))
        if is_blocking and (symbol, False) in self._maybe:
            process.ordered.add(symbol)
        self._maybe.add((symbol, is_blocking))
        if is_static:
            key = symbol if is_blocking else (symbol, "<=")
            process.assigned[key] = process.assigned.get(key, 0) | bits

    def _note_read(self, symbol: Node, bits: int, node: Node) -> None:
        process = self._process
        if (symbol, process.kind == "clocked") in self._maybe:
            process.ordered.add(symbol)
        if exposed := bits & ~process.assigned.get(symbol, 0):
            process.reads.append(self._access(symbol, exposed, node))

    def _access(self, symbol: Node, bits: int, node: Node, *, is_blocking: bool = True) -> Access:
        routine = self._calls[-1] if self._calls else None
        return Access(symbol, bits, node, next(self._order), routine, is_blocking, self._arms)

    def _visit(self, node: Node) -> ast.VisitAction:
        kind = node.kind
        if kind not in _NAMES:
            self._process.nodes[node] = None
        if kind == Expression.Assignment:
            self._process.values.append((node.left, node.right))
            self.read(node.right)
            self.read(node.left if node.isCompound else None)
            self.write(node.left, node, is_blocking=not node.isNonBlocking)
        elif kind == Expression.Call:
            self._call(node)
        elif kind == Expression.UnaryOp and "crement" in node.op.name:
            self.read(node.operand)
            self.write(node.operand, node)
        elif kind in _OPERANDS:
            return ast.VisitAction.Advance
        else:
            symbol, bits, _ = self._path(node)
            if symbol is not None:
                self._note_read(symbol, bits, node)
        return ast.VisitAction.Skip

    def _path(self, expression: Node) -> tuple[Node, int, bool]:
        """Read the indexes of a select. Returns its signal, its bits, and if they are fixed."""
        root = expression
        while root.kind in _SELECTS:
            self._process.nodes[root] = None
            for index in ("selector", "left", "right"):
                self.read(getattr(root, index, None))
            root = root.value
        if root.kind not in _NAMES:
            self.read(root)
            return None, 0, False
        symbol = _resolved(root.symbol)
        if symbol is None or symbol.kind not in _SIGNALS:
            return None, 0, False
        if root is expression:
            return symbol, _whole(symbol), True
        path = ast.ValuePath(expression, self._context)
        if path.lsp is None:
            return symbol, _whole(symbol), False
        low, high = path.lspBounds
        return symbol, (2 << high) - (1 << low), path.isFullyStatic

    def _call(self, call: Node) -> None:
        if call.isSystemCall:
            if call.subroutineName.startswith("$readmem") and len(call.arguments) > 1:
                memory = call.arguments[1]
                self.write(memory.left if memory.kind == Expression.Assignment else memory, call)
            elif call.subroutineName not in _QUERIES:
                for argument in call.arguments:
                    self.read(argument)
            return
        routine, assigned = call.subroutine, self._process.assigned
        pairs = list(zip(routine.arguments, call.arguments, strict=False))
        for formal, actual in pairs:
            if formal.direction != ArgumentDirection.Out:
                self.read(actual.left if actual.kind == Expression.Assignment else actual)
                assigned[formal] = -1
        if routine.defaultLifetime == ast.VariableLifetime.Automatic:
            assigned.update(dict.fromkeys([routine.returnValVar, *routine.arguments], -1))
        if routine not in self._calls:
            self._calls.append(routine)
            self._may_jump(routine.body)
            self._calls.pop()
        for formal, actual in pairs:
            if formal.direction != ArgumentDirection.In:
                self.write(actual.left if actual.kind == Expression.Assignment else actual, call)

    def _may_jump(self, body: Node) -> None:
        """What follows a jump may be skipped, so none of it is definitely assigned."""
        jumps, before = self._jumps, dict(self._process.assigned)
        self.run(body)
        if self._jumps > jumps:
            self._process.assigned = before

    def _if(self, statement: Node) -> None:
        """A chain of `else if` is taken as one choice, so that its length costs no stack."""
        branches = []
        while statement is not None and statement.kind == Statement.Conditional:
            condition = statement.conditions[0].expr
            if not (value := condition.eval(self._context)):
                self.read(condition)
                branches.append(statement.ifTrue)
            statement = statement.ifTrue if value and value.isTrue() else statement.ifFalse
        self._either([*branches, statement])

    def _either(self, branches: Sequence[Node]) -> None:
        process, maybe = self._process, self._maybe
        before, ends, union = process.assigned, [], set(maybe)
        outer, choice = self._arms, next(self._order)
        for arm, branch in enumerate(branches):
            process.assigned, self._maybe = dict(before), set(maybe)
            self._arms = (*outer, (choice, arm))
            self.run(branch)
            ends.append(process.assigned)
            union |= self._maybe
        self._arms = outer
        process.assigned, self._maybe = ends[0] if ends else before, union
        for end in ends[1:]:
            process.assigned = {
                k: bits & end[k] for k, bits in process.assigned.items() if k in end
            }

    def _is_full(self, case: Node) -> bool:
        """Whether the items of a case with no default cover every value of its selector."""
        width = bare(case.expr).type.bitWidth
        if case.defaultCase or not 0 < width <= _WIDEST_ENUMERATED_CASE:
            return False
        left = set(range(1 << width))
        for label in (each for item in case.items for each in item.expressions):
            if (value := label.eval(self._context)) and isinstance(value.value, pyslang.SVInt):
                digits = value.value.toString(pyslang.LiteralBase.Binary, False).lstrip("-")
                if value.hasUnknown() and case.condition == ast.CaseStatementCondition.Normal:
                    continue
                ones = int(digits.translate(str.maketrans("xz", "00")), 2)
                wild = int(digits.translate(str.maketrans("1xz", "011")), 2)
                left = {number for number in left if number & ~wild != ones}
        return not left

    def _loop(self, loop: Node) -> None:
        is_for = loop.kind == Statement.ForLoop
        for variable in loop.loopVars if is_for else ():
            self.read(variable.initializer)
        for initializer in loop.initializers if is_for else ():
            self.read(initializer)
        own = loop.loopVars if is_for else [d.loopVar for d in getattr(loop, "loopDims", ())]
        self._process.assigned.update(dict.fromkeys(own, -1))
        is_foreach = loop.kind == Statement.ForeachLoop
        if (is_for and self._unroll(loop)) or (is_foreach and self._unroll_foreach(loop)):
            return
        self._process.has_loop = True
        # Twice, so that each access is seen both before and after every other.
        before = dict(self._process.assigned)
        for _ in range(2):
            self.read(getattr(loop, _LOOPS[loop.kind] or "", None))
            self.run(loop.body)
            for step in loop.steps if is_for else ():
                self.read(step)
        self._process.assigned = before

    def _unroll_foreach(self, loop: Node) -> bool:
        dimensions = [each for each in loop.loopDims if each.loopVar]
        if not all(each.range for each in dimensions):
            return False
        ends = [(each.range.left, each.range.right) for each in dimensions]
        ranges = [range(a, b + 1) if a <= b else range(a, b - 1, -1) for a, b in ends]
        try:
            for index in product(*ranges):
                if next(self._fuel, None) is None:
                    return False
                for dimension, value in zip(dimensions, index, strict=True):
                    self._context.createLocal(dimension.loopVar, pyslang.ConstantValue(value))
                self._may_jump(loop.body)
            return True
        finally:
            for dimension in dimensions:
                self._context.deleteLocal(dimension.loopVar)

    def _unroll(self, loop: Node) -> bool:
        """Walk each iteration with the counters known. Returns whether the end was reached."""
        context, process = self._context, self._process
        starts = {variable: variable.initializer for variable in loop.loopVars}
        starts |= {
            signal_of(getattr(e, "left", e)): getattr(e, "right", None) for e in loop.initializers
        }
        if not all([*starts, *starts.values(), loop.stopExpr]) or next(self._fuel, None) is None:
            return False
        try:
            for counter, start in starts.items():
                if not (value := start.eval(context)):
                    return False
                context.createLocal(counter, value)
            while (goes_on := loop.stopExpr.eval(context)) and goes_on.isTrue():
                first = len(process.writes)
                self._may_jump(loop.body)
                is_meddled = any(write.symbol in starts for write in process.writes[first:])
                if is_meddled or next(self._fuel, None) is None:
                    return False
                if not all(step.eval(context) for step in loop.steps):
                    return False
            return bool(goes_on)
        finally:
            for counter in starts:
                context.deleteLocal(counter)
