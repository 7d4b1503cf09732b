"""Cutting a failure down to the few clocks that show it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Words, any_bit
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.search.edits import Edit, Editor, together

STOP, MODEL, OVERFLOW = "@stop", "@model", "@overflow"

# Effort is counted in simulations and clocks, never in time, so that a seed repeats exactly.
_MOST_SIMULATIONS, _MOST_SLOW_SIMULATIONS = 300, 16
_CLOCKS_A_SIMULATION = 50_000
"""A longer episode counts as several."""
_ROUNDS_A_SECOND = 20
_SMALLEST_ROUND_CLOCKS = 4000
_MOST_EDITS_A_ROUND = 400
_BROOD_CLOCKS = 120_000
_MOST_GENERATIONS, _BARREN_GENERATIONS = 120, 25
_LONGEST_BRED = 80


@dataclass(frozen=True)
class Aim:
    """A way for an episode to fail."""

    what: str
    """An output that is among the first to differ; or STOP, MODEL or OVERFLOW."""
    ignoring: frozenset[str] = frozenset()
    """Outputs that may differ before it."""

    def clocks(self, comparison: Comparison) -> NDArray[np.int64]:
        """For each episode, the clock on which it fails this way; 0 if it does not."""
        if not self.what.startswith("@"):
            clocks, bits = comparison.first_differences(self.ignoring)
            return clocks * any_bit(bits & comparison.mask([self.what]))
        stops = comparison.samples.stops.items()
        found = {
            STOP: {episode: max(1, stop.clock) for episode, stop in stops if not stop.skipped},
            MODEL: {episode: clock for episode, (clock, _) in comparison.expected.faults.items()},
            OVERFLOW: comparison.expected.overflows,
        }[self.what]
        clocks = np.zeros(len(comparison.episodes), np.int64)
        clocks[list(found)] = list(found.values())
        illegal = comparison.expected.illegal
        clocks[[episode for episode, clock in illegal.items() if clock <= clocks[episode]]] = 0
        return clocks


class Shrinker:
    """Greedy: simulate a round of edits at once, and keep the plainest that fails the same way."""

    def __init__(self, lockstep: Lockstep, aim: Aim) -> None:
        self._lockstep, self._aim = lockstep, aim
        self._editor = Editor(lockstep.bench.interface, lockstep.bench.notation.read_setup({}))
        self._round_clocks = max(
            _SMALLEST_ROUND_CLOCKS, lockstep.clocks_per_second // _ROUNDS_A_SECOND
        )
        self._is_fast = lockstep.clocks_per_second > 50_000
        self._simulations = _MOST_SIMULATIONS if self._is_fast else _MOST_SLOW_SIMULATIONS
        self._tried: set[int] = set()

    def shrink(self, episode: Words) -> Words:
        while (better := self._improve(episode)) is not None:
            episode = better
        return episode

    def polish(self, episode: Words) -> Words:
        """Past where no single edit helps: let failing episodes drift, and keep the shortest."""
        if not 3 < len(episode) <= _LONGEST_BRED or self._lockstep.clocks_per_second < 1_000_000:
            return episode
        rng, best, barren = np.random.default_rng(0), episode, 0
        parents = self._lockstep.bench.notation.followed_by_rest(episode, 1)[np.newaxis]
        for _ in range(_MOST_GENERATIONS):
            length = parents.shape[1]
            brood = self._editor.offspring(parents, _BROOD_CLOCKS // length, rng)
            starts = np.arange(len(brood) + 1, dtype=np.int64) * length
            played = self._played(Episodes(brood.reshape(-1, brood.shape[2]), starts))
            clocks = self._aim.clocks(played)
            failing = np.flatnonzero(clocks)
            barren += 1
            if len(failing) and clocks[first := failing[clocks[failing].argmin()]] < len(best):
                best, barren = brood[first, : clocks[first]], 0
            fittest = failing[clocks[failing] <= len(best)]
            spare = failing[clocks[failing] == len(best) + 1][: len(fittest)]
            if len(fittest):
                parents = brood[np.concatenate([fittest, spare]), : len(best) + 1]
            if barren >= min(_BARREN_GENERATIONS, 2 * len(best)):
                break
        return episode if best is episode else self.shrink(best)

    def _improve(self, best: Words) -> Words | None:
        for edits in self._rounds(self._editor.edits(best)):
            if self._simulations <= 0:
                break
            failing = self._failing(edits)
            if len(failing) > 1 and (self._is_fast or len(failing) > 3):
                failing += self._failing(list(together(best, [edit for edit, _ in failing])))
            episodes = [best, *(episode for _, episode in failing)]
            if plainest := self._editor.plainest(episodes):
                return episodes[plainest]
        return None

    def _rounds(self, edits: Iterable[Edit]) -> Iterator[list[Edit]]:
        """The untried edits, in groups that one simulation can afford."""
        group: list[Edit] = []
        clocks = 0
        for edit in edits:
            episode = edit.applied()
            if (key := hash(episode.tobytes())) in self._tried:
                continue
            self._tried.add(key)
            group.append(edit)
            clocks += len(episode) + self._lockstep.backend.power_on_clocks
            if (clocks >= self._round_clocks and len(group) > 3) or len(
                group
            ) >= _MOST_EDITS_A_ROUND:
                yield group
                group, clocks = [], 0
        if group:
            yield group

    def _failing(self, edits: Sequence[Edit]) -> list[tuple[Edit, Words]]:
        played = self._played(Episodes.of([edit.applied() for edit in edits]))
        # Agents on CPython are slow, and draining can make a short sequence long.
        cycles = 10 * len(played.episodes.inputs) if self._lockstep.loop else len(edits[0].rows)
        self._simulations -= 1 + cycles // _CLOCKS_A_SIMULATION
        clocks = self._aim.clocks(played).tolist()
        return [
            (edit, episode[:clock])
            for edit, episode, clock in zip(edits, played.episodes, clocks, strict=True)
            if clock
        ]

    def _played(self, episodes: Episodes) -> Comparison:
        """After an edit a result may come later, so agents drain each episode."""
        lockstep, what = self._lockstep, self._aim.what
        most_stops = 4 if what == STOP and not lockstep.backend.is_fast else 1
        return lockstep.compare(
            episodes, covering=what == MODEL, most_stops=most_stops, draining=True
        )
