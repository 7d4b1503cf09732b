"""JUnit XML, as CI servers read it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from sparring_sim.reports.text import as_plain_text, failure_report, printable
from sparring_sim.suite import Suite
from sparring_sim.verdict import Check

Outcome = Literal["passed", "failure", "error", "skipped"]


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    outcome: Outcome = "passed"
    message: str = ""
    details: str = ""


def suite_cases(suite: Suite) -> Iterator[Case]:
    for result in suite.results:
        game, name = result.scenario.game, result.scenario.name
        if result.passed:
            lines = [result.scenario.title, f"checked against {suite.target.against(game)}"]
            yield Case(game.name, name, details="\n".join(filter(None, [*lines, *result.notes])))
        else:
            first = result.failures[0]
            message = f"{result.place(first)}: {first.summary}"
            yield Case(game.name, name, "failure", message, as_plain_text(failure_report(result)))
    for game_name, reason in suite.left_out.items():
        yield Case(game_name, "all scenarios", "skipped", reason)
    for error in suite.errors:
        yield Case("input", error.partition(": ")[0], "error", error)


def check_cases(sections: Mapping[str, Sequence[Check]]) -> Iterator[Case]:
    for heading, checks in sections.items():
        for check in checks:
            outcome: Outcome = "passed" if check.passed else "failure"
            yield Case(heading, check.name, outcome, check.detail.partition("\n")[0], check.detail)


def write_junit(path: Path, cases: Iterable[Case]) -> None:
    cases = list(cases)
    root = ElementTree.Element("testsuites", _counts(cases), name="sparring")
    for group in dict.fromkeys(case.group for case in cases):
        members = [case for case in cases if case.group == group]
        suite = ElementTree.SubElement(root, "testsuite", _counts(members), name=group)
        for case in members:
            test = ElementTree.SubElement(suite, "testcase", classname=group)
            test.set("name", printable(case.name))
            if case.outcome == "passed":
                body = ElementTree.SubElement(test, "system-out")
            else:
                body = ElementTree.SubElement(test, case.outcome, message=printable(case.message))
            body.text = printable(case.details)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _counts(cases: list[Case]) -> dict[str, str]:
    outcomes = [case.outcome for case in cases]
    return {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "skipped": str(outcomes.count("skipped")),
    }
