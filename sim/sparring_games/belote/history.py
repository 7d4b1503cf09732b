"""A scored sheet as a score keeper's table, or as JSON."""

import re
from dataclasses import asdict
from itertools import islice

from rich import box
from rich.table import Table
from rich.text import Text

from sparring_games.belote.notation import write_extras, write_pair
from sparring_games.belote.sheet import ScoredSheet
from sparring_games.belote.teams import Names
from sparring_golden.belote import Entry, Round, RoundKind, Standing, Team

_NEXT_ROUND = {
    RoundKind.NORMAL: "a normal round",
    RoundKind.RESOLUTION: "a resolution round",
    RoundKind.TIE_BREAK: "a tie-break",
}


def history_table(sheet: ScoredSheet, *, by_round: bool = False, last: int | None = None) -> Table:
    """A row for each round, or only for the `last` so many."""
    names = sheet.names
    shown = list(islice(reversed(sheet.entries.items()), last))[::-1]
    hidden = len(sheet.entries) - len(shown)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Round" if by_round else "Row", justify="right", no_wrap=True)
    for heading in ("Taker", "Entered", "Result"):
        table.add_column(heading, overflow="fold")
    table.add_column("Counted", justify="right", no_wrap=True)
    for name in (names.a, names.b):
        table.add_column(Text(name), justify="right", overflow="fold")
    table.add_column("Reserve", justify="right", no_wrap=True)
    if any(sheet.start.totals) and not hidden:
        table.add_row("", "", "", "start", "", *_running(sheet.start))
    for count, (row, entry) in enumerate(shown, hidden + 1):
        played = entry.entered
        table.add_row(
            str(count if by_round else row),
            Text(names.of(played.taker)),
            Text(entered(played, names)),
            Text(_result(entry, names)),
            write_pair(entry.counted),
            *_running(entry.after),
            style=None if entry.kind is RoundKind.NORMAL else "yellow",
        )
    return table


def entered(played: Round, names: Names) -> str:
    return _named(", ".join([write_pair(played.points), *write_extras(played)]), names)


def last_round(sheet: ScoredSheet) -> str:
    """The last line of the history, in words."""
    entry, names = next(reversed(sheet.entries.values())), sheet.names
    taken = f"{names.of(entry.entered.taker)} took, {entered(entry.entered, names)}"
    score = f"counted {write_pair(entry.counted)}, now {write_pair(entry.after.totals)}"
    return f"Round {len(sheet.entries)}: {taken}; {_result(entry, names)}; {score}"


def _named(text: str, names: Names) -> str:
    """The golden model's words, with the teams' names for their letters."""
    return re.sub(r"\b[AB]\b", lambda letter: names.of(Team(letter[0])), text)


def _running(standing: Standing) -> list[str]:
    return [*map(str, standing.totals), str(standing.reserve or "")]


def _result(entry: Entry, names: Names) -> str:
    if entry.kind is not RoundKind.NORMAL:
        ending = f"{names.of(entry.winner)} wins" if entry.winner else "level, play again"
        return f"{entry.kind.upper()}: {ending}"
    if entry.winner is None:
        return entry.outcome
    paid = f" + reserve {entry.reserve_won}" if entry.reserve_won else ""
    return f"{entry.outcome}: {names.of(entry.winner)} wins{paid}"


def totals(standing: Standing, names: Names) -> str:
    reserve = f", {standing.reserve} in reserve" if standing.reserve else ""
    return f"{names.a} {standing.totals[0]}, {names.b} {standing.totals[1]}{reserve}."


def conclusion(standing: Standing, names: Names) -> str:
    """The winner, or what must be played next, and why."""
    a, b = standing.totals
    if standing.next_round is None:
        return _named(f"{standing.winner} wins the game, {a}-{b}: {standing.why}.", names)
    lines = [
        f"No winner yet at {a}-{b}.",
        f"Next is {_NEXT_ROUND[standing.next_round]}: {standing.why}.",
    ]
    if standing.next_round is RoundKind.TIE_BREAK:
        lines.append("Its points are entered and ignored; its winner wins the game.")
    elif standing.next_round is RoundKind.RESOLUTION:
        lines.append("Its points are entered and ignored; its winner gets the reserve alone.")
    elif standing.reserve:
        lines.append("Its winner gets the reserve on top of that round's points.")
    return "\n".join(lines)


def as_json(sheet: ScoredSheet) -> dict[str, object]:
    end = sheet.end
    return {
        "teams": [sheet.names.a, sheet.names.b],
        "target": end.target,
        "start": sheet.start.totals,
        "totals": end.totals,
        "reserve": end.reserve,
        "winner": end.winner,
        "next": end.next_round,
        "why": end.why,
        "history": [_entry_as_json(row, entry) for row, entry in sheet.entries.items()],
    }


def _entry_as_json(row: int, entry: Entry) -> dict[str, object]:
    return {
        "row": row,
        "kind": entry.kind,
        "entered": asdict(entry.entered),
        "outcome": entry.outcome,
        "winner": entry.winner,
        "counted": entry.counted,
        "reserve_won": entry.reserve_won,
        "totals": entry.after.totals,
        "reserve": entry.after.reserve,
    }
