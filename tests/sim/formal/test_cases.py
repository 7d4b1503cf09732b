"""Matching by cases may share gates, and must change no function."""

import numpy as np
import pytest

from sparring_sim.formal.engine import Status, prove
from sparring_sim.formal.engine.cases import matched
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.aig import FALSE
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Player

TWO_WAYS = """module m(
    input [1:0] pick, input [6:0] a, b, c, d, e, input [5:0] rate, output differ);
    wire [6:0] chosen = pick == 0 ? a : pick == 1 ? b : pick == 2 ? c : d ^ e;
    wire [12:0] product = chosen * rate;
    wire [31:0] scaled = product * 32'd5243;
    wire [31:0] one_of = pick == 0 ? a * rate : pick == 1 ? b * rate : c * rate;
    assign differ = pick != 3 && (one_of / 100 != scaled >> 19 || {fault});
endmodule"""


@pytest.mark.parametrize("fault", ["0", "pick == 2 && product == 113 * 61"])
def test_a_divider_meets_a_reciprocal_and_one_wrong_value_stays_wrong(tmp_path, fault):
    (tmp_path / "m.v").write_text(TWO_WAYS.format(fault=fault))
    exact, _ = matched(synthesize(Sources((tmp_path / "m.v",)).unit(), "m", clocks=[]))
    circuit = exact.keeping(exact.outputs)
    layout = circuit.input_layout
    inputs = [
        (pick, value, rate) for pick in range(4) for value in range(128) for rate in range(64)
    ]
    rows = layout.array(layout.pack({"pick": p, "abcd"[p]: v, "rate": r}) for p, v, r in inputs)

    shown, _ = Player(circuit, ["differ"]).play(Sequences(rows, np.arange(len(rows) + 1)))

    assert [inputs[row] for row in np.flatnonzero(shown)] == [(2, 113, 61)] * (fault != "0")
    assert (circuit.outputs["differ"] == [FALSE]) == (fault == "0")


PAYING = """module m(
    input [1:0] pick, input [6:0] a, b, c, input [5:0] rate, input [31:0] credit, output differ);
    wire [6:0] chosen = pick == 0 ? a : pick == 1 ? b : c;
    wire [12:0] product = chosen * rate;
    wire [31:0] cost = product * 32'd5243 >> 19;
    wire [31:0] one_of = pick == 0 ? a * rate : pick == 1 ? b * rate : c * rate;
    assign differ = credit - cost != credit + ~(one_of / 100) + 1 + ({fault});
endmodule"""


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("0", Status.PROVED),
        ("credit == 32'h9d61c7a3 && cost == 77", Status.REFUTED),
        ("credit == 32'h9d61c7a3 && pick == 1 && product == 113 * 61", Status.REFUTED),
    ],
)
def test_cut_points_in_place_of_arithmetic_hide_no_rare_fault(tmp_path, fault, status):
    (tmp_path / "m.v").write_text(PAYING.format(fault=fault))
    exact, cut = matched(synthesize(Sources((tmp_path / "m.v",)).unit(), "m", clocks=[]))
    cut = cut.keeping(["differ"])

    assert cut.input_layout.width > exact.input_layout.width
    assert cut.size < exact.keeping(["differ"]).size
    assert prove(cut, ["differ"], seconds=60).status is status
