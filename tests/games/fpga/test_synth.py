import json
import os
from dataclasses import replace

import pytest
from click.testing import CliRunner

from sparring_cli.commands import synth
from sparring_games.fighter.fpga import area
from sparring_games.fighter.fpga.area import Figures
from sparring_games.fighter.fpga.bitstream import build_bitstream

ICE40_PREAMBLE = bytes.fromhex("7eaa997e")


@pytest.fixture
def iceprog(tmp_path):
    """Stands in for the programmer, and copies what it is given; gives the environment."""

    def install(then=""):
        script = tmp_path / "iceprog"
        script.write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/loaded"\n{then}\n')
        script.chmod(0o755)
        return {**os.environ, "ICEPROG": str(script)}

    return install


@pytest.mark.slow
def test_the_icebreaker_bitstream_meets_timing_and_is_loaded(sparring, tmp_path, iceprog):
    done = sparring("synth", "--out", "a b", "--json", "--program", env=iceprog())

    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    bitstream = (tmp_path / result["bitstream"]).read_bytes()
    assert ICE40_PREAMBLE in bitstream[:64]
    assert (tmp_path / "loaded").read_bytes() == bitstream
    assert result["fmax_mhz"] > result["clock_mhz"] == 12
    assert 0 < result["area"]["logic_cells"]["used"] < 5280
    assert "PASS at 12.00 MHz" in (tmp_path / "a b" / "icebreaker-nextpnr.log").read_text()


@pytest.mark.slow
def test_a_programmer_that_fails_is_quoted(sparring, iceprog):
    done = sparring("synth", "--program", env=iceprog("echo no FTDI device; exit 1"))
    assert done.returncode == 2
    assert "Is the board attached" in done.stderr and "no FTDI device" in done.stderr


@pytest.mark.parametrize(
    ("board", "cure"), [("icebreaker", "fpga-icestorm"), ("ulx3s", "openfpgaloader")]
)
def test_a_missing_programmer_fails_before_the_build(sparring, tmp_path, board, cure):
    environment = {"PATH": str(tmp_path)}
    done = sparring("synth", "--board", board, "--program", env=environment)
    assert done.returncode == 2
    assert f"apt install {cure}" in done.stderr
    assert not (tmp_path / "build").exists()


@pytest.mark.slow
def test_missed_timing_fails_and_is_not_loaded(monkeypatch, tmp_path, iceprog):
    def too_slow(board, out):
        return replace(build_bitstream(board, out), fmax_mhz=11.99)

    monkeypatch.setattr(synth, "build_bitstream", too_slow)
    arguments = ["--out", str(tmp_path), "--program", "--json"]
    done = CliRunner().invoke(synth.command, arguments, env=iceprog())
    assert done.exit_code == 1
    assert json.loads(done.stdout)["passed"] is False
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("arguments", [["--board", "arty"], ["--area", "--board", "ulx3s"]])
def test_options_that_make_no_sense_are_refused(sparring, arguments):
    done = sparring("synth", *arguments)
    assert done.returncode == 2
    assert "--board" in done.stderr


@pytest.mark.slow
def test_the_tuned_build_is_no_larger_or_slower_than_the_first_release():
    figures = area.measure("tuned")
    assert figures.lut4 <= 389 and figures.fmax_mhz >= 26.57, figures


@pytest.mark.parametrize("name", ["tuned", "belote_scorer", "side_pots"])
@pytest.mark.slow
def test_a_build_keeps_to_its_baseline_and_limits(name):
    checks = list(area.compare({name: area.measure(name)}, area.read_baseline()))
    assert [check.passed for check in checks] == [True, True], checks


@pytest.mark.parametrize("name", ["default", "belote_scorer", "side_pots"])
@pytest.mark.parametrize(("fmax_mhz", "closes"), [(12.0, True), (11.99, False)])
def test_a_build_must_close_timing_whatever_its_baseline(name, fmax_mhz, closes):
    builds = {name: Figures(400, fmax_mhz)}
    assert [check.passed for check in area.compare(builds, builds)] == [True, closes]


@pytest.mark.parametrize(
    ("known", "measured", "status"),
    [
        (Figures(400, 25.0), Figures(408, 23.8), 0),
        (Figures(400, 25.0), Figures(409, 25.0), 1),
        (Figures(400, 25.0), Figures(400, 23.7), 1),
        (Figures(470, 18.0), Figures(470, 18.0), 0),
        (Figures(471, 18.0), Figures(471, 18.0), 1),
        (Figures(470, 17.9), Figures(470, 17.9), 1),
    ],
)
def test_area_fails_on_a_regression_or_past_a_limit(monkeypatch, tmp_path, known, measured, status):
    monkeypatch.setattr(area, "read_baseline", lambda: dict.fromkeys(area.BUILDS, known))
    monkeypatch.setattr(area, "measure", lambda name: measured if name == "tuned" else known)
    done = CliRunner().invoke(synth.command, ["--area", "--out", str(tmp_path), "--json"])
    assert done.exit_code == status
    saved = json.loads((tmp_path / "baseline.json").read_text())
    assert json.loads(done.stdout) == {**saved, "passed": status == 0}
    assert list(saved) == ["default", "tuned", "belote_scorer", "side_pots"]
    assert Figures(**saved["tuned"]) == measured
