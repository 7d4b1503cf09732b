"""`sparring merge`"""

from pathlib import Path

import click

from sparring_sim import options
from sparring_sim.regression.merge import merge
from sparring_sim.reports.publish import publish


@click.command()
@click.argument(
    "shards", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@options.out("build/regress", "the joined report and results")
@options.junit
@options.as_json
def command(shards: tuple[Path, ...], out: Path, junit: Path | None, as_json: bool) -> None:
    """Join the shards of a regression into one verdict.

    Each FOLDER is the --out of one `sparring regress --shard I/N`. All N must be there.
    """
    outcome = merge(shards, out)
    publish(outcome, out, junit, as_json=as_json)
