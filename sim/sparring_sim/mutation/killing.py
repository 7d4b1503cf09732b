"""Playing the same episodes on many mutants, a lane each, against the bench's own model."""

from collections.abc import Iterator, Sequence

import numpy as np

from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.lanes import LanesBackend
from sparring_sim.backends.samples import Samples, Signals
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Layout, Words, any_bit, put_bits
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.mutants import SELECTOR, Mutant
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.tally import Tally, tally_of
from sparring_sim.support.errors import SparringError
from sparring_sim.testbench.stream import Transactions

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
    bench, job = lockstep.bench, lockstep.backend.job
    backend = LanesBackend(job, design.with_faults(mutants))
    backend.seed = unknowns
    played = _played(backend, episodes, len(mutants) + 1)
    ours = next(played)

    def compare(some: Episodes, samples: Samples, expected: Expected | None) -> Comparison:
        recorded = Lockstep(bench, lockstep.settings, _Recording(job, samples), lockstep.predictor)
        return recorded.compare(some, expected)

    if not isinstance(bench.golden, Transactions):
        control = compare(episodes, ours, expected)
        if _fails(control):
            demand_a_pass(bench.name, tally_of(control))
        comparisons = (Comparison(bench.interface, episodes, control.expected, s) for s in played)
        return [index for index, comparison in enumerate(comparisons) if _fails(comparison)]

    # A scoreboard is slow, and must see each mutant's own timing. It gets only what differs.
    dead, passed = [], set[int]()
    for index, theirs in enumerate(played):
        for number in _differing(episodes, ours, theirs, bench.golden, bench.interface.outputs):
            one, span = Episodes.of([episodes[number]]), episodes.span(number)
            if _fails(compare(one, _part(theirs, span, range(number, number + 1)), None)):
                if number not in passed:
                    control = compare(one, _part(ours, span, range(number, number + 1)), None)
                    demand_a_pass(bench.name, tally_of(control))
                    passed.add(number)
                dead.append(index)
                break
    return dead


def retimed_episodes(
    design: MutableDesign, mutant: Mutant, job: Job, golden: Transactions, episodes: Episodes
) -> int:
    """In how many of them a result comes, or an offer can be taken, on another clock."""
    ours, theirs = _played(LanesBackend(job, design.with_faults([mutant])), episodes, 2)
    changed = (ours.before.values ^ theirs.before.values) & _handshakes(
        golden, job.interface.outputs
    )
    return int(np.count_nonzero(episodes.firsts(any_bit(changed))))


def _handshakes(golden: Transactions, layout: Layout) -> Words:
    return layout.array([layout.mask(filter(None, [golden.inlet.ready, golden.outlet.valid]))])


class _Recording(Backend):
    name = "lanes"

    def __init__(self, job: Job, samples: Samples) -> None:
        super().__init__(job)
        self._samples = samples

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        return self._samples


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


def _differing(
    episodes: Episodes, ours: Samples, theirs: Samples, golden: Transactions, layout: Layout
) -> list[int]:
    """The episodes in which a handshake or a valid payload differs, those that do soonest first."""
    handshakes = _handshakes(golden, layout)
    payload = layout.array([layout.mask(golden.outlet.payload.values())])
    is_valid = any_bit(ours.before.values & layout.array([layout.mask([golden.outlet.valid])]))
    changed = ours.before.values ^ theirs.before.values
    clocks = episodes.firsts(any_bit(changed & handshakes) | any_bit(changed & payload) & is_valid)
    numbers = {*np.flatnonzero(clocks).tolist(), *theirs.stops}
    return sorted(numbers, key=lambda number: (clocks[number], number))
