"""What a class was asked for, and the checking of one submission against it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sparring_grading.containment import Caps, time_limit
from sparring_grading.exam import Exam, refuse_model_faults
from sparring_grading.finding import Missing, Project, RequiredModule
from sparring_grading.further import further_failures
from sparring_grading.headers import Headers, copy_headers
from sparring_grading.marks import criteria, marks_of
from sparring_grading.results import BROKEN, HELD, NOT_SEEN, PARTLY_SEEN, Checked, Mark
from sparring_grading.submissions import Contents, Submission
from sparring_grading.trivial import leaves_an_input_unread, why_trivial
from sparring_sim.check.fixing import Effort
from sparring_sim.check.pipeline import check
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.design import CompileError, Design
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome import FoundFailure, Outcome
from sparring_sim.search.engine import Engine
from sparring_sim.support.errors import InputError, SparringError, ToolError
from sparring_sim.support.files import MEGABYTE
from sparring_sim.testbench.description import with_design
from sparring_sim.testbench.testbench import Testbench

SECONDS_A_CYCLE = 5.0
_FOUR_STATE_SEQUENCES = 8
_MOST_NOTES = 20
_GATES_FOR_A_FIX = 250_000
_SECONDS_TO_PROVE_A_FIX = 5.0
_SHARE_FOR_A_FIX = 0.3
"""Of a submission's time. The limit on gates comes first, unless the machine is very slow."""
_SHARE_FOR_COMPILING = 0.2
"""The part of a submission's time that compiling may take. It usually needs milliseconds."""


class BenchFault(SparringError):
    """The teacher's bench or reference went wrong, which no submission is charged with."""


@dataclass(frozen=True)
class Assignment:
    exams: Sequence[Exam]
    """One for each module. Without the first, a submission scores 0."""
    seed: int
    budget: float
    """Seconds of proof for each submission."""
    caps: Caps = field(default_factory=Caps)
    top: str | None = None
    """What submissions call the first module, if not what the bench does."""
    may_inline: bool = True
    """Whether the first module may do the work of the others, which then need not be there."""
    headers: Headers = ()

    @property
    def summaries(self) -> dict[str, str]:
        """The summary of each rule or output that is graded."""
        return {
            name: rule.summary or (name if name in exam.bench.rules else "")
            for exam in self.exams
            for name, rule in criteria(exam).items()
        }

    @property
    def weights(self) -> dict[str, float]:
        """The weights that the benches give."""
        rules = (pair for exam in self.exams for pair in criteria(exam).items())
        return {name: rule.weight for name, rule in rules}


def settings_in(folder: Path) -> Settings:
    return Settings(folder, timeout=SECONDS_A_CYCLE, is_trusted=False)


@dataclass
class _Handed:
    """What was found of a submission."""

    notes: list[str]
    designs: list[tuple[Exam, Design]] = field(default_factory=list)
    unusable: list[tuple[Exam, str]] = field(default_factory=list)
    """The further modules that cannot be checked, and why."""


def check_submission(assignment: Assignment, submission: Submission, folder: Path) -> Checked:
    """In `folder`, which is empty. Raises BenchFault, Overdue, and ToolError if a tool gives up."""
    contents = Contents(submission, assignment.caps.unpacked_mb * MEGABYTE)
    handed, own = _Handed(contents.notes), folder / "files" / "own"
    try:
        with time_limit(assignment.caps.seconds * _SHARE_FOR_COMPILING, "compiling it"):
            contents.copy_to(own)
            provided = copy_headers(assignment.headers, own.with_name("provided"))
            _find_modules(assignment, Project(own, own.parent, provided), handed)
    except InputError as error:
        return Checked("error", str(error), notes=handed.notes[:_MOST_NOTES])
    notes = list(dict.fromkeys(handed.notes))[:_MOST_NOTES]
    try:
        checked = _checked(assignment, handed.designs, folder)
    except InputError as error:
        ports = (f"{design}: the ports" for _, design in handed.designs)
        if isinstance(error, CompileError) or str(error).startswith((str(own), *ports)):
            return Checked("error", str(error), notes=notes)
        raise BenchFault(str(error)) from None
    except ToolError as error:
        if str(error).startswith("the model of "):
            raise BenchFault(str(error)) from None
        raise
    files = {path for _, design in handed.designs for path in design.unit.files}
    lost = [
        Mark(name, NOT_SEEN, dict.fromkeys(filter(rule.governs, exam.outputs), 0))
        for exam, _ in handed.unusable
        for name, rule in criteria(exam).items()
    ]
    return replace(
        checked,
        verdict="failed" if lost else checked.verdict,
        reason="\n".join(reason for _, reason in handed.unusable),
        files=sorted(str(path) for path in files if path.is_relative_to(own)),
        notes=notes,
        mended_at="" if lost else checked.mended_at,
        marks=_joined([*checked.marks, *lost]),
    )


def _find_modules(assignment: Assignment, project: Project, handed: _Handed) -> None:
    first, *further = assignment.exams
    main = project.find(_wanted(assignment, first))
    handed.designs.append((first, main.design))
    handed.notes += main.notes
    for exam in further:
        try:
            found = project.find(_wanted(assignment, exam), main.design)
        except InputError as error:
            if isinstance(error, Missing) and assignment.may_inline:
                handed.notes.append(
                    f"there is no module {exam.bench.module}, so its rules are not counted: "
                    f"its work is checked through {main.design.top}"
                )
            else:
                handed.unusable.append((exam, str(error)))
        else:
            handed.designs.append((exam, found.design))
            handed.notes += found.notes


def _wanted(assignment: Assignment, exam: Exam) -> RequiredModule:
    bench = exam.bench
    name = assignment.top if assignment.top and exam is assignment.exams[0] else bench.module
    return RequiredModule(
        name, bench.interface, bench.design.parameters, bench.design.sources.defines
    )


