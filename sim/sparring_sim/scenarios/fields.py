"""Readers that turn a scenario's TOML values into checked ones, and how to show them."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sparring_sim.support.errors import InputError, located, quoted, unknown

T = TypeVar("T")
Reader = Callable[[object], T]


def show_plainly(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(show_plainly, value))}]"
    return "none" if value is None else str(value)


@dataclass(frozen=True)
class Field:
    """Something that a step may expect."""

    read: Reader[object]
    show: Callable[[Any], str] = show_plainly
    unless_stated: object = None
    """If not None, expected after every action whose step does not name this field."""


def words(text: str) -> str:
    """`text` without differences of letter case, spacing or character width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{quoted(value)} is not text; put it in quotes")
    return value.strip()


def flag(value: object) -> bool:
    spelled = words(value if isinstance(value, str) else quoted(value))
    if spelled not in ("true", "false", "1", "0"):
        raise InputError(f"{quoted(value)} is not true or false")
    return spelled in ("true", "1")


def whole(lowest: int, highest: int) -> Reader[int]:
    def read(value: object) -> int:
        number = value
        if isinstance(value, str) and len(value) < 40 and value.strip().isdecimal():
            number = int(value)
        if type(number) is not int or not lowest <= number <= highest:
            raise InputError(f"{quoted(value)} is not a whole number from {lowest} to {highest}")
        return number

    return read


def choice(meanings: Mapping[str, T]) -> Reader[T]:
    """One of the words in `meanings`, in any letter case."""
    by_words = {words(word): meaning for word, meaning in meanings.items()}

    def read(value: object) -> T:
        if (
            spelled := words(said := value if isinstance(value, str) else quoted(value))
        ) not in by_words:
            raise unknown("value", said.strip(), meanings)
        return by_words[spelled]

    return read


def list_of(read_item: Reader[T], length: int | None = None) -> Reader[tuple[T, ...]]:
    def read(value: object) -> tuple[T, ...]:
        if not isinstance(value, Sequence) or isinstance(value, str):
            raise InputError(f"{quoted(value)} is not a list; write it as [a, b, ...]")
        if length is not None and len(value) != length:
            raise InputError(f"{quoted(value)} has {len(value)} values; it needs {length}")
        return tuple(map(read_item, value))

    return read


def read_table(table: object, readers: Mapping[str, Reader[Any]]) -> dict[str, Any]:
    """Each key of `table`, in any letter case, read by its reader. No key is ignored."""
    if not isinstance(table, Mapping):
        raise InputError(f"{quoted(table)} is not a table; write it as {{ key = value }}")
    names = {words(name): name for name in readers}
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key if key in readers else names.get(words(key))
        if name is None:
            raise unknown("key", key, readers)
        if name in values:
            raise InputError(f"key '{name}' is given twice")
        with located(name):
            values[name] = readers[name](value)
    return values
