"""Registers that never differed in simulation, merged so that the logic they feed is shared.

Each merge adds a goal, that the two take the same next value. While no goal has fired the merged
circuit is the original, so a wrong guess can give a false trace but never a false proof.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sparring_sim.formal.engine.lemmas import selected
from sparring_sim.formal.engine.problem import ASSUME, GOALS, Rows, resets
from sparring_sim.formal.engine.simulation import play
from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.wiring import embed, fresh_state, with_inputs
from sparring_sim.simulators.lanes import Explorer, Goals, signatures
from sparring_sim.support.errors import ToolError

_STEADY = -1
"""The number of an imagined last register, which never changes."""
_MOST_RESTRICTED_BITS = 8
_MOST_CYCLES = 4_000_000
_LONGEST_SEQUENCE = 1_100_000
_MOST_GATE_STEPS = 2_000_000_000
_MOST_GATE_CYCLES = 40_000_000_000


class Guesses:
    """With no C compiler there are none, and proofs only take longer."""

    def __init__(self, problem: Circuit) -> None:
        self._problem = problem
        self._rare = tuple(resets(problem))
        self._cycles = min(_MOST_CYCLES, _MOST_GATE_CYCLES // problem.size)
        self._deepest = min(_LONGEST_SEQUENCE, max(10_000, _MOST_GATE_STEPS // problem.size))
        self.classes: list[list[int]] = []
        """Of registers' numbers. Those in a class change together, whatever they start at."""

    def search(
        self, after: Sequence[int] = (), seed: int = 0, longest: int = 10_000
    ) -> Rows | None:
        """A failing run that random inputs find, going on from `after`. Seed 0 is a quick look."""
        circuit = self._after(list(after))
        bad_state = circuit.aig.any(circuit.outputs[GOALS])
        circuit = replace(circuit, outputs={ASSUME: circuit.outputs[ASSUME], GOALS: [bad_state]})
        with suppress(ToolError):
            found = Explorer(circuit, Goals((GOALS,), rare=self._rare)).explore(
                [seed], self._cycles // (1 if seed else 8), longest=min(longest, self._deepest)
            )
            if found.first:
                return [*after, *rows_of(found.first[GOALS].sequences[0])]
        return None

    def never_high(self, literals: Sequence[Literal]) -> list[Literal]:
        """Those that a random search does not raise."""
        with suppress(ToolError):
            watched = [FALSE, *literals]
            low, *marks = signatures(self._problem, [0], self._cycles, rare=self._rare, of=watched)
            return [each for each, mark in zip(literals, marks, strict=True) if mark == low]
        return []

    def guess(self) -> None:
        if not self._problem.registers:
            return
        with suppress(ToolError):
            marks = self._marks(self._problem)
            self.classes = [[_STEADY, *range(len(self._problem.registers))]]
            self._split(marks)

    def refine(self, rows: Rows) -> bool:
        """Drops the guesses that this legal run, or what follows it, refutes. False if none."""
        before = self.classes
        later = self._after(rows)
        pairs = zip(self._problem.registers, later.registers, strict=True)
        self._split([*(int(old.initial != new.initial) for old, new in pairs), 0])
        if self.classes == before:
            return False
        self._split(self._marks(later))
        return True

    def merged(self, *, constants: bool = True) -> Circuit:
        """Without `constants`, a register that never changed is left as it is."""
        problem, merged = self._problem, Circuit()
        aig, registers = merged.aig, problem.registers
        merged.inputs = {name: aig.word(len(word)) for name, word in problem.inputs.items()}
        bound: dict[Literal, Literal] = {}
        for name, word in problem.inputs.items():
            bound.update(zip(word, merged.inputs[name], strict=True))
        classes = [members for members in self.classes if constants or members[0] != _STEADY]
        leaders = {member: members[0] for members in classes for member in members[1:]}
        initials = [register.initial or 0 for register in registers]
        changed = {_STEADY: FALSE}
        for number, register in enumerate(registers):
            is_led = number in leaders
            changed[number] = (
                changed[leaders[number]] if is_led else aig.variable() ^ initials[number]
            )
            bound[register.current] = changed[number] ^ initials[number]
        roots = [*problem.outputs[ASSUME], *(r.next for r in registers), *problem.outputs[GOALS]]
        legal, *made = aig.copy(problem.aig, roots, bound)
        merged.registers = [
            replace(register, current=bound[register.current], next=made[number])
            for number, register in enumerate(registers)
            if number not in leaders
        ]
        changes = [*(new ^ start for new, start in zip(made, initials, strict=False)), FALSE]
        parting = [aig.xor(changes[member], changes[leader]) for member, leader in leaders.items()]
        goals = [goal for goal in (*made[len(registers) :], *parting) if goal != FALSE]
        merged.outputs = {ASSUME: [legal], GOALS: goals}
        return merged

    def restricted(self, merged: Circuit) -> Circuit | None:
        """The merged circuit, with its unmatched control state held to the values that were seen.

        Where a design and its model encode a state differently, their logic is equal only on the
        codes that occur. Here any other code reads as the initial one, so that it is equal on all,
        and one more goal says that no other code is ever stored.
        """
        registers = self._problem.registers
        leaders = {member: members[0] for members in self.classes for member in members}
        words = {r.name for number, r in enumerate(registers) if number not in leaders}
        numbers = {leaders.get(n, n) for n, r in enumerate(registers) if r.name in words}
        keys = {(registers[n].name, registers[n].bit) for n in numbers - {_STEADY}}
        group = [register for register in merged.registers if (register.name, register.bit) in keys]
        if not self.classes or not 1 < len(group) <= _MOST_RESTRICTED_BITS:
            return None
        aig, word = merged.aig, [register.current for register in group]
        covers = {str(code): [selected(aig, word, {code: TRUE})] for code in range(1 << len(word))}
        watching = replace(merged, outputs={ASSUME: merged.outputs[ASSUME], **covers})
        explorer = Explorer(watching, Goals((), tuple(covers), self._rare))
        hits = explorer.explore([0], self._cycles).hits
        codes = {int(code): TRUE for code, count in hits.items() if count}
        codes[sum((r.initial or 0) << place for place, r in enumerate(group))] = TRUE

        whole = with_inputs(merged.input_layout.ports)
        aig, state = whole.aig, fresh_state(whole, merged)
        is_seen = selected(aig, [state[bit] for bit in word], codes)
        read = {r.current: aig.mux(is_seen, state[r.current], r.initial or 0) for r in group}
        part = replace(merged, outputs={**merged.outputs, "@next code": [r.next for r in group]})
        outputs = embed(whole, part, whole.inputs, state=state, seen=read)
        outputs[GOALS].append(selected(aig, outputs.pop("@next code"), codes) ^ 1)
        whole.outputs = {**outputs}
        return whole

    def _after(self, rows: Rows) -> Circuit:
        """The problem, starting where these rows leave it."""
        problem = self._problem
        if not rows or not problem.registers:
            return problem
        state = play(problem, rows, [register.next for register in problem.registers])[-1]
        registers = [replace(r, initial=state >> n & 1) for n, r in enumerate(problem.registers)]
        return replace(problem, registers=registers)

    def _marks(self, circuit: Circuit) -> list[int]:
        """By register, a hash of when it was not at its initial value; last, that of never."""
        changed = [*(r.current ^ (r.initial or 0) for r in self._problem.registers), FALSE]
        return list(map(int, signatures(circuit, [0], self._cycles, rare=self._rare, of=changed)))

    def _split(self, marks: Sequence[int]) -> None:
        parts: dict[tuple[int, int], list[int]] = {}
        for number, members in enumerate(self.classes):
            for member in members:
                parts.setdefault((number, marks[member]), []).append(member)
        self.classes = [members for members in parts.values() if len(members) > 1]
