"""When each branch of a design's source is taken.

A prover is asked for a trace to each of them, so that no part of a proved design goes unsimulated.
"""

from collections import defaultdict

from sparring_sim.frontend.elaboration.logic import Logic
from sparring_sim.frontend.elaboration.rtlil import Module
from sparring_sim.ir.aig import TRUE, Literal


def branches_of(module: Module, logic: Logic) -> list[Literal]:
    """A literal for each arm of an `if`, a `case` or a `?:`, and for each result of a comparison.

    The copies of one branch that loops and instances make count as one.
    """
    aig = logic.aig
    arms: dict[tuple[str, str, int], list[Literal]] = defaultdict(list)
    waiting = [(process.root, TRUE) for process in module.processes]
    while waiting:
        case, reached = waiting.pop()
        for switch in case.switches:
            taken = [aig.and_(reached, each) for each in logic.taken.get(switch, ())]
            for number, literal in enumerate(taken):
                arms["switch", switch.origin, number].append(literal)
            waiting += zip(switch.cases, taken or [reached] * len(switch.cases), strict=False)
    for cell, condition in logic.conditions.items():
        for level in (0, 1):
            arms[cell.kind, cell.origin, level].append(condition ^ level)
    return [aig.any(copies) for copies in arms.values()]
