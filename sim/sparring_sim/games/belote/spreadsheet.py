"""Finding a table in a CSV file as a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from sparring_sim.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 1000
_END_MARK = "\0"
"""Appended as a last row, which only a quote left open can swallow."""


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it: empty rows count, a line break inside a cell does not."""
    cells: list[str]


def find_table(text: str, likeness: Callable[[Row], int]) -> tuple[Row, Iterator[Row]]:
    """The first of the rows most like a header, under any separator, and the rows below it."""
    # Excel takes this first line as an instruction and does not show it.
    text = re.sub(r'\A"?sep=."?[,;\t]*\n', "", text, flags=re.IGNORECASE)
    header, separator = max(_candidates(text), key=lambda it: (likeness(it[0]), -it[0].number))
    return header, (row for row in _rows(text, separator) if row.number > header.number)


def _candidates(text: str) -> Iterator[tuple[Row, str]]:
    yield Row(0, []), _SEPARATORS[0]
    for separator in _SEPARATORS:
        try:
            for row in islice(_rows(text, separator), _HEADER_WITHIN_ROWS):
                yield row, separator
        except InputError:
            # Quotes need only make sense under the right separator, whose rows are read again.
            continue


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(f"{text}\n{_END_MARK}")
    number = 0
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if cells == [_END_MARK]:
                return
            number += 1
            if cells and cells[-1].endswith(_END_MARK):
                raise InputError(f'row {number}: a quote (") is opened and never closed')
            if any(cells):
                yield Row(number, [_tidy(cell) for cell in cells])
    except csv.Error:
        raise InputError(f'row {number + 1}: a cell is too long; is a quote (") open?') from None


def _tidy(cell: str) -> str:
    """Without the spaces and invisible marks that typing and pasting leave."""
    if not cell.isascii():
        plain = unicodedata.normalize("NFKC", cell)
        cell = "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")
    # A leading apostrophe is how a spreadsheet is told that a cell is text.
    return cell.strip().removeprefix("'")
