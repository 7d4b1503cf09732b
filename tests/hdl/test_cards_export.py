import re
from pathlib import Path

import pytest

from sparring_games.exports import exported
from sparring_sim.support import tools

PORTS = {
    ("belote", "belote_scorer"): """
        in clk 1, in rst 1, in new_game 1, in target 12, in start_a 12, in start_b 12,
        in round_valid 1, in taker 1, in points_a 8, in belote 2, in capot 2, in declarations_a 10,
        in declarations_b 10, out total_a 16, out total_b 16, out reserve 16, out counted_a 16,
        out counted_b 16, out next_round 2, out winner 2, out refused 1""",
    ("poker", "side_pots"): """
        in clk 1, in rst 1, in in_valid 1, out in_ready 1, in in_stakes 96, in in_folded 6,
        in in_ranks 78, out out_valid 1, in out_ready 1, out out_payouts 114""",
}


@pytest.mark.parametrize(("game", "top"), PORTS)
def test_export_writes_one_lint_clean_file_with_the_specified_ports(sparring, tmp_path, game, top):
    for _ in range(2):  # the second time over its own file
        assert sparring("export", "--game", game, "--out", "rtl").returncode == 0
    (path,) = (tmp_path / "rtl").iterdir()
    assert path.name == f"{top}.v"
    assert re.findall(r"^module (\w+)", path.read_text(), re.M) == [top]
    declared = re.findall(r"^  (in|out)put (?:\[(\d+):0\] )?(\w+);", path.read_text(), re.M)
    assert [f"{way} {name} {int(high or 0) + 1}" for way, high, name in declared] == [
        port.strip() for port in PORTS[game, top].split(",")
    ]
    lint = [tools.verilator().program, "--lint-only", "--default-language", "1364-2005", path]
    done = tools.run_tool(lint)
    assert done.returncode == 0, done.stdout


def test_only_the_fighter_has_a_tuned_build(sparring, tmp_path):
    done = sparring("export", "--game", "poker", "--tuned")
    assert done.returncode == 2
    assert "leave out --tuned" in done.stderr
    assert not (tmp_path / "build").exists()


@pytest.mark.parametrize("dialect", ["-g2005", "-g2012"])
def test_a_plain_testbench_sees_no_x_and_a_synchronous_reset(dialect, tmp_path):
    bench, program = Path(__file__).with_name("cards_bench.v"), tmp_path / "bench.vvp"
    sources = [bench, *exported(game="belote"), *exported(game="poker")]
    assert tools.run_tool([tools.icarus().iverilog, dialect, "-o", program, *sources]).stdout == ""
    assert tools.run_tool([tools.icarus().vvp, "-n", program]).stdout.splitlines() == [
        "0-0 0 0-0 0 0 0",
        "10 0 0 0 0 0 0",
        "948-951 81 0-81 1 0 0",
        "1029-951 0 81-0 3 1 0",
        "1029-951 0 81-0 3 1 0",
        "0-0 0 0-0 0 0 0",
        "10 0 0 0 0 0 0",
        "01 100 400 150 0 0 0",
    ]
