"""Verilog's preprocessor: includes, conditionals, macros, comments and translate_off."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sparring_sim.dut.finder import MOST_BYTES, Finder, identity
from sparring_sim.dut.macros import COMMENT, Macro, read_arguments, read_macro
from sparring_sim.dut.outline import ESCAPED_NAME, SIMPLE_NAME, STRING
from sparring_sim.dut.unit import Place, spell
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE

DEEPEST = 64
"""Includes and macros, one inside another."""
MOST_NESTED_EXPANSIONS = 100_000

TRANSLATE_PRAGMA = re.compile(
    r"(?://|/\*)\s*(?:(?:synthesis|synopsys|pragma|cadence|exemplar|ambit|altera|xilinx|rtl_"
    r"synthesis|synplify|lattice|quartus)\s+)?(?:translate|(?:rtl_)?synthesis)[_ ]+(off|on)\b",
    re.IGNORECASE,
)

_EVENT = re.compile(
    rf"(?P<comment>{COMMENT})|(?P<string>{STRING})|{ESCAPED_NAME}|``"
    rf'|`"(?P<quoted>(?:`\\`"|(?!`")[\s\S])*+)`"|`(?P<directive>{SIMPLE_NAME})'
)
_GAP = rf"(?:\s|{COMMENT})*+"
_NAME_AFTER = re.compile(rf"{_GAP}({SIMPLE_NAME})")
_OPENING = re.compile(rf"{_GAP}\(")
_PASTED = re.compile(r"``([\w$]*)")
_FILE_AFTER = re.compile(rf'{_GAP}(?:"([^"\n]*)"|<([^>\n]*)>|(`"[^\n]*`"|`[\w$]+(?:\([^\n]*\))?))')
_REST_OF_LINE = re.compile(r"(?:(?!//|/\*).)*")
_TIMESCALE = re.compile(r"\s*[^\s/]+(?:[ \t]+[a-z]+)?\s*/\s*[^\s/]+(?:[ \t]+[munpf]?s\b)?")

_CONDITIONALS = {"ifdef", "ifndef", "elsif", "else", "endif"}
_IGNORED = {
    *("celldefine", "endcelldefine", "end_keywords", "nounconnected_drive", "protect"),
    *("endprotect", "delay_mode_distributed", "delay_mode_path", "delay_mode_unit"),
    *("delay_mode_zero", "suppress_faults", "nosuppress_faults", "enable_portfaults"),
    "disable_portfaults",
}
_IGNORED_LINES = {"line", "pragma", "begin_keywords", "default_decay_time"}

Line = tuple[str, Place]


class UndefinedMacro(InputError):
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class _Placed(InputError):
    """Already says where."""


@dataclass
class _Conditional:
    place: Place
    active: bool
    settled: bool
    """No later branch can be taken."""
    has_else: bool = False


@dataclass
class _Text:
    """A file or an expansion, as it is being read."""

    text: str
    path: Path
    line: int
    is_file: bool
    depth: int
    at: int = 0
    conditionals: list[_Conditional] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return self.path, self.line

    def advance(self, to: int) -> None:
        if self.is_file:
            self.line += self.text.count("\n", self.at, to)
        self.at = to

    def take(self, pattern: re.Pattern[str], lacking: str) -> re.Match[str]:
        if not (found := pattern.match(self.text, self.at)):
            raise InputError(lacking)
        self.advance(found.end())
        return found


class Preprocessor:
    """Macros carry over from one file to the next, as they do on a compiler's command line."""

    def __init__(
        self, finder: Finder, defines: Iterable[tuple[str, str]], *, obey_translate_off: bool
    ) -> None:
        self.included: set[Path] = set()
        self._finder = finder
        self._macros = {name: Macro(name, body) for name, body in defines}
        self._obey_translate_off = obey_translate_off
        self._translating = True
        self._changed_nettype = False
        self._pieces: list[Line] = []
        self._characters = self._expansions = 0

    def lines_of(self, path: Path) -> list[Line]:
        """The lines that are not blank, each with the place where its first word was written."""
        self._pieces, self._translating, self._changed_nettype = [], True, False
        self._read(_Text(self._finder.read(path), path, 1, is_file=True, depth=0))
        if self._changed_nettype:  # so that the order of the files does not matter
            self._pieces.append(("\n`default_nettype wire", self._pieces[-1][1]))
        lines: list[Line] = []
        words: list[str] = []
        start: Place | None = None
        for piece, place in [*self._pieces, ("\n", (path, 0))]:
            for number, part in enumerate(piece.split("\n")):
                if number:
                    if start:
                        lines.append(("".join(words).rstrip(), start))
                    words, start = [], None
                words.append(part)
                if start is None and part.strip():
                    start = place
        return lines

    def _read(self, source: _Text) -> None:
        try:
            self._count(source)
            while event := _EVENT.search(source.text, source.at):
                self._copy(source, event.start())
                self._handle(source, event)
            self._copy(source, len(source.text))
        except (_Placed, UndefinedMacro):
            raise
        except InputError as error:
            raise _Placed(f"{spell(source.place)}: {error}") from None
        if source.conditionals:
            raise _Placed(f"{spell(source.conditionals[-1].place)}: this `ifdef has no `endif")

    def _count(self, source: _Text) -> None:
        self._characters += len(source.text)
        self._expansions += source.depth > 1
        if self._characters > 2 * MOST_BYTES or self._expansions > MOST_NESTED_EXPANSIONS:
            raise InputError(
                f"macros and includes expand past the limit of {2 * MOST_BYTES // MEGABYTE} MB "
                f"or {MOST_NESTED_EXPANSIONS:,} nested uses"
            )
        if source.depth > DEEPEST:
            raise InputError(f"includes or macros nest over {DEEPEST} deep; does one use itself?")

    def _is_active(self, source: _Text) -> bool:
        return self._translating and (not source.conditionals or source.conditionals[-1].active)

    def _copy(self, source: _Text, to: int) -> None:
        if to > source.at and self._is_active(source):
            text = source.text[source.at : to]
            parts = text.split("\n") if source.is_file else [text]
            self._pieces += [
                (part + "\n" * (n < len(parts) - 1), (source.path, source.line + n))
                for n, part in enumerate(parts)
            ]
        source.advance(to)

    def _emit(self, source: _Text, text: str) -> None:
        if self._is_active(source):
            self._pieces.append((text, source.place))

    def _handle(self, source: _Text, event: re.Match[str]) -> None:
        if comment := event["comment"]:
            if comment.startswith("/*") and not comment.endswith("*/", 2):
                raise InputError("this comment is never closed")
            self._emit(source, "\n" if "\n" in comment else " ")
            pragma = self._obey_translate_off and TRANSLATE_PRAGMA.match(comment)
            if pragma and (not source.conditionals or source.conditionals[-1].active):
                self._translating = pragma[1].lower() == "on"
        elif event["string"]:
            # In octal, a backtick cannot be taken for a macro by any tool.
            self._emit(source, event[0].replace("\\\n", "").replace("`", "\\140"))
        elif event["quoted"] is not None:
            if self._is_active(source):
                parts = [self._expanded(part, source) for part in event["quoted"].split('`\\`"')]
                self._emit(source, '"' + '\\"'.join(parts).replace("\n", " ") + '"')
        elif event[0].startswith("\\"):
            self._emit(source, event[0])
        source.advance(event.end())
        if (name := event["directive"]) in _CONDITIONALS:
            self._branch(source, name)
        elif name == "define":
            self._define(source)
        elif name and self._is_active(source):
            self._directive(source, name)

    def _branch(self, source: _Text, keyword: str) -> None:
        stack, holds = source.conditionals, True
        if keyword in ("ifdef", "ifndef"):
            skipped = bool(stack) and not stack[-1].active
            stack.append(_Conditional(source.place, active=False, settled=skipped))
        elif not stack:
            raise InputError(f"`{keyword} has no `ifdef before it")
        if keyword == "endif":
            stack.pop()
            return
        if stack[-1].has_else:
            raise InputError(f"`{keyword} comes after `else")
        if keyword != "else":
            name = source.take(_NAME_AFTER, f"`{keyword} needs the name of a macro")[1]
            holds = (name in self._macros) != (keyword == "ifndef")
        stack[-1].has_else = keyword == "else"
        stack[-1].active = holds and not stack[-1].settled
        stack[-1].settled |= holds

    def _define(self, source: _Text) -> None:
        name = source.take(_NAME_AFTER, "`define needs a name")[1]
        macro, end = read_macro(name, source.text, source.at)
        source.advance(end)
        if self._is_active(source):
            self._macros[name] = macro

    def _directive(self, source: _Text, name: str) -> None:
        if name == "include":
            self._include(source)
        elif name == "undef":
            self._macros.pop(source.take(_NAME_AFTER, "`undef needs the name of a macro")[1], None)
        elif name == "undefineall":
            self._macros.clear()
        elif name == "timescale":
            found = _TIMESCALE.match(source.text, source.at)
            scale = source.take(_TIMESCALE if found else _REST_OF_LINE, "")[0]
            self._emit(source, f"\n`timescale {' '.join(self._expanded(scale, source).split())}\n")
        elif name == "default_nettype":
            kind = source.take(_NAME_AFTER, "`default_nettype needs a kind of net, or none")[1]
            self._emit(source, f"\n`default_nettype {kind}\n")
            self._changed_nettype = kind != "wire"
        elif name == "resetall":
            self._emit(source, "\n`default_nettype wire\n")
        elif name == "__FILE__":
            self._emit(source, '"' + re.sub(r"[^\w. -]", "_", source.path.name) + '"')
        elif name == "__LINE__":
            self._emit(source, str(source.line))
        elif name in _IGNORED_LINES and name not in self._macros:
            source.take(_REST_OF_LINE, "")
        elif name not in _IGNORED or name in self._macros:
            self._use(source, name)

    def _include(self, source: _Text) -> None:
        found = source.take(_FILE_AFTER, "`include needs a file's name in quotes")
        name = found[1] or found[2] or self._expanded(found[3] or "", source).strip().strip('"')
        if not (path := self._finder.find(name, source.path)):
            raise self._finder.missing("include", name, source.path)
        self.included.add(identity(path))
        self._expansions += 9 * (source.depth > 0)  # a look at the disk costs about ten macros
        self._emit(source, "\n")
        self._read(_Text(self._finder.read(path), path, 1, is_file=True, depth=source.depth + 1))
        self._emit(source, "\n")

    def _use(self, source: _Text, name: str) -> None:
        joined, at = name, source.at
        while pasted := _PASTED.match(source.text, at):
            joined, at = joined + pasted[1], pasted.end()
            if joined in self._macros:
                name = joined
                source.advance(at)
        if not (macro := self._macros.get(name)):
            raise UndefinedMacro(
                f"{spell(source.place)}: the macro `{joined} is not defined; "
                f"include the file that defines it, or give -D {joined}=VALUE",
                joined,
            )
        line = source.line
        arguments: list[str] = []
        if macro.parameters is not None:
            source.take(_OPENING, f"`{name} needs its arguments in parentheses")
            arguments, end = read_arguments(source.text, source.at - 1)
            source.advance(end)
        text = macro.expansion(arguments)
        self._read(_Text(text, source.path, line, is_file=False, depth=source.depth + 1))

    def _expanded(self, text: str, source: _Text) -> str:
        if "`" not in text:
            return text
        outer, self._pieces = self._pieces, []
        self._read(_Text(text, source.path, source.line, is_file=False, depth=source.depth + 1))
        inner, self._pieces = self._pieces, outer
        return "".join(piece for piece, _ in inner)
