"""Cuts a failing sequence down to the few cycles that show the failure.

The technique is delta debugging. Each round simulates many edits of the sequence at once, such as
deleting a run of cycles or making an input 0, and keeps the simplest result that still has the same
failure signature. Rounds repeat until no edit helps. That is a local minimum, so on a fast
simulator `polish` follows with a small genetic search, in which failing sequences drift at random
until a shorter one turns up.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring_sim.agents.environment import HURRIED_PATIENCE
from sparring_sim.ir.ports import Words, any_bit
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.search.edits import Edit, Editor, together

STOP, MODEL, OVERFLOW = "@stop", "@model", "@overflow"

# Effort is counted in simulations and cycles, never in time, so that a seed repeats exactly.
_MOST_SIMULATIONS, _MOST_SLOW_SIMULATIONS = 300, 16
_CYCLES_A_SIMULATION = 50_000
"""A longer sequence counts as several."""
_LONGEST_READABLE, _MOST_FRUITLESS_CYCLES = 200, 40_000
"""Agents on CPython are slow, so shrinking gives up on a sequence that is too long to read once
it has simulated this many cycles without cutting the length by a quarter."""
_ROUNDS_A_SECOND = 20
_SMALLEST_ROUND_CYCLES = 4000
_MOST_EDITS_A_ROUND = 400
_BROOD_CYCLES = 120_000
_MOST_GENERATIONS, _BARREN_GENERATIONS = 120, 25
_LONGEST_BRED = 80


@dataclass(frozen=True)
class FailureSignature:
    """A way for a sequence to fail."""

    what: str
    """An output that is among the first to differ; or STOP, MODEL or OVERFLOW."""
    ignoring: frozenset[str] = frozenset()
    """Outputs that may differ before it."""

    def cycles(self, comparison: Comparison) -> NDArray[np.int64]:
        """For each sequence, the cycle on which it fails this way; 0 if it does not."""
        if not self.what.startswith("@"):
            cycles, bits = comparison.first_differences(self.ignoring)
            return cycles * any_bit(bits & comparison.mask([self.what]))
        stops = comparison.samples.stops.items()
        found = {
            STOP: {sequence: max(1, stop.cycle) for sequence, stop in stops if not stop.skipped},
            MODEL: {sequence: cycle for sequence, (cycle, _) in comparison.expected.faults.items()},
            OVERFLOW: comparison.expected.overflows,
        }[self.what]
        cycles = np.zeros(len(comparison.sequences), np.int64)
        cycles[list(found)] = list(found.values())
        illegal = comparison.expected.illegal
        cycles[[sequence for sequence, cycle in illegal.items() if cycle <= cycles[sequence]]] = 0
        return cycles


class Shrinker:
    """Greedy: simulate a round of edits at once, and keep the plainest that fails the same way."""

    def __init__(self, lockstep: Lockstep, signature: FailureSignature) -> None:
        self._lockstep, self._signature = lockstep, signature
        self._editor = Editor(lockstep.bench.interface, lockstep.bench.notation.read_setup({}))
        self._round_cycles = max(
            _SMALLEST_ROUND_CYCLES, lockstep.cycles_per_second // _ROUNDS_A_SECOND
        )
        self._is_fast = lockstep.cycles_per_second > 50_000
        self._simulations = _MOST_SIMULATIONS if self._is_fast else _MOST_SLOW_SIMULATIONS
        self._tried: set[int] = set()
        self._fruitless = 0

    def shrink(self, sequence: Words) -> Words:
        if len(sequence) > 4 * HURRIED_PATIENCE and (short := self._hurried(sequence)) is not None:
            return short
        return self._shrunk(sequence)

    def _hurried(self, sequence: Words) -> Words | None:
        """Shrinks a long wait as a short one, and then checks the result with the true patience."""
        loop, plan = self._lockstep.loop, self._lockstep.bench.golden.plan
        if not (loop and plan and plan.excusable):
            return None
        loop.is_hurried = True
        try:
            cycle = self._signature.cycles(self._played(Sequences.of([sequence])))[0]
            short = self._shrunk(sequence[:cycle]) if 0 < cycle < len(sequence) else None
        finally:
            loop.is_hurried = False
        if short is None:
            return None
        # It is tried with its last inputs held, as a wait for a ready needs, and as it drains.
        held = np.concatenate([short, short[-1:].repeat(len(sequence), axis=0)])
        played = self._played(Sequences.of([held, short]))
        pairs = zip(played.sequences, self._signature.cycles(played).tolist(), strict=True)
        return next((rows[:cycle] for rows, cycle in pairs if cycle), None)

    def _shrunk(self, sequence: Words) -> Words:
        length, self._fruitless = len(sequence), 0
        while (better := self._improve(sequence)) is not None:
            sequence = better
            if 4 * len(sequence) <= 3 * length:
                length, self._fruitless = len(sequence), 0
        return sequence

    def polish(self, sequence: Words) -> Words:
        """Past where no single edit helps: let failing sequences drift, and keep the shortest."""
        if not 3 < len(sequence) <= _LONGEST_BRED or self._lockstep.cycles_per_second < 1_000_000:
            return sequence
        rng, best, barren = np.random.default_rng(0), sequence, 0
        parents = self._lockstep.bench.notation.followed_by_rest(sequence, 1)[np.newaxis]
        for _ in range(_MOST_GENERATIONS):
            length = parents.shape[1]
            brood = self._editor.offspring(parents, _BROOD_CYCLES // length, rng)
            starts = np.arange(len(brood) + 1, dtype=np.int64) * length
            played = self._played(Sequences(brood.reshape(-1, brood.shape[2]), starts))
            cycles = self._signature.cycles(played)
            failing = np.flatnonzero(cycles)
            barren += 1
            if len(failing) and cycles[first := failing[cycles[failing].argmin()]] < len(best):
                best, barren = brood[first, : cycles[first]], 0
            fittest = failing[cycles[failing] <= len(best)]
            spare = failing[cycles[failing] == len(best) + 1][: len(fittest)]
            if len(fittest):
                parents = brood[np.concatenate([fittest, spare]), : len(best) + 1]
            if barren >= min(_BARREN_GENERATIONS, 2 * len(best)):
                break
        return sequence if best is sequence else self.shrink(best)

    def _improve(self, best: Words) -> Words | None:
        for edits in self._rounds(self._editor.edits(best)):
            is_stuck = len(best) > _LONGEST_READABLE and self._fruitless > _MOST_FRUITLESS_CYCLES
            if self._simulations <= 0 or is_stuck:
                break
            failing = self._failing(edits)
            if len(failing) > 1 and (self._is_fast or len(failing) > 3):
                failing += self._failing(list(together(best, [edit for edit, _ in failing])))
            sequences = [best, *(sequence for _, sequence in failing)]
            if plainest := self._editor.plainest(sequences):
                return sequences[plainest]
        return None

    def _rounds(self, edits: Iterable[Edit]) -> Iterator[list[Edit]]:
        """The untried edits, in groups that one simulation can afford."""
        group: list[Edit] = []
        cycles = 0
        for edit in edits:
            sequence = edit.applied()
            if (key := hash(sequence.tobytes())) in self._tried:
                continue
            self._tried.add(key)
            group.append(edit)
            cycles += len(sequence) + self._lockstep.backend.power_on_cycles
            if (cycles >= self._round_cycles and len(group) > 3) or len(
                group
            ) >= _MOST_EDITS_A_ROUND:
                yield group
                group, cycles = [], 0
        if group:
            yield group

    def _failing(self, edits: Sequence[Edit]) -> list[tuple[Edit, Words]]:
        played = self._played(Sequences.of([edit.applied() for edit in edits]))
        # Agents on CPython are slow, and draining can make a short sequence long.
        cost = 10 * len(played.sequences.inputs) if self._lockstep.loop else len(edits[0].rows)
        self._fruitless += len(played.sequences.inputs) if self._lockstep.loop else 0
        self._simulations -= 1 + cost // _CYCLES_A_SIMULATION
        if not self._lockstep.backend.is_fast:  # Each early end restarts the simulator.
            self._simulations -= sum(not s.skipped for s in played.samples.stops.values()) // 2
        cycles = self._signature.cycles(played).tolist()
        return [
            (edit, sequence[:cycle])
            for edit, sequence, cycle in zip(edits, played.sequences, cycles, strict=True)
            if cycle
        ]

    def _played(self, sequences: Sequences) -> Comparison:
        """After an edit a result may come later, so agents drain each sequence."""
        lockstep, what = self._lockstep, self._signature.what
        most_stops = 4 if what == STOP and not lockstep.backend.is_fast else 1
        return lockstep.compare(
            sequences, covering=what == MODEL, most_stops=most_stops, draining=True
        )
