"""Finding a score sheet's header, of one row or two, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sparring_games.belote.headings import (
    Heading,
    Topic,
    Words,
    read_heading,
    team_words,
    words_of,
)
from sparring_games.belote.marks import is_blank, is_tick, plain
from sparring_games.belote.spreadsheet import SheetRow
from sparring_games.belote.teams import LONGEST_NAME, Names
from sparring_golden.belote import Team

_USUAL_TEAMS = [
    (tuple(a.split()), tuple(b.split()))
    for a, b in (
        ("a", "b"),
        ("nous", "eux"),
        ("nous", "vous"),
        ("us", "them"),
        ("we", "they"),
        ("ns", "eo"),
        ("ns", "ew"),
        ("n s", "e o"),
        ("n s", "e w"),
        ("nord sud", "est ouest"),
        ("north south", "east west"),
        ("1", "2"),
    )
]
ROWS_SAMPLED = 50
"""Rows below a header that help to read it. Later ones cannot change its meaning."""
_MOST_CANDIDATES = 20
_MOST_COLUMNS = 1000
_SUMS = re.compile(r"tota|cumul|sum|somme|running", re.IGNORECASE)


class Column(NamedTuple):
    topic: Topic
    team: Team | None = None

    @property
    def name(self) -> str:
        if self.team is None:
            return self.topic
        return (
            self.team.lower() if self.topic is Topic.POINTS else f"{self.topic}_{self.team.lower()}"
        )


@dataclass(frozen=True)
class Header:
    rows: Sequence[SheetRow]
    headings: list[str]
    """As typed, with those of two rows joined."""
    columns: dict[Column, int]
    """Where each known column is."""
    names: Names
    merged: set[Topic]
    """Those whose one heading is taken to cover a column for each team."""
    doubled: list[Column]

    @property
    def number(self) -> int:
        return self.rows[-1].number

    @property
    def missing(self) -> list[str]:
        """The names of the required columns that it lacks."""
        required = [Column(Topic.POINTS, team) for team in Team]
        if not all(Column(Topic.TAKER, team) in self.columns for team in Team):
            required.insert(0, Column(Topic.TAKER))
        return [column.name for column in required if column not in self.columns]

    def heading(self, at: int) -> str:
        return self.headings[at] if at < len(self.headings) else ""


def find_header(rows: Sequence[SheetRow], names: Names | None) -> Header | None:
    """The first that has every required column; failing that, the first that lacks fewest."""
    best = None
    candidates = (
        at
        for at, row in enumerate(rows)
        if any(read_heading(cell).topic is Topic.TAKER for cell in set(row.cells[:_MOST_COLUMNS]))
    )
    for at in islice(candidates, _MOST_CANDIDATES):
        headers = [
            _read_header(rows[first:end], rows[end : end + ROWS_SAMPLED], names)
            for first, end in ((at, at + 1), (at - 1, at + 1), (at, at + 2))
            if first >= 0 and end <= len(rows)
            if end - first == 1 or _may_be_one_header(*rows[first:end])
        ]
        header = min(headers, key=lambda it: (len(it.missing), -len(it.columns), len(it.doubled)))
        if not header.missing:
            return _with_lower_row(header, headers)
        if best is None or len(header.missing) < len(best.missing):
            best = header
    return best


def _with_lower_row(header: Header, candidates: list[Header]) -> Header:
    """Where a merged heading has its teams named below it, that row says which is which."""
    for taller in candidates:
        explains = header.merged - taller.merged and taller.columns.keys() == header.columns.keys()
        if explains and taller.number > header.number:
            return taller
    return header


def _may_be_one_header(upper: SheetRow, lower: SheetRow) -> bool:
    holds_points = any(cell[:1].isdigit() and cell not in ("1", "2") for cell in lower.cells)
    return not holds_points and not upper.cell(0).startswith("# ")


def _read_header(
    rows: Sequence[SheetRow], below: Sequence[SheetRow], stated: Names | None
) -> Header:
    width = min(max(len(row.cells) for row in (*rows, *below)), _MOST_COLUMNS)
    texts = [rows[0].cell(at) for at in range(width)] if len(rows) == 1 else _joined(rows, width)
    taker_at = [at for at, text in enumerate(texts) if read_heading(text).topic is Topic.TAKER]
    takers = {team_words(cell): cell for row in below for at in taker_at if (cell := row.cell(at))}
    if stated:
        takers |= {team_words(name): name for name in (stated.a, stated.b)}
    # A repeated header puts its own heading among the takers.
    own = {word for at in taker_at for word in words_of(texts[at])}
    taken = frozenset(word for name in takers for word in name) - own
    headings = [read_heading(text, taken) for text in texts]
    spellings = _team_spellings(headings, takers)
    names = stated or (_names(spellings, texts, takers) if spellings else Names())
    teams = dict(zip(spellings or (), Team, strict=False))
    teams |= {team_words(it.of(team)): team for it in (names, Names()) for team in Team}
    teams.pop((), None)

    claims: dict[Column, list[tuple[int, int]]] = {}
    for at, column, penalty in _claims(texts, headings, teams):
        claims.setdefault(column, []).append((penalty, at))
    columns = {column: min(found)[1] for column, found in claims.items()}
    doubled = [
        column
        for column, found in claims.items()
        if [penalty for penalty, _ in found].count(min(found)[0]) > 1
    ]
    merged = _spread_merged(columns, texts, below, names)
    for topic in (Topic.POINTS, Topic.DECLARATIONS):
        columns.pop(Column(topic), None)  # numbers that are nobody's
    return Header(rows, texts, columns, names, merged, [it for it in doubled if it in columns])


def _joined(rows: Sequence[SheetRow], width: int) -> list[str]:
    """Each lower heading with the upper one that covers it, which may start to its left."""
    upper, lower = rows
    below = [read_heading(lower.cell(at)) for at in range(width)]
    topics = Counter(heading.topic for heading in below if not heading.rest)
    is_team = [bool(heading.rest) and heading.topic is None for heading in below]
    texts, covering = [], ""
    for at, heading in enumerate(below):
        above = upper.cell(at)
        covering = above or covering
        if is_team[at]:
            above = above or (upper.cell(at - 1) if is_team[at - 1] else "")
        elif heading.topic and not heading.rest and topics[heading.topic] > 1:
            above = covering
        elif heading.topic:
            above = ""
        text = lower.cell(at)
        texts.append(text if text == above else f"{above} {text}".strip())
    return texts


def _team_spellings(
    headings: Sequence[Heading], takers: dict[Words, str]
) -> tuple[Words, Words] | None:
    """How the headings spell team A and team B."""
    spelled = {heading.rest for heading in headings}
    usual = [pair for pair in _USUAL_TEAMS if spelled.issuperset(pair)]
    scoring = [it.rest for it in headings if it.rest and it.topic in (None, Topic.POINTS)]
    if found := [pair for pair in usual if set(scoring).issuperset(pair)]:
        return found[0]
    # Other names are known by taking, or by heading points or declarations.
    known = {it.rest for it in headings if it.topic in (Topic.POINTS, Topic.DECLARATIONS)}
    scoring = list(dict.fromkeys(scoring))
    for evidence in (takers.keys(), takers.keys() | known):
        named = [rest for rest in scoring if rest in evidence]
        if len(named) == 2 and not {("a",), ("b",)}.intersection(named):
            return named[0], named[1]
    if len(scoring) == 2 and takers.keys() & set(scoring) - {("a",), ("b",)}:
        return scoring[0], scoring[1]
    if usual:
        return usual[0]
    return next((pair for pair in _USUAL_TEAMS[1:] if takers.keys() & set(pair)), None)


def _names(spellings: tuple[Words, Words], texts: list[str], takers: dict[Words, str]) -> Names:
    """The teams as the sheet writes them."""
    if spellings == _USUAL_TEAMS[0]:
        return Names()
    written = {**takers, **{team_words(text): text for text in texts if not _has_topic(text)}}
    names = [written.get(words, " ".join(words).title()) for words in spellings]
    a, b = (
        name if name.isprintable() and len(name) <= LONGEST_NAME else " ".join(words)
        for name, words in zip(names, spellings, strict=True)
    )
    return Names(a, b)


def _has_topic(text: str) -> bool:
    return read_heading(text, words_of(text)).topic is not None


def _claims(
    texts: list[str], headings: list[Heading], teams: dict[Words, Team]
) -> Iterator[tuple[int, Column, int]]:
    """Each column that is understood: where, as what, and with what penalty."""
    both = {a + b for a in teams for b in teams if teams[a] is not teams[b]}
    for at, (text, heading) in enumerate(zip(texts, headings, strict=True)):
        candidates = [heading]
        if "(" in text and not _SUMS.search(text):  # a remark, as in "Nous (Anne et Luc)"
            candidates.append(read_heading(text.partition("(")[0])._replace(penalty=9))
        for topic, rest, penalty in candidates:
            if rest in teams:
                column = Column(topic or Topic.POINTS, teams[rest])
            elif topic and (not rest or rest in both):
                column = Column(topic)
            else:
                continue
            yield at, column, -1 if words_of(text) == words_of(column.name) else penalty
            break


def _spread_merged(
    columns: dict[Column, int], texts: list[str], below: Sequence[SheetRow], names: Names
) -> set[Topic]:
    """Give each team a column under a heading that is followed by none, or by itself again."""
    merged: set[Topic] = set()
    order = sorted(Team, key=lambda team: columns.get(Column(Topic.POINTS, team), 0))
    for topic in Topic:
        at = columns.get(Column(topic))
        if at is None or topic is Topic.TAKER or any(Column(topic, it) in columns for it in Team):
            continue
        if texts[at + 1 : at + 2] not in ([""], [texts[at]]):
            continue
        # Notes and sums are also typed in a column with no heading.
        if all(
            _suits(topic, row.cell(at + 1), names) for row in below if row.cell(at) != texts[at]
        ):
            del columns[Column(topic)]
            columns.update({Column(topic, team): at + step for step, team in enumerate(order)})
            merged.add(topic)
    return merged


def _suits(topic: Topic, cell: str, names: Names) -> bool:
    if topic is Topic.POINTS or is_blank(cell):
        return True
    if topic is Topic.DECLARATIONS:
        return plain(cell).isdecimal()
    return is_tick(cell) or bool(names.find(cell))
