"""Reading PHH, the public hand-history format: one hand in `.phh`, many in `.phhs`."""

import gc
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import tomli

from sparring_games.poker.amounts import (
    read_amount,
    read_signed,
    read_stack,
    refuse_thousands_dot,
    smallest_chip,
)
from sparring_games.poker.model import Setup, checked_setup
from sparring_games.poker.notation import read_action
from sparring_golden.poker import Action, Chips, RaiseTo
from sparring_golden.poker.stakes import FEWEST_PLAYERS, MOST_PLAYERS
from sparring_sim.scenarios.fields import Reader, flag, list_of
from sparring_sim.support.errors import InputError, quoted
from sparring_sim.support.files import MEGABYTE, read_text

T = TypeVar("T")

SUFFIXES = (".phh", ".phhs")
LARGEST_FILE = 100 * MEGABYTE
MOST_ACTIONS = 10_000
_REQUIRED = ("variant", "antes", "blinds_or_straddles", "min_bet", "starting_stacks", "actions")
_BET = re.compile(r"^\s*p\d+\s+cbr\s+([^\s#]+)", re.IGNORECASE | re.MULTILINE)
_TABLE_START = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)

_Table: TypeAlias = Mapping[str, object] | InputError


@dataclass(frozen=True)
class HandHistory:
    setup: Setup
    actions: tuple[Action | None, ...]
    finishing_stacks: tuple[Chips, ...] | None


@dataclass(frozen=True)
class Entry:
    """One hand of a file, not yet read, so that a malformed one spoils no other."""

    path: Path
    key: str | None
    """The name of its table; None if the file is one hand."""
    table: _Table

    @property
    def place(self) -> str:
        place = str(self.path) if self.key is None else f"{self.path}: hand {self.key[:60]}"
        return place if place.isprintable() else ascii(place)

    @property
    def players(self) -> list[str]:
        """The names in `players`, "" where there is none. They decide nothing, so none is bad."""
        names = None if isinstance(self.table, InputError) else self.table.get("players")
        if not isinstance(names, list):
            return []
        return [name.strip() if isinstance(name, str) else "" for name in names]

    def read(self) -> HandHistory:
        try:
            if isinstance(self.table, InputError):
                raise self.table
            return _read_history(self.table)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None
        except ValueError:  # Python will not spell out a huge integer, even for a message
            raise InputError(f"{self.place}: a number has far too many digits") from None


def read_entries(path: Path) -> list[Entry]:
    """The hands of a file, in order. Its content, not its suffix, tells one hand from many."""
    text = read_text(path, LARGEST_FILE)
    try:
        tables = list(_hands_of(_parse(text)))
    except InputError as error:
        tables = list(_salvage(text))
        if not any(key is not None and isinstance(table, Mapping) for key, table in tables):
            tables = [(None, error)]
    if not tables:
        raise InputError(f"{path}: holds no hand; a hand needs {', '.join(_REQUIRED)}")
    return [Entry(path, key, table) for key, table in tables]


