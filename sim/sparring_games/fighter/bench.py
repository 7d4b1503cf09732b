"""The bench of `game_top`."""

from collections.abc import Sequence
from pathlib import Path

from sparring_games.fighter import GAME
from sparring_games.fighter.coverage import Coverage
from sparring_games.fighter.model import FighterModel
from sparring_games.fighter.rules import RULES, RULINGS
from sparring_games.fighter.tactics import play_to_win
from sparring_golden.fighter import Phase
from sparring_sim import Bench, Verilog

_INVARIANTS = {
    "health is 1 to 3": lambda m, i: all(1 <= each.health <= 3 for each in m.state.players),
    "position is 0 to 2": lambda m, i: all(0 <= each.position <= 2 for each in m.state.players),
    "there is no winner during PLAY": lambda m, i: (
        m.state.phase is Phase.SHOP or m.state.winner is None
    ),
}


def bench(files: Sequence[Path]) -> Bench:
    return Bench(
        Verilog(*files, top="game_top"),
        FighterModel,
        invariants=_INVARIANTS,
        steer=play_to_win,
        monitor=Coverage,
        rules=RULES,
        rulings=RULINGS,
        scenarios="scenarios",
        notation=GAME,
    )
