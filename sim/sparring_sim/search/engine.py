"""Chooses the fastest way to search one bench, and the simulator that confirms its findings.

If the design and the model both have gates, their miter runs on lanes, where stimulus and
comparison never leave C. Otherwise the sequences are made first, played on the fastest simulator
that takes the design, and compared with the model's circuit or with CPython. Either way, Icarus
with the model on CPython is the reference simulator, which has the last word.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from sparring_sim.frontend.design import CompileError
from sparring_sim.ir.aig import FALSE, Circuit
from sparring_sim.ir.assertions import LEGAL
from sparring_sim.ir.conditioning import conditioned
from sparring_sim.ir.miter import miter
from sparring_sim.ir.ports import Layout, Port, Words
from sparring_sim.ir.roles import Flag
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.lockstep.predictors import CircuitModel
from sparring_sim.search.exploring import CircuitSearch, for_reference_sim
from sparring_sim.search.plan import Slice
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stats import (
    Counterexample,
    SearchStats,
    register_names,
    stats_of,
    toggles_of,
)
from sparring_sim.search.stimulus import filling, probes, random_sequences
from sparring_sim.simulators.lanes import Explorer, Goals
from sparring_sim.simulators.lanes.rows import RowPlayer
from sparring_sim.simulators.lanes_backend import LanesBackend
from sparring_sim.support import tools
from sparring_sim.support.errors import InputError, ToolError
from sparring_sim.testbench.circuits import Circuits
from sparring_sim.testbench.testbench import Testbench

LANES_CYCLES = 320_000_000
"""The default on lanes, up to a miter of _USUAL_GATES; a larger one gets fewer."""
BATCH_CYCLES = 20_000_000
DEFAULT_SECONDS = 8
"""Of simulation, for a default run where the simulator or the model is slow."""

_USUAL_GATES = 40_000
_FEWEST_LANES_CYCLES = 1_000_000
_SHARE_WITH_MEMORIES = 1 / 8
"""A memory is read and written one lane at a time."""
_MOST_FILLING_CYCLES = 2_000_000
_LARGEST_BATCH_SLICE = 2_400_000
_LARGEST_SLICE_BYTES = 24_000_000
_LARGEST_LANES_SLICE = 64_000_000
_USUAL_SLICES = 32
_SLICE_SECONDS = 1
_SHORT_SLICE = 100_000
_MOST_PLAIN_CYCLES, _PLAIN_SEQUENCE = 500, 40
_TOGGLED_CYCLES = 20_000
_DRAWS_OF_X = 16


class Engine:
    """Constructing one builds the design. If `deferred`, only `reference_sim` works until `build`.

    With no backend named, it takes lanes if the design fits. If not, it takes Verilator, unless
    the design is small and `patient` is false: then Icarus gives a verdict sooner.
    """

    def __init__(
        self, bench: Testbench, settings: Settings, *, patient: bool = True, deferred: bool = False
    ) -> None:
        self.bench, self.settings, self._is_patient = bench, settings, patient
        if settings.backend in (None, "lanes"):
            for design in filter(None, [bench.design, bench.reference]):
                design.check_memories()
        self.circuits = Circuits(bench)
        self.notes: list[str] = []
        """Why it does not search in the fastest way, and what else a verdict must say."""
        self._searches: dict[frozenset[str], CircuitSearch] = {}
        self.has_compiler = self._find_compiler()
        if not deferred:
            self.build()

    def build(self) -> None:
        """Makes the circuits, and chooses the simulator that will search."""
        bench, settings = self.bench, self.settings
        lockstep = self._chosen(self._is_patient) if settings.backend in (None, "lanes") else None
        self.lockstep = lockstep or Lockstep(bench, settings, settings.backend or "icarus")
        self._on_cpython = self.lockstep.predictor
        self._use_model_circuit()
        if self.lockstep.backend.caveat:
            self.notes.append(self.lockstep.backend.caveat)

    @cached_property
    def reference_sim(self) -> Lockstep | None:
        """cocotb on Icarus, against CPython."""
        if self.settings.backend in ("icarus", "netlist"):
            return Lockstep(self.bench, self.settings, self.settings.backend)
        try:
            reference_sim = Lockstep(self.bench, self.settings, "icarus")
        except (CompileError, ToolError) as error:
            if self.settings.backend in (None, "lanes"):
                raise
            cause = " ".join(str(error).splitlines()[:2])
            self.notes.append(f"nothing was checked on Icarus, so X and Z went unseen: {cause}")
            return None
        if reference_sim.backend.caveat:
            self.notes.append(reference_sim.backend.caveat)
        return reference_sim

    @cached_property
    def as_synthesised(self) -> Lockstep | None:
        """Where synthesis reads another design than a simulator does."""
        if not self.explores or len(self.circuits.views) < 2:
            return None
        backend = LanesBackend(self.settings.job(self.bench), self.circuits.views[1])
        return Lockstep(self.bench, self.settings, backend, self.lockstep.predictor)

    @property
    def explores(self) -> bool:
        """Whether stimulus, model, design and comparison are all in one loop."""
        is_lanes = self.lockstep.backend.name == "lanes"
        return is_lanes and self._model is not None and not self.bench.transactor

    @property
    def can_play_gates(self) -> bool:
        """Whether another circuit can be played in the design's place."""
        return self.has_compiler and not self.bench.transactor

    @property
    def default_cycles(self) -> int:
        if self.explores and (whole := self.circuits.miter):
            # Squared, because a larger circuit also outgrows the processor's caches.
            share = min(1.0, _USUAL_GATES / whole.size) ** 2
            share = min(share, _SHARE_WITH_MEMORIES) if whole.has_memories else share
            return max(_FEWEST_LANES_CYCLES, int(LANES_CYCLES * share))
        rate = self.lockstep.cycles_per_second * self.lockstep.stretch
        return min(BATCH_CYCLES, rate * DEFAULT_SECONDS)

    def largest_slice(self, cycles: int) -> int:
        """A size that allows a deep search, yet fits the memory and gives many shards."""
        if self.explores:
            return min(_LARGEST_LANES_SLICE, max(_LARGEST_BATCH_SLICE, -(-cycles // _USUAL_SLICES)))
        interface = self.bench.interface
        fitting = _LARGEST_SLICE_BYTES // (4 * (interface.inputs.words + interface.outputs.words))
        rate = self.lockstep.cycles_per_second * self.lockstep.stretch
        return min(_LARGEST_BATCH_SLICE, fitting, max(20_000, rate * _SLICE_SECONDS))

    def widen(self, sequence: Words) -> None:
        """Widen the traced model's registers for the state that this sequence reaches."""
        if self.lockstep.loop:
            played = self.lockstep.compare(Sequences.of([sequence]))
            self.circuits.widen(played.driven.inputs, played.samples.before.values)
        else:
            self.circuits.widen(sequence)
        self._searches.clear()
        vars(self).pop("as_synthesised", None)
        self._use_model_circuit()

    def prepare(self, ignoring: frozenset[str] = frozenset()) -> CircuitSearch | None:
        """Builds the circuit's search. Call it before forking, so that workers share it."""
        if self._model and ignoring not in self._searches:
            whole = (
                self.circuits.miter
                if self.explores
                else miter([], self._model, self.bench.interface)
            )
            assert whole is not None
            self._searches[ignoring] = CircuitSearch(whole, self.bench, ignoring)
        return self._searches.get(ignoring)

    def search(
        self, piece: Slice, longest: int, sampling: bool, ignoring: frozenset[str] = frozenset()
    ) -> SearchStats:
        """Searches one slice. With `sampling`, it keeps sequences for the reference simulator."""
        search = self.prepare(ignoring if self.explores else frozenset())
        rng = np.random.default_rng(piece.seed)
        if search and self.explores:
            stats = search.explore(piece, longest, sampling)
            if self.lockstep.loop:
                stats.first, stats.later = self.confirmed(stats.first, ignoring), {}
        else:
            cycles = -(-piece.size // self.lockstep.stretch)
            sequences, expected = self.stimulus(replace(piece, size=cycles), longest, rng)
            if sequences and (legal := self._legal(sequences)) is not sequences:
                sequences, expected = legal, None
            if not sequences or not len(sequences):
                return SearchStats()
            compared = self.lockstep.compare(sequences, expected, covering=True, most_stops=1)
            stats = stats_of(compared, self.lockstep.stretch, ignoring)
            if self.lockstep.loop:  # The cycles that drain a test sequence come on top.
                stats.cycles = min(stats.cycles, piece.size)
            stats.toggles |= self._register_toggles(compared.driven)
            if sampling:
                stats.samples = for_reference_sim(list(islice(sequences, 200)))
        if sampling:
            probing = probes(self.bench.interface, rng, piece.size)
            stats.samples += self._legal(self._constrained(probing, False)[0])
        if sampling and not (stats.hung or stats.first):
            if directed := self.lockstep.direct():
                stats.add(replace(stats_of(directed), cycles=0, toggles={}))
            elif fills := self._fills(rng, piece.size):
                filled = self.lockstep.compare(Sequences.of(fills), most_stops=1)
                stats.add(replace(stats_of(filled), cycles=0, toggles={}))
        return stats

    def _fills(self, rng: np.random.Generator, cycles: int) -> list[Words]:
        """For the design's deepest memory, if the slice and the model's speed allow."""
        if not isinstance(backend := self.lockstep.backend, LanesBackend):
            return []
        depth = max((r.column.depth for r in backend.circuit.registers if r.column), default=0)
        most = min(_MOST_FILLING_CYCLES, 2 * self.lockstep.cycles_per_second)
        is_affordable = 0 < depth < min(cycles, self.lockstep.cycles_per_second // 2)
        return filling(self.bench.interface, rng, depth, most) if is_affordable else []

    def confirmed(
        self, counterexamples: Mapping[str, Counterexample], ignoring: frozenset[str] = frozenset()
    ) -> dict[str, Counterexample]:
        """What agents on CPython make of the failures of their circuit.

        The circuit cannot say which output is wrong, or whether the fault is the bench's. A failure
        that CPython does not see comes back as an OVERFLOW, for `widen` to deal with.
        """
        found = SearchStats()
        for counterexample in counterexamples.values():
            replays = self._replays(counterexample.sequence)
            firsts = (stats_of(each, 1, ignoring).first for each in replays)
            first = next(filter(None, firsts), {OVERFLOW: counterexample})
            counted = {w: replace(new, count=counterexample.count) for w, new in first.items()}
            found.add(SearchStats(first=counted))
        return found.first

    def _replays(self, sequence: Words) -> Iterator[Comparison]:
        """On each simulator, and on the gates with other values for X."""
        sequences, job = Sequences.of([sequence]), self.lockstep.backend.job
        for circuit in self.circuits.views:
            backend = LanesBackend(job, circuit)
            has_x = circuit.free or any(each.initial is None for each in circuit.registers)
            for backend.seed in range(_DRAWS_OF_X if has_x else 1):
                lockstep = Lockstep(self.bench, self.settings, backend, self._on_cpython)
                yield lockstep.compare(sequences, covering=True, draining=True)
        if self.reference_sim:
            yield self.reference_sim.compare(sequences, covering=True, draining=True)

    def stimulus(
        self, piece: Slice, longest: int, rng: np.random.Generator
    ) -> tuple[Sequences | None, Expected | None]:
        """Legal sequences, and what is expected of them if that came free."""
        interface = self.bench.interface
        if not (search := self.prepare()):
            guided = self._guided(piece, longest)
            plain = random_sequences(interface, rng, piece.size - sum(map(len, guided)), longest)
            return self._constrained(Sequences.of([*plain, *guided]) if guided else plain, True)
        # A short search uses few lanes, so it sees few stimulus distributions and few resets.
        # Add some plain random sequences to make up for that.
        short = min(piece.size // 3, _MOST_PLAIN_CYCLES) * (piece.size < _SHORT_SLICE)
        deep = search.stimulus(replace(piece, size=piece.size - short), longest)
        if not short or not deep or self.lockstep.loop:
            return deep, None
        plain, _ = self._constrained(
            random_sequences(interface, rng, short, _PLAIN_SEQUENCE), False
        )
        starts = np.concatenate([deep.starts, plain.starts[1:] + deep.starts[-1]])
        return Sequences(np.concatenate([deep.inputs, plain.inputs]), starts), None

    def _legal(self, sequences: Sequences) -> Sequences:
        """Without the cycles that break the design's assumptions, as far as rows can tell."""
        assumptions, plan = self.lockstep.assumptions, self.bench.golden.plan
        if not assumptions or not len(sequences):
            return sequences
        if not (plan and plan.drivers):
            return assumptions.legal(sequences)
        illegal = self.lockstep.compare(sequences).expected.illegal
        cut = [rows[: illegal.get(n, len(rows) + 1) - 1] for n, rows in enumerate(sequences)]
        return Sequences.of([rows for rows in cut if len(rows)] or [sequences[0]])

    def _guided(self, piece: Slice, longest: int) -> list[Words]:
        """Most of a slice, from a search for the design's own rare states."""
        backend = self.lockstep.backend
        if self.lockstep.loop or not isinstance(backend, LanesBackend) or piece.size < _SHORT_SLICE:
            return []
        circuit = backend.circuit
        if LEGAL in circuit.outputs:
            circuit = replace(circuit, outputs={Flag.ASSUME: circuit.outputs[LEGAL]})
        explorer = Explorer(circuit, Goals((), rare=self.bench.interface.resets))
        share = piece.size * 7 // 8
        return explorer.explore(piece.seed, 4 * share, longest=longest, samples=share).samples

    def _constrained(
        self, sequences: Sequences, covering: bool
    ) -> tuple[Sequences, Expected | None]:
        """Legal sequences from random ones, and what is expected of them if that came free."""
        if self.lockstep.loop:
            played = self.lockstep.compare(
                sequences, covering=covering, most_stops=1, constraining=True, draining=True
            )
            return played.sequences, played.expected
        interface = self.bench.interface
        constrained, expected = PythonModel(self.bench.golden, interface).constrain(
            conditioned(interface, sequences), covering
        )
        if interface.is_conditioned and self.bench.golden.assume:  # A reset may have been cut.
            return conditioned(interface, constrained), None
        return constrained, None if self.bench.reference else expected

    def _register_toggles(self, sequences: Sequences) -> dict[str, int]:
        if not isinstance(backend := self.lockstep.backend, LanesBackend):
            return {}
        circuit = backend.circuit.keeping(backend.circuit.outputs)
        names = register_names(circuit)
        state = [register.current for register in circuit.flip_flops] or [FALSE]
        some = Sequences.of(
            [sequences[n][:_TOGGLED_CYCLES] for n in range(min(len(sequences), 100))]
        )
        rows, _ = RowPlayer(circuit, {"state": state}).play(some)
        return toggles_of(some, rows["state"], Layout(tuple(map(Port, names))))

    def _find_compiler(self) -> bool:
        try:
            tools.cxx()
        except ToolError:
            if self.settings.backend in ("lanes", "batch", "verilator"):
                raise
            self.notes.append("there is no C++ compiler, so nothing runs on lanes; install g++")
            return False
        return True

    def _chosen(self, patient: bool) -> Lockstep | None:
        bench, settings = self.bench, self.settings
        reference_sim = self.reference_sim  # It is built first, because its errors are clearest.
        if not self.has_compiler:
            return reference_sim
        self.circuits.build()
        views, unsupported = self.circuits.views, self.circuits.unsupported
        if bench.reference and not self.circuits.model and not settings.backend:
            return reference_sim
        if views:
            if "simulation" in unsupported:
                self.notes.append(
                    f"lanes has the design as synthesis reads it: {unsupported['simulation']}"
                )
            return Lockstep(bench, settings, LanesBackend(settings.job(bench), views[0]))
        if settings.backend:
            raise InputError(
                f"lanes cannot take {bench.design}: {unsupported['design']}; leave out --backend"
            )
        self.notes.append(f"the design does not fit lanes: {unsupported['design']}")
        if (patient or self.circuits.is_oversized) and settings.is_trusted:
            try:
                return Lockstep(bench, settings, "batch")
            except (CompileError, ToolError) as error:
                self.notes.append(
                    f"nor does Verilator take it: {' '.join(str(error).splitlines()[:2])}"
                )
        return reference_sim

    def _use_model_circuit(self) -> None:
        bench, predictor = self.bench, self._on_cpython
        self._model: Circuit | None = self.circuits.model if self.has_compiler else None
        if bench.reference and not self.lockstep.backend.is_fast:
            self._model = None  # the simulator knows better than gates which bits are X
        if bench.golden.plan and self.lockstep.backend.name != "lanes":
            self._model = None  # As gates, agents can react only to a design that is gates too.
        if self._model and not bench.golden.plan:
            predictor = CircuitModel(self._model, bench.interface, bench.golden.points)
        elif not self._model and (why := self.circuits.unsupported.get("model")):
            where = (
                "the reference runs on Icarus" if bench.reference else "the model runs on CPython"
            )
            self.notes.append(f"{where}: {why}")
        self.lockstep = Lockstep(bench, self.settings, self.lockstep.backend, predictor)
