"""What the evidence says of each of the design's own assertions, assumptions and covers."""

import re
from collections.abc import Sequence

from sparring_sim.check.evidence import Evidence
from sparring_sim.frontend.assertions.records import Assertion
from sparring_sim.ir.assertions import FAILS, REACHED
from sparring_sim.report.outcome import AssertionResult, FoundFailure
from sparring_sim.testbench.testbench import Testbench


def assertion_results(bench: Testbench, evidence: Evidence) -> list[AssertionResult]:
    results, never = [], evidence.reached.never
    for each in bench.design.unit.assertions:
        results.append(result := AssertionResult(each.label, each.kind, each.file, each.line, ""))
        if not each.role:
            result.status = "unchecked" if each.unchecked else "waived"
            result.detail = each.unchecked
        elif each.role == "assume":
            result.status = "assumed"
        elif each.role == "cover" and (path := evidence.cover_scenarios.get(each.key)):
            result.status, result.scenario = "reached", str(path)
        elif each.role == "cover" and REACHED + each.reached not in evidence.reached.goals:
            result.status = "undecided"
        elif each.role == "cover":
            result.status = "unreachable" if REACHED + each.reached in never else "unreached"
        elif failure := failure_of_assertion(each, bench, evidence.failures):
            result.status, result.scenario = "failed", failure.scenario
        elif FAILS + each.failed in evidence.broken.traces:
            result.status, result.detail = "failed", "on the gates; fix the others to see how"
        else:
            unproved = "undecided" if evidence.is_failing else "tested"
            result.status = "proved" if each in evidence.holding else unproved
            # `assert (0)` says that it is never reached, so then it is not vacuous.
            is_idle = each.has_trigger and REACHED + each.reached in never
            if is_idle and each.words not in ("(0)", "(1'b0)"):
                result.vacuous, result.detail = True, "it is never triggered"
            elif each.is_trivial:
                result.vacuous, result.detail = True, "no finite trace could break it"
    return results


def failure_of_assertion(
    each: Assertion, bench: Testbench, failures: Sequence[FoundFailure]
) -> FoundFailure | None:
    said = re.escape(bench.design.unit.explain(each.failed)) + r"(?!\d)"
    return next((failure for failure in failures if re.search(said, failure.summary)), None)
