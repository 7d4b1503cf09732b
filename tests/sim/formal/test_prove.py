"""`sparring prove` on the bundled games: our export, changed copies of it, and other people's."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sparring_cli.bundled import load_scenarios
from sparring_cli.bundled.proofs import Proofs
from sparring_cli.bundled.signoff import as_check
from sparring_sim.check.properties import Finding, Status
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.support.verdict import Check

AT_PORTS = "it equals the Python model at its ports"
FLAG_IS_FIRST = "the flag is the first that applies"


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count
    path.write_text(text)


def last_view(path):
    (scenario,) = load_scenarios(path)
    return scenario.notation.view(check_scenario(scenario).play.observations[-1])


@pytest.fixture
def prove(sparring):
    """Gives the JSON, having checked that the exit status agrees with it."""

    def run(*arguments, **options):
        done = sparring("prove", *arguments, "--json", **options)
        result = json.loads(done.stdout)
        assert done.returncode == {"proved": 0, "error": 2}.get(result["verdict"], 1), done.stderr
        return result

    return run


def statuses(result, module):
    return {p["property"]: p["status"] for p in result["properties"] if p["module"] == module}


@pytest.mark.slow
def test_all_our_hardware_is_proved_but_the_stream(prove, tmp_path):
    result = prove("--junit", "j.xml")
    assert (result["verdict"], result["failed"], result["covered"]) == ("proved", 0, 6)
    at_ports = [(p["module"], p["status"]) for p in result["properties"] if not p["rule"]]
    assert sorted(at_ports) == [
        ("belote_scorer", "proved"),
        ("game_top", "proved"),
        ("game_top", "proved"),
        ("shop", "proved"),
        ("side_pots", "tested"),
    ]
    junit = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert (junit.get("failures"), junit.get("skipped")) == ("0", "1")


@pytest.mark.slow
def test_a_copy_is_proved_and_each_player_wins_in_each_band(sparring, prove, export, tmp_path):
    game_top, shop = export()
    files = game_top, tmp_path / 'my "caf\u00e9".v'
    files[1].write_text(shop.read_text(), encoding="utf-16", newline="\r\n")
    out = tmp_path / "my traces"
    out.mkdir()
    (out / "counterexample-shop-from-last-time.toml").touch()
    (out / "notes.txt").touch()

    result = prove("--rtl", *files, "--out", out)

    assert (result["verdict"], result["failed"], result["covered"]) == ("proved", 0, 6)
    assert result["proved"] == len(result["properties"]) - 6 > 50
    views = [last_view(path) for path in out.glob("*.toml")]
    assert sorted((v["winner"], v[f"p{v['winner']}_discount_mult"]) for v in views) == [
        (winner, percent) for winner in (1, 2) for percent in (80, 90, 95)
    ]
    assert (out / "notes.txt").exists()
    assert sparring("run", out).returncode == 0


@pytest.mark.slow
def test_a_broken_game_fails_with_a_scenario_that_shows_it(sparring, export):
    files = export()
    edit(files[0], r"= p1_lacked \| ", "= p1_lacked & ")  # err_no_inventory never rises

    done = sparring("prove", "--rtl", *files)

    assert done.returncode == 1
    assert re.findall(r"^[A-Z]+ +game_top +(GAME-\w+)  ", done.stdout, re.M) == ["GAME-SPEND"]
    refuted = r"REFUTED game_top GAME-SPEND: err_no_inventory .*\n  sparring run (\S+) --rtl"
    scenario = re.search(refuted, done.stdout)[1]
    assert sparring("run", scenario, "--rtl", *files).returncode == 1
    assert sparring("run", scenario).returncode == 0


@pytest.mark.slow
def test_a_hand_written_game_is_proved_at_its_ports(prove, design):
    result = prove(design())
    assert result["verdict"] == "proved"
    assert statuses(result, "game_top") == statuses(result, "shop") == {AT_PORTS: "proved"}
    assert sum("not by rule" in note for note in result["notes"]) == 2


@pytest.mark.slow
def test_a_proof_leaves_out_a_waived_ruling(prove, design):
    shop = design()
    shop.write_text(shop.read_text().replace("credit_out <= 500;", "credit_out <= 0;"))
    result = prove(shop, "--game", "shop", "--waive", "SHOP-RESET")
    assert result["verdict"] == "proved"


@pytest.mark.slow
def test_a_waiver_hides_no_other_fault_from_the_proof(prove, design):
    shop = design()
    rare = "{Price0, Price1, Price2, Price3, Price4} == 50'h2d6f1c94a3b57"
    source = shop.read_text()
    shop.write_text(source.replace("assign err_credit = ", f"assign err_credit = {rare} || "))
    assert shop.read_text() != source
    assert prove(shop, "--game", "shop", "--waive", "SHOP-RESET")["verdict"] == "failed"
    assert prove(shop, "--game", "shop", "--waive", "err_credit")["verdict"] == "proved"


@pytest.mark.slow
def test_a_wrong_hand_written_game_fails_with_a_scenario(sparring, prove, design):
    wrong = design("P2_DISCOUNT_EDGE")
    result = prove(wrong, "--game", "fighter")
    assert statuses(result, "game_top") == {AT_PORTS: "refuted"}
    assert sparring("run", result["failures"][0]["scenario"], "--rtl", wrong).returncode == 1


@pytest.mark.slow
def test_a_cost_that_is_one_too_low_is_refuted(prove, export, monkeypatch):
    monkeypatch.setattr("sparring_hdl.shop.hundredth", lambda m, amount: (amount[2:] * 5242)[17:])
    found = statuses(prove(export()[1]), "shop")
    assert found["the cost is exact for every price and multiplier"] == "refuted"
    assert "proved" not in (found["a sale takes exactly the cost"], found[FLAG_IS_FIRST])


@pytest.mark.slow
def test_the_cost_is_proved_of_the_very_shop_that_game_top_holds(prove, export):
    game_top, shop = export()
    edit(shop, r"  input clk;", "  parameter REBATE = 0;\n  input clk;")
    edit(shop, r"(assign cost = .*);", r"\1 - (price == 10'd377 ? REBATE : 0);")
    edit(game_top, "shop shop_p2", "shop #(.REBATE(1)) shop_p2")

    result = prove(game_top, shop)

    assert set(statuses(result, "shop").values()) == {"proved"}
    found = statuses(result, "game_top")
    assert found["the cost is exact in the shop of P1"] == "proved"
    assert found["the cost is exact in the shop of P2"] == "refuted"
    assert found["a purchase is charged exactly its cost at its edge"] == "refuted"


@pytest.mark.slow
def test_a_short_sensitivity_list_leaves_nothing_proved(prove, export):
    shop = export()[1]
    short = "reg bad;\n  always @(action_number) bad = buy_valid && action_number > 4;\n"
    edit(shop, r"(assign err_invalid_action = ).*", short + r"\1bad;")
    result = prove(shop)
    assert (result["verdict"], result["proved"]) == ("failed", 0)
    assert "buy_valid changes" in result["properties"][-1]["detail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("opening", "closing"),
    [("// synthesis translate_off", "// synthesis translate_on"), ("`ifdef SYNTHESIS", "`endif")],
    ids=["simulation", "synthesis"],
)
def test_a_fault_that_only_one_tool_reads_breaks_its_rule(prove, export, opening, closing):
    shop = export()[1]
    fault = f"\n{opening}\n | (credit_in == 10'd777 && Price3 == 10'd613)\n{closing}\n"
    edit(shop, r"(assign err_out_of_stock = .*);", rf"\1{fault};")
    found = statuses(prove(shop), "shop")
    assert found["no flag without a request"] == found[AT_PORTS] == "refuted"
    assert found["a sale takes exactly the cost"] == "proved"


@pytest.mark.slow
def test_what_only_icarus_sees_breaks_a_rule(prove, export):
    """Whichever way an X goes, the gates give the same; a simulator gives X."""
    shop = export()[1]
    edit(shop, r"(assign err_credit = .*);", r"wire loose;\n  \1 | (loose ^ loose);")
    result = prove(shop)
    found = statuses(result, "shop")
    assert (result["verdict"], found[AT_PORTS]) == ("failed", "refuted")
    assert "proved" not in (found["no flag without a request"], found[FLAG_IS_FIRST])


@pytest.mark.slow
def test_a_constant_case_is_no_memory(prove, export):
    shop = export()[1]
    items = "".join(f"    3'd{n}: granted = 5'd{(1 << n) % 32};\n" for n in range(8))
    table = f"  reg [4:0] granted;\n  always @* case (action_number)\n{items}  endcase\n"
    edit(shop, r"(  assign stock_after_sale)", table + r"\1")
    edit(shop, r"\{sells_wait, .*\}", "purchase_success ? granted : 5'd0")
    result = prove(shop)
    assert (result["verdict"], result["failed"]) == ("proved", 0)
    assert statuses(result, "shop")["the item sold is granted for one cycle"] == "proved"


@pytest.mark.slow
def test_a_synchronous_reset_breaks_the_rule_of_reset(prove, export):
    shop = export()[1]
    edit(shop, r", posedge rst(\)\s+if \(rst\) stock_wait)", r"\1")
    assert statuses(prove(shop), "shop")["reset fills the shelves at once"] == "refuted"


@pytest.mark.slow
def test_other_names_inside_leave_the_proof_at_the_ports(prove, export):
    shop = export()[1]
    edit(shop, "stock_kick", "kicks_left")
    result = prove(shop)
    assert statuses(result, "shop") == {AT_PORTS: "proved"}
    assert any("not by rule" in note and "stock_kick" in note for note in result["notes"])


@pytest.mark.slow
def test_running_out_of_time_is_a_failure(prove, own_cache):
    result = prove("--game", "shop", "--budget", 0, env=own_cache)
    assert result["verdict"] == "tested"
    assert {statuses(result, "shop")[name] for name in (AT_PORTS, FLAG_IS_FIRST)} == {"undecided"}


def test_verilog_that_does_not_compile_is_bad_input(prove, export):
    shop = export()[1]
    edit(shop, "endmodule", "wire;\nendmodule")
    result = prove("--rtl", shop)
    assert result["verdict"] == "error"
    assert re.search(r"shop.v:\d+", result["errors"][0])


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        ([Status.PROVED, Status.TESTED, Status.REACHED], "proved"),
        ([Status.TESTED], "tested"),
        ([], "tested"),
        ([Status.PROVED, Status.UNDECIDED], "tested"),
        ([Status.PROVED, Status.UNREACHED], "tested"),
        ([Status.PROVED, Status.REFUTED], "failed"),
    ],
)
def test_the_verdict_is_proved_only_if_something_is_and_nothing_is_open(found, verdict):
    assert Proofs([Finding("shop", "", "a claim", status) for status in found]).verdict == verdict


def test_signoff_lists_each_finding_under_its_rule():
    findings = [
        Finding("shop", "SHOP-COST", "it is exact", Status.PROVED),
        Finding("game_top", "", "they are equal", Status.REFUTED, "not so", Path("a.toml")),
    ]
    assert list(map(as_check, findings)) == [
        Check("shop: it is exact", True, "proved", ("SHOP-COST",)),
        Check("game_top: they are equal", False, "refuted; not so; trace: a.toml"),
    ]
