"""Finding test sequences that reach the targets which the four-state sample missed.

Random search on lanes goes first, and ABC is asked about all that is left at once. Its effort is
small and fixed, so a target that lies too deep, such as the top bit of a long counter, costs a few
seconds and is reported as not replayed. Every trace is played on the circuit before it counts.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from random import Random

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.problem import ASSUME, GOALS, Rows, closed
from sparring_sim.formal.engine.race import Entrant, race
from sparring_sim.formal.engine.simulation import play
from sparring_sim.formal.targets import Event, Target, targets_of
from sparring_sim.ir.abstraction import watched
from sparring_sim.ir.aig import FALSE, Circuit, Word
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.search.engine import Engine
from sparring_sim.simulators.lanes import Explorer, Goals, Player
from sparring_sim.support.errors import ToolError

_MOST_EXPLORED_CYCLES, _MOST_GATE_CYCLES = 4_000_000, 20_000_000_000
_LONGEST_TRACE = 5000
_SHORT_TRACE = 64
_MOST_LONG_CYCLES = 15_000
"""Of all the long traces together; Icarus plays that many in about a second."""
_ABC_SECONDS = 1
_FEWEST_ROUNDS, _MOST_GATE_ROUNDS = 2, 300_000
"""ABC is asked again while it makes progress, but less often about a large circuit."""
_TAIL_CYCLES = 12
_VARIANTS, _MOST_VARIED, _MOST_FLIPS = 8, 24, 1024


@dataclass(frozen=True)
class Witnesses:
    sequences: list[Words]
    """The sequences to replay on the reference simulator."""
    missed: list[Target]
    """Those that no sequence reaches, and that were not shown to be unreachable."""
    never_compared: list[Target]
    """The output bits for which no cycle is known on which the model gives a value."""


def find_witnesses(
    engine: Engine, sample: Sequence[Words], seed: int, deadline: float
) -> Witnesses:
    """Past the `deadline`, ABC is still asked once in each way. Raises Crash if it crashes."""
    interface = engine.bench.interface
    circuit, targets = targets_of(engine.bench, engine.circuits)
    hunt = _Hunt(circuit, interface, Random(seed))
    hunt.take_as_replayed([rows_of(sequence) for sequence in sample])
    hunt.explore(seed)
    for _ in range(max(_FEWEST_ROUNDS, _MOST_GATE_ROUNDS // circuit.size) if hunt.open else 0):
        before = hunt.reached
        hunt.solve(bounded=False)
        hunt.solve(bounded=True)
        if hunt.reached == before or time.monotonic() > deadline:
            break
    return Witnesses(
        [interface.inputs.array(rows) for rows in hunt.sequences()],
        [targets[number] for number in _members(hunt.open | hunt.reached & ~hunt.replayed)],
        [
            target
            for number, target in enumerate(targets)
            if target.event is Event.COMPARED and not hunt.reached >> number & 1
        ],
    )


class _Hunt:
    """Sets of targets are integers, with a bit for each."""

    def __init__(self, circuit: Circuit, interface: Interface, random: Random) -> None:
        self._circuit, self._interface, self._random = circuit, interface, random
        self._goals = circuit.outputs[GOALS]
        self._watched = [*circuit.outputs[ASSUME], *self._goals]
        self._data = interface.inputs.mask(port.name for port in interface.data)
        self._player: Player | None = None
        with suppress(ToolError):  # with no C compiler, only the traces themselves are played
            self._player = Player(replace(circuit, outputs={GOALS: self._watched}), [GOALS])
        self.open = sum(1 << number for number, goal in enumerate(self._goals) if goal != FALSE)
        """Neither reached nor shown to be unreachable."""
        self.reached = self.replayed = 0
        self._chosen: list[tuple[Rows, int]] = []
        """Each trace to replay, with the targets that it was chosen for."""
        self._long_cycles = 0

    def take_as_replayed(self, runs: Sequence[Rows]) -> None:
        for _, hits in self._played(runs):
            self.reached |= hits
        self.replayed = self.reached
        self.open &= ~self.reached

    def explore(self, seed: int) -> None:
        if not (self.open and self._player):
            return
        covers = {str(number): [self._goals[number]] for number in _members(self.open)}
        outputs: dict[str, Word] = {ASSUME: self._circuit.outputs[ASSUME], **covers}
        circuit = replace(self._circuit, outputs=outputs).keeping(outputs)
        found = Explorer(circuit, Goals((), tuple(covers), self._interface.resets)).explore(
            [seed],
            min(_MOST_EXPLORED_CYCLES, _MOST_GATE_CYCLES // circuit.size),
            longest=_LONGEST_TRACE if self._interface.clock else 2,
            samples=1,
        )
        self._choose([rows_of(sequence) for sequence in found.witnesses.values()])

    def solve(self, *, bounded: bool) -> None:
        if not (numbers := list(_members(self.open))):
            return
        goals: dict[str, Word] = {GOALS: [self._goals[number] for number in numbers]}
        circuit = replace(self._circuit, outputs=goals).keeping(goals)
        if circuit.has_memories:  # Its traces may be false, but what it cannot reach is so.
            circuit = closed(watched(circuit), [GOALS]).keeping(goals)
        question = Entrant(abc.reach(circuit, _ABC_SECONDS, bounded=bounded), share=1, delay=0)
        if answer := race([question], 1, math.inf, lambda: None):
            mask = (1 << self._interface.inputs.width) - 1
            self._choose([[row & mask for row in rows] for rows in answer.traces])
            self.open &= ~sum(1 << numbers[goal] for goal in answer.unreachable)

    def sequences(self) -> list[Rows]:
        """The chosen traces and variants of them, each with a tail in which its effect can show."""
        runs = [rows + [0] * 2 + self._noise(_TAIL_CYCLES) for rows, _ in self._chosen]
        # The last ones came from ABC, so they are the rarest.
        for rows, wanted in self._chosen[-_MOST_VARIED:] if self._player else ():
            if len(rows) <= _SHORT_TRACE:
                runs += [each + self._noise(_TAIL_CYCLES) for each in self._varied(rows, wanted)]
        return [rows for rows, _ in self._played(runs)]

    def _choose(self, runs: Sequence[Rows]) -> None:
        """Short traces go first. Of the long ones the longest do, as they reach the most."""
        played = self._played(runs)
        played.sort(key=lambda run: (0, n) if (n := len(run[0])) <= _SHORT_TRACE else (1, -n))
        for rows, hits in played:
            self.reached |= hits
            self.open &= ~hits
            cost = len(rows) * (len(rows) > _SHORT_TRACE)
            if hits & ~self.replayed and self._long_cycles + cost <= _MOST_LONG_CYCLES:
                self._chosen.append((rows, hits & ~self.replayed))
                self.replayed |= hits
                self._long_cycles += cost

    def _varied(self, rows: Rows, wanted: int) -> list[Rows]:
        """The trace with other values on the inputs that it does not need.

        ABC leaves them at 0, where a lost sign or carry would not show. An input bit counts as
        spare if flipping it alone still reaches a wanted target.
        """
        bits = list(_members(self._data))
        cells = [(cycle, bit) for cycle in range(len(rows)) for bit in bits][-_MOST_FLIPS:]
        flipped = [[*rows[:at], rows[at] ^ 1 << bit, *rows[at + 1 :]] for at, bit in cells]
        spare = [0] * len(rows)
        for (cycle, bit), (_, hits) in zip(cells, self._played(flipped), strict=True):
            spare[cycle] |= bool(hits & wanted) << bit
        if not any(spare):
            return []
        flips = [[-1] * len(rows), *(self._noise(len(rows)) for _ in range(4 * _VARIANTS))]
        variants = [
            [row ^ flip & mask for row, flip, mask in zip(rows, each, spare, strict=True)]
            for each in flips
        ]
        return [run for run, hits in self._played(variants) if hits & wanted][:_VARIANTS]

    def _noise(self, cycles: int) -> Rows:
        return [
            self._random.getrandbits(self._data.bit_length()) & self._data for _ in range(cycles)
        ]

    def _played(self, runs: Sequence[Rows]) -> list[tuple[Rows, int]]:
        """Each run less the cycles that `assume` forbids, and the targets that it reaches."""
        if not runs:
            return []
        if self._player:
            sequences = Sequences.of([self._interface.inputs.array(rows) for rows in runs])
            flat = rows_of(self._player.play(sequences)[0])
            seen = [flat[sequences.span(number)] for number in range(len(runs))]
        else:
            seen = [play(self._circuit, rows, self._watched) for rows in runs]
        return [
            (
                [row for row, bits in zip(rows, cycles, strict=True) if bits & 1],
                reduce(or_, cycles, 0) >> 1,
            )
            for rows, cycles in zip(runs, seen, strict=True)
        ]


def _members(bits: int) -> Iterator[int]:
    return (number for number, digit in enumerate(bin(bits)[:1:-1]) if digit == "1")
