"""The files that hold a verdict. Each is this run's and whole, or is not there."""

import json
from contextlib import suppress
from pathlib import Path

from sparring_sim.report import html
from sparring_sim.report.junit import claim_junit, write_junit
from sparring_sim.report.outcome import FILE_NAME, Outcome
from sparring_sim.report.outcome_text import outcome_cases
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import claim, opens_with, remove_output, write_output

JUNIT, PATCH = "junit.xml", "fix.patch"

_OF_A_CLASS = rb'\A\{\s*"format": \d+,\s*"kind": "class"'


def withdraw_junit(junit: Path) -> None:
    """Remove an earlier report, if that is what the file holds."""
    with suppress(InputError):
        claim_junit(junit)
        remove_output(junit)


def withdraw_verdicts(out: Path, junit: Path | None = None) -> None:
    """Remove the last run's verdicts. Raises InputError if this run's could not take their place.

    With `junit`, the run will write no JUnit report into `out`.
    """
    if opens_with(out / FILE_NAME, _OF_A_CLASS):
        raise InputError(f"{out}: holds the grades of a class; name another --out")
    for name in (FILE_NAME, JUNIT, PATCH, html.FILE_NAME) if out.is_dir() else ():
        remove_output(out / name)
    claim(out / FILE_NAME, out / html.FILE_NAME)
    claim_junit(junit or out / JUNIT)


def save_results(outcome: Outcome, out: Path) -> None:
    write_output(out / FILE_NAME, json.dumps(outcome.document(), indent=1) + "\n")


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
