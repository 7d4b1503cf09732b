"""Suspects for each failure, and the search for a fix.

A candidate fix is the user's own files with one patch. It is read, simulated and proved from that
text like any other design, so a fix is exactly as sure as the verdict of any check. A candidate
that fails gives a counterexample, which refutes others at no cost: the loop is known as
counterexample-guided inductive synthesis.
"""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sparring_sim.check.evidence import Evidence
from sparring_sim.check.request import Request
from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.frontend.finder import identity
from sparring_sim.frontend.synthesis import Unsynthesizable
from sparring_sim.ir.miter import miter
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.repair.patches import applied, diff
from sparring_sim.repair.search import Candidate, Search
from sparring_sim.report.outcome import Fix, Outcome, Suspect
from sparring_sim.report.publish import PATCH
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.search.engine import Engine
from sparring_sim.search.exploring import CircuitSearch
from sparring_sim.search.plan import LONGEST_SEQUENCE, Slice
from sparring_sim.search.shrink import OVERFLOW
from sparring_sim.simulators.lanes_backend import LanesBackend, gates_of
from sparring_sim.support.console import notice, status
from sparring_sim.support.errors import InputError, ToolError, describe, shown
from sparring_sim.support.files import decode
from sparring_sim.support.outputs import free_name, write_output
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.testbench.description import with_design
from sparring_sim.testbench.testbench import Testbench

_SECONDS_WITH_NO_BUDGET = 20
_EXPLORED_CYCLES = 1_000_000
_REPLAYED_SAMPLES = 8
_GATES_OF_ANY_ELABORATION = 8000
_GATES_OF_A_CHECK = 60_000
"""What starting the tools costs, in the gates that take as long to build."""

Found = Mapping[Engine, Evidence]
Verify = Callable[[Request, float], tuple[Outcome, Found]]
"""Runs a request's searches and proofs, given the seconds for those."""


@dataclass(frozen=True)
class Effort:
    """The limits of a search for a fix."""

    seconds: float
    proof_seconds: float
    """The most of those that the proof of one candidate may take."""
    gates: float = float("inf")
    """The total size of the circuits to build. Unlike time, it is the same on every machine."""
    within: Path | None = None
    """Only the files below this folder may be patched."""

    @classmethod
    def of(cls, budget: float) -> "Effort":
        """A budget of 0 means that nothing is to be proved, and the search still gets some time."""
        return cls(budget or _SECONDS_WITH_NO_BUDGET, budget)


def suspects_of(
    engine: Engine, findings: Sequence[Finding], samples: Sequence[Words]
) -> list[list[Suspect]]:
    """Those of each finding. An Amaranth design has none, since its user wrote no Verilog."""
    if findings and not engine.bench.design.amaranth:
        try:
            search = Search(engine, findings, samples)
            search.locate()
            return [search.suspects(number) for number in range(len(findings))]
        except Exception as error:  # The failure is certain, and must not be lost to a heuristic.
            notice(f"The search for suspect lines stopped: {describe(error)}")
    return [[] for _ in findings]


def with_fix(
    outcome: Outcome, request: Request, found: Found, effort: Effort, verify: Verify
) -> Outcome:
    """Adds a fix, or the reason why there is none."""
    failing = [engine for engine, evidence in found.items() if evidence.findings]
    if not failing:
        return replace(outcome, no_fix="there is no failing test sequence to start from")
    # A fix has to mend every bench, so it lies in the smallest design that fails.
    engine = min(failing, key=lambda engine: len(engine.bench.design.unit.text))
    if engine.bench.design.amaranth:
        return replace(outcome, no_fix="only Verilog can be patched, and this design is Amaranth")
    if not engine.can_play_gates:
        return replace(
            outcome, no_fix="the search needs a C compiler, and a bench exact to the cycle"
        )
    if engine.circuits.is_oversized:
        return replace(outcome, no_fix="the design is too large to be a circuit")
    with scratch_folder() as scratch, status("Looking for a fix"):
        quiet = replace(request, settings=replace(request.settings, out=scratch))
        try:
            fixer = _Fixer(engine, outcome, found, quiet, effort, verify)
            result = fixer.run()
        except OSError:
            raise
        except Exception as error:  # As with suspects, the verdict must not be lost.
            result = f"the search stopped: {describe(error)}"
    if isinstance(result, str):
        return replace(outcome, no_fix=result)
    candidate, text, checked = result
    file = candidate.patch.file
    data = diff(file, engine.bench.design.unit.originals[file], text)
    path = write_output(free_name(request.settings.out / PATCH), data)
    proofs = [bench.proof for bench in checked.benches.values() if bench.proof]
    statement = "; ".join(dict.fromkeys(proof.statement for proof in proofs))
    readable = decoded.text.replace("\r\n", "\n") if (decoded := decode(data)) else ""
    fix = Fix(str(path), checked.verdict, statement, readable, str(shown(file)))
    for number, failure in enumerate(found[engine].failures):
        failure.suspects = fixer.search.suspects(number, candidate.place)
    fixed = found[engine].failures[0].suspects[0]
    for failure in outcome.failures:
        failure.suspects = [fixed, *(each for each in failure.suspects if each != fixed)][:3]
    return replace(outcome, fix=fix)


