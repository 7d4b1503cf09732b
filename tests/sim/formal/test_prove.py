import json
import re

import pytest

from sparring_sim.checker import check_scenario
from sparring_sim.design import Design
from sparring_sim.formal import bench, proofs, signoff
from sparring_sim.formal.findings import Finding, Status
from sparring_sim.formal.netlist import elaborate
from sparring_sim.formal.rules import Prover
from sparring_sim.formal.sby import Outcome
from sparring_sim.games.shop import GAME as SHOP
from sparring_sim.scenario_file import load_scenarios
from sparring_sim.verdict import Check


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count
    path.write_text(text)


def last_view(path):
    (scenario,) = load_scenarios(path)
    return scenario.game.view(check_scenario(scenario).play.observations[-1])


def test_the_export_is_proven_and_each_player_wins_in_each_band(sparring, export, tmp_path):
    game_top, shop = export()
    files = game_top, tmp_path / 'my "caf\u00e9".v'
    files[1].write_text(shop.read_text(), encoding="utf-16", newline="\r\n")
    out = tmp_path / "my traces"
    out.mkdir()
    (out / "counterexample-shop-from-last-time.toml").touch()
    (out / "notes.txt").touch()

    done = sparring("prove", "--rtl", *files, "--out", out, "--json")

    result = json.loads(done.stdout)
    assert (done.returncode, result["failed"], result["covered"]) == (0, 0, 6)
    assert result["proved"] == len(result["properties"]) - 6 > 40
    views = [last_view(path) for path in out.glob("*.toml")]
    assert sorted((v["winner"], v[f"p{v['winner']}_discount_mult"]) for v in views) == [
        (winner, percent) for winner in (1, 2) for percent in (80, 90, 95)
    ]
    assert (out / "notes.txt").exists()
    assert sparring("run", out).returncode == 0


def test_a_broken_game_fails_with_a_scenario_that_shows_it(sparring, export):
    files = export()
    edit(files[0], r"= lacked \| ", "= lacked & ")  # err_no_inventory never rises

    done = sparring("prove", "--rtl", *files)

    assert done.returncode == 1
    assert " proved, 1 failed" in done.stdout
    refuted = r"REFUTED game_top GAME-SPEND: err_no_inventory .*\n  sparring run (\S+) --rtl"
    scenario = re.search(refuted, done.stdout)[1]
    assert sparring("run", scenario, "--rtl", *files).returncode == 1
    assert sparring("run", scenario).returncode == 0


def test_a_cost_that_is_one_too_low_is_refuted(export, monkeypatch):
    monkeypatch.setattr("sparring_hdl.shop.hundredth", lambda amount: (amount[2:] * 5242)[17:])
    (finding,) = Prover(SHOP, elaborate(Design(export()), "shop"), 300).prove(
        "cost", cost_is_exact=False
    )
    assert (finding.rule, finding.status) == ("SHOP-COST", Status.REFUTED)


def test_without_the_cost_nothing_that_rests_on_it_is_proven(monkeypatch):
    monkeypatch.setattr(Prover, "_counterexamples", lambda *_: {})
    findings = Prover(SHOP, elaborate(Design(), "shop"), 300).prove("rules", cost_is_exact=False)
    assert {finding.claim for finding in findings if not finding.passed} == {
        "the flag is the first that applies",
        "a cost above 1023 never wraps",
        "a sale takes exactly the cost",
    }


def test_running_out_of_time_is_a_failure(monkeypatch):
    monkeypatch.setattr(bench, "run_sby", lambda task: Outcome(passed=False, hit={}))
    findings = Prover(SHOP, elaborate(Design(), "shop"), 1).prove("rules", cost_is_exact=True)
    assert {(each.status, each.passed) for each in findings} == {(Status.UNDECIDED, False)}


def test_a_register_on_the_falling_edge_stops_the_proofs(export, tmp_path):
    files = export()
    edit(files[0], r"posedge (clk, posedge rst\)\s+if \(rst\) moves_to_win)", r"negedge \1")
    shop, game = proofs.prove_all(Design(files), tmp_path, jobs=1, seconds=300)
    assert shop.passed and not game.passed
    assert game.detail.endswith("nothing else was tried: moves_to_win")


def test_a_synchronous_reset_is_noticed(export):
    files = export()
    edit(files[1], r", posedge rst(\)\s+if \(rst\) stock_wait)", r"\1")
    netlist = elaborate(Design(files), "shop")
    assert (netlist.off_clock(), netlist.off_reset()) == ([], ["stock_wait"])


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("stock_kick", "kicks_left", "no signal named stock_kick.*regress --rtl"),
        ("endmodule", "wire;\nendmodule", r"Yosys cannot read it: shop.v:\d+"),
        (r"assign cost = .*", "", r"cost.*has no driver"),
    ],
)
def test_rtl_that_cannot_be_proven_is_bad_input(sparring, export, pattern, replacement, message):
    files = export()
    edit(files[1], pattern, replacement)
    done = sparring("prove", "--rtl", *files, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(message, done.stderr, re.S), done.stderr


def test_signoff_lists_each_finding_under_its_rule(monkeypatch, tmp_path):
    findings = [
        Finding("shop", "SHOP-COST", "it is exact", Status.PROVED),
        Finding("game_top", "", "they are equal", Status.UNDECIDED, "no time"),
    ]
    monkeypatch.setattr(signoff, "prove_all", lambda *_: findings)
    assert signoff.checks(tmp_path) == [
        Check("shop: it is exact", True, "proved", ("SHOP-COST",)),
        Check("game_top: they are equal", False, "undecided; no time"),
    ]
