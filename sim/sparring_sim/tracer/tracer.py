"""Finds a layout that the state fits, builds the circuit, and checks it against CPython.

Python's integers and lists have no fixed size, so the registers that hold them are found by
iterating to a fixed point. One cycle is traced from the present layout, the layout grows to hold
what that cycle may store, and this repeats until nothing grows. Random runs on CPython give
realistic widths to counters, which would otherwise grow for ever. A guess that is too narrow is
safe, because the circuit has an output that rises when the state overflows. Last, the circuit
replays those runs, and is refused unless it agrees with them.
"""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from sparring_sim.ir.aig import Circuit, Word
from sparring_sim.support.errors import InputError
from sparring_sim.tracer import runs
from sparring_sim.tracer.cycle import TracedCycle
from sparring_sim.tracer.interpreter import Interpreter
from sparring_sim.tracer.machine import Relayout, Unread, untraceable
from sparring_sim.tracer.outside import Outside
from sparring_sim.tracer.parts import Numbers
from sparring_sim.tracer.program import (
    NOT_RESET,
    Examples,
    Program,
    Suspect,
    Untraceable,
)
from sparring_sim.tracer.shapes import Entries, Items, Log, Shape
from sparring_sim.tracer.values import Line
from sparring_sim.tracer.widths import Extent, fit_example, widen

_MOST_ROUNDS = 48
_LONGEST_UNBOUNDED_LIST = 128
_PYTHON_FRAMES = 4_000
_PROVOKING_SECONDS = 1


