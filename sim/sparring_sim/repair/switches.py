"""How an edit is written into the source so that a signal can turn it on and off.

An edited expression becomes `on ? new : old`, and an edited statement `if (on) new else old`. Where
Verilog wants a constant, as in a part-select, the switch goes around a larger part of the source.
Each function returns no switch at all for an edit that can only be elaborated by itself.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.accesses import constant
from sparring_sim.frontend.syntax import Edit as Splice
from sparring_sim.frontend.syntax import Node, ancestors, find, span
from sparring_sim.repair.protected import ASSIGNMENTS, words
from sparring_sim.repair.sites import SIGNALS, Site, Sites, is_wild, module_of, outer

ON, HOLE = "\1", "\2"
"""These stand for the signal that turns a switch on, and for what fills an edit's hole."""

_COSTLY = [
    kind
    for name, kind in Kind.__members__.items()
    if re.fullmatch(r"(Multiply|Divide|Mod|Power|\w+Shift(Left|Right))Expression", name)
]
"""These take far more gates once a constant operand can vary."""
_BOUNDS = (Kind.IdentifierName, Kind.IntegerLiteralExpression, Kind.IntegerVectorExpression)
_FIXED = {
    Kind.VariableDimension,
    Kind.SignalEventExpression,
    Kind.DataDeclaration,
    Kind.ImplicitAnsiPort,
    Kind.PortDeclaration,
    Kind.EnumType,
    Kind.LoopGenerate,
    Kind.IfGenerate,
    Kind.CaseGenerate,
    Kind.OrderedParamAssignment,
    Kind.DefParam,
}
_ENDS = (Kind.ContinuousAssign, Kind.NetDeclaration, Kind.HierarchyInstantiation)


@dataclass(frozen=True)
class Switch:
    """Text to put before and after a span of the source."""

    start: int
    end: int
    opening: str
    closing: str
    module: str
    size: int
    """A rough measure of the time that it takes to elaborate."""


def spliced(sites: Sites, node: Node, splices: Sequence[Splice]) -> str:
    """The text of `node` after these splices within it."""
    pieces, data = [], sites.source.data
    at, end = span(node)
    for start, stop, text in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [data[at:start].decode(), text]
        at = stop
    return "".join([*pieces, data[at:end].decode()])


def around_statement(sites: Sites, node: Node, new: str, *, adds: bool = False) -> list[Switch]:
    """`new` runs in place of the statement or, if it `adds` to it, before it."""
    if not (module := _module_at_run_time(sites, node)):
        return []
    opening = f"begin if ({ON}) begin {new} end {'' if adds else 'else'}"
    return [Switch(*span(node), opening, "end", module, _size(sites, node, new, 8))]


def around_expression(
    sites: Sites,
    site: Site,
    splices: Sequence[Splice],
    *,
    varies: bool = False,
    reshapes: bool = False,
) -> list[Switch]:
    """The switches for an edit within this site.

    One that `varies` may make a constant into a signal. One that `reshapes` changes the width or
    the sign of the site, so its switch has to go around the whole expression.
    """
    host = child = site.syntax
    for parent in ancestors(child):
        kind = parent.kind
        if kind in (Kind.ParameterDeclaration, Kind.NamedParamAssignment):
            return _at_uses(sites, parent, child, splices, varies)
        is_edge = kind == Kind.HierarchicalInstance and sites.edges[module_of(parent)] & {
            *words(host)
        }
        if (
            is_edge
            or kind in _FIXED
            or (is_target(child) and parent.parent.kind != Kind.ExpressionStatement)
        ):
            return []
        is_pattern = kind == Kind.StandardCaseItem and is_wild(child)
        if is_target(child) or is_pattern or kind == Kind.ForLoopStatement:
            whole = parent if kind == Kind.ForLoopStatement else parent.parent
            return [] if varies else around_statement(sites, whole, spliced(sites, whole, splices))
        if _needs_constant(sites, parent, child):
            if varies:
                return []
            reshapes = True
        if reshapes and kind not in ASSIGNMENTS and (larger := sites.of(parent)):
            host = larger.syntax
        child = parent
        if kind in _ENDS or kind.name.endswith("Statement") or kind == Kind.StandardCaseItem:
            break
    if not (module := _module_at_run_time(sites, child, host)) or not (old := sites.of(host)):
        return []
    new, opening, closing = f"({spliced(sites, host, splices)})", "(", ")"
    if reshapes and (target := _target_of(sites, host)):
        # A cast sizes its operand just as an assignment does.
        new, opening = f"$bits({target})'{new}", f"$bits({target})'("
    elif not reshapes:
        # The new text must have the old one's type, or it would change the design while it is off.
        new = f"{old.width}'{new}" if len(set(old.widths)) == 1 else new
        new = f"$signed({new})" if old.typed.type.isSigned else new
    size = _size(sites, host, new, max(old.width, site.width))
    return [Switch(*span(host), f"({ON} ? {new} : {opening}", f"{closing})", module, size)]


