"""`sparring mutate`"""

import sys
from dataclasses import asdict
from pathlib import Path

import click
from rich.table import Column, Table

from sparring_sim import console, options
from sparring_sim.mutation.campaign import DEFAULT_COUNT, GAMES, MOST_MUTANTS, measure
from sparring_sim.mutation.score import Fate, Score


@click.command()
@click.option(
    "--count",
    type=click.IntRange(1, MOST_MUTANTS),
    default=DEFAULT_COUNT,
    show_default=True,
    help="Mutants of game_top and shop together.",
)
@options.seed
@options.jobs
@options.out("build/mutate", "the Verilog of each survivor")
@options.as_json
def command(count: int, seed: int, jobs: int, out: Path, as_json: bool) -> None:
    """Plant faults in the design, and count how many the checks catch.

    A mutant is killed by the bundled scenarios or the random regression, or proven equivalent
    at the ports. Any other is a survivor, and a failure. The seed chooses both the mutants and
    the regression.
    """
    score = measure(count, seed, jobs, out)
    if as_json:
        console.print_json(_as_json(score, seed))
    else:
        _show(score)
    if score.survivors:
        sys.exit(1)


def _show(score: Score) -> None:
    tops = [game.module.name for game in GAMES]
    table = Table("", *(Column(top, justify="right") for top in tops), box=None, pad_edge=False)
    for fate in Fate:
        table.add_row(fate.value, *(str(score.count(fate, top=top)) for top in tops))
    console.out.print(table)
    for survivor in score.survivors:
        lines = [f"\nSURVIVED {survivor}", survivor.place.text, survivor.doubt]
        console.out.print("\n  ".join([*lines, f"Verilog: {survivor.verilog}"]), soft_wrap=True)
    console.out.print(
        f"\n{'FAIL' if score.survivors else 'PASS'} {score.summary()}", soft_wrap=True
    )


def _as_json(score: Score, seed: int) -> dict[str, object]:
    return {
        "killed": score.count(Fate.SCENARIOS, Fate.REGRESSION),
        "equivalent": score.count(Fate.EQUIVALENT),
        "survived": score.count(Fate.SURVIVED),
        "killed_by_scenarios": score.count(Fate.SCENARIOS),
        "mutants": score.count(*Fate),
        "seed": seed,
        "survivors": [
            {**asdict(survivor.place), "doubt": survivor.doubt, "verilog": str(survivor.verilog)}
            for survivor in score.survivors
        ],
    }
