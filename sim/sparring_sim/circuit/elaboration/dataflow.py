"""Which names a module's blocks read and write, told from its tokens alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sparring_sim.circuit.elaboration.rewriting import PRINTING_TASK
from sparring_sim.circuit.elaboration.syntax import Statement, Tokens
from sparring_sim.dut.outline import NAME

_NAME = re.compile(NAME)
_DIRECTIONS = {"input", "output", "inout", "ref"}
_TYPES = {"reg", "wire", "logic", "bit", "byte", "int", "integer", "shortint", "longint", "real"}
_DECLARERS = {*_DIRECTIONS, *_TYPES, "automatic", "static", "var", "string", "time"}
_KEYWORDS = {*_DECLARERS, "signed", "unsigned", "or", "posedge", "negedge", "default", "while"}
_KEYWORDS |= {"return", "break", "continue", "inside", "void", "force", "release", "assign"}
_KEYWORDS |= {"deassign", "disable", "begin", "end", "iff"}
_BLOCKING = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "<<<=", ">>>=")
_REPORTS = {"$error", "$fatal"}


@dataclass(frozen=True)
class Access:
    name: str
    at: int
    """A token. A write takes effect at the end of its statement, and is placed there."""
    is_whole: bool = True
    is_blocking: bool = True


@dataclass
class Flow:
    reads: list[Access] = field(default_factory=list)
    writes: list[Access] = field(default_factory=list)
    calls: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)

    @property
    def read(self) -> set[str]:
        return {access.name for access in self.reads} - self.declared

    @property
    def written(self) -> set[str]:
        return {access.name for access in self.writes} - self.declared

    @property
    def first_writes(self) -> dict[str, Access]:
        latest_first = sorted(self.writes, key=lambda write: -write.at)
        return {write.name: write for write in latest_first if write.name not in self.declared}


@dataclass(frozen=True)
class Block:
    keyword: str
    """One of the always keywords, "initial", "assign", "function" or "task"."""
    at: int
    flow: Flow
    body: Statement | None = None
    events: range | None = None

    def is_clocked(self, tokens: Tokens) -> bool:
        return any(tokens[at] in ("posedge", "negedge") for at in self.events or ())


@dataclass
class Scope:
    """A module, a package, or what lies between them."""

    name: str
    span: range
    blocks: list[Block] = field(default_factory=list)
    routines: dict[str, Block] = field(default_factory=dict)
    constants: set[str] = field(default_factory=set)
    outputs: set[str] = field(default_factory=set)
    arrays: set[str] = field(default_factory=set)
    signed: set[str] = field(default_factory=set)
    """Those that may be narrower than an integer."""
    instances: list[tuple[str, set[str]]] = field(default_factory=list)
    """Each one's module, and the names in its connections."""


def scope_of(tokens: Tokens, name: str, span: range, modules: set[str]) -> Scope:
    scope, at = Scope(name, span), span.start + 2
    for place in span:
        if tokens[place] in ("parameter", "localparam", "genvar", "specparam"):
            scope.constants |= declared_by(tokens, place)
        elif tokens[place] == "#" and place == span.start + 2:
            scope.constants |= declared_by(tokens, place + 2)
        elif tokens[place] == "enum":
            scope.constants |= declared_by(tokens, tokens.find(place, "{") + 1)
        elif tokens[place] == "output":
            scope.outputs |= declared_by(tokens, place)
        if tokens[place] in ("signed", "byte", "shortint"):
            scope.signed |= declared_by(tokens, place)
        if tokens[place] in _TYPES:
            end = tokens.find(place, ";", *_DIRECTIONS)
            for part in tokens.split(range(place, end), ","):
                if tokens[min(tokens.find(part.start, "=", ",", ";"), part.stop) - 1] == "]":
                    scope.arrays.add(_declared_name(tokens, part))
    while at < span.stop:
        at = _item(tokens, scope, at, modules)
    return scope


def declared_by(tokens: Tokens, at: int) -> set[str]:
    """The names in the declaration that starts at `at`."""
    end = tokens.find(at, ";", *_DIRECTIONS - {tokens[at]})
    return {_declared_name(tokens, part) for part in tokens.split(range(at, end), ",")} - {""}


def _declared_name(tokens: Tokens, span: range) -> str:
    at, name = span.start, ""
    while at < span.stop and tokens[at] != "=":
        name = tokens[at] if _NAME.fullmatch(tokens[at]) else name
        at = tokens.after(at)
    return name


