"""Errors that end a command with a plain message and exit status 2."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_CHOICES_LISTED = 40


class SparringError(Exception):
    """Nothing could be checked; the message says where, why and what to do."""


class InputError(SparringError):
    """A file or an option is malformed."""


class ToolError(SparringError):
    """An outside program is missing or failed."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside; nests as file, step, key."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """A user's value as it appears in a message, cut if it is long."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def unknown(kind: str, word: str, choices: Iterable[str]) -> InputError:
    """The error for a word that is not one of `choices`, with the nearest as a suggestion."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold()[:100], by_folded, n=1)
    if nearest:
        cure = f"did you mean '{by_folded[nearest[0]]}'?"
    elif len(by_folded) <= _MOST_CHOICES_LISTED:
        cure = f"use one of: {', '.join(by_folded.values())}"
    else:
        cure = "nothing has a name like it"
    return InputError(f"unknown {kind} {quoted(word)}; {cure}")
