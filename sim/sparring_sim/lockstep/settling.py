"""Giving a slow design idle cycles after each input, and checking what it settles to."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Words, column, put_bits
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Settled
from sparring_sim.lockstep.expected import Expected
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.simulators.samples import Samples, Signals

HOLD_CYCLES = 3
"""How long the lasting state must hold still once it has settled."""


@dataclass(frozen=True)
class Settling:
    cycles: int
    notation: BenchNotation[Any]

    @property
    def stretch(self) -> int:
        """Simulated cycles for each cycle of input."""
        return 1 + self.cycles + HOLD_CYCLES

    def stretched(self, sequences: Sequences) -> Sequences:
        interface = self.notation.interface
        quiet = interface.inputs.mask([*interface.resets, *self.notation.strobes])
        inputs = np.repeat(sequences.inputs, self.stretch, axis=0)
        inputs.reshape(-1, self.stretch, inputs.shape[1])[:, 1:] &= ~interface.inputs.array([quiet])
        return Sequences(inputs, sequences.starts * self.stretch)

    def folded(
        self, sequences: Sequences, expected: Expected, samples: Samples
    ) -> tuple[Samples, Settled]:
        """One row for each input. What is not compared is made to agree, unless it is X or Z."""
        interface, layout = self.notation.interface, self.notation.interface.outputs
        assert expected.after and samples.after
        rows = np.arange(len(sequences.inputs))
        resets = interface.is_resetting(sequences.inputs)
        before, after = expected.before.values.copy(), expected.after.values.copy()

        lasting = layout.array([layout.mask(self.notation.lasting)])
        held = self._by_input(samples.after.values)[:, self.cycles :]
        checked = (lasting & expected.after.care)[:, np.newaxis]
        first_wrong = ((held ^ after[:, np.newaxis]) & checked).any(axis=2).argmax(axis=1)
        after = after & ~lasting | held[rows, first_wrong] & lasting

        for name in self.notation.awaited:
            is_registered = name in interface.registered
            wanted = column(after if is_registered else before, layout, name)
            shown = column(
                (samples.after if is_registered else samples.before).values, layout, name
            )
            # Registers on the way in are held in reset too, and can pass nothing on.
            seen = np.where(resets, wanted, self._shown(shown.reshape(-1, self.stretch), wanted))
            put_bits(
                after if is_registered else before, layout.offsets[name], layout[name].width, seen
            )

        def unknown(signals: Signals, first: int) -> Words | None:
            if signals.unknown is None:
                return None
            either: Words = np.bitwise_or.reduce(self._by_input(signals.unknown)[:, first:], axis=1)
            return either

        stops = {
            sequence: replace(stop, cycle=-(-stop.cycle // self.stretch))
            for sequence, stop in samples.stops.items()
        }
        early = unknown(samples.before, 0)
        early = (
            None if early is None else early & ~layout.array([layout.mask(interface.registered)])
        )
        folded = Samples(
            Signals(before, early), Signals(after, unknown(samples.after, self.cycles)), stops
        )
        return folded, Settled(self.cycles, first_wrong > 0)

    def _by_input(self, words: Words) -> Words:
        return words.reshape(-1, self.stretch, words.shape[1])

    def _shown(self, values: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
        """What a one-cycle output amounts to in each row of a stretched input's cycles.

        That is `wanted` if it shows in time, and nothing else does but the values at rest
        before and after.
        """
        rest = values[:, -1:]
        is_wanted = values == wanted[:, np.newaxis]
        stray = ~is_wanted & (values != rest) & (values != np.roll(rest, 1, axis=0))
        first_stray = values[np.arange(len(values)), stray.argmax(axis=1)]
        in_time = is_wanted[:, : self.cycles + 1].any(axis=1)
        unless_stray = np.where(in_time, wanted, values[:, self.cycles])
        return np.where(stray.any(axis=1), first_stray, unless_stray)
