"""`sparring export`"""

import shutil
from pathlib import Path

import click

from sparring_sim.games.exports import exported
from sparring_sim.support.errors import InputError


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/verilog",
    show_default=True,
    help="Folder to write into.",
)
@click.option(
    "--game",
    type=click.Choice(["fighter", "belote", "poker"], case_sensitive=False),
    default="fighter",
    show_default=True,
    help="Whose hardware to write.",
)
@click.option("--tuned", is_flag=True, help="The smaller, faster fighter, which behaves the same.")
def command(out: Path, game: str, tuned: bool) -> None:
    """Write a game's hardware as Verilog.

    The fighter is game_top.v and shop.v, belote is belote_scorer.v and poker is side_pots.v.
    """
    if tuned and game != "fighter":
        raise click.UsageError(f"only the fighter has a tuned build; leave out --tuned for {game}")
    sources = exported(tuned=tuned, game=game)
    for source in sources:
        _refuse_to_replace_other_work(source, out / source.name)
    out.mkdir(parents=True, exist_ok=True)
    for source in sources:
        click.echo(shutil.copyfile(source, out / source.name))


def _refuse_to_replace_other_work(source: Path, target: Path) -> None:
    """An earlier export is known by its first line, which says that it is generated."""
    banner = source.read_bytes().splitlines()[0]
    if target.is_file() and target.stat().st_size and banner not in target.read_bytes():
        raise InputError(f"{target}: is not an earlier export; move it, or choose another --out")
