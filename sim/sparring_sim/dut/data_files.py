"""The files that $readmemh and $readmemb load, gathered under plain names.

Every call is rewritten so that it can open nothing but what was gathered, whatever name the
design computes.
"""

import re
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path

from sparring_sim.dut.finder import Finder, identity
from sparring_sim.dut.macros import read_arguments
from sparring_sim.dut.outline import ESCAPED_NAME, SIMPLE_NAME, STRING
from sparring_sim.dut.unit import Place, spell
from sparring_sim.support.errors import InputError, located

NOT_FOUND = "data_none.mem"
"""Stands for a name that could not be foreseen. It is as long as the others: none is padded."""

_MOST_NAMES = 200
_CALL = re.compile(rf"{STRING}|{ESCAPED_NAME}|(?P<call>\$readmem[hb]\s*)\(")
_VALUE = rf"{STRING}|{SIMPLE_NAME}|\{{[^{{}};]{{1,500}}\}}"
_ASSIGNED = re.compile(rf"(?<![\w$])({SIMPLE_NAME})\s*=\s*({_VALUE})\s*[,;)]")
_OVERRIDDEN = re.compile(rf"\.\s*({SIMPLE_NAME})\s*\(\s*({_VALUE})\s*\)")
_PASSED = re.compile(rf"(?<![\w$]){SIMPLE_NAME}\s*#\s*\([^;.\"]{{0,500}}({STRING})")


class DataFiles:
    def __init__(
        self, text: str, places: Sequence[Place], finder: Finder, parameters: Sequence[str]
    ) -> None:
        self.data: dict[str, bytes] = {}
        self._text, self._places, self._finder = text, places, finder
        self._parameters = parameters
        self._names: dict[Path, str] = {}
        self._values: dict[str, list[tuple[str, int, bool]]] = {}
        """By name: each expression given to it, where, and whether it overrides a default."""

    def rewritten(self) -> str:
        """The text, with as many lines as before. Fills `data`."""
        text, pieces, at = self._text, [], 0
        if "$readmem" not in text:
            return text
        for call in _CALL.finditer(text):
            if not call["call"]:
                continue
            with located(spell(self._place(call.start()))):
                if call.start() < at:
                    raise InputError("a $readmem cannot be an argument of another")
                (name, *rest), end = read_arguments(text, call.end() - 1)
                if any("$readmem" in argument for argument in (name, *rest)):
                    raise InputError("a $readmem cannot be an argument of another")
            arguments = ", ".join([self._choice(name, call.start()), *rest]).replace("\n", " ")
            pieces += [text[at : call.end()], arguments, "\n" * text.count("\n", call.end(), end)]
            pieces.append(")")
            at = end
        return "".join([*pieces, text[at:]])

    def _choice(self, expression: str, at: int) -> str:
        """An expression that gives the gathered file's name for each value of `expression`."""
        if re.fullmatch(STRING, expression):
            name = expression[1:-1]
            return f'"{self._gather(name, at, at) or self._refuse(name, at)}"'
        if not self._values:
            for pattern in (_ASSIGNED, _OVERRIDDEN):
                for found in pattern.finditer(self._text):
                    given = (found[2], found.start(2), pattern is _OVERRIDDEN)
                    self._values.setdefault(found[1], []).append(given)
        expected = [entry for entry in self._strings(expression, at, set()) if entry[0]]
        possible = [(name, at, False) for name in self._parameters]
        possible += [(s[1][1:-1], s.start(1), False) for s in _PASSED.finditer(self._text)]
        chosen = {}
        for name, written, overrides in [*expected, *possible[:_MOST_NAMES]]:
            if gathered := self._gather(name, written, at):
                chosen[name] = gathered
            elif overrides:
                self._refuse(name, written)
        if expected and not chosen:  # a default need not exist where something overrides it
            self._refuse(*expected[-1][:2])
        tests = [f'({expression}) == "{name}" ? "{new}" : ' for name, new in chosen.items()]
        return f'{"".join(tests)}"{NOT_FOUND}"'

    def _strings(self, expression: str, at: int, seen: set[str]) -> list[tuple[str, int, bool]]:
        """The values that it may have, each with where it is written and if it overrides."""
        if re.fullmatch(STRING, expression):
            return [(expression[1:-1], at, False)]
        if expression.startswith("{"):
            parts = [self._strings(part, at, seen) for part in read_arguments(expression, 0)[0]]
            joined = ("".join(part[0] for part in choice) for choice in product(*parts))
            return [(name[:4096], at, False) for name in islice(joined, _MOST_NAMES)]
        if expression in seen or len(seen) > _MOST_NAMES:
            return []
        if expression not in self._values:
            return [(s[1:-1], at, False) for s in re.findall(STRING, expression)][:_MOST_NAMES]
        seen.add(expression)
        return [
            (name, written, overrides or (is_override and value.startswith('"')))
            for value, given, is_override in self._values[expression][:_MOST_NAMES]
            for name, written, overrides in self._strings(value, given, seen)
        ][:_MOST_NAMES]

    def _gather(self, name: str, written: int, called: int) -> str | None:
        name = name.replace("\\\\", "\\")
        path = self._finder.find(name, self._place(written)[0])
        if not (path := path or self._finder.find(name, self._place(called)[0])):
            return None
        new = self._names.setdefault(identity(path), f"data_{len(self._names):04}.mem")
        self.data[new] = self._finder.read(path).encode()
        return new

    def _refuse(self, name: str, written: int) -> str:
        with located(spell(place := self._place(written))):
            raise self._finder.missing("data file", name, place[0])

    def _place(self, at: int) -> Place:
        return self._places[self._text.count("\n", 0, at)]
