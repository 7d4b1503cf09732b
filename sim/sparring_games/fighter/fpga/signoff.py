"""What `sparring signoff` asks of synthesis."""

from pathlib import Path

from sparring_games.fighter.fpga import area
from sparring_games.fighter.fpga.bitstream import build_bitstream
from sparring_games.fighter.fpga.boards import BOARDS
from sparring_sim.support.verdict import Check

ONE_BOARD_A_FAMILY = ("icebreaker", "ulx3s")


def checks(out: Path) -> list[Check]:
    """Both bitstreams with their timing, and the area baseline. The files go into `out`."""
    timings = [build_bitstream(BOARDS[name], out).timing for name in ONE_BOARD_A_FAMILY]
    return [*timings, *area.compare(area.measure_builds(out), area.read_baseline())]
