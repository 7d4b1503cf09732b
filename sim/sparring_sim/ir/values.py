"""What a model is given, and what it may give back."""

import difflib
import enum
import keyword
from collections.abc import Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

import numpy as np

from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import ModelFault, defined_at, quoted, unknown

T = TypeVar("T")
_KEY = "port in the model's dict:"
_INTEGERS = (int, np.integer, np.bool_)


class DontCare(enum.Enum):
    """`ANY` is an output that may be anything on this cycle, X included.

    def outputs(self, i):
        return dict(head=self.items[0] if self.items else ANY)
    """

    ANY = enum.auto()

    def __repr__(self) -> str:
        return "ANY"

    __str__ = __repr__


ANY: Final = DontCare.ANY


class Masked(NamedTuple):
    """An output of which only the bits that are 1 in `care` are checked. The rest may be X.

    def outputs(self, i):
        return dict(status=Masked(self.busy << 7, 0x80))
    """

    value: int
    care: int


def unpack(bits: int, width: int, count: int) -> tuple[int, ...]:
    """The elements of a packed array, the lowest first: `unpack(0x321, 4, 3)` is `(1, 2, 3)`."""
    mask = (1 << width) - 1
    return tuple([bits >> place * width & mask for place in range(count)])


def pack(values: Iterable[int], width: int) -> int:
    """The inverse of `unpack`. An element that does not fit raises ValueError."""
    bits = 0
    for place, value in enumerate(values):
        if value >> width:
            raise ValueError(f"element {place} is {value}, which does not fit {width} bits")
        bits |= value << place * width
    return bits


class Inputs:
    """One cycle's inputs as ints: `i.data`. A port named `in` is `i.in_` or `i["in"]`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.__dict__.update(with_aliases(values))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a model reads its inputs, and cannot set i.{name}")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    if TYPE_CHECKING:  # a real one would slow every read of an input

        def __getattr__(self, name: str) -> Any: ...

    def _explain_missing(self, name: str) -> str:
        near = difflib.get_close_matches(name, vars(self), n=1)
        cure = f"did you mean '{near[0]}'?" if near else f"the inputs are {', '.join(vars(self))}"
        return f"the design has no input '{name}'; {cure}"

    def __repr__(self) -> str:
        aliases = {f"{name}_" for name in vars(self) if keyword.iskeyword(name)}
        return ", ".join(f"{n}={value}" for n, value in vars(self).items() if n not in aliases)


def port_named(key: object, names: Container[str]) -> str | None:
    """The port that a key of a model's dict means: `pass_` is `pass`, and `data` is `tdata`."""
    spellings = (key, key.removesuffix("_"), f"t{key}") if isinstance(key, str) else ()
    return next((name for name in spellings if name in names), None)


def with_aliases(values: Mapping[str, T]) -> dict[str, T]:
    """The values with `in_` beside `in`, and so for each of Python's keywords."""
    return {f"{name}_": values[name] for name in values if keyword.iskeyword(name)} | dict(values)


def checked(
    given: Any, ports: Mapping[str, Port], source: object, partial: bool = False
) -> dict[str, Any]:
    """A model's dict under the names of `ports`, or a ModelFault that blames `source`."""
    if not hasattr(given, "keys"):
        raise _fault(source, f"gave {quoted(given)}; it must give a dict of {', '.join(ports)}")
    values = {}
    for key, value in given.items():
        name = key if key in ports else port_named(key, ports)
        if name is None:
            raise ModelFault(f"{defined_at(source)}: {unknown(_KEY, str(key), ports)}")
        if type(value) is Masked:
            care = int(value.care & ports[name].mask)
            value = Masked(_fitting(value.value, ports[name], key, source), care)
        elif value is not ANY:
            value = _fitting(value, ports[name], key, source)
        values[name] = value
    if not partial and len(values) < len(ports):
        raise _fault(
            source,
            f"gave no value for {', '.join(name for name in ports if name not in values)}; "
            "ANY leaves one unchecked",
        )
    return values


def _fitting(value: Any, port: Port, key: str, source: object) -> int:
    if not isinstance(value, _INTEGERS):
        raise _fault(source, f"gave {key} = {quoted(value)}, which is not an int or ANY")
    number = int(value)
    if not port.lowest <= number <= port.highest:
        raise _fault(
            source,
            f"gave {key} = {quoted(number)}, which does not fit the {port.width}-bit "
            f"{'signed ' * port.signed}port"
            + (f" ({port.lowest} to {port.highest})" if port.width <= 64 else ""),
        )
    return number


def _fault(source: object, text: str) -> ModelFault:
    return ModelFault(f"{defined_at(source)}: the model {text}")
