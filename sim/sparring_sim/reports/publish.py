"""Ending a command with a regression's outcome: every report, then the exit status."""

import sys
from pathlib import Path
from typing import NoReturn

from sparring_sim.cli import INTERRUPTED
from sparring_sim.console import notice
from sparring_sim.regression.outcome import Outcome
from sparring_sim.reports.html import write_html
from sparring_sim.reports.junit import write_junit
from sparring_sim.reports.regression import outcome_cases, print_outcome, save_results


def publish(outcome: Outcome, out: Path, junit: Path | None, *, as_json: bool) -> NoReturn:
    save_results(outcome, out)
    print_outcome(outcome, as_json=as_json)
    current = {Path(failure.scenario).name for failure in outcome.failures}
    if older := {path.name for path in out.glob("failures/*.toml")} - current:
        notice(
            f"{out / 'failures'} keeps {len(older)} from earlier runs, which this one did not find."
        )
    notice(f"Report: {write_html(out, outcome)}")
    write_junit(junit or out / "junit.xml", outcome_cases(outcome))
    sys.exit(0 if outcome.passed else INTERRUPTED if outcome.interrupted else 1)
