"""A design beside its model, with everything about them found out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.hazards import Hazard, hazards
from sparring_sim.ir.interface import Interface
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.testbench.behaviour import Behaviour
from sparring_sim.testbench.rules import Rule
from sparring_sim.testbench.transactor import Transactor

RESET, UNDEFINED = "reset", "undefined"
REFERENCE_WAIVERS = {
    RESET: "the outputs during reset, and whether the reset is asynchronous",
    UNDEFINED: "output bits that the reference leaves X for ever",
}
"""What `--waive` can leave out of a comparison with reference RTL."""


@dataclass(frozen=True, eq=False)
class Testbench:
    __test__ = False

    module: str
    """The name of the module under test."""
    design: Design
    interface: Interface
    golden: Behaviour
    reference: Design | None
    """RTL that gives the outputs in place of `golden`, which then has only its hooks."""
    notation: BenchNotation[Any]
    """How its scenarios are written."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    waived: Mapping[str, str] = field(default_factory=dict)
    """A summary of each ruling, output, assertion or reference waiver that is not checked."""
    scenarios: Path | None = None
    options: Sequence[str] = ()
    """The options with which a command checks the same thing."""
    model_hash: str = ""
    transaction_reference: Design | None = None
    """RTL that is the model of the streams and buses among the agents."""
    must_cover_from: int | None = 0
    """A coverage hole fails a search of this many cycles or more; None never does."""
    transactor: Transactor | None = None

    @property
    def name(self) -> str:
        return self.notation.name

    @cached_property
    def hazards(self) -> list[Hazard]:
        """Those of the design and its reference."""
        designs = filter(None, (self.design, self.reference))
        return list(dict.fromkeys(each for design in designs for each in hazards(design)))

    @property
    def unchecked(self) -> list[str]:
        """The outputs that are waived whole."""
        return [name for name in self.waived if name in self.interface.outputs]
