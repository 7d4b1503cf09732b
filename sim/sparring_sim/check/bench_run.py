"""One bench on its way to a verdict: its search, its four-state sample, and its findings."""

import time
from collections.abc import Sequence
from functools import cached_property, partial

from sparring_sim.check.failures import save_finding
from sparring_sim.check.verdicts import bench_outcome
from sparring_sim.diagnosis.investigation import investigate
from sparring_sim.diagnosis.rules import rule_verdicts
from sparring_sim.frontend.hazards import Hazard
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.report.outcome import BenchOutcome, FoundFailure, ProofOutcome, SearchOutcome
from sparring_sim.search.engine import Engine
from sparring_sim.search.plan import LONGEST_SEQUENCE, Slice
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.search.stats import SearchStats, stats_of
from sparring_sim.support.workers import in_parallel
from sparring_sim.testbench.testbench import hazards_of, skipped_assertion

_SLICES_AFTER_A_FAILURE = 3


class BenchRun:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.bench = engine, engine.bench
        self.stats = SearchStats()
        self.seconds = 0.0
        self.sampled = self.scenarios = 0
        self.problems: list[str] = []
        self.proof: ProofOutcome | None = None
        self.failures: list[FoundFailure] = []
        self.causes_left = 0
        self._rules: dict[str, str] = {}
        self._wrong: set[str] = set()

    @property
    def is_failing(self) -> bool:
        return bool(self.stats.first or self.problems)

    def search(
        self,
        pieces: Sequence[Slice],
        jobs: int,
        longest: int = LONGEST_SEQUENCE,
        *,
        until_failure: bool = False,
    ) -> None:
        """The slices, and then a sample of their sequences on the reference simulator."""
        engine, earlier = self.engine, self.stats
        while pieces:
            self.stats = SearchStats()
            self.stats.add(earlier)
            if (search := engine.prepare()) and engine.explores:
                search.expect(sum(piece.size for piece in pieces) // jobs)
            started = time.perf_counter()
            tasks = [partial(engine.search, piece, longest, piece is pieces[0]) for piece in pieces]
            with in_parallel(tasks, jobs, self.bench.name) as all_stats:
                for done, stats in enumerate(all_stats, start=1):
                    self.stats.add(stats)
                    self.seconds = time.perf_counter() - started
                    enough = until_failure and self.stats.first and done >= _SLICES_AFTER_A_FAILURE
                    if enough or stats.hung or OVERFLOW in stats.first:  # hung: the rest would too
                        break
            if not (overflow := self.stats.first.pop(OVERFLOW, None)):
                self._sample()
                self.seconds = time.perf_counter() - started
                return
            explored = engine.explores
            engine.widen(overflow.sequence)
            if explored and not engine.explores:  # the slices were cut for lanes
                size = engine.default_cycles // len(pieces)
                pieces = [Slice(p.name, p.seed, max(1, min(p.size, size))) for p in pieces]

    def _sample(self) -> None:
        reference_sim, stats = self.engine.reference_sim, self.stats
        if reference_sim and stats.samples and not stats.hung:
            comparison = reference_sim.compare(Sequences.of(stats.samples), most_stops=1)
            self.sampled = self.witness(comparison)

    def witness(self, comparison: Comparison) -> int:
        """Take in what the reference simulator saw of some sequences. Gives their cycles."""
        seen = stats_of(comparison)
        cycles, seen.cycles = seen.cycles, 0
        seen.hits.clear()
        seen.toggles.clear()
        self.stats.add(seen)
        for name, verdict in rule_verdicts(self.bench, comparison, ()).items():
            self._rules[name] = min(verdict, self._rules.get(name, verdict))
        return cycles

    def investigate(self, *, in_a_hurry: bool = False) -> None:
        done = investigate(self.engine, self.stats, in_a_hurry=in_a_hurry)
        self.failures = [
            save_finding(finding, recording=not in_a_hurry) for finding in done.findings
        ]
        self.causes_left = done.causes_left
        self._wrong = done.wrong
        for name, verdict in done.rules.items():
            self._rules[name] = min(verdict, self._rules.get(name, verdict))

    @cached_property
    def hazards(self) -> list[Hazard]:
        """Of the design and its reference, less the assertions that are waived."""
        bench = self.bench
        found = hazards_of(bench.design, bench.reference)
        return [hazard for hazard in found if skipped_assertion(hazard) not in bench.waived]

    @property
    def holes(self) -> list[str]:
        return [point for point in self.bench.golden.points if not self.stats.hits[point]]

    def game_outcome(self, cycles_asked: int) -> SearchOutcome:
        least = self.bench.must_cover_from
        must_cover = (
            least is not None
            and cycles_asked >= least
            and not (self.engine.settings.settle or self.failures)
        )
        coverage = {point: self.stats.hits[point] for point in self.bench.golden.points}
        return SearchOutcome(
            self.engine.lockstep.against, self.stats.cycles, "clocks", coverage, must_cover
        )

    def bench_outcome(self) -> BenchOutcome:
        stats = self.stats
        outcome = bench_outcome(
            self.bench, stats.compared, self._wrong, {*stats.first, *stats.later}
        )
        outcome.longest, outcome.sampled, outcome.scenarios = (
            stats.longest,
            self.sampled,
            self.scenarios,
        )
        outcome.rules, outcome.toggles, outcome.proof = self._rules, stats.toggles, self.proof
        if not (stats.cycles or stats.compared or self.problems):  # a shard may have none of it
            outcome.outputs = {}
        outcome.notes = list(dict.fromkeys(self.engine.notes))
        interface, design = self.bench.interface, self.bench.design
        if not interface.sampled_after and design.heeds_low_clock(interface.clock):
            outcome.notes.append(
                "outputs were compared only before each rising edge, which hides a register on "
                "the falling one; registered=[...] also compares them after it"
            )
        if self.engine.settings.settle:
            outcome.notes.append(
                "under --settle, what happens on consecutive cycles is not checked"
            )
        outcome.warnings = [f"{hazard.place}: {hazard.text}" for hazard in self.hazards]
        outcome.problems = self.problems
        outcome.changed = bool(stats.changed.difference(self.bench.unchecked))
        return outcome

    def demand_a_comparison(self) -> None:
        """Having compared nothing is never a pass."""
        if not self.stats.compared and not self.is_failing:
            is_starved = self.bench.golden.assume is not None
            why = (
                "assume allows no input, or " * is_starved + "every output is always ANY or waived"
            )
            self.problems.append(f"{self.bench.name}: nothing was compared: {why}")
