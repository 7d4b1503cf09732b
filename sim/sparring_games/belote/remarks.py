"""Recognises the rows that hold no round: comments, sums and a repeated header.

A label never decides alone: "# 2" may number a round, and "Total disaster" may be a note on one.
"""

import re
from itertools import pairwise

from sparring_games.belote.header import Column, Header
from sparring_games.belote.headings import Topic, words_of
from sparring_games.belote.marks import is_blank, is_tick, plain
from sparring_games.belote.spreadsheet import SheetRow
from sparring_golden.belote import TRICK_POINTS, Entry, Team
from sparring_sim.support.errors import InputError

UNDONE = "# undone"
"""Starts a row that is kept and not counted."""

_SUM_LABEL = re.compile(r"((grand|sub|sous)\W?)?(totals?|totaux|sum|somme)\b.*", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;|\t]")


def is_remark(row: SheetRow, header: Header, previous: Entry | None) -> bool:
    """Whether a row below the header is a comment, a repeated header or a row of sums."""
    label = next(filter(None, row.cells))
    if label == UNDONE:
        return True
    if (taker := _cell(row, header, Topic.TAKER)) and header.names.find(taker):
        return False
    is_sum = _SUM_LABEL.fullmatch(label.removeprefix("# "))
    if not is_sum and label.split()[0] != "#":
        return _repeats_header(row, header)
    # A row of sums may count how often each team took, so a 1 is no sure tick.
    ticks = [_cell(row, header, Topic.TAKER, team) for team in Team]
    if any(is_tick(it) and not plain(it).isdecimal() for it in ticks):
        return False
    points = [plain(_cell(row, header, Topic.POINTS, team)) for team in Team]
    if not is_sum:
        has_points = any(re.fullmatch(r"capot|[-+]?\d\S*", it) for it in points if not is_blank(it))
        return not (has_points or any(map(is_tick, ticks)))
    numbers = tuple(int(it) for it in points if it.isdecimal() and len(it) < 20)
    if previous and numbers in (previous.entered.points, previous.counted, previous.after.totals):
        return True
    if len(numbers) == 2 and sum(numbers) == TRICK_POINTS:
        return False
    has_one_taker = sum(not is_blank(it) for it in (*ticks, "" if taker == label else taker)) == 1
    return not (has_one_taker and len(numbers) == 1)


def is_empty(row: SheetRow, header: Header) -> bool:
    """Whether the columns that are read hold nothing."""
    cells = (row.cell(at) for at in header.columns.values())
    return all(not cell or (is_blank(cell) and not header.names.find(cell)) for cell in cells)


def refuse_stray_round(row: SheetRow, header: Header) -> None:
    """Refuses a row that is not read although it holds a taker and trick points."""
    pieces = [it.strip() for cell in row.cells for it in _SEPARATOR.split(cell) if it.strip()]
    if UNDONE in pieces or not any(header.names.find(it) or plain(it) == "x" for it in pieces):
        return
    numbers = [int(it) for it in map(plain, pieces) if it.isdecimal() and len(it) < 4]
    is_unsplit = len(pieces) > 1 and sum(map(bool, row.cells)) == 1
    if (is_unsplit and numbers) or any(a + b == TRICK_POINTS for a, b in pairwise(numbers)):
        raise InputError(
            f"row {row.number}: holds a round that is not under the headings of row "
            f"{header.number}; move it there, with that row's separator, or remove it"
        )


def _cell(row: SheetRow, header: Header, topic: Topic, team: Team | None = None) -> str:
    return row.cell(header.columns.get(Column(topic, team), -1))


def _repeats_header(row: SheetRow, header: Header) -> bool:
    return any(
        all(
            words_of(row.cell(at)) in (words_of(it.cell(at)), words_of(column.name))
            for column, at in header.columns.items()
            if at < len(row.cells)
        )
        and any(row.cell(at) for at in header.columns.values())
        for it in header.rows
    )
