"""All that is proved of the bundled games: each module at its ports, and the fighter's rules."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.hardware import HARDWARE, our_name
from sparring_cli.bundled.rules import prove_rules
from sparring_sim.check.pipeline import check
from sparring_sim.check.properties import Finding, Status, at_ports, tabulated
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome import FORMAT, FoundFailure
from sparring_sim.scenarios.file import SUFFIX
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import remove_output
from sparring_sim.support.workers import in_parallel
from sparring_sim.testbench.testbench import Testbench

DEFAULT_TIMEOUT = 900
_RULED = ("fighter", "shop")
_SAVED = ("cover-fighter-*", "counterexample-fighter-*", "counterexample-shop-*")
_TUNED_CLAIM = "the tuned build equals the Python model at its ports"


@dataclass(frozen=True)
class Limits:
    jobs: int
    timeout: float = DEFAULT_TIMEOUT
    """Seconds for one proof."""
    deadline: float = float("inf")
    """For all of them, by time.monotonic."""

    def seconds(self) -> float:
        """For a proof that starts now. With no time left, one in the cache is still found."""
        return max(0.001, min(self.timeout, self.deadline - time.monotonic()))


@dataclass
class Proofs:
    findings: list[Finding] = field(default_factory=list)
    failures: list[FoundFailure] = field(default_factory=list)
    """At the ports, shrunk and replayed on the reference simulator."""
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        """A Stream beside modules that are proved does not count against them."""
        statuses = {finding.status for finding in self.findings}
        if Status.REFUTED in statuses:
            return "failed"
        is_whole = Status.PROVED in statuses and all(each.passed for each in self.findings)
        return "proved" if is_whole else "tested"

    def document(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "verdict": self.verdict,
            "failures": [asdict(failure) for failure in self.failures],
            "notes": self.notes,
            **tabulated(self.findings),
        }


def prove_all(targets: Targets, out: Path, limits: Limits) -> Proofs:
    """Traces are saved in `out`, in place of those of the run before.

    Our tuned build is proved along with our default one.
    """
    out.mkdir(parents=True, exist_ok=True)
    for pattern in _SAVED:
        for stale in out.glob(pattern + SUFFIX):
            remove_output(stale)
    is_ours, is_tuned = (targets.design == our_name(tuned) for tuned in (False, True))
    benches = targets.benches
    ruled = [bench for bench in benches if bench.name in _RULED and not is_tuned]
    tasks: list[Callable[[], Proofs]] = [partial(_at_ports, each, out, limits) for each in benches]
    if is_ours and "fighter" in (bench.name for bench in benches):
        tasks.insert(1, partial(_tuned, out / "tuned", limits))
    tasks += [partial(_by_rule, each, out, limits) for each in reversed(ruled)]
    whole = Proofs(notes=[f"{name}: not checked: {why}" for name, why in targets.left_out.items()])
    with in_parallel(tasks, limits.jobs, "Proving") as parts:
        for part in parts:
            whole.findings += part.findings
            whole.failures += part.failures
            whole.notes += part.notes
    whole.notes = list(dict.fromkeys(whole.notes))
    return whole


def _at_ports(bench: Testbench, out: Path, limits: Limits) -> Proofs:
    # Coverage is the regression's to check; a proof leaves nothing out.
    targets = Targets.of(replace(bench, must_cover_from=None))
    request = Request(targets, Settings(out), jobs=limits.jobs)
    outcome = check(request, limits.seconds(), CATALOG, brief=True)
    if outcome.interrupted:
        sys.exit()  # this is a worker, and the signal has reached its parent too
    warnings = [f"warning: {warning}" for warning in outcome.benches[bench.name].warnings]
    return Proofs([at_ports(bench, outcome)], outcome.failures, warnings)


def _tuned(out: Path, limits: Limits) -> Proofs:
    fighter = next(each for each in HARDWARE if each.game == "fighter")
    proofs = _at_ports(fighter.testbench(tuned=True), out, limits)
    return replace(proofs, findings=[replace(proofs.findings[0], claim=_TUNED_CLAIM)])


def _by_rule(bench: Testbench, out: Path, limits: Limits) -> Proofs:
    def untried(reason: str) -> Proofs:
        return Proofs(notes=[f"{bench.module}: checked at its ports and not by rule: {reason}"])

    if bench.waived:
        return untried("the properties know no waiver")
    try:
        return Proofs(prove_rules(bench, out, limits.seconds, limits.jobs))
    except InputError as reason:
        return untried(str(reason))
