"""Belote as the harness sees it."""

import random
from collections.abc import Iterable, Mapping

from sparring_games.belote import coverage, generator, invariants, notation, views, workload
from sparring_games.belote.model import BeloteModel, BelotePlay, Observation, Setup
from sparring_games.belote.rules import RULES
from sparring_golden.belote import Move
from sparring_sim.scenarios.fields import list_of, read_table
from sparring_sim.scenarios.notation import ReferenceGame, Violation, Workload

_SETUP_READERS = {
    "target": notation.read_target,
    "start": list_of(notation.read_points, length=2),
    "dealer": notation.read_seat,
}


class Belote(ReferenceGame[Setup, Move, Observation]):
    name = "belote"
    unit = "action"
    rules = RULES
    fields = views.FIELDS
    coverage_points = coverage.COVERAGE_POINTS
    games_per_regression = 10_000
    module = "belote_scorer"
    work_unit = "round"

    def read_setup(self, table: Mapping[str, object]) -> Setup:
        return Setup(**read_table(table, _SETUP_READERS))

    def write_setup(self, setup: Setup) -> dict[str, object]:
        return {"target": setup.target, "start": list(setup.start), "dealer": str(setup.dealer)}

    def read_action(self, text: str) -> Move:
        return notation.read_move(text)

    def write_action(self, action: Move) -> str:
        return notation.write_move(action)

    def model(self, setup: Setup) -> BeloteModel:
        return BeloteModel(setup)

    def view(self, observation: Observation) -> Mapping[str, object]:
        return views.view(observation)

    def trace_row(self, observation: Observation) -> Mapping[str, str]:
        return views.trace_row(observation)

    def explain(self, observation: Observation) -> str:
        return observation.refusal

    def violations(self, play: BelotePlay) -> Iterable[Violation]:
        return invariants.violations(play)

    def generate(self, rng: random.Random) -> BelotePlay:
        return generator.generate(rng)

    def covered(self, play: BelotePlay) -> Iterable[str]:
        return coverage.covered(play)

    def workload(self, play: BelotePlay) -> Workload:
        return workload.workload(play)
