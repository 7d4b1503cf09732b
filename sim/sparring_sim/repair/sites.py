"""The places in a design's source that can be edited, with the types that slang gives them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pyslang import ast
from pyslang.ast import ExpressionKind, SymbolKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.hierarchy import elaborate
from sparring_sim.frontend.syntax import SIMPLE_NAME, Node, ancestors, find, span
from sparring_sim.repair.protected import ASSIGNMENTS, Protected, words

SIGNALS = (SymbolKind.Variable, SymbolKind.Net, SymbolKind.FormalArgument)
CONSTANTS = (SymbolKind.Parameter, SymbolKind.EnumValue)
COMPARISONS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
"""Each with its negation."""

_LARGEST_POOL = 250


@dataclass(frozen=True)
class Site:
    """An expression, without the parentheses around it."""

    syntax: Node
    typed: Node
    """What it became in the first instance."""
    widths: list[int]
    """Its width in each copy that instances and generate loops make."""

    @property
    def width(self) -> int:
        return self.widths[0]

    @property
    def symbol(self) -> Node:
        """What it names as a whole, if anything."""
        return self.typed.symbol if self.typed.kind == ExpressionKind.NamedValue else None

    @property
    def operator(self) -> str:
        """Empty unless it is a binary operation."""
        is_binary = self.typed.kind == ExpressionKind.BinaryOp
        return str(self.syntax.operatorToken.rawText) if is_binary else ""


class Sites:
    def __init__(self, design: Design) -> None:
        self.unit = design.written_unit
        self.hierarchy = elaborate(self.unit.text, design.top, design.parameters)
        self.source = self.hierarchy.source
        self.protected = Protected(self.source)
        self.at: dict[tuple[int, int], Site] = {}
        self.uses: dict[int, list[Site]] = defaultdict(list)
        """The sites that name a symbol, by the offset of its declaration."""
        self._pools: dict[tuple[str, int], list[str]] = {}
        self.hierarchy.top.visit(self._note)

    def _note(self, node: Node) -> None:
        if not (isinstance(node, ast.Expression) and node.syntax and node.type.isIntegral):
            return
        if isinstance(node, ast.ConversionExpression) and node.isImplicit:
            return
        if node.sourceRange.start.buffer != self.source.tree.root.sourceRange.start.buffer:
            return  # It is the value of a parameter that the bench sets.
        syntax = _inner(node.syntax)
        if known := self.at.get(extent := span(syntax)):
            known.widths.append(node.type.bitWidth)
        elif not self.protected.overlaps(*extent) and _is_spelt(node, syntax):
            self.at[extent] = site = Site(syntax, node, [node.type.bitWidth])
            if site.symbol is not None:
                self.uses[site.symbol.location.offset].append(site)

    def of(self, syntax: Node) -> Site | None:
        return self.at.get(span(_inner(syntax)))

    def line(self, syntax: Node) -> int:
        return self.source.line(span(syntax)[0])

    @cached_property
    def instances(self) -> list[Node]:
        members = (self.hierarchy.top, *self.hierarchy.members)
        return [each for each in members if each.kind == SymbolKind.Instance]

    @cached_property
    def bodies(self) -> dict[str, Node]:
        """The first instance of each module."""
        return {each.body.name: each.body for each in reversed(self.instances)}

    @cached_property
    def copies(self) -> Counter[str]:
        """How many instances each module has."""
        return Counter(each.body.name for each in self.instances)

    @cached_property
    def widest(self) -> Counter[str]:
        """The width of each module's widest signal."""
        found = Counter[str]()
        for module in self.bodies:
            signals = (each for each in self.declared(module).values() if each.kind in SIGNALS)
            found[module] = max((each.type.bitWidth for each in signals), default=1)
        return found

    @cached_property
    def overridden(self) -> set[str]:
        """The names of the parameters that some instance does not leave at their defaults."""
        parameters = (each for instance in self.instances for each in instance.body.parameters)
        return {each.name for each in parameters if getattr(each, "isOverridden", False)}

    @cached_property
    def edges(self) -> dict[str, set[str]]:
        """For each module, its clocks and asynchronous resets, and those that it passes down."""
        found: dict[str, set[str]] = defaultdict(set)
        for instance in reversed(self.instances):
            own = found[instance.body.name]
            events = find(instance.body.definition.syntax, Kind.SignalEventExpression)
            own.update(word for each in events if each.edge for word in words(each.expr))
            for each in instance.portConnections if instance.syntax else ():
                if each.port.name in own and each.expression and not each.expression.bad:
                    text = self.source.data[slice(*span(each.expression))].decode()
                    found[module_of(instance.syntax)].update(SIMPLE_NAME.findall(text))
        return found

    @cached_property
    def written_in_parts(self) -> set[str]:
        """The names of which some part is assigned or connected by itself."""
        root = self.source.tree.root
        targets = [
            e.left
            for e in find(root, *ASSIGNMENTS)
            if e.kind != Kind.NonblockingAssignmentExpression
        ]
        parts = [*targets, *find(root, Kind.HierarchicalInstance)]
        selects = (each for part in parts for each in find(part, Kind.IdentifierSelectName))
        return {each.identifier.valueText for each in selects}

    def pool(self, module: str, width: int) -> list[str]:
        """What an edit in this module may put where a value of this width is wanted.

        That is its signals and named constants and, for one bit, conditions and their negations.
        """
        if (module, width) not in self._pools:
            names = [
                each.name
                for each in self.declared(module).values()
                if (each.type.bitWidth == width if each.kind in SIGNALS else _fits(each, width))
            ]
            if width == 1:
                names = [text for name in names for text in (name, f"!{name}")]
                names += self._conditions(module)
            self._pools[module, width] = list(dict.fromkeys(names))[:_LARGEST_POOL]
        return self._pools[module, width]

    def declared(self, module: str) -> dict[str, Node]:
        """The signals and named constants that all of this module can see, less its clocks."""
        return self._declared.get(module, {})

    @cached_property
    def _declared(self) -> dict[str, dict[str, Node]]:
        found = {}
        for name, body in self.bodies.items():
            symbols = [getattr(each, "wrapped", each) for each in body]
            tests = find(body.definition.syntax, Kind.ConditionalPredicate)
            clocks = self.edges[name] - {word for test in tests for word in words(test)}
            loops = find(body.definition.syntax, Kind.ForLoopStatement)
            counters = {w for loop in loops for each in loop.steps for w in words(each)[:1]}
            unusable = clocks | counters | self.protected.names[name]
            found[name] = {
                each.name: each
                for each in symbols
                if each.kind in (*SIGNALS, *CONSTANTS)
                and each.type.isIntegral
                and SIMPLE_NAME.fullmatch(each.name)
                and each.name not in unusable
            }
        return found

    def _conditions(self, module: str) -> Iterator[str]:
        """Those that the module tests somewhere, and then a few that it might have tested."""
        known, text = self.declared(module), self.source.text
        whole = self.bodies[module].definition.syntax
        first, last = span(whole)
        triples = []
        for (start, _), site in self.at.items():
            syntax = site.syntax
            is_bit = site.width == 1 and syntax.kind == Kind.IdentifierSelectName
            is_useful = is_bit or site.operator in COMPARISONS
            if is_useful and first < start < last and known.keys() >= set(words(syntax)):
                if is_bit:
                    yield from (text(syntax), f"!{text(syntax)}")
                else:
                    triples.append((text(syntax.left), site.operator, text(syntax.right)))
        for item in find(whole, Kind.StandardCaseItem):
            selector, label = text(item.parent.expr), item.expressions[0]
            if selector in known and known.keys() >= set(words(label)) and not is_wild(label):
                triples.append((selector, "==", text(label)))
        for name, each in known.items():
            if each.kind in SIGNALS and 1 < each.type.bitWidth <= 16 and not each.type.isEnum:
                triples += [(name, "==", "0"), (name, "==", str((1 << each.type.bitWidth) - 1))]
        for left, operator, right in triples:
            yield from (f"{left} {each} {right}" for each in (operator, COMPARISONS[operator]))
        for name, each in known.items():
            if each.kind in SIGNALS and each.type.isSimpleBitVector and 1 < each.type.bitWidth <= 8:
                bits = range(each.type.fixedRange.lower, each.type.fixedRange.upper + 1)
                yield from (f"{sign}{name}[{bit}]" for bit in bits for sign in ("", "!"))


