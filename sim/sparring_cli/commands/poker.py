"""`sparring poker`: replay hand histories and settle pots on the golden hold'em engine."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import click

from sparring_games.poker.phh import SUFFIXES, Entry, read_entries
from sparring_games.poker.replay import Replay, ReplayStatus, replay
from sparring_games.poker.report import as_json, as_text, settlement_as_json, settlement_as_text
from sparring_games.poker.settle import settle
from sparring_games.poker.typed_hand import is_player
from sparring_golden.poker import PotRule
from sparring_sim.support import console
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import files_in

_Function = TypeVar("_Function", bound=Callable[..., None])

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
    totals: Counter[ReplayStatus] = Counter()
    for result in _replays(files, prints_hands=not quiet):
        totals[result.status] += 1
        if json_lines and (result.error or not quiet):
            print(as_json(result))
        elif result.state and not quiet and not result.refusal:
            console.out.out(as_text(result, result.state))
        if result.error:
            console.notice(f"error: {result.error}")
    counts = ", ".join(f"{totals[status]:,} {status}" for status in ReplayStatus if totals[status])
    summary = f"{totals.total():,} hand{'s' * (totals.total() != 1)}: {counts}"
    (console.notice if json_lines else console.out.out)(summary)
    if totals[ReplayStatus.MALFORMED]:
        sys.exit(2)
    if totals[ReplayStatus.ILLEGAL] or totals[ReplayStatus.MISMATCHED]:
        sys.exit(1)


class _Settle(click.Command):
    """Lets a list of cards or names run on over several arguments, up to a player or an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = [name for it in self.params if it.multiple for name in it.opts]
        spread: list[str] = []
        option = None
        for argument in args:
            if spread and spread[-1] in lists:
                pass  # This is the option's first value, whatever it looks like.
            elif argument.startswith("-") or is_player(argument):
                option = name if (name := argument.partition("=")[0]) in lists else None
            elif option:
                spread.append(option)
            spread.append(argument)
        return super().parse_args(ctx, spread)


def _list_option(*names: str, metavar: str, says: str) -> Callable[[_Function], _Function]:
    def joined(_ctx: click.Context, _param: click.Parameter, values: Sequence[str]) -> str | None:
        return " ".join(values) if values else None

    return click.option(*names, metavar=metavar, help=says, multiple=True, callback=joined)


@command.command("settle", cls=_Settle)
@click.argument("players", metavar="NAME=AMOUNT[:CARDS|:fold|:muck]...", nargs=-1, required=True)
@_list_option("--board", "--tableau", metavar="CARDS", says="The five cards, as 7s 2h Jd 3c 9h.")
@_list_option("--order", "--ordre", metavar="NAMES", says="Best hand first, with = for a tie.")
@_list_option("--winner", "--gagnant", metavar="NAME", says="Who has the best hand.")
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
    winner: str | None,
    dead: str,
    chip: str | None,
    pots: str,
    wants_json: bool,
) -> None:
    """Make the pots of one hand, and say who gets what.

    Name the players clockwise from left of the button, each with all that they put in.
    Then give the winner, the order of the hands, or the cards. With none of
    these, it shows the pots and who may win each.

    \b
      sparring poker settle Ann=2,50 Bob=2,50 Cy=1:fold --winner Bob
      sparring poker settle Ann=200 Bob=50:allin Cy=200 --order Bob Ann=Cy
      sparring poker settle Ann=200:KhKd Bob=50:AhAd Cy=200:muck --board 2c7d9hJs3s
    """
    settled = settle(
        players, board=board, order=order, winner=winner, dead=dead, chip=chip, rule=PotRule(pots)
    )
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
                yield Replay(Entry(path, None, error), ReplayStatus.MALFORMED, error=str(error))
                entries = []
            for done, entry in enumerate(entries, 1):
                yield replay(entry)
                bar.update(task, completed=done, total=len(entries))
                if done % _LONG_FILE == 0 and bar.disable:
                    console.notice(f"{path}: {done:,} of {len(entries):,} hands")
            bar.remove_task(task)
