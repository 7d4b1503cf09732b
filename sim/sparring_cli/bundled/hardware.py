"""The bundled games' benches, with our own Verilog or the user's."""

import importlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sparring_cli.bundled import CATALOG
from sparring_games.exports import exported
from sparring_games.fighter.settling import Settling
from sparring_games.shop.clocked import PricedNotation
from sparring_sim import Bench
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.sources import Sources
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.scenarios.notation import ReferenceGame
from sparring_sim.support.console import notice
from sparring_sim.support.errors import InputError, unknown
from sparring_sim.testbench.description import Changes, Description, prepare
from sparring_sim.testbench.policies import named
from sparring_sim.testbench.testbench import Testbench

FIGHTING = ("fighter", "shop")
FULL_RUN_CYCLES = 20_000_000
"""A regression this long must reach every coverage point, and generates all of the card games."""


@dataclass(frozen=True)
class Hardware:
    """A module of ours. Its bench is `bench(files)` in the module `bench` of its game's package."""

    game: str
    module: str
    amaranth: str
    """Its class, as sparring_hdl.export names it."""
    export: str = "fighter"
    share: int = 1
    """Its part of a regression's cycles, relative to the other modules in it."""
    part_of: str | None = None
    """A module that holds this one, so that a design may check it through that one alone."""
    minor_part: float = 0
    """For a card game's module, the least part of its own default search that it gets."""
    must_cover_from: int = 0
    """For a card game's module, the cycles of its own from which a coverage hole fails."""

    @property
    def name(self) -> str:
        return self.module if self.minor_part else self.game

    def description(self, tuned: bool) -> Description:
        make: Callable[..., Bench] = importlib.import_module(
            f"sparring_games.{self.game}.bench"
        ).bench
        if not self.minor_part:
            return make(exported(tuned=tuned))._description
        described = make(exported(game=self.export))._description
        notation = CATALOG.benches[self.module]()
        assert isinstance(notation, BenchNotation)
        return replace(described, notation=notation)

    def testbench(
        self, changes: Changes | None = None, *, tuned: bool = False, part: float = 1
    ) -> Testbench:
        """`part` is the fraction of a regression's cycles that this module gets."""
        changes, described = changes or Changes(), self.description(tuned)
        bench = replace(prepare(described, changes), must_cover_from=None)
        tuned = tuned and not self.minor_part
        if changes.files:
            return bench

        def make() -> object:
            options = {"tuned": True} if tuned and self.module == "game_top" else {}
            return getattr(importlib.import_module("sparring_hdl.export"), self.amaranth)(**options)

        return replace(
            bench,
            design=replace(bench.design, name=our_name(tuned), amaranth=make),
            options=[*bench.options, *["--tuned"] * tuned],
            must_cover_from=self.must_cover_from or math.ceil(FULL_RUN_CYCLES * part),
        )


HARDWARE = (
    Hardware("fighter", "game_top", "GameTop", share=875),
    Hardware("shop", "shop", "Shop", share=125, part_of="game_top"),
    Hardware(
        "belote",
        "belote_scorer",
        "BeloteScorer",
        export="belote",
        share=20,
        minor_part=1 / 16,
        must_cover_from=1_000_000,
    ),
    Hardware(
        "poker",
        "side_pots",
        "FlatSidePots",
        export="poker",
        share=2,
        minor_part=3 / 20,
        must_cover_from=60_000,
    ),
)


class BundledTargets(Targets):
    def sizes(self, cycles: int | None, defaults: Mapping[str, int]) -> dict[str, int]:
        """The modules divide the cycles by their shares. A short run generates fewer games."""
        modules = [each for each in HARDWARE if each.name in defaults]
        total, sizes = sum(each.share for each in modules), {}
        for each in modules:
            part = max(each.share / total, 0 if cycles else each.minor_part)
            sizes[each.name] = math.ceil((cycles or defaults[each.name]) * part)
        major = [defaults[each.name] for each in modules if not each.minor_part]
        part = min(1, (cycles or min(major, default=FULL_RUN_CYCLES)) / FULL_RUN_CYCLES)
        return sizes | {g.name: math.ceil(g.games_per_regression * part) for g in self.games}


def settling(bench: Testbench, idle_cycles: int) -> Testbench:
    """The bench under `--settle`, which leaves the card games' modules as they are."""
    if not idle_cycles or not isinstance(bench.notation, PricedNotation):
        return bench
    return replace(
        bench,
        transactor=Settling(idle_cycles, bench.notation),
        options=["--settle", str(idle_cycles), *bench.options],
        must_cover_from=None,
    )


