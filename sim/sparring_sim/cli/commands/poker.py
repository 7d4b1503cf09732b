"""`sparring poker`: replay hand histories and settle pots on the golden hold'em engine."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import click

from sparring_golden.poker import PotRule
from sparring_sim.games.poker.phh import SUFFIXES, Entry, read_entries
from sparring_sim.games.poker.replay import Replay, Status, replay
from sparring_sim.games.poker.report import as_json, as_text, settlement_as_json, settlement_as_text
from sparring_sim.games.poker.settle import settle
from sparring_sim.support import console
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import files_in

_LONG_FILE = 5000
"""Hands between two lines of progress, where no bar can be shown."""


@click.group()
def command() -> None:
    """No-limit Texas hold'em with exact side pots."""


@command.command("replay")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option("--json", "json_lines", is_flag=True, help="Print one line of JSON for each hand.")
@click.option("--quiet", "-q", is_flag=True, help="Print only failures and the summary.")
def replay_command(files: Sequence[Path], json_lines: bool, quiet: bool) -> None:
    """Replay PHH hand histories (.phh, .phhs, or folders of them) and show pots and winners.

    Exit status: 1 if an action is illegal or a recorded result differs, 2 if a hand is malformed.
    One bad hand does not stop the rest.
    """
    tally: Counter[Status] = Counter()
    for result in _replays(files, prints_hands=not quiet):
        tally[result.status] += 1
        if json_lines and (result.error or not quiet):
            print(as_json(result))
        elif result.state and not quiet and not result.refusal:
            console.out.out(as_text(result, result.state))
        if result.error:
            console.notice(f"error: {result.error}")
    counts = ", ".join(f"{tally[status]:,} {status}" for status in Status if tally[status])
    summary = f"{tally.total():,} hand{'s' * (tally.total() != 1)}: {counts}"
    (console.notice if json_lines else console.out.out)(summary)
    if tally[Status.MALFORMED]:
        sys.exit(2)
    if tally[Status.ILLEGAL] or tally[Status.MISMATCHED]:
        sys.exit(1)


@command.command("settle")
@click.argument("players", metavar="NAME=AMOUNT[:CARDS|:fold|:muck]...", nargs=-1, required=True)
@click.option("--board", metavar="CARDS", help="The five cards on the table, as 2c7d9hJs3s.")
@click.option("--order", metavar="NAMES", help="Instead of cards: best hand first, = for a tie.")
@click.option("--dead", metavar="AMOUNT", default="0", help="Antes that buy no share of a pot.")
@click.option("--chip", metavar="AMOUNT", help="The smallest chip. [default: 1, or 0.01]")
@click.option(
    "--pots",
    type=click.Choice([rule.value for rule in PotRule], case_sensitive=False),
    default=PotRule.LAYERED.value,
    show_default=True,
    help="single is the house rule of one pot for all.",
)
@click.option("--json", "wants_json", is_flag=True, help="Print the result as JSON.")
def settle_command(
    players: Sequence[str],
    board: str | None,
    order: str | None,
    dead: str,
    chip: str | None,
    pots: str,
    wants_json: bool,
) -> None:
    """Make the pots of one hand, and say who gets what.

    Name the players clockwise from left of the button, each with all that they put in.
    With neither cards nor an order, it shows the pots and who may win each.

    \b
      sparring poker settle Ann=200 Bob=50 Cy=200 Di=20:fold --order Bob,Ann=Cy
      sparring poker settle Ann=200:KhKd Bob=50:AhAd Cy=200:muck --board 2c7d9hJs3s
    """
    settled = settle(players, board=board, order=order, dead=dead, chip=chip, rule=PotRule(pots))
    console.out.out((settlement_as_json if wants_json else settlement_as_text)(settled))


def _replays(paths: Sequence[Path], *, prints_hands: bool) -> Iterator[Replay]:
    bar = console.progress()
    # Hands that scroll by on the terminal would tear a bar.
    bar.disable |= prints_hands and console.out.is_terminal
    found = [files_in(path, SUFFIXES) if path.is_dir() else [path] for path in paths]
    with bar:
        for path in chain.from_iterable(found):
            task = bar.add_task(path.name, total=None)
            try:
                entries = read_entries(path)
            except InputError as error:
                yield Replay(Entry(path, None, error), Status.MALFORMED, error=str(error))
                entries = []
            for done, entry in enumerate(entries, 1):
                yield replay(entry)
                bar.update(task, completed=done, total=len(entries))
                if done % _LONG_FILE == 0 and bar.disable:
                    console.notice(f"{path}: {done:,} of {len(entries):,} hands")
            bar.remove_task(task)
