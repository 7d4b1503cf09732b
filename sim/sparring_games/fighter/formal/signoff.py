"""The proofs, as lines of the sign-off report."""

from pathlib import Path

from sparring_games.fighter.formal.findings import Finding
from sparring_games.hardware import bundled_targets
from sparring_games.proofs import Limits, prove_all
from sparring_sim.support.verdict import Check
from sparring_sim.support.workers import cores
from sparring_sim.testbench.description import Changes


def checks(out: Path) -> list[Check]:
    proofs = prove_all(bundled_targets((), Changes()), out, Limits(cores()))
    return [as_check(finding) for finding in proofs.findings]


def as_check(finding: Finding) -> Check:
    trace = f"trace: {finding.trace}" if finding.trace else ""
    return Check(
        name=f"{finding.module}: {finding.claim}",
        passed=finding.passed,
        detail="; ".join(filter(None, [finding.status.value, finding.detail, trace])),
        rules=(finding.rule,) if finding.rule else (),
    )
