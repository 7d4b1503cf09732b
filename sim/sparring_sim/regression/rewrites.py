"""Smaller and plainer versions of an episode, made with no knowledge of the game."""

from collections.abc import Iterator, Sequence

import numpy as np

from sparring_sim.episodes import joined
from sparring_sim.hardware import Levels
from sparring_sim.ports import RESET, RESET_PULSE, Module, Records


def cuts(length: int) -> Iterator[tuple[int, int]]:
    """Start and end of the runs worth deleting from a sequence, longest first.

    The last item is the one that failed, so it is never cut.
    """
    size = length
    while size := size // 2:
        for start in range(0, length - size, max(1, size // 2)):
            yield start, start + size


class Rewriter:
    def __init__(self, module: Module, defaults: Levels) -> None:
        self._defaults = defaults
        self._selectors = [port.name for port in module.selectors]
        self._strobes = [RESET, RESET_PULSE, *(port.name for port in module.strobes)]

    def clutter(self, episode: Records) -> tuple[int, ...]:
        """Lower reads better: length first, then how much a scenario would have to say."""
        raised = sum(np.count_nonzero(episode[name][1:]) for name in self._strobes)
        changes = sum(np.count_nonzero(np.diff(episode[name])) for name in self._defaults)
        unusual = sum(episode[name][0] != value for name, value in self._defaults.items())
        chosen = sum(np.count_nonzero(episode[name]) for name in self._selectors)
        return len(episode), int(raised), int(changes), int(unusual), int(chosen)

    def rewrites(self, episode: Records) -> Iterator[Records]:
        """Boldest first. Clock 0 is the opening reset, and stays."""
        for reset in reversed(np.flatnonzero(episode[RESET] | episode[RESET_PULSE])[1:]):
            yield joined([episode[:1], episode[reset:]])
        yield from self._plainer(episode, slice(0, None))
        for start, end in cuts(len(episode) - 1):
            yield joined([episode[: start + 1], episode[end + 1 :]])
        for clock in range(1, len(episode) - 1):
            yield self._folded_into_next(episode, clock)
        for start, end in cuts(len(episode)):
            yield from self._plainer(episode, slice(start + 1, end + 1))

    def _plainer(self, episode: Records, clocks: slice) -> Iterator[Records]:
        levels = list(self._defaults)
        if clocks.start:
            held = {name: episode[name][clocks.start - 1] for name in levels}
            sources = [held]
        else:
            sources = [dict(self._defaults), {name: episode[name][-1] for name in levels}]
        for values in sources:
            yield from _with(episode, clocks, values, [levels, *([name] for name in levels)])
        zeros = dict.fromkeys(self._strobes + self._selectors, 0)
        groups = [self._selectors, *([name] for name in zeros)]
        yield from _with(episode, slice(max(1, clocks.start), clocks.stop), zeros, groups)

    def _folded_into_next(self, episode: Records, clock: int) -> Records:
        folded = joined([episode[:clock], episode[clock + 1 :]])
        for name in self._strobes + self._selectors:
            folded[name][clock] = folded[name][clock] or episode[name][clock]
        return folded


def _with(
    episode: Records, clocks: slice, values: Levels, groups: Sequence[Sequence[str]]
) -> Iterator[Records]:
    """For each group of inputs, the episode with those set to `values`, if that changes it."""
    for group in groups:
        if any((episode[name][clocks] != values[name]).any() for name in group):
            changed = joined([episode])
            for name in group:
                changed[name][clocks] = values[name]
            yield changed
