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
@click.option("--tuned", is_flag=True, help="The smaller, faster build, which behaves the same.")
def command(out: Path, tuned: bool) -> None:
    """Write the design as game_top.v and shop.v."""
    out.mkdir(parents=True, exist_ok=True)
    for source in exported(tuned=tuned):
        click.echo(shutil.copyfile(source, out / source.name))
