"""What every backend offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from sparring_sim.design import Design
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.errors import InputError
from sparring_sim.ports import Module, Records
from sparring_sim.vcd import write_vcd

DEFAULT_TIMEOUT = 10.0
MOST_STOPS = 100


@dataclass(frozen=True)
class Job:
    """What to simulate."""

    module: Module
    design: Design
    log: Path
    """Receives compiler warnings and whatever the design prints."""
    timeout: float = DEFAULT_TIMEOUT
    """Seconds without finishing a clock, after which the simulation counts as hung."""


class Backend(ABC):
    """Constructing one builds the design, and raises if that fails or the ports are wrong.

    It can then be pickled, and run from several processes at once.
    """

    clocks_per_second = 10_000
    """Roughly; it sizes default runs and the shrinker's rounds, and decides no verdict."""
    is_fast = False
    """Millions of clocks a second, and a start that costs nothing."""
    power_on_clocks = 70
    """What starting an episode costs, as a number of clocks."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @classmethod
    def lacks(cls, module: Module, design: Design) -> str | None:
        """Why this backend has no such module to simulate, if so."""
        defined = design.modules()
        if module.name in defined:
            return None
        reason = f"no module '{module.name}' in {design}"
        is_misspelt = module.name in map(str.casefold, defined)
        has_its_ports = design.mentions(port.name for port in module.registered)
        if is_misspelt or (has_its_ports and module.part_of not in defined):
            raise InputError(f"{reason}, though its ports are there; give the module that name")
        return reason

    @abstractmethod
    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        """Each episode from power-on. After `most_stops` early ends, the rest are skipped."""

    def record(self, episode: Records, waveform: Path) -> Samples:
        """Run one episode and write its VCD: the ports, unless overridden."""
        samples = self.run(Episodes.of([episode]))
        write_vcd(waveform, self.job.module, episode, samples)
        return samples
