"""`sparring signoff`"""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.bundled import rulebook
from sparring_cli.bundled.signoff import run_regression, run_sections
from sparring_cli.verdicts import GivesVerdict
from sparring_sim.report import text
from sparring_sim.report.html import write_html
from sparring_sim.report.junit import check_cases, write_junit
from sparring_sim.report.outcome_text import conclusion, outcome_cases
from sparring_sim.report.publish import JUNIT, save_results
from sparring_sim.support import console


@click.command(cls=GivesVerdict)
@options.out("build/signoff", "the report and everything behind it")
@click.option(
    "--make", "make_targets", multiple=True, metavar="TARGET", help="Report this make target too."
)
@options.as_json
def command(out: Path, make_targets: tuple[str, ...], as_json: bool) -> None:
    """Run every check and write one HTML report."""
    screen = console.err if as_json else console.out
    outcome = run_regression(out)
    save_results(outcome, out)
    text.show(screen, text.verdict(outcome.passed, f"Random regression: {conclusion(outcome)}"))
    passed, sections = outcome.passed, {}
    for heading, checks in run_sections(out, make_targets):
        sections[heading] = checks
        failed = [check for check in checks if not check.passed]
        passed &= not failed
        held = f"{len(checks) - len(failed)} of {len(checks)} checks held"
        text.show(screen, text.verdict(not failed, f"{heading}: {held}"))
        for check in failed:
            screen.print(text.printable(f"  {check.name}: {check.detail}"), soft_wrap=True)
    report = write_html(out, outcome, rulebook(outcome), sections)
    write_junit(out / JUNIT, [*outcome_cases(outcome), *check_cases(sections)])
    text.show(screen, text.verdict(passed, f"Report: {report}"))
    if as_json:
        listed = {heading: list(map(asdict, checks)) for heading, checks in sections.items()}
        console.print_json({"passed": passed, "report": str(report), "sections": listed})
    sys.exit(0 if passed else 1)
