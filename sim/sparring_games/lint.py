"""Verilator's lint on the exported Verilog."""

from sparring_games.exports import exported
from sparring_sim.support import tools
from sparring_sim.support.verdict import Check


def lint_checks() -> list[Check]:
    checks = []
    builds = [("fighter", tuned, top) for tuned in (False, True) for top in ("game_top", "shop")]
    for game, tuned, top in [
        *builds,
        ("belote", False, "belote_scorer"),
        ("poker", False, "side_pots"),
    ]:
        command = [tools.verilator().program, "--lint-only", "--top-module", top]
        done = tools.run_tool([*command, *exported(tuned=tuned, game=game)])
        passed = done.returncode == 0
        name = f"verilator --lint-only: {top}{', tuned' if tuned else ''}"
        checks.append(Check(name, passed, "no warning" if passed else done.stdout))
    return checks
