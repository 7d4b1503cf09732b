"""The boards, and the programs that load them."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amaranth_boards import icebreaker, ulx3s

from sparring_hdl.board.pins import Pins
from sparring_sim.support.errors import ToolError


@dataclass(frozen=True)
class Programmer:
    name: str
    options: tuple[str, ...]
    debian_package: str

    def find(self) -> str:
        variable = self.name.upper()  # as Amaranth's own platforms read it
        wanted = os.environ.get(variable) or self.name
        if program := shutil.which(wanted):
            return program
        raise ToolError(
            f"--program needs {wanted}, which was not found. Install it (apt install "
            f"{self.debian_package}), or set {variable} to its path."
        )


@dataclass(frozen=True)
class Board:
    name: str
    platform: Callable[[], Any]
    pins: Pins
    suffix: str
    """Of the bitstream."""
    resources: dict[str, str]
    """What to report: our word for it, and nextpnr's."""
    programmer: Programmer


def _icebreaker_platform() -> Any:
    platform = icebreaker.ICEBreakerPlatform()
    platform.add_resources(platform.break_off_pmod)
    return platform


def _ulx3s(name: str, platform: Callable[[], Any]) -> Board:
    return Board(
        name,
        platform,
        Pins((("led", 0), ("led", 1), ("led", 2)), ("button_fire", 0), reset=("button_pwr", 0)),
        ".bit",
        {"luts": "TRELLIS_COMB", "flip_flops": "TRELLIS_FF", "block_rams": "DP16KD"},
        Programmer("openFPGALoader", ("-b", "ulx3s", "-m"), "openfpgaloader"),
    )


BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            _icebreaker_platform,
            Pins((("led_g", 0), ("led_r", 1), ("led_g", 1)), ("button", 0)),
            ".bin",
            {"logic_cells": "ICESTORM_LC", "block_rams": "ICESTORM_RAM"},
            Programmer("iceprog", (), "fpga-icestorm"),
        ),
        _ulx3s("ulx3s", ulx3s.ULX3S_12F_Platform),
        _ulx3s("ulx3s-25f", ulx3s.ULX3S_25F_Platform),
        _ulx3s("ulx3s-45f", ulx3s.ULX3S_45F_Platform),
        _ulx3s("ulx3s-85f", ulx3s.ULX3S_85F_Platform),
    )
}
