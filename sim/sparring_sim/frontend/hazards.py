"""What in a design can make a simulator do something other than the design's circuit does."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pyslang import ast
from pyslang.ast import BinaryOperator, CaseStatementCondition, ProceduralBlockKind, SymbolKind
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind as Statement

from sparring_sim.frontend.accesses import (
    Access,
    Process,
    constant,
    process_of,
    processes_of,
    signal_of,
)
from sparring_sim.frontend.assertions.records import SAMPLED, UNKNOWN
from sparring_sim.frontend.delays import BRIEF_NS, delays_of
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.hierarchy import Hierarchy
from sparring_sim.frontend.preprocessor import TRANSLATE_PRAGMA
from sparring_sim.frontend.syntax import Node, find
from sparring_sim.frontend.unit import Unit, spell

_UNREPEATABLE = {"$random", "$urandom", "$urandom_range", "$time", "$stime", "$realtime"}
_WAITS = (Statement.Timed, Statement.Wait, Statement.WaitFork, Statement.EventTrigger)
_SYNTHESIS_TEST = re.compile(r"`(?:ifn?def|elsif)\s+SYNTHESIS\b")
_CASE_PRAGMA = re.compile(
    r"(?:\(\*|(?://|/\*)\s*(?:synopsys|synthesis))[\w\s,=]*?(full|parallel)_case"
)


@dataclass(frozen=True)
class Hazard:
    kind: str
    place: str
    text: str
    unsound: bool
    """A simulator may do what the circuit does not, so a proof of the circuit is not enough."""


_Found = tuple[str, Node, str, bool]
"""A hazard, with a symbol, a statement or an expression in the stead of its place."""


def hazards(design: Design) -> list[Hazard]:
    unit, hierarchy = design.unit, design.hierarchy
    found = [each for process in hierarchy.processes for each in _constructs(process, hierarchy)]
    flows = list(_Flows(hierarchy, hierarchy.processes).found())
    if any(unsound for *_, unsound in flows) and any(p.has_loop for p in hierarchy.processes):
        flows = list(_Flows(hierarchy, processes_of(hierarchy.members, unrolling=True)).found())
    placed = []
    for kind, node, text, unsound in sorted(found + flows, key=lambda f: hierarchy.line(f[1])):
        placed.append(Hazard(kind, spell(unit.place(hierarchy.line(node))), text, unsound))
    return list(dict.fromkeys([*placed, *_of_the_text(unit)]))


def _of_the_text(unit: Unit) -> Iterator[Hazard]:
    if unit.disputed:
        cause = "Icarus and slang expand a macro here in different ways"
        yield Hazard("macro", spell(unit.disputed), cause, True)
    for number, line in enumerate(unit.text.split("\n"), start=1):
        if line.startswith("`unconnected_drive"):
            cause = "only a simulator obeys `unconnected_drive"
            yield Hazard("directive", spell(unit.place(number)), cause, True)
    causes = {
        _SYNTHESIS_TEST: "SYNTHESIS is tested: synthesis and simulation read different code here",
        TRANSLATE_PRAGMA: "translate_off: a simulator runs this code, and synthesis drops it",
        _CASE_PRAGMA: "synthesis obeys {}_case; a simulator does not",
    }
    kinds = ("ifdef SYNTHESIS", "translate_off", "case pragma")
    for path, text in unit.originals.items():
        for kind, (pattern, cause) in zip(kinds, causes.items(), strict=True):
            for found in pattern.finditer(text):
                if not found[0].lower().endswith("on"):
                    place = spell((path, text.count("\n", 0, found.start()) + 1))
                    yield Hazard(kind, place, cause.format(*found.groups()), False)


def _constructs(process: Process, hierarchy: Hierarchy) -> Iterator[_Found]:
    """The hazards that one statement or expression is by itself."""

    def is_unknown(expression: Node, digits: str = "xz") -> bool:
        kinds = (Expression.IntegerLiteral, Expression.UnbasedUnsizedIntegerLiteral)
        values = (
            constant(e, process.node) for e in find(expression, *kinds, Expression.NamedValue)
        )
        spelled = (str(value).partition("'")[2].lower() for value in values if value.hasUnknown())
        return any(digit in text for text in spelled for digit in digits)

    if any(write.symbol.name.startswith(UNKNOWN) for write in process.writes):
        return  # The circuit knows where an X can reach the argument of an $isunknown.
    for delay in delays_of(process):
        is_harmless = delay.is_inertial and delay.nanoseconds <= BRIEF_NS
        written = hierarchy.source.text(delay.node)
        yield "delay", delay.node, f"synthesis ignores the delay {written}", not is_harmless
    if any(event.iffCondition for event in process.events or ()):
        yield "timing", process.node, "only a simulator obeys iff in an event list", True
    for node in process.nodes:
        kind = node.kind
        if kind == Expression.Call and node.isSystemCall:
            if (name := node.subroutineName) in _UNREPEATABLE:
                yield "system function", node, f"{name} has a value only in a simulator", True
        elif kind == Expression.BinaryOp:
            is_exact = node.op in (BinaryOperator.CaseEquality, BinaryOperator.CaseInequality)
            if is_exact and is_unknown(node) and not constant(node, process.node):
                yield "x comparison", node, "this comparison finds X or Z only in a simulator", True
        elif kind == Statement.Case:
            sought = {
                CaseStatementCondition.Normal: "xz",
                CaseStatementCondition.WildcardJustZ: "x",
            }
            labels = [label for item in node.items for label in item.expressions]
            is_sought = any(is_unknown(label, sought.get(node.condition, "")) for label in labels)
            if is_sought or is_unknown(node.expr):
                yield "x comparison", node, "this case finds X or Z only in a simulator", True
        elif kind == Expression.ElementSelect and node.value.type.isUnpackedArray:
            index, array = node.selector.type, node.value.type
            wraps = index.isSigned and array.hasFixedRange
            wraps = wraps and array.fixedRange.upper >> index.bitWidth - 1 > 0
            if wraps and not constant(node.selector, process.node):
                yield "signed index", node, "synthesis wraps a negative index round", True
        elif kind in (Statement.ProceduralAssign, Statement.ProceduralDeassign):
            yield "force", node, "only a simulator obeys force, release or assign here", True
        elif kind in _WAITS:
            if kind != Statement.Timed or node.timing.kind != ast.TimingControlKind.Delay:
                yield "timing", node, "only a simulator can wait here", True
        elif kind == Statement.Block and node.blockKind != ast.StatementBlockKind.Sequential:
            yield "timing", node, "only a simulator can fork", True


class _Flows:
    """The hazards that lie in the order in which a simulator runs processes."""

    def __init__(self, hierarchy: Hierarchy, processes: Sequence[Process]) -> None:
        self._processes = processes
        self._readers: dict[Node, list[tuple[Process, Access]]] = defaultdict(list)
        self._writers: dict[Node, list[tuple[Process, Access]]] = defaultdict(list)
        for process in processes:
            for table, accesses in (
                (self._readers, process.reads),
                (self._writers, process.writes),
            ):
                for access in accesses:
                    table[access.symbol].append((process, access))
        ports = hierarchy.top.body.portList if hierarchy.top else ()
        self._ports = {getattr(port, "internalSymbol", None) for port in ports}
        self._clocks = set(self._find_clocks())
        copies = [process.copies for process in processes if process.copies]
        while sources := {source for to, source in copies if to in self._clocks} - self._clocks:
            self._clocks |= sources

    def found(self) -> Iterator[_Found]:
        for process in self._processes:
            if process.kind == "clocked":
                yield from self._races(process)
            elif process.kind == "initial":
                yield from self._start(process)
            else:
                yield from self._sensitivity(process)
                yield from _stale_reads(process)
                yield from self._late_cycles(process)
            if process.kind == "logic" and not process.has_loop:
                yield from self._latches(process)
        yield from self._shared_variables()
        yield from self._clocks_as_data()

    def _is_seen(self, write: Access, readers: Callable[[Process], bool] = bool) -> bool:
        return write.symbol in self._ports or any(
            read.bits & write.bits and readers(other) for other, read in self._readers[write.symbol]
        )

    def _is_steady(self, symbol: Node) -> bool:
        """Whether it is a table that is filled at the start and never again."""
        is_inside = symbol.kind == SymbolKind.Variable and symbol not in self._ports
        return is_inside and all(other.kind == "initial" for other, _ in self._writers[symbol])

    def _sensitivity(self, process: Process) -> Iterator[_Found]:
        kind = getattr(process.node, "procedureKind", None)
        if kind in (ProceduralBlockKind.AlwaysComb, ProceduralBlockKind.AlwaysLatch):
            task = ast.SubroutineKind.Task
            heard = [r for r in process.reads if not r.routine or r.routine.subroutineKind != task]
        elif process.events is None:
            heard = [read for read in process.reads if not read.routine]
        else:
            heard = [
                read for e in process.events for read in process_of(e.expr, process.node).reads
            ]
        covered = _masks([*heard, *(write for write in process.writes if write.is_blocking)])
        missing = {
            read.symbol
            for read in process.reads
            if read.bits & ~covered[read.symbol] and not self._is_steady(read.symbol)
        }
        if missing:
            text = (
                "short sensitivity list: a simulator does not run this again "
                f"when {_listed(missing)} changes"
            )
            yield "sensitivity list", process.node, text, True

    def _latches(self, process: Process) -> Iterator[_Found]:
        def is_held(write: Access) -> bool:
            key = write.symbol if write.is_blocking else (write.symbol, "<=")
            is_open = write.bits & ~process.assigned.get(key, 0)
            return bool(is_open) and self._is_seen(write, lambda other: other is not process)

        if held := {write.symbol for write in process.writes if is_held(write)}:
            text = f"a latch: some way through this block does not assign {_listed(held)}"
            yield "latch", process.node, text, False

    def _downstream(
        self, write: Access, *, at_once: bool = False
    ) -> Iterator[tuple[Process, Access, bool]]:
        """Each read that this write can change, and whether combinational logic lies between.

        With `at_once`, the change is not followed through `<=`, nor through a latch.
        """
        seen, waiting = set(), [(write, False)]
        while waiting:
            written, is_indirect = waiting.pop()
            for reader, read in self._readers[written.symbol]:
                if read.bits & written.bits:
                    yield reader, read, is_indirect
                    if reader.kind in ("logic", "wire") and reader not in seen:
                        seen.add(reader)
                        waiting += (
                            (each, True)
                            for each in reader.writes
                            if not at_once or each.bits & reader.assigned.get(each.symbol, 0)
                            if not each.symbol.name.startswith(SAMPLED)
                        )

    def _races(self, process: Process) -> Iterator[_Found]:
        """A clocked block may run before or after another one's `=`, or the logic behind it."""
        writes = {(w.symbol, w.bits, w.arms): w for w in reversed(process.writes) if w.is_blocking}
        raced = set()
        for write in reversed(writes.values()):
            if write.symbol in raced:
                continue
            if self._is_clock(write) or any(
                reader.kind == "clocked"
                and (reader is not process or (is_indirect and read.follows(write)))
                for reader, read, is_indirect in self._downstream(write)
            ):
                raced.add(write.symbol)
                text = "is assigned with = on a clock edge, and may be read on that edge; use <="
                yield "race", write.node, f"{write.symbol.name} {text}", True

    def _late_cycles(self, process: Process) -> Iterator[_Found]:
        """A clock that is copied with a delay or with `<=` arrives after data has changed."""
        is_delayed = any(delay.nanoseconds for delay in delays_of(process))
        for write in process.writes:
            is_late = is_delayed or (write.symbol, "<=") in process.assigned
            if is_late and self._is_clock(write):
                text = f"{write.symbol.name} is a clock that arrives late, and so races its data"
                yield "race", process.node, text, True

    def _is_clock(self, write: Access) -> bool:
        """Whether it clocks a flip-flop, other than as the enable that a clock gate latches."""
        logic = {
            each for each, _, _ in self._downstream(write, at_once=True) if each.kind != "clocked"
        }
        reached = {write.symbol, *(s for reader in logic for s in reader.assigned)}
        return not reached.isdisjoint(self._clocks)

    def _find_clocks(self) -> Iterator[Node]:
        """The edges of clocked blocks, less the asynchronous resets, which those blocks read."""
        for process in (each for each in self._processes if each.kind == "clocked"):
            read = {access.symbol for access in process.reads}
            edges = (
                a
                for event in process.events or ()
                for a in process_of(event.expr, process.node).reads
            )
            yield from (edge.symbol for edge in edges if edge.symbol not in read)

    def _clocks_as_data(self) -> Iterator[_Found]:
        """A flip-flop may run before or after the logic that its own clock edge changes."""
        for clock in self._clocks:
            for reader, read, is_indirect in self._downstream(
                Access(clock, -1, None, 0), at_once=True
            ):
                if is_indirect and reader.kind == "clocked":
                    text = f"{read.symbol.name} follows the clock {clock.name}, and so races it"
                    yield "race", read.node, text, True

    def _start(self, process: Process) -> Iterator[_Found]:
        """At the start, a simulator runs initial blocks and logic in any order."""
        for read in process.reads:
            others = [
                other
                for other, write in self._writers[read.symbol]
                if other is not process and other.kind != "clocked" and write.bits & read.bits
            ]
            if others or (read.symbol in self._ports and not self._writers[read.symbol]):
                text = (
                    f"{read.symbol.name} is read once at the start, when it may have no value yet"
                )
                yield "initial value", read.node, text, True

    def _shared_variables(self) -> Iterator[_Found]:
        for symbol, writers in self._writers.items():
            for is_initial in (False,) if _start_alike(writers) else (True, False):
                blocks: dict[Process, int] = defaultdict(int)
                for process, write in writers:
                    if process.kind != "wire" and (process.kind == "initial") == is_initial:
                        blocks[process] |= write.bits
                earlier = 0
                for process, bits in blocks.items():
                    # The circuit lets either of two writes to one word of a memory win.
                    is_memory = process.kind == "clocked" and symbol.type.isUnpackedArray
                    shared = Access(symbol, bits & earlier, None, 0)
                    if shared.bits and not is_memory and self._is_seen(shared):
                        text = f"{symbol.name} is assigned in two blocks, and the later one wins"
                        yield "race", process.node, text, True
                    earlier |= bits


