"""Running many scenarios: each on its golden model, then one simulation for each module."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from sparring_sim.checker import Result, check_rtl, check_scenario
from sparring_sim.console import notice, progress
from sparring_sim.episodes import Episodes
from sparring_sim.errors import InputError
from sparring_sim.game import Game, Scenario
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Lockstep, Mismatch
from sparring_sim.options import cores
from sparring_sim.target import Target


@dataclass
class Suite:
    target: Target
    results: list[Result] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Game to the reason why none of its scenarios could run."""
    errors: list[str] = field(default_factory=list)
    """Files that could not be read."""

    @property
    def failed(self) -> list[Result]:
        return [result for result in self.results if not result.passed]

    def by_game(self) -> dict[Game[Any, Any, Any], list[Result]]:
        groups: dict[Game[Any, Any, Any], list[Result]] = {}
        for result in self.results:
            groups.setdefault(result.scenario.game, []).append(result)
        return groups


def run_suite(scenarios: Sequence[Scenario], target: Target) -> Suite:
    games = dict.fromkeys(scenario.game for scenario in scenarios)
    suite = Suite(target, left_out=leave_out(list(games), target))
    with progress() as bar:
        for scenario in bar.track(scenarios, description="Golden models"):
            if scenario.game.name not in suite.left_out:
                suite.results.append(check_scenario(scenario))
    for game, results in suite.by_game().items():
        if isinstance(game, HardwareGame):
            _check_on_rtl(results, target.build(game), target.out)
    return suite


def leave_out(games: Sequence[Game[Any, Any, Any]], target: Target) -> dict[str, str]:
    """The games that the target cannot check, said aloud. Checking no RTL at all is an error."""
    reasons = {game.name: reason for game in games if (reason := target.lacks(game))}
    hardware = [game for game in games if isinstance(game, HardwareGame)]
    if reasons and len(reasons) == len(hardware):
        raise InputError("; ".join(reasons.values()))
    if target.design.rtl and not hardware:
        raise InputError(f"{target.design} would go unchecked: the games chosen have no RTL")
    for name, reason in reasons.items():
        notice(f"Not checking {name}: {reason}.")
    return reasons


def _check_on_rtl(results: list[Result], lockstep: Lockstep, out: Path) -> None:
    mismatches = check_rtl(results, lockstep)
    taken: set[str] = set()
    failed = [
        (result, mismatches.get(index), out / f"{_file_stem(result.scenario, taken)}.vcd")
        for index, result in enumerate(results)
        if not result.passed
    ]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            list(pool.map(lambda each: record_waveform(lockstep, *each), failed))
        except KeyboardInterrupt:
            notice("Interrupted: reporting the remaining failures without waveforms.")


def record_waveform(
    lockstep: Lockstep, result: Result, mismatch: Mismatch | None, waveform: Path
) -> None:
    """Run a failed scenario again, alone, so that its waveform starts at its first clock."""
    game = result.scenario.game
    assert isinstance(game, HardwareGame)
    episode = game.episode(result.play.setup, result.play.actions)
    if mismatch and mismatch.stop and (mismatch.stop.hung or mismatch.stop.skipped):
        episode = episode[: mismatch.clock]  # up to the hang, not into it again
    if len(episode):
        lockstep.record(Episodes.of([episode]), waveform)
        result.waveform = waveform


def _file_stem(scenario: Scenario, taken: set[str]) -> str:
    stem = wanted = re.sub(r"[^\w-]+", "-", f"{scenario.game.name}-{scenario.name}")[:100]
    numbers = count(2)
    while stem in taken:
        stem = f"{wanted}-{next(numbers)}"
    taken.add(stem)
    return stem
