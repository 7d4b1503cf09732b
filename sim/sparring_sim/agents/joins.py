"""Finds inlets that are never served, without blaming a join or a fixed priority."""

from collections.abc import Sequence


class JoinWait:
    """How some inlets' offers have been refused so far.

    A join refuses an offer while the other inlets are quiet, and a fixed priority refuses it while
    they are served. A design that does both for long will never take it.
    """

    def __init__(self, inlets: int) -> None:
        self.waiting, self.served = [False] * inlets, [False] * inlets
        self.alone = self.passed_over = 0

    def count(
        self, refused: list[bool], taken: Sequence[bool], is_idle: bool, ends_round: bool, most: int
    ) -> None:
        """Call it in each cycle. `is_idle` says that the design has nothing else to do."""
        if self.alone <= most:
            goes_on = is_idle and any(refused) and refused == self.waiting
            self.alone = self.alone + ends_round if goes_on else 0
            self.waiting, self.served = list(refused), list(refused)
        elif any(waits and now for waits, now in zip(self.waiting, taken, strict=True)):
            self.alone = self.passed_over = 0
        else:
            self.served = [before or now for before, now in zip(self.served, taken, strict=True)]
            if all(self.served):
                self.served = list(self.waiting)
                self.passed_over = min(self.passed_over + 1, most + 1)
