"""The proofs, as lines of the sign-off report."""

from pathlib import Path

from sparring_sim.design import Design
from sparring_sim.formal.findings import Finding
from sparring_sim.formal.proofs import DEFAULT_SECONDS, prove_all
from sparring_sim.options import cores
from sparring_sim.verdict import Check


def checks(out: Path) -> list[Check]:
    return [_check(finding) for finding in prove_all(Design(), out, cores(), DEFAULT_SECONDS)]


def _check(finding: Finding) -> Check:
    trace = f"trace: {finding.scenario.path}" if finding.scenario else ""
    return Check(
        name=f"{finding.module}: {finding.claim}",
        passed=finding.passed,
        detail="; ".join(filter(None, [finding.status.value, finding.detail, trace])),
        rules=(finding.rule,) if finding.rule else (),
    )