def _item(tokens: Tokens, scope: Scope, at: int, modules: set[str]) -> int:
    word = tokens[at]
    if word in ("always", "always_ff", "always_comb", "always_latch", "initial"):
        body, events = tokens.statement(at + 1), None
        if tokens[at + 1] == "@" and word != "initial":
            events, body = body.heads[0], body.children[0]
        scope.blocks.append(Block(word, at, flow_of(tokens, body), body, events))
        return body.span.stop
    if word in ("function", "task"):
        return _routine(tokens, scope, at)
    if word in ("assign", "wire") and tokens[at - 1] not in _DIRECTIONS:
        end, start = tokens.find(at, ";"), at + 1
        while tokens[start] in ("signed", "logic", "#") or (word, tokens[start]) == ("wire", "["):
            start = tokens.after(start + (tokens[start] == "#"))
        for part in tokens.split(range(start, end), ","):
            _assignment(tokens, part, flow := Flow())
            if flow.writes:
                scope.blocks.append(Block("assign", part.start, flow))
        return end + 1
    if word.removeprefix("\\") in modules and tokens[at - 1] not in (".", ":"):
        end = tokens.find(at + 1, ";")
        if tokens[end - 1] == ")":
            for part in tokens.split(range(at + 1, end), ","):
                _expression(tokens, part, flow := Flow())
                scope.instances.append((word.removeprefix("\\"), flow.read))
            return end + 1
    return at + 1


def _routine(tokens: Tokens, scope: Scope, start: int) -> int:
    opening = tokens.find(start, "(", ";")
    name, at, children = tokens[opening - 1], tokens.find(opening, ";") + 1, []
    while tokens[at] not in ("endfunction", "endtask", "endmodule", ""):
        children.append(tokens.statement(at))
        at = children[-1].span.stop
    flow = flow_of(tokens, Statement("block", range(start, at), (), tuple(children)))
    flow.declared.add(name)
    if tokens[opening] == "(":
        for part in tokens.split(tokens.inside(opening), ","):
            flow.declared |= declared_by(tokens, part.start)
    scope.routines[name] = Block(tokens[start], start, flow)
    return at + 1


def flow_of(tokens: Tokens, body: Statement) -> Flow:
    """What only goes into a message is not counted as read."""
    flow = Flow()
    for statement in body.walk():
        if statement.kind == "simple":
            _simple(tokens, statement.span, flow)
        for head in statement.heads:
            if statement.kind == "loop" and tokens[head.start - 2] == "for":
                for part in tokens.split(head, ";", ","):
                    is_test = tokens.find(part.start, *_BLOCKING, "++", "--", ";") >= part.stop
                    (_expression if is_test else _simple)(tokens, part, flow)
            elif statement.kind == "loop" and tokens[head.start - 2] == "foreach":
                flow.declared |= {tokens[at] for at in head[1:]}
            else:
                _expression(tokens, head, flow)
    return flow


def _simple(tokens: Tokens, span: range, flow: Flow) -> None:
    first = tokens[span.start]
    if not span or is_message(first) or first == "disable":
        return
    if first in ("$readmemh", "$readmemb"):
        name = tokens.find(span.start + 2, ",") + 1
        flow.writes.append(Access(tokens[name], span.stop))
    elif first in _DECLARERS or (first not in _KEYWORDS and _are_names(tokens, span.start, 2)):
        flow.declared |= declared_by(tokens, span.start)
        _expression(
            tokens, range(min(tokens.find(span.start, "=", ";"), span.stop), span.stop), flow
        )
    elif tokens[span.start + 1] == ";":
        flow.calls.add(first)
    else:
        _assignment(tokens, span, flow)


def _assignment(tokens: Tokens, span: range, flow: Flow) -> None:
    sign = tokens.find(span.start, *_BLOCKING, "<=", "++", "--", ";")
    if sign >= span.stop or tokens[sign] == ";" or tokens[span.start] == "return":
        _expression(tokens, span, flow)
        return
    at, stop = (sign + 1, span.stop) if sign == span.start else (span.start, sign)
    while at < stop:
        if tokens[at] == "[":
            _expression(tokens, tokens.inside(at), flow)
            at = tokens.after(at)
            continue
        if _is_variable(tokens, at):
            is_whole = tokens[at + 1] not in ("[", ".")
            flow.writes.append(Access(tokens[at], span.stop, is_whole, tokens[sign] != "<="))
            if tokens[sign] not in ("=", "<="):
                flow.reads.append(Access(tokens[at], at, is_whole))
        at += 1
    _expression(tokens, range(sign + 1, span.stop), flow)


def _expression(tokens: Tokens, span: range, flow: Flow) -> None:
    for at in _outside_queries(tokens, span):
        if _is_variable(tokens, at):
            if tokens[at + 1] == "(":
                flow.calls.add(tokens[at])
            else:
                flow.reads.append(Access(tokens[at], at, tokens[at + 1] not in ("[", ".")))


def _outside_queries(tokens: Tokens, span: range) -> Iterator[int]:
    at = span.start
    while at < span.stop:
        yield at
        is_query = tokens[at] in ("$bits", "$size", "$left", "$right", "$high", "$low")
        at = tokens.after(at + 1) if is_query else at + 1


def is_message(word: str) -> bool:
    return word in _REPORTS or bool(PRINTING_TASK.fullmatch(word))


def _are_names(tokens: Tokens, at: int, count: int) -> bool:
    return all(_NAME.fullmatch(tokens[place]) for place in range(at, at + count))


def _is_variable(tokens: Tokens, at: int) -> bool:
    if tokens[at] in _KEYWORDS or not _are_names(tokens, at, 1):
        return False
    return tokens[at - 1] not in (".", "::") and tokens[at + 1] not in ("::", "'")
