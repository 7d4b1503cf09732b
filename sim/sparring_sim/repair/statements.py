"""The small edits that undo slips in statements, event lists, instances and declarations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.clocking import is_reset_name
from sparring_sim.frontend.syntax import Node, after, ancestors, before, find, replacing, span
from sparring_sim.repair.edits import BLOCKS, Edit, Editing, Fill
from sparring_sim.repair.numbers import near
from sparring_sim.repair.protected import ASSIGNMENTS, words
from sparring_sim.repair.sites import is_wild, module_of
from sparring_sim.repair.switches import HOLE, around_statement

_STATEMENTS = (Kind.ExpressionStatement, Kind.ConditionalStatement, Kind.CaseStatement)
KINDS = (
    *_STATEMENTS,
    Kind.EventControlWithExpression,
    Kind.HierarchicalInstance,
    Kind.DataDeclaration,
    Kind.NetDeclaration,
)
"""The nodes that have edits here."""


class StatementEdits(Editing):
    def of(self, node: Node) -> Iterator[Edit]:
        if node.kind in _STATEMENTS:
            is_in_block = any(each.kind in BLOCKS for each in ancestors(node))
            if is_in_block and not self._sites.protected.overlaps(*span(node)):
                yield from self._of_statement(node)
                yield from self._missing_assignments(node)
        elif self._sites.protected.overlaps(*span(node)):
            return
        elif node.kind == Kind.EventControlWithExpression:
            yield from self._of_events(node)
        elif node.kind == Kind.HierarchicalInstance:
            wires = [each for each in find(node, Kind.SimplePropertyExpr) if self._text(each)]
            yield from (Edit(self._swapped(*pair), 3) for pair in pairwise(wires))
        else:
            yield from self._of_declaration(node)

    def _of_statement(self, node: Node) -> Iterator[Edit]:
        siblings = _siblings(node)
        if _assigned(node):
            yield self._in_statement(node, Edit([replacing(node, "" if siblings else ";")], 3))
            guarded = f"if ({HOLE}) {self._text(node)}"
            # Alone under an `if`, a new `if` would take that one's `else`.
            if (
                is_exposed := node.parent.kind == Kind.ConditionalStatement
                and node.parent.elseClause
            ):
                splices = [before(node, f"begin if ({HOLE}) "), after(node, " end")]
            else:
                splices = [before(node, f"if ({HOLE}) ")]
            switches = around_statement(self._sites, node, guarded)
            fills = self._pooled(module_of(node), 1, 0)
            yield Edit(splices, 3 + 0.5 * bool(is_exposed), switches, 1, fills)
            token = node.expr.operatorToken
            if other := {"=": "<=", "<=": "="}.get(token.rawText):
                is_usual = _is_clocked(node) == (other == "<=")
                yield Edit([replacing(token, other)], 1 if is_usual else 6)
        elif node.kind == Kind.CaseStatement:
            if node.caseKeyword.rawText == "case" and is_wild(node):
                yield self._in_statement(node, Edit([replacing(node.caseKeyword, "casez")], 1))
        elif node.kind == Kind.ConditionalStatement:
            if not node.elseClause:
                unguarded = span(node)[0], span(node.statement)[0], ""
                yield self._in_statement(node, Edit([unguarded], 2.8))
            elif siblings and node.elseClause.clause.kind == Kind.ConditionalStatement:
                yield self._in_statement(
                    node, Edit([replacing(node.elseClause.elseKeyword, "")], 2.5)
                )
            for earlier, later in pairwise(siblings):
                is_next = span(later) == span(node) and _is_open(earlier)
                if is_next and not self._sites.protected.overlaps(*span(node.parent)):
                    yield self._in_statement(node.parent, Edit([before(node, "else ")], 2.5))

    def _missing_assignments(self, node: Node) -> Iterator[Edit]:
        """Each variable of the block, assigned in a branch that lacks it or in a new `else`."""
        siblings = _siblings(node) or [node]
        leading = list(takewhile(_assigned, siblings))
        present = {_assigned(each) for each in siblings}
        is_reset = _is_under_reset(node)
        targets = self._targets(node)
        order = {name: site.symbol.location.offset for name, (_, site) in targets.items()}
        for name, (operator, target) in targets.items():
            new, width = f"{name} {operator} {HOLE};", target.width
            numbers = {**near(0, min(width, 4)), 0: -0.2, (1 << min(width, 64)) - 1: 0.4}
            fills = [Fill(str(each), cost / 2, number=each) for each, cost in numbers.items()]
            if target.typed.type.isEnum:
                fills = []
            fills += self._pooled(module_of(node), width, 0.3)
            is_last_if = node.kind == Kind.ConditionalStatement and not node.elseClause
            if is_last_if and name in words(node.statement) and not _is_open(node.statement):
                edit = self._in_statement(node, Edit([after(node, f" else {new}")], 3))
                yield replace(edit, width=width, fills=fills)
            # People list assignments in the order in which they declared the variables.
            earlier = [each for each in leading if order.get(_assigned(each), -1) < order[name]]
            nearest = max(earlier, key=lambda e: order.get(_assigned(e), -1), default=siblings[0])
            if name in present or span(nearest) != span(node):
                continue
            # A default at the top of a block, or a reset, is forgotten most often.
            cost = 2 if is_reset or (_is_outermost(node) and name not in present) else 3.2
            steps = [f"{name} {operator} {name} {sign} 1;" for sign in "+-" * (width > 1)]
            for statement in (new, *steps * (cost > 2 and _is_clocked(node))):
                splices = (
                    [after(node, f"\n{statement}")] if earlier else [before(node, f"{statement}\n")]
                )
                if not _siblings(node):
                    splices = [before(node, f"begin {statement} "), after(node, " end")]
                switches = around_statement(self._sites, node, statement, adds=True)
                if statement is new:
                    yield Edit(splices, cost, switches, width, fills)
                else:
                    yield Edit(splices, 4.5, switches)

    def _of_events(self, node: Node) -> Iterator[Edit]:
        events = find(node, Kind.SignalEventExpression)
        if not any(each.edge for each in events):
            yield Edit([replacing(node.expr, "(*)")], 1)
            if len(events) == 1:
                yield Edit([before(events[0], "posedge ")], 2)
            return
        tests = find(node.parent, Kind.ConditionalPredicate)
        tested = words(tests[0]) if tests else []
        for event in events:
            other = "negedge" if event.edge.rawText == "posedge" else "posedge"
            yield Edit(
                [replacing(event.edge, other) if event.edge else before(event, f"{other} ")], 2
            )
        for first, second in pairwise(events):
            is_second = self._text(second.expr) in tested
            cut = (
                (span(first)[1], span(second)[1])
                if is_second
                else (span(first)[0], span(second)[0])
            )
            yield Edit([(*cut, "")], 1.5)
        if len(events) == 1 and len(tested) == 1:
            is_low = any(sign in self._text(tests[0]) for sign in ("!", "~", "== 0", "'b0"))
            edge = "negedge" if is_low else "posedge"
            yield Edit([after(events[0], f" or {edge} {tested[0]}")], 1.5)

    def _of_declaration(self, node: Node) -> Iterator[Edit]:
        kind, first = node.type, node.declarators[0]
        if kind.kind not in (Kind.ImplicitType, Kind.RegType, Kind.LogicType):
            return
        if not len(kind.dimensions):
            yield from (Edit([before(first, f"[{high}:0] ")], 5 + high / 4) for high in (1, 3, 7))
        elif kind.signing:
            yield Edit([replacing(kind.signing, "")], 3)
        else:
            yield Edit([before(kind.dimensions[0], "signed ")], 4)

    def widened(self, symbol: Node, width: int) -> Iterator[Edit]:
        """The declaration of a vector, given this width."""
        declaration = symbol.syntax.parent
        kind = getattr(declaration, "type", None) or getattr(declaration.header, "dataType", None)
        if len(ranges := list(getattr(kind, "dimensions", ()))) == 1:
            yield Edit([replacing(ranges[0], f"[{width - 1}:0]")], 1.5)
        elif not ranges and hasattr(kind, "dimensions"):
            yield Edit([before(find(declaration, Kind.Declarator)[0], f"[{width - 1}:0] ")], 1.5)


def _siblings(node: Node) -> Sequence[Node]:
    """The statements of its `begin` block, if it lies directly in one."""
    items = node.parent.items if node.parent.kind == Kind.SequentialBlockStatement else ()
    return [each for each in items if each.kind.name.endswith("Statement")]


def _assigned(statement: Node) -> str:
    """The target of a statement that is one assignment, or nothing."""
    is_assignment = (
        statement.kind == Kind.ExpressionStatement and statement.expr.kind in ASSIGNMENTS
    )
    return str(statement.expr.left).strip() if is_assignment else ""


def _is_open(statement: Node) -> bool:
    """Whether it is an `if`, or a chain of them, that an `else` could follow."""
    while statement.kind == Kind.ConditionalStatement and statement.elseClause:
        statement = statement.elseClause.clause
    return bool(statement.kind == Kind.ConditionalStatement)


def _holder(node: Node) -> Node:
    return node.parent.parent if node.parent.kind == Kind.SequentialBlockStatement else node.parent


def _is_outermost(node: Node) -> bool:
    """Whether it runs whenever its block does, or whenever that is not in reset."""
    holder = _holder(node)
    if holder.kind == Kind.ElseClause:
        return _is_under_reset(holder.parent.statement)
    return holder.kind in (*BLOCKS, Kind.TimingControlStatement) and not _is_clocked(node)


def _is_under_reset(node: Node) -> bool:
    holder = _holder(node)
    is_branch = holder.kind == Kind.ConditionalStatement
    return is_branch and any(map(is_reset_name, words(holder.predicate)))


def _is_clocked(node: Node) -> bool:
    controls = (each for each in ancestors(node) if each.kind == Kind.TimingControlStatement)
    return any("edge" in str(each.timingControl) for each in controls)