def _parse(text: str, first_line: int = 1) -> dict[str, Any]:
    try:
        with _collector_paused():
            return tomli.loads(text, parse_float=Decimal)
    except tomli.TOMLDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not valid TOML: {error.msg}") from None
    except (ValueError, ArithmeticError):
        raise InputError("a number is far too large or too small to be an amount") from None
    except RecursionError:
        raise InputError("lists or tables are nested too deeply") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """TOML has no cycles, and looking for them makes a long file slower by the hand."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _hands_of(document: Mapping[str, object]) -> Iterator[tuple[str | None, _Table]]:
    is_one_hand = any(field in document for field in _REQUIRED)
    if is_one_hand:
        yield None, document
    for key, table in document.items():
        if not isinstance(table, dict):
            continue
        # Any other table is an unknown field, and those are ignored.
        if "actions" in table or not (is_one_hand or key.startswith("_")):
            yield key, table


def _salvage(text: str) -> Iterator[tuple[str | None, _Table]]:
    """The hands of a file that is not valid TOML, each table parsed by itself."""
    line = 1
    seen: set[str | None] = set()
    for piece in _TABLE_START.split(text):
        try:
            for key, table in _hands_of(_parse(piece, line)):
                twice = InputError(f"line {line}: an earlier hand has this number; renumber it")
                yield key, twice if key in seen else table
                seen.add(key)
        except InputError as error:
            heading = piece.lstrip().partition("\n")[0]
            name = heading[1:].partition("]")[0].strip() if heading.startswith("[") else None
            yield name, error
        line += piece.count("\n")


def _read_history(table: Mapping[str, object]) -> HandHistory:
    _check_is_holdem(table)
    stacks = _field(table, "starting_stacks", list_of(read_stack))
    if not FEWEST_PLAYERS <= len(stacks) <= MOST_PLAYERS:
        limits = f"{FEWEST_PLAYERS} to {MOST_PLAYERS}"
        raise InputError(f"starting_stacks: a hand needs {limits} players, not {len(stacks)}")
    blinds = _one_each(table, "blinds_or_straddles", read_signed, len(stacks))
    antes = _one_each(table, "antes", read_amount, len(stacks))
    min_bet = _field(table, "min_bet", read_amount)
    actions = _read_actions(table["actions"])
    refuse_thousands_dot(_written_amounts(table))
    bets = [action.amount for action in actions if isinstance(action, RaiseTo)]
    setup = checked_setup(
        stacks,
        blinds=blinds,
        antes=antes,
        min_bet=min_bet,
        trim_antes="ante_trimming_status" in table and _field(table, "ante_trimming_status", flag),
        chip=smallest_chip([*stacks, *blinds, *antes, min_bet, *bets]),
    )
    recorded = None
    if "finishing_stacks" in table:
        recorded = _one_each(table, "finishing_stacks", read_stack, len(stacks))
    return HandHistory(setup, actions, recorded)


def _written_amounts(table: Mapping[str, Any]) -> list[object]:
    """The stacks, stakes and bets as they are written; none, for speed, if no dot is among them."""
    amounts = [*table["starting_stacks"], *table["blinds_or_straddles"], *table["antes"]]
    amounts.append(table["min_bet"])
    actions = "\n".join(table["actions"])
    if "." not in actions and set(map(type, amounts)) == {int}:
        return []
    return [*amounts, *_BET.findall(actions)]


def _check_is_holdem(table: Mapping[str, object]) -> None:
    # First, as other variants lack some of hold'em's fields.
    variant = table.get("variant", "NT")
    if not isinstance(variant, str) or variant.strip().upper() != "NT":
        raise InputError(
            f"variant {quoted(variant)} is not supported; only 'NT', no-limit Texas hold'em, is"
        )
    if missing := [field for field in _REQUIRED if field not in table]:
        raise InputError(f"lacks the required {', '.join(missing)}")


def _field(table: Mapping[str, object], name: str, read: Reader[T]) -> T:
    try:
        return read(table[name])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _one_each(
    table: Mapping[str, object], name: str, read: Reader[Chips], players: int
) -> tuple[Chips, ...]:
    amounts = _field(table, name, list_of(read))
    if len(amounts) != players:
        raise InputError(f"{name}: needs a value for each of {players} players, not {len(amounts)}")
    return amounts


def _read_actions(texts: object) -> tuple[Action | None, ...]:
    if not isinstance(texts, list):
        raise InputError(f"actions: {quoted(texts)} is not a list; write it as ['p3 f', ...]")
    if len(texts) > MOST_ACTIONS:
        raise InputError(f"actions: {len(texts):,} are past the limit of {MOST_ACTIONS:,} a hand")
    actions: list[Action | None] = []
    try:
        for text in texts:
            if not isinstance(text, str):
                raise InputError("is not text; put it in quotes")
            actions.append(read_action(text))
    except InputError as error:
        raise InputError(f"action {len(actions) + 1}: {error}") from None
    return tuple(actions)
