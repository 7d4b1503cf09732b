"""What in a design's text can make simulation and synthesis differ."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sparring_sim.circuit.elaboration.dataflow import Block, Scope, flow_of, is_message, scope_of
from sparring_sim.circuit.elaboration.syntax import Statement, Tokens
from sparring_sim.dut.macros import COMMENT
from sparring_sim.dut.outline import STRING, definitions
from sparring_sim.dut.preprocessor import TRANSLATE_PRAGMA
from sparring_sim.dut.sources import Sources, Unit
from sparring_sim.dut.unit import spell

_UNKNOWN_DIGIT = re.compile(r"[\d_\s]*'[sS]?[bodhBODH]?\s*[\w?]*[xzXZ?][\w?]*")
_SIZED = re.compile(r"(\d{1,4})\s*'[bodhBODH]\s*[\da-fA-F_]+")
_UNREPEATABLE = {"$random", "$urandom", "$urandom_range", "$time", "$stime", "$realtime"}
_FOR_SYNTHESIS = re.compile(
    rf"{STRING}|(?P<comment>{COMMENT})|(?P<attribute>\(\*[\w\s,=]*\*\))"
    r"|(?P<conditional>`(?:ifn?def|elsif)\s+SYNTHESIS\b)"
)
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


_Found = tuple[str, int, str, bool]
"""A hazard, with a token in the stead of its place."""


def hazards(sources: Sources, top: str | None = None) -> list[Hazard]:
    """Of every module; or, given `top`, of that one and those beneath it."""
    unit = sources.unit()
    tokens = Tokens(unit.text)
    try:
        found = list(_Design(unit, tokens, top).found())
    except RecursionError:
        found = [("depth", 0, "statements nest too deeply to be examined", True)]
    placed = [
        Hazard(kind, spell(unit.place(tokens.line(at))), text, unsound)
        for kind, at, text, unsound in sorted(found, key=lambda hazard: hazard[1])
    ]
    return list(dict.fromkeys([*placed, *_for_synthesis_alone(unit)]))


def _for_synthesis_alone(unit: Unit) -> Iterator[Hazard]:
    for path, text in unit.originals.items():
        if not re.search(r"synthesis|translate|_case", text, re.IGNORECASE):
            continue
        for found in _FOR_SYNTHESIS.finditer(text):
            pragma = TRANSLATE_PRAGMA.match(found[0])
            if found["conditional"]:
                kind = "ifdef SYNTHESIS"
                cause = "SYNTHESIS is tested: synthesis and simulation read different code here"
            elif pragma and pragma[1].lower() == "off":
                kind = "translate_off"
                cause = "translate_off: a simulator runs this code, and synthesis drops it"
            elif case := _CASE_PRAGMA.match(found[0]):
                kind, cause = "case pragma", f"synthesis obeys {case[1]}_case; a simulator does not"
            else:
                continue
            yield Hazard(kind, spell((path, text.count("\n", 0, found.start()) + 1)), cause, False)


class _Design:
    def __init__(self, unit: Unit, tokens: Tokens, top: str | None) -> None:
        self._tokens = tokens
        names, shared, at = set(unit.modules), [], 0
        self._modules: dict[str, Scope] = {}
        for found in definitions(unit.text):
            span = range(*(bisect_left(tokens.starts, end) for end in (found.start, found.end)))
            scope = scope_of(tokens, found.name, span, names)
            shared.append(scope_of(tokens, "", range(at, span.start), set()))
            if found.kind == "package":
                shared.append(scope)
            else:
                self._modules[found.name] = scope
            at = span.stop
        self._constants = {name for scope in shared for name in scope.constants}
        constants = self._constants.union(*(scope.constants for scope in self._modules.values()))
        self._unknown_constants = {
            word
            for at, word in enumerate(tokens.words)
            if word in constants and tokens[at + 1] == "=" and _has_unknown([tokens[at + 2]])
        }
        self._used = self._beneath(top) if top else set(self._modules)
        self._instantiated = {m for name in self._used for m, _ in self._modules[name].instances}

    def found(self) -> Iterator[_Found]:
        for scope in (scope for name, scope in self._modules.items() if name in self._used):
            yield from self._words(scope)
            steady = self._steady(scope)
            for block in scope.blocks:
                yield from self._timing(block)
                if block.is_clocked(self._tokens):
                    yield from self._races(scope, block)
                elif block.keyword != "initial":
                    yield from self._sensitivity(scope, block, steady)
                    yield from self._latches(scope, block)

    def _beneath(self, top: str) -> set[str]:
        found, waiting = set(), [top]
        while waiting:
            if (name := waiting.pop()) not in found and name in self._modules:
                found.add(name)
                waiting += (module for module, _ in self._modules[name].instances)
        return found

    def _steady(self, scope: Scope) -> set[str]:
        """The constants, and the tables that are filled at the start and never again."""
        filled = {n for b in scope.blocks if b.keyword == "initial" for n in b.flow.written}
        others = [*(b for b in scope.blocks if b.keyword != "initial"), *scope.routines.values()]
        changed = {name for block in others for name in block.flow.written}
        return self._constants | scope.constants | filled - changed

    def _words(self, scope: Scope) -> Iterator[_Found]:
        tokens, at = self._tokens, scope.span.start
        while at < scope.span.stop:
            word, following = tokens[at], tokens[at + 1]
            if word[0] == "$" and is_message(word) and following == "(":
                at = tokens.after(at + 1) - 1
            elif word in _UNREPEATABLE:
                yield "system function", at, f"{word} has a value only in a simulator", True
            elif word in ("force", "release", "deassign") and re.match(r"[\w\\{]", following):
                yield "force", at, f"only a simulator obeys {word}", True
            elif self._looks_for_unknown(at):
                yield "x comparison", at, f"this {word} finds X or Z only in a simulator", True
            elif word in scope.arrays and following == "[" and self._is_signed(scope, at + 1):
                yield "signed index", at, f"synthesis wraps a negative index of {word} round", True
            elif word == "casex" and self._assigns_unknown(scope):
                yield "casex", at, "in a simulator an X in the selector matches any item", False
            elif word == "#" and self._is_delay(at):
                amount = "".join(tokens[n] for n in range(at + 1, tokens.after(at + 1))).strip("()")
                is_brief = bool(re.fullmatch(r"0(\.\d+)?|1(\.0+)?|1ns|\d{1,3}ps", amount))
                is_harmless = is_brief and tokens[at - 1] in ("<=", "assign")
                yield "delay", at, f"synthesis ignores the delay #{amount}", not is_harmless
            at += 1

    def _looks_for_unknown(self, at: int) -> bool:
        tokens = self._tokens
        if tokens[at] in ("===", "!=="):
            words = [tokens[at - 1], *tokens.words[at + 1 : tokens.after(at + 1)]]
            before = at - 2
            while tokens[at - 1] in (")", "}") and before > 0 and tokens.after(before) != at:
                words.append(tokens[before])
                before -= 1
        elif tokens[at] in ("case", "casez"):
            words = [tokens[n] for label in tokens.statement(at).heads[1:] for n in label]
            if tokens[at] == "casez" or tokens[tokens.after(at + 1)] == "inside":
                return tokens[at] == "casez" and _has_unknown(w for w in words if "x" in w.lower())
        else:
            return tokens[at] == "$isunknown"
        return _has_unknown(words) or not self._unknown_constants.isdisjoint(words)

    def _is_signed(self, scope: Scope, bracket: int) -> bool:
        """Whether the index is signed and narrow. Any plain number in it makes it 32 bits."""
        tokens, inside = self._tokens, self._tokens.inside(bracket)
        if tokens[inside.start] == "$signed":
            return tokens.after(inside.start + 1) == inside.stop
        operands = {tokens[at] for at in inside if re.match(r"[\w\\']", tokens[at])}
        return bool(operands) and operands <= scope.signed

    def _assigns_unknown(self, scope: Scope) -> bool:
        tokens = self._tokens
        return any(
            tokens[at - 1] in ("=", "<=") and _has_unknown([tokens[at]]) for at in scope.span
        )

    def _is_delay(self, at: int) -> bool:
        before = self._tokens[at - 1].removeprefix("\\")
        is_header = self._tokens[at - 3] == "::" or self._tokens[at + 2] in ("parameter", ".")
        return not (before in self._modules or before in ("assert", "#") or is_header)

    def _timing(self, block: Block) -> Iterator[_Found]:
        tokens = self._tokens
        for statement in block.body.walk() if block.body else ():
            first = tokens[statement.span.start]
            if first == "fork" or (statement.kind == "timing" and first != "#"):
                yield "timing", statement.span.start, "only a simulator can wait here", True
            elif first == "assign":
                yield "force", statement.span.start, "only a simulator obeys an assign here", True

    def _through_routines(self, scope: Scope, block: Block) -> set[str]:
        """What the functions and tasks that it calls read, other than through their arguments."""
        seen, waiting, read = set(), list(block.flow.calls), set[str]()
        while waiting:
            if (name := waiting.pop()) not in seen and (routine := scope.routines.get(name)):
                seen.add(name)
                read |= routine.flow.read - routine.flow.written
                waiting += routine.flow.calls
        return read

    def _sensitivity(self, scope: Scope, block: Block, steady: set[str]) -> Iterator[_Found]:
        tokens, flow = self._tokens, block.flow
        if block.keyword in ("always_comb", "always_latch"):
            missing = set()
        elif block.events is None or tokens[block.events.start] == "*":
            missing = self._through_routines(scope, block) - flow.read
        else:
            entries = [
                tokens.words[e.start : e.stop] for e in tokens.split(block.events, ",", "or")
            ]
            whole = {
                word for entry in entries if "[" not in entry and "." not in entry for word in entry
            }
            missing = self._through_routines(scope, block) - whole
            covered = range(0)
            for read in sorted(flow.reads, key=lambda access: access.at):
                for entry in entries:
                    if tokens.words[read.at : read.at + len(entry)] == entry:
                        covered = range(read.at, read.at + len(entry))
                if read.at not in covered and read.name not in whole | flow.declared:
                    missing.add(read.name)
        missing -= steady | {write.name for write in flow.writes if write.is_blocking}
        if missing:
            text = (
                f"short sensitivity list: a simulator does not run this again "
                f"when {_listed(missing)} changes"
            )
            yield "sensitivity list", block.at, text, True
        if block.body:
            yield from self._stale_reads(block)

    def _stale_reads(self, block: Block) -> Iterator[_Found]:
        """A block does not wake itself, so what it reads before it assigns is of its last run."""
        first = block.flow.first_writes
        for read in block.flow.reads:
            write = first.get(read.name)
            if write and write.is_whole and write.is_blocking and read.at < write.at:
                text = f"{read.name} is read before this block assigns it"
                yield "stale read", read.at, text, True

    def _latches(self, scope: Scope, block: Block) -> Iterator[_Found]:
        if not block.body:
            return
        others = [other.flow.read for other in scope.blocks if other is not block]
        seen = scope.outputs.union(*others, *(names for _, names in scope.instances))
        if held := (block.flow.written - self._always_assigned(block.body)) & seen:
            text = f"a latch: some way through this block does not assign {_listed(held)}"
            yield "latch", block.at, text, False

    def _always_assigned(self, statement: Statement) -> set[str]:
        """Generous: a doubt counts as assigned, since synthesis has the last word on latches."""
        tokens, children = self._tokens, statement.children
        assigned = [self._always_assigned(child) for child in children]
        if statement.kind == "if":
            return assigned[0] & assigned[1] if len(children) == 2 else set()
        if statement.kind == "case" and children:
            labels = [
                tokens[at] for head in statement.heads[1:] for at in head if tokens[at] != ","
            ]
            sizes = {found and int(found[1]) for found in map(_SIZED.fullmatch, labels)}
            is_short = (
                len(sizes) == 1 and (size := sizes.pop()) and len(labels) >> min(size, 64) == 0
            )
            return set() if is_short else assigned[0].intersection(*assigned)
        if statement.kind == "simple":
            return flow_of(tokens, statement).written
        return set().union(*assigned)

    def _races(self, scope: Scope, block: Block) -> Iterator[_Found]:
        tokens = self._tokens
        clocked = [b for b in scope.blocks if b is not block and b.is_clocked(tokens)]
        logic = [b for b in scope.blocks if b.keyword != "initial" and not b.is_clocked(tokens)]
        sampled = set().union(*(_inherited(other) for other in clocked))
        for module, connected in scope.instances:
            blocks = (b for name in self._beneath(module) for b in self._modules[name].blocks)
            if any(other.is_clocked(tokens) for other in blocks):
                sampled |= connected
        if scope.name in self._instantiated and self._has_other_clocked_blocks(scope):
            sampled |= scope.outputs
        writes = {w.name: w for w in reversed(block.flow.writes) if w.is_blocking}
        feeding = [b.flow for b in logic] if writes else []
        while more := {n for f in feeding if f.written & sampled for n in f.read} - sampled:
            sampled |= more
        for name in sorted(writes.keys() & sampled - block.flow.declared):
            text = (
                f"{name} is assigned with = on a clock edge, and may be read on that edge; use <="
            )
            yield "race", writes[name].at - 1, text, True

    def _has_other_clocked_blocks(self, scope: Scope) -> bool:
        modules = [self._modules[name] for name in self._used]
        copies = sum(module == scope.name for other in modules for module, _ in other.instances)
        blocks = (block for other in modules if other is not scope for block in other.blocks)
        return copies > 1 or any(block.is_clocked(self._tokens) for block in blocks)


def _inherited(block: Block) -> set[str]:
    """What it reads, less its own temporaries, such as a loop's counter."""
    own = {n: w.at for n, w in block.flow.first_writes.items() if w.is_blocking and w.is_whole}
    early = {read.name for read in block.flow.reads if read.at < own.get(read.name, 0)}
    return block.flow.read - (own.keys() - early)


def _has_unknown(words: Iterable[str]) -> bool:
    return any(_UNKNOWN_DIGIT.fullmatch(word) for word in words)


def _listed(names: set[str]) -> str:
    shown = sorted(name.removeprefix("\\") for name in names)
    return " or ".join(shown[:4]) + (f" or {len(shown) - 4} more" if len(shown) > 4 else "")
