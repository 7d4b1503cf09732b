"""A module's ports, and the numpy records that carry their values, one record a clock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]

RESET = "rst"
RESET_PULSE = "rst_pulse"
"""Not a port: `rst` rises and falls before the edge, which only an asynchronous reset sees."""


@dataclass(frozen=True)
class Port:
    name: str
    width: int = 1

    @property
    def largest(self) -> int:
        return (1 << self.width) - 1

    @property
    def dtype(self) -> np.dtype[Any]:
        # With room for X and Z, which take values that the port cannot.
        return np.min_scalar_type(self.z)

    @property
    def x(self) -> int:
        """Recorded when any bit is X."""
        return self.largest + 1

    @property
    def z(self) -> int:
        """Recorded when any bit is Z and none is X."""
        return self.largest + 2


def record_dtype(ports: tuple[Port, ...]) -> np.dtype[np.void]:
    """Laid out as a C struct, padded so that records compare as 64-bit words."""
    names, formats = [port.name for port in ports], [port.dtype for port in ports]
    size = np.dtype({"names": names, "formats": formats}, align=True).itemsize
    return np.dtype({"names": names, "formats": formats, "itemsize": -(-size // 8) * 8}, align=True)


@dataclass(frozen=True)
class Module:
    """A Verilog module with a rising-edge `clk` and an asynchronous, active-high `rst`."""

    name: str
    strobes: tuple[Port, ...]
    """Inputs that ask for something. With all of them low, a clock is idle."""
    selectors: tuple[Port, ...]
    """Inputs that say what is asked for; 0 unless a clock names them."""
    levels: tuple[Port, ...]
    """Inputs that keep their value until a clock changes it."""
    combinational: tuple[Port, ...]
    registered: tuple[Port, ...]
    lasting: tuple[str, ...] = ()
    """Registered outputs that idle clocks leave alone; `--settle` compares these."""
    awaited: tuple[str, ...] = ()
    """One-clock outputs that `--settle` wants to see on some clock while it waits."""
    part_of: str | None = None
    """A module that holds this one, so that a design may check it through that one alone."""

    @cached_property
    def inputs(self) -> tuple[Port, ...]:
        """Every input port but `clk`."""
        return (Port(RESET), *self.strobes, *self.selectors, *self.levels)

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        return self.combinational + self.registered

    @cached_property
    def input_dtype(self) -> np.dtype[np.void]:
        return record_dtype((Port(RESET_PULSE), *self.inputs))

    @cached_property
    def combinational_dtype(self) -> np.dtype[np.void]:
        return record_dtype(self.combinational)

    @cached_property
    def registered_dtype(self) -> np.dtype[np.void]:
        return record_dtype(self.registered)
