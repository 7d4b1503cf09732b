"""What the agents of both ends of a bus have in common."""

from abc import ABC, abstractmethod
from typing import Any

from sparring_sim.agents.buses.wiring import Wiring
from sparring_sim.agents.rounds import Rounds


class BusAgent(ABC):
    is_independent, longest_frame = False, 0

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.rounds = wiring, Rounds(wiring.clocks)
        self.survives_reset = ("kept",) * bool(wiring.survivors)
        self.is_excused = self.is_stalling = self.has_round = False
        self.patience, self.waited = wiring.patience, 0
        """The wait is in halves of a cycle, or of a round where there are several clocks."""

    @property
    @abstractmethod
    def model(self) -> Any: ...

    @abstractmethod
    def edge(self, i: Any, o: Any) -> None:
        """The bus's own clock rises."""

    def tick(self, i: Any, o: Any) -> None:
        self.has_round |= self.rounds.ends(i)
        if self.wiring.has_edge(i):
            self.edge(i, o)
            self.has_round = False

    def is_out_of_patience(self, is_waiting: bool, halves: int = 2) -> bool:
        """Call it on each edge. A wait starts afresh while another agent holds the design up."""
        if not is_waiting or self.is_excused:
            self.waited = 0
        elif self.has_round:
            self.waited += halves
        return self.waited > 2 * self.patience

    def transactions(self, i: Any) -> list[tuple[Any, Any]]:
        """Hooks see the model and the plain inputs."""
        return [(self.model, i)] if self.wiring.has_edge(i) else []

    def columns(self) -> list[list[str]]:
        return self.wiring.columns()
