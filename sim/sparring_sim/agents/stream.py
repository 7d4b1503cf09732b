"""Valid/ready streams, checked by their transactions whatever the design's latency."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sparring_sim.agents.channels import Inlet, Outlet, PacketInlet, PacketOutlet
from sparring_sim.agents.ends import End, find_ends
from sparring_sim.agents.environment import Ports, takes
from sparring_sim.agents.joins import JoinWait
from sparring_sim.agents.reference import Machine, Reference
from sparring_sim.agents.rounds import Rounds
from sparring_sim.agents.scoreboards import Sampler
from sparring_sim.agents.stream_reference import ORIGIN, ReferenceEnds
from sparring_sim.agents.stream_sequences import Sequenced
from sparring_sim.agents.uart import Line, PromptOutlet, Uart, UartInlet, UartOutlet
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import ANY, Masked, checked
from sparring_sim.support.errors import InputError, ModelFault, defined_at

Ends = str | Mapping[str, str] | Uart | Sequence[str | Mapping[str, str] | Uart]

MOST_PATIENCE = 50_000
_SINGLE = (bytes, bytearray, int, type(None))
_CHOICE_BITS = 17
"""One says whether to follow a result, and the others which of a transaction's results."""


@dataclass(frozen=True)
class Stream:
    """A model of whole transactions, for a design with handshakes and any latency.

        Stream(lambda i: dict(q=i.a // i.b), "job", "done")

    `inlet` and `outlet` are each a prefix of ports (`job_valid`, `job_ready` and the payload
    `job_*`, or AXI-Stream's names), a map such as `dict(valid="v", ready="r", data="d")`, a `Uart`,
    or a list of those. The model sees one transaction without the prefix, and returns one dict or a
    list of any length. A class with `__call__` is a model with state, which reset makes anew. With
    several inlets it sees `i.inlet`, and with several outlets each result has `outlet=`. With
    `packets=True` it takes and returns `bytes`. The model may also be reference RTL, or
    None, which checks only that the outlets hold still under a stall.

    Results must come in order, hold still under a stall, and not be owed for more than `patience`
    cycles. `valid` may not wait for `ready`. The bench's hooks see a transaction as the model does.
    """

    model: Any
    inlet: Ends
    outlet: Ends
    patience: int = 1000
    packets: bool = False

    def connect(self, ports: Ports) -> Callable[[], "StreamAgent"]:
        return partial(StreamAgent, _Wiring(self, ports))


