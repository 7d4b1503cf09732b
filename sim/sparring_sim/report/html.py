"""One self-contained page: the verdict, each failure drawn, and the evidence for each rule."""

import marshal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2

from sparring_sim.report import outcome_text, text
from sparring_sim.report.outcome import Outcome
from sparring_sim.scenarios.notation import Notation, Scenario
from sparring_sim.support.cache import cached
from sparring_sim.support.outputs import write_output
from sparring_sim.support.verdict import Check

FILE_NAME = "report.html"

Sections = Mapping[str, Sequence[Check]]
Rulebook = Mapping[Notation[Any, Any, Any], Sequence[Scenario]]
"""Games whose rules the page lists, each with its own scenarios."""


@dataclass(frozen=True)
class _Rule:
    id: str
    summary: str
    scenarios: list[Scenario]
    points: list[tuple[str, int]]
    checks: list[Check]

    @property
    def holes(self) -> int:
        return sum(not hits for _, hits in self.points)


class _Environment(jinja2.Environment):
    """Keeps compiled templates in the cache, since compiling takes far longer than filling them."""

    def compile(self, source: Any, *args: Any, **kwargs: Any) -> Any:
        afresh = partial(super().compile, source, *args, **kwargs)

        def build(folder: Path) -> None:
            (folder / "code").write_bytes(marshal.dumps(afresh()))

        versions: list[str | bytes] = [sys.version, jinja2.__version__, Path(__file__).read_bytes()]
        with suppress(OSError):
            folder = cached("templates", [source, repr(args), *versions], build)
            return marshal.loads((folder / "code").read_bytes())
        return afresh()


def render(template: str, **values: object) -> str:
    """Users' text stays text."""
    environment = _Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        runs=_runs,
        thousands="{:,}".format,
        covered=outcome_text.covered,
        replay=outcome_text.replay_command,
        facts=outcome_text.facts,
    )
    return environment.get_template(template).render(values)


def write_html(
    out: Path, outcome: Outcome, rulebook: Rulebook | None = None, sections: Sections | None = None
) -> Path:
    """`sections` holds what else was checked, by heading."""
    sections = sections or {}
    checks = [check for section in sections.values() for check in section]
    page = render(
        "report.html",
        outcome=outcome,
        passed=outcome.passed and all(check.passed for check in checks),
        conclusion=outcome_text.conclusion(outcome),
        sections=sections,
        rules=dict(_rules(outcome, rulebook or {}, checks)),
    )
    write_output(out / FILE_NAME, page)
    return out / FILE_NAME


def _rules(
    outcome: Outcome, rulebook: Rulebook, checks: Sequence[Check]
) -> Iterator[tuple[str, list[_Rule]]]:
    games = [game for game in rulebook if game.name in outcome.games]
    scenarios = [scenario for game in games for scenario in rulebook[game]]
    points: dict[str, list[tuple[str, int]]] = {}
    for game in games:
        for point, hits in outcome.games[game.name].coverage.items():
            rule = game.coverage_points.get(point, "")
            name = point if rule in game.rules else f"{game.name}: {point}"
            points.setdefault(rule, []).append((name, hits))
    for game in games:
        yield (
            game.name,
            [
                _Rule(
                    rule,
                    summary,
                    [scenario for scenario in scenarios if rule in scenario.covers],
                    points.get(rule, []),
                    [check for check in checks if rule in check.rules],
                )
                for rule, summary in game.rules.items()
            ],
        )


def _runs(values: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Start, length and value of each stretch over which a signal holds."""
    start = 0
    for value, stretch in groupby(values):
        length = len(list(stretch))
        yield start, length, value
        start += length
