"""The agent that drives a design which is the target of a bus, and checks what it answers."""

from abc import abstractmethod
from typing import Any

from sparring_sim.agents.buses.agent import BusAgent
from sparring_sim.agents.buses.handshakes import Sender, fitted, spread
from sparring_sim.agents.buses.scoreboards import Access, Timed, orders, scoreboards, surviving
from sparring_sim.agents.buses.wiring import ERROR, KINDS, READ, SUBJECT, WRITE, Request, Wiring
from sparring_sim.agents.discovery import AXI, plain_name
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError

_DEPTHS = (2, 4, 8, 16, 64)
"""The outstanding accesses of a kind that a traced copy has room for, in turn."""
_MUTANTS_DEPTH = 8
_QUIET_CYCLES = 4
LOST = SUBJECT + " is never answered"
NOT_TAKEN = "the {} {:#x} is not accepted after {:,} cycles"


class Requester(BusAgent):
    """What the protocols share: the model, the accesses under way, and the limit on waiting.

    Requests come from the random inputs, which `drive` makes legal. Nothing limits how many are
    outstanding but the design.
    """

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.depth = 0
        self.boards = scoreboards(wiring, wiring.model()) if wiring.model else []
        self.owed: tuple[list[tuple[int, int]], ...] = ([], [])
        """For each kind, the address of each access that is accepted, and the cycle of that."""
        self.senders: tuple[list[Sender], ...] = ([], [])
        """For each kind, its channels. One that serves both is listed for reads alone."""
        self.is_awake = self.is_writing = self.is_torn = self.reads_all = False
        self.unsettled = 0
        """The cycles for which the design may still be at work on its last access."""

    @abstractmethod
    def requests(self, i: Any) -> dict[str, int]:
        """The inputs, made legal."""

    @abstractmethod
    def watch(self, i: Any, o: Any) -> tuple[Access, Access]:
        """Check one cycle against the protocol."""

    @abstractmethod
    def give_up(self, i: Any, o: Any) -> None:
        """Fail the design for what it owes."""

    def controls(self, kind: int) -> dict[str, int]:
        """The inputs that a request of this kind needs, besides its valid and its payload."""
        return {port.name: kind for port in self.wiring.ports("pwrite", "we")}

    def describe(self) -> str:
        wiring = self.wiring
        notes = ["aligned accesses" if self._is_aligned else ""]
        notes += ["protocol only" if not wiring.model else ""]
        notes += ["any number of retries" if "rty" in wiring.pins else ""]
        if wiring.survivors and not wiring.is_reference:
            notes.append("no data checked after a reset in mid-write")
        return ", ".join(filter(None, [str(wiring), *notes]))

    def abstract(self, attempt: int = 0) -> None:
        timings = orders(self.wiring) if self.boards else [""]
        size, timing = divmod(attempt, len(timings))
        if size >= len(_DEPTHS):
            raise NotImplementedError(
                "the bus's accesses take effect at no fixed time from their acceptance or their "
                f"response, or more than {_DEPTHS[-1]} are outstanding"
            )
        self.depth = _DEPTHS[size]
        if self.boards and self.wiring.is_reference:
            self.boards[0].model.unroll()
        self.boards = [Timed(self.wiring, each.model, timings[timing]) for each in self.boards[:1]]

    def protocol_only(self) -> None:
        self.boards, self.depth, self.reads_all, self.survives_reset = [], _MUTANTS_DEPTH, True, ()

    @property
    def kept(self) -> tuple[bool, list[Any]]:
        """Nothing says whether a write that a reset cuts short has reached a memory."""
        values = self.wiring.kept(self.boards[0].model) if self.boards else []
        if self.wiring.is_reference:
            machine = self.wiring.model.machine
            return False, [machine.after_reset(state, self.unsettled > 0) for state in values]
        return self.is_torn or self.is_writing, values

    @kept.setter
    def kept(self, kept: tuple[bool, list[Any]]) -> None:
        self.is_torn = kept[0]
        self.wiring.restore([board.model for board in self.boards], kept[1])

    @property
    def _is_aligned(self) -> bool:
        """With no model, nothing says that an address on APB or Wishbone counts bytes."""
        return self.wiring.model is not None or self.wiring.protocol == AXI

    @property
    def model(self) -> Any:
        return self.boards[0].model if self.boards else None

    def drive(self, i: Any) -> dict[str, int]:
        wiring, driven = self.wiring, self.requests(i)
        for port, shift in zip(wiring.addresses, wiring.shifts, strict=True):
            if port and self._is_aligned:
                driven[port.name] &= -1 << max(0, wiring.byte_bits - shift)
        # Each protocol keeps the bus idle until the edge after the reset.
        if not self.is_awake:
            driven.update({port.name: 0 for port in wiring.valids})
        return fitted(driven, wiring.inputs)

    def edge(self, i: Any, o: Any) -> None:
        accesses = self.watch(i, o)
        is_writing = self.is_writing or accesses[WRITE].is_finished
        if len(self.boards) > 1 and not self.is_torn:
            self.boards = surviving(self.boards, i, o, accesses, is_writing)
        elif self.boards and not self.is_torn:
            self.boards[0].step(i, o, accesses, is_writing)
        if self.reads_all:
            self._read_all(o, accesses, is_writing)
        for owed in self.owed if self.depth else ():
            assert len(owed) <= self.depth
        if self.wiring.is_reference and self.survives_reset:
            is_active = any(self.owed) or any(
                each.is_offered or each.is_finished for each in accesses
            )
            self.unsettled = self.wiring.model.machine.unsettled(self.unsettled - 1, is_active)
        self.is_awake = True

    def _read_all(self, o: Any, accesses: tuple[Access, Access], is_writing: bool) -> None:
        wiring = self.wiring
        shown = [(wiring.errors[kind], accesses[kind].is_answered) for kind in KINDS]
        shown += [(wiring.data[READ], accesses[READ].is_answered)]
        shown += [(port, not is_writing) for port in wiring.others.values() if wiring.has_outputs]
        for port, is_read in shown:
            if port:
                o[port.name, port.mask if is_read else 0]

    def about(self, kind: int) -> tuple[Any, ...]:
        """What `SUBJECT` says of the oldest access."""
        return self.wiring.nouns[kind], *(self.owed[kind][0] if self.owed[kind] else (0, 0))

    def accept(self, o: Any, kind: int, request: Request) -> None:
        self.owed[kind].append((request.address, o.cycle_number))
        self.wiring.log_request(o, kind, request)

    def finish(self, o: Any, kind: int, is_retried: bool = False) -> None:
        wiring, (address, _) = self.wiring, self.owed[kind].pop(0)
        error, data, noun = wiring.errors[kind], wiring.data[READ], wiring.nouns[kind]
        if is_retried:
            o.log_transaction("the {} {:#x} is answered with a retry", noun, address)
        elif error and o[error.name] >> wiring.error_bit:
            o.log_transaction("the {} {:#x} is answered with an error", noun, address)
        elif data and kind == READ:
            o.log_transaction("the {} {:#x} returns {:#x}", noun, address, o.glance(data.name))
        else:
            o.log_transaction("the {} {:#x} is answered", noun, address)

    def wait(self, i: Any, o: Any, is_waiting: bool, is_busy: bool, halves: int = 2) -> None:
        """`is_busy` says that the bus moves or that the bench holds it up. Either ends a wait."""
        self.is_stalling = is_busy
        if self.is_out_of_patience(is_waiting and not is_busy, halves):
            self.give_up(i, o)

    def background(self, timing: Any) -> dict[str, int]:
        wiring = self.wiring
        payload = [port for senders in self.senders for each in senders for port in each.payload]
        inputs = {
            port.name: timing.noise(port) for port in payload + wiring.ports("penable", "cyc")
        }
        if "stb" not in wiring.pins and "cyc" in wiring.pins:
            del inputs[wiring.pins["cyc"].name]
        return inputs | {p.name: timing.is_eager(p.name) for p in wiring.ports("bready", "rready")}

    def unfinished(self) -> dict[str, int]:
        """The inputs that complete a request which has been begun."""
        return {}

    async def drain(self, tb: Any) -> None:
        quiet = 0
        for _ in range(self.wiring.patience + 100 * _QUIET_CYCLES):
            await tb.cycle(**self.unfinished())
            is_stalled = any(each.stalled for senders in self.senders for each in senders)
            quiet = 0 if is_stalled or self.is_writing or any(self.owed) else quiet + 1
            if quiet >= _QUIET_CYCLES:
                return

    def answers_to(self, name: str) -> bool:
        return plain_name(name) == self.wiring.name

    async def read(self, tb: Any, address: int) -> Any:
        o, port = await self._access(tb, READ, Request(address, 0, -1)), self.wiring.data[READ]
        return ERROR if o is None else o[port.name, -1] if port else 0

    async def write(self, tb: Any, address: int, data: int, mask: int | None) -> Any:
        wiring, count = self.wiring, self.wiring.strobes.width if self.wiring.strobes else 1
        whole, share = (1 << wiring.width) - 1, wiring.width // count
        if not isinstance(data, int) or not 0 <= data <= whole:
            raise InputError(f"tb.write: {data!r} does not fit the bus's {wiring.width} bits")
        mask = whole if mask is None else mask
        strobes = sum((mask >> share * lane & 1) << lane for lane in range(count))
        if spread(strobes, count, wiring.width) != mask or not (wiring.strobes or mask):
            raise InputError(f"tb.write: the bus's strobes cannot express the mask {mask:#x}")
        o = await self._access(tb, WRITE, Request(address, data, strobes))
        return ERROR if o is None else None

    async def _access(self, tb: Any, kind: int, request: Request) -> Any:
        """Returns the outputs with the response, or None if that is an error."""
        wiring, inputs = self.wiring, self._inputs(kind, request)
        while True:
            left = self.senders[kind] or self.senders[READ]
            while left:
                valids = {each.valid.name: tb.timing.is_eager(each.valid.name) for each in left}
                o = await tb.cycle(**valids, **(inputs if any(valids.values()) else {}))
                left = [each for each in left if not each.taken]
            while self.owed[kind]:
                o = await tb.cycle()
            if not any(o[port.name] for port in wiring.ports("rty")):
                error = wiring.errors[kind]
                return None if error and o[error.name] >> wiring.error_bit else o

    def _inputs(self, kind: int, request: Request) -> dict[str, int]:
        wiring, port, shift = self.wiring, self.wiring.addresses[kind], self.wiring.shifts[kind]
        step = 1 << max(shift, wiring.byte_bits if self._is_aligned else 0)
        end = 1 << port.width + shift if port else 1
        if kind not in wiring.kinds:
            raise InputError(f"{wiring} takes no {('read', 'write')[kind]}")
        if not isinstance(request.address, int) or request.address not in range(0, end, step):
            raise InputError(
                f"the address {request.address!r} is not a multiple of {step} below {end:#x}"
            )
        values = ((port, request.address >> shift), (wiring.strobes, request.strobes))
        inputs = {each.name: value & each.mask for each, value in values if each}
        if kind == WRITE and (port := wiring.data[WRITE]):
            inputs[port.name] = request.data & port.mask
        # Protection and tags may decide whether an access is allowed, so they are not left random.
        senders = self.senders[kind] or self.senders[READ]
        payload = {port.name: 0 for each in senders for port in each.payload}
        return payload | inputs | self.controls(kind)


