"""What became of each property, as `prove` reports it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from sparring_sim.report.outcome import Outcome
from sparring_sim.testbench.testbench import Testbench


class Status(Enum):
    PROVED = "proved"
    REACHED = "reached"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    UNREACHED = "unreached"
    TESTED = "tested"
    """Of a kind that is tested and never proved, and the tests passed."""


@dataclass(frozen=True)
class Finding:
    module: str
    rule: str
    """Empty if it speaks for no single rule."""
    claim: str
    status: Status
    detail: str = ""
    trace: Path | None = None
    """The scenario of the counterexample or of the cover."""

    @property
    def passed(self) -> bool:
        return self.status in (Status.PROVED, Status.REACHED, Status.TESTED)


def at_ports(bench: Testbench, outcome: Outcome) -> Finding:
    """What a check of this bench alone comes to."""
    proof = outcome.benches[bench.name].proof
    detail, trace = proof.statement if proof else "", None
    if outcome.verdict == "proved":
        status = Status.PROVED
    elif outcome.passed:
        status = Status.TESTED if bench.golden.plan else Status.UNDECIDED
    else:
        causes = [*(failure.summary for failure in outcome.failures), *outcome.problems]
        status, detail = Status.REFUTED, next(iter(causes), "a cover was never reached")
        trace = Path(outcome.failures[0].scenario) if outcome.failures else None
    model = "the reference" if bench.reference else "the Python model"
    return Finding(bench.module, "", f"it equals {model} at its ports", status, detail, trace)


def tabulated(findings: Sequence[Finding]) -> dict[str, Any]:
    """The counts, and each finding, as JSON."""
    statuses = Counter(finding.status for finding in findings)
    return {
        "proved": statuses[Status.PROVED],
        "failed": sum(not finding.passed for finding in findings),
        "covered": statuses[Status.REACHED],
        "properties": [
            {
                "module": finding.module,
                "rule": finding.rule or None,
                "property": finding.claim,
                "status": finding.status.value,
                "detail": finding.detail,
                "scenario": str(finding.trace) if finding.trace else None,
            }
            for finding in findings
        ],
    }
