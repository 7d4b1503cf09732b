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
BITS = " as bits"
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


class HighImpedance(enum.Enum):
    """`Z` is an output or an inout that the design must not drive in this cycle.

    def outputs(self, i):
        return dict(sda=0 if self.pulls_low else Z)

    A pair `(value, enable)` drives only the bits that are 1 in `enable`, or all if that is True.
    """

    Z = enum.auto()

    def __repr__(self) -> str:
        return "Z"

    __str__ = __repr__


Z: Final = HighImpedance.Z


class Tristate(NamedTuple):
    """An output whose bits must be Z wherever `enable` has a 0."""

    value: int
    enable: int


def as_bits(value: Any, port: Port) -> Any:
    """What `Z`, a pair or an array's elements come to. Anything else is returned as it is."""
    if value is Z:
        return Tristate(0, 0)
    if not (element := port.element):
        if type(value) is not tuple or len(value) != 2 or not isinstance(value[1], int):
            return value
        enable = port.mask if value[1] is True else value[1] & port.mask
        return Tristate(value[0], enable)
    items, bits, care = [value], 0, 0
    for size in port.shape:
        if any(type(row) not in (tuple, list) or len(row) != size for row in items):
            return value
        items = [item for row in items for item in row]
    for place, item in enumerate(items):
        if item is not ANY:
            if not isinstance(item, int) or not element.lowest <= item <= element.highest:
                return value
            bits |= (item & element.mask) << place * element.width
            care |= element.mask << place * element.width
    return bits if care == port.mask else Masked(bits, care)


def with_arrays(values: Mapping[str, Any], ports: Iterable[Port]) -> dict[str, Any]:
    """The values for `Inputs`, with a tuple for each unpacked array and its bits kept beside it."""
    both = dict(values)
    for port in ports:
        if port.shape:
            both[port.name + BITS] = values[port.name]
            both[port.name] = port.elements(values[port.name])
    return both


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
    """One cycle's inputs as ints: `i.data`. A port named `in` is `i.in_` or `i["in"]`.

    An unpacked array is a tuple as `i.name`, and one int as `i["name"]`, as protocols need it.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.__dict__.update(with_aliases(values))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a model reads its inputs, and cannot set i.{name}")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name + BITS if name + BITS in self.__dict__ else name)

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
    given: Any,
    ports: Mapping[str, Port],
    source: object,
    partial: bool = False,
    may_float: bool = False,
) -> dict[str, Any]:
    """A model's dict under the names of `ports`, or a ModelFault that blames `source`."""
    if not hasattr(given, "keys"):
        raise _fault(source, f"gave {quoted(given)}; it must give a dict of {', '.join(ports)}")
    values = {}
    for key, value in given.items():
        name = key if key in ports else port_named(key, ports)
        if name is None:
            raise ModelFault(f"{defined_at(source)}: {unknown(_KEY, str(key), ports)}")
        if value is Z or type(value) is tuple or type(value) is list:
            plain = as_bits(value, ports[name])
            value = plain if may_float or type(plain) is not Tristate else value
        if type(value) is Tristate:
            value = Tristate(_fitting(value.value, ports[name], key, source), value.enable)
        elif type(value) is Masked:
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
        kind = "an int or ANY"
        if element := port.element:
            sizes = " by ".join(map(str, port.shape))
            kind = f"a tuple of {sizes} ints from {element.lowest} to {element.highest}"
        raise _fault(source, f"gave {key} = {quoted(value)}, which is not {kind}")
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
