"""One mutation run, which tries the cheapest way to decide each mutant first.

All mutants play the scenarios and a short search together, one in each lane. Those still alive get
a quick proof that their fault cannot reach an output, then a search of their own, a full proof of
equivalence, and a long search. Last, the prover's traces are replayed against the bench.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from sparring_sim.formal.engine import Proof, Status
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.mutation.mutants import Mutant, shuffled
from sparring_sim.mutation.subject import Subject
from sparring_sim.report.score import MutantOutcome, MutantStatus, Score
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.support.console import notice
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import free_name, remove_output, write_output
from sparring_sim.support.workers import in_parallel
from sparring_sim.testbench.testbench import Testbench

T = TypeVar("T")

DEFAULT_COUNT = 500
MOST_MUTANTS = 4000
PROOF_SECONDS = 60.0
"""The budget of each mutant that needs a proof."""

_SLICES_BEFORE_THE_PROOF = 3
_FILE_STEMS = {
    MutantStatus.SURVIVED: "survivor",
    MutantStatus.PROVER: "missed",
    MutantStatus.RETIMED: "retimed",
}


@dataclass(eq=False)
class _Entry:
    subject: Subject
    mutant: Mutant
    result: MutantStatus = MutantStatus.SURVIVED
    proof: Proof | None = None


def measure(
    benches: Sequence[Testbench],
    count: int,
    seed: int,
    jobs: int,
    out: Path,
    catalog: Catalog | None = None,
    *,
    budget: float = PROOF_SECONDS,
) -> Score:
    """Raises ControlFailure if a design fails its bench as it is.

    Each survivor's Verilog is saved in `out`, in place of those of the run before.
    """
    if not 1 <= count <= MOST_MUTANTS:
        raise InputError(f"the count of mutants is 1 to {MOST_MUTANTS:,}, not {count}")
    if not benches:
        raise InputError("nothing would be mutated: the games chosen have no RTL")
    for stem in _FILE_STEMS.values():
        for stale in out.glob(f"{stem}-[0-9]*.v"):
            remove_output(stale)
    targets = [Subject(bench, Settings(out), seed, catalog) for bench in benches]
    entries = _drawn(targets, count, seed)
    campaign = _Campaign(targets, entries, jobs)
    campaign.simulate()
    campaign.prove_at_a_glance()
    campaign.search_each(slice(_SLICES_BEFORE_THE_PROOF))
    # Here, so that equivalent mutants need not sit through the rest of the search.
    campaign.prove(budget)
    campaign.announce("a long search")
    campaign.search_each(slice(_SLICES_BEFORE_THE_PROOF, None))
    campaign.search_together()
    campaign.replay_traces()
    notes = [f"{s.bench.module}: {note}" for s in targets for note in s.engine.notes]
    if len(entries) < count:
        notes.append(f"there are only {len(entries)} faults to plant, and all were tried")
    listed = dict.fromkeys(entry.subject for entry in entries if entry.result in _FILE_STEMS)
    for name, text in (each for s in listed for each in s.design.generated_sources().items()):
        path = write_output(free_name(out / "generated" / name), text)
        notes.append(f"{name} is generated; its lines are those of {path}")
    outcomes = [_outcome(entry, number, out) for number, entry in enumerate(entries, start=1)]
    return Score(
        seed, {s.bench.module: s.meaning for s in targets}, outcomes, [*dict.fromkeys(notes)]
    )


def _drawn(targets: Sequence[Subject], count: int, seed: int) -> list[_Entry]:
    """The benches take turns. A module with a bench of its own is held to that, which sees more."""
    designs = [subject.bench.design for subject in targets]
    turns = []
    for order, subject in enumerate(targets):
        sites = subject.design.sites_outside(designs)
        if not sites:
            raise InputError(f"{subject.bench.design}: no logic leads to an output that is checked")
        mutants = shuffled(sites, random.Random(f"{seed} {subject.bench.name}"))
        turns += [(turn, order, mutant) for turn, mutant in enumerate(mutants[:count])]
    chosen = sorted(turns, key=lambda each: each[:2])[:count]
    return [_Entry(targets[order], mutant) for _, order, mutant in chosen]


class _Campaign:
    def __init__(self, targets: Sequence[Subject], entries: Sequence[_Entry], jobs: int) -> None:
        self._targets, self._entries, self._jobs = targets, entries, jobs

    def simulate(self) -> None:
        """The control's four-state sample, the scenarios and a short search."""
        groups = [self._alive(subject) for subject in self._targets]
        tasks: list[Callable[[], list[MutantStatus] | None]] = []
        tasks += [subject.control_on_reference_sim for subject in self._targets]
        tasks += [partial(_simulated, group) for group in groups]
        results = self._run(tasks, "Simulating")[len(groups) :]
        for group, found in zip(groups, results, strict=True):
            for entry, result in zip(group, found or (), strict=True):
                entry.result = result

    def prove_at_a_glance(self) -> None:
        alive = self._alive()
        tasks = [partial(entry.subject.fades_at_once, entry.mutant) for entry in alive]
        for entry, fades in zip(alive, self._run(tasks, "Proving"), strict=True):
            entry.result = MutantStatus.EQUIVALENT if fades else entry.result

    def prove(self, seconds: float) -> None:
        self.announce("a proof of equivalence")
        alive = self._alive()
        tasks = [partial(entry.subject.compare, entry.mutant, seconds) for entry in alive]
        for entry, proof in zip(alive, self._run(tasks, "Proving"), strict=True):
            entry.proof = proof
            if proof.status is Status.PROVED:
                entry.result = MutantStatus.EQUIVALENT

    def search_each(self, part: slice) -> None:
        alone = [entry for entry in self._alive() if entry.subject.engine.explores]
        tasks = [partial(e.subject.dies_in_its_own_search, e.mutant, part) for e in alone]
        for entry, dies in zip(alone, self._run(tasks, "Searching"), strict=True):
            entry.result = MutantStatus.SEARCH if dies else entry.result

    def search_together(self) -> None:
        """Where the model runs on CPython, it is asked once for all the mutants."""
        for subject in (subject for subject in self._targets if not subject.engine.explores):
            pieces = subject.long_search()
            while pieces and (alive := self._alive(subject)):
                mutants = [entry.mutant for entry in alive]
                shared = [partial(subject.killed_by, piece, mutants) for piece in pieces]
                for indices in self._run(shared[: self._jobs], "Searching"):
                    for index in indices:
                        alive[index].result = MutantStatus.SEARCH
                del pieces[: self._jobs]

    def replay_traces(self) -> None:
        for entry in self._alive():
            if not entry.proof or entry.proof.trace is None:
                continue
            if entry.subject.dies_on(entry.proof.trace, entry.mutant):
                entry.result = MutantStatus.PROVER
            elif entry.subject.is_often_retimed(entry.mutant):
                entry.result = MutantStatus.RETIMED

    def _alive(self, subject: Subject | None = None) -> list[_Entry]:
        alive = (entry for entry in self._entries if entry.result is MutantStatus.SURVIVED)
        return [entry for entry in alive if subject in (None, entry.subject)]

    def announce(self, stage: str) -> None:
        if alive := self._alive():
            notice(f"{len(alive)} of {len(self._entries)} mutants left for {stage}")

    def _run(self, tasks: Sequence[Callable[[], T]], title: str) -> list[T]:
        with in_parallel(tasks, self._jobs, title) as results:
            return list(results)


