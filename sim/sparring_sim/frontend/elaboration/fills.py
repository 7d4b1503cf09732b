"""Loops that set every word of a large memory to one constant, as a reset or at power-on.

Unrolled, such a loop is a write port for each word. So it is cut down to its last round. In an
initial block that round assigns the whole array. In a clocked block it writes at the address of a
marked wire, and `Drivers` takes a port with that address to write every word.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from pyslang.ast import BinaryOperator as Operator
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind as Statement

from sparring_sim.frontend.accesses import Process, bare, constant, signal_of
from sparring_sim.frontend.elaboration.drivers import EVERY_WORD, MOST_RAM_BITS
from sparring_sim.frontend.hierarchy import Hierarchy
from sparring_sim.frontend.syntax import Edit, Node, Source, replacing, span

_ENDS = {Operator.LessThan: 0, Operator.LessThanEqual: 1}


def shortened_fills(hierarchy: Hierarchy) -> Iterator[Edit]:
    """A loop is changed only if every instance of its module would change it alike."""
    wanted: dict[tuple[int, int], set[tuple[Edit, ...]]] = defaultdict(set)
    for process in hierarchy.processes:
        for loop in (node for node in process.nodes if node.kind == Statement.ForLoop):
            wanted[span(loop.syntax)].add(tuple(_shortened(loop, process, hierarchy.source)))
    return (edit for choices in wanted.values() if len(choices) == 1 for edit in choices.pop())


def _shortened(loop: Node, process: Process, source: Source) -> Iterator[Edit]:
    firsts, stop = [*loop.loopVars, *loop.initializers], loop.stopExpr
    if len(firsts) != 1 or len(loop.steps) != 1 or getattr(stop, "op", None) not in _ENDS:
        return
    counter = firsts[0] if loop.loopVars else signal_of(getattr(firsts[0], "left", firsts[0]))
    first = firsts[0].initializer if loop.loopVars else getattr(firsts[0], "right", None)
    if counter is None or first is None or signal_of(stop.left) is not counter:
        return
    name, (start, end) = re.escape(counter.name), span(loop.syntax.statement)
    step, body = (
        re.sub(r"\s", "", source.text(each.syntax)) for each in (loop.steps[0], loop.body)
    )
    steps_by_one = re.fullmatch(rf"{name}(\+\+|\+=1|={name}\+1)|\+\+{name}", step)
    is_one_store = re.fullmatch(rf"[\w:]+\[{name}\]<?=[^;]*;(end)?", body)
    if not (steps_by_one and is_one_store and process.kind in ("initial", "clocked")):
        return
    writes = {each.node: each for each in process.writes if start <= span(each.node)[0] < end}
    if len(writes) != 1:
        return
    ((store, write),) = writes.items()
    memory = write.symbol
    kind = memory.type
    if not (kind.isUnpackedArray and kind.hasFixedRange and kind.arrayElementType.isIntegral):
        return
    low, high, value = (constant(each, process.node) for each in (first, stop.right, store.right))
    if not (low and high and value) or low.hasUnknown() or high.hasUnknown():
        return
    words, rounds = kind.fixedRange.width, int(high.convertToInt().value) + _ENDS[stop.op]
    is_whole = int(low.convertToInt().value) == kind.fixedRange.lower == 0 and rounds == words
    is_large = kind.bitstreamWidth > MOST_RAM_BITS and counter.type.bitWidth > words.bit_length()
    if not (is_whole and is_large) or store.left.kind != Expression.ElementSelect:
        return
    yield replacing(first, str(words - 1))
    if process.kind == "initial":
        yield replacing(store.left, memory.name)
        yield replacing(store.right, f"'{{{words}{{{source.text(store.right)}}}}}")
        return
    wire = f"{EVERY_WORD}{start}"
    module = next(each for each in source.modules.values() if each.start < start < each.end)
    yield module.body_end, module.body_end, f"wire {wire} = 0;"
    yield replacing(bare(store.left.selector), wire)
    # Yosys keeps no memory that is assigned with `=`. A block that only fills it cannot tell.
    if all(e.node is store for e in (*process.reads, *process.writes) if e.symbol is memory):
        yield replacing(store.syntax.operatorToken, "<=")
