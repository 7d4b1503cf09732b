"""The scenarios and traces of `game_top`."""

from collections.abc import Mapping

from sparring_games.fighter import coverage, invariants
from sparring_games.fighter.model import PLAYERS, game_inputs, ports_of
from sparring_games.fighter.ports import GAME_TOP, STATE, STROBES
from sparring_games.fighter.text import FighterVocabulary
from sparring_games.shop.clocked import (
    SHELF,
    STOCK,
    Broken,
    Clocked,
    Pins,
    PricedNotation,
    per_move,
    port_field,
    show_cost,
    show_counts,
)
from sparring_games.shop.ports import RESET
from sparring_golden.fighter import Answer, Game, GameInputs, GameObservation
from sparring_sim.scenarios.clocked import Levels
from sparring_sim.scenarios.fields import Field, choice, whole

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
    return game_inputs(pins, rst=bool(pins[RESET]))


class FighterNotation(PricedNotation[GameObservation]):
    name = "fighter"
    interface = GAME_TOP
    strobes = STROBES
    lasting = tuple(port.name for port in STATE)
    rules = RULES
    fields = FIELDS
    vocabulary = FighterVocabulary()
    coverage_points = coverage.POINTS

    def model(self, setup: Levels) -> Clocked[GameInputs, GameObservation]:
        return Clocked(Game(), _inputs, setup)

    def view(self, observation: GameObservation) -> Mapping[str, object]:
        state = observation.state
        view: dict[str, object] = {**ports_of(observation), "moves_to_win": state.moves_to_win}
        for who, (name, player) in enumerate(zip(PLAYERS, state.players, strict=True)):
            view |= {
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
        return invariants.broken_by_cycle(before, pins, after)
