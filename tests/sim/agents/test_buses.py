import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cocotb_tools import config

from sparring_sim import Bench, Bus, SparringError, Verilog
from sparring_sim.simulators.cocotb_host import cocotb_environment
from sparring_sim.support.tools import icarus

from .test_bus_rules import DESIGNS, Memory, bench_of

BENCHMARKS = Path(__file__).parents[3] / "bench/designs/buses.py"
LOST = ("s_axil_bvalid <= 1;", "s_axil_bvalid <= s_axil_awaddr != 4;")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.mark.slow
def test_one_rare_value_refutes_a_proof(verdict):
    (failure,) = verdict("prove", "--bench", f"{BENCHMARKS}:axil", "-DRARE", status=1)["failures"]
    assert "returns 0x" in failure["summary"]
    assert "the write to 0x8 is accepted, with data 0x5a17c3e9" in failure["report"]


@pytest.mark.slow
@pytest.mark.parametrize(("top", "style"), [("events", 0), ("axi_target", 20)])
def test_a_design_is_proved_whenever_its_accesses_take_effect(top, style):
    assert bench_of(top, style).prove(budget=60).verdict == "proved"


@pytest.mark.slow
def test_no_mutant_of_the_example_survives(verdict, example):
    verdict("mutate", "--bench", example("registers"), "--count", 15, status=0)


@pytest.mark.slow
def test_with_no_model_a_lost_response_is_told_in_transactions(verdict, sparring, example):
    design = example("registers", *LOST).with_suffix(".v")
    (failure,) = verdict("check", design, "--cycles", 100_000, status=1)["failures"]
    assert re.match(
        r"the write to 0x4, accepted in cycle \d, is never answered$", failure["summary"]
    )
    columns = failure["report"].partition("Inputs that stay 0")[0]
    assert "s_axil_awaddr" in columns and "s_axil_araddr" not in columns
    assert sparring("run", failure["scenario"], *failure["replay_options"]).returncode == 1

    done = verdict("check", example("registers").with_suffix(".v"), "--cycles", 10_000, status=0)
    assert done["verdict"] == "proved" and "but function was not checked" in done["text"]


def test_with_no_model_and_nothing_to_check_it_is_an_error(tmp_path):
    (tmp_path / "a.v").write_text(
        "module a(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule"
    )
    with pytest.raises(SparringError, match="nothing to check"):
        Bench(Verilog(tmp_path / "a.v")).check()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "agent"), [("registers", "Bus(Model"), ("divider", "Stream(")])
def test_init_writes_a_bench_that_runs(sparring, example, tmp_path, name, agent):
    assert sparring("init", example(name).with_suffix(".v"), "-o", "new.py").returncode == 0
    assert agent in (tmp_path / "new.py").read_text()
    done = sparring("regress", "--bench", "new.py", "--cycles", 2000)
    assert done.returncode == 0, done.stdout + done.stderr


class Forgetful(Memory):
    def read(self, address):
        pass


@pytest.mark.parametrize(
    ("bus", "message"),
    [
        (Bus(dict), "model is a class|needs a method read"),
        (Bus("s_axil"), "with no model, write Bus"),
        (Bus(Memory, patience=0), "patience is 1 to"),
        (Bus(Memory, "wb"), "the design has APB target"),
        pytest.param(Bus(Forgetful), "not an int or ANY", marks=pytest.mark.slow),
    ],
)
def test_a_bad_bus_is_the_benchs_fault(bus, message):
    with pytest.raises(SparringError, match=message):
        Bench(Verilog(DESIGNS, top="apb_target"), bus, constants=dict(fault=0)).regress(200)


@pytest.mark.slow
def test_other_projects_models_and_ours_accept_each_other(tmp_path):
    from .bus_peers import verilog

    (tmp_path / "wires.v").write_text(verilog())
    subprocess.run([icarus().iverilog, "-o", "sim", "wires.v"], check=True)
    environment = cocotb_environment("wires", "bus_peers")
    environment["PYTHONPATH"] += os.pathsep + str(Path(__file__).parent)
    library = config.lib_entry("vpi", "icarus")
    subprocess.run([icarus().vvp, "-n", "-m", library, "sim"], env=environment, check=True)
    cases = list(ElementTree.parse("results.xml").iter("testcase"))
    assert len(cases) == 6
    assert not [each for case in cases for each in case if each.tag != "properties"]


def test_with_no_model_a_payload_must_hold_still_under_a_stall(tmp_path):
    (tmp_path / "a.v").write_text(
        """module a(input clk, rst, m_ready, output m_valid, output reg [3:0] m_data);
        assign m_valid = 1;
        always @(posedge clk) m_data <= rst ? 0 : m_data + 1;
        endmodule"""
    )
    with pytest.raises(AssertionError, match="changed under a stall"):
        Bench(Verilog(tmp_path / "a.v")).regress(1000)


class Pins:
    def read(self, address, i):
        return i.pins


@pytest.mark.slow
def test_a_read_may_return_an_input(tmp_path):
    def bench(prdata):
        (tmp_path / "a.v").write_text(
            f"""module a(input pclk, presetn, psel, penable, output pready, output [31:0] prdata,
            input [31:0] pins); assign {{pready, prdata}} = {{1'b1, {prdata}}}; endmodule"""
        )
        return Bench(Verilog(tmp_path / "a.v"), Bus(Pins))

    assert bench("pins").prove().verdict == "proved"
    with pytest.raises(AssertionError, match="returns 0x5eed5eec"):
        bench("pins ^ (pins == 32'h5eed5eed)").prove()


def test_a_model_is_refused_if_no_port_is_known_to_hold_its_read_data(tmp_path):
    (tmp_path / "a.v").write_text(
        """module a(input pclk, presetn, psel, penable, output pready, output [31:0] answer);
        assign {pready, answer} = ~0; endmodule"""
    )
    with pytest.raises(SparringError, match=r"named as its prdata.*answer"):
        Bench(Verilog(tmp_path / "a.v"), Bus(Memory)).regress(100)
