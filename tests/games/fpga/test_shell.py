"""Runs shell_bench.py on Icarus."""

import os
import subprocess
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from amaranth.back import verilog
from cocotb_tools import config

from sparring_hdl.board.shell import BAUD, Shell
from sparring_sim.simulators.cocotb_host import cocotb_environment
from sparring_sim.support.tools import icarus

# The same baud rate from a slow clock, so that a reply takes thousands of clocks and not millions.
SLOW_CLOCK = 4 * BAUD

BENCH = """\
`timescale 1ns/1ps
module bench (input reset, input button, input rx, output tx, output [2:0] leds);
  reg clk = 0;
  always #({half_period}) clk = ~clk;
  shell dut (.clk(clk), .rst(1'b0), .reset(reset), .button(button), .rx(rx), .tx(tx), .leds(leds));
endmodule
"""


@cache
def bench_source(clock_hz):
    shell = verilog.convert(Shell(clock_hz), name="shell", emit_src=False)
    return BENCH.format(half_period=0.5e9 / clock_hz) + shell


@pytest.mark.parametrize(
    ("case", "clock_hz"),
    [
        ("whole_rounds", SLOW_CLOCK),
        ("wins_by_p2_until_the_shelves_are_bare", SLOW_CLOCK),
        ("a_round_with_no_moves_is_stuck_until_a_new_match", SLOW_CLOCK),
        ("keys_typed_ahead_are_all_played_in_order", SLOW_CLOCK),
        ("noise_changes_nothing", SLOW_CLOCK),
        ("a_flood_is_reported_and_the_button_ends_it", SLOW_CLOCK),
        ("a_bounce_is_no_press_but_any_reset_counts", SLOW_CLOCK),
        ("the_greeting_begins", 12_000_000),
        ("the_greeting_begins", 25_000_000),
    ],
)
@pytest.mark.slow
def test_through_the_pins(case, clock_hz, tmp_path):
    (tmp_path / "bench.v").write_text(bench_source(clock_hz))
    subprocess.run([icarus().iverilog, "-g2005", "-o", "sim", "bench.v"], cwd=tmp_path, check=True)
    environment = cocotb_environment("bench", "shell_bench")
    environment["PYTHONPATH"] += os.pathsep + str(Path(__file__).parent)
    environment["COCOTB_REWRITE_ASSERTION_FILES"] = "shell_bench.py"
    environment["COCOTB_TEST_FILTER"] = rf"\.{case}$"

    command = [icarus().vvp, "-n", "-m", config.lib_entry("vpi", "icarus"), "sim"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=600)

    results = ElementTree.parse(tmp_path / "results.xml")
    assert [ran.get("name") for ran in results.iter("testcase")] == [case]
    assert not [each for each in results.iter() if each.tag in ("failure", "error", "skipped")]
