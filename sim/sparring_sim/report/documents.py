"""Results as JSON documents."""

from dataclasses import asdict
from typing import Any

from sparring_sim.report.outcome import FORMAT
from sparring_sim.report.suite import Suite
from sparring_sim.scenarios.checker import ScenarioResult


def suite_document(suite: Suite) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "passed": len(suite.results) - len(suite.failed),
        "failed": len(suite.failed),
        "errors": suite.errors,
        "left_out": suite.left_out,
        "not_checked": {f"{s.notation.name}/{s.name}": reason for s, reason in suite.unchecked},
        "findings": [
            {
                "game": cause.results[0].scenario.notation.name,
                "summary": cause.failure.summary,
                "outputs": cause.outputs,
                "kind": cause.kind,
                "rule": cause.rule,
                "scenarios": [result.scenario.name for result in cause.results],
            }
            for cause in suite.causes
        ],
        "benches": {
            name: {"outputs": bench.outputs, "rules": bench.rules, "waived": bench.waived}
            for name, bench in suite.benches.items()
        },
        "hardware": {game: asdict(share) for game, share in suite.hardware.items()},
        "scenarios": [
            _result_document(result, suite.checked_against(result)) for result in suite.results
        ],
    }


def _result_document(result: ScenarioResult, against: str) -> dict[str, Any]:
    scenario = result.scenario
    return {
        "game": scenario.notation.name,
        "name": scenario.name,
        "title": scenario.title,
        "path": str(scenario.path),
        "covers": scenario.covers,
        "checked_against": against,
        "hardware": result.hardware and asdict(result.hardware),
        "actions": len(result.play.actions),
        "passed": result.passed,
        "failures": [
            {
                "place": result.place(failure),
                "action": failure.count,
                "summary": failure.summary,
                "fields": [asdict(row) for row in failure.rows],
            }
            for failure in result.failures
        ],
        "notes": result.notes,
        "waveform": str(result.waveform) if result.waveform else None,
    }
