"""Verilog as projects lay it out: every backend reads the same design."""

import shutil
from pathlib import Path

import pytest
import tomli

LAYOUTS = Path(__file__).parents[1] / "frontend" / "layouts"
RIGHT = tomli.loads((LAYOUTS / "right.toml").read_text())


def backends(*slow):
    return pytest.mark.parametrize(
        "backend", ["icarus", *(pytest.param(name, marks=pytest.mark.slow) for name in slow)]
    )


def run(sparring, tmp_path, layout, files, backend):
    folder = shutil.copytree(LAYOUTS / layout, tmp_path / 'it\'s $HOME "x"')
    rtl = [folder / name for name in files.split()]
    return sparring("run", "--game", "shop", "--backend", backend, "--rtl", *rtl)


@backends("verilator", "batch", "lanes")
@pytest.mark.parametrize("layout", RIGHT)
def test_a_right_layout_passes_from_a_folder_with_an_odd_name(sparring, tmp_path, layout, backend):
    done = run(sparring, tmp_path, layout, RIGHT[layout], backend)
    assert done.returncode == 0, done.stdout + done.stderr


@backends("verilator", "batch", "lanes")
@pytest.mark.parametrize(
    "action", [' else $fatal(1, "own assertion failed");', ";", ' else $error("no; %d", 1);']
)
def test_a_designs_own_assertion_fails_it(sparring, tmp_path, backend, action):
    text = (LAYOUTS / "own-assertion" / "shop.v").read_text()
    (tmp_path / "shop.v").write_text(
        text.replace(' else $fatal(1, "own assertion failed");', action)
    )
    done = sparring(
        "run",
        "exact-credit",
        "each-item",
        "--game",
        "shop",
        "--backend",
        backend,
        "--rtl",
        "shop.v",
    )
    assert done.returncode == 1
    assert ("assertion" if backend == "lanes" else "assertion at shop.v:20 failed") in done.stdout


@pytest.mark.slow
def test_a_folder_an_include_path_and_a_macro_are_taken(sparring, design, tmp_path):
    (tmp_path / "rtl").mkdir()
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "faults.vh").write_text("`ifdef WRONG\n`define COST_WRAPS\n`endif\n")
    (tmp_path / "rtl" / "game.v").write_text('`include "faults.vh"\n' + design().read_text())
    command = ["run", "--game", "shop", "--rtl", "rtl", "-I", "headers"]
    assert [sparring(*command, *more).returncode for more in ([], ["-DWRONG"])] == [0, 1]
