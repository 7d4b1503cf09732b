"""Tokens and procedural statements of preprocessed Verilog. It never fails: compilers complain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sparring_sim.dut.outline import NAME, STRING

CASES = ("case", "casex", "casez")
QUALIFIERS = ("unique", "unique0", "priority")
ASSERTIONS = ("assert", "assume", "cover", "restrict")

_TOKEN = re.compile(
    rf"{STRING}|`.*|\$?{NAME}|(?:\d[\d_]*\s*)?'[sS]?[bodhBODH]\s*[\w?]+|'[01xzXZ]\b|\d[\w.]*"
    r"|[=!]=[=?]?|(?:<<<?|>>>?|[-+*/%&|^<>])=|::|[-+]:|\+\+|--|\S"
)
_ENDS = {"", "end", "endcase", "endmodule", "endfunction", "endtask", "join", "join_any"}
_ENDS |= {"join_none", "endgenerate"}
_CLOSERS = _ENDS | {")", "]", "}"}

Kind = Literal["block", "if", "case", "loop", "timing", "assertion", "simple"]


@dataclass(frozen=True)
class Statement:
    kind: Kind
    span: range
    """Of tokens, as the heads are."""
    heads: tuple[range, ...] = ()
    """A condition or an event list; of a case, its selector and then the label of each item."""
    children: tuple["Statement", ...] = ()

    def walk(self) -> Iterator["Statement"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        found = list(_TOKEN.finditer(text))
        self.words = [token[0] for token in found]
        self.starts = [token.start() for token in found] + [len(text)]
        self._closes: dict[int, int] = {}
        opened = []
        for at, word in enumerate(self.words):
            if word in ("(", "[", "{"):
                opened.append(at)
            elif word in (")", "]", "}") and opened:
                self._closes[opened.pop()] = at

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def line(self, at: int) -> int:
        return self.text.count("\n", 0, self.offset(at)) + 1

    def offset(self, at: int) -> int:
        return self.starts[min(at, len(self.words))]

    def after(self, at: int) -> int:
        """The next token, past the whole bracket if one opens here."""
        return self._closes.get(at, at) + 1

    def find(self, at: int, *wanted: str, stop: int | None = None) -> int:
        """The first of these outside brackets, or else the end of what `at` lies in, or `stop`."""
        stop = len(self.words) if stop is None else stop
        while at < stop and self[at] not in wanted and self[at] not in _CLOSERS:
            at = self.after(at)
        return at

    def split(self, span: range, *separators: str) -> list[range]:
        parts, at = [], span.start
        while at < span.stop:
            parts.append(range(at, min(self.find(at, *separators, stop=span.stop), span.stop)))
            at = parts[-1].stop + 1
        return parts

    def inside(self, at: int) -> range:
        return range(at + 1, self.after(at) - 1)

    def statement(self, at: int) -> Statement:
        start = at
        if self[at + 1] == ":" and self[at] not in ("begin", "fork"):  # a label
            at += 2
        at += self[at] in QUALIFIERS and self[at + 1] in ("if", *CASES)
        word, head, body = self[at], self.inside(at + 1), self.after(at + 1)
        if word in ("begin", "fork"):
            return self._block(start, at + (3 if self[at + 1] == ":" else 1))
        if word in CASES:
            return self._case(start, head, body)
        if word == "if":
            children = [self.statement(body)]
            if self[children[0].span.stop] == "else":
                children.append(self.statement(children[0].span.stop + 1))
            return Statement("if", range(start, children[-1].span.stop), (head,), tuple(children))
        if word in ASSERTIONS and self[at + 1] in ("(", "#", "final", "property"):
            return self._assertion(start, self.find(at, "("))
        if word in ("forever", "do"):
            child = self.statement(at + 1)
            end = child.span.stop if word == "forever" else self.find(child.span.stop, ";") + 1
            return Statement("loop", range(start, end), (range(child.span.stop, end),), (child,))
        if word in ("for", "foreach", "while", "repeat", "@", "#", "wait"):
            child = self.statement(body)
            kind: Kind = "timing" if word in ("@", "#", "wait") else "loop"
            head = head if self[at + 1] == "(" else range(at + 1, body)
            return Statement(kind, range(start, child.span.stop), (head,), (child,))
        end = self.find(at, ";")
        return Statement("simple", range(start, max(end + (self[end] == ";"), start + 1)))

    def _block(self, start: int, at: int) -> Statement:
        children = []
        while self[at] not in _ENDS:
            children.append(self.statement(at))
            at = children[-1].span.stop
        end = at + (3 if self[at + 1] == ":" else 1)
        return Statement("block", range(start, end), (), tuple(children))

    def _case(self, start: int, selector: range, at: int) -> Statement:
        heads, children = [selector], []
        at += self[at] == "inside"
        while self[at] not in _ENDS:
            end = at + 1 if self[at] == "default" else self.find(at, ":")
            heads.append(range(at, end))
            children.append(self.statement(end + (self[end] == ":")))
            at = children[-1].span.stop
        return Statement("case", range(start, at + 1), tuple(heads), tuple(children))

    def _assertion(self, start: int, opening: int) -> Statement:
        """Its children are what it does on a pass, which may be empty, and then on a failure."""
        at = self.after(opening)
        passed = Statement("simple", range(at, at)) if self[at] == "else" else self.statement(at)
        children = [passed]
        if self[at] != ";" and self[passed.span.stop] == "else":
            children.append(self.statement(passed.span.stop + 1))
        span = range(start, children[-1].span.stop)
        return Statement("assertion", span, (self.inside(opening),), tuple(children))
