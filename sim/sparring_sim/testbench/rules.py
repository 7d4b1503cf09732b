"""Requirements by name, so that a verdict can speak in their words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Predicate = Callable[[Any, Any], object]
"""A function of the model and this cycle's inputs."""


@dataclass(frozen=True)
class Rule:
    """A requirement: which outputs it governs, and on which cycles.

        rules={"FULL": Rule("full is high at four items", ["full"])}
        rulings={"OVERFLOW": Rule("a push when full is dropped", clocks=None,
                                  when=lambda m, i: i.push and len(m.items) == 4)}

    A difference is charged to the first of a bench's `rules` that governs it. A bench's `rulings`
    are choices that the requirements leave open: `--waive OVERFLOW` stops checking that one.
    No `outputs` means all, and no `when` means always. A ruling lasts for `clocks` cycles from the
    one on which `when` holds, or with None until the next reset.
    """

    summary: str
    outputs: Sequence[str] = ()
    when: Predicate | None = None
    clocks: int | None = 1
    weight: float = 1
    """Its weight in `sparring grade`, unless --weight says otherwise."""

    def governs(self, output: str) -> bool:
        return not self.outputs or output in self.outputs
