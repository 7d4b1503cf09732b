"""Random search from the rare values that a design compares its signals with.

A fault behind one 32-bit value escapes random search, and one behind a divider escapes a solver.
Together they find it, as in concolic testing. The solver need only make the comparison true, which
is easy, and random search then carries the effect to an output.
"""

from collections import Counter
from dataclasses import replace

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.guesses import Guesses
from sparring_sim.formal.engine.problem import ASSUME, FREE, GOALS, INITIAL, Rows, lenient
from sparring_sim.formal.engine.simulation import legal_rows
from sparring_sim.formal.engine.trajectories import WIDEST_CONTROL
from sparring_sim.ir.aig import Circuit, Literal
from sparring_sim.ir.wiring import embed, with_inputs

_FEWEST_TERMS, _MOST_COMPARISONS, _MOST_TRACES = 12, 100, 24
_SOLVER_SECONDS = 2


def failure_at_a_rare_value(problem: Circuit, guesses: Guesses) -> Waiting[Rows | None]:
    """Gives a run that seems to fail, which the caller must confirm on the problem."""
    rare = guesses.never_high(_conjunctions(problem))[:_MOST_COMPARISONS]
    rare.sort(key=lambda literal: len(problem.aig.cone([literal])))  # The easiest go first.
    if not rare:
        return None
    question = lenient(replace(problem, outputs={**problem.outputs, GOALS: rare}))
    reached = yield from abc.reach(question, _SOLVER_SECONDS, bounded=True)
    for trace in list(dict.fromkeys(map(tuple, reached.traces)))[:_MOST_TRACES]:
        rows = legal_rows(question, list(trace))
        if failure := rows and (guesses.search(rows) or _with_data_held(problem, rows[-1])):
            return failure
        yield None
    return None


def _conjunctions(circuit: Circuit) -> list[Literal]:
    """The roots of large trees of AND gates, as a test for equality is, the largest first."""
    terms, roots = Counter[Literal](), {register.next & ~1 for register in circuit.registers}
    for node, gate in enumerate(circuit.aig.gates):
        if gate:
            terms[2 * node] = sum(terms[pin] or 1 for pin in gate)
            roots.update(pin ^ 1 for pin in gate if pin & 1)
    return [root for root, count in terms.most_common() if count >= _FEWEST_TERMS and root in roots]


def _with_data_held(problem: Circuit, row: int) -> Rows | None:
    """The trace may lack the handshake that makes its last values count, so this supplies one."""
    layout, whole = problem.input_layout, with_inputs(problem.input_layout.ports)
    data = [p for p in layout if p.width > WIDEST_CONTROL and p.name not in (FREE, INITIAL)]
    held = {p.name: [layout.bits(row, p.name) >> at & 1 for at in range(p.width)] for p in data}
    outputs = embed(whole, problem, whole.inputs | held)
    whole.outputs = {name: outputs[name] for name in (ASSUME, GOALS)}
    failure, mask = Guesses(whole).search(), layout.mask(held)
    return failure and [each & ~mask | row & mask for each in failure]
