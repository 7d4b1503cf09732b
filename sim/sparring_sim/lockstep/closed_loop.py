"""Agents on CPython against a simulator, cycle by cycle: the reference for what agents mean.

The rows of a test sequence are what the agents are *given*. What they then drive may depend on the
design's outputs, so nothing can be predicted ahead, and the result holds the samples too. An output
that an agent merely reads is expected to be what it was, which leaves only X or Z to fail it.
"""

import copy
import traceback
from collections.abc import Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from sparring_sim.agents.environment import Environment, takes
from sparring_sim.agents.outputs import Outputs, Unexpected, bits_read
from sparring_sim.ir.conditioning import ResetState, conditioned_row
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.values import Inputs
from sparring_sim.lockstep.cpython import ENOUGH_HITS, check_invariant, fault_text
from sparring_sim.lockstep.expected import Expected, Wanted
from sparring_sim.lockstep.packing import InputsByRow, expect, packer, released
from sparring_sim.lockstep.sequencer import Directed, Sequencer
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.simulators.base import MOST_STOPS, Backend
from sparring_sim.simulators.samples import SKIPPED, Samples, Signals, Stop
from sparring_sim.simulators.sessions import Sample, Session, Stopped
from sparring_sim.support.errors import (
    InputError,
    ModelFault,
    blamed_on_the_user,
    is_users_file,
    users_line,
)
from sparring_sim.support.watchdog import watchdog
from sparring_sim.testbench.behaviour import Behaviour

_MOST_ILLEGAL_CYCLES = 1000
"""A directed sequence is given up after this many illegal cycles in a row."""


@dataclass
class _Log:
    """A row of each kind for every cycle so far."""

    given: list[int] = field(default_factory=list)
    driven: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)
    """These two are what is expected, with the mask of its checked bits above it."""
    checked: int = 0

    def fill(self) -> None:
        """Make up the rows that an early end has left short."""
        length = len(self.given)
        self.driven += self.given[len(self.driven) :]
        self.samples += [(0, 0, 0, 0)] * (length - len(self.samples))
        for rows in (self.before, self.after):
            rows += [0] * (length - len(rows))


class _Illegal(Exception):
    pass


class _Differs(Exception):
    """The last cycle has a difference, and this remark on it."""


class _Asserted(Exception):
    """An agent's `assert` failed."""


class _SequenceFailed(Exception):
    """A directed sequence has found the design wrong."""


