"""A concurrent assertion, with nothing left implicit.

Named properties, sequences and `let`s are replaced by their bodies, as the rewriting algorithm of
IEEE 1800, annex F.4 does. The clock and the `disable iff` move to the front, and the `if`s around
an assertion in an `always` block become an antecedent. Every name in the result means the same as
a module item in the assertion's own scope.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pyslang.parsing import Token
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.assertions import scopes
from sparring_sim.frontend.assertions.records import Unsupported
from sparring_sim.frontend.syntax import Node, Source, ancestors, span

_DEEPEST, _LONGEST = 30, 1_000_000
_BODIES = {
    Kind.PropertyDeclaration: "propertySpec",
    Kind.SequenceDeclaration: "seqExpr",
    Kind.LetDeclaration: "expr",
}
_CLOCKED = (Kind.ClockingSequenceExpr, Kind.ClockingPropertyExpr)
_WRAPPERS = (
    Kind.SimplePropertyExpr,
    Kind.SimpleSequenceExpr,
    Kind.ParenthesizedPropertyExpr,
    Kind.ParenthesizedSequenceExpr,
    Kind.ParenthesizedExpression,
)
_UNTYPED = (Kind.Untyped, Kind.SequenceType, Kind.PropertyType, Kind.EventType)
_PATH = re.compile(r"(?:[\w$]+|\\\S+ |\s*(?:\.|::)\s*|\s*\[[^][]*\])+\s*")
_VECTOR = re.compile(r"(?:(?:logic|bit|reg|signed|unsigned)\s*)*\[(?:::|[^][:])*:\s*0\s*\]")
_EDGE = re.compile(r"[@(\s]*((?:pos|neg)edge)\b[(\s]*(.*?)[)\s]*")


@dataclass(frozen=True)
class _Actual:
    node: Node
    names: "_Names"
    kind: str = ""
    """The type to convert it to."""


_Names = Mapping[str, _Actual]
"""The formal arguments in scope."""


@dataclass
class Flattener:
    """Raises Unsupported."""

    source: Source
    statement: Node
    _leading: list[str] = field(default_factory=list)
    _inner: list[str] = field(default_factory=list)
    _disable: str = ""
    _depth: int = 0

    def property(self) -> str:
        """What goes between the assertion's parentheses. It may lack a clock."""
        statement, item = self.statement, scopes.item_of(self.statement)
        body = self._text(statement.propertySpec, {}, is_top=True)
        if conditions := list(self._conditions(item)):
            body = f"{' && '.join(conditions)} |-> ({body})"
        implicit = scopes.clock_of_block(item) or scopes.default_clock(statement)
        leading = self._leading[-1:] or ([self._clock(implicit, {})] if implicit else [])
        if len(clocks := {*leading, *self._inner}) > 1:
            raise Unsupported("it uses more than one clock")
        for each in scopes.visible_items(statement):
            if each.kind == Kind.DefaultDisableDeclaration and not self._disable:
                self._disable = self._text(each.expr, {})
        disable = self._disable and f"disable iff ({self._disable})"
        return " ".join([*(f"@({clock})" for clock in clocks), disable, body])

    def _conditions(self, item: Node) -> Iterator[str]:
        if item.kind == Kind.ConcurrentAssertionMember:
            return
        if item.kind not in scopes.ALWAYS:
            raise Unsupported("it is neither a module item nor in an always block")
        child = self.statement
        for each in ancestors(child):
            if each.kind == Kind.ConditionalStatement:
                if scopes.names_in(each.predicate) & scopes.assigned_at_once(each):
                    raise Unsupported("the `if` around it reads a variable that is set with =")
                yield f"{'!' * (child.kind == Kind.ElseClause)}({self._text(each.predicate, {})})"
            elif "Case" in each.kind.name or "Loop" in each.kind.name:
                raise Unsupported("it is inside a procedural case or loop")
            elif each is item:
                return
            child = each

    def _clock(self, event: Node, names: _Names) -> str:
        block = scopes.declaration(self.source.text(event).strip("@() "), event)
        if block and block.kind == Kind.ClockingDeclaration:
            event, names = block.event, {}
        # A cast would make a clock into an expression.
        plain = {name: _Actual(each.node, each.names) for name, each in names.items()}
        found = _EDGE.fullmatch(" ".join(self._text(event, plain).split()) + " ")
        if not found or not _PATH.fullmatch(f"{found[2]} "):
            raise Unsupported("its clock is not one posedge or negedge")
        return f"{found[1]} {found[2]} "

    def _text(self, node: Node, names: _Names, *, is_top: bool = False) -> str:
        """`is_top` says that the node is the whole of the assertion."""
        kind = node.kind
        if kind == Kind.PropertySpec or kind in _CLOCKED:
            if event := node.clocking if kind == Kind.PropertySpec else node.event:
                (self._leading if is_top else self._inner).append(self._clock(event, names))
            if kind == Kind.PropertySpec and node.disable:
                if self._disable or not is_top:
                    raise Unsupported("it has a `disable iff` inside another property")
                self._disable = self._text(node.disable.expr, names)
            return self._text(node.expr, names, is_top=is_top)
        callee = node.left if kind == Kind.InvocationExpression else node
        if (found := self._named(callee, names)) is not None:
            return self._instance(found, node, names, is_top)
        if kind in scopes.NAMES and _is_free(node):
            return self._name(node, names, is_top)
        is_top = is_top and kind in _WRAPPERS and not getattr(node, "repetition", None)
        (at, end), pieces = span(node), []
        for child in node:
            if child is not None and not isinstance(child, Token) and str(child):
                start, stop = span(child)
                pieces += [
                    self.source.data[at:start].decode(),
                    self._text(child, names, is_top=is_top),
                ]
                at = stop
        text = "".join([*pieces, self.source.data[at:end].decode()])
        if len(text) > _LONGEST:
            raise Unsupported("it is too large once its named properties are expanded")
        return text

    def _named(self, node: Node, names: _Names) -> Node:
        """The declaration of the property, sequence or `let` that the node names, or None."""
        found = None
        if node.kind == Kind.IdentifierName and _is_free(node):
            name = node.identifier.valueText
            found = None if name in names else scopes.declaration(name, node)
        elif node.kind == Kind.ScopedName and node.separator.rawText == "::":
            found = scopes.declaration(*self._scoped(node))
        return found if found and found.kind in _BODIES else None

    def _scoped(self, node: Node) -> tuple[str, Node, str]:
        return self.source.text(node.right), node, self.source.text(node.left)

    def _name(self, node: Node, names: _Names, is_top: bool) -> str:
        name, selectors = node.identifier.valueText, [*getattr(node, "selectors", ())]
        selects = "".join(self._text(each, names) for each in selectors)
        if actual := names.get(name):
            text = self._text(actual.node, actual.names, is_top=is_top)
            if actual.kind and selects:
                if len(selectors) > 1 or not _VECTOR.fullmatch(actual.kind):
                    raise Unsupported(f"it selects from {name}, which is not declared [N:0]")
                return self._selected(_converted(text, actual.kind), selectors[0].selector, names)
            if actual.kind:
                return _converted(text, actual.kind)
            is_bare = _PATH.fullmatch(f"{text} ") or _EDGE.fullmatch(text)
            return f"{text} {selects}" if is_bare else f"({text}){selects}"
        if name in scopes.local_names(node):
            raise Unsupported(f"it reads {name}, which is declared inside the block")
        spelled = f"{self.source.text(node.identifier)} {selects}"
        meant = scopes.declaration(name, node)
        is_unknown = not meant and scopes.inside(node, Kind.PackageDeclaration)
        if meant is scopes.declaration(name, self.statement) and not is_unknown:
            return spelled
        if package := meant and scopes.inside(meant, Kind.PackageDeclaration):
            return f"{package.header.name.valueText}::{spelled}"
        raise Unsupported(f"{name} means something else where the property is declared")

    def _selected(self, value: str, selector: Node, names: _Names) -> str:
        """Bits of a value, counted from 0, since the actual argument may number them otherwise."""
        if selector.kind == Kind.BitSelect:
            return f"($unsigned(1'({value} >> ({self._text(selector.expr, names)}))))"
        left, right = (f"({self._text(each, names)})" for each in (selector.left, selector.right))
        low, width = {
            Kind.SimpleRangeSelect: (right, f"{left}-{right}+1"),
            Kind.AscendingRangeSelect: (left, right),
            Kind.DescendingRangeSelect: (f"{left}-{right}+1", right),
        }[selector.kind]
        return f"($unsigned(({width})'({value} >> ({low}))))"

    def _instance(self, declared: Node, call: Node, names: _Names, is_top: bool) -> str:
        if len(getattr(declared, "variables", ())):
            raise Unsupported("it has local variables")
        if self._depth > _DEEPEST:
            raise Unsupported("it is recursive")
        formals = declared.portList.ports[::2] if declared.portList else []
        arguments = getattr(call, "arguments", None)
        given = {}
        for number, argument in enumerate(arguments.parameters[::2] if arguments else ()):
            is_named = argument.kind == Kind.NamedArgument
            given[argument.name.valueText if is_named else number] = getattr(argument, "expr", None)
        bound: dict[str, _Actual] = {}
        kind = ""
        for number, formal in enumerate(formals):
            name = formal.name.valueText
            if formal.local or len(formal.dimensions):
                raise Unsupported(f"its argument {name} is local, or an array")
            if str(formal.type).strip():  # An argument with no type has that of the one before.
                kind = "" if formal.type.kind in _UNTYPED else self._text(formal.type, {})
            if value := given.pop(name, None) or given.pop(number, None):
                bound[name] = _Actual(value, names, kind)
            elif formal.defaultValue:
                bound[name] = _Actual(formal.defaultValue.expr, {}, kind)
            else:
                raise Unsupported(f"it gives no value for the argument {name}")
        if any(given.values()):
            raise Unsupported("it gives a named property an argument that it does not have")
        self._depth += 1
        body = self._text(getattr(declared, _BODIES[declared.kind]), bound, is_top=is_top)
        self._depth -= 1
        return f"({body})"


def _is_free(name: Node) -> bool:
    """Whether it is looked up in the scope, unlike the `b` of `a.b`."""
    parent = name.parent
    if parent.kind != Kind.ScopedName:
        return True
    return span(parent)[0] == span(name)[0] and parent.separator.rawText != "::"


def _converted(text: str, kind: str) -> str:
    """The actual argument as a value of the formal one's type."""
    if not re.match(r"(logic|bit|reg|signed|unsigned)\b|\[", kind):
        return f"({kind}'({text}))"
    bounds = re.findall(r"\[((?:::|[^:])*):(.*?)\]", kind)
    width = "*".join(f"(({a})>({b})?({a})-({b})+1:({b})-({a})+1)" for a, b in bounds)
    sign = "$signed" if re.search(r"\bsigned\b", kind) else "$unsigned"
    return f"({sign}(({width or 1})'({text})))"
