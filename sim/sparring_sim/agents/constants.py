"""The agent behind `Bench(constants=...)`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError, quoted, unknown


class Constants:
    """Holds inputs still. One with a choice of values keeps what it has in the first cycle."""

    clock = None
    survives_reset = ("drawn",)

    def __init__(self, fixed: Mapping[str, int], choices: Mapping[str, Any]) -> None:
        self.fixed, self.choices = fixed, choices
        self.drawn: dict[str, int] | None = None

    def drive(self, i: Any) -> dict[str, int]:
        if self.drawn is not None:
            return {**self.fixed, **self.drawn}
        # An allowed value stands, so all of them can be drawn and a scenario can name one.
        return {
            **self.fixed,
            **{
                name: i[name] if i[name] in values else values[i[name] & mask]
                for name, (values, mask) in self.choices.items()
            },
        }

    def background(self, timing: Any) -> dict[str, int]:
        masks = {name: mask for name, (_, mask) in self.choices.items()}
        return {name: timing.noise(Port(name, 64)) & 2 * mask + 1 for name, mask in masks.items()}

    def tick(self, i: Any) -> None:
        self.drawn = {name: i[name] for name in self.choices}


def allowed_values(
    constants: Mapping[str, Any], inputs: Mapping[str, Port]
) -> dict[str, Sequence[int]]:
    allowed: dict[str, Sequence[int]] = {}
    for name, given in constants.items():
        if name not in inputs:
            raise unknown("input, given in constants=:", name, inputs)
        port = inputs[name]
        values = given if isinstance(given, range | list | tuple) else [given]
        ends: Sequence[Any] = [*values[:1], *values[-1:]] if isinstance(values, range) else values
        if not ends or not all(
            isinstance(value, int) and port.lowest <= value <= port.highest for value in ends
        ):
            raise InputError(
                f"constants: {name} = {quoted(given)} is not an int, a range or a list of values "
                f"from {port.lowest} to {port.highest}"
            )
        allowed[name] = values
    return allowed


def holding(allowed: Mapping[str, Sequence[int]]) -> Callable[[], Constants]:
    fixed, choices = {}, {}
    for name, values in allowed.items():
        if last := values.index(values[-1]) if isinstance(values, range) else len(values) - 1:
            choices[name] = values, (1 << (last + 1).bit_length() - 1) - 1
        else:
            fixed[name] = int(values[0])
    return partial(Constants, fixed, choices)
