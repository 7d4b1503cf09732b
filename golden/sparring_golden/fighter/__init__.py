"""The fighting game and its shop, one clock a step. The rules are in docs/game.md."""

from sparring_golden.fighter.game import (
    Game,
    GameInputs,
    GameObservation,
    GameState,
    Phase,
    Player,
    Slip,
)
from sparring_golden.fighter.shop import (
    DEFAULT_PRICES,
    Answer,
    Move,
    Quote,
    Shop,
    ShopInputs,
    ShopObservation,
)

__all__ = [
    "DEFAULT_PRICES",
    "Answer",
    "Game",
    "GameInputs",
    "GameObservation",
    "GameState",
    "Move",
    "Phase",
    "Player",
    "Quote",
    "Shop",
    "ShopInputs",
    "ShopObservation",
    "Slip",
]
