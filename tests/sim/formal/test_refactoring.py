"""A design against a lightly edited copy of itself: registers are matched, and X stays sound."""

import time

import pytest

from sparring_sim import Bench, Verilog
from sparring_sim.formal.engine import Status
from sparring_sim.formal.ports import prove_at_ports
from sparring_sim.formal.refactoring import prove_refactoring
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.search.engine import Engine
from sparring_sim.testbench.description import Changes, prepare

# It has what defeats a general proof: a long counter, a multiplier, and state with no reset.
CORE = """
module core(input clk, rst, load, input [1:0] at, input [15:0] a, b,
            output [15:0] y, output reg [15:0] product, output top, output reg busy);
  reg [47:0] ticks;
  reg [15:0] words [0:2];
  reg [15:0] least;
  reg [2:0] ring;
  assign y = ring[1] ? words[at] : 0;
  assign top = ticks[47] & busy;
  always @(posedge clk) begin
    ticks <= rst ? 0 : ticks + 1;
    ring <= rst ? 1 : {ring[1:0], ring[2]};
    busy <= rst ? 0 : ring[0];
    least <= load ? (a < b ? a : b) : 'x;
    if (busy) words[at] <= least;
    product <= least * words[0];
  end
endmodule
"""
KEY = "{a, b} == 32'h1acce551"


@pytest.fixture
def edited(tmp_path):
    def make(*changes, reference=CORE):
        text = reference
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "design.v").write_text(text)
        (tmp_path / "reference.v").write_text(reference)
        bench = Bench(Verilog(tmp_path / "design.v"), Verilog(tmp_path / "reference.v"))
        return Engine(prepare(bench._description, Changes()), Settings(tmp_path))

    return make


def is_proved_by_matching(engine):
    proof = prove_refactoring(engine, time.monotonic() + 120, 2, lambda _: None)
    return proof and proof.status is Status.PROVED


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(
            ["a < b ? a : b", "b <= a || a == b ? b : a", "ticks", "n", "words", "m", "least", "z"],
            id="renamed, with an edit ahead of the multiplier",
        ),
        pytest.param([": 'x", ": 0"], id="an X made 0"),
        pytest.param(["0 : ring[0]", "0 : !ring[1] && !ring[2]"], id="right by an invariant"),
    ],
)
def test_a_right_edit_is_proved(edited, changes):
    assert is_proved_by_matching(edited(*changes))


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(["(a < b ?", f"({KEY} ? 0 : a < b ?"], id="a rare value in a register"),
        pytest.param(["(a < b ?", f"({KEY} ? 'x : a < b ?"], id="a rare X", marks=pytest.mark.slow),
        pytest.param(["y = ", f"y = {KEY} ? 1 : "], id="a rare value at a port"),
        pytest.param(["ticks <= rst ? 0 :", "ticks <="], id="a lost reset"),
        pytest.param(
            [
                "  assign y = ",
                f"`ifdef SYNTHESIS\nassign y = {KEY};\n`else\nassign y = ",
                "  assign top",
                "`endif\nassign top",
            ],
            id="in the synthesis view alone",
        ),
    ],
)
def test_a_wrong_edit_is_refuted(edited, changes):
    tried = prove_at_ports(edited(*changes), 120, 2)
    assert tried.trace is not None
    assert tried.what in ("y", "product", "top")


RAM = """
module core(input clk, write, input [15:0] a, b, output reg [15:0] y);
  reg [15:0] words [0:16383];
  always @(posedge clk) begin
    if (write) words[a[13:0]] <= a < b ? a : b;
    y <= words[b[13:0]] + words[a[13:0]];
  end
endmodule
"""


def test_a_large_memory_is_matched_as_an_array(edited):
    right = edited("words", "ram", "a < b ? a : b", "b < a ? b : a", reference=RAM)
    assert is_proved_by_matching(right)
    wrong = edited("<= a < b", f"<= {KEY} ? 0 : a < b", reference=RAM)
    assert not prove_at_ports(wrong, 1, 2).outcome.proved


def test_a_register_that_diverges_where_nothing_reads_it_is_unmatched(edited):
    reference = """
    module core(input clk, rst, input [15:0] a, b, output [15:0] y);
      reg valid; reg [15:0] other, data;
      assign y = valid ? data : other;
      always @(posedge clk) {valid, other, data} <= rst ? 0 : {b[15], b, a};
    endmodule
    """
    engine = edited("b, a}", "b, {a, b} == 32'h1acc0bad ? b : a}", reference=reference)
    assert is_proved_by_matching(engine)
