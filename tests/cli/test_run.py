"""`sparring run` on our own design."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sparring_games.exports import exported

GOOD = 'game = "fighter"\n[[step]]\ndo = "p1 buy kick"\nexpect = { p1_credit = 400 }\n'
WRONG = GOOD.replace("400", "399")


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.toml").write_text(text)


@pytest.mark.parametrize(
    "backend",
    [
        *("icarus", "amaranth", "lanes"),
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("verilator", "batch")),
    ],
)
def test_the_bundled_scenarios_pass(sparring, backend):
    done = sparring("run", "--backend", backend, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["failed"]) == (0, 0), done.stderr
    against = {(each["game"], each["checked_against"]) for each in result["scenarios"]}
    assert against == {
        ("fighter", f"RTL: game_top on {backend}"),
        ("shop", f"RTL: shop on {backend}"),
        ("belote", f"RTL: belote_scorer on {backend}"),
        ("poker", f"RTL: side_pots on {backend}"),
        ("belote", "expectations and invariants, not RTL"),
        ("poker", "expectations and invariants, not RTL"),
    }


@pytest.mark.slow
def test_a_fault_planted_in_the_exported_verilog_fails_the_run(sparring, tmp_path):
    top, shop = (shutil.copy(path, tmp_path) for path in exported())
    assert sparring("run", "--rtl", top, shop, "-k", "GAME-DISCOUNT").returncode == 0
    verilog = exported()[0].read_text()
    assert "moves_to_win <= 4'h6" in verilog
    (tmp_path / "game_top.v").write_text(verilog.replace("<= 4'h6", "<= 4'h7"))

    done = sparring("run", "--rtl", top, shop, "-k", "GAME-DISCOUNT", "--json")

    failed = {s["name"]: s for s in json.loads(done.stdout)["scenarios"] if not s["passed"]}
    assert done.returncode == 1
    assert {"discount-7-moves-p1", "discount-7-moves-p2"} <= set(failed)
    assert "discount-6-moves-p1" not in failed
    assert "moves_to_win" in (tmp_path / failed["discount-7-moves-p1"]["waveform"]).read_text()


def test_a_failure_shows_place_table_lead_up_and_waveform_and_hides_no_other(sparring, tmp_path):
    write(tmp_path, a=WRONG, b=GOOD, c=WRONG)
    done = sparring("run", ".", "--out", "out")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert done.stdout.count("step 1, cycle 1: p1_credit not as expected") == 2
    assert ["field", "expected", "golden", "RTL"] in lines
    assert ["p1_credit", "399", "400", "400", "<-", "differs"] in lines
    assert [">", "1", "p1", "buy", "kick"] in [line[:5] for line in lines]
    assert ["waveform:", "out/fighter-a.vcd"] in lines
    assert (tmp_path / "out" / "fighter-a.vcd").stat().st_size
    assert done.stdout.endswith("FAIL 1 passed, 2 failed\n")


def test_a_bad_file_exits_2_and_the_others_still_run(sparring, tmp_path):
    write(tmp_path, bad=GOOD.replace("kick", "kik"), good=GOOD)
    done = sparring("run", ".", "--backend", "amaranth")
    assert done.returncode == 2
    assert "bad.toml: step 1: do:" in done.stderr
    assert "1 passed, 0 failed, 1 could not be read" in done.stdout


def test_trace_has_a_row_for_each_cycle(sparring, tmp_path):
    write(tmp_path, one=GOOD + '[[step]]\ndo = "idle"\nrepeat = 2')
    lines = sparring("run", "one.toml", "--trace", "--backend", "amaranth").stdout.splitlines()
    assert {"phase", "health", "credit", "pos", "hand", "stock", "cost", "flags"} < set(
        lines[1].split()
    )
    assert [line.split()[:2] for line in lines[3:6]] == [["1", "p1"], ["2", "idle"], ["3", "idle"]]
    assert "400/500" in lines[3]


def test_users_text_stays_text(sparring, tmp_path):
    write(tmp_path, odd='title = "[bold]<b> & :smile: \\u001b[2J"\n' + WRONG)
    done = sparring("run", "odd.toml", "--junit", "r/junit.xml", "--backend", "amaranth")
    assert "[bold]<b> & :smile: \ufffd[2J" in done.stdout
    root = ElementTree.parse(tmp_path / "r" / "junit.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("1", "1")
    assert "[bold]<b> & :smile:" in root.find("*/testcase/failure").text


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (["discount-7-moves-p1"], ["fighter/discount-7-moves-p1"]),
        (
            ["-k", "DISCOUNT-7-moves"],
            ["fighter/discount-7-moves-p1", "fighter/discount-7-moves-p2"],
        ),
        (["--game", "Fighter", "-k", "discount-6-*-p2"], ["fighter/discount-6-moves-p2"]),
    ],
)
def test_selection(sparring, selection, names):
    listed = sparring("run", "--list", *selection).stdout.splitlines()[2:]
    assert [line.split()[0] for line in listed] == names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "no such thing"], "unknown scenario"),
        (["--game", "belot"], "did you mean 'belote'"),
        (["discount-7-move-p1"], "did you mean 'discount-7-moves-p1'"),
        (["."], "holds no .toml"),
        (["discount-7-moves-p1", "--game", "shop"], "no scenario of shop"),
        (["--rtl", "absent.v"], "absent.v"),
        ([Path(__file__).parents[1] / "sim/designs" / "game.v"], "put --rtl before it"),
    ],
)
def test_checking_nothing_is_never_a_pass(sparring, arguments, message):
    done = sparring("run", *arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_scenarios_of_one_name_keep_their_own_waveforms(sparring, tmp_path):
    (tmp_path / "more").mkdir()
    write(tmp_path, **{"a-2": WRONG, "a": WRONG, "more/a": WRONG})
    done = sparring("run", ".", "--backend", "amaranth", "--out", "out", timeout=120)
    assert done.returncode == 1
    waveforms = {path.stem for path in (tmp_path / "out").glob("*.vcd")}
    assert waveforms == {"fighter-a", "fighter-a-2", "fighter-a-3"}


@pytest.mark.slow
def test_two_runs_at_once_keep_their_own_waveforms(sparring, tmp_path):
    write(tmp_path, wrong=WRONG)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: sparring("run", "wrong.toml", "--json"), range(2)))
    waveforms = {json.loads(run.stdout)["scenarios"][0]["waveform"] for run in runs}
    assert len(waveforms) == 2
    assert all((tmp_path / waveform).exists() for waveform in waveforms)
