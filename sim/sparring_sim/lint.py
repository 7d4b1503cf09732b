"""Verilator's lint on the exported Verilog."""

from sparring_sim import tools
from sparring_sim.design import exported
from sparring_sim.verdict import Check


def lint_checks() -> list[Check]:
    checks = []
    for tuned in (False, True):
        for top in ("game_top", "shop"):
            command = [tools.verilator().program, "--lint-only", "--top-module", top]
            done = tools.run_tool([*command, *exported(tuned=tuned)])
            passed = done.returncode == 0
            name = f"verilator --lint-only: {top}{', tuned' if tuned else ''}"
            checks.append(Check(name, passed, "no warning" if passed else done.stdout))
    return checks
