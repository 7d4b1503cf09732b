"""One mutation run: the cheapest way to settle a mutant first, and only the rest go on."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sparring_sim.console import notice
from sparring_sim.design import exported
from sparring_sim.formal.equivalence import Likeness, Pairings, compare
from sparring_sim.formal.netlist import Netlist
from sparring_sim.games.fighter import GAME as FIGHTER
from sparring_sim.games.shop import GAME as SHOP
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Lockstep
from sparring_sim.mutation.encodings import pairings
from sparring_sim.mutation.hunt import Hunter, simulator_of
from sparring_sim.mutation.mutants import Mutant, Nursery
from sparring_sim.mutation.score import Fate, Score, Survivor
from sparring_sim.ports import Module
from sparring_sim.regression import plan
from sparring_sim.workers import in_parallel

DEFAULT_COUNT = 500
MOST_MUTANTS = 4000
PROOF_SECONDS = 300
GAMES: tuple[HardwareGame[Any], ...] = (FIGHTER, SHOP)


def measure(count: int, seed: int, jobs: int, out: Path) -> Score:
    """Each survivor's Verilog is saved in `out`, in place of those of the run before."""
    out.mkdir(parents=True, exist_ok=True)
    for stale in out.glob("survivor-[0-9]*.v"):
        stale.unlink()
    fates: dict[Mutant, Fate] = {}
    survivors: list[Survivor] = []
    with tempfile.TemporaryDirectory(prefix="sparring-") as folder:
        nursery = Nursery(exported(), Path(folder))
        mutants = nursery.breed(count, seed)
        for game in GAMES:
            if its_own := [mutant for mutant in mutants if mutant.top == game.module.name]:
                trial = _Trial(nursery, game, its_own, jobs)
                survivors += trial.run(seed, out)
                fates |= trial.fates
    return Score(fates, survivors)


class _Trial:
    """The mutants of one module."""

    def __init__(
        self, nursery: Nursery, game: HardwareGame[Any], mutants: Sequence[Mutant], jobs: int
    ) -> None:
        self._nursery, self._game, self._jobs = nursery, game, jobs
        self._top = game.module.name
        switchable = nursery.switchable(self._top, mutants, probes={})
        self._hunter = Hunter(game, Lockstep(simulator_of(game.module, switchable)))
        self.fates = dict.fromkeys(mutants, Fate.SURVIVED)

    def run(self, seed: int, out: Path) -> list[Survivor]:
        first, *rest = self._regression(seed)
        self._hunt("the scenarios", [None])
        self._hunt("the start of the regression", [first])
        # Here, so that equivalent mutants need not sit through the whole regression.
        doubts = self._prove()
        self._hunt("the rest of the regression", rest)
        return [self._survivor(mutant, doubts[mutant], out) for mutant in self._alive()]

    def _alive(self) -> list[Mutant]:
        return [mutant for mutant, fate in self.fates.items() if fate is Fate.SURVIVED]

    def _regression(self, seed: int) -> list[plan.Slice]:
        """The very clocks that `sparring regress --seed` gives this game."""
        clocks = plan.share_of(self._game, GAMES, plan.FULL_RUN_CLOCKS)
        return plan.hardware_slices(self._game, self._hunter.lockstep, clocks, seed)

    def _hunt(self, title: str, pieces: Sequence[plan.Slice | None]) -> None:
        if self._alive():
            notice(f"{self._top}: {len(self._alive())} left for {title}")
        for piece in pieces:
            alive = self._alive()
            groups = filter(None, (alive[job :: self._jobs] for job in range(self._jobs)))
            tasks = [partial(self._hunter.killed, group, piece) for group in groups]
            with in_parallel(tasks, self._jobs, "Simulating") as results:
                for killed in results:
                    self.fates |= dict.fromkeys(
                        killed, Fate.REGRESSION if piece else Fate.SCENARIOS
                    )

    def _prove(self) -> dict[Mutant, Likeness]:
        if not (alive := self._alive()):
            return {}
        notice(f"{self._top}: {len(alive)} left for a proof of equivalence")
        likenesses = compare_all(self._game, alive, self._nursery, self._jobs)
        for mutant, likeness in likenesses.items():
            if likeness is Likeness.EQUIVALENT:
                self.fates[mutant] = Fate.EQUIVALENT
        return likenesses

    def _survivor(self, mutant: Mutant, doubt: Likeness, out: Path) -> Survivor:
        path = out / f"survivor-{mutant.number}.v"
        path.write_text(self._nursery.verilog(mutant))
        return Survivor(self._nursery.place(mutant), doubt.value, path)


def compare_all(
    game: HardwareGame[Any], mutants: Sequence[Mutant], nursery: Nursery, jobs: int
) -> dict[Mutant, Likeness]:
    """Try to prove each mutant equivalent to the design."""
    original = nursery.netlist(game.module.name)
    tasks = [
        partial(_compare, game.module, original, mutant, paired, nursery)
        for mutant, paired in pairings(game, original, mutants, nursery).items()
    ]
    with in_parallel(tasks, jobs, "Proving") as results:
        return dict(zip(mutants, results, strict=True))


def _compare(
    module: Module, original: Netlist, mutant: Mutant, paired: Pairings, nursery: Nursery
) -> Likeness:
    return compare(module, original, nursery.netlist(module.name, mutant), PROOF_SECONDS, paired)
