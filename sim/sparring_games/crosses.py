"""Families of coverage points, each the product of a few lists of labels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, Generic, TypeVar

Seen = TypeVar("Seen")

Labels = Sequence[str | None]
"""None stands for a value that makes no point."""

Samples = Iterable[tuple[Any, ...]]
"""Each is whether the situation arose, then for each axis the index of its label."""

Sampler = Callable[[Seen], Samples]


class Crosses(Generic[Seen]):
    """Those of one module; `Seen` is what they are shown of each cycle."""

    def __init__(self) -> None:
        self.points: dict[str, str] = {}
        """To the ID of the rule that each exercises."""
        self._families: list[tuple[Sampler[Seen], list[tuple[str, tuple[int, ...]]]]] = []

    def cross(self, rule: str, text: str, *axes: Labels) -> Callable[[Sampler[Seen]], None]:
        """Decorates the function that samples it. `text` has a {} for each axis."""
        named = ([(at, label) for at, label in enumerate(axis) if label] for axis in axes)
        bins = [
            (text.format(*(label for _, label in chosen)), tuple(at for at, _ in chosen))
            for chosen in product(*named)
        ]
        self.points |= {name: rule for name, _ in bins}
        return lambda sample: self._families.append((sample, bins))

    def reached(self, seen: Seen) -> dict[str, bool]:
        reached = {}
        for sample, bins in self._families:
            samples = [(arose, tuple(indices)) for arose, *indices in sample(seen)]
            for name, wanted in bins:
                hit = False
                for arose, indices in samples:
                    hit |= bool(arose) & (indices == wanted)
                reached[name] = hit
        return reached
