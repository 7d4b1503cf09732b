"""Assertions that a truth table settles, over a cut of their logic."""

import pytest

from sparring_sim.formal.cuts import is_never_high
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.assertions import FAILS

DESIGN = """module t (input clk, input [1:0] pick, input [3:0][7:0] prices, input [6:0] share);
wire [7:0] price = prices[pick];
wire [14:0] product = price * share;
wire [31:0] scaled = product * 5243;
wire [14:0] cost = scaled[31:19] ^ (%s);
always @* assert (cost == product / 15'd100);
endmodule"""


@pytest.mark.parametrize(
    ("fault", "holds"),
    [
        ("1'b0", True),
        ("price == 201 && share == 77", False),
        ("prices == 32'h1acce551", False),
    ],
)
def test_a_reciprocal_equals_a_division_unless_one_rare_value_is_wrong(fault, holds, tmp_path):
    (tmp_path / "t.sv").write_text(DESIGN % fault)
    unit = Design("t", Sources((tmp_path / "t.sv",)), "t").unit
    gates = synthesize(unit, "t", clocks=["clk"])
    (goal,) = gates.outputs[FAILS + unit.assertions[0].failed]
    assert is_never_high(gates.aig, goal) == holds
