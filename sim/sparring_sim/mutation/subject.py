"""One bench under mutation, and each way in which it can settle a mutant."""

import zlib
from collections.abc import Sequence
from itertools import islice

import numpy as np

from sparring_sim.formal.engine import Proof
from sparring_sim.ir.miter import miter
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.equivalence import Equivalence
from sparring_sim.mutation.killing import (
    ControlFailure,
    demand_a_pass,
    killed,
    killed_by_sequences,
    outcomes,
)
from sparring_sim.mutation.mutants import Mutant
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.scenarios.selection import select
from sparring_sim.search import plan
from sparring_sim.search.engine import Engine
from sparring_sim.search.exploring import CircuitSearch
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stats import SearchStats, stats_of
from sparring_sim.support import tools
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.testbench import Testbench

_FIRST_ROUNDS = (2_000, 20_000, 100_000)
"""Cycles that all the mutants share. Most die in the first few, and are spared the rest."""
_CONTROL_SHARE = 100
_OWN_SEARCH_SHARE = 10
"""A default regression is this many times as long as a mutant's own search."""
_OWN_SLICE = 2_000_000
_SHARED_SLICE = 200_000
_DRAWS_OF_X = 8
_SEEDS = 8
_FEWEST_RETIMED_SEQUENCES = 10


class Subject:
    """Constructing one runs the control's search, and raises ControlFailure if that fails."""

    def __init__(self, bench: Testbench, settings: Settings, seed: int, catalog: Catalog | None):
        tools.cxx()
        self.bench, self._seed = bench, seed
        self.engine = Engine(bench, settings, patient=False)
        self.design = MutableDesign(bench, self.engine.circuits)
        self._scenarios = self._bench_scenarios(catalog)
        self._control = self._searched_with_no_mutant()
        self._equivalence = Equivalence(bench, self.design.with_fault(None), self.engine.circuits)

    @property
    def meaning(self) -> str:
        """What "equivalent" means for this bench."""
        golden = self.bench.golden
        if not self._equivalence.rules:
            return "the same as the design at every output, for every input sequence"
        allowed = " that assume allows" if golden.assume else ""
        if golden.plan:
            return "the same as the design in every bit that the agents read, on every cycle"
        return f"the same as the design at every checked output, for every input sequence{allowed}"

    def control_on_reference_sim(self) -> None:
        """X and Z show only there."""
        reference_sim, samples = self.engine.reference_sim, self._control.samples
        if reference_sim and samples:
            stats = stats_of(reference_sim.compare(Sequences.of(samples), most_stops=1))
            stats.samples = samples
            demand_a_pass(self.bench.name, stats)

    def killed_by_scenarios(self, mutants: Sequence[Mutant]) -> list[int]:
        if not (self._scenarios and mutants):
            return []
        return killed(self.design, mutants, self.engine.lockstep, Sequences.of(self._scenarios))

    def killed_by_sequences(self, mutants: Sequence[Mutant]) -> list[int]:
        names, seeds = self.bench.golden.sequences, range(self._seed, self._seed + _SEEDS)
        runs = [DirectedRun(name, seed, plan.LONGEST_SEQUENCE) for seed in seeds for name in names]
        return killed_by_sequences(self.design, mutants, self.engine.lockstep, runs) if runs else []

    def first_rounds(self) -> list[plan.Slice]:
        most = max(1, self.engine.default_cycles // _OWN_SEARCH_SHARE)
        most = min(most, _FIRST_ROUNDS[1]) if self.engine.lockstep.loop else most
        return [self._slice("first", n, min(size, most)) for n, size in enumerate(_FIRST_ROUNDS)]

    def long_search(self) -> list[plan.Slice]:
        """For each mutant alone if the model is on lanes; otherwise for all that are left."""
        cycles, largest = self.engine.default_cycles, _SHARED_SLICE
        if self.engine.explores:
            cycles, largest = cycles // _OWN_SEARCH_SHARE, _OWN_SLICE
        return plan.slices(self.bench.name, self._seed, cycles, largest)

    def killed_by(self, piece: plan.Slice, mutants: Sequence[Mutant]) -> list[int]:
        sequences, expected = self._stimulus(piece)
        if not (sequences and mutants):
            return []
        return killed(self.design, mutants, self.engine.lockstep, sequences, expected)

    def dies_in_its_own_search(self, mutant: Mutant, part: slice) -> bool:
        """The search that `regress` makes, which also restarts from the mutant's rare states."""
        model = self.engine.circuits.model
        assert model is not None
        whole = miter([self.design.with_fault(mutant)], model, self.bench.interface)
        search = CircuitSearch(whole, self.bench, frozenset())
        for piece in self.long_search()[part]:
            counterexamples = search.explore(piece, plan.LONGEST_SEQUENCE, sampling=False).first
            if any(
                self.dies_on(counterexamples[what].sequence, mutant)
                for what in counterexamples.keys() - {OVERFLOW}
            ):
                return True
        return False

    def dies_on(self, sequence: Words, mutant: Mutant) -> bool:
        """Against the model on CPython, or the reference on Icarus."""
        reference_sim, sequences = self.engine.reference_sim or self.engine.lockstep, [sequence]
        return any(
            killed(self.design, [mutant], reference_sim, Sequences.of(sequences), unknowns=draw)
            for draw in range(_DRAWS_OF_X if self.design.has_unknowns else 1)
        )

    def is_often_retimed(self, mutant: Mutant) -> bool:
        """Whether agents have accepted enough of its other behaviour to speak for it."""
        sequences, expected = self._stimulus(self.first_rounds()[-1])
        if not (self.engine.lockstep.loop and sequences):
            return False
        fails = next(outcomes(self.design, [mutant], self.engine.lockstep, sequences, expected))
        return list(islice(fails, _FEWEST_RETIMED_SEQUENCES)) == [False] * _FEWEST_RETIMED_SEQUENCES

    def fades_at_once(self, mutant: Mutant) -> bool:
        return self._equivalence.fades_at_once(self.design.with_fault(mutant))

    def compare(self, mutant: Mutant, seconds: float) -> Proof:
        """Tries to prove that no checked output differs from the design's."""
        return self._equivalence.prove(self.design.with_fault(mutant), seconds)

    def _stimulus(self, piece: plan.Slice) -> tuple[Sequences | None, Expected | None]:
        rng = np.random.default_rng(piece.seed)
        return self.engine.stimulus(piece, plan.LONGEST_SEQUENCE, rng)

    def _slice(self, use: str, number: int, cycles: int) -> plan.Slice:
        stream = zlib.crc32(f"{self.bench.name} {use}".encode())
        return plan.Slice(self.bench.name, (self._seed, stream, number), cycles)

    def _searched_with_no_mutant(self) -> SearchStats:
        engine = self.engine
        while True:
            piece = self._slice("control", 0, max(1000, engine.default_cycles // _CONTROL_SHARE))
            stats = engine.search(piece, plan.LONGEST_SEQUENCE, sampling=True)
            if not (overflow := stats.first.pop(OVERFLOW, None)):
                break
            engine.widen(overflow.sequence)
        if stats.first or not stats.compared:
            raise ControlFailure(self.bench.name, stats)
        engine.prepare()
        return stats

    def _bench_scenarios(self, catalog: Catalog | None) -> list[Words]:
        bench, notation = self.bench, self.bench.notation
        if not bench.scenarios:
            return []
        selection = select(catalog or Catalog.of(notation, bench.scenarios), games=[bench.name])
        if selection.errors:
            raise InputError("\n".join(selection.errors))
        return [notation.sequence(s.setup, s.actions) for s in selection.scenarios]
