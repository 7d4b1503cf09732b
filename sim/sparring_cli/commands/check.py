"""`sparring check`"""

from dataclasses import replace
from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.bundled.hardware import FIGHTING
from sparring_cli.targets import TakesRtl, TargetOptions, design, with_choice
from sparring_cli.verdicts import clear_logs, mention_logs, publish
from sparring_sim.check.fixing import Effort
from sparring_sim.check.pipeline import check
from sparring_sim.check.request import Request
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.search.plan import DEFAULT_BUDGET


@click.command(cls=TakesRtl)
@design
@with_choice
@options.budget(DEFAULT_BUDGET, "the proof may take")
@click.option(
    "--fix",
    is_flag=True,
    help="If the design fails, look within --budget for a small edit that makes it right, and "
    "write the diff under --out.",
)
@options.seed
@options.cycles
@options.longest
@options.backend(None, "lanes where the design fits, else a simulator")
@options.settle
@options.timeout
@options.jobs
@options.out("build/check", "the report, the results and the failing scenarios")
@options.junit
@options.verbose
@options.as_json
def command(
    choice: TargetOptions,
    budget: float,
    fix: bool,
    seed: int,
    cycles: int | None,
    longest: int,
    backend: str | None,
    settle: int,
    timeout: float,
    jobs: int,
    out: Path,
    junit: Path | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Scenarios, random search, then a proof: one verdict.

    RTL replaces the bench's own design. With no --bench or --reference there is no model: the
    design's own assertions are checked, and the protocol of each bus and stream. With no RTL, or
    RTL that holds game_top or shop, it is the fighting game.

    \b
    proved  0  equal for every input sequence after reset
    tested  0  no failure was found, and the verdict says why there is no proof
    failed  1  the shortest failure of each cause
    error   2  bad input, a fault of the model, or a missing tool
    """
    targets = replace(choice.targets(choice.games or FIGHTING, backend, settle), games=[])
    settings = Settings(out, backend, timeout)
    clear_logs(settings, targets.benches)
    request = Request(targets, settings, seed, cycles, jobs=jobs, longest=longest)
    outcome = check(
        request, budget, choice.catalog(targets), fix=Effort.of(budget) if fix else None
    )
    mention_logs(settings, targets.benches)
    publish(outcome, out, junit, as_json=as_json, verbose=verbose)
