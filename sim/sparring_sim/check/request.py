"""What a run is asked to do, and its division into slices."""

from collections.abc import Sequence
from dataclasses import dataclass

from sparring_sim.check.targets import Targets
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.search import plan
from sparring_sim.search.engine import Engine


@dataclass(frozen=True)
class Request:
    targets: Targets
    settings: Settings
    seed: int = 1
    cycles: int | None = None
    """The length of the random search. With None, each simulator gets a few seconds' worth."""
    plays: int | None = None
    """The number of games to generate of each model that has no RTL."""
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)
    longest: int = plan.LONGEST_SEQUENCE
    replays: bool = True
    """Whether to replay rare behaviour after a proof. Another run of the same design may do so."""

    def slices(self, engines: Sequence[Engine]) -> dict[str, list[plan.Slice]]:
        """The work of all shards, by the name of its bench or game."""
        sizes = self.targets.sizes(self.cycles, {e.bench.name: e.default_cycles for e in engines})
        largest = {e.bench.name: e.largest_slice(sizes[e.bench.name]) for e in engines}
        for game in self.targets.games:
            sizes[game.name], largest[game.name] = self.plays or sizes[game.name], plan.SLICE_GAMES
        return {name: plan.slices(name, self.seed, sizes[name], largest[name]) for name in largest}
