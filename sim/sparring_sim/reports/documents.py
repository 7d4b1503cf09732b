"""Results as JSON documents."""

from dataclasses import asdict
from typing import Any

from sparring_sim.checker import Result
from sparring_sim.suite import Suite

FORMAT = 1


def suite_document(suite: Suite) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "passed": len(suite.results) - len(suite.failed),
        "failed": len(suite.failed),
        "errors": suite.errors,
        "left_out": suite.left_out,
        "scenarios": [
            _result_document(result, suite.target.against(result.scenario.game))
            for result in suite.results
        ],
    }


def _result_document(result: Result, against: str) -> dict[str, Any]:
    scenario = result.scenario
    return {
        "game": scenario.game.name,
        "name": scenario.name,
        "title": scenario.title,
        "path": str(scenario.path),
        "covers": scenario.covers,
        "checked_against": against,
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
