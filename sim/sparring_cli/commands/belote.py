"""`sparring belote`: keep the score of a game, at the table or from its sheet."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from sparring_games.belote.history import as_json, conclusion, history_table
from sparring_games.belote.keeper import Keeper, ask_names, prepare_input, read_names
from sparring_games.belote.kept_sheet import KeptSheet, is_new
from sparring_games.belote.notation import read_pair, read_target
from sparring_games.belote.sheet import score_sheet
from sparring_games.belote.terms import Terms
from sparring_golden.belote import DEFAULT_TARGET
from sparring_sim.support import console
from sparring_sim.support.errors import InputError, located, quoted

_target = click.option(
    "--target", metavar="N", help=f"Points to reach. [default: the sheet's, or {DEFAULT_TARGET}]"
)
_start = click.option(
    "--start", metavar="A,B", help="Totals before the first row. [default: the sheet's, or 0,0]"
)


@click.group()
def command() -> None:
    """Keep the score of a game of belote."""


@command.command()
@click.argument("sheet", type=click.Path(path_type=Path))
@_target
@_start
@click.option("--json", "wants_json", is_flag=True, help="Print the result as JSON.")
def score(sheet: Path, target: str | None, start: str | None, wants_json: bool) -> None:
    """Print a game's history, then its winner or what must be played next.

    SHEET is a CSV, .xlsx or .ods file with a header and one round a row. Only taker,
    a and b (the trick points) are required, and one of a and b may be left empty:

    \b
      taker,a,b,belote,capot,declarations_a,declarations_b
      A,81,81,,,,
      B,50,112,B,,,20
    """
    terms = _read_terms(None, target, start)
    scored = score_sheet(sheet, terms.target, terms.start)
    for warning in scored.warnings:
        console.notice(f"warning: {warning}")
    if wants_json:
        console.print_json(as_json(scored))
        return
    console.out.print(history_table(scored))
    console.out.print(f"\n{conclusion(scored.end, scored.names)}", soft_wrap=True)


@command.command()
@click.argument("sheet", type=click.Path(path_type=Path), default="belote.csv")
@click.option("--teams", metavar="NAME,NAME", help="Names of teams A and B, as Nous,Eux.")
@_target
@_start
def keep(sheet: Path, teams: str | None, target: str | None, start: str | None) -> None:
    """Keep the score at the table, a round at a time.

    SHEET (belote.csv) is saved after every round; name it again to go on with its game.
    Type the taker, then the taker's trick points or both teams', A's first:

    \b
      A 90
      B 50-112 belote A declarations 20
      A 92 + belote
      B 100 tierce
      A dedans (or litige, or capot)
      score, history, undo, redo, help, quit

    Piped lines are read alike; the exit status is then 2 if one was refused.
    """
    terms = _read_terms(teams, target, start)
    typing = prepare_input()
    if is_new(sheet) and typing and terms.teams is None:
        terms = replace(terms, teams=ask_names())
    refused = Keeper(KeptSheet(sheet, terms), typing=typing).run()
    if refused and not typing:
        sys.exit(2)


def _read_terms(teams: str | None, target: str | None, start: str | None) -> Terms:
    with located("--teams"):
        if teams is not None and teams.count(",") != 1:
            raise InputError(f"{quoted(teams)} is not two names, such as Nous,Eux")
        names = None if teams is None else read_names(*teams.split(","))
    with located("--target"):
        goal = None if target is None else read_target(target)
    with located("--start"):
        totals = None if start is None else read_pair(start)
    return Terms(names, goal, totals)
