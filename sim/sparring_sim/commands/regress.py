"""`sparring regress`"""

import re
from pathlib import Path

import click

from sparring_sim import interrupts, options
from sparring_sim.design import Design
from sparring_sim.games import all_games, game_named
from sparring_sim.hardware import HardwareGame
from sparring_sim.regression.driver import Regression, Request
from sparring_sim.regression.plan import FULL_RUN_CLOCKS
from sparring_sim.reports.publish import publish
from sparring_sim.target import Target

MOST_CLOCKS = 10**11
MOST_PLAYS = 10**7


def _read_shard(ctx: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise click.BadParameter(f"'{text}' is not I/N with I from 1 to N, such as 2/4")
    return int(numbers[1]), int(numbers[2])


@click.command(cls=options.TakesRtl)
@options.seed
@click.option(
    "--cycles",
    type=click.IntRange(1, MOST_CLOCKS),
    metavar="N",
    help=f"Clocks to check, rounded up to whole episodes. [default: {FULL_RUN_CLOCKS:,} on batch, "
    "about ten seconds' worth on the others]",
)
@click.option(
    "--plays",
    type=click.IntRange(1, MOST_PLAYS),
    metavar="N",
    help="Games to generate of each game that has no RTL. [default: in step with --cycles]",
)
@options.games
@options.backend("batch")
@options.rtl
@options.tuned
@options.settle
@options.timeout
@options.jobs
@click.option(
    "--shard",
    default="1/1",
    metavar="I/N",
    callback=_read_shard,
    help="Run part I of N; `sparring merge` joins them.",
)
@options.out("build/regress", "the report, the results and the failing scenarios")
@options.junit
@options.as_json
def command(
    seed: int,
    cycles: int | None,
    plays: int | None,
    games: tuple[str, ...],
    backend: str,
    rtl: tuple[Path, ...],
    tuned: bool,
    settle: int,
    timeout: float,
    jobs: int,
    shard: tuple[int, int],
    out: Path,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Check random play in lockstep, and shrink what fails.

    The same seed gives the same run, whatever --jobs and --shard.
    """
    chosen = list(dict.fromkeys(map(game_named, games))) or [
        game for game in all_games() if isinstance(game, HardwareGame) or not (rtl or tuned)
    ]
    out.mkdir(parents=True, exist_ok=True)
    target = Target(backend, Design(rtl, tuned), out, settle, timeout)
    regression = Regression(Request(target, chosen, seed, cycles, plays, jobs, shard))
    with interrupts.ignored():
        outcome = regression.run()
        target.mention_logs(chosen)
        publish(outcome, out, junit, as_json=as_json)