def is_target(node: Node) -> bool:
    """Whether it is the left side of an assignment."""
    return bool(node.parent.kind in ASSIGNMENTS and span(node.parent.left) == span(node))


def _target_of(sites: Sites, value: Node) -> str:
    """The text of what it is assigned to, if anything."""
    parent = outer(value).parent
    if parent.kind == Kind.EqualsValueClause:
        return sites.source.text(parent.parent.name) + " "
    return sites.source.text(parent.left) + " " if parent.kind in ASSIGNMENTS else ""


def _size(sites: Sites, node: Node, text: str, width: int) -> int:
    """About the bits of the cells that this text makes, in all its copies."""
    copies = sites.copies[module_of(node)]
    for parent in ancestors(node):
        if parent.kind in (Kind.ForLoopStatement, Kind.LoopGenerate):
            copies *= _iterations(sites, parent)
        elif parent.kind in (Kind.FunctionDeclaration, Kind.TaskDeclaration):
            name = sites.source.text(parent.prototype.name)
            copies *= max(1, len(re.findall(rf"\b{re.escape(name)}\s*\(", sites.unit.text)) - 1)
    operators = len(re.findall(r"[-+&|^<>=!~?]+|\[\D|\bif\b", text))
    products = len(re.findall(r"[*/%]", re.sub(r"\[[^]]*]", "", text)))
    # An unsized number makes an expression 32 bits wide, but most of those bits are constant.
    cells = (1 + operators) * (2 + min(width, sites.widest[module_of(node)]) + width // 8)
    return copies * (cells // 3 + products * width**2 // 8)


def _iterations(sites: Sites, loop: Node) -> int:
    """A guess, from the constants in its test."""
    known = (sites.at.get(span(e)) for e in find(loop.stopExpr or loop, *_BOUNDS))
    values = [constant(e.typed, sites.hierarchy.top) for e in known if e]
    bounds = [int(value.value) for value in values if value and not value.hasUnknown()]
    return max([*bounds, 2]) if any(bounds) else 8


def _module_at_run_time(sites: Sites, node: Node, part: Node = None) -> str:
    """The name of its module, or nothing if a signal cannot switch this statement or `part` of it.

    That is so in an initial block, and for the test of an asynchronous reset, which Yosys has to
    recognise.
    """
    for parent in ancestors(node):
        if parent.kind == Kind.InitialBlock:
            return ""
        if parent.kind == Kind.TimingControlStatement:
            events = [e for e in find(parent.timingControl, Kind.SignalEventExpression) if e.edge]
            tests = [part] if part else find(node, Kind.ConditionalPredicate)
            read = {word for test in tests for word in words(test)}
            if len(events) > 1 and any(sites.source.text(e.expr) in read for e in events):
                return ""
    return module_of(node)


def _needs_constant(sites: Sites, parent: Node, child: Node) -> bool:
    if parent.kind == Kind.MultipleConcatenationExpression:
        return span(child) == span(parent.expression) or child.kind == Kind.ConcatenationExpression
    if parent.kind == Kind.CastExpression:
        return span(child) == span(parent.left)
    if parent.kind in _COSTLY and (operand := sites.of(child)):
        is_shifted = "Shift" in parent.kind.name and span(child) == span(parent.left)
        return not is_shifted and bool(constant(operand.typed, sites.hierarchy.top))
    if parent.kind != Kind.ElementSelect:
        return bool(parent.kind == Kind.ValueRangeExpression)
    # An index that varies reads the whole signal, which closes a loop if its bits feed each other.
    is_plain = child.kind == Kind.BitSelect and parent.parent.kind == Kind.IdentifierSelectName
    known = sites.declared(module_of(parent))
    return not (
        is_plain
        and known.keys() >= set(words(child))
        and (
            words(parent.parent)[0] not in sites.written_in_parts
            or any(known[word].kind in SIGNALS for word in words(child))
        )
    )


def _at_uses(
    sites: Sites, parent: Node, child: Node, splices: Sequence[Splice], varies: bool
) -> list[Switch]:
    """A parameter's new value is switched in wherever the parameter is used.

    Only the instances that had the old value get the new one.
    """
    if parent.kind == Kind.NamedParamAssignment:
        body = sites.bodies.get(parent.parent.parent.type.valueText)
        symbol, value = body and body.find(parent.name.valueText), parent.expr
        if not symbol or words(value):
            return []
        offset, name = symbol.location.offset, symbol.name
    elif child.kind == Kind.Declarator and child.initializer:
        offset, name, value = span(child.name)[0], child.name.valueText, child.initializer.expr
    else:
        return []
    new = f"({spliced(sites, value, splices)})"
    if not words(value) and name in sites.overridden:
        new = f"({name} == ({sites.source.text(value)}) ? {new} : {name})"
    found = [
        around_expression(sites, use, [(*span(use.syntax), new)], varies=varies)
        for use in sites.uses[offset]
    ]
    return [switch for switches in found for switch in switches] if all(found) else []
