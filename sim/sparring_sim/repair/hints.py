"""What points at a line before any edit of it is tried."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pyslang.ast import ExpressionKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.frontend.accesses import bare, constant
from sparring_sim.frontend.syntax import Node, find
from sparring_sim.frontend.unit import Place, spell
from sparring_sim.repair.protected import ASSIGNMENTS, words
from sparring_sim.repair.sites import COMPARISONS, SIGNALS, Sites
from sparring_sim.search.engine import Engine
from sparring_sim.support.errors import shown

STRONG, FAIR, WEAK = 1.0, 0.5, 0.02
"""These are on the scale of an edit's score, on which 1 means that every test sequence passes."""

_MOSTLY_ALIKE = 0.6


class Narrow(NamedTuple):
    """A signal that has fewer bits than something that it meets."""

    symbol: Node
    width: int
    strength: float


def too_narrow(sites: Sites) -> dict[int, list[Narrow]]:
    """By the line of their declarations. The top module's ports are as specified, so are none."""
    found: dict[int, dict[tuple[str, int], Narrow]] = defaultdict(dict)
    ports = {getattr(port, "internalSymbol", None) for port in sites.hierarchy.top.body.portList}
    for symbol, width, strength in _needs(sites):
        is_vector = symbol.kind in SIGNALS[:2] and symbol.type.isSimpleBitVector
        is_declared = symbol.syntax and symbol.syntax.kind == Kind.Declarator
        if is_vector and is_declared and width > symbol.type.bitWidth and symbol not in ports:
            line = sites.source.line(symbol.location.offset)
            known = found[line].get(key := (symbol.name, width))
            found[line][key] = Narrow(symbol, width, max(strength, known.strength if known else 0))
    return {line: list(each.values()) for line, each in found.items()}


def _needs(sites: Sites) -> Iterator[tuple[Node, int, float]]:
    """Signals, each with a width that one of its uses suggests, and how strongly."""

    def width_of(typed: Node) -> int:
        value = constant(typed := bare(typed), sites.hierarchy.top)
        if value and typed.type.isIntegral and not value.hasUnknown():
            return max(0, int(value.value)).bit_length()
        is_plain = typed.kind.name.endswith(("Value", "Select", "Concatenation"))
        return int(typed.type.bitWidth) if is_plain else 0

    for site in sites.at.values():
        typed = site.typed
        if site.operator in COMPARISONS or typed.kind == ExpressionKind.Assignment:
            for one, other in ((typed.left, typed.right), (typed.right, typed.left)):
                if bare(one).kind == ExpressionKind.NamedValue:
                    is_lost = site.operator or one is typed.left
                    yield bare(one).symbol, width_of(other), STRONG if is_lost else FAIR
        elif typed.kind.name.endswith("Select") and typed.value.kind == ExpressionKind.NamedValue:
            index = typed.selector if typed.kind == ExpressionKind.ElementSelect else typed.left
            if (value := constant(index, sites.hierarchy.top)) and not value.hasUnknown():
                if typed.value.type.hasFixedRange and typed.value.type.fixedRange.lower == 0:
                    yield typed.value.symbol, int(value.value) + 1, STRONG
            elif bare(index).kind == ExpressionKind.NamedValue and typed.value.type.hasFixedRange:
                yield bare(index).symbol, typed.value.type.fixedRange.upper.bit_length(), FAIR
        elif site.syntax.parent.kind == Kind.StandardCaseItem:
            selector = sites.of(site.syntax.parent.parent.expr)
            if selector and selector.symbol is not None:
                yield selector.symbol, width_of(typed), STRONG
    for symbol in sites.hierarchy.members:
        if symbol.kind in SIGNALS[:2] and symbol.initializer:
            yield symbol, width_of(symbol.initializer), STRONG
    for connection in (each for one in sites.instances for each in one.portConnections):
        wire, inner = connection.expression, getattr(connection.port, "internalSymbol", None)
        wire = wire and bare(wire.left if wire.kind == ExpressionKind.Assignment else wire)
        if wire and inner is not None and wire.kind == ExpressionKind.NamedValue:
            yield wire.symbol, inner.type.bitWidth, STRONG
            yield inner, wire.type.bitWidth, STRONG


