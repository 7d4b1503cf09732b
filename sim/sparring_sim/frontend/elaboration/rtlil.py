"""Reading Yosys's own text format. It keeps the direction of each connection, as JSON does not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

Net = int
"""One bit of a wire, or one of the constants below."""
Signal = list[Net]
"""Least significant bit first."""

ZERO, ONE, UNKNOWN, FLOATING, WILDCARD = range(5)
MOST_NETS = 5_000_000

_CONSTANTS = {"0": ZERO, "1": ONE, "x": UNKNOWN, "z": FLOATING, "m": UNKNOWN, "-": WILDCARD}
_LINE = re.compile(r"design\.v:(\d+)")


class Refusal(Exception):
    """Why a design cannot be a circuit, and the line of its unit that is the cause."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason if line is None else f"design.v:{line}: {reason}")


class TooLarge(Refusal):
    """The design passes a limit on gates or memory."""


@dataclass
class Wire:
    name: str
    nets: range
    line: int | None
    direction: str | None
    position: int
    initial: Signal

    @property
    def is_public(self) -> bool:
        return self.name.startswith("\\")

    @property
    def title(self) -> str:
        return self.name.removeprefix("\\")


@dataclass
class Memory:
    name: str
    width: int
    addresses: range
    line: int | None


@dataclass(eq=False)
class Cell:
    kind: str
    line: int | None
    origin: str = ""
    """Its span in the source, which the copies made for loops and instances share."""
    parameters: dict[str, str] = field(default_factory=dict)
    ports: dict[str, Signal] = field(default_factory=dict)

    def number(self, parameter: str) -> int:
        bits = constant(self.parameters.get(parameter, "0"))
        return sum(1 << place for place, bit in enumerate(bits) if bit == ONE)


@dataclass(eq=False)
class Case:
    patterns: list[Signal] = field(default_factory=list)
    """None at all for the default."""
    assignments: list[tuple[Signal, Signal]] = field(default_factory=list)
    switches: list["Switch"] = field(default_factory=list)


@dataclass(eq=False)
class Switch:
    selector: Signal
    line: int | None
    origin: str = ""
    """Its span in the source, which the copies made for loops and instances share."""
    cases: list[Case] = field(default_factory=list)


@dataclass(eq=False)
class RtlilProcess:
    root: Case
    line: int | None


@dataclass
class Module:
    wires: dict[str, Wire] = field(default_factory=dict)
    memories: dict[str, Memory] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    processes: list[RtlilProcess] = field(default_factory=list)
    connections: list[tuple[Signal, Signal]] = field(default_factory=list)
    """Each is what is driven, then what drives it."""
    aliases: list[tuple[Net, Net]] = field(default_factory=list)
    """Nets that an inout port joins into one."""
    weak: set[Net] = field(default_factory=set)
    """The inputs that drive a pin only while nothing else does."""
    nets: int = WILDCARD + 1


def constant(word: str) -> Signal:
    width, mark, digits = word.partition("'")
    if not mark:
        return [int(word) >> place & 1 for place in range(32)]
    bits = [_CONSTANTS[digit] for digit in reversed(digits.removeprefix("s"))]
    padding = ZERO if not bits or bits[-1] == ONE else bits[-1]
    return (bits + [padding] * (int(width) - len(bits)))[: int(width)]


def parse(text: str, last_line: int) -> Module:
    """The one module of a flattened design. Lines past `last_line` are not the designer's."""
    return _Parser(last_line).parse(iter(text.splitlines()))


