"""`sparring run --rtl` on Verilog that is not ours."""

import json

import pytest

from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.hardware import bundled_targets
from sparring_sim.check.suite import play_scenarios
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.scenarios.selection import select
from sparring_sim.testbench.description import Changes

WIN = "fighter/discount-6-moves-p1"
SHORT = "fighter/exact-credit"
COMPILED = ["icarus", "verilator", "batch"]


def edited(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


def summaries(done):
    scenarios = json.loads(done.stdout)["scenarios"]
    return {
        f"{s['game']}/{s['name']}": " ".join(f["summary"] for f in s["failures"]) for s in scenarios
    }


@pytest.mark.parametrize("backend", COMPILED)
@pytest.mark.slow
def test_a_right_design_passes_and_what_it_prints_goes_to_the_log(
    sparring, design, tmp_path, backend
):
    done = sparring("run", "--rtl", design(), "--backend", backend, "--out", "out", "--json")
    assert done.returncode == 0, done.stderr
    assert {s["game"] for s in json.loads(done.stdout)["scenarios"]} == {"fighter", "shop"}
    assert "player 1 wins" in (tmp_path / "out" / "game_top.log").read_text()
    assert "player 1 wins" not in done.stdout + done.stderr
    assert "out/game_top.log" in done.stderr


@pytest.mark.slow
def test_batch_stops_printing_for_a_design_that_prints_on_every_cycle(sparring, example, tmp_path):
    bench = example("fifo", "endmodule", 'always @(posedge clk) $display("tick"); endmodule')
    done = sparring("regress", "--bench", bench, "--backend", "batch", "--cycles", 400_000)
    assert done.returncode == 0, done.stderr
    assert 20_000 <= (tmp_path / "build/regress/fifo.log").read_text().count("tick") < 100_000


@pytest.mark.parametrize(
    "fault",
    [
        "CREDIT_LOOP",
        "COUNTER_WRAPS",
        "PURCHASE_IN_PLAY",
        "P2_DISCOUNT_EDGE",
        "STOCK_SURVIVES_RESET",
    ],
)
@pytest.mark.slow
def test_the_bundled_scenarios_catch_each_fault(design, tmp_path, fault):
    (bench,) = bundled_targets(["fighter"], Changes((design(fault),))).benches
    scenarios = select(CATALOG, games=["fighter"]).scenarios
    assert play_scenarios(scenarios, Lockstep(bench, Settings(tmp_path), "icarus"))[1].mismatches()


@pytest.mark.parametrize("backend", ["icarus", "batch"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("start_round", "startRound", "missing port 'start_round' (input, 1 bit); should 'startR"),
        ("output [9:0] p1_credit", "output [8:0] p1_credit", "'p1_credit' has a width of 9 bits"),
        ("input start_round,", "input start_round, spare,", "extra input 'spare'"),
        ("input start_round,", "output start_round,", "'start_round' is an output"),
        ("reg [3:0] moves_to_win;", "reg [3:0] moves_to_win", "game.v:7"),
        ("module game_top", "module top", "no module 'game_top'"),
    ],
)
@pytest.mark.slow
def test_a_design_that_cannot_be_driven_exits_2(sparring, design, backend, old, new, message):
    path = edited(design(), old, new)
    done = sparring("run", SHORT, "--rtl", path, "--backend", backend)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("fault", "scenario", "message"),
    [
        ("UNDRIVEN_CREDIT", SHORT, "p2_credit is Z"),
        ("WINNER_NOT_RESET", SHORT, "winner is X"),
        ("SYNCHRONOUS_RESET", "fighter/asynchronous-reset", "reset is asynchronous"),
    ],
)
@pytest.mark.slow
def test_x_z_and_a_late_reset_get_a_plain_message(sparring, design, fault, scenario, message):
    done = sparring("run", scenario, "--rtl", design(fault), "--json")
    assert done.returncode == 1
    assert message in summaries(done)[scenario]


@pytest.mark.parametrize("backend", ["icarus", "batch"])
@pytest.mark.parametrize(
    ("fault", "message"), [("FINISHES_ON_WIN", "$finish"), ("HANGS_ON_WIN", "hung")]
)
@pytest.mark.slow
def test_a_stopped_simulation_fails_that_scenario_alone(sparring, design, backend, fault, message):
    options = ["--rtl", design(fault), "--backend", backend, "--timeout", "4", "--json"]
    done = sparring("run", WIN, "fighter/invalid-purchases", *options)
    assert done.returncode == 1
    assert message in summaries(done)[WIN]
    assert summaries(done)["fighter/invalid-purchases"] == ""


