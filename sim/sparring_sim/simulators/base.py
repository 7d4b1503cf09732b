"""What every backend offers."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from sparring_sim.frontend.design import Design
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators import DEFAULT_TIMEOUT
from sparring_sim.simulators.samples import Samples
from sparring_sim.simulators.sessions import Session
from sparring_sim.simulators.vcd import write_vcd

MOST_STOPS = 100


@dataclass(frozen=True)
class Job:
    """What to simulate."""

    design: Design
    interface: Interface
    log: Path
    """Receives compiler warnings and whatever the design prints."""
    timeout: float = DEFAULT_TIMEOUT
    """Seconds without finishing a cycle, after which the simulation counts as hung."""


class Backend(ABC):
    """Constructing one builds the design, and raises if that fails or the ports are wrong.

    It can then be run from several processes at once.
    """

    name: str
    cycles_per_second = 10_000
    """Roughly; it sizes default runs and the shrinker's rounds, and decides no verdict."""
    is_fast = False
    """Millions of cycles a second, and a start that costs nothing."""
    is_four_state = False
    sees_z = False
    """Whether it tells an output that floats from one that is driven."""
    power_on_cycles = 70
    """What starting a sequence costs, as a number of cycles."""
    caveat = ""
    """What a verdict must add about how this design was simulated."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        """Each sequence from power-on. After `most_stops` early ends, the rest are skipped."""

    @abstractmethod
    def session(self) -> AbstractContextManager[Session]:
        """Opens a session, which plays one cycle at a time."""

    def record(self, sequence: Words, waveform: Path) -> Samples:
        """Run one sequence and write its VCD: the ports, unless overridden."""
        samples = self.run(Sequences.of([sequence]))
        write_vcd(waveform, self.job.design.top, self.job.interface, sequence, samples)
        return samples
