"""The program on CPython: runs that show how large the state gets, and that check the circuit."""

import contextlib
import copy
import io
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress, starmap, zip_longest
from operator import or_, xor
from typing import Any

from sparring_sim.ir.aig import FALSE, Circuit, Literal
from sparring_sim.ir.memories import Address, Lowering, banks_of
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import ANY, Inputs, Masked, Tristate, as_bits, port_named, with_arrays
from sparring_sim.support.watchdog import watchdog
from sparring_sim.tracer.program import HOLD, REINIT, Function, Program

Row = Mapping[str, int]
_SEQUENCE_LENGTHS = (24,) * 16 + (256,) * 4
_CHECKED_CYCLES = 24
_PROVOKING_RUNS = 12
_ATTEMPTS_AT_LEGAL_INPUTS = 12


@dataclass
class ReferenceRun:
    """The first cycles of a sequence."""

    inputs: list[Row] = field(default_factory=list)
    outputs: list[dict[str, int]] = field(default_factory=list)
    """The outputs that have a meaning on each cycle."""


class OutOfTime(Exception):
    """The runs have used up the time allowed for tracing."""


@contextlib.contextmanager
def contained(program: Program) -> Iterator[None]:
    """Keeps the model's prints off the screen, and stops it if it never returns."""
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        watchdog(program.model),
    ):
        yield


def _distribution(port: Port, rng: random.Random) -> Callable[[], int]:
    """Each port of each sequence has its own: often all ones, often zero, small, or held."""
    ones, zeros = rng.choice(
        [(0.1, 0.1), (0.1, 0.1), (0.9, 0), (0, 0.9), (0.02, 0.5), (1, 0), (0, 1)]
    )
    width = rng.choice([port.width, port.width, rng.randint(1, port.width)])
    held, last = rng.choice([0, 0, 0.9]), [rng.getrandbits(width)]

    def draw() -> int:
        if rng.random() >= held:
            luck = rng.random()
            last[0] = (
                port.mask if luck < ones else 0 if luck < ones + zeros else rng.getrandbits(width)
            )
        return port.number(last[0])

    return draw


class TestSequence:
    def __init__(
        self, program: Program, observe: Callable[[str, object], object], deadline: float
    ) -> None:
        self._program, self._observe, self._deadline = program, observe, deadline
        self.model = program.model()
        self._monitor: Any = program.monitor.make() if program.monitor else None
        points = program.monitor.points if program.monitor else ()
        self._points = {point: f"monitor:{point}" for point in points}
        self.run = ReferenceRun()

    def play(self, rows: Iterable[Row]) -> ReferenceRun:
        for row in rows:
            if time.process_time() > self._deadline:
                raise OutOfTime
            if not self._clock(row):
                break
        return self.run

    def random_rows(
        self, rng: random.Random, cycles: int, often: Row | None = None
    ) -> Iterator[Row]:
        """Legal inputs. About half of the rows take the values in `often`."""
        program, upset = self._program, rng.choice([0, 0, 0.06])
        distributions = {port.name: _distribution(port, rng) for port in program.inputs}
        for _ in range(cycles):
            control = {REINIT: int(rng.random() < upset), HOLD: int(rng.random() < upset)}
            model = self._after_reset() if control[REINIT] else self.model
            for attempt in range(_ATTEMPTS_AT_LEGAL_INPUTS):
                draws = (
                    distributions
                    if attempt < 2
                    else {p.name: _distribution(p, rng) for p in program.inputs}
                )
                row = {name: draw() for name, draw in draws.items()}
                if often and rng.random() < 0.5:
                    row |= often
                if self._is_legal(model, row):
                    yield row | control
                    break

    def _after_reset(self) -> object:
        return self._program.reinit(self.model) if self._program.reinit else self._program.model()

    def _is_legal(self, model: object, row: Row) -> bool:
        if self._program.assume is None:
            return True
        answer = _answer(
            "legal",
            self._program.functions[self._program.assume],
            model,
            Inputs(with_arrays(row, self._program.inputs)),
        )
        return bool(answer.get("legal"))

    def _clock(self, row: Row) -> bool:
        program, is_checked = self._program, len(self.run.inputs) < _CHECKED_CYCLES
        values = {port.name: port.number(row[port.name] & port.mask) for port in program.inputs}
        inputs = Inputs(with_arrays(values, program.inputs))
        if row[REINIT]:
            self.model = self._after_reset()
        outputs = {"raises:tick": 0}
        if is_checked:
            self.run.inputs.append(row)
            self.run.outputs.append(outputs)
            for name, function in program.functions.items():
                outputs |= _answer(name, function, self.model, inputs)
        before = self.model
        if not row[HOLD]:
            before = copy.deepcopy(before) if program.monitor else before
            try:
                result: Any = program.tick(self.model, inputs)
            except (Exception, SystemExit):
                outputs["raises:tick"] = 1
                return False
            outputs |= {"tick": result} if program.result_width else {}
            self._observe("model", self.model)
        if program.monitor:
            hits = self._sample(before, inputs)
            outputs["raises:monitor"] = int(hits is None)
            if is_checked and hits is not None:
                outputs |= {name: int(p in hits) for p, name in self._points.items()}
            self._observe("monitor", self._monitor)
        return not outputs.get("raises:monitor")

    def _sample(self, before: object, inputs: Inputs) -> set[str] | None:
        """The points that the monitor reports, or None if it raises or reports anything else."""
        with contextlib.suppress(Exception, SystemExit):
            hits = self._monitor.sample(before, inputs, self.model)
            if isinstance(hits, Mapping) and hits.keys() <= self._points.keys():
                return set(compress(hits, hits.values()))
        return None


