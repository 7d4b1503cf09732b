"""A score sheet, and the game that it records."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from sparring_games.belote import left_out, remarks
from sparring_games.belote.cells import read_round
from sparring_games.belote.header import Header, find_header
from sparring_games.belote.notation import as_bad_input
from sparring_games.belote.spreadsheet import (
    LIMIT_BYTES,
    Grid,
    SheetRow,
    csv_grids,
    is_workbook,
    workbook_grids,
)
from sparring_games.belote.teams import Names
from sparring_games.belote.terms import Statement, Terms, read_terms, statement
from sparring_golden.belote import DEFAULT_TARGET, Entry, Scorer, Standing
from sparring_sim.support.errors import InputError, located, quoted
from sparring_sim.support.files import read_text

MOST_ROUNDS = 10_000
MOST_ROWS = 100_000

_HEADER_WITHIN_ROWS = 1000


@dataclass(frozen=True)
class ScoredSheet:
    start: Standing
    entries: dict[int, Entry]
    """By the number of their row."""
    scorer: Scorer
    warnings: list[str]
    stated: Terms
    header: Header
    grid: Grid

    @property
    def names(self) -> Names:
        return self.header.names

    @property
    def end(self) -> Standing:
        return self.scorer.standing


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
    rows: list[SheetRow] = []
    names = None
    # Quotes need only make sense under the right separator, whose rows are read again.
    with suppress(InputError):
        rows.extend(islice(grid.rows(), _HEADER_WITHIN_ROWS))
    marked = {it.row: it for it in map(statement, rows) if it and it.is_marked}
    with suppress(InputError):
        names = read_terms(it for it in marked.values() if it.term == "teams").teams
    return find_header([row for row in rows if row.number not in marked], names)


def _score(
    grid: Grid, header: Header, target: int | None, start: tuple[int, int] | None
) -> ScoredSheet:
    statements, above, below = _sorted_rows(grid, header)
    stated = read_terms(statements)
    if stated.teams not in (None, header.names):
        raise InputError(f"the teams are named too far down; do it above row {header.number}")
    for row in above:
        remarks.refuse_stray_round(row, header)
    scorer = Scorer(target or stated.target or DEFAULT_TARGET, start or stated.start or (0, 0))
    before, entries, read = scorer.standing, dict[int, Entry](), []
    previous = None
    for row in below:
        is_remark = remarks.is_remark(row, header, previous)
        if not is_remark:
            read.append(row)
        if remarks.is_empty(row, header):
            remarks.refuse_stray_round(row, header)
            continue
        if is_remark:
            continue
        with located(f"row {row.number}"), as_bad_input():
            if len(entries) == MOST_ROUNDS:
                raise InputError(f"past the limit of {MOST_ROUNDS} rounds")
            played = read_round(row, header)
            left_out.refuse_unheaded(row, header)
            entries[row.number] = previous = scorer.record(played)
    warnings = [*left_out.above_header(above, header), *left_out.left_out_columns(read, header)]
    return ScoredSheet(before, entries, scorer, warnings, stated, header, grid)


def _sorted_rows(
    grid: Grid, header: Header
) -> tuple[list[Statement], list[SheetRow], list[SheetRow]]:
    """The terms, wherever they stand, then the other rows above the header and below it."""
    statements, above, below = list[Statement](), list[SheetRow](), list[SheetRow]()
    for count, row in enumerate(grid.rows()):
        if count == MOST_ROWS + len(above) + len(header.rows):
            raise InputError(f"row {row.number}: past the limit of {MOST_ROWS} rows")
        is_above, stated = row.number < header.number, statement(row)
        # Below the header, "Start,,100,62" may be a round with a note.
        if stated and (stated.is_marked or is_above or len(stated.values) == 1):
            statements.append(stated)
            continue
        if row not in header.rows or row.number > header.number:
            (above if is_above else below).append(row)
        _refuse_term_beside(row)
    return statements, above, below


def _refuse_term_beside(row: SheetRow) -> None:
    for at, cell in enumerate(row.cells):
        stated = cell.startswith("#") and statement(row._replace(cells=row.cells[at:]))
        if stated:
            raise InputError(f"row {row.number}: {stated.term}: give it a row of its own")
