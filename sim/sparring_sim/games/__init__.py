"""One package a game, each with a `GAME` adapter and a `scenarios` folder; found by name."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

from sparring_sim.errors import unknown
from sparring_sim.fields import words
from sparring_sim.game import Game


def game_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def game_named(name: str) -> Game[Any, Any, Any]:
    if words(name) not in game_names():
        raise unknown("game", name, game_names())
    game: Game[Any, Any, Any] = importlib.import_module(f"{__name__}.{words(name)}").GAME
    return game


def all_games() -> list[Game[Any, Any, Any]]:
    return [game_named(name) for name in game_names()]


def bundled_folder(name: str) -> Path:
    return Path(__file__).parent / name / "scenarios"
