"""A CSV sheet that rounds are added to and taken from. All else in it stays as it was saved."""

import codecs
import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

from sparring_golden.belote import DEFAULT_TARGET, Round, Team
from sparring_golden.belote.scorer import next_round_or_refuse
from sparring_sim.games.belote.header import Column
from sparring_sim.games.belote.headings import Topic
from sparring_sim.games.belote.notation import as_bad_input
from sparring_sim.games.belote.sheet import UNDONE, ScoredSheet, Terms, score_grids
from sparring_sim.games.belote.spreadsheet import (
    LIMIT_BYTES,
    WORKBOOK_SUFFIXES,
    csv_grids,
    first_line_of_rows,
    is_workbook,
)
from sparring_sim.support.errors import InputError, located
from sparring_sim.support.files import read_text, write_whole

_NEW_HEADER = "taker,a,b,belote,capot,declarations_a,declarations_b\n"
_MARKED = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def is_new(path: Path) -> bool:
    """Refuses a path at which no sheet can be kept."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES or is_workbook(path):
        raise InputError(f"{path}: a workbook can be scored but not written; keep a .csv sheet")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"{path}: not a file that can be written; name another sheet")
    return not path.exists() or not read_text(path, LIMIT_BYTES).strip()


class KeptSheet:
    """Each change starts from the file as it is now, so edits made meanwhile are kept."""

    def __init__(self, path: Path, terms: Terms) -> None:
        self.path = path
        self._mark, self._encoding = b"", "utf-8"
        if is_new(path):
            self._take(_NEW_HEADER)
            terms = Terms(terms.teams, terms.target or DEFAULT_TARGET, terms.start or (0, 0))
        else:
            self._reload()
        self._state(terms)

    @property
    def rounds(self) -> list[Round]:
        return [entry.entered for entry in self.scored.entries.values()]

    def add(self, played: Round) -> None:
        self._reload()
        with as_bad_input():
            next_round_or_refuse(self.scored.end)
        lines, columns = self._lines.copy(), self.scored.header.columns.copy()
        if not lines[-1].endswith(("\r", "\n")):
            lines[-1] += self._line_end
        if absent := [it for it in self._cells(played) if it not in columns]:
            width = max(len(row.cells) for row in self.scored.grid.rows())
            header = self.scored.header.rows[-1]
            added = ["", *[""] * (width - len(header.cells)), *(it.name for it in absent)]
            lines[header.lines[-1]] = lines[header.lines[-1]].rstrip("\r\n") + self._line(added)
            columns.update({column: width + step for step, column in enumerate(absent)})
        self._save([*lines, self._line(self._row(played, columns))], [*self.rounds, played])

    def undo(self) -> Round:
        """Takes back the last round. A row that holds more than the round is only marked."""
        self._reload()
        if not self.scored.entries:
            raise InputError("there is no round to undo")
        *earlier, last = self.rounds
        number, lines = max(self.scored.entries), self._lines.copy()
        row = next(row for row in self.scored.grid.rows() if row.number == number)
        read = self.scored.header.columns.values()
        if any(cell for at, cell in enumerate(row.cells) if at not in read):
            lines[row.lines[0]] = UNDONE + self.scored.grid.separator + lines[row.lines[0]]
        else:
            del lines[row.lines.start : row.lines.stop]
        self._save(lines, earlier)
        return last

    def _state(self, terms: Terms) -> None:
        """Write down those of `terms` that the sheet does not state yet."""
        stated = self.scored.stated.given()
        if any(self.scored.names.of(team) != team for team in Team):
            stated["teams"] = self.scored.names
        for name, value in terms.given().items():
            if stated.get(name, value) != value:
                cure = f"leave out --{name}, edit the sheet, or name a new one"
                raise InputError(f"{self.path}: was begun with other {name} values; {cure}")
        rows = [row for row in terms.as_rows() if row[0].removeprefix("# ") not in stated]
        if rows:
            at = first_line_of_rows("".join(self._lines))
            self._save([*self._lines[:at], *map(self._line, rows), *self._lines[at:]], self.rounds)

    def _reload(self) -> None:
        read_text(self.path, LIMIT_BYTES)  # for its checks; it would change the line ends
        data = self.path.read_bytes()
        self._mark = next((mark for mark in _MARKED if data.startswith(mark)), b"")
        self._encoding = _MARKED.get(self._mark, "utf-8")
        try:
            text = data.removeprefix(self._mark).decode(self._encoding)
        except UnicodeDecodeError:
            self._mark, self._encoding, text = b"", "cp1252", data.decode("cp1252")
        self._take(text)

    def _take(self, text: str) -> None:
        self.scored = self._scored(text)
        self._lines = io.StringIO(text, newline="").readlines()
        self._line_end = self._lines[0][len(self._lines[0].rstrip("\r\n")) :] or "\n"

    def _scored(self, text: str) -> ScoredSheet:
        with located(self.path):
            return score_grids(csv_grids(text))

    def _save(self, lines: Sequence[str], rounds: Sequence[Round]) -> None:
        text = "".join(lines)
        if [entry.entered for entry in self._scored(text).entries.values()] != rounds:
            raise InputError(f"{self.path}: its layout cannot take this change; begin a new sheet")
        # Without a BOM, Excel misreads accents in UTF-8.
        gains_accents = not text.isascii() and "".join(self._lines).isascii() and not self._mark
        try:
            data = (codecs.BOM_UTF8 if gains_accents else self._mark) + text.encode(self._encoding)
        except UnicodeEncodeError:
            data = text.encode("utf-8-sig")
        try:
            write_whole(self.path, data)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be saved: {error.strerror}") from None
        self._take(text)

    def _cells(self, played: Round) -> dict[Column, str]:
        header, cells = self.scored.header, {}
        holders = {
            Topic.TAKER: played.taker,
            Topic.BELOTE: played.belote,
            Topic.CAPOT: played.capot,
        }
        for topic, team in holders.items():
            if team and Column(topic, team) in header.columns:
                cells[Column(topic, team)] = "x"
            elif team:
                # Letters go with the headings a and b, and outlast a change of name.
                cells[Column(topic)] = team if self.scored.stated.teams else header.names.of(team)
        for team, points, declared in zip(Team, played.points, played.declarations, strict=True):
            cells[Column(Topic.POINTS, team)] = str(points)
            if declared:
                cells[Column(Topic.DECLARATIONS, team)] = str(declared)
        return cells

    def _row(self, played: Round, columns: dict[Column, int]) -> list[str]:
        cells = {columns[column]: cell for column, cell in self._cells(played).items()}
        return [cells.get(at, "") for at in range(max(columns.values()) + 1)]

    def _line(self, cells: Sequence[str]) -> str:
        # The apostrophe keeps a spreadsheet from taking a team's name for a formula.
        safe = [f"'{cell}" if cell.startswith(tuple("=+-@'")) else cell for cell in cells]
        line = io.StringIO()
        # Some spreadsheets split at every separator that they know.
        splits = any(mark in cell for cell in cells for mark in ",;|")
        csv.writer(
            line,
            delimiter=self.scored.grid.separator,
            lineterminator=self._line_end,
            quoting=csv.QUOTE_ALL if splits else csv.QUOTE_MINIMAL,
        ).writerow(safe)
        return line.getvalue()
