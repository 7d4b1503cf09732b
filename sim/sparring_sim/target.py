"""What a command checks, and on which simulator."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring_sim.backends import backend_named
from sparring_sim.backends.base import DEFAULT_TIMEOUT, Backend, Job
from sparring_sim.console import notice
from sparring_sim.design import Design
from sparring_sim.game import Game
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Lockstep


@dataclass(frozen=True)
class Target:
    backend: str
    design: Design
    out: Path
    """Folder for logs and waveforms."""
    settle: int = 0
    timeout: float = DEFAULT_TIMEOUT

    @property
    def simulator(self) -> type[Backend]:
        return backend_named(self.backend)

    def lacks(self, game: Game[Any, Any, Any]) -> str | None:
        """Why the game cannot be checked here, if so."""
        if isinstance(game, HardwareGame):
            return self.simulator.lacks(game.module, self.design)
        return None

    def build(self, game: HardwareGame[Any]) -> Lockstep:
        self.out.mkdir(parents=True, exist_ok=True)
        log = self.log(game)
        log.write_text("")
        job = Job(game.module, self.design, log, self.timeout)
        return Lockstep(self.simulator(job), self.settle)

    def log(self, game: HardwareGame[Any]) -> Path:
        return self.out / f"{game.module.name}.log"

    def mention_logs(self, games: Iterable[Game[Any, Any, Any]]) -> None:
        for log in (self.log(game) for game in games if isinstance(game, HardwareGame)):
            if log.exists() and log.stat().st_size:
                notice(f"Compiler warnings and what the design printed: {log}")

    def against(self, game: Game[Any, Any, Any]) -> str:
        """What a pass of this game means."""
        if not isinstance(game, HardwareGame):
            return "expectations and invariants, not RTL"
        relaxed = "lasting state only, no flag" if game.module.lasting else "answers may be late"
        settled = f"; {relaxed} (--settle {self.settle})" if self.settle else ""
        return f"RTL: {game.module.name} on {self.backend}{settled}"

    def replay_options(self) -> list[str]:
        """The options with which `sparring run` checks the same thing."""
        options = ["--backend", self.backend]
        options += ["--settle", str(self.settle)] if self.settle else []
        options += ["--tuned"] if self.design.tuned else []
        return options + (["--rtl", *map(str, self.design.rtl)] if self.design.rtl else [])
