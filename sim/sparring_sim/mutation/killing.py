"""Playing the same episodes on many mutants, a lane each, against the bench's own model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sparring_sim.backends.lanes import LanesBackend
from sparring_sim.backends.samples import Samples, Signals
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import put_bits
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.mutants import SELECTOR, Mutant
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.tally import Tally, tally_of
from sparring_sim.support.errors import SparringError

_MOST_WORDS_AT_ONCE = 6_000_000


class ControlFailure(SparringError):
    """A design fails its bench with no fault planted, so a score would mean nothing."""

    def __init__(self, bench: str, tally: Tally) -> None:
        super().__init__(bench, tally)
        self.bench, self.tally = bench, tally

    def __str__(self) -> str:
        return (
            f"{self.bench} fails its bench with no mutant, so it has no score; see `sparring check`"
        )


def demand_a_pass(bench: str, tally: Tally) -> None:
    if tally.first.keys() - {OVERFLOW}:
        tally.first.pop(OVERFLOW, None)
        raise ControlFailure(bench, tally)


def killed(
    design: MutableDesign,
    mutants: Sequence[Mutant],
    lockstep: Lockstep,
    episodes: Episodes,
    expected: Expected | None = None,
    unknowns: int = 0,
) -> list[int]:
    """The indices of those that fail, on episodes that the design passes.

    `lockstep` gives the model. `unknowns` draws the values of X, the same for all of them.
    """
    verdicts = outcomes(design, mutants, lockstep, episodes, expected, unknowns)
    return [index for index, fails in enumerate(verdicts) if any(fails)]


def outcomes(
    design: MutableDesign,
    mutants: Sequence[Mutant],
    lockstep: Lockstep,
    episodes: Episodes,
    expected: Expected | None = None,
    unknowns: int = 0,
) -> Iterator[Iterator[bool]]:
    """For each mutant in turn, whether it fails on each episode in which it differs.

    Every mutant is given the inputs that the design got. Agents would have driven those same inputs
    for as long as they read the same outputs, so only an episode that differs is played with them.
    """
    bench, job = lockstep.bench, lockstep.backend.job
    backend = LanesBackend(job, design.with_faults(mutants))
    backend.seed, offset = unknowns, backend.circuit.input_layout.offsets[SELECTOR.name]
    own = Lockstep(bench, lockstep.settings, backend, lockstep.predictor)
    if own.loop and not expected:
        first = own.compare(episodes, draining=True)
        episodes, expected = first.episodes, first.expected
    expected = expected or lockstep.predictor.predict(episodes)
    driven = episodes if expected.driven is None else Episodes(expected.driven, episodes.starts)
    played = _played(backend, driven, len(mutants) + 1)
    ours = next(played)
    control = own.compare(episodes, replace(expected, samples=expected.samples or ours))
    if _fails(control):
        demand_a_pass(bench.name, tally_of(control))

    def verdicts(selection: int, samples: Samples) -> Iterator[bool]:
        comparison = Comparison(bench.interface, episodes, control.expected, samples)
        if not own.loop:
            yield _fails(comparison)
            return
        backend.selection, clocks = selection << offset, comparison.first_clocks()
        numbers = {*np.flatnonzero(clocks).tolist(), *samples.stops}
        for number in sorted(numbers, key=lambda number: (clocks[number], number)):
            yield _fails(own.compare(Episodes.of([episodes[number]]), draining=True))

    return (verdicts(number, samples) for number, samples in enumerate(played, start=1))


def _fails(comparison: Comparison) -> bool:
    expected = comparison.expected
    stops = comparison.samples.stops.items()
    is_stopped = any(stop.clock < expected.illegal.get(n, stop.clock + 1) for n, stop in stops)
    return bool(is_stopped or expected.faults or comparison.wrong.any())


def _played(backend: LanesBackend, episodes: Episodes, selections: int) -> Iterator[Samples]:
    """For each value of SELECTOR in turn."""
    interface, layout = backend.job.interface, backend.circuit.input_layout
    clocks, count = len(episodes.inputs), len(episodes)
    rows = layout.zeros(clocks)
    rows[:, : episodes.inputs.shape[1]] = episodes.inputs
    step = max(1, _MOST_WORDS_AT_ONCE // (clocks * (layout.words + 2 * interface.outputs.words)))
    for first in range(0, selections, step):
        numbers = np.arange(first, min(first + step, selections), dtype=np.uint64)
        tiled = np.tile(rows, (len(numbers), 1))
        put_bits(tiled, layout.offsets[SELECTOR.name], SELECTOR.width, numbers.repeat(clocks))
        lengths = np.tile(np.diff(episodes.starts), len(numbers))
        samples = backend.run(Episodes(tiled, np.append(0, np.cumsum(lengths))))
        for at in range(len(numbers)):
            span = slice(at * clocks, (at + 1) * clocks)
            yield _part(samples, span, range(at * count, (at + 1) * count))


def _part(samples: Samples, rows: slice, episodes: range) -> Samples:
    stops = {n - episodes.start: samples.stops[n] for n in episodes if n in samples.stops}
    after = samples.after and Signals(samples.after.values[rows])
    return Samples(Signals(samples.before.values[rows]), after, stops)
