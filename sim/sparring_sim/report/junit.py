"""JUnit XML, as CI servers read it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from sparring_sim.report.suite import Suite
from sparring_sim.report.text import as_plain_text, failure_report, printable
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import JUNIT_SIGNATURE, claim, opens_with, write_output
from sparring_sim.support.verdict import Check

JUnitResult = Literal["passed", "failure", "error", "skipped"]


@dataclass(frozen=True)
class JUnitCase:
    group: str
    name: str
    outcome: JUnitResult = "passed"
    message: str = ""
    details: str = ""


def suite_cases(suite: Suite) -> Iterator[JUnitCase]:
    for result in suite.results:
        notation, name = result.scenario.notation, result.scenario.name
        if result.passed:
            lines = [result.scenario.title, f"checked against {suite.checked_against(result)}"]
            yield JUnitCase(
                notation.name, name, details="\n".join(filter(None, [*lines, *result.notes]))
            )
        else:
            first = result.failures[0]
            message = f"{result.place(first)}: {first.summary}"
            yield JUnitCase(
                notation.name, name, "failure", message, as_plain_text(failure_report(result))
            )
    for scenario, reason in suite.unchecked:
        yield JUnitCase(scenario.notation.name, scenario.name, "skipped", f"not checked: {reason}")
    for name, reason in suite.left_out.items():
        yield JUnitCase(name, "all scenarios", "skipped", reason)
    for error in suite.errors:
        yield JUnitCase("input", error.partition(": ")[0], "error", error)


def check_cases(sections: Mapping[str, Sequence[Check]]) -> Iterator[JUnitCase]:
    for heading, checks in sections.items():
        for check in checks:
            outcome: JUnitResult = "passed" if check.passed else "failure"
            yield JUnitCase(
                heading, check.name, outcome, check.detail.partition("\n")[0], check.detail
            )


def claim_junit(path: Path) -> None:
    """Raises InputError unless only an earlier report, unedited, would be replaced."""
    if path.is_file() and path.stat().st_size and not opens_with(path, JUNIT_SIGNATURE):
        raise InputError(
            f"{path}: is not a JUnit report of Sparring's, so it is not replaced; "
            "move it, or name another file after --junit"
        )
    claim(path)


def write_junit(path: Path, cases: Iterable[JUnitCase]) -> None:
    claim_junit(path)
    cases = list(_distinct(cases))
    root = ElementTree.Element("testsuites", _counts(cases), name="sparring")
    for group in dict.fromkeys(case.group for case in cases):
        members = [case for case in cases if case.group == group]
        suite = ElementTree.SubElement(root, "testsuite", _counts(members), name=printable(group))
        for case in members:
            test = ElementTree.SubElement(suite, "testcase", classname=printable(group))
            test.set("name", printable(case.name))
            if case.outcome == "passed":
                body = ElementTree.SubElement(test, "system-out")
            else:
                body = ElementTree.SubElement(test, case.outcome, message=printable(case.message))
            body.text = printable(case.details)
    ElementTree.indent(root)
    write_output(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _distinct(cases: Iterable[JUnitCase]) -> Iterator[JUnitCase]:
    """GitLab keeps only the first of two cases that share a name."""
    taken: set[tuple[str, str]] = set()
    for case in cases:
        names = chain([case.name], (f"{case.name} ({number})" for number in count(2)))
        name = next(name for name in map(printable, names) if (case.group, name) not in taken)
        taken.add((case.group, name))
        yield replace(case, name=name)


def _counts(cases: list[JUnitCase]) -> dict[str, str]:
    outcomes = [case.outcome for case in cases]
    return {
        "tests": str(len(cases)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "skipped": str(outcomes.count("skipped")),
    }
