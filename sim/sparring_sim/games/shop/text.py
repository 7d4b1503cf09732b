"""The text form of a clock: the terms that every module has, and those of `shop`.

A clock is terms joined by "+". Each term drives some inputs; two may not disagree about one.
"""

from collections.abc import Iterator, Sequence

from sparring_golden.fighter import Move
from sparring_sim.errors import InputError, located, quoted, unknown
from sparring_sim.fields import flag, whole, words
from sparring_sim.games.shop.ports import PRICES, SHOP
from sparring_sim.hardware import Clock
from sparring_sim.ports import RESET, RESET_PULSE, Module

MOVES = tuple(move.name.lower() for move in Move)
LARGEST_CODE = 7
_SHOP_LEVELS = {"credit": "credit_in", "discount": "discount_mult"}

Term = tuple[str, tuple[str, ...]]
"""Words, and the inputs that they drive."""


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


class Vocabulary:
    """Reads and writes clocks. A subclass adds the words of its module."""

    first_words: tuple[str, ...] = ("idle", "reset", "price")
    """Suggested for a term that starts with an unknown word."""

    def __init__(self, module: Module) -> None:
        self._ports = {port.name: port for port in module.inputs}
        self._levels = {port.name for port in module.levels}
        self._quiet = {port.name: 0 for port in module.strobes} | {RESET: 0}

    def read(self, text: str) -> Clock:
        terms = [words(term) for term in text.split("+")]
        if not all(terms):
            raise InputError(f"{quoted(text)} has an empty action; a quiet clock is 'idle'")
        driven: dict[str, int] = {}
        source: dict[str, str] = {}
        for term in terms:
            with located(quoted(term)):
                inputs = self._read_port(term) if "=" in term else self.read_term(term.split())
            for name, value in inputs.items():
                if driven.setdefault(name, value) != value:
                    raise _clash(source[name], term, f"they disagree about {name}")
                source.setdefault(name, term)
        if len(set(terms)) < len(terms):
            raise InputError(f"{quoted(text)} says the same thing twice in one clock; use a list")
        return self._significant(driven)

    def write(self, clock: Clock) -> str:
        left = self._significant(clock)
        terms = []
        for term, inputs in self.terms(left.copy()):
            terms.append(term)
            left = {name: value for name, value in left.items() if name not in inputs}
        terms += [f"{name} = {left[name]}" for name in self._ports if name in left]
        return " + ".join(terms) or "idle"

    def read_term(self, term: Sequence[str]) -> Clock:
        match term:
            case ["idle"]:
                return self._quiet
            case ["reset"]:
                return {RESET: 1}
            case ["reset", "pulse"]:
                return {RESET_PULSE: 1}
            case ["idle" | "reset", *_]:
                raise InputError("write 'idle', 'reset' or 'reset pulse'; join actions with '+'")
            case ["price", *_]:
                move, price = arguments(term, "price kick 120")
                if (code := read_code(move)) >= len(MOVES):
                    raise unknown("move", move, MOVES)
                return self.drive(PRICES[code].name, price)
        raise unknown("action", term[0], self.first_words)

    def terms(self, clock: Clock) -> Iterator[Term]:
        """The parts of `clock` that have words of their own."""
        for term, name in (("reset pulse", RESET_PULSE), ("reset", RESET)):
            if name in clock:
                yield term, (name,)
        for move, port in zip(MOVES, PRICES, strict=True):
            if port.name in clock:
                yield f"price {move} {clock[port.name]}", (port.name,)

    def drive(self, name: str, value: str) -> Clock:
        port = self._ports[name]
        return {name: int(flag(value)) if port.width == 1 else whole(0, port.largest)(value)}

    def _read_port(self, term: str) -> Clock:
        spelled, _, value = (part.strip() for part in term.partition("="))
        for name in self._ports:
            if words(name) == spelled:
                return self.drive(name, value)
        raise unknown("input port", spelled, self._ports)

    def _significant(self, clock: Clock) -> dict[str, int]:
        """Without the zeros that go without saying."""
        return {name: value for name, value in clock.items() if value or name in self._levels}


def _clash(first: str, second: str, why: str) -> InputError:
    return InputError(
        f"{quoted(first)} and {quoted(second)} cannot share a clock: {why}; "
        "a list of actions gives each its own clock"
    )


class ShopVocabulary(Vocabulary):
    first_words = ("buy", "credit", "discount", *Vocabulary.first_words)

    def __init__(self) -> None:
        super().__init__(SHOP)

    def read_term(self, term: Sequence[str]) -> Clock:
        if term[0] == "buy":
            (move,) = arguments(term, "buy kick")
            return {"buy_valid": 1, "action_number": read_code(move)}
        if term[0] in _SHOP_LEVELS:
            (value,) = arguments(term, f"{term[0]} 80")
            return self.drive(_SHOP_LEVELS[term[0]], value)
        return super().read_term(term)

    def terms(self, clock: Clock) -> Iterator[Term]:
        yield from super().terms(clock)
        for word, name in _SHOP_LEVELS.items():
            if name in clock:
                yield f"{word} {clock[name]}", (name,)
        if "buy_valid" in clock:
            yield f"buy {write_code(clock.get('action_number', 0))}", ("buy_valid", "action_number")
