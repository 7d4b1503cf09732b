"""`--settle`: gives a slow design idle cycles after each input, and checks what it settles to."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_games.shop.clocked import PricedNotation
from sparring_sim.ir.ports import Words, column, put_bits

Sampled = tuple[Words, Words | None]

HOLD_CYCLES = 3
"""How long the lasting state must hold still once it has settled."""


class Settling:
    """A transactor for the benches of `game_top` and `shop`."""

    name = "--settle"

    def __init__(self, idle_cycles: int, notation: PricedNotation[Any]) -> None:
        self.idle_cycles, self.notation = idle_cycles, notation
        self.stretch = 1 + idle_cycles + HOLD_CYCLES
        self.exact: Collection[str] = notation.lasting
        relaxed = "lasting state only, no flag" if notation.lasting else "answers may be late"
        self.summary = f"{relaxed} (--settle {idle_cycles})"

    def stretched(self, inputs: Words) -> Words:
        interface = self.notation.interface
        quiet = interface.inputs.mask([*interface.resets, *self.notation.strobes])
        inputs = np.repeat(inputs, self.stretch, axis=0)
        inputs.reshape(-1, self.stretch, inputs.shape[1])[:, 1:] &= ~interface.inputs.array([quiet])
        return inputs

    def folded(
        self, inputs: Words, wanted: tuple[Words, Words, Words], early: Sampled, late: Sampled
    ) -> tuple[Sampled, Sampled, Callable[[int, bool], str]]:
        """One row for each input. What is not compared is made to agree, unless it is X or Z."""
        interface, layout = self.notation.interface, self.notation.interface.outputs
        rows = np.arange(len(inputs))
        resets = interface.is_resetting(inputs)
        before, after = wanted[0].copy(), wanted[1].copy()

        lasting = layout.array([layout.mask(self.notation.lasting)])
        held = self._by_input(late[0])[:, self.idle_cycles :]
        checked = (lasting & wanted[2])[:, np.newaxis]
        first_wrong = ((held ^ after[:, np.newaxis]) & checked).any(axis=2).argmax(axis=1)
        after = after & ~lasting | held[rows, first_wrong] & lasting

        for name in self.notation.awaited:
            is_registered = name in interface.registered
            answer = column(after if is_registered else before, layout, name)
            shown = column((late if is_registered else early)[0], layout, name)
            # Registers on the way in are held in reset too, and can pass nothing on.
            seen = np.where(resets, answer, self._shown(shown.reshape(-1, self.stretch), answer))
            put_bits(
                after if is_registered else before, layout.offsets[name], layout[name].width, seen
            )

        def unknown(bits: Words | None, first: int, ignored: Collection[str]) -> Words | None:
            if bits is None:
                return None
            either: Words = np.bitwise_or.reduce(self._by_input(bits)[:, first:], axis=1)
            return either & ~layout.array([layout.mask(ignored)])

        def moment(row: int, is_after: bool) -> str:
            waited = f"{self.idle_cycles} idle cycle{'s' * (self.idle_cycles > 1)}"
            if not is_after:
                return f"within {waited}"
            return "while it should hold still" if first_wrong[row] else f"after {waited}"

        return (
            (before, unknown(early[1], 0, interface.registered)),
            (after, unknown(late[1], self.idle_cycles, ())),
            moment,
        )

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
        in_time = is_wanted[:, : self.idle_cycles + 1].any(axis=1)
        unless_stray = np.where(in_time, wanted, values[:, self.idle_cycles])
        return np.where(stray.any(axis=1), first_stray, unless_stray)
