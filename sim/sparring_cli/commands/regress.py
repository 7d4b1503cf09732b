"""`sparring regress`"""

from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.targets import TakesRtl, TargetOptions, design, with_choice
from sparring_cli.verdicts import clear_logs, mention_logs, publish
from sparring_sim.check.pipeline import regress
from sparring_sim.check.request import Request
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.support import interrupts

MOST_PLAYS = 10**7


@click.command(cls=TakesRtl)
@design
@with_choice
@options.seed
@options.cycles
@options.longest
@click.option(
    "--plays",
    type=click.IntRange(1, MOST_PLAYS),
    metavar="N",
    help="Games to generate of each card game. [default: in step with --cycles]",
)
@options.backend(None, "lanes where the design fits, else batch")
@options.settle
@options.timeout
@options.jobs
@options.shard
@options.out("build/regress", "the report, the results and the failing scenarios")
@options.junit
@options.verbose
@options.as_json
def command(
    choice: TargetOptions,
    seed: int,
    cycles: int | None,
    longest: int,
    plays: int | None,
    backend: str | None,
    settle: int,
    timeout: float,
    jobs: int,
    shard: tuple[int, int],
    out: Path,
    junit: Path | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Check random stimulus in lockstep, and shrink what fails.

    The same seed gives the same run, whatever --jobs and --shard.
    """
    targets, settings = (
        choice.targets(choice.games, backend, settle),
        Settings(out, backend, timeout),
    )
    clear_logs(settings, targets.benches)
    request = Request(targets, settings, seed, cycles, plays, jobs, shard, longest)
    with interrupts.ignored():
        outcome = regress(request)
        mention_logs(settings, targets.benches)
        publish(outcome, out, junit, as_json=as_json, verbose=verbose)
