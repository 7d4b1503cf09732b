"""Comparing RTL with its golden model on every clock of many episodes at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_sim.backends.base import MOST_STOPS, Backend
from sparring_sim.episodes import Episodes, Samples, Stop, as_records, as_words, lane_by_lane
from sparring_sim.hardware import Block
from sparring_sim.ports import RESET, RESET_PULSE, Port, Records

HOLD_CLOCKS = 3
"""How long the lasting state must hold still once it has settled."""

BEFORE_EDGE = "before the edge"
AFTER_EDGE = "after the edge"
ON_RESET = "with reset raised, before any edge (reset is asynchronous)"
BETWEEN_EDGES = "between edges, where a registered output must not move"


@dataclass(frozen=True)
class Expected:
    """Episodes, and the golden model's outputs for each of their clocks."""

    episodes: Episodes
    combinational: Records
    registered: Records

    @classmethod
    def of_block(cls, block: Block) -> "Expected":
        clocks, lanes = block.inputs.shape
        starts = np.arange(lanes + 1, dtype=np.int64) * clocks
        episodes = Episodes(lane_by_lane(block.inputs), starts)
        return cls(episodes, lane_by_lane(block.combinational), lane_by_lane(block.registered))


@dataclass(frozen=True)
class Mismatch:
    """The first thing that went wrong in an episode."""

    episode: int
    clock: int
    """0 is the opening reset."""
    moment: str
    """When in that clock the ports differed, or why the simulation stopped."""
    differences: dict[str, tuple[int, int]]
    """Port to its golden and RTL values; empty if the simulation stopped."""
    agreed: tuple[str, ...] = ()
    """The other ports that were compared at that moment."""
    stop: Stop | None = None

    @property
    def signature(self) -> tuple[str, ...]:
        """Equal for mismatches that are likely to be the same fault."""
        return (self.moment, *self.differences)


@dataclass(frozen=True)
class _Probe:
    """One moment of every clock, on both sides."""

    moment: str
    ports: tuple[Port, ...]
    golden: Records
    rtl: Records
    only: tuple[str, ...] | None = None
    """The ports whose values count; the others must merely not be X or Z."""
    checks_opening: bool = True

    def wrong_clocks(self) -> NDArray[np.intp]:
        golden, rtl = as_words(self.golden), as_words(self.rtl)
        if np.array_equal(golden, rtl):  # the usual case, and several times quicker
            return np.empty(0, np.intp)
        mask = np.zeros(1, self.golden.dtype)
        for port in self.ports:
            mask[port.name] = self._bits(port)
        wrong = np.zeros(len(golden), bool)
        for word, bits in enumerate(as_words(mask)[0]):
            difference = golden[:, word] ^ rtl[:, word]
            difference &= bits
            wrong |= difference != 0
        return np.flatnonzero(wrong)

    def mismatch(self, episode: int, clock: int, index: int) -> Mismatch:
        values = zip(self.ports, self.golden[index].item(), self.rtl[index].item(), strict=True)
        wrong = {port.name: (a, b) for port, a, b in values if (a ^ b) & self._bits(port)}
        agreed = [port.name for port in self.ports if self._counts(port) and port.name not in wrong]
        return Mismatch(episode, clock, self.moment, wrong, tuple(agreed))

    def _counts(self, port: Port) -> bool:
        return self.only is None or port.name in self.only

    def _bits(self, port: Port) -> int:
        return port.x | port.largest if self._counts(port) else port.x


