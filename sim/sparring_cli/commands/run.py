"""`sparring run`"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.hardware import checked_games
from sparring_cli.targets import TakesRtl, TargetOptions, with_choice
from sparring_cli.verdicts import clear_logs, mention_logs
from sparring_sim.check.suite import run_suite
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report import text
from sparring_sim.report.documents import suite_document
from sparring_sim.report.junit import suite_cases, write_junit
from sparring_sim.report.suite_text import print_suite
from sparring_sim.scenarios.selection import select
from sparring_sim.support import console
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import scratch_root
from sparring_sim.support.outputs import remove_output

DEFAULT_OUT = Path("build/sim")


class _Runs(TakesRtl):
    owns_out = False


@click.command(cls=_Runs)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@with_choice
@click.option(
    "-k", "--name", "names", multiple=True, help="Only those with this in name, title or rules."
)
@click.option("--list", "only_list", is_flag=True, help="List the scenarios instead.")
@options.backend("icarus", "icarus")
@options.settle
@options.timeout
@click.option("--trace", is_flag=True, help="Print a table of every cycle or action.")
@click.option("-v", "--verbose", is_flag=True, help="Name every pass, and show every failure.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Folder for logs and waveforms. [default: a new one in {DEFAULT_OUT}]",
)
@options.junit
@options.as_json
def command(
    choice: TargetOptions,
    paths: tuple[Path, ...],
    names: tuple[str, ...],
    only_list: bool,
    backend: str,
    settle: int,
    timeout: float,
    trace: bool,
    verbose: bool,
    out: Path | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Play scenarios on the golden models and the RTL.

    A PATH is a scenario, a PHH file, a folder of them or the name of a bundled scenario.
    With none, all the bundled scenarios run, or those of the --bench.
    """
    targets = None if choice.is_bundled else choice.targets(settle=settle)
    games = choice.games or (
        checked_games(choice.changes) if choice.rtl and not (targets or paths) else ()
    )
    selection = select(choice.catalog(targets) if targets else CATALOG, paths, games, names)
    scenarios = selection.scenarios
    if only_list:
        rows = [[f"{s.notation.name}/{s.name}", s.title] for s in scenarios]
        text.show(console.out, text.table(["scenario", "title"], rows))
    else:
        targets = targets or choice.targets(
            [*dict.fromkeys(s.notation.name for s in scenarios)], backend, settle
        )
        with _folder_of_this_run(out) as folder:
            settings = Settings(folder, backend, timeout)
            clear_logs(settings, targets.benches)
            suite = run_suite(scenarios, targets, settings)
        if choice.rtl and not suite.benches:
            raise InputError(f"{targets.design} would go unchecked: no scenario there uses it")
        suite.errors = selection.errors
        if junit:
            write_junit(junit, suite_cases(suite))
        print_suite(console.err if as_json else console.out, suite, trace=trace, verbose=verbose)
        mention_logs(settings, targets.benches)
        if as_json:
            console.print_json(suite_document(suite))
    for error in selection.errors:
        console.notice(f"error: {text.printable(error)}")
    sys.exit(2 if selection.errors else 1 if not only_list and suite.failed else 0)


@contextmanager
def _folder_of_this_run(out: Path | None) -> Iterator[Path]:
    """Its own, so that two runs do not collide; gone again if nothing was worth keeping."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    folder = out or scratch_root(DEFAULT_OUT) / name
    try:
        yield folder
    finally:
        if out is None and folder.exists():
            for log in folder.glob("*.log"):
                if not log.stat().st_size:
                    remove_output(log)
            with suppress(OSError):
                folder.rmdir()
