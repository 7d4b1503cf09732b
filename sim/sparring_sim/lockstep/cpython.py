"""Runs the model on CPython, which has the last word on what it means."""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.values import ANY, Inputs, checked
from sparring_sim.lockstep.expected import Expected, Wanted
from sparring_sim.lockstep.packing import InputsByRow, expect, packer, released
from sparring_sim.support.errors import InputError, ModelFault, defined_at, describe, users_line
from sparring_sim.support.watchdog import watchdog
from sparring_sim.testbench.behaviour import Behaviour
from sparring_sim.testbench.rules import Predicate
from sparring_sim.tracer.program import NOT_RESET

ENOUGH_HITS = 1000
_WATCHED_CYCLES = 300
"""For this many cycles of each run, `outputs` is checked to leave the model unchanged."""
_LARGEST_WATCHED_STATE = 20_000
_REPEATED_CYCLES = 48
_UNCHECKED = 0


def fault_text(error: BaseException, source: object) -> str:
    if isinstance(error, ModelFault):
        return str(error) or fault_text(error.__cause__ or Exception(), source)
    return f"{users_line(error) or defined_at(source)}: the model raised {describe(error)}"


def check_invariant(name: str, holds: Predicate, model: Any, inputs: Any) -> None:
    if not (answer := holds(model, inputs)):
        place = defined_at(inspect.unwrap(holds))
        why = "; the hook returned None" if answer is None else ""
        raise ModelFault(f"{place}: the model broke its invariant: {name}{why}")


