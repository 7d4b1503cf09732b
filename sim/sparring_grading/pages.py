"""What a graded class leaves: a spreadsheet, a page for the teacher, and one for each student."""

import csv
import hashlib
import io
import json
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.console import Group, RenderableType

from sparring_grading.results import BROKEN, HELD, LATE, Checked, GradedClass
from sparring_sim.report import text
from sparring_sim.report.html import FILE_NAME as REPORT
from sparring_sim.report.html import render
from sparring_sim.report.junit import JUnitCase, JUnitResult, claim_junit, write_junit
from sparring_sim.report.outcome import FILE_NAME
from sparring_sim.report.publish import JUNIT
from sparring_sim.support.outputs import claim, remove_output, write_output

GRADES, CLASS_PAGE, FEEDBACK = "grades.csv", "class.html", "feedback"

_LONGEST_STEM = 50


@dataclass(frozen=True)
class _Difficulty:
    """How a class did on one rule."""

    name: str
    summary: str
    broken: int
    """The number of submissions that broke it."""
    unseen: int
    counted: int


def claim_class(
    roster: Iterable[str], graded: Iterable[str], out: Path, junit: Path | None
) -> None:
    """Raises InputError if saving the `graded` part of `roster` would lose a teacher's work."""
    pages = page_names(roster)
    claim(out / GRADES, out / CLASS_PAGE, out / FILE_NAME)
    claim(*(out / FEEDBACK / pages[name] for name in graded))
    claim_junit(junit or out / JUNIT)


def save_class(graded: GradedClass, out: Path, junit: Path | None = None) -> None:
    claim_class(graded.roster, graded.submissions, out, junit)
    scores, pages = graded.scores, page_names(graded.roster)
    for name, checked in graded.submissions.items():
        page = render(
            "grade_feedback.html",
            name=name,
            score=scores[name],
            checked=checked,
            points=graded.rubric.points(checked),
            summaries=graded.rubric.summaries,
            title=graded.title,
            waived=graded.waived,
        )
        write_output(out / FEEDBACK / pages[name], page)
    current = {pages[name] for name in graded.submissions}
    for path in (out / FEEDBACK).glob("*.html"):
        if path.name not in current:
            remove_output(path)
    for name in (JUNIT, REPORT):
        remove_output(out / name)
    bands = Counter(int(score // 10) for score in scores.values())
    overview = render(
        "grade_class.html",
        graded=graded,
        scores=scores,
        conclusion=conclusion(graded),
        links={name: f"{FEEDBACK}/{page}" for name, page in pages.items()},
        remarks={name: remark(checked) for name, checked in graded.submissions.items()},
        bands=[bands[band] for band in range(11)],
        difficulties=_difficulties(graded),
    )
    write_output(out / CLASS_PAGE, overview)
    write_output(out / GRADES, _spreadsheet(graded, pages))
    write_junit(junit or out / JUNIT, _cases(graded))
    write_output(out / FILE_NAME, json.dumps(graded.document(), indent=1) + "\n")


def page_names(names: Iterable[str]) -> dict[str, str]:
    """Each safe on any file system, also one that folds case, and none the same as another."""
    stems = {n: re.sub(r"[^\w.-]+", "_", n).strip("._-")[:_LONGEST_STEM] for n in names}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {
        name: f"{stem}.html"
        if stem and uses[stem.casefold()] == 1
        else f"{stem}~{hashlib.sha256(name.encode()).hexdigest()[:8]}.html"
        for name, stem in stems.items()
    }


def remark(checked: Checked) -> str:
    """What cost points, in one line."""
    faults = [
        f"{verdict}: {text.listed(names, 5)}"
        for verdict in (BROKEN, LATE)
        if (names := [mark.name for mark in checked.marks if mark.verdict == verdict])
    ]
    if checked.failures and not faults:
        faults.append(checked.failures[0].summary)
    if unseen := sum(mark.verdict not in (BROKEN, LATE, HELD) for mark in checked.marks):
        faults.append(f"{unseen} not seen to hold in full")
    reason = " ".join(" ".join(checked.reason.splitlines()[:2]).split())
    mended = checked.mended_at and f"one small edit fixes it, at {checked.mended_at}"
    return "; ".join(
        filter(None, [reason, mended, *([checked.trivial] if checked.trivial else faults)])
    )


def conclusion(graded: GradedClass) -> str:
    scores, (shard, shards) = list(graded.scores.values()), graded.shard
    verdicts = Counter(checked.verdict for checked in graded.submissions.values())
    counts = [f"{verdicts[v]} {v}" for v in ("proved", "tested", "failed") if verdicts[v]]
    counts += [f"{verdicts['error']} could not be checked"] * bool(verdicts["error"])
    parts = [f"Shard {shard}/{shards}"] * (shards > 1)
    parts.append(f"{len(scores)} submission{'s' * (len(scores) != 1)}")
    if scores:
        parts[-1] += f": {', '.join(counts)}"
        parts.append(f"Median {statistics.median(scores):.1f}, mean {statistics.mean(scores):.1f}")
    return ". ".join(parts) + "."


def class_text(graded: GradedClass) -> RenderableType:
    scores, checked = graded.scores, graded.submissions.items()
    rows = [[name, f"{scores[name]:g}", each.verdict, remark(each)] for name, each in checked]
    return Group(
        text.table(["submission", "score", "verdict", "why"], rows),
        *(text.line(f"{name}: {note}") for name, each in checked for note in each.notes),
        *(text.line(f"Waived: {name} ({what})") for name, what in graded.waived.items()),
        text.line(conclusion(graded)),
    )


def _difficulties(graded: GradedClass) -> list[_Difficulty]:
    """The most broken first."""
    found = []
    for name, summary in graded.rubric.summaries.items():
        marks = (mark for checked in graded.submissions.values() for mark in checked.marks)
        verdicts = Counter(mark.verdict for mark in marks if mark.name == name)
        broken, counted = verdicts[BROKEN] + verdicts[LATE], verdicts.total()
        found.append(_Difficulty(name, summary, broken, counted - broken - verdicts[HELD], counted))
    return sorted(found, key=lambda each: (-each.broken, -each.unseen))


def _spreadsheet(graded: GradedClass, pages: dict[str, str]) -> str:
    rubric, scores = graded.rubric, graded.scores
    writer = csv.writer(sheet := io.StringIO())
    headings = ["name", "score", "verdict", "why", "notes", "feedback", *rubric.summaries]
    writer.writerow(map(_inert, headings))
    for name, checked in graded.submissions.items():
        points = {key: f"{earned:.2f}" for key, (earned, _) in rubric.points(checked).items()}
        told = [remark(checked), "; ".join(checked.notes), f"{FEEDBACK}/{pages[name]}"]
        cells = [name, f"{scores[name]:g}", checked.verdict, *told]
        writer.writerow(map(_inert, [*cells, *(points.get(key, "") for key in rubric.summaries)]))
    return sheet.getvalue()


def _inert(cell: str) -> str:
    """So that no spreadsheet takes it for a formula, also one that splits lines at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", text.printable(cell))  # noqa: RUF001


def _cases(graded: GradedClass) -> Iterator[JUnitCase]:
    scores = graded.scores
    for name, checked in graded.submissions.items():
        message = f"{scores[name]:g} of 100: {remark(checked) or checked.verdict}"
        details = [message, checked.reason, *(f"{f.summary}\n{f.report}" for f in checked.failures)]
        outcome: JUnitResult = "error" if checked.verdict == "error" else "failure"
        outcome = "passed" if checked.passed else outcome
        yield JUnitCase(graded.title, name, outcome, message, "\n".join(filter(None, details)))
