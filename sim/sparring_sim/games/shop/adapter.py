"""Module `shop` for the harness."""

from collections.abc import Mapping

import numpy as np

from sparring_golden.fighter import Shop, ShopInputs, ShopObservation
from sparring_sim.games.shop import coverage, invariants, lanes, stimulus
from sparring_sim.games.shop.clocked import (
    FLAG_OF,
    STOCK,
    Broken,
    Clocked,
    Pins,
    PricedGame,
    flags_of,
    port_field,
    prices_of,
    show_cost,
    show_counts,
)
from sparring_sim.games.shop.ports import SHOP
from sparring_sim.games.shop.text import MOVES, ShopVocabulary
from sparring_sim.hardware import Block, Levels
from sparring_sim.ports import RESET, Records

RULES = {
    "SHOP-COST": "The cost is price x multiplier / 100, rounded down; it never wraps",
    "SHOP-FLAGS": "A request raises one flag: invalid, credit, stock or success, in that order",
    "SHOP-SALE": "A sale takes the cost and one of the stock, and grants the item for a cycle",
    "SHOP-RESET": "Reset fills the shelves, clears the grant and gives credit_out 500",
}
FIELDS = {**{port.name: port_field(port) for port in SHOP.outputs}, "stock": STOCK}
DEFAULTS = {"credit_in": 500, "discount_mult": 100}


def _inputs(pins: Pins) -> ShopInputs:
    return ShopInputs(
        rst=bool(pins[RESET]),
        buy_valid=bool(pins["buy_valid"]),
        action_number=pins["action_number"],
        credit_in=pins["credit_in"],
        discount_mult=pins["discount_mult"],
        prices=prices_of(pins),
    )


class ShopGame(PricedGame[ShopObservation]):
    name = "shop"
    module = SHOP
    rules = RULES
    fields = FIELDS
    vocabulary = ShopVocabulary()
    other_levels = DEFAULTS
    coverage_points = coverage.POINTS
    episode_clocks = stimulus.EPISODE_CLOCKS
    regression_share = 1

    def model(self, setup: Levels) -> Clocked[ShopInputs, ShopObservation]:
        return Clocked(Shop(), _inputs, setup)

    def view(self, observation: ShopObservation) -> Mapping[str, object]:
        return {
            **flags_of(observation.quote),
            "credit_out": observation.credit_out,
            "grant_onehot": 0 if observation.granted is None else 1 << observation.granted,
            "stock": observation.stock,
        }

    def trace_row(self, observation: ShopObservation) -> Mapping[str, str]:
        quote, granted = observation.quote, observation.granted
        return {
            "credit_out": str(observation.credit_out),
            "grant": "-" if granted is None else MOVES[granted],
            "stock": show_counts(observation.stock),
            "cost": show_cost(quote),
            "flags": FLAG_OF[quote.answer] if quote else "",
        }

    def broken(self, before: ShopObservation | None, pins: Pins, after: ShopObservation) -> Broken:
        return invariants.broken_by_clock(before, pins, after)

    def stimulate(self, rng: np.random.Generator, lanes: int) -> Block:
        return stimulus.stimulate(rng, lanes)

    def predict(self, inputs: Records) -> Block:
        return lanes.predict(inputs)
