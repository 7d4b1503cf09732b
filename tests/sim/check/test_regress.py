"""`sparring regress` and `sparring merge`, as commands."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sparring_sim.report.outcome import load_outcome

FIGHTER = ["--game", "fighter", "--cycles", 400_000]


@pytest.fixture
def regress(sparring):
    def run(*arguments, status):
        done = sparring("regress", "--json", *arguments)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


def essence(result):
    return result["games"], [(f["scenario_text"], f["occurrences"]) for f in result["failures"]]


@pytest.mark.slow
def test_a_short_run_passes_and_reports_its_holes(regress, tmp_path):
    result = regress("--cycles", 2000, status=0)
    assert result["cycles"] >= 2000
    assert result["failures"] == []
    assert set(result["games"]) == {
        "fighter",
        "shop",
        "belote",
        "poker",
        "belote_scorer",
        "side_pots",
    }
    assert result["holes"]["fighter"]
    assert ElementTree.parse(tmp_path / "build/regress/junit.xml").getroot().get("failures") == "0"


def test_a_full_run_fails_for_a_hole(regress, tmp_path):
    regress("--game", "fighter", "--cycles", 2000, status=0)
    outcome = load_outcome(tmp_path / "build/regress")
    assert outcome.passed
    outcome.games["fighter"] = replace(outcome.games["fighter"], must_cover=True)
    assert (outcome.passed, outcome.uncovered) == (False, ["fighter"])


@pytest.mark.parametrize("backend", ["icarus", "verilator", "amaranth"])
@pytest.mark.slow
def test_every_backend_takes_random_stimulus(regress, backend):
    assert regress("--backend", backend, "--cycles", 1500, status=0)["cycles"] >= 1500


# The shortest: a purchase; start, then a purchase; then for a win in N moves, N / 2 cycles of
# both players buying with start on the last, N moves, and the purchase that shows the discount.
@pytest.mark.parametrize(
    ("fault", "shortest"),
    [("CREDIT_LOOP", 1), ("PURCHASE_IN_PLAY", 2), ("P2_DISCOUNT_EDGE", 12), ("COUNTER_WRAPS", 25)],
)
@pytest.mark.slow
def test_a_fault_is_found_shrunk_and_replayed(regress, sparring, design, fault, shortest):
    failures = regress("--rtl", design(fault), *FIGHTER, status=1)["failures"]
    assert len(failures) == 1
    assert shortest <= failures[0]["cycles"] <= shortest + 1
    scenarios = [failure["scenario"] for failure in failures]
    replayed = json.loads(sparring("run", *scenarios, "--rtl", design(fault), "--json").stdout)
    assert [s["actions"] for s in replayed["scenarios"]] == [f["cycles"] for f in failures]
    assert replayed["passed"] == 0
    assert sparring("run", *scenarios, "--backend", "amaranth").returncode == 0


@pytest.mark.slow
def test_one_run_reports_several_distinct_faults(regress, design):
    rtl = design("P2_DISCOUNT_EDGE", "PURCHASE_IN_PLAY", "COST_WRAPS")
    failures = regress("--rtl", rtl, "--cycles", 400_000, status=1)["failures"]
    found = {(f["game"], f["signature"][1], f["cycles"]) for f in failures}
    assert {("fighter", "purchase_success_p1", 2), ("shop", "purchase_success", 1)} <= found
    assert any(port == "p2_credit" and cycles >= 12 for _, port, cycles in found)


@pytest.mark.slow
def test_state_that_survives_reset_shrinks_to_a_scenario_that_stands_alone(
    regress, sparring, design
):
    options = ["--rtl", design("STOCK_SURVIVES_RESET"), "--backend", "icarus"]
    (failure, *_) = regress(*options, "--game", "shop", "--cycles", 1000, status=1)["failures"]
    assert failure["cycles"] <= 8  # five sales and a reset, then the shelf is found empty
    assert sparring("run", failure["scenario"], *options).returncode == 1


@pytest.mark.slow
def test_settle_passes_a_slow_design_and_finds_the_credit_loop(regress, design):
    regress("--rtl", design("LATE_CREDIT"), "--settle", 2, *FIGHTER, status=0)
    result = regress("--rtl", design("CREDIT_LOOP"), "--settle", 3, *FIGHTER, status=1)
    assert result["failures"][0]["cycles"] == 1
    assert "--settle" in result["failures"][0]["replay_options"]


@pytest.mark.parametrize(
    ("fault", "message"), [("FINISHES_ON_WIN", "$finish"), ("HANGS_ON_WIN", "hung")]
)
@pytest.mark.slow
def test_a_stopped_simulation_is_a_failure_and_counts_only_what_ran(
    regress, design, fault, message
):
    result = regress(
        "--rtl", design(fault), "--timeout", 4, "--backend", "batch", *FIGHTER, status=1
    )
    assert message in result["failures"][0]["summary"]
    assert result["cycles"] < 10_000


@pytest.mark.slow
def test_the_seed_alone_decides_the_run(regress, design):
    options = ["--rtl", design("P2_DISCOUNT_EDGE"), *FIGHTER]
    one, three = (regress(*options, "--jobs", jobs, status=1) for jobs in (1, 3))
    assert essence(one) == essence(three)
    assert essence(regress(*options, "--seed", 2, status=1)) != essence(one)


@pytest.mark.slow
def test_shards_merge_into_the_whole_run(regress, sparring, design, tmp_path):
    options = ["--rtl", design("CREDIT_LOOP"), *FIGHTER]
    whole = regress(*options, "--out", "whole", status=1)
    for shard in (1, 2):
        part = regress(*options, "--shard", f"{shard}/2", "--out", shard, status=1)
        assert part["cycles"] == whole["cycles"] / 2

    done = sparring("merge", 1, "2/results.json", "--out", "all", "--json")

    merged = json.loads(done.stdout)
    assert done.returncode == 1
    assert merged["games"] == whole["games"]
    assert [f["signature"] for f in merged["failures"]] == [
        f["signature"] for f in whole["failures"]
    ]
    assert (tmp_path / merged["failures"][0]["waveform"]).parent == tmp_path / "all" / "failures"
    for folders, message in [
        (["1"], "no results for shard 2/2"),
        (["1", "1"], "is shard 1 again"),
        (["1", "2", "--out", "2"], "merging would overwrite"),
        (["1", "whole"], "its shards differs"),
        (["1", "all/junit.xml"], "not the results of"),
    ]:
        refused = sparring("merge", *folders)
        assert (refused.returncode, message in refused.stderr) == (2, True), refused.stderr


@pytest.mark.parametrize(
    "arguments", [["--shard", "3/2"], ["--shard", "1/99", "--cycles", 1], ["--cycles", 0]]
)
def test_a_run_that_would_check_nothing_is_refused(sparring, arguments):
    assert sparring("regress", *arguments).returncode == 2


@pytest.mark.slow
def test_the_report_is_self_contained_and_keeps_text_as_text(regress, design, tmp_path):
    rtl = design("CREDIT_LOOP").rename(tmp_path / "<i>&.v")
    regress("--rtl", rtl, *FIGHTER, status=1)
    page = (tmp_path / "build/regress/report.html").read_text()
    assert "&lt;i&gt;&amp;.v" in page
    for present in ("FAIL", "<svg", "p1_credit (RTL)", "GAME-DISCOUNT", "discount-7-moves-p2"):
        assert present in page
    for absent in ("<i>", "<script", "<link", "src=", "http"):
        assert absent not in page


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_found_and_leaves_no_process(design, tmp_path):
    command = ["regress", "--rtl", design("COUNTER_WRAPS"), "--game", "fighter", "--json"]
    command += ["--backend", "batch"]  # which shows its progress in what the design prints
    running = subprocess.Popen(
        [sys.executable, "-m", "sparring_cli", *command, "--cycles", "10000000000", "--jobs", "1"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        # A slice holds about 15,000 wins, so this many means that one is in.
        log = Path(tmp_path, "build/regress/game_top.log")
        while not log.exists() or log.read_text().count("wins") < 40_000:
            assert running.poll() is None
            time.sleep(0.2)
        for _ in range(5):  # an impatient user
            os.killpg(running.pid, signal.SIGINT)
            time.sleep(0.05)
        stdout, stderr = running.communicate(timeout=120)
    finally:
        running.kill()
    result = json.loads(stdout)
    assert (running.returncode, result["complete"], b"Traceback" in stderr) == (1, False, False)
    assert (tmp_path / result["failures"][0]["scenario"]).exists()
    with pytest.raises(ProcessLookupError):
        os.killpg(running.pid, 0)