def _answer(name: str, function: Function, model: object, inputs: Inputs) -> dict[str, int]:
    raises, outputs = {f"raises:{name}": 1}, {f"raises:{name}": 0}
    try:
        result = function.call(model, inputs)
        if function.ports is None:
            return outputs | {name: int(bool(result))}
    except (Exception, SystemExit):
        return raises
    if not isinstance(result, Mapping):
        return raises
    names = [port.name for port in function.ports]
    result = {port_named(key, names): value for key, value in result.items()}
    if None in result:
        return raises
    for port in function.ports:
        value = result.get(port.name, ANY if function.partial else None)
        value, floats = as_bits(value, port), 0
        if type(value) is Tristate and not function.partial:
            floats = ~value.enable
            value = Masked(*value)
        outputs[f"{name}:{port.name}:floats"] = floats & port.mask
        care = 0 if value is ANY else -1
        value, care = value if type(value) is Masked and not function.partial else (value, care)
        if not isinstance(care, int):
            return raises
        outputs[f"{name}:{port.name}:care"] = care & port.mask
        if isinstance(value, int) and port.lowest <= value <= port.highest:
            outputs[f"{name}:{port.name}"] = int(value) & port.mask
        elif value is not ANY:
            return raises
    return outputs


def random_runs(
    program: Program, observe: Callable[[str, object], object], deadline: float
) -> list[ReferenceRun]:
    rng, runs = random.Random(0), []
    for cycles in _SEQUENCE_LENGTHS:
        sequence = TestSequence(program, observe, deadline)
        runs.append(sequence.play(sequence.random_rows(rng, cycles)))
    return runs


def repeats_itself(program: Program, inputs: Row, deadline: float) -> bool:
    """Whether a new model still gives the same outputs after other models have seen `inputs`."""
    program = replace(program, monitor=None)
    outputs = tuple(
        f"{name}:" for name, f in program.functions.items() if f.ports and not f.partial
    )

    def play(rows: Callable[[TestSequence], Iterable[Row]]) -> tuple[list[Row], object]:
        sequence = TestSequence(program, lambda *_: None, deadline)
        run = sequence.play(rows(sequence))
        shown = [{k: v for k, v in row.items() if k.startswith(outputs)} for row in run.outputs]
        return run.inputs, shown

    rng = random.Random(0)
    rows, first = play(lambda sequence: sequence.random_rows(rng, _CHECKED_CYCLES))
    for _ in range(_PROVOKING_RUNS):
        play(lambda sequence: sequence.random_rows(rng, _CHECKED_CYCLES, inputs))
        if play(lambda _: rows)[1] != first:
            return False
    return True


