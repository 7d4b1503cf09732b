"""`sparring export`"""

import shutil
from pathlib import Path

import click

from sparring_sim.design import exported


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/verilog",
    show_default=True,
    help="Folder to write into.",
)
def command(out: Path) -> None:
    """Write the design as game_top.v and shop.v."""
    out.mkdir(parents=True, exist_ok=True)
    for source in exported():
        click.echo(shutil.copyfile(source, out / source.name))
