"""The text form of a cycle: terms joined by "+", each of which drives some inputs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from sparring_sim.ir.interface import LATE, Interface
from sparring_sim.ir.ports import Port
from sparring_sim.scenarios.fields import flag, words
from sparring_sim.support.errors import InputError, located, quoted, unknown

Cycle = Mapping[str, int]
"""An action: input name to value, 1 asserting a reset. Levels left out hold; the rest are 0."""

Term = tuple[str, tuple[str, ...]]
"""Words, and the inputs that they drive."""

_WIDEST_DECIMAL = 16
_NUMBER = re.compile(r"-?(?:0x[\da-f_]+|0b[01_]+|\d[\d_]{0,3999})")


def read_value(port: Port, value: object) -> int:
    """A TOML value or a word, in decimal, 0x or 0b."""
    if port.width == 1 and not port.signed:
        return int(flag(value))
    number = value
    if isinstance(value, str) and _NUMBER.fullmatch(text := words(value)):
        digits = text.replace("_", "")
        number = int(digits, 16 if "x" in digits else 2 if "b" in digits else 10)
    if type(number) is not int or not port.lowest <= number <= port.highest:
        span = (
            f"from {port.lowest} to {port.highest}" if port.width <= 64 else f"of {port.width} bits"
        )
        raise InputError(f"{quoted(value)} is not a whole number {span}")
    return number


def write_value(port: Port, value: int) -> str:
    return (
        hex(value)
        if abs(value) >> _WIDEST_DECIMAL and (not port.signed or port.width > 64)
        else str(value)
    )


class Vocabulary:
    """Knows `idle`, `reset`, `reset pulse` and `PORT = VALUE`. A subclass adds a module's words.

    Where there are several clocks, a cycle names those that rise. If it names none, they all do.
    """

    first_words: tuple[str, ...] = ("idle", "reset")
    """Suggested for a term that starts with an unknown word."""

    def __init__(
        self, interface: Interface, levels: Collection[str] = (), strobes: Collection[str] = ()
    ) -> None:
        self._interface = interface
        others = (interface.pulse, *interface.ticks)
        self._ports = {port.name: port for port in interface.inputs if port.name not in others}
        self._levels = set(levels)
        resets = tuple(reset.name for reset in interface.reset_ports)
        terms = {"reset": resets, "reset pulse": tuple(filter(None, [interface.pulse]))}
        self._resets = {term: names for term, names in terms.items() if names}
        self._quiet = dict.fromkeys([*strobes, *resets], 0)
        self._clocks = {words(name): name for name in interface.ticks}

    def read(self, text: str) -> Cycle:
        terms = [" ".join(term.split()) for term in text.split("+")]
        if not all(terms):
            raise InputError(f"{quoted(text)} has an empty action; a quiet cycle is 'idle'")
        driven: dict[str, int] = {}
        source: dict[str, str] = {}
        if rising := {self._clocks[words(term)] for term in terms if words(term) in self._clocks}:
            driven = {name: 1 for name in self._interface.ticks if name not in rising}
        for spelled in (term for term in terms if words(term) not in self._clocks):
            term = words(spelled)
            with located(quoted(term)):
                inputs = self._read_port(spelled) if "=" in term else self.read_term(term.split())
            for name, value in inputs.items():
                if driven.setdefault(name, value) != value:
                    raise _clash(source[name], term, f"they disagree about {name}")
                source.setdefault(name, term)
        if len({term if "=" in term else words(term) for term in terms}) < len(terms):
            raise InputError(f"{quoted(text)} says the same thing twice in one cycle; use a list")
        return self._significant(driven)

    def write(self, cycle: Cycle) -> str:
        left = self._significant(cycle)
        rising = [name for name in self._interface.ticks if name not in left]
        terms = rising if len(rising) < len(self._interface.ticks) else []
        for term, inputs in self.terms(left.copy()):
            terms.append(term)
            left = {name: value for name, value in left.items() if name not in inputs}
        ports = (port for port in self._ports.values() if port.name in left)
        terms += [f"{port.name} = {write_value(port, left[port.name])}" for port in ports]
        return " + ".join(terms) or "idle"

    def read_term(self, term: Sequence[str]) -> Cycle:
        if (said := " ".join(term)) == "idle":
            return self._quiet
        if said in self._resets:
            return dict.fromkeys(self._resets[said], 1)
        if term[0] in ("idle", "reset"):
            choices = ", ".join(map(repr, ["idle", *self._resets]))
            raise InputError(f"write one of {choices}; join actions with '+'")
        raise unknown("action", term[0], [*self.first_words, *self._clocks.values()])

    def terms(self, cycle: Cycle) -> Iterator[Term]:
        """The parts of `cycle` that have words of their own."""
        for term, names in reversed(self._resets.items()):
            if any(name in cycle for name in names):
                yield term, names

    def drive(self, name: str, value: str) -> Cycle:
        number = read_value(self._ports[name], value)
        active = {reset.name: reset.active for reset in self._interface.reset_ports}
        return {name: int(number == active[name]) if name in active else number}

    def _read_port(self, term: str) -> Cycle:
        spelled, _, value = (
            part.strip() for part in unicodedata.normalize("NFKC", term).partition("=")
        )
        alike = [name for name in self._ports if words(name) == words(spelled)]
        if not alike and self._clocks and words(spelled).startswith(LATE):
            return {}  # Once a crossing is mended, that register may not cross at all.
        if not alike:
            raise unknown("input port", spelled, self._ports)
        return self.drive(spelled if spelled in alike else alike[0], value)

    def _significant(self, cycle: Cycle) -> dict[str, int]:
        """The cycle without the inputs that are 0 by default."""
        return {name: value for name, value in cycle.items() if value or name in self._levels}


class PortVocabulary(Vocabulary):
    """The name of a 1-bit input raises it: `push + data = 3`."""

    def __init__(self, interface: Interface) -> None:
        super().__init__(interface)
        bits = [port.name for port in interface.data if (port.width, port.signed) == (1, False)]
        bits = [name for name in bits if not name.startswith(LATE)]
        spelt = Counter(map(words, [*bits, *self.first_words]))
        self._bits = {words(name): name for name in bits if spelt[words(name)] == 1}
        self.first_words = (*self.first_words, *self._bits.values())

    def read_term(self, term: Sequence[str]) -> Cycle:
        name = self._bits.get(" ".join(term))
        return {name: 1} if name else super().read_term(term)

    def terms(self, cycle: Cycle) -> Iterator[Term]:
        yield from super().terms(cycle)
        yield from ((name, (name,)) for name in self._bits.values() if name in cycle)


def _clash(first: str, second: str, why: str) -> InputError:
    return InputError(
        f"{quoted(first)} and {quoted(second)} cannot share a cycle: {why}; "
        "a list of actions gives each its own cycle"
    )
