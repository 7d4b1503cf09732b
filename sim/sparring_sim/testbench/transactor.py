"""The hook for a design that needs several cycles for what its model does in one."""

from collections.abc import Callable, Collection
from typing import Protocol

from sparring_sim.ir.ports import Words

Sampled = tuple[Words, Words | None]
"""Rows of outputs, and of their bits that are X or Z."""

Moments = Callable[[int, bool], str]
"""Words for when a difference showed, given its row and whether it is after the edge."""


class Transactor(Protocol):
    """It sits between the stimulus and the simulator, so the model and the search never see it.

    A bench that has one is tested and never proved.
    """

    name: str
    """What messages call it."""
    summary: str
    """What a pass means with it."""
    idle_cycles: int
    """The cycles that it gives the design to answer."""
    stretch: int
    """The simulated cycles for each row of stimulus."""
    exact: Collection[str]
    """The outputs that must still equal the model's."""

    def stretched(self, inputs: Words) -> Words:
        """The rows to simulate, `stretch` of them for each of `inputs`."""

    def folded(
        self, inputs: Words, wanted: tuple[Words, Words, Words], early: Sampled, late: Sampled
    ) -> tuple[Sampled, Sampled, Moments]:
        """The samples before and after the edge, reduced to one row for each of `inputs`.

        `wanted` holds the model's values before and after the edge, and the latter's checked bits.
        """
