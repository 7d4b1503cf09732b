"""`sparring export`"""

import shutil
from pathlib import Path

import click

from sparring_sim.design import exported
from sparring_sim.errors import InputError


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
    sources = exported(tuned=tuned)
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
