"""The options that say what is checked, and against what."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import click

from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.hardware import bundled_targets, holds_a_game, settling
from sparring_cli.verdicts import GivesVerdict
from sparring_sim.check.loading import bench_with_no_model, load_bench, reference_bench
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.design import read_define
from sparring_sim.frontend.sources import LIST_SUFFIXES, VERILOG_SUFFIXES
from sparring_sim.ir.interface import LONGEST_HOLD
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.clocking import Clocking
from sparring_sim.testbench.description import Changes, Description, prepare

_TAKE_SEVERAL = ("--rtl", "--reference")


class TakesRtl(GivesVerdict):
    """Lets --rtl and --reference be followed by several files, as a shell's `*.v` gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            is_source = argument[:1] != "-" and argument.lower().endswith(
                (*VERILOG_SUFFIXES, *LIST_SUFFIXES)
            )
            for option in _TAKE_SEVERAL:
                follows = spread[-2:-1] == [option] or "".join(spread[-1:]).startswith(f"{option}=")
                is_folder = option == "--rtl" and _holds_verilog_alone(Path(argument))
                if follows and (is_source or is_folder):
                    spread.append(option)
                    break
            spread.append(argument)
        return super().parse_args(ctx, spread)


def _holds_verilog_alone(folder: Path) -> bool:
    try:
        suffixes = {path.suffix.lower() for path in folder.iterdir()}
    except (OSError, ValueError):
        return False
    return ".toml" not in suffixes and not suffixes.isdisjoint(VERILOG_SUFFIXES)


@dataclass(frozen=True)
class TargetOptions:
    """What the command line names."""

    bench: str | None = None
    reference: tuple[Path, ...] = ()
    by_transaction: bool = False
    rtl: tuple[Path, ...] = ()
    top: str | None = None
    includes: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    waive: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    clock: tuple[str, ...] = ()
    reset: tuple[str, ...] = ()
    reset_hold: int | None = None
    reset_once: bool = False
    games: tuple[str, ...] = ()
    tuned: bool = False

    def __post_init__(self) -> None:
        if self.bench and self.reference:
            raise InputError("--bench and --reference each give the model; choose one")
        if not self.is_bundled and (self.games or self.tuned):
            raise InputError(
                "--game and --tuned are of the bundled games, not of a --bench or a --reference"
            )
        if self.by_transaction and not self.reference:
            raise InputError("--by-transaction says how to compare with a --reference; give one")
        if self.rtl and self.tuned:
            raise InputError("--tuned means our own design, so it cannot go with --rtl")
        if self.is_bundled and (stated := self.clocking.options()):
            raise InputError(f"{stated[0]} goes with --reference or --bench, not a bundled game")

    @property
    def clocking(self) -> Clocking:
        return Clocking(self.clock, self.reset, self.reset_hold, self.reset_once)

    @functools.cached_property
    def is_bundled(self) -> bool:
        if self.bench or self.reference:
            return False
        return bool(self.games or self.tuned) or not self.rtl or holds_a_game(self.changes)

    @property
    def changes(self) -> Changes:
        files = tuple({file.resolve(): file for file in self.rtl}.values())
        waived = tuple(name.strip() for names in self.waive for name in names.split(","))
        assumed = tuple(name.strip() for names in self.assume for name in names.split(","))
        defines = tuple(map(read_define, self.defines))
        return Changes(
            files, self.top, self.includes, defines, waived, self.parameters, self.clocking, assumed
        )

    @functools.cached_property
    def description(self) -> Description:
        if self.bench:
            return load_bench(self.bench)
        if not self.reference:
            return bench_with_no_model(self.rtl)
        return replace(reference_bench(self.reference), by_transaction=self.by_transaction)

    @property
    def model_options(self) -> list[str]:
        options = ["--bench", self.bench] if self.bench else []
        options += ["--by-transaction"] * self.by_transaction
        return options + (["--reference", *map(str, self.reference)] if self.reference else [])

    def targets(
        self, games: Sequence[str] = (), backend: str | None = None, settle: int = 0
    ) -> Targets:
        """`games` are the bundled ones to take, if no bench is named."""
        if self.is_bundled:
            targets = bundled_targets(games, self.changes, tuned=self.tuned, backend=backend)
            return replace(targets, benches=[settling(each, settle) for each in targets.benches])
        if settle:
            raise InputError(
                "--settle is for the fighting game; for a design that takes its time, use a Stream"
            )
        if self.reference and not self.rtl:
            raise InputError(
                "no design is named to check against the reference; "
                "put it before --reference, or after --rtl"
            )
        bench = prepare(self.description, self.changes)
        return Targets.of(replace(bench, options=[*self.model_options, *bench.options]))

    def catalog(self, targets: Targets) -> Catalog:
        if self.is_bundled:
            return CATALOG
        (bench,) = targets.benches
        return Catalog.of(bench.notation, bench.scenarios)


