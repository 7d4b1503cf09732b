"""Symbolic trajectory evaluation: following one transaction through a datapath, as formulas.

A model computes a result at once, and a design may take many cycles, so no small invariant ties
their registers together. Here the control is enumerated state by state, and the data is symbolic.
When a scoreboard's free input chooses a transaction, the data inputs are variables; in every other
cycle they are X. Each control state keeps a formula over those variables for each data register,
or X if the ways into the state disagree. At the fixed point the design's cycles have been unrolled
into one formula, which a combinational equivalence check can match with the model's.

X stands for every value, so whatever is shown here holds for every run. A poor choice of what is
control, or of the symbolic cycle, only leaves more goals to the other strategies.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.problem import ASSUME, FREE, GOALS, INITIAL
from sparring_sim.formal.engine.simulation import play
from sparring_sim.formal.engine.slices import cut
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal

WIDEST_CONTROL = 3
_MOST_CONTROL_INPUTS = 8
_MOST_STATES = 2000
_MOST_ROUNDS = 8
_DEEPEST_LOGIC = 20_000

_Value = tuple[Literal, Literal]
"""The formulas for when a bit is surely 1, and for when it may be 1."""
_X, _LEVELS = (FALSE, TRUE), ((FALSE, FALSE), (TRUE, TRUE))


def less_data_goals(problem: Circuit) -> Waiting[Circuit | None]:
    """The problem without the goals that this proves, or None if it proves none.

    Wide inputs are data. A narrow one, such as a carry, is tried as control and then as data.
    """
    problem = problem.keeping(problem.outputs)
    words = [word for name, word in problem.inputs.items() if name not in (FREE, INITIAL)]
    wide = {bit >> 1 for word in words if len(word) > WIDEST_CONTROL for bit in word}
    free = {bit >> 1 for bit in problem.inputs.get(FREE, ())}
    scoreboard = _reached(problem, free) - _reached(problem, wide)
    timing = problem.influence(r.next for r in problem.registers if r.current >> 1 in scoreboard)
    rest = yield from _less_goals_of(problem, wide)
    if narrow := {bit >> 1 for word in words for bit in word} - wide - timing:
        return (yield from _less_goals_of(rest or problem, wide | narrow)) or rest
    return rest


def _less_goals_of(problem: Circuit, data_inputs: set[int]) -> Waiting[Circuit | None]:
    aig, words = problem.aig, problem.inputs
    pieces = [piece for goal in problem.outputs[GOALS] for piece in cut(aig, goal)]
    data = _reached(problem, data_inputs)
    # A free input that reaches the control is a choice, and the goals that it reaches compare data.
    steering = problem.influence(r.next for r in problem.registers if r.current >> 1 not in data)
    chosen = _reached(problem, {bit >> 1 for bit in words.get(FREE, ())} & steering) & data
    if not (goals := [piece for piece in dict.fromkeys(pieces) if piece >> 1 in chosen]):
        return None
    terms = yield from _Explorer(problem, goals, data).explore()
    if terms is None:
        return None
    formulas, fired = terms
    left = {goal: term for goal, term in zip(goals, fired, strict=True) if term != TRUE}
    for _ in range(_MOST_ROUNDS):
        if not left:
            break
        question = replace(formulas, outputs={GOALS: list(left.values())})
        answer = yield from abc.satisfy(question, sweeping=True)
        if answer.proved:
            rest = [piece for piece in pieces if piece not in left]
            return replace(problem, outputs=problem.outputs | {GOALS: rest or [FALSE]})
        if answer.trace is None:
            break
        seen = play(question, answer.trace, question.outputs[GOALS])[0]
        left = {goal: left[goal] for at, goal in enumerate(left) if not seen >> at & 1}
    return None


def _reached(circuit: Circuit, nodes: set[int]) -> set[int]:
    """The nodes that these bear on, in this cycle or a later one."""
    nodes = set(nodes)
    while True:
        for node, gate in enumerate(circuit.aig.gates):
            if gate and (gate[0] >> 1 in nodes or gate[1] >> 1 in nodes):
                nodes.add(node)
        if not (
            more := {r.current >> 1 for r in circuit.registers if r.next >> 1 in nodes} - nodes
        ):
            return nodes
        nodes |= more


class _Explorer:
    def __init__(self, problem: Circuit, goals: Sequence[Literal], data: set[int]) -> None:
        (self._assume,), self._goals = problem.outputs[ASSUME], goals
        needed = problem.influence(goals)
        registers = [register for register in problem.registers if register.current >> 1 in needed]
        self._control = [r for r in registers if r.current >> 1 not in data]
        self._data = [r for r in registers if r.current >> 1 in data]
        steering = problem.influence(register.next for register in self._control)
        inputs = [bit for bit in problem.input_bits if bit >> 1 in needed]
        # The free inputs come first, so the lowest bits of a case's number are the choices.
        free = [bit for bit in problem.inputs.get(FREE, ()) if bit >> 1 in steering]
        self._choices = (1 << len(free)) - 1
        self._cases = [*free, *(bit for bit in inputs if bit >> 1 in steering and bit not in free)]
        self._formulas = Aig()
        self._symbols = {b >> 1: self._formulas.variable() for b in inputs if b not in self._cases}
        # The shallower operand of a gate comes first, since a select often spares the other.
        depths, self._gates = [0] * problem.size, list(problem.aig.gates)
        for node, gate in enumerate(problem.aig.gates):
            if gate:
                a, b = gate
                self._gates[node] = (a, b) if depths[a >> 1] <= depths[b >> 1] else (b, a)
                depths[node] = 1 + max(depths[a >> 1], depths[b >> 1])
        self._depth = max(depths)

    def explore(self) -> Waiting[tuple[Circuit, list[Literal]] | None]:
        """The formulas, and for each goal the one for when it may fire."""
        if not self._choices or len(self._cases) > _MOST_CONTROL_INPUTS:
            return None
        if self._depth > _DEEPEST_LOGIC:
            return None
        sys.setrecursionlimit(max(sys.getrecursionlimit(), self._depth + 1000))
        start = tuple(register.initial or 0 for register in self._control)
        # The last entry of a state is what `assume` has said of the variables.
        states = {start: [*(_LEVELS[r.initial or 0] for r in self._data), _X]}
        fired: dict[tuple[int, ...], list[Literal]] = {}
        waiting = {start: None}
        while waiting:
            if len(states) > _MOST_STATES:
                return None
            control = next(iter(waiting))
            del waiting[control]
            fired[control], steps = self._steps(control, states[control])
            for following, values in steps:
                known = states.get(following, values)
                joined = [a if a == b else _X for a, b in zip(known, values, strict=True)]
                if joined != states.get(following):
                    states[following], waiting[following] = joined, None
            yield None
        formulas = Circuit(self._formulas, {"@data": list(self._symbols.values())})
        return formulas, [self._formulas.any(terms) for terms in zip(*fired.values(), strict=True)]

    def _steps(
        self, control: tuple[int, ...], stored: Sequence[_Value]
    ) -> tuple[list[Literal], list[tuple[tuple[int, ...], list[_Value]]]]:
        """When each goal may fire in this state, and the state that follows in each case."""
        aig, fired, steps = self._formulas, [FALSE] * len(self._goals), []
        now = {r.current >> 1: _LEVELS[bit] for r, bit in zip(self._control, control, strict=True)}
        followers: list[tuple[int, ...]] = []
        for case in range(1 << len(self._cases)):
            values = now | {bit >> 1: _LEVELS[case >> at & 1] for at, bit in enumerate(self._cases)}
            evaluate, state = self._evaluator(values), stored
            followers.append(tuple([evaluate(register.next)[0] for register in self._control]))
            if followers[case] != followers[case & ~self._choices]:
                # A transaction is chosen. The variables now stand for its data, and not the last's.
                state = [value if value[0] <= TRUE else _X for value in stored[:-1]] + [_X]
                values.update({node: (symbol, symbol) for node, symbol in self._symbols.items()})
            values.update(zip([r.current >> 1 for r in self._data], state, strict=False))
            if (legal := aig.and_(state[-1][1], evaluate(self._assume)[1])) == FALSE:
                continue
            for at, goal in enumerate(self._goals):
                fired[at] = aig.or_(fired[at], aig.and_(legal, evaluate(goal)[1]))
            following = [evaluate(register.next) for register in self._data]
            exact = [value if value[0] == value[1] else _X for value in following]
            steps.append((followers[case], [*exact, (FALSE, legal)]))
        return fired, steps

    def _evaluator(self, values: dict[int, _Value]) -> Callable[[Literal], _Value]:
        """Computes only what is asked for. A variable that has no value is X."""
        gates, and_, low = self._gates, self._formulas.and_, _LEVELS[0]
        values[0] = low

        def evaluate(literal: Literal) -> _Value:
            value = values.get(literal >> 1)
            if value is None:
                gate = gates[literal >> 1]
                if gate is None:
                    value = _X
                elif (value := evaluate(gate[0])) != low:
                    other = evaluate(gate[1])
                    if value[0] == TRUE or other == low:
                        value = other
                    else:
                        value = and_(value[0], other[0]), and_(value[1], other[1])
                values[literal >> 1] = value
            return (value[1] ^ 1, value[0] ^ 1) if literal & 1 else value

        return evaluate