class PythonModel:
    cycles_per_second = 250_000

    def __init__(self, golden: Behaviour, interface: Interface) -> None:
        self._golden, self._interface = golden, interface
        self._inputs = InputsByRow(interface.inputs, interface.inverted)

    @cached_property
    def _pack(self) -> Callable[[Any], int]:
        return packer(self._interface.outputs, self._golden.source)

    def predict(self, sequences: Sequences, covering: bool = False) -> Expected:
        with watchdog(self._golden.source):
            return self._play(sequences, covering, constraining=False)[1]

    def constrain(self, sequences: Sequences, covering: bool = True) -> tuple[Sequences, Expected]:
        """Make stimulus of random sequences: steer every other one, and drop illegal cycles."""
        with watchdog(self._golden.source):
            return self._play(sequences, covering, constraining=True)

    def states(self, sequence: Words) -> Iterator[tuple[Any, Inputs]]:
        """The user's model as each cycle finds it, with that cycle's inputs."""
        golden, model = self._golden, self._golden.make()
        for row in rows_of(sequence):
            if row & self._interface.resetting:
                model = model.after_reset() if golden.plan else golden.make()
            yield golden.inner(model), self._inputs[row]
            if not row & self._interface.reset_bit:
                golden.tick(model, self._inputs[row])

    def _play(
        self, sequences: Sequences, covering: bool, constraining: bool
    ) -> tuple[Sequences, Expected]:
        empty = self._interface.outputs.zeros(0)
        expected = Expected(Wanted(empty, empty))
        rows, starts = rows_of(sequences.inputs), sequences.starts.tolist()
        kept: list[int] = []
        before: list[int] = []
        after: list[int] = []
        lengths: list[int] = []
        # State that outlives a reset shows as a change in what the first cycles give. The check
        # is made after 1, 2, 4... sequences, since such state may come back to where it began.
        probe = rows[: min(_REPEATED_CYCLES, starts[1])] if len(sequences) else []
        first = self._outputs_of(probe)
        self._watched = _WATCHED_CYCLES
        for number in range(len(sequences)):
            given, start = rows[starts[number] : starts[number + 1]], len(kept)
            try:
                steering = constraining and number % 2 == 1
                self._sequence(
                    given,
                    kept,
                    before,
                    after,
                    expected if covering else None,
                    constraining,
                    steering,
                )
                if not constraining and len(kept) - start < len(given):
                    expected.illegal[number] = len(kept) - start + 1
            except (Exception, SystemExit) as error:
                if len(kept) == start:
                    kept.append(given[0])
                expected.faults[len(lengths)] = (
                    len(kept) - start,
                    fault_text(error, self._golden.source),
                )
                del before[len(kept) - 1 :], after[len(kept) - 1 :]
            if not constraining:
                kept += given[len(kept) - start :]
            before += [_UNCHECKED] * (len(kept) - len(before))
            after += [_UNCHECKED] * (len(kept) - len(after) if self._interface.sampled_after else 0)
            if len(kept) > start:
                lengths.append(len(kept) - start)
            is_due = (number + 1).bit_count() == 1 or number + 1 == len(sequences)
            if is_due and not expected.faults and self._outputs_of(probe) != first:
                raise InputError(f"{defined_at(self._golden.source)}: {NOT_RESET}")
        if self._interface.inouts:
            on_pins = partial(released, self._interface)
            before, after = ([*map(on_pins, each, kept)] for each in (before, after))
        expect(expected, self._interface, before, after)
        if constraining:
            ends = np.array([0, *accumulate(lengths)], np.int64)
            sequences = Sequences(self._interface.inputs.array(kept), ends)
        return sequences, expected

    def _outputs_of(self, rows: Sequence[int]) -> list[int]:
        """What a new model gives for the legal rows, up to a fault, which the run reports."""
        golden, outputs = self._golden, []
        with suppress(Exception, SystemExit):
            model = golden.make()
            for row in rows:
                inputs = self._inputs[row]
                if row & self._interface.resetting:
                    model = golden.make()
                elif not golden.assume or golden.assume(model, inputs):
                    outputs.append(self._pack(golden.outputs(model, inputs)))
                    golden.tick(model, inputs)
        return outputs

    def _sequence(
        self,
        rows: Sequence[int],
        kept: list[int],
        before: list[int],
        after: list[int],
        covered: Expected | None,
        constraining: bool,
        steering: bool,
    ) -> None:
        """Append each legal cycle. An illegal one ends the sequence, unless `constraining`."""
        golden, interface, inputs_of, pack = self._golden, self._interface, self._inputs, self._pack
        outputs, tick, assume = golden.outputs, golden.tick, golden.assume
        resetting, reset, registered = (
            interface.resetting,
            interface.reset_bit,
            interface.sampled_after,
        )
        steer, invariants = steering and golden.steer, list(golden.invariants.items())
        hits = covered.hits if covered else {}
        covers = [c for c in golden.covers.items() if covered and hits[c[0]] < ENOUGH_HITS]
        monitor = covered and golden.monitor and golden.monitor()
        model = golden.make()
        is_plain = not (assume or steer or invariants or monitor or registered)
        for number, row in enumerate(rows):
            if is_plain and not self._watched and not interface.is_asynchronous:
                self._plain_cycles(model, rows[number:], kept, before, covers, hits)
                return
            seen = golden.make() if row & resetting else model
            kept.append(row)
            if steer:
                row = kept[-1] = self._steered(steer(seen, inputs_of[row]), row)
            inputs = inputs_of[row]
            if assume and not assume(seen, inputs):
                kept.pop()
                if constraining:
                    continue
                return
            model = seen
            earlier = monitor and copy.deepcopy(model)
            if row & reset:
                compared = interface.is_asynchronous
                before.append(pack(outputs(model, inputs)) if compared else _UNCHECKED)
            else:
                compared = True
                before.append(
                    pack(self._watch(model, inputs) if self._watched else outputs(model, inputs))
                )
                for name, holds in invariants:
                    check_invariant(name, holds, model, inputs)
                for name, cover in covers:
                    if cover(model, inputs):
                        hits[name] += 1
                tick(model, inputs)
            if registered:
                after.append(pack(outputs(model, inputs)) if compared else _UNCHECKED)
            if monitor:
                for name, reached in monitor.sample(earlier, inputs, model).items():
                    if reached:
                        hits[name] += 1

    def _plain_cycles(
        self,
        model: Any,
        rows: Sequence[int],
        kept: list[int],
        before: list[int],
        covers: Sequence[tuple[str, Predicate]],
        hits: dict[str, int],
    ) -> None:
        """The same for the usual bench, which has no other hook: it is half as much work."""
        inputs_of, pack, reset = self._inputs, self._pack, self._interface.reset_bit
        outputs, tick = self._golden.bound(model)
        start = len(before)
        try:
            for row, inputs in zip(rows, map(inputs_of.__getitem__, rows), strict=True):
                if row & reset:
                    outputs, tick = self._golden.bound(model := self._golden.make())
                    before.append(_UNCHECKED)
                    continue
                shown = pack(outputs(inputs))
                if covers:
                    for name, cover in covers:
                        if cover(model, inputs):
                            hits[name] += 1
                tick(inputs)
                before.append(shown)
        finally:
            kept += rows[: len(before) - start + 1]

    def _watch(self, model: Any, inputs: Inputs) -> Any:
        state = repr(getattr(self._golden.inner(model), "__dict__", None))
        shown = self._golden.outputs(model, inputs)
        self._watched = self._watched - 1 if len(state) < _LARGEST_WATCHED_STATE else 0
        if state != repr(getattr(self._golden.inner(model), "__dict__", None)):
            self._watched = _WATCHED_CYCLES
            place = defined_at(self._golden.source)
            raise ModelFault(f"{place}: outputs() changed the model; only tick() may do that")
        return shown

    def _steered(self, wished: Any, row: int) -> int:
        assert self._golden.steer
        layout, ports = self._interface.inputs, {p.name: p for p in self._interface.data}
        values = checked(wished, ports, inspect.unwrap(self._golden.steer), partial=True)
        values = {name: value for name, value in values.items() if value is not ANY}
        return row & ~layout.mask(values) | layout.pack(values)
