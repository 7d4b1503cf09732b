"""Between rows of bits and what a Python model takes and gives, quickly and strictly."""

import operator
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sparring_sim.dut.ports import Layout
from sparring_sim.dut.values import ANY, Inputs, port_named, with_aliases
from sparring_sim.lockstep.expected import Wanted
from sparring_sim.support.errors import InputError, defined_at, quoted, unknown
from sparring_sim.testbench.behaviour import ModelFault

_MOST_REMEMBERED = 1 << 16


class InputsByRow(dict[int, Inputs]):
    def __init__(
        self, layout: Layout, inverted: int, names: Mapping[str, str] | None = None
    ) -> None:
        """`names` are the model's for the ports that it sees; by default all, by their own."""
        names = names or {port.name: port.name for port in layout}
        fields = []
        for seen, name in with_aliases(names).items():
            port, bits = layout[name], f"(row >> {layout.offsets[name]} & {layout[name].mask})"
            fields.append(
                f"{seen!r}: ({bits} ^ {-port.lowest}) + {port.lowest}"
                if port.signed
                else f"{seen!r}: {bits}"
            )
        self._unpack = eval(f"lambda row: {{{', '.join(fields)}}}")
        self._inverted = inverted

    def __missing__(self, row: int) -> Inputs:
        inputs = object.__new__(Inputs)
        object.__setattr__(inputs, "__dict__", self._unpack(row ^ self._inverted))
        if len(self) < _MOST_REMEMBERED:
            self[row] = inputs
        return inputs


def packer(layout: Layout, names: Mapping[str, str], source: object) -> Callable[[Any], int]:
    """From a model's dict to a row, with the mask of its judged bits above it.

    `names`: the dict's keys, to ports. It runs on every clock, so it is written out for them.
    """
    lines = [
        "def pack(given):",
        " try:",
        f"  if len(given) != {len(names)}: raise ValueError",
        f"  row = {layout.mask(names.values()) << layout.width}",
    ]
    for key, name in names.items():
        port, offset = layout[name], layout.offsets[name]
        plain = f"type(value) is int and 0 <= value <= {port.highest}: row += value << {offset}"
        true = f"value is True and {port.highest}: row += {1 << offset}"
        truths = ["value is False: pass", true]
        cases = [
            *([*truths, plain] if port.width == 1 else [plain, *truths]),
            f"value is ANY: row -= {port.mask << offset + layout.width}",
            f"{port.lowest} <= value <= {port.highest}: "
            f"row += (index(value) & {port.mask}) << {offset}",
        ]
        lines += [f"  value = given[{key!r}]", "  if " + "\n  elif ".join(cases)]
        lines.append("  else: raise ValueError")
    lines += ["  return row", " except Exception:", "  return pack(tidied(given))"]

    def tidied(given: Any) -> dict[str, Any]:
        try:
            return checked(given, layout, names)
        except InputError as error:
            raise ModelFault(f"{defined_at(source)}: {error}") from None

    space = {"ANY": ANY, "index": operator.index, "tidied": tidied}
    exec("\n".join(lines), space)
    pack: Any = space["pack"]
    return pack  # type: ignore[no-any-return]


def wanted_of(layout: Layout, packed: Sequence[int]) -> Wanted:
    width, whole = layout.width, (1 << layout.width) - 1
    if width <= 32:
        both = np.frombuffer(array("Q", packed), np.uint64).reshape(-1, 1)
        return Wanted(both & np.uint64(whole), both >> np.uint64(width))
    return Wanted(
        layout.array([row & whole for row in packed]),
        layout.array([row >> width for row in packed]),
    )


def checked(
    given: Any, layout: Layout, names: Mapping[str, str], *, partial: bool = False
) -> dict[str, Any]:
    """The model's dict with plain ints under the right keys, or the error that says why not."""
    if not isinstance(given, Mapping):
        raise InputError(
            f"the model gave {quoted(given)}; it must give a dict of {', '.join(names)}"
        )
    values = {}
    for key, value in given.items():
        if (found := port_named(key, names)) is None:
            raise unknown("port in the model's dict:", str(key), names)
        port = layout[names[found]]
        if value is not ANY:
            if not isinstance(value, int | np.integer | np.bool_):
                raise InputError(
                    f"the model gave {key} = {quoted(value)}, which is not an int or ANY"
                )
            if not port.lowest <= (value := int(value)) <= port.highest:
                kind = f"{port.width}-bit {'signed ' * port.signed}port"
                fits = f" ({port.lowest} to {port.highest})" if port.width <= 64 else ""
                raise InputError(
                    f"the model gave {key} = {quoted(value)}, which does not fit the {kind}{fits}"
                )
        values[found] = value
    if not partial and (missing := [name for name in names if name not in values]):
        raise InputError(
            f"the model gave no value for {', '.join(missing)}; ANY leaves one unjudged"
        )
    return values
