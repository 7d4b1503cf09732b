"""The small edits that undo the slips which people make in an expression."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from pyslang.ast import ArgumentDirection, Expression, ExpressionKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.clocking import is_reset_name
from sparring_sim.frontend.syntax import Edit as Splice
from sparring_sim.frontend.syntax import Node, after, ancestors, before, find, replacing, span
from sparring_sim.repair.edits import Edit, Editing, Fill
from sparring_sim.repair.numbers import near, resized, spelled, value_of
from sparring_sim.repair.protected import words
from sparring_sim.repair.sites import CONSTANTS, SIGNALS, Site, is_whole, module_of, outer
from sparring_sim.repair.switches import HOLE, around_expression, is_target

_CONFUSED = [
    "< <=", "> >=", "== !=", "=== !==", "+ -", "&& ||", "& |", "<< >>", ">> >>>", "<<< >>>",
    "+= -=", "++ --",
]  # fmt: skip
_FAMILIES = ["< <= > >= == !=", "+ - ^ | &", "& | ^ ~^", "<< >> >>>", "/ %", "|= &= ^="]
_LOGICAL_OR_BITWISE = ["& &&", "| ||", "|| ^", "&& ^"]
_UNARY_FAMILIES = ["~ ! -", "& | ^ ~& ~| ~^", "++ --"]
_ORDERED = {"-", "/", "%", "<<", ">>", ">>>", "<<<"}
_OPERATIONS = (ExpressionKind.BinaryOp, ExpressionKind.ConditionalOp)
_COUNTED = {
    Kind.AscendingRangeSelect: "right",
    Kind.DescendingRangeSelect: "right",
    Kind.MultipleConcatenationExpression: "expression",
}
_LITERALS = (ExpressionKind.IntegerLiteral, ExpressionKind.UnbasedUnsizedIntegerLiteral)


class ExpressionEdits(Editing):
    def probes(self, site: Site) -> Iterator[Edit]:
        """Coarse edits of a whole expression, which show whether it bears on a failure at all."""
        if is_whole(site) and not self._is_written(site):
            width = min(self._room(site), 64)
            fills = [Fill(str(each), number=each) for each in (0, (1 << width) - 1)]
            edits = self._with_hole(site, f"^ {HOLE}", 6, width, [*fills[1:], Fill("1", 0, 0, 1)])
            yield from edits + self._with_hole(site, HOLE, 6, width, fills) * (width == 1)

    def of(self, site: Site) -> Iterator[Edit]:
        syntax, kind = site.syntax, site.typed.kind
        if self._is_port_range(syntax):
            return
        if self._is_written(site):
            yield from self._of_target(site)
        elif kind in _LITERALS:
            if not self._counts_far(syntax):
                return
            yield from self._of_literal(site)
        elif self._is_structural(syntax):
            # A loop that is given any other operator may never end.
            if site.operator in ("<", "<=", ">", ">=") and self._counts_far(syntax):
                yield from self._operators(site, _CONFUSED[:2], 1)
            if site.operator and is_whole(site) and self._text(syntax.right) == "1":
                yield next(self._without_operand(site))
            elif is_whole(site) and site.symbol is not None and site.symbol.kind in CONSTANTS:
                yield from self._nudged(site)
        elif kind == ExpressionKind.Assignment:
            yield from self._operators(site, _CONFUSED + _FAMILIES, 1)
        else:
            yield from self._of_operation(site)
            yield from self._of_name(site)
            yield from self._missing_terms(site)

    def _of_operation(self, site: Site) -> Iterator[Edit]:
        syntax = site.syntax
        if site.operator:
            yield from self._operators(site, _CONFUSED, 1)
            yield from self._operators(site, _FAMILIES, 1.8, besides=_CONFUSED)
            if any(
                (side := self._sites.of(e)) and side.width > 1 for e in (syntax.left, syntax.right)
            ):
                yield from self._operators(site, _LOGICAL_OR_BITWISE[:2], 1.5, reshapes=True)
            else:
                yield from self._operators(site, _LOGICAL_OR_BITWISE[2:], 2.5, _FAMILIES)
            yield from self._without_operand(site)
            if site.operator in _ORDERED:
                yield self._within(site, 2, self._swapped(syntax.left, syntax.right))
            yield from self._regrouped(site)
        elif site.typed.kind == ExpressionKind.UnaryOp:
            yield from self._operators(site, _UNARY_FAMILIES[:1], 1.5, reshapes=True)
            yield from self._operators(site, _UNARY_FAMILIES[1:], 1.3)
            if "crement" not in syntax.kind.name:
                yield self._within(site, 1.2, [replacing(syntax.operatorToken, "")])
        elif syntax.kind == Kind.ConditionalExpression:
            yield self._within(site, 1.6, self._swapped(syntax.left, syntax.right))
            yield from self._without_operand(site)
        elif syntax.kind == Kind.ConcatenationExpression:
            parts = list(syntax.expressions)[::2]
            yield from (self._within(site, 2, self._swapped(*pair)) for pair in pairwise(parts))
        elif syntax.kind == Kind.InvocationExpression:
            if self._text(syntax.left) in ("$signed", "$unsigned"):
                yield self._within(site, 2, [replacing(syntax.left, "")], reshapes=True)
            parts = list(syntax.arguments.parameters)[::2] if syntax.arguments else []
            yield from (self._within(site, 2, self._swapped(*pair)) for pair in pairwise(parts))
        elif syntax.kind == Kind.IdentifierSelectName:
            yield from self._moved_ranges(site)

    def _moved_ranges(self, site: Site) -> Iterator[Edit]:
        for part in find(site.syntax, Kind.SimpleRangeSelect):
            left, right = (value_of(self._text(end)) for end in (part.left, part.right))
            if left is not None and right is not None:
                width = abs(left - right) + 1
                for step in sorted({-width, -1, 1, width}):
                    if min(left, right) + step >= 0:
                        moved = replacing(part, f"{left + step}:{right + step}")
                        yield self._within(site, 1.8, [moved])
        for part in find(site.syntax, Kind.AscendingRangeSelect, Kind.DescendingRangeSelect):
            other = "-:" if part.range.rawText == "+:" else "+:"
            yield self._within(site, 2, [replacing(part.range, other)])

    def _operators(
        self,
        site: Site,
        families: Sequence[str],
        cost: float,
        besides: Sequence[str] = (),
        *,
        reshapes: bool = False,
    ) -> Iterator[Edit]:
        def relatives(groups: Sequence[str]) -> list[str]:
            return [new for group in groups if old in group.split() for new in group.split()]

        token, parent = site.syntax.operatorToken, site.syntax.parent
        old = token.rawText
        if old == "<=" and not site.operator:
            return
        for new in dict.fromkeys(relatives(families)):
            if new in (old, *relatives(besides)):
                continue
            splices = [replacing(token, new)]
            if parent.kind == Kind.ExpressionStatement:
                yield self._in_statement(parent, Edit(splices, cost))
            else:  # In a chain, another operator may bind other operands.
                is_chained = hasattr(parent, "operatorToken") and not is_whole(site)
                yield self._within(site, cost, splices, reshapes=reshapes or is_chained)

    def _without_operand(self, site: Site) -> Iterator[Edit]:
        (start, end), left, right = span(site.syntax), site.syntax.left, site.syntax.right
        for kept in (left, right):
            cuts = [(start, span(kept)[0], ""), (span(kept)[1], end, "")]
            cost = 1.2 if kept is left and value_of(self._text(right)) == 1 else 2.2
            yield self._within(site, cost, [cut for cut in cuts if cut[0] < cut[1]])

    def _regrouped(self, site: Site) -> Iterator[Edit]:
        """`a op b op c`, with the parentheses that its author assumed."""
        left, right = site.syntax.left, site.syntax.right
        for inner, is_left in ((left, True), (right, False)):
            is_binary = hasattr(inner, "operatorToken") and hasattr(inner, "right")
            if is_binary and (inner.kind != site.syntax.kind or site.operator == "-"):
                first, last = (inner.right, right) if is_left else (left, inner.left)
                yield self._within(site, 2, [before(first, "("), after(last, ")")], reshapes=True)

    def _of_literal(self, site: Site) -> Iterator[Edit]:
        old, width = self._text(site.syntax), self._room(site)
        if (value := value_of(old)) is None:
            at = old.find("'") + 1
            for place, digit in enumerate(old[at:]):
                for new in "01?" if "?" in old or "z" in old.lower() else "01":
                    if digit in "01?zZxX" and digit != new:
                        changed = f"{old[: at + place]}{new}{old[at + place + 1 :]}"
                        yield self._within(site, 1.5, [replacing(site.syntax, changed)])
            return
        in_concatenation = outer(site.syntax).parent.kind == Kind.ConcatenationExpression
        for text in resized(old, any_size=in_concatenation):
            yield self._within(site, 1.5, [replacing(site.syntax, text)], reshapes=True)
        is_summed = site.syntax.parent.kind in (Kind.AddExpression, Kind.SubtractExpression)
        others = dict.fromkeys(self._numbers, 1.2) if width > 8 else {}
        others |= near(value, width := max(width, min(site.width, value.bit_length())))
        fills = [
            Fill(spelled(each, old), cost, number=each)
            for each, cost in others.items()
            if each != value and each >> min(width, 64) == 0 and (each or not is_summed)
        ]
        is_structural = self._is_structural(site.syntax)
        holes = self._with_hole(site, HOLE, 1, width, fills + self._members(site, width, 1.3))
        if holes and not is_structural:
            yield from holes
            return
        is_bound = site.syntax.parent.kind == Kind.SimpleRangeSelect
        is_selected = is_bound and site.syntax.parent.parent.kind == Kind.ElementSelect
        fills = [f for f in fills if not is_selected or self._keeps_order(site, f.number)]
        count = 2 if is_structural and not is_selected else 8
        for fill in sorted(fills, key=lambda fill: fill.cost)[:count]:
            yield self._within(site, 1 + 3 * fill.cost, [replacing(site.syntax, fill.text)])

    def _keeps_order(self, bound: Site, value: int) -> bool:
        """Whether a part-select still runs the same way, with this value for one of its bounds."""
        ends = bound.syntax.parent.left, bound.syntax.parent.right
        old = [value_of(self._text(end)) for end in ends]
        if old[0] is None or old[1] is None:
            return value < 2
        left, right = (value, old[1]) if span(ends[0]) == span(bound.syntax) else (old[0], value)
        return left >= right if old[0] >= old[1] else left <= right

    def _of_name(self, site: Site) -> Iterator[Edit]:
        syntax, symbol = site.syntax, site.symbol
        declared = self._sites.declared(module_of(syntax))
        if syntax.kind == Kind.IdentifierSelectName:
            whole = declared.get(syntax.identifier.valueText)
            if whole is not None and whole.kind in SIGNALS and whole.type.isSimpleBitVector:
                members = self._pooled(module_of(syntax), width := whole.type.bitWidth, 0)
                fills = [f for f in members if f.text in declared and f.text != whole.name]
                fills = [f for f in fills if declared[f.text].kind in SIGNALS]
                edit = self._within(site, 2, [replacing(syntax.identifier, HOLE)])
                yield from [replace(edit, width=width, fills=fills)] * bool(fills)
        elif symbol is None:
            return
        width = self._room(site)
        cost = 1.5 if symbol is not None and symbol.kind in CONSTANTS else 2
        numbers = [Fill(str(each), 1.2, number=each) for each in range(min(1 << width, 4))]
        holes = self._with_hole(site, HOLE, cost, width, self._members(site, width, 0) + numbers)
        yield from holes
        if symbol is not None and (not holes or symbol.name not in declared):
            for other in symbol.parentScope:
                is_alike = other.kind == symbol.kind and other.type.isMatching(symbol.type)
                if is_alike and other.name != symbol.name:
                    edit = self._within(site, cost + 0.5, [replacing(syntax, other.name)])
                    may_loop = other.kind in SIGNALS and other.name in declared
                    is_input = other.name in self._inputs
                    yield replace(edit, switches=()) if may_loop and not is_input else edit

    def _missing_terms(self, site: Site) -> Iterator[Edit]:
        syntax, parent = site.syntax, outer(site.syntax).parent
        is_leaf = site.symbol is not None or syntax.kind == Kind.IdentifierSelectName
        is_index = any(each.kind == Kind.ElementSelect for each in ancestors(syntax))
        if is_index and not is_whole(site):
            return
        if site.typed.kind != ExpressionKind.UnaryOp and not is_index:
            is_negated = parent.kind.name.endswith("NotExpression")
            if not is_negated and (is_leaf or is_whole(site) or site.width == 1):
                yield self._within(site, 1.4 if is_leaf else 2.2, self._inverted(site))
        if site.width == 1 or parent.kind == Kind.ConditionalPattern:
            is_bitwise = bool(re.search(r"(?<![&|])[&|^~](?![&|])", self._text(parent)))
            for operator in ("&", "|", "^") if is_bitwise else ("&&", "||"):
                is_in_chain = str(getattr(parent, "operatorToken", "")).strip() == operator
                if not is_in_chain:
                    cost = 2.6 + 0.4 * (not is_whole(site)) + is_reset_name(self._text(syntax))
                    fills = self._members(site, 1, 0)
                    yield from self._with_hole(site, f"{operator} {HOLE}", cost, 1, fills)
        elif is_whole(site) or is_leaf:
            yield from self._nudged(site)
            for operator in ("+", "-", "^", "|", "&") if is_whole(site) else ():
                for width in {self._room(site), *self._narrower(site, operator)}:
                    fills = self._members(site, width, 0)
                    yield from self._with_hole(site, f"{operator} {HOLE}", 3.6, width, fills)
        if (
            site.operator in ("<", "<=", ">", ">=", ">>>", "*")
            and not site.typed.left.type.isSigned
        ):
            sides = [syntax.left, syntax.right][: 1 if site.operator == ">>>" else 2]
            plain = [each for each in sides if not self._text(each).startswith("$signed")]
            casts = [s for each in plain for s in (before(each, "$signed("), after(each, ")"))]
            yield from [self._within(site, 2.5, casts, reshapes=True)] if casts else ()

    def _narrower(self, site: Site, operator: str) -> set[int]:
        """The other widths that a term which is missing from a sum may have."""
        if operator not in "+-" or site.operator not in ("+", "-"):
            return set()
        declared = self._sites.declared(module_of(site.syntax))
        known = (declared[word] for word in words(site.syntax) if word in declared)
        return {1, *(each.type.bitWidth for each in known if each.kind in SIGNALS)}

    def _nudged(self, site: Site) -> Iterator[Edit]:
        for term in ("+ 1", "- 1"):
            yield self._within(site, 2.4 if is_whole(site) else 2.7, self._extended(site, term))

    def _of_target(self, site: Site) -> Iterator[Edit]:
        if site.symbol is not None:
            for name, (_, other) in self._targets(site.syntax).items():
                if other.width == site.width and name != site.symbol.name:
                    yield self._within(site, 2.2, [replacing(site.syntax, name)])
        elif site.syntax.kind != Kind.InvocationExpression:
            yield from self._of_operation(site)

    def _within(
        self, site: Site, cost: float, splices: Sequence[Splice], *, reshapes: bool = False
    ) -> Edit:
        if span(site.syntax) in self._outputs:
            return Edit(splices, cost)
        return Edit(splices, cost, around_expression(self._sites, site, splices, reshapes=reshapes))

    def _with_hole(
        self, site: Site, text: str, cost: float, width: int, fills: Sequence[Fill]
    ) -> list[Edit]:
        """The site replaced by a hole, or extended by an operator and one, where it can vary."""
        splices = [replacing(site.syntax, text)] if text == HOLE else self._extended(site, text)
        switches = around_expression(self._sites, site, splices, varies=True)
        kinds = (Kind.ParameterDeclaration, Kind.NamedParamAssignment)
        if any(each.kind in kinds for each in ancestors(site.syntax)):
            fills = [fill for fill in fills if not fill.member]
        return [Edit(splices, cost, switches, width, fills)] if switches and fills else []

    def _members(self, site: Site, width: int, cost: float) -> list[Fill]:
        own = self._text(site.syntax)
        return [f for f in self._pooled(module_of(site.syntax), width, cost) if f.text != own]

    def _extended(self, site: Site, term: str) -> list[Splice]:
        """The site followed by an operator and a term, with the parentheses that this needs."""
        syntax, operator = site.syntax, term.split()[0]
        binds_first = operator in ("&&", "||") and site.operator not in ("", "||")
        binds_first |= site.operator == operator or {site.operator, operator} <= {"+", "-"}
        inner = site.typed.kind in _OPERATIONS and not binds_first
        whole = not is_whole(site) and syntax.parent.kind != Kind.ParenthesizedExpression
        opening, closing = "(" * (inner + whole), f"{')' * inner} {term}{')' * whole}"
        return [*[before(syntax, opening)] * bool(opening), after(syntax, closing)]

    def _inverted(self, site: Site) -> list[Splice]:
        operator = "!" if site.width == 1 else "~"
        if site.typed.kind in _OPERATIONS:
            return [before(site.syntax, f"{operator}("), after(site.syntax, ")")]
        return [before(site.syntax, operator)]

    def _room(self, site: Site) -> int:
        """How many of a value's bits can matter, which for an unsized number is less than 32."""
        if site.width != 32 or (site.symbol is not None and site.symbol.kind in SIGNALS):
            return site.width
        for parent in ancestors(site.syntax):
            if parent.kind == Kind.Declarator:
                declared = self._sites.declared(module_of(parent)).get(parent.name.valueText)
                if declared is not None and declared.kind in SIGNALS:
                    return min(32, int(declared.type.bitWidth))
            for side in ("left", "right", "expr") if parent.kind != Kind.BitSelect else ():
                other = getattr(parent, side, None)
                if hasattr(other, "parent") and (known := self._sites.of(other)):
                    is_signal = known.symbol is not None and known.symbol.kind in SIGNALS
                    if is_signal or known.typed.kind.name.endswith(("Select", "Concatenation")):
                        return min(32, known.width)
            if parent.kind == Kind.ElementSelect and (select := self._sites.of(parent.parent)):
                whole = getattr(select.typed, "value", None)
                if isinstance(whole, Expression) and whole.type.hasFixedRange:
                    return max(1, int(whole.type.fixedRange.upper).bit_length())
            if parent.kind == Kind.ElementSelect or parent.kind.name.endswith("Statement"):
                break
        return 32 if "'" in self._text(site.syntax) else 8

    def _is_written(self, site: Site) -> bool:
        """Whether it is the target of an assignment, a part of one, or an output's connection."""
        node = outer(site.syntax)
        while node.parent.kind == Kind.ConcatenationExpression:
            node = node.parent
        return is_target(node) or span(node) in self._outputs

    @cached_property
    def _inputs(self) -> set[str]:
        ports = (port for body in self._sites.bodies.values() for port in body.portList)
        return {p.name for p in ports if getattr(p, "direction", None) == ArgumentDirection.In}

    @cached_property
    def _outputs(self) -> set[tuple[int, int]]:
        """The spans that are connected to the outputs of instances and gates."""
        wires = [each.expression for one in self._sites.instances for each in one.portConnections]
        gates = (each for each in self._sites.hierarchy.members if "Primitive" in each.kind.name)
        wires += (wire for gate in gates for wire in gate.portConnections)
        return {span(e.left) for e in wires if e and e.kind == ExpressionKind.Assignment}

    def _is_structural(self, syntax: Node) -> bool:
        """Whether it is in a range, the count of a replication or the head of a loop."""
        for child, parent in pairwise((syntax, *ancestors(syntax))):
            if parent.kind in (Kind.VariableDimension, Kind.SimpleRangeSelect):
                return True
            if parent.kind in _COUNTED and span(child) == span(
                getattr(parent, _COUNTED[parent.kind])
            ):
                return True
            if parent.kind in (Kind.ForLoopStatement, Kind.LoopGenerate):
                return span(child)[1] <= span(parent.closeParen)[0]
        return False

    def _counts_far(self, syntax: Node) -> bool:
        """False in the test of a loop whose counter is so narrow that it could wrap for ever."""
        for parent in ancestors(syntax):
            if parent.kind == Kind.ForLoopStatement and self._is_structural(syntax):
                counter = self._sites.of(getattr(parent.stopExpr, "left", parent))
                return bool(counter and counter.width >= 32 and counter.typed.type.isSigned)
        return True

    def _is_port_range(self, syntax: Node) -> bool:
        kinds = {each.kind for each in ancestors(syntax)}
        is_port = not kinds.isdisjoint((Kind.ImplicitAnsiPort, Kind.PortDeclaration))
        is_top = module_of(syntax) == self._sites.hierarchy.top.name
        return is_port and is_top and Kind.VariableDimension in kinds
