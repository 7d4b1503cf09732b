"""What the stages of the pipeline have learnt about one bench."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.diagnosis.rules import rule_verdicts
from sparring_sim.formal.reach import Reach
from sparring_sim.frontend.assertions.records import Assertion
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.report.outcome import FoundFailure, ProofOutcome
from sparring_sim.search.stats import SearchStats, stats_of
from sparring_sim.testbench.testbench import Testbench


@dataclass(frozen=True)
class Evidence:
    """A stage never changes this. It returns a new one, with what it found added."""

    stats: SearchStats = field(default_factory=SearchStats)
    """The coverage and the counterexamples, from whichever stage."""
    seconds: float = 0.0
    """The time that the search and its sample took."""
    scenarios: int = 0
    sampled: int = 0
    """The cycles that were replayed on the reference simulator, without the scenarios."""
    rules: Mapping[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    """Reasons to fail that have no counterexample."""
    sequences: Mapping[str, int] = field(default_factory=dict)
    """The number of seeds that each directed sequence ran under."""
    findings: tuple[Finding, ...] = ()
    """At first the directed sequences that failed by their own checks, and in the end all."""
    proof: ProofOutcome | None = None
    failures: tuple[FoundFailure, ...] = ()
    """The explained counterexamples, one for each finding."""
    causes_left: int = 0
    wrong: frozenset[str] = frozenset()
    """The outputs that some cause makes wrong first."""
    reached: Reach = field(default_factory=Reach)
    broken: Reach = field(default_factory=Reach)
    """These two say which of the design's own covers can be reached, and which assertions fail."""
    cover_scenarios: Mapping[str, Path] = field(default_factory=dict)
    holding: frozenset[Assertion] = frozenset()
    """The design's own assertions that are proved."""

    @property
    def is_failing(self) -> bool:
        return bool(self.stats.first or self.problems or self.findings)

    def holes(self, bench: Testbench) -> list[str]:
        return [point for point in bench.golden.points if not self.stats.hits[point]]

    def with_stats(self, more: SearchStats) -> "Evidence":
        stats = SearchStats()
        stats.add(self.stats)
        stats.add(more)
        return replace(self, stats=stats)

    def with_rules(self, verdicts: Mapping[str, str]) -> "Evidence":
        """A rule that is "broken" stays so, and one that "held" is no longer "not seen"."""
        worst = {name: min(new, self.rules.get(name, new)) for name, new in verdicts.items()}
        return replace(self, rules={**self.rules, **worst})

    def with_replay(self, bench: Testbench, comparison: Comparison) -> "Evidence":
        """Adds what the reference simulator saw. Its cycles do not count as search or coverage."""
        seen = stats_of(comparison)
        evidence = self.with_stats(replace(seen, cycles=0, hits=Counter(), toggles={}))
        evidence = evidence.with_rules(rule_verdicts(bench, comparison, ()))
        return replace(evidence, sampled=self.sampled + seen.cycles)
