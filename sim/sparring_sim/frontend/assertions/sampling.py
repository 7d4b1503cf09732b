"""Sampled values: the registers behind `$past` and its kin, and behind `anyconst`."""

from collections.abc import Iterator, Mapping, Sequence

from pyslang.ast import ExpressionKind, SymbolKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.accesses import constant, process_of
from sparring_sim.frontend.assertions import scopes
from sparring_sim.frontend.assertions.records import FREE, PROBED, SAMPLED, UNKNOWN, Unsupported
from sparring_sim.frontend.checks import system_calls
from sparring_sim.frontend.syntax import Edit, Node, Source, find, replacing, span

_COMPARISONS = {
    "$stable": "({0} === {1})",
    "$changed": "({0} !== {1})",
    "$rose": "({0}[0] !== 1'b1 && {1}[0] === 1'b1)",
    "$fell": "({0}[0] !== 1'b0 && {1}[0] === 1'b0)",
}
LOOKING_BACK = ("$past", *_COMPARISONS)
_FUNCTIONS = (*LOOKING_BACK, "$sampled", "$isunknown")
_MOST_BITS = 100_000

Call = tuple[str, Node, list[Node]]
Typed = Mapping[tuple[int, int], Sequence[tuple[Node, Node]]]
"""By its span, a call in each instance: slang's expression, and the symbol that holds it."""


def outermost_calls(node: Node) -> Iterator[Call]:
    """Those of the functions that need more than the present value of their argument."""
    reached = -1
    for name, call, arguments in system_calls(node):
        if name in _FUNCTIONS and arguments and span(call)[0] >= reached:
            reached = span(call)[1]
            yield name, call, [getattr(each, "expr", None) for each in arguments]


