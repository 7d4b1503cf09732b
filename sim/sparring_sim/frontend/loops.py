"""Finds the code that can keep a simulator busy without its time advancing."""

from graphlib import CycleError, TopologicalSorter

from pyslang.ast import StatementKind

from sparring_sim.frontend.accesses import Process
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.syntax import Node
from sparring_sim.frontend.unit import spell

_OPEN_LOOPS = (StatementKind.WhileLoop, StatementKind.DoWhileLoop, StatementKind.ForeverLoop)


def possible_hangs(design: Design) -> list[str]:
    """Names a cycle among the combinational processes, and each loop that has no fixed count."""
    hierarchy = design.hierarchy

    def place(node: Node) -> str:
        return spell(design.unit.place(hierarchy.line(node)))

    logic = [each for each in hierarchy.processes if each.kind in ("logic", "wire")]
    writers: dict[Node, list[tuple[int, Process]]] = {}
    for process in logic:
        for write in process.writes:
            writers.setdefault(write.symbol, []).append((write.bits, process))
    feeding = {
        process: [
            writer
            for read in process.reads
            for bits, writer in writers.get(read.symbol, ())
            if bits & read.bits
        ]
        for process in logic
    }
    found = []
    try:
        TopologicalSorter(feeding).prepare()
    except CycleError as error:
        places = dict.fromkeys(place(process.node) for process in error.args[1])
        found.append(f"the combinational loop through {', '.join(places)}")
    for process in hierarchy.processes:
        found += (f"the loop at {place(n)}" for n in process.nodes if n.kind in _OPEN_LOOPS)
    return list(dict.fromkeys(found))