def _bench_with(bench: Testbench, design: Design) -> Testbench:
    return replace(with_design(bench, design), options=[], must_cover_from=None)


def _checked(assignment: Assignment, pairs: Sequence[tuple[Exam, Design]], folder: Path) -> Checked:
    benches = [_bench_with(exam.bench, design) for exam, design in pairs]
    settings = settings_in(folder / "out")
    request = Request(Targets(str(pairs[0][1]), benches), settings, assignment.seed)
    own, proof_seconds = folder / "files" / "own", min(assignment.budget, _SECONDS_TO_PROVE_A_FIX)
    effort = Effort(
        assignment.caps.seconds * _SHARE_FOR_A_FIX, proof_seconds, _GATES_FOR_A_FIX, own
    )
    outcome = check(request, assignment.budget, fix=effort)
    if outcome.interrupted or outcome.problems:
        raise ToolError("; ".join(outcome.problems) or "the check was interrupted")
    marks, failures, fix, trivial = [], [], outcome.fix, ""
    for (exam, _), bench in zip(pairs, benches, strict=True):
        found = [f for f in outcome.failures if f.game == bench.name]
        its_marks, further, why = _examined(exam, bench, settings, outcome, found)
        # A slip, such as a reset of the wrong polarity, can also freeze every output.
        if why and (not fix or leaves_an_input_unread(exam, bench.design)):
            its_marks = [replace(m, shares=dict.fromkeys(m.shares, 0.0)) for m in its_marks]
            fix, trivial = None, why if bench is benches[0] else trivial
        marks += its_marks
        failures += [*found, *further]
    warnings = (warning for bench in outcome.benches.values() for warning in bench.warnings)
    failures = [_for_its_author(failure, own) for failure in failures]
    mended = failures[0].suspects[0] if fix else None
    return Checked(
        outcome.verdict,
        marks=marks,
        failures=failures,
        mended_at=f"{mended.file}:{mended.line}" if mended else "",
        fix=fix.diff[fix.diff.index("\n@@") + 1 :] if fix else "",
        trivial=trivial,
        failures_not_shown=outcome.groups_not_shown,
        warnings=[each for each in dict.fromkeys(warnings) if each.startswith(str(folder))],
        evidence=[_evidence(bench, outcome) for bench in benches],
    )


def _examined(
    exam: Exam,
    bench: Testbench,
    settings: Settings,
    outcome: Outcome,
    failures: Sequence[FoundFailure],
) -> tuple[list[Mark], list[FoundFailure], str]:
    """Its marks, a failure for each rule that only the exam found broken, and why it is trivial."""
    if not failures:
        return (
            [
                Mark(name, HELD, dict.fromkeys(filter(rule.governs, exam.outputs), 1.0))
                for name, rule in criteria(exam).items()
            ],
            [],
            "",
        )
    # On gates where it can be: there one X does not hide all else that the design does right.
    engine = Engine(bench, settings, patient=False)
    sequences = exam.sequences_for(bench.interface)
    played = four_state = engine.lockstep.compare(sequences, exam.expected, most_stops=1000)
    if engine.reference_sim and not engine.lockstep.backend.is_four_state:
        step = max(1, len(sequences) // _FOUR_STATE_SEQUENCES)
        four_state = engine.reference_sim.compare(
            Sequences.of(list(sequences)[::step]), most_stops=1
        )
    refuse_model_faults(bench, played)
    marks = list(marks_of(exam, played, four_state, outcome.benches[bench.name], failures))
    broken = [mark.name for mark in marks if mark.verdict == BROKEN]
    further = further_failures(engine, played, broken, failures, is_mended=bool(outcome.fix))
    return marks, further, why_trivial(exam, played)


def _joined(marks: Sequence[Mark]) -> list[Mark]:
    """A rule that several modules have is one rule."""
    joined: dict[str, Mark] = {}
    for mark in marks:
        known = joined.setdefault(mark.name, mark)
        verdicts = {known.verdict, mark.verdict}
        others = verdicts - {HELD, NOT_SEEN} or {PARTLY_SEEN}
        verdict = (
            mark.verdict if len(verdicts) == 1 else BROKEN if BROKEN in others else min(others)
        )
        names = known.shares | mark.shares
        shares = {name: min(known.shares.get(name, 1), names[name]) for name in names}
        joined[mark.name] = Mark(mark.name, verdict, shares)
    return list(joined.values())


def _for_its_author(failure: FoundFailure, own: Path) -> FoundFailure:
    """The failure without the teacher's files and options."""

    def told(text: str) -> str:
        return re.sub(r", or raise --timeout|\.? See \S+\.log", "", text)

    files = ((each, Path(each.file).absolute()) for each in failure.suspects)
    return replace(
        failure,
        suspects=[
            replace(s, file=str(f.relative_to(own))) for s, f in files if f.is_relative_to(own)
        ],
        signature=list(map(told, failure.signature)),
        summary=told(failure.summary),
        scenario=Path(failure.scenario).name,
        scenario_text=told(failure.scenario_text),
        report=told(failure.report),
        waveform=None,
        replay_options=[],
    )


def _evidence(bench: Testbench, outcome: Outcome) -> str:
    found, cycles = outcome.benches[bench.name], outcome.games[bench.name].amount
    scenarios = f"{found.scenarios} scenarios and " * bool(found.scenarios)
    told = f"{bench.module} played {scenarios}{cycles:,} random cycles"
    if found.proof and found.proof.proved:
        return f"{told}, and is proved right for every sequence of inputs."
    return f"{told}{', with no failure. It was not proved' * outcome.passed}."