@pytest.mark.parametrize("start", ["$finish;", "while (1) spins = 0;"])
@pytest.mark.slow
def test_a_design_that_never_reaches_a_cycle_fails(sparring, design, start):
    path = edited(design(), "integer spins;", f"integer spins; initial {start}")
    done = sparring("run", SHORT, "--rtl", path, "--timeout", "1")
    assert done.returncode == 1
    assert "opening reset: the simulation" in done.stdout


def test_a_shop_alone_is_checked_and_the_rest_is_said_to_be_left_out(sparring, design):
    path = design()
    path.write_text(path.read_text().partition("module game_top")[0] + "// module game_top\n")
    done = sparring("run", "--rtl", path)
    assert done.returncode == 0
    assert "Not checking fighter: no module 'game_top'" in done.stderr


@pytest.mark.parametrize(("old", "new"), [("module game_top", "module top"), ("shop ", "Shop ")])
def test_a_misnamed_module_is_no_pass_for_the_other(sparring, design, old, new):
    path = edited(design(), old, new)
    done = sparring("run", "--rtl", path)
    assert done.returncode == 2
    assert "give the module that name" in done.stderr


def test_verilog_as_windows_saves_it_in_a_folder_with_spaces(sparring, design, tmp_path):
    path = tmp_path / "my designs" / "jeu é.v"
    path.parent.mkdir()
    path.write_bytes(design().read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert sparring("run", WIN, "--rtl", path).returncode == 0


@pytest.mark.parametrize("backend", ["icarus", "batch"])
@pytest.mark.slow
def test_a_change_to_an_included_file_is_never_missed(sparring, design, tmp_path, backend):
    path = design()
    path.write_text('`include "faults.vh"\n' + path.read_text())
    verdicts = []
    for included in ("", "`define CREDIT_LOOP\n"):
        (tmp_path / "faults.vh").write_text(included)
        verdicts.append(sparring("run", SHORT, "--rtl", path, "--backend", backend).returncode)
    assert verdicts == [0, 1]


@pytest.mark.parametrize(
    ("fault", "settle", "message"),
    [
        ("LATE_CREDIT", 0, "after the edge"),
        ("LATE_CREDIT", 1, "after 1 idle cycle"),
        ("LATE_CREDIT", 2, None),
        ("CREDIT_LOOP", 1, "while it should hold still"),
        ("CREDIT_LOOP", 2, "after 2 idle cycles"),
    ],
)
@pytest.mark.slow
def test_settle_forgives_a_slow_design_but_not_a_wrong_one(
    sparring, design, fault, settle, message
):
    done = sparring("run", WIN, "--rtl", design(fault), "--settle", settle, "--json")
    assert done.returncode == (1 if message else 0)
    assert (message or "") in summaries(done)[WIN]


LATE_FLAG = """
    reg late;
    always @(posedge clk or posedge rst) late <= !rst && buy_valid && !valid;
    assign err_invalid_action = late;"""


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("assign err_invalid_action = buy_valid && !valid;", LATE_FLAG, 0),
        ("err_invalid_action = buy_valid && !valid", "err_invalid_action = buy_valid", 1),
        ("err_invalid_action = buy_valid && !valid", "err_invalid_action = 0", 1),
        ("credit_out <= purchase_success ?", "credit_out <= affordable ?", 1),
    ],
    ids=["late flag", "extra flag", "no flag", "charged for nothing"],
)
@pytest.mark.slow
def test_settle_wants_the_shops_answer_and_no_other(sparring, design, old, new, status):
    path = edited(design(), old, new)
    assert sparring("run", "--game", "shop", "--settle", 2, "--rtl", path).returncode == status


@pytest.mark.parametrize("given", [["game.v"], ["game.v", "shop.v"]])
@pytest.mark.slow
def test_an_included_shop_is_checked(sparring, design, tmp_path, given):
    shop, keyword, top = design("COST_WRAPS").read_text().partition("module game_top")
    (tmp_path / "shop.v").write_text(shop)
    (tmp_path / "game.v").write_text(f'`include "shop.v"\n{keyword}{top}')
    assert sparring("run", "--game", "shop", "--rtl", *given).returncode == 1


@pytest.mark.parametrize("backend", COMPILED)
@pytest.mark.slow
def test_a_designs_own_complaints_do_not_end_the_simulation(sparring, design, backend):
    monitor = 'always @(posedge clk) begin $warning("!"); unique case (turn) 1: ; endcase end'
    path = edited(design(), "integer spins;", f"integer spins; {monitor}")
    assert sparring("run", SHORT, "--rtl", path, "--backend", backend).returncode == 0
