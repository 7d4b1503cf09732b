"""The words for the cycles of a module that has prices, and those of `shop`."""

from collections.abc import Iterator, Sequence

from sparring_games.shop.ports import LEVELS, PRICES, SHOP
from sparring_golden.fighter import Move
from sparring_sim.scenarios.fields import whole
from sparring_sim.scenarios.vocabulary import Cycle, Term, Vocabulary
from sparring_sim.support.errors import InputError, unknown

MOVES = tuple(move.name.lower() for move in Move)
LARGEST_CODE = 7
_SHOP_LEVELS = {"credit": "credit_in", "discount": "discount_mult"}


def read_code(word: str) -> int:
    """A move by its name, or any code by its number."""
    if word in MOVES:
        return MOVES.index(word)
    if word.lstrip("-").isdecimal():
        return whole(0, LARGEST_CODE)(word)
    raise unknown("move", word, MOVES)


def write_code(code: int) -> str:
    return MOVES[code] if code < len(MOVES) else str(code)


def arguments(term: Sequence[str], example: str) -> Sequence[str]:
    """The words after the first, if `term` has as many as `example`."""
    if len(term) != len(example.split()):
        raise InputError(f"write it like '{example}'")
    return term[1:]


class PricedVocabulary(Vocabulary):
    first_words = (*Vocabulary.first_words, "price")

    def read_term(self, term: Sequence[str]) -> Cycle:
        if term[0] != "price":
            return super().read_term(term)
        move, price = arguments(term, "price kick 120")
        if (code := read_code(move)) >= len(MOVES):
            raise unknown("move", move, MOVES)
        return self.drive(PRICES[code].name, price)

    def terms(self, cycle: Cycle) -> Iterator[Term]:
        yield from super().terms(cycle)
        for move, port in zip(MOVES, PRICES, strict=True):
            if port.name in cycle:
                yield f"price {move} {cycle[port.name]}", (port.name,)


class ShopVocabulary(PricedVocabulary):
    first_words = ("buy", "credit", "discount", *PricedVocabulary.first_words)

    def __init__(self) -> None:
        super().__init__(SHOP, [port.name for port in LEVELS], ["buy_valid"])

    def read_term(self, term: Sequence[str]) -> Cycle:
        if term[0] == "buy":
            (move,) = arguments(term, "buy kick")
            return {"buy_valid": 1, "action_number": read_code(move)}
        if term[0] in _SHOP_LEVELS:
            (value,) = arguments(term, f"{term[0]} 80")
            return self.drive(_SHOP_LEVELS[term[0]], value)
        return super().read_term(term)

    def terms(self, cycle: Cycle) -> Iterator[Term]:
        yield from super().terms(cycle)
        for word, name in _SHOP_LEVELS.items():
            if name in cycle:
                yield f"{word} {cycle[name]}", (name,)
        if "buy_valid" in cycle:
            yield f"buy {write_code(cycle.get('action_number', 0))}", ("buy_valid", "action_number")
