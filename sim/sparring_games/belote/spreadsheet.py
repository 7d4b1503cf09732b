"""The rows of a CSV file or a workbook, as a spreadsheet shows them."""

import csv
import io
import os
import re
import unicodedata
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sparring_sim.support.errors import InputError, quoted
from sparring_sim.support.files import MEGABYTE

LIMIT_BYTES = 10 * MEGABYTE
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_LIMIT_UNPACKED = 50 * MEGABYTE
_MOST_CELLS = 2_000_000
_SEPARATORS = ",;\t|"
_END_MARK = "\0"
"""Appended as a last row, which only a quote left open can swallow."""
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_VALUELESS_CELL = re.compile(
    rb'<c r="(\w+)"(?:[^<>]* t="e"|(?![^<>]* t="str")[^<>]*>'
    rb"<f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>)"
    rb'|calcext:value-type="error"'
)


class SheetRow(NamedTuple):
    number: int
    """As a spreadsheet shows it: empty rows count, a line break inside a cell does not."""
    cells: list[str]
    lines: range = range(0)
    """Those of a CSV file that it takes, from 0."""

    def cell(self, at: int) -> str:
        return self.cells[at] if 0 <= at < len(self.cells) else ""


@dataclass(frozen=True)
class Grid:
    """One way to read a file as rows: a tab of a workbook, or text under one separator."""

    rows: Callable[[], Iterator[SheetRow]]
    separator: str = ""
    tab: str = ""


def column_letter(at: int) -> str:
    return (column_letter(at // 26 - 1) if at >= 26 else "") + chr(ord("A") + at % 26)


def csv_grids(text: str) -> list[Grid]:
    return [Grid(partial(_csv_rows, text, separator), separator) for separator in _SEPARATORS]


def first_line_of_rows(text: str) -> int:
    """Excel takes a first line "sep=;" as an instruction and does not show it."""
    return 1 if re.match(r'"?sep=."?[,;\t]*[\r\n]', text, re.IGNORECASE) else 0


def _csv_rows(text: str, separator: str) -> Iterator[SheetRow]:
    lines = io.StringIO(f"{text}\n{_END_MARK}", newline=None)
    first = skipped = first_line_of_rows(text)
    if skipped:
        lines.readline()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for cells in reader:
            if cells == [_END_MARK]:
                return
            number += 1
            if cells and cells[-1].endswith(_END_MARK):
                raise InputError(f'row {number}: a quote (") is opened and never closed')
            end = skipped + reader.line_num
            if any(cells) and any(tidied := [_tidy(cell) for cell in cells]):
                yield SheetRow(number, tidied, range(first, end))
            first = end
    except csv.Error:
        raise InputError(f'row {number + 1}: a cell is too long; is a quote (") open?') from None


def is_workbook(path: Path) -> bool:
    """By its content, since people rename files."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _WORKBOOK_STARTS


def workbook_grids(path: Path) -> tuple[list[Grid], list[str]]:
    """The tabs that are not hidden, and warnings about cells that have no value to read."""
    if path.stat().st_size > LIMIT_BYTES:
        raise InputError(f"larger than the limit of {LIMIT_BYTES / MEGABYTE:g} MB")
    try:
        warnings = _valueless_cells(path) if zipfile.is_zipfile(path) else []
        with (
            _panics_raised(),
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            shown = [tab for tab in book.sheets_metadata if tab.visible == SheetVisibleEnum.Visible]
            tabs = [book.get_sheet_by_name(tab.name) for tab in shown]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        cure = "is it cut short, locked by a password, or is there a stray cell very far out?"
        raise InputError(f"cannot be read as a workbook ({quoted(str(error))}); {cure}") from None
    for tab in tabs:
        if tab.end and (tab.end[0] + 1) * (tab.end[1] + 1) > _MOST_CELLS:
            corner = f"{column_letter(tab.end[1])}{tab.end[0] + 1}"
            limit = f"past the limit of {_MOST_CELLS:,} cells"
            raise InputError(f"tab {quoted(tab.name)} reaches {corner}, {limit}")
    return [Grid(partial(_tab_rows, tab, _values(tab)), tab=tab.name) for tab in tabs], warnings


@contextmanager
def _panics_raised() -> Iterator[None]:
    """Turns a panic of calamine's Rust code into a RuntimeError, and hides Rust's backtrace."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # PyO3 does not export the class.
            raise
        raise RuntimeError(str(error)) from None
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _values(tab: CalamineSheet) -> Sequence[Sequence[object]]:
    def convert(rows: int | None) -> Sequence[Sequence[object]] | None:
        with suppress(OverflowError, ValueError, RuntimeError), _panics_raised():
            return tab.to_python(skip_empty_area=False, nrows=rows)
        return None

    if (values := convert(None)) is not None:
        return values
    # calamine does not say where it failed, so look for the fewest rows that fail.
    row = bisect_left(range(tab.total_height + 1), True, 1, key=lambda rows: convert(rows) is None)
    raise InputError(
        f"tab {quoted(tab.name)}: row {row}: a date or a duration is out of range; "
        "clear that cell, or format it as a number"
    )


def _valueless_cells(path: Path) -> list[str]:
    """calamine gives an error such as #REF!, and a formula never computed, as an empty cell."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _LIMIT_UNPACKED:
            raise InputError(f"unpacks past the limit of {_LIMIT_UNPACKED / MEGABYTE:g} MB")
        parts = [
            name for name in archive.namelist() if re.search(r"(sheet\d*|content)\.xml$", name)
        ]
        cells = [cell for name in parts for cell in _VALUELESS_CELL.findall(archive.read(name))]
    if not cells:
        return []
    listed = ", ".join(cell.decode() for cell in cells[:10] if cell) + ", ..." * (len(cells) > 10)
    where = f" ({listed})" if cells[0] else ""
    return [f"cells that hold an error, or a formula never computed, are read as empty{where}"]


def _tab_rows(tab: CalamineSheet, rows: Sequence[Sequence[object]]) -> Iterator[SheetRow]:
    # A merged heading may reach over a column that holds nothing.
    width = max((last[1] + 1 for _, last in tab.merged_cell_ranges or ()), default=0)
    for number, values in enumerate(rows, 1):
        cells = [f"{it:.15g}" if isinstance(it, float) else _tidy(str(it)) for it in values]
        if any(cells):
            yield SheetRow(number, cells + [""] * (width - len(cells)))


def _tidy(cell: str) -> str:
    """Without the spaces and invisible marks that typing and pasting leave."""
    if not cell.isascii():
        plain = unicodedata.normalize("NFKC", cell)
        cell = "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")
    # A leading apostrophe is how a spreadsheet is told that a cell is text.
    return cell.strip().removeprefix("'")
