"""Played scenarios for the terminal."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console, Group, RenderableType

from sparring_sim.report import text
from sparring_sim.report.suite import SharedCause, Suite

MOST_LISTED = 20
"""A longer run names its passes only when asked to."""


def print_suite(screen: Console, suite: Suite, *, trace: bool, verbose: bool) -> None:
    lists_passes = verbose or (len(suite.results) <= MOST_LISTED and not suite.causes)
    for result in suite.results:
        if trace or (result.passed and (lists_passes or (result.notes and not suite.causes))):
            text.show(screen, text.headline(result))
            if trace:
                text.show(screen, text.trace(result, 1, len(result.play.actions)))
                screen.print()
            for note in result.notes if result.passed else ():
                text.show(screen, text.line(f"  note: {note}"))
    explained = (
        set() if verbose else {id(result) for cause in suite.causes for result in cause.results}
    )
    for result in suite.failed:
        if id(result) not in explained:
            text.show(screen, text.failure_report(result))
    findings = [] if verbose else [_finding(cause) for cause in suite.causes]
    text.show(screen, Group(*text.within_a_screen(findings, list(_summary(suite)), verbose)))


def _finding(cause: SharedCause) -> tuple[RenderableType, RenderableType]:
    """The cause in full and in brief."""
    first, *others = cause.results
    names = text.listed([result.scenario.name for result in others], 3)
    also = [text.line(f"{len(others)} more fail from the same cause: {names}")] * bool(others)
    full = text.failure_report(replace(first, failures=[cause.failure]), *also)
    count = f" (and {len(others)} more scenarios)" * bool(others)
    return full, text.verdict(False, f"{text.label(first)}: {cause.failure.summary}{count}")


def _share(suite: Suite, notation: str) -> str:
    if not (share := suite.hardware.get(notation)) or not (share.checked or share.left_out):
        return ""
    done = [f"{share.checked:,} {share.unit}{'s' * (share.checked != 1)}"] * bool(share.checked)
    return f" ({', '.join([*done, *(f'{n:,} {why}' for why, n in share.left_out.items())])})"


def _summary(suite: Suite) -> Iterator[RenderableType]:
    for name, bench in suite.benches.items():
        yield from text.bench_verdicts(name, bench)
        yield from (text.line(f"{name}: {note}") for note in bench.notes)
    for scenario, reason in suite.unchecked:
        yield text.line(f"not checked: {scenario.notation.name}/{scenario.name}: {reason}")
    rows = []
    for notation, results in suite.by_notation().items():
        passed = sum(result.passed for result in results)
        actions = sum(len(result.play.actions) for result in results)
        counts = [str(passed), str(len(results) - passed), f"{actions:,} {notation.unit}s"]
        rows.append(
            [notation.name, *counts, suite.against[notation.name] + _share(suite, notation.name)]
        )
    rows += [[name, "-", "-", "-", f"nothing: {reason}"] for name, reason in suite.left_out.items()]
    failed = len(suite.failed)
    totals = f"{len(suite.results) - failed} passed, {failed} failed"
    totals += f", {len(suite.unchecked)} not checked" if suite.unchecked else ""
    totals += f", {len(suite.errors)} could not be read" if suite.errors else ""
    yield text.table(["name", "passed", "failed", "played", "checked against"], rows)
    yield text.verdict(not failed and not suite.errors, totals)
