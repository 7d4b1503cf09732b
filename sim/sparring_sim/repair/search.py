"""Trying edits of a failing design, the likeliest first.

The edits of a small design fit in one schema. A large one gets a schema of coarse probes first,
which shows the lines that bear on the failures, and then schemas of the edits of those lines.
The work is counted in gates and cycles, and never in seconds, so that a seed repeats its run.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.frontend.elaboration.rtlil import Refusal
from sparring_sim.frontend.syntax import STAGED_NAME
from sparring_sim.frontend.synthesis import Unsynthesizable
from sparring_sim.frontend.unit import Place
from sparring_sim.ir.ports import Words, row_of
from sparring_sim.repair.editor import Editor
from sparring_sim.repair.edits import Edit, Fill
from sparring_sim.repair.hints import changed_lines, hinted
from sparring_sim.repair.patches import Patch
from sparring_sim.repair.runs import ANYONE, NEVER, Player, Run, runs_around, runs_of, scores
from sparring_sim.repair.schema import schema_of
from sparring_sim.repair.sites import Sites
from sparring_sim.repair.switches import HOLE
from sparring_sim.report.outcome import Suspect
from sparring_sim.search.engine import Engine
from sparring_sim.support.errors import shown

MOST_SUSPECTS = 3

_BATCH = 5000
"""The total size of the switches in one schema."""
_ROWS, _USUAL_GATES = 800_000, 25_000
"""The rows of one round of a schema of that size. A thorough search plays ten times as many."""
_RUNS_OF_A_KIND, _SAMPLE_CYCLES = 6, 48
_PROBED_CYCLES = 32
_DRAWS_OF_X = 4
_MOST_REFUSALS = 4
_ALONE_BETWEEN_BATCHES = 8
_LONGEST_LINE = 300
_PERFECT = 1 - 1e-9
_UNEDITED = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class Candidate:
    """An edit with its hole filled, which no test sequence has refuted yet."""

    place: Place
    edit: Edit
    fill: Fill
    cost: float
    player: Player | None = None
    """The schema that has it, if one does."""
    number: int = 0

    @property
    def choice(self) -> tuple[int, int, int]:
        return self.number, self.fill.member, self.fill.number

    @property
    def patch(self) -> Patch:
        file, splices = self.edit.patch
        return Patch(file, tuple((*s[:2], s[2].replace(HOLE, self.fill.text)) for s in splices))


class Search:
    """The search for the faulty line of one bench's design, and for candidate fixes."""

    def __init__(
        self,
        engine: Engine,
        findings: Sequence[Finding],
        samples: Sequence[Words],
        *,
        thorough: bool = False,
    ) -> None:
        self._engine, self._findings, self._samples = engine, findings, samples
        self._rows = _ROWS * (10 if thorough else 1)
        self.sites = sites = Sites(engine.bench.design)
        self._editor = editor = Editor(sites, list(_numbers(engine, findings)))
        self._hints = [hinted(engine, sites, finding) for finding in findings]
        self._changed = changed_lines(engine, sites)
        self._scores: dict[Place, NDArray[np.float64]] = {}
        """For each line, the score of its best edit for each finding."""
        self._reach: dict[Place, NDArray[np.float64]] = {}
        """The same for its best change of one value in one cycle."""
        self._narrow = {
            sites.unit.place(line): max(each.strength for each in found)
            for line, found in editor.narrow.items()
        }
        self._unopened = list(editor.places)
        self._probes = {edit: place for place in editor.places for edit in editor.probes(place)}
        if self._changed and sum(edit.size for edit in self._probes) > _BATCH // 2:
            self._probes = {e: place for e, place in self._probes.items() if place in self._changed}
        self._places = dict(self._probes)
        self._waiting, self._alone = list(self._probes), list[Edit]()
        self._candidates: list[Candidate] = []
        self._runs: list[Run] = []
        self._has_schema = engine.can_play_gates and bool(engine.circuits.views)
        self.gates = 0
        """The sum of the sizes of the schemas so far."""
        self.tried = 0
        """The edits that were played or handed out."""

    def locate(self) -> None:
        """Do the small amount of work that every failure gets."""
        self._try_batch()
        if not self._candidates and self._unopened:
            self._try_batch()

    def suspects(self, finding: int, fixed: Place | None = None) -> list[Suspect]:
        """The likeliest lines first. `fixed` is the line of a fix that has passed a full check."""
        ranks: dict[Place, float] = defaultdict(float, self._hints[finding])
        for place in self._editor.places:
            ranks[place] = max(ranks[place], self._evidence(place, finding))
        for each in self._candidates:
            if each.player:
                ranks[each.place] = max(ranks[each.place], 2 - each.cost / 10)
        for place in self._changed:
            ranks[place] += 1.2 if ranks[place] > 0.1 else 0.5
        if fixed:
            ranks[fixed] = 10
        originals, found = self.sites.unit.originals, []
        likely = (place for place, rank in ranks.items() if rank > 0 and place[0] in originals)
        for file, number in sorted(likely, key=lambda place: -ranks[place])[:MOST_SUSPECTS]:
            lines = enumerate(originals[file].rstrip("\n").split("\n"), 1)
            near = {str(at): text[:_LONGEST_LINE] for at, text in lines if abs(at - number) <= 2}
            found.append(Suspect(str(shown(file)), number, near.get(str(number), "").strip(), near))
        return found

    def candidates(self) -> Iterator[Candidate | None]:
        """The smallest first, with None after each step of work so that the caller can stop.

        The caller checks each in full, and passes what fails to `refute` before it asks again.
        """
        seen = set[Patch]()
        while self._waiting or self._unopened or self._alone:
            self._try_batch()
            self._alone.sort(key=self._priority)
            some, self._alone = (
                self._alone[:_ALONE_BETWEEN_BATCHES],
                self._alone[_ALONE_BETWEEN_BATCHES:],
            )
            for edit in some:
                # One that has not been played must be much the smaller to go before one that has.
                cost = self._priority(edit) + 6.5
                fills = sorted(edit.fills, key=lambda fill: fill.cost)[:2]
                self._candidates += (Candidate(self._places[edit], edit, f, cost) for f in fills)
                self.tried += len(fills)
            while self._candidates:
                best = min(self._candidates, key=lambda each: each.cost)
                if best.patch not in seen:
                    seen.add(best.patch)
                    yield best
                self._candidates = [each for each in self._candidates if each is not best]
            yield None

    def refute(self, sequences: Sequence[Words]) -> None:
        """Take in counterexamples to one candidate, and drop the others that fail them."""
        if not (runs := runs_of(self._engine, sequences)):
            return
        self._runs += runs
        for player in {each.player for each in self._candidates if each.player}:
            own = [each for each in self._candidates if each.player is player]
            played = player.play(runs, [_UNEDITED, *(each.choice for each in own)])
            fails = played.failures()[1:].min(axis=1) < NEVER
            failed = {each for each, has_failed in zip(own, fails, strict=True) if has_failed}
            self._candidates = [each for each in self._candidates if each not in failed]

    def _try_batch(self) -> None:
        batch, bench = self._next_batch(), self._engine.bench
        for _ in range(_MOST_REFUSALS if self._has_schema else 0):
            if not batch:
                break
            try:
                gates = schema_of(bench.design, self.sites, batch, bench.interface.clocks)
            except (Unsynthesizable, Refusal) as reason:
                lines = {int(number) for number in re.findall(rf"{STAGED_NAME}:(\d+)", str(reason))}
                line = self.sites.source.line
                blamed = [e for e in batch if any(line(s.start) in lines for s in e.switches)]
                self._set_aside(blamed := blamed or batch[len(batch) // 2 :])
                batch = [edit for edit in batch if edit not in {*blamed}]
            else:
                self.gates += gates.size
                return self._rank(Player(self._engine, gates), batch)
        return self._set_aside(batch)

    def _set_aside(self, edits: Sequence[Edit]) -> None:
        self._alone += [edit for edit in edits if edit not in self._probes]

    def _next_batch(self) -> list[Edit]:
        """Probes, and then the cheapest edits of the best lines, as many as fit in a schema."""
        probes = sum(edit.size for edit in self._waiting if edit in self._probes)
        self._unopened.sort(key=lambda place: -self._relevance(place))
        size = sum(edit.size for edit in self._waiting)
        best = max(map(self._relevance, self._unopened[:1]), default=0)
        while self._unopened and (size < 3 * _BATCH or best > 1):
            for edit in self._editor.edits(place := self._unopened.pop(0)):
                self._places[edit], size = place, size + edit.size
                (self._waiting if edit.switches else self._alone).append(edit)
            best = max(map(self._relevance, self._unopened[:1]), default=0) * (size < 6 * _BATCH)
        self._waiting.sort(key=lambda edit: (edit not in self._probes, self._priority(edit)))
        room = max(_BATCH, min(probes + _BATCH // 4, 6 * _BATCH))
        count = max(1, sum(total <= room for total in accumulate(e.size for e in self._waiting)))
        batch, self._waiting = self._waiting[:count], self._waiting[count:]
        return batch

    def _rank(self, player: Player, batch: Sequence[Edit]) -> None:
        """Play the edits in four rounds, with more runs and fewer edits in each."""
        self._runs = runs = self._runs or runs_around(self._engine, self._findings, self._samples)
        seeds, draws = range(_DRAWS_OF_X if player.has_unknowns else 1), []
        for player.seed in seeds:
            draws.append(player.play(runs, [_UNEDITED]).failures()[0])
        player.seed = seed = int(np.argmax([(each < NEVER).sum() for each in draws]))
        if (base := draws[seed]).min() == NEVER:  # Only a four-state simulator sees this failure.
            self._has_schema = False
            return self._set_aside(batch)
        owners, numbers = np.array([run.owner for run in runs]), np.arange(len(self._findings))
        kinds = [
            np.flatnonzero((owners == owner) & ((base < NEVER) == is_failing))
            for is_failing in (True, False)
            for owner in (ANYONE, *numbers)
        ]
        shortest = [kind[base[kind].argmin()] for kind in kinds if (base[kind] < NEVER).any()]
        some = [number for kind in kinds for number in kind[:_RUNS_OF_A_KIND]]
        ends = np.where(base < NEVER, base + 4, np.where(owners == ANYONE, _SAMPLE_CYCLES, NEVER))
        tried = [
            Candidate(self._places[edit], edit, fill, edit.cost + fill.cost, player, number)
            for number, edit in enumerate(batch, 1)
            for fill in edit.fills
        ]
        tried.sort(key=lambda each: (each.edit not in self._probes, each.cost))
        self.tried += len(tried)
        rows = self._rows * min(1, _USUAL_GATES / player.size)
        self._probe(player, tried, [runs[number].cut(base[number]) for number in shortest], rows)
        few = list(dict.fromkeys([*shortest, *(kind[0] for kind in kinds if len(kind))]))
        rounds = (
            (shortest, base),
            (few, ends),
            (some, ends),
            (list(range(len(runs))), base * 0 + NEVER),
        )
        for stage, (chosen, lengths) in enumerate(rounds):
            cut = [runs[number].cut(lengths[number]) for number in chosen]
            del tried[max(32, int(rows) // sum(len(run.inputs) for run in cut)) :]
            played = player.play(cut, [_UNEDITED, *(each.choice for each in tried)])
            found, failures = scores(played, owners[chosen] == numbers[:, None]), played.failures()
            # Where the bench leaves outputs open, the edit that changes less is the smaller.
            moved = (played.departs[1:] < NEVER)[:, failures[0] == NEVER].sum(axis=1) / len(cut)
            helps = (failures[1:] > failures[0]).any(axis=1)
            kept = []
            for number, each in enumerate(tried):
                score = found[number]
                is_perfect = score.min() > _PERFECT
                if stage == 3 or (stage == 2 and not is_perfect):
                    best = self._scores.setdefault(each.place, np.zeros(len(numbers)))
                    np.maximum(best, score * (1 - each.cost / 50), out=best)
                if is_perfect or (helps[number] and stage < 2):
                    more = 2 * moved[number] * (stage == 3)
                    kept.append(
                        (each.cost / 50 - score.max(), replace(each, cost=each.cost + more))
                    )
            tried = [each for _, each in sorted(kept, key=lambda pair: pair[0])]
        tried = [each for each in tried if each.edit not in self._probes]
        for player.seed in [*(each for each in seeds if each != seed)] * bool(tried):
            cut = [runs[number].cut(ends[number]) for number in some]
            failures = player.play(cut, [_UNEDITED, *(each.choice for each in tried)]).failures()
            tried = [e for e, own in zip(tried, failures[1:], strict=True) if own.min() == NEVER]
        self._candidates += tried
        return None

    def _probe(self, player: Player, tried: list[Candidate], runs: list[Run], rows: float) -> None:
        """Score each probe by the best that it does when it acts in one cycle only.

        A fault that is rare lies on a line that is mostly right, and a lasting change hides that.
        """
        probes = [each for each in tried if each.edit in self._probes]
        for run in runs if probes else ():
            length = len(run.inputs)
            count = min(length, _PROBED_CYCLES, int(rows) // (length * len(probes) * len(runs)) + 2)
            choices = [_UNEDITED, *(each.choice for each in probes for _ in range(count))]
            cycles = [0, *list(range(length - count, length)) * len(probes)]
            played = player.play([run], choices, cycles)
            best = scores(played, np.ones((1, 1), np.bool_)).reshape(-1, count).max(axis=1)
            for each, score in zip(probes, best.tolist(), strict=True):
                known = self._reach.setdefault(each.place, np.zeros(len(self._findings)))
                at = slice(None) if run.owner == ANYONE else run.owner
                known[at] = np.maximum(known[at], score * (0.5 if run.owner == ANYONE else 1))

    def _priority(self, edit: Edit) -> float:
        return edit.cost - 6 * self._relevance(self._places[edit])

    def _relevance(self, place: Place) -> float:
        """How much a line deserves to have its edits tried: from 0 to 1, or more if it changed."""
        findings = range(len(self._findings))
        own = max(max(self._evidence(place, n), self._hints[n].get(place, 0)) for n in findings)
        # A line that has no probe, such as a declaration, borrows from those that use it.
        users = self._editor.uses.get(place, ()) if place not in self._reach else ()
        borrowed = (0.9 * self._evidence(user, n) for user in users for n in findings)
        is_changed = place in self._changed or not self._changed.isdisjoint(users)
        return max([own, *borrowed]) + is_changed

    def _evidence(self, place: Place, finding: int) -> float:
        """From 0 to 1."""

        def played(line: Place) -> float:
            score = self._scores[line][finding] if line in self._scores else 0
            reach = self._reach[line][finding] if line in self._reach else score
            return float(0.7 * score + 0.3 * reach)

        strength = self._narrow.get(place, 0)
        is_felt = strength and any(played(user) > 0 for user in self._editor.uses.get(place, ()))
        return max(played(place), strength if is_felt else strength / 10)


def _numbers(engine: Engine, findings: Sequence[Finding]) -> Iterator[int]:
    """The values that the model wanted and the inputs had as each failure showed."""
    interface = engine.bench.interface
    for finding in findings:
        for value in finding.symptom.mismatch.differences.values():
            yield from (value.golden, value.golden ^ value.rtl)
        for row in map(row_of, finding.symptom.driven[-3:]):
            yield from (interface.inputs.bits(row, port.name) for port in interface.data)