class ClosedLoop:
    cycles_per_second = 60_000

    def __init__(self, golden: Behaviour, backend: Backend) -> None:
        assert golden.plan
        self._golden, self._plan, self._backend = golden, golden.plan, backend
        self._interface = interface = backend.job.interface
        self._inputs = InputsByRow(interface.inputs, interface.inverted)
        self._pack = packer(interface.outputs, golden.source)
        self._places = {
            p.name: (interface.inputs.offsets[p.name], p.mask) for p in interface.inputs
        }
        self._covers = [(name, hook, not takes(hook, 2)) for name, hook in golden.covers.items()]
        self._peeks = any(self._plan.drivers.values())
        self._session: Session
        self.is_hurried = False
        """Whether agents lose patience early, so that a lost result is quick to shrink."""

    def direct(
        self, runs: Sequence[Directed | DirectedRun] | None
    ) -> tuple[Sequences, Expected] | None:
        """Play these, or with None the agents' own."""

        def rows(number: int) -> Iterator[int]:
            run = (runs or _directed(self._state))[number]
            if isinstance(run, DirectedRun):
                yield from self._rows(self._golden.sequences[run.sequence], run.seed, run)
            else:
                yield from self._rows(run, number)

        count = len(runs or _directed(self._golden.make()))
        return self.play(map(rows, range(count)), True, False, True) if count else None

    def play(
        self,
        sequences: Iterable[Iterable[int]],
        covering: bool,
        constraining: bool,
        draining: bool,
        most_stops: int = MOST_STOPS,
    ) -> tuple[Sequences, Expected]:
        """Returns the test sequences as they were played, and all that happened in them.

        `constraining` steers every other one, and leaves out the cycles that `assume` forbids.
        `draining` lets the agents add cycles at the end.
        """
        layout, log, lengths = self._interface.outputs, _Log(), list[int]()
        expected = Expected(Wanted(layout.zeros(0), layout.zeros(0)))
        stops: dict[int, Stop] = {}
        self._transactions = expected.transactions
        self._log, self._hits, early_ends = log, expected.hits if covering else None, 0
        with watchdog(self._golden.source), self._backend.session() as self._session:
            for number, sequence in enumerate(sequences):
                start, at = len(log.given), len(lengths)
                self._start, self._is_skipping = start, constraining
                try:
                    if early_ends >= most_stops:
                        stops[at] = SKIPPED
                    else:
                        self._sequence(sequence, constraining and number % 2 == 1, draining)
                except Stopped as stop:
                    stops[at] = Stop(len(log.given) - start, stop.reason, stop.hung)
                    early_ends += most_stops if stop.hung else 1
                except _Illegal:
                    expected.illegal[at] = len(log.given) - start
                except _Differs as remark:
                    expected.remarks[len(log.given) - 1] = str(remark)
                except _Asserted as failure:
                    stops[at] = Stop(len(log.given) - start, str(failure))
                except _SequenceFailed as failure:
                    stops[at] = Stop(max(1, len(log.given) - start), str(failure))
                    expected.asserted.add(at)
                except (Exception, SystemExit) as error:
                    if isinstance(error, InputError) and not isinstance(sequence, list):
                        raise
                    text = fault_text(error, self._golden.source)
                    expected.faults[at] = max(1, len(log.given) - start), text
                if isinstance(sequence, list) and not constraining:
                    log.given += sequence[len(log.given) - start :]
                if len(log.given) == start and (at in stops or at in expected.faults):
                    log.given.append(0)
                log.fill()
                lengths += [len(log.given) - start] * (len(log.given) > start)
        inputs, planes = self._interface.inputs, list(zip(*log.samples, strict=True)) or [()] * 4
        before, after = (
            Signals(
                layout.array(values),
                layout.array(unknown) if any(unknown) else None,
                self._backend.sees_z,
            )
            for values, unknown in (planes[:2], planes[2:])
        )
        expect(expected, self._interface, log.before, log.after)
        expected.checked, names = log.checked, self._interface.sampled_after
        expected.samples = Samples(before, after if names else None, stops)
        expected.driven = inputs.array(log.driven)
        starts = np.array([0, *accumulate(lengths)], np.int64)
        return Sequences(inputs.array(log.given), starts), expected

    def _sequence(self, rows: Iterable[int], is_steered: bool, draining: bool) -> None:
        golden = self._golden
        self._session.power_on()
        self._state: Environment = golden.make()
        self._monitor = golden.monitor and self._hits is not None and golden.monitor()
        self._pins, self._reset = 0, ResetState()
        for row in rows:
            self._cycle(row, is_steered and golden.steer is not None)
        for agent in list(self._state.agents.values()) if draining else ():
            for row in self._rows(agent.drain, 0) if hasattr(agent, "drain") else ():
                self._cycle(row, False)

    def _rows(self, directed: Directed, seed: int, run: DirectedRun | None = None) -> Iterator[int]:
        """The cycles of a directed sequence, which is sent the outputs of each."""
        tb, log = Sequencer(lambda: self._state, seed, is_users=bool(run)), self._log
        sequence, outputs, illegal, self._is_skipping = directed(tb), None, 0, True
        with closing(sequence):
            while illegal < _MOST_ILLEGAL_CYCLES:
                if (inputs := self._resumed(sequence, outputs, run)) is None:
                    break
                length = len(log.given)
                if run and length - self._start >= run.longest:
                    why = f"does not end within {run.longest:,} cycles; --longest allows more"
                    raise _SequenceFailed(f"the sequence {run.sequence} {why}")
                yield self._interface.inputs.pack(inputs) ^ self._levels(inputs)
                illegal = 0 if len(log.given) > length else illegal + 1
                outputs = None if illegal else self._outputs.scratch_copy()
                if outputs:
                    outputs.delivered = self._outputs.delivered
        with blamed_on_the_user(f"the sequence {run and run.sequence}"):
            tb.demand_awaits()
            if run and len(log.given) == self._start:
                raise InputError("it plays no cycle, so it checks nothing")

    def _levels(self, inputs: Mapping[str, int]) -> int:
        """A sequence gives a reset's level, and a row says whether it is asserted."""
        return self._interface.inverted & self._interface.inputs.mask(inputs)

    def _resumed(
        self,
        sequence: Coroutine[Any, Any, object],
        outputs: Outputs | None,
        run: DirectedRun | None,
    ) -> dict[str, int] | None:
        """The next inputs, if there are more. An X that a user's sequence has read fails it."""
        inputs, failure = None, None
        try:
            inputs = sequence.send(outputs)
        except StopIteration:
            pass
        except Exception as error:
            failure = error
        if not run:
            if failure:
                raise failure
            return inputs
        if outputs and (unknown := bits_read(outputs) & self._log.samples[-1][1]):
            name = self._interface.outputs.named(unknown)[0]
            raise _SequenceFailed(f"the sequence {run.sequence} reads {name}, which is X or Z")
        if outputs:
            log, width = self._log, self._interface.outputs.width
            unpredicted = bits_read(outputs) & ~(log.before[-1] >> width)
            log.checked |= unpredicted
            log.before[-1] |= unpredicted << width | unpredicted & log.samples[-1][0]
        if isinstance(failure, AssertionError):
            raise _SequenceFailed(f"the sequence {run.sequence} fails: {_asserted(failure)}")
        if failure:
            with blamed_on_the_user(f"the sequence {run.sequence}"):
                raise failure
        return inputs

    def _cycle(self, row: int, is_steered: bool) -> None:
        golden, interface, log, plan = self._golden, self._interface, self._log, self._plan
        reset = self._reset
        if interface.is_conditioned:
            row, reset = conditioned_row(interface, row, reset)
        state = self._state.after_reset() if row & interface.resetting else self._state
        if self.is_hurried:
            state.hurry()
        log.given.append(row)
        if is_steered:
            assert golden.steer
            row = log.given[-1] = self._changed(row, state.steer(golden.steer, self._inputs[row]))
        elif golden.steer and self._hits is not None:  # A fault of the hook must replay too.
            state.steer(golden.steer, self._inputs[row])
        early, pins = Outputs(plan.fields, 0), row
        if self._peeks:
            resets = interface.reset_bit | interface.pulse_bit
            if interface.opens_with_inputs:  # An `anyconst` is chosen as the design is first seen.
                resets |= interface.inputs.mask(interface.random)
            settled = self._session.step(self._pins & ~resets | row & resets, False)
            early = Outputs(plan.fields, settled[0])
        if plan.drivers:
            pins = self._changed(row, state.drive(self._inputs[row], early))
        inputs = self._inputs[pins]
        has_hooks = golden.assume or golden.invariants or (self._covers and self._hits is not None)
        subjects = state.subjects(inputs) if has_hooks else []
        if golden.assume and not all(golden.assume(*subject) for subject in subjects):
            if not self._is_skipping:
                raise _Illegal
            log.given.pop()
            return
        self._state, self._pins, self._reset = state, pins, reset
        log.driven.append(pins)
        log.samples.append(sample := self._session.step(pins))
        if self._peeks and (moved := (settled[0] ^ sample[0]) & bits_read(early)):
            raise ModelFault(plan.feedback(interface.outputs.named(moved)[0], "the inputs"))
        earlier = self._monitor and copy.deepcopy(state.model)
        is_compared = interface.compares_in_reset or not row & interface.reset_bit
        predicts = is_compared and plan.predictors
        predicted = released(interface, self._pack(state.outputs(inputs)), pins) if predicts else 0
        outputs = self._outputs = Outputs(plan.fields, sample[0], len(log.given) - self._start)
        wanted, failure = sample[0], None
        if not row & interface.reset_bit:
            self._hooks(subjects, sample[0])
            try:
                state.observe(inputs, outputs)
            except Exception as error:
                failure = error
            else:
                state.delay(inputs)
                state.tick(inputs)
        if outputs.logged:
            self._transactions[len(log.given) - 1] = outputs.logged
        why = failure.args[0] if isinstance(failure, AssertionError) and failure.args else ""
        if isinstance(why, Unexpected):
            wanted = why.wanted
        width, read = interface.outputs.width, bits_read(outputs) | bits_read(early)
        read, care = read | wanted ^ sample[0], predicted >> width
        log.checked |= care | predicted & (1 << width) - 1 | bits_read(outputs)
        log.before.append(predicted | wanted & read & ~care | read << width)
        if read & sample[1]:  # Whatever the agents made of an X or a Z, that is the failure.
            raise _Differs
        if isinstance(why, Unexpected):
            raise _Differs(why.message)
        if isinstance(failure, AssertionError):
            raise _Asserted(_asserted(failure))
        if failure:
            raise failure
        is_after = interface.sampled_after and predicts
        log.after.append(
            released(interface, self._pack(state.outputs(inputs)), pins) if is_after else 0
        )
        if self._monitor and self._hits is not None:
            reached = self._monitor.sample(earlier, inputs, state.model)
            self._hits.update(name for name in reached if reached[name])

    def _hooks(self, subjects: list[tuple[Any, Inputs]], shown: int) -> None:
        hits = self._hits
        for model, inputs in subjects:
            for name, holds in self._golden.invariants.items():
                check_invariant(name, holds, model, inputs)
            for name, cover, sees_outputs in self._covers:
                if hits is not None and hits[name] < ENOUGH_HITS:
                    more = [Outputs(self._plan.fields, shown)] if sees_outputs else []
                    hits[name] += bool(cover(model, inputs, *more))

    def _changed(self, row: int, values: dict[str, int]) -> int:
        for name, value in values.items():
            offset, mask = self._places[name]
            row ^= ((row >> offset ^ value) & mask) << offset
        return row


def _asserted(failure: AssertionError) -> str:
    """Its message, or else the statement that failed, and the place."""
    frames = [f for f in traceback.extract_tb(failure.__traceback__) if is_users_file(f.filename)]
    said = str(failure).partition("\n")[0] or (frames and frames[-1].line) or "an assert failed"
    return f"{said} ({users_line(failure)})" if frames else str(said)


def _directed(state: Environment) -> list[Directed]:
    agents = [agent for agent in state.agents.values() if hasattr(agent, "sequences")]
    return [sequence for agent in agents for sequence in agent.sequences()]
