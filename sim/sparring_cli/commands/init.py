"""`sparring init`"""

import shlex
from pathlib import Path
from typing import Any

import click

from sparring_cli.targets import SOURCE, TargetOptions, with_sources
from sparring_sim.check.loading import reference_bench
from sparring_sim.check.template import bench_text, python_name
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.description import prepare


@click.command()
@click.argument("rtl", metavar="RTL...", nargs=-1, required=True, type=SOURCE)
@with_sources
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. [default: test_MODULE.py]",
)
def command(rtl: tuple[Path, ...], out: Path | None, **sources: Any) -> None:
    """Write a bench to fill in, for the ports, buses and streams. It never overwrites a file."""
    changes = TargetOptions(reference=rtl, **sources).changes
    bench = prepare(reference_bench(rtl), changes)
    out = out or Path(f"test_{python_name(bench.module)}.py")
    text = bench_text(bench.design, bench.interface, out, stated=bool(changes.clocking.options()))
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(
            f"{out}: already exists; move it, or name another file with --out"
        ) from None
    click.echo(
        f"Wrote {out}. Fill in its model, then: sparring check --bench {shlex.quote(str(out))}"
    )
