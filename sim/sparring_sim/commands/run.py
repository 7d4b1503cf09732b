"""`sparring run`"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from sparring_sim import console, options
from sparring_sim.design import Design
from sparring_sim.hardware import HardwareGame
from sparring_sim.reports import text
from sparring_sim.reports.documents import suite_document
from sparring_sim.reports.junit import suite_cases, write_junit
from sparring_sim.selection import select
from sparring_sim.suite import Suite, run_suite
from sparring_sim.target import Target

DEFAULT_OUT = Path("build/sim")
MOST_LISTED = 20
"""A longer run names its passes only when asked to."""


@click.command(cls=options.TakesRtl)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@options.games
@click.option(
    "-k", "--name", "names", multiple=True, help="Only those with this in name, title or rules."
)
@click.option("--list", "only_list", is_flag=True, help="List the scenarios instead.")
@options.backend("icarus")
@options.rtl
@options.tuned
@options.settle
@options.timeout
@click.option("--trace", is_flag=True, help="Print a table of every clock or action.")
@click.option("-v", "--verbose", is_flag=True, help="Name every scenario that passes.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Folder for logs and waveforms. [default: a new one in {DEFAULT_OUT}]",
)
@options.junit
@options.as_json
def command(
    paths: tuple[Path, ...],
    games: tuple[str, ...],
    names: tuple[str, ...],
    only_list: bool,
    backend: str,
    rtl: tuple[Path, ...],
    tuned: bool,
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
    With none, all the bundled scenarios run.
    """
    selection = select(paths, games, names)
    scenarios = selection.scenarios
    if rtl and not paths and not games:
        scenarios = [s for s in scenarios if isinstance(s.game, HardwareGame)]
    if only_list:
        rows = [[f"{s.game.name}/{s.name}", s.title] for s in scenarios]
        text.show(console.out, text.table(["scenario", "title"], rows))
    else:
        with _folder_of_this_run(out) as folder:
            suite = run_suite(
                scenarios, Target(backend, Design(rtl, tuned), folder, settle, timeout)
            )
        suite.errors = selection.errors
        _print(suite, trace=trace, verbose=verbose, as_json=as_json)
        if junit:
            write_junit(junit, suite_cases(suite))
    for error in selection.errors:
        console.notice(f"error: {text.printable(error)}")
    sys.exit(2 if selection.errors else 1 if not only_list and suite.failed else 0)


@contextmanager
def _folder_of_this_run(out: Path | None) -> Iterator[Path]:
    """Its own, so that two runs do not collide; gone again if nothing was worth keeping."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    parent = DEFAULT_OUT if os.access(".", os.W_OK) else Path(tempfile.gettempdir(), "sparring")
    folder = out or parent / name
    try:
        yield folder
    finally:
        if out is None and folder.exists():
            for log in folder.glob("*.log"):
                if not log.stat().st_size:
                    log.unlink()
            with suppress(OSError):
                folder.rmdir()


def _print(suite: Suite, *, trace: bool, verbose: bool, as_json: bool) -> None:
    screen = console.err if as_json else console.out
    for result in suite.results:
        if trace or (
            result.passed and (verbose or result.notes or len(suite.results) <= MOST_LISTED)
        ):
            text.show(screen, text.headline(result))
        if trace:
            text.show(screen, text.trace(result, 1, len(result.play.actions)))
            screen.print()
        for note in result.notes if result.passed else ():
            screen.print(f"  note: {text.printable(note)}", soft_wrap=True)
    for result in suite.failed:
        text.show(screen, text.failure_report(result))
    text.show(screen, text.suite_summary(suite))
    suite.target.mention_logs(suite.by_game())
    if as_json:
        console.print_json(suite_document(suite))