@dataclass(frozen=True)
class Lockstep:
    backend: Backend
    settle: int = 0
    """Idle clocks that the design gets after each input; 0 compares every output exactly."""

    @property
    def stretch(self) -> int:
        """Simulated clocks for each clock of input."""
        return 1 + self.settle + HOLD_CLOCKS if self.settle else 1

    def check(self, expected: Expected, most_stops: int = MOST_STOPS) -> list[Mismatch]:
        """The first mismatch of each episode that has one, in their order."""
        samples = self.backend.run(self._stretched(expected.episodes), most_stops)
        return self.compare(expected, samples)

    def record(self, episodes: Episodes, waveform: Path) -> None:
        """Write the waveform of one episode."""
        waveform.parent.mkdir(parents=True, exist_ok=True)
        self.backend.record(self._stretched(episodes).inputs, waveform)

    def _stretched(self, episodes: Episodes) -> Episodes:
        if not self.settle:
            return episodes
        words = np.repeat(as_words(episodes.inputs), self.stretch, axis=0)
        inputs = as_records(words, episodes.inputs)
        for name in (RESET, RESET_PULSE, *(port.name for port in self.backend.job.module.strobes)):
            inputs.reshape(-1, self.stretch)[name][:, 1:] = 0
        return Episodes(inputs, episodes.starts * self.stretch)

    def compare(self, expected: Expected, samples: Samples) -> list[Mismatch]:
        starts = expected.episodes.starts
        found = {
            episode: Mismatch(episode, stop.clock // self.stretch, stop.reason, {}, stop=stop)
            for episode, stop in samples.stops.items()
        }
        probes = self._settled_probes if self.settle else self._exact_probes
        for probe in probes(expected, samples):
            for episode, clock in _first_in_each(probe, starts):
                if episode not in found or clock < found[episode].clock:
                    found[episode] = probe.mismatch(episode, clock, starts[episode] + clock)
        return [found[episode] for episode in sorted(found)]

    def _exact_probes(self, expected: Expected, samples: Samples) -> Iterator[_Probe]:
        """In the order in which they happen. Before the first edge there is nothing to demand."""
        module, inputs = self.backend.job.module, expected.episodes.inputs
        after = as_words(expected.registered)
        resets = np.flatnonzero(inputs[RESET] | inputs[RESET_PULSE])

        cleared = as_words(samples.early).copy()
        cleared[resets] = after[0]
        golden = as_records(cleared, samples.early)
        yield _Probe(ON_RESET, module.registered, golden, samples.early, checks_opening=False)

        held = np.roll(after, 1, axis=0)
        held[resets] = as_words(samples.early)[resets]
        golden = as_records(held, samples.early)
        yield _Probe(BETWEEN_EDGES, module.registered, golden, samples.early)

        golden, rtl = expected.combinational, samples.combinational
        yield _Probe(BEFORE_EDGE, module.combinational, golden, rtl, checks_opening=False)
        yield _Probe(AFTER_EDGE, module.registered, expected.registered, samples.registered)

    def _settled_probes(self, expected: Expected, samples: Samples) -> Iterator[_Probe]:
        module = self.backend.job.module
        waited = f"{self.settle} idle clock{'s' if self.settle > 1 else ''}"
        resets = expected.episodes.inputs[RESET] | expected.episodes.inputs[RESET_PULSE]
        for ports, golden, rtl in (
            (module.combinational, expected.combinational, samples.combinational),
            (module.registered, expected.registered, samples.registered),
        ):
            clocks = rtl.reshape(-1, self.stretch)
            seen = clocks[:, 0].copy()
            for name in {port.name for port in ports}.intersection(module.awaited):
                # Registers on the way in are held in reset too, and can pass nothing on.
                seen[name] = np.where(resets, golden[name], self._shown(clocks[name], golden[name]))
            yield _Probe(f"within {waited}", ports, golden, seen, module.awaited, False)

        after = samples.registered.reshape(-1, self.stretch)
        for idle in range(self.settle, self.stretch):
            moment = f"after {waited}" if idle == self.settle else "while it should hold still"
            rtl = after[:, idle]
            yield _Probe(moment, module.registered, expected.registered, rtl, module.lasting)

    def _shown(self, values: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
        """What a one-clock output amounts to in each row of a stretched input's clocks.

        That is `wanted` if it shows in time, and nothing else does but the values at rest
        before and after.
        """
        rest = values[:, -1:]
        is_wanted = values == wanted[:, np.newaxis]
        stray = ~is_wanted & (values != rest) & (values != np.roll(rest, 1, axis=0))
        first_stray = values[np.arange(len(values)), stray.argmax(axis=1)]
        in_time = is_wanted[:, : self.settle + 1].any(axis=1)
        unless_stray = np.where(in_time, wanted, values[:, self.settle])
        return np.where(stray.any(axis=1), first_stray, unless_stray)


def _first_in_each(probe: _Probe, starts: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    """Each episode where the probe finds a difference, with the first such clock."""
    wrong = probe.wrong_clocks()
    episodes = np.searchsorted(starts, wrong, side="right") - 1
    clocks = wrong - starts[episodes]
    if not probe.checks_opening:
        episodes, clocks = episodes[clocks > 0], clocks[clocks > 0]
    episodes, firsts = np.unique(episodes, return_index=True)
    return zip(episodes.tolist(), clocks[firsts].tolist(), strict=True)