class _Wiring:
    """A Stream, matched with a design's ports."""

    def __init__(self, stream: Stream, ports: Ports) -> None:
        if not ports.clock:
            raise InputError('a Stream needs a clock; say clock="..."')
        self.is_reference, self.constants = isinstance(stream.model, Reference), ports.constants
        if not (callable(stream.model) or self.is_reference or stream.model is None):
            raise InputError("a Stream's model is a function, a class with __call__, or RTL")
        if not isinstance(stream.patience, int) or not 1 <= stream.patience <= MOST_PATIENCE:
            raise InputError(
                f"a Stream's patience is 1 to {MOST_PATIENCE:,} cycles, not {stream.patience}"
            )
        self.model, self.patience, self.packets = stream.model, stream.patience, stream.packets
        self.has_state = isinstance(stream.model, type) or takes(stream.model, 0)
        self.reset = (ports.reset.name, ports.reset.active) if ports.reset else None
        self.clocks = ports.clocks
        self.inlets, self.outlets = find_ends(stream.inlet, stream.outlet, ports)
        self.is_checked = stream.model is not None
        if self.is_checked and not (self.inlets and self.outlets):
            raise InputError("a Stream with a model needs an inlet and an outlet")
        fields = [field for end in self.inlets for field in (end.valid, *end.payload.values())]
        self.lines = [end for end in (*self.inlets, *self.outlets) if isinstance(end, Line)]
        self.serial_inlets = [end for end in self.inlets if isinstance(end, Line)]
        self.random = {name: width for end in self.lines for name, width in end.random.items()}
        inputs = {**ports.inputs, **{n: Port(n, width) for n, width in self.random.items()}}
        self.offered = {field.port: inputs[field.port] for field in fields}
        pins = {pin for end in (*self.inlets, *self.outlets) for pin in end.pins}
        self.others = [name for name in ports.inputs if name not in pins]
        # A slow UART may rightly spend longer between two frames than the usual patience.
        self.longest_frame = max((end.longest_frame for end in self.lines), default=0)
        self.patience += self.longest_frame
        for end in (*self.inlets, *self.outlets) if stream.packets else ():
            lanes = end.data and end.data.width / 8
            if not (lanes and lanes.is_integer() and end.last) or (
                end.keep and end.keep.width != lanes
            ):
                raise InputError(
                    f"Stream: with packets=True, {end.valid.port} needs a `last`, `data` of whole "
                    f"bytes, and no `keep` or a bit of it for each; it has {', '.join(end.payload)}"
                )
        if getattr(stream.model, "survives_reset", ()):
            raise InputError(
                f"{defined_at(stream.model)}: a reset makes a Stream's model anew, so it cannot "
                "have survives_reset. Use a plain agent, or Reset(name, again=False)"
            )
        if self.lines and (self.is_reference or not self.is_checked):
            raise InputError("a Stream with a Uart needs a model in Python")
        if self.is_reference:
            self.model, self.has_state = ReferenceEnds(stream.model, self), True

    def inlet(self, end: End, in_packets: bool) -> Inlet:
        if isinstance(end, Line):
            return UartInlet(end)
        return PacketInlet(end) if in_packets else Inlet(end)

    def outlet(self, end: End, in_packets: bool) -> Outlet:
        if isinstance(end, Line):
            return UartOutlet(end, len(self.inlets))
        if self.serial_inlets:
            return PromptOutlet(end, len(self.inlets), self.serial_inlets)
        return (PacketOutlet if in_packets else Outlet)(end, len(self.inlets))


