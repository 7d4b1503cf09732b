"""slang's syntax tree of preprocessed Verilog: finding nodes in it, and editing its text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pyslang
from pyslang.syntax import SyntaxKind, SyntaxTree

STAGED_NAME = "design.v"
"""The file name under which every tool sees the preprocessed design."""

Node = Any
"""One of pyslang's several hundred classes of syntax node, symbol, statement and expression."""

Edit = tuple[int, int, str]
"""A span of the text, in bytes, and what replaces it."""

SIMPLE_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)

_DIRECTIVE = re.compile(
    r"`(?:define|include|timescale|default_nettype)\b(?:.*\\\n)*.*|`(?:ifn?def|elsif|undef)\s+\w+"
    r"|`(?:else|endif|resetall|(?:end)?celldefine)\b"
)
_DEFINITIONS = {
    SyntaxKind.ModuleDeclaration: "module",
    SyntaxKind.InterfaceDeclaration: "interface",
    SyntaxKind.PackageDeclaration: "package",
    SyntaxKind.ProgramDeclaration: "program",
    SyntaxKind.UdpDeclaration: "primitive",
}


NEVER_FREED: list[object] = []
"""Every syntax tree and compilation, which is about 2 MB for a small processor.

pyslang leaks the wrappers of nodes that refer to each other. If the memory behind one were freed
and then given to a new Python object, nanobind would abort the process.
"""


@dataclass(frozen=True)
class Definition:
    """A module, a package or the like."""

    kind: str
    name: str
    start: int
    end: int
    body_end: int
    """Where its closing keyword starts."""
    has_ports: bool
    instantiates: frozenset[str]
    mentions: frozenset[str]
    """The names in it that may be those of packages and interfaces."""


class Source:
    """A preprocessed text and its tree. slang recovers from errors, so parsing never fails."""

    def __init__(self, text: str) -> None:
        self.data = text.encode()
        self.manager = pyslang.SourceManager()
        self.tree: Node = SyntaxTree.fromFileInMemory(text, self.manager, STAGED_NAME)
        NEVER_FREED.append((self.tree, self.manager))

    def text(self, node: Node) -> str:
        return self.data[slice(*span(node))].decode()

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after these edits, with every line where it was.

        An edit that lies inside a span which another one replaces is dropped.
        """
        pieces, copied = [], 0
        for start, end, new in sorted(edits, key=lambda e: (e[0], e[1] > e[0], -e[1])):
            if start >= copied:
                flat, breaks = new.replace("\n", " "), self.data.count(b"\n", start, end)
                pieces += [self.data[copied:start].decode(), f" {flat} ", "\n" * breaks]
                copied = end
        return "".join([*pieces, self.data[copied:].decode()])

    def complaints(self, diagnostics: Iterable[Node]) -> list[str]:
        """The errors among these diagnostics, each as `design.v:LINE: message`."""
        engine = pyslang.DiagnosticEngine(self.manager)
        return [
            f"{STAGED_NAME}:{self.manager.getLineNumber(each.location)}: "
            f"{engine.formatMessage(each)}"
            for each in diagnostics
            if each.isError()
        ]

    @cached_property
    def definitions(self) -> list[Definition]:
        return [_defined(node) for node in self.tree.root.members if node.kind in _DEFINITIONS]

    @property
    def modules(self) -> dict[str, Definition]:
        return {each.name: each for each in self.definitions if each.kind == "module"}

    @property
    def tops(self) -> list[str]:
        """The modules that no other instantiates. A testbench, with no ports, does not count."""
        real = [each for each in self.modules.values() if each.has_ports] or [
            *self.modules.values()
        ]
        used = {name for each in real for name in each.instantiates - {each.name}}
        return [each.name for each in real if each.name not in used]

    def used_by(self, top: str) -> set[str]:
        """The names of `top` and of everything that is instantiated or bound beneath it."""
        defined = {each.name: each for each in self.definitions}
        bound = (node for node in self.tree.root.members if node.kind == SyntaxKind.BindDirective)
        used, waiting = set(), [top, *(name for node in bound for name in _instantiated(node))]
        while waiting:
            if (name := waiting.pop()) not in used:
                used.add(name)
                waiting += defined[name].instantiates if name in defined else ()
        return used

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(b"\n", self.data))]


@lru_cache(maxsize=16)
def parse(text: str) -> Source:
    return Source(text)


def skim(text: str) -> Source:
    """A first look at one file that is not preprocessed, with its directives blanked out.

    It shows what the file defines, even where the file cannot be read alone or with the others.
    """
    return Source(_DIRECTIVE.sub(" ", text).replace("`", " "))


def find(node: Node, *kinds: Any) -> list[Node]:
    """The nodes of these kinds at or below `node`, in the order of the text."""
    found: list[Node] = []
    node.visit(lookup_table=dict.fromkeys(kinds, found.append))
    return found


def ancestors(node: Node) -> Iterator[Node]:
    while (node := node.parent) is not None:
        yield node


def span(node: Node) -> tuple[int, int]:
    extent = node.range if isinstance(node, pyslang.parsing.Token) else node.sourceRange
    return extent.start.offset, extent.end.offset


def replacing(node: Node, text: str) -> Edit:
    return *span(node), text


def before(node: Node, text: str) -> Edit:
    return span(node)[0], span(node)[0], text


def after(node: Node, text: str) -> Edit:
    return span(node)[1], span(node)[1], text


def escaped(name: str) -> str:
    """The identifier in the spelling that is legal whatever characters it has."""
    return f"\\{name} "


def _defined(node: Node) -> Definition:
    kind = _DEFINITIONS[node.kind]
    header = node if kind == "primitive" else node.header
    ports = header.portList if kind == "primitive" else header.ports
    mentions = [each.package for each in find(node, SyntaxKind.PackageImportItem)]
    others = find(node, SyntaxKind.ScopedName, SyntaxKind.NamedType, SyntaxKind.InterfacePortHeader)
    mentions += [each.getFirstToken() for each in others]
    return Definition(
        kind,
        header.name.valueText,
        *span(node),
        span(node.endprimitive if kind == "primitive" else node.endmodule)[0],
        ports is not None and len(getattr(ports, "ports", [ports])) > 0,
        frozenset(_instantiated(node)),
        frozenset(token.valueText for token in mentions),
    )


def _instantiated(node: Node) -> list[str]:
    kinds = (SyntaxKind.HierarchyInstantiation, SyntaxKind.PrimitiveInstantiation)
    return [each.type.valueText for each in find(node, *kinds)]
