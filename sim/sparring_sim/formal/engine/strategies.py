"""A portfolio of ways to decide a problem, which race each other.

The main one is speculative reduction. Registers that never differed in simulation are merged, with
a new goal that they really are equal, so that most logic of the design and the model becomes
shared. Property-directed reachability (PDR) then proves what is left, and a trace that only refutes
a guess removes that guess. The other strategies start later, each for one way in which this gets
stuck. Bounded model checking and random search look for failures meanwhile. Any strategy may work
on an abstraction, because a trace counts only once it has failed on the original circuit.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.abc import Answer, Waiting
from sparring_sim.formal.engine.cases import matched
from sparring_sim.formal.engine.enumeration import holds_by_enumeration
from sparring_sim.formal.engine.guesses import Guesses
from sparring_sim.formal.engine.induction import follows_by_induction, is_inductive
from sparring_sim.formal.engine.lemmas import lemmas
from sparring_sim.formal.engine.pointers import holds_by_pointers
from sparring_sim.formal.engine.problem import GOALS, Rows, lenient
from sparring_sim.formal.engine.race import Entrant, race
from sparring_sim.formal.engine.rare_values import failure_at_a_rare_value
from sparring_sim.formal.engine.simulation import first_failure, legal_rows
from sparring_sim.formal.engine.slices import sliced
from sparring_sim.formal.engine.trajectories import less_data_goals
from sparring_sim.ir.aig import FALSE, Circuit, Literal
from sparring_sim.ir.late_bits import CHANGED

_MOST_EXPLORATIONS = 25
_USUAL_SEQUENCE, _GATE_STEPS_OF_A_LOOK = 10_000, 20_000_000
_SHARE_OF_MATCHED_CASES = 40
_MOST_TRAVERSED_REGISTERS = 150


@dataclass(frozen=True)
class Verdict:
    failure: Rows | None
    """A run that has been seen to fail; None is a proof."""


class Strategies:
    def __init__(self, problem: Circuit, progress: Callable[[str], None]) -> None:
        self.depth = 0
        """No run of up to this many cycles fails."""
        self._problem, self._lenient = problem, lenient(problem)
        self._guesses, self._started = Guesses(problem), time.monotonic()
        self._progress, self._stage, self._told = progress, "simulating", ""
        self._searched = self._lenient
        """Wherever the problem can fail this can, on that cycle or sooner. It may be smaller."""
        self._counterexample: Rows | None = None
        """A trace of `_searched` that refutes only a guess."""
        self._reduced: Circuit | None = None
        """The latest circuit that `_by_merging` has given to `pdr`."""
        self._pdr2 = Entrant(self._by_pdr2(), share=1, delay=math.inf)
        self._trajectories = Entrant(self._by_trajectories(), share=4, delay=0)
        self._lemmas = Entrant(self._by_lemmas(), share=1, delay=2)
        self._cases = Entrant(self._by_cases(), share=3, delay=0)
        self._wary = Entrant(self._by_merging_warily(), share=1, delay=math.inf)

    @cached_property
    def _sliced(self) -> Circuit:
        return sliced(self._lenient)

    def settle(self, jobs: int, deadline: float) -> Verdict | None:
        self._tell()
        # Before the race, whose later entrants count their delays from its start.
        longest = min(_USUAL_SEQUENCE, _GATE_STEPS_OF_A_LOOK // self._problem.size + 1)
        if verdict := self._checked(self._guesses.search(longest=longest)):
            return verdict
        if time.monotonic() < deadline:
            self._guesses.guess()
        self._started = time.monotonic()
        entrants = [
            Entrant(self._by_merging(), share=2, delay=0),
            Entrant(self._by_pointers(), share=40, delay=0),
            self._trajectories,
            self._cases,
            Entrant(self._by_enumeration(), share=12, delay=0.3),
            Entrant(self._by_traversal(), share=4, delay=0.5),
            self._lemmas,
            Entrant(self._by_searching(), share=1, delay=0.3),
            self._wary,
            self._pdr2,
            Entrant(self._by_induction(), share=0.5, delay=5),
            Entrant(self._by_exploring(), share=0.5, delay=2),
            Entrant(self._by_rare_values(), share=2, delay=4),
        ]
        return race(entrants, jobs, deadline, self._tell)

    def _by_merging(self) -> Waiting[Verdict | None]:
        """Guess, prove what is left, and drop each guess that turns out wrong."""
        guesses = self._guesses
        while True:
            self._stage = "matching the logic"
            merged = lenient(guesses.merged())
            self._searched, self._counterexample = sliced(merged), None
            answer = yield from self._decided(self._searched, (), is_merged=True)
            if answer.proved:
                return Verdict(None)
            self._searched = self._lenient
            if (trace := answer.trace or self._counterexample) is None:
                return None
            rows = legal_rows(merged, trace)
            rows = (first_failure(merged, rows) or (rows,))[0]
            # A register that has gone wrong usually shows soon after.
            if verdict := self._checked(rows) or self._checked(guesses.search(rows)):
                return verdict
            if not guesses.refine(rows):
                return None

    def _by_pdr2(self) -> Waiting[Verdict | None]:
        """Races `_by_merging` on its own circuit, since neither `pdr` nor `pdr2` always wins."""
        tried = None

        def is_current() -> bool:
            return self._reduced is tried and self._searched is not self._lenient

        while self._reduced is not None and self._reduced is not tried:
            tried = self._reduced
            answer = yield from abc.decide(tried, is_current, "pdr2")
            if answer.proved:
                return Verdict(None)
            if verdict := self._of_trace(answer.trace):
                return verdict
            if answer.trace and self._searched is tried:
                self._counterexample = answer.trace
            while answer.trace and is_current():
                yield None
        return None

    def _by_cases(self) -> Waiting[Verdict | None]:
        """For when `_by_merging` is stuck on arithmetic. It tries each new set of guesses."""
        tried = None
        while tried != (guessed := self._guesses.classes):
            tried = guessed
            merged = self._guesses.merged()
            for guess, command in ((self._guesses.restricted(merged), "pdr2"), (merged, "pdr")):
                if guess is None:
                    continue
                if (match := matched(lenient(guess))) is None:
                    return None
                self._cases.share = _SHARE_OF_MATCHED_CASES
                cut = match.with_cut_points.keeping([GOALS])
                if (yield from self._decided(cut, (), command="pdr2")).proved:
                    return Verdict(None)
                answer = yield from self._decided(sliced(match.exact), (), command=command)
                if answer.proved:
                    return Verdict(None)
                if verdict := self._of_trace(answer.trace):
                    return verdict
        return None

    def _by_merging_warily(self) -> Waiting[Verdict | None]:
        """For when `_by_merging` is stuck, perhaps on a long timer that it took for a constant."""
        answer = yield from self._decided(
            sliced(lenient(self._guesses.merged(constants=False))), ()
        )
        return Verdict(None) if answer.proved else self._of_trace(answer.trace)

    def _by_trajectories(self) -> Waiting[Verdict | None]:
        """For a datapath that takes many cycles over what its model does at once."""
        if (rest := (yield from less_data_goals(self._problem))) is None:
            return None
        self._trajectories.share *= 4  # What is left is control, which is the easy part.
        answer = yield from self._decided(sliced(lenient(rest)), ())
        return Verdict(None) if answer.proved else self._of_trace(answer.trace)

    def _by_enumeration(self) -> Waiting[Verdict | None]:
        """For timers and counters around data that is only moved, as in a UART or a FIFO."""
        return Verdict(None) if (yield from holds_by_enumeration(self._sliced)) else None

    def _by_traversal(self) -> Waiting[Verdict | None]:
        """For few registers whose invariant is a sum, as a FIFO's pointers and a count of words.

        `pdr` needs a clause for each value of such counters, where a decision diagram stays small.
        """
        circuit = self._sliced
        if len(circuit.registers) > 2 * _MOST_TRAVERSED_REGISTERS:
            return None
        reduced = yield from abc.reduce(circuit, (), lambda: True)
        if reduced is None or len(reduced.registers) > _MOST_TRAVERSED_REGISTERS:
            return None
        answer = yield from abc.traverse(reduced)
        return Verdict(None) if answer.proved else self._of_trace(answer.trace)

    def _by_pointers(self) -> Waiting[Verdict | None]:
        """For a FIFO between two clocks. It gives up at once on anything else."""
        if not any(CHANGED in register.name for register in self._problem.registers):
            return None
        return Verdict(None) if (yield from holds_by_pointers(self._sliced)) else None

    def _by_induction(self) -> Waiting[Verdict | None]:
        """For wide state that is all at the ports, and equal only once it has been loaded."""
        return Verdict(None) if (yield from is_inductive(self._lenient)) else None

    def _by_lemmas(self) -> Waiting[Verdict | None]:
        """With no guess that must be right, for when a wrong one lies too deep to be refuted."""
        circuit = self._sliced
        mined = lemmas(circuit)
        if len(mined.of_copies) > 1 and (yield from follows_by_induction(circuit, mined.of_copies)):
            return Verdict(None)
        if not any(mined):
            self._lemmas.share /= 4
        answer = yield from self._decided(circuit, [*mined.of_counters, *mined.of_copies])
        return Verdict(None) if answer.proved else self._of_trace(answer.trace)

    def _decided(
        self,
        circuit: Circuit,
        hints: Sequence[Literal],
        *,
        is_merged: bool = False,
        command: str = "pdr",
    ) -> Waiting[Answer]:
        def is_wanted() -> bool:
            return not is_merged or self._counterexample is None

        if set(circuit.outputs[GOALS]) <= {FALSE}:
            return Answer(proved=True)
        if (reduced := (yield from abc.reduce(circuit, hints, is_wanted))) is None:
            return Answer()
        if not reduced.outputs[GOALS]:
            return Answer(proved=True)
        if is_merged:
            self._stage, self._searched = "looking for an invariant", reduced
            self._reduced, elapsed = reduced, time.monotonic() - self._started
            self._pdr2.delay = min(self._pdr2.delay, elapsed + 1)
            self._wary.delay = min(self._wary.delay, 1.5 * elapsed + 3)
        return (yield from abc.decide(reduced, is_wanted, command))

    def _by_exploring(self) -> Waiting[Verdict | None]:
        """Chance meets a failure behind heavy arithmetic or a long timer before a solver does."""
        for seed in range(1, _MOST_EXPLORATIONS):
            longest = _USUAL_SEQUENCE << seed if seed % 2 else _USUAL_SEQUENCE
            if verdict := self._checked(self._guesses.search((), seed, longest)):
                return verdict
            yield None
        return None

    def _by_rare_values(self) -> Waiting[Verdict | None]:
        return self._checked((yield from failure_at_a_rare_value(self._problem, self._guesses)))

    def _by_searching(self) -> Waiting[Verdict | None]:
        """A bounded search, which finds the shortest failures and says how far there is none."""
        while True:
            circuit = self._searched

            def is_current(circuit: Circuit = circuit) -> bool:
                return self._searched is circuit

            trace = yield from abc.search(circuit, self._cleared, is_current)
            if verdict := self._of_trace(trace):
                return verdict
            if is_current() and trace is None:
                return None
            if is_current():
                self._counterexample = trace
            while is_current():
                yield None

    def _of_trace(self, trace: Rows | None) -> Verdict | None:
        return self._checked(trace and legal_rows(self._lenient, trace))

    def _checked(self, rows: Rows | None) -> Verdict | None:
        failure = first_failure(self._problem, rows) if rows else None
        return Verdict(failure[0]) if failure else None

    def _cleared(self, depth: int) -> None:
        self.depth = max(self.depth, depth)

    def _tell(self) -> None:
        reach = f"; no failure in {self.depth:,} cycles" if self.depth > 1 else ""
        if self._told != self._stage + reach:
            self._told = self._stage + reach
            self._progress(self._told)
