"""The design's outputs in one cycle, as an agent sees them."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.values import ANY, Masked, with_aliases
from sparring_sim.support.errors import unknown

Fields = Mapping[str, tuple[int, int, int, int, Port]]
"""For each output: its offset in a row, its mask, its sign bit, the bits not waived, the port."""


def fields_of(layout: Layout, waived: Collection[str] = ()) -> Fields:
    return with_aliases(
        {
            port.name: (
                offset,
                port.mask,
                -port.lowest,
                0 if port.name in waived else port.mask,
                port,
            )
            for port, offset in zip(layout, layout.offsets.values(), strict=True)
        }
    )


class Payload(dict[str, int]):
    """A transaction's fields. `p.data` is `p["data"]`, and AXI-Stream's `t` may be left out."""

    def __missing__(self, key: str) -> int:
        names = {name.lower(): name for name in self}
        if not (name := names.get(key.lower(), names.get(f"t{key}"))):
            raise KeyError(key)
        return self[name]

    def __getattr__(self, key: str) -> int:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"no field '{key}'; there are {', '.join(self)}") from None

    def __format__(self, _: str) -> str:
        return ", ".join(f"{key} = {value:#x}" for key, value in self.items()) or "a transfer"


class Unexpected(NamedTuple):
    """The argument of the AssertionError that `Outputs.expect` raises."""

    message: str
    wanted: int
    """The row of outputs that would have passed."""


class Outputs:
    """The `o` of an agent: `o.name`, or `o["name"]`, is an output as an int.

    Every bit that is read is recorded. An X or Z in one is a failure, and an output that is never
    read is reported as unchecked. `o["name", mask]` reads only the bits that are 1 in `mask`.
    """

    def __init__(self, fields: Fields, row: int, cycle_number: int = 0) -> None:
        self._fields, self._row, self._read = fields, row, 0
        self.cycle_number = cycle_number
        """This counts from 1, for messages. In gates it is always 0, so it takes no register."""
        self.logged: list[tuple[str, tuple[object, ...]]] = []
        self.delivered: list[tuple[Collection[object], Any]] = []

    def __getattr__(self, name: str) -> Any:
        bits, port = self[name], self._fields[name][4]
        return port.elements(bits) if port.shape else bits

    def __getitem__(self, key: Any) -> int:
        name, care = key if type(key) is tuple else (key, None)
        if name not in self._fields:
            raise unknown("output", name, self._fields)
        offset, mask, sign, _, _ = self._fields[name]
        if care is not None:
            mask, sign = mask & care, 0
        self._read |= mask << offset
        bits = self._row >> offset & mask
        return (bits ^ sign) - sign if sign else bits

    def glance(self, name: str) -> int:
        """An output's bits, which do not count as read, and so may be X."""
        offset, mask = self._fields[name][:2]
        return self._row >> offset & mask

    def scratch_copy(self) -> "Outputs":
        """The same outputs, for a check whose reads are not to count."""
        return Outputs(self._fields, self._row, self.cycle_number)

    def log_transaction(self, text: str, *details: object) -> None:
        """Say what happens in this cycle. The report of a failure shows `text.format(*details)`."""
        if self.cycle_number:
            self.logged.append((text, details))

    def deliver(self, names: Collection[object], payload: Any) -> None:
        """Hand a result to the sequence that is running, under the names of its outlet."""
        if self.cycle_number:
            self.delivered.append((names, payload))

    def expect(
        self, values: Mapping[str, Any], message: str, *details: object, allows_x: bool = False
    ) -> None:
        """Assert that these outputs have these values, each an int, `ANY` or `Masked`.

        Unlike a bare `assert`, this lets the report name the output and show both values. Any
        `details` go into the message by `str.format`. With `allows_x`, no bit counts as read.
        """
        wrong = 0
        for name, value in values.items():
            if name not in self._fields:
                raise unknown("output", name, self._fields)
            if value is not ANY:
                offset, _, _, checked, _ = self._fields[name]
                bits, care = value if type(value) is Masked else (value, checked)
                care = (care & checked) << offset
                self._read |= 0 if allows_x else care
                wrong |= (self._row ^ bits << offset) & care
        assert not wrong, Unexpected(
            message.format(*details) if details else message, self._row ^ wrong
        )


def bits_read(outputs: Outputs) -> int:
    """A row with a 1 for each bit that has been read."""
    return outputs._read
