"""What the command does when it is given no bench: it checks the bundled games.

`CATALOG` finds a game by its name, and `hardware` makes the benches of its modules ready to run.
`proofs` and `signoff` are the bundled runs of `sparring prove` and `sparring signoff`.
"""

import importlib
import pkgutil
from functools import partial
from pathlib import Path
from typing import Any

import sparring_games
from sparring_games import bundled_folder
from sparring_sim.report.outcome import Outcome
from sparring_sim.scenarios import file, selection
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.notation import Notation, Scenario


def _port_notation(name: str) -> Notation[Any, Any, Any]:
    notation: Notation[Any, Any, Any] = importlib.import_module(
        f"sparring_games.{name}.ports"
    ).NOTATION
    return notation


_NAMES = sorted(
    module.name for module in pkgutil.iter_modules(sparring_games.__path__) if module.ispkg
)
CATALOG = Catalog(
    {name: bundled_folder(name) for name in _NAMES},
    lambda name: importlib.import_module(f"sparring_games.{name}").GAME,
    benches={
        "belote_scorer": partial(_port_notation, "belote"),
        "side_pots": partial(_port_notation, "poker"),
    },
)


def load_scenarios(path: Path) -> list[Scenario]:
    return file.load_scenarios(path, CATALOG)


def rulebook(outcome: Outcome) -> dict[Notation[Any, Any, Any], list[Scenario]]:
    """The bundled games in an outcome, each with its scenarios. A user's bench may share a name."""
    games = [CATALOG.load(name) for name in outcome.games if name in CATALOG.folders]
    ours = [g for g in games if outcome.games[g.name].coverage.keys() & g.coverage_points.keys()]
    return {game: selection.select(CATALOG, games=[game.name]).scenarios for game in ours}
