"""The design as two files of plain Verilog-2005."""

from amaranth import ClockDomain, ClockSignal, Fragment, Instance, ResetSignal
from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.build import Platform
from amaranth.lib import wiring

from sparring_hdl.game_top import GameTop
from sparring_hdl.lowering import to_verilog
from sparring_hdl.shop import Shop, ShopPorts


class _ShopInstance(ShopPorts):
    """Refers to the module in shop.v, so that game_top.v holds no copy of it."""

    def elaborate(self, platform: Platform | None) -> Instance:
        ports = {
            f"{'i' if member.flow == wiring.In else 'o'}_{name}": getattr(self, name)
            for name, member in self.signature.members.items()
        }
        return Instance("shop", i_clk=ClockSignal(), i_rst=ResetSignal(), **ports)


def export_verilog(*, tuned: bool = False) -> dict[str, str]:
    """File name to text, for game_top.v and shop.v. The same source gives the same bytes."""
    return {
        "game_top.v": _convert(GameTop(tuned=tuned, _shop=_ShopInstance), "game_top"),
        "shop.v": _convert(Shop(), "shop"),
    }


def _convert(design: wiring.Component, name: str) -> str:
    fragment = Fragment.get(design, None)
    fragment.add_domains(ClockDomain("sync", async_reset=True))
    ports = [ClockSignal(), ResetSignal()]
    ports += [getattr(design, port) for port in design.signature.members]
    return to_verilog(rtlil.convert(fragment, name=name, ports=ports, emit_src=False), name)
