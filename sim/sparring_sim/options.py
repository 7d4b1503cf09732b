"""Command-line options that several subcommands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from sparring_sim.backends import BACKEND_NAMES
from sparring_sim.backends.base import DEFAULT_TIMEOUT
from sparring_sim.design import VERILOG_SUFFIXES

Function = TypeVar("Function", bound=Callable[..., Any])

MOST_SETTLE = 100


class TakesRtl(click.Command):
    """Lets `--rtl` be followed by several Verilog files, as a shell's `*.v` gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            follows_rtl = spread[-2:-1] == ["--rtl"] or "".join(spread[-1:]).startswith("--rtl=")
            if follows_rtl and argument[:1] != "-" and argument.lower().endswith(VERILOG_SUFFIXES):
                spread.append("--rtl")
            spread.append(argument)
        return super().parse_args(ctx, spread)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def backend(default: str) -> Callable[[Function], Function]:
    choice = click.Choice(BACKEND_NAMES, case_sensitive=False)
    return click.option("--backend", type=choice, default=default, show_default=True)


def out(default: str, holds: str) -> Callable[[Function], Function]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--out", type=folder, default=default, show_default=True, help=f"Folder for {holds}."
    )


rtl = click.option(
    "--rtl",
    multiple=True,
    metavar="FILE...",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=lambda _, __, files: tuple({file.resolve(): file for file in files}.values()),
    help="Check this Verilog instead of ours.",
)
tuned = click.option("--tuned", is_flag=True, help="Check our tuned build instead of the default.")
settle = click.option(
    "--settle",
    type=click.IntRange(0, MOST_SETTLE),
    default=0,
    metavar="N",
    help="Idle N clocks after each input, compare the lasting state, and see that it holds still.",
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long one clock may take before the simulation counts as hung.",
)
games = click.option("--game", "games", multiple=True, help="Only this game; may be repeated.")
jobs = click.option(
    "--jobs", type=click.IntRange(1, 256), default=cores, help="Processes. [default: one a core]"
)
seed = click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
junit = click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
