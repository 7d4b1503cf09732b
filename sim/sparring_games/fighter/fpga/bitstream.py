"""From the Amaranth source to a board's bitstream."""

import json
from dataclasses import dataclass
from pathlib import Path

from sparring_games.fighter.fpga.boards import Board
from sparring_games.fighter.fpga.nextpnr import REPORTING, read_report
from sparring_games.fighter.fpga.yowasp import run_yowasp, tool_versions
from sparring_hdl.board.pins import BoardTop
from sparring_sim.support.cache import cached
from sparring_sim.support.console import notice
from sparring_sim.support.outputs import free_name, write_output
from sparring_sim.support.verdict import Check

_TOP = "top"
_LOGS = {".rpt": "yosys", ".tim": "nextpnr"}


@dataclass(frozen=True)
class Bitstream:
    board: Board
    path: Path
    fmax_mhz: float
    clock_mhz: float
    area: dict[str, dict[str, int]]
    """For each of the board's resources, how many are "used" and "available"."""

    @property
    def timing(self) -> Check:
        return Check(
            f"{self.board.name} meets timing",
            self.fmax_mhz >= self.clock_mhz,
            f"Fmax {self.fmax_mhz:.2f} MHz for a clock of {self.clock_mhz:g} MHz",
        )


def build_bitstream(board: Board, out: Path) -> Bitstream:
    """Write the bitstream and the tools' logs into `out`, each under the board's name."""
    out.mkdir(parents=True, exist_ok=True)
    platform = board.platform()
    plan = platform.prepare(BoardTop(board.pins), _TOP, emit_src=False, nextpnr_opts=REPORTING)

    def build(folder: Path) -> None:
        plan.extract(folder)
        for tool, *arguments in json.loads(plan.files[f"{plan.script}.json"])["commands"]:
            notice(f"{board.name}: running {tool}")
            run_yowasp(tool, arguments, folder)

    folder = cached("bitstream", [plan.digest(), *tool_versions()], build)
    bits = (folder / f"{_TOP}{board.suffix}").read_bytes()
    path = write_output(out / f"{board.name}{board.suffix}", bits)
    for suffix, tool in _LOGS.items():
        log = free_name(out / f"{board.name}-{tool}.log")
        write_output(log, (folder / f"{_TOP}{suffix}").read_bytes())

    report = read_report(folder)
    area = {name: report.usage[cell] for name, cell in board.resources.items()}
    return Bitstream(board, path, report.fmax_mhz, platform.default_clk_frequency / 1e6, area)
