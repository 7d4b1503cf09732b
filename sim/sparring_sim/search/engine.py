"""The fastest way to search one bench, and the judges that vouch for what it finds."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from sparring_sim.backends.lanes import LanesBackend
from sparring_sim.circuit.aig import FALSE, Circuit
from sparring_sim.circuit.lanes import Explorer, Goals
from sparring_sim.circuit.miter import miter
from sparring_sim.circuit.rows import RowPlayer
from sparring_sim.dut.design import CompileError
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Layout, Port, Words
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.lockstep.predictors import CircuitModel
from sparring_sim.search.exploring import CircuitSearch, for_the_judges
from sparring_sim.search.plan import Slice
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stimulus import probes, random_episodes
from sparring_sim.search.tally import Lead, Tally, register_names, tally_of, toggles_of
from sparring_sim.support import tools
from sparring_sim.support.errors import InputError, ToolError
from sparring_sim.testbench.circuits import Circuits
from sparring_sim.testbench.testbench import Testbench

LANES_CLOCKS = 320_000_000
"""The default on lanes, up to a miter of _USUAL_GATES; a larger one gets fewer."""
BATCH_CLOCKS = 20_000_000
DEFAULT_SECONDS = 8
"""Of simulation, for a default run where the simulator or the model is slow."""

_USUAL_GATES = 40_000
_FEWEST_LANES_CLOCKS = 1_000_000
_LARGEST_BATCH_SLICE = 2_400_000
_LARGEST_SLICE_BYTES = 24_000_000
_LARGEST_LANES_SLICE = 64_000_000
_USUAL_SLICES = 32
_SLICE_SECONDS = 1
_SHORT_SLICE = 100_000
_MOST_PLAIN_CLOCKS, _PLAIN_EPISODE = 500, 40
_TOGGLED_CLOCKS = 20_000
_DRAWS_OF_X = 16


class Engine:
    """Constructing one builds the design.

    With no backend named, it takes lanes if the design fits. If not, it takes Verilator, unless
    the design is small and `patient` is false: then Icarus gives a verdict sooner.
    """

    def __init__(self, bench: Testbench, settings: Settings, *, patient: bool = True) -> None:
        self.bench, self.settings = bench, settings
        self.circuits = Circuits(bench)
        self.notes: list[str] = []
        """Why it does not search in the fastest way, and what else a verdict must say."""
        self._searches: dict[frozenset[str], CircuitSearch] = {}
        self._has_compiler = self._find_compiler()
        lockstep = self._chosen(patient) if settings.backend in (None, "lanes") else None
        self.lockstep = lockstep or Lockstep(bench, settings, settings.backend or "icarus")
        self._on_cpython = self.lockstep.predictor
        self._use_model_circuit()
        if self.lockstep.backend.caveat:
            self.notes.append(self.lockstep.backend.caveat)

    @cached_property
    def judge(self) -> Lockstep | None:
        """cocotb on Icarus, against CPython."""
        if self.settings.backend in ("icarus", "netlist"):
            return Lockstep(self.bench, self.settings, self.settings.backend)
        try:
            judge = Lockstep(self.bench, self.settings, "icarus")
        except (CompileError, ToolError) as error:
            if self.settings.backend in (None, "lanes"):
                raise
            cause = " ".join(str(error).splitlines()[:2])
            self.notes.append(f"nothing was checked on Icarus, so X and Z went unseen: {cause}")
            return None
        if judge.backend.caveat:
            self.notes.append(judge.backend.caveat)
        return judge

    @cached_property
    def as_synthesised(self) -> Lockstep | None:
        """Where synthesis reads another design than a simulator does."""
        if not self.explores or len(self.circuits.readings) < 2:
            return None
        backend = LanesBackend(self.settings.job(self.bench), self.circuits.readings[1])
        return Lockstep(self.bench, self.settings, backend, self.lockstep.predictor)

    @property
    def explores(self) -> bool:
        """Whether stimulus, model, design and comparison are all in one loop."""
        is_lanes = self.lockstep.backend.name == "lanes"
        return is_lanes and self._model is not None and not self.settings.settle

    @property
    def default_clocks(self) -> int:
        if self.explores and (whole := self.circuits.miter):
            # Squared, because a larger circuit also outgrows the processor's caches.
            share = min(1.0, _USUAL_GATES / whole.size) ** 2
            return max(_FEWEST_LANES_CLOCKS, int(LANES_CLOCKS * share))
        rate = self.lockstep.clocks_per_second * self.lockstep.stretch
        return min(BATCH_CLOCKS, rate * DEFAULT_SECONDS)

    def largest_slice(self, clocks: int) -> int:
        """Long enough for a deep search, short enough for the memory and for many shards."""
        if self.explores:
            return min(_LARGEST_LANES_SLICE, max(_LARGEST_BATCH_SLICE, -(-clocks // _USUAL_SLICES)))
        interface = self.bench.interface
        fitting = _LARGEST_SLICE_BYTES // (4 * (interface.inputs.words + interface.outputs.words))
        rate = self.lockstep.clocks_per_second * self.lockstep.stretch
        return min(_LARGEST_BATCH_SLICE, fitting, max(20_000, rate * _SLICE_SECONDS))

    def widen(self, episode: Words) -> None:
        """Make room in the traced model for the state that this episode reaches."""
        if self.lockstep.loop:
            played = self.lockstep.compare(Episodes.of([episode]))
            self.circuits.widen(played.driven.inputs, played.samples.before.values)
        else:
            self.circuits.widen(episode)
        self._searches.clear()
        vars(self).pop("as_synthesised", None)
        self._use_model_circuit()

    def prepare(self, ignoring: frozenset[str] = frozenset()) -> CircuitSearch | None:
        """Done before workers are forked, so that each need not do it."""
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
    ) -> Tally:
        """With `sampling`, the tally has episodes for the judges."""
        search = self.prepare(ignoring if self.explores else frozenset())
        rng = np.random.default_rng(piece.seed)
        if search and self.explores:
            tally = search.explore(piece, longest, sampling)
            if self.lockstep.loop:
                tally.first, tally.later = self.confirmed(tally.first, ignoring), {}
        else:
            clocks = -(-piece.size // self.lockstep.stretch)
            episodes, expected = self.stimulus(replace(piece, size=clocks), longest, rng)
            if not episodes or not len(episodes):
                return Tally()
            compared = self.lockstep.compare(episodes, expected, covering=True, most_stops=1)
            tally = tally_of(compared, self.lockstep.stretch, ignoring)
            if self.lockstep.loop:  # The cycles that drain a test sequence come on top.
                tally.clocks = min(tally.clocks, piece.size)
            tally.toggles |= self._register_toggles(compared.driven)
            tally.samples = (
                for_the_judges([episodes[n] for n in range(min(len(episodes), 200))]) * sampling
            )
        if sampling:
            tally.samples += self._drafted(probes(self.bench.interface, rng, piece.size), False)[0]
            if not tally.hung and (directed := self.lockstep.direct()):
                tally.add(replace(tally_of(directed), clocks=0, toggles={}))
        return tally

    def confirmed(
        self, leads: Mapping[str, Lead], ignoring: frozenset[str] = frozenset()
    ) -> dict[str, Lead]:
        """What agents on CPython make of the failures of their circuit.

        The circuit cannot say which output is wrong, or whether the fault is the bench's. A failure
        that CPython does not see comes back as an OVERFLOW, for `widen` to deal with.
        """
        found = Tally()
        for lead in leads.values():
            tallies = (tally_of(each, 1, ignoring) for each in self._replays(lead.episode))
            first = next((each.first for each in tallies if each.first), {OVERFLOW: lead})
            found.add(Tally(first={w: replace(new, count=lead.count) for w, new in first.items()}))
        return found.first

    def _replays(self, episode: Words) -> Iterator[Comparison]:
        """On each simulator, and on the gates with other values for X."""
        episodes, job = Episodes.of([episode]), self.lockstep.backend.job
        for circuit in self.circuits.readings:
            backend = LanesBackend(job, circuit)
            has_x = circuit.free or any(each.initial is None for each in circuit.registers)
            for backend.seed in range(_DRAWS_OF_X if has_x else 1):
                lockstep = Lockstep(self.bench, self.settings, backend, self._on_cpython)
                yield lockstep.compare(episodes, covering=True, draining=True)
        if self.judge:
            yield self.judge.compare(episodes, covering=True, draining=True)

    def stimulus(
        self, piece: Slice, longest: int, rng: np.random.Generator
    ) -> tuple[Episodes | None, Expected | None]:
        """Legal episodes, and what is expected of them if that came free."""
        interface = self.bench.interface
        if not (search := self.prepare()):
            guided = self._guided(piece, longest)
            plain = random_episodes(interface, rng, piece.size - sum(map(len, guided)), longest)
            return self._drafted(Episodes.of([*plain, *guided]) if guided else plain, True)
        # A search of few clocks has few lanes, and so few habits and hardly a reset.
        short = min(piece.size // 3, _MOST_PLAIN_CLOCKS) * (piece.size < _SHORT_SLICE)
        deep = search.stimulus(replace(piece, size=piece.size - short), longest)
        if not short or not deep or self.lockstep.loop:
            return deep, None
        plain, _ = self._drafted(random_episodes(interface, rng, short, _PLAIN_EPISODE), False)
        starts = np.concatenate([deep.starts, plain.starts[1:] + deep.starts[-1]])
        return Episodes(np.concatenate([deep.inputs, plain.inputs]), starts), None

    def _guided(self, piece: Slice, longest: int) -> list[Words]:
        """Most of a slice, from a search for the design's own rare states."""
        backend = self.lockstep.backend
        if self.lockstep.loop or not isinstance(backend, LanesBackend) or piece.size < _SHORT_SLICE:
            return []
        explorer = Explorer(backend.circuit, Goals((), rare=self.bench.interface.resets))
        share = piece.size * 7 // 8
        return explorer.explore(piece.seed, 4 * share, longest=longest, samples=share).samples

    def _drafted(self, episodes: Episodes, covering: bool) -> tuple[Episodes, Expected | None]:
        """Legal episodes from random ones, and what is expected of them if that came free."""
        if self.lockstep.loop:
            played = self.lockstep.compare(
                episodes, covering=covering, most_stops=1, drafting=True, draining=True
            )
            return played.episodes, played.expected
        drafted, expected = PythonModel(self.bench.golden, self.bench.interface).draft(
            episodes, covering
        )
        return drafted, None if self.bench.reference else expected

    def _register_toggles(self, episodes: Episodes) -> dict[str, int]:
        if not isinstance(backend := self.lockstep.backend, LanesBackend):
            return {}
        circuit = backend.circuit.keeping(backend.circuit.outputs)
        names = register_names(circuit)
        state = [register.current for register in circuit.registers] or [FALSE]
        some = Episodes.of([episodes[n][:_TOGGLED_CLOCKS] for n in range(min(len(episodes), 100))])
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
        bench, settings, judge = (
            self.bench,
            self.settings,
            self.judge,
        )  # its complaints are the best
        if not self._has_compiler:
            return judge
        with ThreadPoolExecutor(1) as pool:  # Yosys works while the model is traced
            readings = pool.submit(lambda: self.circuits.readings)
            has_model = self.circuits.model is not None
        obstacles = self.circuits.obstacles
        if bench.reference and not has_model and not settings.backend:
            return judge
        if readings.result():
            if "simulation" in obstacles:
                self.notes.append(
                    f"lanes has the design as synthesis reads it: {obstacles['simulation']}"
                )
            return Lockstep(
                bench, settings, LanesBackend(settings.job(bench), readings.result()[0])
            )
        if settings.backend:
            raise InputError(
                f"lanes cannot take {bench.design}: {obstacles['design']}; leave out --backend"
            )
        self.notes.append(f"the design does not fit lanes: {obstacles['design']}")
        is_large = "gates" in obstacles["design"] or "memory" in obstacles["design"]
        if (patient or is_large) and settings.is_trusted:
            try:
                return Lockstep(bench, settings, "batch")
            except (CompileError, ToolError) as error:
                self.notes.append(
                    f"nor does Verilator take it: {' '.join(str(error).splitlines()[:2])}"
                )
        return judge

    def _use_model_circuit(self) -> None:
        bench, predictor = self.bench, self._on_cpython
        self._model: Circuit | None = self.circuits.model if self._has_compiler else None
        if bench.reference and not self.lockstep.backend.is_fast:
            self._model = None  # the simulator knows better than gates which bits are X
        if bench.golden.plan and self.lockstep.backend.name != "lanes":
            self._model = None  # As gates, agents can react only to a design that is gates too.
        if self._model and not bench.golden.plan:
            predictor = CircuitModel(self._model, bench.interface, bench.golden.points)
        elif not self._model and (why := self.circuits.obstacles.get("model")):
            where = (
                "the reference runs on Icarus" if bench.reference else "the model runs on CPython"
            )
            self.notes.append(f"{where}: {why}")
        self.lockstep = Lockstep(bench, self.settings, self.lockstep.backend, predictor)
