"""`sparring grade`"""

import sys
from dataclasses import replace
from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.bundled.hardware import FIGHTING, HARDWARE, bundled_targets
from sparring_cli.targets import TakesRtl, TargetOptions, with_choice
from sparring_games.exports import exported, golden_folder
from sparring_grading.assignment import Assignment
from sparring_grading.classroom import check_class, set_exams
from sparring_grading.containment import Caps
from sparring_grading.headers import headers_in
from sparring_grading.pages import (
    CLASS_PAGE,
    FEEDBACK,
    GRADES,
    claim_class,
    class_text,
    save_class,
)
from sparring_grading.results import GradedClass, Rubric
from sparring_grading.reuse import assignment_digest, own_packages
from sparring_grading.roster import open_class
from sparring_grading.submissions import as_text
from sparring_grading.weights import read_weights
from sparring_sim.report import text
from sparring_sim.support import console, interrupts
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE
from sparring_sim.testbench.description import prepare
from sparring_sim.testbench.testbench import Testbench

DEFAULT_OUT = "build/grade"
CLASS_BUDGET = 30.0


class _Grades(TakesRtl):
    owns_out = False  # earlier grades stay until there are new ones


@click.command(cls=_Grades)
@click.argument("folder", metavar="CLASS", type=click.Path(exists=True, path_type=Path))
@with_choice
@click.option(
    "--weight",
    "stated",
    multiple=True,
    metavar="NAME=N",
    help="The weight of a rule or an output; NAME may hold *. [default: the bench's, or 1]",
)
@click.option(
    "--weights",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of such weights.",
)
@click.option(
    "--show-fix",
    is_flag=True,
    help="Where one small edit fixes a design, show it in the feedback, and not only its line.",
)
@options.budget(CLASS_BUDGET, "the proof of each submission may take")
@click.option(
    "--max-time",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help=f"The cap on each submission's time. [default: {Caps.seconds:g} more than --budget]",
)
@click.option(
    "--max-memory",
    type=click.IntRange(500, 10**7),
    default=Caps.memory_mb,
    show_default=True,
    metavar="MB",
    help="The cap on its memory.",
)
@click.option(
    "--max-size",
    type=click.IntRange(1, 10**5),
    default=Caps.unpacked_mb,
    show_default=True,
    metavar="MB",
    help="The cap on its size, unpacked.",
)
@options.seed
@options.jobs
@options.shard
@options.out(DEFAULT_OUT, "the grades, the pages, and what a second run need not check again")
@options.junit
@options.as_json
def command(
    choice: TargetOptions,
    folder: Path,
    stated: tuple[str, ...],
    weights: Path | None,
    show_fix: bool,
    budget: float,
    max_time: float | None,
    max_memory: int,
    max_size: int,
    seed: int,
    jobs: int,
    shard: tuple[int, int],
    out: Path,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Check a whole class, with partial credit and a page of feedback for each.

    CLASS is a folder or a zip file: the download of Canvas, Moodle, Blackboard or Gradescope, or
    one in which each subfolder, zip file or Verilog file is a submission. With no --bench or
    --reference the assignment is the fighting game.

    Exit status: 0 the class was graded, whatever its scores; 2 a fault of the bench or an option.
    """
    opened = open_class(folder, out, max_size * MEGABYTE)
    handed_in = click.get_current_context().with_resource(opened)
    submissions = handed_in.submissions
    if handed_in.site:
        console.notice(f"Reading {folder} as a {handed_in.site} export.")
    if handed_in.passed_over:
        console.notice(f"Not submissions: {text.listed(list(map(as_text, handed_in.passed_over)))}")
    roster, ours = [each.name for each in submissions], submissions[shard[0] - 1 :: shard[1]]
    claim_class(roster, [each.name for each in ours], out, junit)
    benches = _benches(choice)
    exams = set_exams(benches, seed)
    caps = Caps(max_time or Caps.seconds + budget, max_memory, max_size)
    references = benches[0].reference, benches[0].transaction_reference
    designs = [benches[0].design, *filter(None, references)]
    headers = headers_in(
        designs[0].sources.includes,
        [path for each in submissions for _, path in each.parts] + [folder] * folder.is_file(),
        [path for design in designs for path in design.unit.files],
    )
    assignment = Assignment(exams, seed, budget, caps, choice.top, not choice.games, headers)
    outputs = [name for exam in exams for name in exam.outputs]
    rubric = Rubric(
        assignment.summaries, read_weights(weights, stated, assignment.weights, outputs)
    )
    digest = assignment_digest(assignment, [*own_packages(), golden_folder()])
    checked = check_class(assignment, digest, ours, jobs, out)
    graded = GradedClass(
        " and ".join(bench.module for bench in benches),
        digest,
        rubric,
        {name: what for bench in benches for name, what in bench.waived.items()},
        roster,
        shard,
        checked if show_fix else {name: replace(each, fix="") for name, each in checked.items()},
    )
    publish_class(graded, out, junit, as_json=as_json)


def publish_class(graded: GradedClass, out: Path, junit: Path | None, *, as_json: bool) -> None:
    with interrupts.ignored():
        save_class(graded, out, junit)
        text.show(console.err if as_json else console.out, class_text(graded))
        if as_json:
            console.print_json(graded.document())
        console.notice(f"Grades: {out / GRADES}, {out / CLASS_PAGE}. To send: {out / FEEDBACK}/")
        sys.stdout.flush()


def _benches(choice: TargetOptions) -> list[Testbench]:
    """The benches with the teacher's own design, whose ports every submission must have."""
    if choice.rtl or choice.tuned:
        raise InputError("--rtl and --tuned name a design; grade takes its designs from CLASS")
    if choice.assume:
        raise InputError("--assume cannot narrow a grade; give the bench an assume= hook")
    stated = replace(choice.changes, outputs_only=True)
    changes = replace(stated, top=None)
    if not choice.is_bundled:
        try:
            return [prepare(choice.description, stated)]
        except InputError:
            if not choice.top:
                raise
            return [prepare(choice.description, changes)]  # --top is of the submissions alone
    named = [each.game for each in HARDWARE if each.module == choice.top and each.part_of]
    games = choice.games or named or FIGHTING
    exports = {each.export for each in HARDWARE if each.game in games}
    if len(exports) > 1:
        raise InputError("these games are separate assignments; grade one at a time")
    files = exported(game=exports.pop()) if exports else exported()
    return bundled_targets(games, replace(changes, files=files)).benches
