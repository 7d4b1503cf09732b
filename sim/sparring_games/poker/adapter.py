"""Poker as the harness sees it. A step is one action, by a player or the dealer."""

import random
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sparring_games.poker import (
    coverage,
    expectations,
    invariants,
    notation,
    phh,
    players,
    workload,
)
from sparring_games.poker.amounts import (
    read_amount,
    read_signed,
    read_stack,
    refuse_thousands_dot,
    smallest_chip,
)
from sparring_games.poker.model import HandModel, Observation, PokerPlay, Setup, checked_setup
from sparring_games.poker.record import excuse_for
from sparring_golden.poker import Action, PotRule
from sparring_sim.scenarios.fields import Reader, choice, flag, list_of, read_table
from sparring_sim.scenarios.notation import (
    PartlyReadError,
    ReferenceGame,
    Scenario,
    Step,
    Violation,
    Workload,
)
from sparring_sim.support.errors import InputError

_SETUP_READERS: Mapping[str, Reader[Any]] = {
    "stacks": list_of(read_stack),
    "blinds": list_of(read_signed),
    "antes": list_of(read_amount),
    "min_bet": read_amount,
    "trim_antes": flag,
    "pots": choice({rule.value: rule for rule in PotRule}),
    "chip": read_amount,
}
_DEFAULT_SETUP: Mapping[str, Any] = {"stacks": (1000, 1000, 1000), "blinds": (5, 10), "antes": ()}
_TRACED = ("street", "to_act", "stacks", "bets", "pots", "winners")


class Poker(ReferenceGame[Setup, Action | None, Observation]):
    name = "poker"
    unit = "action"
    rules = expectations.RULES
    fields = expectations.FIELDS
    coverage_points = coverage.POINTS
    suffixes = phh.SUFFIXES
    games_per_regression = 2000
    module = "side_pots"
    work_unit = "showdown"

    def read_setup(self, table: Mapping[str, object]) -> Setup:
        values = {**_DEFAULT_SETUP, **read_table(table, _SETUP_READERS)}
        refuse_thousands_dot(
            amount for it in table.values() for amount in (it if isinstance(it, list) else [it])
        )
        stacks = values.pop("stacks")
        big_blind = max(values["blinds"][:2], default=0)
        if "min_bet" not in values and big_blind <= 0:
            raise InputError("min_bet is needed where there is no big blind")
        values.setdefault("min_bet", big_blind)
        amounts = [*stacks, *values["blinds"], *values["antes"], values["min_bet"]]
        values.setdefault("chip", smallest_chip(amounts))
        return checked_setup(stacks, **values)

    def write_setup(self, setup: Setup) -> dict[str, object]:
        stakes = setup.stakes
        return {
            "stacks": list(setup.stacks),
            "blinds": list(stakes.blinds),
            "antes": list(stakes.antes),
            "min_bet": stakes.min_bet,
            "trim_antes": stakes.trim_antes,
            "pots": stakes.pots.value,
            "chip": stakes.chip,
        }

    def read_action(self, text: str) -> Action | None:
        return notation.read_action(text)

    def write_action(self, action: Action | None) -> str:
        return notation.write_action(action)

    def model(self, setup: Setup) -> HandModel:
        return HandModel(setup)

    def view(self, observation: Observation) -> Mapping[str, object]:
        return expectations.view(observation)

    def trace_row(self, observation: Observation) -> Mapping[str, str]:
        view = self.view(observation)
        row = {key.replace("_", " "): expectations.show(view[key]) for key in _TRACED}
        return {**row, "refused": observation.rule or ""}

    def violations(self, play: PokerPlay) -> Iterable[Violation]:
        return invariants.violations(play)

    def read_file(self, path: Path) -> list[Scenario]:
        scenarios, errors = [], []
        for entry in phh.read_entries(path):
            try:
                scenarios.append(self._scenario(entry))
            except InputError as error:
                errors.append(str(error))
        if errors:
            raise PartlyReadError(scenarios, errors)
        return scenarios

    def explain(self, observation: Observation) -> str:
        return f"{observation.reason} ({observation.rule})" if observation.rule else ""

    def excuse(self, key: str, expected: object, observation: Observation) -> str | None:
        if key != "finishing_stacks" or not isinstance(expected, tuple):
            return None
        return excuse_for(expected, observation.setup, observation.state)

    def generate(self, rng: random.Random) -> PokerPlay:
        return players.generate(rng)

    def covered(self, play: PokerPlay) -> Iterable[str]:
        return coverage.covered(play)

    def workload(self, play: PokerPlay) -> Workload:
        return workload.workload(play)

    def _scenario(self, entry: phh.Entry) -> Scenario:
        name = entry.path.stem if entry.key is None else f"{entry.path.stem}[{entry.key}]"
        history = entry.read()
        recorded = history.finishing_stacks
        expect = {} if recorded is None else {"finishing_stacks": recorded}
        step = Step(history.actions or (None,), expect)
        return Scenario(self, name, history.setup, (step,), path=entry.path)
