"""A score sheet, and the game that it records."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path

from sparring_golden.belote import DEFAULT_TARGET, Entry, Scorer, Standing, Team
from sparring_sim.games.belote import left_out
from sparring_sim.games.belote.cells import read_round
from sparring_sim.games.belote.header import Column, Header, find_header
from sparring_sim.games.belote.headings import Topic, folded, words_of
from sparring_sim.games.belote.marks import is_blank
from sparring_sim.games.belote.notation import as_bad_input, read_pair, read_target
from sparring_sim.games.belote.spreadsheet import (
    LIMIT_BYTES,
    Grid,
    Row,
    csv_grids,
    is_workbook,
    workbook_grids,
)
from sparring_sim.games.belote.teams import Names, checked_names
from sparring_sim.support.errors import InputError, located, quoted
from sparring_sim.support.files import read_text

MOST_ROUNDS = 10_000
UNDONE = "# undone"
"""Starts a row that is kept and not counted."""

_MOST_ROWS = 100_000
_HEADER_WITHIN_ROWS = 1000
_SUM_LABEL = re.compile(r"((grand|sub|sous)\W?)?(totals?|totaux|sum|somme)\b.*", re.IGNORECASE)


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


@dataclass(frozen=True)
class ScoredSheet:
    start: Standing
    entries: dict[int, Entry]
    """By the number of their row."""
    end: Standing
    warnings: list[str]
    stated: Terms
    header: Header
    grid: Grid

    @property
    def names(self) -> Names:
        return self.header.names


def score_sheet(
    path: Path, target: int | None = None, start: tuple[int, int] | None = None
) -> ScoredSheet:
    """`target` and `start` overrule those that the sheet states."""
    if is_workbook(path):
        with located(path):
            grids, warnings = workbook_grids(path)
    else:
        grids, warnings = csv_grids(read_text(path, LIMIT_BYTES)), []
    with located(path):
        sheet = score_grids(grids, target, start)
        if not sheet.entries and not sheet.stated.given():
            raise InputError(f"no rounds below the header in row {sheet.header.number}")
    return replace(sheet, warnings=[f"{path}: {it}" for it in (*warnings, *sheet.warnings)])


def score_grids(
    grids: Sequence[Grid], target: int | None = None, start: tuple[int, int] | None = None
) -> ScoredSheet:
    """The game in the first of `grids` to have a whole header."""
    found = [(header, grid) for grid in grids if (header := _header_of(grid))]
    # Tabs go by their order, separators by which finds a header sooner.
    found.sort(key=lambda it: (len(it[0].missing), 0 if it[1].tab else it[0].number))
    needs = "a sheet needs a row that names the columns taker, a and b"
    if not found:
        raise InputError(f"no header; {needs}")
    (header, grid), *others = found
    with located(f"tab {quoted(grid.tab)}") if grid.tab and len(grids) > 1 else nullcontext():
        if header.missing:
            missing = " or ".join(f"'{name}'" for name in header.missing)
            raise InputError(f"row {header.number} has no column {missing}; {needs}")
        if header.doubled:
            name = header.doubled[0].name
            raise InputError(f"row {header.number}: two columns are '{name}'; rename one of them")
        sheet = _score(grid, header, target, start)
    sheet.warnings.extend(
        f"tab {quoted(other.tab)} is ignored; only {quoted(grid.tab)} is scored"
        for _, other in others
        if other.tab
    )
    return sheet


def _header_of(grid: Grid) -> Header | None:
    rows: list[Row] = []
    names = None
    # Quotes need only make sense under the right separator, whose rows are read again.
    with suppress(InputError):
        rows.extend(islice(grid.rows(), _HEADER_WITHIN_ROWS))
    with suppress(InputError):
        names = _read_terms(row for row in rows if _term(row) == "teams").teams
    return find_header(rows, names)


def _score(
    grid: Grid, header: Header, target: int | None, start: tuple[int, int] | None
) -> ScoredSheet:
    rows = grid.rows()
    above = []
    for row in rows:
        if row.number == header.number:
            break
        if row not in header.rows:
            above.append(row)
    stated = _read_terms(above)
    scorer = Scorer(target or stated.target or DEFAULT_TARGET, start or stated.start or (0, 0))
    before, entries, below = scorer.standing, dict[int, Entry](), []
    for count, row in enumerate(rows):
        if count == _MOST_ROWS:
            raise InputError(f"row {row.number}: past the limit of {_MOST_ROWS} rows")
        if _is_remark(row, header):
            continue
        below.append(row)
        with located(f"row {row.number}"), as_bad_input():
            cells = [row.cell(at) for at in header.columns.values()]
            if all(not cell or (is_blank(cell) and not header.names.find(cell)) for cell in cells):
                continue
            if len(entries) == MOST_ROUNDS:
                raise InputError(f"past the limit of {MOST_ROUNDS} rounds")
            played = read_round(row, header)
            left_out.refuse_unheaded(row, header)
            entries[row.number] = scorer.record(played)
    warnings = [
        *left_out.above_header([row for row in above if not _term(row)], header),
        *left_out.left_out_columns(below, header),
    ]
    return ScoredSheet(before, entries, scorer.standing, warnings, stated, header, grid)


def _term(row: Row) -> str | None:
    found = row.cell(0).startswith("#") and re.fullmatch(
        r"# ?(teams|target|start)", folded(row.cell(0))
    )
    return found[1] if found else None


def _read_terms(rows: Iterable[Row]) -> Terms:
    terms = Terms()
    for row in rows:
        if (term := _term(row)) and row.cell(1):
            with located(f"row {row.number}: {term}"):
                if term == "teams":
                    terms = replace(terms, teams=checked_names(row.cell(1), row.cell(2)))
                elif term == "target":
                    terms = replace(terms, target=read_target(row.cell(1)))
                else:
                    terms = replace(terms, start=read_pair("-".join(filter(None, row.cells[1:3]))))
    return terms


def _is_remark(row: Row, header: Header) -> bool:
    """True of a comment, a repeated header and a row of sums."""
    first = next(cell for cell in row.cells if cell)
    if first == UNDONE:
        return True
    takers = [row.cell(header.columns.get(Column(Topic.TAKER, it), -1)) for it in (None, *Team)]
    if takers[0] and header.names.find(takers[0]):
        return False
    if first.split()[0] == "#" or _SUM_LABEL.fullmatch(first):
        return True
    return any(
        all(
            words_of(row.cell(at)) in (words_of(it.cell(at)), words_of(column.name))
            for column, at in header.columns.items()
            if at < len(row.cells)
        )
        and any(row.cell(at) for at in header.columns.values())
        for it in header.rows
    )
