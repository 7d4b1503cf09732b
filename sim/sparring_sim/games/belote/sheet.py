"""A score sheet: its columns, its cells, and the game that it records."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sparring_golden.belote import TRICK_POINTS, Entry, Round, Scorer, Standing, Team
from sparring_sim.errors import InputError, located, quoted
from sparring_sim.files import MEGABYTE, read_text
from sparring_sim.games.belote.notation import as_bad_input, read_points
from sparring_sim.games.belote.spreadsheet import Row, find_table

T = TypeVar("T")

LIMIT_BYTES = 10 * MEGABYTE
MOST_ROUNDS = 10_000

_REQUIRED = ("taker", "a", "b")
_HEADINGS = {
    "taker": r"taker|preneur",
    "a": r"a",
    "b": r"b",
    "belote": r"belott?e(/?rebelote)?",
    "capot": r"capot",
    "declarations_a": r"(d[eé]cl|d[eé]claration|annonce)s?a",
    "declarations_b": r"(d[eé]cl|d[eé]claration|annonce)s?b",
}
_EMPTY = ("", "-", "\N{EN DASH}", "\N{EM DASH}")
_NOBODY = (*_EMPTY, "0", "no", "non", "none")
_SUM_LABEL = re.compile(r"((grand|sub|sous)\W?)?(totals?|totaux|sum|somme)\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class ScoredSheet:
    start: Standing
    entries: dict[int, Entry]
    """By the number of their row."""
    end: Standing
    warnings: list[str]


def score_sheet(path: Path, scorer: Scorer) -> ScoredSheet:
    text = read_text(path, LIMIT_BYTES)
    start, entries = scorer.standing, dict[int, Entry]()
    with located(path):
        header, rows = find_table(text, _header_likeness)
        columns = _columns(header)
        for row in rows:
            cells = {name: row.cells[at] for name, at in columns.items() if at < len(row.cells)}
            if _holds_no_round(row, cells):
                continue
            with located(f"row {row.number}"), as_bad_input():
                if len(entries) == MOST_ROUNDS:
                    raise InputError(f"past the limit of {MOST_ROUNDS} rounds")
                entries[row.number] = scorer.record(_read_round(cells))
        if not entries:
            raise InputError(f"no rounds below the header in row {header.number}")
    warnings = [f"{path}: {warning}" for warning in _near_misses(header, columns)]
    return ScoredSheet(start, entries, scorer.standing, warnings)


def _squeezed(heading: str) -> str:
    return re.sub(r"[\s_.:()*-]", "", heading.casefold())


def _column_named(heading: str) -> str | None:
    squeezed = _squeezed(heading)
    return next((name for name, form in _HEADINGS.items() if re.fullmatch(form, squeezed)), None)


def _header_likeness(row: Row) -> int:
    return len({_column_named(cell) for cell in set(row.cells)}.intersection(_REQUIRED))


def _columns(header: Row) -> dict[str, int]:
    """Where each known column is."""
    if _header_likeness(header) < len(_REQUIRED):
        names = set(map(_column_named, header.cells))
        missing = " or ".join(f"'{name}'" for name in _REQUIRED if name not in names)
        fault = f"row {header.number} has no column {missing}" if "taker" in names else "no header"
        raise InputError(f"{fault}; a sheet needs a row that names the columns taker, a and b")
    columns: dict[str, int] = {}
    for name in _HEADINGS:
        found = [at for at, cell in enumerate(header.cells) if _column_named(cell) == name]
        # Beside "taker", a column "preneur" is an extra one.
        found = [at for at in found if _squeezed(header.cells[at]) == _squeezed(name)] or found
        if len(found) > 1:
            raise InputError(f"row {header.number}: two columns are '{name}'; rename one of them")
        if found:
            columns[name] = found[0]
    return columns


def _near_misses(header: Row, columns: dict[str, int]) -> list[str]:
    """A misspelt heading would lose a column's points in silence."""
    absent = [name for name in _HEADINGS if name not in columns]
    ignored = [cell for cell in header.cells if not _column_named(cell)]
    return [
        f"column {quoted(heading)} is ignored; did you mean '{nearest[0]}'?"
        for heading in ignored
        if (nearest := difflib.get_close_matches(_squeezed(heading)[:100], absent, 1, 0.75))
    ]


def _holds_no_round(row: Row, cells: dict[str, str]) -> bool:
    """True of an empty row, a comment, a repeated header and a row of sums."""
    if cells.get("taker", "").upper() in tuple(Team):
        return False
    if all(cell in _EMPTY for cell in cells.values()):
        return True
    first = next(cell for cell in row.cells if cell)
    is_comment = first.split()[0] == "#"
    repeats_header = all(_column_named(cell) == name for name, cell in cells.items())
    return is_comment or bool(_SUM_LABEL.fullmatch(first)) or repeats_header


def _number(cell: str) -> int | None:
    # "81,00" is a formatted 81, but "1,000" may be a thousand.
    return None if cell in _EMPTY else read_points(re.sub(r"[.,]00?$", "", cell))


def _team(cell: str) -> Team | None:
    if cell.casefold() in _NOBODY:
        return None
    if cell.upper() not in tuple(Team):
        raise InputError(f"{quoted(cell)} is not a team; write A or B")
    return Team(cell.upper())


def _read_round(cells: dict[str, str]) -> Round:
    def read(name: str, reader: Callable[[str], T]) -> T:
        with located(f"column {name}"):
            return reader(cells.get(name, ""))

    if (taker := read("taker", _team)) is None:
        raise InputError("the taker is missing; write A or B")
    return Round(
        taker,
        _trick_points(read("a", _number), read("b", _number)),
        read("belote", _team),
        read("capot", _team),
        (read("declarations_a", _number) or 0, read("declarations_b", _number) or 0),
    )


def _trick_points(a: int | None, b: int | None) -> tuple[int, int]:
    given = a if a is not None else b
    if given is None:
        raise InputError("both a and b are empty; give the trick points of one team at least")
    if (most := max(given, b or 0)) > TRICK_POINTS:
        raise InputError(
            f"{most} is more than the {TRICK_POINTS} points of all the tricks; "
            "belote, capot and declarations have their own columns"
        )
    rest = TRICK_POINTS - given
    return rest if a is None else a, rest if b is None else b
