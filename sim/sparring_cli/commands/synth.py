"""`sparring synth`"""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from sparring_cli import options
from sparring_games.fighter.fpga import area
from sparring_games.fighter.fpga.bitstream import build_bitstream
from sparring_games.fighter.fpga.boards import BOARDS, Board, Programmer
from sparring_sim.report import text
from sparring_sim.support import console
from sparring_sim.support.errors import ToolError
from sparring_sim.support.tools import run_tool
from sparring_sim.support.verdict import Check

PROGRAMMING_TIMEOUT = 300.0


@click.command()
@click.option(
    "--board",
    type=click.Choice(list(BOARDS), case_sensitive=False),
    default="icebreaker",
    show_default=True,
    help="Plain ulx3s is the 12F.",
)
@click.option("--program", is_flag=True, help="Then load the board that is attached.")
@click.option(
    "--area",
    "only_area",
    is_flag=True,
    help="Instead, measure each design's LUT4 and Fmax and compare them with the baseline.",
)
@options.out("build/synth", "the bitstream and the logs")
@options.as_json
@click.pass_context
def command(
    context: click.Context, board: str, program: bool, only_area: bool, out: Path, as_json: bool
) -> None:
    """Build the game's bitstream for a board, and check its timing.

    Two people then play it from a serial terminal at 115200 baud.
    """
    names_a_board = context.get_parameter_source("board") is not ParameterSource.DEFAULT
    if only_area and (program or names_a_board):
        raise click.UsageError("--area builds for no board; leave out --board and --program")
    passed = _measure(out, as_json) if only_area else _build(BOARDS[board], out, program, as_json)
    sys.exit(0 if passed else 1)


def _build(board: Board, out: Path, program: bool, as_json: bool) -> bool:
    if program:
        board.programmer.find()  # before the build, not a minute later
    built = build_bitstream(board, out)
    usage = (
        f"{name.replace('_', ' ')} {count['used']} of {count['available']}"
        for name, count in built.area.items()
    )
    lines = [f"Bitstream: {built.path}", f"Area: {', '.join(usage)}"]
    document = {
        "board": board.name,
        "bitstream": str(built.path),
        "fmax_mhz": built.fmax_mhz,
        "clock_mhz": built.clock_mhz,
        "area": built.area,
    }
    passed = _report(lines, [built.timing], document if as_json else None)
    if program and passed:
        _load(board.programmer, built.path)
        console.notice("Loaded. Open the board's serial port at 115200 baud and press ?")
    elif program:
        console.notice("Not loaded, because it misses timing.")
    return passed


def _load(programmer: Programmer, bitstream: Path) -> None:
    command = [programmer.find(), *programmer.options, str(bitstream.absolute())]
    done = run_tool(command, timeout=PROGRAMMING_TIMEOUT)
    if done.returncode != 0:
        raise ToolError(
            f"{programmer.name} could not load {bitstream}. Is the board attached, and may you "
            f"use its USB port?\n{done.stdout.strip()}"
        )


def _measure(out: Path, as_json: bool) -> bool:
    baseline = area.read_baseline()
    builds = area.measure_builds(out)
    checks = list(area.compare(builds, baseline))
    passed = _report([], checks, area.as_document(builds) if as_json else None)
    if builds != baseline:
        console.notice(
            "These figures are not the baseline's. To accept them, copy "
            f"{out / area.BASELINE.name} to {area.BASELINE}"
        )
    return passed


def _report(
    lines: Sequence[str], checks: Sequence[Check], document: dict[str, object] | None
) -> bool:
    screen = console.out if document is None else console.err
    for line in lines:
        screen.print(text.printable(line), soft_wrap=True)
    for check in checks:
        text.show(screen, text.verdict(check.passed, f"{check.name}: {check.detail}"))
    passed = all(check.passed for check in checks)
    if document is not None:
        console.print_json({**document, "passed": passed})
    return passed
