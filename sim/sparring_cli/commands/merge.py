"""`sparring merge`"""

from pathlib import Path

import click

from sparring_cli import options
from sparring_cli.commands import grade
from sparring_cli.verdicts import GivesVerdict, publish
from sparring_grading.results import holds_a_class
from sparring_grading.shards import merge_class
from sparring_sim.report.merge import holds_a_shard, keep_shards_safe, merge
from sparring_sim.report.publish import withdraw_verdicts
from sparring_sim.support.errors import InputError


class _Merges(GivesVerdict):
    owns_out = False  # until it is known to hold no shard


@click.command(cls=_Merges)
@click.argument(
    "shards", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Folder for what is joined. [default: build/regress, or {grade.DEFAULT_OUT} for a class]",
)
@options.junit
@options.as_json
def command(shards: tuple[Path, ...], out: Path | None, junit: Path | None, as_json: bool) -> None:
    """Join the shards of a regression into one verdict, or of a class into its grades.

    Each FOLDER is the --out of one `sparring regress` or `sparring grade` with --shard I/N.
    All N must be there.
    """
    classes = [shard for shard in shards if holds_a_class(shard)]
    out = out or Path(grade.DEFAULT_OUT if classes else "build/regress")
    if not classes:
        if not holds_a_shard(shards, out):
            withdraw_verdicts(out, junit)
        publish(merge(shards, out), out, junit, as_json=as_json)
    keep_shards_safe(shards, out)
    if others := [shard for shard in shards if shard not in classes]:
        raise InputError(f"{others[0]}: holds no shard of a class, as {classes[0]} does")
    grade.publish_class(merge_class(shards), out, junit, as_json=as_json)
