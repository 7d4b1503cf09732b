"""Running slang's preprocessor over a design's files, and printing what it leaves.

slang opens included files by itself and takes them for UTF-8. So whenever it has opened one, the
`Finder` reads that file, within its confines, and slang runs again on the decoded text.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyslang
from pyslang import BufferKind, Diags, DiagSubsystem
from pyslang.parsing import LexerOptions, PreprocessorOptions, Token, TokenKind, TriviaKind
from pyslang.syntax import CommentHandler, SyntaxKind, SyntaxPrinter, SyntaxTree

from sparring_sim.frontend.finder import Finder, identity
from sparring_sim.frontend.syntax import Node, escaped, parse
from sparring_sim.frontend.unit import Line, Origin, Place, spell
from sparring_sim.support.errors import InputError, shown

DEEPEST_INCLUDE = 64

TRANSLATE_PRAGMA = re.compile(
    r"(//|/\*)[ \t]*(?:(?:synthesis|synopsys|pragma|cadence|exemplar|ambit|altera|xilinx|rtl_"
    r"synthesis|synplify|lattice|quartus)[ \t]+)?(?:translate|(?:rtl_)?synthesis)[_ ]+(off|on)\b",
    re.IGNORECASE,
)

_KEYWORDS = {n.removesuffix("Keyword").lower() for n in TokenKind.__members__ if "Keyword" in n}
_VENDOR_DIRECTIVES = {"suppress_faults", "nosuppress_faults"}
_VENDOR_DIRECTIVES |= {"enable_portfaults", "disable_portfaults"}
_KEPT_DIRECTIVES = {
    SyntaxKind.TimeScaleDirective,
    SyntaxKind.DefaultNetTypeDirective,
    SyntaxKind.UnconnectedDriveDirective,
    SyntaxKind.NoUnconnectedDriveDirective,
}
_LONGEST_QUOTE = 200
_IMPLICIT_WIRES = "`default_nettype wire"
_DIRECTIVE_OR_COMMENT = re.compile(r'[`"]|//|/\*')


class UndefinedMacro(InputError):
    def __init__(self, message: str, name: str = "", file: Path = Path()) -> None:
        super().__init__(message)
        self.name, self.file = name, file


@dataclass
class Preprocessed:
    lines: dict[Path, list[Line]] = field(default_factory=dict)
    """For each listed file, its lines and those of what it includes. None is blank."""
    includers: dict[Path, Path] = field(default_factory=dict)
    """For the identity of each included file, the first listed file that leads to it."""
    unexpanded: str = ""
    """The whole design with its includes pasted in and its macros left, if it uses any."""
    tokens: list[tuple[str, Place]] = field(default_factory=list)
    origins: dict[Place, list[Origin]] = field(default_factory=dict)


class Preprocessor:
    """Macros carry over from one file to the next, as they do on a compiler's command line."""

    def __init__(
        self, finder: Finder, defines: Sequence[tuple[str, str]], *, obey_translate_off: bool
    ) -> None:
        self._finder, self._defines = finder, defines
        self._obey_translate_off = obey_translate_off
        self._names: dict[Path, Path] = {}
        """For each path under which slang knows a file, the user's name for that file."""

    def read(self, files: Sequence[Path]) -> Preprocessed:
        self._names |= {identity(file): file for file in files}
        tree = self._settled(files, set())
        # A Verilog-2005 file may use `logic`, `byte` or `final` as a name.
        errors = self._errors(tree)
        older = {self._listed(tree, error.location) for error in errors}
        if older := {file for file in older if file.suffix.lower() != ".sv"}:
            again = self._settled(files, older)
            tree = again if len(self._errors(again)) < len(errors) else tree
        for error in self._errors(tree):
            self._refuse_if_unreadable(tree, error)
        return self._printed(tree, files)

    def _settled(self, files: Sequence[Path], older: set[Path]) -> SyntaxTree:
        while self._learn_includes(tree := self._parse(files, older)):
            pass
        return tree

    def _parse(self, files: Sequence[Path], older: set[Path]) -> SyntaxTree:
        manager = pyslang.SourceManager()
        buffers = {p: manager.assignText(str(p), self._text(n)) for p, n in self._names.items()}
        order = [manager.assignText("".join(f"`define {n} {v}\n" for n, v in self._defines))]
        for file in files:
            order.append(buffers[identity(file)])
            if file in older:
                order.insert(-1, manager.assignText('`begin_keywords "1364-2005"\n'))
                order.append(manager.assignText("`end_keywords\n"))
        options, lexing = PreprocessorOptions(), LexerOptions()
        options.maxIncludeDepth, options.ignoreDirectives = DEEPEST_INCLUDE, _VENDOR_DIRECTIVES
        folders = filter(self._finder.allows, self._finder.folders)
        options.additionalIncludePaths = [identity(folder) for folder in folders]
        if self._obey_translate_off:
            handler = CommentHandler(CommentHandler.Kind.TranslateOff, "translate_on")
            lexing.commentHandlers = {"synthesis": {"translate_off": handler}}
        return SyntaxTree.fromBuffers(order, manager, pyslang.Bag([options, lexing]))

    def _text(self, path: Path) -> str:
        text = self._finder.read(path) + "\n"
        if not self._obey_translate_off:
            return text
        text = TRANSLATE_PRAGMA.sub(lambda m: f"{m[1]} synthesis translate_{m[2].lower()} ", text)
        return f"{text}// synthesis translate_on\n"

    def _learn_includes(self, tree: SyntaxTree) -> bool:
        """Take in the included files that are new. Returns whether there were any."""
        known, manager = len(self._names), tree.sourceManager
        for include in tree.getIncludeDirectives():
            place = self._place(tree, include.syntax.sourceRange.start)
            found = self._finder.find(include.path, place[0])
            if include.buffer:
                opened = manager.getFullPath(include.buffer.id)
                if not self._finder.allows(opened):
                    raise self._missing(include.path, place)
                name = found if found and identity(found) == opened else shown(opened)
                self._names.setdefault(opened, name)
            elif found and "\\" in include.path:  # slang does not take a backslash for a separator.
                self._names.setdefault(identity(identity(place[0]).parent / include.path), found)
        return len(self._names) > known

    def _missing(self, name: str, place: Place) -> InputError:
        return InputError(f"{spell(place)}: {self._finder.missing('include', name, place[0])}")

    def _errors(self, tree: SyntaxTree) -> list[Node]:
        return [each for each in tree.diagnostics if each.isError()]

    def _refuse_if_unreadable(self, tree: SyntaxTree, error: Node) -> None:
        """Errors of the parser are left for later, since a simulator may accept the text."""
        place = self._place(tree, error.location)
        if error.code == Diags.CouldNotOpenIncludeFile:
            raise self._missing(error.args[0], place)
        if error.code == Diags.UnknownDirective:
            name = error.args[0].removeprefix("`")
            raise UndefinedMacro(
                f"{spell(place)}: the macro `{name} is not defined; "
                f"include the file that defines it, or give -D {name}=VALUE",
                name,
                self._listed(tree, error.location),
            )
        if error.code.getSubsystem() in (DiagSubsystem.Lexer, DiagSubsystem.Preprocessor):
            message = pyslang.DiagnosticEngine(tree.sourceManager).formatMessage(error)
            text = tree.sourceManager.getSourceText(error.location.buffer).rstrip("\0").encode()
            at = error.location.offset
            written = text[text.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].decode().strip()
            if not (character := text[at : at + 4].decode(errors="ignore")[:1]).isascii():
                name = unicodedata.name(character, "unnamed").lower()
                message = f"{character} (U+{ord(character):04X}, {name}) is not ASCII; retype it"
            raise InputError(f"{spell(place)}: {message}\n    {written[:_LONGEST_QUOTE]}".rstrip())

    def _place(self, tree: SyntaxTree, location: Node) -> Place:
        manager = tree.sourceManager
        location = manager.getFullyExpandedLoc(location)
        name = self._names.get(manager.getFullPath(location.buffer), Path("-D"))
        return name, manager.getLineNumber(location)

    def _listed(self, tree: SyntaxTree, location: Node) -> Path:
        """The listed file that holds this location, or that includes the file which does."""
        manager = tree.sourceManager
        while manager.isIncludedFileLoc(location := manager.getFullyExpandedLoc(location)):
            location = manager.getIncludedFrom(location.buffer)
        return self._place(tree, location)[0]

    def _origin(self, manager: Node, token: Token, word: str) -> Origin:
        extent, spelling = token.range, None
        if manager.isMacroLoc(extent.start):
            written = manager.getFullyOriginalLoc(extent.start)
            file = self._names.get(manager.getFullPath(written.buffer), Path("-D"))
            spelling = file, written.offset
        while manager.isMacroLoc(extent.start):
            extent = manager.getExpansionRange(extent.start)
        return Origin(word.strip(), extent.start.offset, extent.end.offset, spelling)

    def _printed(self, tree: SyntaxTree, files: Sequence[Path]) -> Preprocessed:
        result, manager = Preprocessed({file: [] for file in files}), tree.sourceManager
        for include in tree.getIncludeDirectives():
            # slang does not open a file again whose guard macro is defined.
            start = include.syntax.sourceRange.start
            if included := self._finder.find(include.path, self._place(tree, start)[0]):
                result.includers.setdefault(identity(included), self._listed(tree, start))
        lines: list[Line] = []
        homes: dict[int, tuple[Path, Path]] = {}
        last: tuple[int, int] | None = None
        # Yosys and Vivado pass over a comma that ends a list of ports or parameters.
        commas = [
            e.location for e in tree.diagnostics if e.code == Diags.MisplacedTrailingSeparator
        ]
        for token, directive in _tokens(tree.root):
            location = token.location
            used = manager.getFullyExpandedLoc(location)
            if (buffer := used.buffer.id) not in homes:
                homes[buffer] = self._listed(tree, used), self._place(tree, used)[0]
            listed, file = homes[buffer]
            place, own = (file, manager.getLineNumber(used)), result.lines[listed]
            if directive:
                own.append((directive, place))
                last = None
                continue
            word = _spelled(token, place)
            result.tokens.append((token.rawText, place))
            if location in commas:
                continue
            result.origins.setdefault(place, []).append(self._origin(manager, token, word))
            if last and own is lines and own[-1][1] == place:
                gap = "" if last == (location.buffer.id, location.offset) else " "
                own[-1] = (f"{own[-1][0]}{gap}{word}", place)
            else:
                own.append((word, place))
            lines, last = own, (location.buffer.id, token.range.end.offset)
        for lines in result.lines.values():  # The order of the files must not matter.
            if any(line.startswith("`default_nettype") for line, _ in lines):
                lines.append((_IMPLICIT_WIRES, lines[-1][1]))
        if BufferKind.Macro in map(manager.getBufferKind, manager.getAllBuffers()):
            printer = SyntaxPrinter(manager).setIncludeDirectives(True).setIncludeSkipped(True)
            result.unexpanded = printer.setExpandIncludes(True).print(tree).str()
        return result


