"""Reading a round from the cells of one row."""

from collections.abc import Iterator
from contextlib import contextmanager

from sparring_games.belote.header import Column, Header
from sparring_games.belote.headings import Topic
from sparring_games.belote.marks import EMPTY, is_blank, is_tick, plain
from sparring_games.belote.notation import read_points
from sparring_games.belote.spreadsheet import SheetRow
from sparring_games.belote.teams import Names
from sparring_golden.belote import TRICK_POINTS, Round, Team
from sparring_golden.belote.rounds import CAPOT_POINTS
from sparring_sim.support.errors import InputError, located, quoted

_OTHER_TICKS = {
    Topic.TAKER: (),
    Topic.BELOTE: ("20", "belote"),
    Topic.CAPOT: ("90", "252", "capot"),
}


def read_round(row: SheetRow, header: Header) -> Round:
    names = header.names
    if (taker := _holder(Topic.TAKER, row, header)) is None:
        raise InputError(f"the taker is missing; write {names.a} or {names.b}")
    a, b = (_number(Column(Topic.POINTS, team), row, header) for team in Team)
    swept = Team.A if a and not b else Team.B if b and not a else None
    capot = _holder(Topic.CAPOT, row, header, if_ticked=swept)
    points, capot = trick_points(a, b, capot, names)
    first, second = (_number(Column(Topic.DECLARATIONS, team), row, header) or 0 for team in Team)
    return Round(taker, points, _holder(Topic.BELOTE, row, header), capot, (first, second))


def trick_points(
    a: int | None, b: int | None, capot: Team | None, names: Names
) -> tuple[tuple[int, int], Team | None]:
    """Both teams' points and the capot, where people write only enough to tell them."""
    for team, own, other in ((Team.A, a, b), (Team.B, b, a)):
        if not other and (own == CAPOT_POINTS or (own is None and capot is team)):
            if capot is team.other:
                scorer, maker = names.of(team), names.of(team.other)
                raise InputError(f"{scorer} has the {own} of a capot, but the capot is by {maker}")
            return (TRICK_POINTS, 0) if team is Team.A else (0, TRICK_POINTS), team
    given = a if a is not None else b
    if given is None:
        raise InputError("both a and b are empty; give the trick points of one team at least")
    if (most := max(given, b or 0)) > TRICK_POINTS:
        raise InputError(
            f"{most} is more than the {TRICK_POINTS} points of all the tricks; "
            "belote and declarations are entered apart"
        )
    rest = TRICK_POINTS - given
    return (rest if a is None else a, rest if b is None else b), capot


@contextmanager
def _cell(column: Column, row: SheetRow, header: Header) -> Iterator[str]:
    with located(f"column {column.name}"):
        yield row.cell(header.columns.get(column, -1))


def _number(column: Column, row: SheetRow, header: Header) -> int | None:
    with _cell(column, row, header) as cell:
        number = plain(cell)
        if column.topic is Topic.POINTS and number == "capot":
            return CAPOT_POINTS
        return None if cell in EMPTY else read_points(number if number.isdecimal() else cell)


def _holder(
    topic: Topic, row: SheetRow, header: Header, if_ticked: Team | None = None
) -> Team | None:
    """The team that is named in the topic's one column, or ticked in a column of its own."""
    holders = set()
    for own in (None, *Team):
        with _cell(Column(topic, own), row, header) as cell:
            team = header.names.find(cell) if cell else None
            if team is None and is_blank(cell):
                continue
            if (is_tick(cell) or plain(cell) in _OTHER_TICKS[topic]) and (own or not team):
                team = own or if_ticked
            elif own and team is not own and not (team and topic in header.merged):
                raise InputError(f"{quoted(cell)} is not a tick; write x, or nothing")
            holders.add(team or header.names.read(cell))
    if len(holders) > 1:
        raise InputError(f"both teams are given as {topic}; only one can be")
    return next(iter(holders), None)
