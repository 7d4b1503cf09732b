import re
from pathlib import Path

import numpy as np
import pytest

from sparring_cli.bundled.signoff import lint_checks
from sparring_games.exports import exported
from sparring_games.shop.ports import SHOP
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.ir.ports import column, put_bits
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import Job
from sparring_sim.simulators.batch import BatchBackend
from sparring_sim.support import tools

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
    assert [check.detail for check in lint_checks()] == ["no warning"] * 6
    for path in (*exported(), *exported(tuned=True)):
        assert "lint_off" not in path.read_text()


@pytest.mark.parametrize("item", range(5))
def test_cost_on_the_rtl_is_exact_for_every_price_and_multiplier(item, tmp_path):
    price, multiplier = np.divmod(np.arange(1024 * 128, dtype=np.uint64), 128)
    asked = {"rst_pulse": 1, "buy_valid": 1, "action_number": item, "credit_in": 1023}
    inputs = SHOP.inputs.array([SHOP.inputs.pack(asked)] * len(price))  # a full shelf each time
    for name, values in ((f"Price{item}", price), ("discount_mult", multiplier)):
        put_bits(inputs, SHOP.inputs.offsets[name], SHOP.inputs[name].width, values)

    job = Job(Design("shop", Sources(exported()), "shop"), SHOP, tmp_path / "log")
    samples = BatchBackend(job).run(Sequences.of([inputs]))

    cost = price * multiplier // 100
    assert not samples.stops
    assert np.array_equal(column(samples.before.values, SHOP.outputs, "err_credit"), cost > 1023)
    left = column(samples.after.values, SHOP.outputs, "credit_out")
    assert np.array_equal(left, np.where(cost > 1023, 1023, 1023 - cost))