def _simulated(entries: Sequence[_Entry]) -> list[MutantStatus]:
    results = [MutantStatus.SURVIVED] * len(entries)
    for result, kill in _first_stages(entries[0].subject) if entries else ():
        if alive := [at for at, each in enumerate(results) if each is MutantStatus.SURVIVED]:
            for index in kill([entries[at].mutant for at in alive]):
                results[alive[index]] = result
    return results


def _first_stages(
    subject: Subject,
) -> Iterator[tuple[MutantStatus, Callable[[list[Mutant]], list[int]]]]:
    yield MutantStatus.SCENARIOS, subject.killed_by_scenarios
    yield MutantStatus.SCENARIOS, subject.killed_by_sequences
    for piece in subject.first_rounds():
        yield MutantStatus.SEARCH, partial(subject.killed_by, piece)


def _outcome(entry: _Entry, number: int, out: Path) -> MutantOutcome:
    design, path = entry.subject.design, None
    if stem := _FILE_STEMS.get(entry.result):
        path = write_output(free_name(out / f"{stem}-{number}.v"), design.verilog(entry.mutant))
    why_unproved = (
        _why_inconclusive(entry)
        if entry.result in (MutantStatus.RETIMED, MutantStatus.SURVIVED)
        else ""
    )
    place = design.place(entry.mutant)
    return MutantOutcome(entry.subject.bench.module, place, entry.result, why_unproved, path)


def _why_inconclusive(entry: _Entry) -> str:
    subject = entry.subject
    if not entry.proof or entry.proof.status is Status.UNDECIDED:
        return "no check fails, and the proof of equivalence is undecided; --budget gives it longer"
    if entry.result is MutantStatus.RETIMED:
        return (
            "it differs from the design in a way that the agents allow, such as its latency. They "
            "accepted it throughout the search; that is tested, and not proved"
        )
    if subject.bench.golden.plan:
        return (
            "it differs from the design and the agents accept all that was tried: it may be "
            "in a payload under ANY, on an offer that assume forbids, or in a latency that the "
            "search seldom met"
        )
    if subject.engine.circuits.model:
        return "it differs from the design only for some values of X, and on none that were tried"
    return (
        "it differs from the design, but was only seen to where the model says ANY or assume "
        "forbids the inputs; a proof can heed those only if the model has a circuit"
    )