SOURCE = click.Path(exists=True, path_type=Path)
_SOURCE_OPTIONS = (
    click.option("--top", metavar="MODULE", help="The top module, where there are several."),
    click.option(
        "-I",
        "includes",
        multiple=True,
        metavar="FOLDER",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Look for includes here.",
    ),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."),
    click.option(
        "-P",
        "parameters",
        multiple=True,
        metavar="NAME=VALUE",
        help="Set a parameter of the top module, in the design and the reference alike.",
    ),
    click.option(
        "--clock",
        multiple=True,
        metavar="PORT",
        help="A clock, or none; may be repeated. [default: found]",
    ),
    click.option(
        "--reset",
        multiple=True,
        metavar="PORT[=0]",
        help="A reset, with the level that asserts it, or none; may be repeated. [default: found]",
    ),
    click.option(
        "--reset-hold",
        metavar="N",
        type=click.IntRange(1, LONGEST_HOLD),
        help="Hold a reset for N edges of every clock. [default: 1, or 4 with several clocks]",
    ),
    click.option("--reset-once", is_flag=True, help="Reset at power-on only, never in mid-run."),
)
_OPTIONS = (
    click.option(
        "--bench",
        metavar="FILE[:NAME]",
        help="A Bench in Python. [default: no model, or the bundled games]",
    ),
    click.option(
        "--reference",
        multiple=True,
        metavar="FILE...",
        type=SOURCE,
        help="Golden RTL, as the model.",
    ),
    click.option(
        "--by-transaction",
        is_flag=True,
        help="Compare only the results of the reference's streams and buses, whatever the latency.",
    ),
    click.option(
        "--rtl",
        multiple=True,
        metavar="FILE...",
        type=SOURCE,
        help="Check this Verilog instead: files, a folder or a .f list.",
    ),
    *_SOURCE_OPTIONS,
    click.option(
        "--waive",
        multiple=True,
        metavar="NAME",
        help="Do not check this ruling, output or assertion. Against a reference: reset, "
        "undefined. The fighter's rulings: "
        "SHOP-RESET, GAME-SPEND, GAME-COUNT, GAME-STOCK, GAME-DRAW.",
    ),
    click.option(
        "--assume",
        multiple=True,
        metavar="LABEL",
        help="Take this assertion of the design as a rule that the inputs keep to.",
    ),
    click.option("--game", "games", multiple=True, help="Only this bundled game; may be repeated."),
    click.option("--tuned", is_flag=True, help="Check our tuned build instead of the default."),
)


def with_choice(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands the command their `choice`. An argument `design` joins --rtl."""

    @functools.wraps(command)
    def chosen(**given: Any) -> None:
        given["rtl"] = (*given.pop("design", ()), *given["rtl"])
        command(
            TargetOptions(**{field.name: given.pop(field.name) for field in fields(TargetOptions)}),
            **given,
        )

    return functools.reduce(lambda function, option: option(function), reversed(_OPTIONS), chosen)


def with_sources(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say how Verilog is read."""
    return functools.reduce(
        lambda function, option: option(function), reversed(_SOURCE_OPTIONS), command
    )


design = click.argument("design", metavar="[RTL]...", nargs=-1, type=SOURCE)
