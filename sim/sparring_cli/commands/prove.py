"""`sparring prove`"""

import json
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

import click
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sparring_cli import options
from sparring_cli.bundled.proofs import (
    DEFAULT_TIMEOUT,
    Limits,
    Proofs,
    prove_all,
)
from sparring_cli.targets import TakesRtl, TargetOptions, design, with_choice
from sparring_cli.verdicts import clear_logs, mention_logs, publish
from sparring_sim.check.pipeline import check
from sparring_sim.check.properties import Finding, Status, at_ports, tabulated
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report import text
from sparring_sim.report.junit import JUnitCase, JUnitResult, write_junit
from sparring_sim.report.outcome import FILE_NAME
from sparring_sim.report.outcome_text import replay_command
from sparring_sim.report.publish import JUNIT
from sparring_sim.search.plan import DEFAULT_BUDGET
from sparring_sim.support import console, interrupts
from sparring_sim.support.outputs import write_output


@click.command(cls=TakesRtl)
@design
@with_choice
@options.budget(None, "all the proofs may take together")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="How long one proof may take before it counts as failed. "
    f"[default: --budget, or else {DEFAULT_BUDGET:g}; {DEFAULT_TIMEOUT} for the bundled games]",
)
@options.jobs
@options.out("build/formal", "the results, the cover traces and the counterexamples")
@options.junit
@options.as_json
def command(
    choice: TargetOptions,
    budget: float | None,
    timeout: int | None,
    jobs: int,
    out: Path,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Prove a design equal to its model, for all inputs and for ever.

    RTL replaces the bench's own design. With no --bench or --reference it is the bundled games,
    and our export, or a changed copy of it, is also proved rule by rule.

    \b
    proved  0  equal for every input sequence after reset
    tested  1  no failure was found, and the verdict says why there is no proof
    failed  1  a counterexample, saved as a scenario
    error   2  bad input, a fault of the model, or a missing tool
    """
    targets, settings = choice.targets(choice.games), Settings(out)
    clear_logs(settings, targets.benches)
    usual = DEFAULT_TIMEOUT if choice.is_bundled else DEFAULT_BUDGET
    seconds = min((limit for limit in (budget, timeout) if limit is not None), default=usual)
    if choice.is_bundled:
        console.notice(f"Proving {targets.design}.")
        deadline = float("inf") if budget is None else time.monotonic() + budget
        proofs = prove_all(targets, out, Limits(jobs, seconds, deadline))
        mention_logs(settings, targets.benches)
        _publish_table(proofs, targets, out, junit, as_json)
    request = Request(targets, settings, jobs=jobs)
    outcome = check(request, seconds, choice.catalog(targets), brief=True)
    mention_logs(settings, targets.benches)
    counts = {} if outcome.interrupted else tabulated([at_ports(targets.benches[0], outcome)])
    publish(outcome, out, junit, as_json=as_json, must_prove=True, more=counts)


def _publish_table(
    proofs: Proofs, targets: Targets, out: Path, junit: Path | None, as_json: bool
) -> NoReturn:
    with interrupts.ignored():
        write_output(out / FILE_NAME, json.dumps(proofs.document(), indent=1) + "\n")
        write_junit(junit or out / JUNIT, _cases(proofs))
        if as_json:
            console.print_json(proofs.document())
        else:
            lines = [*_details(proofs, targets), Text(), _conclusion(proofs, out)]
            text.show(console.out, Group(_table(proofs.findings), *lines))
        sys.stdout.flush()
    sys.exit(0 if proofs.verdict == "proved" else 1)


def _cases(proofs: Proofs) -> Iterator[JUnitCase]:
    for finding in proofs.findings:
        outcome: JUnitResult = "passed" if finding.passed else "failure"
        if finding.status is Status.TESTED:
            outcome = "skipped" if len(proofs.findings) > 1 else "failure"
        name = ": ".join(filter(None, [finding.rule, finding.claim]))
        message = ": ".join(filter(None, [finding.status.value, finding.detail]))
        trace = f"\ntrace: {finding.trace}" if finding.trace else ""
        yield JUnitCase(finding.module, name, outcome, message, message + trace)


def _table(findings: Sequence[Finding]) -> Table:
    rows: list[list[str | Text]] = []
    for finding in sorted(findings, key=lambda each: (each.module, not each.rule, each.rule)):
        status = finding.status.value
        result = Text(status, "green") if finding.passed else Text(status.upper(), "bold red")
        if finding.status is Status.TESTED:
            result = Text("not proved", "yellow")
        rows.append([result, finding.module, finding.rule, finding.claim])
    return text.table(["Result", "Module", "Rule", "Property"], rows)


def _details(proofs: Proofs, targets: Targets) -> Iterator[RenderableType]:
    yield Text()
    for finding in proofs.findings:
        if finding.passed and not finding.rule:
            yield text.line(f"{finding.module}: {finding.detail}")
    yield from map(text.line, proofs.notes)
    replaying = {bench.module: bench.options for bench in targets.benches}
    shown = {Path(failure.scenario) for failure in proofs.failures}
    alike: dict[object, list[Finding]] = {}
    for each in proofs.findings:
        if not each.passed and each.trace not in shown:
            alike.setdefault((each.module, each.status, each.detail, each.trace), []).append(each)
    for first, *others in alike.values():
        name = " ".join(filter(None, [first.module, first.rule]))
        more = f" (and {len(others)} more)" if others else ""
        yield text.line(f"\n{first.status.value.upper()} {name}: {first.claim}{more}")
        if first.detail:
            yield text.line(f"  {first.detail}")
        if first.trace:
            words = ["sparring", "run", str(first.trace), *replaying[first.module]]
            yield text.line(f"  {shlex.join(words)}")
    for failure in proofs.failures:
        yield Text()
        yield text.verdict(False, f"{failure.game}: {failure.summary}")
        yield text.line(f"{failure.report}replay: {replay_command(failure)}")


def _conclusion(proofs: Proofs, out: Path) -> Text:
    counts = "{proved} proved, {failed} failed, {covered} covers reached.".format(
        **tabulated(proofs.findings)
    )
    return text.verdict(proofs.verdict == "proved", f"{counts} Traces are in {out}")
