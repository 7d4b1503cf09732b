"""A stream's own directed sequences, for what random ones seldom reach. None of this is traced."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sparring_sim.agents.channels import Outlet
from sparring_sim.agents.ends import End
from sparring_sim.agents.joins import JoinWait
from sparring_sim.agents.stream_traffic import Traffic
from sparring_sim.agents.uart import UartOutlet

_DEPTHS = 1_200, 20_000, 300_000
"""How many results may pile up before each drain. A design not full at the last has no limit."""
_AFTERWARDS = 20
"""Quiet cycles at the end of a test sequence, in which a result too many can show."""
_DIRECTED_FRAMES = 3


class Sequenced(Traffic):
    """The part of a stream's agent that drains the design, fills it and keeps it waiting."""

    waited: int
    join: JoinWait | None

    async def drain(self, tb: Any) -> None:
        """Offer nothing and accept all, until nothing more comes or patience runs out."""
        quiet = 0
        while quiet < _AFTERWARDS + self.wiring.patience * bool(self.waited):
            owed = sum(outlet.board.size for outlet in self.outlets)
            o = await tb.cycle(**_raised([end.ready for end in self.wiring.outlets]))
            is_flowing = any(
                x.end.valid.sample(o) and not x.is_stalled
                for x in self.outlets
                if not isinstance(x, UartOutlet)
            )
            is_busy = any(each.is_busy for each in (*self.inlets, *self.outlets))
            quiet = 0 if is_busy or (is_flowing and owed) else quiet + 1

    def sequences(self) -> list[Callable[[Any], Any]]:
        fills = [partial(self._fill, outlet) for outlet in self.outlets if outlet.end.ready]
        ends = self.wiring.inlets if self.join else []
        groups = [[end] for end in ends]
        groups += [[each for each in ends if each is not end] for end in ends if len(ends) > 2]
        alone = [partial(self._offer_alone, group) for group in groups]
        return [*fills, *alone, *[self._frames] * bool(self.wiring.lines)]

    async def _offer_alone(self, ends: Sequence[End], tb: Any) -> None:
        """Offer on some inlets until they have been refused for long, and then on all of them."""
        assert self.join
        wiring, readies = self.wiring, [end.ready for end in self.wiring.outlets]
        for _ in range(_AFTERWARDS + wiring.patience):
            await self._offer(tb, readies, ends)
        for _ in range(_AFTERWARDS * wiring.patience):
            if self.join.alone <= wiring.patience:
                return
            await self._offer(tb, readies, wiring.inlets)

    async def _frames(self, tb: Any) -> None:
        """A few transactions back to back, since a frame may outlast every random sequence."""
        wiring = self.wiring
        readies = [end.ready for end in wiring.outlets]
        for _ in range(_DIRECTED_FRAMES):
            while any(each.is_busy for each in (*self.inlets, *self.outlets)) or self.waited:
                await tb.cycle(**_raised(readies))
            await self._offer(tb, readies, wiring.inlets)

    async def _offer(self, tb: Any, readies: list[Any], inlets: Sequence[End]) -> None:
        wiring = self.wiring
        inputs = {n: tb.random.getrandbits(port.width) for n, port in wiring.offered.items()}
        inputs |= {end.valid.port: 0 for end in wiring.inlets}
        await tb.cycle(**inputs | _raised([*readies, *(end.valid for end in inlets)]))

    async def _fill(self, stalled: Outlet, tb: Any) -> None:
        """Stall one outlet and keep offering, until its results have stopped piling up.

        It drains at lesser depths first, so that a design that never says full fails soon.
        """
        readies = [end.ready for end in self.wiring.outlets if end is not stalled.end]
        for depth in _DEPTHS:
            most = steady = 0
            while most < depth:
                await self._offer(tb, readies, self.wiring.inlets)
                steady = 0 if stalled.board.size > most else steady + 1
                most = max(most, stalled.board.size)
                if steady > 2 * self.wiring.patience + _AFTERWARDS:
                    return
            await self.drain(tb)


def _raised(bits: Sequence[Any]) -> dict[str, int]:
    inputs: dict[str, int] = {}
    for field in filter(None, bits):
        inputs[field.port] = inputs.get(field.port, 0) | 1 << field.shift
    return inputs
