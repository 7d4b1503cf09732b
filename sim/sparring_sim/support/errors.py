"""Errors that end a command with a plain message and exit status 2."""

import difflib
import inspect
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_CHOICES_LISTED = 40


class SparringError(Exception):
    """Nothing could be checked; the message says where, why and what to do."""


class InputError(SparringError):
    """A file or an option is malformed."""


class ToolError(SparringError):
    """An outside program is missing or failed."""


class ModelFault(Exception):
    """The model gave something that it should not. The text begins with its file and line.

    One with no text stands for its cause, an exception that the model raised.
    """


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside; nests as file, step, key."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """A user's value as it appears in a message, cut if it is long."""
    try:
        text = repr(value)
    except ValueError:  # Python writes no more than some thousands of digits
        return "a number with thousands of digits"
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


def users_line(error: BaseException) -> str | None:
    """`file:line` of the deepest frame of `error` that is neither ours nor a library's."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{shown(error.filename)}:{error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users_file(frame.filename)]
    return f"{shown(own[-1].filename)}:{own[-1].lineno}" if own else None


def defined_at(code: object) -> str:
    """`file:line` of a function, a method or a class."""
    try:
        return f"{shown(inspect.getfile(code))}:{inspect.getsourcelines(code)[1]}"  # type: ignore[arg-type]
    except (TypeError, OSError):
        return getattr(code, "__qualname__", type(code).__name__)


def is_users_file(name: str) -> bool:
    path = Path(name)
    root = Path(__file__).parents[2]
    if any(path.is_relative_to(root / f"sparring_{ours}") for ours in ("sim", "grading", "cli")):
        return False
    libraries = (sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    return not name.startswith("<") and not any(map(path.is_relative_to, libraries))


def describe(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if isinstance(error, SparringError):
        return text
    if isinstance(error, AttributeError) and hasattr(type(error.obj), "_explain_missing"):
        text = error.obj._explain_missing(error.name)  # type: ignore[attr-defined]
    return ": ".join(filter(None, [type(error).__name__, text]))


@contextmanager
def blamed_on_the_user(doing: str) -> Iterator[None]:
    """Turn whatever the user's own Python raises into an InputError with its file and line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        parts = [users_line(error), doing, describe(error)]
        raise InputError(": ".join(filter(None, parts))) from None


def shown(path: Path | str) -> Path:
    """The path as a person in the working folder would name it."""
    path = Path(path)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def describe_failure(error: Exception) -> str:
    """The text of a SparringError or an OSError, as a command reports it."""
    if isinstance(error, OSError):
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
    return str(error)