def module_of(syntax: Node) -> str:
    """The name of the module that holds it, or nothing in a package or an interface."""
    modules = (each for each in ancestors(syntax) if each.kind == Kind.ModuleDeclaration)
    return next((str(each.header.name.valueText) for each in modules), "")


def outer(syntax: Node) -> Node:
    """The expression with the parentheses around it."""
    while syntax.parent.kind == Kind.ParenthesizedExpression:
        syntax = syntax.parent
    return syntax


def is_whole(site: Site) -> bool:
    """Whether it is an assigned value, a condition, an index or the like, and not an operand."""
    parent = outer(site.syntax).parent
    is_operand = parent.kind.name.endswith("Expression") and parent.kind not in ASSIGNMENTS
    return not is_operand and site.typed.kind != ExpressionKind.Assignment


def is_wild(label: Node) -> bool:
    """Whether it has a digit that is X, Z or `?`."""
    return bool(re.search(r"'\w*[?xzXZ]", str(label)))


def _inner(syntax: Node) -> Node:
    while syntax.kind in (Kind.ParenthesizedExpression, Kind.SimplePropertyExpr) or (
        syntax.kind == Kind.SimpleSequenceExpr
    ):
        syntax = syntax.expression if syntax.kind == Kind.ParenthesizedExpression else syntax.expr
    return syntax


def _is_spelt(node: Node, syntax: Node) -> bool:
    """slang makes up some expressions, such as the assignment that connects an output."""
    if node.kind == ExpressionKind.Assignment:
        return syntax.kind in ASSIGNMENTS
    if node.kind in (ExpressionKind.BinaryOp, ExpressionKind.UnaryOp):
        return hasattr(syntax, "operatorToken") and syntax.kind not in ASSIGNMENTS
    return str(syntax.kind.name).endswith(("Name", "Expression"))


def _fits(constant: Node, width: int) -> bool:
    value = constant.value
    return bool(width > 1 and value and not value.hasUnknown()) and int(value.value) >> width == 0
