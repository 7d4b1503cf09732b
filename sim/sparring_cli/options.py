"""Command-line options that several subcommands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from sparring_sim.search.plan import LONGEST_SEQUENCE
from sparring_sim.simulators import BACKEND_NAMES, DEFAULT_TIMEOUT
from sparring_sim.support.workers import cores

Function = TypeVar("Function", bound=Callable[..., Any])

MOST_SETTLE = 100
MOST_CYCLES = 10**13
MOST_SEQUENCE_CYCLES = 10_000_000


def backend(default: str | None, says: str) -> Callable[[Function], Function]:
    choice = click.Choice(BACKEND_NAMES, case_sensitive=False)
    return click.option("--backend", type=choice, default=default, help=f"[default: {says}]")


def budget(default: float | None, limits: str) -> Callable[[Function], Function]:
    return click.option(
        "--budget",
        type=click.FloatRange(0, 86_400),
        default=default,
        show_default=True,
        metavar="SECONDS",
        help=f"How long {limits}.",
    )


def _read_shard(ctx: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise click.BadParameter(f"'{text}' is not I/N with I from 1 to N, such as 2/4")
    return int(numbers[1]), int(numbers[2])


def out(default: str, holds: str) -> Callable[[Function], Function]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--out", type=folder, default=default, show_default=True, help=f"Folder for {holds}."
    )


shard = click.option(
    "--shard",
    default="1/1",
    metavar="I/N",
    callback=_read_shard,
    help="Run part I of N; `sparring merge` joins them.",
)
cycles = click.option(
    "--cycles",
    type=click.IntRange(1, MOST_CYCLES),
    metavar="N",
    help="Cycles of random search. [default: a few seconds' worth]",
)
longest = click.option(
    "--longest",
    type=click.IntRange(1, MOST_SEQUENCE_CYCLES),
    default=LONGEST_SEQUENCE,
    show_default=True,
    metavar="N",
    help="Cycles that the longest sequences are to reach.",
)
verbose = click.option("-v", "--verbose", is_flag=True, help="Show every finding in full.")
settle = click.option(
    "--settle",
    type=click.IntRange(0, MOST_SETTLE),
    default=0,
    metavar="N",
    help="Idle N cycles after each input, compare the lasting state, and see that it holds still.",
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long one cycle may take before the simulation counts as hung.",
)
jobs = click.option(
    "--jobs", type=click.IntRange(1, 256), default=cores, help="Processes. [default: one a core]"
)
seed = click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
junit = click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