class _Memories:
    """For a few cycles of many runs at once, a memory is the list of its updates."""

    def __init__(self, lowering: Lowering) -> None:
        self._banks = banks_of(lowering)
        self._logs: list[list[tuple[list[int] | None, list[int], list[int]]]] = [
            [] for _ in self._banks
        ]
        self.reads = {
            variable >> 1: (number, address, bit)
            for number, bank in enumerate(self._banks)
            for address, word in bank.reads.items()
            for bit, variable in enumerate(word)
        }
        self._hits: dict[tuple[int, Address], list[int]] = {}

    def read(self, node: int, lanes: Callable[[Literal], int]) -> int:
        number, address, bit = self.reads[node]
        log, value = self._logs[number], -(self._banks[number].columns[bit].initial or 0)
        if (number, address) not in self._hits:
            planes = [*map(lanes, address)]
            self._hits[number, address] = [
                -1
                if at is None
                else ~reduce(or_, starmap(xor, zip_longest(at, planes, fillvalue=0)), 0)
                for at, _, _ in log
            ]
        for hit, (_, if_low, if_high) in zip(self._hits[number, address], log, strict=True):
            value = value & ~hit | hit & (value & if_high[bit] | ~value & if_low[bit])
        return value

    def write(self, lanes: Callable[[Literal], int]) -> None:
        self._hits.clear()
        for bank, log in zip(self._banks, self._logs, strict=True):
            for each in bank.updates:
                at = None if each.address is None else [*map(lanes, each.address)]
                log.append((at, [*map(lanes, each.if_low)], [*map(lanes, each.if_high)]))


def first_difference(circuit: Circuit, runs: Sequence[ReferenceRun]) -> str | None:
    """The name of an output on which the circuit and CPython differ. Each run has one bit lane."""
    (lowering := Lowering(circuit)).lower(b for word in circuit.outputs.values() for b in word)
    outputs = {name: [*map(lowering.of, word)] for name, word in circuit.outputs.items()}
    circuit, memories = replace(lowering.circuit(), outputs={**outputs}), _Memories(lowering)
    values = [0] * len(circuit.aig.gates)
    gates = [
        (node, a >> 1, -(a & 1), b >> 1, -(b & 1))
        for node, gate in enumerate(circuit.aig.gates)
        if gate or node in memories.reads
        for a, b in [gate or (FALSE, FALSE)]
    ]

    def lanes(literal: Literal) -> int:
        return values[literal >> 1] ^ -(literal & 1)

    state, overflowed = [-(register.initial or 0) for register in circuit.registers], 0
    for cycle in range(max(len(run.inputs) for run in runs)):
        live = [(lane, run) for lane, run in enumerate(runs) if cycle < len(run.inputs)]
        for register, stored in zip(circuit.registers, state, strict=True):
            values[register.current >> 1] = stored
        for name, word in circuit.inputs.items():
            for bit, variable in enumerate(word):
                values[variable >> 1] = sum(
                    (run.inputs[cycle][name] >> bit & 1) << n for n, run in live
                )
        for node, a, invert_a, b, invert_b in gates:
            values[node] = (
                (values[a] ^ invert_a) & (values[b] ^ invert_b) if a else memories.read(node, lanes)
            )
        overflowed |= lanes(circuit.outputs["overflow:model"][0])
        words = {name: [lanes(bit) for bit in word] for name, word in circuit.outputs.items()}
        for lane, run in live:
            for name, expected in () if overflowed >> lane & 1 else run.outputs[cycle].items():
                word = words[name]
                got = word[0] >> lane & 1
                for bit in range(1, len(word)):
                    got |= (word[bit] >> lane & 1) << bit
                if got != expected:
                    return name
        overflowed |= lanes(circuit.outputs["overflow:monitor"][0])
        state = [lanes(register.next) for register in circuit.registers]
        memories.write(lanes)
    return None
