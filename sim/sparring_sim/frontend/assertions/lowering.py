"""Rewriting a design so that each of its assertions is a `$display` under a plain condition.

There are two passes, and every line stays where it was. The first works on syntax alone: it
flattens each concurrent assertion, and replaces the words that only SymbiYosys knows. slang then
elaborates that text, and the second pass builds monitors from its types and constants.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.assertions import scopes
from sparring_sim.frontend.assertions.flattening import Flattener
from sparring_sim.frontend.assertions.monitors import add_monitor
from sparring_sim.frontend.assertions.records import Assertion, Policy, Unsupported
from sparring_sim.frontend.assertions.sampling import LOOKING_BACK, Logic, outermost_calls
from sparring_sim.frontend.checks import ACTION, as_items, is_action, printing, system_calls
from sparring_sim.frontend.hierarchy import elaborate
from sparring_sim.frontend.parameters import Parameters
from sparring_sim.frontend.syntax import (
    STAGED_NAME,
    Edit,
    Node,
    after,
    find,
    parse,
    replacing,
    span,
)
from sparring_sim.frontend.unit import Unit, spell
from sparring_sim.ir.assertions import AT_POWER_ON
from sparring_sim.support.errors import InputError

_WORDS = re.compile(
    r"\b(?:assert|assume|cover|restrict|expect|property|sequence|clocking|iff|anyconst|anyseq)\b"
    r"|\$(?:error|fatal|past|rose|fell|stable|changed|sampled|initstate)\b"
)
_IMMEDIATE = {
    Kind.ImmediateAssertStatement: "assert",
    Kind.ImmediateAssumeStatement: "assume",
    Kind.ImmediateCoverStatement: "cover",
}
_CONCURRENT = {
    Kind.AssertPropertyStatement: "assert",
    Kind.ExpectPropertyStatement: "assert",
    Kind.AssumePropertyStatement: "assume",
    Kind.RestrictPropertyStatement: "assume",
    Kind.CoverPropertyStatement: "cover",
    Kind.CoverSequenceStatement: "cover",
}
_DECLARATIONS = (
    Kind.PropertyDeclaration,
    Kind.SequenceDeclaration,
    Kind.DefaultDisableDeclaration,
    Kind.DefaultClockingReference,
)
_ASSIGNMENTS = (Kind.AssignmentExpression, Kind.NonblockingAssignmentExpression)
_HOLDING = {"ProceduralBlock", "Subroutine", "ContinuousAssign", "Net", "Variable", "Instance"}
_NOTHING = "begin end"
_FIRST = "sparring_first_"
_UNTRUSTED = "the reference does not make this assumption"


def lowered(unit: Unit, top: str, parameters: Parameters, policy: Policy) -> Unit:
    """The unit as plain Verilog, with its `assertions` filled in."""
    if not _WORDS.search(unit.text):
        return unit
    numbers = count()
    first = _FirstPass(unit, policy, numbers)
    return _SecondPass(replace(unit, text=first.text()), top, parameters, policy, first).unit()


def _record(unit: Unit, kind: str, label: str, line: int, words: str) -> Assertion:
    file, number = unit.place(line)
    names = {label, f"{file.name}:{number}", spell((file, number))} - {""}
    # The key goes inside a string, where an escaped identifier could do harm.
    key = f"{re.sub(r'[^A-Za-z0-9_]', '_', label)} at {STAGED_NAME}:{line}".strip()
    label = label or f"{file.name}:{number}"
    return Assertion(kind, label, str(file), number, frozenset(names), "".join(words.split()), key)


class _FirstPass:
    def __init__(self, unit: Unit, policy: Policy, numbers: Iterator[int]) -> None:
        self._unit, self._source, self._policy = unit, parse(unit.text), policy
        self.numbers = numbers
        self.concurrent: dict[str, Assertion] = {}
        """By the label that the flattened statement has."""
        self._logic: dict[Node, Logic] = defaultdict(lambda: Logic(self._source, {}, numbers))

    def text(self) -> str:
        source, root = self._source, self._source.tree.root
        statements = find(root, *_CONCURRENT)
        if statements and (errors := source.complaints(source.tree.diagnostics)):
            raise InputError(self._unit.explain(errors[0]))
        edits = [edit for statement in statements for edit in self._flattened(statement)]
        edits += (*self._initial_states(), *self._free_values())
        clocking = [each for each in find(root, Kind.ClockingDeclaration) if not len(each.items)]
        lets = find(root, Kind.LetDeclaration)
        names = find(root, *scopes.NAMES) if lets else []
        outside = (n for n in names if not scopes.inside(n, *_CONCURRENT, *_DECLARATIONS))
        needed = {name.identifier.valueText for name in outside}
        lets = [each for each in lets if each.identifier.valueText not in needed]
        for item in (*find(root, *_DECLARATIONS), *clocking, *lets):
            is_alone = item.parent.kind in (Kind.IfGenerate, Kind.LoopGenerate, Kind.ElseClause)
            edits.append(replacing(item, _NOTHING * is_alone))
        for item, logic in self._logic.items():
            edits += as_items(item, " ".join(logic.declarations), " ".join(logic.items))
        return source.edited(edits)

    def _flattened(self, statement: Node) -> Iterator[Edit]:
        source, item = self._source, scopes.item_of(statement)
        label, words = statement.label.name.valueText if statement.label else "", statement.keyword
        line, flat, reason = source.line(span(words)[0]), "1", ""
        try:
            if statement.kind == Kind.ExpectPropertyStatement:
                raise Unsupported("expect is not supported")
            flat = Flattener(source, statement).property()
            if "$initstate" in flat:
                flat = flat.replace("$initstate", self._first(statement))
        except Unsupported as error:
            flat, reason = "1", str(error)
        record = _record(self._unit, _CONCURRENT[statement.kind], label, line, flat)
        self.concurrent[name := f"sparring_{next(self.numbers)}"] = replace(
            record, unchecked=reason
        )
        written = f"{name}: assert property ({flat});"
        if item.kind == Kind.ConcurrentAssertionMember:
            yield replacing(statement, written)
        else:
            yield replacing(statement, "" if statement.parent.kind.name.endswith("Member") else ";")
            self._logic[item].items += [written] * bool(scopes.inside(item, *scopes.MODULES))

    def _first(self, node: Node) -> str:
        """A wire that is high until the first clock edge."""
        logic = self._logic[scopes.item_of(node)]
        return logic.wire(logic.is_first(self._source.text(scopes.nearest_clock(node))), 1, _FIRST)

    def _initial_states(self) -> Iterator[Edit]:
        """`$initstate`, and `initial` blocks that only check signals, which mean the same."""
        root = self._source.tree.root
        for name, call, _ in system_calls(root):
            if name == "$initstate" and not scopes.inside(call, *_CONCURRENT, *_DECLARATIONS):
                try:
                    yield replacing(call, self._first(call))
                except Unsupported as reason:
                    raise _refusal(self._unit, call, "$initstate", reason) from None
        for block in find(root, Kind.InitialBlock):
            is_pure = not find(block, *_ASSIGNMENTS, Kind.TimingControlStatement)
            checks = find(block, *_IMMEDIATE) if is_pure else []
            if "FORMAL" in self._unit.macros and checks:
                with suppress(Unsupported):
                    yield replacing(block.keyword, f"always @* if ({self._first(block.statement)})")

    def _free_values(self) -> Iterator[Edit]:
        source, root = self._source, self._source.tree.root
        for spec in () if self._policy.is_bystander else find(root, Kind.AttributeSpec):
            item = spec.parent.parent
            is_signal = item.kind in (Kind.DataDeclaration, Kind.NetDeclaration)
            if is_signal and (word := spec.name.valueText) in ("anyconst", "anyseq"):
                for declarator in item.declarators[::2]:
                    self._drive(item, source.text(declarator.name), word)
        for name, call, _ in system_calls(root):
            if name in ("$anyconst", "$anyseq"):
                item, parent = scopes.item_of(call), call.parent
                if self._policy.is_bystander:
                    yield replacing(call, "'bx")
                elif parent.kind == Kind.EqualsValueClause:
                    self._drive(item, source.text(parent.parent.name), name[1:])
                    yield replacing(parent, "")
                elif item.kind == Kind.ContinuousAssign and len(item.assignments) == 1:
                    self._drive(item, source.text(item.assignments[0].left), name[1:])
                    yield replacing(item, "")

    def _drive(self, item: Node, name: str, word: str) -> None:
        logic, clock = self._logic[item], None
        if word == "anyconst":
            with suppress(Unsupported):  # Without a clock it may change, which hides no failure.
                clock = self._source.text(scopes.nearest_clock(item))
        value = logic.free(name, clock)
        opening = "always @*" if item.kind == Kind.DataDeclaration else "assign"
        logic.items.append(f"{opening} {name} = {value};")


def _refusal(unit: Unit, node: Node, name: str, reason: Exception) -> InputError:
    place = spell(unit.place(parse(unit.text).line(span(node)[0])))
    return InputError(f"{place}: this {name} cannot be simulated: {reason}")


class _SecondPass:
    def __init__(
        self, unit: Unit, top: str, parameters: Parameters, policy: Policy, first: _FirstPass
    ) -> None:
        self._unit, self._policy, self._first = unit, policy, first
        self._hierarchy = elaborate(unit.text, top, parameters)
        self._source = self._hierarchy.source
        self._typed: dict[tuple[int, int], list[tuple[Node, Node]]] = defaultdict(list)
        self._blocks: dict[tuple[int, int], list[Node]] = defaultdict(list)
        for symbol in self._hierarchy.members:
            if symbol.kind.name in _HOLDING and symbol.syntax and symbol.syntax.parent:
                self._blocks[span(scopes.item_of(symbol.syntax))].append(symbol)
                for call in () if symbol.kind.name == "Instance" else find(symbol, Expression.Call):
                    self._typed[span(call)].append((call, symbol))
        self._logic: dict[Node, Logic] = defaultdict(self._new_logic)
        self._edits: list[Edit] = []
        self._unchecked: dict[Node, str] = {}

    def _new_logic(self) -> Logic:
        return Logic(self._source, self._typed, self._first.numbers)

    def unit(self) -> Unit:
        self._replace_calls()
        written = dict(self._statements())
        used = {node: each for node, each in written.items() if self._is_used(node)}
        found = {node: self._with_role(node, each) for node, each in used.items()}
        for node in (node for node in found if found[node].kind == "assume"):
            found[node] = self._monitored(node, found[node])
        # An assertion may hold only under an assumption, so it goes when the policy drops one.
        dropped = [a for a in found.values() if a.kind == "assume" and a.unchecked == _UNTRUSTED]
        for node, each in found.items():
            if dropped and each.role == "assert":
                reason = f"it may rely on the assumption {dropped[0].label}, which is not in force"
                found[node] = replace(each, role="", unchecked=reason)
            elif each.kind != "assume":
                found[node] = self._monitored(node, each)
        # Where edits fall at one spot, the inner construct's must come first.
        for node, each in reversed(written.items()):
            self._edits += self._statement(node, found.get(node, each))
        for item, logic in self._logic.items():
            opening = " always @*" * (item.kind == Kind.ImmediateAssertionMember)
            declared = " ".join(logic.declarations) + opening
            self._edits += as_items(item, declared, " ".join(logic.items))
        listed = () if self._policy.is_bystander else found.values()
        return replace(self._unit, text=self._source.edited(self._edits), assertions=tuple(listed))

    def _is_used(self, node: Node) -> bool:
        if not scopes.inside(node, *scopes.MODULES):
            return bool(scopes.inside(node, *scopes.ROUTINES))
        return span(scopes.item_of(node)) in self._blocks

    def _replace_calls(self) -> None:
        """Those outside the concurrent assertions."""
        for name, call, arguments in outermost_calls(self._source.tree.root):
            holder = scopes.inside(call, *_IMMEDIATE)
            if scopes.inside(call, *_CONCURRENT, Kind.LetDeclaration):
                continue
            if name == "$isunknown":  # It moves out of its block only if that keeps its value.
                if not holder or scopes.inside(call, *scopes.ROUTINES, Kind.InitialBlock):
                    continue
                moving = scopes.assigned_at_once(call) | scopes.counters_around(call)
                if scopes.names_in(call) & moving:
                    continue
            try:
                logic = self._logic[scopes.item_of(call)] if self._is_used(call) else None
                text = logic.call((name, call, arguments), None) if logic else "1'b0"
                self._edits.append(replacing(call, text))
            except Unsupported as reason:
                if not holder:
                    errors = self._hierarchy.errors
                    refusal = _refusal(self._unit, call, name, reason)
                    raise InputError(self._unit.explain(errors[0])) if errors else refusal from None
                self._unchecked[holder] = str(reason)

    def _statements(self) -> Iterator[tuple[Node, Assertion]]:
        source = self._source
        for node in find(source.tree.root, *_IMMEDIATE, *_CONCURRENT, Kind.SystemName):
            if node.kind in _CONCURRENT:
                yield node, self._first.concurrent[node.label.name.valueText]
            elif node.kind in _IMMEDIATE:
                label, words = (
                    node.label.name.valueText if node.label else "",
                    source.text(node.expr),
                )
                line = source.line(span(node.keyword)[0])
                yield node, _record(self._unit, _IMMEDIATE[node.kind], label, line, words)
            elif (task := node.systemIdentifier.valueText) in ("$error", "$fatal"):
                call = scopes.inside(node, Kind.ExpressionStatement)
                if call and not is_action(call) and not scopes.inside(call, Kind.FinalBlock):
                    record = _record(
                        self._unit, "assert", "", source.line(span(node)[0]), source.text(call)
                    )
                    yield call, replace(record, task=task, key=record.key.removeprefix("at "))

    def _with_role(self, node: Node, each: Assertion) -> Assertion:
        policy, reason = self._policy, each.unchecked or self._unchecked.get(node, "")
        if (each.names | {each.words}) & policy.waived:
            return replace(each, unchecked="")
        role = "assume" if each.kind != "cover" and each.names & policy.assumed else each.kind
        is_trusted = policy.trusted is None or each.words in policy.trusted
        if each.kind == "assume" and not each.names & policy.assumed:
            reason = reason if is_trusted and not policy.is_bystander else _UNTRUSTED
        if scopes.inside(node, Kind.FinalBlock, Kind.CheckerDeclaration):
            reason = "it is in a final block or a checker"
        elif role != "assert" and scopes.inside(node, Kind.InitialBlock):
            reason = reason or "it is in an initial block that runs before any input is driven"
        is_formal = node.kind in _CONCURRENT or scopes.item_of(node) in self._logic
        if policy.is_bystander and (is_formal or role != "assert"):
            reason = reason or "only the outputs are compared"
        return replace(each, role="" if reason else role, unchecked=reason)

    def _monitored(self, node: Node, each: Assertion) -> Assertion:
        """The record, once the monitor that it may need has been built."""
        item = scopes.item_of(node)
        if not each.role or node.kind not in _CONCURRENT:
            is_run = not scopes.inside(node, Kind.InitialBlock, *scopes.ROUTINES)
            return replace(each, has_trigger=each.role == "assert" and is_run and not each.task)
        blocks, logic = self._blocks[span(item)], self._new_logic()
        instances = [(s, b) for b in blocks for s in find(b, StatementKind.ConcurrentAssertion)]
        lines = range(self._source.line(span(node)[0]), self._source.line(span(node)[1]) + 1)
        errors = (error.split(":", 2) for error in self._hierarchy.errors)
        try:
            for _, line, message in errors:
                if int(line) in lines:
                    raise Unsupported(message.strip())
            if not instances or any(statement.propertySpec.bad for statement, _ in instances):
                raise Unsupported("slang cannot elaborate it")
            can_fail = add_monitor(logic, self._source, each, node.propertySpec, instances)
        except Unsupported as reason:
            return replace(each, role="", unchecked=str(reason))
        except RecursionError:
            return replace(each, role="", unchecked="it nests too deeply")
        self._logic[item] = logic
        return replace(each, has_trigger=each.role == "assert", is_trivial=not can_fail)

    def _statement(self, node: Node, each: Assertion) -> Iterator[Edit]:
        item = scopes.item_of(node)
        if node.kind in _CONCURRENT or item.kind == Kind.ImmediateAssertionMember:
            self._logic.setdefault(item, self._new_logic())
        if node.kind in _CONCURRENT:
            yield replacing(node, "")
        elif each.task:
            if each.role != "assert":
                yield replacing(node, printing(each.failed) if each.role else _NOTHING)
        elif node in self._unchecked:
            yield replacing(node, _NOTHING)
        else:
            yield from self._immediate(node, each)

    def _immediate(self, node: Node, each: Assertion) -> Iterator[Edit]:
        """An X does not fail one, so that it may watch state which is not yet written."""
        item, failure = scopes.item_of(node), ""
        if each.role in ("assert", "assume"):
            failure = printing(each.failed)
        is_formal = "FORMAL" in self._unit.macros or _FIRST in self._source.text(item)
        if each.has_trigger and is_formal:
            failure += printing(each.failed + AT_POWER_ON)
        calls = {name for name, *_ in system_calls(node.expr)}
        if each.role == "assume" and not calls.isdisjoint(LOOKING_BACK):
            clock = self._source.text(scopes.nearest_clock(node))
            failure = f"if ({self._logic[item].has_history(node.expr, clock)}) {failure}"
        trigger = printing(each.reached) * each.has_trigger
        yield span(node)[0], span(node.expr)[0], f"begin {trigger} if (!"
        hit = printing(each.reached) * (each.role == "cover")
        yield after(node.expr, f"=== 1'b0) begin {hit}" if hit else "!== 1'b1) begin")
        otherwise = f"end else begin : {ACTION}{next(self._first.numbers)}"
        if clause := node.action.elseClause:
            yield from (replacing(clause.elseKeyword, otherwise), after(node, f"{failure} end end"))
        else:
            yield after(node, f"end else begin {failure} end end")
