"""The outputs of a model circuit and of a miter, by what each one means.

A circuit keeps its outputs in a dict by name, because that is what the solver and the simulators
take. These two types are the only source of those names.
"""

from collections.abc import Iterable
from enum import StrEnum


class Role(StrEnum):
    """A family of outputs, with one member for each port or coverage point."""

    MODEL = "model:"
    """The value that the model expects."""
    CARE = "care:"
    """The bits of that value that are checked."""
    FLOATS = "floats:"
    """The bits that must be Z."""
    COVER = "cover:"
    """High when the coverage point is reached."""
    STEER = "steer:"
    """The input that the bench's `steer` hook asks for."""
    DRIVE = "drive:"
    """The input that the agents ask for."""
    DRIVEN = "driven:"
    """The input after the agents have driven it."""
    INPUT = "input:"
    """The input after the `steer` hook has replaced it."""
    DESIGN = "design:"
    """The value that the design shows."""
    COMPARED = "compared:"
    """High when some bit of the port is checked."""
    DIFFERS = "differs:"
    """High when a checked bit is wrong."""
    DIVERGES = "diverges:"
    """High when a register that the design and its reference share gets two next values."""

    def of(self, name: str) -> str:
        """The name of this family's output for a port or a coverage point."""
        return f"{self}{name}"

    def among(self, outputs: Iterable[str]) -> dict[str, str]:
        """The members of this family in `outputs`, each with its port or coverage point."""
        return {name: name.removeprefix(self) for name in outputs if name.startswith(self)}


class Flag(StrEnum):
    """An output of one bit that belongs to no port."""

    ASSUME = "assume"
    """Low when the inputs are illegal."""
    ASSERTION = "assertion"
    """High when an assertion in the design fails."""
    RAISES = "raises"
    """High when the model raises, or an agent's `assert` fails."""
    COVERAGE_RAISES = "raises:coverage"
    """High when a cover, the monitor or `steer` raises."""
    MODEL_OVERFLOW = "overflow:model"
    """High when the model's state no longer fits its registers."""
    MONITOR_OVERFLOW = "overflow:monitor"
