"""When each branch of a design's source is taken.

A prover is asked for a trace to each of them, so that no part of a proved design goes unsimulated.
"""

from collections import defaultdict

from sparring_sim.circuit.aig import FALSE, TRUE, Literal
from sparring_sim.circuit.elaboration.logic import Logic
from sparring_sim.circuit.elaboration.rtlil import Module


def branches_of(module: Module, logic: Logic) -> list[Literal]:
    """A literal for each arm of an `if`, a `case` or a `?:`, and for each result of a comparison.

    The copies of one branch that loops and instances make count as one. Logic on which no output
    depends is left out.
    """
    circuit, aig = logic.circuit, logic.aig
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
    live = circuit.influence(bit for word in circuit.outputs.values() for bit in word)
    live |= {bit >> 1 for bit in circuit.input_bits}
    for node, gate in enumerate(aig.gates):
        if gate and gate[0] >> 1 in live and gate[1] >> 1 in live:
            live.add(node)
    literals = (aig.any(bit for bit in copies if bit >> 1 in live) for copies in arms.values())
    return [literal for literal in dict.fromkeys(literals) if literal not in (FALSE, TRUE)]
