"""Counting time where there are several clocks."""

from collections.abc import Sequence
from typing import Any


class Rounds:
    """A round ends once every clock has risen in it, as one period of the slowest clock does.

    An agent counts its patience in rounds, because any one clock may stand still for any time.
    With no clocks named, as for a design that has only one, every cycle is a round.
    """

    def __init__(self, clocks: Sequence[str]) -> None:
        self.clocks, self.risen = clocks, [False for _ in clocks]

    def ends(self, i: Any) -> bool:
        """Call it once in every cycle. Returns whether that cycle ends a round."""
        risen = [has or bool(i[clock]) for has, clock in zip(self.risen, self.clocks, strict=True)]
        is_over = all(risen)
        self.risen = [has and not is_over for has in risen]
        return is_over
