"""`sparring belote`: keep the score of a game from its sheet."""

from pathlib import Path

import click

from sparring_golden.belote import DEFAULT_TARGET, Scorer
from sparring_sim import console
from sparring_sim.errors import located
from sparring_sim.games.belote.history import as_json, conclusion, history_table
from sparring_sim.games.belote.notation import read_pair, read_target
from sparring_sim.games.belote.sheet import score_sheet


@click.group()
def command() -> None:
    """Keep the score of a game of belote."""


@command.command()
@click.argument("sheet", type=click.Path(path_type=Path))
@click.option(
    "--target", metavar="N", default=str(DEFAULT_TARGET), show_default=True, help="Points to reach."
)
@click.option(
    "--start", metavar="A,B", default="0,0", show_default=True, help="Totals before the first row."
)
@click.option("--json", "wants_json", is_flag=True, help="Print the result as JSON.")
def score(sheet: Path, target: str, start: str, wants_json: bool) -> None:
    """Print a game's history, then its winner or what must be played next.

    SHEET is a CSV file with a header and one round a row. Only taker, a and b
    (the trick points) are required, and one of a and b may be left empty:

    \b
      taker,a,b,belote,capot,declarations_a,declarations_b
      A,81,81,,,,
      B,50,112,B,,,20
    """
    with located("--target"):
        goal = read_target(target)
    with located("--start"):
        totals = read_pair(start)
    scored = score_sheet(sheet, Scorer(goal, totals))
    for warning in scored.warnings:
        console.notice(f"warning: {warning}")
    if wants_json:
        console.print_json(as_json(scored))
        return
    console.out.print(history_table(scored))
    console.out.print(f"\n{conclusion(scored.end)}", soft_wrap=True)
