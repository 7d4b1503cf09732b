"""Every check that the project has, section by section."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from sparring_sim import tools
from sparring_sim.backends import BACKEND_NAMES
from sparring_sim.console import notice
from sparring_sim.design import Design
from sparring_sim.errors import SparringError
from sparring_sim.formal import signoff as formal
from sparring_sim.fpga import signoff as fpga
from sparring_sim.games import all_games
from sparring_sim.hardware import HardwareGame
from sparring_sim.lint import lint_checks
from sparring_sim.mutation import signoff as mutation
from sparring_sim.options import cores
from sparring_sim.regression.driver import Request, regress
from sparring_sim.reports.regression import conclusion
from sparring_sim.reports.text import as_plain_text, failure_report
from sparring_sim.selection import select
from sparring_sim.suite import run_suite
from sparring_sim.target import Target
from sparring_sim.verdict import Check

_LINES_OF_A_FAILED_MAKE = 40


def run_sections(out: Path, make_targets: Sequence[str]) -> Iterator[tuple[str, list[Check]]]:
    """A section that cannot run is a failed check, and the others still do."""
    sections: dict[str, Callable[[], list[Check]]] = {
        "Bundled scenarios": partial(_scenarios, out / "sim"),
        "Regression of the tuned build": partial(_tuned_regression, out / "tuned"),
        "Lint": lint_checks,
        "Proofs": partial(formal.checks, out / "formal"),
        "Mutation": partial(mutation.checks, out / "mutate"),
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
    selection = select()
    checks = [Check("unreadable scenario", False, error) for error in selection.errors]
    hardware = [s for s in selection.scenarios if isinstance(s.game, HardwareGame)]
    for number, backend in enumerate(BACKEND_NAMES):
        target = Target(backend, Design(), out / backend)
        suite = run_suite(hardware if number else selection.scenarios, target)
        for game, results in suite.by_game().items():
            failures = [as_plain_text(failure_report(r)) for r in results if not r.passed]
            detail = "\n".join(
                [f"{len(results) - len(failures)} of {len(results)} pass", *failures]
            )
            checks.append(
                Check(f"{game.name} against {target.against(game)}", not failures, detail)
            )
    return checks


def _tuned_regression(out: Path) -> list[Check]:
    games = [game for game in all_games() if isinstance(game, HardwareGame)]
    outcome = regress(Request(Target("batch", Design(tuned=True), out), games, jobs=cores()))
    if outcome.interrupted:
        raise KeyboardInterrupt
    detail = "\n".join([conclusion(outcome), *(failure.report for failure in outcome.failures)])
    return [Check("random lockstep on batch", outcome.passed, detail)]


def _make(target: str) -> Check:
    done = tools.run_tool(["make", "--no-print-directory", "--", target])
    passed = done.returncode == 0
    tail = done.stdout.strip().splitlines()[-(1 if passed else _LINES_OF_A_FAILED_MAKE) :]
    return Check(f"make {target}", passed, "\n".join(tail))