class Logic:
    """The declarations and the logic that go before and after one module item."""

    def __init__(self, source: Source, typed: Typed, numbers: Iterator[int]) -> None:
        self._source, self._typed, self._numbers = source, typed, numbers
        self.declarations: list[str] = []
        self.items: list[str] = []
        self._made: dict[object, str] = {}

    def declare(self, kind: str, width: object, prefix: str = "sparring_", start: str = "") -> str:
        name, bits = f"{prefix}{next(self._numbers)}", f"[{width}-1:0]"
        self.declarations.append(f"{kind} {bits} {name}{start and f' = {start}'};")
        return name

    def wire(self, text: str, width: object = 1, prefix: str = "sparring_") -> str:
        name = self.declare("wire", width, prefix)
        self.items.append(f"assign {name} = {text};")
        return name

    def sampled(self, text: str, width: object) -> str:
        """The value before a clock edge. The `<=` hides what a racing `=` does on that edge."""
        if text not in self._made:
            self._made[text] = name = self.declare("reg", width, SAMPLED)
            self.items.append(f"always @* {name} <= {self.wire(text, width)};")
        return self._made[text]

    def is_first(self, clock: str) -> str:
        """High until the first edge."""
        if (key := ("first", clock)) not in self._made:
            self._made[key] = name = self.declare("reg", 1, start="1")
            self.items.append(f"always @({clock}) {name} <= 0;")
        return self._made[key]

    def free(self, name: str, clock: str | None) -> str:
        """A value as wide as `name` that the bench chooses. With a clock, it does so only once."""
        width, chosen = f"$bits({name} )", f"\\{FREE}{name.removeprefix(chr(92))} "
        self.items.append(f"wire [{width}-1:0] {chosen};")
        if clock is None:
            return chosen
        held, first = f"sparring_{next(self._numbers)}", self.is_first(clock)
        self.items.append(f"reg [{width}-1:0] {held} = 0;")
        self.items.append(f"always @({clock}) if ({first}) {held} <= {chosen};")
        return f"{first} ? {chosen} : {held}"

    def text(self, node: Node, clock: str | None) -> str:
        """An expression, with registers in the place of its calls. Raises Unsupported."""
        edits = [replacing(call[1], self.call(call, clock)) for call in outermost_calls(node)]
        return self._edited(node, edits)

    def has_history(self, node: Node, clock: str) -> str:
        """High once all that the expression looks back at has happened."""
        terms = ["1'b1"]
        for name, _, (argument, *more) in outermost_calls(node):
            inner = self.has_history(argument, clock)
            if name in LOOKING_BACK:
                depth = self._depth(name, more)
                seen = self.declare("reg", depth, start="0")
                self.items.append(f"always @({clock}) {seen} <= {{{seen}, {self.wire(inner)}}};")
                inner = f"{seen}[{depth}-1]"
            terms.append(inner)
        return " && ".join(terms)

    def call(self, call: Call, clock: str | None) -> str:
        """With no `clock`, the nearest one is taken. Raises Unsupported."""
        name, node, (argument, *more) = call
        instances = self._typed.get(span(node), ())
        if not instances or scopes.inside(node, *scopes.ROUTINES):
            raise Unsupported(f"{name} cannot be used here")
        if any(more[2:] if name == "$past" else more):
            raise Unsupported(f"{name} with a clock of its own is not supported")
        local = scopes.local_names(node) - scopes.counters_around(node)
        for variable in sorted(scopes.names_in(node) & local):
            raise Unsupported(f"{name} reads {variable}, which is declared inside the block")
        kinds = [each.arguments[0].type for each, _ in instances]
        if not all(kind.isIntegral for kind in kinds) or len({k.isSigned for k in kinds}) > 1:
            raise Unsupported(f"the argument of {name} is not a vector of one sign")
        for each, holder in instances if name == "$past" and any(more[:1]) else ():
            if int(constant(each.arguments[1], holder).value) * each.type.bitWidth > _MOST_BITS:
                raise Unsupported(f"$past would need more than {_MOST_BITS:,} flip-flops")
        text, widths = self.text(argument, clock), {kind.bitWidth for kind in kinds}
        width = widths.pop() if len(widths) == 1 else f"$bits({self._source.text(argument)} )"
        sign = "$signed" if kinds[0].isSigned else ""
        if name == "$isunknown":
            return self._unknown(text, width)
        if name == "$sampled":
            return f"{sign}({self.sampled(text, width)})"
        clock = clock or self._source.text(scopes.nearest_clock(node))
        depth = self._depth(name, more)
        gate = self.sampled(f"|({self.text(more[1], clock)} )", 1) if any(more[1:]) else "1'b1"
        if scopes.names_in(argument) & scopes.counters_around(node):
            past = self._in_a_loop(call, instances, (clock, depth, gate))
            past = f"{sign or '$unsigned'}({past})"  # It keeps the width of its argument.
            if name in ("$rose", "$fell"):
                return (
                    _COMPARISONS[name]
                    .replace("[0]", "")
                    .format(*(f"(({t}) & 1'b1)" for t in (past, text)))
                )
            return _COMPARISONS[name].format(past, f"({text})") if name != "$past" else past
        now = self.sampled(text, width)
        is_initialised = all(_has_initial_value(each.arguments[0], at) for each, at in instances)
        past = self._delayed(now, width, (clock, depth, gate), is_initialised)
        return _COMPARISONS[name].format(past, now) if name != "$past" else f"{sign}({past})"

    def _depth(self, name: str, more: Sequence[Node]) -> str:
        return f"({self._source.text(more[0])} )" if name == "$past" and any(more[:1]) else "1"

    def _delayed(self, now: str, width: object, timing: Sequence[str], is_initialised: bool) -> str:
        """Before the first edge a value is X, unless its variables were given initial values."""
        if (key := (now, *timing)) not in self._made:
            clock, depth, gate = timing
            line = self.declare("reg", f"{depth}*{width}")
            shift, oldest = (
                f"if ({gate}) {line} <= {{{line}, {now}}};",
                f"{line}[{depth}*{width}-1 -: {width}]",
            )
            if is_initialised:
                first = self.is_first(clock)
                shift = f"if ({first}) {line} <= {{{depth}{{{now}}}}}; else {shift}"
                oldest = f"{first} ? {now} : {oldest}"
            self.items.append(f"always @({clock}) {shift}")
            self._made[key] = self.wire(oldest, width)
        return self._made[key]

    def _in_a_loop(
        self, call: Call, instances: Sequence[tuple[Node, Node]], timing: Sequence[str]
    ) -> str:
        """The argument varies with a loop's counter, so each signal in it is delayed instead."""
        name, node, (argument, *_) = call
        kinds: dict[str, list[Node]] = {}
        for each, holder in instances:
            if not all(c.isSystemCall for c in find(each.arguments[0], ExpressionKind.Call)):
                raise Unsupported(f"in a loop, {name} cannot call a function")
            for read in process_of(each.arguments[0], holder).reads:
                kinds.setdefault(read.symbol.name, []).append(read.symbol.type)
        signals = kinds.keys() - scopes.counters_around(node)
        is_plain = all(
            k.isSimpleBitVector and not k.fixedRange.right for s in signals for k in kinds[s]
        )
        if not is_plain or any(outermost_calls(argument)) or find(argument, Kind.ScopedName):
            raise Unsupported(f"in a loop, {name} can read only vectors that are declared [N:0]")
        edits = []
        for each in find(argument, *scopes.NAMES):
            if (signal := each.identifier.valueText) in signals:
                width = f"$bits(\\{signal} )"
                past = self._delayed(self.sampled(f"\\{signal} ", width), width, timing, False)
                is_signed = kinds[signal][0].isSigned and each.kind == Kind.IdentifierName
                edits.append(replacing(each.identifier, f"$signed({past})" if is_signed else past))
        return f"({self._edited(argument, edits)})"

    def _unknown(self, text: str, width: object) -> str:
        """A simulator sees an X. A circuit has none, so `with_unknowns_seen` replaces this wire."""
        probed = self.wire(text, width, PROBED)
        result = probed.replace(PROBED, UNKNOWN)
        self.declarations.append(f"wire {result};")
        self.items.append(f"assign {result} = ^{probed} === 1'bx;")
        return result

    def _edited(self, node: Node, edits: Sequence[Edit]) -> str:
        (at, end), pieces = span(node), []
        for start, stop, new in sorted(edits):
            pieces += [self._source.data[at:start].decode(), new]
            at = stop
        return " ".join([*pieces, self._source.data[at:end].decode(), ""])


def _has_initial_value(expression: Node, holder: Node) -> bool:
    """Whether it reads only variables that are declared with a value."""
    symbols = [read.symbol for read in process_of(expression, holder).reads]
    calls = find(expression, ExpressionKind.Call)
    return not calls and all(s.kind == SymbolKind.Variable and s.initializer for s in symbols)