def _start_alike(writers: Iterable[tuple[Process, Access]]) -> bool:
    """Whether every initial block that assigns a variable gives the whole of it one constant."""
    values = set()
    for process, write in writers:
        if process.kind == "initial":
            is_whole = write.node.kind == Expression.Assignment and signal_of(write.node.left)
            if not is_whole or not (value := constant(write.node.right, process.node)):
                return False
            values.add(str(value))
    return len(values) < 2


def _stale_reads(process: Process) -> Iterator[_Found]:
    """A block does not wake itself, so what it reads before it assigns is of its last run."""
    writes: dict[Node, list[Access]] = defaultdict(list)
    for write in process.writes:
        if write.is_blocking and (process.kind == "logic" or write.routine):
            writes[write.symbol].append(write)
    for read in process.reads:
        if any(w.order > read.order and w.bits & read.bits for w in writes[read.symbol]):
            text = f"{read.symbol.name} is read before this block assigns it"
            yield "stale read", read.node, text, True


def _masks(accesses: Iterable[Access]) -> dict[Node, int]:
    masks: dict[Node, int] = defaultdict(int)
    for access in accesses:
        masks[access.symbol] |= access.bits
    return masks


def _listed(symbols: set[Node]) -> str:
    shown = sorted({symbol.name for symbol in symbols})
    return " or ".join(shown[:4]) + (f" or {len(shown) - 4} more" if len(shown) > 4 else "")
