"""The terms of a game (team names, target and starting totals), as a sheet's rows state them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sparring_games.belote.headings import folded
from sparring_games.belote.marks import plain
from sparring_games.belote.notation import read_pair, read_target
from sparring_games.belote.spreadsheet import SheetRow
from sparring_games.belote.teams import Names, checked_names
from sparring_sim.support.errors import InputError, quoted

_SPELLINGS = {
    "teams": "teams equipes",
    "target": "target goal objectif cible",
    "start": "start starting depart",
}
_TERM_BY_WORD = {word: term for term, words in _SPELLINGS.items() for word in words.split()}
_EXAMPLES = {"teams": "# teams,Nous,Eux", "target": "# target,500", "start": "# start,120,80"}
_OPENING = re.compile(r"(#*)\s*([^\W\d_]{4,10})(?![^\W\d_])\s*([:=,;|\t]?)\s*(.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[,;|\t]")
_TIME_OR_DATE = re.compile(r"\d+ ?(?:[:h]\d*|[ap]m)\b|\d+[-/.]\d+[-/.]\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Terms:
    """What is agreed before the first round; None where nothing was said."""

    teams: Names | None = None
    target: int | None = None
    start: tuple[int, int] | None = None

    def given(self) -> dict[str, object]:
        return {it.name: value for it in fields(self) if (value := getattr(self, it.name))}

    def as_rows(self) -> list[list[str]]:
        """As a sheet states them, above its header."""
        teams = self.teams and (self.teams.a, self.teams.b)
        rows = {"teams": teams, "target": self.target and [self.target], "start": self.start}
        return [[f"# {name}", *map(str, values)] for name, values in rows.items() if values]


class Statement(NamedTuple):
    """A row that sets out to state a term. Its values may still be unreadable."""

    row: int
    term: str
    values: list[str]
    is_marked: bool
    """Whether it starts with "#". Without that, it could be a round with a note."""


def statement(row: SheetRow) -> Statement | None:
    """Tells "# target 500" from a comment such as "# target practice" or "# start 20:30"."""
    first, *others = filter(None, row.cells)
    if not (opening := _OPENING.fullmatch(first)):
        return None
    mark, word, separator, rest = opening.groups()
    spellings = [folded(word)]
    if mark:
        spellings = difflib.get_close_matches(folded(word), _TERM_BY_WORD, 1, 0.8) or spellings
    if not (term := _TERM_BY_WORD.get(spellings[0])):
        return None
    values = [*filter(None, map(str.strip, _SEPARATOR.split(rest))), *others]
    if not mark:
        is_stated = term != "teams" and all(re.fullmatch(r"[\d\s.,-]+", plain(it)) for it in values)
        is_stated &= _has_number(values)
    elif term == "teams":
        is_stated = folded(word) in _TERM_BY_WORD and bool(values)
        is_stated &= bool(separator) or not rest or len(values) > 1 or len(rest.split()) == 2
    else:
        is_stated = _has_number(values) or (not rest and bool(values) and term == "target")
    return Statement(row.number, term, values, bool(mark)) if is_stated else None


def read_terms(statements: Iterable[Statement]) -> Terms:
    """Every statement is obeyed or refused, and two of one term must agree."""
    found: dict[str, Any] = {}
    for row, term, values, _ in statements:
        try:
            value = _read_value(term, values)
        except InputError as error:
            cure = f"write it as '{_EXAMPLES[term]}', or reword it if it is a comment"
            raise InputError(f"row {row}: {term}: {error}; {cure}") from None
        if found.setdefault(term, value) != value:
            raise InputError(f"row {row}: {term}: an earlier row says otherwise; keep one of them")
    return Terms(**found)


def _read_value(term: str, values: list[str]) -> object:
    is_in_one_cell = (
        term == "start" and not values[0].isalpha() and not plain(values[0]).isdecimal()
    )
    count = 1 if term == "target" or is_in_one_cell else 2
    # A note may follow, but a further number may be the rest of "1,000".
    if len(values) < count or _has_number(values[count:]):
        raise InputError(f"cannot read {quoted(','.join(values))}")
    if term == "teams":
        return checked_names(*values[:2])
    if term == "target":
        return read_target(plain(values[0]))
    return read_pair(re.sub(r"(?<=\d) +(?=\d)", ",", ",".join(map(plain, values[:count]))))


def _has_number(values: Iterable[str]) -> bool:
    return any(re.search(r"\d", _TIME_OR_DATE.sub("", value)) for value in values)
