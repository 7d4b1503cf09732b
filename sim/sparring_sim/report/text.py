"""Results for a terminal."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sparring_sim.report.outcome import NEVER_COMPARED, RIGHT, WRONG, WRONG_LATER, BenchOutcome
from sparring_sim.scenarios.checker import Failure, History, ScenarioResult
from sparring_sim.support.console import out

SCREEN_LINES = 60
LEAD_UP = 6
"""How many actions are shown with a failure."""

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_UNLIMITED = 10_000
_INDENT = _GAP = 2
_LINES_AFTER = 4
"""The lines that a command adds, about its report and its logs."""


def printable(text: str) -> str:
    """Users' text without what would steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def show(console: Console, renderable: RenderableType) -> None:
    """Print without cutting: a line too wide for the terminal wraps, and loses nothing."""
    for line in console.render_lines(
        renderable, console.options.update_width(_UNLIMITED), pad=False
    ):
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


def label(result: ScenarioResult) -> str:
    return f"{result.scenario.notation.name}/{result.scenario.name}"


def headline(result: ScenarioResult) -> Text:
    return verdict(result.passed, ": ".join(filter(None, [label(result), result.scenario.title])))


def trace(result: ScenarioResult, first: int, last: int) -> Group:
    """Actions `first` to `last`, counted from 1, each with the golden state after it."""
    notation, play = result.scenario.notation, result.play
    counts = range(max(first, 1), last + 1)
    states = [notation.trace_row(play.observations[count - 1]) for count in counts]
    headings = list(dict.fromkeys(heading for state in states for heading in state))
    failing = {failure.count for failure in result.failures}
    rows: list[list[str | Text]] = [
        [
            Text(f"> {count}", "bold red") if count in failing else f"  {count}",
            notation.write_action(play.actions[count - 1]),
            *(state.get(heading, "") for heading in headings),
        ]
        for count, state in zip(counts, states, strict=True)
    ]
    return panels([notation.unit, "do", *headings], rows, _line_width())


def _line_width() -> int:
    """A table that the terminal wraps cannot be read; one in two panels can."""
    return out.width - _INDENT if out.is_terminal else _UNLIMITED


def _history(history: History) -> Group:
    rows: list[list[str | Text]] = [
        [Text(f"> {cycle}", "bold red") if index == history.failing else f"  {cycle}", *rest]
        for index, (cycle, *rest) in enumerate(history.rows)
    ]
    # The model's other values are the first to go, where there is no space for them.
    marks = [at + 1 for at, heading in enumerate(history.headings) if heading in ("RTL", "do")]
    needed = max(marks, default=len(history.headings))
    widths = [max(map(len, column)) + _GAP for column in zip(history.headings, *rows, strict=True)]
    shown = max(needed, sum(width <= _line_width() + _GAP for width in accumulate(widths)))
    return panels(history.headings[:shown], [row[:shown] for row in rows], _line_width())


def panels(headings: Sequence[str], rows: Sequence[Sequence[str | Text]], line_width: int) -> Group:
    """As few tables as fit in `line_width` characters, each beginning with the first column."""
    widths = [max(map(len, column)) + _GAP for column in zip(headings, *rows, strict=True)]
    groups = [[0, 1][: len(headings)]]
    for column in range(2, len(headings)):
        if sum(widths[each] for each in [*groups[-1], column]) - _GAP > line_width:
            groups.append([0])
        groups[-1].append(column)
    return Group(
        *(
            table([headings[at] for at in group], ([row[at] for at in group] for row in rows))
            for group in groups
        )
    )


def failure_report(result: ScenarioResult, *more: RenderableType) -> Group:
    files = {"scenario": result.scenario.path, "waveform": result.waveform}
    lines = [Text(printable(f"{name}: {path}")) for name, path in files.items() if path]
    body = Group(failure_details(result), *lines, *more)
    return Group(headline(result), Padding(body, (0, 0, 1, _INDENT), expand=False))


def failure_details(result: ScenarioResult, *, titled: bool = True) -> Group:
    parts = [part for failure in result.failures for part in _failure(result, failure, titled)]
    return Group(*parts, *(Text(printable(f"note: {note}")) for note in result.notes))


def _failure(result: ScenarioResult, failure: Failure, titled: bool) -> Iterator[RenderableType]:
    if titled:
        yield Text(printable(f"{result.place(failure)}: {failure.summary}\n"), "bold")
    if failure.transactions:
        yield Group(*map(line, failure.transactions), Text())
    if failure.rows:
        cells = [
            [row.field, row.expected, row.golden, row.rtl, "<- differs" * row.differs]
            for row in failure.rows
        ]
        headings = ["field", "expected", "golden", "RTL", ""]
        used = [at for at in range(len(headings) - 1) if any(row[at] for row in cells)]
        yield table(
            [*(headings[at] for at in used), ""],
            ([*(r[at] or "-" for at in used), Text(r[-1] or "", "bold red")] for r in cells),
        )
        yield Text()
    if failure.history:
        yield _history(failure.history)
        if idle := failure.history.idle_inputs:
            yield line(f"Inputs that stay 0: {', '.join(idle)}")
        yield Text()
    elif 0 < failure.count <= len(result.play.observations):
        yield Text("Leading up to it, in the golden model:")
        yield trace(result, failure.count - LEAD_UP + 1, failure.count)
        yield Text()


def line(text: str) -> Text:
    return Text(printable(text))


def listed(names: Sequence[str], most: int = 8) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def count_lines(renderables: Iterable[RenderableType]) -> int:
    return as_plain_text(Group(*renderables)).count("\n")


def within_a_screen(
    findings: Sequence[tuple[RenderableType, RenderableType]],
    rest: Sequence[RenderableType],
    verbose: bool,
) -> list[RenderableType]:
    """Each finding in full or in brief, the first ones in full, and then the rest."""
    if verbose:
        return [*(full for full, _ in findings), *rest]
    hint = line("-v shows each of these in full.")
    for count in range(len(findings), 0, -1):
        shown = [full if number < count else brief for number, (full, brief) in enumerate(findings)]
        shown += [hint] * (count < len(findings))
        if count == 1 or count_lines([*shown, *rest]) <= SCREEN_LINES - _LINES_AFTER:
            return [*shown, *rest]
    return list(rest)


def bench_verdicts(name: str, bench: BenchOutcome) -> Iterator[Text]:
    """By output and by rule, where any is less than right; and what was waived."""

    def by_verdict(verdicts: Mapping[str, str], kinds: Sequence[str], good: str) -> str:
        groups = {
            kind: [key for key in verdicts if verdicts[key] == kind] for kind in (*kinds, good)
        }
        parts = [f"{kind}: {listed(groups[kind])}" for kind in kinds if groups[kind]]
        rest = groups[good]
        others = [f"{good}: {listed(rest) if len(rest) < 5 else len(rest)}"] if rest else []
        return "; ".join([*parts, *others]) if parts else ""

    if outputs := by_verdict(bench.outputs, (WRONG, WRONG_LATER, NEVER_COMPARED), RIGHT):
        yield line(f"{name} outputs {outputs}")
    if "broken" in bench.rules.values():
        yield line(f"{name} rules {by_verdict(bench.rules, ('broken', 'not seen'), 'held')}")
    for waived, summary in bench.waived.items():
        yield line(f"{name} waived: {waived} ({summary})")
