"""The Verilog that watches one concurrent assertion."""

from collections.abc import Iterator, Sequence

import pyslang
from pyslang.ast import SymbolKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.assertions import scopes
from sparring_sim.frontend.assertions.automata import (
    Automaton,
    Cube,
    Reader,
    Term,
    automaton,
    never_covered,
    never_triggered,
)
from sparring_sim.frontend.assertions.records import ALIVE, Assertion, Unsupported
from sparring_sim.frontend.assertions.sampling import Logic
from sparring_sim.frontend.checks import printing
from sparring_sim.frontend.clocking import is_reset_name
from sparring_sim.frontend.syntax import Node, Source, escaped, find

_EITHER = (Kind.LogicalOrExpression, Kind.BinaryOrExpression)
_UNEQUAL = (Kind.InequalityExpression, Kind.CaseInequalityExpression)


def add_monitor(
    logic: Logic,
    source: Source,
    assertion: Assertion,
    spec: Node,
    instances: Sequence[tuple[Node, Node]],
) -> bool:
    """Returns whether the assertion can fail. Raises Unsupported.

    `spec` is the syntax of the flattened property. Each instance is slang's statement, with the
    block that holds it. A delay may be a parameter, so instances may need different automata.
    """
    clock = spec.clocking and source.text(find(spec.clocking, Kind.SignalEventExpression)[0]) + " "
    atoms: dict[str, int] = {}

    def atom(expression: Node) -> int:
        while expression.syntax is None:
            expression = expression.operand
        # An X or a Z is false.
        return atoms.setdefault(f"!({logic.text(expression.syntax, clock)}) === 1'b0", len(atoms))

    terms = [Reader(atom).property(statement.propertySpec) for statement, _ in instances]
    guards = _guards(terms, [block for _, block in instances], scopes.names_in(spec))
    machines = {guard: list(_machines(term, assertion)) for guard, term in guards.items()}
    can_fail = any(own[0][0].failures for own in machines.values())
    size = max(sum(len(each.entries) for each, _ in own) for own in machines.values())
    if not clock and any(len(m.entries) > 1 for own in machines.values() for m, _ in own):
        raise Unsupported("it has no clock")
    disabled = f"!({logic.text(spec.disable.expr, clock)}) === 1'b0" if spec.disable else "1'b0"
    packed = f"{{{', '.join([disabled, *reversed(atoms)])}}}"
    values = (logic.sampled if clock else logic.wire)(packed, len(atoms) + 1)
    state = live = logic.declare("reg", size, start="0")
    if clock and spec.disable and (resets := " || ".join(_resets(spec.disable.expr, source))):
        # A reset that comes and goes between two edges ends the attempts in flight too.
        pulse, alive = logic.wire(f"({resets}) === 1'b1"), logic.declare("reg", 1, ALIVE, "1")
        logic.items.append(
            f"always @({clock} or posedge {pulse}) if ({pulse}) {alive} <= 0; else {alive} <= 1;"
        )
        live = logic.wire(f"{alive} ? {state} : 0", size)
    # Nothing is assumed of the time before power-on.
    is_due = logic.has_history(spec, clock) if clock and assertion.role == "assume" else "1'b1"

    def step(own: Sequence[tuple[Automaton, str]]) -> str:
        bits, prints = list[str](), []
        for machine, message in own:
            base = len(bits)
            bits += [_any(ways, live, base, values) for ways in machine.entries]
            prints.append(f"if ({is_due} && ({_any(machine.failures, live, base, values)})) ")
            prints.append(printing(message))
        update = f"{state} <= {{{', '.join(reversed(bits))}}};" if clock else ""
        return f"begin {''.join(prints)} {update} end"

    steps = " else ".join(f"if ({guard}) {step(own)}" for guard, own in machines.items())
    cleared = f"{state} <= 0;" if clock else ";"
    timing = f"({clock})" if clock else "*"
    logic.items.append(f"always @{timing} if ({values}[{len(atoms)}]) {cleared} else {steps}")
    return can_fail


def _machines(term: Term, assertion: Assertion) -> Iterator[tuple[Automaton, str]]:
    """Each automaton, with what to print when it fails."""
    if assertion.role == "cover":
        yield automaton(never_covered(term)), assertion.reached
    else:
        yield automaton(term), assertion.failed
    if assertion.role == "assert":
        yield automaton(never_triggered(term)), assertion.reached


def _any(ways: Sequence[tuple[int, Cube]], state: str, base: int, values: str) -> str:
    terms = []
    for origin, cube in ways:
        factors = [f"{'~' * (not value)}{values}[{atom}]" for atom, value in cube]
        terms.append(" & ".join([f"{state}[{base + origin}]" if origin else "1'b1", *factors]))
    return f"|{{{', '.join(terms)}}}" if terms else "1'b0"


def _guards(terms: Sequence[Term], blocks: Sequence[Node], names: set[str]) -> dict[str, Term]:
    """For each instance, a test of the parameters that picks it out, and its property."""
    if len(set(terms)) == 1:
        return {"1'b1": terms[0]}
    guards: dict[str, Term] = {}
    for term, block in zip(terms, blocks, strict=True):
        found = ((name, block.parentScope.lookupName(name)) for name in sorted(names))
        values = {n: s.value.value for n, s in found if s and s.kind == SymbolKind.Parameter}
        tests = (f"{escaped(n)} == {v}" for n, v in values.items() if isinstance(v, pyslang.SVInt))
        if guards.setdefault(" && ".join(["1'b1", *tests]), term) != term:
            raise Unsupported("its delays differ between instances; make each one a localparam")
    return guards


def _resets(condition: Node, source: Source) -> Iterator[str]:
    """The alternatives of a `disable iff` that read nothing but a reset."""
    if condition.kind == Kind.ParenthesizedExpression:
        yield from _resets(condition.expression, source)
    elif condition.kind in _EITHER:
        yield from (*_resets(condition.left, source), *_resets(condition.right, source))
    elif condition.kind in _UNEQUAL and source.text(condition.right) in ("0", "'0", "1'b0"):
        yield from _resets(condition.left, source)
    elif (names := scopes.names_in(condition)) and not find(condition, Kind.SystemName):
        blocks = find(scopes.inside(condition, *scopes.MODULES), *scopes.ALWAYS)
        events = [each for block in blocks for each in find(block, Kind.SignalEventExpression)]
        edged = set[str]().union(*(scopes.names_in(each) for each in events if each.edge))
        if all(name in edged or is_reset_name(name) for name in names):
            yield f"({source.text(condition)} )"
