"""`sparring prove`"""

import shlex
import sys
from pathlib import Path

import click
from rich.table import Table
from rich.text import Text

from sparring_sim import console, options
from sparring_sim.design import Design
from sparring_sim.formal.findings import Finding, Status
from sparring_sim.formal.proofs import DEFAULT_SECONDS, prove_all


@click.command(cls=options.TakesRtl)
@options.rtl
@options.out("build/formal", "cover traces and counterexamples, as scenarios")
@options.jobs
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long one proof may take before it counts as failed.",
)
@options.as_json
def command(rtl: tuple[Path, ...], out: Path, jobs: int, timeout: int, as_json: bool) -> None:
    """Prove the rules, for all inputs and for ever.

    Also finds traces that reach each kind of win, and proves the tuned build equal to the
    default export. A property that is undecided counts as failed.

    The proofs also look inside the design, so --rtl takes only a changed copy of our export.
    """
    design = Design(rtl)
    console.notice(f"Proving {design} with SymbiYosys and z3.")
    findings = prove_all(design, out, jobs, timeout)
    failures = [finding for finding in findings if not finding.passed]
    counts = {
        "proved": sum(finding.status is Status.PROVED for finding in findings),
        "failed": len(failures),
        "covered": sum(finding.status is Status.REACHED for finding in findings),
    }
    if as_json:
        console.print_json({**counts, "properties": [_as_json(finding) for finding in findings]})
    else:
        console.out.print(_table(findings))
        for finding in failures:
            _explain(finding, design)
        summary = "\n{proved} proved, {failed} failed, {covered} covers reached.".format(**counts)
        console.out.print(f"{summary} Traces are in {out}", soft_wrap=True)
    if failures:
        sys.exit(1)


def _table(findings: list[Finding]) -> Table:
    table = Table("Result", "Module", "Rule", "Property", box=None, pad_edge=False)
    order = sorted(findings, key=lambda each: (each.module, not each.rule, each.rule))
    for finding in order:
        status = finding.status.value
        result = Text(status, "green") if finding.passed else Text(status.upper(), "bold red")
        table.add_row(result, finding.module, finding.rule, finding.claim)
    return table


def _explain(finding: Finding, design: Design) -> None:
    name = " ".join(filter(None, [finding.module, finding.rule]))
    lines = [f"\n{finding.status.value.upper()} {name}: {finding.claim}"]
    if finding.detail:
        lines.append(f"  {finding.detail}")
    if finding.scenario:
        rtl = ["--rtl", *design.rtl] if design.rtl else []
        lines.append(f"  sparring run {shlex.join(map(str, [finding.scenario.path, *rtl]))}")
    console.out.print("\n".join(lines), soft_wrap=True)


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "module": finding.module,
        "rule": finding.rule or None,
        "property": finding.claim,
        "status": finding.status.value,
        "detail": finding.detail,
        "scenario": str(finding.scenario.path) if finding.scenario else None,
    }
