"""Playing the same sequences on many mutants, a lane each, against the bench's own model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sparring_sim.ir.conditioning import conditioned
from sparring_sim.ir.ports import put_bits
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.mutants import SELECTOR, Mutant
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stats import SearchStats, stats_of
from sparring_sim.simulators.lanes_backend import LanesBackend
from sparring_sim.simulators.samples import Samples, Signals
from sparring_sim.support.errors import InputError, SparringError

_MOST_WORDS_AT_ONCE = 6_000_000


class ControlFailure(SparringError):
    """A design fails its bench with no fault planted, so a score would mean nothing."""

    def __init__(self, bench: str, stats: SearchStats) -> None:
        super().__init__(bench, stats)
        self.bench, self.stats = bench, stats

    def __str__(self) -> str:
        return (
            f"{self.bench} fails its bench with no mutant, so it has no score; see `sparring check`"
        )


def demand_a_pass(bench: str, stats: SearchStats) -> None:
    if stats.first.keys() - {OVERFLOW}:
        stats.first.pop(OVERFLOW, None)
        raise ControlFailure(bench, stats)


def killed(
    design: MutableDesign,
    mutants: Sequence[Mutant],
    lockstep: Lockstep,
    sequences: Sequences,
    expected: Expected | None = None,
    unknowns: int = 0,
) -> list[int]:
    """The indices of those that fail, on sequences that the design passes.

    `lockstep` gives the model. `unknowns` draws the values of X, the same for all of them.
    """
    verdicts = outcomes(design, mutants, lockstep, sequences, expected, unknowns)
    return [index for index, fails in enumerate(verdicts) if any(fails)]


def killed_by_sequences(
    design: MutableDesign,
    mutants: Sequence[Mutant],
    lockstep: Lockstep,
    runs: Sequence[DirectedRun],
) -> list[int]:
    """The indices of those that fail a directed sequence, or that make one raise."""
    backend = LanesBackend(lockstep.backend.job, design.with_faults(mutants))
    own = Lockstep(lockstep.bench, lockstep.settings, backend, lockstep.predictor)

    def fails(selection: int) -> bool:
        backend.selection = selection << backend.circuit.input_layout.offsets[SELECTOR.name]
        try:
            return any(_fails(played) for run in runs if (played := own.direct([run])))
        except InputError:
            if not selection:
                raise
            return True

    if fails(0):
        raise InputError(
            f"{lockstep.bench.name} fails a sequence with no mutant; see `sparring check`"
        )
    return [index for index in range(len(mutants)) if fails(index + 1)]


def outcomes(
    design: MutableDesign,
    mutants: Sequence[Mutant],
    lockstep: Lockstep,
    sequences: Sequences,
    expected: Expected | None = None,
    unknowns: int = 0,
) -> Iterator[Iterator[bool]]:
    """For each mutant in turn, whether it fails on each sequence in which it differs.

    Every mutant is given the inputs that the design got. Agents would have driven those same inputs
    for as long as they read the same outputs, so only a sequence that differs is played with them.
    """
    bench, job = lockstep.bench, lockstep.backend.job
    backend = LanesBackend(job, design.with_faults(mutants))
    backend.seed, offset = unknowns, backend.circuit.input_layout.offsets[SELECTOR.name]
    sequences = sequences if expected else conditioned(bench.interface, sequences)
    own = Lockstep(bench, lockstep.settings, backend, lockstep.predictor)
    if own.loop and not expected:
        first = own.compare(sequences, draining=True)
        sequences, expected = first.sequences, first.expected
    expected = expected or lockstep.predictor.predict(sequences)
    driven = sequences if expected.driven is None else Sequences(expected.driven, sequences.starts)
    played = _played(backend, driven, len(mutants) + 1)
    ours = next(played)
    control = own.compare(sequences, replace(expected, samples=expected.samples or ours))
    if _fails(control):
        demand_a_pass(bench.name, stats_of(control))

    def verdicts(selection: int, samples: Samples) -> Iterator[bool]:
        comparison = Comparison(bench.interface, sequences, control.expected, samples)
        if not own.loop:
            yield _fails(comparison)
            return
        backend.selection, cycles = selection << offset, comparison.first_cycles()
        numbers = {*np.flatnonzero(cycles).tolist(), *samples.stops}
        for number in sorted(numbers, key=lambda number: (cycles[number], number)):
            yield _fails(own.compare(Sequences.of([sequences[number]]), draining=True))

    return (verdicts(number, samples) for number, samples in enumerate(played, start=1))


def _fails(comparison: Comparison) -> bool:
    expected = comparison.expected
    stops = comparison.samples.stops.items()
    is_stopped = any(stop.cycle < expected.illegal.get(n, stop.cycle + 1) for n, stop in stops)
    return bool(is_stopped or expected.faults or comparison.wrong.any())


def _played(backend: LanesBackend, sequences: Sequences, selections: int) -> Iterator[Samples]:
    """The samples for each value of SELECTOR in turn."""
    interface, layout = backend.job.interface, backend.circuit.input_layout
    cycles, count = len(sequences.inputs), len(sequences)
    rows = layout.zeros(cycles)
    rows[:, : sequences.inputs.shape[1]] = sequences.inputs
    step = max(1, _MOST_WORDS_AT_ONCE // (cycles * (layout.words + 2 * interface.outputs.words)))
    for first in range(0, selections, step):
        numbers = np.arange(first, min(first + step, selections), dtype=np.uint64)
        tiled = np.tile(rows, (len(numbers), 1))
        put_bits(tiled, layout.offsets[SELECTOR.name], SELECTOR.width, numbers.repeat(cycles))
        lengths = np.tile(np.diff(sequences.starts), len(numbers))
        samples = backend.run(Sequences(tiled, np.append(0, np.cumsum(lengths))))
        for at in range(len(numbers)):
            span = slice(at * cycles, (at + 1) * cycles)
            yield _part(samples, span, range(at * count, (at + 1) * count))


def _part(samples: Samples, rows: slice, sequences: range) -> Samples:
    stops = {n - sequences.start: samples.stops[n] for n in sequences if n in samples.stops}

    def cut(whole: Signals) -> Signals:
        unknown = None if whole.unknown is None else whole.unknown[rows]
        return replace(whole, values=whole.values[rows], unknown=unknown)

    return Samples(cut(samples.before), samples.after and cut(samples.after), stops)
