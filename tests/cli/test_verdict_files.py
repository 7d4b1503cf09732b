"""No verdict is stale, and none is lost."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

SHORT = ["--game", "shop", "--cycles", 500]
VERDICTS = ("results.json", "junit.xml", "report.html")
# How the files of a release that kept no manifest begin.
OLD = {
    "shop.log": "an old warning",
    "junit.xml": '<testsuites tests="1" failures="0" errors="0" skipped="0" name="sparring">',
    "report.html": "<title>PASS · Sparring report</title>",
    "results.json": '{\n "format": 1,\n "verdict": "proved"',
}


@pytest.mark.slow
def test_a_run_that_ends_in_an_error_leaves_no_old_pass(sparring, design, tmp_path):
    assert sparring("regress", *SHORT, "--rtl", design(), "--out", "D").returncode == 0
    assert all((tmp_path / "D" / name).exists() for name in VERDICTS)
    (tmp_path / "game.v").write_text("module shop(; endmodule")
    assert sparring("regress", *SHORT, "--rtl", "game.v", "--out", "D").returncode == 2
    assert not any((tmp_path / "D" / name).exists() for name in VERDICTS)
    assert sparring("merge", "D").returncode == 2


def test_junit_elsewhere_leaves_no_old_one_in_the_folder(sparring, tmp_path):
    (tmp_path / "D").mkdir()
    (tmp_path / "D" / "junit.xml").write_text(OLD["junit.xml"])
    assert sparring("regress", *SHORT, "--out=D", "--junit", "F.xml").returncode == 0
    assert not (tmp_path / "D" / "junit.xml").exists()


def test_verdicts_with_no_manifest_do_not_outlive_a_run(sparring, tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    assert "absent.v" in sparring("check", "absent.v", "--out", ".").stderr
    assert not any((tmp_path / name).exists() for name in VERDICTS)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("mine.v", ["check", "--junit", "mine.v"]),
        ("mine.v", ["run", "--junit=mine.v"]),
        ("junit.xml", ["regress", "--out", "."]),
        ("report.html", ["signoff", "--out", "."]),
        ("results.json", ["merge", "no/shard", "--out", "."]),
    ],
)
def test_a_user_s_file_in_the_way_is_refused_and_kept(verdict, tmp_path, name, arguments):
    (tmp_path / name).write_text("mine")
    assert f"{name}: is not" in verdict(*arguments, status=2)["errors"][0]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


@pytest.mark.slow
def test_a_failure_of_an_oddly_named_port_replays_and_survives_an_edit(sparring, tmp_path):
    for name, value in (("ref.v", "a"), ("d.v", "~a")):
        (tmp_path / name).write_text(
            f"module d(input a, output y$o); assign y$o = {value}; endmodule"
        )
    check = ("check", "d.v", "--reference", "ref.v", "--out", ".")
    assert sparring(*check).returncode == 1
    (saved,) = tmp_path.glob("failures/*.toml")
    assert sparring("run", saved, "--reference", "ref.v", "--rtl", "d.v").returncode == 1
    saved.write_text(edited := f"# mine\n{saved.read_text()}")
    mine = [saved.with_suffix(".vcd"), tmp_path / "d.log"]
    for path in mine:
        path.write_text(edited)
    done = sparring(*check)
    assert done.returncode == 1 and f"{saved.stem}-2.toml" in done.stdout
    assert [path.read_text() for path in (saved, *mine)] == [edited] * 3


@pytest.mark.slow
def test_shards_of_different_verilog_do_not_merge(sparring, design):
    for shard, defines in ((1, []), (2, ["-DLATE_CREDIT"])):
        sparring(
            "regress", *SHORT, "--rtl", design(), *defines, "--shard", f"{shard}/2", "--out", shard
        )
    done = sparring("merge", 1, 2)
    assert (done.returncode, "its Verilog" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["run", "regress", "check"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--game", "shop", "--rtl", "bad.v"], "bad.v:2"),
        (["--rtl", "absent.v"], "absent.v"),
        (["--settle", "-1"], "--settle"),
    ],
)
def test_bad_input_still_gives_json_and_junit(verdict, tmp_path, command, arguments, message):
    (tmp_path / "bad.v").write_text("module shop(input clk);\nwire = ;\nendmodule")
    result = verdict(command, *arguments, "--junit", "j.xml", status=2)
    assert (result["verdict"], bool(result["passed"])) == ("error", False)
    assert message in result["errors"][0]
    assert message in ElementTree.parse(tmp_path / "j.xml").find("*/testcase/error").text


@pytest.mark.parametrize("how", ["closed", "no reader"])
def test_a_closed_stdout_loses_nothing(tmp_path, how):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "sparring_cli", "regress", *map(str, SHORT), "--out", "D"],
        cwd=tmp_path,
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=(lambda: os.close(1)) if how == "closed" else None,
    )
    os.close(writer)
    assert (done.returncode, "Error" in done.stderr) == (0, False), done.stderr
    assert json.loads((tmp_path / "D" / "results.json").read_text())["passed"]
    assert all((tmp_path / "D" / name).exists() for name in VERDICTS)


def test_junit_cases_have_distinct_names(sparring, tmp_path):
    for name in ("a.toml", "more/a.toml", "a (2).toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('game = "shop"\n[[step]]\ndo = "idle"')
    assert sparring("run", ".", "--junit", "j.xml").returncode == 0
    assert (
        len({case.get("name") for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")})
        == 3
    )


@pytest.mark.parametrize(
    "number", ["9" * 5000, "0x" + "f" * 5000, f'"{"9" * 5000}"'], ids=["decimal", "hex", "text"]
)
@pytest.mark.parametrize(
    "line",
    [
        "repeat = {}",
        "expect.phase = {}",
        "expect.err_no_inventory = {}",
        "expect.p1_hand = [{}]",
        "expect = {}",
    ],
)
def test_a_number_of_thousands_of_digits_is_refused_plainly(tmp_path, number, line):
    from sparring_cli.bundled import load_scenarios
    from sparring_sim.support.errors import InputError

    (tmp_path / "s.toml").write_text(
        f'game = "fighter"\n[[step]]\ndo = "idle"\n{line.format(number)}'
    )
    with pytest.raises(InputError, match=r"^[^\n]*s\.toml: .{1,200}$"):
        load_scenarios(tmp_path / "s.toml")
