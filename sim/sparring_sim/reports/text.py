"""Results for a terminal."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sparring_sim.checker import Failure, Result
from sparring_sim.console import out
from sparring_sim.hardware import HardwareGame
from sparring_sim.suite import Suite

LEAD_UP = 6
"""How many actions are shown with a failure."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ROOMY = 10_000
_INDENT = _GAP = 2


def printable(text: str) -> str:
    """Users' text without what would steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def show(console: Console, renderable: RenderableType) -> None:
    """Print without cutting: a line too wide for the terminal wraps, and loses nothing."""
    for line in console.render_lines(renderable, console.options.update_width(_ROOMY), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def as_plain_text(renderable: RenderableType) -> str:
    show(Console(file=(text := io.StringIO()), color_system=None), renderable)
    return text.getvalue()


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    grid = Table(
        *headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in rows:
        grid.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
    return grid


def verdict(passed: bool, rest: str) -> Text:
    word = ("PASS", "bold green") if passed else ("FAIL", "bold red")
    return Text.assemble(word, " ", printable(rest))


def label(result: Result) -> str:
    return f"{result.scenario.game.name}/{result.scenario.name}"


def headline(result: Result) -> Text:
    return verdict(result.passed, ": ".join(filter(None, [label(result), result.scenario.title])))


def trace(result: Result, first: int, last: int) -> Group:
    """Actions `first` to `last`, counted from 1, each with the golden state after it."""
    game, play = result.scenario.game, result.play
    counts = range(max(first, 1), last + 1)
    states = [game.trace_row(play.observations[count - 1]) for count in counts]
    headings = list(dict.fromkeys(heading for state in states for heading in state))
    failing = {failure.count for failure in result.failures}
    rows: list[list[str | Text]] = [
        [
            Text(f"> {count}", "bold red") if count in failing else f"  {count}",
            game.write_action(play.actions[count - 1]),
            *(state.get(heading, "") for heading in headings),
        ]
        for count, state in zip(counts, states, strict=True)
    ]
    # A table that the terminal wraps cannot be read; one in two panels can.
    room = out.width - _INDENT if out.is_terminal else _ROOMY
    return panels([game.unit, "do", *headings], rows, room)


def panels(headings: Sequence[str], rows: Sequence[Sequence[str | Text]], room: int) -> Group:
    """As few tables as fit in `room` characters, each beginning with the first column."""
    widths = [max(map(len, column)) + _GAP for column in zip(headings, *rows, strict=True)]
    groups = [[0, 1]]
    for column in range(2, len(headings)):
        if sum(widths[each] for each in [*groups[-1], column]) - _GAP > room:
            groups.append([0])
        groups[-1].append(column)
    return Group(
        *(
            table([headings[at] for at in group], ([row[at] for at in group] for row in rows))
            for group in groups
        )
    )


def failure_report(result: Result) -> Group:
    files = {"scenario": result.scenario.path, "waveform": result.waveform}
    lines = [Text(printable(f"{name}: {path}")) for name, path in files.items() if path]
    body = Group(failure_details(result), *lines)
    return Group(headline(result), Padding(body, (0, 0, 1, _INDENT), expand=False))


def failure_details(result: Result) -> Group:
    parts = [part for failure in result.failures for part in _failure(result, failure)]
    return Group(*parts, *(Text(printable(f"note: {note}")) for note in result.notes))


def _failure(result: Result, failure: Failure) -> Iterator[RenderableType]:
    yield Text(printable(f"{result.place(failure)}: {failure.summary}\n"), "bold")
    if failure.rows:
        sides = 3 if isinstance(result.scenario.game, HardwareGame) else 2
        rows: Iterator[list[str | Text]] = (
            [
                row.field,
                *[row.expected or "-", row.golden, row.rtl or "-"][:sides],
                Text("<- differs" if row.differs else "", "bold red"),
            ]
            for row in failure.rows
        )
        yield table(["field", *["expected", "golden", "RTL"][:sides], ""], rows)
        yield Text()
    if failure.count:
        yield Text("Leading up to it, in the golden model:")
        yield trace(result, failure.count - LEAD_UP + 1, failure.count)
        yield Text()


def suite_summary(suite: Suite) -> Group:
    rows = []
    for game, results in suite.by_game().items():
        passed = sum(result.passed for result in results)
        actions = sum(len(result.play.actions) for result in results)
        counts = [str(passed), str(len(results) - passed), f"{actions:,} {game.unit}s"]
        rows.append([game.name, *counts, suite.target.against(game)])
    rows += [[name, "-", "-", "-", f"nothing: {reason}"] for name, reason in suite.left_out.items()]
    failed = len(suite.failed)
    totals = f"{len(suite.results) - failed} passed, {failed} failed"
    totals += f", {len(suite.errors)} could not be read" if suite.errors else ""
    return Group(
        table(["game", "passed", "failed", "played", "checked against"], rows),
        verdict(not failed and not suite.errors, totals),
    )
