"""Between rows of bits and what a Python model takes and gives, quickly and strictly."""

import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Words
from sparring_sim.ir.values import ANY, Inputs, Masked, Tristate, checked, with_aliases, with_arrays
from sparring_sim.lockstep.expected import Expected, Wanted

_MOST_REMEMBERED = 1 << 16


class InputsByRow(dict[int, Inputs]):
    def __init__(self, layout: Layout, inverted: int) -> None:
        fields = []
        for seen, name in with_aliases({port.name: port.name for port in layout}).items():
            port, bits = layout[name], f"(row >> {layout.offsets[name]} & {layout[name].mask})"
            fields.append(
                f"{seen!r}: ({bits} ^ {-port.lowest}) + {port.lowest}"
                if port.signed
                else f"{seen!r}: {bits}"
            )
        self._unpack = eval(f"lambda row: {{{', '.join(fields)}}}")
        if arrays := [port for port in layout if port.shape]:
            flat = self._unpack
            self._unpack = lambda row: with_arrays(flat(row), arrays)
        self._inverted = inverted

    def __missing__(self, row: int) -> Inputs:
        inputs = object.__new__(Inputs)
        object.__setattr__(inputs, "__dict__", self._unpack(row ^ self._inverted))
        if len(self) < _MOST_REMEMBERED:
            self[row] = inputs
        return inputs


def packer(layout: Layout, source: object) -> Callable[[Any], int]:
    """From a model's dict to a row, with the mask of its checked bits above it.

    A bit that must be Z is 1, and outside that mask. This runs on every cycle,
    so its code is written out for these ports.
    """
    lines = [
        "def pack(given):",
        " try:",
        f"  if len(given) != {len(layout.ports)}: raise ValueError",
        f"  row = {layout.mask(layout.offsets) << layout.width}",
    ]
    for key, offset in layout.offsets.items():
        port = layout[key]
        plain = f"type(value) is int and 0 <= value <= {port.highest}: row += value << {offset}"
        true = f"value is True and {port.highest}: row += {1 << offset}"
        truths = ["value is False: pass", true]
        cases = [
            *([*truths, plain] if port.width == 1 else [plain, *truths]),
            f"value is ANY: row -= {port.mask << offset + layout.width}",
            f"type(value) is Masked and {port.lowest} <= value[0] <= {port.highest}: "
            f"row += ((index(value[0]) & index(value[1]) & {port.mask}) << {offset})"
            f" - ((~index(value[1]) & {port.mask}) << {offset + layout.width})",
            "type(value) is Tristate: "
            f"row += ((value[0] | ~value[1]) & {port.mask}) << {offset};"
            f" row -= (~value[1] & {port.mask}) << {offset + layout.width}",
            f"{port.lowest} <= value <= {port.highest}: "
            f"row += (index(value) & {port.mask}) << {offset}",
        ]
        lines += [f"  value = given[{key!r}]", "  if " + "\n  elif ".join(cases)]
        lines.append("  else: raise ValueError")
    lines += ["  return row", " except Exception:", "  return pack(tidied(given))"]

    tidied = partial(
        checked, ports={port.name: port for port in layout}, source=source, may_float=True
    )
    space = {"ANY": ANY, "Masked": Masked, "index": operator.index, "tidied": tidied}
    space["Tristate"] = Tristate
    exec("\n".join(lines), space)
    pack: Any = space["pack"]
    return pack  # type: ignore[no-any-return]


def released(interface: Interface, packed: int, row: int) -> int:
    """A packed row in which each inout that the model lets go shows what the outside drives."""
    layout = interface.outputs
    for name in interface.inouts:
        offset = layout.offsets[name]
        floats = layout.bits(packed & ~(packed >> layout.width), name)
        packed ^= (floats & ~interface.inputs.bits(row, name) | floats << layout.width) << offset
    return packed


def expect(
    expected: Expected, interface: Interface, before: Sequence[int], after: Sequence[int]
) -> None:
    """Fills in what these packed rows say of each cycle."""
    layout = interface.outputs

    def floats_of(wanted: Wanted, names: Iterable[str]) -> Words | None:
        floats = wanted.values & ~wanted.care & layout.array([layout.mask(names)])
        return floats if floats.any() else None

    expected.before = wanted_of(layout, before)
    expected.floats_before = floats_of(expected.before, layout.offsets)
    if names := interface.sampled_after:
        values, care = wanted = wanted_of(layout, after)
        expected.after = Wanted(values, care & layout.array([layout.mask(names)]))
        expected.floats_after = floats_of(wanted, names)


def wanted_of(layout: Layout, packed: Sequence[int]) -> Wanted:
    width, whole = layout.width, (1 << layout.width) - 1
    if width <= 32:
        both = np.frombuffer(array("Q", packed), np.uint64).reshape(-1, 1)
        return Wanted(both & np.uint64(whole), both >> np.uint64(width))
    return Wanted(
        layout.array([row & whole for row in packed]),
        layout.array([row >> width for row in packed]),
    )
