"""A design's system tasks, rewritten so that every tool treats them alike.

$error, $fatal, $stop and $finish are all failures. For a circuit, each becomes a $display of its
reason, as `assertions` has made of every assertion already, and Yosys says when that would print.
A simulator prints the reason and finishes, but only at the moments that the circuit checks too: not
before the opening reset is over, when most state is X, and not on a glitch of combinational logic.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import count

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.assertions.scopes import names_in
from sparring_sim.frontend.syntax import (
    STAGED_NAME,
    Edit,
    Node,
    Source,
    after,
    ancestors,
    before,
    find,
    parse,
    replacing,
    span,
)
from sparring_sim.ir.assertions import ASSUMES, AT_POWER_ON, COVERS

TOP = "sparring_top"
"""The module that wraps every design."""
RUNNING, STROBE = "running", "strobe"
"""Inputs of the wrapper. One is high after the opening reset, and one rises as each cycle ends."""
FAILURE = "sparring: "
"""Begins the line that a design prints as one of its own checks fails."""
ACTION = "sparring_action_"
"""Begins the name of the block that was the `else` of an assertion."""

_FAILING = {"$error", "$fatal", "$stop", "$finish", "$exit"}
_PRINTING = (
    "$display",
    "$write",
    "$strobe",
    "$monitor",
    "$fdisplay",
    "$fwrite",
    "$fstrobe",
    "$fmonitor",
    "$dump",
    "$info",
    "$warning",
    "$fflush",
    "$fclose",
    "$timeformat",
    "$printtimescale",
)
_PLUSARGS = {"$test$plusargs", "$value$plusargs"}
_UNUSED_MEMBERS = (Kind.FinalBlock, Kind.SpecifyBlock)
_ALWAYS = (Kind.AlwaysBlock, Kind.AlwaysCombBlock, Kind.AlwaysLatchBlock, Kind.AlwaysFFBlock)
_LISTS = (
    Kind.ModuleDeclaration,
    Kind.InterfaceDeclaration,
    Kind.GenerateBlock,
    Kind.GenerateRegion,
)
_CHANGES = tuple(
    kind for name, kind in Kind.__members__.items() if re.search(r"(crement|Assignment)Expr", name)
)
_EFFECTS = re.compile(rf"\b(?:output|inout|ref)\b|\$(?:error|fatal|stop|finish|exit)\b|{FAILURE}")
_NOTHING = "begin end"


@lru_cache(maxsize=8)
def for_circuit(text: str) -> str:
    """The text with nothing printed but failures. Every line stays where it was."""
    return _Checks(parse(text), is_simulated=False).text()


@lru_cache(maxsize=8)
def for_simulator(text: str) -> str:
    """Every line stays where it was."""
    return _Checks(parse(text), is_simulated=True).text()


def printing(reason: str) -> str:
    """The statement that reports the outcome of one of the design's own checks."""
    return f'$display("{FAILURE}{reason}");'


def system_calls(root: Node) -> Iterator[tuple[str, Node, list[Node]]]:
    """The name, the expression and the arguments of each call of a system task or function."""
    for name in find(root, Kind.SystemName):
        call = name.parent if name.parent.kind == Kind.InvocationExpression else name
        listed = call.arguments.parameters if call is not name and call.arguments else ()
        arguments = [each for each in listed if each.kind != TokenKind.Comma]
        yield name.systemIdentifier.valueText, call, arguments


def as_items(member: Node, first: str, last: str) -> Iterator[Edit]:
    """Put more module items around `member`, which may be the whole body of a generate branch."""
    is_alone = member.parent.kind not in _LISTS
    yield before(member, f"{'begin ' * is_alone}{first}")
    yield after(member, f"{last}{' end' * is_alone}")


