"""A CSV sheet that rounds are added to and taken from. All else in it stays as it was saved."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from sparring_games.belote.cells import read_round
from sparring_games.belote.header import ROWS_SAMPLED, Column
from sparring_games.belote.headings import Topic
from sparring_games.belote.notation import as_bad_input
from sparring_games.belote.remarks import UNDONE
from sparring_games.belote.sheet import MOST_ROUNDS, MOST_ROWS, ScoredSheet, score_grids
from sparring_games.belote.spreadsheet import (
    LIMIT_BYTES,
    WORKBOOK_SUFFIXES,
    SheetRow,
    csv_grids,
    first_line_of_rows,
    is_workbook,
)
from sparring_games.belote.terms import Terms
from sparring_golden.belote import DEFAULT_TARGET, Round, Team
from sparring_golden.belote.scorer import next_round_or_refuse
from sparring_sim.support.errors import InputError, located, quoted
from sparring_sim.support.files import Decoded, read_decoded, read_text, write_whole

_NEW_HEADER = "taker,a,b,belote,capot,declarations_a,declarations_b\n"
_SECONDS_TO_WAIT = 30


def is_new(path: Path) -> bool:
    """Refuses a path at which no sheet can be kept."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES or is_workbook(path):
        raise InputError(f"{path}: a workbook can be scored but not written; keep a .csv sheet")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"{path}: not a file that can be written; name another sheet")
    return not path.exists() or not read_text(path, LIMIT_BYTES).strip()


class KeptSheet:
    """Each change locks the file and starts from it as it is now.

    So edits made meanwhile are kept, and so are the rounds of another `belote keep`.
    """

    def __init__(self, path: Path, terms: Terms) -> None:
        self.path = path
        self._file = Decoded(_NEW_HEADER, "utf_8", has_bom=False)
        self._after_last_round: bytes | None = None
        is_new(path)  # A path that is refused gets no lock file, and no folder.
        with self._locked():
            if is_new(path):
                self._read_back(self._file)
                terms = Terms(terms.teams, terms.target or DEFAULT_TARGET, terms.start or (0, 0))
            else:
                self.reload()
            self._state(terms)

    @property
    def rounds(self) -> list[Round]:
        return [entry.entered for entry in self.scored.entries.values()]

    def reload(self) -> None:
        self._read_back(read_decoded(self.path, LIMIT_BYTES))

    def add(self, played: Round) -> None:
        with self._locked():
            if not self._append(played):
                self.reload()
                self._add_and_rescore(played)

    def undo(self) -> Round:
        """Takes back the last round. A row that holds more than the round is only marked."""
        with self._locked():
            shown = self.rounds
            self.reload()
            if not self.scored.entries:
                raise InputError("there is no round to undo")
            *earlier, last = self.rounds
            if self.rounds != shown:
                raise InputError(
                    f"{self.path} was changed meanwhile; "
                    "type 'history' to see its last round, or 'undo' again to take that back"
                )
            number, lines = max(self.scored.entries), self._lines()
            row = next(row for row in self.scored.grid.rows() if row.number == number)
            read = self.scored.header.columns.values()
            if any(cell for at, cell in enumerate(row.cells) if at not in read):
                lines[row.lines[0]] = UNDONE + self.scored.grid.separator + lines[row.lines[0]]
            else:
                del lines[row.lines.start : row.lines.stop]
            self._save(lines, earlier)
            return last

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The sheet is replaced at each save, so the lock is a file of its own beside it."""
        sheet = self.path.resolve()
        lock = sheet.with_name(f".{sheet.name}.lock")
        try:
            with FileLock(lock, timeout=_SECONDS_TO_WAIT):
                try:
                    yield
                finally:
                    # filelock tries again if the file that it locked was removed meanwhile.
                    with suppress(OSError):
                        lock.unlink()
        except Timeout:
            raise InputError(f"{self.path}: another program is saving it; try again") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot be saved: {error.strerror}") from None

    def _append(self, played: Round) -> bool:
        """Adds a round without scoring the earlier ones again, if it cannot alter their meaning.

        That needs a file which is as this run's last round left it, a header that later rows
        no longer help to read, and a column for every part of the round.
        """
        sheet, known = self.scored, self._after_last_round
        if not (
            known
            and ROWS_SAMPLED < len(sheet.entries) < MOST_ROUNDS
            and (number := next(reversed(sheet.entries)) + 1) < MOST_ROWS
            and sheet.end.next_round
            and self._cells(played).keys() <= sheet.header.columns.keys()
            and self.path.stat().st_size == len(known)
            and self.path.read_bytes() == known
        ):
            return False
        cells = self._row(played, sheet.header.columns)
        if read_round(SheetRow(number, cells), sheet.header) != played:
            return False
        self._after_last_round = self._write(self._file.text + self._line(cells))
        sheet.entries[number] = sheet.scorer.record(played)
        return True

    def _add_and_rescore(self, played: Round) -> None:
        with as_bad_input():
            next_round_or_refuse(self.scored.end)
        lines, columns = self._lines(), self.scored.header.columns.copy()
        if not lines[-1].endswith(("\r", "\n")):
            lines[-1] += self._line_end
        if absent := [it for it in self._cells(played) if it not in columns]:
            width = max(len(row.cells) for row in self.scored.grid.rows())
            header = self.scored.header.rows[-1]
            added = ["", *[""] * (width - len(header.cells)), *(it.name for it in absent)]
            lines[header.lines[-1]] = lines[header.lines[-1]].rstrip("\r\n") + self._line(added)
            columns.update({column: width + step for step, column in enumerate(absent)})
        lines.append(self._line(self._row(played, columns)))
        self._after_last_round = self._save(lines, [*self.rounds, played])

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
            at, lines = first_line_of_rows(self._file.text), self._lines()
            self._save([*lines[:at], *map(self._line, rows), *lines[at:]], self.rounds)

    def _read_back(self, file: Decoded) -> None:
        self.scored, self._file, self._after_last_round = self._scored(file.text), file, None
        first = self._lines()[0]
        self._line_end = first[len(first.rstrip("\r\n")) :] or "\n"

    def _lines(self) -> list[str]:
        return io.StringIO(self._file.text, newline="").readlines()

    def _scored(self, text: str) -> ScoredSheet:
        with located(self.path):
            return score_grids(csv_grids(text))

    def _save(self, lines: Sequence[str], rounds: Sequence[Round]) -> bytes:
        """Writes `lines` only if they read back as `rounds`. Returns the bytes written."""
        text = "".join(lines)
        scored = self._scored(text)
        if [entry.entered for entry in scored.entries.values()] != rounds:
            raise InputError(f"{self.path}: its layout cannot take this change; begin a new sheet")
        data = self._write(text)
        self.scored = scored
        return data

    def _write(self, text: str) -> bytes:
        file = replace(self._file, text=text)
        if self._file.text.isascii() and not text.isascii():
            file = replace(file, has_bom=True)  # Without it, Excel misreads accents in UTF-8.
        try:
            data = file.encode(text)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path}: its encoding, {file.encoding}, cannot hold "
                f"{quoted(text[error.start : error.end])}; save it as UTF-8, or use other names"
            ) from None
        if len(data) > LIMIT_BYTES:
            raise InputError(f"{self.path}: has reached the limit of its size; begin a new sheet")
        write_whole(self.path, data)
        self._file = file
        return data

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
