"""The `tb` of a directed sequence, which turns transactions into cycles by asking the agents."""

import inspect
import random
import types
from collections.abc import Callable, Collection, Coroutine, Generator, Mapping
from typing import Any

from sparring_sim.agents.environment import Environment
from sparring_sim.agents.outputs import Outputs
from sparring_sim.ir.ports import Port
from sparring_sim.support.errors import InputError, quoted, unknown

_EAGERNESS = (1.0, 1.0, 0.5, 0.5, 0.2)

Directed = Callable[["Sequencer"], Coroutine[Any, Any, object]]


class Timing:
    """The choices that a protocol leaves open. With no seed, nothing waits and all noise is 0."""

    def __init__(self, seed: int | None = None) -> None:
        self._dice = None if seed is None else random.Random(f"timing {seed}")
        self.is_random = seed is not None
        self._odds: dict[str, float] = {}

    def is_eager(self, port: str) -> bool:
        """Whether a valid or a ready is high in this cycle. Each port has its own odds."""
        if not self._dice:
            return True
        return self._dice.random() < self._odds.setdefault(port, self._dice.choice(_EAGERNESS))

    def noise(self, port: Port) -> int:
        return self._dice.getrandbits(port.width) if self._dice else 0


class Sequencer:
    """`random` is seeded, and gives the same values whatever the design's timing."""

    def __init__(self, state: Callable[[], Environment], seed: int, *, is_users: bool) -> None:
        self.random, self.timing = random.Random(seed), Timing(seed if is_users else None)
        self.received: list[tuple[Collection[object], Any]] = []
        """The outlet's names and the payload of each result that `receive` has yet to return."""
        self._state, self._is_users, self._plan = state, is_users, state().plan
        self._held: dict[str, int] = {}
        self._calls: list[Coroutine[Any, Any, Any]] = []
        self._last = Outputs(self._plan.fields, 0)

    def cycle(self, **inputs: int) -> Coroutine[Any, Any, Outputs]:
        """Play one cycle, and return its outputs. Inputs that no agent drives are otherwise 0."""
        return self._awaited(self._cycle(self._checked(inputs) if self._is_users else inputs))

    def hold(self, **inputs: int) -> None:
        """Keep these inputs at these values from now on, except where `cycle` names them."""
        self._held |= self._checked(inputs)

    def write(
        self, address: int, data: int, mask: int | None = None, *, bus: str | None = None
    ) -> Coroutine[Any, Any, Any]:
        """Returns None or `Bus.ERROR`. `bus` is a prefix, for a bench with several."""
        return self._awaited(self._agent("write", bus).write(self, address, data, mask))

    def read(self, address: int, *, bus: str | None = None) -> Coroutine[Any, Any, Any]:
        """Returns the data or `Bus.ERROR`."""
        return self._awaited(self._agent("read", bus).read(self, address))

    def send(self, payload: Any = None, /, **fields: Any) -> Coroutine[Any, Any, None]:
        """Offer one transaction until it is taken. `inlet=` names one of several."""
        if isinstance(payload, Mapping):
            payload, fields = None, {**payload, **fields}
        inlet = fields.pop("inlet", None)
        return self._awaited(self._agent("send", inlet).send(self, inlet, payload, fields))

    def receive(self, outlet: object = None) -> Coroutine[Any, Any, Any]:
        """The oldest result that has not been returned yet, of this outlet or of any."""
        self._agent("send", outlet)
        return self._awaited(self._receive(outlet))

    def demand_awaits(self) -> None:
        """A call that is not awaited does nothing, and would pass any `assert`."""
        calls, self._calls = self._calls, []
        for call in calls:
            if inspect.getcoroutinestate(call) == inspect.CORO_CREATED:
                call.close()
                name = getattr(call, "__name__", "").lstrip("_")
                raise InputError(f"tb.{name}(...) was called without `await`")

    def _awaited(self, call: Coroutine[Any, Any, Any]) -> Coroutine[Any, Any, Any]:
        earlier, self._calls = self._calls, [call]
        self._calls += [c for c in earlier if inspect.getcoroutinestate(c) == inspect.CORO_CREATED]
        return call

    async def _cycle(self, inputs: Mapping[str, int]) -> Outputs:
        # The noise may be what `assume` forbids, so such a cycle is tried again without it.
        for timing in (self.timing, Timing())[: 1 + self._is_users]:
            if outputs := await _played(self._background(timing) | self._held | dict(inputs)):
                self._last = outputs
                self.received += outputs.delivered
                return outputs
        if self._is_users:
            raise InputError(f"the bench's assume forbids a cycle with {quoted(dict(inputs))}")
        return self._last

    async def _receive(self, outlet: object) -> Any:
        while True:
            for number, (names, _) in enumerate(self.received):
                if outlet is None or outlet in names:
                    return self.received.pop(number)[1]
            await self._cycle({})

    def _background(self, timing: Timing) -> dict[str, int]:
        inputs = {port.name: timing.noise(port) for port in self._plan.random}
        for agent in self._state().agents.values():
            if hasattr(agent, "background"):
                inputs |= agent.background(timing)
        return inputs

    def _agent(self, method: str, name: object) -> Any:
        agents = self._state().agents.values()
        able = [a for a in agents if inspect.iscoroutinefunction(getattr(a, method, None))]
        kind = "a stream" if method == "send" else "a bus that the design is the target of"
        if name is not None:
            able, kind = [a for a in able if a.answers_to(name)], f"{kind}, named {quoted(name)}"
        if len(able) != 1:
            cure = "; say which by its prefix" * (len(able) > 1)
            raise InputError(f"the sequence needs {kind}, and the bench has {len(able)}{cure}")
        return able[0]

    def _checked(self, inputs: dict[str, int]) -> dict[str, int]:
        ports = {**self._plan.inputs, **{name: Port(name) for name in self._plan.controls}}
        inputs = {n if n in ports else n.removesuffix("_"): value for n, value in inputs.items()}
        for name, value in inputs.items():
            if name not in ports:
                raise unknown("input", name, ports)
            if not isinstance(value, int) or not ports[name].lowest <= value <= ports[name].mask:
                raise InputError(f"{name} = {quoted(value)} does not fit {ports[name].width} bits")
        return inputs


@types.coroutine
def _played(inputs: dict[str, int]) -> Generator[dict[str, int], Outputs | None, Outputs | None]:
    """Hands the inputs to the loop, which answers None if `assume` forbids them."""
    return (yield inputs)