def words_of(text: str) -> list[str]:
    """The tokens of a text that has no macro or include left in it."""
    return [token.rawText for token, directive in _tokens(parse(text).tree.root) if not directive]


def _tokens(root: Node) -> list[tuple[Token, str]]:
    """Every token, those that the parser skipped included. A directive to keep comes as text."""
    found: list[tuple[Token, str]] = []

    def visit(node: Node) -> None:
        if not isinstance(node, Token):
            return
        for trivia in node.trivia:
            if trivia.kind == TriviaKind.SkippedTokens:
                for skipped in trivia.getSkippedTokens():
                    visit(skipped)
            elif trivia.kind == TriviaKind.SkippedSyntax:
                trivia.syntax().visit(visit)
            elif trivia.kind == TriviaKind.Directive and (text := _kept(trivia.syntax())):
                found.append((trivia.syntax().getFirstToken(), text))
        if node.rawText and not node.isMissing:
            found.append((node, ""))

    root.visit(visit)
    return found


def _kept(directive: Node) -> str:
    if directive.kind == SyntaxKind.ResetAllDirective:
        return _IMPLICIT_WIRES
    if directive.kind not in _KEPT_DIRECTIVES:
        return ""
    return " ".join(token.rawText for token in directive if token)


def _spelled(token: Token, place: Place) -> str:
    """The token, written so that no tool can find a directive or a comment in it."""
    word: str = token.rawText
    if token.kind == TokenKind.StringLiteral:
        return word.replace("\\\n", "").replace("\n", "\\n").replace("`", "\\140")
    if stray := _DIRECTIVE_OR_COMMENT.search(word):
        raise InputError(f"{spell(place)}: a stray {stray[0]} is here")
    if token.kind == TokenKind.Identifier and (
        word[0] == "\\" or (word.islower() and word.replace("_", "") in _KEYWORDS)
    ):
        return escaped(token.valueText)
    return word