class _Fixer:
    def __init__(
        self,
        engine: Engine,
        outcome: Outcome,
        found: Found,
        request: Request,
        effort: Effort,
        verify: Verify,
    ) -> None:
        self._engine, self._found, self._request = engine, found, request
        self._effort, self._verify = effort, verify
        self._deadline = time.monotonic() + effort.seconds
        findings, samples = found[engine].findings, found[engine].stats.samples
        self.search = Search(engine, findings, samples, thorough=True)
        self._sequences = [each.symptom.case.sequence for each in findings]
        self._sequences += samples[:_REPLAYED_SAMPLES]
        self._legal = len(self._sequences)
        self._gates, self._idle_checks = 0, _idle_checks(outcome)

    def run(self) -> tuple[Candidate, str, Outcome] | str:
        """The fix, its file's new text and its verdict, or else why there is none."""
        search, originals = self.search, self._engine.bench.design.unit.originals
        why = "every small edit was tried"
        for candidate in search.candidates():
            if candidate and self._may_patch(file := candidate.patch.file):
                text = applied(candidate.patch, originals[file])
                if checked := self._checked(file, text):
                    return candidate, text, checked
            if time.monotonic() > self._deadline or search.gates + self._gates > self._effort.gates:
                why = "the budget ran out"
                break
        return f"none of {search.tried:,} small edits makes the design right, and {why}"

    def _may_patch(self, file: Path) -> bool:
        return not self._effort.within or file.is_relative_to(self._effort.within)

    def _checked(self, file: Path, text: str) -> Outcome | None:
        """The outcome of the patched design, if it passes."""
        try:
            self._gates += _GATES_OF_ANY_ELABORATION
            benches = {engine: _patched(engine.bench, file, text) for engine in self._found}
            if not self._survives(benches[self._engine]):
                return None
            self._gates += _GATES_OF_A_CHECK
            targets = replace(self._request.targets, benches=list(benches.values()))
            seconds = min(self._effort.proof_seconds, max(0.1, self._deadline - time.monotonic()))
            outcome, found = self._verify(replace(self._request, targets=targets), seconds)
        except (InputError, ToolError, Unsynthesizable):  # The edit has made the design invalid.
            return None
        pairs = dict(zip(self._found, found.items(), strict=True))
        engine, evidence = pairs[self._engine]
        if engine.bench.interface.inputs == self._engine.bench.interface.inputs:
            self._refute([each.sequence for each in evidence.stats.first.values()])
        is_right = outcome.passed and not any(each.is_failing for each in found.values())
        is_vacuous = _idle_checks(outcome) - self._idle_checks or self._is_frozen(evidence)
        return outcome if is_right and not is_vacuous else None

    def _survives(self, bench: Testbench) -> bool:
        """Whether its gates pass the known sequences and a short search, which is soon told."""
        engine, settings, design = self._engine, self._request.settings, bench.design
        if len(bench.hazards) > len(engine.bench.hazards):  # It has made a race or a latch.
            return False
        gates = gates_of(design, design.unit, bench.interface)
        self._gates += gates.size
        if bench.interface.inputs != engine.bench.interface.inputs:  # It has other crossings.
            return True
        backend = LanesBackend(settings.job(bench), gates)
        is_alike = bench.interface == engine.bench.interface
        lockstep = Lockstep(
            bench, settings, backend, engine.lockstep.predictor if is_alike else None
        )
        played = lockstep.compare(Sequences.of(self._sequences), most_stops=1)
        # A sequence that was legal must stay so, or an edit could pass by assuming more.
        if played.mismatches() or any(number < self._legal for number in played.expected.illegal):
            return False
        origins = (each.symptom.case.origin for each in self._found[engine].findings)
        directed = [each for each in origins if isinstance(each, DirectedRun)]
        if directed and (again := lockstep.direct(directed)) and again.mismatches():
            return False
        if not (model := engine.circuits.model):
            return True
        whole = miter([gates], model, bench.interface)
        self._gates += whole.size
        piece = Slice(bench.name, (0, 0, len(self._sequences)), _EXPLORED_CYCLES)
        first = (
            CircuitSearch(whole, bench, frozenset()).explore(piece, LONGEST_SEQUENCE, False).first
        )
        first.pop(OVERFLOW, None)
        self._refute([each.sequence for each in first.values()])
        return not first

    def _refute(self, sequences: Sequence[Words]) -> None:
        self._sequences += sequences
        self.search.refute(sequences)

    def _is_frozen(self, evidence: Evidence) -> bool:
        """Whether it passes because it has stopped doing something that only assertions check."""
        bench = self._engine.bench
        if bench.reference or not (bench.golden.plan or self.search.sites.protected.has_checks):
            return False
        before, after = (
            {re.sub(r"\[\d+\]", "", name) for name, seen in each.stats.toggles.items() if seen}
            for each in (self._found[self._engine], evidence)
        )
        return not before <= after


def _idle_checks(outcome: Outcome) -> set[str]:
    """The labels of the assertions and covers that nothing can trigger."""
    results = (each for bench in outcome.benches.values() for each in bench.assertions)
    return {each.label for each in results if each.vacuous or each.status == "unreachable"}


def _patched(bench: Testbench, file: Path, text: str) -> Testbench:
    """Raises InputError if the patch would change the reference too, which may share the file."""
    reference = bench.reference
    is_shared = reference and identity(file) in map(identity, reference.unit.files)
    if (
        reference
        and is_shared
        and reference.patched(file, text).fingerprint != reference.fingerprint
    ):
        raise InputError(f"{file} is a part of the reference")
    return with_design(bench, bench.design.patched(file, text))
