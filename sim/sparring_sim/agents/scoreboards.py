"""The results that one outlet owes. `Scoreboard` is exact, and `Sampler` is its form for gates."""

from collections.abc import Callable, Iterator
from typing import Any

Expect = Callable[[Any, str], None]
"""Asserts, with this message, that the outlet shows this result."""
_Way = tuple[tuple[int, ...], int | None]
"""How many results each inlet has given, and the inlet whose packet is open."""
_MOST_COUNTED = 0x3FFF


class Scoreboard:
    """A queue for each inlet. The results of different inlets may interleave between packets.

    Nothing says which inlet a result came from, and two may owe equal ones. So this keeps every
    way to explain what has come so far, and fails only when none is left.
    """

    def __init__(self, inlets: int) -> None:
        self.size = 0
        self._queues: list[list[tuple[Any, bool]]] = [[] for _ in range(inlets)]
        self._ways: list[_Way] = [((0,) * inlets, None)]

    def add(self, inlet: int, result: Any, is_last: bool, is_chosen: bool) -> None:
        self._queues[inlet].append((result, is_last))
        self.size += 1

    def due(self) -> list[Any]:
        """The results that may come next."""
        return [result for result, _ in self._moves()]

    @property
    def is_decided(self) -> bool:
        """Whether no result that is added later could come next."""
        return len(self.due()) == len(self._queues) * len(self._ways)

    def take(self, expect: Expect, noun: str) -> None:
        """Cross off the result that the outlet shows. Some result must be owed."""
        ways = [way for result, way in self._moves() if _holds(expect, result)]
        if not ways:
            self._explain(expect, noun)
        self._ways, self.size = list(dict.fromkeys(ways)), self.size - 1

    def _moves(self) -> Iterator[tuple[Any, _Way]]:
        for places, owner in self._ways:
            for inlet, place in enumerate(places):
                if owner in (None, inlet) and place < len(self._queues[inlet]):
                    result, is_last = self._queues[inlet][place]
                    after = (*places[:inlet], place + 1, *places[inlet + 1 :])
                    yield result, (after, None if is_last else inlet)

    def _explain(self, expect: Expect, noun: str) -> None:
        queues = list(zip(self._queues, self._ways[0][0], strict=True))

        def is_among(start: int, stop: int | None) -> bool:
            near = (queue[max(0, at + start) : stop and at + stop] for queue, at in queues)
            return any(_holds(expect, result) for results in near for result, _ in results)

        interleaved = "the results of two inlets interleave inside a packet"
        why = f"a wrong {noun}"
        if is_among(0, 1):
            why = interleaved
        elif is_among(0, None):
            why = f"a {noun} is lost or out of order: this one was owed later"
        elif is_among(-1, 1):
            why += ", or the last one doubled"
        for result in self.due():
            expect(result, why)
        raise AssertionError(interleaved)


def _holds(expect: Expect, result: Any) -> bool:
    try:
        expect(result, "")
    except AssertionError:
        return False
    return True


class Sampler:
    """Counts the results, and checks one at a time, which a free input chooses.

    It keeps that result and the number ahead of it, so its state does not grow with the design's
    depth. Any result can be the chosen one, so a proof covers them all. It expects results in the
    order in which they were added, which is only one of the orders that several inlets allow.
    """

    def __init__(self, inlets: int) -> None:
        self.inlets, self.size, self.ahead, self.owner = inlets, 0, 0, 0
        self.chosen: Any = None

    def add(self, inlet: int, result: Any, is_last: bool, is_chosen: bool) -> None:
        if self.inlets > 1:
            assert self.owner in (0, inlet + 1)
            self.owner = 0 if is_last else inlet + 1
        if is_chosen and self.chosen is None:
            self.chosen, self.ahead = result, self.size
        assert self.size < _MOST_COUNTED
        self.size = self.size + 1 & _MOST_COUNTED

    def due(self) -> list[Any]:
        return [self.chosen] if self.chosen is not None and not self.ahead else []

    def take(self, expect: Expect, noun: str) -> None:
        for result in self.due():
            expect(result, noun)
        self.size = self.size - 1 & _MOST_COUNTED
        if self.ahead:
            self.ahead = self.ahead - 1 & _MOST_COUNTED
        else:
            self.chosen = None