class _Parser:
    def __init__(self, last_line: int) -> None:
        self.module = Module()
        self.attributes: dict[str, str] = {}
        self._last_line = last_line
        self._inouts: set[Net] = set()

    def parse(self, lines: Iterator[str]) -> Module:
        module, statements = self.module, self._statements(lines)
        for keyword, *words in statements:
            if keyword == "wire":
                self._wire(words)
            elif keyword == "memory":
                first = _option(words, "offset", 0)
                addresses = range(first, first + _option(words, "size", 0))
                memory = Memory(words[-1], _option(words, "width", 1), addresses, self._line())
                module.memories[memory.name] = memory
            elif keyword == "cell":
                cell = self._cell(words[0], statements)
                if cell.kind == "$_TBUF_":
                    cell.kind, cell.ports["EN"] = "$tribuf", cell.ports.pop("E")
                if cell.kind == "$buf":
                    module.connections.append((cell.ports["Y"], cell.ports["A"]))
                else:
                    module.cells.append(cell)
            elif keyword == "process":
                process = RtlilProcess(Case(), self._line())
                module.processes.append(process)
                self._process(process, statements)
            elif keyword == "connect":
                driven, driver = self._signals(words)
                pairs = list(zip(driven, driver, strict=True))
                module.aliases += (pair for pair in pairs if not self._inouts.isdisjoint(pair))
                if pairs := [pair for pair in pairs if self._inouts.isdisjoint(pair)]:
                    module.connections.append(([to for to, _ in pairs], [of for _, of in pairs]))
        return module

    def _statements(self, lines: Iterator[str]) -> Iterator[list[str]]:
        for line in lines:
            if not (words := line.split()):
                continue
            if words[0] == "attribute":
                self.attributes[words[1]] = " ".join(words[2:])
            else:
                yield words
                self.attributes = {}

    def _line(self) -> int | None:
        found = _LINE.search(self.attributes.get("\\src", ""))
        return int(found[1]) if found and 0 < int(found[1]) <= self._last_line else None

    def _wire(self, words: list[str]) -> None:
        start, initial = self.module.nets, self.attributes.get("\\init")
        self.module.nets += _option(words, "width", 1)
        direction = next((word for word in words if word in ("input", "output", "inout")), None)
        if self.module.nets > MOST_NETS:
            raise Refusal(f"the design has more than {MOST_NETS:,} bits of wire")
        if "\\inout" in self.attributes:
            self._inouts.update(range(start, self.module.nets))
        self.module.wires[words[-1]] = Wire(
            words[-1],
            range(start, self.module.nets),
            self._line(),
            direction,
            0,
            constant(initial) if initial else [],
        )

    def _cell(self, kind: str, statements: Iterator[list[str]]) -> Cell:
        cell = Cell(kind, self._line(), self.attributes.get("\\src", ""))
        for keyword, *words in statements:
            if keyword == "end":
                break
            if keyword == "connect":
                (cell.ports[words[0][1:]],) = self._signals(words[1:])
            else:
                at = next(n for n, word in enumerate(words) if word.startswith("\\"))
                cell.parameters[words[at][1:]] = " ".join(words[at + 1 :])
        return cell

    def _process(self, process: RtlilProcess, statements: Iterator[list[str]]) -> None:
        switches: list[Switch] = []
        for keyword, *words in statements:
            case = switches[-1].cases[-1] if switches and switches[-1].cases else process.root
            if keyword == "assign":
                driven, driver = self._signals(words)
                case.assignments.append((driven, driver))
            elif keyword == "switch":
                line, origin = self._line() or process.line, self.attributes.get("\\src", "")
                switches.append(Switch(self._signals(words)[0], line, origin))
                case.switches.append(switches[-1])
            elif keyword == "case":
                switches[-1].cases.append(Case(self._signals(words)))
            elif keyword != "end":
                raise Refusal("Yosys left the timing of this block unresolved", process.line)
            elif switches:
                switches.pop()
            else:
                return

    def _signals(self, words: list[str]) -> list[Signal]:
        groups: list[list[Signal]] = [[]]
        for word in words:
            if word == "{":
                groups.append([])
            elif word == "}":
                joined = [net for part in reversed(groups.pop()) for net in part]
                groups[-1].append(joined)
            elif word[0] == "[":
                high, _, low = word[1:-1].partition(":")
                groups[-1][-1] = groups[-1][-1][int(low or high) : int(high) + 1]
            elif word[0] in "\\$":
                groups[-1].append(list(self.module.wires[word].nets))
            elif word != ",":
                groups[-1].append(constant(word))
        return groups[0]


def _option(words: list[str], name: str, default: int) -> int:
    return int(words[words.index(name) + 1]) if name in words else default
