import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sparring_sim import tools
from sparring_sim.design import Design, exported
from sparring_sim.episodes import Episodes
from sparring_sim.games import game_named
from sparring_sim.lint import lint_checks
from sparring_sim.target import Target

PRICES = [f"Price{item}" for item in range(5)]
FLAGS = ["purchase_success", "err_invalid_action", "err_credit", "err_out_of_stock"]


def ports_of(verilog, module):
    return re.search(rf"module {module}\((.*?)\);", verilog, re.S)[1].replace(",", " ").split()


def test_export_writes_a_true_pair_with_exactly_the_specified_ports(sparring, tmp_path):
    assert sparring("export", "--out", "rtl").returncode == 0
    assert sorted(path.name for path in (tmp_path / "rtl").iterdir()) == ["game_top.v", "shop.v"]
    top, shop = ((tmp_path / "rtl" / name).read_text() for name in ("game_top.v", "shop.v"))
    assert ports_of(shop, "shop") == [
        *["clk", "rst", "buy_valid", "action_number", "credit_in", "discount_mult"],
        *[*PRICES, *FLAGS, "credit_out", "grant_onehot"],
    ]
    assert ports_of(top, "game_top") == [
        *["clk", "rst", "turn", "play_valid", "play_action", "buy_valid_p1", "buy_valid_p2"],
        *["buy_code_p1", "buy_code_p2", "start_round", *PRICES, "phase", "p1_health", "p2_health"],
        *["p1_credit", "p2_credit", "p1_pos", "p2_pos", "winner"],
        *[f"{flag}_{player}" for player in ("p1", "p2") for flag in FLAGS],
        *["err_no_inventory", "err_wrong_distance"],
    ]
    assert re.findall(r"^ *shop (\w+) \(", top, re.M) == ["shop_p1", "shop_p2"]
    assert "module shop" not in top
    assert not re.search(r" [/%] ", re.sub(r"//.*", "", top + shop)), "a divider"


def test_export_is_byte_reproducible(tmp_path):
    script = "import sparring_hdl; print(*sparring_hdl.export_verilog().values(), sep='', end='')"
    again = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONHASHSEED": "7"},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert again.stdout == b"".join(path.read_bytes() for path in exported())
    assert b"/" not in again.stdout.replace(b"//", b""), "a path of the machine that built it"


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize("dialect", ["-g2005", "-g2012"])
def test_a_plain_testbench_sees_the_game_from_the_first_reset(dialect, tuned, tmp_path):
    bench, program = Path(__file__).with_name("plain_bench.v"), tmp_path / "bench.vvp"
    command = [tools.icarus().iverilog, dialect, "-o", program, bench, *exported(tuned=tuned)]
    assert tools.run_tool(command).stdout == ""
    assert tools.run_tool([tools.icarus().vvp, "-n", program]).stdout.splitlines() == [
        "1 3/3 500/500 2/2 0 00000000 00 0 100/100",
        "1 3/3 500/500 2/2 0 00000000 00 0 100/100",
        "1 3/3 500/500 2/2 0 10000000 00 0 100/100",
        "0 3/3 100/400 2/2 0 00000000 00 0 100/100",
        "0 3/1 100/400 0/0 0 00000000 00 5 100/100",
        "1 3/3 500/500 2/2 1 00000000 00 6 80/100",
        "1 3/3 420/400 2/2 1 00000000 00 6 80/100",
        "1 3/3 500/500 2/2 0 00000000 00 0 100/100",
        "500 500",
    ]


def test_lint_is_clean_without_a_waiver():
    assert [check.detail for check in lint_checks()] == ["no warning"] * 4
    for path in (*exported(), *exported(tuned=True)):
        assert "lint_off" not in path.read_text()


@pytest.mark.parametrize("item", range(5))
def test_cost_on_the_rtl_is_exact_for_every_price_and_multiplier(item, tmp_path):
    shop = game_named("shop")
    price, multiplier = np.divmod(np.arange(1024 * 128), 128)
    inputs = np.zeros(len(price), shop.module.input_dtype)
    inputs["rst_pulse"] = inputs["buy_valid"] = 1  # a full shelf for every purchase
    inputs["action_number"], inputs["credit_in"] = item, 1023
    inputs[f"Price{item}"], inputs["discount_mult"] = price, multiplier

    samples = Target("batch", Design(), tmp_path).build(shop).backend.run(Episodes.of([inputs]))

    cost = price * multiplier // 100
    assert not samples.stops
    assert np.array_equal(samples.combinational["err_credit"], cost > 1023)
    assert np.array_equal(
        samples.registered["credit_out"], np.where(cost > 1023, 1023, 1023 - cost)
    )
