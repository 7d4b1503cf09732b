"""Telling an inlet that waits for another from one that is dead."""

from collections.abc import Sequence


class JoinWait:
    """How one inlet's offer has been refused so far.

    A join refuses an offer while the other inlets are quiet, and a fixed priority refuses it while
    they are served. A design that does both for long will never take it.
    """

    def __init__(self, inlet: int, inlets: int) -> None:
        self.inlet, self.alone, self.passed_over = inlet, 0, 0
        self.served = [False] * inlets

    def count(
        self, is_refused: bool, is_idle: bool, ends_round: bool, taken: Sequence[bool], most: int
    ) -> None:
        """Call it in each cycle. `is_idle` says that the design has nothing else to do."""
        if not is_refused:
            self.alone, self.passed_over, self.served = 0, 0, [False] * len(taken)
            return
        if self.alone <= most:
            self.alone = self.alone + ends_round if is_idle else 0
        self.served = [before or now for before, now in zip(self.served, taken, strict=True)]
        if all(each for number, each in enumerate(self.served) if number != self.inlet):
            self.passed_over = min(self.passed_over + 1, most + 1)
            self.served = [False] * len(taken)

    def is_endless(self, patience: int) -> bool:
        return self.alone > patience and self.passed_over > patience
