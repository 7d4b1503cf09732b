"""`Uart`, as the inlet and as the outlet of a stream."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cocotb_tools import config

from sparring_sim import Bench, Bus, Reset, SparringError, Stream, Uart, Verilog
from sparring_sim.simulators.cocotb_host import cocotb_environment
from sparring_sim.support.tools import icarus

CYCLES = 20_000
BENCHMARKS = Path(__file__).parents[3] / "bench/designs/uart.py"

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def same(i):
    return dict(data=i.data)


def transmitter(**parameters):
    line = Uart("tx", parameters.get("CYCLES", 3), bits=4, parity="even", stop=2)
    design = Verilog("uart.v", top="transmitter", parameters=parameters)
    return Bench(design, Stream(same, "in", line, patience=10))


def receiver(tolerance=0, prescale=(1, 2), **parameters):
    line = Uart("rx", lambda i: 4 * i.prescale, bits=4, tolerance=tolerance)
    return Bench(
        Verilog("uart.v", top="receiver", parameters=parameters),
        Stream(same, line, "out", patience=10),
        reset=Reset("rst", hold=2),
        constants=prescale and dict(prescale=prescale),
    )


def test_a_right_transmitter_passes():
    assert transmitter().regress(CYCLES).verdict == "tested"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (1, r"a wrong frame: tx sent 0x\w, where 0x\w was owed"),
        (2, "a wrong bit time"),
        (3, "the stop bit is too short"),
        (4, "the stop bit is low"),
        (5, "a wrong parity bit"),
        (6, "is lost"),
        (7, "a frame begins that is not owed"),
    ],
)
def test_each_rule_of_a_frame_is_named(fault, message):
    with pytest.raises(AssertionError, match=message):
        transmitter(FAULT=fault).regress(CYCLES)


@pytest.mark.slow
def test_a_frame_is_checked_even_if_it_outlasts_every_random_sequence():
    with pytest.raises(AssertionError, match="a wrong parity bit"):
        transmitter(FAULT=5, CYCLES=150).regress(200)


@pytest.mark.slow
def test_an_inlet_is_off_rate_only_within_its_tolerance():
    assert receiver(LATE=3, prescale=2).regress(CYCLES).verdict == "tested"
    assert receiver(0.04, prescale=range(2, 5)).regress(CYCLES).verdict == "tested"
    with pytest.raises(AssertionError, match=r"a wrong result|is lost"):
        receiver(0.02, LATE=3, prescale=2).regress(CYCLES)


@pytest.mark.slow
def test_the_outlet_stalls_for_half_a_frame_and_no_longer():
    assert receiver(prescale=1, PATIENT=12).prove().verdict == "proved"
    with pytest.raises(AssertionError, match="changed under a stall"):
        receiver(prescale=1, PATIENT=11).regress(CYCLES)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["transmitter", "receiver"])
def test_one_rare_byte_refutes_a_proof(verdict, name):
    verdict("prove", "--bench", f"{BENCHMARKS}:{name}", "-DRARE", status=1)


def test_cocotbext_uart_and_uart_accept_each_other(tmp_path):
    (tmp_path / "wires.v").write_text("`timescale 1ns/1ps\nmodule wires(input rx, tx); endmodule")
    subprocess.run([icarus().iverilog, "-o", "sim", "wires.v"], check=True)
    environment = cocotb_environment("wires", "uart_echo")
    environment["PYTHONPATH"] += os.pathsep + str(Path(__file__).parent)
    library = config.lib_entry("vpi", "icarus")
    subprocess.run([icarus().vvp, "-n", "-m", library, "sim"], env=environment, check=True)
    cases = list(ElementTree.parse("results.xml").iter("testcase"))
    assert len(cases) == 4
    assert not [each for case in cases for each in case if each.tag != "properties"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Uart("tx", 0), "clocks_per_bit is 1 to"),
        (lambda: Uart("tx", 4, parity="yes"), "parity is None or one of"),
        (lambda: Uart("tx", 4, stop=3), "stop is 1, 1.5 or 2"),
        (lambda: Uart("tx", 4, tolerance=2), "tolerance is a fraction"),
        (lambda: receiver(prescale=None).regress(10), "only the inputs that constants= holds"),
        (lambda: receiver(prescale=range(4)).regress(10), "clocks_per_bit gave 0"),
    ],
)
def test_a_bad_uart_is_the_benchs_fault(make, message):
    with pytest.raises(SparringError, match=message):
        make()


@pytest.mark.slow
def test_a_bus_may_wait_for_a_frame_but_not_for_ever(tmp_path):
    def bench(pready):
        (tmp_path / "d.v").write_text(
            f"""module d (input clk, rst, psel, penable, rx, output pready, output m_valid,
            output reg [7:0] m_data); reg [3:0] n; assign m_valid = n == 9, pready = {pready};
            always @(posedge clk) n <= rst || n == 9 ? 0 : n + (n != 0 || !rx);
            always @(posedge clk) m_data <= {{rx, m_data[7:1]}}; endmodule"""
        )
        agents = [Bus(patience=3), Stream(same, Uart("rx", 1), "m")]
        return Bench(Verilog(tmp_path / "d.v"), agents)

    assert bench("m_valid").prove().verdict == "proved"
    with pytest.raises(AssertionError, match="never answered"):
        bench("0").prove()
