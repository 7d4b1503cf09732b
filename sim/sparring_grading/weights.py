"""A teacher's weights, from the command line and from files."""

import fnmatch
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import tomli

from sparring_sim.support.errors import InputError, located, quoted, unknown
from sparring_sim.support.files import MEGABYTE, read_text

_LARGEST_WEIGHT = 1e6


def read_weights(
    file: Path | None,
    stated: Sequence[str],
    criteria: Mapping[str, float],
    outputs: Collection[str],
) -> dict[str, float]:
    """`stated` are NAME=WEIGHT. A name may hold *, and the last weight given to it stands.

    `criteria` are what is graded, each with the weight that its bench gives it.
    """
    names = list(dict.fromkeys([*criteria, *outputs]))
    weights = {}
    for name, weight in criteria.items():
        with located(f"the rule {name}"):
            weights[name] = _weight(weight)
    for place, pattern, value in _entries(file, stated):
        with located(place):
            alike = [n for n in names if fnmatch.fnmatchcase(n.casefold(), pattern.casefold())]
            if not (matched := [pattern] if pattern in names else alike):
                raise unknown("rule or output", pattern, names)
            weights |= dict.fromkeys(matched, _weight(value))
    if not any(weights[name] for name in criteria):
        raise InputError("every weight is 0, so nothing would be graded")
    return {name: weight for name, weight in weights.items() if weight != 1}


def _entries(file: Path | None, stated: Sequence[str]) -> Iterator[tuple[str, str, object]]:
    if file:
        try:
            table = tomli.loads(read_text(file, MEGABYTE))
        except (ValueError, RecursionError) as error:
            form = 'each line is NAME = WEIGHT, with a name that holds * in quotes: "z*" = 2'
            raise InputError(f"{file}: {error}; {form}") from None
        yield from ((f"{file}: {name}", name, value) for name, value in table.items())
    for entry in (entry for entries in stated for entry in entries.split(",")):
        name, equals, value = entry.partition("=")
        if not equals:
            raise InputError(f"--weight takes NAME=WEIGHT, not {quoted(entry)}")
        yield f"--weight {entry}", name.strip(), value


def _weight(value: object) -> float:
    try:
        weight = float(str(value))
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= _LARGEST_WEIGHT:
        raise InputError(f"a weight is a number from 0 to a million, not {quoted(value)}")
    return weight
