"""Every check that the project has, section by section."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.hardware import FIGHTING, bundled_targets
from sparring_cli.bundled.proofs import Limits, prove_all
from sparring_games.exports import exported
from sparring_games.fighter.fpga import signoff as fpga
from sparring_sim.check.pipeline import regress
from sparring_sim.check.properties import Finding
from sparring_sim.check.request import Request
from sparring_sim.check.suite import run_suite
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.mutation.campaign import DEFAULT_COUNT, measure
from sparring_sim.report.outcome import Outcome
from sparring_sim.report.outcome_text import conclusion
from sparring_sim.report.score import MutantStatus, Score
from sparring_sim.report.score_text import summary
from sparring_sim.report.text import as_plain_text, failure_report
from sparring_sim.scenarios.selection import select
from sparring_sim.simulators import BACKEND_NAMES
from sparring_sim.support import tools
from sparring_sim.support.console import notice
from sparring_sim.support.errors import SparringError
from sparring_sim.support.verdict import Check
from sparring_sim.support.workers import cores
from sparring_sim.testbench.description import Changes

_LINES_OF_A_FAILED_MAKE = 40


def run_regression(out: Path, *, tuned: bool = False) -> Outcome:
    outcome = regress(
        Request(bundled_targets((), Changes(), tuned=tuned), Settings(out), jobs=cores())
    )
    if outcome.interrupted:
        raise KeyboardInterrupt
    return outcome


def run_sections(out: Path, make_targets: Sequence[str]) -> Iterator[tuple[str, list[Check]]]:
    """A section that cannot run is a failed check, and the others still do."""
    sections: dict[str, Callable[[], list[Check]]] = {
        "Bundled scenarios": partial(_scenarios, out / "sim"),
        "Regression of the tuned build": partial(_tuned_regression, out / "tuned"),
        "Lint": lint_checks,
        "Proofs": partial(_proofs, out / "formal"),
        "Mutation": partial(_mutation, out / "mutate"),
        "FPGA": partial(fpga.checks, out / "fpga"),
    }
    if make_targets:
        sections["The project's own code"] = lambda: [_make(target) for target in make_targets]
    for heading, run in sections.items():
        notice(f"{heading}...")
        try:
            yield heading, run()
        except SparringError as error:
            yield heading, [Check("could not run", False, str(error))]


def _scenarios(out: Path) -> list[Check]:
    checks = [Check("unreadable scenario", False, error) for error in select(CATALOG).errors]
    for number, backend in enumerate(BACKEND_NAMES):
        games = FIGHTING if number else ()
        targets = bundled_targets(games, Changes(), backend=backend)
        suite = run_suite(
            select(CATALOG, games=games).scenarios, targets, Settings(out / backend, backend)
        )
        for game, results in suite.by_notation().items():
            failures = [as_plain_text(failure_report(r)) for r in results if not r.passed]
            detail = "\n".join(
                [f"{len(results) - len(failures)} of {len(results)} pass", *failures]
            )
            checks.append(
                Check(f"{game.name} against {suite.against[game.name]}", not failures, detail)
            )
    return checks


def _tuned_regression(out: Path) -> list[Check]:
    outcome = run_regression(out, tuned=True)
    detail = "\n".join([conclusion(outcome), *(failure.report for failure in outcome.failures)])
    return [Check(f"random lockstep on {outcome.run.backend}", outcome.passed, detail)]


def lint_checks() -> list[Check]:
    checks = []
    builds = [("fighter", tuned, top) for tuned in (False, True) for top in ("game_top", "shop")]
    for game, tuned, top in [
        *builds,
        ("belote", False, "belote_scorer"),
        ("poker", False, "side_pots"),
    ]:
        command = [tools.verilator().program, "--lint-only", "--top-module", top]
        done = tools.run_tool([*command, *exported(tuned=tuned, game=game)])
        passed = done.returncode == 0
        name = f"verilator --lint-only: {top}{', tuned' if tuned else ''}"
        checks.append(Check(name, passed, "no warning" if passed else done.stdout))
    return checks


def _proofs(out: Path) -> list[Check]:
    proofs = prove_all(bundled_targets((), Changes()), out, Limits(cores()))
    return [as_check(finding) for finding in proofs.findings]


def as_check(finding: Finding) -> Check:
    trace = f"trace: {finding.trace}" if finding.trace else ""
    return Check(
        name=f"{finding.module}: {finding.claim}",
        passed=finding.passed,
        detail="; ".join(filter(None, [finding.status.value, finding.detail, trace])),
        rules=(finding.rule,) if finding.rule else (),
    )


def _mutation(out: Path) -> list[Check]:
    benches = bundled_targets((), Changes()).benches
    return score_checks(measure(benches, DEFAULT_COUNT, 1, cores(), out, CATALOG))


def score_checks(score: Score) -> list[Check]:
    """A module that had no mutant does not pass."""
    return [
        *(
            Check(
                f"{module}: no mutant survives",
                passed=score.count(*MutantStatus, module=module) > 0
                and not score.count(MutantStatus.SURVIVED, module=module),
                detail=summary(score, module),
            )
            for module in score.modules
        ),
        *(
            Check(f"survivor at {each.place}", False, f"{each.place.text}\n{each.why_unproved}")
            for each in score.survivors
        ),
    ]


def _make(target: str) -> Check:
    done = tools.run_tool(["make", "--no-print-directory", "--", target])
    passed = done.returncode == 0
    tail = done.stdout.strip().splitlines()[-(1 if passed else _LINES_OF_A_FAILED_MAKE) :]
    return Check(f"make {target}", passed, "\n".join(tail))