class InOrderRequester(Requester):
    """Reads and writes share the request's signals, and come back in order."""

    def __init__(self, wiring: Wiring, valid: Port, payload: list[Port]) -> None:
        super().__init__(wiring)
        self.senders[READ].append(Sender(valid, None, payload))
        self.order: list[int] = []
        """The kinds of the accesses that are owed."""

    @property
    def sender(self) -> Sender:
        return self.senders[READ][0]

    def exchange(
        self, i: Any, o: Any, is_accepted: bool, is_ended: bool, is_retried: bool = False
    ) -> tuple[Access, Access]:
        wiring, accesses = self.wiring, []
        new = wiring.kind(i.__getitem__)
        if is_accepted:
            self.order.append(new)
        oldest = self.order.pop(0) if is_ended else None
        for kind in KINDS:
            request = wiring.request(kind, i.__getitem__)
            if begins := is_accepted and new == kind:
                self.accept(o, kind, request)
            about, ends = self.about(kind), oldest == kind
            if ends:
                self.finish(o, kind, is_retried)
            accesses.append(Access(request, begins, begins, ends, ends, ends and is_retried, about))
        self.is_writing = bool(self.owed[WRITE] or (self.sender.stalled and new == WRITE))
        if self.depth:
            assert len(self.order) <= (self.depth if wiring.is_pipelined else 1)
        return accesses[READ], accesses[WRITE]

    def owes(self, o: Any, port: Port) -> None:
        for kind in KINDS:
            if self.order and self.order[0] == kind:
                o.expect({port.name: 1}, LOST, *self.about(kind))
