"""What the adapters of `shop` and `game_top` have in common."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import ClassVar, Generic, Protocol, TypeVar

from sparring_games.shop.model import prices_of
from sparring_games.shop.ports import PRICES, RESET, RESET_PULSE
from sparring_games.shop.text import MOVES
from sparring_golden.fighter import DEFAULT_PRICES, Quote
from sparring_sim.ir.ports import Port
from sparring_sim.scenarios.clocked import BenchNotation, Levels
from sparring_sim.scenarios.fields import Field, Reader, flag, list_of, read_table, whole
from sparring_sim.scenarios.notation import Observation, Play, Violation
from sparring_sim.scenarios.vocabulary import Cycle

Inputs = TypeVar("Inputs")
Given = TypeVar("Given", contravariant=True)
Seen = TypeVar("Seen", covariant=True)

Pins = Mapping[str, int]
"""The value of every input during one cycle."""

Broken = Iterator[tuple[str, str]]
"""Invariants that failed, each with its detail."""

SHELF = 5
PRICE_NAMES = tuple(port.name for port in PRICES)


class Resettable(Protocol[Given, Seen]):
    def reset(self) -> None: ...

    def step(self, inputs: Given, /) -> Seen: ...


class Wires:
    """Turns cycles, which name few inputs, into the values of all."""

    def __init__(self, setup: Levels) -> None:
        self._levels = dict(setup)

    def drive(self, cycle: Cycle) -> Pins:
        self._levels.update((name, cycle[name]) for name in self._levels.keys() & cycle.keys())
        return defaultdict(int, {**self._levels, **cycle})


class Clocked(Generic[Inputs, Observation]):
    """A golden model that takes the harness's cycles."""

    def __init__(
        self,
        model: Resettable[Inputs, Observation],
        inputs: Callable[[Pins], Inputs],
        setup: Levels,
    ) -> None:
        self._model, self._inputs, self._wires = model, inputs, Wires(setup)

    def step(self, cycle: Cycle, /) -> Observation:
        if cycle.get(RESET_PULSE):
            self._model.reset()
        return self._model.step(self._inputs(self._wires.drive(cycle)))


class PricedNotation(BenchNotation[Observation]):
    """A module with five price inputs, a vocabulary, and invariants that span one cycle."""

    strobes: tuple[str, ...] = ()
    """Inputs that ask for something. With all of them low, a cycle is idle."""
    lasting: tuple[str, ...] = ()
    """Registered outputs that idle cycles leave alone; `--settle` compares these."""
    awaited: tuple[str, ...] = ()
    """One-cycle outputs that `--settle` wants to see on some cycle while it waits."""
    other_levels: ClassVar[Levels] = {}
    """The default of each level that is not a price."""

    @abstractmethod
    def broken(self, before: Observation | None, pins: Pins, after: Observation) -> Broken:
        """The invariants that one cycle breaks; `before` is None if it starts from reset."""

    def read_setup(self, table: Mapping[str, object]) -> Levels:
        readers = {
            name: whole(0, self.interface.inputs[name].highest) for name in self.other_levels
        }
        given = read_table(
            table, {"prices": per_move(PRICES[0].highest, DEFAULT_PRICES), **readers}
        )
        prices = given.pop("prices", DEFAULT_PRICES)
        return {**self.other_levels, **given, **dict(zip(PRICE_NAMES, prices, strict=True))}

    def write_setup(self, setup: Levels) -> dict[str, object]:
        return {"prices": list(prices_of(setup)), **{key: setup[key] for key in self.other_levels}}

    def violations(self, play: Play[Levels, Cycle, Observation]) -> Iterable[Violation]:
        wires, before = Wires(play.setup), None
        for index, (cycle, after) in enumerate(zip(play.actions, play.observations, strict=True)):
            from_reset = cycle.get(RESET_PULSE) or cycle.get(RESET)
            for broken in self.broken(None if from_reset else before, wires.drive(cycle), after):
                yield Violation(index, *broken)
            before = after


def per_move(largest: int, unnamed: tuple[int, ...]) -> Reader[tuple[int, ...]]:
    """Five numbers, as a list or as a table by move; `unnamed` fills what a table leaves out."""
    number = whole(0, largest)

    def read(value: object) -> tuple[int, ...]:
        if not isinstance(value, Mapping):
            return list_of(number, len(MOVES))(value)
        named = read_table(value, dict.fromkeys(MOVES, number))
        return tuple(named.get(move, usual) for move, usual in zip(MOVES, unnamed, strict=True))

    return read


STOCK = Field(per_move(SHELF, (SHELF,) * len(MOVES)))


def port_field(port: Port) -> Field:
    if port.width == 1:
        return Field(flag, lambda value: "true" if value else "false")
    return Field(whole(0, port.highest))


def show_cost(quote: Quote | None) -> str:
    return "-" if quote is None or quote.cost is None else str(quote.cost)


def show_counts(counts: tuple[int, ...]) -> str:
    """One digit a move: no count passes 5."""
    return "".join(map(str, counts))
