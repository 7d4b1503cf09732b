"""Judging a valid/ready stream by its transactions, whatever its latency."""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from sparring_sim.backends.samples import Samples
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Interface
from sparring_sim.dut.ports import Words, rows_of
from sparring_sim.dut.values import ANY
from sparring_sim.lockstep.cpython import fault_text
from sparring_sim.lockstep.expected import Expected, Wanted
from sparring_sim.lockstep.packing import InputsByRow, checked, packer
from sparring_sim.support.errors import InputError, defined_at
from sparring_sim.testbench.behaviour import takes_nothing
from sparring_sim.testbench.stream import Transactions

_AFTERWARDS = 20
"""Clocks in which a result too many can show."""

Result = tuple[int, int]
"""A row of outputs, and its judged bits."""


class _Illegal(Exception):
    pass


class _ModelRaised(Exception):
    pass


def _quietly(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise _ModelRaised from error


class Scoreboard:
    """Says what each clock should have shown, given what the design showed before it."""

    clocks_per_second = 250_000

    def __init__(self, golden: Transactions, interface: Interface) -> None:
        self._golden, self._interface = golden, interface
        inputs, outputs, inlet, outlet = (
            interface.inputs,
            interface.outputs,
            golden.inlet,
            golden.outlet,
        )
        handshake = {inlet.valid, outlet.ready, *inlet.payload.values()}
        names = {port.name: port.name for port in interface.data if port.name not in handshake}
        if inlet.valid.lower().endswith("tvalid"):
            names |= {name.removeprefix("t"): port for name, port in inlet.payload.items()}
        self._transactions = InputsByRow(
            inputs, 0, {**names, **inlet.payload} or {"valid": inlet.valid}
        )
        self._pack = packer(outputs, outlet.payload, golden.stream.model)
        self._offered = inputs.mask([inlet.valid])
        self._offer = inputs.mask([inlet.valid, *inlet.payload.values()])
        self._accepting = inputs.mask(filter(None, [outlet.ready]))
        self._taken = outputs.mask(filter(None, [inlet.ready]))
        self._valid = outputs.mask([outlet.valid])
        self._payload = outputs.mask(outlet.payload.values())

    def drain(self, patient: bool = True) -> Words:
        """Clocks that offer nothing and accept all. If patient, enough to see a result lost."""
        clocks = _AFTERWARDS + self._golden.stream.patience * patient
        return self._interface.inputs.array([self._accepting] * clocks)

    def draft(self, episodes: Episodes) -> Episodes:
        """Make stimulus of random episodes: steer every other one, keep to `assume`, and drain."""
        drafted = []
        for number, episode in enumerate(episodes):
            steering = self._golden.steer is not None and number % 2 == 1
            if steering or self._golden.assume:
                episode = self._interface.inputs.array(self._offers(rows_of(episode), steering))
            drafted.append(Episodes.of([episode, self.drain(number % 8 == 1)]).inputs)
        return Episodes.of(drafted)

    def _offers(self, rows: list[int], steering: bool) -> list[int]:
        assume = self._golden.assume
        with suppress(_ModelRaised):  # the scoreboard meets it again, and reports it
            model, call = _quietly(self._new_model)
            for index, row in enumerate(rows):
                if not row & self._offered:
                    continue
                if steering:
                    row = rows[index] = self._steered(model, row)
                if assume and not _quietly(assume, model, self._transactions[row]):
                    rows[index] &= ~self._offer
                elif model is not None:
                    _quietly(call, self._transactions[row])
        return rows

    def _steered(self, model: Any, row: int) -> int:
        layout, names = self._interface.inputs, self._golden.inlet.payload
        steer = self._golden.steer
        assert steer
        try:
            wished = checked(steer(model, self._transactions[row]), layout, names, partial=True)
        except InputError as error:
            raise InputError(f"{defined_at(steer)}: steer: {error}") from None
        except (Exception, SystemExit) as error:
            raise InputError(fault_text(error, steer)) from None
        values = {names[key]: value for key, value in wished.items() if value is not ANY}
        return row & ~layout.mask(values) | layout.pack(values)

    def as_driven(self, episode: Words, shown: Words) -> Words:
        """The episode with each stalled offer repeated, as the driver repeats it."""
        rows, held = [], 0
        for row, outputs in zip(rows_of(episode), rows_of(shown), strict=False):
            row = row & ~self._offer | held if held else row
            row &= ~self._offered if row & self._interface.reset_bit else -1
            held = row & self._offer if row & self._offered and self._taken & ~outputs else 0
            rows.append(row)
        return self._interface.inputs.array(rows)

    def predict(
        self, episodes: Episodes, samples: Samples | None, covering: bool = False
    ) -> Expected:
        assert samples is not None
        layout = self._interface.outputs
        rows, shown = rows_of(episodes.inputs), rows_of(samples.before.values)
        expected = Expected(Wanted(layout.zeros(0), layout.zeros(0)))
        wanted: list[Result] = []
        for number in range(len(episodes)):
            span = episodes.span(number)
            stop = samples.stops.get(number)
            end = span.start + max(0, stop.clock - 1) if stop else span.stop
            try:
                remark = self._judge(
                    rows[span.start : end], shown[span.start : end], wanted, expected
                )
                if remark:
                    expected.remarks[len(wanted) - 1] = remark
            except _Illegal:
                expected.illegal[number] = len(wanted) - span.start + 1
            except (Exception, SystemExit) as error:
                text = fault_text(error, self._golden.stream.model)
                expected.faults[number] = len(wanted) - span.start + 1, text
            wanted += [(0, 0)] * (span.stop - len(wanted))
        expected.before = Wanted(*(layout.array(side) for side in zip(*wanted, strict=True)))
        return expected

    def _new_model(self) -> tuple[Any, Callable[[Any], Any]]:
        given = self._golden.stream.model
        if isinstance(given, type) or takes_nothing(given):
            model = given()
            return model, model
        return None, given

    def _results(
        self, model: Any, call: Callable[[Any], Any], row: int, expected: Expected
    ) -> list[Result]:
        golden, transaction = self._golden, self._transactions[row]
        if golden.assume and not golden.assume(model, transaction):
            raise _Illegal
        for name, cover in golden.covers.items():
            expected.hits[name] += bool(cover(model, transaction))
        results = call(transaction)
        is_many = hasattr(results, "__iter__") and not isinstance(results, Mapping)
        packed = [self._pack(result) for result in (results if is_many else [results])]
        return [divmod(row, 1 << self._interface.outputs.width)[::-1] for row in packed]

    def _judge(
        self, rows: list[int], shown: list[int], wanted: list[Result], expected: Expected
    ) -> str:
        """Append what each clock should show, up to one that does not. Gives what is wrong."""
        valid, taken, payload, accepting = self._valid, self._taken, self._payload, self._accepting
        interface, patience = self._interface, self._golden.stream.patience
        model, call = self._new_model()
        owed: deque[Result] = deque()
        last = stalled = None
        offering, waited = False, 0
        for row, outputs in zip(rows, shown, strict=True):
            if row & interface.renewing:
                model, call = self._new_model()
                owed.clear()
                last, stalled, waited = None, None, 0
                offering = offering and not row & interface.reset_bit
                if row & interface.reset_bit:
                    wanted.append((0, 0))
                    continue
            # At the offer, because a design may answer before it lets go of its input.
            if row & self._offered and not offering:
                owed += self._results(model, call, row, expected)
                offering = True
            accepted = row & accepting == accepting
            # The handshake may be anything but X.
            want, care, remark = outputs & (valid | taken), valid | taken * offering, ""
            if stalled is not None:
                judged = owed[0][1] if owed else payload
                want, care = want & taken | valid | stalled, care | judged
                remark = "valid or the payload changed under a stall"
            if outputs & valid and not (want ^ outputs) & care:
                stalled, waited = None if accepted else outputs & payload, 0
                if accepted and owed:
                    result = owed.popleft()
                    want, care = want & ~payload | result[0], care | result[1]
                    remark = (
                        _misfit(outputs, last, owed) if (result[0] ^ outputs) & result[1] else ""
                    )
                    last = result
                elif accepted:
                    want, remark = (
                        want & ~valid,
                        "a result came that is not owed: doubled, or never asked for",
                    )
            elif accepted and (owed or offering) and (waited := waited + 1) > patience:
                late = f"after {patience:,} clocks"
                if offering and taken & ~outputs:
                    want, remark = want | taken, f"an offer is still not taken {late}"
                elif owed:
                    want, remark = want | valid, f"a result is lost: still owed {late}"
            if offering and outputs & taken == taken:
                offering, waited = False, waited if owed else 0
            wanted.append((want, care))
            if (want ^ outputs) & care:
                return remark
        return ""


def _misfit(outputs: int, last: Result | None, owed: deque[Result]) -> str:
    if any(not (row ^ outputs) & care for row, care in owed):
        return "a result is lost or out of order: this one was owed later"
    if last and not (last[0] ^ outputs) & last[1]:
        return "a wrong result, or the last one doubled"
    return "a wrong result"
