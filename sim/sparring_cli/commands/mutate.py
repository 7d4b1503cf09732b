"""`sparring mutate`"""

import sys
from dataclasses import replace
from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.targets import TakesRtl, TargetOptions, design, with_choice
from sparring_cli.verdicts import clear_logs, publish
from sparring_sim.check.mutation import failed_control
from sparring_sim.check.request import Request
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.mutation.campaign import DEFAULT_COUNT, MOST_MUTANTS, PROOF_SECONDS, measure
from sparring_sim.mutation.killing import ControlFailure
from sparring_sim.report.score_text import print_score
from sparring_sim.support.console import notice


@click.command(cls=TakesRtl)
@design
@with_choice
@click.option(
    "--count",
    type=click.IntRange(1, MOST_MUTANTS),
    default=DEFAULT_COUNT,
    show_default=True,
    help="Mutants of all the modules together.",
)
@options.budget(PROOF_SECONDS, "each proof of equivalence may take")
@options.seed
@options.jobs
@options.out("build/mutate", "the Verilog of each survivor")
@options.as_json
def command(
    choice: TargetOptions, count: int, budget: float, seed: int, jobs: int, out: Path, as_json: bool
) -> None:
    """Plant faults in the design, and count how many the checks catch.

    A mutant is killed by the scenarios, by random search or by the prover's trace, or is proved
    equivalent at the ports. Any other is a survivor, and a failure. The seed chooses both the
    mutants and the search. With --reference and no RTL, the reference itself is mutated.
    """
    if choice.reference and not choice.rtl:
        choice = replace(choice, rtl=choice.reference)
    targets, settings = choice.targets(choice.games), Settings(out)
    clear_logs(settings, targets.benches)
    catalog = choice.catalog(targets)
    try:
        score = measure(targets.benches, count, seed, jobs, out, catalog, budget=budget)
    except ControlFailure as failure:
        notice(f"{failure.bench} fails its bench with no mutant, so it has no score.")
        outcome = failed_control(failure, Request(targets, settings, seed, jobs=jobs))
        publish(outcome, out, None, as_json=as_json)
    print_score(score, as_json=as_json)
    sys.exit(0 if score.passed else 1)
