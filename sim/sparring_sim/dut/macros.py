"""Text macros: reading a `define, and putting arguments into its body."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sparring_sim.dut.finder import MOST_BYTES
from sparring_sim.dut.outline import ESCAPED_NAME, SIMPLE_NAME, STRING
from sparring_sim.support.errors import InputError

COMMENT = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"

_QUOTED = r'`"(?:`\\`"|(?!`").)*+`"'
_BODY_PIECE = re.compile(
    rf"(?P<joined>(?://.*)?\\[ \t]*\n)|(?P<comment>{COMMENT})|{_QUOTED}|{STRING}|[^\n/\\\"`]+|."
)
_ARGUMENT_PIECE = re.compile(rf"(?P<comment>{COMMENT})|{STRING}|{ESCAPED_NAME}|\w+|\s+|.")
_SUBSTITUTED = re.compile(
    rf"""``|`\\`"|`"|{STRING}|'[sS]?[bodhBODH]|[$\d][\w$]*|(?P<tick>`)?(?P<name>{SIMPLE_NAME})"""
)
_PASTE = re.compile(rf"``|(`{SIMPLE_NAME}(?:``[\w$]*)*)")


@dataclass(frozen=True)
class Macro:
    name: str
    body: str
    parameters: tuple[tuple[str, str | None], ...] | None = None
    """Each with its default; None if the macro takes no parentheses."""

    def expansion(self, arguments: Sequence[str]) -> str:
        """The body with the arguments in it. It may still use other macros."""
        body = self.body
        if values := self._values(arguments):
            size = len(body)

            def substituted(found: re.Match[str]) -> str:
                nonlocal size
                if found["name"] not in values:
                    return found[0]
                if (size := size + len(values[found["name"]])) > MOST_BYTES:
                    raise InputError(f"`{self.name} expands to too much text")
                return (found["tick"] or "") + values[found["name"]]

            body = _SUBSTITUTED.sub(substituted, body)
        # After a macro's name, `` may end that name or lengthen it: its reader decides.
        return _PASTE.sub(r"\1", body) if "``" in body else body

    def _values(self, arguments: Sequence[str]) -> dict[str, str]:
        parameters = self.parameters or ()
        if len(arguments) > len(parameters) and list(arguments) != [""]:
            raise InputError(
                f"`{self.name} takes {len(parameters)} arguments, not {len(arguments)}"
            )
        values = {}
        for number, (name, default) in enumerate(parameters):
            if number >= len(arguments) and default is None:
                raise InputError(f"`{self.name} needs its argument {name}")
            values[name] = (arguments[number] if number < len(arguments) else "") or default or ""
        return values


def read_macro(name: str, text: str, at: int) -> tuple[Macro, int]:
    """The macro whose name ends at `at`, and where its definition ends."""
    pieces = []
    while piece := _BODY_PIECE.match(text, at):
        pieces.append("\n" if piece["joined"] else " " if piece["comment"] else piece[0])
        at = piece.end()
    body = "".join(pieces)
    if not body.startswith("("):
        return Macro(name, body.strip()), at
    written, end = read_arguments(body, 0)
    split = [parameter.partition("=") for parameter in written if parameter]
    parameters = tuple((n.strip(), default.strip() if sign else None) for n, sign, default in split)
    return Macro(name, body[end:].strip(), parameters), at


def read_arguments(text: str, at: int) -> tuple[list[str], int]:
    """The comma-separated texts in the bracket that opens at `at`, and where it closes."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for found in _ARGUMENT_PIECE.finditer(text, at + 1):
        piece = " " if found["comment"] else found[0]
        if piece in (")", "]", "}") and depth == 0:
            return [_trimmed(pieces) for pieces in arguments], found.end()
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == "," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(piece + " " if piece.startswith("\\") else piece)
    raise InputError(f"this '{text[at]}' is never closed")


def _trimmed(pieces: list[str]) -> str:
    while pieces and pieces[-1].isspace():
        pieces.pop()
    return "".join(pieces).lstrip()
