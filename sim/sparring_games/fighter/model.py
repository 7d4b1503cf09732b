"""The golden game at the ports of `game_top`."""

from typing import Any

from sparring_games.shop.model import flags_of, prices_of
from sparring_golden.fighter import Game, GameInputs, GameObservation, GameState, Slip

PLAYERS = ("p1", "p2")


def game_inputs(i: Any, *, rst: bool = False) -> GameInputs:
    return GameInputs(
        rst=rst,
        buy_valid=(bool(i["buy_valid_p1"]), bool(i["buy_valid_p2"])),
        buy_code=(i["buy_code_p1"], i["buy_code_p2"]),
        start_round=bool(i["start_round"]),
        play_valid=bool(i["play_valid"]),
        turn=i["turn"],
        play_action=i["play_action"],
        prices=prices_of(i),
    )


def ports_of(seen: GameObservation) -> dict[str, int]:
    state = seen.state
    ports = {
        "phase": int(state.phase),
        "winner": 0 if state.winner is None else state.winner + 1,
        "err_no_inventory": seen.slip is Slip.NO_INVENTORY,
        "err_wrong_distance": seen.slip is Slip.WRONG_DISTANCE,
    }
    for name, player, quoted in zip(PLAYERS, state.players, seen.quotes, strict=True):
        ports.update(flags_of(quoted, f"_{name}"))
        ports[f"{name}_health"] = player.health
        ports[f"{name}_credit"] = player.credit
        ports[f"{name}_pos"] = player.position
    return ports


class FighterModel:
    def __init__(self) -> None:
        self.state = GameState()
        self.slip: Slip | None = None

    def step(self, i: Any) -> GameObservation:
        """What this cycle would do."""
        return Game(self.state).step(game_inputs(i))

    def outputs(self, i: Any) -> dict[str, int]:
        return ports_of(GameObservation(self.state, self.step(i).quotes, self.slip))

    def tick(self, i: Any) -> None:
        seen = self.step(i)
        self.state, self.slip = seen.state, seen.slip
