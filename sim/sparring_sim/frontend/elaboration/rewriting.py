"""Ordinary Verilog that `read_slang` refuses, reworded so that it is accepted and means the same.

Each rewriting first checks, on resolved symbols, that it keeps the meaning. Where it would not, the
text is left for Yosys to refuse. What Yosys would misread in silence is refused here.
"""

from collections import Counter
from collections.abc import Iterator

from pyslang import ast
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind as Statement
from pyslang.ast import SymbolKind
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.accesses import Process, constant, process_of, signal_of
from sparring_sim.frontend.checks import as_items
from sparring_sim.frontend.data_files import loaded_part
from sparring_sim.frontend.elaboration.fills import shortened_fills
from sparring_sim.frontend.elaboration.rtlil import Refusal
from sparring_sim.frontend.elaboration.state import JOINED_RESETS
from sparring_sim.frontend.hierarchy import Hierarchy
from sparring_sim.frontend.syntax import (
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

_PLAIN_NETS = {"Wire", "Tri", "UWire", "WAnd", "WOr", "TriAnd", "TriOr", "Supply0", "Supply1"}
_PLAIN_GATES = {"and", "or", "xor", "nand", "nor", "xnor", "buf", "not"}
_PLAIN_GATES |= {"bufif0", "bufif1", "notif0", "notif1"}
_LOOPS = (
    Kind.ForLoopStatement,
    Kind.LoopStatement,
    Kind.ForeachLoopStatement,
    Kind.DoWhileStatement,
    Kind.ForeverStatement,
)
_SHORT_CIRCUITS = (Kind.LogicalAndExpression, Kind.LogicalOrExpression, Kind.ConditionalExpression)


def for_yosys(hierarchy: Hierarchy, *, for_circuit: bool) -> str:
    """Every line stays where it was. Only our own gates understand all of the text `for_circuit`.

    Raises Refusal.
    """
    if hierarchy.errors:
        raise Refusal(hierarchy.errors[0])
    for symbol in hierarchy.members:
        if reason := _unsupported(symbol):
            raise Refusal(reason, hierarchy.line(symbol))
    source = hierarchy.source
    edits = [*_supplies(source), *_disables(source)]
    edits += shortened_fills(hierarchy) if for_circuit else ()
    # Yosys infers no latch in always_comb, where a simulator holds the value all the same.
    edits += (
        replacing(b.keyword, "always @*") for b in find(source.tree.root, Kind.AlwaysCombBlock)
    )
    for process in hierarchy.processes:
        if process.node.kind == SymbolKind.ProceduralBlock:
            edits += _one_kind_of_assignment(process)
        if process.kind != "initial":
            edits += (
                edit for value in process.values for edit in _floating(*value, process, source)
            )
        for node in process.nodes:
            if reason := _misread(node, process):
                raise Refusal(reason, hierarchy.line(node))
            if node.kind == Statement.RepeatLoop and constant(node.count, process.node):
                sign = "$signed" if node.count.type.isSigned else "$unsigned"  # It keeps its width.
                counted = (
                    f"int sparring_n = 0; sparring_n < {sign}({source.text(node.syntax.expr)})"
                )
                head = span(node.syntax.repeatOrWhile)[0], span(node.syntax.closeParen)[1]
                edits.append((*head, f"for ({counted}; sparring_n++)"))
            elif node.kind == Statement.ForLoop:
                edits += _loop_left_early(node, process, hierarchy)
    edits = list(dict.fromkeys(edits))  # The instances of one module ask for the same edits.
    for (start, end), count in Counter(edit[:2] for edit in edits).items():
        if count > 1 and start < end:
            raise Refusal("this has to be read differently in each instance", source.line(start))
    source = parse(source.edited(edits))
    blocks = find(source.tree.root, Kind.AlwaysBlock, Kind.AlwaysFFBlock)
    return source.edited(edit for block in blocks for edit in _asynchronous_reset(block, source))


def _unsupported(symbol: Node) -> str | None:
    kind = symbol.kind
    if kind == SymbolKind.Net and symbol.netType.netKind.name not in _PLAIN_NETS:
        return f"{symbol.name} is a {symbol.netType.name} net, which only a simulator resolves"
    if kind == SymbolKind.PrimitiveInstance and symbol.primitiveType.name not in _PLAIN_GATES:
        return f"only a simulator can run the primitive {symbol.primitiveType.name}"
    if kind == SymbolKind.PrimitiveInstance and symbol.primitiveType.name in ("buf", "not"):
        return "this gate has several outputs" if len(symbol.portConnections) > 2 else None
    if kind == SymbolKind.CheckerInstance:
        return f"{symbol.name} is a checker, whose assertions are not checked"
    if kind == SymbolKind.NetAlias:
        return "only a simulator can run an alias"
    if kind in (SymbolKind.Net, SymbolKind.ContinuousAssign, SymbolKind.PrimitiveInstance):
        declaration = symbol.syntax and symbol.syntax.parent
        if getattr(declaration, "strength", None):
            return "only a simulator obeys a drive strength"
    return None


def _misread(node: Node, process: Process) -> str | None:
    if node.kind == Expression.BinaryOp and node.left.type.isFloating:
        return None if constant(node, process.node) else "only a simulator computes with reals"
    if loaded_part(node, process.node) is not None:
        return "the addresses of this $readmem are not constant, or differ between instances"
    is_step = node.kind == Expression.UnaryOp and "crement" in node.op.name
    may_assign = is_step or node.kind in (Expression.Call, Expression.Assignment)
    # Yosys evaluates every operand, and a simulator only those that it needs.
    if (
        may_assign
        and node.syntax
        and any(e.kind in _SHORT_CIRCUITS for e in ancestors(node.syntax))
    ):
        for write in process_of(node, process.node).writes:
            own = f"{write.routine.hierarchicalPath}." if write.routine else None
            if not (own and write.symbol.hierarchicalPath.startswith(own)):
                return f"this operand assigns {write.symbol.name}, and may not be evaluated"
    return None


def _supplies(source: Source) -> Iterator[Edit]:
    levels = {TokenKind.Supply0Keyword: "= '0", TokenKind.Supply1Keyword: "= '1"}
    for declaration in find(source.tree.root, Kind.NetDeclaration):
        if level := levels.get(declaration.netType.kind):
            yield replacing(declaration.netType, "wire")
            yield from (after(each, level) for each in find(declaration, Kind.Declarator))


def _floating(target: Node, value: Node, process: Process, source: Source) -> Iterator[Edit]:
    """Yosys reads most constant Z as X. A wire that nothing drives brings it through."""
    if not (known := constant(value, process.node)):
        if value.kind == Expression.ConditionalOp:
            parts = [value.left, value.right]
        else:
            parts = getattr(value, "operands", [getattr(value, "concat", None)])
            parts = [value.operand] if value.kind == Expression.Conversion else parts
        for part in filter(None, parts):
            yield from _floating(target, part, process, source)
    elif value.type.isIntegral and known.hasUnknown() and known.value.countZs():
        width, wire = value.type.bitWidth, "sparring_floating"
        modules = source.modules.values()
        if not (end := next((m.body_end for m in modules if m.start < span(value)[0] < m.end), 0)):
            raise Refusal("only a module can drive Z here", source.line(span(value)[0]))
        yield end, end, f"wire {wire};"
        bits = [str(known.value[place]) for place in reversed(range(width))]
        text = ", ".join(wire if bit == "z" else f"1'b{bit}" for bit in bits)
        is_whole = isinstance(target, ast.Expression) and target.type.bitWidth == width
        if is_whole and set(bits) == {"z"}:  # This is right for every width of the target.
            text = f"$bits({source.text(target)}){{{wire}}}"
        yield replacing(value, f"{'$signed' * value.type.isSigned}({{{text}}})")


def _disables(source: Source) -> Iterator[Edit]:
    """Verilog-2001 spells `break` and `continue` as the disabling of a named block."""
    for statement in find(source.tree.root, Kind.DisableStatement):
        name = source.text(statement.name)
        loop = next((each for each in ancestors(statement) if each.kind in _LOOPS), None)
        block = next((each for each in ancestors(statement) if _is_named(each, name)), None)
        if loop is None or block is None:
            continue
        if span(block) == span(loop.statement):
            yield replacing(statement, "continue;")
        elif span(block) == span(loop.parent) and span(block.items[-1]) == span(loop):
            yield replacing(statement, "break;")


def _is_named(block: Node, name: str) -> bool:
    is_block = block.kind == Kind.SequentialBlockStatement and block.blockName
    return bool(is_block and block.blockName.name.valueText == name)


def _one_kind_of_assignment(process: Process) -> Iterator[Edit]:
    """Yosys takes no `<=` in an initial block, nor `=` and `<=` to one variable in any block."""
    is_clocked = process.kind == "clocked"
    blocking = {write.symbol for write in process.writes if write.is_blocking}
    others = {write.symbol for write in process.writes if not write.is_blocking}
    mixed = (others if process.kind == "initial" else blocking & others) - process.ordered
    simple = (Kind.AssignmentExpression, Kind.NonblockingAssignmentExpression)
    # One assignment may have several targets, and changes for all of them or for none.
    kept = {write.node for write in process.writes if write.symbol not in mixed or write.routine}
    for write in process.writes:
        if write.node not in kept and write.is_blocking == is_clocked:
            syntax = write.node.syntax
            if syntax.kind in simple and syntax.parent.kind == Kind.ExpressionStatement:
                yield replacing(syntax.operatorToken, "<=" if is_clocked else "=")


def _loop_left_early(loop: Node, process: Process, hierarchy: Hierarchy) -> Iterator[Edit]:
    """A loop that sets its own counter past the end cannot be unrolled, as the counter varies.

    So a second counter, which nothing else sets, runs beside it and bounds the loop.
    """
    source, syntax = hierarchy.source, loop.syntax
    counters = [*loop.loopVars, *(signal_of(getattr(e, "left", e)) for e in loop.initializers)]
    start, end = span(syntax.statement)
    exits = [
        write.node
        for write in process.writes
        if write.symbol in set(counters) and start <= span(write.node)[0] < end
    ]
    if not exits:
        return
    if len(counters) != 1 or not all(_ends(loop, counters[0], each, process) for each in exits):
        reason = "this loop sets its own counter, so it cannot be unrolled; use break"
        raise Refusal(reason, hierarchy.line(exits[0]))
    counter, first = counters[0], (loop.loopVars or loop.initializers)[0]
    kind = f"logic {'signed ' * counter.type.isSigned}[{counter.type.bitWidth - 1}:0]"
    value = source.text(first.initializer if loop.loopVars else first.right)
    stop, *steps = (
        _substituted(source, each.syntax, {counter.name: "sparring_n"})
        for each in (loop.stopExpr, *loop.steps)
    )
    yield before(syntax, f"begin {kind} sparring_n; sparring_n = {value};")
    yield replacing(syntax.stopExpr, f"({stop}) && ({source.text(syntax.stopExpr)})")
    yield before(syntax.closeParen, "".join(f", {step}" for step in steps))
    yield after(syntax, "end")


def _ends(loop: Node, counter: Node, assignment: Node, process: Process) -> bool:
    """Whether this assignment to the counter makes the present iteration the last one."""
    if assignment.kind != Expression.Assignment or signal_of(assignment.left) is not counter:
        return False
    if not (value := constant(assignment.right, process.node)) or not loop.stopExpr:
        return False
    context = ast.EvalContext(process.node)
    context.pushEmptyFrame()
    context.createLocal(counter, value)
    return all(step.eval(context) for step in loop.steps) and loop.stopExpr.eval(context).isFalse()


def _asynchronous_reset(block: Node, source: Source) -> Iterator[Edit]:
    """Yosys wants a block with an asynchronous reset to be one `if (reset) ... else ...`.

    Any body B can be put so: `if (reset) B else B`, with the reset's level written into the first
    copy. Several resets are joined into one signal.
    """
    if block.statement.kind != Kind.TimingControlStatement:
        return
    timing, body = block.statement.timingControl, block.statement.statement
    events = find(timing, Kind.SignalEventExpression)
    if len(events) < 2 or (len(events) == 2 and _is_if_else(body)):
        return
    read = {name.identifier.valueText for name in find(body, Kind.IdentifierName)}
    resets = {
        event.expr.identifier.valueText: int(event.edge.kind == TokenKind.PosEdgeKeyword)
        for event in events
        if event.expr.kind == Kind.IdentifierName and event.expr.identifier.valueText in read
    }
    clocks = [event for event in events if source.text(event.expr).strip("\\") not in resets]
    if len(clocks) != 1 or not all(event.edge and not event.iffClause for event in events):
        return
    name, levels, branches = f"{JOINED_RESETS}{span(block)[0]}", dict[str, str](), []
    asserted = [f"{'' if level else '!'}\\{reset} " for reset, level in resets.items()]
    for number, (reset, level) in enumerate(resets.items()):
        copy = _substituted(source, body, levels | {reset: f"1'b{level}"})
        test = f"if ({asserted[number]})" if number < len(resets) - 1 else ""
        branches.append(f"{test} begin : {name}_{number} {copy} end")
        levels[reset] = f"1'b{1 - level}"
    opening, closing = as_items(block, f"wire {name} = {' || '.join(asserted)};", "")
    yield from (opening, replacing(timing, f"@({source.text(clocks[0])} or posedge {name})"))
    yield before(body, f"if ({name}) begin {' else '.join(branches)} end else begin")
    yield from (after(body, "end"), closing)


def _is_if_else(statement: Node) -> bool:
    while statement.kind == Kind.SequentialBlockStatement:
        items = [each for each in statement.items if each.kind != Kind.DataDeclaration]
        if len(items) != 1:
            return False
        statement = items[0]
    return bool(statement.kind == Kind.ConditionalStatement and statement.elseClause)


def _substituted(source: Source, node: Node, values: dict[str, str]) -> str:
    """The text of `node`, with these values in the place of these plain names."""
    (at, end), pieces = span(node), []
    for name in find(node, Kind.IdentifierName):
        if name.identifier.valueText in values and name.parent.kind != Kind.ScopedName:
            pieces += [source.data[at : span(name)[0]].decode(), values[name.identifier.valueText]]
            at = span(name)[1]
    return " ".join([*pieces, source.data[at:end].decode(), ""])
