"""Gates for the combinational nets of a module, made only when something reads them.

Each net has a literal for its value. Its complement, `~net`, has one that is high while it is Z.
"""

from collections.abc import Generator, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from sparring_sim.frontend.elaboration import operators
from sparring_sim.frontend.elaboration.arithmetic import extend
from sparring_sim.frontend.elaboration.drivers import (
    Conflict,
    Copy,
    Drivers,
    Multiplexer,
    Output,
    Storage,
)
from sparring_sim.frontend.elaboration.operators import BITWISE, MOST_GATES, SELECTS, is_signed
from sparring_sim.frontend.elaboration.rtlil import (
    FLOATING,
    ONE,
    UNKNOWN,
    WILDCARD,
    ZERO,
    Cell,
    Module,
    Net,
    Refusal,
    Signal,
    Switch,
)
from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal

T = TypeVar("T")
Building = Generator[Net, Literal, T]
"""Yields each net that it needs and is sent its literal, so that depth costs no Python stack."""

_MOST_SPLITS = 20_000
_COMPARISONS = ("$eq", "$ne", "$eqx", "$nex", "$lt", "$le", "$gt", "$ge", "$reduce_and")


class Logic:
    """X, Z and whatever nothing drives are free values. A subclass supplies what holds state."""

    def __init__(self, module: Module) -> None:
        self.circuit = Circuit()
        self.aig = self.circuit.aig
        self.drivers = Drivers(module)
        self.literals: dict[Net, Literal] = {ZERO: FALSE, ONE: TRUE}
        self.open_nets: dict[Net, None] = {}
        """The nets that are being built, each for the sake of the one before it."""
        self._free_nodes: set[int] = set()
        self.words: dict[Cell, list[Literal]] = {}
        self.taken: dict[Switch, list[Literal]] = {}
        self.conditions: dict[Cell, Literal] = {}
        """The selects of `?:` and the results of comparisons, as far as they have been built."""
        self.failures: dict[str, Literal] = {}
        """By its reason, each way in which the design fails by itself."""
        self._float_words: dict[Cell, list[Literal]] = {}

    def stored(self, net: Net, driver: Output | Storage) -> Building[Literal]:
        """A bit of a register, of a memory, or of what is read from a memory."""
        raise NotImplementedError

    def free(self) -> Literal:
        self.circuit.free.append(variable := self.aig.variable())
        self._free_nodes.add(variable >> 1)
        return variable

    def read(self, signal: Iterable[Net]) -> Building[list[Literal]]:
        word = []
        for net in signal:
            word.append(self.literals[net] if net in self.literals else (yield net))
        return word

    def run(self, building: Building[T]) -> T:
        stack: list[Building[T] | Building[Literal]] = [building]
        open_nets = self.open_nets = {}
        value: Literal | None = None
        while True:
            try:
                net = next(stack[-1]) if value is None else stack[-1].send(value)
            except StopIteration as done:
                if not open_nets:
                    result: T = done.value
                    return result
                stack.pop()
                value = self.literals[open_nets.popitem()[0]] = done.value
                if len(self.aig.gates) > 2 * MOST_GATES:  # many may yet prove to be unused
                    raise operators.too_large() from None
                continue
            if (value := self.literals.get(net)) is not None:
                continue
            if net in (UNKNOWN, FLOATING, WILDCARD):
                value = self.free()
            elif net < 0 and ~net not in self.drivers.floating:
                value = FALSE
            elif net in open_nets:
                loop = list(open_nets)
                raise self.refusal("{} is in a combinational loop", loop[loop.index(net) :])
            else:
                open_nets[net] = None
                stack.append(self._net(net))

    def refusal(self, reason: str, nets: Sequence[Net], line: int | None = None) -> Refusal:
        """`reason`, of the first of these nets that has a name of the designer's."""
        for wire in map(self.drivers.wire, nets):
            if wire and wire.is_public:
                return Refusal(reason.format(wire.title), line or wire.line)
        return Refusal(reason.format("a signal"), line)

    def fail(self, reason: str, literal: Literal) -> None:
        if literal != FALSE:
            self.failures[reason] = self.aig.or_(self.failures.get(reason, FALSE), literal)

    def initial(self, net: Net) -> int | None:
        wire = self.drivers.wire(net)
        bit = wire.initial[net - wire.nets.start] if wire and wire.initial else UNKNOWN
        return bit if bit in (ZERO, ONE) else None

    def _net(self, net: Net) -> Building[Literal]:
        driver = self.drivers.of.get(max(net, ~net))
        if isinstance(driver, Copy):
            return (yield like(net, driver.source))
        if isinstance(driver, Multiplexer):
            return (yield from self._choice(net, driver))
        if isinstance(driver, Output) and "Y" in driver.cell.ports:
            build = self._operator if net >= 0 else self._floats
            return (yield from build(driver.cell, driver.bit))
        if isinstance(driver, Output | Storage):
            return (yield from self.stored(net, driver))
        if isinstance(driver, Conflict):
            return (yield from self._resolved(net, driver.sources))
        return self.free() if net >= 0 else TRUE

    def _resolved(self, net: Net, sources: list[Net]) -> Building[Literal]:
        """A net with several drivers. It is a failure for one to drive 0 while another drives 1."""
        aig, drivers = self.aig, [self.drivers.of[source] for source in sources]
        if any(isinstance(each, Output) and "Q" in each.cell.ports for each in drivers):
            raise self.refusal("{} has more than one driver", [max(net, ~net)])
        weak = [
            source
            for source, each in zip(sources, drivers, strict=True)
            if isinstance(each, Copy) and each.source in self.drivers.weak
        ]
        sources = [source for source in sources if source not in weak]
        floats = yield from self.read(~source for source in sources)
        if net < 0:
            return FALSE if weak else aig.all(floats)
        values = yield from self.read(sources)
        fight = aig.any(
            aig.and_(aig.xor(a, b), aig.or_(a_floats, b_floats) ^ 1)
            for (a, a_floats), (b, b_floats) in combinations(zip(values, floats, strict=True), 2)
        )
        self.fail(str(self.refusal("two drivers fight over {}", [net])), fight)
        high = aig.any(aig.and_(value, off ^ 1) for value, off in zip(values, floats, strict=True))
        released = (yield weak[0]) if weak else self.free()
        return aig.mux(fight, self.free(), aig.mux(aig.all(floats), released, high))

    def _floats(self, cell: Cell, bit: int) -> Building[Literal]:
        ports = cell.ports
        if cell.kind == "$tribuf":
            return self.aig.or_((yield ports["EN"][0]) ^ 1, (yield ~ports["A"][bit]))
        if cell.kind not in SELECTS:
            select = yield ports["S"][bit if cell.kind == "$bwmux" else 0]
            return self.aig.mux(select, (yield ~ports["B"][bit]), (yield ~ports["A"][bit]))
        if cell not in self._float_words:
            index = "S" if cell.kind == "$bmux" else "B"
            operands = {index: (yield from self.read(ports[index]))}
            operands["A"] = yield from self.read(~net for net in ports["A"])
            self._float_words[cell] = operators.operate(self.aig, cell, operands, lambda: FALSE)
        return self._float_words[cell][bit]

    def _operator(self, cell: Cell, bit: int) -> Building[Literal]:
        """Bit by bit where it can be, since one bit of a word may well feed another."""
        kind, ports, aig = cell.kind, cell.ports, self.aig
        if kind in BITWISE:
            a = yield _extended(cell, "A", bit)
            return BITWISE[kind](aig, a, (yield _extended(cell, "B", bit)))
        if kind == "$tribuf":
            self.conditions[cell] = enable = yield ports["EN"][0]
            return aig.mux(enable, (yield ports["A"][bit]), self.free())
        if kind in ("$mux", "$bwmux"):
            self.conditions[cell] = select = yield ports["S"][bit if kind == "$bwmux" else 0]
            if select <= TRUE:
                return (yield ports["AB"[select]][bit])
            return aig.mux(select, (yield ports["B"][bit]), (yield ports["A"][bit]))
        if kind in ("$shl", "$shr") and max(ports["B"], default=ZERO) <= ONE:
            amount = sum(digit << place for place, digit in enumerate(ports["B"]))
            place = bit + amount if kind == "$shr" else bit - amount
            is_within = 0 <= place < max(len(ports["A"]), len(ports["Y"]))
            return (yield _extended(cell, "A", place) if is_within else ZERO)
        if cell not in self.words:
            self.words[cell] = yield from self._whole(cell)
            if kind in _COMPARISONS:
                self.conditions[cell] = self.words[cell][0]
        return self.words[cell][bit]

    def _whole(self, cell: Cell) -> Building[list[Literal]]:
        if cell.kind in ("$eqx", "$nex"):
            width = max(len(cell.ports["A"]), len(cell.ports["B"]))
            a, b = ([_extended(cell, port, bit) for bit in range(width)] for port in "AB")
            same = self.aig.all((yield from self._likenesses(a, b)))
            return extend([same ^ (cell.kind == "$nex")], len(cell.ports["Y"]))
        operands = {}
        for name, signal in cell.ports.items():
            if name != "Y":
                operands[name] = yield from self.read(signal)
        return operators.operate(self.aig, cell, operands, self.free)

    def _likenesses(self, a: Signal, b: Signal) -> Building[list[Literal]]:
        """For each bit, whether the two are the same as `===` and `case` see it."""
        same = []
        for pair in zip(reversed(a), reversed(b), strict=True):
            if WILDCARD in pair:
                continue
            x, y = yield from self.read(pair)
            if UNKNOWN in pair or FLOATING in pair:
                # Only an X matches. One that waits in a register is not seen: `hazards` says so.
                cone = self.aig.cone([x if pair[1] in (UNKNOWN, FLOATING) else y])
                same.append(FALSE if self._free_nodes.isdisjoint(cone) else self.free())
            else:
                same.append(self.aig.xor(x, y) ^ 1)
        return same

    def _cases_taken(self, switch: Switch) -> Building[list[Literal]]:
        """One literal a case, and one more for no case at all. Exactly one is high."""
        aig, taken, none = self.aig, [], TRUE
        cubes: list[frozenset[Literal]] = []
        numbers: set[tuple[Net, ...]] | None = set()
        for case in switch.cases:
            if not case.patterns or none == FALSE:
                break
            match = FALSE
            for pattern in case.patterns:
                same = yield from self._likenesses(switch.selector, pattern)
                match = aig.or_(match, aig.all(same))
                if FALSE not in same:
                    cubes.append(frozenset(same) - {TRUE})
                if numbers is None or max(pattern, default=0) > ONE or tuple(pattern) in numbers:
                    numbers = None
                else:
                    numbers.add(tuple(pattern))
            # Distinct numbers exclude one another with no help.
            is_distinct = numbers is not None and {UNKNOWN, FLOATING}.isdisjoint(switch.selector)
            taken.append(match if is_distinct else aig.and_(match, none))
            none = aig.and_(none, match ^ 1)
        if len(cubes) > 1 and _cover_everything(cubes):
            none = FALSE
        return [*taken, none, *[FALSE] * (len(switch.cases) - len(taken))]

    def _choice(self, wanted: Net, choice: Multiplexer) -> Building[Literal]:
        if (taken := self.taken.get(choice.switch)) is None:
            taken = self.taken[choice.switch] = yield from self._cases_taken(choice.switch)
        live = [(taken[case], net) for case, net in choice.sources if taken[case] != FALSE]
        if choice.otherwise is not None and len(live) < len(taken) - taken.count(FALSE):
            live.append((TRUE, choice.otherwise))
        if not live:
            return self.free() if wanted >= 0 else FALSE
        value = yield like(wanted, live[-1][1])
        conditions: dict[Literal, Literal] = {}
        for condition, net in live[:-1]:
            if (source := (yield like(wanted, net))) != value:
                conditions[source] = self.aig.or_(conditions.get(source, FALSE), condition)
        for source, condition in conditions.items():
            value = self.aig.mux(condition, source, value)
        return value


def like(wanted: Net, source: Net) -> Net:
    """`source`, or its complement if it is whether a net floats that is wanted."""
    return source if wanted >= 0 else ~source


def _extended(cell: Cell, port: str, bit: int) -> Net:
    signal = cell.ports.get(port, ())
    if bit < len(signal):
        return signal[bit]
    return signal[-1] if signal and is_signed(cell) else ZERO


def _cover_everything(cubes: Sequence[frozenset[Literal]]) -> bool:
    """Whether one of these conjunctions always holds. False if that takes too long to tell."""
    waiting = [list(cubes)]
    for _ in range(_MOST_SPLITS):
        if not waiting:
            return True
        left = waiting.pop()
        if sum(0.5 ** len(cube) for cube in left) < 1:
            return False
        if all(left):
            shortest = min(left, key=len)
            split = min(shortest)
            for high in (split, split ^ 1):
                waiting.append([cube - {high} for cube in left if high ^ 1 not in cube])
    return False
