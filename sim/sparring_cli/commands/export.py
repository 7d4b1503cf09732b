"""`sparring export`"""

from pathlib import Path

import click

from sparring_games.exports import export_to, exported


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
    for path in export_to(out, exported(tuned=tuned, game=game)):
        click.echo(path)
