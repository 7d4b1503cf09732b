"""The `#` delays of a process, in nanoseconds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pyslang.ast import ExpressionKind, StatementKind, TimingControlKind

from sparring_sim.frontend.accesses import Process, constant
from sparring_sim.frontend.syntax import Node

BRIEF_NS = 1
"""A simulation ends up the same with a delay of this length as with none."""
LONGEST_NS = 30
"""The testbench samples outputs this long after it last changed an input."""

_NANOSECONDS = {"Seconds": 1e9, "Milliseconds": 1e6, "Microseconds": 1e3, "Nanoseconds": 1.0}
_NANOSECONDS |= {"Picoseconds": 1e-3, "Femtoseconds": 1e-6}
_DELAYS = (TimingControlKind.Delay, TimingControlKind.Delay3)


@dataclass(frozen=True)
class Delay:
    node: Node
    nanoseconds: float
    """Infinite if it is not constant."""
    is_inertial: bool
    """Whether only a value arrives later, after `<=` or on a wire, and no process waits."""


def delays_of(process: Process) -> Iterator[Delay]:
    controls = [(getattr(process.node, "delay", None), True)]
    for node in process.nodes:
        if node.kind == ExpressionKind.Assignment:
            controls.append((node.timingControl, node.isNonBlocking))
        elif node.kind == StatementKind.Timed:
            controls.append((node.timing, False))
    for control, is_inertial in controls:
        if control is not None and control.kind in _DELAYS:
            amounts = (getattr(control, name, None) for name in ("expr", "expr1", "expr2", "expr3"))
            values = [constant(amount, process.node) for amount in amounts if amount]
            longest = max(value.convertToReal().value if value else math.inf for value in values)
            unit = process.node.parentScope.timeScale.base
            scale = _NANOSECONDS[unit.unit.name] * unit.magnitude.value
            yield Delay(control, longest * scale, is_inertial)
