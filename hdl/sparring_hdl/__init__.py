"""The hardware, in Amaranth."""

from sparring_hdl.export import export_verilog
from sparring_hdl.game_top import GameTop
from sparring_hdl.shop import Shop

__all__ = ["GameTop", "Shop", "export_verilog"]