class _Checks:
    def __init__(self, source: Source, *, is_simulated: bool) -> None:
        self._source, self._is_simulated = source, is_simulated
        self._flags: dict[Node, dict[str, str]] = {}
        """For each combinational block, the reason that each of its flags stands for."""
        self._numbers = count()

    def text(self) -> str:
        root = self._source.tree.root
        edits = [edit for call in system_calls(root) for edit in self._call(*call)]
        for block, flags in self._flags.items():
            edits += self._sampling(block, flags)
        edits += (replacing(each, "") for each in find(root, Kind.AttributeInstance))
        for node in find(root, Kind.ConditionalStatement, Kind.CaseStatement):
            # These promise something to synthesis, and a simulator only warns if it is broken.
            edits += [replacing(node.uniqueOrPriority, "")] if node.uniqueOrPriority else []
        for member in find(root, *_UNUSED_MEMBERS):
            is_listed = member.parent.kind in (*_LISTS, Kind.PackageDeclaration, root.kind)
            edits.append(replacing(member, "" if is_listed else _NOTHING))
        return self._source.edited(edits)

    def _call(self, name: str, call: Node, arguments: list[Node]) -> Iterator[Edit]:
        statement, texts = call.parent, [self._source.text(each) for each in arguments]
        if name in _PLUSARGS:
            yield replacing(call, "0")
        elif name == "$isunknown" and not self._is_simulated:
            yield from (replacing(call.left, "(^"), after(call, "=== 1'bx)"))
        elif statement.kind != Kind.ExpressionStatement:
            return
        elif name in _FAILING:
            message = texts[texts[0].isdecimal() :] if texts else []
            said = f"$display({', '.join(message)});" if message and self._is_simulated else ""
            reason = f"the design called {name} at {self._place(call)}"
            failure = "" if is_action(statement) else self._failure(statement, reason)
            yield replacing(statement, f"begin {said} {failure} end")
        elif texts and texts[0].startswith(f'"{FAILURE}'):  # This text is ours.
            reason = texts[0][1 + len(FAILURE) : -1].removesuffix("\\n")
            yield replacing(statement, self._failure(statement, reason))
        elif name.startswith(_PRINTING) and not self._is_simulated and self._only_prints(call):
            yield replacing(statement, _NOTHING)

    def _only_prints(self, call: Node) -> bool:
        return not find(call, *_CHANGES) and self._impure.isdisjoint(names_in(call))

    @cached_property
    def _impure(self) -> set[str]:
        """The functions that may do more than give a value, so that a call of one must stay."""
        functions = find(self._source.tree.root, Kind.FunctionDeclaration)
        names, impure = {n for each in functions for n in names_in(each.prototype.name)}, set[str]()
        for function in functions:
            own = names_in(function.prototype.name)
            local = own | {each.name.valueText for each in find(function, Kind.Declarator)}
            targets = (getattr(e, "left", None) or e.operand for e in find(function, *_CHANGES))
            changed = set[str]().union(*map(names_in, targets)) - local
            has_effect = _EFFECTS.search(self._source.text(function))
            if changed or has_effect or names_in(function) & names - own:
                impure |= own
        return impure

    def _failure(self, statement: Node, reason: str) -> str:
        if not self._is_simulated:
            return printing(reason)
        if reason.startswith((ASSUMES, COVERS)):  # Only the circuit evaluates these.
            return _NOTHING
        kinds = (*_ALWAYS, Kind.InitialBlock)
        block = next((each for each in ancestors(statement) if each.kind in kinds), None)
        stop = f"begin {printing(reason.removesuffix(AT_POWER_ON))} $finish; end"
        if block is not None and block.kind == Kind.InitialBlock:
            return stop
        if reason.endswith(AT_POWER_ON):  # Verilator would take each X for a 0.
            stop = f"begin `ifndef VERILATOR if (!{TOP}.{RUNNING}) {stop} `endif end"
        else:
            stop = f"begin if ({TOP}.{RUNNING}) {stop} end"
        if block is None or not _is_combinational(block):
            return stop
        self._flags.setdefault(block, {})[flag := f"sparring_flag_{next(self._numbers)}"] = stop
        return f"{flag} = 1;"

    def _sampling(self, block: Node, flags: dict[str, str]) -> Iterator[Edit]:
        """The block raises a flag for each check that fails, and the strobe samples them."""
        body = block.statement
        body = body.statement if body.kind == Kind.TimingControlStatement else body
        stops = " ".join(f"if ({flag}) {stop}" for flag, stop in flags.items())
        sampler = f"always @(posedge {TOP}.{STROBE}) begin {stops} end"
        opening, closing = as_items(block, f"reg {', '.join(flags)};", sampler)
        # Reading RUNNING wakes a block whose signals have all kept their initial values.
        cleared = "begin " + " ".join(f"{flag} = {TOP}.{RUNNING} & 0;" for flag in flags)
        yield from (opening, before(body, cleared), after(body, "end"), closing)

    def _place(self, node: Node) -> str:
        return f"{STAGED_NAME}:{self._source.line(span(node)[0])}"


def is_action(statement: Node) -> bool:
    """Whether it only reports the outcome of an assertion, in that assertion's `else`."""
    for each in ancestors(statement):
        name = each.blockName if each.kind == Kind.SequentialBlockStatement else None
        is_else = each.kind == Kind.ElseClause and each.parent.kind == Kind.ActionBlock
        if is_else or (name and name.name.valueText.startswith(ACTION)):
            return True
    return False


def _is_combinational(block: Node) -> bool:
    if block.kind != Kind.AlwaysBlock:
        return bool(block.kind != Kind.AlwaysFFBlock)
    if block.statement.kind != Kind.TimingControlStatement:
        return False
    timing = block.statement.timingControl
    edges = [event for event in find(timing, Kind.SignalEventExpression) if event.edge]
    return timing.kind != Kind.DelayControl and not edges