def hinted(engine: Engine, sites: Sites, finding: Finding) -> dict[Place, float]:
    """The lines that write a wrong output, that a message names, or that the kind of fault does."""
    unit, root, symptom = sites.unit, sites.source.tree.root, finding.symptom
    lines: dict[int, float] = {}
    assignments = find(root, *ASSIGNMENTS)
    wanted, strength = set(finding.outputs) or set(engine.bench.interface.outputs.offsets), WEAK
    for _ in range(3):
        writes = [each for each in assignments if wanted.intersection(words(each.left))]
        lines = dict.fromkeys(map(sites.line, writes), strength) | lines
        wanted, strength = {word for each in writes for word in words(each)}, strength / 2
    for each in find(root, Kind.DataDeclaration, Kind.ImplicitAnsiPort, Kind.PortDeclaration):
        if not set(words(each)).isdisjoint(finding.outputs):
            lines.setdefault(sites.line(each), strength)
    for control in find(root, Kind.EventControlWithExpression):
        body = control.parent
        edges = [each.edge.rawText for each in find(control, Kind.SignalEventExpression)]
        is_near = not set(words(body)).isdisjoint(finding.outputs)
        if any(edges) and symptom.kind and symptom.kind.name == "reset kind":
            lines[sites.line(control)] = STRONG if is_near else FAIR
        elif edges[:1] == ["negedge"] and engine.bench.interface.both_phases:
            lines[sites.line(control)] = STRONG
        if any(edges):
            blocking = find(body, Kind.AssignmentExpression)
            if len(blocking) <= len(find(body, Kind.NonblockingAssignmentExpression)):
                statements = (e for e in blocking if e.parent.kind == Kind.ExpressionStatement)
                lines |= dict.fromkeys(map(sites.line, statements), STRONG - 0.1)
    hints = {unit.place(line): strength for line, strength in lines.items()}
    code = set(map(spell, unit.places))
    # A warning about a directive, such as `ifdef SYNTHESIS, seldom explains a failure.
    told = [
        (each.place, STRONG if each.unsound else FAIR if each.place in code else WEAK / 10)
        for each in engine.bench.hazards
    ]
    told += [
        (symptom.mismatch.moment, 2 * WEAK),
        (engine.circuits.unsupported.get("design", ""), STRONG),
    ]
    for text, strength in told:
        for file in unit.originals:
            for name in {str(file), str(shown(file))}:
                for number in re.findall(rf"(?<![\w/.]){re.escape(name)}:(\d+)", text):
                    hints[file, int(number)] = max(strength, hints.get((file, int(number)), 0))
    return hints


def changed_lines(engine: Engine, sites: Sites) -> set[Place]:
    """Where the design differs from its reference, if it is a lightly edited copy of that."""
    if not (reference := engine.bench.reference):
        return set()
    ours, theirs = (
        {
            number: text
            for number, line in enumerate(each.text.split("\n"), 1)
            if (text := line.strip())
        }
        for each in (sites.unit, reference.written_unit)
    )
    numbers = list(ours)
    matcher = difflib.SequenceMatcher(None, list(ours.values()), list(theirs.values()))
    if matcher.quick_ratio() < _MOSTLY_ALIKE:
        return set()
    changes = [(low, high) for how, low, high, _, _ in matcher.get_opcodes() if how != "equal"]
    # The neighbours of a missing line stand in for it.
    spans = [(low, high) if low < high else (max(0, low - 1), high + 1) for low, high in changes]
    return {sites.unit.place(line) for low, high in spans for line in numbers[low:high]}