class StreamAgent(Sequenced):
    wiring: _Wiring

    def __init__(self, wiring: _Wiring) -> None:
        self.wiring, count = wiring, len(wiring.inlets)
        self.model: Any = wiring.model() if wiring.has_state else None
        self.inlets = [wiring.inlet(end, wiring.packets) for end in wiring.inlets]
        self.outlets = [wiring.outlet(end, wiring.packets) for end in wiring.outlets]
        # The model is asked at the offer, since a design may answer before it lets go of its
        # input. But one with state must see several inlets in the order that the design chose.
        self.asks_at_offer = count == 1 or not wiring.has_state
        self.is_checked, self.is_sampled = wiring.is_checked, False
        self.patience, self.is_excused, self.is_stalling = wiring.patience, False, False
        self.open_packets = {}
        self.waited = self.waited_unready = 0
        self.rounds = Rounds(wiring.clocks)
        may_join = not (self.asks_at_offer or wiring.is_reference)
        self.join = JoinWait(count) if may_join else None
        self.survives_reset = ("kept",) * (wiring.is_reference and wiring.model.machine.keeps_state)
        self.unsettled = 0
        """The cycles for which the design may still be at work on its last transaction."""

    @property
    def kept(self) -> int:
        """The reference's state after a reset."""
        machine: Machine = self.wiring.model.machine
        return machine.after_reset(self.model.state, self.unsettled > 0) if self.model else 0

    @kept.setter
    def kept(self, state: int) -> None:
        if self.model:
            self.model.state = state

    @property
    def random(self) -> dict[str, int]:
        return dict(self.wiring.random)

    @property
    def longest_frame(self) -> int:
        return self.wiring.longest_frame

    @property
    def opening_inputs(self) -> dict[str, int]:
        valids = {end.valid.port: 0 for end in self.wiring.inlets}
        return valids | {end.pin.port: 1 for end in self.wiring.serial_inlets}

    def describe(self) -> str:
        ends = [*self.wiring.inlets, *self.wiring.outlets]
        names = ", ".join(str(end.names[-1]) for end in ends)
        return "" if self.is_checked else f"streams {names}: handshakes only"

    def abstract(self) -> dict[str, int]:
        if self.wiring.packets:
            raise NotImplementedError("whole packets have no limit to their length")
        if self.wiring.is_reference:
            self.model.unroll()
        self.is_sampled, self.asks_at_offer = True, len(self.inlets) == 1
        for outlet in self.outlets:
            outlet.board = Sampler(len(self.inlets))
        return {f"choice {number}": _CHOICE_BITS for number in range(len(self.inlets))}

    def protocol_only(self) -> None:
        self.is_checked, self.model = False, None
        self.inlets = [self.wiring.inlet(end, False) for end in self.wiring.inlets]
        self.outlets = [self.wiring.outlet(end, False) for end in self.wiring.outlets]

    def drive(self, i: Any) -> dict[str, int]:
        driven, reset = {name: i[name] for name in self.wiring.offered}, self.wiring.reset
        for inlet in self.inlets:
            inlet.drive(i, driven, reset is not None and i[reset[0]] == reset[1])
        for outlet in self.outlets:
            outlet.drive(i, driven)
        return driven

    def transactions(self, i: Any) -> list[tuple[Any, Any]]:
        if not self.wiring.is_checked:
            return [(None, i)]
        if not self.is_checked and (self.wiring.has_state or self.wiring.packets):
            return []
        return [
            (self.model, transaction)
            for inlet in self.inlets
            if inlet.end.valid.read(i) and not inlet.is_stalled and inlet.end.has_edge(i)
            for transaction in self._offered(inlet, i)
        ]

    def steered(self, i: Any, transaction: Any, hook: Any) -> dict[str, int]:
        inputs, fields = {}, hook(self.model, transaction)
        if not self.wiring.is_checked:
            return dict(fields)
        for end in self.wiring.inlets:
            if len(self.inlets) == 1 or transaction.inlet == end.name:
                for key, value in checked(fields, end.shapes, hook, True).items():
                    if value is not ANY:
                        field = end.payload[key]
                        inputs[field.port] = field.put(i[field.port], value)
        return inputs

    def tick(self, i: Any, o: Any) -> None:
        if o.cycle_number:
            self.log(i, o)
        is_withholding = self.withholds_input(i, o)
        taken = [self._feed(number, inlet, i, o) for number, inlet in enumerate(self.inlets)]
        shown = [
            outlet.end.has_edge(i) and outlet.tick(i, o, self.is_checked, self.wiring.is_checked)
            for outlet in self.outlets
        ]
        self.is_stalling = is_withholding or any(outlet.is_stalled for outlet in self.outlets)
        if not self.is_checked:
            return
        is_more_coming = any(inlet.is_mid_packet or inlet.is_stalled for inlet in self.inlets)
        for outlet in self.outlets:
            outlet.settle(o, is_more_coming)
        self._count_waiting(i, o, taken, shown)

    def _count_waiting(self, i: Any, o: Any, taken: list[bool], shown: list[bool]) -> None:
        # An arbiter may rightly wait for the rest of one inlet's packet, and keep the others out.
        is_excused = len(self.inlets) > 1 and any(
            inlet.is_mid_packet and not inlet.end.valid.read(i) for inlet in self.inlets
        )
        is_excused |= self.is_excused or any(inlet.is_busy for inlet in self.inlets)
        is_owed = any(outlet.board.size > 0 for outlet in self.outlets)
        refused = [inlet.is_stalled for inlet in self.inlets]
        ends_round, is_moving = self.rounds.ends(i), any(taken) or any(shown)
        if self.survives_reset:
            is_active = is_owed or is_moving or any(refused)
            self.unsettled = self.wiring.model.machine.unsettled(
                self.unsettled - ends_round, is_active
            )
        is_ready = all(outlet.is_ready(i) for outlet in self.outlets)
        if self.join:
            is_idle = is_ready and not (is_owed or is_excused or is_moving)
            self.join.count(refused, taken, is_idle, ends_round, self.patience)
            for inlet, waits in zip(self.inlets, self.join.waiting, strict=True):
                if waits and self.join.passed_over > self.patience:
                    self._not_taken(o, inlet)
        is_waiting = is_owed or (any(refused) and not self._waits_for_input(i))
        is_another_inlets_turn = any(refused) and any(taken)
        if any(shown) or is_excused or is_another_inlets_turn or not is_waiting:
            self.waited = self.waited_unready = 0
        elif not ends_round:
            return
        elif is_ready:
            self.waited, self.waited_unready = self.waited + 1, 0
            if self.waited > self.patience:
                self._lose_patience(o)
        elif is_owed or not self.asks_at_offer:
            self.waited_unready += 1
            # The limit is longer, so that a result that is simply lost is reported as that.
            if self.waited_unready > 2 * self.patience:
                for outlet in self.outlets:
                    if outlet.board.size or not is_owed:
                        outlet.expect_valid(o, 1, "valid waits for ready, and may not")

    def _waits_for_input(self, i: Any) -> bool:
        """Whether the design may rightly refuse what is on offer, although it owes nothing.

        A join takes from one inlet only together with another. It is told from a design that is
        stuck by asking a copy of the model, which has no result for the offers either.
        """
        is_reference = self.wiring.is_reference
        if not self.wiring.has_state or (is_reference and self.is_sampled):
            return False
        if self.asks_at_offer:
            return bool(is_reference and self.model.is_blocked)
        trial = copy.deepcopy(self.model)
        for inlet in self.inlets:
            for transaction in self._offered(inlet, i) if inlet.is_stalled else ():
                if self._results(trial, transaction):
                    return False
        return trial.is_blocked if is_reference else not all(x.is_stalled for x in self.inlets)

    def _feed(self, number: int, inlet: Inlet, i: Any, o: Any) -> bool:
        """Returns whether the design takes an offer."""
        end = inlet.end
        if not end.has_edge(i):
            return False
        is_offered = bool(end.valid.read(i))
        is_taken = is_offered and (not end.ready or bool(end.ready.sample(o)))
        is_due = is_offered and not inlet.is_stalled if self.asks_at_offer else is_taken
        if is_due and self.is_checked:
            for transaction in self._offered(inlet, i):
                self._owe(number, self._results(self.model, transaction), i)
        inlet.tick(i, is_offered, is_taken)
        return is_taken

    def _offered(self, inlet: Inlet, i: Any) -> list[Any]:
        others = {name: i[name] for name in self.wiring.others}
        if len(self.inlets) > 1:
            others["inlet"] = inlet.end.name
        return inlet.transactions(i, others)

    def _results(self, state: Any, transaction: Any) -> list[Any]:
        model = state if self.wiring.has_state else self.wiring.model
        try:
            results = model(transaction)
            is_one = hasattr(results, "keys") or isinstance(results, _SINGLE)
            return [results] if is_one else list(results)
        except AssertionError as error:  # It would be taken for a failure of the design.
            raise ModelFault from error

    def _owe(self, inlet: int, results: list[Any], i: Any) -> None:
        source, choice = self.wiring.model, i[f"choice {inlet}"] if self.is_sampled else 0
        chosen = choice >> 1 & (1 << max(len(results) - 1, 0).bit_length()) - 1
        for number, result in enumerate(results):
            is_chosen = bool(choice & 1) and number == chosen
            inlet = result.pop(ORIGIN, inlet) if self.wiring.is_reference else inlet
            if len(self.outlets) == 1:
                self.outlets[0].owe(inlet, result, source, is_chosen)
                continue
            names = [outlet.end.name for outlet in self.outlets]
            if not hasattr(result, "keys") or result.get("outlet") not in names:
                raise ModelFault(f"{defined_at(source)}: each result needs outlet=, one of {names}")
            fields = {key: value for key, value in result.items() if key != "outlet"}
            for outlet in self.outlets:
                if outlet.end.name == result["outlet"]:
                    outlet.owe(inlet, fields, source, is_chosen)

    def _lose_patience(self, o: Any) -> None:
        for inlet in self.inlets:
            self._not_taken(o, inlet)
        why = f"a result is lost: still owed after {self.wiring.patience:,} cycles"
        for outlet in self.outlets:
            if outlet.board.size:
                outlet.expect_valid(o, 1, why)

    def _not_taken(self, o: Any, inlet: Inlet) -> None:
        if inlet.is_stalled and (ready := inlet.end.ready):
            why = f"an offer is still not taken after {self.wiring.patience:,} cycles"
            o.expect({ready.port: Masked(1 << ready.shift, 1 << ready.shift)}, why)
