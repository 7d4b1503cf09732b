import json

import pytest

from sparring_games.fighter.fpga.yowasp import run_yosys
from sparring_sim.support.errors import ToolError

ON_THE_NETLIST = ("run", "--backend", "netlist", "--game", "fighter")


@pytest.mark.parametrize("build", [[], ["--tuned"]])
@pytest.mark.slow
def test_the_bundled_scenarios_pass_on_the_netlist(sparring, build):
    done = sparring(*ON_THE_NETLIST, *build, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["passed"] > 40


@pytest.mark.slow
def test_a_fault_that_only_synthesis_sees_is_caught(sparring, tmp_path):
    assert sparring("export", "--tuned", "--out", ".").returncode == 0
    top = tmp_path / "game_top.v"
    right, wrong = ".buy_valid(p1_asks & ~till_too_dear_0)", ".buy_valid(1'b0)"
    assert top.read_text().count(right) == 1
    top.write_text(
        top.read_text().replace(right, f"\n`ifdef SYNTHESIS\n{wrong}\n`else\n{right}\n`endif\n")
    )
    options = ("--game", "fighter", "-k", "GAME-BUY", "--rtl", "game_top.v", "shop.v")
    assert sparring("run", *options).returncode == 0
    assert sparring("run", "--backend", "netlist", *options).returncode == 1


@pytest.mark.slow
def test_verilog_that_does_not_synthesise_is_bad_input(sparring, tmp_path):
    (tmp_path / "top.v").write_text("module game_top; missing part (); endmodule\n")
    done = sparring(*ON_THE_NETLIST, "--rtl", "top.v")
    assert done.returncode == 2
    assert "top.v: does not synthesise" in done.stderr and "missing" in done.stderr


@pytest.mark.slow
def test_yosys_is_still_heard_after_abc(tmp_path):
    (tmp_path / "gate.v").write_text(
        "module gate (input a, b, output y); assign y = a ^ b; endmodule"
    )
    with pytest.raises(ToolError, match="No such command: nonsense"):
        run_yosys("read_verilog gate.v; techmap; abc; nonsense", tmp_path)
