"""The scenarios and traces of `shop`."""

from collections.abc import Mapping

from sparring_games.shop import coverage, invariants
from sparring_games.shop.clocked import (
    STOCK,
    Broken,
    Clocked,
    Pins,
    PricedNotation,
    port_field,
    show_cost,
    show_counts,
)
from sparring_games.shop.model import FLAG_OF, flags_of, shop_inputs
from sparring_games.shop.ports import RESET, SHOP
from sparring_games.shop.text import MOVES, ShopVocabulary
from sparring_golden.fighter import Shop, ShopInputs, ShopObservation
from sparring_sim.scenarios.clocked import Levels

RULES = {
    "SHOP-COST": "The cost is price x multiplier / 100, rounded down; it never wraps",
    "SHOP-FLAGS": "A request raises one flag: invalid, credit, stock or success, in that order",
    "SHOP-SALE": "A sale takes the cost and one of the stock, and grants the item for a cycle",
    "SHOP-RESET": "Reset fills the shelves, clears the grant and gives credit_out 500",
}
FIELDS = {**{port.name: port_field(port) for port in SHOP.outputs}, "stock": STOCK}
DEFAULTS = {"credit_in": 500, "discount_mult": 100}


def _inputs(pins: Pins) -> ShopInputs:
    return shop_inputs(pins, rst=bool(pins[RESET]))


class ShopNotation(PricedNotation[ShopObservation]):
    name = "shop"
    interface = SHOP
    strobes = ("buy_valid",)
    awaited = tuple(SHOP.outputs.offsets)
    rules = RULES
    fields = FIELDS
    vocabulary = ShopVocabulary()
    other_levels = DEFAULTS
    coverage_points = coverage.POINTS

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
        return invariants.broken_by_cycle(before, pins, after)
