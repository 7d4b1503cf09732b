"""The report that nextpnr writes."""

import json
from dataclasses import dataclass
from pathlib import Path

from sparring_sim.support.errors import ToolError

REPORT = "report.json"
# We check the timing, so that a miss is a result with its figure and not a failed tool.
REPORTING = ("--timing-allow-fail", "--report", REPORT)


@dataclass(frozen=True)
class PlacementReport:
    fmax_mhz: float
    usage: dict[str, dict[str, int]]
    """For each kind of cell, how many are "used" and "available"."""


def read_report(folder: Path) -> PlacementReport:
    report = json.loads((folder / REPORT).read_text())
    if not report["fmax"]:
        raise ToolError(f"{folder / REPORT}: nextpnr timed no clock")
    slowest = min(clock["achieved"] for clock in report["fmax"].values())
    return PlacementReport(round(slowest, 2), report["utilization"])
