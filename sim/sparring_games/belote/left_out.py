"""Naming what a sheet holds and its score does not count, so that no point is lost in silence."""

import re
from collections.abc import Iterator, Sequence

from sparring_games.belote.header import Column, Header
from sparring_games.belote.headings import Topic, folded, nearest_topic, read_heading
from sparring_games.belote.marks import is_tick
from sparring_games.belote.spreadsheet import SheetRow, column_letter
from sparring_golden.belote import Team
from sparring_sim.support.errors import InputError, quoted

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?\d[\d.,+ ]*(pts?|points?)?", re.IGNORECASE)
_NUMBER_AMONG_WORDS = re.compile(r"(?<![\w/:.-])\d+(?![\w/:-]|\.\d)")
_ROUND_NUMBER = re.compile(r"(#|n[o°]?|nr|num\w*|round|deal|hand|manche|donne|mene|tour|de|\W)*")
_OPTIONAL = (Topic.BELOTE, Topic.CAPOT, Topic.DECLARATIONS)


def refuse_unheaded(row: SheetRow, header: Header) -> None:
    """Past the last heading, a team or a number may belong to a column that the header lacks."""
    if {column.topic for column in header.columns}.issuperset(_OPTIONAL):
        return
    headed = [at for at, text in enumerate(header.headings) if text]
    first = max(*headed, *header.columns.values()) + 1
    cells = [cell for cell in row.cells[first:] if _is_number_or_team(cell, header)]
    if cells:
        listed = ", ".join(map(quoted, cells[:4]))
        raise InputError(
            f"has cells with no heading ({listed}); head their columns in row {header.number}, "
            "as belote, capot, declarations_a, declarations_b or notes"
        )


def above_header(rows: Sequence[SheetRow], header: Header) -> Iterator[str]:
    for row in rows:
        if cells := [cell for cell in row.cells if _is_number_or_team(cell, header)]:
            listed = ", ".join(map(quoted, cells[:7]))
            yield f"row {row.number} is above the header and is ignored; it holds {listed}"


def left_out_columns(rows: Sequence[SheetRow], header: Header) -> Iterator[str]:
    read = set(header.columns.values())
    filled: dict[int, list[tuple[int, str]]] = {at: [] for at in range(len(header.headings))}
    for row in rows:
        for at, cell in enumerate(row.cells):
            if cell:
                filled.setdefault(at, []).append((row.number, cell))
    for at, cells in sorted(filled.items()):
        if at not in read and (warning := _about_column(at, cells, header)):
            yield warning
    for topic in sorted(header.merged):
        first, second = sorted((header.columns[Column(topic, team)], team) for team in Team)
        guessed = any(not header.names.find(cell) for _, cell in filled[first[0]])
        if guessed and not filled[second[0]]:
            owner = header.names.of(first[1])
            yield (
                f"column {quoted(header.heading(first[0]))} is read as {owner}'s alone, and the "
                "empty one after it as the other team's; name the teams in their headings"
            )


def _about_column(at: int, cells: list[tuple[int, str]], header: Header) -> str | None:
    heading = header.heading(at)
    if _numbers_the_rounds(heading, [cell for _, cell in cells]):
        return None
    held = next((it for it in cells if _may_count(it[1], header)), None)
    meant = _meant(heading, header)
    if not held and not meant:
        return None
    name = quoted(heading) if heading else f"{column_letter(at)}, which has no heading,"
    warning = f"column {name} is ignored"
    if meant:
        warning += f"; did you mean {meant}?"
    return f"{warning} (row {held[0]} holds {quoted(held[1])})" if held else warning


def _is_number_or_team(cell: str, header: Header) -> bool:
    return bool(cell and (_NUMBER.fullmatch(cell) or header.names.find(cell)))


def _may_count(cell: str, header: Header) -> bool:
    return (
        _is_number_or_team(cell, header) or is_tick(cell) or bool(_NUMBER_AMONG_WORDS.search(cell))
    )


def _numbers_the_rounds(heading: str, cells: list[str]) -> bool:
    counts_up = cells == [str(number) for number in range(1, len(cells) + 1)]
    return counts_up and 0 < len(heading) < 25 and bool(_ROUND_NUMBER.fullmatch(folded(heading)))


def _meant(heading: str, header: Header) -> str | None:
    """The absent column that `heading` may stand for: its own team's, never the other's."""
    topic, rest, _ = read_heading(heading)
    topic = topic or next(filter(None, map(nearest_topic, rest)), None)
    if topic not in _OPTIONAL:
        return None
    others = [word for word in rest if nearest_topic(word) is not topic]
    teams = {header.names.find(words) for words in (" ".join(others), *others)} - {None}
    if len(teams) == 1:
        meant = [Column(topic, teams.pop())]
    else:
        meant = [Column(topic, it) for it in (Team if topic is Topic.DECLARATIONS else [None])]
    has_topic = Column(topic) in header.columns or any(it in header.columns for it in meant)
    return None if has_topic else " and ".join(f"'{column.name}'" for column in meant)