def our_name(tuned: bool) -> str:
    return "Sparring's tuned design" if tuned else "Sparring's own design"


def checked_games(changes: Changes) -> Sequence[str]:
    """The games that the user's Verilog is checked as, when none is named."""
    return FIGHTING[:1] if changes.top and changes.top != "shop" else FIGHTING


def holds_a_game(changes: Changes) -> bool:
    """Whether the user's Verilog has a module of ours, or a port that only the fighter's have."""
    unit = Sources(changes.files, changes.includes, changes.defines).unit()
    names = {*map(str.casefold, unit.modules)} & {each.module for each in HARDWARE}
    return bool(names or re.search(r"\b(p1_health|grant_onehot)\b", unit.text))


def bundled_targets(
    names: Sequence[str], changes: Changes, *, tuned: bool = False, backend: str | None = None
) -> Targets:
    """With no names: every game, or the fighter's for the user's Verilog or the tuned build."""
    usual = checked_games(changes) if changes.files or tuned else CATALOG.folders
    game_of = {each.name: each.game for each in HARDWARE}
    games = list(dict.fromkeys(CATALOG.named(game_of.get(name, name)) for name in names or usual))
    wanted = [each for each in HARDWARE if each.game in [game.name for game in games]]
    sources = Sources(changes.files, changes.includes, changes.defines)
    design = str(sources) if changes.files else our_name(tuned)
    reasons = {
        each.name: why
        for each in wanted
        if (why := _lacking(each, wanted, changes, sources, backend))
    }
    if reasons and len(reasons) == len(wanted):
        raise InputError("; ".join(reasons.values()))
    for name, reason in reasons.items():
        notice(f"Not checking {name}: {reason}.")
    chosen = [each for each in wanted if each.name not in reasons]
    total = sum(each.share for each in chosen)
    return BundledTargets(
        design,
        [
            each.testbench(own, tuned=tuned, part=each.share / total)
            for each, own in zip(chosen, _waivers(chosen, changes), strict=True)
        ],
        [game for game in games if isinstance(game, ReferenceGame)],
        reasons,
    )


def _waivers(chosen: Sequence[Hardware], changes: Changes) -> list[Changes]:
    """Each module takes the waivers and the assumptions that it knows."""
    if not (changes.waive or changes.assume):
        return [changes] * len(chosen)
    known = {}
    for each in HARDWARE:
        described = each.description(tuned=False)
        outputs = described.notation.interface.outputs.offsets if described.notation else ()
        known[each] = {name.casefold(): name for name in (*described.rulings, *outputs)}
    given = {name.casefold() for name in (*changes.waive, *changes.assume)}
    if changes.files and given.difference(*known.values()):
        for each in chosen:
            design = each.testbench(replace(changes, waive=(), assume=())).design
            known[each] |= {name.casefold(): name for name in named(design)}
    for name in (*changes.waive, *changes.assume):
        if not any(name.casefold() in names for names in known.values()):
            raise unknown(
                "ruling or output, given to --waive:" if name in changes.waive else "assertion",
                name,
                [n for ns in known.values() for n in ns.values()],
            )

    def own(names: Sequence[str], hardware: Hardware) -> tuple[str, ...]:
        return tuple(name for name in names if name.casefold() in known[hardware])

    return [
        replace(changes, waive=own(changes.waive, e), assume=own(changes.assume, e)) for e in chosen
    ]


def _lacking(
    hardware: Hardware,
    wanted: Sequence[Hardware],
    changes: Changes,
    sources: Sources,
    backend: str | None,
) -> str | None:
    """Why there is no such module to check, if so."""
    if backend == "netlist" and hardware.part_of:
        return f"the netlist is of {hardware.part_of} only, with no separate '{hardware.module}'"
    if changes.top:
        meant = next((each for each in wanted if each.module == changes.top), wanted[0])
        return None if hardware is meant else f"--top is {changes.top}"
    if not changes.files or hardware.module in (unit := sources.unit()).modules:
        return None
    reason = f"no module '{hardware.module}' in {sources}"
    is_misspelt = hardware.module in map(str.casefold, unit.modules)
    notation = None if hardware.minor_part else hardware.description(tuned=False).notation
    has_its_ports = notation and not set(re.findall(r"\w+", unit.text)).isdisjoint(
        notation.interface.registered
    )
    if is_misspelt or (has_its_ports and hardware.part_of not in unit.modules):
        raise InputError(
            f"{reason}, though its ports are there; give the module that name, or say --top"
        )
    return reason