class Tracer:
    def __init__(self, program: Program, examples: Examples, seconds: float) -> None:
        self._program, self._examples = program, examples
        self._deadline = time.process_time() + seconds
        self.outside = Outside()
        self._shapes = {"model": Shape()} | ({"monitor": Shape()} if program.monitor else {})
        code = getattr(program.tick, "__code__", None)
        self._line: Line = (code.co_filename, code.co_firstlineno) if code else ("<model>", 1)
        self._m = Interpreter(self.outside, self._deadline, self._line)
        self._inputs: Mapping[str, Word] = {}

    def circuit(self) -> Circuit:
        with _deep_stack():
            while True:
                try:
                    return _with_room_for_frames(self._attempt)
                except Unread as unread:
                    assert isinstance(unread.shape, Log)
                    unread.shape.is_read = True
                except Relayout as change:
                    if self.outside.arrays.get(change.born) is False:
                        why = "this list or dict is too large to be used other than by index"
                        raise untraceable(change.born, why) from None
                    self.outside.arrays[change.born] = change.is_array
                    self._shapes = {owner: Shape() for owner in self._shapes}
                except RecursionError:
                    raise untraceable(self._m.line, "the model nests too deeply to trace") from None
                except runs.OutOfTime:
                    raise untraceable(self._line, "the model takes too long to trace") from None
                except Suspect as refusal:
                    self._provoke(refusal)
                    raise
                except (Untraceable, InputError):
                    raise
                except Exception as error:  # CPython can still run what the tracer trips over.
                    raise untraceable(self._m.line, f"tracing failed with {error!r}") from error

    def _provoke(self, refusal: Suspect) -> None:
        """Runs the refused code on CPython, and raises InputError if it is the model's fault.

        Random stimulus may never get there, so a solver finds inputs that do. CPython decides,
        since a long loop may still end, and a global may be no more than a log.
        """
        bits = self._m.aig.example(self._m.guard(self._m.path))
        inputs = {
            port.name: port.number(sum(bits.get(bit, 0) << at for at, bit in enumerate(word)))
            for port in self._program.inputs
            if bits.keys() & (word := self._inputs[port.name])
        }
        repeats, deadline = True, time.process_time() + _PROVOKING_SECONDS
        with runs.contained(self._program), suppress(Exception):  # The search reports exceptions.
            repeats = runs.repeats_itself(self._program, inputs, deadline)
        if not repeats:
            raise InputError(f"{refusal}. {NOT_RESET}")

    def _attempt(self) -> Circuit:
        # Tracing comes first, so that a model which does I/O is refused before it is run.
        self._ask(self._settle(after_runs=False))
        for _ in range(3):
            self._fitted = True
            with runs.contained(self._program):
                checks = runs.random_runs(self._program, self._observe, self._deadline)
            for extent in self._extents():
                extent.start_from_runs()
            cycle = self._settle(after_runs=True)
            if self._fitted:
                break
        for _ in range(3 if self._examples else 0):
            self._fitted = True
            for example in self._examples:
                with runs.contained(self._program):
                    sequence = runs.TestSequence(self._program, self._observe, self._deadline)
                    checks.append(sequence.play(example))
                fit_example(self._extents())
            cycle = self._settle(after_runs=True)
            if self._fitted:
                break
        self._refuse_endless_lists()
        self._ask(cycle)
        cycle.m.aig.finish()
        circuit = cycle.circuit.keeping(cycle.circuit.outputs)
        if name := runs.first_difference(circuit, checks):
            why = f"the model's circuit and CPython differ on '{name}', so the circuit is not used"
            raise untraceable(self._line, why)
        return circuit

    def _observe(self, owner: str, state: object) -> None:
        self._fitted &= self._shapes[owner].observe(state)

    def _extents(self, *owners: str) -> list[Extent]:
        parts = [part for owner in owners or self._shapes for part in self._shapes[owner].parts()]
        return [part.extent for part in parts if isinstance(part, Numbers)]

    def _settle(self, after_runs: bool) -> TracedCycle:
        """Traces, and grows the layout for what was stored, until the layout stays the same."""
        program = self._program
        for _ in range(_MOST_ROUNDS):
            self._m = Interpreter(self.outside, self._deadline, self._line)
            cycle = TracedCycle(self._m, program, self._shapes)
            self._inputs = cycle.circuit.inputs
            cycle.make("model", program.model)
            cycle.admit("model")
            cycle.tick()
            self._line = self._m.line
            if self._grew(cycle, "model", after_runs):
                continue
            cycle.latch_model()
            if program.monitor:
                cycle.make("monitor", program.monitor.make)
                cycle.admit("monitor")
                cycle.sample(program.monitor.points)
                parts = list(self._shapes["monitor"].parts())
                if self._grew(cycle, "monitor", after_runs):
                    if after_runs or parts != list(self._shapes["monitor"].parts()):
                        continue
                    return cycle  # The runs need only the parts, and will tell their widths.
            cycle.latch_monitor()
            return cycle
        raise untraceable(self._m.line, "the state keeps taking new forms, so no layout fits it")

    def _grew(self, cycle: TracedCycle, owner: str, after_runs: bool) -> bool:
        before = self._outline(owner)
        cycle.admit(owner)
        widen(self._extents(owner), cycle.m.arithmetic.landmarks, after_runs)
        return self._outline(owner) != before

    def _outline(self, owner: str) -> list[object]:
        """Everything that loading a state depends on."""
        return [
            (part, part.extent.range, len(part.booleans))
            if isinstance(part, Numbers)
            else (part, len(part.slots), part.ordered)
            if isinstance(part, Entries)
            else (part, len(part.options) if isinstance(part, Shape) else 0)
            for part in self._shapes[owner].parts()
        ]

    def _ask(self, cycle: TracedCycle) -> Circuit:
        for name, function in self._program.functions.items():
            cycle.ask(name, function)
        return cycle.circuit

    def _refuse_endless_lists(self) -> None:
        for part in (part for shape in self._shapes.values() for part in shape.parts()):
            if isinstance(part, Items) and (extent := part.length.extent).seen:
                grows = extent.seen[1] - extent.seen[0] > _LONGEST_UNBOUNDED_LIST
                if grows and extent.has_headroom and extent.landmark[1] < extent.seen[1] // 2:
                    raise untraceable(part.born, "this list grows without a bound")


def _with_room_for_frames(action: Callable[[], Circuit]) -> Circuit:
    """CPython keeps frames in small chunks, and maps and unmaps one at each call across their edge.

    The interpreter crosses those edges all the time. This function's frame is declared so large
    that its chunk has room for all the frames above it.
    """
    return action()


_with_room_for_frames.__code__ = _with_room_for_frames.__code__.replace(co_stacksize=1 << 16)


@contextmanager
def _deep_stack() -> Iterator[None]:
    """Each call of the model takes a few dozen of the interpreter's."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
