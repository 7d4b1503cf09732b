"""Memory-mapped buses: AXI4-Lite, APB and Wishbone, all checked against one kind of model.

`Bus` finds the ports, and `wiring` turns them into addresses, data and replies. If the design is
the target, a `requester` drives it and `scoreboards` say what it may answer. If it is the
initiator, a `responder` answers from the model. Each protocol's file holds its rules for both.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar

from sparring_sim.agents.buses.apb import ApbRequester, ApbResponder
from sparring_sim.agents.buses.axi import AxiRequester, AxiResponder
from sparring_sim.agents.buses.reference import ReferenceBus
from sparring_sim.agents.buses.wiring import ERROR, Response, Wiring
from sparring_sim.agents.buses.wishbone import WishboneRequester, WishboneResponder
from sparring_sim.agents.discovery import APB, AXI, WISHBONE
from sparring_sim.agents.environment import Ports
from sparring_sim.agents.reference import Reference

_AGENTS: dict[str, tuple[type, type]] = {
    AXI: (AxiResponder, AxiRequester),
    APB: (ApbResponder, ApbRequester),
    WISHBONE: (WishboneResponder, WishboneRequester),
}


@dataclass(frozen=True)
class Bus:
    """A model of reads and writes, for a design with an AXI4-Lite, APB or Wishbone port.

        class Registers:
            def __init__(self):
                self.words = [0] * 4

            def write(self, address, data, mask):
                self.words[address // 4] = self.words[address // 4] & ~mask | data & mask

            def read(self, address):
                return self.words[address // 4]

        Bus(Registers, "s_axil")

    `address` is an aligned byte address, and `mask` has a 1 in each bit that is written. `read` may
    return `ANY` or `Masked`, and either method `Bus.ERROR`. The model may also have `outputs(i)`,
    which is compared while no write is under way, and `tick(i)`. With no model, only the protocol
    is checked. Where the design is the initiator, the model answers it.

    prefix          That of the ports' names, or a map such as `dict(psel="sel", paddr="index")`.
    patience        The cycles for which the design may keep the bus waiting.
    word_addressed  The address port counts words, although it is declared down to bit 0.
    pipelined       Wishbone is pipelined, although it has no STALL.
    zero_latency    An AXI4-Lite response may come in the cycle in which its request is accepted.
    """

    ERROR: ClassVar[Response] = ERROR

    model: Any = None
    prefix: str | Mapping[str, str] = ""
    patience: int = 1000
    _: KW_ONLY
    word_addressed: bool = False
    pipelined: bool = False
    zero_latency: bool = False

    def connect(self, ports: Ports) -> Callable[[], Any]:
        model: Any = self.model
        if is_reference := isinstance(model, Reference):
            bare = Wiring(replace(self, model=None), ports, is_reference=True)
            model = ReferenceBus(model, bare, ports.constants)
        wiring = Wiring(replace(self, model=model), ports, is_reference=is_reference)
        return partial(_AGENTS[wiring.protocol][wiring.is_target], wiring)
