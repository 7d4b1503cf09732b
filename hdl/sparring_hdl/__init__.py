"""The hardware, in Amaranth."""

from sparring_hdl.belote_scorer import BeloteScorer
from sparring_hdl.export import export_belote_verilog, export_poker_verilog, export_verilog
from sparring_hdl.game_top import GameTop
from sparring_hdl.shop import Shop
from sparring_hdl.side_pots import SidePots

__all__ = [
    "BeloteScorer",
    "GameTop",
    "Shop",
    "SidePots",
    "export_belote_verilog",
    "export_poker_verilog",
    "export_verilog",
]
