"""What the tracer is given, and how it says no."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import Inputs

REINIT = "@reinit"
"""The input that replaces the model by a new one before this cycle's functions see it."""
HOLD = "@hold"
"""The input that leaves out this cycle's tick."""
NOT_RESET = (
    "After a reset, the same inputs gave other outputs: the model is random, or keeps state that "
    "a reset does not clear (a class attribute, a global, a closure, a default argument, or one "
    "object that the factory returns every time)"
)
Examples = Sequence[Sequence[Mapping[str, int]]]
"""Sequences from power-on. Each row has every input, REINIT and HOLD."""


@dataclass(frozen=True)
class Function:
    """A question about the model and this cycle's inputs. It must not change the model."""

    call: Callable[[Any, Inputs], object]
    ports: tuple[Port, ...] | None = None
    """The keys of the mapping that it returns. With None, the result is its truth value."""
    partial: bool = False
    """Whether a key that is left out counts as ANY."""


@dataclass(frozen=True)
class Monitor:
    """State that survives resets, for coverage with history."""

    make: Callable[[], Any]
    """Its object has `sample(before, i, after)`, which maps points to truth values."""
    points: tuple[str, ...]


@dataclass(frozen=True)
class Program:
    model: Callable[[], Any]
    """Makes the state after reset."""
    tick: Callable[[Any, Inputs], object]
    inputs: tuple[Port, ...]
    functions: Mapping[str, Function]
    monitor: Monitor | None = None
    assume: str | None = None
    """The predicate among `functions` that legal inputs satisfy."""
    reinit: Callable[[Any], Any] | None = None
    """Makes the state after a reset from the state before it, where that is not all new."""
    result_width: int = 0
    """If it is not 0, `tick` returns a number of so many bits, which is the output "tick"."""
    splits_asserts: bool = False
    """Whether each `assert` is a term of its own in "raises:", which does not rest on the others.

    A prover can then take them one by one. The code after an `assert` is traced as if it had
    passed, so nothing else that the circuit computes has a meaning once one fails.
    """


class Untraceable(Exception):
    """The model has no faithful circuit. The text is one line: `path/model.py:12: why`."""


class Suspect(Untraceable):
    """The refused code may be a fault of the model: an endless loop, or state outside the model."""
