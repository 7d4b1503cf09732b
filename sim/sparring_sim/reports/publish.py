"""The files that hold a verdict. Each is this run's and whole, or is not there."""

import json
from pathlib import Path

from sparring_sim.reports import html
from sparring_sim.reports.junit import write_junit
from sparring_sim.reports.regression import outcome_cases
from sparring_sim.results.outcome import FILE_NAME, Outcome
from sparring_sim.support.files import write_whole

JUNIT = "junit.xml"


def withdraw_verdicts(out: Path) -> None:
    for name in (FILE_NAME, JUNIT, html.FILE_NAME) if out.is_dir() else ():
        (out / name).unlink(missing_ok=True)


def save_results(outcome: Outcome, out: Path) -> None:
    write_whole(out / FILE_NAME, json.dumps(outcome.document(), indent=1) + "\n")


def save_reports(
    outcome: Outcome,
    out: Path,
    junit: Path | None = None,
    rulebook: html.Rulebook | None = None,
    *,
    must_prove: bool = False,
) -> Path:
    """Gives the path of the HTML report."""
    save_results(outcome, out)
    write_junit(junit or out / JUNIT, outcome_cases(outcome, must_prove=must_prove))
    return html.write_html(out, outcome, rulebook)
