"""Playing a design one cycle at a time, so that its inputs can depend on its outputs."""

from abc import ABC, abstractmethod

Sample = tuple[int, int, int, int]
"""The outputs just before the edge and their X and Z bits, then the same after the edge."""


class Stopped(Exception):
    """The simulation ended early. The next `power_on` starts it again."""

    def __init__(self, reason: str, hung: bool = False) -> None:
        self.reason, self.hung = reason, hung


class Session(ABC):
    @abstractmethod
    def power_on(self) -> None:
        """Begin a test sequence: the design's initial values, and then the opening reset."""

    @abstractmethod
    def step(self, row: int, has_edge: bool = True) -> Sample:
        """Apply the inputs with the clock low and sample the outputs; then raise the clock.

        Without the edge, nothing but an asynchronous reset changes the design's state.
        """
