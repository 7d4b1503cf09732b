"""Module `game_top` for the harness."""

from collections.abc import Iterator, Mapping

import numpy as np

from sparring_golden.fighter import Answer, Game, GameInputs, GameObservation, Slip
from sparring_sim.fields import Field, choice, whole
from sparring_sim.games.fighter import coverage, invariants, lanes, shrinking, stimulus
from sparring_sim.games.fighter.ports import GAME_TOP
from sparring_sim.games.fighter.text import PLAYERS, FighterVocabulary
from sparring_sim.games.shop.clocked import (
    SHELF,
    STOCK,
    Broken,
    Clocked,
    Pins,
    PricedGame,
    flags_of,
    per_move,
    port_field,
    prices_of,
    show_cost,
    show_counts,
)
from sparring_sim.hardware import Block, Levels
from sparring_sim.ports import RESET, Records

RULES = {
    "GAME-RESET": "Reset gives SHOP, fresh players, no winner and full shops, at once",
    "GAME-BUY": "Each player has a shop; a purchase is charged once and delivered at its edge",
    "GAME-PHASE": "Buying is ignored in PLAY, and playing in SHOP",
    "GAME-START": "start_round in SHOP starts PLAY and clears the winner and the count",
    "GAME-TURN": "turn says who moves; the core does not enforce alternation",
    "GAME-SPEND": "A move in hand is used up; one that is lacking raises err_no_inventory",
    "GAME-WALK": "Left and right move a player between the centre and the wall",
    "GAME-HIT": "A kick takes 1 at distance 1, a punch 2 at distance 0; elsewhere they miss",
    "GAME-WIN": "The blow that takes the last health ends the round and rests both players",
    "GAME-COUNT": "moves_to_win counts the moves used up by both players, up to 15",
    "GAME-DISCOUNT": "The winner pays 80, 90 or 95 per cent in the next SHOP",
    "GAME-STOCK": "Only reset refills the shops or ends a round that nobody can finish",
}
_PHASES = ("play", "shop")
_WINNERS = ("none", *PLAYERS)
_SHORT_FLAGS = {
    Answer.SUCCESS: "ok",
    Answer.INVALID_ACTION: "invalid",
    Answer.NO_CREDIT: "credit",
    Answer.OUT_OF_STOCK: "stock",
}


def _named(names: tuple[str, ...]) -> Field:
    """A port whose values have names; their numbers serve too."""
    numbers = {name: number for number, name in enumerate(names)}
    return Field(
        choice(numbers | {str(number): number for number in numbers.values()}),
        lambda value: names[value] if value < len(names) else str(value),
    )


FIELDS = {
    **{port.name: port_field(port) for port in GAME_TOP.outputs},
    "phase": _named(_PHASES),
    "winner": _named(_WINNERS),
    "moves_to_win": Field(whole(0, 15)),
    **{f"{player}_discount_mult": Field(whole(0, 127)) for player in PLAYERS},
    **{f"{player}_hand": Field(per_move(SHELF, (0, 0, 0, 0, 0))) for player in PLAYERS},
    **{f"{player}_stock": STOCK for player in PLAYERS},
}


def _inputs(pins: Pins) -> GameInputs:
    return GameInputs(
        rst=bool(pins[RESET]),
        buy_valid=(bool(pins["buy_valid_p1"]), bool(pins["buy_valid_p2"])),
        buy_code=(pins["buy_code_p1"], pins["buy_code_p2"]),
        start_round=bool(pins["start_round"]),
        play_valid=bool(pins["play_valid"]),
        turn=pins["turn"],
        play_action=pins["play_action"],
        prices=prices_of(pins),
    )


class FighterGame(PricedGame[GameObservation]):
    name = "fighter"
    module = GAME_TOP
    rules = RULES
    fields = FIELDS
    vocabulary = FighterVocabulary()
    coverage_points = coverage.POINTS
    episode_clocks = stimulus.EPISODE_CLOCKS
    regression_share = 7

    def model(self, setup: Levels) -> Clocked[GameInputs, GameObservation]:
        return Clocked(Game(), _inputs, setup)

    def view(self, observation: GameObservation) -> Mapping[str, object]:
        state = observation.state
        view: dict[str, object] = {
            "phase": int(state.phase),
            "winner": 0 if state.winner is None else state.winner + 1,
            "moves_to_win": state.moves_to_win,
            "err_no_inventory": observation.slip is Slip.NO_INVENTORY,
            "err_wrong_distance": observation.slip is Slip.WRONG_DISTANCE,
        }
        for who, (name, player) in enumerate(zip(PLAYERS, state.players, strict=True)):
            view |= flags_of(observation.quotes[who], f"_{name}")
            view |= {
                f"{name}_health": player.health,
                f"{name}_credit": player.credit,
                f"{name}_pos": player.position,
                f"{name}_hand": player.hand,
                f"{name}_stock": player.stock,
                f"{name}_discount_mult": state.multiplier(who),
            }
        return view

    def trace_row(self, observation: GameObservation) -> Mapping[str, str]:
        state, quotes = observation.state, observation.quotes
        won = "" if state.winner is None else f" {PLAYERS[state.winner]}"
        flags = [
            f"{name}:{_SHORT_FLAGS[quote.answer]}"
            for name, quote in zip(PLAYERS, quotes, strict=True)
            if quote
        ]
        return {
            "phase": _PHASES[state.phase] + won,
            "health": "/".join(str(player.health) for player in state.players),
            "credit": "/".join(str(player.credit) for player in state.players),
            "pos": "/".join(str(player.position) for player in state.players),
            "hand": "/".join(show_counts(player.hand) for player in state.players),
            "stock": "/".join(show_counts(player.stock) for player in state.players),
            "count": str(state.moves_to_win),
            "cost": "/".join(map(show_cost, quotes)) if any(quotes) else "",
            "flags": observation.slip.name.lower() if observation.slip else " ".join(flags),
        }

    def broken(self, before: GameObservation | None, pins: Pins, after: GameObservation) -> Broken:
        return invariants.broken_by_clock(before, pins, after)

    def stimulate(self, rng: np.random.Generator, lanes: int) -> Block:
        return stimulus.stimulate(rng, lanes)

    def predict(self, inputs: Records) -> Block:
        return lanes.predict(inputs)

    def simpler(self, episode: Records, rng: np.random.Generator) -> Iterator[Records]:
        return shrinking.simpler(episode, rng)
